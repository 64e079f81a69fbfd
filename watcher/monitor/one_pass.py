"""One pass over some sites, from claiming them to trying every waiting delivery. This is `watcher check`."""

import asyncio
import logging
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial

from watcher.channels.sender import Sender
from watcher.fetch import loop
from watcher.fetch.fetcher import Fetcher
from watcher.lifecycle.deep import Part
from watcher.model.checks import Checked
from watcher.model.events import Event
from watcher.model.report import Finding
from watcher.monitor import heartbeat, outbox, presence
from watcher.monitor.checker import Checker
from watcher.monitor.chores import do_chores
from watcher.monitor.courier import Courier
from watcher.monitor.deep_checker import DeepChecker
from watcher.monitor.deep_recording import DeepRecorded
from watcher.monitor.desk import Desk
from watcher.monitor.looking import Look
from watcher.monitor.recording import Recorded
from watcher.monitor.trouble import Trouble
from watcher.settings.values import Settings
from watcher.store import schedule
from watcher.store.database import Database, DatabaseError
from watcher.text import plural
from watcher.times import Clock

# Chores lead to deliveries, a delivery shows that the network works, and that leads to chores again.
_MOST_TURNS = 4
_QUIET_WAITS = 50

log = logging.getLogger("watcher")


@dataclass(frozen=True, slots=True)
class Selection:
    site_ids: Sequence[int] | None = None  # None takes every watched site with one of the tags
    tags: tuple[str, ...] = ()
    due: bool = False
    deep: bool = False  # also the deep checks that are not due


@dataclass
class Pass:
    checked: dict[int, Checked] = field(default_factory=dict)  # by site id
    events: list[Event] = field(default_factory=list)
    sent: int = 0  # deliveries
    deep: dict[str, list[Finding]] = field(default_factory=dict)  # by origin, with failures seen only once


def run_pass(
    database: Database,
    settings: Settings,
    clock: Clock,
    selection: Selection,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> Pass:
    """Blocks until done; call it from a thread that runs no event loop."""
    desk = Desk(database, settings, clock)
    try:
        return loop.run(_Run(desk, progress).run(selection))
    finally:
        desk.close()


class _Run:
    def __init__(self, desk: Desk, progress: Callable[[int, int], None]) -> None:
        self._desk = desk
        self._progress = progress
        self._result = Pass()
        self._total = 0
        self._presence = presence.Presence(desk.owner, daemon=False, now=desk.clock())
        self._deep = DeepChecker(desk, Trouble(daemon=False), self._note_deep)

    async def run(self, selection: Selection) -> Pass:
        desk, trouble = self._desk, Trouble(daemon=False)
        await self._beat()
        async with Fetcher(desk.settings.watch) as fetcher, Sender(desk.settings, desk.clock) as sender:
            checker, courier = Checker(desk, fetcher, trouble, self._note), Courier(desk, sender, trouble)
            work = self._work(selection, checker, courier)
            tasks = [
                asyncio.create_task(each) for each in (work, checker.commit_forever(), self._keep_beating())
            ]
            try:
                done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
                for task in done:
                    task.result()
            finally:
                for task in tasks:
                    task.cancel()
                await asyncio.gather(*tasks, return_exceptions=True)
                await self._deep.stop()
                with suppress(DatabaseError):  # the next process clears up
                    await checker.stop()
                    await desk.write(lambda connection: presence.leave(connection, desk.owner, desk.clock()))
        self._result.sent = courier.sent
        return self._result

    async def _work(self, selection: Selection, checker: Checker, courier: Courier) -> None:
        desk = self._desk
        ids = selection.site_ids
        if ids is None:
            due_at = desk.clock() if selection.due else None
            ids = await desk.read(lambda connection: schedule.wanted(connection, selection.tags, due_at))
        self._total = len(ids)
        await self._check(checker, ids, due=selection.due)
        await self._deep.tidy()
        await desk.write(lambda connection: outbox.hurry(connection, None, desk.clock()))
        for turn in range(_MOST_TURNS):
            done = await desk.write(
                lambda connection: do_chores(connection, desk.settings, desk.clock(), daemon=False)
            )
            self._result.events += done.events
            await checker.check(done.recheck, due=False)
            sent = courier.sent
            if turn == 0 or done.events or done.recheck:
                await courier.drain()
            if turn > 0 and courier.sent == sent:
                break
        if selection.site_ids is None:
            await heartbeat.ping(desk, courier.sender)
        await self._check_deep(selection, courier)

    async def _check_deep(self, selection: Selection, courier: Courier) -> None:
        """Last, and the slower part last of all, so that no alert waits for them."""
        named = None if selection.site_ids is None else set(selection.site_ids)
        forced = {id_ for id_, each in self._result.checked.items() if selection.deep or each.baseline}
        for part in Part:
            told = len(self._result.events)
            await self._deep.check(part, named, selection.tags, forced)
            if len(self._result.events) > told:
                await courier.drain()

    async def _check(self, checker: Checker, ids: Sequence[int], *, due: bool) -> None:
        """A site that another process is checking is waited for: its answer may predate this command."""
        await checker.check(ids, due=due)
        waits = 0
        while not due and (left := [id_ for id_ in ids if id_ not in self._result.checked]):
            if (waits := waits + 1) == _QUIET_WAITS:
                log.warning("Waiting for %s that another process is checking.", plural(len(left), "site"))
            ids = await self._desk.read(partial(schedule.existing, ids=left))
            await asyncio.sleep(0.1)
            await checker.check(ids, due=False)

    def _note(self, _looks: Sequence[Look], recorded: Recorded) -> None:
        self._result.checked |= {each.site_id: each for each in recorded.checked}
        self._result.events += recorded.events
        self._progress(min(len(self._result.checked), self._total), self._total)

    def _note_deep(self, recorded: DeepRecorded) -> None:
        self._result.events += recorded.events
        if recorded.site:
            self._result.deep.setdefault(recorded.site, []).extend(recorded.unconfirmed)

    async def _beat(self) -> None:
        await self._desk.write(lambda connection: self._presence.beat(connection, self._desk.clock()))

    async def _keep_beating(self) -> None:
        while True:
            await asyncio.sleep(presence.BEAT_SECONDS)
            await self._beat()
