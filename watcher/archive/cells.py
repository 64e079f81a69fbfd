"""How much of a site each crawler may crawl under one file, and which group says so."""

import hashlib
import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from sqlalchemy import Connection

from watcher.robots.access import Access, Reading, obeyed_name
from watcher.robots.crawlers import Crawler
from watcher.robots.lines import SIZE_LIMIT
from watcher.robots.parsed_file import ParsedFile
from watcher.robots.parser import STAR, RobotsFile, parse
from watcher.store import past

_REMEMBERED = 200_000  # files; each costs up to 300 bytes
_COMMENT = re.compile(rb"#[^\r\n]*")

# A Disallow with a letter or digit in its path cannot block a whole site, and one that works is enough for
# "partly blocked". So of a run of them, which is nearly all of a large file, the first mostly tells all.
_NARROW = rb"Disallow: ?[/*$]{1,9}\w[^\r\n]*+\r?\n"
_RUN = re.compile(rb"(\n%s)(?:%s|#\r?\n)++" % (_NARROW, _NARROW))


class Cell(NamedTuple):
    access: str  # open, partly_blocked, blocked or unknown
    via: str | None = None  # the agent name whose groups apply, in lower case; None when none does

    @property
    def by_name(self) -> bool:
        """A group names the crawler, or one that it falls back to."""
        return self.via not in (None, STAR)

    @property
    def words(self) -> str:
        how = "" if self.via is None else " by name" if self.by_name else " through *"
        return self.access.replace("_", " ") + how


UNKNOWN = Cell("unknown")

Cells = tuple[Cell, ...]  # one for each crawler


class CellFinder:
    """Remembers each file that it has judged, by its content, so what it knows never goes out of date."""

    def __init__(self, crawlers: Sequence[Crawler]) -> None:
        self._names = frozenset(name for each in crawlers for name in each.chain)
        # Most files name the same few crawlers.
        self._obeyed = lru_cache(1024)(lambda named: [obeyed_name(named, each) for each in crawlers])
        self._by_digest: dict[bytes, Cells] = {}
        self._by_shortened: dict[bytes, Cells] = {}
        self._seen: dict[Cells, Cells] = {}

    def stored(self, connection: Connection, body_ids: Collection[int | None]) -> dict[int | None, Cells]:
        """By the id of a body, where None is a missing file."""
        if len(self._by_digest) > _REMEMBERED:
            self._by_digest, self._by_shortened, self._seen = {}, {}, {}
        digests = past.digests(connection, filter(None, body_ids))
        found: dict[int | None, Cells] = {None: self.cells(b"")}
        found |= {id_: cells for id_, digest in digests.items() if (cells := self._by_digest.get(digest))}
        for body_id, body in past.read_bodies(connection, [each for each in digests if each not in found]):
            found[body_id] = self._by_digest[digests[body_id]] = self.cells(body)
        return found

    def cells(self, body: bytes) -> Cells:
        """Equal results are one object."""
        whole = without_comments(body)
        short = _RUN.sub(rb"\1", whole)
        digest = hashlib.sha256(short).digest()
        if cells := self._by_shortened.get(digest):
            return cells
        cells, has_idle_disallow = self._of(parse(short))
        if has_idle_disallow:
            return self._of(parse(whole))[0] if short != whole else cells
        self._by_shortened[digest] = cells
        return cells

    def _of(self, robots: RobotsFile) -> tuple[Cells, bool]:
        names = self._obeyed(self._names.intersection(robots.named))
        readings = [Reading.of(robots, name) for name in set(names)]
        by_name = {each.via: Cell(each.access.value, each.via) for each in readings}
        cells = tuple(map(by_name.__getitem__, names))
        return self._seen.setdefault(cells, cells), any(map(_has_idle_disallow, readings))


@lru_cache(maxsize=4)
def cell_finder(crawlers: tuple[Crawler, ...]) -> CellFinder:
    """The same one each time, so that a server or a notebook reads an archive's files only once."""
    return CellFinder(crawlers)


def deciding_lines(body: bytes, crawlers: Iterable[Crawler]) -> Iterator[int | None]:
    """For each crawler, the line of the rule that gives it its access."""
    rules = (reading.access_rule for reading in map(ParsedFile(body).reading, crawlers))
    return (rule.line if rule else None for rule in rules)


def without_comments(body: bytes) -> bytes:
    """What crawlers read of it. Many files differ only in a timestamp."""
    return _COMMENT.sub(b"#", body[:SIZE_LIMIT])


def _has_idle_disallow(reading: Reading) -> bool:
    """Then one of those that were left out after it may still block something."""
    rules = (rule for group in reading.groups for rule in group.rules)
    return reading.access == Access.OPEN and any(rule.pattern and not rule.allow for rule in rules)
