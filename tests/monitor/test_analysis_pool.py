import asyncio
import signal
import subprocess
import tracemalloc
from contextlib import closing
from dataclasses import replace

import pytest

from tests.support.sites import BLOCKED, OPEN
from tests.support.world import eventually
from watcher.diff.context import SiteContext
from watcher.fetch import loop
from watcher.judge import good_versions
from watcher.judge.analysis import analyse
from watcher.judge.live import AnalysisInput
from watcher.model.fetched import Outcome
from watcher.model.history import GoodVersions, Version
from watcher.monitor import analysis_pool
from watcher.times import utc_now


@pytest.fixture
def children(monkeypatch):
    """Every process that is started."""
    started, start = [], subprocess.Popen

    def noted(*arguments, **options):
        started.append(start(*arguments, **options))
        return started[-1]

    monkeypatch.setattr(subprocess, "Popen", noted)
    return started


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


def test_a_huge_case_that_never_ends_holds_up_no_smaller_one_and_survives_its_process(children):
    async def main(it):
        huge = asyncio.create_task(it.analyse(blocking(400)))
        await asyncio.sleep(0)
        (process,) = children
        process.send_signal(signal.SIGSTOP)
        try:
            kinds = [await first_kind(it.analyse(blocking(size))) for size in (0, 100)]
            assert not huge.done()
        finally:
            process.kill()
        return [*kinds, await first_kind(huge)]

    with closing(analysis_pool.AnalysisPool()) as it:
        assert loop.run(main(it)) == ["site_blocked"] * 3


@pytest.mark.parametrize("limit", ["_IDLE_SECONDS", "_LONG_SECONDS"])
def test_a_process_that_is_idle_or_has_worked_long_ends_and_another_takes_its_place(
    monkeypatch, children, limit
):
    monkeypatch.setattr(analysis_pool, "_IDLE_SECONDS", 1000)
    monkeypatch.setattr(analysis_pool, "_LONG_SECONDS", 1000)
    monkeypatch.setattr(analysis_pool, limit, 0)

    async def main(it):
        for count in (1, 2):
            assert await first_kind(it.analyse(blocking(100))) == "site_blocked"
            assert len(children) == count
            await asyncio.to_thread(eventually, lambda: children[-1].returncode is not None)

    with closing(analysis_pool.AnalysisPool()) as it:
        loop.run(main(it))


def test_a_process_ends_when_its_parent_is_gone(children):
    with closing(analysis_pool.AnalysisPool()) as it:
        assert loop.run(first_kind(it.analyse(blocking(100)))) == "site_blocked"
        children[0].stdin.close()
        assert children[0].wait(90) == 0


def test_a_change_is_told_as_uncompared_when_no_process_can_start(monkeypatch, tmp_path):
    monkeypatch.setattr("sys.executable", str(tmp_path / "gone"))
    with closing(analysis_pool.AnalysisPool()) as it:
        analysis = loop.run(it.analyse(blocking(100)))
    assert {"site_blocked", "analysis_incomplete"} <= {each.key.kind for each in analysis.verdict.problems}


def test_an_analysis_that_was_given_up_does_not_answer_for_the_next():
    async def main(it):
        abandoned = asyncio.create_task(it.analyse(blocking(100)))
        await asyncio.sleep(0)
        abandoned.cancel()
        return await asyncio.wait_for(it.analyse(blocking(101)), 90)

    with closing(analysis_pool.AnalysisPool()) as it:
        assert loop.run(main(it)).version.body == blocking(101).fetched.body


def test_more_recent_versions_of_a_large_file_take_no_more_memory(monkeypatch):
    bodies = [
        b"".join(b"User-agent: b%d\nDisallow: /%d-%d\n" % (n, tag, n) for n in range(300))
        for tag in range(10)
    ]
    monkeypatch.setattr(good_versions, "SIZE_LIMIT", len(bodies[0]))
    versions = {n: Version(n, utc_now(), Outcome.OK, body, 200) for n, body in enumerate(bodies, 1)}

    def peak(earlier):
        live = replace(versions[2], number=11)
        given = AnalysisInput(
            SiteContext("https://a.example"),
            versions[10],
            live,
            utc_now(),
            GoodVersions(1, 1),
            versions,
            earlier,
        )
        tracemalloc.start()
        try:
            assert analyse(given).returns_to == 2
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    every = range(9, 1, -1)
    peak(every)  # fills the caches of lines and crawlers
    assert peak(every) < 1.2 * peak([3, 2])
