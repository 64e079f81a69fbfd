"""Clocks, durations and the written forms of both."""

import re
from collections.abc import Callable
from datetime import UTC, datetime, timedelta

from watcher.errors import InputError

Clock = Callable[[], datetime]

_UNITS = {"w": 604_800, "d": 86_400, "h": 3_600, "m": 60, "s": 1}
_PART = re.compile(r"([0-9]{1,12}(?:\.[0-9]{1,6})?)\s*([wdhms])\s*")
_LONGEST = 50 * 365 * _UNITS["d"]


def utc_now() -> datetime:
    return datetime.now(UTC)


def iso(moment: datetime) -> str:
    return _written(moment, "T") + "Z"


def iso_or_none(moment: datetime | None) -> str | None:
    return iso(moment) if moment else None


def readable(moment: datetime) -> str:
    return _written(moment, " ") + " UTC"


def _written(moment: datetime, between: str) -> str:
    # Not strftime, whose %Y leaves a year below 1000 unpadded on Linux.
    return moment.astimezone(UTC).replace(tzinfo=None).isoformat(between, "seconds")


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


def roughly(elapsed: timedelta) -> str:
    """A duration for people, in its two largest units: `2h 5m`."""
    seconds = max(0, round(elapsed.total_seconds()))
    for large, small in ("dh", "hm", "ms"):
        count, rest = divmod(seconds, _UNITS[large])
        if count:
            rest //= _UNITS[small]
            return f"{count}{large} {rest}{small}" if rest else f"{count}{large}"
    return f"{seconds}s"
