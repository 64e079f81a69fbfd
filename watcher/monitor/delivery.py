"""Sends alerts: each channel by itself, so that a dead one holds up no other."""

import asyncio
import logging
import random
import time
import uuid
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta, tzinfo
from itertools import groupby
from typing import NamedTuple

from sqlalchemy import Connection

from watcher.alerts import dispatch
from watcher.alerts.routing import reader_scope
from watcher.channels.sender import Sender
from watcher.channels.short_form import short_form
from watcher.log_format import fields
from watcher.model.alerts import Delivery, DeliveryState
from watcher.model.events import Attempt, Event, Message
from watcher.monitor import quiet_hours, routing
from watcher.monitor.runtime import Runtime
from watcher.monitor.together import Together
from watcher.settings.values import Channel, Hours, Settings
from watcher.store import channels, deliveries, events, processes, sites, users
from watcher.text import plural, shorten, visible
from watcher.times import zone_of
from watcher.wording.readers import for_reader

log = logging.getLogger("watcher")

_WEBHOOKS_AT_ONCE = 8
_ADDRESSES_AT_ONCE = 4  # the addresses in `notify` may be thousands, all behind one mail server
_ROUND_SECONDS = 1.0
_FAILURES_PER_ROUND = 20
_ATTEMPTS_IN_FULL = 2  # after a rejection that may pass, since the short form says so much less
# What a one-off pass will wait for: a receiver's Retry-After, and another process that is sending.
_LONGEST_HOLD = 10.0
_LONGEST_WAIT = 45.0


class Batch(NamedTuple):
    """One message, and the deliveries that it carries."""

    message: Message
    members: Sequence[Delivery]
    holds_up: bool = False  # other news of its sites waits behind it


class _Made(NamedTuple):
    """An attempt, with what is to be stored of it."""

    channel: str
    batch: Batch
    attempt: Attempt
    rejection: str | None  # of the full message, if the attempt was at the short form
    began: datetime


@dataclass
class RoundResult:
    done: int = 0  # messages sent or refused, which let the next in line go
    failed: int = 0
    hold: float = 0  # seconds, as the receiver asked


class DeliveryWorker:
    def __init__(
        self, runtime: Runtime, sender: Sender, only: Callable[[Delivery], bool] | None = None
    ) -> None:
        """With `only`, it sends nothing else, and leaves a busy channel to the process that is serving it."""
        self._only = only
        self.sender = sender
        self.sent = 0  # deliveries
        self._runtime = runtime
        self._serving: dict[str, asyncio.Task[None]] = {}
        self._addresses = asyncio.Semaphore(_ADDRESSES_AT_ONCE)
        self._stopping = False
        self._mark = Together(self._mark_all)

    async def resume(self) -> None:
        """Gives what waits for a channel that is gone to today's, and ends every back-off."""
        runtime = self._runtime

        def resume(connection: Connection) -> None:
            routing.reroute(connection, runtime.settings, runtime.clock())
            if not self._only:
                deliveries.hurry(connection, None, runtime.clock())
            quiet_hours.review(connection, runtime.settings, runtime.clock())

        await runtime.write(resume)

    async def deliver(self) -> None:
        """Route, then send. A one-off pass waits for the sending; the daemon only starts it."""
        runtime = self._runtime
        if not runtime.settings.can_send:
            return
        if await runtime.read(lambda connection: routing.any_pending(connection, runtime.settings)):
            await runtime.write(
                lambda connection: routing.route(connection, runtime.settings, runtime.clock())
            )
        names = await runtime.read(lambda connection: deliveries.due_channels(connection, runtime.clock()))
        due = [channel for name in names if (channel := self._usable(name))]
        if not runtime.daemon:
            await asyncio.gather(*map(self._drain, due))
            return
        for channel in due:
            if channel.name not in self._serving and not self._stopping:
                self._serving[channel.name] = asyncio.create_task(self._serve(channel))

    async def stop(self, patience: float) -> None:
        """An attempt that is cut off is made again later, under the same id."""
        self._stopping = True
        if tasks := list(self._serving.values()):
            await asyncio.wait(tasks, timeout=patience)
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)

    def _usable(self, name: str) -> Channel | None:
        channel = self._runtime.settings.channel(name)
        return channel if channel and not channel.unusable else None

    async def _serve(self, channel: Channel) -> None:
        try:
            with self._runtime.errors.survived("delivering"):
                # Looked up anew for each round, since the settings may be reloaded.
                while not self._stopping and (current := self._usable(channel.name)):
                    result = await self._round(current, patient=True)
                    if not (result and result.done):
                        break
        finally:
            del self._serving[channel.name]

    async def _drain(self, channel: Channel) -> None:
        deadline, idle_holds = time.monotonic() + _LONGEST_WAIT, 0
        while True:
            result = await self._round(channel, patient=False)
            if result is None and not self._only and time.monotonic() < deadline:
                await asyncio.sleep(0.2)
            elif result and 0 < result.hold <= _LONGEST_HOLD and idle_holds < 3:
                idle_holds = 0 if result.done else idle_holds + 1
                await asyncio.sleep(result.hold + 0.05)
            elif not (result and result.done):
                return

    async def _round(self, channel: Channel, *, patient: bool) -> RoundResult | None:
        """None when another process is serving the channel."""
        if "@" not in channel.name:
            return await self._send_round(channel, patient)
        async with self._addresses:
            return await self._send_round(channel, patient)

    async def _send_round(self, channel: Channel, patient: bool) -> RoundResult | None:
        runtime, began = self._runtime, self._runtime.clock()
        batches = await runtime.write(
            lambda connection: _take(
                connection, channel, runtime.owner, runtime.settings, began, self._only, patient=patient
            )
        )
        if not batches:
            return None if batches is None else RoundResult()
        queue, result = deque(batches), RoundResult()
        deadline = time.monotonic() + (_ROUND_SECONDS if patient else _LONGEST_WAIT)

        async def work() -> None:
            while queue and not (result.hold or self._stopping or result.failed >= _FAILURES_PER_ROUND):
                await self._attempt(channel, queue.popleft(), result)
                if time.monotonic() > deadline:
                    return

        width = 1 if channel.for_people else min(_WEBHOOKS_AT_ONCE, len(queue))
        # Every attempt must have ended before the lease goes, or its delivery could be taken again.
        ended = await asyncio.gather(*(work() for _ in range(width)), return_exceptions=True)
        given_up = bool(queue) and not result.done and not self._stopping
        await runtime.write(
            lambda connection: _release(
                connection, channel.name, runtime.owner, began, runtime.clock(), given_up=given_up
            )
        )
        for error in filter(None, ended):
            raise error
        return result

    async def _attempt(self, channel: Channel, batch: Batch, result: RoundResult) -> None:
        began = self._runtime.clock()
        attempt, rejection = await self._send(channel, batch)
        await self._mark(_Made(channel.name, batch, attempt, rejection, began))
        what = (
            "the summary"
            if batch.message.summary
            else f"alert {batch.message.events[0].alert_id}"
            if len(batch.members) == 1
            else plural(len(batch.members), "alert")
        )
        outcome = "sent" if attempt.error is None else "refused" if attempt.permanent else "failed"
        alert_ids = [each.alert_id for each in batch.message.events]
        about = fields(event=f"delivery.{outcome}", channel=channel.name, alert_ids=alert_ids)
        if attempt.error is None:
            self.sent += len(batch.members)
            log.info("sent %s to %s", what, channel.name, extra=about)
            if rejection:
                log.warning("%s rejected %s, and took its short form: %s", channel.name, what, rejection)
        elif attempt.permanent:
            log.error("%s refused %s: %s", channel.name, what, attempt.error, extra=about)
        else:
            log.warning(
                "could not send %s to %s, and will try again: %s",
                what,
                channel.name,
                attempt.error,
                extra=about,
            )
        if attempt.error is None or attempt.permanent:
            result.done += 1
        else:
            result.failed += 1
            result.hold = attempt.retry_after or result.hold

    async def _send(self, channel: Channel, batch: Batch) -> tuple[Attempt, str | None]:
        """The last attempt, and why the full message was rejected, if that attempt was at the short form."""
        attempt = await self.sender.send(channel, batch.message)
        lasting = attempt.permanent or batch.holds_up or batch.members[0].attempts >= _ATTEMPTS_IN_FULL
        if (
            attempt.rejected
            and lasting
            and (short := short_form(batch.message, for_people=channel.for_people))
        ):
            return await self.sender.send(channel, short), attempt.error
        return attempt, None

    async def _mark_all(self, made: list[_Made]) -> list[_Made]:
        """The daemon keeps at it: to forget that a message went out would be to send it again and again."""
        runtime = self._runtime

        def mark(connection: Connection) -> None:
            _record_attempts(connection, made, runtime.clock())

        await runtime.errors.persist("delivering", lambda: runtime.write(mark))
        return made


_ROUND = 200  # messages; after so many, whatever has come in since gets its place by urgency
_ROUND_OF_A_PASS = 1000  # nothing comes in meanwhile, and each round reads the whole queue


def _take(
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


def _record_attempts(connection: Connection, made: Sequence[_Made], now: datetime) -> None:
    for (name, error, rejection), alike in groupby(
        made, lambda each: (each.channel, each.attempt.error, each.rejection)
    ):
        if error is None:
            _record_sent(connection, name, list(alike), rejection, now)
        else:
            for each in alike:
                _record_failure(connection, name, each.batch, each.attempt, _stored(error), now)


def _record_sent(
    connection: Connection, name: str, made: Sequence[_Made], rejection: str | None, now: datetime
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


def _release(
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
