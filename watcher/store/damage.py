"""Damaged bodies: noticing them, keeping a list, and mending them when their bytes come again."""

from collections.abc import Collection, Iterable, Iterator
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import Connection, select, text, update

from watcher.model.sites import State
from watcher.store import bodies as body_store
from watcher.store import repeats
from watcher.store.columns import chunks, one_of
from watcher.store.tables import bodies, sites, versions

_QUICK_BYTES = 16 * 1024
_MARKED = select(bodies.c.id).where(text("damaged"))
_LIVE = sites.c.version_id == versions.c.id


class DamagedVersion(NamedTuple):
    site: str
    number: int
    in_use: bool  # its site is judged by it


def examine(
    connection: Connection, version_ids: Iterable[int], now: datetime, *, quickly: bool = False
) -> None:
    """Marks what is damaged of these. `quickly` passes over the bodies that take long to unpack."""
    quick = [bodies.c.base_id.is_(None), bodies.c.size < _QUICK_BYTES] if quickly else []
    for chunk in chunks(version_ids):
        used = select(versions.c.body_id).where(one_of(versions.c.id, chunk))
        unsound = body_store.unsound(connection, bodies.c.id.in_(used), *quick)
        if not quickly:
            unsound += (each.body_id for each in repeats.unsound(connection, one_of(versions.c.id, chunk)))
        mark(connection, unsound, now)


def mark(connection: Connection, body_ids: Collection[int], now: datetime) -> None:
    """A site that serves one of them is fetched in full and judged again at once, which mends it."""
    for chunk in chunks(body_ids):
        connection.execute(update(bodies).where(bodies.c.id.in_(chunk)).values(damaged=True))
        serving = sites.c.version_id.in_(select(versions.c.id).where(versions.c.body_id.in_(chunk)))
        connection.execute(
            update(sites)
            .where(serving, sites.c.state == State.WATCHING.value)
            .values(judged_by=None, next_check_at=now, lease_owner=None, revision=sites.c.revision + 1)
        )


def mend_or_mark(
    connection: Connection, site_id: int, numbers: Collection[int], fetched: bytes | None
) -> None:
    """For versions that a check could not read. Those that it has just fetched again are mended."""
    own = select(versions.c.body_id).where(versions.c.site_id == site_id, versions.c.number.in_(numbers))
    connection.execute(update(bodies).where(bodies.c.id.in_(own)).values(damaged=True))
    if fetched is not None:
        body_store.mend(connection, fetched)
        repeats.mend(connection, site_id, numbers, fetched)


def due_for_mending(connection: Connection, now: datetime) -> list[int]:
    """The ids of the sites that `mark` has made due."""
    if not (marked := connection.scalars(_MARKED.limit(1000)).all()):
        return []
    query = select(sites.c.id).join(versions, _LIVE).where(versions.c.body_id.in_(marked))
    return list(connection.scalars(query.where(sites.c.next_check_at <= now)))


def listed(connection: Connection) -> Iterator[DamagedVersion]:
    marked = versions.c.body_id.in_(_MARKED)
    body_ids = set(body_store.unsound(connection, text("damaged")))
    ids = {each.id for each in repeats.unsound(connection, marked)}
    query = select(
        *sites.c["origin", "state", "good"], *versions.c["id", "body_id", "number"], _LIVE.label("live")
    )
    query = query.join_from(versions, sites, versions.c.site_id == sites.c.id).where(marked)
    for row in connection.execute(query.order_by(versions.c.id)) if body_ids or ids else ():
        if row.body_id in body_ids or row.id in ids:
            in_use = row.live or (row.good and row.number in (row.good["first"], row.good["last"]))
            yield DamagedVersion(row.origin, row.number, bool(in_use) and row.state == State.WATCHING)
