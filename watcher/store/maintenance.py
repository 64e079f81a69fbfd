"""Examining the whole database."""

from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import ColumnElement, Connection, exists, func, select

from watcher.model.fetched import Outcome
from watcher.model.progress import Progress
from watcher.store import bodies as body_store
from watcher.store import damage, repeats
from watcher.store.columns import DamagedRecordError, Document, Signature
from watcher.store.database import Database, DatabaseError
from watcher.store.tables import bodies, metadata, sites, spans, versions


@dataclass(frozen=True, slots=True)
class Damage:
    site: str | None
    version: int | None
    problem: str


def verify(database: Database, progress: Progress) -> tuple[dict[str, int], list[Damage]]:
    """How many sites, versions and bodies there are, and what is wrong."""
    counts, found = dict.fromkeys(("sites", "versions", "bodies"), 0), []
    try:
        with database.reading() as connection:
            found += [Damage(None, None, fault) for fault in _own_check(connection)]
            found += _unreadable_records(connection)
            for table in (sites, versions, bodies):
                counts[table.name] = connection.execute(select(func.count()).select_from(table)).scalar_one()
            owner = select(func.min(versions.c.site_id)).where(versions.c.body_id == bodies.c.id)
            by_site = select(bodies.c.id).order_by(owner.scalar_subquery(), bodies.c.id)
            for done, body_id in enumerate(connection.scalars(by_site.execution_options(yield_per=1000))):
                progress(done, counts["bodies"])
                try:
                    body_store.read(connection, body_id)
                except body_store.DamagedBodyError as error:
                    owners = _versions(connection, versions.c.body_id == body_id, error.problem)
                    found += owners or [Damage(None, None, error.problem)]
            told = {(each.site, each.version) for each in found}
            with suppress(DamagedRecordError):  # it is told above
                for row in repeats.unsound(connection):
                    own = _versions(connection, versions.c.id == row.id, "its difference cannot be applied")
                    found += (each for each in own if (each.site, each.version) not in told)
            found += _broken_links(connection)
    except DatabaseError as error:
        if not database.path:  # a server that went away is no damage
            raise
        found.append(Damage(None, None, str(error)))
    return counts, found


def remember(database: Database, found: Iterable[Damage], now: datetime) -> None:
    """So that `status` tells of it, and the next check mends what it can."""
    ids = select(versions.c.id).join(sites, versions.c.site_id == sites.c.id)
    if of_versions := [each for each in found if each.version]:
        # It may be too damaged to write to.
        with suppress(DatabaseError, DamagedRecordError), database.writing() as connection:
            for each in of_versions:
                own = ids.where(sites.c.origin == each.site, versions.c.number == each.version)
                damage.examine(connection, connection.scalars(own).all(), now)


def _own_check(connection: Connection) -> list[str]:
    """What the database finds wrong with itself. PostgreSQL has no such check for ordinary users."""
    if connection.dialect.name != "sqlite":
        return []
    faults = [text for (text,) in connection.exec_driver_sql("PRAGMA integrity_check") if text != "ok"]
    orphans = {(row[0], row[2]) for row in connection.exec_driver_sql("PRAGMA foreign_key_check")}
    return faults + [f"rows of {table} refer to {parent} that are gone" for table, parent in sorted(orphans)]


def _unreadable_records(connection: Connection) -> Iterator[Damage]:
    for column in (each for table in metadata.sorted_tables for each in table.c):
        if isinstance(column.type, Document | Signature):
            query = select(column).where(column.is_not(None)).execution_options(yield_per=1000)
            try:
                with connection.execute(query) as records:
                    deque(records, maxlen=0)  # fetching them decodes them
            except DamagedRecordError:
                yield Damage(None, None, f"a record in {column} cannot be read")


def _broken_links(connection: Connection) -> Iterator[Damage]:
    has_body = exists().where(bodies.c.id == versions.c.body_id)
    yield from _versions(connection, (versions.c.outcome == Outcome.OK.value) & ~has_body, "the body is gone")
    begins = select(func.min(spans.c.first_seen)).where(spans.c.version_id == versions.c.id).scalar_subquery()
    yield from _versions(connection, versions.c.first_seen.is_distinct_from(begins), "its first span is gone")
    # The next check of such a site would not be compared with its latest version.
    latest = select(versions.c.id).where(versions.c.site_id == sites.c.id)
    latest = latest.order_by(versions.c.first_seen.desc(), versions.c.number.desc()).limit(1)
    query = select(sites.c.origin).where(sites.c.version_id.is_distinct_from(latest.scalar_subquery()))
    for origin in connection.scalars(query):
        yield Damage(origin, None, "its present version is not its latest")


def _versions(connection: Connection, which: ColumnElement[bool], problem: str) -> list[Damage]:
    query = select(sites.c.origin, versions.c.number).join_from(versions, sites).where(which)
    rows = connection.execute(query.order_by(*query.selected_columns))
    return [Damage(origin, number, problem) for origin, number in rows]
