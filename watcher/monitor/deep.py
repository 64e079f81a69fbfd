"""Runs deep checks beside the checks of robots.txt, and stores what they find."""

import asyncio
from collections.abc import Callable, Collection, Iterator
from contextlib import AsyncExitStack, suppress
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from typing import Any

from sqlalchemy import Connection

from watcher.alerts import pacing
from watcher.deep.listed import listed_in, visit_sitemaps
from watcher.deep.pages import visit_pages
from watcher.deep.visit import SiteDownError, Visit, Visited
from watcher.fetch.fetcher import Fetcher
from watcher.judge.judge import Judgement, PagesSeen, SiteState, judge
from watcher.judge.pages import Part, Seen, excuse_for, open_problems
from watcher.model.alerts import OpenAlert, holds
from watcher.model.comparison import Finding
from watcher.model.events import Event
from watcher.model.history import Version
from watcher.model.kinds import FILE_KINDS
from watcher.model.sites import Site
from watcher.monitor import routing
from watcher.monitor.record import AlertSubject, record, remind
from watcher.monitor.runtime import Runtime
from watcher.robots.harm import findings_of
from watcher.robots.parser import parse
from watcher.settings.values import Settings, Watch
from watcher.store import alerts, deep, history, schedule, sites
from watcher.store.bodies import DamagedBodyError
from watcher.store.schedule import Lease

_SHARE = 40  # each part gets one worker for this many of `concurrency`
_LEASE = timedelta(hours=1)  # a backstop, and the pause after a fault of our own


@dataclass
class DeepResult:
    events: list[Event] = field(default_factory=list)
    site: str | None = None  # that was checked
    unconfirmed: list[Finding] = field(default_factory=list)


class DeepChecker:
    def __init__(self, runtime: Runtime, on_stored: Callable[[DeepResult], None]) -> None:
        self._runtime, self._on_stored = runtime, on_stored
        self._running: dict[Part, set[asyncio.Task[None]]] = {part: set() for part in Part}
        self._fetchers: dict[Watch, Fetcher] = {}  # more than one only after the settings were reloaded
        self._resources = AsyncExitStack()

    async def follow_edits(self) -> None:
        runtime = self._runtime
        while await runtime.read(_any_outdated):
            self._on_stored(
                await runtime.write(
                    lambda connection: _follow_edits(connection, runtime.settings, runtime.clock())
                )
            )

    async def start_due(self) -> None:
        """For the daemon. A worker goes on for as long as sites are due."""
        await self.follow_edits()
        for part, running in self._running.items():
            for _ in await self._due(part, max(0, self._workers - len(running))):
                task = asyncio.create_task(self._keep_working(part))
                running.add(task)
                task.add_done_callback(running.discard)

    async def check(
        self, part: Part, ids: Collection[int] | None, tags: Collection[str], forced: Collection[int]
    ) -> None:
        """For a one-off pass: those of these sites that are due or forced."""
        runtime = self._runtime
        ready = await runtime.read(lambda connection: deep.ready(connection, part, tags, runtime.clock()))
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
        return max(1, self._runtime.settings.watch.concurrency // _SHARE)

    async def _due(self, part: Part, limit: int) -> list[int]:
        runtime = self._runtime
        return await runtime.read(lambda connection: deep.due(connection, part, runtime.clock(), limit))

    async def _keep_working(self, part: Part) -> None:
        with self._runtime.errors.survived("a deep check"):
            while due := await self._due(part, self._workers):
                for site_id in due:
                    await self._check(site_id, part, forced=False)

    async def _work_off(self, part: Part, ids: Iterator[int], forced: Collection[int]) -> None:
        for site_id in ids:
            # Another process's visit is waited for: its answers may predate this command.
            while not await self._check(site_id, part, forced=site_id in forced) and site_id in forced:
                await asyncio.sleep(0.1)
                await self.follow_edits()
                if not await self._is_ready(site_id, part):
                    break

    async def _is_ready(self, site_id: int, part: Part) -> bool:
        return await self._runtime.read(lambda connection: deep.is_ready(connection, site_id, part))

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

        def store(connection: Connection) -> DeepResult:
            return _store(connection, deep_lease, visited, runtime.settings, runtime.clock())

        self._on_stored(
            await self._runtime.errors.persist("storing a deep check", lambda: runtime.write(store))
        )
        return True

    async def _visit(self, deep_lease: deep.DeepLease) -> Visited | None:
        runtime = self._runtime
        known = await self._runtime.errors.persist(
            "reading the archive", lambda: runtime.read(lambda connection: _known(connection, deep_lease))
        )
        if known is None:
            return None
        site, version, conditions, kept = known
        robots, usual = await asyncio.to_thread(parse, version.body), deep_lease.memory.get("usual", {})
        visit = Visit(
            site,
            version,
            robots,
            open_problems(conditions, deep_lease.part),
            usual,
            kept,
            runtime.settings.policy,
            self._fetcher(),
            runtime.clock(),
            file_is_good=not holds(conditions, FILE_KINDS),
        )
        try:
            return await (visit_pages if deep_lease.part == Part.PAGES else visit_sitemaps)(visit)
        except SiteDownError:
            return None

    def _fetcher(self) -> Fetcher:
        """Sharing one with the checks of robots.txt would make those queue behind a slow page."""
        watch = self._runtime.settings.watch
        if watch not in self._fetchers:
            self._fetchers[watch] = Fetcher(replace(watch, concurrency=len(Part) * self._workers))
            self._resources.push_async_exit(self._fetchers[watch])
        return self._fetchers[watch]


def _known(
    connection: Connection, deep_lease: deep.DeepLease
) -> tuple[Site, Version, list[OpenAlert], bytes | None] | None:
    """None when the site has just been purged, or its file cannot be read from the archive."""
    id_ = deep_lease.site_id
    try:
        site, version = (
            sites.by_id(connection, [id_])[id_],
            history.numbered(connection, id_, [deep_lease.version])[deep_lease.version],
        )
    except (KeyError, DamagedBodyError):
        return None
    conditions = alerts.conditions_of(connection, [id_])[id_]
    return site, version, conditions, deep.kept(connection, id_).get(deep_lease.part)


def _store(
    connection: Connection,
    deep_lease: deep.DeepLease,
    visited: Visited | None,
    settings: Settings,
    now: datetime,
) -> DeepResult:
    """`visited` is None for a site that turned out to be down."""
    if not deep.is_ready(
        connection, deep_lease.site_id, deep_lease.part
    ):  # edited, paused or failing meanwhile
        deep.finish(connection, deep_lease, now)
        return DeepResult()
    site, every = sites.by_id(connection, [deep_lease.site_id])[deep_lease.site_id], settings.watch.deep_every
    soon = min(every, site.every_seconds or settings.watch.every)
    if visited is None:
        deep.finish(
            connection, deep_lease, now + timedelta(seconds=soon), memory=deep_lease.memory | {"suspects": {}}
        )
        return DeepResult(_record(connection, site, deep_lease.part, Judgement(), settings, now))

    conditions = alerts.conditions_of(connection, [site.id])[site.id]
    suspects = {
        name: datetime.fromisoformat(at) for name, at in deep_lease.memory.get("suspects", {}).items()
    }
    judgement = judge(SiteState(conditions), PagesSeen(deep_lease.part, visited.seen, suspects), now)
    waiting = judgement.suspects
    memory = {"usual": visited.usual, "suspects": {name: at.isoformat() for name, at in waiting.items()}}
    values: dict[str, Any] = {"memory": memory} | ({"kept": visited.kept} if visited.kept else {})
    if deep_lease.part == Part.SITEMAPS:
        troubled = (
            visited.seen.suspected or visited.seen.certain or open_problems(conditions, deep_lease.part)
        )
        values["listed_by"] = deep_lease.version_id if troubled else None
    # Pages that fail by turns must not keep the site at the quick pace.
    wait = every if not waiting else soon if suspects else min(soon, pacing.CONFIRM_SECONDS)
    news = visited.kept and visited.kept != deep.kept(connection, site.id).get(deep_lease.part)
    if not deep.finish(connection, deep_lease, now + timedelta(seconds=wait), **values):
        return DeepResult()
    # Pages may have left the sitemap because they are blocked, but a key URL's new target is a real repair.
    if news and (deep_lease.part == Part.PAGES or not holds(conditions, FILE_KINDS)):
        schedule.judge_again(connection, site.id)  # a block that touched no known page may do so now
    events = _record(connection, site, deep_lease.part, judgement, settings, now)
    unconfirmed = findings_of(each for each in visited.seen.suspected if str(each.key) in waiting)
    return DeepResult(events, site.origin, unconfirmed)


def _any_outdated(connection: Connection) -> bool:
    return bool(deep.missing(connection) or deep.outdated(connection))


def _follow_edits(connection: Connection, settings: Settings, now: datetime) -> DeepResult:
    """Follows the watchlist and the listed sitemaps, a portion at a time. No site is asked for anything."""
    deep.create(connection, sites.by_id(connection, deep.missing(connection)).values(), now)
    rows = deep.outdated(connection)
    known = sites.by_id(connection, {row.site_id for row in rows})
    result = DeepResult()
    for row in rows:
        site = known[row.site_id]
        deep.bring_up_to_date(connection, row, site, now)
        conditions = alerts.conditions_of(connection, [site.id])[site.id]
        if problems := open_problems(conditions, row.part):
            listed = _listed(connection, site, row.version) if row.part == Part.SITEMAPS else None
            unjudged = set(listed or ()) - {each.finding.details.get("sitemap") for each in problems.values()}
            if (
                unjudged
                and not row.unwanted
                and deep.ask_about_new_sitemaps(connection, site.id, unjudged, now)
            ):
                listed = None  # one may replace a broken one, and then the visit has better news
            excused = {
                name: why for name, each in problems.items() if (why := excuse_for(each, site, listed))
            }
            judgement = judge(SiteState(conditions), PagesSeen(row.part, Seen(excused=excused), {}), now)
            result.events += record(
                connection, AlertSubject(site.id, site.origin, site.expect), conditions, judgement, now
            )
    if result.events:
        routing.route(connection, settings, now)
    return result


def _listed(connection: Connection, site: Site, number: int | None) -> list[str] | None:
    with suppress(DamagedBodyError):
        for version in history.numbered(connection, site.id, [number or 0]).values():
            return listed_in(parse(version.body), site.origin)
    return None


def _record(
    connection: Connection, site: Site, part: Part, judgement: Judgement, settings: Settings, now: datetime
) -> list[Event]:
    """Also reminds of what this visit has found as it was."""
    subject, conditions = (
        AlertSubject(site.id, site.origin, site.expect),
        alerts.conditions_of(connection, [site.id]),
    )
    events = record(connection, subject, conditions[site.id], judgement, now)
    own = [each.id for each in conditions[site.id] if each.holds(part.kinds)]
    if own and settings.can_send and (due := alerts.due_to_remind(connection, own, now)):
        for each in alerts.conditions_of(connection, [site.id])[site.id]:
            events += remind(connection, subject, each, now) if each.id in due else ()
    if events:
        routing.route(connection, settings, now)
    return events
