"""Showing that this process lives, and freeing what dead ones held."""

import os
import socket
import sys
from contextlib import suppress
from datetime import datetime, timedelta
from functools import cache
from pathlib import Path

from sqlalchemy import Connection

from watcher.store import processes, schedule
from watcher.store.processes import Process

BEAT_SECONDS = 3
SILENCE = timedelta(seconds=30)  # after which a process on another machine counts as dead


class Presence:
    def __init__(self, owner: str, *, daemon: bool, now: datetime) -> None:
        self._me = Process(owner, daemon, _host(), os.getpid(), now, now)
        self._wary_until = now

    def beat(self, connection: Connection, now: datetime) -> None:
        if now - self._me.seen_at > SILENCE / 2:
            # We were cut off from the database, and so perhaps were the others. Let them come back first.
            self._wary_until = now + SILENCE
        processes.put(connection, self._me._replace(seen_at=now))
        for other in processes.listed(connection):
            if _has_exited(other) or (not is_alive(other, now) and now >= self._wary_until):
                leave(connection, other.id, now)
        self._me = self._me._replace(seen_at=now)


def leave(connection: Connection, owner: str, now: datetime) -> None:
    schedule.release(connection, owner, now)
    processes.erase(connection, owner)


def is_alive(process: Process, now: datetime) -> bool:
    return now - process.seen_at <= SILENCE and not _has_exited(process)


def host_name(process: Process) -> str:
    return process.host.partition(" ")[0]


def _has_exited(process: Process) -> bool:
    if process.host != _host() or sys.platform == "win32":  # there, signal 0 is no mere question
        return False
    try:
        os.kill(process.pid, 0)
    except ProcessLookupError:
        return True
    except PermissionError:
        pass
    return False


@cache
def _host() -> str:
    """Containers may share a host name, but a process id means something only within its namespace."""
    with suppress(OSError):
        return f"{socket.gethostname()} {Path('/proc/self/ns/pid').readlink()}"
    return socket.gethostname()
