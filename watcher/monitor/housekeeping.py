"""What falls due with time rather than with a check: reminders, and alerts about the monitor itself."""

from collections.abc import Container
from datetime import datetime, timedelta

from sqlalchemy import Connection

from watcher.judge.pages import Part
from watcher.model.alerts import OpenAlert
from watcher.model.comparison import Expect
from watcher.model.events import Event
from watcher.model.sites import EVERYTHING, State
from watcher.monitor import health, routing
from watcher.settings.values import Settings
from watcher.store import (
    alerts,
    damage,
    deep,
    mutes,
    network_failures,
    schedule,
    sites,
)

_REMINDERS_AT_ONCE = 2000


def housekeeping(
    connection: Connection, settings: Settings, now: datetime, *, daemon: bool
) -> tuple[list[Event], list[int]]:
    """The events that came of it, and the ids of sites that it has made due."""
    # First, since the end of a mute brings reminders forward.
    awaited = routing.route(connection, settings, now)
    published: list[Event] = []
    recheck: list[int] = []
    # The judge and the wording are loaded only when there is work for them: cron comes every minute.
    own = alerts.own_conditions(connection)
    if own or network_failures.any_left(connection):
        from watcher.monitor.own_faults import settle_network

        published, recheck = settle_network(connection, now, can_ask_others=daemon)
    lapsed = schedule.judge_lapsed(connection, now)
    if settings.can_send:
        published += _remind(connection, set(lapsed), now)
    if settings.channels and (own or health.troubled_channels(connection, settings, now)):
        from watcher.monitor.own_faults import report_channels

        published += report_channels(connection, settings, now)
    return published, [
        *recheck,
        *awaited,
        *damage.due_for_mending(connection, now),
        *lapsed,
    ]


def _remind(connection: Connection, lapsed: Container[int], now: datetime) -> list[Event]:
    due = alerts.reminders_due(connection, now, _REMINDERS_AT_ONCE)
    if not due:
        return []
    from watcher.monitor.record import AlertSubject, remind

    known = sites.by_id(connection, {site_id for site_id, _ in due if site_id})
    muted = mutes.covered(known.values(), mutes.active(connection, EVERYTHING, now))
    published: list[Event] = []
    for site_id, condition in due:
        site = known.get(site_id or 0)
        # A reminder that we are offline could only arrive once we are not.
        if site is None or site.expect == Expect.ANY:
            alerts.remind(connection, [condition.id], None)
        elif site.state != State.WATCHING or site.id in muted:
            alerts.remind(connection, [condition.id], now + timedelta(days=1))
        elif site.id in lapsed:  # it is about to be judged again, which may end the alert
            alerts.remind(connection, [condition.id], now + timedelta(minutes=10))
        elif (part := _part_of(condition)) and deep.is_ready(connection, site.id, part):
            deep.make_due(connection, site.id, part, now)  # which reminds, unless it finds it mended
        else:
            published += remind(connection, AlertSubject(site.id, site.origin, site.expect), condition, now)
    return published


def _part_of(condition: OpenAlert) -> Part | None:
    return next((part for part in Part if condition.holds(part.kinds)), None)
