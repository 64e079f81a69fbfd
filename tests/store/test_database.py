"""Opening databases, sound and unsound."""

import os
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import create_engine, event, text

from tests.support.databases import new_database, postgres_only, sqlite_only
from watcher.store import tables
from watcher.store.database import Database, DatabaseError, migrations_folder

pytestmark = pytest.mark.database


def one_line(result, status, *words):
    assert result.status == status
    (line,) = result.stderr.splitlines()
    assert all(word in line for word in words), line


@pytest.mark.unmigrated
def test_the_migrations_make_the_tables_that_the_code_expects(database):
    with database.reading() as connection:
        context = MigrationContext.configure(connection, opts={"compare_server_default": True})
        assert compare_metadata(context, tables.metadata) == []
    assert ScriptDirectory(str(migrations_folder())).get_heads() == [tables.REVISION]


@sqlite_only
def test_the_migrations_make_the_same_partial_indexes_and_table_options(database):
    def outline(connection):
        query = text(
            "SELECT name, sql FROM sqlite_master WHERE sql IS NOT NULL AND name != 'alembic_version'"
        )
        return {
            name: sql if sql.startswith("CREATE INDEX") else ("AUTOINCREMENT" in sql, "WITHOUT ROWID" in sql)
            for name, sql in connection.execute(query)
        }

    with create_engine("sqlite://").connect() as modelled, database.reading() as migrated:
        tables.metadata.create_all(modelled)
        assert outline(migrated) == outline(modelled)


@sqlite_only
def test_commits_are_durable(database):
    with database.reading() as connection:
        assert connection.scalar(text("PRAGMA journal_mode")) == "wal"
        assert connection.scalar(text("PRAGMA synchronous")) == 2


def test_a_failed_transaction_leaves_nothing(database):
    with pytest.raises(DatabaseError), database.writing() as connection:
        for _ in range(2):
            connection.execute(tables.counters.insert().values(name="twice", count=1))
    with database.reading() as connection:
        assert connection.execute(tables.counters.select()).all() == []


@pytest.mark.unmigrated
def test_several_processes_may_create_the_database_at_once(db_target, cli):
    command = [sys.executable, "-m", "watcher", "add", "--no-fetch"]
    running = [subprocess.Popen([*command, f"site{number}.example"]) for number in range(3)]
    assert [process.wait() for process in running] == [0, 0, 0]
    assert len(cli("list", "--json").json) == 3


def test_listing_sites_loads_no_library_for_migrations_or_the_network(database):
    heavy = "{'alembic', 'httpx', 'warcio'} & set(sys.modules)"
    code = f"import sys; from watcher.cli.main import run; print(run(['list']), *{heavy})"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "0\n"


def test_a_database_from_a_newer_release_is_refused_and_left_alone(database, cli):
    with database.writing() as connection:
        connection.execute(text("UPDATE alembic_version SET version_num = '9999'"))
    one_line(cli("add", "example.com", "--no-fetch"), 3, "newer release", "upgrade watcher")
    with database.reading() as connection:
        assert connection.execute(tables.sites.select()).all() == []


def test_another_programs_database_is_refused_and_left_alone(cli, tmp_path):
    path = tmp_path / "other.db"
    with closing(sqlite3.connect(path)) as connection:
        connection.execute("CREATE TABLE recipes (name)")
    before = path.read_bytes()
    one_line(cli("--db", path, "list"), 3, "another program's tables")
    assert path.read_bytes() == before


@pytest.mark.parametrize("kept", [0, 100, 4096])
def test_a_corrupt_database_is_refused_and_left_alone(cli, tmp_path, kept):
    path = tmp_path / "watcher.db"
    cli("--db", path, "add", "example.com", "--no-fetch")
    damaged = path.read_bytes()[:kept].ljust(path.stat().st_size, b"\xa5")
    path.write_bytes(damaged)
    one_line(cli("--db", path, "list"), 3, str(path), "corrupt", "backup")
    assert path.read_bytes() == damaged


@sqlite_only
def test_a_locked_database_can_be_read_and_says_why_it_cannot_be_written(database, db_target):
    with database.writing(), closing(Database.open(db_target, lock_wait=0.01)) as second:
        with second.reading() as connection:
            assert connection.execute(tables.sites.select()).all() == []
        with pytest.raises(DatabaseError, match="is locked by another program"), second.writing():
            pass


@sqlite_only
@pytest.mark.parametrize(
    ("pragma", "words"), [("query_only=ON", "is not writable"), ("max_page_count=1", "the disk is full")]
)
def test_a_database_that_takes_no_more_says_why(database, pragma, words):
    database.engine.dispose()
    event.listen(database.engine, "connect", lambda connection, _: connection.execute(f"PRAGMA {pragma}"))
    with pytest.raises(DatabaseError, match=words), database.writing() as connection:
        connection.execute(tables.counters.insert().values(name=os.urandom(50_000).hex(), count=1))


def test_a_place_that_cannot_hold_a_database_is_one_line(cli, tmp_path):
    (tmp_path / "file").touch()
    one_line(cli("--db", tmp_path / "file" / "watcher.db", "list"), 3, "cannot be made", "--db")
    one_line(cli("--db", tmp_path, "list"), 3, "is a folder")
    one_line(cli("--db", "mysql://user:hunter2@host/db", "list"), 2, "postgresql://")


def test_an_absent_server_is_one_line_without_the_password(cli, make_site):
    closed = make_site()
    closed.stop()
    result = cli("--db", f"postgresql://me:hunter2@127.0.0.1:{closed.port}/db?password=hunter2", "list")
    one_line(result, 3, "see that the server runs")
    assert "hunter2" not in result.stderr


@postgres_only
def test_the_label_hides_the_password(db_target, cli):
    said = cli("--db", db_target.replace("@", ":hunter2@"), "status").stdout
    assert "Database: postgresql://" in said
    assert "hunter2" not in said


@sqlite_only
def test_unchanged_checks_add_no_row(world, site, database):
    def rows():
        with database.reading() as connection:
            return {
                table.name: len(connection.execute(table.select()).all())
                for table in tables.metadata.sorted_tables
            }

    world.add(site)
    world.check()
    before = rows()
    world.check(20)
    assert rows() == before
    assert world.json("history", site.origin)[0]["checks"] == 22


def test_any_bytes_from_a_site_can_be_stored(world, site):
    world.add(site)
    body = b"User-agent: a\0b\xff\nUser-agent: *\nDisallow: /\xed\xa0\x80\x1b\nSitemap: \0\n" + bytes(
        range(256)
    )
    site.serve(body, headers={"ETag": '"\xff"', "X-Odd": "\x7f\xe9"})
    world.check(2)
    assert world.run("show", site.origin).stdout_bytes == body
    assert len(world.told) == 1


@postgres_only
@pytest.mark.database
@pytest.mark.parametrize("encoding", ["SQL_ASCII", "LATIN1", "MULE_INTERNAL"])
def test_a_database_that_is_not_in_utf8_is_refused(cli, tmp_path, encoding):
    with new_database(tmp_path, encoding=encoding) as target:
        one_line(cli("--db", target, "add", "example.com", "--no-fetch"), 3, encoding, "UTF8")


@postgres_only
@pytest.mark.parametrize("encoding", ["SQL_ASCII", "LATIN1"])
def test_the_shells_client_encoding_does_not_matter(db_target, monkeypatch, encoding):
    monkeypatch.setenv("PGCLIENTENCODING", encoding)
    with closing(Database.open(db_target)) as database, database.reading() as connection:
        assert connection.scalar(text("SELECT '日本'")) == "日本"


def test_a_cron_job_with_nothing_due_loads_neither_the_judge_nor_the_network(cli):
    cli("add", "example.com", "--no-fetch")
    cli("pause", "example.com")
    heavy = "{'httpx', 'jinja2', 'watcher.judge.analysis', 'watcher.diff.compare'} & set(sys.modules)"
    code = f"import sys; from watcher.cli.main import run; print(run(['check', '--due']), *{heavy})"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).endswith("\n0\n")
