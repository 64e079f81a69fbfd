"""Politeness: how many requests one host, one server address and the whole process get at once."""

import asyncio
from collections import deque
from collections.abc import Sequence

# A request that is still open after this long stops counting against its host and address.
# Otherwise a few hanging sites would keep all their healthy neighbours waiting.
PATIENCE_SECONDS = 5.0


class CrowdedError(Exception):
    """The server's line is longer than the caller would stand in. This says nothing about the site."""

    def __init__(self, address: str) -> None:
        super().__init__(address)
        self.address = address


class Slots:
    """A first-come, first-served semaphore for each key, which takes no memory while the key is unused."""

    def __init__(self, limit: int) -> None:
        self._limit = limit
        self._taken: dict[str, int] = {}
        self._waiting: dict[str, deque[asyncio.Future[None]]] = {}

    def line(self, key: str) -> int:
        return len(self._waiting.get(key, ()))

    async def acquire(self, key: str) -> None:
        taken = self._taken.get(key, 0)
        if taken < self._limit:
            self._taken[key] = taken + 1
            return
        granted = asyncio.get_running_loop().create_future()
        self._waiting.setdefault(key, deque()).append(granted)
        try:
            await granted
        except asyncio.CancelledError:
            if not granted.cancelled():
                self.release(key)
            raise

    def release(self, key: str) -> None:
        waiting = self._waiting.get(key)
        while waiting:
            granted = waiting.popleft()
            if not granted.done():
                granted.set_result(None)
                return
        self._waiting.pop(key, None)
        self._taken[key] -= 1
        if not self._taken[key]:
            del self._taken[key]


class Turn:
    """The slots that one request holds."""

    def __init__(self, hosts: Slots, addresses: Slots, overall: Slots) -> None:
        self._hosts, self._addresses, self._overall = hosts, addresses, overall
        self._held: list[tuple[Slots, str]] = []
        self._lapse: asyncio.TimerHandle | None = None

    async def wait(self, host: str, addresses: Sequence[str], longest_line: int | None) -> None:
        """Any of the addresses may be the one that answers, so each is reserved until that is known."""
        # Everybody takes slots in the same order, so nobody can wait in a circle.
        wanted = [(self._hosts, host), *((self._addresses, each) for each in sorted(addresses))]
        if longest_line and addresses and any(slots.line(key) >= longest_line for slots, key in wanted):
            raise CrowdedError(addresses[0])
        for slots, key in (*wanted, (self._overall, "")):
            await slots.acquire(key)
            self._held.append((slots, key))
        self._lapse = asyncio.get_running_loop().call_later(PATIENCE_SECONDS, self._stop_counting)

    def settle_on(self, address: str) -> None:
        self._release([held for held in self._held if held[0] is self._addresses and held[1] != address])

    def end(self) -> None:
        if self._lapse:
            self._lapse.cancel()
        self._release(self._held[:])

    def _stop_counting(self) -> None:
        self._release([held for held in self._held if held[0] is not self._overall])

    def _release(self, some: list[tuple[Slots, str]]) -> None:
        for slots, key in some:
            self._held.remove((slots, key))
            slots.release(key)
