"""What falls due with time rather than with a check: reminders, and alerts about the monitor itself."""

from collections.abc import Container, Sequence
from datetime import datetime, timedelta

from sqlalchemy import Connection

from watcher.alerts import about_monitor
from watcher.judge.judge import (
    Judgement,
    SiteState,
    Unexplained,
    is_confirmed,
    judge,
)
from watcher.judge.pages import Part
from watcher.judge.recent_checks import RecentChecks
from watcher.model.alerts import OpenAlert
from watcher.model.comparison import Expect
from watcher.model.events import Event
from watcher.model.problems import Ending
from watcher.model.sites import EVERYTHING, State
from watcher.monitor import health, routing
from watcher.monitor.record import AlertSubject, record, remind
from watcher.settings.values import Settings
from watcher.store import (
    alerts,
    channels,
    damage,
    deep,
    deliveries,
    mutes,
    network_failures,
    processes,
    schedule,
    sites,
)
from watcher.store.network_failures import UnreachableSite

_REMINDERS_AT_ONCE = 2000


def housekeeping(
    connection: Connection, settings: Settings, now: datetime, *, daemon: bool
) -> tuple[list[Event], list[int]]:
    """The events that came of it, and the ids of sites that it has made due."""
    # First, since the end of a mute brings reminders forward.
    awaited = routing.route(connection, settings, now)
    published, recheck = _settle_network(connection, now, can_ask_others=daemon)
    lapsed = schedule.judge_lapsed(connection, now)
    if settings.can_send:
        published += _remind(connection, set(lapsed), now)
    if settings.channels:
        published += _report_channels(connection, settings, now)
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


def _report_channels(connection: Connection, settings: Settings, now: datetime) -> list[Event]:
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


_CONTROL_SITES = 4
_CANDIDATES = 1000


def _settle_network(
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
