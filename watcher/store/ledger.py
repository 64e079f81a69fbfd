"""A dictionary in a scratch file, for what would outgrow memory."""

import pickle
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from watcher.store.shelf import scratch_database


class Ledger:
    """Values by key, in the order in which the keys first came. Nobody else can reach its pickles."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._run = connection.execute
        self._length = 0
        self._run("CREATE TABLE items (key TEXT NOT NULL UNIQUE, value BLOB NOT NULL)")

    def __len__(self) -> int:
        return self._length

    def __contains__(self, key: str) -> bool:
        return self._run("SELECT 1 FROM items WHERE key = ?", (key,)).fetchone() is not None

    def __getitem__(self, key: str) -> Any:
        for (value,) in self._run("SELECT value FROM items WHERE key = ?", (key,)):
            return pickle.loads(value)
        raise KeyError(key)

    def __setitem__(self, key: str, value: Any) -> None:
        row = (pickle.dumps(value), key)
        if self._run("INSERT OR IGNORE INTO items (value, key) VALUES (?, ?)", row).rowcount:
            self._length += 1
        else:
            self._run("UPDATE items SET value = ? WHERE key = ?", row)

    def items(self) -> Iterator[tuple[str, Any]]:
        for key, value in self._run("SELECT key, value FROM items ORDER BY rowid"):
            yield key, pickle.loads(value)


@contextmanager
def ledger() -> Iterator[Ledger]:
    with scratch_database() as connection:
        yield Ledger(connection)
