"""Runs examinations away from the event loop, so that a huge file times out no other site."""

import asyncio
import logging
import os
import signal
import threading
from concurrent.futures import BrokenExecutor, Executor, ThreadPoolExecutor

from watcher.lifecycle.decide import Sighting
from watcher.model.history import Version
from watcher.monitor.examining import Case, examine, unexamined

log = logging.getLogger("watcher")

_LARGE = 128 * 1024  # bytes in all; below this a thread is done before a process could start


class Examiner:
    def __init__(self) -> None:
        self._threads = ThreadPoolExecutor(2, "watcher-examine")
        self._process: Executor | None = None

    async def examine(self, case: Case) -> tuple[Version | None, Sighting]:
        loop = asyncio.get_running_loop()
        if case.size < _LARGE:
            return await loop.run_in_executor(self._threads, examine, case)
        for _ in range(2):
            try:
                self._process = pool = self._process or _process_pool()
                return await loop.run_in_executor(pool, examine, case)
            except (BrokenExecutor, OSError):
                self._process = None
        log.error("%s could not be analysed: the process that compares large files died twice", case.site)
        return unexamined(case.fetched)

    def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)
        if self._process:
            self._process.shutdown(cancel_futures=True)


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
