"""The history of many sites at once, without the weight of whole versions."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from datetime import datetime
from functools import cache
from itertools import chain
from typing import Any

from sqlalchemy import (
    BigInteger,
    Connection,
    Integer,
    Result,
    Select,
    bindparam,
    exists,
    func,
    or_,
    select,
    type_coerce,
)

from watcher.model.history import OWN_SOURCE, VersionMark
from watcher.model.problems import Ending
from watcher.model.sites import Site, State
from watcher.store.bodies import read_each
from watcher.store.columns import chunks, one_of
from watcher.store.history import last_begun
from watcher.store.sites import SiteFilter
from watcher.store.tables import alerts, approvals, bodies, sites, spans, versions

# A site's id, then the span's first and last moment in microseconds, since making datetimes would cost more
# than reading them. Then its grace, its version's number and body, and whether the site was never watched.
SpanMark = tuple[int, int, int, int, int | None, int | None, bool]

_NEVER_WATCHED = (sites.c.state == State.REMOVED.value) & sites.c.last_checked_at.is_(None)


def span_marks(
    connection: Connection, which: SiteFilter, since: datetime, until: datetime, *, outages: bool
) -> Iterator[SpanMark]:
    """By site, oldest first: the spans begun by `until`, from the last that had a version by `since`."""
    earlier = spans.alias()
    start = last_begun(earlier, earlier.c.first_seen <= since, earlier.c.version_id.is_not(None))
    times = (type_coerce(each, BigInteger) for each in spans.c["first_seen", "last_seen", "grace_seconds"])
    query = (
        select(
            sites.c.id, *times, versions.c.number, versions.c.body_id, type_coerce(_NEVER_WATCHED, Integer)
        )
        .join_from(sites, spans, spans.c.site_id == sites.c.id)
        .join(versions, spans.c.version_id == versions.c.id, isouter=outages)
        .where(*which.clauses(), spans.c.first_seen <= until, spans.c.first_seen >= start)
        .order_by(sites.c.id, spans.c.first_seen, spans.c.id)
    )
    rows: Result[*tuple[Any, ...]] = connection.execute(query.execution_options(yield_per=500))
    return chain.from_iterable(rows.partitions())


def any_ever_watched(connection: Connection, which: SiteFilter) -> bool:
    return connection.scalar(select(sites.c.id).where(~_NEVER_WATCHED, *which.clauses()).limit(1)) is not None


def version_marks(
    connection: Connection,
    site_ids: Collection[int],
    since: datetime | None = None,
    until: datetime | None = None,
) -> dict[int, list[VersionMark]]:
    """By site, oldest first: the versions begun by `until`, from the last that began before `since`."""
    found, which = defaultdict(list), {"sites": list(site_ids), "since": since, "until": until}
    for row in connection.execute(_marks(since=bool(since), until=bool(until)), which).all():
        found[row[0]].append(VersionMark._make(row[1:]))
    return found


@cache
def _marks(*, since: bool, until: bool) -> Select[*tuple[Any, ...]]:
    last_seen = select(func.max(spans.c.last_seen)).where(spans.c.version_id == versions.c.id)
    query = (
        select(
            versions.c.site_id,
            versions.c.number,
            versions.c.first_seen,
            func.coalesce(last_seen.scalar_subquery(), versions.c.first_seen),
            versions.c.body_id,
        )
        .join_from(sites, versions, versions.c.site_id == sites.c.id)
        .where(sites.c.id.in_(bindparam("sites", expanding=True)))
        .order_by(sites.c.id, versions.c.first_seen, versions.c.number)
    )
    if since:
        earlier = versions.alias()
        start = last_begun(earlier, earlier.c.first_seen < bindparam("since"))
        query = query.where(versions.c.first_seen >= start)
    return query.where(versions.c.first_seen <= bindparam("until")) if until else query


def alerts_of(connection: Connection, site_ids: Collection[int], since: datetime) -> dict[int, int]:
    """For each of their alerts that had not ended before then, its site."""
    lasted = alerts.c.open | (alerts.c.ended_at >= since)
    query = select(alerts.c.id, alerts.c.site_id).where(one_of(alerts.c.site_id, site_ids), lasted)
    return dict(connection.execute(query).all())


def annotated(connection: Connection, site_ids: Collection[int]) -> set[int]:
    """Those with an approval, or with an alert that was acknowledged with a note."""
    approved = select(approvals.c.site_id).where(one_of(approvals.c.site_id, site_ids))
    noted = select(alerts.c.site_id).where(one_of(alerts.c.site_id, site_ids), alerts.c.note.is_not(None))
    return set(connection.scalars(approved.union(noted)))


def is_all_on_record(connection: Connection, site_id: int) -> bool:
    """No import, approval or break in watching adds to what its problems' own rows say of them."""
    more = (
        exists().where(approvals.c.site_id == site_id),
        exists().where(alerts.c.site_id == site_id, alerts.c.ending == Ending.UNWATCHED.value),
        exists().where(versions.c.site_id == site_id, versions.c.source != OWN_SOURCE),
        exists().where(spans.c.site_id == site_id, spans.c.source.is_not(None)),
    )
    return not connection.scalar(select(or_(*more)))


def last_seen(connection: Connection, site_ids: Collection[int]) -> dict[int, datetime]:
    """By site, when any version of it was last seen."""
    query = select(spans.c.site_id, func.max(spans.c.last_seen)).where(spans.c.version_id.is_not(None))
    rows = connection.execute(query.where(spans.c.site_id.in_(site_ids)).group_by(spans.c.site_id))
    return {row[0]: row[1] for row in rows}


def history_ends(connection: Connection, among: Iterable[Site]) -> dict[int, datetime]:
    """By id, the last observation of each site that was imported and never watched."""
    query = select(sites.c.id, spans.c.last_seen).join_from(sites, spans, spans.c.id == sites.c.span_id)
    portions = chunks(site.id for site in among if site.never_watched)
    rows = (row for ids in portions for row in connection.execute(query.where(sites.c.id.in_(ids))))
    return {row[0]: row[1] for row in rows}


def bodies_served(connection: Connection, site_ids: Collection[int]) -> dict[int, set[int]]:
    """By site, the ids of its bodies."""
    query = select(versions.c.site_id, versions.c.body_id).where(versions.c.body_id.is_not(None))
    found = defaultdict(set)
    for site_id, body_id in connection.execute(query.where(one_of(versions.c.site_id, site_ids))).all():
        found[site_id].add(body_id)
    return found


def read_bodies(connection: Connection, ids: Iterable[int]) -> Iterator[tuple[int, bytes]]:
    """Each with its id, site by site, so that each chain of differences is unpacked once."""
    owners = select(func.min(versions.c.site_id), versions.c.body_id).group_by(versions.c.body_id)
    found = (connection.execute(owners.where(one_of(versions.c.body_id, chunk))) for chunk in chunks(ids))
    return read_each(connection, [body_id for _, body_id in sorted(row for rows in found for row in rows)])


def digests(connection: Connection, ids: Iterable[int]) -> dict[int, bytes]:
    """The SHA-256 of these bodies, by id."""
    query = select(bodies.c.id, bodies.c.sha256)
    rows = (
        row for chunk in chunks(ids) for row in connection.execute(query.where(one_of(bodies.c.id, chunk)))
    )
    return {row[0]: row[1] for row in rows}


def extent(connection: Connection, which: SiteFilter) -> tuple[datetime, datetime] | None:
    """When a version of any of these sites was first seen, and when last."""
    query = select(func.min(spans.c.first_seen), func.max(spans.c.last_seen)).join_from(spans, sites)
    first, last = connection.execute(query.where(spans.c.version_id.is_not(None), *which.clauses())).one()
    return (first, last) if first else None


def shared_bodies(connection: Connection) -> set[int]:
    """The ids of the bodies that more than one site has served."""
    query = select(versions.c.body_id).where(versions.c.body_id.is_not(None)).group_by(versions.c.body_id)
    return set(connection.scalars(query.having(func.min(versions.c.site_id) < func.max(versions.c.site_id))))
