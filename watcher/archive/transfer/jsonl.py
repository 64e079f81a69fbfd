"""JSON Lines: the lossless format, with the watchlist."""

import io
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import datetime
from pathlib import Path
from typing import Any

from watcher.archive.transfer import records
from watcher.archive.transfer.captures import ExportedSite, Item, Skipped
from watcher.archive.transfer.files import BadRecord, broken
from watcher.archive.transfer.records import Assembler, Record
from watcher.decoding import Decoder, EncodingError
from watcher.errors import InputError
from watcher.model.history import Approval, GoodVersions, Span, Version
from watcher.model.sites import Site
from watcher.readers.text import lines_of, pieces_of
from watcher.text import shorten
from watcher.version import __version__

FORMAT = "watcher-archive"
FORMAT_VERSION = 1
MAX_LINE = 16 * 1024 * 1024
_MOST_BLANK_LINES = 1000
_PADDING = " \t\ufeff\xa0"
_BY_ENDING = {
    ".txt": "for a robots.txt, lay it out like example.com/2026-03-01.txt and import the folder",
    **dict.fromkeys((".csv", ".xlsx"), "for a list of sites, use `watcher import`"),
}


def write(
    file: io.BufferedIOBase,
    entries: Iterable[Site | Version | Span],
    now: datetime,
    judgement: Callable[[Site], tuple[GoodVersions | None, Sequence[Approval]]],
) -> None:
    def put(record: dict[str, Any]) -> None:
        file.write(records.compact(record).encode() + b"\n")

    header = {"type": "header", "format": FORMAT, "format_version": FORMAT_VERSION}
    put(header | {"software": f"watcher {__version__}", "exported_at": records.timestamp(now)})
    origin, count = "", 0
    for entry in entries:
        count += 1
        if isinstance(entry, Site):
            origin = entry.origin
            good, approvals = judgement(entry)
            put(records.of_site(entry, good))
            for approval in approvals:
                put(records.of_approval(origin, approval))
            count += len(approvals)
        elif isinstance(entry, Version):
            put(records.of_version(origin, entry) | records.of_body(entry.body))
        else:
            put(records.of_span(origin, entry))
    put({"type": "end", "records": count})


def read(stream: io.BufferedReader, path: Path, decoder: Decoder) -> Iterator[Item]:
    if stream.peek(16).startswith(b"SQLite format 3\0"):
        raise InputError(
            f"{path} is a database; use it with --db, or import what "
            "`watcher --db DATABASE archive export history.jsonl.gz` makes of it"
        )
    export: _Export | None = None
    number, blank, begun = 1, 0, False
    try:
        for line in lines_of(pieces_of(stream, decoder), MAX_LINE):
            if len(line) > MAX_LINE:
                raise BadRecord(f"is longer than the limit of {MAX_LINE >> 20} MiB")
            line = line.strip(_PADDING)
            blank = 0 if line else blank + 1
            if blank > _MOST_BLANK_LINES:
                raise BadRecord(f"is past the limit of {_MOST_BLANK_LINES:,} blank lines in a row")
            if line and export:
                yield from export.take(Record(line))
                export = None if export.ended else export
            elif line:  # exports may be joined end to end
                _check_header(Record(line), path)
                export, begun = _Export(), True
            number += 1
        if export or not begun:
            raise BadRecord("is missing: the file stops before its end record")
    except (BadRecord, EncodingError) as error:
        if begun and isinstance(error, EncodingError):
            raise
        fault = error if isinstance(error, BadRecord) else "is not text in a known encoding (see --encoding)"
        if not begun and (advice := _BY_ENDING.get(path.suffix.lower())):
            raise InputError(f"{path} is neither WARC nor an export; {advice}") from None
        if not begun:
            raise InputError(
                f"{path} is neither WARC nor an export: line {number:,} {fault}. "
                "Give a file from `watcher archive export`, a WARC file, or a folder of dated files"
            ) from None
        raise broken(path, f"line {number:,}", fault) from None


def _check_header(record: Record, path: Path) -> None:
    if record.get("format", str, None) != FORMAT:
        raise BadRecord("is not the header that an export begins with")
    if (version := record.get("format_version", int)) != FORMAT_VERSION:
        raise InputError(
            f"{path} has format version {version}, and this release reads {FORMAT_VERSION}; upgrade watcher"
        )


class _Export:
    """The records between a header and its end record."""

    def __init__(self) -> None:
        self.ended = False
        self._count = 0
        self._site: Site | None = None
        self._served_until: datetime | None = None
        self._good: GoodVersions | None = None
        self._approvals: list[Approval] = []
        self._first_seen: dict[int, datetime] = {}
        self._assembler = Assembler()

    def take(self, record: Record) -> Iterator[Item]:
        kind = record.text("type")
        if kind in ("approval", "version", "span") and not (
            self._site and self._site.origin == record.origin()
        ):
            raise BadRecord("does not follow the record of its site")
        if kind == "version":
            self._assembler.version(record, records.to_body(record))
        elif kind == "span":
            capture = self._assembler.span(record)
            if capture.version:
                self._served_until = capture.span.last_seen
                self._first_seen.setdefault(capture.version.number, capture.span.first_seen)
            yield capture
        elif kind == "approval":
            assert self._site
            self._approvals.append(records.to_approval(record, self._site))
        elif kind == "site":
            yield from self._close_site()
            self._site, self._good = records.to_site(record), records.to_good_versions(record)
        elif kind == "end":
            if (written := record.get("records", int)) != self._count:
                raise BadRecord(f"says that {written:,} records were written, but there are {self._count:,}")
            yield from self._close_site()
            self.ended = True
        elif kind == "header":
            raise BadRecord("begins another export, but the one before it has no end record")
        else:
            yield Skipped("a type of record that this release does not know", shorten(kind, 40))
        self._count += 1

    def _close_site(self) -> Iterator[ExportedSite]:
        self._assembler.finish()
        if self._site:
            yield ExportedSite(
                self._site, self._served_until, self._good, tuple(self._approvals), self._first_seen
            )
        self._served_until, self._approvals, self._first_seen = None, [], {}
