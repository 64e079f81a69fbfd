"""What a fetched file means: the costly, pure part of a check."""

import logging
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import datetime, timedelta
from typing import Literal, NamedTuple

from watcher.diff.context import SiteContext
from watcher.diff.stance import covered
from watcher.judge import own_rules
from watcher.judge.blocked import BlockedPages, home_file
from watcher.judge.good_versions import ProblemFinder, Verdict, is_robots_file, standing
from watcher.judge.live import GRACE, UNANALYSED, UNCOMPARED, AnalysisInput, Judged, judge_live
from watcher.lint.file import LintedFile
from watcher.lint.idle import idle_lines
from watcher.lint.linter import introduced
from watcher.lint.remark import Remark
from watcher.model.comparison import Expect, Finding, Severity, worst
from watcher.model.fetched import Outcome, too_many_redirects
from watcher.model.fix import Fix
from watcher.model.history import Approval, GoodVersions, Version
from watcher.model.pages import WORDPRESS, Look, Reach
from watcher.model.policy import Stance
from watcher.model.problems import Problem, ProblemKey
from watcher.model.trimming import shortened
from watcher.origins import origin_of
from watcher.robots.body import BodyKind, body_kind
from watcher.robots.crawlers import catalogue
from watcher.robots.parser import content_key, parse
from watcher.text import shorten

log = logging.getLogger("watcher")

_CHURN_KEPT_EVERY = timedelta(days=1)
_WAIT, _WAIT_IF_WELL = timedelta(minutes=5), timedelta(hours=6)
_MOST_REMARKS = 3
_REMARK_OF = {"crawl_delay_changed": "crawl_delay_long"}  # the others have the name of their finding
_FIX_SECONDS = 1.5  # of processor time, by which the search for a fix may hold up an alert


class Analysis(NamedTuple):
    """What a file means."""

    version: Version | None = None  # to be stored
    findings: tuple[Finding, ...] = ()  # of the change, if there was one
    switched: bool = False  # the meaning changed; without findings when a harmless file comes back
    returns_to: int | None = None  # the recent meaning that this one equals
    verdict: Verdict | None = None  # None when the file could not be judged, or did not need to be
    fix: Fix | None = None
    approval: Approval | None = None  # that has taken effect
    taken: tuple[Problem, ...] = ()  # by it
    lapsed: frozenset[ProblemKey] = frozenset()  # were accepted until now
    judge_again_at: datetime | None = None  # when an approval ends
    notices: tuple[Finding, ...] = ()  # routine, and of no change
    reach: Reach | None = None
    waits: timedelta | None = None  # at most, for a page check to show what to tell; there is no verdict
    # For the wording.
    compared_with: int | None = None  # the version before
    mistakes: tuple[Remark, ...] = ()  # that the change brought in
    strict_because: Literal["site", "awaited"] | None = None
    file_is_back: bool = False  # after a 404, or after something that was no robots.txt
    was_missing: bool = False


def analyse(given: AnalysisInput) -> Analysis:
    try:
        return _analyse(given)
    except Exception:
        log.exception("%s could not be analysed", given.context.site)
        return unanalysed(given)


def unanalysed(given: AnalysisInput) -> Analysis:
    """A failed comparison must not cost the version or the alert, nor hide what the file says by itself."""
    if (new := given.fetched) is None:
        return Analysis()
    problems: tuple[Problem, ...] = (UNCOMPARED,)
    with suppress(Exception):
        problems = (*standing(new, given.context), UNCOMPARED)
    verdict = Verdict(problems, given.good or GoodVersions(new.number, new.number), hides=True)
    return Analysis(rated(new, [UNANALYSED]), (UNANALYSED,), switched=True, verdict=verdict)


def _analyse(given: AnalysisInput) -> Analysis:
    old, new = given.stored, given.fetched
    if old and new and _is_churn(old, new):
        new = None
    live = new or old
    if live is None:
        return Analysis()  # damaged, and not sent again
    judged = judge_live(given, live)
    analysis = _analysis(given, judged, new)
    blocked = home_file(judged.finder.parsed(live), judged.context)
    if given.may_wait and given.good is None:  # all that the first check finds is told together
        return Analysis(analysis.version, waits=_WAIT if judged.verdict.problems else _WAIT_IF_WELL)
    if given.may_wait and _needs_pages(given, judged, analysis.findings, blocked):
        return Analysis(analysis.version, waits=_WAIT)
    assert analysis.verdict
    return analysis._replace(
        findings=tuple(_on_platform(each, judged.context) for each in analysis.findings),
        verdict=analysis.verdict._replace(problems=_shortened(analysis.verdict.problems, judged.context)),
        fix=_fix_for_alerts(judged),
        reach=_reach(blocked, judged),
        notices=(own_rules.notice(judged.granted, GRACE.days),) if judged.granted else (),
    )


def _reach(home: BlockedPages, judged: Judged) -> Reach:
    if (stance := judged.context.stance) == Stance.NONE:
        return home.reach()
    broken = any(key.kind == own_rules.STANCE for key in judged.finder.standing(judged.live))
    # A closed site gets no second alert for its stance, but it does not meet it either.
    wanted = (each for each in covered(catalogue(judged.context.policy)) if stance.lets_in(each.purpose))
    return home.reach()._replace(stance=stance.value, meets_stance=not (broken or home.shut_out(wanted)))


def _needs_pages(
    given: AnalysisInput, judged: Judged, change: Sequence[Finding], blocked: BlockedPages
) -> bool:
    """Whether a look at the pages could change what is told. A critical alert that is sure does not wait."""
    context, known = judged.context, {each.key for each in given.open_problems}
    new = [each.finding for each in judged.verdict.problems if each.key not in known]
    if context.expect == Expect.CLOSED:  # a noindex may have come in place of the block
        return bool(given.fetched) and any(each.kind == "site_unblocked" for each in new)
    if context.home == Look.WITHHELD:
        return False
    unseen = set(blocked.few()) - context.looks.keys()
    if any(
        each.severity == Severity.CRITICAL
        and not (each.kind == "paths_blocked" and unseen.intersection(each.examples))
        for each in new
    ):
        return False
    # WordPress drops and restores the Sitemap line with the noindex on all its pages.
    return bool(unseen) or (
        context.platform == WORDPRESS
        and any(each.kind in ("sitemap_removed", "sitemap_added") for each in change)
    )


def _on_platform(finding: Finding, context: SiteContext) -> Finding:
    if not context.platform or not finding.needs_person:
        return finding
    return replace(finding, details={**finding.details, "platform": context.platform})


def _analysis(given: AnalysisInput, judged: Judged, new: Version | None) -> Analysis:
    old, verdict = given.stored, judged.verdict
    awaited = None if judged.approval else given.awaited
    ends = [awaited and awaited.awaited_until, *(each.until for each in verdict.good.accepted)]
    before = {each.key for each in given.good.accepted} if given.good else set()
    analysis = Analysis(
        new,
        verdict=verdict,
        approval=judged.approval,
        taken=_shortened(judged.taken, judged.context),
        lapsed=frozenset(
            before - {each.key for each in judged.good.accepted if each in verdict.good.accepted}
        ),
        judge_again_at=min(filter(None, ends), default=None),
        compared_with=old.number if old else None,
        strict_because="awaited" if awaited else "site" if given.context.strict else None,
    )
    if new is None or not (old or given.good):
        return analysis
    if old is None:
        return analysis._replace(version=rated(new, [UNANALYSED]), findings=(UNANALYSED,), switched=True)
    analysis = _with_change(analysis, given, old, new, judged.finder)
    # Only now, when the two files of the change are no longer held.
    for each in (given.versions[number] for number in given.could_return_to if analysis.switched):
        if _form(each) == _form(new) and not judged.finder.findings_once(each, new):
            return analysis._replace(returns_to=each.number)
    return analysis


def _fix_for_alerts(judged: Judged) -> Fix | None:
    if (judged.live.whole_size or 0) > len(judged.live.body):
        return None  # removing a line would bring others into view, which are not at hand
    deadline = time.thread_time() + _FIX_SECONDS
    try:
        # The accident alone, unless a block of AI crawlers is all there is.
        fixed = judged.fixed(deadline, keep_ai_blocks=True) or judged.fixed(deadline, keep_ai_blocks=False)
    except Exception:  # the alert must go out all the same
        log.exception("no fix could be worked out for %s", judged.context.site)
        return None
    return fixed.fix.shortened() if fixed else None


def _with_change(
    analysis: Analysis, given: AnalysisInput, old: Version, new: Version, finder: ProblemFinder
) -> Analysis:
    findings = tuple(each.as_stored() for each in finder.findings(old, new))
    before, after = map(finder.parsed, (old, new))
    switched = bool(findings) or _form(old) != _form(new)
    linted = [LintedFile(each, catalogue(given.context.policy)) for each in (before, after)]
    # A graver change has its mistakes as notes. Servers out of step would bring a line in again and again.
    if given.good and worst(findings) < Severity.WARNING and is_robots_file(old) and not given.served_lately:
        findings = (*idle_lines(*linted, same_meaning=not switched), *findings)
    analysis = analysis._replace(version=rated(new, findings))
    if not switched:
        return analysis._replace(findings=findings)
    if given.good is None:
        return analysis
    return analysis._replace(
        findings=findings,
        switched=True,
        # Otherwise every line is new, or a finding says so already.
        mistakes=_mistakes(*linted, findings=findings)
        if findings and old.outcome != Outcome.MISSING and after.kind == BodyKind.TEXT
        else (),
        file_is_back=old.number > 1 and not is_robots_file(old) and is_robots_file(new),
        was_missing=old.outcome == Outcome.MISSING and not old.ignored_text,
    )


def _shortened(problems: Sequence[Problem], context: SiteContext) -> tuple[Problem, ...]:
    """They are stored with their alert, and read at every change."""
    short = {id(each.finding): each.finding for each in problems}
    short = {key: _on_platform(shortened(finding), context) for key, finding in short.items()}
    return tuple(Problem(each.key, short[id(each.finding)]) for each in problems)


def _is_churn(old: Version, new: Version) -> bool:
    """A web page in place of the file often differs at every fetch."""
    return (
        new.first_seen - old.first_seen < _CHURN_KEPT_EVERY
        and body_kind(new.body) == BodyKind.HTML
        and _form(old) == _form(new)
        and content_key(parse(old.body)) == content_key(parse(new.body))
    )


def _form(version: Version) -> tuple[Outcome, BodyKind, str | None, bool]:
    served_from = origin_of(version.url) if version.url and version.outcome == Outcome.OK else None
    return version.outcome, body_kind(version.body), served_from, too_many_redirects(version.redirects)


def rated(version: Version, findings: Sequence[Finding]) -> Version:
    summary = shorten(findings[0].message, 240) if findings else None
    return replace(version, severity=worst(findings), summary=summary)


def _mistakes(old: LintedFile, new: LintedFile, *, findings: Sequence[Finding]) -> tuple[Remark, ...]:
    # A mistake that is a finding too is told once.
    told = {_REMARK_OF.get(each.kind, each.kind) for each in findings if each.needs_person}
    told |= {each.details["remark"] for each in findings if each.kind == "idle_line"}
    return introduced(old, new, lambda each: each.serious and each.kind not in told)[:_MOST_REMARKS]
