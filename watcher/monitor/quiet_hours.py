"""Holds a channel's deliveries through its quiet hours.

It is decided when they are about to go out, so that it also covers retries and follows changed settings.
"""

from collections.abc import Sequence
from datetime import datetime

from sqlalchemy import Connection

from watcher.alerts.local_time import last_quiet_end, quiet_until
from watcher.model.alerts import Delivery
from watcher.model.comparison import Severity
from watcher.settings.values import Hours, Settings
from watcher.store import deliveries, events


def free_to_go(connection: Connection, channel: str, hours: Hours, now: datetime) -> list[Delivery]:
    """What waits for the channel, oldest first, without what its quiet hours hold."""
    waiting, until = deliveries.waiting(connection, channel), quiet_until(hours, now)
    passing = {each.id for each in waiting}
    if until:
        passing = _urgent(connection, waiting) | _waited_out(connection, waiting, last_quiet_end(hours, now))
        early = (each for each in waiting if each.held or each.next_attempt_at <= now or not each.digest)
        held = [each.id for each in early if each.id not in passing and each.next_attempt_at != until]
        deliveries.hold(connection, held, until)
    if freed := [each.id for each in waiting if each.id in passing and each.is_held_at(now)]:
        deliveries.hold(connection, freed, now)
        waiting = deliveries.waiting(connection, channel)
    return [each for each in waiting if each.id in passing]


def review(connection: Connection, settings: Settings, now: datetime) -> None:
    """For settings that may have changed since something was held."""
    for name in deliveries.holding_channels(connection):
        if channel := settings.channel(name):
            free_to_go(connection, name, settings.hours(channel), now)


def _urgent(connection: Connection, waiting: Sequence[Delivery]) -> set[int]:
    """Critical alerts, with the earlier news that they overtake, which would mislead if it came later."""
    news = [each for each in waiting if not each.digest]
    critical = [each.id for each in news if each.severity == Severity.CRITICAL]
    if not critical:
        return set()
    carried = {
        id_: each[0] for id_, each in events.carried_by(connection, (each.id for each in news)).items()
    }
    last = {alert: id_ for id_ in critical for alert in (carried[id_].alert_id, *carried[id_].resolves)}
    urgent = {each.id for each in news if each.id <= last.get(carried[each.id].alert_id, 0)}
    begun = {each.message_id for each in news if each.id in urgent and each.message_id}
    return urgent | {each.id for each in news if each.message_id in begun}


def _waited_out(connection: Connection, waiting: Sequence[Delivery], last_end: datetime) -> set[int]:
    """What was due when the last quiet hours ended, as where cron runs only at night.

    Later news of the same alerts goes with it, or it would tell of a problem that is over.
    """
    overdue = {each.id for each in waiting if each.queued_at <= last_end}
    if not overdue:
        return overdue
    news = events.carried_by(connection, (each.id for each in waiting if not each.digest))
    alert_ids: set[int | None] = set()
    for id_, (event, _, _) in sorted(news.items()):
        if id_ in overdue or alert_ids.intersection((event.alert_id, *event.resolves)):
            overdue.add(id_)
            alert_ids.add(event.alert_id)
    return overdue
