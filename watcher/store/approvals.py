"""Approvals: of a version, or of a file that is yet to be released."""

from collections.abc import Collection, Iterable
from datetime import datetime

from sqlalchemy import Connection, bindparam, delete, insert, select, update

from watcher.model.history import AWAITED_FOR, Approval
from watcher.store.columns import chunks
from watcher.store.tables import approvals

_ROWS = select(*(approvals.c[name] for name in Approval._fields)).order_by(approvals.c.at, approvals.c.id)
_AWAITING = (approvals.c.site_id == bindparam("site")) & approvals.c.version.is_(None)
_OF_SITE = _ROWS.where(approvals.c.site_id == bindparam("site"))
_AWAITED = _ROWS.add_columns(approvals.c.site_id).where(
    approvals.c.site_id.in_(bindparam("sites", expanding=True)),
    approvals.c.version.is_(None),
    approvals.c.at > bindparam("since"),
)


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
    return [Approval._make(row) for row in connection.execute(_OF_SITE, {"site": site_id})]


def awaited(connection: Connection, site_ids: Collection[int], now: datetime) -> dict[int, Approval]:
    rows = connection.execute(_AWAITED, {"sites": list(site_ids), "since": now - AWAITED_FOR})
    return {site_id: Approval(*rest) for *rest, site_id in rows}


def note_release(connection: Connection, site_id: int, released: Approval) -> None:
    connection.execute(update(approvals).where(_AWAITING), {"site": site_id, **released._asdict()})
