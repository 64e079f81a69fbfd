"""Bodies, stored once each, by their SHA-256: whole, or as the difference from an earlier one, its base.

Every site that has served a body has also served its base. So damage stays with the sites that served
the damaged body, and a purge never takes away a base that another site needs.
"""

import hashlib
import zlib
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from typing import Any, NamedTuple

from sqlalchemy import (
    ColumnElement,
    Connection,
    Row,
    TextClause,
    bindparam,
    delete,
    exists,
    func,
    select,
    update,
)

from watcher.errors import WatcherError
from watcher.model.fetched import MAX_BODY_BYTES
from watcher.store.columns import add_each, chunks
from watcher.store.database import kept_for_transaction
from watcher.store.tables import bodies, versions
from watcher.zstandard import zstd

# Reading a body unpacks its whole chain of bases, so that is bounded in length and in bytes.
MOST_IN_CHAIN = 32
MOST_CHAIN_BYTES = 64 * 1024 * 1024

_LARGE = 1024 * 1024  # beyond it, the best compression takes too long inside a transaction
_SMALL = 100  # below it, a difference saves less than it costs
_NEAR = 32 * 1024  # within it, the search for distant matches only makes a difference longer
_CANDIDATES = 8  # error pages and empty files may have come between two versions that are alike
_RECENT_BYTES, _RECENT_BODIES = 4 * 1024 * 1024, 500
_AT_ONCE, _FETCHED_BYTES = 100, 65_536

_ROW = select(bodies).where(bodies.c.id == bindparam("body"))
_SMALL_ROWS = select(bodies).where(
    bodies.c.id.in_(bindparam("ids", expanding=True)), func.length(bodies.c.deflated) < _FETCHED_BYTES
)
_BY_DIGEST = select(bodies).where(bodies.c.sha256 == bindparam("sha256"))
_EARLIER = (
    select(versions.c.site_id, bodies.c.id, bodies.c.size, bodies.c.depth)
    .join_from(versions, bodies)
    .where(versions.c.site_id.in_(bindparam("sites", expanding=True)))
    .where(versions.c.number >= bindparam("first"), versions.c.number < bindparam("number"))
    .order_by(versions.c.number.desc())
)
_SERVED = select(
    exists().where(versions.c.site_id == bindparam("site"), versions.c.body_id == bindparam("body"))
)
_SERVED_WITHOUT_BASE = (
    select(versions.c.site_id)
    .where(versions.c.body_id == bindparam("body"))
    .except_(select(versions.c.site_id).where(versions.c.body_id == bindparam("base")))
)
_STORED = select(bodies.c.sha256).where(bodies.c.sha256.in_(bindparam("digests", expanding=True)))
_CHANGE = update(bodies).where(bodies.c.id == bindparam("body"))


class DamagedBodyError(WatcherError):
    """The rest of the database may well be sound."""

    def __init__(self, problem: str) -> None:
        super().__init__("a stored body is damaged; run `watcher archive verify`")
        self.problem = problem


class _Base(NamedTuple):
    id: int
    size: int
    depth: int | None


def digest(body: bytes) -> bytes:
    return hashlib.sha256(body).digest()


def difference(data: bytes, prefix: bytes) -> bytes:
    parameter = zstd.CompressionParameter
    size = len(prefix) + len(data)
    options: dict[int, int] = {
        parameter.compression_level: 3,
        parameter.window_log: max(10, size.bit_length()),
        parameter.enable_long_distance_matching: size > _NEAR,
        parameter.content_size_flag: False,
    }
    return zstd.compress(data, options=options, zstd_dict=zstd.ZstdDict(prefix, is_raw=True).as_prefix)


def applied(packed: bytes, prefix: bytes | None) -> bytes:
    """The reverse of `difference`. Without a prefix, of `_whole`."""
    try:
        if prefix is None:
            return zlib.decompress(packed)
        unpacker = zstd.ZstdDecompressor(zstd.ZstdDict(prefix, is_raw=True).as_prefix)
        return unpacker.decompress(packed, 2 * MAX_BODY_BYTES)
    except (zlib.error, zstd.ZstdError, TypeError, ValueError):
        raise DamagedBodyError("the body cannot be unpacked") from None


def read(connection: Connection, body_id: int) -> bytes:
    """The exact bytes, checked by their hash."""
    recent = _Recent.of(connection)
    if body_id in recent.checked:
        return recent.by_id[body_id]
    row = recent.expected.pop(body_id, None) or connection.execute(_ROW, {"body": body_id}).first()
    return _checked(connection, row)


def expect(connection: Connection, ids: Collection[int]) -> None:
    """Fetches the small ones of those that are about to be read. PostgreSQL's driver holds a whole result."""
    rows = connection.execute(_SMALL_ROWS, {"ids": list(ids)}) if len(ids) > 1 else ()
    _Recent.of(connection).expected = {row.id: row for row in rows}


def read_each(connection: Connection, ids: Iterable[int]) -> Iterator[tuple[int, bytes]]:
    """Each with its id. Give a site's bodies together and oldest first, and each is unpacked once."""
    for chunk in chunks(ids, _AT_ONCE):
        expect(connection, chunk)
        yield from ((each, read(connection, each)) for each in chunk)


def put(connection: Connection, new: Mapping[int, tuple[bytes, int]]) -> dict[int, int]:
    """By site, the id of each body. It comes with the number of the version that is about to be added."""
    digests = {site_id: digest(body) for site_id, (body, _) in new.items()}
    stored = {
        each for chunk in chunks(digests.values()) for each in connection.scalars(_STORED, {"digests": chunk})
    }
    first = {sha256: site_id for site_id, sha256 in reversed(digests.items()) if sha256 not in stored}
    rows = []
    for some in chunks(reversed(first.values()), _AT_ONCE):
        bases = _bases(connection, {site_id: new[site_id] for site_id in some})
        expect(connection, [each.id for each in bases.values() if each])
        for site_id in some:
            body = new[site_id][0]
            packed = _as_difference(connection, body, bases.get(site_id)) or {**_whole(body), "depth": 0}
            rows.append({"sha256": digests[site_id], "size": len(body), **packed})
    ids = dict(zip(reversed(first.values()), add_each(connection, bodies, rows), strict=True))
    for site_id, (body, _) in new.items():
        if site_id in ids:
            _Recent.of(connection).keep(ids[site_id], body)
            continue
        known = connection.execute(_BY_DIGEST, {"sha256": digests[site_id]}).one()
        if not _serves_as_it_is(connection, known, site_id):
            _store_whole(connection, known.id, body)
        ids[site_id] = known.id
    return ids


def mend(connection: Connection, body: bytes) -> None:
    if (known := connection.execute(_BY_DIGEST, {"sha256": digest(body)}).first()) and known.damaged:
        _store_whole(connection, known.id, body)


def unsound(connection: Connection, *which: ColumnElement[bool] | TextClause) -> list[int]:
    """The ids of those that cannot be read."""
    found = []
    for row in connection.execute(select(bodies).where(*which).execution_options(yield_per=100)):
        try:
            _checked(connection, row)
        except DamagedBodyError:
            found.append(row.id)
    return found


def convert(connection: Connection, body_id: int, body: bytes, site_id: int, number: int) -> bool:
    """Whether this version's body, which an earlier release stored whole, has now become a difference."""
    row = connection.execute(_ROW, {"body": body_id}).first()
    if not row or row.depth is not None or row.sha256 != digest(body):
        return False  # since it was read, it has become a base, or was purged
    base = _bases(connection, {site_id: (body, number)}).get(site_id)
    if base and (
        base.id == body_id
        or connection.execute(_SERVED_WITHOUT_BASE, {"body": body_id, "base": base.id}).all()
    ):
        base = None
    packed = _as_difference(connection, body, base)
    if packed and len(packed["deflated"]) >= len(row.deflated):
        packed = None
    connection.execute(_CHANGE, {"body": body_id, **(packed or {"depth": 0})})
    _Recent.of(connection).keep(body_id, body)
    return bool(packed)


def erase_unused(connection: Connection) -> None:
    connection.execute(delete(bodies).where(~exists().where(versions.c.body_id == bodies.c.id)))


def _store_whole(connection: Connection, body_id: int, body: bytes) -> None:
    # Its depth stays, since those that rest on it count from there.
    connection.execute(_CHANGE, {"body": body_id, "size": len(body), "damaged": None, **_whole(body)})
    _Recent.of(connection).keep(body_id, body)


def _serves_as_it_is(connection: Connection, known: Row[Any], site_id: int) -> bool:
    """A damaged body is mended when a site serves it again."""
    if known.base_id and not connection.scalar(_SERVED, {"site": site_id, "body": known.base_id}):
        return False
    try:
        if known.id not in _Recent.of(connection).checked:
            _checked(connection, known)
    except DamagedBodyError:
        return False
    return True


def _bases(connection: Connection, new: Mapping[int, tuple[bytes, int]]) -> dict[int, _Base | None]:
    """By site, its latest body of about the new one's size. None where the chain of that one is full."""
    alike = defaultdict(list)
    for site_id, (body, number) in new.items():
        if len(body) >= _SMALL:
            alike[number].append(site_id)
    found: dict[int, _Base | None] = {}
    for number, site_ids in alike.items():
        which = {"sites": site_ids, "first": number - _CANDIDATES, "number": number}
        for site_id, *row in connection.execute(_EARLIER, which):
            size, base = len(new[site_id][0]), _Base(*row)
            if size <= 2 * base.size and base.size <= 2 * size:
                length = (base.depth or 0) + 2
                fits = length <= MOST_IN_CHAIN and length * max(size, base.size) <= MOST_CHAIN_BYTES
                found.setdefault(site_id, base if fits else None)
    return found


def _whole(body: bytes) -> dict[str, Any]:
    return {"deflated": zlib.compress(body, 9 if len(body) < _LARGE else 6), "base_id": None}


def _as_difference(connection: Connection, body: bytes, base: _Base | None) -> dict[str, Any] | None:
    """None where the base is damaged, or too little alike to be worth depending on."""
    if base is None:
        return None
    try:
        prefix = read(connection, base.id)
    except DamagedBodyError:
        return None
    packed = difference(body, prefix)
    if 3 * len(packed) > len(body):
        return None
    if base.depth is None:  # `convert` must now leave it whole, or this chain would grow unseen
        connection.execute(_CHANGE, {"body": base.id, "depth": 0})
    return {"deflated": packed, "base_id": base.id, "depth": (base.depth or 0) + 1}


class _Recent:
    """What one transaction has unpacked lately. It never outlasts that, or it could hide new damage."""

    def __init__(self) -> None:
        self.by_id: dict[int, bytes] = {}
        self.checked: set[int] = set()  # the others were only unpacked on the way to another
        self.expected: dict[int, Row[Any]] = {}
        self._bytes = 0

    @classmethod
    def of(cls, connection: Connection) -> "_Recent":
        return kept_for_transaction(connection, cls)

    def keep(self, body_id: int, body: bytes, *, checked: bool = True) -> None:
        self._bytes += len(body) - len(self.by_id.pop(body_id, b""))
        self.by_id[body_id] = body
        if checked:
            self.checked.add(body_id)
        while len(self.by_id) > 1 and (self._bytes > _RECENT_BYTES or len(self.by_id) > _RECENT_BODIES):
            oldest = next(iter(self.by_id))
            self._bytes -= len(self.by_id.pop(oldest))
            self.checked.discard(oldest)


def _checked(connection: Connection, row: Row[Any] | None) -> bytes:
    if row is None:
        raise DamagedBodyError("the body is gone")
    body = _unpacked(connection, row, MOST_IN_CHAIN)
    if (digest(body), len(body)) != (row.sha256, row.size):
        raise DamagedBodyError("the body does not match its SHA-256")
    _Recent.of(connection).checked.add(row.id)
    return body


def _unpacked(connection: Connection, row: Row[Any], links_left: int) -> bytes:
    recent = _Recent.of(connection)
    if (body := recent.by_id.get(row.id)) is None:
        prefix = None if row.base_id is None else _read_base(connection, row.base_id, links_left - 1)
        body = applied(row.deflated, prefix)
    recent.keep(row.id, body, checked=False)
    return body


def _read_base(connection: Connection, base_id: int, links_left: int) -> bytes:
    if (body := _Recent.of(connection).by_id.get(base_id)) is not None:
        return body
    if links_left and (row := connection.execute(_ROW, {"body": base_id}).first()):
        with suppress(DamagedBodyError):
            return _unpacked(connection, row, links_left)
    raise DamagedBodyError("the body is stored as a difference from one that is damaged or gone")
