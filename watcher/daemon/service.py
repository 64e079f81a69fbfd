"""Runs the monitor until it is told to stop. APScheduler only ticks: the schedule is in the database."""

import asyncio
import logging
import signal
import time
from collections.abc import Awaitable, Callable, Sequence
from contextlib import AsyncExitStack, suppress
from datetime import UTC
from functools import partial

from apscheduler.schedulers.asyncio import AsyncIOScheduler

from watcher.channels.sender import Sender
from watcher.daemon import journal, systemd
from watcher.errors import WatcherError
from watcher.fetch.fetcher import Fetcher
from watcher.monitor import heartbeat, outbox, pace, presence
from watcher.monitor.checker import Checker
from watcher.monitor.chores import do_chores
from watcher.monitor.courier import Courier
from watcher.monitor.deep_checker import DeepChecker
from watcher.monitor.deep_recording import DeepRecorded
from watcher.monitor.desk import Desk
from watcher.monitor.looking import Look
from watcher.monitor.recording import Recorded
from watcher.monitor.siblings import Siblings
from watcher.monitor.trouble import Trouble
from watcher.settings.values import Settings

log = logging.getLogger("watcher")

TICK_SECONDS = 0.25
_CHORE_SECONDS = 1
_PACE_SECONDS = 3
_PARTING_SECONDS = 5  # for messages that are on their way out


class Service:
    def __init__(self, desk: Desk, reload: Callable[[], Settings]) -> None:
        self._desk = desk
        self._reload = reload
        self._trouble = Trouble(daemon=True)
        self._presence = presence.Presence(desk.owner, daemon=True, now=desk.clock())
        self._siblings = Siblings(desk.clock())
        self._resources = AsyncExitStack()
        self._checker = Checker(desk, Fetcher(desk.settings.watch), self._trouble, self._recorded)
        self._courier = Courier(desk, Sender(desk.settings, desk.clock), self._trouble)
        self._deep = DeepChecker(desk, self._trouble, self._deep_recorded)
        self._stop = asyncio.Event()
        self._wake_courier = asyncio.Event()
        self._wake_pace = asyncio.Event()
        self._pinged_at = self._beaten_at = float("-inf")
        self._reloaded = False

    async def run(self) -> None:
        desk = self._desk
        self._listen()
        await self._beat()
        await desk.write(lambda connection: outbox.hurry(connection, None, desk.clock()))
        async with self._resources:
            await self._resources.enter_async_context(self._checker.fetcher)
            await self._resources.enter_async_context(self._courier.sender)
            scheduler = AsyncIOScheduler(timezone=UTC, job_defaults={"misfire_grace_time": None})
            tasks = [
                asyncio.create_task(self._checker.commit_forever()),
                self._every(scheduler, TICK_SECONDS, "checking", self._check),
                self._every(
                    scheduler, TICK_SECONDS, "delivering", self._courier.start_due, self._wake_courier
                ),
                self._every(scheduler, _CHORE_SECONDS, "the chores", self._chores),
                self._every(scheduler, _CHORE_SECONDS, "the deep checks", self._deep.start_due),
                self._every(scheduler, _PACE_SECONDS, "planning", partial(pace.keep, desk), self._wake_pace),
                self._every(scheduler, presence.BEAT_SECONDS, "signing in", self._beat),
                self._every(scheduler, _CHORE_SECONDS, "the heartbeat", self._ping),
            ]
            if seconds := systemd.watchdog_seconds():
                tasks.append(self._every(scheduler, seconds, "the watchdog", self._feed_watchdog))
            scheduler.start()
            systemd.notify("READY=1")
            log.info("started")
            await self._stop.wait()
            systemd.notify("STOPPING=1")
            scheduler.shutdown(wait=False)
            await self._wind_down(tasks)
        log.info("stopped")

    def _every(
        self,
        scheduler: AsyncIOScheduler,
        seconds: float,
        doing: str,
        work: Callable[[], Awaitable[None]],
        wake: asyncio.Event | None = None,
    ) -> asyncio.Task[None]:
        """Work runs at the start and after each tick, never beside itself."""
        due = wake or asyncio.Event()

        async def tick() -> None:
            due.set()

        async def keep_at_it() -> None:
            while True:
                due.clear()
                with self._trouble.survived(doing):
                    await work()
                await due.wait()

        scheduler.add_job(tick, "interval", seconds=seconds, name=doing)
        return asyncio.create_task(keep_at_it())

    async def _wind_down(self, tasks: Sequence[asyncio.Task[None]]) -> None:
        desk = self._desk
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
        await self._deep.stop()
        await self._courier.stop(_PARTING_SECONDS)
        with self._trouble.survived("stopping"):
            await self._checker.stop()
            await desk.write(lambda connection: presence.leave(connection, desk.owner, desk.clock()))

    def _listen(self) -> None:
        loop = asyncio.get_running_loop()
        handlers: dict[str, Callable[[], None]] = {
            "SIGTERM": self._stop.set,
            "SIGINT": self._stop.set,
            "SIGHUP": self._reload_settings,
        }
        for name, handler in handlers.items():
            with suppress(AttributeError, NotImplementedError):  # Windows, where Ctrl-C interrupts instead
                loop.add_signal_handler(getattr(signal, name), handler)

    def _reload_settings(self) -> None:
        desk = self._desk
        try:
            settings = self._reload()
        except WatcherError as error:
            log.error("the old settings are kept, because the new ones are wrong: %s", error)
            return
        # The old fetcher and sender finish what they have begun, and are closed with the service.
        if settings.watch != desk.settings.watch:
            self._checker.fetcher = Fetcher(settings.watch)
            self._resources.push_async_exit(self._checker.fetcher)
        self._courier.sender = Sender(settings, desk.clock)
        self._resources.push_async_exit(self._courier.sender)
        desk.settings = settings
        self._reloaded = True
        self._wake_pace.set()
        log.info("the settings were reloaded")

    def _recorded(self, looks: Sequence[Look], recorded: Recorded) -> None:
        journal.checks(looks, recorded)
        self._siblings.notice(looks)
        if recorded.events:
            self._wake_courier.set()

    def _deep_recorded(self, recorded: DeepRecorded) -> None:
        journal.events(recorded.events)
        if recorded.events:
            self._wake_courier.set()

    async def _check(self) -> None:
        if self._siblings.suspected:
            await self._siblings.bring_forward(self._desk)
        await self._checker.start_due()

    async def _chores(self) -> None:
        desk = self._desk
        if self._reloaded:  # perhaps to mend a channel
            await desk.write(lambda connection: outbox.hurry(connection, None, desk.clock()))
            self._reloaded = False
        done = await desk.write(
            lambda connection: do_chores(connection, desk.settings, desk.clock(), daemon=True)
        )
        journal.events(done.events)

    async def _beat(self) -> None:
        try:
            await self._desk.write(lambda connection: self._presence.beat(connection, self._desk.clock()))
        finally:
            self._beaten_at = time.monotonic()

    async def _ping(self) -> None:
        wanted = self._desk.settings.heartbeat
        if wanted and time.monotonic() - self._pinged_at >= wanted.every - _CHORE_SECONDS / 2:
            self._pinged_at = time.monotonic()
            await heartbeat.ping(self._desk, self._courier.sender)

    async def _feed_watchdog(self) -> None:
        """While the loop and the writer both turn. A restart would not mend a database that says no."""
        if time.monotonic() - self._beaten_at < presence.SILENCE.total_seconds():
            systemd.notify("WATCHDOG=1")
