"""Turns events into deliveries, or holds them while their site is muted."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from datetime import datetime
from typing import Any

from sqlalchemy import Connection

from watcher.lifecycle import own
from watcher.lifecycle.routing import destinations, is_stale, next_digest
from watcher.model.alerts import Routing
from watcher.model.events import EventType
from watcher.model.report import Expect
from watcher.model.sites import Site, State
from watcher.settings.values import Settings
from watcher.store import alerts, deliveries, events, mutes, sites
from watcher.store.events import Unrouted
from watcher.store.mutes import Mute

_AT_ONCE = 2000


def route(connection: Connection, settings: Settings, now: datetime) -> None:
    """A process without channels leaves events pending, for the next one that has some."""
    if not settings.can_send:
        return
    if mutes.any_ended(connection, now) or events.any_freed(connection, now):
        _end_mutes(connection, settings, now)
    while pending := events.unrouted(
        connection, Routing.PENDING, _AT_ONCE, notify_only=not settings.channels
    ):
        wanted = _worth_sending(
            connection, pending, lambda each: not is_stale(each.event, open_=each.open, now=now)
        )
        stale = {each.id for each in pending} - {each.id for each in wanted}
        events.mark(connection, stale, Routing.EXPIRED)
        _deliver(connection, wanted, settings, now)


def _deliver(connection: Connection, unrouted: Sequence[Unrouted], settings: Settings, now: datetime) -> None:
    known = sites.by_id(connection, {each.site_id for each in unrouted if each.site_id})
    muted = mutes.covered(known.values(), mutes.active(connection, now))
    alert_ids = {id_ for each in unrouted for id_ in (each.event.alert_id or 0, *each.event.resolves)}
    heard = events.heard(connection, alert_ids)
    held: set[int] = set()
    rows: list[dict[str, Any]] = []
    for each in unrouted:
        event = each.event
        if each.site_id in muted:
            held.add(each.id)
            continue
        about = [known[each.site_id]] if each.site_id else _listed_sites(connection, each)
        told = heard[event.alert_id or 0]
        inherited = {name: digest for ended in event.resolves for name, digest in heard[ended].items()}
        for name, digest, only_sites in destinations(event, about, inherited | told, settings):
            told[name] = digest and told.get(name, True)
            channel = settings.channel(name)
            at = next_digest(channel.digest if channel else None, now) if digest else now
            row = {"event_id": each.id, "channel": name, "site_id": each.site_id, "event_at": event.at}
            row |= {"severity": event.severity, "only_sites": only_sites, "digest": digest}
            rows.append(row | {"queued_at": at, "next_attempt_at": at})
    deliveries.add(connection, rows)
    events.mark(connection, held, Routing.HELD)
    events.mark(connection, [each.id for each in unrouted if each.id not in held], Routing.ROUTED)
    _hurry_earlier(connection, rows, now)


def _listed_sites(connection: Connection, unrouted: Unrouted) -> list[Site]:
    return list(sites.by_origin(connection, own.listed_sites(unrouted.event)).values())


def _hurry_earlier(connection: Connection, rows: Sequence[dict[str, Any]], now: datetime) -> None:
    """A new alert is tried at once, and so must be whatever waits in front of it."""
    site_ids = defaultdict(set)
    for row in rows:
        if not row["digest"]:
            site_ids[row["channel"]].add(row["site_id"])
    for channel, ids in site_ids.items():
        deliveries.reschedule(connection, channel, ids, now)


def _end_mutes(connection: Connection, settings: Settings, now: datetime) -> None:
    ended = [mute for mute in mutes.listed(connection) if mute.until <= now]
    active = mutes.active(connection, now)
    mutes.erase(connection, [mute.id for mute in ended])
    released = _release_held(connection, settings, active, now)

    covered = list(sites.by_id(connection, [mute.site_id for mute in ended if mute.site_id]).values())
    if tags := tuple(mute.tag for mute in ended if mute.tag):
        covered += sites.listed(connection, sites.Filter(tags=tags, problems=True))
    muted = mutes.covered(covered, active)
    heeded = [
        site.id
        for site in covered
        if site.state == State.WATCHING and site.expect != Expect.ANY and site.id not in muted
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
    events.mark(connection, {each.id for each in free} - {each.id for each in news}, Routing.MUTED)
    _deliver(connection, news, settings, now)
    return {each.event.alert_id for each in news}


def _worth_sending(
    connection: Connection, late: Sequence[Unrouted], matters: Callable[[Unrouted], bool]
) -> list[Unrouted]:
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
