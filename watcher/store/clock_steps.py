"""Times that lie in the future, because a clock was ahead or has been set back. None may hold up any work."""

from datetime import datetime, timedelta

from sqlalchemy import (
    BigInteger,
    ColumnElement,
    Connection,
    bindparam,
    case,
    cast,
    delete,
    func,
    literal,
    select,
    type_coerce,
    update,
)

from watcher.alerts import dispatch, pacing
from watcher.alerts.pacing import ACKNOWLEDGED_REMINDERS, REMINDERS
from watcher.model.alerts import DeliveryState
from watcher.store.columns import Moment, chunks, microseconds
from watcher.store.deliveries import KEPT
from watcher.store.tables import (
    alerts,
    channels,
    deep_checks,
    deliveries,
    moments,
    mutes,
    problems,
    sites,
    spans,
    versions,
)

_HOUR = 3600  # the longest that a Retry-After or a page check's lease lasts
_LONGEST_QUIET = timedelta(hours=25)
_BRIEF = timedelta(days=1)


def count_sites_ahead(connection: Connection, default_every: int | None, now: datetime) -> int:
    return connection.execute(select(func.count()).where(_is_ahead(default_every, now))).scalar_one()


def pull_back(connection: Connection, default_every: int | None, deep_every: int, now: datetime) -> int:
    """Gives the number of sites that are due now for it.

    Without `default_every`, the plans of the sites that follow it are left to the daemon, which spreads them.
    """
    limit = now + pacing.CLOCK_TOLERANCE
    ids = list(connection.scalars(select(sites.c.id).where(_is_ahead(default_every, now))))
    earlier = {
        name: _at_most(sites.c[name], now) for name in ("last_checked_at", "last_well_at", "doubted_since")
    }
    for chunk in chunks(ids):
        due = case((sites.c.next_check_at.is_not(None), literal(now, Moment)))
        connection.execute(update(sites).where(sites.c.id.in_(chunk)).values(next_check_at=due, **earlier))
        idle = deep_checks.c.site_id.in_(chunk), deep_checks.c.lease_owner.is_(None)
        connection.execute(update(deep_checks).where(*idle).values(next_at=now))
        _pull_back_history(connection, chunk, now)
    late = deep_checks.c.next_at > limit + timedelta(seconds=max(deep_every, _HOUR))
    connection.execute(update(deep_checks).where(late).values(next_at=now))
    connection.execute(delete(moments).where(moments.c.at > limit))
    _pull_back_alerts(connection, now, limit)
    return len(ids)


def _is_ahead(default_every: int | None, now: datetime) -> ColumnElement[bool]:
    limit = now + pacing.CLOCK_TOLERANCE
    every = cast(
        func.coalesce(sites.c.every_seconds, bindparam("every", default_every, BigInteger)), BigInteger
    )
    too_late = (
        type_coerce(sites.c.next_check_at, BigInteger) > microseconds(limit) + (every + _HOUR) * 1_000_000
    )
    return sites.c.lease_owner.is_(None) & ((sites.c.last_checked_at > limit) | too_late)


def _pull_back_history(connection: Connection, site_ids: list[int], now: datetime) -> None:
    """Only a brief run of checks that lies wholly ahead. With more, the clock may be what is wrong now."""
    ahead = select(spans.c.site_id, func.min(spans.c.first_seen), func.max(spans.c.last_seen))
    ahead = ahead.where(spans.c.site_id.in_(site_ids), spans.c.last_seen > now).group_by(spans.c.site_id)
    brief = [id_ for id_, first, last in connection.execute(ahead) if now < first and last - first < _BRIEF]
    for table, names in ((spans, ("first_seen", "last_seen")), (versions, ("first_seen",))):
        late = update(table).where(table.c.site_id.in_(brief), table.c.first_seen > now)
        connection.execute(late.values(dict.fromkeys(names, now)))


def _pull_back_alerts(connection: Connection, now: datetime, limit: datetime) -> None:
    still_open = update(alerts).where(alerts.c.open)
    connection.execute(still_open.where(alerts.c.since > limit).values(since=now))
    held = problems.c.alert_id.in_(select(alerts.c.id).where(alerts.c.open))
    connection.execute(update(problems).where(held, problems.c.since > limit).values(since=now))
    for acknowledged, pace in ((False, REMINDERS), (True, ACKNOWLEDGED_REMINDERS)):
        for severity, every in pace.items():
            late = still_open.where(alerts.c.severity == severity, alerts.c.remind_at > limit + every)
            late = late.where(alerts.c.acknowledged_at.is_not(None) == acknowledged)
            connection.execute(late.values(remind_at=now + every))

    latest_try = limit + timedelta(seconds=dispatch.LONGEST_BACK_OFF)
    ahead = (deliveries.c.event_at > limit) | (
        ~KEPT & ((deliveries.c.queued_at > limit) | (deliveries.c.next_attempt_at > latest_try))
    )
    ahead |= deliveries.c.held & (deliveries.c.next_attempt_at > limit + _LONGEST_QUIET)
    waiting = update(deliveries).where(deliveries.c.state == DeliveryState.WAITING.value, ahead)
    connection.execute(
        waiting.values(event_at=_at_most(deliveries.c.event_at, now), queued_at=now, next_attempt_at=now)
    )
    failed = update(channels).where((channels.c.failed_at > limit) | (channels.c.hold_until > latest_try))
    since = _at_most(channels.c.failing_since, now)
    connection.execute(failed.values(hold_until=None, failed_at=now, failing_since=since))
    connection.execute(update(channels).where(channels.c.last_sent_at > limit).values(last_sent_at=now))

    length = type_coerce(mutes.c.until, BigInteger) - type_coerce(mutes.c.since, BigInteger)
    connection.execute(
        update(mutes).where(mutes.c.since > limit).values(since=now, until=length + microseconds(now))
    )


def _at_most(column: ColumnElement[datetime], now: datetime) -> ColumnElement[datetime]:
    return case((column > now, literal(now, Moment)), else_=column)
