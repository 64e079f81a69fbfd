"""Gives a capture its place in a site's history.

Each capture is a span of its own, and is joined to its neighbours only when the history is read.
No time is forgotten, so the result does not depend on the order in which captures come.
"""

from dataclasses import replace
from datetime import datetime
from enum import Enum, auto
from typing import NamedTuple

from sqlalchemy import Connection

from watcher.archive.transfer.captures import EARLIEST, FILE_GRACE, TICK, Capture
from watcher.diff.versions import moved
from watcher.model.comparison import Severity
from watcher.model.fetched import Outcome
from watcher.model.history import Span, Version
from watcher.model.sites import Site
from watcher.store import bodies, history, history_insert, ratings
from watcher.store.history_insert import StoredSpan
from watcher.store.ratings import UNRATED


class Insertion(Enum):
    ADDED = auto()
    KNOWN = auto()
    TOO_NEW = auto()
    READ_OTHERWISE = auto()


class _End(NamedTuple):
    """Of a site's history."""

    served: StoredSpan | None  # a span of the latest version
    number: int  # the highest


class CaptureInserter:
    """For one site, within one transaction. Call `finish` before anything else reads its history."""

    def __init__(self, connection: Connection, site: Site) -> None:
        self.versions_added = 0
        self.changed = False
        self._connection = connection
        self._site = site.id
        # The next check is compared with the latest version. That must stay the one that we saw
        # ourselves, or a capture could hide a change from us, or make one up.
        self._last_seen_by_us = (
            None if site.needs_baseline else history_insert.served_until(connection, site.id)
        )
        observed_until = history_insert.observed_until(connection, site.id)
        self._nothing_after = observed_until or EARLIEST - TICK
        self._end = None if observed_until else _End(None, 0)
        self._appended: list[tuple[int | None, Span]] = []

    def insert(self, capture: Capture) -> Insertion:
        if not self._last_seen_by_us and capture.span.first_seen > self._nothing_after:
            self._append(capture)
            return Insertion.ADDED
        self.finish()
        return self._place(capture)

    def finish(self) -> None:
        history.add_spans(self._connection, self._site, self._appended)
        self._end, self._appended = None, []

    def _append(self, capture: Capture) -> None:
        """Most captures come in order of time, and those need no search for their neighbours."""
        span, version_id = capture.span, None
        served, number = self._end = self._end or _End(
            history_insert.earlier(self._connection, self._site, span.first_seen, served=True),
            history.next_numbers(self._connection, [self._site])[self._site] - 1,
        )
        if version := capture.version:
            if not self._is_free(version.number):
                version = replace(version, number=number + 1)
            version_id = self._version_for(span.first_seen, replace(capture, version=version), served, None)
            if not served or served.version_id != version_id:
                with_digest = replace(span, sha256=bodies.digest(version.body).hex(), size=len(version.body))
                self._end = _End(
                    StoredSpan(0, version_id, with_digest, version.url), max(number, version.number)
                )
        self._appended.append((version_id, span))
        self.changed, self._nothing_after = True, span.last_seen

    def _is_free(self, number: int) -> bool:
        """Whether a version that brings this number can keep it."""
        if self._end and number > self._end.number:
            return True
        return number > 0 and not history_insert.is_taken(self._connection, self._site, number)

    def _place(self, capture: Capture) -> Insertion:
        placed = Insertion.KNOWN
        if self._was_read_otherwise(capture):
            return Insertion.READ_OTHERWISE
        whole = self._untied(capture)
        self._nothing_after = max(self._nothing_after, whole.last_seen)
        rest: Span | None = whole
        while rest:
            at = rest.first_seen
            earlier = history_insert.earlier(self._connection, self._site, at)
            covering = earlier if earlier and earlier.span.last_seen >= at else None
            if covering and (_agrees(covering, capture) or at != whole.first_seen):
                if self._prolong(covering, rest, capture):
                    return Insertion.ADDED if rest.last_seen > covering.span.last_seen else placed
                rest = checks_after(whole, covering.span.last_seen)
                continue
            if self._last_seen_by_us and at >= self._last_seen_by_us:
                return Insertion.TOO_NEW
            if covering:
                self._split(covering, at)
                earlier = covering
            later = history_insert.later(self._connection, self._site, at)
            part = checks_before(rest, later.span.first_seen) if later else rest
            assert part
            if covering:
                part = replace(part, last_seen=at, checks=1)
            # A lone check from the middle of a run has only an estimated time, and proves nothing.
            if part.checks > 1 or at in (whole.first_seen, whole.last_seen):
                self._insert(part, capture, earlier, later)
                placed = Insertion.ADDED
            rest = None if part.last_seen >= whole.last_seen else checks_after(whole, part.last_seen)
        return placed

    def _was_read_otherwise(self, capture: Capture) -> bool:
        """The same file, imported before with other words for an outage, is no second observation."""
        span = capture.span
        stored = capture.scraped and history_insert.earlier(self._connection, self._site, span.first_seen)
        if not stored or stored.span.first_seen != span.first_seen:
            return False
        is_scraped = stored.span.source in (capture.scraped, None) and stored.span.http_status is None
        return is_scraped and stored.span.outcome != span.outcome

    def _untied(self, capture: Capture) -> Span:
        """Of two accounts of the very same moment, the newcomer goes just after the other."""
        span = capture.span
        while (
            (covering := history_insert.earlier(self._connection, self._site, span.first_seen))
            and span.first_seen in (covering.span.first_seen, covering.span.last_seen)
            and not _agrees(covering, capture)
        ):
            at = span.first_seen + TICK
            span = replace(span, first_seen=at, last_seen=max(at, span.last_seen))
        return span

    def _prolong(self, covering: StoredSpan, span: Span, capture: Capture) -> bool:
        """A later export, or an archive that has grown, may know that the span went on, or when it ended."""
        known = covering.span
        if _knowledge(span) <= _knowledge(known) or (span.first_seen, span.source) != (
            known.first_seen,
            known.source,
        ):
            return False
        if not _agrees(covering, capture) or (
            self._last_seen_by_us and span.last_seen >= self._last_seen_by_us
        ):
            return False
        later = history_insert.later(self._connection, self._site, known.first_seen)
        if later and later.span.first_seen <= span.last_seen:
            return False
        history_insert.reshape(self._connection, covering.id, span)
        self.changed = True
        return True

    def _split(self, covering: StoredSpan, at: datetime) -> None:
        left, right = checks_before(covering.span, at), checks_after(covering.span, at)
        assert left and right
        left = replace(left, checks=max(1, covering.span.checks - right.checks))
        history_insert.reshape(self._connection, covering.id, left)
        history.add_span(self._connection, self._site, covering.version_id, right)

    def _insert(
        self, span: Span, capture: Capture, earlier: StoredSpan | None, later: StoredSpan | None
    ) -> None:
        version_id = None
        if capture.version:
            if earlier and earlier.version_id is None:
                earlier = history_insert.earlier(self._connection, self._site, span.first_seen, served=True)
            if later and later.version_id is None:
                later = history_insert.later(self._connection, self._site, span.first_seen, served=True)
            version_id = self._version_for(span.first_seen, capture, earlier, later)
        history.add_span(self._connection, self._site, version_id, span)
        self.changed = True

    def _version_for(
        self, at: datetime, capture: Capture, earlier: StoredSpan | None, later: StoredSpan | None
    ) -> int | None:
        assert capture.version
        rated = bool(earlier and capture.follows and _serves(earlier, capture.follows))
        if earlier and _agrees(earlier, capture):
            # An export may hold two versions in a row that are alike; they stay two.
            kept_apart = rated and at == capture.version.first_seen
            if not kept_apart or (later and later.version_id == earlier.version_id):
                return earlier.version_id
        if later and later.version_id and _agrees(later, capture):
            history_insert.begin_at(self._connection, later.version_id, at)
            return later.version_id

        version = replace(capture.version, first_seen=at)
        if not rated:
            version = replace(version, severity=Severity.NONE, summary=UNRATED if earlier else None)
        if not self._is_free(version.number):
            version = replace(version, number=0)
        version_id, _ = history.add_version(self._connection, self._site, version)
        self.versions_added += 1
        if later and (successor := later.version_id):
            if earlier and earlier.version_id == successor:
                successor = history_insert.divide(self._connection, successor, later.span)
                self.versions_added += 1
            ratings.mark_unrated(self._connection, successor)
        return version_id


def _knowledge(span: Span) -> tuple[datetime, bool, int]:
    """The usual grace is a guess, so any other tells more, even a shorter one."""
    return span.last_seen, span.grace_seconds != FILE_GRACE, span.grace_seconds


def _agrees(stored: StoredSpan, capture: Capture) -> bool:
    if capture.version:
        return _serves(stored, capture.version)
    return (stored.span.outcome, stored.span.http_status) == (capture.span.outcome, capture.span.http_status)


def _serves(stored: StoredSpan, version: Version) -> bool:
    """The same test by which a check tells a new version."""
    if stored.span.outcome != version.outcome:
        return False
    return version.outcome == Outcome.MISSING or (
        stored.span.size == len(version.body)
        and stored.span.sha256 == bodies.digest(version.body).hex()
        and not moved(stored.url, version.url)
    )


def checks_before(span: Span, moment: datetime) -> Span | None:
    """A span cut short. Only its first and last check have a time; the rest count as evenly spread."""
    if moment > span.last_seen:
        return span
    count = _checks_by(span, moment - TICK)
    return replace(span, last_seen=_time_of(span, count - 1), checks=count) if count else None


def checks_after(span: Span, moment: datetime) -> Span | None:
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
