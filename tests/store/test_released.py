"""Data in each released format opens whole. The files in released/ are never edited, only added to."""

import re
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path

import pytest

from tests.support.databases import load_dump
from tests.support.sites import BLOCKED, GOOD, OPEN
from watcher.app.application import App
from watcher.settings.load import load as load_settings

pytestmark = pytest.mark.database

RELEASED = Path(__file__).parent / "released"
STORED_SITE = "http://127.0.0.1:9"  # each test puts its own server's address in its place
HISTORY = [(1, "ok", "none"), (None, "unreachable", "none"), (2, "ok", "critical")]
LONG = b"User-agent: *\n" + b"".join(b"Disallow: /admin/%d/\n" % (number**3) for number in range(60))


def load(dump, db_target, site):
    load_dump(dump.read_text().replace(STORED_SITE, site.origin), db_target)


def assert_whole(world, site):
    history = world.json("history", site.origin)
    assert [(each["version"], each["outcome"], each["severity"]) for each in history] == HISTORY
    assert [world.run("show", f"{site.origin}@{number}").stdout_bytes for number in (1, 2)] == [OPEN, BLOCKED]
    (listed,) = world.json("list")
    assert (listed["tags"], listed["every_seconds"], listed["key_urls"]) == (["shop"], 3600, ["/pricing"])
    world.run("archive", "verify")


@pytest.mark.parametrize("dump", sorted(RELEASED.glob("*.sql")), ids=lambda path: path.name)
@pytest.mark.unmigrated
def test_a_database_carries_on_where_it_was(world, site, db_target, dump):
    load(dump, db_target, site)
    assert_whole(world, site)
    assert world.status_of(site) == "site_blocked"
    world.check()
    assert world.told == [("raised", "site_blocked"), ("resolved", "site_unblocked")]
    assert world.status_of(site) == "ok"


@pytest.mark.parametrize("dump", sorted(RELEASED.glob("approved/*.sql")), ids=lambda path: path.name)
@pytest.mark.unmigrated
def test_differences_approvals_and_users_carry_on(world, site, db_target, dump):
    load(dump, db_target, site)
    approved = LONG + b"Disallow: /old/\n"
    stored = [world.run("show", f"{site.origin}@{number}").stdout_bytes for number in (1, 2, 3)]
    assert stored == [LONG, approved, approved + b"Disallow: /blog/\n"]
    assert "The old shop is gone" in world.run("history", site.origin).stdout
    (user,) = world.json("users")
    assert (user["name"], user["role"], user["tags"]) == ("client", "viewer", ["shop"])
    assert len(world.json("alerts", "--open")) == 1
    site.serve(approved)
    world.check(minutes=60)
    assert [type for type, _ in world.told] == ["resolved"]
    assert world.status_of(site) == "ok"


@pytest.mark.parametrize("export", sorted(RELEASED.glob("*.jsonl")), ids=lambda path: path.name)
def test_an_export_imports(world, site, tmp_path, export):
    copy = tmp_path / export.name
    copy.write_text(export.read_text().replace(STORED_SITE, site.origin))
    world.run("archive", "import", copy)
    assert_whole(world, site)


@pytest.mark.unmigrated
def test_notes_and_recipients_find_their_owners_and_nothing_is_sent(world, make_site, db_target):
    script = (RELEASED / "shared" / "0009.sql").read_text()
    shared, moved, stopped = made = [make_site(GOOD) for _ in range(3)]
    for name, site in zip(("shared", "moved", "stopped"), made, strict=True):
        script = script.replace(f"http://{name}.invalid", site.origin)
    shared.serve(GOOD + b"Disallow: /blog/\nDisallow: /news/\n")
    load_dump(script, db_target)
    world.clock.now = datetime(2026, 12, 23, tzinfo=UTC)
    world.run("archive", "verify")
    with closing(App.open(db_target, lambda: load_settings(world.settings_path), world.clock)) as admin:
        a, b = (admin.acting_as(admin.users.named(name)) for name in "ab")

        def notes(app):
            read = [app.alerts.events(), app.history.timeline(shared.origin), app.summaries.of((), ())]
            return set(re.findall(r"B-SECRET \w+|For everyone", str(read)))

        assert notes(a) == {"For everyone"}
        assert notes(b) == notes(admin) == {"For everyone", "B-SECRET acknowledged", "B-SECRET approved"}
        seen = [
            app.sites.status(site.origin).site.notify for app, site in ((a, shared), (b, shared), (a, moved))
        ]
        assert seen == [("boss@a.example",), ("b@b.example",), ("boss@a.example",)]
        assert admin.sites.status(moved.origin).site.notify == ("boss@b.example", "boss@a.example")
    world.check()
    assert (world.told, world.mail.messages) == ([], [])
    assert world.json("add", stopped.origin)[0]["key_urls"] == ["/pricing"]
    stopped.serve(BLOCKED)
    world.check()
    assert world.told == [("raised", "site_blocked")]
