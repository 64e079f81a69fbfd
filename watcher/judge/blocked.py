"""What one file keeps from search engines, of the site's own pages and of what they need."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import chain
from typing import Any

from watcher.diff import causes
from watcher.diff.context import SiteContext
from watcher.diff.coverage import Classifier, stem
from watcher.diff.pages import CRITICAL_SHARE, MOST_LOOKS, PAGE_STEPS, figure, in_words, known_pages, losses
from watcher.diff.reach import reach
from watcher.diff.sitemaps import sitemaps_on_site
from watcher.diff.wording import at_line, quoted_url, sentences, some_urls, who
from watcher.model.comparison import Finding, Severity
from watcher.model.pages import BY_FILE, Look, Reach
from watcher.model.policy import Purpose
from watcher.model.problems import Problem, ProblemKey
from watcher.robots.access import Reading
from watcher.robots.crawlers import Crawler, catalogue
from watcher.robots.parsed_file import ParsedFile
from watcher.robots.parser import STAR
from watcher.robots.rules import Rule, RuleSet
from watcher.robots.shapes import Budget, OutOfBudgetError

_MOST_RULES = 100  # of one kind, for one crawler; the others become problems as these are mended
_EXAMPLES = 10
_NEEDS = {
    "assets_blocked": "scripts or styles of its pages, such as {}",
    "preview_image_blocked": "{}, which link previews show as their image",
    "sitemap_blocked": "the sitemap {}",
}
_TOO_TANGLED = Finding(
    "analysis_incomplete",
    Severity.WARNING,
    "The rules are too many or too tangled to try on every page of the sitemap.",
    details={"case": "too_tangled"},
)


class BlockedPages:
    """Crawlers that obey the same groups share one pass over the pages."""

    def __init__(self, file: ParsedFile, context: SiteContext, *, is_home: bool = True) -> None:
        """Where the file `is_home`, it governs the pages, and a block of the whole site is told as such."""
        self._file, self._context, self._is_home = file, context, is_home
        self._known, self._budget = catalogue(context.policy), Budget(PAGE_STEPS)
        self._pages: dict[Reading, dict[Rule, list[str]]] = {}

    @cached_property
    def _owners(self) -> RuleSet:
        return RuleSet.blocking(self._context.routine)

    def problems(self) -> list[Problem]:
        context, critical = self._context, self._known.critical
        named = [each for each in critical if each.name != STAR]
        known = self._known if context.images else ()
        previews = [each for each in known if each.purpose is Purpose.PREVIEW and not each.ignores_robots]
        try:
            return [
                *self._of_needs("assets_blocked", named, context.assets),
                *self._of_pages(critical),
                *self._of_needs(
                    "sitemap_blocked",
                    critical,
                    sitemaps_on_site(self._file, context.site) if self._is_home else (),
                ),
                *self._of_needs("preview_image_blocked", previews, context.images),
            ]
        except OutOfBudgetError:
            return [Problem(ProblemKey(_TOO_TANGLED.kind), _TOO_TANGLED)]

    def reach(self) -> Reach:
        context = self._context
        critical = self._known.critical
        crawlers = [each for each in critical if each.name != STAR] or list(critical)
        facts = Reach(
            tuple(each.name for each in crawlers),
            context.closed_by,
            len(context.pages),
            context.pages_sampled,
            home=context.home,
            failing=context.failing,
            home_origin=context.home_origin,
        )
        if shut := self.shut_out(crawlers):
            return facts._replace(crawlers=shut, closed_by=BY_FILE)
        worst = facts
        with suppress(OutOfBudgetError):  # which is a problem of its own
            for reading, sharing in self._sharing(crawlers).items():
                candidates = context.pages if context.routine else chain(*self.pages(reading).values())
                taken = [
                    path for path in candidates if path in context.pages and not reading.rules.allows(path)
                ]
                lost = sum(not context.looks.get(path, Look.UNKNOWN).is_no_loss for path in taken)
                if (lost, len(taken)) > (worst.blocked, worst.blocked + worst.spared):
                    names = tuple(each.name for each in sharing) if lost else facts.crawlers
                    worst = facts._replace(crawlers=names, blocked=lost, spared=len(taken) - lost)
        return worst

    def shut_out(self, crawlers: Iterable[Crawler]) -> tuple[str, ...]:
        return tuple(each.name for each in crawlers if self._file.reading(each).site_rule)

    def few(self) -> list[str]:
        """The pages to look at before they are called a loss, for any search engine."""
        if not (self._context.pages or self._context.links):
            return []
        searchers = [
            each for each in self._known.with_star if each.critical or each.purpose is Purpose.SEARCH
        ]
        try:
            taken = [paths for reading in self._sharing(searchers) for paths in self.pages(reading).values()]
        except OutOfBudgetError:
            return []
        return sorted({path for paths in taken if len(paths) <= MOST_LOOKS for path in paths})

    def pages(self, reading: Reading) -> dict[Rule, list[str]]:
        """The known pages that each rule takes, whether they are a loss or not."""
        if reading not in self._pages:
            self._pages[reading] = self.taken(reading, known_pages(self._context))
        return self._pages[reading]

    def lost(self, reading: Reading) -> dict[Rule, list[str]]:
        words = Classifier(reading.rules)
        lost = {
            rule: losses(rule, paths, self._context, words) for rule, paths in self.pages(reading).items()
        }
        return {rule: paths for rule, paths in lost.items() if paths}

    def taken(self, reading: Reading, paths: Iterable[str]) -> dict[Rule, list[str]]:
        found: dict[Rule, list[str]] = {}
        for path in paths if reading.rule_count else ():
            rule = self._budget.decide(reading.rules, path)
            if rule and not rule.allow and path != "/robots.txt" and self._owners.allows(path):
                found.setdefault(rule, []).append(path)
        return found

    def _sharing(self, crawlers: Iterable[Crawler]) -> dict[Reading, list[Crawler]]:
        sharing = by_reading(self._file, crawlers).items()
        return {reading: each for reading, each in sharing if not (self._is_home and reading.site_rule)}

    def _of_pages(self, crawlers: Sequence[Crawler]) -> Iterator[Problem]:
        context = self._context
        for reading, sharing in self._sharing(crawlers if context.pages or context.links else ()).items():
            for rule, paths in _largest(self.lost(reading)):
                impact = figure(sharing[0].name, [paths], context)
                listed = impact["newly_blocked"]
                words = reach(reading, rule, paths)
                details: dict[str, Any] = {"count": 1, "extent": len(paths)} | (
                    {"reach": words} if words else {}
                )
                details |= {"impact": impact} if listed else {}
                what = (
                    f"pages such as {some_urls(paths[:2])}"
                    if paths[1:]
                    else f"the page {quoted_url(paths[0])}"
                )
                finding = self._finding(
                    "paths_blocked",
                    Severity.CRITICAL
                    if listed and listed >= CRITICAL_SHARE * impact["total"]
                    else Severity.WARNING,
                    sharing,
                    rule,
                    paths,
                    details | {"blocked": what},
                    in_words(impact) if listed else "The site links or redirects there",
                )
                yield from (
                    Problem(ProblemKey(finding.kind, each.name, stem(rule.pattern)), finding)
                    for each in sharing
                )

    def _of_needs(self, kind: str, crawlers: Sequence[Crawler], needed: Sequence[str]) -> Iterator[Problem]:
        for reading, sharing in self._sharing(crawlers if needed else ()).items():
            for rule, paths in _largest(self.taken(reading, needed)):
                details: dict[str, Any] = {"blocked": _NEEDS[kind].format(some_urls(paths[:2]))}
                details |= {"extent": len(paths)} if kind == "assets_blocked" else {}
                finding = self._finding(kind, Severity.WARNING, sharing, rule, paths, details)
                subjects = paths[:_MOST_RULES] if kind == "sitemap_blocked" else [stem(rule.pattern)]
                yield from (
                    Problem(ProblemKey(kind, each.name, one), finding) for each in sharing for one in subjects
                )

    def _finding(
        self,
        kind: str,
        severity: Severity,
        crawlers: Sequence[Crawler],
        rule: Rule,
        paths: Sequence[str],
        details: dict[str, Any],
        extent: str | None = None,
    ) -> Finding:
        reading = self._file.reading(crawlers[0])
        message = sentences(
            f"{who(crawlers)} cannot crawl {details['blocked']}: {at_line(rule)}",
            extent,
            causes.cdn(self._file, rule),
            causes.joined_group(reading, rule),
        )
        names, details = (
            tuple(each.name for each in crawlers),
            details | {"new_rule": rule.text},
        )
        return Finding(kind, severity, message, names, tuple(paths[:_EXAMPLES]), None, rule.line, details)


def by_reading(file: ParsedFile, crawlers: Iterable[Crawler]) -> dict[Reading, list[Crawler]]:
    """Those that obey the same groups, so that one answer holds for them all."""
    found: dict[Reading, list[Crawler]] = {}
    for crawler in crawlers:
        found.setdefault(file.reading(crawler), []).append(crawler)
    return found


def home_file(own: ParsedFile, context: SiteContext) -> BlockedPages:
    """Of the file that governs the site's pages."""
    for body, other in context.others:
        if other.site == context.home_origin:
            return BlockedPages(ParsedFile(body), other)
    return BlockedPages(own, context)


def _largest(by_rule: dict[Rule, list[str]]) -> list[tuple[Rule, list[str]]]:
    ranked = sorted(by_rule.items(), key=lambda each: (-len(each[1]), each[0].line))[:_MOST_RULES]
    return [(rule, sorted(paths, key=lambda path: (len(path), path))) for rule, paths in ranked]
