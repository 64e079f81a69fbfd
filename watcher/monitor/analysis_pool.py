"""The threads and processes in which analyses run."""

import asyncio
import logging
import os
import signal
import threading
from collections.abc import Awaitable, Callable
from concurrent.futures import BrokenExecutor, Executor, ThreadPoolExecutor
from dataclasses import replace
from functools import partial

from watcher import log_format
from watcher.judge.analysis import Analysis, AnalysisInput, analyse, unanalysed
from watcher.model.history import Version
from watcher.robots.lines import SIZE_LIMIT

log = logging.getLogger("watcher")

_LARGE = 64 * 1024  # bytes in all; below this a thread is done before a process could start
_HUGE = 400 * 1024
_IDLE_SECONDS = 20


class AnalysisPool:
    """Keeps analyses off the event loop, so that a huge file times out no other site.

    Small, large and huge files each have a queue of their own, so that none waits for a larger kind.
    """

    def __init__(self) -> None:
        self._threads = ThreadPoolExecutor(2, "watcher-analyse")
        self._large, self._huge = _Process(), _Process()
        self._huge_turn = asyncio.Lock()

    async def load_and_analyse(self, load: Callable[[], Awaitable[AnalysisInput]]) -> Analysis:
        """A huge input that has to wait is let go, and loaded again when its turn comes."""
        given = await load()
        if given.size < _HUGE:
            return await self.analyse(given)
        fetched, ready = given.fetched, None if self._huge_turn.locked() else _trimmed(given)
        del given
        async with self._huge_turn:
            analysis = await self.analyse(ready or _trimmed(await load()))
        if fetched and analysis.version:
            return replace(analysis, version=replace(analysis.version, body=fetched.body, whole_size=None))
        return analysis

    async def analyse(self, given: AnalysisInput) -> Analysis:
        size = given.size
        if size < _LARGE:
            return await asyncio.get_running_loop().run_in_executor(self._threads, analyse, given)
        return await (self._large if size < _HUGE else self._huge).analyse(given)

    def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)
        self._large.close()
        self._huge.close()


def _trimmed(given: AnalysisInput) -> AnalysisInput:
    """Without what crawlers never read of each file, since it is copied several times on its way."""

    def cut(version: Version) -> Version:
        return replace(version, body=version.body[: SIZE_LIMIT + 1], whole_size=len(version.body))

    return replace(
        given,
        stored=given.stored and cut(given.stored),
        fetched=given.fetched and cut(given.fetched),
        versions={number: cut(each) for number, each in given.versions.items()},
    )


class _Process:
    """Started when it is needed. When it is idle it ends, which gives its memory back."""

    def __init__(self) -> None:
        self._pool: Executor | None = None
        self._running = 0
        self._ending: asyncio.TimerHandle | None = None

    async def analyse(self, given: AnalysisInput) -> Analysis:
        loop = asyncio.get_running_loop()
        self._running += 1
        if self._ending:
            self._ending.cancel()
        try:
            for _ in range(2):
                pool = self._pool
                try:
                    self._pool = pool = pool or _process_pool()
                    return await loop.run_in_executor(pool, analyse, given)
                except (BrokenExecutor, OSError):
                    if self._pool is pool:
                        self.close(wait=False)
        finally:
            self._running -= 1
            if not self._running:
                self._ending = loop.call_later(_IDLE_SECONDS, partial(self.close, wait=False))
        log.error(
            "%s could not be analysed: the process that compares large files died twice", given.context.site
        )
        return unanalysed(given)

    def close(self, *, wait: bool = True) -> None:
        if pool := self._pool:
            self._pool = None
            pool.shutdown(wait, cancel_futures=wait)


def _process_pool() -> Executor:
    import multiprocessing
    from concurrent.futures import ProcessPoolExecutor

    return ProcessPoolExecutor(
        1, multiprocessing.get_context("spawn"), _bind_to_parent, (log_format.in_use(),)
    )


def _bind_to_parent(logged_as: log_format.LogFormat | None) -> None:
    """The parent decides when to stop, and a killed one leaves no orphan."""
    import multiprocessing

    def follow() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(0)

    log_format.start(logged_as)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=follow, daemon=True).start()
