"""The processes at work on this database, and the marks and counts that they share."""

from collections.abc import Collection, Mapping
from datetime import datetime
from functools import cache
from typing import NamedTuple

from sqlalchemy import Connection, Executable, delete, select

from watcher.store.columns import upsert, upsert_for
from watcher.store.tables import counters, moments, processes

NETWORK_SEEN = "network_seen"  # when the last request that got an answer was begun
LAST_CHECK = "last_check"
LAST_HEARTBEAT = "last_heartbeat"
HEARTBEAT_FAILING = "heartbeat_failing"  # since when none has got through
LAST_PASS = "last_pass"  # over all sites that were due
SITES_EDITED = "sites_edited"  # set until the mutes have been applied to their new tags and recipients
_CANNOT_SEND = "cannot_send:"  # before a channel whose address or secret the process that checks lacks


class Process(NamedTuple):
    id: str
    daemon: bool
    host: str
    pid: int
    started_at: datetime
    seen_at: datetime

    @property
    def host_name(self) -> str:
        return self.host.partition(" ")[0]


def listed(connection: Connection) -> list[Process]:
    return [
        Process._make(row) for row in connection.execute(select(processes).order_by(processes.c.started_at))
    ]


def put(connection: Connection, process: Process) -> None:
    statement = upsert(connection, processes).values(process._asdict())
    connection.execute(
        statement.on_conflict_do_update(index_elements=["id"], set_={"seen_at": process.seen_at})
    )


def erase(connection: Connection, process_id: str) -> None:
    connection.execute(delete(processes).where(processes.c.id == process_id))


def moment(connection: Connection, name: str) -> datetime | None:
    found: datetime | None = connection.scalar(select(moments.c.at).where(moments.c.name == name))
    return found


def advance(connection: Connection, name: str, at: datetime) -> None:
    connection.execute(_advancing(connection.dialect.name), {"name": name, "at": at})


@cache
def _advancing(dialect: str) -> Executable:
    statement = upsert_for(dialect, moments)
    at = statement.excluded.at
    return statement.on_conflict_do_update(index_elements=["name"], set_={"at": at}, where=moments.c.at < at)  # type: ignore[no-any-return]


def set_moment(connection: Connection, name: str, at: datetime | None) -> None:
    if at:
        advance(connection, name, at)
    else:
        connection.execute(delete(moments).where(moments.c.name == name))


def unusable_channels(connection: Connection) -> set[str]:
    names = connection.scalars(select(moments.c.name).where(moments.c.name.startswith(_CANNOT_SEND)))
    return {name.removeprefix(_CANNOT_SEND) for name in names}


def note_unusable_channels(connection: Connection, names: Collection[str], now: datetime) -> None:
    for name in unusable_channels(connection).symmetric_difference(names):
        set_moment(connection, _CANNOT_SEND + name, now if name in names else None)


def add_counts(connection: Connection, counts: Mapping[str, int]) -> None:
    for name, count in sorted(counts.items()):  # one order for all, or two writers could deadlock
        statement = upsert(connection, counters).values(name=name, count=count)
        connection.execute(
            statement.on_conflict_do_update(index_elements=["name"], set_={"count": counters.c.count + count})
        )


def counts(connection: Connection) -> dict[str, int]:
    """Checks by outcome, since the database was made."""
    return dict(connection.execute(select(counters)).all())
