import zlib

import pytest
from sqlalchemy import delete, text, update

from tests.archive.transfer.support import A, B, day, history, import_warc, reply, story
from tests.support.databases import sqlite_only
from tests.support.world import eventually
from watcher.store.bodies import digest
from watcher.store.tables import bodies, spans

pytestmark = pytest.mark.database


@pytest.fixture
def filled(world):
    import_warc(world, reply(day(1), A), reply(day(2), B), reply(day(3), A))


@pytest.mark.parametrize("deflated", [b"rot", zlib.compress(b"other")])
def test_verify_names_each_version_with_a_damaged_body_and_export_will_not_pass_it_on(
    world, filled, database, tmp_path, deflated
):
    assert "Sound: 3 versions of 1 site" in world.run("archive", "verify").stdout
    world.run("archive", "export", tmp_path / "out.jsonl")
    sound = (tmp_path / "out.jsonl").read_bytes()
    with database.writing() as connection:
        connection.execute(update(bodies).where(bodies.c.sha256 == digest(A)).values(deflated=deflated))
    damage = world.json("archive", "verify", status=3)["damage"]
    assert [(each["site"], each["version"]) for each in damage] == [
        ("https://example.com", n) for n in (1, 3)
    ]
    assert "example.com, version 3: the body" in world.run("archive", "verify", status=3).stdout
    assert (
        "version 1 of example.com" in world.run("archive", "export", tmp_path / "out.jsonl", status=3).stderr
    )
    assert ((tmp_path / "out.jsonl").read_bytes(), list(tmp_path.glob(".watcher-*"))) == (sound, [])


def test_verify_finds_a_version_that_lost_its_span(world, filled, database):
    with database.writing() as connection:
        connection.execute(delete(spans).where(spans.c.first_seen == day(2)))
    assert "version 2: its first span is gone" in world.run("archive", "verify", status=3).stdout


@pytest.mark.parametrize("stored", ['["/pricing"', '["/pricing"]x', ""])
def test_a_damaged_record_is_one_line_and_verify_finds_it(world, filled, database, stored):
    with database.writing() as connection:
        connection.execute(text("UPDATE sites SET key_urls = :stored"), {"stored": stored})
    (line,) = world.run("list", "--all", status=3).stderr.splitlines()
    assert "watcher archive verify" in line
    (damage,) = world.json("archive", "verify", status=3)["damage"]
    assert damage["problem"] == "a record in sites.key_urls cannot be read"


@sqlite_only
def test_verify_runs_the_databases_own_check(world, filled, database):
    with database.reading() as connection:
        page = connection.exec_driver_sql("SELECT rootpage FROM sqlite_master WHERE name = 'mutes'").scalar()
    database.close()
    with database.path.open("r+b") as file:
        file.seek((page - 1) * 4096)
        file.write(b"\xff" * 100)
    assert world.json("archive", "verify", status=3)["damage"][0]["site"] is None


def test_a_backup_taken_while_the_daemon_writes_is_sound_and_whole(world, filled, site, tmp_path):
    site.serve(B)
    world.add(site, "--every", "1s")
    world.daemon()
    eventually(lambda: len(site.requests) > 2)
    copy = ("--db", tmp_path / "copy.db")
    world.run("archive", "backup", tmp_path / "copy.db")
    assert [each.name for each in tmp_path.iterdir() if "copy" in each.name or ".part" in each.name] == [
        "copy.db"
    ]
    world.run("archive", "verify", *copy)
    assert history(world, "example.com", *copy) == history(world)
    assert story(world, site.origin, *copy) == [B]
    assert len(world.json("alerts", *copy)) == 1
    world.run("add", "new.example", "--no-fetch", *copy)


def test_a_backup_replaces_a_file_only_when_asked(world, filled, tmp_path):
    (tmp_path / "copy.db").write_text("mine")
    assert "--force" in world.run("archive", "backup", tmp_path / "copy.db", status=2).stderr
    assert (tmp_path / "copy.db").read_text() == "mine"
    world.run("archive", "backup", tmp_path / "copy.db", "--force")
    assert story(world, "example.com", "--db", tmp_path / "copy.db") == [A, B, A]
    assert "no folder" in world.run("archive", "backup", tmp_path / "none/copy.db", status=2).stderr


@sqlite_only
def test_a_backup_never_replaces_the_live_database(world, filled, db_target, tmp_path):
    (tmp_path / "soft").symlink_to(db_target)
    (tmp_path / "hard").hardlink_to(db_target)
    for name in (db_target, f"{db_target}-wal", tmp_path / "soft", tmp_path / "hard"):
        assert "in use" in world.run("archive", "backup", name, "--force", status=2).stderr
    assert story(world) == [A, B, A]
