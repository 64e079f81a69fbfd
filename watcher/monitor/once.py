"""One pass over some sites, from leasing them to trying every waiting delivery. This is `watcher check`."""

from __future__ import annotations

import asyncio
import logging
from collections.abc import Callable, Sequence
from contextlib import AsyncExitStack, suppress
from dataclasses import replace
from functools import cached_property, partial
from typing import TYPE_CHECKING

from watcher.channels.sender import Sender
from watcher.fetch import loop
from watcher.judge.pages import Part
from watcher.model.alerts import Delivery
from watcher.model.checks import PassRequest, PassResult
from watcher.monitor import health, summaries
from watcher.monitor.delivery import DeliveryWorker
from watcher.monitor.housekeeping import housekeeping
from watcher.monitor.registration import RENEW_SECONDS
from watcher.monitor.runtime import Runtime
from watcher.settings.monitor_policy import Role
from watcher.settings.values import Settings
from watcher.store import processes, schedule, sites
from watcher.store.database import Database, DatabaseError
from watcher.text import plural
from watcher.times import Clock

if TYPE_CHECKING:
    from watcher.monitor.check import Check
    from watcher.monitor.commit import Committed
    from watcher.monitor.deep import DeepChecker
    from watcher.monitor.scheduler import Scheduler
    from watcher.monitor.visits import DeepResult

# Housekeeping leads to deliveries, and a delivery shows that the network works; so they alternate.
_MOST_ROUNDS = 4
_QUIET_WAITS = 50

log = logging.getLogger("watcher")


def run_pass(
    database: Database,
    settings: Settings,
    clock: Clock,
    request: PassRequest,
    progress: Callable[[int, int], None] = lambda done, total: None,
    summarise: summaries.Summariser | None = None,
) -> PassResult:
    """Blocks until done; call it from a thread that runs no event loop."""
    role = Role.FULL_PASS if request.site_ids is None else Role.COMMAND
    runtime = Runtime(database, settings, clock, role, adopt=request.adopt_settings)
    if role != Role.FULL_PASS or request.own_deliveries:
        summarise = None  # a person is waiting for this pass
    result = PassResult()
    try:
        # Not as the task's result, which Python 3.11 turns into text twice over, whatever its size.
        loop.run(_Pass(runtime, result, progress, summarise).run(request))
        return result
    finally:
        runtime.close()


def _own(request: PassRequest) -> Callable[[Delivery], bool] | None:
    if not request.own_deliveries or request.site_ids is None:
        return None
    ids = set(request.site_ids)
    # Without sites, the pass follows an action such as an approval, whose events are yet to be tried.
    return lambda delivery: delivery.site_id in ids if ids else not delivery.attempts


class _Pass:
    """What fetches and judges is loaded only once a site needs it, since cron comes every minute."""

    def __init__(
        self,
        runtime: Runtime,
        result: PassResult,
        progress: Callable[[int, int], None],
        summarise: summaries.Summariser | None,
    ) -> None:
        self._runtime, self._result, self._progress, self._summarise = runtime, result, progress, summarise
        self._total = 0
        self._resources = AsyncExitStack()
        self._has_scheduler = asyncio.Event()

    async def run(self, request: PassRequest) -> None:
        runtime = self._runtime
        await runtime.register()
        delivery = DeliveryWorker(runtime, Sender(runtime.settings, runtime.clock), _own(request))
        work = self._work(request, delivery), self._commit_forever(), self._stay_registered()
        tasks = list(map(asyncio.create_task, work))
        try:
            done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
            for task in done:
                task.result()
        finally:
            for task in tasks:
                task.cancel()
            await asyncio.gather(*tasks, return_exceptions=True)
            with suppress(DatabaseError):  # the next process clears up
                await self._resources.aclose()
                await runtime.unregister()
        self._result.sent = delivery.sent

    @cached_property
    def _scheduler(self) -> Scheduler:
        from watcher.fetch.fetcher import Fetcher
        from watcher.monitor.scheduler import Scheduler

        fetcher = self._resources.push_async_exit(Fetcher(self._runtime.settings.watch))
        scheduler = Scheduler(self._runtime, fetcher, self._note)
        self._resources.push_async_callback(scheduler.stop)
        self._has_scheduler.set()
        return scheduler

    @cached_property
    def _pages(self) -> DeepChecker:
        from watcher.monitor.deep import DeepChecker

        pages = DeepChecker(self._runtime, self._scheduler.pool, self._note_deep)
        self._resources.push_async_callback(pages.stop)
        return pages

    async def _commit_forever(self) -> None:
        await self._has_scheduler.wait()
        await self._scheduler.commit_forever()

    async def _work(self, request: PassRequest, delivery: DeliveryWorker) -> None:
        runtime = self._runtime
        ids = request.site_ids
        if ids is None:
            due_at = runtime.clock() if request.due else None
            ids = await runtime.read(lambda connection: schedule.wanted(connection, request.tags, due_at))
        ids = await self._with_headers(ids)
        self._total = len(ids)
        await delivery.resume()
        await self._check(ids, due=request.due)
        for round_ in range(_MOST_ROUNDS):
            events, recheck = await runtime.write(
                lambda connection: housekeeping(connection, runtime.settings, runtime.clock(), daemon=False)
            )
            self._result.events += events
            if recheck:
                await self._scheduler.check(recheck, due=False)
            sent = delivery.sent
            if round_ == 0 or events or recheck:
                await delivery.deliver()
            if round_ > 0 and delivery.sent == sent:
                break
        if request.site_ids is None:
            if not request.by_hand:
                await runtime.write(
                    lambda connection: processes.advance(connection, processes.LAST_PASS, runtime.clock())
                )
            await health.send_heartbeat(runtime, delivery.sender)
        await self._check_deep(request, delivery)
        if await summaries.queue_due(runtime, self._summarise):
            await delivery.deliver()

    async def _with_headers(self, ids: Sequence[int]) -> Sequence[int]:
        if not (origins := self._runtime.settings.left_alone):
            return ids
        lacking = await self._runtime.read(lambda connection: sites.by_origin(connection, origins))
        left = {site.id: origin for origin, site in lacking.items() if site.id in ids}
        for origin in left.values():
            log.warning("%s is not checked from here, since this process lacks its headers.", origin)
        return [id_ for id_ in ids if id_ not in left]

    async def _check_deep(self, request: PassRequest, delivery: DeliveryWorker) -> None:
        """Last, and the slower part after the quicker, so that no alert waits for them."""
        named, checked = None if request.site_ids is None else set(request.site_ids), self._result.checked
        asked = {id_ for id_, each in checked.items() if request.deep and not each.baseline}
        forced = {
            Part.HOME: set() if request.due or request.deep else set(checked),
            Part.PAGES: asked,
            Part.SITEMAPS: asked,
        }
        runtime = self._runtime
        await runtime.release_abandoned()
        for _ in range(_MOST_ROUNDS):  # since each part can give the other something new to look at
            any_due = False
            for part in Part:
                told, anyway = len(self._result.events), forced.pop(part, set())
                if wanted := await runtime.page_checks_due(part, named, request.tags, anyway):
                    any_due = True
                    await self._pages.check(part, wanted, anyway)
                if len(self._result.events) > told:
                    await delivery.deliver()
            if not any_due:
                return

    async def _check(self, ids: Sequence[int], *, due: bool) -> None:
        """A site that another process is checking is waited for: its answer may predate this command."""
        if not ids:
            return
        scheduler, waits = self._scheduler, 0
        await scheduler.check(ids, due=due)
        while not due and (left := [id_ for id_ in ids if id_ not in self._result.checked]):
            if (waits := waits + 1) == _QUIET_WAITS:
                log.warning("Waiting for %s that another process is checking.", plural(len(left), "site"))
            ids = await self._runtime.read(partial(schedule.existing, ids=left))
            await asyncio.sleep(0.1)
            await scheduler.check(ids, due=False)

    def _note(self, _checks: Sequence[Check], committed: Committed) -> None:
        self._result.checked |= {each.site_id: each for each in committed.results}
        self._result.events += committed.events
        self._progress(min(len(self._result.checked), self._total), self._total)

    def _note_deep(self, committed: DeepResult) -> None:
        self._result.events += committed.events
        if site := committed.site:
            self._result.deep.setdefault(site.origin, []).extend(committed.unconfirmed)
            if committed.change is not None and (checked := self._result.checked.get(site.id)):
                self._result.checked[site.id] = replace(checked, findings=committed.change)

    async def _stay_registered(self) -> None:
        while True:
            await asyncio.sleep(RENEW_SECONDS)
            await self._runtime.register()
