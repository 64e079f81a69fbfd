"""Decides whether a finding is routine, and else names its separate harms. In doubt, it is not routine."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import islice
from typing import NamedTuple

from watcher.diff.access import finding_for
from watcher.diff.cohorts import STEPS_TO_INDEX_A_RULE, Cohort, Flip
from watcher.diff.context import SiteContext
from watcher.diff.coverage import IMAGES, PAGE, SCRIPTS, SECTION, Classifier, is_default, stem, unaliased
from watcher.diff.effects import CohortEffect, why_no_loss
from watcher.diff.files import FilePair
from watcher.diff.pages import KnownPages, edited_rule
from watcher.diff.search import Search
from watcher.diff.sitemaps import Sitemaps
from watcher.diff.wording import sentences
from watcher.model.comparison import Expect, Finding, Severity
from watcher.model.kinds import KINDS
from watcher.model.policy import Purpose
from watcher.origins import bare_name, origin_of
from watcher.robots.crawlers import Crawler
from watcher.robots.parser import STAR
from watcher.robots.rules import Rule, RuleSet, permits
from watcher.robots.shapes import Budget, OutOfBudgetError, shapes
from watcher.text import listing, plural

# Past these, changes that are routine one by one need a person together.
MANY_PAGES = 20  # rules for single pages, where the site's pages are unknown
MANY_FREED_SECTIONS = 10

HARMFUL_DELAY = 30.0
JUDGING_STEPS = 15_000_000
_MOST_SECTIONS = 100
_MOST_SUBJECTS = 5000
_TOGETHER = "*"  # the section that stands for many small blocks
_OWNERS = "paths that are marked as routine"


class _Rating(NamedTuple):
    routine: bool
    reason: str | None = None
    harms: Sequence[str] = ()  # what tells one from another, beside the crawler
    case: str | None = None  # see `kind_of_finding`


_NEEDS_PERSON = _Rating(False)


class _Excusing(RuleSet):
    """Blocks nothing that is excused, so that the exact search finds what else a change blocks."""

    def __init__(self, rules: RuleSet, excused: Callable[[str], bool]) -> None:
        self.share(rules)
        self._excused = excused

    def decide(self, path: str) -> Rule | None:
        rule = super().decide(path)
        return rule if permits(rule) or not self._excused(path) else None


class Rater:
    """For the findings of one comparison. The gravest must be marked first."""

    def __init__(
        self,
        findings: Sequence[Finding],
        files: FilePair,
        cohorts: Sequence[Cohort],
        sitemaps: Sitemaps,
        context: SiteContext,
        pages: KnownPages,
    ) -> None:
        self._files, self._sitemaps, self._context = files, sitemaps, context
        self._cohorts = cohorts
        self._pages, self._budget = pages, Budget(JUDGING_STEPS)
        self._owners = RuleSet.blocking(context.routine) if context.routine and not context.strict else None
        self._assets = [path for path in context.assets if not self._is_owners(path)]
        needed = (each for each in findings if each.kind in ("key_url_blocked", "sitemap_blocked"))
        self._needed = {*self._assets, *(path for each in needed for path in each.examples)}
        self._harm_found = False
        self._judged: dict[tuple[Cohort, bool], _Rating] = {}

    @cached_property
    def _cohort_of(self) -> dict[str, Cohort]:
        return {crawler.name: cohort for cohort in self._cohorts for crawler in cohort.crawlers}

    @cached_property
    def _crawlers(self) -> dict[str, Crawler]:
        return {crawler.name: crawler for cohort in self._cohorts for crawler in cohort.crawlers}

    def marked(self, finding: Finding) -> Finding:
        """With its figure, and either routine or with its harms."""
        kind = KINDS[finding.kind]
        if kind.blocks and self._context.pages:
            finding = self._pages.with_figure(finding, self._cohort_of[finding.crawlers[0]])
        if finding.severity < Severity.WARNING and not self._context.strict:
            # Beside a real harm, which is often its cause too, "this is routine" would mislead.
            return finding.as_routine(None if self._harm_found else self._why_minor(finding))
        if finding.kind in ("site_blocked", "site_unblocked"):
            by_crawler = dict.fromkeys(finding.crawlers, _NEEDS_PERSON)
        elif kind.blocks or kind.opens or finding.kind == "crawl_delay_changed":
            by_crawler = {name: self._for_crawler(finding, name) for name in finding.crawlers}
        else:
            by_crawler = {"": self._for_file(finding)}
        harmed = {name: each for name, each in by_crawler.items() if not each.routine}
        if not harmed and finding.severity < Severity.CRITICAL and not self._context.strict:
            return finding.as_routine(next(iter(by_crawler.values())).reason)
        self._harm_found = True
        harms = (
            (name, harm)
            for name, each in (by_crawler if self._context.strict else harmed or by_crawler).items()
            for harm in each.harms or [_TOGETHER * (finding.kind == "paths_blocked")]
        )
        _, reason, _, case = next(iter(harmed.values()), _NEEDS_PERSON)
        if case and finding.kind == "paths_unblocked":
            finding = replace(finding, details={**finding.details, "case": case})
        return replace(
            finding,
            message=sentences(finding.message, reason),
            severity=max(finding.severity, Severity.WARNING),  # on a strict site, even the smallest change
            harms=tuple(islice(harms, _MOST_SUBJECTS)),
        )

    def harm_first(self, effect: CohortEffect) -> CohortEffect:
        """Of several new blocks, those that are not routine lead, by the known pages that they take."""
        cohort = effect.cohort
        if len(effect.flips) == 1 or not any(self._is_search(each.name) for each in cohort.crawlers):
            return effect
        harms, lost = set(self._of_cohort(cohort, True).harms), self._pages.lost(cohort) or {}

        def rank(flip: Flip) -> tuple[bool, int, bool]:
            rule = edited_rule(cohort, flip)
            return stem(rule.pattern) not in harms, -len(lost.get(rule, ())), "*" in rule.pattern.rstrip("*")

        return replace(effect, flips=tuple(sorted(effect.flips, key=rank)))

    def with_parts(self, finding: Finding, effects: Sequence[CohortEffect]) -> Finding:
        """A block of several things gets a finding for each harmful section, since each is a problem."""
        details = finding.details
        if finding.kind != "paths_blocked" or not finding.harms or details["count"] < 2 or "parts" in details:
            return finding
        if finding.severity == Severity.CRITICAL:  # for the share of the site that they take together
            return finding
        cohort = self._cohort_of[finding.crawlers[0]]
        effect = next(each for each in effects if each.cohort is cohort)
        crawlers = [self._crawlers[name] for name in finding.crawlers]
        stems = [stem(edited_rule(cohort, flip).pattern) for flip in effect.flips]
        parts = {}
        for section in dict.fromkeys(subject for _, subject in finding.harms if subject != _TOGETHER):
            flips = tuple(flip for flip, each in zip(effect.flips, stems, strict=True) if each == section)
            if flips and len(flips) < effect.count:
                own = replace(effect, flips=flips, count=len(flips))
                parts[section] = finding_for(self._files, crawlers, own, finding.severity)
        return replace(finding, parts=parts)

    def _is_owners(self, shape: str) -> bool:
        """Exact for shapes too: a pattern that matches a shape matches all its paths."""
        return self._owners is not None and not self._owners.allows(shape)

    def _why_minor(self, finding: Finding) -> str:
        kind = KINDS[finding.kind]
        if kind.blocks and self._context.expect == Expect.CLOSED:
            return "the site is expected to be closed"
        if finding.kind in ("site_blocked", "site_unblocked") and (
            why := why_no_loss(finding.kind, self._crawlers[finding.crawlers[0]], self._files)
        ):
            return why
        if finding.details.get("agrees"):
            return "it agrees with the site's stance on AI"
        if "signals" in finding.details:
            return "the site loses nothing by that signal"
        if kind.blocks or kind.opens:
            return "it concerns no known search crawler"
        return "it blocks nothing and opens nothing"

    def _for_file(self, finding: Finding) -> _Rating:
        details, strict = finding.details, self._context.strict
        if finding.kind == "sitemap_removed":
            lost = [url for url in details["sitemaps"] if strict or not self._sitemaps.is_replaced(url)]
            reason = "another sitemap on the same site takes its place"
            return _Rating(False, None, _places(lost)) if lost else _Rating(True, reason)
        if details.get("case") == "looks_hacked":
            return _Rating(False, None, _places(details["sitemaps"]))
        if finding.kind in ("sitemap_added", "sitemap_changed"):
            new = [url for url in details["sitemaps"] if strict or not self._sitemaps.had_host_of(url)]
            reason = "the file already listed a sitemap on that host"
            return _Rating(False, None, _places(new)) if new else _Rating(True, reason)
        if finding.kind == "redirect_changed":
            return _Rating(False, None, [bare_name(origin_of(details["new_url"]) or "")])
        if harmful := details.get("harmful_signals"):
            return _Rating(False, None, harmful)
        return _Rating(False, None, [details["field"]] if finding.kind == "field_changed" else ())

    def _for_crawler(self, finding: Finding, name: str) -> _Rating:
        details = finding.details
        match finding.kind:
            case "key_url_blocked" if "pattern" in details:
                return _Rating(False, None, [details["pattern"]])
            case "key_url_blocked" if "redirected_from" in details:
                return _Rating(False, None, [details["redirected_from"]])
            case "preview_image_blocked":
                return self._outside_owners(self._cohort_of[name], self._context.images)
            case "key_url_blocked" | "sitemap_blocked":
                return _Rating(False, None, [change["example"] for change in details["changes"]])
            case "assets_blocked":
                return self._assets_blocked(finding, self._cohort_of[name])
            case "paths_blocked":
                return self._of_cohort(self._cohort_of[name], True)
            case "crawl_delay_changed" | "paths_unblocked" | "group_shadowed" if not self._is_search(name):
                return _Rating(True, "it concerns no known search crawler")
            case "crawl_delay_changed":
                return self._delay(details["new_seconds"] or 0)
            case "paths_unblocked" | "group_shadowed" if self._context.expect != Expect.CLOSED:
                return self._of_cohort(self._cohort_of[name], False)
        return _NEEDS_PERSON

    def _is_search(self, name: str) -> bool:
        crawler = self._crawlers.get(name) or self._files.crawlers.get(name)
        return not crawler or crawler.critical or name == STAR or crawler.purpose is Purpose.SEARCH

    def _delay(self, seconds: float) -> _Rating:
        if seconds >= HARMFUL_DELAY or seconds * len(self._context.pages) > 7 * 86400:
            return _NEEDS_PERSON
        return _Rating(True, f"a delay under {HARMFUL_DELAY:g} s slows crawling without stopping it")

    def _assets_blocked(self, finding: Finding, cohort: Cohort) -> _Rating:
        guessed = finding.details["guessed"]
        if guessed and self._knows_assets:
            return _Rating(True, "the checked pages need none of them")
        paths = [change["example"] for change in finding.details["changes"]] if guessed else self._assets
        return self._outside_owners(cohort, paths)

    def _outside_owners(self, cohort: Cohort, paths: Iterable[str]) -> _Rating:
        if flips := cohort.newly_blocked(path for path in paths if not self._is_owners(path)):
            return _Rating(False, None, _sections(edited_rule(cohort, flip) for flip in flips))
        return _Rating(True, f"it covers only {_OWNERS}")

    @property
    def _knows_assets(self) -> bool:
        context = self._context
        return bool(context.is_checked or (context.pages and context.assets)) and not context.strict

    def _of_cohort(self, cohort: Cohort, blocks: bool) -> _Rating:
        if (cohort, blocks) not in self._judged:
            self._judged[cohort, blocks] = self._judge_cohort(cohort, blocks)
        return self._judged[cohort, blocks]

    def _judge_cohort(self, cohort: Cohort, blocks: bool) -> _Rating:
        try:
            cohort.index(self._budget)
            self._budget.spend(STEPS_TO_INDEX_A_RULE * (cohort.old.rule_count + cohort.new.rule_count))
            judgement = self._blocks(cohort) if blocks else self._freed(cohort)
        except OutOfBudgetError:
            return _NEEDS_PERSON
        return judgement if cohort.complete or not judgement.routine else _NEEDS_PERSON

    def _blocks(self, cohort: Cohort) -> _Rating:
        if self._context.strict:
            return _Rating(False, None, _sections(edited_rule(cohort, f) for f in cohort.lost.flips))
        words, lost = Classifier(cohort.new.rules), self._pages.lost(cohort)
        if lost is None:
            return _NEEDS_PERSON  # too many to count
        harmful = [edited_rule(cohort, flip) for flip in cohort.newly_blocked(self._needed)]
        harmful += [rule for rule, pages in lost.items() if not all(map(self._is_owners, pages))]
        covered: dict[str, None] = {}
        # A sample cannot show that a rule takes no page.
        by_evidence = bool(self._context.pages) and not self._context.pages_sampled
        single_pages: set[str] = set()

        def excused(shape: str) -> bool:
            if self._is_owners(shape):
                covered[_OWNERS] = None
                return True
            if stem(shape) in self._pages.harmless:
                covered["pages that search engines would not list"] = None
                return True
            self._budget.spend(20 * len(shape))
            coverage = words.of(shape)
            if coverage.routine:
                covered[coverage.name] = None
                single_pages.update([shape] * (coverage is PAGE))
                return True
            covered["paths outside the sitemap"] = None  # told only if nothing is harmful
            # No page check lists a page's images.
            return by_evidence and coverage is not IMAGES and (coverage is not SCRIPTS or self._knows_assets)

        search = Search(cohort.old.rules, _Excusing(cohort.new.rules, excused))
        search.try_shapes(self._budget)
        search.try_overlays(self._budget)
        harmful += [edited_rule(cohort, Flip(shape, *rules)) for rules, shape in search.proofs.items()]
        harms, reason = _sections(harmful), None
        if not by_evidence and len(single_pages) > MANY_PAGES:
            reason = f"That includes {len(single_pages):,} single pages or files"
        if reason or not (harms or search.complete):
            harms.append(_TOGETHER)
        if harms:
            return _Rating(False, reason, harms)
        if by_evidence and not lost:
            return _Rating(True, "it blocks none of the site's indexable pages")
        return _Rating(True, f"it covers only {listing(list(covered), 4)}")

    def _freed(self, cohort: Cohort) -> _Rating:
        old, new = cohort.old.rules, cohort.new.rules
        lost = self._lost_rules(old, new)
        # Counted only as far as it takes to see that most of them stand.
        before = list(islice(self._disallows(old, old.rules.values()), 2 * len(lost)))
        if 2 * len(lost) > len(before):
            # A rule that was only respelled, as from /admin to /admin/, is not lost.
            kept = {unaliased(rule.pattern) for rule in self._disallows(new, new.rules.values())}
            lost = [rule for rule in lost if unaliased(rule.pattern) not in kept]
        words = Classifier(old)
        # One or two single pages are no loss even where they were all, and nor is a platform's default.
        slight = len(lost) <= 2 and all(
            is_default(rule.pattern) or words.of(shapes(rule.pattern)[-1]) is PAGE for rule in lost
        )
        if 2 * len(lost) > len(before) and not (slight and cohort.new.groups):
            reason = f"That undoes {len(lost):,} of {plural(len(before), 'Disallow rule')}"
            return _Rating(False, reason, case="most_rules_lost" if len(lost) < len(before) else "rules_lost")
        freed = [flip.path for flip in cohort.gained.flips if not self._is_owners(flip.path)]
        self._budget.spend(20 * sum(map(len, freed)))
        if sum(words.of(shape) is SECTION for shape in freed) > MANY_FREED_SECTIONS:
            return _NEEDS_PERSON
        return _Rating(True, "it frees some paths, and most rules stand")

    def _lost_rules(self, old: RuleSet, new: RuleSet) -> list[Rule]:
        candidates = {rule[:2]: rule for rule in old.absent_from(new)}
        # Only an Allow can undo a Disallow that is still there.
        for start in {rule.pattern.removesuffix("$").partition("*")[0] for rule in new.allow_rules}:
            for rule in old.near(start):
                self._budget.spend(4)
                candidates[rule[:2]] = rule
        standing = self._disallows(old, candidates.values())
        return [rule for rule in standing if permits(self._budget.decide(new, shapes(rule.pattern)[-1]))]

    def _disallows(self, rules: RuleSet, among: Iterable[Rule]) -> Iterator[Rule]:
        """Those that take effect, outside the owner's routine paths."""
        for rule in among:
            if not rule.allow and rule.reachable:
                shape = shapes(rule.pattern)[-1]
                if not (self._is_owners(shape) or permits(self._budget.decide(rules, shape))):
                    yield rule


def _sections(rules: Iterable[Rule]) -> list[str]:
    """The widest only, since a rule within a blocked section does no further harm."""
    widest: list[str] = []
    within = None
    for pattern in sorted({rule.pattern.rstrip("*") for rule in rules}):
        if within is None or not pattern.startswith(within):
            widest.append(stem(pattern))
            within = None if pattern.endswith("$") else pattern
    return sorted(set(widest), key=lambda section: (len(section), section))[:_MOST_SECTIONS]


def _places(urls: Iterable[str]) -> list[str]:
    return [url.partition("://")[2].removeprefix("www.") or url for url in urls]
