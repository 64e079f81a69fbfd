"""Mutes, each of one site or one tag."""

from collections.abc import Collection, Iterable, Sequence
from datetime import datetime

from sqlalchemy import Connection, delete, insert, select, update

from watcher.model.alerts import Mute, Muted
from watcher.model.sites import EVERYTHING, Scope, Site
from watcher.store.columns import chunks
from watcher.store.sites import tagged
from watcher.store.tables import mutes, sites


def listed(connection: Connection, scope: Scope) -> list[Mute]:
    query = select(mutes.c.id, mutes.c.site_id, sites.c.origin, mutes.c.tag, mutes.c.until)
    if scope.tags is not None:
        query = query.where(mutes.c.tag.in_(scope.tags) | tagged(scope.tags))
    return [
        Mute._make(row) for row in connection.execute(query.outerjoin_from(mutes, sites).order_by(mutes.c.id))
    ]


def active(connection: Connection, scope: Scope, now: datetime) -> list[Mute]:
    return [mute for mute in listed(connection, scope) if mute.until > now]


def covered(among: Iterable[Site], by: Sequence[Mute]) -> set[int]:
    """The ids of the sites that are muted for all their recipients."""
    return {site.id for site in filter(Muted(by).wholly, among)}


def any_ended(connection: Connection, now: datetime) -> bool:
    return connection.scalar(select(mutes.c.id).where(mutes.c.until <= now).limit(1)) is not None


def put(
    connection: Connection, site_ids: Collection[int], tags: Collection[str], now: datetime, until: datetime
) -> None:
    erase(
        connection,
        [mute.id for mute in listed(connection, EVERYTHING) if mute.site_id in site_ids or mute.tag in tags],
    )
    rows = [{"site_id": site_id, "tag": None} for site_id in site_ids]
    connection.execute(
        insert(mutes).values(since=now, until=until),
        [*rows, *({"site_id": None, "tag": tag} for tag in tags)],
    )


def erase(connection: Connection, ids: Iterable[int]) -> None:
    for chunk in chunks(ids):
        connection.execute(delete(mutes).where(mutes.c.id.in_(chunk)))


def end(connection: Connection, ids: Iterable[int], now: datetime) -> None:
    for chunk in chunks(ids):
        connection.execute(update(mutes).where(mutes.c.id.in_(chunk)).values(until=now))
