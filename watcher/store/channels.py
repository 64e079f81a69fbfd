"""How each channel has fared, and which process serves it."""

from collections.abc import Collection
from datetime import datetime
from typing import Any, NamedTuple

from sqlalchemy import Connection, bindparam, delete, or_, select, update

from watcher.store.columns import chunks, upsert
from watcher.store.tables import channels, deliveries, processes

SIGN_IN_MAIL = "sign-in mail"  # on record like a channel, under a name that none can have


class ChannelRecord(NamedTuple):
    hold_until: datetime | None = None
    last_sent_at: datetime | None = None
    failing_since: datetime | None = None
    failed_at: datetime | None = None
    error: str | None = None
    down: bool = False  # it refused a message for good, or failed a test, and has taken none since


_FIELDS = [channels.c[name] for name in ChannelRecord._fields]
_IS_NAMED = channels.c.name == bindparam("channel")
_RECORD = select(*_FIELDS).where(_IS_NAMED)
_CHANGE = update(channels).where(_IS_NAMED)


def records(connection: Connection, names: Collection[str] | None = None) -> dict[str, ChannelRecord]:
    query = select(channels.c.name, *_FIELDS)
    if names is not None:
        query = query.where(channels.c.name.in_(names))
    return {name: ChannelRecord(*values) for name, *values in connection.execute(query)}


def record(connection: Connection, name: str) -> ChannelRecord:
    return ChannelRecord(*connection.execute(_RECORD, {"channel": name}).first() or ())


def add(connection: Connection, name: str) -> None:
    connection.execute(upsert(connection, channels).values(name=name).on_conflict_do_nothing())


def erase(connection: Connection, names: Collection[str]) -> None:
    """With their deliveries."""
    for chunk in chunks(names):
        connection.execute(delete(deliveries).where(deliveries.c.channel.in_(chunk)))
        connection.execute(delete(channels).where(channels.c.name.in_(chunk)))


def lease(connection: Connection, name: str, owner: str) -> bool:
    """A channel's lease lasts as long as its holder's row in `processes`."""
    add(connection, name)
    holder = channels.c.lease_owner
    free = or_(holder.is_(None), holder == owner, holder.not_in(select(processes.c.id)))
    return bool(
        connection.execute(
            update(channels).where(channels.c.name == name, free).values(lease_owner=owner)
        ).rowcount
    )


def release(connection: Connection, name: str, owner: str) -> None:
    held = update(channels).where(channels.c.name == name, channels.c.lease_owner == owner)
    connection.execute(held.values(lease_owner=None))


def summary_logs(connection: Connection) -> dict[str, dict[str, Any]]:
    query = select(channels.c.name, channels.c.summaries).where(channels.c.summaries.is_not(None))
    return dict(connection.execute(query).all())


def replace_summary_log(connection: Connection, name: str, old: object, new: object) -> bool:
    """Unless another process has replaced `old` meanwhile."""
    if connection.scalar(select(channels.c.summaries).where(channels.c.name == name)) != old:
        return False
    statement = upsert(connection, channels).values(name=name, summaries=new)
    connection.execute(
        statement.on_conflict_do_update(
            index_elements=["name"], set_={"summaries": statement.excluded.summaries}
        )
    )
    return True


def note(connection: Connection, name: str | None, **values: Any) -> None:
    """On one channel, or on all."""
    if name:
        connection.execute(_CHANGE, {"channel": name, **values})
    else:
        connection.execute(update(channels), values)
