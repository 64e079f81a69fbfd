"""How the daemon shares out its workers. Hanging sites hang for good, so nothing here depends on speed."""

import asyncio
import threading
from contextlib import closing
from datetime import timedelta
from select import select as select_sockets

import pytest
from sqlalchemy import select

from tests.support.apps import watch
from tests.support.hostile import RawServer, head, reply
from tests.support.sites import OPEN
from tests.support.world import eventually
from watcher.fetch import limits, loop
from watcher.fetch.fetcher import Fetcher
from watcher.model.checks import Lane
from watcher.model.fetched import Outcome
from watcher.monitor.runtime import Runtime
from watcher.monitor.scheduler import _MOST_LARGE, Scheduler
from watcher.settings.values import Settings, Watch
from watcher.store import schedule, tables

pytestmark = pytest.mark.database


class Server(RawServer):
    """While it is shut, requests wait."""

    def __init__(self, host):
        self.open, self.status = threading.Event(), 200
        self.first = []  # replies that come before all others, and never wait
        self.open.set()
        super().__init__(self._answer, host)

    def _answer(self, connection, head):
        if self.first:
            connection.sendall(self.first.pop())
            return
        self.open.wait()
        reply(self.status, body=OPEN)(connection, head)


class Estate:
    def __init__(self, database, clock):
        self.database, self.clock = database, clock
        self.servers, self.checked = [], []

    def server(self):
        self.servers.append(Server(f"127.0.0.{len(self.servers) + 2}"))
        return self.servers[-1]

    def watch(self, *origins):
        """Each call's sites are due after those of the call before."""
        self.clock.advance(seconds=1)
        watch(self.database, origins, self.clock(), trusted_address=True)

    def outcomes(self, origin):
        return [each.outcome for each in self.checked if each.site == origin]

    def rows(self):
        with self.database.reading() as connection:
            return {row.origin: row for row in connection.execute(select(tables.sites))}

    def run(self, story, **watch):
        """Checks as the daemon does, while `story` is told in a thread. All names are on the first server."""
        settings = Settings(Watch(timeout=3600, allow_private=True, **watch))

        async def tick(scheduler):
            while True:
                await scheduler.start_due()
                await asyncio.sleep(0.02)

        async def main(runtime):
            async with Fetcher(settings.watch, resolver=lambda _: [self.servers[0].host]) as fetcher:
                scheduler = Scheduler(runtime, fetcher, self._note)
                async with asyncio.TaskGroup() as group:
                    tasks = [
                        group.create_task(each) for each in (tick(scheduler), scheduler.commit_forever())
                    ]
                    await asyncio.to_thread(story)
                    for task in tasks:
                        task.cancel()
                await scheduler.stop()

        with closing(Runtime(self.database, settings, self.clock)) as runtime:
            loop.run(main(runtime))

    def _note(self, _checks, recorded):
        self.checked += recorded.results

    def close(self):
        for server in self.servers:
            server.open.set()
            server.stop()


@pytest.fixture
def estate(database, clock):
    with closing(Estate(database, clock)) as made:
        yield made


@pytest.mark.parametrize(
    "first", [[], [b"HTTP/1.1 200 OK\r\n\r\n" + OPEN]], ids=["at once", "when asked again"]
)
def test_sites_that_hang_at_first_sight_make_way_and_are_not_failed_for_it(estate, monkeypatch, first):
    monkeypatch.setattr(limits, "SLOT_SECONDS", 0.2)
    slow, healthy = [estate.server() for _ in range(10)], estate.server()
    for server in slow:
        server.open.clear()
        server.first += first
    estate.watch(*(server.origin for server in slow))
    estate.watch(healthy.origin)

    def story():
        eventually(lambda: estate.outcomes(healthy.origin))
        assert len(estate.checked) == 1
        for server in slow:
            server.open.set()
        eventually(lambda: len(estate.checked) == 11)

    estate.run(story, concurrency=4)
    assert {each.outcome for each in estate.checked} == {Outcome.OK}
    assert {row.lane for row in estate.rows().values()} == {Lane.HEALTHY}


def test_a_site_that_was_set_aside_and_is_unchanged_counts_as_healthy_again(estate, monkeypatch):
    monkeypatch.setattr(limits, "SLOT_SECONDS", 0.2)
    servers = [estate.server() for _ in range(6)]
    estate.watch(*(server.origin for server in servers))

    def story():
        eventually(lambda: len(estate.checked) == 6)
        for server in servers:
            server.open.clear()
        estate.clock.advance(minutes=15)
        eventually(lambda: any(row.lane == Lane.FAILED_ONCE for row in estate.rows().values()))
        for server in servers:
            server.open.set()
        eventually(lambda: len(estate.checked) == 12)

    estate.run(story, concurrency=2)
    assert {each.outcome for each in estate.checked} == {Outcome.OK}
    assert {row.lane for row in estate.rows().values()} == {Lane.HEALTHY}


def test_a_new_failure_is_confirmed_while_the_dead_fill_their_share(estate):
    dead, live = [estate.server() for _ in range(8)], estate.server()
    for server in dead:
        server.status = 503
    estate.watch(*(server.origin for server in (*dead, live)))

    def story():
        eventually(lambda: len(estate.checked) == 9)
        for server in dead:
            server.open.clear()
        live.status = 503
        estate.clock.advance(minutes=15)
        eventually(lambda: len(estate.outcomes(live.origin)) == 2)
        estate.clock.advance(seconds=30)
        eventually(lambda: len(estate.outcomes(live.origin)) == 3)
        assert sum(len(server.requests) - 1 for server in dead) <= 4

    estate.run(story, concurrency=8)
    assert estate.rows()[live.origin].condition == "unreachable"


def test_the_sites_of_one_server_wait_without_holding_the_workers(estate, monkeypatch):
    monkeypatch.setattr(limits, "SLOT_SECONDS", 3600)
    crowded, other = estate.server(), estate.server()
    crowd = [f"http://site{number}.test:{crowded.port}" for number in range(40)]
    estate.watch(*crowd)
    estate.watch(other.origin)

    def one_round(number):
        eventually(lambda: len(estate.outcomes(other.origin)) == number)
        crowded.open.set()
        eventually(lambda: len(estate.checked) == 41 * number)

    def story():
        one_round(1)  # in which their address is not yet known
        crowded.open.clear()
        estate.clock.advance(minutes=15)
        one_round(2)

    crowded.open.clear()
    estate.run(story, concurrency=12, per_address=2)
    assert all(estate.outcomes(origin) == [Outcome.OK] * 2 for origin in crowd)
    assert len(crowded.requests) == 80


def test_large_bodies_take_turns_and_hold_up_no_small_one(estate, monkeypatch):
    monkeypatch.setattr(limits, "SLOT_SECONDS", 3600)
    body, go_on = OPEN + b"#" * 4 * limits.LARGE_BODY_BYTES, threading.Event()
    dropped = []

    def stalls(connection, _):
        connection.sendall(head(200, b"Content-Length: %d" % len(body)) + body[:-1])
        while not go_on.is_set():
            if select_sockets([connection], [], [], 0.02)[0]:
                return
        connection.sendall(body[-1:])

    def large(connection, request):
        try:
            stalls(connection, request)
        finally:
            if not go_on.is_set():
                dropped.append(connection)

    servers, small = [estate.server() for _ in range(10)], estate.server()
    for server in servers:
        server.behave = large
    estate.watch(*(server.origin for server in servers))
    estate.watch(small.origin)

    def story():
        try:
            eventually(lambda: estate.outcomes(small.origin) and len(dropped) >= 10 - _MOST_LARGE)
            assert len(estate.checked) == 1
        finally:
            go_on.set()
        eventually(lambda: len(estate.checked) == 11)

    estate.run(story, concurrency=6)
    assert {each.outcome for each in estate.checked} == {Outcome.OK}
    assert len(dropped) == 10 - _MOST_LARGE


def test_a_single_pass_stores_every_large_file_whole(world, make_site):
    sites = [make_site() for _ in range(6)]
    for site in sites:
        world.add(site)
    for rule in (b"Disallow: /a\n", b"Disallow: /\n"):
        body = OPEN + rule + b"# padding\n" * 70_000
        for site in sites:
            site.serve(body)
        world.check()
        assert all(world.run("show", site.origin).stdout_bytes == body for site in sites)
    assert f"grown to {len(body) + 1:,} bytes" in str(world.hook.events[0])
    assert {world.status_of(site) for site in sites} == {"site_blocked"}


@pytest.mark.parametrize(("waited", "place"), [(1, 0), (600, 20)])
def test_sites_that_are_checked_early_give_way_for_a_while_to_one_whose_interval_is_up(estate, waited, place):
    last, *siblings = origins = [estate.server().origin for _ in range(21)]
    estate.watch(last)
    estate.run(lambda: eventually(lambda: estate.checked), every=3600)
    estate.clock.advance(seconds=3600 - waited)
    with estate.database.writing() as connection:  # its place in the interval is the very end
        end = estate.clock() + timedelta(seconds=waited)
        schedule.note_judged(connection, estate.rows()[last].id, next_check_at=end + timedelta(seconds=1))
    estate.watch(*siblings)
    estate.run(lambda: eventually(lambda: len(estate.checked) == len(origins)), every=3600)
    with estate.database.writing() as connection:
        schedule.make_due(connection, [estate.rows()[each].id for each in siblings], estate.clock())
    estate.clock.advance(seconds=waited)
    estate.checked.clear()
    estate.run(lambda: eventually(lambda: len(estate.checked) == len(origins)), every=3600, concurrency=1)
    assert [each.site for each in estate.checked].index(last) == place
