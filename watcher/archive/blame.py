"""Since when each line of a version has stood."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import cache
from typing import Any, NamedTuple

from sqlalchemy import Connection

from watcher.archive.cells import without_comments
from watcher.archive.statements import AgentSet, Statement, StatementKey, agents_dict, scopes, statements
from watcher.model.history import Version, VersionMark
from watcher.model.sites import Site
from watcher.robots.body import body_kind
from watcher.store import past
from watcher.store.columns import chunks
from watcher.store.database import Database
from watcher.times import iso

_BODIES_AT_ONCE = 16


class Later(NamedTuple):
    """Agents that came under a line after both the line and their own names had appeared."""

    agents: tuple[str, ...]
    since: VersionMark


@dataclass(frozen=True, slots=True)
class Blamed:
    statement: Statement
    since: VersionMark  # it has been in every version from this one, for one of its agents at least
    first: VersionMark  # the earliest version that had it
    from_start: bool  # `since` is where the history begins, so the line may well be older
    later_for: tuple[Later, ...]

    def to_dict(self) -> dict[str, Any]:
        return {
            "line": self.statement.line,
            "text": self.statement.text,
            "field": self.statement.field,
            "value": self.statement.value,
            **agents_dict(self.statement.under.agents),
            "since": iso(self.since.first_seen),
            "since_version": self.since.number,
            "first_seen": iso(self.first.first_seen),
            "first_version": self.first.number,
            "from_start": self.from_start,
            "later_for": [
                {**agents_dict(agents), "since": iso(since.first_seen), "since_version": since.number}
                for agents, since in self.later_for
            ],
        }


@dataclass(frozen=True, slots=True)
class Blame:
    version: Version
    history_begins: datetime
    lines: list[Blamed]


@dataclass(slots=True)
class _LineHistory:
    """One line, followed backwards. Versions go by their age: 0 is the one that is blamed."""

    statement: Statement
    unbroken: AgentSet  # the agents for which it has been in every version so far
    since: int = 0
    first: int = 0
    dropped: list[tuple[AgentSet, int]] = field(default_factory=list)  # who left `unbroken`, after which age


def blame(database: Database, site: Site, version: Version) -> Blame:
    histories = [_LineHistory(each, each.scope) for each in sorted(statements(version.body))]
    with database.reading() as connection:
        marks = past.version_marks(connection, [site.id])[site.id]
        newest_first = marks[[mark.number for mark in marks].index(version.number) :: -1]
        if histories:
            _follow(histories, _stated(connection, newest_first[1:]))
    return Blame(version, marks[0].first_seen, list(_blamed(histories, newest_first)))


def _stated(connection: Connection, marks: Sequence[VersionMark]) -> Iterator[dict[StatementKey, AgentSet]]:
    last, stated = None, {}
    for chunk in chunks(marks, _BODIES_AT_ONCE):
        bodies = dict(past.read_bodies(connection, {mark.body_id for mark in chunk if mark.body_id}))
        for body in (bodies.get(mark.body_id or 0, b"") for mark in chunk):
            if (gist := (without_comments(body), body_kind(body))) != last:
                last, stated = gist, scopes(statements(body))
            yield stated


def _follow(histories: Sequence[_LineHistory], earlier: Iterable[dict[StatementKey, AgentSet]]) -> None:
    for age, stated in enumerate(earlier, 1):
        split = cache(_split)  # the lines of a group share their scopes
        for history in histories:
            scope = stated.get(history.statement.key, frozenset())
            if split(history.statement.scope, scope)[0]:
                history.first = age
            history.unbroken, lost = split(history.unbroken, scope)
            if history.unbroken:
                history.since = age
                if lost:
                    history.dropped.append((lost, age - 1))


def _split(agents: AgentSet, by: AgentSet) -> tuple[AgentSet, AgentSet]:
    return agents & by, agents - by


def _blamed(histories: Sequence[_LineHistory], marks: Sequence[VersionMark]) -> Iterator[Blamed]:
    named = {each.statement.key[1]: each for each in histories if each.statement.field == "user-agent"}

    @cache
    def named_before(agents: AgentSet, age: int) -> tuple[str, ...]:
        return tuple(named[name].statement.value for name in sorted(agents) if named[name].since > age)

    for history in histories:
        later = (Later(named_before(agents, age), marks[age]) for agents, age in reversed(history.dropped))
        yield Blamed(
            history.statement,
            marks[history.since],
            marks[history.first],
            history.since == len(marks) - 1,
            tuple(each for each in later if each.agents),
        )
