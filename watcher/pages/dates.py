"""The dates that `unavailable_after` takes: RFC 822, RFC 850, ISO 8601, and their common slips."""

import re
from contextlib import suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime

_ISO_WITH_ZONE = re.compile(r"(\d{4}-\d\d-\d\d[T ][\d:.]+) ?([A-Z]{2,3}|[+-]\d\d:?\d\d)")
_LONGEST = 80


def parse_date(text: str) -> datetime | None:
    """In UTC, which is also assumed where no zone is given. None for what crawlers would ignore."""
    written = " ".join(text.upper().split())
    if len(written) <= _LONGEST:
        for read in (_iso, _mail):
            with suppress(ValueError, OverflowError, IndexError):
                moment = read(written)
                return moment.replace(tzinfo=moment.tzinfo or UTC).astimezone(UTC)
    return None


def _iso(text: str) -> datetime:
    if not (match := _ISO_WITH_ZONE.fullmatch(text)):
        return datetime.fromisoformat(text)
    zone = _mail(f"1 JAN 2000 00:00 {match[2].replace(':', '')}").tzinfo
    return datetime.fromisoformat(match[1]).replace(tzinfo=zone)


def _mail(text: str) -> datetime:
    return parsedate_to_datetime(text if ":" in text else f"{text} 00:00:00 GMT")
