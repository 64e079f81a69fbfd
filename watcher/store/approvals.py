"""Approvals: of a version, or of a file that is yet to be released."""

from collections.abc import Iterable
from datetime import datetime

from sqlalchemy import ColumnElement, Connection, delete, insert, select, update

from watcher.model.history import AWAITED_FOR, Approval
from watcher.store.columns import chunks
from watcher.store.tables import approvals

_ROWS = select(*(approvals.c[name] for name in Approval._fields)).order_by(approvals.c.at, approvals.c.id)


def add(connection: Connection, site_id: int, approval: Approval) -> None:
    """A site awaits one file at a time."""
    if approval.version is None:
        withdraw_awaited(connection, [site_id])
    connection.execute(insert(approvals), {"site_id": site_id, **approval._asdict()})


def withdraw_awaited(connection: Connection, site_ids: Iterable[int]) -> None:
    for chunk in chunks(site_ids):
        connection.execute(
            delete(approvals).where(approvals.c.site_id.in_(chunk), approvals.c.version.is_(None))
        )


def listed(connection: Connection, site_id: int) -> list[Approval]:
    """Oldest first."""
    return [Approval._make(row) for row in connection.execute(_ROWS.where(approvals.c.site_id == site_id))]


def awaited(connection: Connection, site_id: int, now: datetime) -> Approval | None:
    row = connection.execute(_ROWS.where(*_awaiting(site_id), approvals.c.at > now - AWAITED_FOR)).first()
    return Approval._make(row) if row else None


def note_release(connection: Connection, site_id: int, released: Approval) -> None:
    connection.execute(update(approvals).where(*_awaiting(site_id)).values(released._asdict()))


def _awaiting(site_id: int) -> tuple[ColumnElement[bool], ...]:
    return approvals.c.site_id == site_id, approvals.c.version.is_(None)
