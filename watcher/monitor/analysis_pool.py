"""The thread and processes in which analyses run."""

import asyncio
import logging
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace

from watcher.judge.analysis import Analysis, analyse, unanalysed
from watcher.judge.live import AnalysisInput
from watcher.model.history import Version
from watcher.monitor.analysis_process import AnalysisProcess, ProcessDiedError
from watcher.robots.lines import SIZE_LIMIT

log = logging.getLogger("watcher")

_LARGE = 64 * 1024  # bytes in all; below this a thread is done before a process could start
_HUGE = 400 * 1024
_IDLE_SECONDS = 20
_LONG_SECONDS = 1  # such an analysis leaves its memory in pieces, and beside it a new start costs little


class AnalysisPool:
    """Keeps analyses off the event loop, so that a huge file times out no other site.

    Small, large and huge files each have a queue of their own, so that none waits for a larger kind.
    """

    def __init__(self) -> None:
        self._thread = ThreadPoolExecutor(1, "watcher-analyse")  # a second would only fight it for the GIL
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
            return analysis._replace(version=replace(analysis.version, body=fetched.body, whole_size=None))
        return analysis

    async def analyse(self, given: AnalysisInput) -> Analysis:
        size = given.size
        if size < _LARGE:
            return await asyncio.get_running_loop().run_in_executor(self._thread, analyse, given)
        return await (self._large if size < _HUGE else self._huge).analyse(given)

    def close(self) -> None:
        self._thread.shutdown(wait=False, cancel_futures=True)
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
    """Started when it is needed. It ends when idle and after a long analysis, to give its memory back."""

    def __init__(self) -> None:
        self._child: AnalysisProcess | None = None
        self._waiter = ThreadPoolExecutor(1, "watcher-await")
        self._turn = asyncio.Lock()
        self._ending: asyncio.TimerHandle | None = None

    async def analyse(self, given: AnalysisInput) -> Analysis:
        loop = asyncio.get_running_loop()
        async with self._turn:
            if self._ending:
                self._ending.cancel()
            try:
                for _ in range(2):
                    with suppress(ProcessDiedError):
                        self._child = self._child or AnalysisProcess()
                        return await loop.run_in_executor(self._waiter, self._child.analyse, given)
                    self.close()
            finally:
                if self._child and self._child.last_seconds > _LONG_SECONDS:
                    self.close()
                self._ending = loop.call_later(_IDLE_SECONDS, self.close)
        log.error(
            "%s could not be analysed: the process that compares large files died twice", given.context.site
        )
        return unanalysed(given)

    def close(self) -> None:
        if child := self._child:
            self._child = None
            child.end()
