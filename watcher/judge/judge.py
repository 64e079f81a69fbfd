"""The one judge: from a site's state and one thing that was seen, to the problems that it has now."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from types import MappingProxyType
from typing import NamedTuple, assert_never

from watcher.judge import failures, flapping
from watcher.judge.analysis import Analysis, rated
from watcher.judge.good_versions import can_be_hidden
from watcher.judge.pages import Part, Seen, is_approved, may_be_meant, open_problems
from watcher.judge.recent_checks import RecentChecks, Switch
from watcher.model.alerts import OpenAlert, holds
from watcher.model.comparison import Expect, Finding, Severity, all_routine, worst
from watcher.model.fetched import Fetched, Outcome
from watcher.model.history import Version
from watcher.model.kinds import FETCH_KINDS, FILE_KINDS
from watcher.model.problems import Ending, Problem, ProblemKey

_NO_ANALYSIS = Analysis()


class SiteState(NamedTuple):
    conditions: Sequence[OpenAlert] = ()
    expect: Expect = Expect.OPEN
    memory: RecentChecks = RecentChecks()
    version: int | None = None  # the one served until now

    def problems(self, kinds: Collection[str]) -> Iterator[Problem]:
        return (each for one in self.conditions for each in one.problems if each.key.kind in kinds)


class Served(NamedTuple):
    """A file, also the same one after the site's options were edited or an approval has ended."""

    analysis: Analysis
    version: int
    excuses: Mapping[ProblemKey, str] = MappingProxyType({})  # for problems of pages, after an edit


class Failed(NamedTuple):
    fetched: Fetched
    network_seen_at: datetime | None


class Reviewed(NamedTuple):
    """The last file, without a fetch: during an outage, or in the light of a page check."""

    file: Served


class Unexplained(NamedTuple):
    """The site cannot be reached, and no other could show whether our own network works."""


class PagesSeen(NamedTuple):
    part: Part
    seen: Seen
    suspects: Mapping[str, datetime]  # by key, when each failure of the last visit was seen
    accepted: Mapping[str, str] = MappingProxyType({})  # by key, the extent of those that are approved
    file: Served | None = None  # as it is judged with what was seen, so that all is told at once


class Approved(NamedTuple):
    analysis: Analysis
    of_pages: Sequence[Problem]  # and of sitemaps, which are taken too


Input = Served | Failed | Reviewed | Unexplained | PagesSeen | Approved


class Judgement(NamedTuple):
    """An open problem that is neither present nor ended stays as it was."""

    problems: Sequence[Problem] = ()
    ended: Mapping[ProblemKey, Ending] = MappingProxyType({})
    since: datetime | None = None  # when the new problems began, if that was before now
    findings: tuple[Finding, ...] = ()  # of the change, as far as they are news
    analysis: Analysis = _NO_ANALYSIS
    excuses: Mapping[ProblemKey, str] = MappingProxyType({})  # a clause for each that has its own
    repair: bool = False  # the change mends a problem, and brings none
    switching: bool = False  # the site goes back and forth, and that has been told
    # The new state.
    memory: RecentChecks = RecentChecks()
    version: Version | None = None  # to be stored
    network_in_doubt: bool = False  # the fetch failed, and our own network may be why
    suspects: Mapping[str, datetime] = MappingProxyType({})


def judge(state: SiteState, seen: Input, now: datetime) -> Judgement:
    match seen:
        case Served():
            return _served(state, seen)
        case Failed():
            return _failed(state, seen, now)
        case Reviewed():
            return _file(state, seen.file)
        case Unexplained():
            return _confirmed(state, network_in_doubt=True)
        case PagesSeen():
            return _pages(state, seen, now)
        case Approved():
            return _approved(state, seen)
    assert_never(seen)


def is_shut(outcome: Outcome, expect: Expect) -> bool:
    """A login is how a staging site ought to be closed, so there a refusal is no failure."""
    return outcome == Outcome.ACCESS_REFUSED and expect == Expect.CLOSED


def is_confirmed(state: SiteState) -> bool:
    return failures.confirmed(state.memory, already_failing=holds(state.conditions, FETCH_KINDS))


def can_be_approved(problem: Problem) -> bool:
    return problem.is_of_file or problem.key.kind == flapping.KIND or may_be_meant(problem)


def is_news(problem: Problem, known: Mapping[ProblemKey, Problem]) -> bool:
    before = known.get(problem.key)
    return before is None or (problem.is_of_file and problem.finding.severity > before.finding.severity)


def _ending(state: SiteState, kinds: Collection[str], how: Ending) -> dict[ProblemKey, Ending]:
    return {each.key: how for each in state.problems(kinds)}


def _served(state: SiteState, seen: Served) -> Judgement:
    last = state.memory.failure
    memory = flapping.aged(failures.after_success(state.memory))
    problems: list[Problem] = []
    ended = _ending(state, FETCH_KINDS, Ending.MENDED) if failures.recovered(memory) else {}
    if not memory.results:
        ended |= _ending(state, [failures.UNSTEADY], Ending.MENDED)
    elif last and not (is_shut(last.outcome, state.expect) or holds(state.conditions, FETCH_KINDS)):
        problems += filter(None, [failures.unsteadiness(last, memory)])
    return _with(_file(state._replace(memory=memory), seen), problems, ended)


def _with(judgement: Judgement, problems: Sequence[Problem], ended: Mapping[ProblemKey, Ending]) -> Judgement:
    return judgement._replace(problems=[*judgement.problems, *problems], ended={**ended, **judgement.ended})


def _file(state: SiteState, seen: Served, *, by_pages: bool = False) -> Judgement:
    analysis, memory, problems = seen.analysis, state.memory, []
    ended = dict.fromkeys(seen.excuses, Ending.EXCUSED)
    if analysis.verdict is None:
        return Judgement((), ended, excuses=seen.excuses, memory=memory, version=analysis.version)

    live = analysis.verdict.problems
    ended |= _file_endings(state, analysis, Ending.MENDED if analysis.version or by_pages else Ending.EXCUSED)
    findings, version, repair = _on_one_scale(state, analysis, ended)
    if analysis.switched and state.version is not None:
        switch = _switch(state, seen, live)
        if is_known := flapping.is_known(state.memory, switch):
            findings = ()
        elif not live and any(state.problems(FILE_KINDS)):
            memory = memory._replace(flapping=())  # another file has mended it, so no server is behind
        memory = flapping.switched(memory, switch, is_known=is_known)
    if memory.flapping:
        problems.append(flapping.problem(memory, seen.version, live))
    else:
        ended |= _ending(state, [flapping.KIND], Ending.MENDED if findings else Ending.SETTLED)
    switching = bool(memory.flapping) and holds(state.conditions, [flapping.KIND]) and not findings
    return Judgement(
        [*live, *problems],
        ended,
        findings=(*findings, *analysis.notices),
        analysis=analysis,
        excuses=seen.excuses,
        repair=repair,
        switching=switching,
        memory=memory,
        version=version,
    )


def _file_endings(state: SiteState, analysis: Analysis, otherwise: Ending) -> dict[ProblemKey, Ending]:
    assert analysis.verdict
    present = {each.key for each in analysis.verdict.problems}
    taken = {each.key for each in analysis.taken}

    def ending(problem: Problem) -> Ending:
        if problem.key in taken or (analysis.approval and not analysis.version):
            return Ending.APPROVED
        hidden = (
            analysis.verdict
            and analysis.verdict.hides
            and can_be_hidden(problem.key, is_loss=problem.is_loss)
        )
        if hidden and not problem.is_loss and ("site_blocked", problem.key.crawler, "") not in present:
            return otherwise  # a file that is gone blocks nothing
        return Ending.REPLACED if hidden and problem.key.kind != "site_blocked" else otherwise

    return {each.key: ending(each) for each in state.problems(FILE_KINDS) if each.key not in present}


def _on_one_scale(
    state: SiteState, analysis: Analysis, ended: Mapping[ProblemKey, Ending]
) -> tuple[tuple[Finding, ...], Version | None, bool]:
    """A change needs a person exactly if it brings a problem.

    Gives its findings and its version so, and whether it is a repair.
    """
    assert analysis.verdict
    findings, version = analysis.findings, analysis.version
    known = {each.key: each for each in state.problems(FILE_KINDS)}
    new = [each.finding for each in analysis.verdict.problems if is_news(each, known)]
    if not (findings and version):
        return findings, version, False
    if new:  # perhaps small in itself, but one step too many
        return findings, replace(version, severity=max(version.severity, worst(new))), False
    if any(key in known and how == Ending.MENDED for key, how in ended.items()):
        return findings, version, True
    if analysis.approval:
        reason = "this version was approved"
    elif state.expect == Expect.ANY:
        reason = "nothing is expected of this site"
    elif analysis.lapsed:
        reason = "it ends an approved problem"
    else:
        reason = "it leaves no new problem"
    routine = all_routine(findings, reason)
    # Whoever studies another's site still wants to know how grave a change was for it.
    return routine, version if state.expect == Expect.ANY else rated(version, routine), False


def _switch(state: SiteState, seen: Served, live: Sequence[Problem]) -> Switch:
    assert state.version is not None
    either = [*state.problems(FILE_KINDS), *live]
    blocked = (each.key.crawler for each in either if each.is_whole_block)
    return Switch(
        flapping.present_meaning(state.memory, state.version),
        seen.analysis.returns_to or seen.version,
        max(Severity.INFO, worst(each.finding for each in either)),
        tuple(dict.fromkeys(blocked)),
    )


def _approved(state: SiteState, seen: Approved) -> Judgement:
    analysis, memory = seen.analysis, state.memory
    ended = {each.key: Ending.APPROVED for each in seen.of_pages}
    if not (analysis.approval and analysis.verdict):
        return Judgement((), ended, analysis=analysis, memory=memory)
    ended |= _file_endings(state, analysis, Ending.APPROVED)
    if not analysis.approval.partial:  # if it goes on switching, that is news again
        ended |= _ending(state, [flapping.KIND], Ending.APPROVED)
        memory = memory._replace(switches=(), flapping=())
    return Judgement(analysis.verdict.problems, ended, analysis=analysis, memory=memory)


def _failed(state: SiteState, seen: Failed, now: datetime) -> Judgement:
    """The last rules stand, so only the problems of fetching are in question."""
    fetched, last = seen.fetched, state.memory.failure
    was_shut = last and is_shut(last.outcome, state.expect) and last.outcome != fetched.outcome
    memory = failures.after_failure(RecentChecks() if was_shut else state.memory, fetched, now)
    failure = memory.failure
    assert failure
    if is_shut(fetched.outcome, state.expect):
        kinds = {*FETCH_KINDS, *FILE_KINDS, flapping.KIND, failures.UNSTEADY}
        ended = _ending(state, kinds, Ending.EXCUSED) if failures.steadily_shut(memory) else {}
        return Judgement((), ended, memory=RecentChecks(memory.results, failure))
    if holds(state.conditions, [fetched.outcome.value]):
        return Judgement([failures.problem(memory)] if failure.alike >= 2 else [], memory=memory)
    seen_at = seen.network_seen_at
    network_works = fetched.answered or (seen_at is not None and seen_at > failure.since)
    if fetched.outcome == Outcome.UNREACHABLE and not network_works:
        return Judgement(memory=memory, network_in_doubt=True)
    return _confirmed(state._replace(memory=memory))


def _confirmed(state: SiteState, *, network_in_doubt: bool = False) -> Judgement:
    failure = state.memory.failure
    if not failure or not is_confirmed(state):
        return Judgement(memory=state.memory)
    problem = failures.problem(state.memory, network_in_doubt=network_in_doubt)
    ended = _ending(state, FETCH_KINDS - {problem.key.kind}, Ending.REPLACED)
    since = failure.alike_since if ended else None
    return Judgement([problem], ended, since or failure.since, memory=state.memory)


def _pages(state: SiteState, visit: PagesSeen, now: datetime) -> Judgement:
    seen, known = visit.seen, open_problems(state.conditions, visit.part)
    certain, suspected = (
        [each for each in some if not is_approved(each, visit.accepted)]
        for some in (seen.certain, seen.suspected)
    )
    confirmed = [each for each in suspected if each.key in known or str(each.key) in visit.suspects]
    present = {each.key: each for each in (*certain, *confirmed)}
    ended = dict.fromkeys(seen.cleared, Ending.MENDED) | dict.fromkeys(seen.excused, Ending.EXCUSED)
    file = _file(state, visit.file, by_pages=True) if visit.file else Judgement(memory=state.memory)
    return _with(
        file,
        list(present.values()),
        {key: how for key, how in ended.items() if key in known and key not in present},
    )._replace(
        since=min((visit.suspects[str(key)] for key in present if str(key) in visit.suspects), default=None),
        findings=(*file.findings, *seen.notices),
        excuses=seen.excused,
        suspects={str(each.key): now for each in suspected if each.key not in present},
    )
