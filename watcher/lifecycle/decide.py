"""What one check of a site's robots.txt leads to."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime

from watcher.lifecycle import failures, flapping
from watcher.lifecycle.conditions import FETCH_KINDS, FILE_KINDS, Situation, holds, reconcile
from watcher.lifecycle.memory import Memory, Switch
from watcher.model.alerts import Condition, Decision
from watcher.model.fetched import Fetched, Outcome
from watcher.model.report import Expect, Finding, Problem, worst


@dataclass(frozen=True, slots=True)
class State:
    site: str  # as titles spell it
    expect: Expect = Expect.OPEN
    memory: Memory = field(default_factory=Memory)
    conditions: Sequence[Condition] = ()
    version: int | None = None  # the one served until now


@dataclass(frozen=True, slots=True)
class Sighting:
    """What a successful fetch means."""

    findings: tuple[Finding, ...] = ()  # of the change, if there was one
    switched: bool = False  # the meaning changed; without findings when a harmless file comes back
    problems: tuple[Problem, ...] | None = None  # None when the file did not need judging
    notes: tuple[str, ...] = ()
    residue: tuple[Finding, ...] = ()  # what is still lost, against the file before an open block
    file_is_back: bool = False  # after a 404, or after something that was no robots.txt
    returns_to: int | None = None  # the recent meaning that this one equals
    earlier_problems: Mapping[int, tuple[Problem, ...]] = field(default_factory=dict)  # by recent meaning


@dataclass(frozen=True, slots=True)
class Step:
    memory: Memory
    decisions: Sequence[Decision] = ()
    doubted: bool = False  # the fetch failed, and our own network may be why


def decide_success(state: State, sighting: Sighting, version: int, now: datetime) -> Step:
    memory = flapping.aged(failures.after_success(state.memory))
    findings = sighting.findings
    if sighting.switched and state.version is not None:
        old = flapping.present_meaning(state.memory, state.version)
        switch = Switch(old, sighting.returns_to or version, worst(findings))
        old_news = flapping.is_old_news(state.memory, switch)
        findings = () if old_news else findings
        memory = flapping.switched(memory, switch, old_news=old_news)

    looked_for = set(FETCH_KINDS if failures.recovered(memory) else ())
    problems: list[Problem] = []
    if sighting.problems is not None:
        looked_for |= {*FILE_KINDS, flapping.KIND}
        # While it flaps, a crawler may get any of the versions.
        problems = [
            each for meaning in memory.flapping for each in sighting.earlier_problems.get(meaning, ())
        ]
        problems += sighting.problems
        if memory.flapping:
            problems.append(flapping.problem(memory, problems))
    situation = Situation(
        state.site,
        looked_for,
        problems,
        findings,
        sighting.notes if findings else (),
        restored=sighting.returns_to is not None,
        version=version,
        residue=sighting.residue,
        file_is_back=sighting.file_is_back,
        settling=len(memory.flapping) < len(state.memory.flapping),
    )
    return Step(memory, reconcile(state.conditions, situation, now))


def decide_failure(state: State, fetched: Fetched, network_seen_at: datetime | None, now: datetime) -> Step:
    """The last rules stand, so only the problems of fetching are in question."""
    last = state.memory.failure
    was_shut = last and is_shut(last.outcome, state.expect) and last.outcome != fetched.outcome
    memory = failures.after_failure(Memory() if was_shut else state.memory, fetched, now)
    failure = memory.failure
    assert failure
    if is_shut(fetched.outcome, state.expect):
        shut = Situation(state.site, {*FETCH_KINDS, *FILE_KINDS, flapping.KIND}, shut=True)
        decisions = reconcile(state.conditions, shut, now) if failures.steadily_shut(memory) else ()
        return Step(Memory(memory.results, failure), decisions)
    if holds(state.conditions, [fetched.outcome.value]):
        known = Situation(state.site, (), [failures.problem(memory)] if failure.alike >= 2 else [])
        return Step(memory, reconcile(state.conditions, known, now))
    network_works = fetched.answered or (network_seen_at is not None and network_seen_at > failure.since)
    if fetched.outcome == Outcome.UNREACHABLE and not network_works:
        return Step(memory, doubted=True)
    return Step(memory, confirm_failure(replace(state, memory=memory), now))


def is_shut(outcome: Outcome, expect: Expect) -> bool:
    """A login is how a staging site ought to be closed, so there a refusal is no failure."""
    return outcome == Outcome.ACCESS_REFUSED and expect == Expect.CLOSED


def is_confirmed(state: State) -> bool:
    return failures.confirmed(state.memory, already_failing=holds(state.conditions, FETCH_KINDS))


def confirm_failure(state: State, now: datetime, *, network_in_doubt: bool = False) -> list[Decision]:
    if not state.memory.failure or not is_confirmed(state):
        return []
    problem = failures.problem(state.memory, network_in_doubt=network_in_doubt)
    failure = state.memory.failure
    since = failure.alike_since if holds(state.conditions, FETCH_KINDS) else None
    situation = Situation(state.site, FETCH_KINDS, [problem], since=since or failure.since)
    return reconcile(state.conditions, situation, now)
