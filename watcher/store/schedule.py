"""Which sites are due, who holds them, and what a check leaves on its site's row."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from datetime import datetime
from typing import Any, NamedTuple

from sqlalchemy import (
    BigInteger,
    ColumnElement,
    Connection,
    Select,
    bindparam,
    case,
    func,
    literal,
    or_,
    select,
    text,
    type_coerce,
    update,
)

from watcher.model.checks import Lane, LeasedSite
from watcher.model.sites import State
from watcher.store import repeats
from watcher.store.columns import chunks, microseconds, one_of
from watcher.store.sites import tagged
from watcher.store.tables import FOLLOWS_DEFAULT, bodies, sites, spans, versions

_GIVING_WAY_SECONDS = 300
_MOST_OVERTAKEN = 4000  # so that a long backlog is not sorted whole for each lease
_JOINED: dict[str, ColumnElement[Any]] = {
    "revision": sites.c.revision + 1,  # as it is once leased
    "version": versions.c.number,
    "version_outcome": versions.c.outcome,
    "version_ignored_text": versions.c.ignored_text,
    "version_url": repeats.URL,
    "version_redirects": versions.c.redirects,
    "sha256": repeats.SHA256,
    "span_outcome": spans.c.outcome,
    "span_status": spans.c.http_status,
    "span_last_seen": spans.c.last_seen,
    "span_grace_seconds": spans.c.grace_seconds,
}
_SITES = select(
    *(_JOINED[name] if name in _JOINED else sites.c[name] for name in LeasedSite._fields)
).select_from(
    sites.outerjoin(versions, versions.c.id == sites.c.version_id)
    .outerjoin(bodies, bodies.c.id == versions.c.body_id)
    .outerjoin(spans, spans.c.id == sites.c.span_id)
)
_ONE_SITE = _SITES.where(sites.c.id == bindparam("site"), sites.c.state != State.REMOVED.value)
_LEASED_SITES = _SITES.with_for_update(skip_locked=True, of=sites)
_LANES = [int(lane) for lane in Lane]
_WATCHING = sites.c.state == State.WATCHING.value
_IDLE = (sites.c.lease_owner.is_(None), sites.c.next_check_at.is_not(None))
_DUE = select(sites.c.id).where(sites.c.next_check_at <= bindparam("now"))
_DUE_LANES = select(*(_DUE.where(sites.c.lane == lane).exists() for lane in _LANES))
_FINISH = update(sites).where(sites.c.id == bindparam("site"))
_IF_LEASED = _FINISH.where(_WATCHING, sites.c.lease_owner.is_not(None))
_VOID = _FINISH.values(lease_owner=None, revision=sites.c.revision + 1)
_EXTEND = update(spans).where(spans.c.id == bindparam("span")).values(checks=spans.c.checks + 1)


class Lease(NamedTuple):
    owner: str
    until: datetime


def due_lanes(connection: Connection, now: datetime) -> list[Lane]:
    found = connection.execute(_DUE_LANES, {"now": now}).one()
    return [lane for lane in Lane if found[lane]]


def lease_due(
    connection: Connection,
    lane: Lane,
    limit: int,
    lease: Lease,
    now: datetime,
    default_every: int,
    crowded: Collection[str],
    admit: Callable[[LeasedSite], bool],
) -> tuple[list[LeasedSite], bool]:
    """The most urgent, and whether more may be due. Sites on a `crowded` address keep their place."""
    due = sites.c.next_check_at <= now
    line = select(sites.c.id).where(sites.c.lane == int(lane), due).order_by(sites.c.next_check_at)
    if crowded:
        line = line.where(func.coalesce(sites.c.address, "").not_in(crowded))
    if lane == Lane.HEALTHY:
        front = line.add_columns(_deadline(default_every)).limit(limit + _MOST_OVERTAKEN).subquery()
        line = select(front.c.id).order_by(front.c.deadline, front.c.id)
    places = {id_: place for place, id_ in enumerate(connection.scalars(line.limit(limit)))}
    found = _found(connection, _LEASED_SITES.where(one_of(sites.c.id, places), due))
    found.sort(key=lambda site: places[site.id])
    return _take(connection, list(filter(admit, found)), lease), len(places) == limit


def _deadline(default_every: int) -> ColumnElement[int]:
    """A site that is checked early gives way, for a while, to those whose interval has run out."""
    planned = type_coerce(sites.c.next_check_at, BigInteger)
    end = type_coerce(sites.c.last_checked_at, BigInteger) + _turn(default_every, 1)
    latest = planned + _GIVING_WAY_SECONDS * 1_000_000
    return case((end > latest, latest), (end > planned, end), else_=planned).label("deadline")


def _turn(default_every: int, factor: float) -> ColumnElement[int]:
    """A multiple of the site's interval, in microseconds."""
    return func.coalesce(sites.c.every_seconds, default_every) * literal(round(factor * 1e6), BigInteger)


def lease_these(
    connection: Connection,
    ids: Collection[int],
    lease: Lease,
    now: datetime,
    *,
    due: bool,
    without: Collection[str] = (),
) -> list[LeasedSite]:
    """Those of them that nobody else holds. `without` are origins."""
    overdue = sites.c.next_check_at <= now
    free = overdue if due else or_(sites.c.lease_owner.is_(None), overdue)
    query = _LEASED_SITES.where(one_of(sites.c.id, ids), sites.c.state != State.REMOVED.value, free)
    return _take(
        connection, [each for each in _found(connection, query) if each.origin not in without], lease
    )


def as_it_stands(connection: Connection, site_id: int) -> LeasedSite | None:
    """What a check would be given, without taking the lease."""
    row = connection.execute(_ONE_SITE, {"site": site_id}).first()
    return LeasedSite._make(row) if row else None


def void_lease(connection: Connection, site_id: int, now: datetime, **values: Any) -> None:
    """A check in flight knows nothing of `values`, so it is dropped and made again."""
    connection.execute(_IF_LEASED, {"site": site_id, "next_check_at": now})
    connection.execute(_VOID, {"site": site_id, **values})


def note_judged(connection: Connection, site_id: int, **values: Any) -> None:
    connection.execute(update(sites).where(sites.c.id == site_id).values(values))


def judge_lapsed(connection: Connection, now: datetime) -> list[int]:
    """Has each site checked and judged now on which an approval has ended. Gives their ids."""
    lapsed = select(sites.c.id).where(sites.c.judge_again_at <= now, _WATCHING, sites.c.lease_owner.is_(None))
    ids = list(connection.scalars(lapsed.limit(1000)))
    if ids:
        values = {"judge_again_at": None, "judged_by": None, "next_check_at": now}
        connection.execute(update(sites).where(sites.c.id.in_(ids)).values(values))
    return ids


def _found(connection: Connection, query: Select[Any]) -> list[LeasedSite]:
    return list(map(LeasedSite._make, connection.execute(query).all()))


def _take(connection: Connection, leased: list[LeasedSite], lease: Lease) -> list[LeasedSite]:
    for chunk in chunks(leased):
        take = update(sites).values(lease_owner=lease.owner, revision=sites.c.revision + 1)
        watched = [site.id for site in chunk if site.state == State.WATCHING]
        connection.execute(take.where(one_of(sites.c.id, watched)).values(next_check_at=lease.until))
        if len(watched) < len(chunk):
            connection.execute(take.where(sites.c.id.in_({site.id for site in chunk} - set(watched))))
    return leased


def still_held(connection: Connection, leased: Iterable[LeasedSite]) -> set[tuple[int, int]]:
    """The id and revision that each of these sites has now, locked until the transaction ends."""
    held: set[tuple[int, int]] = set()
    for chunk in chunks(sorted(site.id for site in leased)):
        query = select(sites.c.id, sites.c.revision).where(
            one_of(sites.c.id, chunk), sites.c.lease_owner.is_not(None)
        )
        held.update(
            (id_, revision)
            for id_, revision in connection.execute(query.order_by(sites.c.id).with_for_update())
        )
    return held


def finish(connection: Connection, rows: Sequence[dict[str, Any]]) -> None:
    """Each row has `site` and the same columns as the others."""
    if rows:
        connection.execute(_FINISH.values(lease_owner=None), rows)


def put_back(connection: Connection, leased: Sequence[LeasedSite], now: datetime) -> None:
    """Unchecked, with the lane and address that each lease now names. Healthy ones keep their place."""
    held = still_held(connection, leased)
    first = select(func.min(sites.c.next_check_at)).where(sites.c.lane == int(Lane.HEALTHY))
    front = min(connection.scalar(first) or now, now)
    rows = [
        {"site": site.id, "lane": int(site.lane), "address": site.address}
        | {"next_check_at": front if site.lane == Lane.HEALTHY else now}
        for site in leased
        if (site.id, site.revision) in held
    ]
    finish(connection, rows)


def extend_spans(connection: Connection, rows: Sequence[dict[str, Any]]) -> None:
    """Each row has `span`, `last_seen` and `grace_seconds`."""
    if rows:
        connection.execute(_EXTEND, rows)


def release(connection: Connection, owner: str, now: datetime) -> None:
    held = update(sites).where(sites.c.lease_owner == owner).values(lease_owner=None)
    connection.execute(held.where(_WATCHING).values(next_check_at=now))
    connection.execute(held)


def wanted(connection: Connection, tags: Collection[str], due_at: datetime | None) -> list[int]:
    """The ids of a pass, healthy sites first."""
    query = select(sites.c.id).where(sites.c.lane.in_(_LANES), sites.c.next_check_at.is_not(None))
    if tags:
        query = query.where(tagged(tags))
    if due_at:
        query = query.where(sites.c.next_check_at <= due_at)
    return list(connection.scalars(query.order_by(sites.c.lane, sites.c.id)))


def existing(connection: Connection, ids: Collection[int]) -> list[int]:
    query = select(sites.c.id).where(sites.c.state != State.REMOVED.value)
    return [id_ for chunk in chunks(ids) for id_ in connection.scalars(query.where(sites.c.id.in_(chunk)))]


def make_due(connection: Connection, ids: Iterable[int], now: datetime) -> None:
    for chunk in chunks(ids):
        connection.execute(
            update(sites)
            .where(sites.c.id.in_(chunk), *_IDLE, sites.c.next_check_at > now)
            .values(next_check_at=now)
        )


def planned_after(connection: Connection, latest: datetime, limit: int) -> list[tuple[int, str]]:
    """The id and origin of healthy, unleased sites that follow the default interval and are due later."""
    query = select(sites.c.id, sites.c.origin).where(text(FOLLOWS_DEFAULT), sites.c.next_check_at > latest)
    return list(connection.execute(query.limit(limit)))


def bring_forward(connection: Connection, moments: Mapping[int, datetime]) -> None:
    """By site id. Passes over any site that has been leased or edited since `planned_after` gave it."""
    at = bindparam("at", type_=sites.c.next_check_at.type)
    statement = _FINISH.where(text(FOLLOWS_DEFAULT), sites.c.next_check_at > at).values(next_check_at=at)
    connection.execute(statement, [{"site": id_, "at": moments[id_]} for id_ in sorted(moments)])


def siblings(
    connection: Connection,
    version_ids: Collection[int],
    addresses: Collection[str],
    unchecked_since: datetime,
    limit: int,
) -> list[int]:
    """Healthy sites that serve the body of one of these versions, or have one of these addresses."""
    their_bodies = select(versions.c.body_id).where(one_of(versions.c.id, version_ids)).correlate(None)
    same_body = select(versions.c.id).where(versions.c.body_id.in_(their_bodies))
    query = select(sites.c.id).where(
        or_(sites.c.version_id.in_(same_body), sites.c.address.in_(addresses)),
        sites.c.last_checked_at < unchecked_since,
        sites.c.memory.is_(None),
        *_IDLE,
    )
    return list(connection.scalars(query.limit(limit)))


def overdue(
    connection: Connection, lanes: Collection[Lane], default_every: int, now: datetime
) -> tuple[int, datetime | None]:
    """How many sites have missed a whole turn, and when the longest-waiting site was due."""
    turn = _turn(default_every, 1.1)
    missed = type_coerce(sites.c.next_check_at, BigInteger) + turn < microseconds(now) - 5_000_000
    query = select(func.count().filter(missed), func.min(sites.c.next_check_at))
    due = (sites.c.lane.in_([int(lane) for lane in lanes]), sites.c.next_check_at <= now)
    return connection.execute(query.where(*due)).one()


def count_held(connection: Connection, owners: Collection[str], ending: tuple[datetime, datetime]) -> int:
    """Sites under a lease of one of these processes that ends between those moments."""
    held = (sites.c.lane.in_(_LANES), sites.c.next_check_at.between(*ending), sites.c.lease_owner.in_(owners))
    return connection.execute(select(func.count()).where(*held)).scalar_one() if owners else 0
