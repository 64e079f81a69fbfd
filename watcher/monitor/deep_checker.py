"""Runs deep checks beside the checks of robots.txt, with a few workers and connections of their own."""

import asyncio
from collections.abc import Callable, Collection, Iterator
from contextlib import AsyncExitStack
from dataclasses import replace
from datetime import timedelta

from sqlalchemy import Connection

from watcher.deep.listed import visit_sitemaps
from watcher.deep.pages import visit_pages
from watcher.deep.visit import SiteDownError, Visit, Visited
from watcher.fetch.fetcher import Fetcher
from watcher.lifecycle.deep import Part, open_problems
from watcher.model.history import Version
from watcher.model.report import Problem
from watcher.model.sites import Site
from watcher.monitor.deep_recording import DeepRecorded, needs_tidying, record, tidy
from watcher.monitor.desk import Desk
from watcher.monitor.trouble import Trouble
from watcher.robots.parser import parse
from watcher.settings.values import Watch
from watcher.store import alerts, deep, history, sites
from watcher.store.bodies import DamagedBodyError
from watcher.store.schedule import Lease

_SHARE = 40  # each part gets one worker for this many of `concurrency`
_LEASE = timedelta(hours=1)  # a backstop, and the pause after a fault of our own


class DeepChecker:
    def __init__(self, desk: Desk, trouble: Trouble, on_recorded: Callable[[DeepRecorded], None]) -> None:
        self._desk, self._trouble, self._on_recorded = desk, trouble, on_recorded
        self._running: dict[Part, set[asyncio.Task[None]]] = {part: set() for part in Part}
        self._fetchers: dict[Watch, Fetcher] = {}  # more than one only after the settings were reloaded
        self._resources = AsyncExitStack()

    async def tidy(self) -> None:
        desk = self._desk
        while await desk.read(needs_tidying):
            self._on_recorded(
                await desk.write(lambda connection: tidy(connection, desk.settings, desk.clock()))
            )

    async def start_due(self) -> None:
        """For the daemon. A worker goes on for as long as sites are due."""
        await self.tidy()
        for part, running in self._running.items():
            for _ in await self._due(part, max(0, self._workers - len(running))):
                task = asyncio.create_task(self._keep_working(part))
                running.add(task)
                task.add_done_callback(running.discard)

    async def check(
        self, part: Part, ids: Collection[int] | None, tags: Collection[str], forced: Collection[int]
    ) -> None:
        """For a one-off pass: those of these sites that are due or forced."""
        desk = self._desk
        ready = await desk.read(lambda connection: deep.ready(connection, part, tags, desk.clock()))
        wanted = [id_ for id_, due in ready.items() if id_ in forced or (due and (ids is None or id_ in ids))]
        rest = iter(wanted)
        tasks = [asyncio.create_task(self._work_off(part, rest, forced)) for _ in wanted[: self._workers]]
        self._running[part] = set(tasks)
        await asyncio.gather(*tasks)

    async def stop(self) -> None:
        """What is cut off falls due again once this process is gone."""
        tasks = [task for running in self._running.values() for task in running]
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
        await self._resources.aclose()

    @property
    def _workers(self) -> int:
        return max(1, self._desk.settings.watch.concurrency // _SHARE)

    async def _due(self, part: Part, limit: int) -> list[int]:
        desk = self._desk
        return await desk.read(lambda connection: deep.due(connection, part, desk.clock(), limit))

    async def _keep_working(self, part: Part) -> None:
        with self._trouble.survived("a deep check"):
            while due := await self._due(part, self._workers):
                for site_id in due:
                    await self._check(site_id, part, forced=False)

    async def _work_off(self, part: Part, ids: Iterator[int], forced: Collection[int]) -> None:
        for site_id in ids:
            # Another process's visit is waited for: its answers may predate this command.
            while not await self._check(site_id, part, forced=site_id in forced) and site_id in forced:
                await asyncio.sleep(0.1)
                await self.tidy()
                if not await self._is_ready(site_id, part):
                    break

    async def _is_ready(self, site_id: int, part: Part) -> bool:
        return await self._desk.read(lambda connection: deep.is_ready(connection, site_id, part))

    async def _check(self, site_id: int, part: Part, *, forced: bool) -> bool:
        """Whether it could be claimed."""
        desk = self._desk
        lease = Lease(desk.owner, desk.clock() + _LEASE)
        turn = await desk.write(
            lambda connection: deep.claim(connection, site_id, part, lease, desk.clock(), forced=forced)
        )
        if turn is None:
            return False
        visited = await self._visit(turn)

        def store(connection: Connection) -> DeepRecorded:
            return record(connection, turn, visited, desk.settings, desk.clock())

        self._on_recorded(await self._trouble.persist("storing a deep check", lambda: desk.write(store)))
        return True

    async def _visit(self, turn: deep.Turn) -> Visited | None:
        desk = self._desk
        known = await self._trouble.persist(
            "reading the archive", lambda: desk.read(lambda connection: _known(connection, turn))
        )
        if known is None:
            return None
        site, version, problems, kept = known
        robots, usual = await asyncio.to_thread(parse, version.body), turn.memory.get("usual", {})
        visit = Visit(
            site, version, robots, problems, usual, kept, desk.settings.policy, self._fetcher(), desk.clock()
        )
        try:
            return await (visit_pages if turn.part == Part.PAGES else visit_sitemaps)(visit)
        except SiteDownError:
            return None

    def _fetcher(self) -> Fetcher:
        """Sharing one with the checks of robots.txt would make those queue behind a slow page."""
        watch = self._desk.settings.watch
        if watch not in self._fetchers:
            self._fetchers[watch] = Fetcher(replace(watch, concurrency=len(Part) * self._workers))
            self._resources.push_async_exit(self._fetchers[watch])
        return self._fetchers[watch]


def _known(
    connection: Connection, turn: deep.Turn
) -> tuple[Site, Version, dict[str, Problem], bytes | None] | None:
    """None when the site has just been purged, or its file cannot be read from the archive."""
    id_ = turn.site_id
    try:
        site, version = (
            sites.by_id(connection, [id_])[id_],
            history.numbered(connection, id_, [turn.version])[turn.version],
        )
    except (KeyError, DamagedBodyError):
        return None
    problems = open_problems(alerts.conditions_of(connection, [id_])[id_], turn.part)
    return site, version, problems, deep.kept(connection, id_).get(turn.part)
