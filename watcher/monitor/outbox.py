"""The queue of deliveries: what a channel is to be sent now, and what is stored of each attempt."""

import random
import uuid
from collections.abc import Callable, Sequence
from datetime import UTC, datetime, timedelta, tzinfo
from itertools import groupby
from typing import NamedTuple

from sqlalchemy import Connection

from watcher.alerts import dispatch
from watcher.alerts.routing import reader_scope
from watcher.model.alerts import Delivery, DeliveryState
from watcher.model.events import Attempt, Event, Message
from watcher.monitor import quiet_hours
from watcher.settings.values import Channel, Hours, Settings
from watcher.store import channels, deliveries, events, processes, sites, users
from watcher.text import shorten, visible
from watcher.times import zone_of
from watcher.wording.readers import for_reader

_ROUND = 200  # messages; after so many, whatever has come in since gets its place by urgency
_ROUND_OF_A_PASS = 1000  # nothing comes in meanwhile, and each round reads the whole queue


class Batch(NamedTuple):
    """One message, and the deliveries that it carries."""

    message: Message
    members: Sequence[Delivery]
    holds_up: bool = False  # other news of its sites waits behind it


class Made(NamedTuple):
    """An attempt, with what is to be stored of it."""

    channel: str
    batch: Batch
    attempt: Attempt
    rejection: str | None  # of the full message, if the attempt was at the short form
    began: datetime


def take(
    connection: Connection,
    channel: Channel,
    owner: str,
    settings: Settings,
    now: datetime,
    only: Callable[[Delivery], bool] | None,
    *,
    patient: bool,
) -> list[Batch] | None:
    """What to send now, with the channel's lease. None when another process is serving it."""
    hold_until = channels.record(connection, channel.name).hold_until
    if hold_until and hold_until > now:
        return []
    hours, base_url = settings.hours(channel), settings.web.base_url
    waiting = list(filter(only, quiet_hours.free_to_go(connection, channel.name, hours, now)))
    together = channel.for_people and not channel.is_pager
    messages = dispatch.messages(waiting, now, for_people=together, patient=patient)
    del messages[_ROUND if patient else _ROUND_OF_A_PASS :]
    if not messages:
        return []
    if not channels.lease(connection, channel.name, owner):
        return None
    carried = events.carried_by(connection, (each.id for members in messages for each in members))
    alert_ids = {event.alert_id for event, _, _ in carried.values() if event.alert_id}
    earlier = events.earlier_messages(connection, channel.name, alert_ids) if channel.type == "email" else {}
    summaries = (
        deliveries.summaries(connection, channel.name)
        if any(members[0].id not in carried for members in messages)
        else {}
    )
    # Only a note depends on whose recipient the channel is.
    known = sites.by_origin(connection, {event.site or "" for event, _, _ in carried.values() if event.note})

    zone = _readers_zone(connection, channel, hours)

    def seen_by_channel(delivery: Delivery) -> Event:
        event, only_sites, _ = carried[delivery.id]
        scope = reader_scope(channel, known.get(event.site or ""))
        return for_reader(event, scope, base_url, only_sites, zone=zone, client=channel.for_client)

    last_of_site = {each.site_id: each.id for each in waiting if not each.digest}
    batches = []
    for members in messages:
        if members[0].id in summaries:
            summary, accepted = summaries[members[0].id]
            batches.append(
                Batch(Message(members[0].message_id or "", (), True, accepted, summary=summary), members)
            )
            continue
        first, _, accepted = carried[members[0].id]
        message_id = members[0].message_id or (str(uuid.uuid4()) if channel.for_people else first.uuid)
        seen = tuple(map(seen_by_channel, members))
        message = Message(
            message_id,
            seen,
            members[0].digest,
            tuple(accepted or ()),
            earlier,
            zone,
            for_client=channel.for_client,
        )
        holds_up = any(last_of_site.get(each.site_id, 0) > members[-1].id for each in members)
        batches.append(Batch(message, members, holds_up))
    if channel.for_people:
        deliveries.fix_members(
            connection,
            {each.id: batch.message.id for batch in batches for each in batch.members if not each.message_id},
        )
    return batches


def _readers_zone(connection: Connection, channel: Channel, hours: Hours) -> tzinfo:
    """An address has no settings of its own, but it may be that of a user who has chosen a zone."""
    if not channel.for_people:
        return UTC
    user = users.by_email(connection, channel.name) if "@" in channel.name else None
    return zone_of(user.timezone) if user and user.timezone else hours.zone


def record_attempts(connection: Connection, made: Sequence[Made], now: datetime) -> None:
    for (name, error, rejection), alike in groupby(
        made, lambda each: (each.channel, each.attempt.error, each.rejection)
    ):
        if error is None:
            _record_sent(connection, name, list(alike), rejection, now)
        else:
            for each in alike:
                _record_failure(connection, name, each.batch, each.attempt, _stored(error), now)


def _record_sent(
    connection: Connection, name: str, made: Sequence[Made], rejection: str | None, now: datetime
) -> None:
    ids = [each.id for one in made for each in one.batch.members]
    error = rejection and f"only the short form was taken; for the full message, {_stored(rejection)}"
    was_failing = channels.record(connection, name).failing_since
    deliveries.record_attempt(connection, ids, DeliveryState.SENT, sent_at=now, error=error, summary=None)
    channels.note(connection, name, last_sent_at=now, failing_since=None, hold_until=None, down=False)
    processes.advance(connection, processes.NETWORK_SEEN, max(each.began for each in made))
    if was_failing:
        deliveries.hurry(connection, name, now)


def _record_failure(
    connection: Connection, name: str, batch: Batch, attempt: Attempt, error: str, now: datetime
) -> None:
    ids, record = [each.id for each in batch.members], channels.record(connection, name)
    if attempt.permanent:
        deliveries.record_attempt(
            connection, ids, DeliveryState.REFUSED, error=error, accepted=attempt.accepted
        )
        # A rejection says nothing of the next message.
        channels.note(connection, name, error=error, down=not (attempt.rejected or attempt.accepted))
        if not attempt.accepted:
            deliveries.unfold(connection, ids)
        return
    asked = timedelta(seconds=min(attempt.retry_after or 0, dispatch.LONGEST_BACK_OFF))
    again = now + (asked or dispatch.back_off(batch.members[0].attempts + 1, random.random()))
    deliveries.record_attempt(
        connection, ids, DeliveryState.WAITING, error=error, accepted=attempt.accepted, next_attempt_at=again
    )
    if not batch.message.digest:
        deliveries.reschedule(connection, name, {each.site_id for each in batch.members}, again)
    held = {"hold_until": now + asked} if asked else {}
    channels.note(
        connection, name, error=error, failed_at=now, failing_since=record.failing_since or now, **held
    )


def note_direct_attempt(connection: Connection, name: str, attempt: Attempt, now: datetime) -> None:
    """For a message that went past the queue: a test, or a sign-in link."""
    channels.add(connection, name)
    if attempt.error is None:
        channels.note(connection, name, failing_since=None, down=False)
        return
    since = channels.record(connection, name).failing_since or now
    failure = {"error": _stored(attempt.error), "failed_at": now, "failing_since": since}
    channels.note(connection, name, **failure, down=not attempt.accepted)


def _stored(error: str) -> str:
    return visible(shorten(error, 500)).rstrip(".")


def release(
    connection: Connection, name: str, owner: str, began: datetime, now: datetime, *, given_up: bool
) -> None:
    """A receiver that takes nothing is spared the rest of its backlog, for longer the longer it is down."""
    record = channels.record(connection, name)
    if given_up and record.failing_since and not (record.hold_until and record.hold_until > now):
        pause = min(max((now - record.failing_since).total_seconds() / 2, 2), dispatch.LONGEST_BACK_OFF)
        deliveries.postpone(connection, name, began, now + timedelta(seconds=pause))
    channels.release(connection, name, owner)


def hurry(connection: Connection, name: str | None, now: datetime) -> None:
    """Make all that waits due, on one channel or on all, even if its receiver has asked for a pause."""
    channels.note(connection, name, hold_until=None)
    deliveries.hurry(connection, name, now)
