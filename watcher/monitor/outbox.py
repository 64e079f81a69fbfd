"""The transactions on either side of an attempt to send."""

import random
import uuid
from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

from sqlalchemy import Connection

from watcher.lifecycle import dispatch
from watcher.lifecycle.routing import as_seen_by
from watcher.model.alerts import Delivery, DeliveryState
from watcher.model.events import Attempt, Message
from watcher.settings.values import Channel
from watcher.store import channels, deliveries, events, processes
from watcher.text import shorten, visible

_ROUND = 200  # messages; after so many, whatever has come in since gets its place by urgency


class Parcel(NamedTuple):
    message: Message
    members: Sequence[Delivery]


def take(
    connection: Connection,
    channel: Channel,
    owner: str,
    base_url: str | None,
    now: datetime,
    *,
    patient: bool,
) -> list[Parcel] | None:
    """What to send now, with the channel's lease. None when another process is serving it."""
    hold_until = channels.record(connection, channel.name).hold_until
    if hold_until and hold_until > now:
        return []
    waiting = deliveries.waiting(connection, channel.name)
    batches = dispatch.messages(waiting, now, for_people=channel.for_people, patient=patient)[:_ROUND]
    if not batches:
        return []
    if not channels.claim(connection, channel.name, owner):
        return None
    carried = events.carried_by(connection, (each.id for members in batches for each in members))
    parcels = []
    for members in batches:
        first, _, accepted = carried[members[0].id]
        message_id = members[0].message_id or (str(uuid.uuid4()) if channel.for_people else first.uuid)
        seen = tuple(as_seen_by(carried[each.id][0], carried[each.id][1], base_url) for each in members)
        parcels.append(Parcel(Message(message_id, seen, members[0].digest, tuple(accepted or ())), members))
    if channel.for_people:
        deliveries.fix_members(
            connection,
            {
                each.id: parcel.message.id
                for parcel in parcels
                for each in parcel.members
                if not each.message_id
            },
        )
    return parcels


def mark(
    connection: Connection, name: str, parcel: Parcel, attempt: Attempt, began: datetime, now: datetime
) -> None:
    ids = [each.id for each in parcel.members]
    record = channels.record(connection, name)
    if attempt.error is None:
        deliveries.record_attempt(connection, ids, DeliveryState.SENT, sent_at=now, error=None)
        channels.note(connection, name, last_sent_at=now, failing_since=None, hold_until=None)
        processes.advance(connection, processes.NETWORK_SEEN, began)
        if record.failing_since:
            deliveries.hurry(connection, name, now)
        return

    error = visible(shorten(attempt.error, 500)).rstrip(".")
    if attempt.permanent:
        deliveries.record_attempt(
            connection, ids, DeliveryState.REFUSED, error=error, accepted=attempt.accepted
        )
        channels.note(connection, name, error=error)
        return
    asked = timedelta(seconds=min(attempt.retry_after or 0, dispatch.LONGEST_BACK_OFF))
    again = now + (asked or dispatch.back_off(parcel.members[0].attempts + 1, random.random()))
    deliveries.record_attempt(
        connection, ids, DeliveryState.WAITING, error=error, accepted=attempt.accepted, next_attempt_at=again
    )
    if not parcel.message.digest:
        deliveries.reschedule(connection, name, {each.site_id for each in parcel.members}, again)
    held = {"hold_until": now + asked} if asked else {}
    channels.note(
        connection, name, error=error, failed_at=now, failing_since=record.failing_since or now, **held
    )


def hand_back(
    connection: Connection, name: str, owner: str, began: datetime, now: datetime, *, given_up: bool
) -> None:
    """A receiver that takes nothing is spared the rest of its backlog, for longer the longer it is down."""
    record = channels.record(connection, name)
    if given_up and record.failing_since and not (record.hold_until and record.hold_until > now):
        pause = min(max((now - record.failing_since).total_seconds() / 2, 2), dispatch.LONGEST_BACK_OFF)
        deliveries.postpone(connection, name, began, now + timedelta(seconds=pause))
    channels.release(connection, name, owner)


def hurry(connection: Connection, name: str | None, now: datetime) -> None:
    """Make all that waits due, on one channel or on all."""
    deliveries.hurry(connection, name, now)
    channels.note(connection, name, hold_until=None)
