"""No alert is lost, each goes to the right people, and one cause is one message."""

import sqlite3

import pytest

from tests.support.databases import sqlite_only
from tests.support.receivers import Hook
from tests.support.sites import BLOCKED, NO_SITEMAP, OPEN
from watcher.alerts import pacing
from watcher.store import processes, schedule

CLIENTS = """
[channels.a]
type = "email"
to = ["a@example.com"]
tags = ["a"]
[channels.b]
type = "email"
to = ["b@example.com"]
tags = []
"""


def inbox(world, address):
    return [each for each in world.mail.messages if address in each.recipients]


def test_a_block_that_comes_and_goes_while_receivers_are_down_arrives_later_in_order(world, site):
    world.add(site)
    world.hook.stop()
    world.mail.stop()
    for body in (BLOCKED, OPEN):
        site.serve(body)
        assert "Not delivered to hook" in world.check(minutes=1).stderr
    assert world.json("status", status=1)["waiting_deliveries"] == 4
    world.hook.start()
    world.mail.start()
    world.check(2, minutes=1)
    assert [kind for kind, _ in world.told] == ["raised", "resolved"]
    assert [subject.split()[0] for subject in world.mail.subjects] == ["[CRITICAL]", "[RESOLVED]"]
    assert {each["state"] for alert in world.json("alerts") for each in alert["deliveries"]} == {"sent"}
    assert world.json("status")["well"]


def test_a_repeat_carries_the_same_id(world, site):
    world.add(site)
    world.hook.status = 500
    site.serve(BLOCKED)
    world.check(2, minutes=1)
    world.hook.status = 200
    world.check(minutes=1)
    assert len(world.hook.attempts) == 3
    assert len({each.headers["webhook-id"] for each in world.hook.attempts}) == 1


def test_a_short_retry_after_is_waited_for_and_a_long_one_is_left(world, site):
    world.add(site)
    world.hook.status, world.hook.headers = 429, {"Retry-After": "600"}
    site.serve(BLOCKED)
    world.check(minutes=0)
    (delivery,) = (each for each in world.json("alerts")[0]["deliveries"] if each["channel"] == "hook")
    world.clock.advance(seconds=600)
    assert delivery["next_attempt_at"] == world.clock().strftime("%Y-%m-%dT%H:%M:%SZ")
    assert len(world.hook.attempts) == 1


def test_a_refused_delivery_stays_visible_holds_nothing_up_and_can_be_retried(world, site):
    world.add(site)
    world.hook.status = 410
    site.serve(BLOCKED)
    world.check()
    assert world.mail.subjects[1] == "[WARNING] watcher cannot deliver to the channel hook"
    world.hook.status = 200
    site.serve(OPEN)
    world.check()
    assert [kind for kind, _ in world.told] == ["resolved"]
    assert {each["name"]: each["refused"] for each in world.json("channels")} == {"mail": 0, "hook": 1}
    world.run("status", status=1)
    assert world.json("channels", "retry", "hook")["unsent"] == []
    assert [kind for kind, _ in world.told] == ["resolved", "raised"]
    assert world.mail.subjects[-1].startswith("[RESOLVED] watcher has nothing left")
    world.run("status")


def test_a_channel_that_stays_down_is_reported_through_the_others(world, site):
    world.add(site)
    world.mail.stop()
    site.serve(NO_SITEMAP)
    world.check()
    assert len(world.told) == 1
    world.check(3)
    assert world.told[1:] == [("raised", "channel_broken")]
    assert "Discarded 1 delivery" in world.run("channels", "discard", "mail").stdout
    world.check()
    assert world.told[2:] == [("resolved", None)]


def test_the_first_channel_gets_what_is_still_open_and_the_last_days_changes(world, make_site, monkeypatch):
    world.configure(routine_to_hook=True)
    lasting, old, recent = make_site(), make_site(), make_site()
    with monkeypatch.context() as bare:
        bare.delenv("WATCHER_CONFIG")
        world.add(lasting)
        world.run("add", old.origin, recent.origin, "--expect", "any")
        lasting.serve(BLOCKED)
        old.serve(NO_SITEMAP)
        assert "No channel is set up" in world.check().stderr
        recent.serve(NO_SITEMAP)
        world.check(minutes=23 * 60)
    assert world.told == []
    world.check(minutes=61)
    raised = {each["data"]["site"] for each in world.hook.events if each["type"] == "alert.raised"}
    assert raised == {lasting.origin, recent.origin}


def test_one_cause_on_many_sites_is_one_message_to_a_person(world, make_site):
    sites = [make_site() for _ in range(12)]
    world.run("add", *(site.origin for site in sites))
    for site in sites:
        site.serve(BLOCKED)
    sites[0].serve(NO_SITEMAP)
    world.check()
    (mail,) = world.mail.messages
    assert mail["Subject"].startswith("[CRITICAL]")
    assert "same on 10 more sites" in mail["Subject"]
    assert all(site.origin in mail.text for site in sites)
    assert len(world.hook.events) == 12


def test_a_client_never_sees_another_clients_site(world, make_site):
    world.configure(CLIENTS)
    sites = {name: make_site(host=f"127.0.0.{number}") for number, name in enumerate("abc", 2)}
    world.add(sites["a"], "--tag", "a")
    world.add(sites["b"], "--notify", "b")
    world.add(sites["c"], "--notify", "c@example.com")
    for site in sites.values():
        site.serve(BLOCKED)
    world.check()
    for site in sites.values():
        site.stop()
    world.check(2)
    assert ("raised", "monitor_offline") in world.told
    for name in sites:
        mails = inbox(world, f"{name}@example.com")
        assert len(mails) >= 3
        for other, site in sites.items():
            assert (site.host in "".join(each.text + each.html for each in mails)) == (other == name)
    assert all(site.host in inbox(world, "ops@example.com")[0].text for site in sites.values())


def test_a_recovery_goes_only_to_those_who_heard_of_the_problem(world, site):
    with Hook() as pager:
        settings = f'[channels.pager]\ntype = "webhook"\nurl = "{pager.url}"\nsecret = "{pager.secret}"\n'
        world.configure(settings + 'min_severity = "critical"')
        world.add(site)
        for reply in ((b"", 403), (b"", 403), (OPEN,), (BLOCKED,), (NO_SITEMAP,)):
            site.serve(*reply)
            world.check()
        # The last is only a warning, but it ends the alert that the pager holds.
        assert [(each["data"]["severity"], each["data"]["resolves"]) for each in pager.events] == [
            ("critical", []),
            ("warning", [2]),
        ]
    assert len(world.told) == 4


@pytest.mark.parametrize(("period", "days"), [("daily", 1), ("weekly", 7)])
def test_what_is_below_the_threshold_comes_in_one_digest(world, make_site, period, days):
    world.clock.now = world.clock.now.replace(hour=9)
    world.clock.advance(days=7 - world.clock.now.weekday())
    world.configure(
        '[channels.boss]\ntype = "email"\nto = ["boss@example.com"]\n'
        f'min_severity = "critical"\ndigest = "{period}"'
    )
    sites = [make_site(), make_site()]
    for site in sites:
        world.add(site)
        site.serve(NO_SITEMAP)
        world.check()
    assert world.json("status")["well"]
    world.check(minutes=(days * 24 - 3) * 60)
    assert inbox(world, "boss@example.com") == []
    world.check(2, minutes=3 * 60)
    (digest,) = inbox(world, "boss@example.com")
    assert digest["Subject"].startswith("[DIGEST]")
    assert all(site.origin in digest.text for site in sites)


def test_an_alert_links_to_its_page(world, make_site):
    world.configure('[web]\nbase_url = "https://watcher.example.com/"')
    world.add(make_site(BLOCKED))
    assert world.hook.events[0]["data"]["url"] == "https://watcher.example.com/alerts/1"


def test_a_test_message_proves_each_channel(world):
    world.run("channels", "test")
    assert (world.told, len(world.mail.messages)) == ([("test", None)], 1)
    world.hook.status = 500
    assert "hook: failed" in world.run("channels", "test", "hook", status=3).stdout
    assert "did you mean hook?" in world.run("channels", "test", "hok", status=2).stderr


def test_the_heartbeat_is_pinged_only_while_deliveries_advance(world, site):
    with Hook(signed=False) as heartbeat:
        world.configure(f'[heartbeat]\nurl = "{heartbeat.url}"')
        world.add(site)
        world.hook.stop()
        site.serve(BLOCKED)
        world.check(3)
        assert len(heartbeat.requests) == 1
        world.hook.start()
        world.check()
        assert len(heartbeat.requests) == 2


def test_status_is_unwell_when_sites_miss_their_checks(world, site):
    world.add(site)
    world.check()
    assert "Well." in world.run("status").stdout
    world.clock.advance(hours=1)
    status = world.json("status", status=1)
    assert (status["overdue_sites"], status["daemon_alive"]) == (1, False)


@sqlite_only
def test_no_secret_reaches_an_output_or_the_database(world, site, db_target, caplog):
    world.add(site)
    world.hook.status, world.hook.body = 500, world.hook.url.encode()
    site.serve(BLOCKED)
    results = [world.check(), world.cli("channels", "test")]
    world.hook.stop()
    results += [world.check(), *(world.cli(name, "--json") for name in ("alerts", "channels", "status"))]
    dump = "\n".join(sqlite3.connect(db_target).iterdump())
    seen = dump + caplog.text + "".join(each.stdout + each.stderr for each in results)
    assert "channel_broken" in seen
    assert "T0KEN" not in seen
    assert world.hook.secret not in seen


def test_status_is_unwell_when_a_site_is_stuck_in_a_live_daemon(world, site, database):
    world.add(site)
    start = world.clock()
    with database.writing() as connection:
        schedule.lease_these(
            connection, [1], schedule.Lease("busy", start + pacing.lease(30)), start, due=False
        )
    for seconds, status in ((100, 0), (30, 1)):
        world.clock.advance(seconds=seconds)
        with database.writing() as connection:
            processes.put(connection, processes.Process("busy", True, "elsewhere", 1, start, world.clock()))
        assert world.json("status", status=status)["overdue_sites"] == status


def test_long_dead_sites_may_fall_behind_only_while_a_daemon_runs(world, site, database):
    site.serve(status=503)
    world.add(site)
    world.check()
    world.clock.advance(hours=2)
    assert world.json("status", status=1)["overdue_sites"] == 1
    with database.writing() as connection:
        processes.put(connection, processes.Process("busy", True, "elsewhere", 1, *[world.clock()] * 2))
    assert world.json("status")["overdue_sites"] == 0
