"""Alerts about the monitor itself: a channel that is broken, and a network that is down."""

from collections.abc import Sequence
from datetime import datetime

from sqlalchemy import Connection

from watcher.alerts import about_monitor
from watcher.judge.judge import (
    Judgement,
    SiteState,
    Unexplained,
    is_confirmed,
    judge,
)
from watcher.judge.recent_checks import RecentChecks
from watcher.model.events import Event
from watcher.model.problems import Ending
from watcher.model.sites import EVERYTHING
from watcher.monitor import health
from watcher.monitor.record import AlertSubject, record
from watcher.settings.values import Settings
from watcher.store import (
    alerts,
    channels,
    deliveries,
    mutes,
    network_failures,
    processes,
    schedule,
    sites,
)
from watcher.store.network_failures import UnreachableSite

_CONTROL_SITES = 4
_CANDIDATES = 1000


def report_channels(connection: Connection, settings: Settings, now: datetime) -> list[Event]:
    conditions = alerts.own_conditions(connection)
    if about_monitor.find(conditions, about_monitor.OFFLINE):
        return []  # then no channel is to blame
    failing = {each.name: each for each in health.troubled_channels(connection, settings, now)}
    told = {each.key.subject: each.key for one in conditions for each in one.problems}
    judgements = [
        Judgement([about_monitor.channel_broken(name, each.error or "")], since=each.failing_since)
        for name, each in failing.items()
        if each.broken and name not in told
    ]
    judgements += [Judgement(ended={key: Ending.MENDED}) for name, key in told.items() if name not in failing]
    return [
        event for each in judgements for event in record(connection, AlertSubject(), conditions, each, now)
    ]


def settle_network(
    connection: Connection, now: datetime, *, can_ask_others: bool
) -> tuple[list[Event], list[int]]:
    """Whether unreachable sites are down, or our own network is. Also gives the sites to check first."""
    offline = about_monitor.find(alerts.own_conditions(connection), about_monitor.OFFLINE)
    seen_at = processes.moment(connection, processes.NETWORK_SEEN)
    if offline and network_failures.any_left(connection) and not (seen_at and seen_at > offline.since):
        return [], []
    events = []
    if offline:
        online = Judgement(ended={offline.problems[0].key: Ending.MENDED})
        events += record(connection, AlertSubject(), [offline], online, now)
        # The channels were not to blame for failing meanwhile, and need not sit out their back-off.
        channels.note(connection, None, failing_since=None)
        deliveries.hurry(connection, None, now)

    unreachable = network_failures.listed(connection)
    conditions = alerts.conditions_of(connection, (each.id for each in unreachable))
    states = {
        each.id: SiteState(conditions[each.id], memory=RecentChecks.from_dict(each.memory))
        for each in unreachable
    }
    cleared = {each.id for each in unreachable if seen_at and seen_at > each.doubted_since}
    # The network may have come back since they failed, so they get one more check rather than an alert.
    recheck = [site_id for site_id in cleared if is_confirmed(states[site_id])]
    network_failures.clear(connection, cleared)
    schedule.make_due(connection, recheck, now)

    left = [each for each in unreachable if each.id not in cleared]
    confirmed = [each for each in left if is_confirmed(states[each.id])]
    if not confirmed:
        return events, recheck
    # A muted site is expected to fail, so it is no sign that our network has.
    known = sites.by_id(connection, (each.id for each in left))
    muted = mutes.covered(known.values(), mutes.active(connection, EVERYTHING, now))
    if expected := [each for each in confirmed if each.id in muted]:
        events += _raise_outages(connection, expected, states, now)
    left, confirmed = ([each for each in some if each.id not in muted] for some in (left, confirmed))
    if not confirmed:
        return events, recheck

    several = len({about_monitor.owner_of(each.origin) for each in left}) > 1
    if (several or can_ask_others) and (control_sites := _control_sites(connection, left)):
        schedule.make_due(connection, control_sites, now)
        return events, [*recheck, *control_sites]
    if several:
        problem = about_monitor.offline([each.origin for each in left])
        judgement = Judgement([problem], since=min(each.doubted_since for each in left))
        return [*events, *record(connection, AlertSubject(), (), judgement, now)], recheck
    return [*events, *_raise_outages(connection, confirmed, states, now)], recheck


def _control_sites(connection: Connection, failing: Sequence[UnreachableSite]) -> list[int]:
    """Sites of other owners on other servers, whose own turn may be minutes away."""
    owners = {about_monitor.owner_of(each.origin) for each in failing}
    servers = {each.address or about_monitor.owner_of(each.origin) for each in failing}
    if min(len(owners), len(servers)) > _CONTROL_SITES:
        return []  # so many do not fail together by chance
    found = {
        address or origin: site_id
        for site_id, origin, address in network_failures.control_sites(connection, _CANDIDATES)
        if about_monitor.owner_of(origin) not in owners and address not in servers
    }
    return list(found.values())[:_CONTROL_SITES]


def _raise_outages(
    connection: Connection, confirmed: Sequence[UnreachableSite], states: dict[int, SiteState], now: datetime
) -> list[Event]:
    known = sites.by_id(connection, (each.id for each in confirmed))
    events = []
    for each in confirmed:
        subject = AlertSubject(each.id, each.origin, known[each.id].expect, each.last_well_at)
        state = states[each.id]
        events += record(connection, subject, state.conditions, judge(state, Unexplained(), now), now)
    network_failures.clear(connection, known)
    return events
