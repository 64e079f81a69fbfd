"""Bodies, stored once each, by their SHA-256."""

import hashlib
import zlib

from sqlalchemy import Connection, delete, exists, insert, select

from watcher.errors import WatcherError
from watcher.store.tables import bodies, versions

_LARGE = 1024 * 1024  # beyond it, the best compression takes too long inside a transaction


class DamagedBodyError(WatcherError):
    """The rest of the database may well be sound."""


def digest(body: bytes) -> bytes:
    return hashlib.sha256(body).digest()


def put(connection: Connection, body: bytes) -> int:
    sha256 = digest(body)
    known: int | None = connection.scalar(select(bodies.c.id).where(bodies.c.sha256 == sha256))
    if known is not None:
        return known
    deflated = zlib.compress(body, 9 if len(body) < _LARGE else 6)
    row = {"sha256": sha256, "size": len(body), "deflated": deflated}
    return int(connection.execute(insert(bodies).returning(bodies.c.id), row).scalar_one())


def inflate(deflated: bytes) -> bytes:
    try:
        return zlib.decompress(deflated)
    except zlib.error:
        raise DamagedBodyError("a stored body is damaged; run `watcher archive verify`") from None


def erase_unused(connection: Connection) -> None:
    connection.execute(delete(bodies).where(~exists().where(versions.c.body_id == bodies.c.id)))
