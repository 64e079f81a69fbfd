"""Judges a site's live file against its good versions, with the approvals that are in force."""

import time
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from typing import NamedTuple

from watcher.diff.compare import compare
from watcher.diff.context import SiteContext
from watcher.judge import own_rules
from watcher.judge.checked_pages import CheckedPages
from watcher.judge.fix import FixedFile, Fixer
from watcher.judge.good_versions import ProblemFinder, Verdict, against_version
from watcher.judge.paths import Paths
from watcher.model.comparison import Expect, Finding, Severity, all_routine
from watcher.model.fetched import Outcome
from watcher.model.history import BLOCK_APPROVED_FOR, Accepted, Approval, GoodVersions, Version
from watcher.model.kinds import KINDS
from watcher.model.policy import Policy, Stance
from watcher.model.problems import Problem, ProblemKey, problems_of
from watcher.robots import cdn
from watcher.robots.body import body_kind
from watcher.robots.parsed_file import ParsedFile
from watcher.robots.parser import parse

GRACE = timedelta(days=30)
UNANALYSED = Finding(
    "analysis_incomplete",
    Severity.WARNING,
    "The file could not be compared with the one before it. Read it, and look for blocks.",
    details={"case": "not_compared"},
)
UNCOMPARED = Problem(ProblemKey(UNANALYSED.kind), UNANALYSED)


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


class Judged(NamedTuple):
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


def judge_live(
    given: AnalysisInput, live: Version, parse: Callable[[bytes], ParsedFile] = ParsedFile
) -> Judged:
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
        return Judged(live, context, finder, good, Verdict((), good), approval)
    taken: Sequence[Problem] = ()
    if approval and approval.version:
        good, approval, taken = _approve(given, approval, versions[approval.version], good, finder)
    good, granted = _with_grace(good, finder.standing(live).values(), context, given.now)
    verdict = finder.verdict(live, good)
    verdict = verdict._replace(good=verdict.good._replace(crawlers=own_rules.demanded_of(context)))
    if unsettled := _unsettled(given, live, good, finder):
        found = {each.key: each for each in (*unsettled, *verdict.problems)}
        verdict = Verdict(tuple(found.values()), good, hides=True)
    return Judged(live, context, finder, good, verdict, approval, taken, unsettled, granted)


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
    accepted = (*good.accepted, *(Accepted(each.key, now + GRACE) for each in new))
    return good._replace(accepted=accepted), new


def _in_force(good: GoodVersions, policy: Policy, now: datetime) -> GoodVersions:
    """Without the approvals that have ended. One of a whole block always has an end, also when imported."""
    blocks = {ProblemKey("site_blocked", name) for name in policy.critical_crawlers}
    accepted = (
        each._replace(until=now + BLOCK_APPROVED_FOR) if each.key in blocks and not each.until else each
        for each in good.accepted
    )
    return good._replace(accepted=tuple(each for each in accepted if not each.until or each.until > now))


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
    judged = judge_live(given, live)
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
    judged = judge_live(given, new, lambda body: ParsedFile.numbered_as_own(cdn.split(body)))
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
        if each.finding.details.get("good_version") in damaged or each.key == UNCOMPARED.key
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
    return (*still, *harms, UNCOMPARED)


def _is_release_of(approval: Approval, live: Version, context: SiteContext) -> bool:
    """The same meaning, whatever a build has done to comments and order, and whatever a CDN adds."""
    body, own = (cdn.split(each).own for each in (approval.body or b"", live.body))
    same_form = live.outcome == Outcome.OK and body_kind(body) == body_kind(own)
    return same_form and not compare(body, own, context, with_edits=False).findings
