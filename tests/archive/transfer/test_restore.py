"""A backup comes back whole, on either kind of database, and never over anything."""

import sqlite3
from contextlib import closing

import pytest
from sqlalchemy import select, update

from tests.store.test_released import RELEASED, STORED_SITE, assert_whole
from tests.support.databases import new_database
from tests.support.sites import BLOCKED, OPEN
from watcher.store import processes
from watcher.store.database import Database
from watcher.store.tables import metadata, sites

pytestmark = pytest.mark.database


def rows_of(target):
    with closing(Database.open(str(target))) as database, database.reading() as connection:
        return {
            table.name: connection.execute(select(table).order_by(*table.primary_key)).all()
            for table in metadata.sorted_tables
        }


@pytest.fixture
def backup(world, site, make_site, tmp_path):
    """Of a site with approved history and open alert 2. Alert 3 was purged."""
    world.add(site, "--tag", "shop")
    site.serve(OPEN + b"Disallow: /products/\n")
    world.check()
    world.run("approve", site.origin, "--note", "meant")
    site.serve(BLOCKED)
    world.check()
    world.add(purged := make_site(BLOCKED))
    world.run("remove", purged.origin, "--purge")
    world.run("mute", "--tag", "shop", "--for", "1h")
    world.run("users", "add", "kim", "--role", "viewer", "--tag", "shop")
    world.run("archive", "backup", path := tmp_path / "backup.db")
    return path


@pytest.fixture
def fresh(tmp_path):
    with new_database(tmp_path) as target:
        yield target


def test_everything_comes_back_and_the_monitor_carries_on(world, site, make_site, db_target, backup, fresh):
    before = backup.read_bytes()
    said = world.run("archive", "restore", backup, "--db", fresh).stdout
    assert "3 versions of 1 site, with 2 alerts, 1 approval, 1 mute and 1 user" in said
    assert rows_of(fresh) == rows_of(db_target)
    assert backup.read_bytes() == before and list(backup.parent.glob("backup.db*")) == [backup]

    told = len(world.told)
    site.serve(OPEN + b"Disallow: /products/\n")
    world.clock.advance(hours=2)
    world.run("check", "--db", fresh)
    assert world.told[-1][0] == "resolved" and "raised" not in dict(world.told[told:])
    assert world.json("add", make_site(BLOCKED).origin, "--db", fresh)[0]["open_alert_ids"] == [4]
    world.run("users", "add", "lee", "--role", "admin", "--db", fresh)
    world.run("archive", "verify", "--db", fresh)


def test_a_backup_made_by_the_release_comes_back(world, site, tmp_path):
    with closing(sqlite3.connect(path := tmp_path / "old.db")) as connection:
        connection.executescript((RELEASED / "0001.sql").read_text().replace(STORED_SITE, site.origin))
    before = path.read_bytes()
    world.run("archive", "restore", path)
    assert path.read_bytes() == before
    assert_whole(world, site)
    world.check()
    assert world.told == [("raised", "site_blocked"), ("resolved", "site_unblocked")]


@pytest.mark.parametrize(
    ("command", "held"),
    [(("add", "a.example", "--no-fetch"), "1 site"), (("users", "add", "lee", "--role", "admin"), "users")],
)
def test_a_database_with_any_data_is_left_as_it_is(world, backup, fresh, command, held):
    world.run(*command, "--db", fresh)
    before = rows_of(fresh)
    refusal = world.run("archive", "restore", backup, "--db", fresh, status=2).stderr
    assert f"is not empty (it has {held})" in refusal
    assert rows_of(fresh) == before


def test_a_monitor_may_have_run_on_it_but_not_be_running(world, backup, fresh, clock):
    world.run("check", "--db", fresh)
    with closing(Database.open(fresh)) as database, database.writing() as connection:
        processes.put(connection, processes.Process("d", True, "elsewhere", 1, clock(), clock()))
    assert "stop it first" in world.run("archive", "restore", backup, "--db", fresh, status=2).stderr
    clock.advance(minutes=1)
    assert world.json("archive", "restore", backup, "--db", fresh)["sites"] == 1


def test_what_a_daemon_held_during_the_backup_is_free(world, backup, fresh, clock):
    with closing(Database.open(str(backup))) as database, database.writing() as connection:
        processes.put(connection, processes.Process("d", True, "elsewhere", 1, clock(), clock()))
        connection.execute(update(sites).values(lease_owner="d"))
    world.run("archive", "restore", backup, "--db", fresh)
    assert world.json("check", "--due", "--db", fresh)["checked"] == 1
    assert world.json("status", "--db", fresh, status=1)["daemons"] == []


def test_a_file_that_is_no_sound_backup_restores_nothing(world, backup, fresh, tmp_path):
    def altered(name, statement):
        (path := tmp_path / name).write_bytes(backup.read_bytes())
        with closing(sqlite3.connect(path)) as connection:
            connection.executescript(statement)
        return path

    world.run("archive", "export", export := tmp_path / "history.jsonl")
    (cut := tmp_path / "cut.db").write_bytes(backup.read_bytes()[:-20_000])
    for path, said in (
        (tmp_path / "missing.db", "cannot read"),
        (export, "use `watcher archive import`"),
        (cut, "is corrupt"),
        (altered("newer.db", "UPDATE alembic_version SET version_num = '9999'"), "from a newer release"),
        (altered("other.db", "DROP TABLE alembic_version"), "another program's tables"),
        (altered("orphans.db", "DELETE FROM sites"), "is damaged"),
        (altered("record.db", "UPDATE events SET data = '{'"), "a record in events.data cannot be read"),
    ):
        assert said in world.run("archive", "restore", path, "--db", fresh, status=2).stderr
    halfway = altered("halfway.db", "ALTER TABLE events DROP COLUMN uuid")
    assert "halfway.db failed" in world.run("archive", "restore", halfway, "--db", fresh, status=3).stderr
    assert not any(rows_of(fresh).values())
    assert "database in use" in world.run("archive", "restore", backup, "--db", backup, status=2).stderr

    result = world.run("archive", "restore", altered("body.db", "UPDATE bodies SET size = 1"), "--db", fresh)
    assert "damaged in the backup already" in result.stderr
