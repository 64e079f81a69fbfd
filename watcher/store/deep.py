"""The schedule of deep checks, one row for each part of each site, and what they keep."""

from collections.abc import Collection
from datetime import datetime
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, delete, exists, insert, or_, select, text, update

from watcher.judge.pages import Part
from watcher.model.checks import Lane
from watcher.model.sites import Site, State
from watcher.store.schedule import Lease
from watcher.store.sites import tagged
from watcher.store.tables import deep_checks, processes, sites, versions

_AT_ONCE = 200
_ASKED = ("key_urls", "expect", "probe_as")
_DEEP = text("sites.deep")  # spelled as in its index
_JOINED = deep_checks.join(sites)
_EDITED = or_(*(deep_checks.c[name].is_distinct_from(sites.c[name]) for name in _ASKED))
_UNWANTED = or_(~sites.c.deep, sites.c.state == State.REMOVED.value)
_ABANDONED = deep_checks.c.lease_owner.is_not(None) & deep_checks.c.lease_owner.not_in(select(processes.c.id))
# While its robots.txt fails, a site's deep checks stay due and wait.
_READY = (
    sites.c.deep,
    sites.c.state == State.WATCHING.value,
    sites.c.lane == int(Lane.HEALTHY),
    sites.c.version_id.is_not(None),
    ~sites.c.needs_baseline,
    ~_EDITED,
)


class DeepLease(NamedTuple):
    site_id: int
    part: Part
    lease: Lease
    version_id: int
    version: int
    memory: dict[str, Any]


class Outdated(NamedTuple):
    """A row that no longer fits its site."""

    site_id: int
    part: Part
    unwanted: bool
    edited: bool
    abandoned: bool  # by a process that is gone
    version_id: int | None
    version: int | None


def missing(connection: Connection) -> list[int]:
    has_rows = exists().where(deep_checks.c.site_id == sites.c.id)
    query = select(sites.c.id).where(_DEEP, sites.c.state != State.REMOVED.value, ~has_rows)
    return list(connection.scalars(query.limit(_AT_ONCE)))


def create(connection: Connection, new: Collection[Site], now: datetime) -> None:
    rows = [
        {"site_id": site.id, "part": part.value, "next_at": now} | _asked(site)
        for site in new
        for part in Part
    ]
    if rows:
        connection.execute(insert(deep_checks), rows)


def outdated(connection: Connection) -> list[Outdated]:
    relisted = deep_checks.c.listed_by != sites.c.version_id
    number = select(versions.c.number).where(versions.c.id == sites.c.version_id).scalar_subquery()
    query = select(sites.c.id, deep_checks.c.part, _UNWANTED, _EDITED, _ABANDONED, sites.c.version_id, number)
    query = query.select_from(_JOINED).where(or_(_UNWANTED, _EDITED, _ABANDONED, relisted)).limit(_AT_ONCE)
    return [Outdated(id_, Part(part), *rest) for id_, part, *rest in connection.execute(query)]


def bring_up_to_date(connection: Connection, row: Outdated, site: Site, now: datetime) -> None:
    which = _row(row.site_id, row.part)
    if row.unwanted:
        connection.execute(delete(deep_checks).where(which))
        return
    if row.edited or row.abandoned:
        connection.execute(
            update(deep_checks).where(which).values(next_at=now, lease_owner=None, **_asked(site))
        )
    listing = deep_checks.c.listed_by.is_not(None)
    connection.execute(update(deep_checks).where(which, listing).values(listed_by=row.version_id))


def due(connection: Connection, part: Part, now: datetime, limit: int) -> list[int]:
    """The ids of sites, the longest waiting first."""
    query = select(sites.c.id).select_from(_JOINED).where(deep_checks.c.part == part.value, *_READY)
    query = query.where(deep_checks.c.next_at <= now).order_by(deep_checks.c.next_at).limit(limit)
    return list(connection.scalars(query))


def ready(connection: Connection, part: Part, tags: Collection[str], now: datetime) -> dict[int, bool]:
    """For each site that could be visited, whether it is due."""
    query = select(sites.c.id, deep_checks.c.next_at <= now).select_from(_JOINED)
    query = query.where(deep_checks.c.part == part.value, *_READY, *([tagged(tags)] if tags else []))
    return dict(connection.execute(query).all())


def is_ready(connection: Connection, site_id: int, part: Part) -> bool:
    return (
        connection.scalar(select(sites.c.id).select_from(_JOINED).where(_row(site_id, part), *_READY))
        is not None
    )


def make_due(connection: Connection, site_id: int, part: Part, now: datetime) -> None:
    idle = deep_checks.c.lease_owner.is_(None), deep_checks.c.next_at > now
    connection.execute(update(deep_checks).where(_row(site_id, part), *idle).values(next_at=now))


def take_lease(
    connection: Connection, site_id: int, part: Part, lease: Lease, now: datetime, *, forced: bool
) -> DeepLease | None:
    overdue = deep_checks.c.next_at <= now
    free = or_(overdue, deep_checks.c.lease_owner.is_(None)) if forced else overdue
    query = select(versions.c.id, versions.c.number, deep_checks.c.memory)
    query = query.select_from(_JOINED.join(versions, versions.c.id == sites.c.version_id))
    found = connection.execute(query.where(_row(site_id, part), free, *_READY)).first()
    if found is None:
        return None
    take = update(deep_checks).where(_row(site_id, part))
    connection.execute(take.values(lease_owner=lease.owner, next_at=lease.until))
    return DeepLease(site_id, part, lease, found.id, found.number, found.memory or {})


def finish(connection: Connection, deep_lease: DeepLease, next_at: datetime, **values: Any) -> bool:
    """False when the lease was lost. `values` are any of `memory`, `listed_by` and `kept`."""
    held = (
        deep_checks.c.lease_owner == deep_lease.lease.owner,
        deep_checks.c.next_at == deep_lease.lease.until,
    )
    statement = update(deep_checks).where(_row(deep_lease.site_id, deep_lease.part), *held)
    return connection.execute(statement.values(lease_owner=None, next_at=next_at, **values)).rowcount == 1


def forget_usual(connection: Connection, site_id: int, sitemaps: Collection[str], now: datetime) -> None:
    """The next deep check takes them as it finds them. One in flight is dropped."""
    if sitemaps:
        which = _row(site_id, Part.SITEMAPS)
        memory: dict[str, Any] = connection.scalar(select(deep_checks.c.memory).where(which)) or {}
        usual = memory.get("usual", {}) | {url: {"urls": 0} for url in sitemaps}
        values = {"memory": memory | {"usual": usual}, "lease_owner": None, "next_at": now}
        connection.execute(update(deep_checks).where(which).values(values))


def ask_about_new_sitemaps(
    connection: Connection, site_id: int, listed: Collection[str], now: datetime
) -> bool:
    """Makes the sitemaps due if one of these has never been read, and says whether it did."""
    which = _row(site_id, Part.SITEMAPS)
    memory: dict[str, Any] = connection.scalar(select(deep_checks.c.memory).where(which)) or {}
    if new := bool(set(listed) - memory.get("usual", {}).keys()):
        connection.execute(update(deep_checks).where(which).values(next_at=now, lease_owner=None))
    return new


def kept(connection: Connection, site_id: int) -> dict[Part, bytes]:
    query = select(deep_checks.c.part, deep_checks.c.kept).where(deep_checks.c.site_id == site_id)
    return {Part(part): packed for part, packed in connection.execute(query) if packed}


def _row(site_id: int, part: Part) -> ColumnElement[bool]:
    return (deep_checks.c.site_id == site_id) & (deep_checks.c.part == part.value)


def _asked(site: Site) -> dict[str, Any]:
    return {"key_urls": site.key_urls, "expect": site.expect.value, "probe_as": site.probe_as}
