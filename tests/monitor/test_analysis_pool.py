import asyncio
import multiprocessing
import os
import signal
from contextlib import closing

from tests.support.sites import BLOCKED, OPEN
from tests.support.world import eventually
from watcher.diff.context import SiteContext
from watcher.fetch import loop
from watcher.judge.analysis import AnalysisInput
from watcher.model.fetched import Outcome
from watcher.model.history import GoodVersions, Version
from watcher.monitor import analysis_pool
from watcher.times import utc_now


def blocking(kibibytes):
    old, new = (
        Version(number, utc_now(), Outcome.OK, body + b"#" * 1024 * kibibytes, 200)
        for number, body in ((1, OPEN), (2, BLOCKED))
    )
    return AnalysisInput(
        SiteContext("https://example.com"), old, new, utc_now(), GoodVersions(1, 1), {1: old}
    )


async def first_kind(analysing):
    return (await asyncio.wait_for(analysing, 90)).findings[0].kind


def test_a_huge_case_that_never_ends_holds_up_no_smaller_one_and_survives_its_process():
    async def main(it):
        others = set(multiprocessing.active_children())
        huge = asyncio.create_task(it.analyse(blocking(400)))
        await asyncio.sleep(0)
        (process,) = set(multiprocessing.active_children()) - others
        os.kill(process.pid, signal.SIGSTOP)
        try:
            kinds = [await first_kind(it.analyse(blocking(size))) for size in (0, 100)]
            assert not huge.done()
        finally:
            process.kill()
        return [*kinds, await first_kind(huge)]

    with closing(analysis_pool.AnalysisPool()) as it:
        assert loop.run(main(it)) == ["site_blocked"] * 3


def test_an_idle_process_ends_and_another_takes_its_place(monkeypatch):
    monkeypatch.setattr(analysis_pool, "_IDLE_SECONDS", 0)

    async def main(it):
        others = set(multiprocessing.active_children())
        for _ in range(2):
            assert await first_kind(it.analyse(blocking(100))) == "site_blocked"
            assert set(multiprocessing.active_children()) - others
            await asyncio.to_thread(eventually, lambda: set(multiprocessing.active_children()) <= others)

    with closing(analysis_pool.AnalysisPool()) as it:
        loop.run(main(it))
