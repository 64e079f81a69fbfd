"""A site that redirects to a watched site's file repeats its alerts. People hear only the target's."""

from collections.abc import Collection, Sequence
from datetime import datetime, timedelta

from sqlalchemy import Connection

from watcher.alerts.pacing import REMINDERS
from watcher.model.alerts import Delivery, DeliveryState, OpenAlert
from watcher.model.checks import Lane
from watcher.model.events import Event, EventType
from watcher.model.problems import ProblemKey
from watcher.model.sites import Site
from watcher.origins import bare_name
from watcher.store import alerts, deliveries, events, history, schedule, sites
from watcher.store.events import UnroutedEvent
from watcher.store.history import RedirectTarget

_LONGEST_WAIT = timedelta(minutes=1)


def repeated_events(
    connection: Connection, unrouted: UnroutedEvent, target: RedirectTarget
) -> list[list[int]]:
    """For each alert of the target that this event repeats, the ids of the events that say the same."""
    event = unrouted.event
    if not unrouted.open or event.type == EventType.UPDATED:
        news = events.latest_news(connection, target.id)
        return [[id_] for id_, each in news.items() if _gist(each) == _gist(event)][:1]
    assert unrouted.site_id
    conditions = alerts.conditions_of(connection, [unrouted.site_id, target.id])
    own = _keys([each for each in conditions[unrouted.site_id] if each.id == event.alert_id])
    if not own <= _keys(conditions[target.id]):
        return []
    # The target may have been acknowledged, and so have stopped reminding.
    since = (
        event.at - REMINDERS.get(event.severity, timedelta()) / 2
        if event.type == EventType.REMINDER
        else None
    )
    return [
        events.ids_of(connection, each.id, since) for each in conditions[target.id] if own & _keys([each])
    ]


def covering_deliveries(connection: Connection, repeated: Sequence[Sequence[int]]) -> dict[str, Delivery]:
    """By channel, for those that are really told of each of the repeated alerts."""
    per_alert = [
        {
            each.channel: each
            for made in deliveries.of_events(connection, event_ids).values()
            for each in made
            if each.state in (DeliveryState.WAITING, DeliveryState.SENT)
        }
        for event_ids in repeated
    ]
    return {
        name: each
        for one in per_alert
        for name, each in one.items()
        if all(name in other for other in per_alert)
    }


def should_wait(event: Event, target: RedirectTarget, now: datetime) -> bool:
    """The target has had no chance to show the same, or has yet to confirm a failure."""
    unchecked = target.last_checked_at is None or target.last_checked_at < event.at
    fresh = abs(now - event.at) < _LONGEST_WAIT
    return fresh and event.type != EventType.REMINDER and (unchecked or target.lane == Lane.FAILED_ONCE)


def judged_alike(connection: Connection, targets: Sequence[Site]) -> list[tuple[Site, Site]]:
    """Each site that redirects to one of these and asks no more of its file, with that target."""
    by_origin = {each.origin: each for each in targets}
    followed = history.followers(connection, by_origin)
    pairs = ((each, by_origin[followed[each.id]]) for each in sites.by_id(connection, followed).values())
    return [
        (site, target)
        for site, target in pairs
        if site.expect == target.expect and set(site.key_urls) <= set(target.key_urls)
    ]


def live_copy(connection: Connection, site_id: int, target_id: int, number: int) -> int | None:
    """The number of the site's live version, if that is this version of its target."""
    site = schedule.as_it_stands(connection, site_id)
    if not (site and site.version) or site.needs_baseline:
        return None
    own = history.readable(connection, site_id, [site.version]).get(site.version)
    theirs = history.readable(connection, target_id, [number]).get(number)
    return (
        site.version if own and theirs and (own.outcome, own.body) == (theirs.outcome, theirs.body) else None
    )


def other_forms(connection: Connection, origins: Collection[str]) -> dict[str, tuple[str, ...]]:
    """By origin, the forms of its own name that redirect to its file. Other sites may be another client's."""
    names = set(map(bare_name, origins))
    forms = (
        start + name for name in names for start in ("http://", "http://www.", "https://", "https://www.")
    )
    found: dict[str, tuple[str, ...]] = {}
    for form, target in sorted(history.redirecting(connection, forms)):
        if target in origins and bare_name(form) == bare_name(target):
            found[target] = (*found.get(target, ()), form)
    return found


def _keys(conditions: Sequence[OpenAlert]) -> set[tuple[ProblemKey, str]]:
    return {(problem.key, problem.finding.severity) for each in conditions for problem in each.problems}


def _gist(event: Event) -> tuple[object, ...]:
    findings = sorted((each.kind, each.crawlers, each.examples) for each in event.findings)
    return event.type, event.severity, findings
