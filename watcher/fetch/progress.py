"""One fetch's deadline, and how far it has come."""

import asyncio
import time
from collections.abc import Awaitable
from dataclasses import dataclass
from typing import TypeVar

from watcher.fetch.failures import FetchError
from watcher.model.fetched import Cause

T = TypeVar("T")


@dataclass(frozen=True, slots=True)
class Hop:
    url: str
    status: int


class Progress:
    """Every wait of a fetch goes through here, so one time-out covers lookups, redirects and the body."""

    def __init__(self, url: str, timeout: float, typed_host: str | None) -> None:
        self.url = url
        self.typed_host = typed_host
        self.longest_line: int | None = None  # in which it will wait for a host or an address
        self.redirects: list[Hop] = []
        self.address: str | None = None
        self.answered = False
        self.stage = "waiting for a reply"
        self._timeout = timeout
        self._deadline = time.monotonic() + timeout

    @property
    def remaining(self) -> float:
        return self._deadline - time.monotonic()

    async def timed(self, work: Awaitable[T]) -> T:
        limit = asyncio.timeout(self.remaining)
        try:
            async with limit:
                return await work
        except TimeoutError:
            if not limit.expired():
                raise
            raise self.timed_out() from None

    async def untimed(self, work: Awaitable[T]) -> T:
        """For waits of our own making, which are no fault of the site's."""
        began = time.monotonic()
        result = await work
        self._deadline += time.monotonic() - began
        return result

    def timed_out(self) -> FetchError:
        return FetchError(Cause.TIMEOUT, f"timed out after {self._timeout:g}s while {self.stage}")
