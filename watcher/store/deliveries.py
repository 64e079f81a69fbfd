"""The queue of deliveries."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import asdict
from datetime import datetime
from typing import Any, NamedTuple

from sqlalchemy import (
    ColumnElement,
    Connection,
    Enum,
    bindparam,
    case,
    func,
    insert,
    literal,
    select,
    type_coerce,
    update,
)

from watcher.model.alerts import Delivery, DeliveryState
from watcher.model.comparison import Severity
from watcher.model.events import SummaryMessage
from watcher.store.columns import Moment, chunks, execute_each
from watcher.store.tables import channels, deliveries

_STATE = type_coerce(deliveries.c.state, Enum(DeliveryState, native_enum=False, values_callable=list))
_COLUMNS = [_STATE if name == "state" else deliveries.c[name] for name in Delivery._fields]
_WAITING = deliveries.c.state == DeliveryState.WAITING.value
UNSENT = deliveries.c.state.in_([DeliveryState.WAITING.value, DeliveryState.REFUSED.value])
# What waits for its digest or for the end of quiet hours, and has never been tried, is not late.
KEPT = (deliveries.c.digest | deliveries.c.held) & (deliveries.c.attempts == 0)
_OWED = (_WAITING, ~KEPT)
_CHANGE = update(deliveries).where(deliveries.c.id == bindparam("delivery"))
_ATTEMPTED = (
    update(deliveries)
    .where(_WAITING, deliveries.c.id.in_(bindparam("some", expanding=True)))
    .values(attempts=deliveries.c.attempts + 1, held=False)
)
_REROUTED = "the channel is gone, so the channels of today's settings took it"


class Backlog(NamedTuple):
    waiting: int = 0
    in_digest: int = 0
    held: int = 0
    refused: int = 0
    oldest_wait: datetime | None = None


def add(connection: Connection, rows: Sequence[dict[str, Any]]) -> None:
    if rows:
        connection.execute(insert(deliveries), rows)


def add_summary(
    connection: Connection, channel: str, id_: str, summary: SummaryMessage, now: datetime
) -> None:
    """Like a digest, it stands in no site's line. Its id keeps it a message of its own."""
    row = {"channel": channel, "message_id": id_, "summary": asdict(summary), "severity": Severity.NONE}
    times = dict.fromkeys(("event_at", "queued_at", "next_attempt_at"), now)
    add(connection, [{**row, **times, "digest": True, "state": DeliveryState.WAITING.value}])


def summaries(connection: Connection, channel: str) -> dict[int, tuple[SummaryMessage, tuple[str, ...]]]:
    """By delivery, those that wait, each with the recipients who have accepted it."""
    query = select(deliveries.c.id, deliveries.c.summary, deliveries.c.accepted)
    rows = connection.execute(query.where(_WAITING, *_of(channel), deliveries.c.event_id.is_(None)))
    return {id_: (SummaryMessage.from_dict(data), tuple(accepted or ())) for id_, data, accepted in rows}


def waiting(connection: Connection, channel: str) -> list[Delivery]:
    query = select(*_COLUMNS).where(_WAITING, deliveries.c.channel == channel).order_by(deliveries.c.id)
    return [Delivery(*row) for row in connection.execute(query)]


def of_events(connection: Connection, event_ids: Iterable[int]) -> dict[int, list[Delivery]]:
    found = defaultdict(list)
    for chunk in chunks(event_ids):
        query = select(deliveries.c.event_id, *_COLUMNS).where(deliveries.c.event_id.in_(chunk))
        for event_id, *row in connection.execute(query.order_by(deliveries.c.id)):
            found[event_id].append(Delivery(*row))
    return found


def due_channels(connection: Connection, now: datetime) -> list[str]:
    query = select(deliveries.c.channel).where(_WAITING, deliveries.c.next_attempt_at <= now).distinct()
    return list(connection.scalars(query))


def fix_members(connection: Connection, message_ids: Mapping[int, str]) -> None:
    rows = [{"delivery": id_, "message_id": message_id} for id_, message_id in message_ids.items()]
    execute_each(connection, _CHANGE, rows)


def record_attempt(connection: Connection, ids: Iterable[int], state: DeliveryState, **values: Any) -> None:
    for chunk in chunks(ids):
        connection.execute(_ATTEMPTED, {"some": chunk, "state": state.value, **values})


def hold(connection: Connection, ids: Iterable[int], until: datetime) -> None:
    queued_at = case((deliveries.c.attempts == 0, literal(until, Moment)), else_=deliveries.c.queued_at)
    held = update(deliveries).values(held=True, queued_at=queued_at, next_attempt_at=until)
    for chunk in chunks(ids):
        connection.execute(held.where(deliveries.c.id.in_(chunk)))


def holding_channels(connection: Connection) -> list[str]:
    return list(
        connection.scalars(select(deliveries.c.channel).where(_WAITING, deliveries.c.held).distinct())
    )


def reschedule(connection: Connection, channel: str, site_ids: Collection[int | None], at: datetime) -> None:
    """A site's deliveries to a channel go in order, so they share one time for the next attempt."""
    queue = update(deliveries).where(*_OWED, deliveries.c.channel == channel, ~deliveries.c.digest)
    for chunk in chunks(site_id for site_id in site_ids if site_id is not None):
        connection.execute(queue.where(deliveries.c.site_id.in_(chunk)).values(next_attempt_at=at))
    if None in site_ids:
        connection.execute(queue.where(deliveries.c.site_id.is_(None)).values(next_attempt_at=at))


def hurry(connection: Connection, channel: str | None, now: datetime) -> None:
    """But not for a receiver that has asked for a pause."""
    held = select(channels.c.name).where(channels.c.hold_until > now)
    owed = update(deliveries).where(*_OWED, *_of(channel), deliveries.c.next_attempt_at > now)
    owed = owed.where(deliveries.c.channel.not_in(held))
    connection.execute(owed.values(next_attempt_at=now))


def postpone(connection: Connection, channel: str, queued_before: datetime, until: datetime) -> None:
    owed = update(deliveries).where(_WAITING, *_of(channel), deliveries.c.queued_at <= queued_before)
    connection.execute(
        owed.where(deliveries.c.next_attempt_at <= queued_before).values(next_attempt_at=until)
    )


def retry_refused(connection: Connection, channel: str | None, now: datetime) -> int:
    refused = update(deliveries).where(deliveries.c.state == DeliveryState.REFUSED.value, *_of(channel))
    return connection.execute(refused.values(state=DeliveryState.WAITING.value, next_attempt_at=now)).rowcount


def unfold(connection: Connection, ids: Iterable[int]) -> None:
    """These will not be made, so what was folded into them goes by itself."""
    freed = update(deliveries).values(state=DeliveryState.WAITING.value, folded_into=None)
    for chunk in chunks(ids):
        connection.execute(freed.where(deliveries.c.folded_into.in_(chunk)))


def unsent_of(connection: Connection, site_ids: Iterable[int]) -> list[int]:
    query = select(deliveries.c.id).where(UNSENT)
    return [
        id_
        for chunk in chunks(site_ids)
        for id_ in connection.scalars(query.where(deliveries.c.site_id.in_(chunk)))
    ]


def addresses_told(connection: Connection, site_ids: Iterable[int]) -> set[str]:
    query = select(deliveries.c.channel).where(deliveries.c.channel.contains("@")).distinct()
    return {
        name
        for chunk in chunks(site_ids)
        for name in connection.scalars(query.where(deliveries.c.site_id.in_(chunk)))
    }


def discard(connection: Connection, channel: str) -> int:
    unfold(connection, connection.scalars(select(deliveries.c.id).where(UNSENT, *_of(channel))).all())
    statement = (
        update(deliveries)
        .where(UNSENT, *_of(channel))
        .values(state=DeliveryState.DISCARDED.value, summary=None)
    )
    return connection.execute(statement).rowcount


def mark_rerouted(connection: Connection, ids: Iterable[int]) -> None:
    for chunk in chunks(ids):
        replaced = update(deliveries).where(deliveries.c.id.in_(chunk))
        connection.execute(replaced.values(state=DeliveryState.DISCARDED.value, error=_REROUTED))


def backlog(connection: Connection) -> dict[str, Backlog]:
    """By channel."""
    refused = deliveries.c.state == DeliveryState.REFUSED.value
    query = select(
        deliveries.c.channel,
        func.count().filter(*_OWED),
        func.count().filter(_WAITING, KEPT, deliveries.c.digest),
        func.count().filter(_WAITING, KEPT, ~deliveries.c.digest),
        func.count().filter(refused),
        func.min(deliveries.c.queued_at).filter(*_OWED),
    )
    rows = connection.execute(query.where(UNSENT).group_by(deliveries.c.channel))
    return {row[0]: Backlog._make(row[1:]) for row in rows}


def _of(channel: str | None) -> list[ColumnElement[bool]]:
    return [] if channel is None else [deliveries.c.channel == channel]
