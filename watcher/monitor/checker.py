"""Keeps the workers busy: claims sites, looks at them side by side, and commits the results in batches."""

import asyncio
from collections import deque
from collections.abc import Callable, Sequence
from datetime import timedelta
from functools import partial

from sqlalchemy import Connection

from watcher.fetch.fetcher import Fetcher
from watcher.model.checks import Claim, Lane
from watcher.monitor.desk import Desk
from watcher.monitor.examiner import Examiner
from watcher.monitor.looking import Look, look
from watcher.monitor.recording import Recorded, record
from watcher.monitor.trouble import Trouble
from watcher.store import schedule
from watcher.store.columns import chunks

_BATCH = 500
_GATHER_SECONDS = 0.1  # results wait this long for others to share their commit
_MOST_UNCOMMITTED = 2 * _BATCH


class Checker:
    def __init__(
        self,
        desk: Desk,
        fetcher: Fetcher,
        trouble: Trouble,
        on_recorded: Callable[[Sequence[Look], Recorded], None],
    ) -> None:
        self.fetcher = fetcher
        self.examiner = Examiner()
        self._desk = desk
        self._trouble = trouble
        self._on_recorded = on_recorded
        self._claimed: deque[Claim] = deque()
        self._running: set[asyncio.Task[None]] = set()
        self._failing = 0  # claimed or running sites that failed last time
        self._looks: list[Look] = []
        self._fault: BaseException | None = None  # that ends a one-off pass
        self._progress = asyncio.Event()
        self._to_commit = asyncio.Event()

    async def start_due(self) -> None:
        """For the daemon: keep claiming for as long as sites are due."""
        desk = self._desk
        while lanes := await desk.read(lambda connection: schedule.due_lanes(connection, desk.clock())):
            await self._until(self._has_room)
            share = max(1, self.fetcher.concurrency // 2) - self._failing
            claims = await desk.write(partial(self._claim_due, lanes, share), shared=True)
            self._take(claims)
            if len(claims) < self.fetcher.concurrency:
                return

    async def check(self, ids: Sequence[int], *, due: bool) -> None:
        """For a one-off pass: returns when those that could be claimed are committed."""
        desk = self._desk

        def claim(chunk: list[int], connection: Connection) -> list[Claim]:
            return schedule.claim_these(connection, chunk, self._lease(), desk.clock(), due=due)

        for chunk in chunks(ids, max(self.fetcher.concurrency, _BATCH // 2)):
            await self._until(self._has_room)
            self._take(await desk.write(partial(claim, chunk), shared=True))
        await self._until(lambda: not (self._claimed or self._running or self._looks))

    async def commit_forever(self) -> None:
        size = _BATCH
        while True:
            await self._to_commit.wait()
            if len(self._looks) < _BATCH and self._running:
                await asyncio.sleep(_GATHER_SECONDS)
            try:
                await self._commit(size)
                size = min(2 * size, _BATCH)
            except Exception as error:
                self._trouble.survive("storing checks", error)
                # Smaller batches, in turn, so that one result that cannot be stored holds up no other.
                self._looks = self._looks[size:] + self._looks[:size]
                size = max(1, size // 4)
                await asyncio.sleep(1)
            if not self._looks:
                self._to_commit.clear()

    async def stop(self) -> None:
        """Keeps what has been seen, and drops what is still being fetched."""
        self._claimed.clear()
        for task in self._running:
            task.cancel()
        await asyncio.gather(*self._running, return_exceptions=True)
        self.examiner.close()
        while self._looks:
            await self._commit(_BATCH)

    def _lease(self) -> schedule.Lease:
        """A backstop: the sites of a process that is seen to be dead are freed at once."""
        seconds = max(600, 6 * self._desk.settings.watch.timeout)
        return schedule.Lease(self._desk.owner, self._desk.clock() + timedelta(seconds=seconds))

    def _claim_due(self, lanes: Sequence[Lane], share: int, connection: Connection) -> list[Claim]:
        claims: list[Claim] = []
        for lane in lanes:
            if (limit := self.fetcher.concurrency if lane == Lane.HEALTHY else share) > 0:
                more = schedule.claim_due(connection, lane, limit, self._lease(), self._desk.clock())
                share -= len(more) if lane != Lane.HEALTHY else 0
                claims += more
        return claims

    def _has_room(self) -> bool:
        return len(self._claimed) <= self.fetcher.concurrency // 2 and len(self._looks) < _MOST_UNCOMMITTED

    async def _until(self, reached: Callable[[], bool]) -> None:
        while self._fault or not reached():
            if self._fault:
                raise self._fault
            self._progress.clear()
            await self._progress.wait()

    def _take(self, claims: Sequence[Claim]) -> None:
        self._failing += sum(claim.lane != Lane.HEALTHY for claim in claims)
        self._claimed += sorted(claims, key=lambda claim: claim.lane)
        self._start()

    def _start(self) -> None:
        while self._claimed and len(self._running) < self.fetcher.concurrency:
            task = asyncio.create_task(self._look(self._claimed.popleft()))
            self._running.add(task)
            task.add_done_callback(self._ended)

    def _ended(self, task: asyncio.Task[None]) -> None:
        self._running.discard(task)
        if not task.cancelled():
            self._fault = self._fault or task.exception()
        self._start()
        self._progress.set()

    async def _look(self, claim: Claim) -> None:
        try:
            self._looks.append(await look(claim, self._desk, self.fetcher, self.examiner, self._trouble))
            self._to_commit.set()
        except Exception as error:
            self._trouble.survive(f"checking {claim.origin}", error)
        finally:
            self._failing -= claim.lane != Lane.HEALTHY

    async def _commit(self, size: int) -> None:
        desk, batch = self._desk, self._looks[:size]
        recorded = await desk.write(
            lambda connection: record(connection, batch, desk.settings, desk.clock()),
            shared=all(each.routine for each in batch),
        )
        del self._looks[: len(batch)]
        self._progress.set()
        self._on_recorded(batch, recorded)
