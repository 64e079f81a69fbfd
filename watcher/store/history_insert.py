"""Rows for putting captures into the middle of a site's history."""

from collections.abc import Collection
from datetime import datetime
from typing import Any, NamedTuple

from sqlalchemy import Connection, Select, bindparam, case, func, insert, literal, select, update

from watcher.model.history import OWN_SOURCE, GoodVersions, Span
from watcher.model.sites import Site, State
from watcher.store import repeats
from watcher.store.columns import Moment, chunks
from watcher.store.tables import bodies, sites, spans, versions


class StoredSpan(NamedTuple):
    """A span, with enough of its version to tell whether a capture agrees with it."""

    id: int
    version_id: int | None
    span: Span
    url: str | None


_AT = bindparam("at", type_=Moment)
_SPANS = (
    select(spans, versions.c.number, repeats.URL.label("url"), repeats.SHA256.label("sha256"), bodies.c.size)
    .select_from(spans.outerjoin(versions, spans.c.version_id == versions.c.id).outerjoin(bodies))
    .where(spans.c.site_id == bindparam("site"))
    .limit(1)
)
_SERVED = spans.c.version_id.is_not(None)
_NEWEST_FIRST = (spans.c.first_seen.desc(), spans.c.id.desc())
_EARLIER = _SPANS.where(spans.c.first_seen <= _AT).order_by(*_NEWEST_FIRST)
_LATER = _SPANS.where(spans.c.first_seen > _AT).order_by(spans.c.first_seen, spans.c.id)
_EARLIER_SERVED, _LATER_SERVED = _EARLIER.where(_SERVED), _LATER.where(_SERVED)
_LAST = _SPANS.order_by(*_NEWEST_FIRST)
_LAST_SERVED = _LAST.where(_SERVED)
_TAKEN = select(versions.c.id).where(
    versions.c.site_id == bindparam("site"), versions.c.number == bindparam("number")
)
_SPAN = update(spans).where(spans.c.id == bindparam("span"))
_VERSION = update(versions).where(versions.c.id == bindparam("version"))
_SITE = update(sites).where(sites.c.id == bindparam("site"))
_OWN = select(spans.c.id).where(spans.c.site_id == sites.c.id).order_by(*_NEWEST_FIRST).limit(1)


def lock(connection: Connection, origins: Collection[str]) -> None:
    """On PostgreSQL, checks are recorded beside other writers."""
    if connection.dialect.name != "sqlite":
        query = select(sites.c.id).where(sites.c.origin.in_(origins)).order_by(sites.c.id)
        connection.execute(query.with_for_update())


def earlier(connection: Connection, site_id: int, at: datetime, *, served: bool = False) -> StoredSpan | None:
    """The last span begun at or before `at`. `served` passes over outages."""
    return _one(connection, _EARLIER_SERVED if served else _EARLIER, site=site_id, at=at)


def later(connection: Connection, site_id: int, at: datetime, *, served: bool = False) -> StoredSpan | None:
    return _one(connection, _LATER_SERVED if served else _LATER, site=site_id, at=at)


def served_until(connection: Connection, site_id: int) -> datetime | None:
    """When the present version was last seen."""
    last = _one(connection, _LAST_SERVED, site=site_id)
    return last.span.last_seen if last else None


def observed_until(connection: Connection, site_id: int) -> datetime | None:
    last = _one(connection, _LAST, site=site_id)
    return last.span.last_seen if last else None


def is_taken(connection: Connection, site_id: int, number: int) -> bool:
    return connection.scalar(_TAKEN, {"site": site_id, "number": number}) is not None


def reshape(connection: Connection, span_id: int, span: Span) -> None:
    values = {"last_seen": span.last_seen, "checks": span.checks, "grace_seconds": span.grace_seconds}
    connection.execute(_SPAN, {"span": span_id, **values})


def begin_at(connection: Connection, version_id: int, at: datetime) -> None:
    connection.execute(_VERSION, {"version": version_id, "first_seen": at})


def divide(connection: Connection, version_id: int, resumed: Span) -> int:
    """Make two versions of one, and give the id of the later, which begins with `resumed`.

    The number stays with the earlier, unless only the later holds checks of our own.
    """
    row = connection.execute(select(versions).where(versions.c.id == version_id)).one()._asdict()
    highest = select(func.max(versions.c.number)).where(versions.c.site_id == row["site_id"])
    copy = {**row, "number": connection.execute(highest).scalar_one() + 1}
    del copy["id"]
    its = spans.c.version_id == version_id
    first_own = connection.scalar(select(func.min(spans.c.first_seen)).where(its, spans.c.source.is_(None)))
    keeps_later = first_own is not None and first_own >= resumed.first_seen
    if keeps_later:
        source = connection.scalar(select(spans.c.source).where(its).order_by(spans.c.first_seen).limit(1))
        copy["source"], moving = source, spans.c.first_seen < resumed.first_seen
        begin_at(connection, version_id, resumed.first_seen)
        connection.execute(_VERSION, {"version": version_id, "source": resumed.source})
    else:
        copy |= {"first_seen": resumed.first_seen, "source": resumed.source}
        moving = spans.c.first_seen >= resumed.first_seen
    copy_id: int = connection.execute(insert(versions).returning(versions.c.id), copy).scalar_one()
    connection.execute(update(spans).where(its, moving).values(version_id=copy_id))
    return version_id if keeps_later else copy_id


def settle(connection: Connection, site_ids: Collection[int], now: datetime) -> None:
    """Point each site at its latest span and version, and void any check that began before."""
    interrupted = sites.c.lease_owner.is_not(None) & (sites.c.state == State.WATCHING.value)
    statement = update(sites).values(
        span_id=_OWN.scalar_subquery(),
        version_id=_OWN.with_only_columns(spans.c.version_id).where(_SERVED).scalar_subquery(),
        revision=sites.c.revision + 1,
        next_check_at=case((interrupted, literal(now, Moment)), else_=sites.c.next_check_at),
        **dict.fromkeys(("lease_owner", "etag", "last_modified", "validated_url", "judged_by")),
    )
    for chunk in chunks(site_ids):
        connection.execute(statement.where(sites.c.id.in_(chunk)))


def carry_over(connection: Connection, site: Site, good: GoodVersions | None) -> None:
    """What checks elsewhere have left on a site that has moved here."""
    values = {"needs_baseline": site.needs_baseline, "last_checked_at": site.last_checked_at}
    connection.execute(_SITE, {"site": site.id, "good": good and good.to_dict(), **values})


def _one(connection: Connection, query: Select[Any], **values: Any) -> StoredSpan | None:
    row = connection.execute(query, values).first()
    if row is None:
        return None
    span = Span(
        row.first_seen,
        row.last_seen,
        row.outcome,
        row.checks,
        row.grace_seconds,
        row.number,
        row.http_status,
        row.sha256 and row.sha256.hex(),
        row.size,
        detail=row.detail,
        source=(row.source or OWN_SOURCE) if row.version_id else None,
    )
    return StoredSpan(row.id, row.version_id, span, row.url)
