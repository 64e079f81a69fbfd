"""The one way out: makes an attempt on any channel, within the service's rate limits."""

import asyncio
import logging
import time
from collections.abc import Awaitable
from contextlib import AbstractAsyncContextManager, nullcontext
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from importlib import import_module
from types import ModuleType

from watcher.channels.connection import explain
from watcher.model.events import Attempt, Message
from watcher.settings.channel_types import CHANNEL_TYPES
from watcher.settings.values import Channel, Settings
from watcher.times import Clock, utc_now

TIMEOUT = 30.0
_LONGEST_PAUSE = 5.0  # a longer one goes back to the caller as `retry_after`
# They log URLs, and a channel's URL is its password.
_SILENCED_LOGGERS = ("apprise", "urllib3", "requests_oauthlib", "oauthlib")
# Healthchecks.io sends these with the status 200.
_IGNORED_PINGS = {
    b"OK (not found)": "the service knows no check at this address; correct heartbeat.url",
    b"OK (rate limited)": "the service ignored it, because it gets too many; raise heartbeat.every",
}


@dataclass
class _Destination:
    """Several channels may share one, and with it its rate limit."""

    slots: asyncio.Semaphore
    free_at: float = 0  # on the monotonic clock
    refusal: Attempt = field(default_factory=Attempt)
    refused_until: datetime | None = None
    module: ModuleType | None = None


def _load(channel_type: str) -> ModuleType:
    for name in _SILENCED_LOGGERS:
        logging.getLogger(name).setLevel(logging.CRITICAL + 1)
    return import_module(f"watcher.channels.{channel_type}")


class Sender:
    """For any number of tasks on one loop. An attempt has `timeout` to get a slot, and as long to run.

    Each channel type's module has a `send`, and is loaded on first use. When a `send` succeeds,
    its `retry_after` is the pause that the service asks for before the next message.
    """

    def __init__(self, settings: Settings, clock: Clock = utc_now, *, timeout: float = TIMEOUT) -> None:
        self._settings = settings
        self._clock = clock
        self._timeout = timeout
        self._limits: dict[tuple[str, str], _Destination] = {}

    async def send(self, channel: Channel, message: Message) -> Attempt:
        """One attempt. It never raises: a failure is in the result."""
        if not (limit := self._limits.get(key := (channel.type, channel.url))):
            limit = self._limits[key] = _Destination(asyncio.Semaphore(CHANNEL_TYPES[channel.type].at_once))
        try:
            async with asyncio.timeout(self._timeout) if limit.slots.locked() else nullcontext():
                await limit.slots.acquire()
        except TimeoutError:
            return Attempt("earlier messages to this channel are still being sent", accepted=message.accepted)
        try:
            attempt = await self._send_within(limit, channel, message)
        finally:
            limit.slots.release()
        return attempt._replace(accepted=attempt.accepted or message.accepted)

    def in_a_row(self, channel: Channel) -> AbstractAsyncContextManager[None]:
        """Around the messages that one task sends. Only programs get so many that it pays."""
        if channel.for_people:
            return nullcontext()
        from watcher.channels import http

        return http.keep_alive()

    async def ping(self, url: str) -> Attempt:
        """One GET of the heartbeat's address."""
        from watcher.channels import http

        async def get() -> Attempt:
            response = await http.request(url)
            ignored = _IGNORED_PINGS.get(response.body.strip())
            return Attempt(ignored) if ignored else response.attempt()

        return await self._attempt(get())

    async def _send_within(self, limit: _Destination, channel: Channel, message: Message) -> Attempt:
        if limit.refused_until and (left := (limit.refused_until - self._clock()).total_seconds()) > 0:
            return limit.refusal._replace(retry_after=left)
        if (early := limit.free_at - time.monotonic()) > 0:
            await asyncio.sleep(early)

        async def send() -> Attempt:
            limit.module = limit.module or await asyncio.to_thread(_load, channel.type)
            attempt: Attempt = await limit.module.send(channel, message, self._settings, self._clock())
            return attempt

        attempt = await self._attempt(send())
        pause = 0 if attempt.permanent else attempt.retry_after or 0
        if pause > (0 if attempt.error else _LONGEST_PAUSE):
            limit.refusal = (
                attempt if attempt.error else Attempt("the service's rate limit is used up for now")
            )
            limit.refused_until = self._clock() + timedelta(seconds=pause)
        else:
            limit.free_at = time.monotonic() + max(pause, CHANNEL_TYPES[channel.type].interval)
        return attempt if attempt.error else attempt._replace(retry_after=None)

    async def _attempt(self, work: Awaitable[Attempt]) -> Attempt:
        try:
            async with asyncio.timeout(self._timeout):
                return await work
        except TimeoutError:
            return Attempt(
                f"no answer within {self._timeout:g}s; check the address, the port and any firewall"
            )
        except Exception as error:
            return Attempt(explain(error))
