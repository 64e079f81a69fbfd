"""Versions whose change is yet to be rated, or may never have been."""

from collections.abc import Iterable
from typing import NamedTuple

from sqlalchemy import Connection, bindparam, func, select, tuple_, update

from watcher.model.comparison import Severity
from watcher.store.tables import versions

# Comparing is too slow for a write transaction, so it comes afterwards. This mark outlasts a crash.
# Stored databases and exports hold it, so its text must not change.
UNRATED = "Not rated yet; the next `watcher archive import` or `backfill` will do it."

_EARLIER = versions.alias()
_PREVIOUS = (
    select(_EARLIER.c.id)
    .where(_EARLIER.c.site_id == versions.c.site_id, _EARLIER.c.first_seen < versions.c.first_seen)
    .order_by(_EARLIER.c.first_seen.desc(), _EARLIER.c.number.desc())
    .limit(1)
    .correlate(versions)
    .scalar_subquery()
)
_MARKED = versions.c.summary == UNRATED
# An earlier release stored an imported change that came without a severity just like a cosmetic one.
_DOUBTFUL = _MARKED | ((versions.c.severity == Severity.NONE) & _PREVIOUS.is_not(None))
_ORDER = (versions.c.site_id, versions.c.number)
_RATE = update(versions).where(
    versions.c.id == bindparam("version"), func.coalesce(_PREVIOUS, 0) == bindparam("previous")
)


class Rating(NamedTuple):
    severity: Severity = Severity.NONE
    summary: str | None = None


class Pending(NamedTuple):
    site_id: int
    number: int
    id: int
    previous_id: int | None
    stored: Rating


def count(connection: Connection, *, doubtful: bool) -> int:
    return connection.execute(select(func.count()).where(_DOUBTFUL if doubtful else _MARKED)).scalar_one()


def pending(connection: Connection, after: Pending | None, limit: int, *, doubtful: bool) -> list[Pending]:
    """Site by site. `doubtful` adds those that are stored as cosmetic."""
    query = select(*_ORDER, versions.c.id, _PREVIOUS, *(versions.c[name] for name in Rating._fields))
    query = query.where(
        _DOUBTFUL if doubtful else _MARKED, tuple_(*_ORDER) > (after[:2] if after else (0, 0))
    )
    rows = connection.execute(query.order_by(*_ORDER).limit(limit))
    return [Pending(row[0], row[1], row[2], row[3], Rating(*row[4:])) for row in rows]


def store(connection: Connection, rated: Iterable[tuple[Pending, Rating]]) -> None:
    """Not where another import has put a version in between; that one rates the change itself."""
    rows = [{"version": each.id, "previous": each.previous_id or 0, **new._asdict()} for each, new in rated]
    if rows:
        connection.execute(_RATE, rows)


def mark_unrated(connection: Connection, version_id: int) -> None:
    unrated = Rating(summary=UNRATED)._asdict()
    connection.execute(update(versions).where(versions.c.id == version_id).values(unrated))
