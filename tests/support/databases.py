"""Empty databases for tests."""

import os
import uuid
from contextlib import contextmanager

import pytest

POSTGRES = os.environ.get("WATCHER_TEST_POSTGRES")  # postgresql://user@host:port, with no database name

sqlite_only = pytest.mark.skipif(bool(POSTGRES), reason="about SQLite alone")
postgres_only = pytest.mark.skipif(not POSTGRES, reason="WATCHER_TEST_POSTGRES names no server")


@contextmanager
def empty_database(folder):
    name = f"watcher_{uuid.uuid4().hex}"
    if not POSTGRES:
        yield str(folder / f"{name}.db")
        return
    _administer(f"CREATE DATABASE {name}")
    try:
        yield f"{POSTGRES}/{name}"
    finally:
        _administer(f"DROP DATABASE {name} WITH (FORCE)")


def _administer(statement):
    import psycopg

    with psycopg.connect(f"{POSTGRES}/postgres", autocommit=True) as connection:
        connection.execute(statement)
