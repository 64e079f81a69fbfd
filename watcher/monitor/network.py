"""Whether sites that cannot be reached are down, or our own network is."""

from collections.abc import Sequence
from datetime import datetime

from sqlalchemy import Connection

from watcher.lifecycle import own
from watcher.lifecycle.decide import State, confirm_failure, is_confirmed
from watcher.lifecycle.memory import Memory
from watcher.model.events import Event
from watcher.monitor.alerting import About, publish
from watcher.origins import short_name
from watcher.store import alerts, channels, deliveries, doubts, processes, schedule, sites
from watcher.store.doubts import Doubted

_WITNESSES = 4
_CANDIDATES = 1000


def settle(connection: Connection, now: datetime, *, can_ask_others: bool) -> tuple[list[Event], list[int]]:
    """The events that came of it, and the sites to look at before more can be said."""
    offline = own.find(alerts.own_conditions(connection), own.OFFLINE)
    seen_at = processes.moment(connection, processes.NETWORK_SEEN)
    if offline and doubts.any_left(connection) and not (seen_at and seen_at > offline.since):
        return [], []
    events = []
    if offline:
        events += publish(connection, About(), [own.online(offline, now)], now)
        # The channels were not to blame for failing meanwhile, and need not sit out their back-off.
        channels.note(connection, None, failing_since=None)
        deliveries.hurry(connection, None, now)

    doubted = doubts.listed(connection)
    conditions = alerts.conditions_of(connection, (each.id for each in doubted))
    states = {
        each.id: State(
            short_name(each.origin), memory=Memory.from_dict(each.memory), conditions=conditions[each.id]
        )
        for each in doubted
    }
    cleared = {each.id for each in doubted if seen_at and seen_at > each.doubted_since}
    # The network may have come back since they failed, so they get one more look rather than an alert.
    recheck = [site_id for site_id in cleared if is_confirmed(states[site_id])]
    doubts.clear(connection, cleared)
    schedule.make_due(connection, recheck, now)

    left = [each for each in doubted if each.id not in cleared]
    confirmed = [each for each in left if is_confirmed(states[each.id])]
    if not confirmed:
        return events, recheck
    several = len({own.owner_of(each.origin) for each in left}) > 1
    if (several or can_ask_others) and (witnesses := _witnesses(connection, left)):
        schedule.make_due(connection, witnesses, now)
        return events, [*recheck, *witnesses]
    if several:
        decision = own.offline([each.origin for each in left], min(each.doubted_since for each in left))
        return [*events, *publish(connection, About(), [decision], now)], recheck
    return [*events, *_blame(connection, confirmed, states, now)], recheck


def _witnesses(connection: Connection, failing: Sequence[Doubted]) -> list[int]:
    """Sites of other owners on other servers, whose own turn may be minutes away."""
    owners = {own.owner_of(each.origin) for each in failing}
    servers = {each.address or own.owner_of(each.origin) for each in failing}
    if min(len(owners), len(servers)) > _WITNESSES:
        return []  # so many do not fail together by chance
    found = {
        address or origin: site_id
        for site_id, origin, address in doubts.witnesses(connection, _CANDIDATES)
        if own.owner_of(origin) not in owners and address not in servers
    }
    return list(found.values())[:_WITNESSES]


def _blame(
    connection: Connection, confirmed: Sequence[Doubted], states: dict[int, State], now: datetime
) -> list[Event]:
    known = sites.by_id(connection, (each.id for each in confirmed))
    events = []
    for each in confirmed:
        about = About(each.id, each.origin, known[each.id].expect, each.last_well_at)
        events += publish(
            connection, about, confirm_failure(states[each.id], now, network_in_doubt=True), now
        )
    doubts.clear(connection, known)
    alerts.note_worst(connection, known)
    return events
