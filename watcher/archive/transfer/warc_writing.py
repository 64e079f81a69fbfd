"""Writes WARC 1.1, for the tools of web archives."""

import io
import re
from collections.abc import Iterable
from datetime import datetime
from http.client import responses
from typing import Any

from warcio.statusandheaders import StatusAndHeaders
from warcio.warcwriter import WARCWriter

from watcher.archive.transfer import records
from watcher.model.fetched import Outcome
from watcher.model.history import Span, Version
from watcher.model.sites import Site
from watcher.text import visible
from watcher.version import __version__

# Fields of our own, which other tools pass over, hold what WARC has no place for.
VERSION_FIELD = "Watcher-Version"
SPAN_FIELD = "Watcher-Span"
SPAN_END_FIELD = "Watcher-Span-End"

_TOKEN = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)
_OF_THE_WIRE = ("content-length", "content-encoding", "transfer-encoding")  # the stored body is decoded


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
        fields[SPAN_FIELD] = records.compact(records.of_span(self.origin, span))
        if span.version is None:
            told = f"outcome: {span.outcome}\r\ndetail: {visible(span.detail or '')}\r\n"
            self._put("metadata", told.encode(), fields, None)
            return
        assert self.version
        if self.response:
            self._revisit(span.first_seen, fields)
        else:
            fields[VERSION_FIELD] = records.compact(records.of_version(self.origin, self.version))
            if self.version.truncated:
                fields["WARC-Truncated"] = "length"
            self.response = self._put("response", self.version.body, fields, _http_headers(self.version))
        if span.last_seen > span.first_seen:
            self._revisit(span.last_seen, {SPAN_END_FIELD: "true"})

    def _put(self, kind: str, payload: bytes, fields: dict[str, str], http_headers: Any) -> Any:
        record = self._warc.create_warc_record(
            f"{self.origin}/robots.txt",
            kind,
            io.BytesIO(payload),
            len(payload),
            warc_headers_dict=fields,
            http_headers=http_headers,
        )
        self._warc.write_record(record)
        return record.rec_headers

    def _revisit(self, at: datetime, fields: dict[str, str]) -> None:
        assert self.version
        url, first = f"{self.origin}/robots.txt", self.response
        fields = {**fields, "WARC-Date": records.timestamp(at), "WARC-Refers-To": first["WARC-Record-ID"]}
        self._warc.write_record(
            self._warc.create_revisit_record(
                url,
                first["WARC-Payload-Digest"],
                url,
                first["WARC-Date"],
                _http_headers(self.version),
                fields,
            )
        )


def _http_headers(version: Version) -> Any:
    status = version.http_status or (200 if version.outcome == Outcome.OK else 404)
    headers = [
        (name, visible(value))
        for name, value in version.headers or [("content-type", "text/plain")]
        if _TOKEN.fullmatch(name) and name.lower() not in _OF_THE_WIRE
    ]
    headers.append(("content-length", str(len(version.body))))
    return StatusAndHeaders(f"{status} {responses.get(status, 'Unknown')}", headers, protocol="HTTP/1.1")
