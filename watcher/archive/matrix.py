"""Site by crawler by moment: who could crawl what, and the totals over time."""

from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import cache, cached_property
from itertools import accumulate, chain, pairwise
from operator import itemgetter
from typing import NamedTuple

from watcher.archive.cells import UNKNOWN, Cell, Cells, cell_finder
from watcher.model.policy import Purpose
from watcher.model.progress import Progress, no_progress
from watcher.model.sites import EVERYTHING, Site
from watcher.robots.access import Access
from watcher.robots.crawlers import Crawler
from watcher.spreadsheet import csv_line
from watcher.store import past
from watcher.store.columns import chunks, microseconds
from watcher.store.database import Database
from watcher.store.sites import SiteFilter
from watcher.text import plural
from watcher.times import iso

# 30 days, in microseconds: as long as Google goes on using the last file that it got.
_OUTAGE_KEEPS_RULES = 30 * 86_400 * 1_000_000
_SITES_AT_ONCE = 200
_NO_SPAN: past.SpanMark = (0, 0, 0, 0, None, None, False)

# A site's id, the moments from one index up to another, and the version that stood at them, with its body.
Run = tuple[int, int, int, int, int | None]


class MatrixRow(NamedTuple):
    site: Site
    at: datetime
    version: int | None  # None when what was served is unknown
    cells: Cells
    crawlers: Sequence[Crawler]  # whose cells these are

    @property
    def by_crawler(self) -> dict[str, Cell]:
        return {each.name: cell for each, cell in zip(self.crawlers, self.cells, strict=True)}


class Total(NamedTuple):
    """How many sites give one crawler each answer at one moment."""

    at: datetime
    crawler: Crawler
    open: int
    partly_blocked: int
    blocked: int
    open_by_name: int  # of those that are open
    partly_blocked_by_name: int
    blocked_by_name: int
    unknown: int
    expired: int  # of those that are unknown

    @property
    def known(self) -> int:
        return self.open + self.partly_blocked + self.blocked

    @property
    def blocked_share(self) -> float | None:
        """Of the known sites; None when there is none."""
        return self.blocked / self.known if self.known else None


@dataclass(frozen=True)
class Tally:
    """Holds runs rather than cells, so that its size follows the changes and not the moments."""

    site_count: int
    crawlers: Sequence[Crawler]
    moments: Sequence[datetime]  # oldest first
    runs: Sequence[Run]  # a moment in no run of a site is unknown
    cells: Mapping[int | None, Cells]  # by body
    begun: Sequence[int]  # for each moment, how many sites have a version by then
    expired: Sequence[int]  # and how many of those are unknown because no observation covers it
    last_seen: Mapping[int, int]  # by id, the sites that are shown as last seen, in microseconds

    @property
    def last_seen_between(self) -> list[datetime]:
        return [_moment(extreme(self.last_seen.values())) for extreme in (min, max)]

    def mostly_expired(self, index: int) -> bool:
        return 2 * self.expired[index] > self.begun[index]

    @property
    def caveat(self) -> str | None:
        """That the totals rest on a minority, and not on a fair one: the sites that change stay known."""
        indexes = list(filter(self.mostly_expired, range(len(self.moments))))
        if not indexes:
            return None
        first, more = indexes[0], len(indexes) - 1
        later = f", and at {plural(more, 'later date')}" if more else ""
        return (
            f"most sites have expired at {self.moments[first]:%Y-%m-%d} ({self.expired[first]:,} of "
            f"{self.begun[first]:,}){later}: no check or capture covers that time, so they count as "
            "unknown, and a share of the rest can mislead"
        )

    def blocking(self, crawler: Crawler) -> dict[int, bool]:
        """By id, the sites that block it at some moment, and whether by name."""
        column = self.crawlers.index(crawler)
        cells = ((body_id, row[column]) for body_id, row in self.cells.items())
        by_name = {body_id: cell.by_name for body_id, cell in cells if cell.access == Access.BLOCKED}
        return {site_id: by_name[body_id] for site_id, _, _, _, body_id in self.runs if body_id in by_name}

    def blocking_any(self, purpose: Purpose) -> list[int]:
        """For each moment, how many sites block at least one crawler of this purpose."""
        columns = [index for index, crawler in enumerate(self.crawlers) if crawler.purpose == purpose]
        rows, steps = self._steps
        blocking = {
            key for key, row in rows.items() if any(row[each].access == "blocked" for each in columns)
        }
        return list(accumulate(sum(step[key] for key in step.keys() & blocking) for step in steps))

    def totals(self) -> Iterator[Total]:
        """By moment, then by crawler."""
        rows, steps = self._steps
        counts: list[Counter[Cell]] = [Counter() for _ in self.crawlers]
        for at, step, expired in zip(self.moments, steps, self.expired, strict=True):
            for row, change in step.items():
                if change:
                    for count, cell in zip(counts, rows[row], strict=True):
                        count[cell] += change
            for crawler, count in zip(self.crawlers, counts, strict=True):
                yield _total(at, crawler, count, self.site_count, expired)

    @cached_property
    def _steps(self) -> tuple[dict[int, Cells], list[Counter[int]]]:
        """Each distinct row of cells, and for each moment how many more sites have it than before."""
        # Hashing a row of cells costs as much as counting it, and equal rows are one object.
        keys = map(id, map(self.cells.__getitem__, map(itemgetter(4), self.runs)))
        alike = Counter(zip(map(itemgetter(1, 2), self.runs), keys, strict=True))
        steps: list[Counter[int]] = [Counter() for _ in range(len(self.moments) + 1)]
        for ((start, stop), key), count in alike.items():
            steps[start][key] += count
            steps[stop][key] -= count
        return {id(row): row for row in self.cells.values()}, steps[:-1]


@dataclass(frozen=True)
class Matrix(Tally):
    """With the sites themselves, which cost more to read than all the rest."""

    sites: Sequence[Site]

    @cached_property
    def as_of(self) -> dict[int, datetime]:
        return {site_id: _moment(at) for site_id, at in self.last_seen.items()}

    def rows(self) -> Iterator[MatrixRow]:
        """By site, then by moment."""
        unknown, runs = (UNKNOWN,) * len(self.crawlers), defaultdict(list)
        for site_id, start, stop, version, body_id in self.runs:
            runs[site_id].append((range(start, stop), (version, self.cells[body_id])))
        for site in self.sites:
            standing = {index: what for indexes, what in runs[site.id] for index in indexes}
            for index, at in enumerate(self.moments):
                number, cells = standing.get(index, (None, unknown))
                yield MatrixRow(site, self.as_of.get(site.id, at), number, cells, self.crawlers)


def _moment(instant: int) -> datetime:
    return datetime.fromtimestamp(0, UTC) + timedelta(microseconds=instant)


def _total(at: datetime, crawler: Crawler, count: Counter[Cell], sites: int, expired: int) -> Total:
    sums = {access + how: 0 for access in Access for how in ("", "_by_name")}
    for cell, number in count.items():
        sums[cell.access] += number
        sums[f"{cell.access}_by_name"] += number * cell.by_name
    return Total(at, crawler, **sums, unknown=sites - count.total(), expired=expired)


class Question(NamedTuple):
    crawlers: Sequence[Crawler]
    moments: Sequence[datetime]  # oldest first
    last_known: bool = False  # a version stands until the next one, through any gap or outage
    # For the present, which a site that was imported and never checked does not have.
    or_last_seen: bool = False


def matrix(
    database: Database, sites: Sequence[Site], asked: Question, progress: Progress = no_progress
) -> Matrix:
    def portions() -> Iterator[SiteFilter]:
        for done, chunk in enumerate(chunks(sites, _SITES_AT_ONCE), 1):
            yield SiteFilter(EVERYTHING, tuple(chunk), removed=True)
            progress(min(done * _SITES_AT_ONCE, len(sites)), len(sites))

    return Matrix(**vars(tally(database, portions(), len(sites), asked)), sites=sites)


def tally(database: Database, portions: Iterable[SiteFilter], site_count: int, asked: Question) -> Tally:
    """Reads only the bodies that stood at one of the moments, and each of them once."""
    finder, walk = cell_finder(tuple(asked.crawlers)), _Walk(asked)
    first, last = asked.moments[0], asked.moments[-1]
    cells: dict[int | None, Cells] = {}
    with database.reading() as connection:
        for which in portions:
            before = len(walk.runs)
            walk.follow(past.span_marks(connection, which, first, last, outages=not asked.last_known))
            cells |= finder.stored(connection, set(map(itemgetter(4), walk.runs[before:])))
    begun, expired = (list(accumulate(each[:-1])) for each in (walk.begun, walk.expired))
    return Tally(site_count, asked.crawlers, asked.moments, walk.runs, cells, begun, expired, walk.last_seen)


class _Walk:
    """Through the spans of many sites. It is one flat loop, since there may be millions of them."""

    def __init__(self, asked: Question) -> None:
        self._asked = asked
        self.runs: list[Run] = []
        self.last_seen: dict[int, int] = {}
        # By how many sites each count differs from that of the moment before.
        self.begun, self.expired = ([0] * (len(asked.moments) + 1) for _ in range(2))

    def follow(self, marks: Iterable[past.SpanMark]) -> None:
        _, _, last_known, or_last_seen = self._asked
        moments = [microseconds(each) for each in self._asked.moments]
        runs, begun, expired, count = self.runs, self.begun, self.expired, len(moments)
        # The last span with a version, and until when an outage would keep its rules.
        ruled = version = served = kept_until = 0
        body_id = None
        for (site_id, began, seen, grace, number, body, imported), after in pairwise(
            chain(marks, [_NO_SPAN])
        ):
            if not number and site_id != ruled:
                continue
            end, start, limit = seen + grace * 1_000_000, bisect_left(moments, began), count
            if goes_on := after[0] == site_id:
                end, limit = min(end, after[1] - 1), bisect_left(moments, after[1])
            stop = covered = limit if last_known else bisect_right(moments, end)
            if number:
                begun[start] += site_id != ruled
                ruled, version, body_id, served = site_id, number, body, seen
                kept_until = end + _OUTAGE_KEEPS_RULES
            else:
                stop = min(stop, bisect_right(moments, kept_until))
            if imported and or_last_seen and not goes_on and start >= stop:
                self.last_seen[site_id], start, stop, covered = served, 0, count, count
            expired[covered] += 1
            expired[limit] -= 1
            if start < stop:
                if start and runs and runs[-1][0] == site_id and runs[-1][2:4] == (start, version):
                    start = runs.pop()[1]
                runs.append((site_id, start, stop, version, body_id))


def csv_lines(found: Matrix) -> Iterator[str]:
    """A header, then a line for each site, moment and crawler. Each has its line end."""
    yield csv_line(["site", "at", "version", "crawler", "access", "by_name", "via"])
    names = [crawler.name for crawler in found.crawlers]
    written = {at: iso(at) for at in (*found.moments, *found.as_of.values())}
    origins = {site.id: csv_line([site.origin]).removesuffix("\r\n") for site in found.sites}

    @cache
    def ending(name: str, cell: Cell) -> str:
        by_name = None if cell == UNKNOWN else cell.by_name
        return csv_line([name, cell.access, by_name, cell.via])

    for row in found.rows():
        start = f"{origins[row.site.id]},{written[row.at]},{row.version or ''},"
        yield from [start + end for end in map(ending, names, row.cells)]
