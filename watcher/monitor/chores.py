"""What falls due with time rather than with a check: reminders, and alerts about the monitor itself."""

from dataclasses import dataclass, field
from datetime import datetime, timedelta

from sqlalchemy import Connection

from watcher.lifecycle import own
from watcher.lifecycle.conditions import reminder
from watcher.model.events import Event
from watcher.model.report import Expect
from watcher.model.sites import State
from watcher.monitor import health, network, routing
from watcher.monitor.alerting import About, publish
from watcher.origins import short_name
from watcher.settings.values import Settings
from watcher.store import alerts, mutes, sites

_REMINDERS_AT_ONCE = 2000


@dataclass
class Done:
    events: list[Event] = field(default_factory=list)
    recheck: list[int] = field(default_factory=list)  # ids of sites that are now due


def do_chores(connection: Connection, settings: Settings, now: datetime, *, daemon: bool) -> Done:
    routing.route(connection, settings, now)  # first, since the end of a mute brings reminders forward
    done = Done(*network.settle(connection, now, can_ask_others=daemon))
    if settings.can_send:
        done.events += _remind(connection, now)
    if settings.channels:
        done.events += _report_channels(connection, settings, now)
    if done.events:
        routing.route(connection, settings, now)
    return done


def _remind(connection: Connection, now: datetime) -> list[Event]:
    due = alerts.reminders_due(connection, now, _REMINDERS_AT_ONCE)
    if not due:
        return []
    known = sites.by_id(connection, {site_id for site_id, _ in due if site_id})
    muted = mutes.covered(known.values(), mutes.active(connection, now))
    published: list[Event] = []
    for site_id, condition in due:
        site = known.get(site_id or 0)
        # A reminder that we are offline could only arrive once we are not.
        if site is None or site.expect == Expect.ANY:
            alerts.remind(connection, [condition.id], None)
        elif site.state != State.WATCHING or site.id in muted:
            alerts.remind(connection, [condition.id], now + timedelta(days=1))
        else:
            about = About(site.id, site.origin, site.expect)
            published += publish(connection, about, [reminder(condition, short_name(site.origin))], now)
    return published


def _report_channels(connection: Connection, settings: Settings, now: datetime) -> list[Event]:
    conditions = alerts.own_conditions(connection)
    if own.find(conditions, own.OFFLINE):
        return []  # then no channel is to blame
    troubled = {each.name: each for each in health.troubled_channels(connection, settings, now)}
    decisions = [
        own.channel_broken(name, each.error or "", each.failing_since or now)
        for name, each in troubled.items()
        if each.broken and not own.find(conditions, own.channel_key(name))
    ]
    still = {own.channel_key(name) for name in troubled}
    decisions += [own.channel_mended(each, now) for each in conditions if each.problems[0].key not in still]
    return publish(connection, About(command="watcher channels"), decisions, now)
