"""The events of alerts: written once, then routed."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, NamedTuple

from sqlalchemy import (
    ColumnElement,
    Connection,
    Row,
    exists,
    func,
    insert,
    select,
    update,
)

from watcher.model.alerts import DeliveryState, EventRecord, Routing
from watcher.model.comparison import Expect, Finding, Severity
from watcher.model.events import ApprovalTerms, Event, EventType
from watcher.model.fix import Fix
from watcher.model.notes import Author, Note
from watcher.store import deliveries as delivery_store
from watcher.store.alerts import OPEN
from watcher.store.columns import chunks, execute_each, one_of
from watcher.store.database import kept_for_transaction
from watcher.store.sites import SiteFilter
from watcher.store.tables import alerts, deliveries, events, problems, sites
from watcher.times import iso, iso_or_none

_WITH_ALERT = select(
    events,
    *alerts.c["open", "site_id", "acknowledged_at", "since", "note", "note_author"],
).join_from(events, alerts)
# An acknowledgement is here only to be delivered. Users look it up in the activity.
_OF_THE_PROBLEM = events.c.type != EventType.ACKNOWLEDGED.value
_BESIDE_DATA = ("gist", "note", "also_for", "approvable", "operator_notes", "author_address")


class UnroutedEvent(NamedTuple):
    id: int
    site_id: int | None
    open: bool
    event: Event


@dataclass(frozen=True, slots=True)
class EventFilter:
    sites: SiteFilter  # unless it takes all sites, the alerts about the monitor itself are left out
    open: bool = False  # only open alerts, each by its latest news
    alert_id: int | None = None
    since: datetime | None = None

    def clauses(self) -> list[ColumnElement[bool]]:
        clauses = [_OF_THE_PROBLEM]
        if self.open:
            later = events.alias()
            news = (EventType.RAISED.value, EventType.UPDATED.value)
            outdated = exists().where(
                later.c.alert_id == events.c.alert_id, later.c.id > events.c.id, later.c.type.in_(news)
            )
            clauses += [
                events.c.alert_id.in_(select(alerts.c.id).where(OPEN).correlate(None)),
                events.c.type.in_(news),
                ~outdated,
            ]

        if self.alert_id is not None:
            clauses.append(alerts.c.id == self.alert_id)
        if self.since:
            clauses.append(events.c.at >= self.since)
        if membership := self.sites.membership():
            clauses.append(alerts.c.site_id.in_(select(sites.c.id).where(*membership)))
        return clauses


class _Added(dict[str, Event]):
    """By UUID, those of one transaction, which goes on to route them."""


def add(connection: Connection, new: Sequence[Event]) -> None:
    execute_each(connection, insert(events), map(_row, new))
    kept_for_transaction(connection, _Added).update((each.uuid, each) for each in new)


def _row(event: Event) -> dict[str, Any]:
    terms = event.terms
    return {
        "uuid": event.uuid,
        "alert_id": event.alert_id,
        "type": event.type.value,
        "at": event.at,
        "routing": Routing.PENDING.value,
        "data": event.data()
        | {name: getattr(event, name) for name in _BESIDE_DATA}
        | {"terms": terms and (iso(terms.at), iso_or_none(terms.until), terms.partial)},
    }


def unrouted(
    connection: Connection, routing: Routing, limit: int | None, *, notify_only: bool = False, after: int = 0
) -> list[UnroutedEvent]:
    """Oldest first. `notify_only` leaves out the sites that name no recipient of their own."""
    query = (
        select(events.c.id, alerts.c.site_id, alerts.c.open, events.c.uuid)
        .join_from(events, alerts)
        .where(events.c.routing == routing.value, events.c.id > after)
        .order_by(events.c.id)
        .limit(limit)
    )
    if notify_only:
        query = query.join(sites).where(sites.c.notify.is_not(None))
    rows, added = connection.execute(query).all(), kept_for_transaction(connection, _Added)
    read = {
        row.uuid: _event(row)
        for chunk in chunks(id_ for id_, _, _, uuid in rows if uuid not in added)
        for row in connection.execute(select(events).where(one_of(events.c.id, chunk)))
    }
    return [UnroutedEvent(id_, site, open_, added.get(uuid) or read[uuid]) for id_, site, open_, uuid in rows]


def count_unrouted(connection: Connection) -> int:
    query = select(func.count()).where(events.c.routing == Routing.PENDING.value)
    return connection.execute(query).scalar_one()


def mark(connection: Connection, ids: Iterable[int], routing: Routing) -> None:
    for chunk in chunks(ids):
        connection.execute(update(events).where(one_of(events.c.id, chunk)).values(routing=routing.value))


def unsent_to_others(connection: Connection, known: Collection[str]) -> list[tuple[UnroutedEvent, int, str]]:
    """What is unsent to a channel that is none of these: each event with its delivery and channel."""
    query = _WITH_ALERT.add_columns(deliveries.c.id.label("delivery"), deliveries.c.channel)
    query = query.join(deliveries, deliveries.c.event_id == events.c.id).where(
        delivery_store.UNSENT, deliveries.c.channel.not_in(known), ~deliveries.c.channel.contains("@")
    )
    return [
        (UnroutedEvent(row.id, row.site_id, row.open, _event(row)), row.delivery, row.channel)
        for row in connection.execute(query.order_by(events.c.id))
    ]


def heard(connection: Connection, alert_ids: Iterable[int]) -> dict[int, dict[str, bool]]:
    """Per alert, the channels that were given any event of it, and whether only in a digest."""
    found: dict[int, dict[str, bool]] = defaultdict(dict)
    query = select(events.c.alert_id, deliveries.c.channel, deliveries.c.digest).join_from(events, deliveries)
    for chunk in chunks(alert_ids):
        for alert_id, channel, digest in connection.execute(query.where(one_of(events.c.alert_id, chunk))):
            found[alert_id][channel] = digest and found[alert_id].get(channel, True)
    return found


def latest_news(connection: Connection, site_id: int) -> dict[int, Event]:
    """By id, the events of the last check of that site that had any."""
    news = _WITH_ALERT.where(alerts.c.site_id == site_id, events.c.type != EventType.REMINDER.value)
    rows = connection.execute(news.where(_OF_THE_PROBLEM).order_by(events.c.id.desc()).limit(20)).all()
    return {row.id: _event(row) for row in rows if row.at == rows[0].at}


def ids_of(connection: Connection, alert_id: int, since: datetime | None) -> list[int]:
    recent = [events.c.at >= since] if since else []
    query = select(events.c.id).where(events.c.alert_id == alert_id, _OF_THE_PROBLEM, *recent)
    return list(connection.scalars(query))


def of_sites(connection: Connection, site_ids: Iterable[int], since: datetime) -> dict[int, list[Event]]:
    """By site, oldest first, without the reminders."""
    query = _WITH_ALERT.where(one_of(alerts.c.site_id, site_ids), events.c.at >= since, _OF_THE_PROBLEM)
    found = defaultdict(list)
    for row in connection.execute(
        query.where(events.c.type != EventType.REMINDER.value).order_by(events.c.id)
    ):
        found[row.site_id].append(_event(row))
    return found


def carried_by(connection: Connection, delivery_ids: Iterable[int]) -> dict[int, tuple[Event, Any, Any]]:
    """Per delivery: its event, the only sites that its channel may see, and who has accepted it."""
    query = select(events, deliveries.c.id.label("delivery"), deliveries.c.only_sites, deliveries.c.accepted)
    return {
        row.delivery: (_event(row), row.only_sites, row.accepted)
        for chunk in chunks(delivery_ids)
        for row in connection.execute(
            query.join_from(deliveries, events).where(one_of(deliveries.c.id, chunk))
        )
    }


def earlier_messages(connection: Connection, channel: str, alert_ids: Iterable[int]) -> dict[int, list[str]]:
    """Per alert, the channel's messages about it and about the alerts that it replaced, oldest first."""
    replaced: dict[int, set[int]] = {each: set() for each in alert_ids}
    asked, sent = list(replaced), defaultdict(list)
    query = select(events.c.alert_id, deliveries.c.id, deliveries.c.message_id).join_from(events, deliveries)
    query = query.where(deliveries.c.channel == channel, deliveries.c.message_id.is_not(None))
    query = query.where(deliveries.c.state != DeliveryState.WAITING.value)
    raised = select(events.c.alert_id, events.c.data).where(events.c.type == EventType.RAISED.value)
    unread = set(replaced)
    while unread:
        for chunk in chunks(unread):
            for alert_id, data in connection.execute(raised.where(events.c.alert_id.in_(chunk))):
                replaced[alert_id] = set(data["resolves"])
            for alert_id, *message in connection.execute(query.where(events.c.alert_id.in_(chunk))):
                sent[alert_id].append(message)
        unread = {each for alert_id in unread for each in replaced[alert_id]} - replaced.keys()
        replaced |= {each: set() for each in unread}
    found = {}
    for alert_id in asked:
        chain = [alert_id]
        for each in chain:
            chain += replaced[each].difference(chain)
        messages = sorted(message for each in chain for message in sent[each])
        found[alert_id] = list(dict.fromkeys(message_id for _, message_id in messages))
    return found


def logged(
    connection: Connection, which: EventFilter, *, last: int | None = None, offset: int = 0
) -> list[EventRecord]:
    """Oldest first. `last` and `offset` count back from the newest."""
    query = (
        _WITH_ALERT.add_columns(alerts.c.title)
        .where(*which.clauses())
        .order_by(events.c.id.desc())
        .limit(last)
        .offset(offset or None)
    )
    rows = connection.execute(query).all()[::-1]
    sent = delivery_store.of_events(connection, [row.id for row in rows])
    return [
        EventRecord(
            _event(row),
            Routing(row.routing),
            bool(row.open),
            row.acknowledged_at,
            tuple(sent[row.id]),
            row.since,
            row.note if row.note_author.is_known_in(which.sites.scope) else None,
            row.title,
        )
        for row in rows
    ]


def of_kinds(connection: Connection, which: SiteFilter, kinds: Iterable[str], limit: int) -> list[Event]:
    """The beginnings and ends of the latest alerts that held a problem of these kinds."""
    holding = exists().where(problems.c.alert_id == alerts.c.id, problems.c.kind.in_(kinds))
    raised = _WITH_ALERT.join(sites).where(events.c.type == EventType.RAISED.value, holding, *which.clauses())
    found = connection.execute(raised.order_by(events.c.id.desc()).limit(limit)).all()
    ends = select(events).where(
        events.c.type == EventType.RESOLVED.value, events.c.alert_id.in_([row.alert_id for row in found])
    )
    return [_event(row) for row in (*found, *connection.execute(ends))]


def count(connection: Connection, which: EventFilter) -> int:
    query = select(func.count()).select_from(events.join(alerts)).where(*which.clauses())
    return connection.execute(query).scalar_one()


def _event(row: Row[Any]) -> Event:
    data, note = row.data, row.data.get("note")
    return Event(
        uuid=row.uuid,
        type=EventType(row.type),
        at=row.at,
        alert_id=row.alert_id,
        site=data["site"],
        severity=Severity(data["severity"]),
        title=data["title"],
        findings=tuple(map(Finding.from_dict, data["findings"])),
        notes=tuple(data["notes"]),
        old_version=data["old_version"],
        new_version=data["new_version"],
        last_well_at=data["last_well_at"] and datetime.fromisoformat(data["last_well_at"]),
        duration_seconds=data["duration_seconds"],
        resolves=tuple(data["resolves"]),
        command=data["command"],
        approved=data.get("approved", False),
        fix=Fix.from_dict(data.get("fix")),
        consequence=data.get("consequence"),
        reply=data.get("reply"),
        expect=Expect(data.get("expect", Expect.OPEN)),
        gist=data.get("gist", ""),
        also_for=tuple(data.get("also_for", ())),
        approvable=data.get("approvable", False),
        note=note and Note(note[0], Author.from_list(note[1])),
        terms=_terms(*data["terms"]) if data.get("terms") else None,
        operator_notes=tuple(data.get("operator_notes", ())),
        author_address=data.get("author_address"),
    )


def _terms(at: str, until: str | None, partial: bool) -> ApprovalTerms:
    return ApprovalTerms(
        datetime.fromisoformat(at), datetime.fromisoformat(until) if until else None, partial
    )
