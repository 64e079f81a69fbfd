"""Databases for tests."""

import os
import shutil
import sqlite3
import uuid
from contextlib import closing, contextmanager

import pytest

POSTGRES = os.environ.get("WATCHER_TEST_POSTGRES")  # postgresql://user@host:port, with no database name

sqlite_only = pytest.mark.skipif(bool(POSTGRES), reason="about SQLite alone")
postgres_only = pytest.mark.skipif(not POSTGRES, reason="WATCHER_TEST_POSTGRES names no server")


@contextmanager
def new_database(folder, template=None, encoding=None):
    """A copy of `template`, which nothing may have open. Without one it has no tables."""
    name = f"watcher_{uuid.uuid4().hex}"
    if not POSTGRES:
        path = folder / f"{name}.db"
        if template:
            shutil.copyfile(template, path)
        yield str(path)
        return
    source = template.rpartition("/")[2] if template else "template1"
    if encoding:
        source = f"template0 ENCODING '{encoding}' LOCALE 'C'"
    _administer(f"CREATE DATABASE {name} TEMPLATE {source}")
    try:
        yield f"{POSTGRES}/{name}"
    finally:
        _administer(f"DROP DATABASE {name} WITH (FORCE)")


def load_dump(script, target):
    """Fills a database without tables from an SQLite dump, and leaves it at that dump's schema."""
    with closing(sqlite3.connect(":memory:" if POSTGRES else target)) as source:
        source.executescript(script)
        if POSTGRES:
            _copy(source, target)


def _copy(source, target):
    import sqlalchemy as sa
    from alembic import command
    from alembic.config import Config

    from watcher.store.database import locate, migrations_folder

    source.row_factory = sqlite3.Row
    with sa.create_engine(locate(target), poolclass=sa.NullPool).begin() as connection:
        config = Config(attributes={"connection": connection})
        config.set_main_option("script_location", str(migrations_folder()))
        command.upgrade(config, source.execute("SELECT version_num FROM alembic_version").fetchone()[0])
        (schema := sa.MetaData()).reflect(connection)
        for table in schema.sorted_tables:
            rows = [dict(row) for row in source.execute(f"SELECT * FROM {table.name}")]
            if rows and table.name != "alembic_version":
                connection.execute(table.insert(), rows)
                if table.autoincrement_column is not None:
                    sequence = sa.func.pg_get_serial_sequence(table.name, "id")
                    connection.execute(sa.select(sa.func.setval(sequence, sa.func.max(table.c.id))))


def _administer(statement):
    import psycopg

    with psycopg.connect(f"{POSTGRES}/postgres", autocommit=True) as connection:
        connection.execute(statement)
