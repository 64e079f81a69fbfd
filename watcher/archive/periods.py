"""A site's history as periods of one state, and as incidents. Nothing here does I/O."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from enum import StrEnum
from itertools import pairwise
from typing import NamedTuple

from watcher.archive.problem_runs import problem_runs
from watcher.archive.timeline import holds_at, with_gaps
from watcher.model.alerts import AlertCourse
from watcher.model.comparison import Expect, Finding, Severity, worst
from watcher.model.fetched import Outcome
from watcher.model.history import GAP, OWN_SOURCE, Span
from watcher.model.kinds import FETCH_KINDS
from watcher.model.problems import Ending, Problem, ProblemKey, ProblemRecord
from watcher.model.sites import Site
from watcher.origins import short_name
from watcher.robots.harm import findings_of
from watcher.wording import titles


class SiteState(StrEnum):
    OPEN = "open"
    BLOCKED = "blocked"  # as a whole, to a critical crawler
    PROBLEM = "problem"  # any other that was open
    OUTAGE = "outage"
    UNOBSERVED = GAP


class VersionState(NamedTuple):
    """What is wrong with one version by itself."""

    blocks: tuple[Problem, ...] = ()  # one for each critical crawler that it keeps from the whole site
    others: tuple[Problem, ...] = ()


class Period(NamedTuple):
    state: SiteState
    start: datetime
    end: datetime
    span: Span  # in which it lies
    blocked: bool = False  # whatever the state
    detail: str | None = None  # of an outage
    intended: bool = False  # a block that was expected, or a block or problem that was approved
    problems: tuple[Problem, ...] = ()  # that give it its state


class Incident(NamedTuple):
    """The problems that began and ended together. It goes on across times in which nobody looked."""

    state: SiteState
    title: str
    start: datetime
    last_seen: datetime
    end: datetime | None  # when it was first seen to be over
    lasts: bool  # it is so now. With neither this nor `end`, nobody has seen how it went on.
    version: int | None  # with which it began
    ended_by: int | None  # the version that was served when it was over
    intended: bool
    alert_id: int | None
    severity: Severity
    from_start: bool  # it was so when the site was first seen
    lapsed: bool = False  # its approval ended, and it went on as another incident

    @property
    def duration(self) -> timedelta:
        """A lower bound, unless `exact`."""
        return self.last_seen - self.start

    @property
    def exact(self) -> bool:
        return self.end == self.last_seen and not self.from_start


@dataclass(frozen=True, slots=True)
class SitePeriods:
    site: Site
    periods: tuple[Period, ...]  # oldest first, each beginning where the last one ends
    incidents: tuple[Incident, ...]  # oldest first
    first_seen: datetime | None = None  # when the history begins, which may be before the periods
    repairs: frozenset[int] = frozenset()  # the versions that mended a problem of the file, and brought none
    noted: tuple[AlertCourse, ...] = ()  # the alerts that were acknowledged with a note
    records: Sequence[ProblemRecord] = field(default=(), compare=False)  # that it was worked out from

    def between(self, since: datetime, until: datetime) -> "SitePeriods":
        """The periods are cut to fit. The incidents that touch the range stay whole."""
        periods = (
            _cut(each, max(each.start, since), min(each.end, until))
            for each in self.periods
            if _touches(each.start, each.end, since, until)
        )
        incidents = (each for each in self.incidents if _touches(each.start, each.last_seen, since, until))
        return replace(self, periods=tuple(periods), incidents=tuple(incidents))

    def time_in(self, state: SiteState) -> timedelta:
        return _total(each for each in self.periods if each.state == state)

    @property
    def time_closed_on_purpose(self) -> timedelta:
        return _total(each for each in self.periods if each.state == SiteState.BLOCKED and each.intended)

    @property
    def time_observed(self) -> timedelta:
        """A site that refuses our requests may well serve crawlers, so that time tells nothing either."""
        refusals = (Outcome.ACCESS_REFUSED, Outcome.ADDRESS_REFUSED)
        seen = (each for each in self.periods if each.state != SiteState.UNOBSERVED)
        return _total(
            each for each in seen if each.state != SiteState.OUTAGE or each.span.outcome not in refusals
        )

    @property
    def time_open(self) -> timedelta:
        """In which the file was served and let in every critical crawler."""
        observed = (each for each in self.periods if each.state != SiteState.UNOBSERVED)
        return _total(each for each in observed if each.span.version and not each.blocked)


def site_periods(
    site: Site,
    spans: Sequence[Span],
    states: Mapping[int, VersionState],
    recorded: Sequence[ProblemRecord],
    offline: Sequence[ProblemRecord],
    now: datetime,
    first_seen: datetime,
) -> SitePeriods:
    """`spans` come oldest first, with their approvals. The site was `first_seen` with them or earlier.

    A version that `states` lacks counts as unobserved, and so does an outage while we were `offline`.
    """
    now = max(now, spans[-1].last_seen)
    whole = list(with_gaps(spans, None if holds_at(spans[-1], now) else now))
    outages = [each for each in recorded if each.problem.key.kind in FETCH_KINDS]
    seen = [
        _observed(site, span, end, states.get(span.version or 0), outages, offline)
        for span, end in zip(whole, [*(each.first_seen for each in whole[1:]), now], strict=True)
    ]
    runs = problem_runs(
        recorded, [(each.span, _shown_by(site, each, states)) for each in seen if _is_seen(each)]
    )
    name = short_name(site.origin)
    incidents = _incidents(name, runs, seen, first_seen)
    of_file = [each for each in runs if each.problem.is_of_file and not each.intended]
    repairs = {each.ended_by for each in of_file if each.ending == Ending.MENDED} - {
        each.version for each in of_file
    }
    return SitePeriods(
        site,
        tuple(_with_problems(seen, runs)),
        incidents,
        first_seen,
        frozenset(filter(None, repairs)),
        records=recorded,
    )


def _cut(period: Period, start: datetime, end: datetime) -> Period:
    return period if (start, end) == (period.start, period.end) else period._replace(start=start, end=end)


def _is_seen(period: Period) -> bool:
    return period.state != SiteState.UNOBSERVED


def _observed(
    site: Site,
    span: Span,
    end: datetime,
    version: VersionState | None,
    outages: Sequence[ProblemRecord],
    offline: Sequence[ProblemRecord],
) -> Period:
    """As far as the span and its file tell."""
    start, closed = span.first_seen, site.expect == Expect.CLOSED

    def during(records: Sequence[ProblemRecord]) -> bool:
        return any(each.since < end and (each.ended_at or end) > start for each in records)

    if version:
        state = SiteState.BLOCKED if version.blocks else SiteState.OPEN
        return Period(state, start, end, span, bool(version.blocks), intended=closed and bool(version.blocks))
    if (
        span.outcome == GAP
        or span.version
        or (not span.http_status and during(offline) and not during(outages))
    ):
        return Period(SiteState.UNOBSERVED, start, end, span)
    if closed and span.outcome == Outcome.ACCESS_REFUSED:
        return Period(SiteState.BLOCKED, start, end, span, intended=True)
    return Period(SiteState.OUTAGE, start, end, span, detail=span.detail or span.outcome.replace("_", " "))


def _shown_by(site: Site, period: Period, states: Mapping[int, VersionState]) -> tuple[Problem, ...]:
    """The monitor records all other problems of what it serves itself."""
    span = period.span
    if period.state == SiteState.OUTAGE:
        finding = Finding(str(span.outcome), Severity.NONE, "", details={"detail": period.detail})
        return (Problem(ProblemKey(finding.kind), finding),)
    state = states.get(span.version or 0, VersionState())
    blocks = () if site.expect == Expect.CLOSED else state.blocks
    return blocks if span.source == OWN_SOURCE else (*blocks, *state.others)


def _state_of(problem: Problem) -> SiteState:
    if problem.key.kind in FETCH_KINDS:
        return SiteState.OUTAGE
    return SiteState.BLOCKED if problem.is_whole_block else SiteState.PROBLEM


def _with_problems(seen: Sequence[Period], runs: Sequence[ProblemRecord]) -> Iterator[Period]:
    """Cuts each period with a file where a problem began or ended."""
    waiting = sorted(
        (each for each in runs if _state_of(each.problem) != SiteState.OUTAGE), key=lambda each: each.since
    )
    edges = sorted({at for each in waiting for at in (each.since, each.ended_at) if at})
    waiting.reverse()
    lasting: list[ProblemRecord] = []
    for period in seen:
        if not (period.span.version and _is_seen(period)):
            yield period
            continue
        within = edges[bisect_right(edges, period.start) : bisect_left(edges, period.end)]
        for start, end in pairwise([period.start, *within, period.end]):
            while waiting and waiting[-1].since <= start:
                lasting.append(waiting.pop())
            lasting = [each for each in lasting if not each.ended_at or each.ended_at > start]
            yield _coloured(_cut(period, start, end), lasting)


def _coloured(period: Period, lasting: Sequence[ProblemRecord]) -> Period:
    blocks = [each for each in lasting if each.problem.is_whole_block]
    others = [each for each in lasting if not each.problem.is_whole_block]
    if period.blocked and blocks:
        state, shown = SiteState.BLOCKED, blocks
    elif others:
        state, shown = SiteState.PROBLEM, others
    else:
        return period
    intended = all(each.intended for each in shown)
    return period._replace(state=state, intended=intended, problems=tuple(each.problem for each in shown))


def past_findings(problems: Iterable[Problem]) -> list[Finding]:
    """Without how a switching site stood at its last check, which is not true of the whole time."""
    found = findings_of(problems)
    return [
        replace(each, details={**each.details, "wrong_now": None}) if "wrong_now" in each.details else each
        for each in found
    ]


def _incidents(
    name: str, runs: Iterable[ProblemRecord], seen: Sequence[Period], first_seen: datetime
) -> tuple[Incident, ...]:
    together: dict[object, list[ProblemRecord]] = {}
    for each in runs:
        if each.problem.key.kind == each.problem.finding.kind:  # a key URL on a blocked site adds nothing
            state = SiteState.BLOCKED if each.problem.key.kind == "site_blocked" else _state_of(each.problem)
            together.setdefault((state, each.since, each.ended_at, each.intended), []).append(each)
    observed = list(filter(_is_seen, seen))
    with_rules = [each for each in observed if each.state != SiteState.OUTAGE]
    found = (
        _incident(
            name,
            each,
            observed if _state_of(each[0].problem) == SiteState.OUTAGE else with_rules,
            seen[-1],
            first_seen,
        )
        for each in together.values()
    )
    return tuple(sorted(found, key=lambda each: each.start))


def _incident(
    name: str,
    runs: Sequence[ProblemRecord],
    seen: Sequence[Period],
    present: Period,
    first_seen: datetime,
) -> Incident:
    """`seen` are the periods in which its end could have been seen."""
    run, findings = (
        max(runs, key=lambda each: each.problem.is_whole_block),
        past_findings(each.problem for each in runs),
    )
    state, end = _state_of(run.problem), run.ended_at
    after = bisect_left(seen, end, key=lambda each: each.start) if end else len(seen)
    last, following = seen[after - 1] if after else None, seen[after] if after < len(seen) else None
    last_seen = max(run.since, min(last.end, end or last.end)) if last else run.since
    if run.ending == Ending.UNWATCHED:  # that ends the alert, but not the problem
        last_seen = max(run.since, last.end) if last else run.since
        end = following.start if following else None
    lapsed = run.intended and run.ending == Ending.REPLACED
    if lapsed and end:
        last_seen = end
    return Incident(
        state,
        findings[0].details["detail"] if state == SiteState.OUTAGE else titles.state(name, findings),
        run.since,
        last_seen,
        end,
        end is None and run.ending is None and last is present,
        None if state == SiteState.OUTAGE else run.version,
        run.ended_by,
        run.intended,
        next((each.alert_id for each in runs if each.alert_id), None),
        worst(findings),
        run.from_start or run.since == first_seen,
        lapsed,
    )


def _touches(start: datetime, end: datetime, since: datetime, until: datetime) -> bool:
    return start <= until and (end > since or start >= since)


def _total(periods: Iterable[Period]) -> timedelta:
    return sum((each.end - each.start for each in periods), timedelta())
