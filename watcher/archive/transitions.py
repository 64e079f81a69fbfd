"""The versions at which a crawler's access to a site changed."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import groupby, pairwise
from typing import NamedTuple

from sqlalchemy import Connection

from watcher.archive.cells import Cell, Cells, cell_finder, deciding_lines
from watcher.errors import InputError
from watcher.model.history import VersionMark
from watcher.model.progress import Progress, no_progress
from watcher.model.sites import Site
from watcher.robots.access import Access
from watcher.robots.crawlers import Crawler
from watcher.store import past
from watcher.store.columns import chunks
from watcher.store.database import Database
from watcher.text import shorten


@dataclass(frozen=True, slots=True)
class Transition:
    site: str
    crawler: Crawler
    before: Cell
    after: Cell
    last_seen_before: datetime
    first_seen: datetime
    version: int
    line: int | None


@dataclass(frozen=True, slots=True)
class TransitionFilter:
    since: datetime | None = None
    until: datetime | None = None
    to: Access | None = None
    by_name: bool = False

    def takes(self, before: Cell, after: Cell) -> bool:
        return (
            before.access != after.access
            and self.to in (None, after.access)
            and (after.by_name or not self.by_name)
        )


class AccessRun(NamedTuple):
    """Versions in a row under which no crawler's cell differs, whatever outages and gaps lie between."""

    first: VersionMark
    last: VersionMark
    cells: Cells


class Blocked(NamedTuple):
    since: VersionMark  # every version from this one on has blocked the crawler
    from_start: bool  # the history begins there, so the block may well be older


class Step(NamedTuple):
    """A crawler's cell in a version, where it differs from that in the version before."""

    crawler: Crawler
    before: Cell | None  # None in the first version
    after: Cell


class AccessHistory(NamedTuple):
    """Of one site."""

    crawlers: Sequence[Crawler]
    runs: Sequence[AccessRun]  # oldest first

    def blocked(self) -> dict[str, Blocked]:
        """By name, the crawlers that the latest version blocks."""
        found: dict[str, Blocked] = {}
        for run in self.runs:
            for crawler, cell in zip(self.crawlers, run.cells, strict=True):
                if cell.access != Access.BLOCKED:
                    found.pop(crawler.name, None)
                elif crawler.name not in found:
                    found[crawler.name] = Blocked(run.first, run is self.runs[0])
        return found

    def steps(self) -> Iterator[tuple[AccessRun, list[Step]]]:
        """Each run, with how it differs from the one before."""
        for old, new in zip([None, *self.runs], self.runs, strict=False):
            before = old.cells if old else [None] * len(self.crawlers)
            steps = map(Step, self.crawlers, before, new.cells)
            yield new, [step for step in steps if step.before != step.after]


def parse_access(text: str) -> Access:
    try:
        return Access("_".join(text.lower().replace("-", " ").split()))
    except ValueError:
        raise InputError(f"{shorten(text, 40)!r} is no access; use one of {', '.join(Access)}") from None


def access_histories(
    connection: Connection,
    sites: Sequence[Site],
    crawlers: Sequence[Crawler],
    since: datetime | None = None,
    until: datetime | None = None,
) -> list[AccessHistory]:
    """With `since`, each begins with the version that stood just before then."""
    marks = past.version_marks(connection, [site.id for site in sites], since, until)
    judged = cell_finder(tuple(crawlers)).stored(
        connection, {mark.body_id for each in marks.values() for mark in each}
    )
    found = []
    for site in sites:
        alike = (list(run) for _, run in groupby(marks.get(site.id, []), lambda mark: judged[mark.body_id]))
        runs = [AccessRun(run[0], run[-1], judged[run[0].body_id]) for run in alike]
        found.append(AccessHistory(crawlers, runs))
    return found


def transitions(
    database: Database,
    sites: Sequence[Site],
    crawlers: Sequence[Crawler],
    wanted: TransitionFilter,
    progress: Progress = no_progress,
) -> list[Transition]:
    """In order of time, then in that of `sites` and `crawlers`."""
    found: list[Transition] = []
    done = 0
    with database.reading() as connection:
        for chunk in chunks(sites, 100):
            histories = access_histories(connection, chunk, crawlers, wanted.since, wanted.until)
            for site, history in zip(chunk, histories, strict=True):
                found += _of_site(connection, site, history, wanted)
            done += len(chunk)
            progress(done, len(sites))
    return sorted(found, key=lambda each: each.first_seen)


def _of_site(
    connection: Connection, site: Site, history: AccessHistory, wanted: TransitionFilter
) -> Iterator[Transition]:
    for old, new in pairwise(history.runs):
        number, at, _, body_id = new.first
        cells = zip(history.crawlers, zip(old.cells, new.cells, strict=True), strict=True)
        if moved := {each: move for each, move in cells if wanted.takes(*move)}:
            body = b"".join(body for _, body in past.read_bodies(connection, filter(None, [body_id])))
            for crawler, line in zip(moved, deciding_lines(body, moved), strict=True):
                yield Transition(site.origin, crawler, *moved[crawler], old.last.last_seen, at, number, line)
