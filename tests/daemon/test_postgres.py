"""Several daemons on one PostgreSQL server."""

import signal
import threading
from collections import Counter

import pytest

from tests.support.databases import postgres_only
from tests.support.postgres import Postgres
from tests.support.sites import BLOCKED, OPEN, Page
from tests.support.world import eventually
from watcher.times import utc_now

pytestmark = [postgres_only, pytest.mark.database]


@pytest.fixture
def clock():
    return utc_now


def sent(world):
    return Counter((each["type"], each["data"]["site"]) for each in world.hook.events)


def test_three_daemons_fetch_each_due_site_once_and_send_each_alert_once(world, make_site):
    world.configure("[watch]\nconcurrency = 2")
    daemons = [world.daemon() for _ in range(3)]
    sites = [make_site(BLOCKED) for _ in range(60)]
    world.run("add", *(site.origin for site in sites), "--every", "1d", "--no-fetch")
    eventually(
        lambda: len(sent(world)) == 60 and not world.cli("status", "--json").json["waiting_deliveries"]
    )
    assert [daemon.stop() for daemon in daemons] == [0, 0, 0]
    assert [len(site.requests) for site in sites] == [1] * 60
    assert sent(world) == {("alert.raised", site.origin): 1 for site in sites}
    assert all(sum(site.origin in mail.text for mail in world.mail.messages) == 1 for site in sites)
    assert sum("the baseline" in daemon.log for daemon in daemons) >= 2
    assert not any("failed" in daemon.log for daemon in daemons)


def test_a_killed_daemons_sites_are_taken_over(world, site):
    killed = threading.Event()
    site.pages["/robots.txt"] = lambda _: killed.wait(120) and Page(BLOCKED)
    world.configure('[watch]\ntimeout = "90s"')
    first = world.daemon()
    world.add(site, "--every", "1d", "--no-fetch")
    eventually(lambda: site.requests, "the first daemon's fetch")
    world.daemon()
    assert len(site.requests) == 1
    first.stop(signal.SIGKILL)
    killed.set()
    eventually(lambda: world.told, "the alert")
    assert (world.told, len(site.requests)) == ([("raised", "site_blocked")], 2)


def test_daemons_ride_out_a_restart_of_the_database(world, site, monkeypatch):
    with Postgres() as server:
        monkeypatch.setenv("WATCHER_DB", f"{server.url}/postgres")
        world.add(site, "--every", "1s")
        daemons = [world.daemon() for _ in range(3)]
        server.stop()
        site.serve(BLOCKED)
        for daemon in daemons:
            daemon.wait_for("will be tried again")
        server.start()
        eventually(lambda: world.told, "the alert")
        site.serve(OPEN)
        eventually(lambda: len(world.told) == 2, "the recovery")
        assert len(world.cli("status", "--json").json["daemons"]) == 3
        assert [daemon.stop() for daemon in daemons] == [0, 0, 0]
    assert [kind for kind, _ in world.told] == ["raised", "resolved"]
    assert not any("Traceback" in daemon.log for daemon in daemons)
