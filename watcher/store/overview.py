"""Totals and short lists for the dashboard. Unfiltered, none of them reads a row for every site."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from datetime import datetime
from functools import partial
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, TextClause, func, select, text

from watcher.model.checks import Lane
from watcher.model.comparison import Severity
from watcher.model.history import ChangeSummary
from watcher.model.sites import Scope, State
from watcher.store import problems
from watcher.store.alerts import OPEN
from watcher.store.columns import chunks
from watcher.store.sites import IMPORTED, SiteFilter
from watcher.store.tables import (
    STOPPED,
    UNKNOWN,
    alerts,
    approvals,
    site_tags,
    sites,
    spans,
    versions,
)

_MOST_READ = 10_000


class SiteCounts(NamedTuple):
    sites: int  # watched or paused
    paused: int
    stopped: int  # once watched, and not among `sites`
    troubled: dict[Severity, int]  # by the worst open condition, paused or not
    paused_with_problems: int
    imported: int  # history only, and not among `sites`
    unknown: int  # watched, with nothing open, but never heard from or out of our reach

    @property
    def with_problems(self) -> int:
        return sum(self.troubled.values())

    @property
    def only_history(self) -> bool:
        return self.imported > 0 and not self.sites

    @property
    def well(self) -> int:
        return self.sites - self.paused - self.with_problems + self.paused_with_problems - self.unknown


def site_counts(connection: Connection, which: SiteFilter) -> SiteCounts:
    count = partial(_count, connection, which)
    removed = count(sites.c.state == State.REMOVED.value)
    stopped = count(text(STOPPED)) if removed else 0
    troubled = select(sites.c.severity, func.count()).where(
        *replace(which, problems=True, paused=True).clauses()
    )
    return SiteCounts(
        _count_members(connection, which) - removed,
        count(sites.c.state == State.PAUSED.value),
        stopped,
        dict(connection.execute(troubled.group_by(sites.c.severity)).all()),
        count(sites.c.state == State.PAUSED.value, sites.c.condition.is_not(None)),
        removed - stopped,
        count(text(UNKNOWN)),
    )


def _count(connection: Connection, which: SiteFilter, *clauses: ColumnElement[bool] | TextClause) -> int:
    query = select(func.count()).select_from(sites).where(*clauses, *which.membership())
    return connection.execute(query).scalar_one()


def _count_members(connection: Connection, which: SiteFilter) -> int:
    """Reads none of their rows: SQLite counts a table from its page headers, and tags in their index."""
    if which.any_of is None or which.named:
        return _count(connection, which)
    counted = func.count() if len(which.any_of) == 1 else func.count(site_tags.c.site_id.distinct())
    return connection.execute(select(counted).where(site_tags.c.tag.in_(which.any_of))).scalar_one()


def first_tags(connection: Connection, scope: Scope, limit: int) -> list[str]:
    """Hops through the index from one tag to the next, where DISTINCT would read every site's."""
    if scope.tags is not None:
        return [tag for tag in sorted(scope.tags) if has_tag(connection, tag)][:limit]
    hop = select(func.min(site_tags.c.tag).label("tag")).cte("hop", recursive=True)
    following = select(func.min(site_tags.c.tag)).where(site_tags.c.tag > hop.c.tag).scalar_subquery()
    hops = hop.union_all(select(following).where(hop.c.tag.is_not(None)))
    return list(connection.scalars(select(hops.c.tag).where(hops.c.tag.is_not(None)).limit(limit)))


def open_by_tag(connection: Connection, which: SiteFilter) -> dict[tuple[str, Severity], int]:
    """Open alerts of watched sites, each under every tag of its site, or under the empty one."""
    tag = site_tags.c.tag
    query = (
        select(tag, alerts.c.severity, func.count())
        .join_from(alerts, sites, alerts.c.site_id == sites.c.id)
        .outerjoin(site_tags, site_tags.c.site_id == sites.c.id)
        .where(OPEN, sites.c.state == State.WATCHING.value, *which.membership())
        .group_by(tag, alerts.c.severity)
    )
    rows = connection.execute(query)
    return {(name or "", severity): count for name, severity, count in rows if which.scope.has_tag(name)}


def has_tag(connection: Connection, tag: str) -> bool:
    return connection.scalar(select(site_tags.c.site_id).where(site_tags.c.tag == tag).limit(1)) is not None


def earliest_due(connection: Connection) -> datetime | None:
    first = select(func.min(sites.c.next_check_at))
    lanes = (first.where(sites.c.lane == int(lane)).scalar_subquery() for lane in Lane)
    return min(filter(None, connection.execute(select(*lanes)).one()), default=None)


def acknowledged(connection: Connection, alert_ids: Collection[int]) -> set[int]:
    query = select(alerts.c.id).where(alerts.c.id.in_(alert_ids), alerts.c.acknowledged_at.is_not(None))
    return set(connection.scalars(query))


def changes(
    connection: Connection,
    which: SiteFilter,
    since: datetime | None = None,
    *,
    limit: int | None,
    offset: int = 0,
) -> list[ChangeSummary]:
    """Newest first."""
    ends = select(spans.c.last_seen).where(spans.c.id == sites.c.span_id, IMPORTED).scalar_subquery()
    query = (
        select(sites.c.id, sites.c.origin, *versions.c["number", "first_seen", "severity", "summary"], ends)
        .join_from(versions, sites, versions.c.site_id == sites.c.id)
        .where(*_change_clauses(which, since))
        .order_by(versions.c.first_seen.desc(), versions.c.id.desc())
    )
    rows = connection.execute(query.limit(limit).offset(offset or None)).all()
    return [each for chunk in chunks(rows) for each in _with_settled(connection, chunk)]


def _with_settled(connection: Connection, rows: Sequence[Any]) -> Iterator[ChangeSummary]:
    ids = {row.id for row in rows}
    given = select(*approvals.c["site_id", "version"]).where(
        approvals.c.site_id.in_(ids), ~approvals.c.partial
    )
    approved = {(site_id, version) for site_id, version in connection.execute(given)}
    repairs = problems.repairs(connection, ids)
    for row in rows:
        change, which = ChangeSummary(*row[1:]), (row.id, row.number)
        if which in approved:
            yield replace(change, settled="approved")
        else:
            yield replace(change, settled="repair") if which in repairs else change


def count_changes(connection: Connection, which: SiteFilter, since: datetime | None = None) -> int:
    query = select(func.count()).join_from(versions, sites, versions.c.site_id == sites.c.id)
    return connection.execute(query.where(*_change_clauses(which, since))).scalar_one()


def number_after(connection: Connection, site_id: int, number: int, first_seen: datetime) -> int | None:
    """Of the version that came next in time."""
    seen = versions.c.first_seen
    later = (seen > first_seen) | (versions.c.number > number)
    query = select(versions.c.number).where(versions.c.site_id == site_id, seen >= first_seen, later)
    return connection.execute(query.order_by(seen, versions.c.number).limit(1)).scalar()


def _change_clauses(which: SiteFilter, since: datetime | None) -> list[ColumnElement[bool]]:
    """Also of the sites that are no longer watched."""
    return [
        versions.c.summary.is_not(None),
        *which.membership(),
        *([versions.c.first_seen >= since] if since else []),
    ]


def last_check_and_earliest_due(
    connection: Connection, which: SiteFilter, site_count: int
) -> tuple[datetime | None, datetime | None]:
    """No index has the checks. So of very many sites, it reads only those that are due last."""
    if site_count <= _MOST_READ:
        query = select(func.max(sites.c.last_checked_at), func.min(sites.c.next_check_at))
        last, due = connection.execute(query.where(*replace(which, widely_tagged=False).clauses())).one()
        return last, due
    times = select(sites.c.last_checked_at, sites.c.next_check_at).where(*which.membership())
    rows = [
        row
        for lane in Lane
        for order in (sites.c.next_check_at, sites.c.next_check_at.desc())
        for row in connection.execute(
            times.where(sites.c.lane == int(lane), sites.c.next_check_at.is_not(None))
            .order_by(order)
            .limit(100)
        )
    ]
    checks = (row.last_checked_at for row in rows if row.last_checked_at)
    return max(checks, default=None), min((row.next_check_at for row in rows), default=None)
