"""From an event to a delivery for each channel that should hear of it."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from datetime import datetime
from typing import Any

from sqlalchemy import Connection

from watcher.alerts import about_monitor
from watcher.alerts.local_time import next_digest
from watcher.alerts.routing import Destination, destinations, is_stale, people_of
from watcher.model.alerts import Delivery, DeliveryState, Mute, Muted, Routing
from watcher.model.comparison import Expect
from watcher.model.events import EventType
from watcher.model.sites import EVERYTHING, Site, State
from watcher.monitor import redirects
from watcher.monitor.hearing import silenced_by_tags
from watcher.settings.values import Channel, Settings
from watcher.store import alerts, deliveries, events, history, mutes, processes, schedule, sites
from watcher.store.events import UnroutedEvent
from watcher.store.history import RedirectTarget

_AT_ONCE = 2000


def any_pending(connection: Connection, settings: Settings) -> bool:
    return bool(events.unrouted(connection, Routing.PENDING, 1, notify_only=not settings.channels))


def route(connection: Connection, settings: Settings, now: datetime) -> set[int]:
    """A process without channels leaves events pending, for the next one that has some.

    Gives the sites that must be checked before the rest can be routed; they are due now.
    """
    if not settings.can_send:
        return set()
    if mutes.any_ended(connection, now) or processes.moment(connection, processes.SITES_EDITED):
        _end_mutes(connection, settings, now)
    awaited: dict[int | None, int] = {}
    after = 0
    while pending := events.unrouted(
        connection, Routing.PENDING, _AT_ONCE, notify_only=not settings.channels, after=after
    ):
        after = pending[-1].id
        wanted = _worth_sending(
            connection, pending, lambda each: not is_stale(each.event, open_=each.open, now=now)
        )
        stale = {each.id for each in pending} - {each.id for each in wanted}
        events.mark(connection, stale, Routing.EXPIRED)
        _add_deliveries(connection, wanted, settings, now, awaited)
    schedule.make_due(connection, set(awaited.values()), now)
    return set(awaited.values())


def reroute(connection: Connection, settings: Settings, now: datetime) -> None:
    """What no other channel would take stays in sight, waiting for its own to come back."""
    orphans = events.unsent_to_others(connection, settings.channels) if settings.channels else []
    if not orphans:
        return
    deliveries.unfold(connection, [delivery_id for _, delivery_id, _ in orphans])
    orphans = events.unsent_to_others(connection, settings.channels)
    known = sites.by_id(connection, {each.site_id for each, _, _ in orphans if each.site_id})
    given = deliveries.of_events(connection, {each.id for each, _, _ in orphans})
    channels = {event_id: {each.channel for each in made} for event_id, made in given.items()}
    rows, replaced = [], []
    for each, delivery_id, name in orphans:
        about = [known[each.site_id]] if each.site_id else _listed_sites(connection, each)
        today = destinations(each.event, about, {name: False}, settings)
        if new := [to for to in today if to.channel not in channels[each.id]]:
            rows += [_delivery(each, to, settings, now) for to in new]
            channels[each.id] |= {to.channel for to in new}
            replaced.append(delivery_id)
    deliveries.add(connection, rows)
    deliveries.mark_rerouted(connection, replaced)


def _add_deliveries(
    connection: Connection,
    unrouted: Sequence[UnroutedEvent],
    settings: Settings,
    now: datetime,
    awaited: dict[int | None, int] | None = None,
) -> None:
    """`awaited` gains the sites whose events stay pending, each with the site that it redirects to.

    Without it, the events have been held, and some of their recipients may have had them.
    """
    site_ids = {each.site_id for each in unrouted if each.site_id}
    targets = history.redirect_targets(connection, site_ids)
    known = sites.by_id(connection, site_ids | {target.id for target in targets.values()})
    muted = Muted(mutes.active(connection, EVERYTHING, now))
    silenced = {
        site.id: names
        for site, names in silenced_by_tags(connection, known.values(), muted, settings).items()
    }
    alert_ids = {id_ for each in unrouted for id_ in (each.event.alert_id or 0, *each.event.resolves)}
    heard = events.heard(connection, alert_ids)
    given = deliveries.of_events(connection, [each.id for each in unrouted] if awaited is None else ())
    marks: dict[Routing, list[int]] = {Routing.HELD: [], Routing.ROUTED: []}
    # Those that redirect come last, since they can be folded only into deliveries that are there.
    for following in (False, True):
        rows: list[dict[str, Any]] = []
        for each in (each for each in unrouted if (each.site_id in targets) == following):
            event, site = each.event, known.get(each.site_id or 0)
            if site and muted.wholly(site):
                marks[Routing.HELD].append(each.id)
                continue
            covering = (
                _covering(connection, each, known, targets, settings, now, awaited) if following else {}
            )
            if covering is None:
                continue
            told = heard[event.alert_id or 0]
            inherited = {name: digest for ended in event.resolves for name, digest in heard[ended].items()}
            about = [site] if site else _listed_sites(connection, each)
            left_out = {*silenced.get(each.site_id or 0, ()), *(made.channel for made in given[each.id])}
            for to in destinations(event, about, inherited | told, settings):
                if to.channel not in left_out:
                    told[to.channel] = to.digest and told.get(to.channel, True)
                    rows.append(_delivery(each, to, settings, now, covering.get(to.channel)))
            is_held = each.site_id in silenced and event.type != EventType.REMINDER
            marks[Routing.HELD if is_held else Routing.ROUTED].append(each.id)
        deliveries.add(connection, rows)
        _hurry_earlier(connection, rows, now)
    for routing, ids in marks.items():
        events.mark(connection, ids, routing)


def _covering(
    connection: Connection,
    unrouted: UnroutedEvent,
    known: Mapping[int, Site],
    targets: Mapping[int, RedirectTarget],
    settings: Settings,
    now: datetime,
    awaited: dict[int | None, int] | None,
) -> dict[str, Delivery] | None:
    """By channel, the target's deliveries that say the same to people. None while the target is awaited."""
    assert unrouted.site_id
    if unrouted.site_id in (awaited or ()):
        return None
    target = targets[unrouted.site_id]
    if not (shared := people_of(known[unrouted.site_id], settings) & people_of(known[target.id], settings)):
        return {}
    repeated = redirects.repeated_events(connection, unrouted, target)
    if not repeated and awaited is not None and redirects.should_wait(unrouted.event, target, now):
        awaited[unrouted.site_id] = target.id
        return None
    return {
        name: each
        for name, each in redirects.covering_deliveries(connection, repeated).items()
        if name in shared
    }


def _delivery(
    unrouted: UnroutedEvent,
    to: Destination,
    settings: Settings,
    now: datetime,
    covering: Delivery | None = None,
) -> dict[str, Any]:
    channel = settings.channel(to.channel) or Channel(to.channel, "email")
    at = next_digest(channel.digest, settings.hours(channel), now) if to.digest else now
    folded_into = covering.id if covering and (to.digest or not covering.digest) else None
    return {
        "event_id": unrouted.id,
        "site_id": unrouted.site_id,
        "event_at": unrouted.event.at,
        "severity": unrouted.event.severity,
        **to._asdict(),
        "state": (DeliveryState.FOLDED if folded_into else DeliveryState.WAITING).value,
        "folded_into": folded_into,
        "queued_at": at,
        "next_attempt_at": at,
    }


def _listed_sites(connection: Connection, unrouted: UnroutedEvent) -> list[Site]:
    return list(sites.by_origin(connection, about_monitor.listed_sites(unrouted.event)).values())


def _hurry_earlier(connection: Connection, rows: Sequence[dict[str, Any]], now: datetime) -> None:
    """A new alert is tried at once, and so must be whatever waits in front of it."""
    site_ids = defaultdict(set)
    for row in rows:
        if not row["digest"]:
            site_ids[row["channel"]].add(row["site_id"])
    for channel, ids in site_ids.items():
        deliveries.reschedule(connection, channel, ids, now)


def _end_mutes(connection: Connection, settings: Settings, now: datetime) -> None:
    ended = [mute for mute in mutes.listed(connection, EVERYTHING) if mute.until <= now]
    active = mutes.active(connection, EVERYTHING, now)
    mutes.erase(connection, [mute.id for mute in ended])
    processes.set_moment(connection, processes.SITES_EDITED, None)
    released = _release_held(connection, settings, active, now)

    covered = list(sites.by_id(connection, [mute.site_id for mute in ended if mute.site_id]).values())
    if tags := tuple(mute.tag for mute in ended if mute.tag):
        covered += sites.listed(connection, sites.SiteFilter(EVERYTHING, tags=tags, problems=True))
    freed = mutes.covered(covered, [*ended, *active]) - mutes.covered(covered, active)
    heeded = [
        site.id
        for site in covered
        if site.state == State.WATCHING and site.expect != Expect.ANY and site.id in freed
    ]
    still_open = [each.id for open_ in alerts.conditions_of(connection, heeded).values() for each in open_]
    alerts.remind(connection, set(still_open) - released, now)


def _release_held(
    connection: Connection, settings: Settings, active: Sequence[Mute], now: datetime
) -> set[int | None]:
    """Of what was held for sites no longer muted, send what still matters. Gives those alerts' ids."""
    held = events.unrouted(connection, Routing.HELD, None)
    known = sites.by_id(connection, {each.site_id for each in held if each.site_id})
    muted = mutes.covered(known.values(), active)
    free = [each for each in held if each.site_id not in muted]
    news = _worth_sending(connection, free, lambda each: each.open)
    over = {each.id for each in free} - {each.id for each in news}
    told_to_some = deliveries.of_events(connection, over).keys()
    events.mark(connection, over - told_to_some, Routing.MUTED)
    events.mark(connection, told_to_some, Routing.ROUTED)
    _add_deliveries(connection, news, settings, now)
    return {each.event.alert_id for each in news}


def _worth_sending(
    connection: Connection, late: Sequence[UnroutedEvent], matters: Callable[[UnroutedEvent], bool]
) -> list[UnroutedEvent]:
    """Those that matter, and, however late, the end of any alert that a channel has heard of."""
    alert_ids = {id_ for each in late for id_ in (each.event.alert_id or 0, *each.event.resolves)}
    heard = set(events.heard(connection, alert_ids))
    wanted = []
    for each in late:
        alert_id = each.event.alert_id or 0
        ends = [alert_id] if each.event.type == EventType.RESOLVED else each.event.resolves
        if matters(each) or heard.intersection(ends):
            wanted.append(each)
            heard.add(alert_id)
    return wanted
