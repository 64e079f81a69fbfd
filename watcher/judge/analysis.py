"""What a fetched file means: the costly, pure part of a check."""

import logging
import time
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from typing import Literal, NamedTuple

from watcher.diff.compare import compare
from watcher.diff.context import SiteContext
from watcher.diff.files import ParsedFile
from watcher.diff.stance import covered
from watcher.judge import own_rules
from watcher.judge.blocked import BlockedPages, home_file
from watcher.judge.checked_pages import CheckedPages
from watcher.judge.fix import FixedFile, Fixer
from watcher.judge.good_versions import ProblemFinder, Verdict, against_version, is_robots_file, standing
from watcher.judge.paths import Paths
from watcher.lint.file import LintedFile
from watcher.lint.idle import idle_lines
from watcher.lint.linter import introduced
from watcher.lint.remark import Remark
from watcher.model.comparison import Expect, Finding, Severity, all_routine, worst
from watcher.model.fetched import Outcome, too_many_redirects
from watcher.model.fix import Fix
from watcher.model.history import BLOCK_APPROVED_FOR, Accepted, Approval, GoodVersions, Version
from watcher.model.kinds import KINDS
from watcher.model.pages import WORDPRESS, Look, Reach
from watcher.model.policy import Policy, Stance
from watcher.model.problems import Problem, ProblemKey, problems_of
from watcher.model.trimming import shortened
from watcher.origins import origin_of
from watcher.robots import cdn
from watcher.robots.body import BodyKind, body_kind
from watcher.robots.crawlers import catalogue
from watcher.robots.parser import content_key, parse
from watcher.text import shorten

log = logging.getLogger("watcher")

_CHURN_KEPT_EVERY = timedelta(days=1)
_WAIT, _WAIT_IF_WELL = timedelta(minutes=5), timedelta(hours=6)
_GRACE = timedelta(days=30)
_MOST_REMARKS = 3
_REMARK_OF = {"crawl_delay_changed": "crawl_delay_long"}  # the others have the name of their finding
_FIX_SECONDS = 1.5  # of processor time, by which the search for a fix may hold up an alert
_UNANALYSED = Finding(
    "analysis_incomplete",
    Severity.WARNING,
    "The file could not be compared with the one before it. Read it, and look for blocks.",
    details={"case": "not_compared"},
)
_UNCOMPARED = Problem(ProblemKey(_UNANALYSED.kind), _UNANALYSED)


@dataclass(frozen=True, slots=True)
class AnalysisInput:
    context: SiteContext  # without its pages
    stored: Version | None  # the version served until now; None if there is none, or it is damaged
    fetched: Version | None  # None when it is the stored one again
    now: datetime
    good: GoodVersions | None = None  # None at the first check, which is no change for anyone to hear of
    versions: Mapping[int, Version] = field(default_factory=dict)  # the good and the recent ones
    could_return_to: Sequence[int] = ()  # the meanings of the last few checks
    pages: bytes = b""  # the paths of the sitemaps, packed
    checked: bytes = b""  # and the checked pages
    may_wait: bool = False  # for a page check
    awaited: Approval | None = None  # of a file that is yet to be released
    approved: Approval | None = None  # of one of `versions`, just now
    only: Collection[ProblemKey] | None = None  # the problems that it takes, unless it takes all
    served_lately: bool = False  # the fetched body was a version before, within a day
    damaged: Collection[int] = ()  # the versions that belong in `versions`, but cannot be read
    open_problems: Sequence[Problem] = ()  # only where there are such, or it may wait

    @property
    def size(self) -> int:
        versions = {each.number: each for each in (self.fetched, *self.versions.values()) if each}
        return len(self.pages) + len(self.checked) + sum(len(each.body) for each in versions.values())


@dataclass(frozen=True, slots=True)
class Analysis:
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
    problems: tuple[Problem, ...] = (_UNCOMPARED,)
    with suppress(Exception):
        problems = (*standing(new, given.context), _UNCOMPARED)
    verdict = Verdict(problems, given.good or GoodVersions(new.number, new.number), hides=True)
    return Analysis(rated(new, [_UNANALYSED]), (_UNANALYSED,), switched=True, verdict=verdict)


def _analyse(given: AnalysisInput) -> Analysis:
    old, new = given.stored, given.fetched
    if old and new and _is_churn(old, new):
        new = None
    live = new or old
    if live is None:
        return Analysis()  # damaged, and not sent again
    judged = _judged(given, live)
    analysis = _analysis(given, judged, new)
    blocked = home_file(judged.finder.parsed(live), judged.context)
    if given.may_wait and given.good is None:  # all that the first check finds is told together
        return Analysis(analysis.version, waits=_WAIT if judged.verdict.problems else _WAIT_IF_WELL)
    if given.may_wait and _needs_pages(given, judged, analysis.findings, blocked):
        return Analysis(analysis.version, waits=_WAIT)
    assert analysis.verdict
    return replace(
        analysis,
        findings=tuple(_on_platform(each, judged.context) for each in analysis.findings),
        verdict=analysis.verdict._replace(problems=_shortened(analysis.verdict.problems, judged.context)),
        fix=_fix_for_alerts(judged),
        reach=_reach(blocked, judged),
        notices=(own_rules.notice(judged.granted, _GRACE.days),) if judged.granted else (),
    )


def _reach(home: BlockedPages, judged: "_Judged") -> Reach:
    if (stance := judged.context.stance) == Stance.NONE:
        return home.reach()
    broken = any(key.kind == own_rules.STANCE for key in judged.finder.standing(judged.live))
    # A closed site gets no second alert for its stance, but it does not meet it either.
    wanted = (each for each in covered(catalogue(judged.context.policy)) if stance.lets_in(each.purpose))
    return home.reach()._replace(stance=stance.value, meets_stance=not (broken or home.shut_out(wanted)))


def _needs_pages(
    given: AnalysisInput, judged: "_Judged", change: Sequence[Finding], blocked: BlockedPages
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


def _analysis(given: AnalysisInput, judged: "_Judged", new: Version | None) -> Analysis:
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
        return replace(analysis, version=rated(new, [_UNANALYSED]), findings=(_UNANALYSED,), switched=True)
    analysis = _with_change(analysis, given, old, new, judged.finder)
    # Only now, when the two files of the change are no longer held.
    for each in (given.versions[number] for number in given.could_return_to if analysis.switched):
        if _form(each) == _form(new) and not judged.finder.findings_once(each, new):
            return replace(analysis, returns_to=each.number)
    return analysis


class _Judged(NamedTuple):
    live: Version
    context: SiteContext
    finder: ProblemFinder
    good: GoodVersions  # that it was judged against
    verdict: Verdict
    approval: Approval | None = None
    taken: Sequence[Problem] = ()
    unsettled: tuple[Problem, ...] = ()  # no edit is known to end them
    granted: Sequence[Problem] = ()  # those of new crawlers, whose time of grace begins

    def fixed(self, deadline: float, *, keep_ai_blocks: bool) -> FixedFile | None:
        fixer = Fixer(
            self.live,
            self.good,
            self.finder,
            lambda: time.thread_time() < deadline,
            keep_ai_blocks=keep_ai_blocks,
        )
        mendable = [each for each in self.verdict.problems if not any(each is one for one in self.unsettled)]
        fixed = fixer.fixed(mendable) if mendable else None
        return fixed and fixed._replace(left=(*fixed.left, *self.unsettled))


def _judged(
    given: AnalysisInput, live: Version, parse: Callable[[bytes], ParsedFile] = ParsedFile
) -> _Judged:
    context = given.context
    if given.checked or given.pages:
        context = CheckedPages.unpack(given.checked).known_to(context, Paths.unpack(given.pages))
    approval = given.approved
    if given.awaited and _is_release_of(given.awaited, live, context):
        approval = given.awaited._replace(version=live.number, body=None)
    elif given.awaited:
        context = replace(context, strict=True)  # the owner has said what to expect, and this is not it
    versions = {**given.versions, live.number: live}
    finder = ProblemFinder(context, versions, parse)
    good = _in_force(given.good or GoodVersions(live.number, live.number), context.policy, given.now)
    if context.expect == Expect.ANY and not (
        context.strict or context.rules or context.stance != Stance.NONE
    ):
        # Nothing is a problem. What was one stays behind, to be open again if more is expected later.
        if given.stored is None or good.last == given.stored.number or approval:
            good = GoodVersions(live.number, live.number)
        return _Judged(live, context, finder, good, Verdict((), good), approval)
    taken: Sequence[Problem] = ()
    if approval and approval.version:
        good, approval, taken = _approve(given, approval, versions[approval.version], good, finder)
    good, granted = _with_grace(good, finder.standing(live).values(), context, given.now)
    verdict = finder.verdict(live, good)
    verdict = verdict._replace(good=replace(verdict.good, crawlers=own_rules.demanded_of(context)))
    if unsettled := _unsettled(given, live, good, finder):
        found = {each.key: each for each in (*unsettled, *verdict.problems)}
        verdict = Verdict(tuple(found.values()), good, hides=True)
    return _Judged(live, context, finder, good, verdict, approval, taken, unsettled, granted)


def _with_grace(
    good: GoodVersions, problems: Iterable[Problem], context: SiteContext, now: datetime
) -> tuple[GoodVersions, list[Problem]]:
    """An owner cannot have met a demand for a crawler that the catalogue has only just gained."""
    named = {each.who.lower() for each in context.rules}
    new = [
        each
        for each in problems
        if good.crawlers and each.key.kind in (own_rules.STANCE, own_rules.RULE)
        if each.key.crawler not in ("", *good.crawlers) and each.key.crawler.lower() not in named
    ]
    accepted = (*good.accepted, *(Accepted(each.key, now + _GRACE) for each in new))
    return replace(good, accepted=accepted), new


def _in_force(good: GoodVersions, policy: Policy, now: datetime) -> GoodVersions:
    """Without the approvals that have ended. One of a whole block always has an end, also when imported."""
    blocks = {ProblemKey("site_blocked", name) for name in policy.critical_crawlers}
    accepted = (
        each._replace(until=now + BLOCK_APPROVED_FOR) if each.key in blocks and not each.until else each
        for each in good.accepted
    )
    return replace(good, accepted=tuple(each for each in accepted if not each.until or each.until > now))


def _approve(
    given: AnalysisInput, approval: Approval, version: Version, good: GoodVersions, finder: ProblemFinder
) -> tuple[GoodVersions, Approval | None, list[Problem]]:
    """The approval comes back with its end, or as None if it could take none of the problems."""
    before = finder.verdict(version, good).problems if approval.partial else ()
    critical = {_cause(each) for each in before if each.finding.severity == Severity.CRITICAL}

    def takes(problem: Problem) -> bool:
        if _cause(problem) in critical:
            return False
        return given.only is None or problem.key in given.only

    lasts = timedelta(seconds=approval.lasts_seconds) if approval.lasts_seconds else None
    after, taken = finder.approve(version, good, takes, given.now, lasts, renews=not approval.partial)
    partial = bool(finder.verdict(version, after).problems)
    if partial and not taken:
        return good, None, []
    keys = {each.key for each in taken}
    until = min((each.until for each in after.accepted if each.until and each.key in keys), default=None)
    return after, approval._replace(until=until, partial=partial), taken


def _cause(problem: Problem) -> object:
    """One line may block a critical crawler, and lesser ones that follow its group."""
    return problem.finding.kind, problem.finding.new_line or problem.key


def problems_and_fix(
    given: AnalysisInput, live: Version, seconds: float, *, keep_ai_blocks: bool
) -> tuple[tuple[Problem, ...], FixedFile | None]:
    judged = _judged(given, live)
    return judged.verdict.problems, judged.fixed(time.thread_time() + seconds, keep_ai_blocks=keep_ai_blocks)


class Trial(NamedTuple):
    """Of a file that is not served yet. Its lines have the numbers that they have in the owner's file."""

    problems: tuple[Problem, ...]  # that the site would have
    old: frozenset[ProblemKey]  # those that it has already
    findings: tuple[Finding, ...]  # of the change
    broken: frozenset[ProblemKey]  # what the file has by itself, approved or not
    context: SiteContext


def trial(given: AnalysisInput) -> Trial:
    """What a check would make of `fetched`."""
    new, old = given.fetched, given.stored
    assert new
    judged = _judged(given, new, lambda body: ParsedFile.numbered_as_own(cdn.split(body)))
    finder, problems = judged.finder, judged.verdict.problems
    findings = finder.findings(old, new) if old else ()
    before = frozenset(each.key for each in finder.verdict(old, judged.good).problems) if old else frozenset()
    if all(each.key in before for each in problems):
        findings = all_routine(findings, "it leaves no new problem")
    return Trial(problems, before, findings, frozenset(finder.standing(new)), judged.context)


def _unsettled(
    given: AnalysisInput, live: Version, good: GoodVersions, finder: ProblemFinder
) -> tuple[Problem, ...]:
    """What only a damaged good version could settle. It stays open, since damage mends nothing."""
    if not (damaged := {good.first, good.last}.intersection(given.damaged)):
        return ()
    kept = [
        each
        for each in given.open_problems
        if each.finding.details.get("good_version") in damaged or each.key == _UNCOMPARED.key
    ]
    change = finder.findings(given.stored, live) if given.stored else None
    if (kept and change == ()) or not (kept or good.last in damaged):
        return tuple(kept)
    rules = {rule.text for group in parse(live.body).groups for rule in group.rules}
    still = [each for each in kept if each.finding.details.get("new_rule") in (None, *rules)]
    # The version before is all that new harm can be seen against.
    harms = problems_of(
        against_version(each, min(damaged)) for each in change or () if KINDS[each.kind].blocks
    )
    return (*still, *harms, _UNCOMPARED)


def _fix_for_alerts(judged: _Judged) -> Fix | None:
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
    findings = tuple(replace(each, harms=(), parts={}) for each in finder.findings(old, new))
    before, after = map(finder.parsed, (old, new))
    switched = bool(findings) or _form(old) != _form(new)
    linted = [LintedFile(each.body, each.robots, catalogue(given.context.policy)) for each in (before, after)]
    # A graver change has its mistakes as notes. Servers out of step would bring a line in again and again.
    if given.good and worst(findings) < Severity.WARNING and is_robots_file(old) and not given.served_lately:
        findings = (*idle_lines(*linted, same_meaning=not switched), *findings)
    analysis = replace(analysis, version=rated(new, findings))
    if not switched:
        return replace(analysis, findings=findings)
    if given.good is None:
        return analysis
    return replace(
        analysis,
        findings=findings,
        switched=True,
        # Otherwise every line is new, or a finding says so already.
        mistakes=_mistakes(*linted, findings=findings)
        if findings and old.outcome != Outcome.MISSING and after.kind == BodyKind.TEXT
        else (),
        file_is_back=old.number > 1 and not is_robots_file(old) and is_robots_file(new),
        was_missing=old.outcome == Outcome.MISSING and not old.ignored_text,
    )


def _is_release_of(approval: Approval, live: Version, context: SiteContext) -> bool:
    """The same meaning, whatever a build has done to comments and order, and whatever a CDN adds."""
    body, own = (cdn.split(each).own for each in (approval.body or b"", live.body))
    same_form = live.outcome == Outcome.OK and body_kind(body) == body_kind(own)
    return same_form and not compare(body, own, context, with_edits=False).findings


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
