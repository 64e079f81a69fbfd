"""A user's file of URLs, of whatever kind, read as a stream."""

import io
import re
from collections.abc import Iterator
from enum import StrEnum
from itertools import chain

from watcher.errors import InputError
from watcher.impact import logs, tables
from watcher.impact.entries import Entry, Skipped
from watcher.impact.sitemaps import NotASitemapError, SitemapError, SitemapReader
from watcher.impact.streams import Decoder, Lines
from watcher.impact.unpacking import DamagedError, chunks
from watcher.robots.crawlers import Catalogue, Crawler

MAX_CHILDREN = 50_000
_HEAD_BYTES = 16 * 1024
_HEAD_LINES = 200
_HEAD_CHARACTERS = 256 * 1024
_MARKUP = re.compile(r"\s*<(?!/|https?://)", re.IGNORECASE)
_OTHER_TEXT = re.compile(r"""\s*(?:\{\s*["\\]|\[\s*["{]|%PDF)""")
_KINDS = "give a list of URLs, a CSV, a sitemap, or an access log in common or combined format"


class Kind(StrEnum):
    LIST = "list"
    CSV = "csv"
    LOG = "log"
    SITEMAP = "sitemap"


class UrlFile:
    """Knows its kind at once. The rest of its facts are final when `entries` has been read to its end."""

    def __init__(self, stream: io.BufferedReader, label: str, known: Catalogue, crawler: Crawler) -> None:
        self.label = label
        self.weighed_by: str | None = None  # "clicks" or "hits"
        self.every_client = False  # the hits are not the crawler's alone
        self.skipped = Skipped()
        self.children: list[str] = []  # of a sitemap index
        self.damage: str | None = None  # why it was not read to its end
        head, self._chunks = _peeked(self._sound(chunks(stream, label)))
        text = Decoder().feed(head, True)
        if "\0" in text.strip("\0")[:4096] or _OTHER_TEXT.match(text):
            raise InputError(f"{label} is not a kind of file that lists URLs; {_KINDS}")
        if _MARKUP.match(text):
            self.kind, self.entries = Kind.SITEMAP, self._sitemap()
            return
        rest = self._lines()
        first = _first_lines(rest)
        lines = chain(first, rest)
        if logs.is_log(first):
            self.kind, self.weighed_by = Kind.LOG, "hits"
            self.every_client = crawler is known.star or not logs.names_agents(first)
            wanted = None if self.every_client else logs.agent_test(known, crawler)
            self.entries = logs.hits(lines, wanted, self.skipped)
        elif any(line.startswith("#Fields:") for line in first):
            raise InputError(f"{label} is a log in the W3C format; {_KINDS}")
        else:
            layout = tables.layout_of(first)
            self.kind = Kind.CSV if layout.delimiter else Kind.LIST
            self.weighed_by = None if layout.clicks is None else "clicks"
            self.entries = tables.entries(lines, layout, label, self.skipped)

    def _sound(self, pieces: Iterator[bytes]) -> Iterator[bytes]:
        try:
            yield from pieces
        except DamagedError as error:
            self.damage = str(error)

    def _lines(self) -> Iterator[str]:
        decoder, lines = Decoder(), Lines()
        for chunk in self._chunks:
            yield from lines.feed(decoder.feed(chunk))
        # Where the data breaks off, the last line is half of one.
        yield from lines.feed(decoder.feed(b"", True), final=not self.damage)

    def _sitemap(self) -> Iterator[Entry]:
        found: list[str] = []
        reader = SitemapReader(found.append, self._child)
        try:
            for chunk in self._chunks:
                reader.feed(chunk)
                yield from map(Entry, found)
                found.clear()
            reader.close()
        except NotASitemapError as error:
            raise InputError(f"cannot read {self.label}: {error}; {_KINDS}") from None
        except SitemapError as error:
            self.damage = self.damage or str(error)
        yield from map(Entry, found)
        self.skipped.count = reader.skipped

    def _child(self, url: str) -> None:
        if len(self.children) == MAX_CHILDREN:
            raise SitemapError(f"it lists over {MAX_CHILDREN:,} sitemaps")
        self.children.append(url)


def _peeked(pieces: Iterator[bytes]) -> tuple[bytes, Iterator[bytes]]:
    head = b""
    for piece in pieces:
        if len(head := head + piece) >= _HEAD_BYTES:
            break
    return head, chain([head], pieces)


def _first_lines(lines: Iterator[str]) -> list[str]:
    first, size = [], 0
    for line in lines:
        first.append(line)
        size += len(line)
        if len(first) == _HEAD_LINES or size > _HEAD_CHARACTERS:
            break
    return first
