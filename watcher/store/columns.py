"""Column types that read the same on SQLite and PostgreSQL, and small aids for queries."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import UTC, datetime, timedelta
from functools import cache
from itertools import groupby, islice
from typing import Any, TypeVar

from sqlalchemy import (
    BigInteger,
    ColumnElement,
    Connection,
    Dialect,
    Executable,
    Integer,
    SmallInteger,
    Table,
    Text,
    TypeDecorator,
    bindparam,
    insert,
)

from watcher.errors import WatcherError
from watcher.model.comparison import Severity
from watcher.model.notes import AGENCY, Author

T = TypeVar("T")

# SQLite numbers rows by itself only for a key that is spelled INTEGER.
Id = BigInteger().with_variant(Integer, "sqlite")

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)
_SEVERITIES = tuple(Severity)
_as_json = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode


class DamagedRecordError(WatcherError):
    """Stored JSON that is JSON no more."""


class Moment(TypeDecorator[datetime]):
    """Microseconds since 1970 in UTC: small, quick to compare, and free of time zones."""

    impl = BigInteger
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> int | None:
        return None if value is None else microseconds(value)

    def process_result_value(self, value: int | None, dialect: Dialect) -> datetime | None:
        return None if value is None else _EPOCH + timedelta(0, 0, value)


class Rank(TypeDecorator[Severity]):
    """A severity as a number, so that SQL can sort by it."""

    impl = SmallInteger
    cache_ok = True

    def process_bind_param(self, value: Severity | None, dialect: Dialect) -> int | None:
        return None if value is None else value.rank

    def process_result_value(self, value: int | None, dialect: Dialect) -> Severity | None:
        return None if value is None else _SEVERITIES[value]


class Document(TypeDecorator[Any]):
    """JSON in ASCII, which lets a NUL from a site through PostgreSQL. Anything empty is NULL."""

    impl = Text
    cache_ok = True

    def process_bind_param(self, value: Any, dialect: Dialect) -> str | None:
        return _as_json(value) if value else None

    def process_result_value(self, value: str | None, dialect: Dialect) -> Any:
        return None if value is None else _from_json(value)


class Signature(TypeDecorator[Author]):
    """An author as JSON. NULL is the agency, with no name on record."""

    impl = Text
    cache_ok = True

    def process_bind_param(self, value: Author | None, dialect: Dialect) -> str | None:
        return value and json.dumps(value)

    def process_result_value(self, value: str | None, dialect: Dialect) -> Author:
        return Author.from_list(_from_json(value)) if value else AGENCY


def _from_json(stored: str) -> Any:
    try:
        return json.loads(stored)
    except ValueError:
        raise DamagedRecordError(
            "a record in the database is damaged; run `watcher archive verify`"
        ) from None


def microseconds(moment: datetime) -> int:
    return (moment - _EPOCH) // _MICROSECOND


def chunks(values: Iterable[T], size: int = 1000) -> Iterator[list[T]]:
    """Databases limit the number of values in one statement."""
    rest = iter(values)
    while chunk := list(islice(rest, size)):
        yield chunk


def one_of(column: ColumnElement[int], ids: Iterable[int]) -> ColumnElement[bool]:
    """`column.in_(ids)` for a hot path: it does not inspect each value."""
    return column.in_(bindparam(None, list(ids), column.type, expanding=True))


def execute_each(connection: Connection, statement: Executable, rows: Iterable[Mapping[str, Any]]) -> None:
    """In order. Neighbours with the same keys go together, which costs a fraction."""
    for _, alike in groupby(rows, tuple):
        connection.execute(statement, list(alike))


def add_each(connection: Connection, table: Table, rows: Sequence[Mapping[str, Any]]) -> Sequence[int]:
    """The ids of the new rows, which all have the same keys."""
    return connection.execute(_adding(table), rows).scalars().all() if rows else ()


@cache
def _adding(table: Table) -> Executable:
    return insert(table).returning(table.c.id, sort_by_parameter_order=True)


def upsert(connection: Connection, table: Table) -> Any:
    """An INSERT that takes ON CONFLICT, which both databases spell alike."""
    return upsert_for(connection.dialect.name, table)


def upsert_for(dialect: str, table: Table) -> Any:
    if dialect == "sqlite":
        from sqlalchemy.dialects import sqlite

        return sqlite.insert(table)
    from sqlalchemy.dialects import postgresql

    return postgresql.insert(table)
