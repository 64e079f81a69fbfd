"""A scratch file for what an import must look up again, so that its memory stays flat."""

import sqlite3
import zlib
from collections.abc import Iterator
from contextlib import contextmanager

from watcher.errors import WatcherError


class Shelf:
    """Values by key and time. The file has no name, and goes with the process."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection
        connection.execute("CREATE TABLE items (key BLOB NOT NULL, at REAL NOT NULL, value BLOB NOT NULL)")
        connection.execute("CREATE INDEX by_key ON items (key, at)")

    def put(self, key: str, at: float, value: bytes) -> None:
        self._connection.execute(
            "INSERT INTO items VALUES (?, ?, ?)", (_bytes(key), at, zlib.compress(value, 1))
        )

    def nearest(self, key: str, at: float, within: float = float("inf")) -> bytes | None:
        sides = ("at <= ? ORDER BY at DESC", "at > ? ORDER BY at")
        found = [
            (abs(row[0] - at), row[1])
            for side in sides
            for row in self._connection.execute(
                f"SELECT at, value FROM items WHERE key = ? AND {side} LIMIT 1", (_bytes(key), at)
            )
            if abs(row[0] - at) <= within
        ]
        return zlib.decompress(min(found)[1]) if found else None

    def each(self, key: str) -> Iterator[bytes]:
        """Oldest first."""
        for (value,) in self._connection.execute(
            "SELECT value FROM items WHERE key = ? ORDER BY at", (_bytes(key),)
        ):
            yield zlib.decompress(value)


@contextmanager
def scratch() -> Iterator[Shelf]:
    with scratch_database() as connection:
        yield Shelf(connection)


@contextmanager
def scratch_database() -> Iterator[sqlite3.Connection]:
    connection = sqlite3.connect("")
    try:
        yield connection
    except sqlite3.Error as error:
        raise scratch_failed(str(error)) from None
    finally:
        connection.close()


def scratch_failed(reason: str | None) -> WatcherError:
    return WatcherError(f"a temporary file failed ({reason}); set TMPDIR to a folder with room")


def _bytes(key: str) -> bytes:
    return key.encode(errors="backslashreplace")
