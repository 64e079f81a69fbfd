"""Decides which sites are checked now, keeps the workers busy, and commits the checks in batches."""

import asyncio
import time
from collections import Counter, deque
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

from sqlalchemy import Connection

from watcher.alerts import pacing
from watcher.fetch import limits
from watcher.fetch.fetcher import Fetcher
from watcher.model.checks import Lane, LeasedSite
from watcher.model.fetched import Fetched
from watcher.monitor.analysis_pool import AnalysisPool
from watcher.monitor.check import Check, Checker
from watcher.monitor.commit import Committed, commit
from watcher.monitor.runtime import Runtime
from watcher.store import schedule
from watcher.store.columns import chunks

_BATCH = 500
_GATHER_SECONDS = 0.1  # results wait this long for others to share their commit
_MOST_GATHERINGS = 5  # for as long as there is no news among them
_MOST_UNCOMMITTED = 2 * _BATCH
_MOST_LARGE = 3  # large bodies in memory, each from its download to its commit
_CAPACITY_SECONDS = 0.25
_LANE_ORDER = (Lane.FAILED_ONCE, Lane.HEALTHY, Lane.FAILING)


def failing_share(concurrency: int) -> int:
    return max(1, concurrency // 2)


def address_share(per_address: int) -> int:
    """Enough that the next site is always waiting when a request ends."""
    return 2 * per_address


class WorkerShares:
    """Shares out the workers, so that neither dead sites nor one crowded server can hold them all.

    Of the sites that are `held`, only the `recent` count against their server address.
    """

    def __init__(
        self, concurrency: int, per_address: int, held: Iterable[LeasedSite], recent: Iterable[LeasedSite]
    ) -> None:
        self._concurrency = concurrency
        self._per_address = per_address
        self._lanes = Counter(site.lane for site in held)
        self._addresses = Counter(site.address for site in recent if site.address)

    @property
    def crowded(self) -> list[str]:
        """The addresses at which a site is already waiting."""
        return [address for address, count in self._addresses.items() if count > self._per_address]

    def in_lane(self, lane: Lane) -> int:
        """A tenth of the failing sites' share is kept from each of their lanes, for the other."""
        if lane == Lane.HEALTHY:
            return self._concurrency
        share = failing_share(self._concurrency)
        left = share - self._lanes[Lane.FAILED_ONCE] - self._lanes[Lane.FAILING]
        return max(0, min(left, max(1, share * 9 // 10) - self._lanes[lane]))

    def admit(self, site: LeasedSite) -> bool:
        if site.address:
            if self._addresses[site.address] >= address_share(self._per_address):
                return False
            self._addresses[site.address] += 1
        self._lanes[site.lane] += 1
        return True


class Scheduler:
    def __init__(
        self,
        runtime: Runtime,
        fetcher: Fetcher,
        on_committed: Callable[[Sequence[Check], Committed], None],
    ) -> None:
        self.fetcher = fetcher
        self.pool = AnalysisPool()
        self._checker = Checker(runtime, self.pool)
        self._runtime = runtime
        self._on_committed = on_committed
        self._leased: deque[LeasedSite] = deque()
        self._running: dict[asyncio.Task[None], LeasedSite] = {}
        self._fetching: dict[object, float] = {}  # by task, since when
        self._to_put_back: list[LeasedSite] = []
        self._turned_away: set[int] = set()  # by a crowded server; the next time, these wait their turn
        self._may_put_back = False  # a one-off pass has to wait for every site anyway
        self._pending: list[Check] = []
        self._large: set[tuple[int, int]] = set()  # the leases that have room for a large body
        self._awaiting_room: dict[int, LeasedSite] = {}  # in order, by id; these hold no worker
        self._fault: BaseException | None = None  # that ends a one-off pass
        self._progress = asyncio.Event()
        self._to_commit = asyncio.Event()

    async def start_due(self) -> None:
        """For the daemon: keep leasing for as long as sites are due."""
        runtime, self._may_put_back = self._runtime, True
        while True:
            self._put_hanging_sites_aside()
            await self._put_back()
            if not self._has_capacity():
                with suppress(TimeoutError):
                    async with asyncio.timeout(_CAPACITY_SECONDS):
                        await self._until(self._has_capacity)
                continue
            shares = self._shares()
            due = await runtime.read(lambda connection: schedule.due_lanes(connection, runtime.clock()))
            if not (lanes := [lane for lane in _LANE_ORDER if lane in due and shares.in_lane(lane)]):
                return
            leased, more = await runtime.write(partial(self._lease_due, lanes, shares), shared=True)
            self._take(leased)
            if not more:
                return

    async def check(self, ids: Sequence[int], *, due: bool) -> None:
        """For a one-off pass: returns when those that could be leased are committed."""
        runtime = self._runtime

        def lease(chunk: list[int], connection: Connection) -> list[LeasedSite]:
            now, without = runtime.clock(), runtime.settings.left_alone
            return schedule.lease_these(connection, chunk, self._lease(), now, due=due, without=without)

        for chunk in chunks(ids, max(self.fetcher.concurrency, _BATCH // 2)):
            await self._until(self._has_capacity)
            self._take(await runtime.write(partial(lease, chunk), shared=True))
        await self._until(lambda: not (self._leased or self._awaiting_room or self._running or self._pending))

    async def commit_forever(self) -> None:
        size = _BATCH
        while True:
            await self._to_commit.wait()
            await self._gather()
            try:
                await self._commit(size)
                size = min(2 * size, _BATCH)
            except Exception as error:
                self._runtime.errors.survive("storing checks", error)
                # Smaller batches, in turn, so that one result that cannot be stored holds up no other.
                self._pending = self._pending[size:] + self._pending[:size]
                size = max(1, size // 4)
                await asyncio.sleep(1)
            if not self._pending:
                self._to_commit.clear()

    async def stop(self) -> None:
        """Keeps what has been seen, and drops what is still being fetched."""
        self._leased.clear()
        self._awaiting_room.clear()
        for task in self._running:
            task.cancel()
        await asyncio.gather(*self._running, return_exceptions=True)
        self.pool.close()
        while self._pending:
            await self._commit(_BATCH)

    def _lease(self) -> schedule.Lease:
        runtime = self._runtime
        return schedule.Lease(runtime.owner, runtime.clock() + pacing.lease(runtime.settings.watch.timeout))

    def _shares(self) -> WorkerShares:
        slow = set(self._slow())
        recent = [site for task, site in self._running.items() if task not in slow]
        return WorkerShares(
            self.fetcher.concurrency,
            self._runtime.settings.watch.per_address,
            held=[*self._leased, *self._running.values()],
            recent=[*self._leased, *recent],
        )

    def _lease_due(
        self, lanes: Sequence[Lane], shares: WorkerShares, connection: Connection
    ) -> tuple[list[LeasedSite], bool]:
        settings, now = self._runtime.settings, self._runtime.clock()

        def admit(site: LeasedSite) -> bool:
            return site.origin not in settings.left_alone and shares.admit(site)

        leased: list[LeasedSite] = []
        any_more = False
        for lane in lanes:
            if limit := shares.in_lane(lane):
                taken, more = schedule.lease_due(
                    connection, lane, limit, self._lease(), now, settings.watch.every, shares.crowded, admit
                )
                leased += taken
                any_more |= more and bool(taken or not settings.left_alone) and lane == Lane.HEALTHY
        return leased, any_more

    def _slow(self) -> list[asyncio.Task[None]]:
        """The oldest first."""
        long_ago = time.monotonic() - limits.SLOT_SECONDS
        return [task for task in self._running if self._fetching.get(task, long_ago) < long_ago]

    def _put_hanging_sites_aside(self) -> None:
        """Sites that hang, but are not yet known to, may keep others waiting no more than failing ones may.

        Those beyond that share are not failed. They get their whole time-out later, within the share.
        """
        if not self._leased:
            return
        failing = sum(site.lane != Lane.HEALTHY for site in self._running.values())
        hanging = [task for task in self._slow() if self._running[task].lane == Lane.HEALTHY]
        for task in hanging[max(0, failing_share(self.fetcher.concurrency) - failing) :]:
            site = self._running[task]
            del self._fetching[task]
            task.cancel()
            lane = pacing.lane(1, has_worked=site.version is not None)
            self._to_put_back.append(site._replace(lane=lane))

    async def _put_back(self) -> None:
        if leased := self._to_put_back[:]:
            now = self._runtime.clock()
            await self._runtime.write(partial(schedule.put_back, leased=leased, now=now), shared=True)
            del self._to_put_back[: len(leased)]

    def _has_capacity(self) -> bool:
        return len(self._leased) <= self.fetcher.concurrency // 2 and len(self._pending) < _MOST_UNCOMMITTED

    async def _until(self, reached: Callable[[], bool]) -> None:
        while self._fault or not reached():
            if self._fault:
                raise self._fault
            self._progress.clear()
            await self._progress.wait()

    def _take(self, leased: Sequence[LeasedSite]) -> None:
        self._leased += sorted(leased, key=lambda site: site.lane)
        self._start()

    def _start(self) -> None:
        while len(self._running) < self.fetcher.concurrency:
            if self._awaiting_room and len(self._large) < _MOST_LARGE:
                site = self._awaiting_room.pop(next(iter(self._awaiting_room)))
                self._large.add((site.id, site.revision))
            elif self._leased:
                site = self._leased.popleft()
            else:
                return
            task = asyncio.create_task(self._check(site))
            self._running[task] = site
            task.add_done_callback(self._ended)

    def _take_room(self, site: LeasedSite) -> bool:
        if len(self._large) < _MOST_LARGE and not self._awaiting_room:
            self._large.add((site.id, site.revision))
        return (site.id, site.revision) in self._large

    def _ended(self, task: asyncio.Task[None]) -> None:
        site = self._running.pop(task)
        lease = site.id, site.revision
        if lease in self._large and not any(each.site is site and each.version for each in self._pending):
            self._large.remove(lease)
        self._fetching.pop(task, None)
        if not task.cancelled():
            self._fault = self._fault or task.exception()
        self._start()
        if self._fault or self._has_capacity():
            self._progress.set()

    async def _check(self, site: LeasedSite) -> None:
        runtime = self._runtime
        impatient = self._may_put_back and site.id not in self._turned_away
        self._turned_away.discard(site.id)
        line = address_share(runtime.settings.watch.per_address) if impatient else None

        async def fetch(origin: str, **options: Any) -> Fetched:
            task = asyncio.current_task()
            self._fetching[task] = time.monotonic()
            fetched = await self.fetcher.robots(
                origin, max_queue=line, take_room=partial(self._take_room, site), **options
            )
            self._fetching.pop(task, None)
            return fetched

        try:
            self._pending.append(await self._checker.check(site, fetch))
            self._to_commit.set()
        except limits.NoRoomError:
            self._awaiting_room[site.id] = site  # one whose lease ran out meanwhile keeps its place
        except limits.QueueFullError as error:
            # Once its address is on record, it waits in the database, where it holds no worker.
            self._turned_away.add(site.id)
            self._to_put_back.append(site._replace(address=error.address))
        except Exception as error:
            self._runtime.errors.survive(f"checking {site.origin}", error)

    async def _gather(self) -> None:
        for _ in range(_MOST_GATHERINGS):
            if len(self._pending) >= _BATCH or not self._running:
                return
            await asyncio.sleep(_GATHER_SECONDS)
            if not all(check.unchanged for check in self._pending):
                return

    async def _commit(self, size: int) -> None:
        runtime, batch = self._runtime, self._pending[:size]
        committed = await runtime.write(
            lambda connection: commit(connection, batch, runtime.settings, runtime.clock()),
            shared=all(check.unchanged for check in batch),
        )
        del self._pending[: len(batch)]
        self._large -= {(check.site.id, check.site.revision) for check in batch}
        self._start()
        self._progress.set()
        self._on_committed(batch, committed)
