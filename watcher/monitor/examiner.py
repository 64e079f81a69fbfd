"""Runs examinations away from the event loop, so that a huge file times out no other site."""

import asyncio
import logging
import os
import signal
import threading
from concurrent.futures import BrokenExecutor, Executor, ThreadPoolExecutor
from functools import partial

from watcher.lifecycle.decide import Sighting
from watcher.model.history import Version
from watcher.monitor.examining import Case, examine, unexamined

log = logging.getLogger("watcher")

_LARGE = 64 * 1024  # bytes in all; below this a thread is done before a process could start
_HUGE = 400 * 1024
_IDLE_SECONDS = 20


class Examiner:
    """Small, large and huge cases each have a line of their own, so that none waits for a larger kind."""

    def __init__(self) -> None:
        self._threads = ThreadPoolExecutor(2, "watcher-examine")
        self._large, self._huge = _Process(), _Process()

    async def examine(self, case: Case) -> tuple[Version | None, Sighting]:
        size = case.size
        if size < _LARGE:
            return await asyncio.get_running_loop().run_in_executor(self._threads, examine, case)
        return await (self._large if size < _HUGE else self._huge).examine(case)

    def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)
        self._large.close()
        self._huge.close()


class _Process:
    """Started when it is needed. When it is idle it ends, which gives its memory back."""

    def __init__(self) -> None:
        self._pool: Executor | None = None
        self._cases = 0
        self._ending: asyncio.TimerHandle | None = None

    async def examine(self, case: Case) -> tuple[Version | None, Sighting]:
        loop = asyncio.get_running_loop()
        self._cases += 1
        if self._ending:
            self._ending.cancel()
        try:
            for _ in range(2):
                pool = self._pool
                try:
                    self._pool = pool = pool or _process_pool()
                    return await loop.run_in_executor(pool, examine, case)
                except (BrokenExecutor, OSError):
                    if self._pool is pool:
                        self.close(wait=False)
        finally:
            self._cases -= 1
            if not self._cases:
                self._ending = loop.call_later(_IDLE_SECONDS, partial(self.close, wait=False))
        log.error("%s could not be analysed: the process that compares large files died twice", case.site)
        return unexamined(case.fetched)

    def close(self, *, wait: bool = True) -> None:
        if pool := self._pool:
            self._pool = None
            pool.shutdown(wait, cancel_futures=wait)


def _process_pool() -> Executor:
    import multiprocessing
    from concurrent.futures import ProcessPoolExecutor

    return ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), _bind_to_parent)


def _bind_to_parent() -> None:
    """The parent decides when to stop, and a killed one leaves no orphan."""
    import multiprocessing

    def follow() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(0)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=follow, daemon=True).start()
