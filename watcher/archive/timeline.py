"""Spans as one unbroken line of time, with the gaps in which nobody looked."""

from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta

from watcher.model.history import GAP, Span


def holds_at(span: Span, moment: datetime) -> bool:
    """Whether the last span begun by that moment still tells what was served."""
    return moment <= span.last_seen + timedelta(seconds=span.grace_seconds)


def with_gaps(spans: Sequence[Span], now: datetime | None = None) -> Iterator[Span]:
    """With `now`, a silence that still lasts is a gap too."""
    for span, after in zip(spans, [*(each.first_seen for each in spans[1:]), now], strict=False):
        yield span
        if after and not holds_at(span, after):
            yield Span(span.last_seen, after, GAP)
