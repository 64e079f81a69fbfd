"""Judging a file before its release. It loads lint, so callers import it late."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime

from watcher.app.files import Review
from watcher.diff.context import SiteContext
from watcher.judge import own_rules
from watcher.judge.live import AnalysisInput, Trial, trial
from watcher.lint.linter import lint
from watcher.lint.remark import Remark
from watcher.model.comparison import Expect, Finding, Severity
from watcher.model.fetched import Outcome
from watcher.model.history import GoodVersions, Version
from watcher.model.problems import Problem
from watcher.robots import cdn
from watcher.robots.crawlers import catalogue
from watcher.robots.harm import findings_of, ranked
from watcher.robots.parser import RobotsFile, parse

_OTHER_DATA = "not_a_robots_file"


def alone(context: SiteContext, base: bytes | None, now: datetime) -> AnalysisInput:
    """For a site of which nothing is known but this context, and a good file to compare with."""
    if base is None:
        return AnalysisInput(context, None, None, now)
    good = Version(1, now, Outcome.OK, base)
    return AnalysisInput(context, good, None, now, GoodVersions(1, 1), {1: good})


def tried(given: AnalysisInput, body: bytes, served: bytes | None = None) -> Trial:
    """`body` is the owner's file. Whatever a CDN adds to what is `served` now, it would add to that too."""
    whole = body if cdn.split(body).marker else cdn.split(served or b"").with_own(body)
    number, url = max(given.versions, default=0) + 1, given.stored.url if given.stored else None
    return trial(replace(given, fetched=Version(number, given.now, Outcome.OK, whole, url=url)))


def review(
    file: Review, body: bytes, found: Trial, *, only_problems: bool, stance_is_known: bool = False
) -> Review:
    """Fills in `file`. With `only_problems`, whatever would open none is shown, but does not count."""
    context, changes = found.context, tuple(each for each in found.findings if each.kind != _OTHER_DATA)
    problems = [each for each in found.problems if each.key.kind != _OTHER_DATA]  # its remark says so
    new = findings_of(
        each
        for each in problems
        if each.key not in found.old or _is_demanded(each, stance_is_known=stance_is_known)
    )
    lesser = [each for each in findings_of(problems) if each.message not in {one.message for one in new}]
    remarks = _as_expected(lint(body, policy=context.policy, site=context.site), context.expect)
    remarks = _wrong_file(parse(body), remarks) or remarks
    rules = own_rules.for_crawlers(context.rules, catalogue(context.policy))
    return replace(
        file,
        problems=tuple(each for each in (*new, *lesser) if not _told(each, changes)),
        changes=changes,
        remarks=remarks,
        proved=tuple(each for each in rules if own_rules.key_of(each) not in found.broken),
        uncounted=(*lesser, *(each for each in remarks if each.kind != _OTHER_DATA))
        if only_problems
        else None,
    )


def as_change(found: Trial) -> tuple[Finding, ...]:
    """The findings of the change, and of any new problem that those do not tell."""
    new = findings_of(each for each in found.problems if each.key not in found.old)
    return tuple(ranked((*(each for each in new if not _told(each, found.findings)), *found.findings)))


def _is_demanded(problem: Problem, *, stance_is_known: bool) -> bool:
    """So it fails a release, however long it has been so. Not a stance for which an alert is open."""
    return problem.finding.severity == Severity.CRITICAL or (
        problem.key.kind == own_rules.STANCE and not stance_is_known
    )


def _told(problem: Finding, changes: Sequence[Finding]) -> bool:
    """A change that brought the problem tells of it better, with the line that it replaced."""
    return any(
        (each.kind, each.new_line) == (problem.kind, problem.new_line)
        and each.severity >= problem.severity
        and each.details.get("pattern") == problem.details.get("pattern")
        and set(problem.crawlers) <= set(each.crawlers)
        for each in changes
    )


def _as_expected(remarks: Sequence[Remark], expect: Expect) -> tuple[Remark, ...]:
    """Lint does not know whether a site is meant to be closed, and its critical remarks all close one."""
    most = Severity.WARNING if expect == Expect.CLOSED else Severity.CRITICAL
    return tuple(
        replace(each, severity=min(each.severity, most))
        for each in remarks
        if each.kind != "site_blocked" or expect == Expect.ANY
    )


def _wrong_file(robots: RobotsFile, remarks: Sequence[Remark]) -> tuple[Remark, ...]:
    """It closes nothing, so lint only warns. But nobody means to release it."""
    by_kind = {each.kind: each for each in remarks}
    if remark := by_kind.get(_OTHER_DATA):
        return (replace(remark, severity=Severity.CRITICAL),)
    if (remark := by_kind.get("unknown_line")) and not (robots.groups or robots.sitemaps):
        message = "The file holds text, but no group and no sitemap, so crawlers may crawl everything."
        fix = "Check that this is the right file, and not an error message or a placeholder."
        return (Remark(_OTHER_DATA, Severity.CRITICAL, remark.line, message, fix),)
    return ()
