"""Versions and spans."""

from collections.abc import Collection
from datetime import datetime
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, func, insert, select

from watcher.model.fetched import Outcome
from watcher.model.history import Span, Version
from watcher.model.report import Severity
from watcher.store import bodies as body_store
from watcher.store.tables import bodies, spans, versions
from watcher.text import visible

_WHOLE = select(versions, bodies.c.deflated).outerjoin_from(versions, bodies)


def add_version(connection: Connection, site_id: int, version: Version) -> tuple[int, int]:
    """The row's id, and the version's number: its own if it brings one, else the site's next."""
    highest = select(func.coalesce(func.max(versions.c.number), 0)).where(versions.c.site_id == site_id)
    number = version.number or connection.execute(highest).scalar_one() + 1
    row = {
        "site_id": site_id,
        "number": number,
        "first_seen": version.first_seen,
        "outcome": version.outcome.value,
        "body_id": body_store.put(connection, version.body) if version.outcome == Outcome.OK else None,
        "http_status": version.http_status,
        "url": version.url and visible(version.url),
        "redirects": version.redirects,
        "headers": version.headers,
        "truncated": version.truncated,
        "severity": version.severity,
        "summary": version.summary and visible(version.summary),
        "source": version.source,
    }
    return connection.execute(insert(versions).returning(versions.c.id), row).scalar_one(), number


def add_span(connection: Connection, site_id: int, version_id: int | None, span: Span) -> int:
    row = {
        "site_id": site_id,
        "version_id": version_id,
        "outcome": str(span.outcome),
        "http_status": span.http_status,
        "detail": visible(span.detail) if span.detail and version_id is None else None,
        "first_seen": span.first_seen,
        "last_seen": span.last_seen,
        "checks": span.checks,
        "grace_seconds": span.grace_seconds,
    }
    return int(connection.execute(insert(spans).returning(spans.c.id), row).scalar_one())


def numbered(connection: Connection, site_id: int, numbers: Collection[int]) -> dict[int, Version]:
    query = _WHOLE.where(versions.c.site_id == site_id, versions.c.number.in_(numbers))
    return {row.number: _version(row) for row in connection.execute(query)}


def latest(connection: Connection, site_id: int, until: datetime | None = None) -> Version | None:
    """The last version that was first seen at or before `until`."""
    return _last(connection, site_id, *([versions.c.first_seen <= until] if until else []))


def before(connection: Connection, site_id: int, version: Version) -> Version | None:
    seen = versions.c.first_seen
    earlier = (seen < version.first_seen) | (versions.c.number < version.number)
    return _last(connection, site_id, seen <= version.first_seen, earlier)


def extent(connection: Connection, site_id: int) -> tuple[int, datetime | None]:
    """How many versions there are, and when the earliest was first seen."""
    query = select(func.count(), func.min(versions.c.first_seen)).where(versions.c.site_id == site_id)
    return connection.execute(query).one()


def spans_of(
    connection: Connection,
    site_id: int,
    *,
    until: datetime | None = None,
    last: int | None = None,
    offset: int = 0,
) -> list[Span]:
    """Oldest first, without gaps. `last` and `offset` count back from the newest."""
    query = (
        select(
            spans,
            versions.c.number,
            versions.c.first_seen.label("changed_at"),
            versions.c.severity,
            versions.c.summary,
            versions.c.source,
            bodies.c.sha256,
            bodies.c.size,
        )
        .select_from(spans.outerjoin(versions, spans.c.version_id == versions.c.id).outerjoin(bodies))
        .where(spans.c.site_id == site_id, *([spans.c.first_seen <= until] if until else []))
        .order_by(spans.c.first_seen.desc(), spans.c.id.desc())
        .limit(last)
        .offset(offset or None)
    )
    return [_span(row) for row in connection.execute(query)][::-1]


def _last(connection: Connection, site_id: int, *clauses: ColumnElement[bool]) -> Version | None:
    query = _WHOLE.where(versions.c.site_id == site_id, *clauses)
    query = query.order_by(versions.c.first_seen.desc(), versions.c.number.desc()).limit(1)
    row = connection.execute(query).first()
    return _version(row) if row else None


def _version(row: Row[Any]) -> Version:
    return Version(
        row.number,
        row.first_seen,
        Outcome(row.outcome),
        b"" if row.deflated is None else body_store.inflate(row.deflated),
        row.http_status,
        row.url,
        tuple(row.redirects or ()),
        tuple((name, value) for name, value in row.headers or ()),
        row.truncated,
        row.severity,
        row.summary,
        row.source,
    )


def _span(row: Row[Any]) -> Span:
    # A version that resumes after an outage is no change.
    changed = row.changed_at == row.first_seen
    return Span(
        row.first_seen,
        row.last_seen,
        row.outcome,
        row.checks,
        row.grace_seconds,
        row.number,
        row.http_status,
        row.sha256 and row.sha256.hex(),
        row.size,
        row.severity if changed else Severity.NONE,
        row.summary if changed else row.detail,
        row.source,
    )
