"""A one-off pass ends at its first fault. The daemon outlives them, and says so without flooding its log."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar

from watcher.errors import WatcherError
from watcher.store.database import DatabaseError

log = logging.getLogger("watcher")

T = TypeVar("T")

_REPEAT_SECONDS = 60


class Trouble:
    def __init__(self, *, daemon: bool) -> None:
        self._daemon = daemon
        self._said: dict[str, float] = {}

    def survive(self, doing: str, error: Exception) -> None:
        if not self._daemon:
            raise error
        now = time.monotonic()
        self._said = {text: at for text, at in self._said.items() if now - at < _REPEAT_SECONDS}
        if str(error) not in self._said:
            self._said[str(error)] = now
            foreseen = isinstance(error, WatcherError)
            log.error(
                "%s failed, and will be tried again: %s", doing, error, exc_info=None if foreseen else error
            )

    @contextmanager
    def survived(self, doing: str) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            self.survive(doing, error)

    async def persist(self, doing: str, work: Callable[[], Awaitable[T]]) -> T:
        """Waits for a database that is away, locked or full."""
        while True:
            try:
                return await work()
            except DatabaseError as error:
                self.survive(doing, error)
                await asyncio.sleep(1)
