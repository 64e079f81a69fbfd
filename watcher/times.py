"""Clocks, time zones, durations, and their written forms."""

import re
from collections.abc import Callable
from datetime import UTC, date, datetime, time, timedelta, tzinfo
from functools import cache
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError, available_timezones

from watcher.errors import InputError
from watcher.text import nearest, plural, shorten

Clock = Callable[[], datetime]

_UNITS = {"w": 604_800, "d": 86_400, "h": 3_600, "m": 60, "s": 1}
_UNIT_NAMES = {"d": "day", "h": "hour", "m": "minute", "s": "second"}
_PART = re.compile(r"([0-9]{1,12}(?:\.[0-9]{1,6})?)\s*([wdhms])\s*")
_LONGEST = 50 * 365 * _UNITS["d"]


def utc_now() -> datetime:
    return datetime.now(UTC)


def parse_timezone(text: str) -> str:
    """An IANA name such as Europe/Berlin, in its proper spelling."""
    names, written = timezones(), text.strip().lower().replace(" ", "_")
    if written in names:
        return names[written]
    cities = {key.rpartition("/")[2]: name for key, name in names.items()}
    guess = cities.get(written) or names.get(nearest(written, names) or "")
    step = f"did you mean {guess}?" if guess else "write its IANA name, like Europe/Berlin"
    raise InputError(f"{shorten(text, 60)!r} is not a time zone; {step}")


@cache
def timezones() -> dict[str, str]:
    """Their names, by the same in lower case."""
    return {name.lower(): name for name in sorted(available_timezones() - {"localtime", "Factory"})}


def zone_of(name: str | None) -> tzinfo:
    """For a name from `parse_timezone`. UTC without one, or if a machine with newer zones stored it."""
    try:
        return ZoneInfo(name) if name else UTC
    except ZoneInfoNotFoundError:
        return UTC


def iso(moment: datetime) -> str:
    return _written(moment.astimezone(UTC), "T") + "Z"


def iso_or_none(moment: datetime | None) -> str | None:
    return iso(moment) if moment else None


def iso_day(moment: datetime, zone: tzinfo) -> str:
    """`2027-01-05`."""
    return local(moment, zone).date().isoformat()


def readable(moment: datetime, zone: tzinfo = UTC) -> str:
    """`2027-01-05 09:30:00 CET`."""
    there = local(moment, zone)
    return f"{_written(there, ' ')} {_zone_label(there)}"


def day(moment: datetime, zone: tzinfo = UTC) -> str:
    """`5 Jan 2027`."""
    return f"{local(moment, zone):%d %b %Y}".removeprefix("0")


def minute(moment: datetime, zone: tzinfo = UTC) -> str:
    """`5 Jan 2027, 09:30 CET`."""
    there = local(moment, zone)
    return f"{there:%d %b %Y, %H:%M} {_zone_label(there)}".removeprefix("0")


def local(moment: datetime, zone: tzinfo) -> datetime:
    try:
        return moment.astimezone(zone)
    except OverflowError:  # within a day of the calendar's ends
        return moment.astimezone(UTC)


def moment_on(when: date, at: time, zone: tzinfo) -> datetime:
    """In UTC. A time that the clocks skip comes that much later, and one that they repeat is its first."""
    return datetime.combine(when, at, zone).astimezone(UTC)


def _zone_label(moment: datetime) -> str:
    name = f"{moment:%Z}"
    return name if name.isalpha() else f"UTC{name}"  # many zones have only an offset, such as -03


def _written(moment: datetime, between: str) -> str:
    # Not strftime, whose %Y leaves a year below 1000 unpadded on Linux.
    return moment.replace(tzinfo=None).isoformat(between, "seconds")


def parse_duration(text: str) -> int:
    """Seconds in `90s`, `15m`, `6h`, `1d`, `2w` or a sum such as `1h30m`."""
    written = text.strip().lower()
    if not written or _PART.sub("", written):
        raise InputError(f"{text!r} is not a duration; write it like 90s, 15m, 6h or 1d")
    seconds = sum(float(count) * _UNITS[unit] for count, unit in _PART.findall(written))
    if not 1 <= seconds <= _LONGEST:
        raise InputError(f"the duration {text!r} is out of range; use at least 1s and at most 50 years")
    return round(seconds)


def format_duration(seconds: int) -> str:
    """The exact form that `parse_duration` reads back."""
    unit = next(unit for unit in "dhms" if seconds % _UNITS[unit] == 0)
    return f"{seconds // _UNITS[unit]}{unit}"


def in_words(elapsed: timedelta) -> str:
    """For a report, to the nearest of its second unit: `36 hours`, `2 hours 5 minutes`, `3 days 4 hours`."""
    seconds = max(0, round(elapsed.total_seconds()))
    large, small = "dh" if seconds >= 3 * _UNITS["d"] else "hm" if seconds >= _UNITS["m"] else "ms"
    counts = divmod(round(seconds / _UNITS[small]), _UNITS[large] // _UNITS[small])
    parts = [
        plural(count, _UNIT_NAMES[unit]) for count, unit in zip(counts, (large, small), strict=True) if count
    ]
    return " ".join(parts) or "under a second"


def roughly(elapsed: timedelta) -> str:
    """A duration for people, in its two largest units: `2h 5m`."""
    seconds = max(0, round(elapsed.total_seconds()))
    for large, small in ("dh", "hm", "ms"):
        count, rest = divmod(seconds, _UNITS[large])
        if count:
            rest //= _UNITS[small]
            return f"{count}{large} {rest}{small}" if rest else f"{count}{large}"
    return f"{seconds}s"
