"""Sends alerts: each channel by itself, so that a dead one holds up no other."""

import asyncio
import logging
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field

from sqlalchemy import Connection

from watcher.channels.sender import Sender
from watcher.channels.short_form import short_form
from watcher.log_format import fields
from watcher.model.alerts import Delivery
from watcher.model.events import Attempt
from watcher.monitor import outbox, quiet_hours, routing
from watcher.monitor.outbox import Batch, Made
from watcher.monitor.runtime import Runtime
from watcher.settings.values import Channel
from watcher.store import deliveries
from watcher.text import plural

log = logging.getLogger("watcher")

_WEBHOOKS_AT_ONCE = 8
_ADDRESSES_AT_ONCE = 4  # the addresses in `notify` may be thousands, all behind one mail server
_ROUND_SECONDS = 1.0
_RECORD_SECONDS = 0.05  # of webhooks share a commit, so a crash may repeat them, each with its id
_FAILURES_PER_ROUND = 20
_ATTEMPTS_IN_FULL = 2  # after a rejection that may pass, since the short form says so much less
# What a one-off pass will wait for: a receiver's Retry-After, and another process that is sending.
_LONGEST_HOLD = 10.0
_LONGEST_WAIT = 45.0


@dataclass
class RoundResult:
    done: int = 0  # messages sent or refused, which let the next in line go
    failed: int = 0
    hold: float = 0  # seconds, as the receiver asked
    unrecorded: list[Made] = field(default_factory=list)
    record_at: float = 0  # on the monotonic clock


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
            lambda connection: outbox.take(
                connection, channel, runtime.owner, runtime.settings, began, self._only, patient=patient
            )
        )
        if not batches:
            return None if batches is None else RoundResult()
        queue, result = deque(batches), RoundResult()
        deadline = time.monotonic() + (_ROUND_SECONDS if patient else _LONGEST_WAIT)

        async def work() -> None:
            async with self.sender.in_a_row(channel):
                while queue and not (result.hold or self._stopping or result.failed >= _FAILURES_PER_ROUND):
                    await self._attempt(channel, queue.popleft(), result)
                    if channel.for_people or time.monotonic() > result.record_at:
                        await self._record(result)
                    if time.monotonic() > deadline:
                        break
            await self._record(result)

        width = 1 if channel.for_people else min(_WEBHOOKS_AT_ONCE, len(queue))
        # Every attempt must have ended before the lease goes, or its delivery could be taken again.
        ended = await asyncio.gather(*(work() for _ in range(width)), return_exceptions=True)
        given_up = bool(queue) and not result.done and not self._stopping
        await runtime.write(
            lambda connection: outbox.release(
                connection, channel.name, runtime.owner, began, runtime.clock(), given_up=given_up
            )
        )
        for error in filter(None, ended):
            raise error
        return result

    async def _attempt(self, channel: Channel, batch: Batch, result: RoundResult) -> None:
        began = self._runtime.clock()
        attempt, rejection = await self._send(channel, batch)
        result.unrecorded.append(Made(channel.name, batch, attempt, rejection, began))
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

    async def _record(self, result: RoundResult) -> None:
        """The daemon keeps at it: to forget that a message went out would be to send it again and again."""
        runtime, made = self._runtime, result.unrecorded
        result.unrecorded, result.record_at = [], time.monotonic() + _RECORD_SECONDS

        def mark(connection: Connection) -> None:
            outbox.record_attempts(connection, made, runtime.clock())

        if made:
            await runtime.errors.persist("delivering", lambda: runtime.write(mark))
