"""WARC files: what each site's robots.txt was in them, through redirects and revisits; and writing them."""

import io
import logging
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from http.client import responses
from itertools import count
from pathlib import Path
from typing import Any

from warcio.bufferedreaders import ChunkedDataReader
from warcio.exceptions import ArchiveLoadFailed
from warcio.recordloader import ArcWarcRecordLoader
from warcio.statusandheaders import StatusAndHeaders
from warcio.warcwriter import WARCWriter

from watcher.archive.transfer import records
from watcher.archive.transfer.captures import ArchivedResponse, Item, Skipped, of_response
from watcher.archive.transfer.files import BadRecord, broken
from watcher.archive.transfer.records import Assembler, Record, parse_moment
from watcher.archive.transfer.replies import inflated, site_of
from watcher.fetch.failures import FetchError
from watcher.fetch.fetcher import MAX_REDIRECTS
from watcher.fetch.outcomes import REDIRECT_STATUSES, SNIFF_BYTES
from watcher.fetch.urls import parse_url, redirect_target, without_credentials
from watcher.model.fetched import MAX_BODY_BYTES, Outcome
from watcher.model.history import Span, Version
from watcher.model.sites import Site
from watcher.robots.lines import SIZE_LIMIT
from watcher.store.scratch import ScratchIndex
from watcher.text import shorten, visible
from watcher.version import __version__

SOURCE = "warc"

_ONE_VISIT_SECONDS = 86_400  # how far apart a redirect and its target may have been captured
_WAITING = "waiting"

MAX_HEAD = 1024 * 1024
_KEPT = MAX_BODY_BYTES + MAX_HEAD  # with room for the lines between chunks

logging.getLogger("warcio").addHandler(logging.NullHandler())  # it would print addresses as they come

# Fields of our own, which other tools pass over, hold what WARC has no place for.
_VERSION_FIELD = "Watcher-Version"
_SPAN_FIELD = "Watcher-Span"
_SPAN_END_FIELD = "Watcher-Span-End"

_TOKEN = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)
_OF_THE_WIRE = ("content-length", "content-encoding", "transfer-encoding")  # the stored body is decoded


@dataclass(frozen=True, slots=True)
class WarcRecord:
    kind: str
    url: str
    fields: dict[str, str]  # by lower-case name
    status: int | None
    headers: tuple[tuple[str, str], ...]
    payload: bytes
    overlong: bool

    def header(self, name: str) -> str:
        return ",".join(value for each, value in self.headers if each == name)

    def answer(self) -> ArchivedResponse | None:
        """With the body as a crawler would get it; None if that cannot be known."""
        if self.status is None:
            return None
        body, length = self.payload, self.header("content-length")
        cut = self.overlong or "warc-truncated" in self.fields or "warc-segment-number" in self.fields
        if "chunked" in self.header("transfer-encoding").lower():
            body = ChunkedDataReader(io.BytesIO(body)).read()
        elif length.isdecimal() and len(length) < 20:
            cut |= int(length) > len(body)
        decoded = inflated(body, self.header("content-encoding"))
        if not 200 <= self.status < 300:
            # As in a check: enough to know a challenge by, and the status stands whatever became of it.
            page = b"" if self.status in (404, 410) else (decoded or b"")[:SNIFF_BYTES]
            return ArchivedResponse(self.url, self.status, self.headers, page)
        # A file that is cut within what crawlers read would pass for a change of rules.
        if decoded is None or (cut and len(decoded) < SIZE_LIMIT):
            return None
        return ArchivedResponse(self.url, self.status, self.headers, decoded, cut)


class _Bounded:
    """warcio reads header lines of any length and number."""

    def __init__(self, stream: io.BufferedReader) -> None:
        self.read = stream.read
        self._stream, self._left = stream, MAX_HEAD

    def readline(self, length: int | None = None) -> bytes:
        line = self._stream.readline(self._left + 1 if length is None else min(length, self._left + 1))
        self._left -= len(line)
        if self._left < 0:
            raise BadRecord(f"has headers beyond the limit of {MAX_HEAD >> 20} MiB")
        return line


def _next_record(stream: io.BufferedReader, loader: Any) -> WarcRecord | None:
    """Whole, checked and bounded: warcio alone passes over a cut-off file. None at the end of the file."""
    bounded = _Bounded(stream)
    while (first := bounded.readline()) and not first.strip():
        pass
    if not first:
        return None
    try:
        record = loader.parse_record_stream(bounded, first, "warc", check_digests=True)
        payload = record.raw_stream.read(_KEPT) if record.length else b""
        overlong = False
        while record.length and record.raw_stream.read(65_536):
            overlong = True
    except (ArchiveLoadFailed, EOFError, ValueError, AttributeError, TypeError, OverflowError):
        raise BadRecord("is cut off, or is no WARC record") from None
    fields = {name.lower(): value for name, value in record.rec_headers.headers}
    is_whole = fields.get("content-length", "").isdecimal() and not record.raw_stream.limit
    if not (is_whole and bounded.readline(4).isspace()):
        raise BadRecord("is cut off, or has the wrong length")
    http = record.http_headers
    headers = (
        tuple((name.lower(), without_credentials(value)) for name, value in http.headers) if http else ()
    )
    # Writers disagree on whether the digest of a payload is taken before or after it is unchunked.
    sure = "warc-block-digest" in fields or any(name == "transfer-encoding" for name, _ in headers)
    failures = ("block digest failed",) if sure else ("payload digest failed",)
    if any(problem.startswith(failures) for problem in record.digest_checker.problems):
        raise BadRecord("does not match its digest")
    code = http.get_statuscode() if http else ""
    status = int(code) if code.isdecimal() and len(code) == 3 else None
    url = without_credentials(fields.get("warc-target-uri", ""))
    return WarcRecord(record.rec_type or "", url, fields, status, headers, payload, overlong)


_Kept = tuple[ArchivedResponse, str | None]  # for a revisit, with the key of what it repeats


class WarcReader:
    """A redirect's target or a revisit's original may be anywhere in any file, so those wait for `finish`."""

    def __init__(self, index: ScratchIndex) -> None:
        self._index = index

    def read(self, stream: io.BufferedReader, path: Path) -> Iterator[Item]:
        loader, assembler = ArcWarcRecordLoader(verify_http=False, arc2warc=False), Assembler()
        for number in count(1):
            try:
                if (record := _next_record(stream, loader)) is None:
                    return
                if (span := record.fields.get(_SPAN_FIELD.lower())) is not None:
                    if (version := record.fields.get(_VERSION_FIELD.lower())) is not None:
                        assembler.version(Record(version), record.payload)
                    yield assembler.span(Record(span))
                elif record.kind in ("response", "revisit") and _SPAN_END_FIELD.lower() not in record.fields:
                    yield from self._take(record)
            except BadRecord as fault:
                raise broken(path, f"record {number:,}", fault) from None

    def finish(self) -> Iterator[Item]:
        for origin, url, at in self._index.each(_WAITING):
            yield self._followed(origin, url, at)

    def _take(self, record: WarcRecord) -> Iterator[Item]:
        if not (at := parse_moment(record.fields.get("warc-date", ""))):
            raise BadRecord("has no valid WARC-Date")
        try:
            url = str(parse_url(record.url))
        except FetchError:
            return
        origin, revisit = site_of(url), record.kind == "revisit"
        if not (
            origin or revisit or record.status in REDIRECT_STATUSES or self._may_be_target(record, url, at)
        ):
            return
        answer = ArchivedResponse(url, record.status or 0, record.headers) if revisit else record.answer()
        if answer is None:
            if origin:
                yield Skipped("a reply that is cut short or cannot be decoded", shorten(url, 200))
            return
        answer = replace(answer, url=url)
        self._keep(record, answer, at)
        if origin and (revisit or answer.status in (*REDIRECT_STATUSES, 304)):
            self._index.put(_WAITING, at.timestamp(), (origin, url, at))
        elif origin:
            yield of_response(origin, at, answer, SOURCE)

    def _may_be_target(self, record: WarcRecord, url: str, at: datetime) -> bool:
        """The pages of a whole crawl would fill the disk."""
        if "robots" in url or record.header("content-type").lower().startswith("text/plain"):
            return True
        return self._index.nearest(f"wanted {url}", at.timestamp()) is not None

    def _keep(self, record: WarcRecord, answer: ArchivedResponse, at: datetime) -> None:
        when, digest = at.timestamp(), record.fields.get("warc-payload-digest")
        original = None  # for a revisit, the key of what it repeats
        if record.kind == "revisit":
            by_digest = digest and "server-not-modified" not in record.fields.get("warc-profile", "")
            original = f"digest {digest}" if by_digest else f"id {record.fields.get('warc-refers-to')}"
        else:
            for key in (f"digest {digest}", f"id {record.fields.get('warc-record-id')}"):
                self._index.put(key, when, (f"url {answer.url}", when))
        self._index.put(f"url {answer.url}", when, (answer, original))
        if target := _target(answer):
            self._index.put(f"wanted {target}", when, True)

    def _found(self, url: str, when: float) -> ArchivedResponse | None:
        kept: _Kept | None = self._index.nearest(f"url {url}", when, _ONE_VISIT_SECONDS)
        if kept is None:
            return None
        answer, original = kept
        if original is None:
            return None if answer.status == 304 else answer
        if answer.status >= 300 and answer.status != 304:
            return answer  # it needs no body
        if (place := self._index.nearest(original, when)) is None:
            return None
        repeated: _Kept = self._index.nearest(*place) or kept
        first, again = repeated
        return None if again or (answer.status == 200 and first.status != 200) else replace(first, url=url)

    def _followed(self, origin: str, url: str, at: datetime) -> Item:
        asked: list[str] = []
        while answer := self._found(url, at.timestamp()):
            if not (target := _target(answer)):
                return of_response(origin, at, answer, SOURCE, tuple(asked))
            if len(asked) >= MAX_REDIRECTS:
                return Skipped("redirects that go round in a circle, or on and on", shorten(asked[0], 200))
            asked.append(url)
            url = target
        if asked:
            return Skipped("a redirect whose target is not in the files given", shorten(asked[0], 200))
        return Skipped("a revisit whose original is not in the files given", shorten(url, 200))


def _target(answer: ArchivedResponse) -> str | None:
    location = next((value for name, value in answer.headers if name == "location"), None)
    if location and answer.status in REDIRECT_STATUSES:
        with suppress(FetchError):
            return str(redirect_target(answer.url, location.encode()))
    return None


def write(file: io.BufferedIOBase, entries: Iterable[Site | Version | Span], *, packed: bool) -> None:
    writer = _Writer(file, packed)
    for entry in entries:
        if isinstance(entry, Site):
            writer.origin = entry.origin
        elif isinstance(entry, Version):
            writer.version, writer.response = entry, None
        else:
            writer.span(entry)


class _Writer:
    def __init__(self, file: io.BufferedIOBase, packed: bool) -> None:
        self.origin = ""
        self.version: Version | None = None
        self.response: Any = None  # the WARC headers of the record that holds the version
        self._warc = WARCWriter(file, gzip=packed, warc_version="1.1")
        info = {"software": f"watcher {__version__}", "format": "WARC File Format 1.1"}
        self._warc.write_record(self._warc.create_warcinfo_record(None, info))

    def span(self, span: Span) -> None:
        fields = {"WARC-Date": records.timestamp(span.first_seen)}
        fields[_SPAN_FIELD] = records.compact(records.of_span(self.origin, span))
        if span.version is None:
            told = f"outcome: {span.outcome}\r\ndetail: {visible(span.detail or '')}\r\n"
            self._put("metadata", told.encode(), fields, None)
            return
        assert self.version
        if self.response:
            self._revisit(span.first_seen, fields)
        else:
            fields[_VERSION_FIELD] = records.compact(records.of_version(self.origin, self.version))
            if self.version.truncated:
                fields["WARC-Truncated"] = "length"
            self.response = self._put("response", self.version.body, fields, _http_headers(self.version))
        if span.last_seen > span.first_seen:
            self._revisit(span.last_seen, {_SPAN_END_FIELD: "true"})

    def _put(self, kind: str, payload: bytes, fields: dict[str, str], http_headers: Any) -> Any:
        url, stream = f"{self.origin}/robots.txt", io.BytesIO(payload)
        record = self._warc.create_warc_record(
            url, kind, stream, len(payload), warc_headers_dict=fields, http_headers=http_headers
        )
        self._warc.write_record(record)
        return record.rec_headers

    def _revisit(self, at: datetime, fields: dict[str, str]) -> None:
        assert self.version
        url, first = f"{self.origin}/robots.txt", self.response
        fields = {**fields, "WARC-Date": records.timestamp(at), "WARC-Refers-To": first["WARC-Record-ID"]}
        original = first["WARC-Payload-Digest"], url, first["WARC-Date"]
        record = self._warc.create_revisit_record(url, *original, _http_headers(self.version), fields)
        self._warc.write_record(record)


def _http_headers(version: Version) -> Any:
    status = version.http_status or (200 if version.outcome == Outcome.OK else 404)
    headers = [
        (name, visible(value))
        for name, value in version.headers or [("content-type", "text/plain")]
        if _TOKEN.fullmatch(name) and name.lower() not in _OF_THE_WIRE
    ]
    headers.append(("content-length", str(len(version.body))))
    return StatusAndHeaders(f"{status} {responses.get(status, 'Unknown')}", headers, protocol="HTTP/1.1")
