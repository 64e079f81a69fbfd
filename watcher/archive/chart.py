"""The geometry of a site's timeline. In percent: the picture stretches, and its text does not."""

from datetime import UTC, datetime, timedelta, tzinfo
from functools import lru_cache
from typing import NamedTuple

from watcher.archive.periods import Period, SitePeriods, SiteState, past_findings
from watcher.model.comparison import Severity, rating, worst
from watcher.model.history import Span
from watcher.origins import short_name
from watcher.times import local, minute
from watcher.wording import titles

_THINNEST = 0.8  # an outage of minutes must still show among months
_ROOM_FOR_LABEL = 9.0
_ROOM_FOR_MARK = 2.0

# How a stretch can look, with its words in the legend. Where they overlap, the later is drawn on top.
LOOKS = {
    "version": "Open",
    "gap": "Not observed",
    "intended": "Closed on purpose",
    "warning": "Other problem",
    "outage": "Outage",
    "critical": "Blocked or critical",
}


class Tick(NamedTuple):
    x: float
    text: str


class Stretch(NamedTuple):
    x: float
    width: float
    look: str
    title: str
    version: int | None
    labelled: bool


class Mark(NamedTuple):
    """A change."""

    x: float
    rating: str
    title: str
    version: int | None


class TimelineChart(NamedTuple):
    stretches: list[Stretch]  # the thinnest last, so that they are drawn on top
    marks: list[Mark]  # the worst last; of those that would overlap, only the worst
    ticks: list[Tick]
    legend: dict[str, str]  # the looks that occur


def timeline(history: SitePeriods, start: datetime, end: datetime, zone: tzinfo = UTC) -> TimelineChart:
    """Coloured by the state that the site was in. Its size is bounded, however long the history is."""
    start = min(start, end - timedelta(seconds=1))
    periods = history.between(start, end).periods

    def place(moment: datetime) -> float:
        return 100 * ((moment - start) / (end - start))

    stretches: dict[tuple[str, float], Stretch] = {}
    for period in periods:
        look, version = _look(period), period.span.version
        width = max(place(period.end) - place(period.start), _THINNEST)
        x = min(place(period.start), 100 - width)
        # Of thin ones that look alike and cover each other, one is enough.
        key = look, round(2 * x / _THINNEST) if width == _THINNEST else -1 - x
        labelled = version is not None and width >= _ROOM_FOR_LABEL
        title = _title(short_name(history.site.origin), period, zone)
        stretches[key] = Stretch(round(x, 2), round(width, 2), look, title, version, labelled)
    changes = (
        each.span for each in periods if each.span.severity > Severity.NONE and each.span.first_seen >= start
    )
    marks: list[Mark] = []
    repairs = history.repairs

    def is_good(span: Span) -> bool:
        return span.version in repairs or any(each.version and not each.partial for each in span.approvals)

    for span in sorted(changes, key=lambda each: (is_good(each), -each.severity.rank)):
        x = round(place(span.first_seen), 2)
        if all(abs(x - mark.x) >= _ROOM_FOR_MARK for mark in marks):
            look = "ok" if is_good(span) else rating(span)
            marks.append(Mark(x, look, f"Version {span.version}: {span.detail}", span.version))
    looks = {look for look, _ in stretches}
    return TimelineChart(
        sorted(stretches.values(), key=lambda each: (-each.width, list(LOOKS).index(each.look))),
        marks[::-1],
        ticks(start, end, zone),
        {look: words for look, words in LOOKS.items() if look in looks},
    )


@lru_cache(maxsize=1)  # the sites of a summary share theirs
def ticks(start: datetime, end: datetime, zone: tzinfo = UTC) -> list[Tick]:
    days = (end - start) / timedelta(days=1)
    form = "%b %Y" if days > 300 else "%d %b" if days > 4 else "%a %H:%M" if days > 0.005 else "%H:%M:%S"
    texts = [local(start + (end - start) * step / 4, zone).strftime(form) for step in range(5)]
    return [
        Tick(25 * step, text if ":" in text else text.removeprefix("0")) for step, text in enumerate(texts)
    ]


def _look(period: Period) -> str:
    match period.state:
        case SiteState.BLOCKED:
            return "intended" if period.intended else "critical"
        case SiteState.PROBLEM:
            if period.intended:
                return "version"
            return (
                "critical"
                if worst(each.finding for each in period.problems) == Severity.CRITICAL
                else "warning"
            )
        case SiteState.OUTAGE:
            return "outage"
        case SiteState.UNOBSERVED:
            return "gap"
        case SiteState.OPEN:
            return "version"


def _title(site: str, period: Period, zone: tzinfo) -> str:
    name = f"Version {period.span.version}" if period.span.version else LOOKS[_look(period)]
    when = f"{name}, from {minute(period.start, zone)} to {minute(period.end, zone)}"
    wrong = titles.state(site, past_findings(period.problems)) if period.problems else period.detail
    return f"{when}: {wrong}" if wrong else when
