"""The watchlist's rows."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

from sqlalchemy import (
    BindParameter,
    ColumnElement,
    Connection,
    bindparam,
    delete,
    exists,
    func,
    insert,
    select,
    update,
)

from watcher.model.options import Kind
from watcher.model.pages import Reach
from watcher.model.policy import Stance
from watcher.model.sites import OPTIONS, Scope, Site, State
from watcher.store.columns import chunks
from watcher.store.tables import deep_checks, site_tags, sites

_FEW_TAGGED = 1000
_FIELDS = [name for name in Site.__slots__ if name != "tags"]
_COLUMNS = [sites.c[name] for name in _FIELDS]

# Values inside a statement stay in memory until the collector runs, so long walks pass them beside it.
_GIVEN: BindParameter[Any] = bindparam("given", expanding=True)
_TAGS_OF = select(site_tags).where(site_tags.c.site_id.in_(_GIVEN))

# Whatever a user changes voids a check in flight, which was judged by what they said before.
_VOID_LEASE = {"lease_owner": None, "revision": sites.c.revision + 1}
_STORED = [each for each in OPTIONS.values() if each.name != "tags"]

_WATCHING = sites.c.state == State.WATCHING.value
IMPORTED = (
    (sites.c.state == State.REMOVED.value) & sites.c.last_checked_at.is_(None) & sites.c.span_id.is_not(None)
)


@dataclass(frozen=True, slots=True)
class SiteFilter:
    """What every listing query starts from. For a user's request, `AppBase.resolve` makes it."""

    scope: Scope
    named: tuple[Site, ...] = ()
    tags: tuple[str, ...] = ()  # any of them
    removed: bool = False  # also those of which only the history is kept
    problems: bool = False  # only those with an open condition, worst first
    text: str = ""  # part of the origin
    imported: bool = False  # also those of the removed that have an imported history and were never watched
    stopped: bool = False  # only those that were watched once, and have been removed
    paused: bool = False  # with `problems`, also paused sites
    own_stance: bool = False  # only those that have chosen one on AI
    widely_tagged: bool = False  # see `tuned`

    @property
    def any_of(self) -> tuple[str, ...] | None:
        """The tags of which a site needs one, by the scope or the request."""
        return tuple(filter(self.scope.has_tag, self.tags)) if self.tags else self.scope.tags

    def membership(self) -> list[ColumnElement[bool]]:
        """By scope, name and tag, whatever state a site is in. Empty for all sites."""
        clauses: list[ColumnElement[bool]] = []
        if (tags := self.any_of) is not None:
            probe = exists().where(site_tags.c.site_id == sites.c.id, site_tags.c.tag.in_(tags))
            clauses.append(probe.correlate(sites) if self.widely_tagged else tagged(tags))
        if self.named:
            # Written into the statement, since a tag may add more sites than a statement has parameters.
            ids = [site.id for site in self.named]
            clauses.append(sites.c.id.in_(bindparam(None, ids, expanding=True, literal_execute=True)))
        return clauses

    def clauses(self) -> list[ColumnElement[bool]]:
        clauses = self.membership()
        if self.stopped:
            clauses += [sites.c.state == State.REMOVED.value, ~IMPORTED]
        elif not self.removed:
            watched = sites.c.state != State.REMOVED.value
            clauses.append(watched | IMPORTED if self.imported else watched)
        if self.problems:
            clauses.append(sites.c.condition.is_not(None))
        if self.problems and not self.paused:
            clauses.append(sites.c.state != State.PAUSED.value)
        if self.own_stance:
            clauses.append(sites.c.ai != Stance.DEFAULT.value)
        if self.text:
            clauses.append(sites.c.origin.contains(self.text.lower().replace("\0", ""), autoescape=True))
        return clauses


def tuned(connection: Connection, which: SiteFilter) -> SiteFilter:
    """The same sites, for short lists and counts. SQLite cannot tell a common tag from a rare one.

    Where many have the tags, it is quicker to follow another index and test each site than to read them all.
    """
    if which.any_of is None or which.named:
        return which
    past_few = (
        select(site_tags.c.site_id).where(site_tags.c.tag.in_(which.any_of)).offset(_FEW_TAGGED).limit(1)
    )
    return replace(which, widely_tagged=connection.scalar(past_few) is not None)


def tagged(tags: Collection[str]) -> ColumnElement[bool]:
    return sites.c.id.in_(select(site_tags.c.site_id).where(site_tags.c.tag.in_(tags)))


def by_origin(connection: Connection, origins: Iterable[str]) -> dict[str, Site]:
    return {site.origin: site for site in _among(connection, sites.c.origin, origins)}


def by_id(connection: Connection, ids: Iterable[int]) -> dict[int, Site]:
    return {site.id: site for site in _among(connection, sites.c.id, ids)}


def listed(
    connection: Connection, which: SiteFilter, *, limit: int | None = None, offset: int = 0
) -> Iterator[Site]:
    """By origin, read in portions."""
    order = [sites.c.severity.desc(), sites.c.origin] if which.problems else [sites.c.origin]
    query = select(*_COLUMNS).where(*which.clauses()).order_by(*order).limit(limit).offset(offset or None)
    for rows in connection.execute(query.execution_options(yield_per=1000)).partitions():
        yield from map(which.scope.narrowed, _with_tags(connection, rows))


def origins(connection: Connection, which: SiteFilter) -> Iterator[tuple[int, str]]:
    """Each with its id."""
    query = select(sites.c.id, sites.c.origin).where(*which.clauses()).order_by(sites.c.origin)
    yield from connection.execute(query.execution_options(yield_per=1000))


def recipients(connection: Connection, *, removed: bool = False) -> set[str]:
    """All that any watched or paused site names in `notify`; with `removed`, any site."""
    query = select(sites.c.notify).where(sites.c.notify.is_not(None))
    if not removed:
        query = query.where(sites.c.state != State.REMOVED.value)
    return {name for names in connection.scalars(query.distinct()) for name in names}


def any_watching(connection: Connection) -> bool:
    return connection.scalar(select(sites.c.id).where(_WATCHING).limit(1)) is not None


def routed_alike(connection: Connection, without: Collection[int]) -> Iterator[Site]:
    """For each set of tags and recipients among the watched sites, a nameless site that has them."""
    joined = func.aggregate_strings(site_tags.c.tag, "\n")
    tags = select(joined).where(site_tags.c.site_id == sites.c.id).scalar_subquery().label("tags")
    left_out: BindParameter[Any] = bindparam(None, list(without), expanding=True, literal_execute=True)
    query = select(tags, sites.c.notify, sites.c.notify_owners).where(_WATCHING, sites.c.id.not_in(left_out))
    for named, notify, owners in connection.execute(query.distinct()):
        own = tuple(sorted(named.split("\n"))) if named else ()
        yield Site(0, "", tags=own, notify=tuple(notify or ()), notify_owners=_owners(owners))


def count_by_notify(connection: Connection, without_tags: Collection[str]) -> dict[tuple[str, ...], int]:
    """The watched sites that have none of these tags. Most name nobody, and those are counted in indexes."""
    has_tag = site_tags.c.tag.in_(without_tags)
    is_tagged = exists().where(site_tags.c.site_id == sites.c.id, has_tag)
    naming = select(sites.c.notify, func.count()).where(_WATCHING, sites.c.notify.is_not(None), ~is_tagged)
    counts = {tuple(names): count for names, count in connection.execute(naming.group_by(sites.c.notify))}
    rest = connection.execute(select(func.count()).where(_WATCHING)).scalar_one() - sum(counts.values())
    if without_tags:
        with_tag = select(func.count(site_tags.c.site_id.distinct())).where(has_tag)
        is_idle = sites.c.state.in_([State.PAUSED.value, State.REMOVED.value])
        idle = select(func.count()).where(is_idle, is_tagged)
        rest -= connection.execute(with_tag).scalar_one() - connection.execute(idle).scalar_one()
    return counts | {(): rest}


def count(connection: Connection, which: SiteFilter) -> int:
    return connection.execute(select(func.count()).select_from(sites).where(*which.clauses())).scalar_one()


def create(connection: Connection, new: Sequence[Site]) -> list[Site]:
    """The sites again, with their ids."""
    created = []
    found = select(sites.c.origin, sites.c.id).where(sites.c.origin.in_(_GIVEN))
    for chunk in chunks(new):
        connection.execute(insert(sites), [{"origin": site.origin, **_values(site)} for site in chunk])
        ids = dict(connection.execute(found, {"given": [site.origin for site in chunk]}).all())
        created += [replace(site, id=ids[site.origin]) for site in chunk]
    _add_tags(connection, created)
    return created


def save(connection: Connection, changed: Sequence[Site]) -> None:
    """Each is judged anew at its next check."""
    statement = update(sites).where(sites.c.id == bindparam("site")).values(judged_by=None, **_VOID_LEASE)
    untag = delete(site_tags).where(site_tags.c.site_id.in_(_GIVEN))
    for chunk in chunks(changed):
        connection.execute(statement, [{"site": site.id, **_values(site)} for site in chunk])
        connection.execute(untag, {"given": [site.id for site in chunk]})
        if paused := [site.id for site in chunk if site.state == State.PAUSED]:
            connection.execute(update(sites).where(sites.c.id.in_(paused)).values(doubted_since=None))
    _add_tags(connection, changed)


def set_state(connection: Connection, ids: Iterable[int], state: State, now: datetime) -> None:
    values: dict[str, Any] = {"state": state.value, "doubted_since": None, **_VOID_LEASE}
    values["next_check_at"] = now if state == State.WATCHING else None
    if state == State.REMOVED:
        values |= {"memory": None, "lane": 0, "needs_baseline": True, "trusted_address": False}
        values |= {"waits_from": None, "reach": None}
    for chunk in chunks(ids):
        connection.execute(update(sites).where(sites.c.id.in_(chunk)).values(values))
        if state == State.REMOVED:
            connection.execute(delete(deep_checks).where(deep_checks.c.site_id.in_(chunk)))


def erase(connection: Connection, ids: Iterable[int]) -> None:
    """With their history and alerts."""
    for chunk in chunks(ids):
        connection.execute(delete(sites).where(sites.c.id.in_(chunk)))


def _values(site: Site) -> dict[str, Any]:
    values = {each.attribute: getattr(site, each.attribute) for each in _STORED}
    values |= {each.attribute: values[each.attribute].value for each in _STORED if each.kind is Kind.CHOICE}
    return values | {
        "notify_owners": dict(site.notify_owners),
        "state": site.state.value,
        "trusted_address": site.trusted_address,
        "next_check_at": site.next_check_at,
    }


def _add_tags(connection: Connection, changed: Iterable[Site]) -> None:
    for chunk in chunks({"site_id": site.id, "tag": tag} for site in changed for tag in site.tags):
        connection.execute(insert(site_tags), chunk)


def _among(connection: Connection, column: ColumnElement[Any], values: Iterable[Any]) -> Iterator[Site]:
    query = select(*_COLUMNS).where(column.in_(_GIVEN))
    for chunk in chunks(values):
        yield from _with_tags(connection, connection.execute(query, {"given": chunk}).all())


def _with_tags(connection: Connection, rows: Sequence[Any]) -> Iterator[Site]:
    tags = defaultdict(list)
    if rows:
        for site_id, tag in connection.execute(_TAGS_OF, {"given": [row.id for row in rows]}):
            tags[site_id].append(tag)
    lists = [each.attribute for each in _STORED if each.kind.is_list]
    choices = {each.attribute: each.typed_as for each in _STORED if each.kind is Kind.CHOICE} | {
        "state": State
    }
    for row in rows:
        values = dict(zip(_FIELDS, row, strict=True))
        for name in lists:
            values[name] = tuple(values[name] or ())
        for name, choice in choices.items():
            values[name] = choice(values[name])
        values["notify_owners"] = _owners(values["notify_owners"])
        values["reach"] = values["reach"] and Reach.from_dict(values["reach"])
        yield Site(**values, tags=tuple(sorted(tags.get(values["id"], ()))))


def _owners(stored: dict[str, list[str]] | None) -> tuple[tuple[str, tuple[str, ...]], ...]:
    return tuple((name, tuple(tags)) for name, tags in stored.items()) if stored else ()
