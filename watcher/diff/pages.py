"""Which known pages a change blocks, which of them are a loss, and the figure that a finding gets."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import chain
from typing import Any

from watcher.diff.cohorts import Cohort, Flip
from watcher.diff.context import SiteContext
from watcher.diff.coverage import PAGE, Classifier, stem
from watcher.diff.effects import CohortEffect
from watcher.diff.wording import sentences
from watcher.model.comparison import Finding, Severity
from watcher.model.pages import Look
from watcher.robots.rules import Rule, RuleSet
from watcher.robots.shapes import Budget, OutOfBudgetError, shapes
from watcher.text import plural, share

CRITICAL_SHARE = 0.25
_COUNTED = ("site_blocked", "paths_blocked")
MOST_LOOKS = 10  # the pages that a rule takes are looked at, unless they are more than this
_SECTION_PAGES = 3  # a rule that takes this many takes a section, whatever its words
PAGE_STEPS = 150_000_000  # several rule sets over 100,000 pages; after that, findings go without a figure


def losses(rule: Rule, paths: Sequence[str], context: SiteContext, words: Classifier) -> list[str]:
    """Of the known pages that a rule takes. Words count only for pages that could not be looked at."""
    looks = {path: context.looks.get(path, Look.UNKNOWN) for path in paths}
    if len(looks) > MOST_LOOKS:
        return [path for path, look in looks.items() if not look.is_no_loss]
    shape = shapes(rule.pattern)[-1]
    if words.of_platform(shape.lower()):  # which links to its own legal pages and search, and blocks them
        looks = {path: look for path, look in looks.items() if path in context.pages}
    left = [path for path, look in looks.items() if not look.is_no_loss]
    coverage = words.of(shape)
    if len(left) < _SECTION_PAGES and coverage.routine and coverage is not PAGE:
        return [path for path in left if looks[path] == Look.INDEXABLE]
    return left


def known_pages(context: SiteContext) -> Iterator[str]:
    return chain(context.pages, (path for path in context.links if path not in context.pages))


def figure(crawler: str, by_rule: Iterable[Sequence[str]], context: SiteContext) -> dict[str, Any]:
    """Of the sitemap alone."""
    listed = (sorted(path for path in paths if path in context.pages) for paths in by_rule)
    by_size = sorted(filter(None, listed), key=lambda paths: (-len(paths), paths[0]))
    return {
        "crawler": crawler,
        "total": len(context.pages),
        "newly_blocked": sum(map(len, by_size)),
        "sampled": context.pages_sampled,
        "examples": [path for paths in by_size for path in paths[:3]][:10],
    }


def in_words(impact: Mapping[str, Any]) -> str:
    blocked, total = impact["newly_blocked"], impact["total"]
    whole = ("a sample of " if impact["sampled"] else "") + plural(total, "sitemap URL")
    return f"This blocks {blocked:,} of {whole} ({share(blocked, total)})"


def edited_rule(cohort: Cohort, flip: Flip) -> Rule:
    """Of a newly blocked path: the Disallow that came, else the Allow that went."""
    rule = flip.old if flip.old and flip.new and flip.new[:2] in cohort.old.rules.rules else flip.new
    assert rule
    return rule


class KnownPages:
    def __init__(self, context: SiteContext) -> None:
        self._context, self._budget = context, Budget(PAGE_STEPS)
        self._lost: dict[Cohort, dict[Rule, list[str]] | None] = {}
        self.harmless: set[str] = set()  # the stems of blocked pages that proved to be no loss

    def lost(self, cohort: Cohort) -> dict[Rule, list[str]] | None:
        """The newly lost pages, by edited rule. None where they are too many to count."""
        if cohort not in self._lost:
            self._lost[cohort] = None
            with suppress(OutOfBudgetError):
                self._lost[cohort] = self._count(cohort) if self._context.pages or self._context.links else {}
        return self._lost[cohort]

    def _count(self, cohort: Cohort) -> dict[Rule, list[str]]:
        cohort.index(self._budget)
        old, new, context = cohort.old.rules.rules, cohort.new.rules.rules, self._context
        self._budget.spend(100 * (len(old) + len(new)))
        # A path that matches none of these keeps its verdict, and most edits touch few rules.
        edited = RuleSet(old.get(key) or new[key] for key in old.keys() ^ new.keys())
        found: dict[Rule, list[str]] = {}
        for path in known_pages(context):
            is_touched = self._budget.decide(edited, path) and path != "/robots.txt"
            if is_touched and (flip := cohort.at(path, self._budget)).is_loss:
                found.setdefault(edited_rule(cohort, flip), []).append(path)
        words = Classifier(cohort.new.rules)
        lost = {rule: losses(rule, paths, context, words) for rule, paths in found.items()}
        self.harmless.update(stem(path) for rule, paths in found.items() if not lost[rule] for path in paths)
        return {rule: paths for rule, paths in lost.items() if paths}

    def with_real_examples(self, effect: CohortEffect) -> CohortEffect:
        context, cohort = self._context, effect.cohort
        if effect.kind not in _COUNTED or not (context.pages or context.links):
            return effect
        lost, flips = self.lost(cohort) or {}, []
        for flip in effect.flips:
            path = min(lost.get(edited_rule(cohort, flip), [flip.path]), key=lambda each: (len(each), each))
            real = cohort.at(path)
            flips.append(real if real[1:] == flip[1:] else flip)
        known = frozenset(
            each.path for each in flips if each.path in context.pages or each.path in context.links
        )
        return replace(effect, flips=tuple(dict.fromkeys(flips)), real=known)

    def with_figure(self, finding: Finding, cohort: Cohort) -> Finding:
        """`cohort` is that of the finding's first crawler, which is a critical one if any is."""
        if finding.kind not in _COUNTED or (lost := self.lost(cohort)) is None:
            return finding
        name = finding.crawlers[0]
        impact = figure(name, lost.values(), self._context)
        misleads = not impact["newly_blocked"] and (lost or self.harmless)  # it does take other pages
        critical = any(crawler.critical and crawler.name == name for crawler in cohort.crawlers)
        # Where the site is expected to be closed, a block is below a warning, and stays there.
        large = (
            finding.severity == Severity.WARNING
            and impact["newly_blocked"] >= CRITICAL_SHARE * impact["total"]
        )
        return replace(
            finding,
            severity=Severity.CRITICAL if large and critical else finding.severity,
            message=sentences(finding.message, None if misleads else in_words(impact)),
            details={**finding.details, "impact": impact},
        )
