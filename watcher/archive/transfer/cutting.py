"""Cutting a span in two. Only its first and last check have a time; the rest count as evenly spread."""

from dataclasses import replace
from datetime import datetime

from watcher.archive.transfer.captures import TICK
from watcher.model.history import Span


def before(span: Span, moment: datetime) -> Span | None:
    """The checks earlier than `moment`."""
    if moment > span.last_seen:
        return span
    count = _checks_by(span, moment - TICK)
    return replace(span, last_seen=_time_of(span, count - 1), checks=count) if count else None


def after(span: Span, moment: datetime) -> Span | None:
    """The checks later than `moment`."""
    if moment >= span.last_seen:
        return None
    count = _checks_by(span, moment)
    return replace(span, first_seen=_time_of(span, count), checks=_steps(span) + 1 - count) if count else span


def _steps(span: Span) -> int:
    return max(span.checks - 1, 1)


def _length(span: Span) -> int:
    return (span.last_seen - span.first_seen) // TICK


def _time_of(span: Span, index: int) -> datetime:
    return span.first_seen + index * _length(span) // _steps(span) * TICK


def _checks_by(span: Span, moment: datetime) -> int:
    """How many checks there were up to a moment before the last."""
    if moment < span.first_seen:
        return 0
    elapsed = (moment - span.first_seen) // TICK
    return ((elapsed + 1) * _steps(span) - 1) // _length(span) + 1
