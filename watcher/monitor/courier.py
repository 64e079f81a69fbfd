"""Sends waiting deliveries: each channel by itself, so that a dead one holds up no other."""

import asyncio
import logging
import time
from collections import deque
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import Connection

from watcher.channels.sender import Sender
from watcher.model.events import Attempt
from watcher.monitor import outbox
from watcher.monitor.desk import Desk
from watcher.monitor.outbox import Parcel
from watcher.monitor.trouble import Trouble
from watcher.settings.values import Channel
from watcher.store import deliveries
from watcher.text import plural, visible

log = logging.getLogger("watcher")

_WEBHOOKS_AT_ONCE = 8
_ADDRESSES_AT_ONCE = 4  # the addresses in `notify` may be thousands, all behind one mail server
_ROUND_SECONDS = 1.0
_FAILURES_PER_ROUND = 20
# What a one-off pass will wait for: a receiver's Retry-After, and another process that is sending.
_LONGEST_HOLD = 10.0
_LONGEST_TURN = 45.0


@dataclass
class Tally:
    done: int = 0  # messages sent or refused, which let the next in line go
    failed: int = 0
    hold: float = 0  # seconds, as the receiver asked


class Courier:
    def __init__(self, desk: Desk, sender: Sender, trouble: Trouble) -> None:
        self.sender = sender
        self.sent = 0  # deliveries
        self._desk = desk
        self._trouble = trouble
        self._serving: dict[str, asyncio.Task[None]] = {}
        self._addresses = asyncio.Semaphore(_ADDRESSES_AT_ONCE)
        self._stopping = False

    async def start_due(self) -> None:
        """For the daemon: begin on whatever is due, and return."""
        for channel in await self._due():
            if channel.name not in self._serving and not self._stopping:
                self._serving[channel.name] = asyncio.create_task(self._serve(channel))

    async def drain(self) -> None:
        """For a one-off pass: send all that is due."""
        await asyncio.gather(*map(self._drain, await self._due()))

    async def stop(self, patience: float) -> None:
        """An attempt that is cut off is made again later, under the same id."""
        self._stopping = True
        if tasks := list(self._serving.values()):
            await asyncio.wait(tasks, timeout=patience)
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)

    async def _due(self) -> list[Channel]:
        desk = self._desk
        if not (desk.settings.channels or desk.settings.smtp):
            return []
        names = await desk.read(lambda connection: deliveries.due_channels(connection, desk.clock()))
        return [channel for name in names if (channel := desk.settings.channel(name))]

    async def _serve(self, channel: Channel) -> None:
        try:
            with self._trouble.survived("delivering"):
                # Looked up anew for each round, since the settings may be reloaded.
                while not self._stopping and (current := self._desk.settings.channel(channel.name)):
                    tally = await self._round(current, patient=True)
                    if not (tally and tally.done):
                        break
        finally:
            del self._serving[channel.name]

    async def _drain(self, channel: Channel) -> None:
        deadline, idle_holds = time.monotonic() + _LONGEST_TURN, 0
        while True:
            tally = await self._round(channel, patient=False)
            if tally is None and time.monotonic() < deadline:
                await asyncio.sleep(0.2)
            elif tally and 0 < tally.hold <= _LONGEST_HOLD and idle_holds < 3:
                idle_holds = 0 if tally.done else idle_holds + 1
                await asyncio.sleep(tally.hold + 0.05)
            elif not (tally and tally.done):
                return

    async def _round(self, channel: Channel, *, patient: bool) -> Tally | None:
        """None when another process is serving the channel."""
        if "@" not in channel.name:
            return await self._send_round(channel, patient)
        async with self._addresses:
            return await self._send_round(channel, patient)

    async def _send_round(self, channel: Channel, patient: bool) -> Tally | None:
        desk, began = self._desk, self._desk.clock()
        base_url = desk.settings.web.base_url
        parcels = await desk.write(
            lambda connection: outbox.take(connection, channel, desk.owner, base_url, began, patient=patient)
        )
        if not parcels:
            return None if parcels is None else Tally()
        queue, tally = deque(parcels), Tally()
        deadline = time.monotonic() + (_ROUND_SECONDS if patient else _LONGEST_TURN)

        async def work() -> None:
            while queue and not (tally.hold or self._stopping or tally.failed >= _FAILURES_PER_ROUND):
                await self._attempt(channel, queue.popleft(), tally)
                if time.monotonic() > deadline:
                    return

        width = 1 if channel.for_people else min(_WEBHOOKS_AT_ONCE, len(queue))
        # Every attempt must have ended before the lease goes, or its delivery could be taken again.
        ended = await asyncio.gather(*(work() for _ in range(width)), return_exceptions=True)
        given_up = bool(queue) and not tally.done and not self._stopping
        await desk.write(
            lambda connection: outbox.hand_back(
                connection, channel.name, desk.owner, began, desk.clock(), given_up=given_up
            )
        )
        for error in filter(None, ended):
            raise error
        return tally

    async def _attempt(self, channel: Channel, parcel: Parcel, tally: Tally) -> None:
        began = self._desk.clock()
        attempt = await self.sender.send(channel, parcel.message)
        await self._mark(channel, parcel, attempt, began)
        what = (
            f"alert {parcel.message.events[0].alert_id}"
            if len(parcel.members) == 1
            else plural(len(parcel.members), "alert")
        )
        if attempt.error is None:
            self.sent += len(parcel.members)
            log.info("sent %s to %s", what, channel.name)
        elif attempt.permanent:
            log.error("%s refused %s: %s", channel.name, what, visible(attempt.error))
        else:
            log.warning(
                "could not send %s to %s, and will try again: %s", what, channel.name, visible(attempt.error)
            )
        if attempt.error is None or attempt.permanent:
            tally.done += 1
        else:
            tally.failed += 1
            tally.hold = attempt.retry_after or tally.hold

    async def _mark(self, channel: Channel, parcel: Parcel, attempt: Attempt, began: datetime) -> None:
        """The daemon keeps at it: to forget that a message went out would be to send it again and again."""

        def mark(connection: Connection) -> None:
            outbox.mark(connection, channel.name, parcel, attempt, began, self._desk.clock())

        await self._trouble.persist("delivering", lambda: self._desk.write(mark))
