"""What the parts of a running monitor share, and their way to the database from the event loop."""

import asyncio
import uuid
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from sqlalchemy import Connection

from watcher.settings.values import Settings
from watcher.store.database import Database
from watcher.times import Clock

T = TypeVar("T")


class Desk:
    def __init__(self, database: Database, settings: Settings, clock: Clock) -> None:
        self.database = database
        self.settings = settings
        self.clock = clock
        self.owner = uuid.uuid4().hex[:12]  # of this process's leases
        # One writer, so that writes happen in the order asked for, even when their caller is cancelled.
        self._writer = ThreadPoolExecutor(1, "watcher-write")
        self._reader = ThreadPoolExecutor(1, "watcher-read")

    async def read(self, work: Callable[[Connection], T]) -> T:
        def run() -> T:
            with self.database.reading() as connection:
                return work(connection)

        return await asyncio.get_running_loop().run_in_executor(self._reader, run)

    async def write(self, work: Callable[[Connection], T], *, shared: bool = False) -> T:
        def run() -> T:
            with self.database.writing(shared=shared) as connection:
                return work(connection)

        return await asyncio.get_running_loop().run_in_executor(self._writer, run)

    def close(self) -> None:
        self._writer.shutdown(cancel_futures=True)
        self._reader.shutdown(cancel_futures=True)
