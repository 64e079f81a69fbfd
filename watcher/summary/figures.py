"""What a summary holds, and how it follows from a site's history. Nothing here does I/O."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import lru_cache
from itertools import pairwise
from operator import add
from typing import NamedTuple

from watcher.archive import chart
from watcher.archive.cells import Cells
from watcher.archive.chart import TimelineChart
from watcher.archive.periods import Incident, SitePeriods, SiteState
from watcher.archive.transitions import AccessHistory
from watcher.model.alerts import OpenAlert
from watcher.model.comparison import Expect, Finding, Rated, Severity
from watcher.model.events import Event, EventType
from watcher.model.history import OWN_SOURCE, Span
from watcher.model.kinds import FILE_KINDS
from watcher.model.policy import Purpose
from watcher.model.sites import Site
from watcher.origins import short_name
from watcher.robots.crawlers import Crawler
from watcher.robots.harm import findings_of
from watcher.summary.ranges import Range
from watcher.wording import titles

_BLOCKED = "blocked"
_TICK = timedelta(microseconds=1)


class OpenProblem(NamedTuple):
    alert_id: int
    severity: Severity
    title: str
    since: datetime
    note: str | None  # given with the acknowledgement
    findings: tuple[Finding, ...]


class NotedIncident(NamedTuple):
    incident: Incident
    notes: tuple[str, ...]

    @property
    def title(self) -> str:
        if self.incident.state == SiteState.OUTAGE:
            return f"The robots.txt could not be fetched: {self.incident.title}"
        return self.incident.title


@dataclass(frozen=True, slots=True)
class NotedChange(Rated):
    version: int
    first_seen: datetime
    severity: Severity
    summary: str
    approved: bool
    repair: bool  # it left nothing wrong, where something was
    notes: tuple[str, ...]
    title: str  # as an alert puts it; `summary` where there was none, as in imported history
    crawlers: tuple[str, ...]  # of which the title tells


class AiAccess(NamedTuple):
    """Of the AI crawlers with one purpose."""

    purpose: Purpose
    crawlers: int
    blocked_at_start: tuple[str, ...]
    blocked: tuple[str, ...]


class AiMove(NamedTuple):
    at: datetime
    version: int
    before: str
    after: str
    crawlers: tuple[str, ...]


@dataclass(frozen=True, slots=True)
class SiteSummary:
    site: Site
    first_seen: datetime | None
    still_wrong: tuple[OpenProblem, ...]  # worst first; begun by the end of the range
    later_problems: int  # open now, and begun after it
    incidents: tuple[NotedIncident, ...]
    changes: tuple[NotedChange, ...]
    ai_access: tuple[AiAccess, ...]  # empty when no file is known
    ai_moves: tuple[AiMove, ...]
    observed: bool
    observed_seconds: float
    unobserved_seconds: float  # since its history began
    open_seconds: float
    blocked_seconds: float
    intended_seconds: float  # of those blocked
    outage_seconds: float
    checks: int
    captures: int
    counts_estimated: bool
    chart: TimelineChart | None

    @property
    def open_share(self) -> float | None:
        return _share(self.open_seconds, self.observed_seconds)

    @property
    def severity(self) -> Severity:
        return max((each.severity for each in self.still_wrong), default=Severity.NONE)

    @property
    def unintended(self) -> list[Incident]:
        return [each.incident for each in self.incidents if not each.incident.intended]

    @property
    def place(self) -> tuple[int, bool, bool, str]:
        """Sorts those first that a reader should look at."""
        return -self.severity.rank, not self.unintended, not self.changes, short_name(self.site.origin)


class SummaryTotals(NamedTuple):
    sites: int = 0
    sites_wrong: int = 0
    still_wrong: int = 0
    later_problems: int = 0
    incidents: int = 0
    incidents_unended: int = 0
    changes: int = 0
    checks: int = 0
    sites_estimated: int = 0
    sites_unobserved: int = 0
    sites_with_gaps: int = 0
    sites_closed_on_purpose: int = 0
    sites_still_closed: int = 0  # on purpose
    # Of the sites that are meant to be open.
    observed_seconds: float = 0
    open_seconds: float = 0
    intended_seconds: float = 0

    @property
    def open_share(self) -> float | None:
        return _share(self.open_seconds, self.observed_seconds)

    def plus(self, each: SiteSummary) -> "SummaryTotals":
        meant_open = each.site.expect == Expect.OPEN
        more = SummaryTotals(
            sites=1,
            sites_wrong=bool(each.still_wrong),
            still_wrong=len(each.still_wrong),
            later_problems=each.later_problems,
            incidents=len(each.unintended),
            incidents_unended=sum(not incident.end for incident in each.unintended),
            changes=len(each.changes),
            checks=each.checks,
            sites_estimated=each.counts_estimated,
            sites_unobserved=not each.observed,
            sites_closed_on_purpose=bool(each.intended_seconds * meant_open),
            sites_still_closed=meant_open and any(map(_is_closed_on_purpose, each.incidents)),
            sites_with_gaps=bool(each.unobserved_seconds),
            observed_seconds=each.observed_seconds * meant_open,
            open_seconds=each.open_seconds * meant_open,
            intended_seconds=each.intended_seconds * meant_open,
        )
        return SummaryTotals(*map(add, self, more))


def _is_closed_on_purpose(noted: NotedIncident) -> bool:
    incident = noted.incident
    return incident.lasts and incident.intended and incident.state == SiteState.BLOCKED


@dataclass(frozen=True, slots=True)
class Summary:
    range: Range
    made_at: datetime
    named: tuple[str, ...]  # the sites and the tags that were asked for
    tags: tuple[str, ...]
    totals: SummaryTotals
    sites: tuple[SiteSummary, ...]  # by `place`; of very many, only the first

    @property
    def timezone(self) -> str:
        return str(self.range.zone)


def summarise_site(
    history: SitePeriods,
    conditions: Sequence[OpenAlert],
    told: Iterable[Event],
    ai: AccessHistory,
    within: Range,
    *,
    charts: bool = True,
) -> SiteSummary:
    """`history` may reach beyond the range. `ai` goes from the version just before it to its end."""
    part = history.between(within.since, within.until)
    acknowledged = {each.id: each.note for each in history.noted if each.note}
    notes, repairs = _notes_by_version(history), history.repairs
    spans = list(dict.fromkeys(each.span for each in part.periods))
    begun = sorted((each for each in conditions if each.since <= within.until), key=lambda each: each.since)
    name = short_name(history.site.origin)
    problems = (
        OpenProblem(
            each.id, each.severity, titles.state(name, found), each.since, acknowledged.get(each.id), found
        )
        for each in sorted(begun, key=lambda each: -each.severity.rank)
        for found in [tuple(findings_of(each.problems))]
    )
    incidents = (
        NotedIncident(
            each,
            _distinct([acknowledged.get(each.alert_id or 0), *_approval_notes(history, each)]),
        )
        for each in part.incidents
    )
    alerted = _as_alerted(name, told)
    changes = (
        NotedChange(
            each.version,
            each.first_seen,
            each.severity,
            each.detail,
            any(one.version and not one.partial for one in each.approvals),
            each.version in repairs,
            _distinct(notes.get(each.version, ())),
            *alerted.get(each.version, (each.detail, ())),
        )
        for each in spans
        if each.version and each.detail and within.has(each.first_seen)
    )
    own = [each for each in spans if each.source in (None, OWN_SOURCE)]
    checks = sum(_checks_within(each, within) for each in own)
    return SiteSummary(
        history.site,
        history.first_seen,
        tuple(problems),
        len(conditions) - len(begun),
        tuple(incidents),
        tuple(changes),
        _ai_access(tuple(ai.crawlers), ai.runs[0].cells, ai.runs[-1].cells) if ai.runs else (),
        tuple(_ai_moves(ai)),
        any(each.state != SiteState.UNOBSERVED for each in part.periods),
        _seconds(part.time_observed),
        _seconds(part.time_in(SiteState.UNOBSERVED)),
        _seconds(part.time_open),
        _seconds(part.time_in(SiteState.BLOCKED)),
        _seconds(part.time_closed_on_purpose),
        _seconds(part.time_in(SiteState.OUTAGE)),
        checks,
        sum(_checks_within(each, within) for each in spans) - checks,
        any(0 < _checks_within(each, within) < each.checks for each in spans),
        chart.timeline(history, within.since, within.until, within.zone) if charts else None,
    )


def _as_alerted(name: str, told: Iterable[Event]) -> dict[int | None, tuple[str, tuple[str, ...]]]:
    """By version, its change's title and the crawlers in that. A finding's own message is for experts."""
    found: dict[int | None, tuple[str, tuple[str, ...]]] = {}
    for event in told:
        own = [each for each in event.findings if each.kind in FILE_KINDS]
        if own and event.old_version and (event.type == EventType.RAISED or event.new_version not in found):
            found[event.new_version] = titles.state(name, own), titles.lead(own).crawlers
    return found


def _notes_by_version(history: SitePeriods) -> dict[int | None, list[str | None]]:
    """Of each version's approvals, and of the acknowledgements of the alerts that it raised."""
    notes: dict[int | None, list[str | None]] = {}
    for period in history.periods:
        for approval in period.span.approvals:
            notes.setdefault(approval.version, []).append(approval.note)
    for alert in history.noted:
        notes.setdefault(alert.version, []).append(alert.note)
    return notes


def _approval_notes(history: SitePeriods, incident: Incident) -> Iterator[str | None]:
    if incident.version:
        for period in history.periods:
            if incident.start <= period.start and (period.start < incident.last_seen or not incident.end):
                yield from (each.note for each in period.span.approvals if each.version)


def _checks_within(span: Span, within: Range) -> int:
    """The history keeps only their number, so they are taken to be evenly spaced."""
    length = span.last_seen - span.first_seen
    if span.checks < 2 or not length:
        return span.checks * within.has(span.first_seen)
    since, until = max(within.since, span.first_seen), min(within.until, span.last_seen)
    steps, whole = span.checks - 1, length // _TICK  # in integers, so that no check counts in two ranges
    first = -((span.first_seen - since) // _TICK * steps // whole)
    last = -((span.first_seen - until - _TICK) // _TICK * steps // whole)
    return max(0, min(last, span.checks) - first)


@lru_cache(maxsize=256)
def _ai_access(crawlers: tuple[Crawler, ...], *ends: Cells) -> tuple[AiAccess, ...]:
    """At the start of the range and at its end, which are alike for most sites."""
    found = []
    purposes = [each.purpose for each in crawlers]
    before, after = (
        [each for each, cell in zip(crawlers, cells, strict=False) if cell.access == _BLOCKED]
        for cells in ends
    )
    for purpose in filter(purposes.count, Purpose):
        names = (tuple([each.name for each in side if each.purpose is purpose]) for side in (before, after))
        found.append(AiAccess(purpose, purposes.count(purpose), *names))
    return tuple(found)


def _ai_moves(ai: AccessHistory) -> Iterator[AiMove]:
    """A path that is closed to every crawler is no move in AI access. A block of the whole site is one."""
    for old, new in pairwise(ai.runs):
        moved: dict[tuple[str, str], list[str]] = {}
        for crawler, before, after in zip(ai.crawlers, old.cells, new.cells, strict=False):
            move = before.access, after.access
            if before.access != after.access and (_BLOCKED in move or before.by_name or after.by_name):
                moved.setdefault(move, []).append(crawler.name)
        for move, names in sorted(moved.items()):
            yield AiMove(new.first.first_seen, new.first.number, *move, tuple(names))


def _distinct(notes: Iterable[str | None]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, notes)))


def _seconds(elapsed: timedelta) -> float:
    return round(elapsed.total_seconds(), 3)


def _share(part: float, whole: float) -> float | None:
    return part / whole if whole else None
