"""Runs page checks beside the checks of robots.txt, and stores what they find."""

import asyncio
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import AsyncExitStack
from dataclasses import replace
from datetime import timedelta
from functools import partial

from sqlalchemy import Connection

from watcher.deep.listed import visit_sitemaps
from watcher.deep.pages import visit_home, visit_pages
from watcher.deep.visit import SiteDownError, Visit, Visited
from watcher.fetch.fetcher import Fetcher
from watcher.judge.checked_pages import CheckedPages
from watcher.judge.pages import Part, open_problems
from watcher.monitor.analysis_pool import AnalysisPool
from watcher.monitor.runtime import Runtime
from watcher.monitor.visits import DeepResult, review_of, store_visit
from watcher.settings.values import Watch
from watcher.store import alerts, deep, history, schedule, sites
from watcher.store.schedule import Lease

# Each part gets one worker for this many of `concurrency`. Visits mostly pause, and sitemaps take memory.
_SHARES = {Part.HOME: 10, Part.PAGES: 5, Part.SITEMAPS: 40}
_VISITS = {Part.HOME: visit_home, Part.PAGES: visit_pages, Part.SITEMAPS: visit_sitemaps}
_LEASE = timedelta(hours=1)  # a backstop, and the pause after a fault of our own


class DeepChecker:
    def __init__(
        self,
        runtime: Runtime,
        pool: AnalysisPool,
        on_stored: Callable[[DeepResult], None],
        fetcher: Fetcher | None = None,
    ) -> None:
        self._runtime, self._pool, self._on_stored = runtime, pool, on_stored
        self._running: dict[Part, dict[asyncio.Task[None], int]] = {
            part: {} for part in Part
        }  # with its site
        # More than one only after the settings were reloaded.
        self._fetchers: dict[Watch, Fetcher] = {runtime.settings.watch: fetcher} if fetcher else {}
        self._resources = AsyncExitStack()
        self._reviewing = asyncio.Semaphore(2)  # each holds its site's paths
        self._freed = asyncio.Event()

    async def start_due(self) -> None:
        """For the daemon. Goes on for as long as workers come free quickly."""
        await self._runtime.release_abandoned()
        while True:
            self._freed.clear()
            for part, running in self._running.items():
                for site_id in await self._due(part) if len(running) < self._workers(part) else ():
                    if len(running) < self._workers(part) and site_id not in running.values():
                        task = asyncio.create_task(self._survived(site_id, part))
                        running[task] = site_id
                        task.add_done_callback(running.pop)
            try:
                await asyncio.wait_for(self._freed.wait(), 0.5)
            except TimeoutError:
                return

    async def check(self, part: Part, wanted: Sequence[int], forced: Collection[int]) -> None:
        """For a one-off pass. Those that are `forced` need not be due."""
        rest = iter(wanted)
        tasks = [
            asyncio.create_task(self._work_off(part, rest, forced)) for _ in wanted[: self._workers(part)]
        ]
        self._running[part] = dict.fromkeys(tasks, 0)
        await asyncio.gather(*tasks)

    async def stop(self) -> None:
        """What is cut off falls due again once this process is gone."""
        tasks = [task for running in self._running.values() for task in running]
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
        await self._resources.aclose()

    def _workers(self, part: Part) -> int:
        return max(1, self._runtime.settings.watch.concurrency // _SHARES[part])

    async def _due(self, part: Part) -> list[int]:
        runtime, most = self._runtime, self._workers(part)
        return await runtime.read(
            lambda connection: deep.due(connection, part, runtime.clock(), most, runtime.settings.left_alone)
        )

    async def _survived(self, site_id: int, part: Part) -> None:
        with self._runtime.errors.survived("a page check"):
            await self._check(site_id, part, forced=False)
            self._freed.set()

    async def _work_off(self, part: Part, ids: Iterator[int], forced: Collection[int]) -> None:
        for site_id in ids:
            # Another process's visit is waited for: its answers may predate this command.
            while not await self._check(site_id, part, forced=site_id in forced) and site_id in forced:
                await asyncio.sleep(0.1)
                await self._runtime.release_abandoned()
                if not await self._runtime.read(partial(deep.is_ready, site_id=site_id, part=part)):
                    break

    async def _check(self, site_id: int, part: Part, *, forced: bool) -> bool:
        """Whether it could be leased."""
        runtime = self._runtime
        lease = Lease(runtime.owner, runtime.clock() + _LEASE)
        deep_lease = await runtime.write(
            lambda connection: deep.take_lease(
                connection, site_id, part, lease, runtime.clock(), forced=forced
            )
        )
        if deep_lease is None:
            return False
        visited = await self._visit(deep_lease)
        while not (
            result := await runtime.errors.persist(
                "storing a page check", partial(self._review_and_store, deep_lease, visited)
            )
        ):
            pass  # the site was checked or edited meanwhile
        self._on_stored(result)
        return True

    async def _visit(self, deep_lease: deep.DeepLease) -> Visited | None:
        """None for a site that turned out to be down."""
        runtime = self._runtime
        visit = await runtime.errors.persist(
            "reading the archive",
            lambda: runtime.read(partial(self._read_visit, deep_lease, self._fetcher())),
        )
        if visit is None:
            return None
        await asyncio.to_thread(getattr, visit, "robots")  # a large file would hold up the loop
        try:
            return await _VISITS[deep_lease.part](visit)
        except SiteDownError:
            return None

    def _read_visit(
        self, deep_lease: deep.DeepLease, fetcher: Fetcher, connection: Connection
    ) -> Visit | None:
        """None when the site has just been removed, or its file cannot be read from the archive."""
        id_, settings, memory = deep_lease.site_id, self._runtime.settings, deep_lease.memory
        stands = schedule.as_it_stands(connection, id_)
        if not (stands and stands.version and (known := history.readable(connection, id_, [stands.version]))):
            return None
        conditions, kept = alerts.conditions_of(connection, [id_])[id_], deep.kept(connection, id_)
        losses = (each.is_loss or each.is_whole_block for one in conditions for each in one.problems)
        return Visit(
            sites.by_id(connection, [id_])[id_],
            known[stands.version],
            open_problems(conditions, Part.SITEMAPS if deep_lease.part == Part.SITEMAPS else Part.PAGES),
            memory.get("usual", {}),
            memory.get("suspects", {}),
            {name: extent for name, (extent, _) in memory.get("accepted", {}).items()},
            CheckedPages.unpack(kept.get(Part.PAGES)),
            kept.get(Part.SITEMAPS, b""),
            settings.policy,
            fetcher,
            settings.watch.page_pause,
            self._runtime.clock(),
            has_headers=any(origin == stands.origin for origin, _, _ in settings.watch.headers),
            has_losses=any(losses) or stands.judged_version != stands.version,
        )

    async def _review_and_store(
        self, deep_lease: deep.DeepLease, visited: Visited | None
    ) -> DeepResult | None:
        """None if what the file was judged with is out of date."""
        runtime = self._runtime
        async with self._reviewing:
            review = await runtime.read(
                partial(review_of, deep_lease, visited, runtime.settings, runtime.clock())
            )
            analysis = await self._pool.load_and_analyse(review.load) if review else None
            return await runtime.write(
                lambda connection: store_visit(
                    connection, deep_lease, visited, review, analysis, runtime.settings, runtime.clock()
                )
            )

    def _fetcher(self) -> Fetcher:
        """Sharing one with the checks of robots.txt would make those queue behind a slow page."""
        watch = self._runtime.settings.watch
        if watch not in self._fetchers:
            self._fetchers[watch] = Fetcher(replace(watch, concurrency=sum(map(self._workers, Part))))
            self._resources.push_async_exit(self._fetchers[watch])
        return self._fetchers[watch]
