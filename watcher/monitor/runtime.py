"""What the parts of a running monitor share: the database, the settings in force and the error policy."""

import asyncio
import logging
import threading
import time
import uuid
from collections.abc import Awaitable, Callable, Collection, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import TypeVar

from sqlalchemy import Connection

from watcher.errors import WatcherError
from watcher.judge.pages import Part
from watcher.monitor import policy
from watcher.monitor.registration import ProcessRegistration, unregister
from watcher.settings.monitor_policy import Role
from watcher.settings.values import Settings
from watcher.store import clock_steps, deep
from watcher.store.database import Database, DatabaseError
from watcher.text import plural
from watcher.times import Clock

T = TypeVar("T")

# SQLite lets go of the GIL at every row, and the loop at every socket call. To take turns at that pace costs
# more than for the loop to stand still while sites are leased, or their unchanged checks stored.
_STANDSTILL_SECONDS = 0.05


class Runtime:
    def __init__(
        self,
        database: Database,
        settings: Settings,
        clock: Clock,
        role: Role = Role.COMMAND,
        *,
        adopt: bool = False,
    ) -> None:
        self.database = database
        self.settings = settings  # in force, once `register` has run
        self._own_settings, self._role, self._adopt = settings, role, adopt
        self.clock = clock
        self.owner = uuid.uuid4().hex[:12]  # of this process's leases
        self.daemon = daemon = role == Role.DAEMON
        self.errors = ErrorPolicy(daemon=daemon)
        self._registration = ProcessRegistration(self.owner, daemon=daemon, now=clock())
        # One writer, so that writes happen in the order asked for, even when their caller is cancelled.
        self._writer = ThreadPoolExecutor(1, "watcher-write")
        self._reader = ThreadPoolExecutor(1, "watcher-read")

    async def read(self, work: Callable[[Connection], T]) -> T:
        def run() -> T:
            with self.database.reading() as connection:
                return work(connection)

        return await asyncio.get_running_loop().run_in_executor(self._reader, run)

    async def write(self, work: Callable[[Connection], T], *, shared: bool = False) -> T:
        worked = threading.Event()

        def run() -> T:
            with self.database.writing(shared=shared) as connection:
                result = work(connection)
                worked.set()
                return result

        written = asyncio.get_running_loop().run_in_executor(self._writer, run)
        if shared and self.database.path:
            worked.wait(_STANDSTILL_SECONDS)
        return await written

    def reload(self, settings: Settings) -> None:
        """They come into force with the next `register`."""
        self._own_settings, self._adopt = settings, settings.path is not None

    async def register(self) -> None:
        """Signs in, and settles whose settings count. To be repeated every `RENEW_SECONDS`."""
        own, adopt = self._own_settings, self._adopt

        def renew(connection: Connection) -> tuple[Settings, int]:
            now = self.clock()
            settings = policy.settle(connection, own, self._role, self.owner, now, adopt=adopt)
            if not self._registration.renew(connection, now):
                return settings, 0
            every = None if self.daemon else settings.watch.every
            return settings, clock_steps.pull_back(connection, every, settings.watch.deep_every, now)

        settings, ahead = await self.write(renew)
        if settings.follows and settings.follows != self.settings.follows:
            log.warning("%s", settings.following_note)
        if ahead:
            log.warning(
                "%s had times that lie in the future, and will be checked now.", plural(ahead, "site")
            )
        self.settings = settings
        self._adopt = self._adopt and own is not self._own_settings

    async def release_abandoned(self) -> None:
        """The page checks that a process which is gone had begun fall due again."""
        if await self.read(deep.any_abandoned):
            await self.write(lambda connection: deep.release_abandoned(connection, self.clock()))

    async def page_checks_due(
        self,
        part: Part,
        ids: Collection[int] | None,
        tags: Collection[str] = (),
        forced: Collection[int] = (),
    ) -> list[int]:
        """Those of these sites that are due or forced."""
        without = self.settings.left_alone
        ready = await self.read(
            lambda connection: deep.ready(connection, part, tags, self.clock(), without, only_due=not forced)
        )
        return [id_ for id_, due in ready.items() if id_ in forced or (due and (ids is None or id_ in ids))]

    async def unregister(self) -> None:
        await self.write(lambda connection: unregister(connection, self.owner, self.clock()))

    def close(self) -> None:
        self._writer.shutdown(cancel_futures=True)
        self._reader.shutdown(cancel_futures=True)


log = logging.getLogger("watcher")


_REPEAT_SECONDS = 60


class ErrorPolicy:
    """A one-off pass ends at its first fault. The daemon outlives them, and logs each once a minute."""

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
