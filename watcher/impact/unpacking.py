"""The bytes of a user's file, out of its gzip or ZIP wrapping."""

import gzip
import io
import zipfile
import zlib
from collections.abc import Iterator
from typing import IO

from watcher.errors import InputError
from watcher.impact.streams import Decoder, Lines
from watcher.impact.tables import layout_of

_STEP_BYTES = 64 * 1024
_MAX_MEMBERS = 50
# zipfile unpacks the others without a bound: a kilobyte of bzip2 can take a gigabyte in one step.
_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)


class DamagedError(Exception):
    """The compressed data breaks off. What came before has been read."""


def chunks(stream: io.BufferedReader, label: str) -> Iterator[bytes]:
    magic = stream.peek(4)[:4]
    source: io.BufferedIOBase | IO[bytes] = stream
    try:
        if magic.startswith(b"\x1f\x8b"):
            source = gzip.GzipFile(fileobj=stream)
        elif magic == b"PK\x03\x04":
            source = _pages_in_zip(stream, label)
        # `read` would drop what it has unzipped when the rest turns out to be damaged.
        read = source.read1 if isinstance(source, gzip.GzipFile) else source.read
        yield from iter(lambda: read(_STEP_BYTES), b"")
    except (EOFError, zlib.error, gzip.BadGzipFile, zipfile.BadZipFile):
        raise DamagedError("its compressed data is damaged or cut off") from None


def _pages_in_zip(stream: io.BufferedReader, label: str) -> IO[bytes]:
    """Search Console exports several tables, named in the user's language. One of them lists pages."""
    try:
        archive = zipfile.ZipFile(stream)
        tables = [name for name in archive.namelist()[:_MAX_MEMBERS] if name.lower().endswith(".csv")]
        shares = {name: _url_share(archive, name) for name in tables}
        with_urls = [name for name in tables if shares[name] > 0.6]
    except (zipfile.BadZipFile, RuntimeError, OSError, ValueError):
        raise InputError(f"{label} is a ZIP file that cannot be opened; unpack it and give its CSV") from None
    if "xl/workbook.xml" in archive.namelist() or "content.xml" in archive.namelist():
        raise InputError(f"{label} is a workbook; save the sheet with the URLs as CSV")
    if len(with_urls) != 1:
        raise InputError(f"{label} does not hold exactly one CSV of URLs; unpack it and give the right file")
    return archive.open(with_urls[0])


def _url_share(archive: zipfile.ZipFile, name: str) -> float:
    """Queries and filters may name an address here and there."""
    if archive.getinfo(name).compress_type not in _METHODS:
        raise zipfile.BadZipFile
    with archive.open(name) as member:
        head = Lines().feed(Decoder().feed(member.read(_STEP_BYTES), True), True)
    rows = [line for line in head[layout_of(head[:200]).start :] if line.strip()]
    return sum("://" in line for line in rows) / max(len(rows), 1)
