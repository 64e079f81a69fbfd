"""Versions and spans."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from datetime import datetime, timedelta
from functools import cache
from itertools import groupby, islice
from operator import attrgetter
from typing import Any, NamedTuple

from sqlalchemy import (
    BindParameter,
    ColumnElement,
    Connection,
    FromClause,
    Row,
    Select,
    bindparam,
    func,
    insert,
    select,
    update,
)

from watcher.model.comparison import Severity
from watcher.model.fetched import Outcome
from watcher.model.history import OWN_SOURCE, GoodVersions, Span, Version
from watcher.model.sites import State
from watcher.store import bodies as body_store
from watcher.store import repeats
from watcher.store.columns import add_each, chunks, execute_each, one_of
from watcher.store.tables import bodies, sites, spans, versions
from watcher.text import visible

_PATH = "/robots.txt"
_PRESENT = sites.join(versions, versions.c.id == sites.c.version_id)
_VERSIONS: Select[Any] = select(
    *(each for each in versions.c if each.name != "url"), repeats.URL.label("url")
)
_NUMBERED = _VERSIONS.where(
    versions.c.site_id.in_(bindparam("sites", expanding=True)),
    versions.c.number.in_(bindparam("numbers", expanding=True)),
)
_SPANS = select(
    spans,
    versions.c.number,
    versions.c.first_seen.label("changed_at"),
    versions.c.severity,
    versions.c.summary,
    versions.c.source.label("version_source"),
    repeats.SHA256.label("sha256"),
    bodies.c.size,
).select_from(spans.outerjoin(versions, spans.c.version_id == versions.c.id).outerjoin(bodies))
_NEWEST_FIRST = spans.c.first_seen.desc(), spans.c.id.desc()
_OLDEST_FIRST = (
    _SPANS.where(spans.c.site_id == bindparam("site"))
    .order_by(spans.c.first_seen, spans.c.id)
    .execution_options(yield_per=200)
)
_ADD_SPANS = insert(spans)
_SOME: BindParameter[Any] = bindparam("some", expanding=True)
_REDIRECTING = (
    select(repeats.URL)
    .select_from(_PRESENT)
    .where(sites.c.origin + _PATH != repeats.URL, sites.c.state == State.WATCHING.value)
)
_HIGHEST = select(
    sites.c.id, select(func.max(versions.c.number)).where(versions.c.site_id == sites.c.id).scalar_subquery()
).where(sites.c.id.in_(_SOME))
_BEGUN_SINCE = (
    select(versions.c.site_id, repeats.SHA256)
    .join_from(versions, bodies)
    .where(versions.c.site_id.in_(_SOME), versions.c.first_seen > bindparam("since"))
)
_GOOD = select(sites.c.good).where(sites.c.id == bindparam("site"))
_LATEST = (
    _VERSIONS.where(versions.c.site_id == bindparam("site"))
    .order_by(versions.c.first_seen.desc(), versions.c.number.desc())
    .limit(1)
)
_LATEST_BY = _LATEST.where(versions.c.first_seen <= bindparam("at"))
_BEFORE = _LATEST_BY.where(
    (versions.c.first_seen < bindparam("at")) | (versions.c.number < bindparam("number"))
)


def next_numbers(connection: Connection, site_ids: Collection[int]) -> dict[int, int]:
    rows = connection.execute(_HIGHEST, {"some": list(site_ids)}) if site_ids else ()
    return {site_id: (highest or 0) + 1 for site_id, highest in rows}


def add_version(connection: Connection, site_id: int, version: Version) -> tuple[int, int]:
    """The row's id, and the version's number: its own if it brings one, else the site's next."""
    version = replace(version, number=version.number or next_numbers(connection, [site_id])[site_id])
    return add_versions(connection, {site_id: version})[site_id], version.number


def add_versions(connection: Connection, new: Mapping[int, Version]) -> dict[int, int]:
    """By site, the id of each."""
    repeated = {site_id: repeats.packed(connection, site_id, each) for site_id, each in new.items()}
    files = {
        site_id: (each.body, each.number)
        for site_id, each in new.items()
        if each.outcome == Outcome.OK and not repeated[site_id]
    }
    body_ids = body_store.put(connection, files)
    rows = [_version_row(id_, each, body_ids.get(id_)) | (repeated[id_] or {}) for id_, each in new.items()]
    return dict(zip(new, add_each(connection, versions, rows), strict=True))


def _version_row(site_id: int, version: Version, body_id: int | None) -> dict[str, Any]:
    return {
        "site_id": site_id,
        "number": version.number,
        "first_seen": version.first_seen,
        "outcome": version.outcome.value,
        "body_id": body_id,
        "http_status": version.http_status,
        "url": version.url and visible(version.url),
        "redirects": version.redirects,
        "headers": version.headers,
        "truncated": version.truncated,
        "severity": version.severity,
        "summary": version.summary and visible(version.summary),
        "source": version.source,
        "ignored_text": version.ignored_text,
        **dict.fromkeys(("base_id", "sha256", "difference")),
    }


def add_span(connection: Connection, site_id: int, version_id: int | None, span: Span) -> int:
    return begin_spans(connection, {site_id: (version_id, span)})[site_id]


def begin_spans(connection: Connection, new: Mapping[int, tuple[int | None, Span]]) -> dict[int, int]:
    """By site, the id of each. It comes with the id of its version."""
    rows = [_span_row(site_id, *each) for site_id, each in new.items()]
    return dict(zip(new, add_each(connection, spans, rows), strict=True))


def add_spans(connection: Connection, site_id: int, new: Iterable[tuple[int | None, Span]]) -> None:
    """Each with the id of its version."""
    execute_each(connection, _ADD_SPANS, (_span_row(site_id, *each) for each in new))


def _span_row(site_id: int, version_id: int | None, span: Span) -> dict[str, Any]:
    return {
        "site_id": site_id,
        "version_id": version_id,
        "outcome": str(span.outcome),
        "http_status": span.http_status,
        "detail": visible(span.detail) if span.detail and not version_id else None,
        "source": visible(span.source) if span.source and span.source != OWN_SOURCE and version_id else None,
        "first_seen": span.first_seen,
        "last_seen": span.last_seen,
        "checks": span.checks,
        "grace_seconds": span.grace_seconds,
    }


def rate(connection: Connection, version_id: int, version: Version) -> None:
    rating = {"severity": version.severity, "summary": version.summary}
    connection.execute(update(versions).where(versions.c.id == version_id).values(rating))


def learn_url(connection: Connection, version_id: int, url: str) -> None:
    """For an imported version that a check has now seen served, so that a later move is noticed."""
    connection.execute(update(versions).where(versions.c.id == version_id).values(url=visible(url)))


def numbered(connection: Connection, site_id: int, numbers: Collection[int]) -> dict[int, Version]:
    rows = connection.execute(_NUMBERED, {"sites": [site_id], "numbers": list(numbers)}).all()
    return {row.number: _whole(connection, row) for row in rows}


def readable(connection: Connection, site_id: int, numbers: Collection[int]) -> dict[int, Version]:
    """As `numbered`, but without those whose body is damaged."""
    return next(readable_of_each(connection, {site_id: numbers}))


def readable_of_each(
    connection: Connection, wanted: Mapping[int, Collection[int]]
) -> Iterator[dict[int, Version]]:
    """For each site with its numbers. A large body is read only when its turn comes."""
    alike, rows = defaultdict(list), defaultdict(list)
    for site_id, numbers in wanted.items():
        alike[frozenset(numbers)].append(site_id)
    for numbers, site_ids in alike.items():
        for row in connection.execute(_NUMBERED, {"sites": site_ids, "numbers": list(numbers)}):
            rows[row.site_id].append(row)
    body_store.expect(connection, {row.body_id for each in rows.values() for row in each if row.body_id})
    for site_id in wanted:
        found = {}
        for row in rows[site_id]:
            with suppress(body_store.DamagedBodyError):
                found[row.number] = _whole(connection, row)
        yield found


class Bodiless(NamedTuple):
    version: Version  # with an empty body, and no headers
    body_id: int | None
    sha256: bytes | None  # of that body


def without_bodies(connection: Connection, ids: Collection[int]) -> dict[int, Bodiless]:
    query = _VERSIONS.add_columns(bodies.c.sha256.label("of_body")).outerjoin_from(versions, bodies)
    rows = connection.execute(query.where(one_of(versions.c.id, ids)))
    return {row.id: Bodiless(_version(row), row.body_id, row.of_body) for row in rows}


def begun_since(connection: Connection, site_ids: Collection[int], since: datetime) -> set[tuple[int, bytes]]:
    """The site and the hash of each version that began after that moment."""
    rows = connection.execute(_BEGUN_SINCE, {"some": list(site_ids), "since": since}) if site_ids else ()
    return {(site_id, sha256) for site_id, sha256 in rows}


def good_versions(connection: Connection, site_id: int) -> GoodVersions | None:
    """None until the site is first judged."""
    stored = connection.scalar(_GOOD, {"site": site_id})
    return GoodVersions.from_dict(stored) if stored else None


class RedirectTarget(NamedTuple):
    id: int
    last_checked_at: datetime | None
    lane: int


def redirect_targets(connection: Connection, site_ids: Iterable[int]) -> dict[int, RedirectTarget]:
    """For each of these sites whose present version is the file of another watched site, that site."""
    rows = (row for chunk in chunks(site_ids) for row in connection.execute(_with_target(), {"some": chunk}))
    return {row[0]: RedirectTarget._make(row[1:]) for row in rows}


@cache
def _with_target() -> Select[Any]:
    target = sites.alias()
    is_its_file = target.c.origin == func.substr(repeats.URL, 1, func.length(repeats.URL) - len(_PATH))
    query = select(sites.c.id, *(target.c[name] for name in RedirectTarget._fields))
    return query.select_from(_PRESENT.join(target, is_its_file)).where(
        sites.c.id.in_(_SOME),
        repeats.URL.endswith(_PATH),
        target.c.id != sites.c.id,
        target.c.state == State.WATCHING.value,
    )


def redirecting(connection: Connection, origins: Iterable[str]) -> list[tuple[str, str]]:
    """Those of them that are watched and redirect to another site's file, each with that origin."""
    query = _REDIRECTING.add_columns(sites.c.origin).where(sites.c.origin.in_(_SOME))
    rows = (row for chunk in chunks(origins) for row in connection.execute(query, {"some": chunk}))
    return [(origin, url.removesuffix(_PATH)) for url, origin in rows if url.endswith(_PATH)]


def followers(connection: Connection, origins: Iterable[str]) -> dict[int, str]:
    """The watched sites that redirect to the file of one of these, each with that origin."""
    query = _REDIRECTING.add_columns(sites.c.id).where(repeats.URL.in_(_SOME))
    return {
        site_id: url.removesuffix(_PATH)
        for chunk in chunks(origin + _PATH for origin in origins)
        for url, site_id in connection.execute(query, {"some": chunk})
    }


def latest(connection: Connection, site_id: int, until: datetime | None = None) -> Version | None:
    """The last version that was first seen at or before `until`."""
    return _one(connection, _LATEST_BY if until else _LATEST, site=site_id, at=until)


def before(connection: Connection, site_id: int, version: Version) -> Version | None:
    return _one(connection, _BEFORE, site=site_id, at=version.first_seen, number=version.number)


def extent(connection: Connection, site_id: int) -> tuple[int, datetime | None]:
    """How many versions there are, and when the earliest was first seen."""
    query = select(func.count(), func.min(versions.c.first_seen)).where(versions.c.site_id == site_id)
    return connection.execute(query).one()


def spans_of(
    connection: Connection, site_id: int, *, until: datetime | None = None, last: int | None = None
) -> list[Span]:
    """Oldest first, without gaps. `last` counts back from the newest.

    Imported captures have a row each; a run of them that agree, with no gap between, is one span.
    """
    query = _SPANS.where(spans.c.site_id == site_id, *([spans.c.first_seen <= until] if until else []))
    query = query.order_by(*_NEWEST_FIRST)
    with connection.execute(query.execution_options(yield_per=200)) as rows:
        return list(islice(_joined(map(_span, rows)), last))[::-1]


class Tail(NamedTuple):
    """A site's spans from the last that had a version before some moment, as `spans_of` gives them."""

    history_begins: datetime
    spans: list[Span]


def tails(connection: Connection, site_ids: Collection[int], since: datetime) -> dict[int, Tail]:
    """Of those that have a history."""
    which, (begins, query) = {"some": list(site_ids), "since": since}, _tail_queries()
    first_seen, found = dict(connection.execute(begins, which).all()), {}
    for site_id, rows in groupby(connection.execute(query, which), attrgetter("site_id")):
        own = list(_joined(map(_span, rows)))[::-1]
        if own[0].source not in (None, OWN_SOURCE) and own[0].first_seen > first_seen[site_id]:
            own = spans_of(connection, site_id, last=len(own))  # earlier captures may belong to the first
        found[site_id] = Tail(first_seen[site_id], own)
    return found


@cache
def _tail_queries() -> tuple[Select[Any, Any], Select[Any]]:
    earlier, chosen = spans.alias(), sites.c.id.in_(_SOME)
    begins = select(func.min(spans.c.first_seen)).where(spans.c.site_id == sites.c.id).scalar_subquery()
    start = last_begun(earlier, earlier.c.first_seen < bindparam("since"), earlier.c.version_id.is_not(None))
    query = _SPANS.join(sites, sites.c.id == spans.c.site_id).where(chosen, spans.c.first_seen >= start)
    query = query.order_by(sites.c.id.desc(), *_NEWEST_FIRST).execution_options(yield_per=200)
    return select(sites.c.id, begins).where(chosen), query


def last_begun(table: FromClause, *which: ColumnElement[bool]) -> ColumnElement[datetime]:
    """For each row of `sites`, when the last such version or span began, or else a time before all."""
    query = select(table.c.first_seen).where(table.c.site_id == sites.c.id, *which)
    return func.coalesce(query.order_by(table.c.first_seen.desc()).limit(1).scalar_subquery(), -(2**62))


def stored_spans(connection: Connection, site_id: int) -> Iterator[Span]:
    """Oldest first, row by row."""
    yield from map(_span, connection.execute(_OLDEST_FIRST, {"site": site_id}))


def _joined(newest_first: Iterable[Span]) -> Iterator[Span]:
    run: Span | None = None
    for span in newest_first:
        if run and _continues(span, run):
            checks = span.checks + run.checks
            run = replace(span, last_seen=run.last_seen, checks=checks, grace_seconds=run.grace_seconds)
            continue
        if run:
            yield run
        run = span
    if run:
        yield run


def _continues(span: Span, later: Span) -> bool:
    return (
        span.source not in (None, OWN_SOURCE)
        and (span.version, span.source) == (later.version, later.source)
        and later.first_seen <= span.last_seen + timedelta(seconds=span.grace_seconds)
    )


def _one(connection: Connection, query: Select[Any], **values: Any) -> Version | None:
    row = connection.execute(query, values).first()
    return _whole(connection, row) if row else None


def _whole(connection: Connection, row: Row[Any]) -> Version:
    if row.base_id:
        return _version(row, *repeats.unpacked(connection, row))
    return _version(row, row.headers, body_store.read(connection, row.body_id) if row.body_id else b"")


def _version(row: Row[Any], headers: Any = None, body: bytes = b"") -> Version:
    return Version(
        row.number,
        row.first_seen,
        Outcome(row.outcome),
        body,
        row.http_status,
        row.url,
        tuple(row.redirects or ()),
        tuple((name, value) for name, value in headers or ()),
        row.truncated,
        row.severity,
        row.summary,
        row.source,
        row.ignored_text,
    )


def _span(row: Row[Any]) -> Span:
    # A version that resumes after an outage is no change.
    changed = row.changed_at == row.first_seen
    return Span(
        row.first_seen,
        row.last_seen,
        row.outcome,
        row.checks,
        row.grace_seconds,
        row.number,
        row.http_status,
        row.sha256 and row.sha256.hex(),
        row.size,
        row.severity if changed else Severity.NONE,
        row.summary if changed else row.detail,
        (row.source or (row.version_source if changed else OWN_SOURCE)) if row.version_id else None,
    )
