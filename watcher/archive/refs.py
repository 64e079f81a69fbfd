"""REF: a version number, a date or time, an age such as `7d`, or `latest`."""

import re
from datetime import UTC, datetime, timedelta

from watcher.errors import InputError
from watcher.text import shorten
from watcher.times import parse_duration

_YEAR = re.compile(r"[0-9]{4}")
_MONTH = re.compile(r"([0-9]{4})-([0-9]{2})")
_TIME = re.compile(
    r"[0-9]{4}-[0-9]{2}-[0-9]{2}"
    r"(?:[T ]([0-9]{2})(:[0-9]{2})?(:[0-9]{2})?(\.[0-9]+)? ?(?:Z|UTC|[+-][0-9:]+)?)?"
)
_INSTANT = timedelta(microseconds=1)


def parse_ref(text: str, now: datetime) -> int | datetime | None:
    """A version number, a moment, or None for the latest."""
    written = text.strip()
    if written.lower() in ("", "latest"):
        return None
    if number := re.fullmatch(r"[vV]?([0-9]{1,9})", written):
        return int(number[1])
    try:
        return parse_period(written, now)[1]
    except InputError:
        raise InputError(
            f"{shorten(text, 40)!r} is not a REF; give a version number, a date such as 2026-03-01, "
            "a time such as 2026-03-01T09:30, an age such as 7d, or latest"
        ) from None


def parse_period(text: str, now: datetime) -> tuple[datetime, datetime]:
    """The first and last moment of a year, month, day, time or age; in UTC unless it has an offset."""
    written = text.strip().upper()
    try:
        if _YEAR.fullmatch(written):
            start = datetime(int(written), 1, 1, tzinfo=UTC)
            return start, start.replace(year=start.year + 1) - _INSTANT
        if month := _MONTH.fullmatch(written):
            start = datetime(int(month[1]), int(month[2]), 1, tzinfo=UTC)
            return start, (start + timedelta(days=32)).replace(day=1) - _INSTANT
        if parts := _TIME.fullmatch(written):
            start = datetime.fromisoformat(re.sub(r" ?(UTC|Z)$", "Z", written))
            start = start.astimezone(UTC) if start.tzinfo else start.replace(tzinfo=UTC)
            precision = (86_400, 3_600, 60, 1, 1e-6)[parts.lastindex or 0]
            return start, start + timedelta(seconds=precision) - _INSTANT
        moment = now - timedelta(seconds=parse_duration(written))
    except (ValueError, OverflowError):
        raise InputError(
            f"{shorten(text, 40)!r} is not a date or an age; write it like 2026-03-01, 2026-03-01T09:30 or 7d"
        ) from None
    return moment, moment
