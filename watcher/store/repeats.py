"""Versions that repeat an earlier one, their base, with other digits in its comments, as a timestamp does.

A repeat has no body, URL or headers of its own, only its difference from the base. Its `body_id` is the
base's, which has the same rules on the same lines, so whatever reads only rules need not know of it.
"""

import json
import re
from collections.abc import Collection
from contextlib import suppress
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, bindparam, func, select, update

from watcher.model.comparison import Severity
from watcher.model.fetched import Outcome
from watcher.model.history import Version
from watcher.store import bodies as body_store
from watcher.store.bodies import DamagedBodyError
from watcher.store.database import kept_for_transaction
from watcher.store.tables import bodies, versions
from watcher.text import visible

MOST_REPEATS = 100  # of one base, since damage to it reaches them all

_BASE = versions.alias()
URL = func.coalesce(
    versions.c.url, select(_BASE.c.url).where(_BASE.c.id == versions.c.base_id).scalar_subquery()
)
SHA256 = func.coalesce(versions.c.sha256, bodies.c.sha256)

_COMMENT = re.compile(rb"#[^\r\n]*")
_ZEROS = bytes.maketrans(b"123456789", b"0" * 9)
_FRAME = b"\x28\xb5\x2f\xfd"  # with which everything in Zstandard begins
_ROW = select(_BASE).where(_BASE.c.id == bindparam("version"))
_BASE_OF_PREVIOUS = (
    select(_BASE)
    .join_from(versions, _BASE, _BASE.c.id == func.coalesce(versions.c.base_id, versions.c.id))
    .join(bodies, bodies.c.id == _BASE.c.body_id)
    .where(versions.c.site_id == bindparam("site"), versions.c.number == bindparam("previous"))
    .where(bodies.c.size == bindparam("size"), _BASE.c.first_seen < bindparam("at"))
)


def packed(connection: Connection, site_id: int, version: Version) -> dict[str, Any] | None:
    """The columns that make this new version a repeat, if it is one."""
    if version.outcome != Outcome.OK or version.severity != Severity.NONE or version.number == 1:
        return None
    which = {"site": site_id, "previous": version.number - 1, "size": len(version.body)}
    base = connection.execute(_BASE_OF_PREVIOUS, {**which, "at": version.first_seen}).first()
    if not base or version.number - base.number > MOST_REPEATS:
        return None
    with suppress(DamagedBodyError):
        body = body_store.read(connection, base.body_id)
        if base.url == (version.url and visible(version.url)) and _undated(body) == _undated(version.body):
            difference = body_store.difference(
                _joined(version.headers, version.body), _joined(base.headers, body)
            )
            own = {"sha256": body_store.digest(version.body), "difference": difference.removeprefix(_FRAME)}
            return {"base_id": base.id, "body_id": base.body_id, "url": None, "headers": None, **own}
    return None


def unpacked(connection: Connection, row: Row[Any]) -> tuple[Any, bytes]:
    """A repeat's headers, and its exact bytes, checked by their hash."""
    last = kept_for_transaction(connection, _LastBase)
    if last.id != row.base_id:
        base = connection.execute(_ROW, {"version": row.base_id}).first()
        prefix = _joined(base and base.headers, body_store.read(connection, row.body_id))
        last.id, last.prefix = row.base_id, prefix
    headers, _, body = body_store.applied(_FRAME + row.difference, last.prefix).partition(b"\n")
    with suppress(ValueError):
        if body_store.digest(body) == row.sha256:
            return json.loads(headers), body
    raise DamagedBodyError("the body does not match its SHA-256")


def unsound(connection: Connection, *which: ColumnElement[bool]) -> list[Row[Any]]:
    """Those of these versions that are repeats, and cannot be read."""
    query = select(versions).where(versions.c.base_id.is_not(None), *which).execution_options(yield_per=100)
    found = []
    for row in connection.execute(query):
        try:
            unpacked(connection, row)
        except DamagedBodyError:
            found.append(row)
    return found


def mend(connection: Connection, site_id: int, numbers: Collection[int], body: bytes) -> None:
    """A damaged repeat whose bytes have come again gets them as a body of its own."""
    own = versions.c.site_id == site_id, versions.c.number.in_(numbers)
    for row in unsound(connection, *own, versions.c.sha256 == body_store.digest(body)):
        body_id = body_store.put(connection, {site_id: (body, row.number)})[site_id]
        whole = {"body_id": body_id, "url": URL, "base_id": None, "sha256": None, "difference": None}
        connection.execute(update(versions).where(versions.c.id == row.id).values(whole))


def _undated(body: bytes) -> bytes:
    return _COMMENT.sub(lambda comment: comment[0].translate(_ZEROS), body)


def _joined(headers: Any, body: bytes) -> bytes:
    return json.dumps(headers or ()).encode().ljust(8) + b"\n" + body  # Zstandard takes no shorter prefix


class _LastBase:
    id: int | None = None
    prefix = b""
