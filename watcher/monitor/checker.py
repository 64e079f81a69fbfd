"""Keeps the workers busy: claims sites, looks at them side by side, and commits the results in batches."""

import asyncio
import time
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial

from sqlalchemy import Connection

from watcher.fetch import slots
from watcher.fetch.fetcher import Fetcher
from watcher.lifecycle import pacing
from watcher.model.checks import Claim, Lane
from watcher.monitor.desk import Desk
from watcher.monitor.examiner import Examiner
from watcher.monitor.looking import Look, examined, fetch
from watcher.monitor.recording import Recorded, record
from watcher.monitor.room import Room, address_share, failing_share
from watcher.monitor.trouble import Trouble
from watcher.store import schedule
from watcher.store.columns import chunks

_BATCH = 500
_GATHER_SECONDS = 0.1  # results wait this long for others to share their commit
_MOST_GATHERINGS = 5  # for as long as there is no news among them
_MOST_UNCOMMITTED = 2 * _BATCH
_ROOM_SECONDS = 0.25
_LANE_ORDER = (Lane.FAILED_ONCE, Lane.HEALTHY, Lane.FAILING)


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
        self._running: dict[asyncio.Task[None], Claim] = {}
        self._fetching: dict[object, float] = {}  # by task, since when
        self._to_put_back: list[Claim] = []
        self._turned_away: set[int] = set()  # by a crowded server; the next time, these wait their turn
        self._may_put_back = False  # a one-off pass has to wait for every site anyway
        self._looks: list[Look] = []
        self._fault: BaseException | None = None  # that ends a one-off pass
        self._progress = asyncio.Event()
        self._to_commit = asyncio.Event()

    async def start_due(self) -> None:
        """For the daemon: keep claiming for as long as sites are due."""
        desk, self._may_put_back = self._desk, True
        while True:
            self._make_way()
            await self._put_back()
            if not self._has_room():
                with suppress(TimeoutError):
                    async with asyncio.timeout(_ROOM_SECONDS):
                        await self._until(self._has_room)
                continue
            room = self._room()
            due = await desk.read(lambda connection: schedule.due_lanes(connection, desk.clock()))
            if not (lanes := [lane for lane in _LANE_ORDER if lane in due and room.in_lane(lane)]):
                return
            claims, more = await desk.write(partial(self._claim_due, lanes, room), shared=True)
            self._take(claims)
            if not more:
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
            await self._gather()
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
        desk = self._desk
        return schedule.Lease(desk.owner, desk.clock() + pacing.lease(desk.settings.watch.timeout))

    def _room(self) -> Room:
        slow = set(self._slow())
        recent = [claim for task, claim in self._running.items() if task not in slow]
        return Room(
            self.fetcher.concurrency,
            self._desk.settings.watch.per_address,
            held=[*self._claimed, *self._running.values()],
            recent=[*self._claimed, *recent],
        )

    def _claim_due(
        self, lanes: Sequence[Lane], room: Room, connection: Connection
    ) -> tuple[list[Claim], bool]:
        claims: list[Claim] = []
        any_more = False
        for lane in lanes:
            if limit := room.in_lane(lane):
                taken, more = schedule.claim_due(
                    connection, lane, limit, self._lease(), self._desk.clock(), room.crowded, room.admit
                )
                claims += taken
                any_more |= more and lane == Lane.HEALTHY
        return claims, any_more

    def _slow(self) -> list[asyncio.Task[None]]:
        """The oldest first."""
        long_ago = time.monotonic() - slots.PATIENCE_SECONDS
        return [task for task in self._running if self._fetching.get(task, long_ago) < long_ago]

    def _make_way(self) -> None:
        """Sites that hang, but are not yet known to, may keep others waiting no more than failing ones may.

        Those beyond that share are not failed. They get their whole time-out later, within the share.
        """
        if not self._claimed:
            return
        failing = sum(claim.lane != Lane.HEALTHY for claim in self._running.values())
        hanging = [task for task in self._slow() if self._running[task].lane == Lane.HEALTHY]
        for task in hanging[max(0, failing_share(self.fetcher.concurrency) - failing) :]:
            claim = self._running[task]
            del self._fetching[task]
            task.cancel()
            lane = pacing.lane(1, has_worked=claim.version is not None)
            self._to_put_back.append(claim._replace(lane=lane))

    async def _put_back(self) -> None:
        if claims := self._to_put_back[:]:
            now = self._desk.clock()
            await self._desk.write(partial(schedule.put_back, claims=claims, now=now), shared=True)
            del self._to_put_back[: len(claims)]

    def _has_room(self) -> bool:
        return len(self._claimed) <= self.fetcher.concurrency // 2 and len(self._looks) < _MOST_UNCOMMITTED

    async def _until(self, reached: Callable[[], bool]) -> None:
        while self._fault or not reached():
            if self._fault:
                raise self._fault
            self._progress.clear()
            await self._progress.wait()

    def _take(self, claims: Sequence[Claim]) -> None:
        self._claimed += sorted(claims, key=lambda claim: claim.lane)
        self._start()

    def _start(self) -> None:
        while self._claimed and len(self._running) < self.fetcher.concurrency:
            claim = self._claimed.popleft()
            task = asyncio.create_task(self._look(claim))
            self._running[task], self._fetching[task] = claim, time.monotonic()
            task.add_done_callback(self._ended)

    def _ended(self, task: asyncio.Task[None]) -> None:
        del self._running[task]
        self._fetching.pop(task, None)
        if not task.cancelled():
            self._fault = self._fault or task.exception()
        self._start()
        if self._fault or self._has_room():
            self._progress.set()

    async def _look(self, claim: Claim) -> None:
        desk = self._desk
        impatient = self._may_put_back and claim.id not in self._turned_away
        self._turned_away.discard(claim.id)
        line = address_share(desk.settings.watch.per_address) if impatient else None
        try:
            seen = await fetch(claim, desk, partial(self.fetcher.robots, longest_line=line))
            self._fetching.pop(asyncio.current_task(), None)
            self._looks.append(await examined(seen, desk, self.examiner, self._trouble))
            self._to_commit.set()
        except slots.CrowdedError as error:
            # Once its address is on record, it waits in the database, where it holds no worker.
            self._turned_away.add(claim.id)
            self._to_put_back.append(claim._replace(address=error.address))
        except Exception as error:
            self._trouble.survive(f"checking {claim.origin}", error)

    async def _gather(self) -> None:
        for _ in range(_MOST_GATHERINGS):
            if len(self._looks) >= _BATCH or not self._running:
                return
            await asyncio.sleep(_GATHER_SECONDS)
            if not all(each.routine for each in self._looks):
                return

    async def _commit(self, size: int) -> None:
        desk, batch = self._desk, self._looks[:size]
        recorded = await desk.write(
            lambda connection: record(connection, batch, desk.settings, desk.clock()),
            shared=all(each.routine for each in batch),
        )
        del self._looks[: len(batch)]
        self._progress.set()
        self._on_recorded(batch, recorded)
