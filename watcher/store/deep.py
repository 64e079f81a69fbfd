"""The schedule of page checks, one row for each part of each site, and what they keep."""

from collections.abc import Collection, Iterable, Mapping
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, bindparam, delete, insert, or_, select, update

from watcher.judge.pages import Part
from watcher.model.checks import Lane
from watcher.model.sites import State
from watcher.store.columns import chunks
from watcher.store.schedule import Lease
from watcher.store.sites import tagged
from watcher.store.tables import deep_checks, processes, sites

AFTER_SITEMAPS = timedelta(hours=1)  # only a backstop: reading them makes the pages due
_KEPT = select(*deep_checks.c["part", "kept"]).where(deep_checks.c.site_id == bindparam("site"))
_JOINED = deep_checks.join(sites)
# By a process that is gone.
_ABANDONED = deep_checks.c.lease_owner.is_not(None), deep_checks.c.lease_owner.not_in(select(processes.c.id))
# While its robots.txt fails, or until an edit has been judged, a site's page checks stay due and wait.
_READY = (
    sites.c.state == State.WATCHING.value,
    sites.c.lane == int(Lane.HEALTHY),
    sites.c.judged_by.is_not(None),
)


class DeepLease(NamedTuple):
    site_id: int
    part: Part
    lease: Lease
    memory: dict[str, Any]


def start(connection: Connection, site_ids: Iterable[int], now: datetime, *, first: bool = False) -> None:
    """Has these sites' pages checked anew. A visit in flight is dropped, since it knows less.

    With `first`, they go ahead of the others that are due.
    """
    at = now - timedelta(days=1) if first else now
    for chunk in chunks(site_ids):
        theirs = deep_checks.c.site_id.in_(chunk)
        known = set(connection.scalars(select(deep_checks.c.site_id).where(theirs)))
        may_start = (deep_checks.c.part == Part.SITEMAPS.value) | deep_checks.c.memory.is_not(None)
        connection.execute(update(deep_checks).where(theirs, may_start).values(next_at=at, lease_owner=None))
        times = {Part.SITEMAPS: at, Part.PAGES: now + AFTER_SITEMAPS}
        rows = [
            {"site_id": id_, "part": part.value, "next_at": times[part]}
            for id_ in chunk
            if id_ not in known
            for part in times
        ]
        if rows:
            connection.execute(insert(deep_checks), rows)


def stop(connection: Connection, site_ids: Iterable[int]) -> None:
    for chunk in chunks(site_ids):
        connection.execute(delete(deep_checks).where(deep_checks.c.site_id.in_(chunk)))


def watch_home(connection: Connection, site_id: int, next_at: datetime | None) -> None:
    connection.execute(delete(deep_checks).where(_row(site_id, Part.HOME)))
    if next_at:
        connection.execute(insert(deep_checks).values(site_id=site_id, part=Part.HOME.value, next_at=next_at))


def any_abandoned(connection: Connection) -> bool:
    return connection.scalar(select(deep_checks.c.site_id).where(*_ABANDONED).limit(1)) is not None


def release_abandoned(connection: Connection, now: datetime) -> None:
    connection.execute(update(deep_checks).where(*_ABANDONED).values(next_at=now, lease_owner=None))


def due(connection: Connection, part: Part, now: datetime, limit: int, without: Collection[str]) -> list[int]:
    """The ids of sites, the longest waiting first. `without` are origins."""
    query = select(sites.c.id).select_from(_JOINED).where(deep_checks.c.part == part.value, *_READY)
    query = query.where(deep_checks.c.next_at <= now, sites.c.origin.not_in(without))
    return list(connection.scalars(query.order_by(deep_checks.c.next_at).limit(limit)))


def ready(
    connection: Connection,
    part: Part,
    tags: Collection[str],
    now: datetime,
    without: Collection[str],
    *,
    only_due: bool,
) -> dict[int, bool]:
    """For each site that could be visited, whether it is due."""
    is_due = deep_checks.c.next_at <= now
    query = select(sites.c.id, is_due).select_from(_JOINED).where(deep_checks.c.part == part.value, *_READY)
    query = query.where(sites.c.origin.not_in(without), *([tagged(tags)] if tags else []))
    return dict(connection.execute(query.where(is_due) if only_due else query).all())


def is_ready(connection: Connection, site_id: int, part: Part) -> bool:
    return (
        connection.scalar(select(sites.c.id).select_from(_JOINED).where(_row(site_id, part), *_READY))
        is not None
    )


def make_due(connection: Connection, site_id: int, part: Part, now: datetime, *, anew: bool = False) -> None:
    """With `anew`, a visit in flight is dropped."""
    later = deep_checks.c.next_at > now, *([] if anew else [deep_checks.c.lease_owner.is_(None)])
    connection.execute(
        update(deep_checks).where(_row(site_id, part), *later).values(next_at=now, lease_owner=None)
    )


def take_lease(
    connection: Connection, site_id: int, part: Part, lease: Lease, now: datetime, *, forced: bool
) -> DeepLease | None:
    overdue = deep_checks.c.next_at <= now
    free = or_(overdue, deep_checks.c.lease_owner.is_(None)) if forced else overdue
    query = select(deep_checks.c.memory).select_from(_JOINED).where(_row(site_id, part), free, *_READY)
    if (found := connection.execute(query).first()) is None:
        return None
    take = update(deep_checks).where(_row(site_id, part))
    connection.execute(take.values(lease_owner=lease.owner, next_at=lease.until))
    return DeepLease(site_id, part, lease, found.memory or {})


def finish(connection: Connection, deep_lease: DeepLease, next_at: datetime, **values: Any) -> bool:
    """False when the lease was lost. `values` are any of `memory` and `kept`."""
    held = (
        deep_checks.c.lease_owner == deep_lease.lease.owner,
        deep_checks.c.next_at == deep_lease.lease.until,
    )
    statement = update(deep_checks).where(_row(deep_lease.site_id, deep_lease.part), *held)
    return connection.execute(statement.values(lease_owner=None, next_at=next_at, **values)).rowcount == 1


def remember(
    connection: Connection, site_id: int, part: Part, name: str, more: Mapping[str, Any], now: datetime
) -> None:
    """Adds to one entry of a part's memory. A visit in flight is dropped, and made again."""
    if more:
        which = _row(site_id, part)
        memory: dict[str, Any] = connection.scalar(select(deep_checks.c.memory).where(which)) or {}
        in_flight = update(deep_checks).where(which, deep_checks.c.lease_owner.is_not(None))
        connection.execute(in_flight.values(lease_owner=None, next_at=now))
        connection.execute(
            update(deep_checks).where(which).values(memory=memory | {name: {**memory.get(name, {}), **more}})
        )


def kept(connection: Connection, site_id: int) -> dict[Part, bytes]:
    return {Part(part): packed for part, packed in connection.execute(_KEPT, {"site": site_id}) if packed}


def _row(site_id: int, part: Part) -> ColumnElement[bool]:
    return (deep_checks.c.site_id == site_id) & (deep_checks.c.part == part.value)
