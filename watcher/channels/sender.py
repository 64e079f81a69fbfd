"""The one way out: makes an attempt on any channel, within the service's rate limits."""

import asyncio
import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from typing import Self

from watcher.channels.wire import Wire, run
from watcher.model.events import Attempt, Message
from watcher.settings.values import Channel, Settings
from watcher.times import Clock, utc_now

TIMEOUT = 30.0
_AT_ONCE = {"email": 4, "webhook": 8}  # chat services take one message at a time
_LONGEST_PAUSE = 5.0  # a longer one goes back to the caller as `retry_after`


@dataclass
class _Lane:
    """What is known of one destination, which several channels may share."""

    turns: asyncio.Semaphore
    free_at: float = 0  # on the monotonic clock
    refusal: Attempt = field(default_factory=Attempt)
    refused_until: datetime | None = None


class Sender:
    """For any number of tasks on one loop. An attempt has `timeout` to get its turn, and as long to run."""

    def __init__(self, settings: Settings, clock: Clock = utc_now, *, timeout: float = TIMEOUT) -> None:
        self._settings = settings
        self._clock = clock
        self._timeout = timeout
        self._lanes: dict[tuple[str, str], _Lane] = {}
        self._wires: set[Wire] = set()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        for wire in self._wires:
            wire.cut()

    async def send(self, channel: Channel, message: Message) -> Attempt:
        """One attempt. It never raises: a failure is in the result."""
        unused = _Lane(asyncio.Semaphore(_AT_ONCE.get(channel.type, 1)))
        lane = self._lanes.setdefault((channel.type, channel.url), unused)
        attempt = await self._in_turn(lane, lambda wire: self._send(wire, channel, message))
        return replace(attempt, accepted=attempt.accepted or message.accepted)

    async def ping(self, url: str) -> Attempt:
        """One GET of the heartbeat's address."""

        def get(wire: Wire) -> Attempt:
            from watcher.channels import http

            return http.request(wire, url).attempt()

        return await self._run(get, Wire(self._timeout))

    async def _in_turn(self, lane: _Lane, work: Callable[[Wire], Attempt]) -> Attempt:
        try:
            async with asyncio.timeout(self._timeout):
                await lane.turns.acquire()
        except TimeoutError:
            return Attempt("earlier messages to this channel are still being sent")
        try:
            if lane.refused_until and (left := (lane.refused_until - self._clock()).total_seconds()) > 0:
                return replace(lane.refusal, retry_after=left)
            await asyncio.sleep(max(0, lane.free_at - time.monotonic()))
            wire = Wire(self._timeout)
            attempt = await self._run(work, wire)
            if attempt.retry_after and not attempt.permanent:
                self._hold_off(lane, attempt, attempt.retry_after)
            elif wire.pause > _LONGEST_PAUSE:
                self._hold_off(lane, Attempt("the service's rate limit is used up for now"), wire.pause)
            else:
                lane.free_at = time.monotonic() + wire.pause
            return attempt
        finally:
            lane.turns.release()

    def _hold_off(self, lane: _Lane, refusal: Attempt, seconds: float) -> None:
        lane.refusal, lane.refused_until = refusal, self._clock() + timedelta(seconds=seconds)

    async def _run(self, work: Callable[[Wire], Attempt], wire: Wire) -> Attempt:
        self._wires.add(wire)
        try:
            return await run(work, wire)
        finally:
            self._wires.discard(wire)

    def _send(self, wire: Wire, channel: Channel, message: Message) -> Attempt:
        """Runs in the attempt's thread, so that importing and rendering do not stall the loop."""
        match channel.type:
            case "email":
                from watcher.channels import smtp

                if self._settings.smtp is None:
                    return Attempt("no mail server is set; add an [smtp] section to the settings")
                return smtp.send(wire, channel, message, self._settings.smtp, self._clock())
            case "webhook":
                from watcher.channels.webhook import send
            case "slack":
                from watcher.channels.slack import send
            case "discord":
                from watcher.channels.discord import send
            case "apprise":
                from watcher.channels.apprise import send
        return send(wire, channel, message)
