"""Spans as one unbroken line of time, with its gaps, and the words in which people are told it."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import datetime, timedelta, tzinfo
from itertools import groupby
from typing import NamedTuple

from watcher.model.comparison import Severity
from watcher.model.fetched import Outcome
from watcher.model.history import GAP, Approval, Span
from watcher.text import plural
from watcher.times import readable, roughly


def holds_at(span: Span, moment: datetime) -> bool:
    """Whether the last span begun by that moment still tells what was served."""
    return moment <= span.last_seen + timedelta(seconds=span.grace_seconds)


def with_gaps(spans: Sequence[Span], now: datetime | None = None) -> Iterator[Span]:
    """With `now`, a silence that still lasts is a gap too."""
    for span, after in zip(spans, [*(each.first_seen for each in spans[1:]), now], strict=False):
        yield span
        if after and not holds_at(span, after):
            yield Span(span.last_seen, after, GAP)


def with_approvals(spans: Sequence[Span], approvals: Iterable[Approval]) -> Iterator[Span]:
    """A version's approvals go with its first span, and that of a file yet to be released with the last."""
    places = {span.version: index for index, span in reversed(list(enumerate(spans)))}
    places[None] = len(spans) - 1
    placed = defaultdict(list)
    for approval in approvals:
        placed[places.get(approval.version)].append(approval)
    for index, span in enumerate(spans):
        yield replace(span, approvals=tuple(placed[index])) if index in placed else span


def approval_words(approval: Approval, now: datetime, zone: tzinfo) -> str:
    until, note = approval.awaited_until, f": {approval.note}" if approval.note else ""
    if until is None:
        end = f" until {readable(approval.until, zone)}" if approval.until else ""
        return f"Approved{' in part' if approval.partial else ''}{end}{note}"
    fate = f"is awaited until {readable(until, zone)}" if until > now else "was never released"
    return f"A file that was approved ahead {fate}{note}"


class HistoryRow(NamedTuple):
    first: Span
    last: Span  # the same as `first`, unless edits are folded
    what: str
    edits: int = 0  # how many cosmetic ones it stands for


def described(spans: Iterable[Span]) -> Iterator[HistoryRow]:
    """One for each span."""
    before = None  # the last span with a version
    last_with: dict[str | None, int] = {}  # by a file's digest, the last version that was this file
    for span in spans:
        what = _what(span, before)
        cosmetic = what is None and not span.approvals
        what = what or "Cosmetic edit: the same for every crawler"
        if span.sha256 in last_with and before and span.sha256 != before.sha256:
            what = f"Restores version {last_with[span.sha256]}. {what}"
        yield HistoryRow(span, span, what, int(cosmetic))
        if span.version is not None:
            before = span
            if span.sha256:
                last_with[span.sha256] = span.version


def folded(rows: Iterable[HistoryRow]) -> Iterator[HistoryRow]:
    """An outage, a gap or another source ends a run, so that none of them is hidden."""
    for (cosmetic, _), alike in groupby(rows, lambda row: (row.edits > 0, row.first.source)):
        run: Sequence[HistoryRow] = list(alike)
        if cosmetic and len(run) > 1:
            what = f"{len(run):,} cosmetic edits: the same for every crawler"
            yield HistoryRow(run[0].first, run[-1].last, what, len(run))
        else:
            yield from run


def _what(span: Span, before: Span | None) -> str | None:
    """None for a cosmetic edit."""
    if span.outcome == GAP:
        return f"Unobserved for {roughly(span.last_seen - span.first_seen)}: nobody looked"
    if span.version is None:
        kind = span.outcome.replace("_", " ")
        return (
            f"Outage, {kind} in {plural(span.checks, 'check')}: {span.detail or 'the cause is not recorded'}"
        )
    if span.detail or span.severity != Severity.NONE:
        return span.detail or "Changed"
    if span.outcome == Outcome.MISSING:
        return "No robots.txt" + (f" (HTTP {span.http_status})" if span.http_status else "")
    if before is None:
        return f"First version, {plural(span.size or 0, 'byte')}"
    if before.outcome == Outcome.MISSING:
        return "A robots.txt appeared, and blocks nothing"
    return "The same file" if span.sha256 == before.sha256 else None
