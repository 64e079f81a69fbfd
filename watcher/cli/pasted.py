"""URLs as people paste them, one by one or in a list."""

import csv
import io
import re
from collections.abc import Iterator
from typing import NamedTuple

from watcher.cli.output import note
from watcher.decoding import decode
from watcher.errors import InputError
from watcher.origins import parse_site, wire_path
from watcher.text import listing, plural, shorten

_SCHEME = re.compile(r"[A-Za-z][A-Za-z0-9+.-]*://")
_HOST_FIRST = re.compile(r"(?P<host>[\w.-]{1,250}\.(?P<ending>[^\W\d_]{2,})(?::\d+)?)(?P<path>[/?#].*)?")
_PAGE_ENDINGS = frozenset({"php", "asp", "aspx", "jsp", "cgi", "html", "htm", "js", "cfm", "do"})
_HOST_ENDINGS = frozenset({"com", "org", "net", "gov", "edu", "io"})
_WRAPPING = "\"'<>“”‘’ \t\xa0\u200b\ufeff"
_URL_CELL = re.compile(r"/|https?://|[\w.-]{1,250}\.[^\W\d_]{2,}/", re.IGNORECASE)
_HEADING = re.compile(r"^\W*(?:\w+ )?(?:urls?|address|pages?|paths?|links?|loc)\W*$|[\t;,]", re.IGNORECASE)


class Pasted(NamedTuple):
    text: str
    origin: str | None  # None for a bare path
    path: str  # as a crawler would request it


def with_scheme(text: str, site: str | None) -> str:
    """Tells `example.com/a`, which names a host, from `page.html`, which is a path."""
    scheme, _, own_host = (site or "https://").partition("://")
    written = text.strip()
    if written.startswith(("'", '"', "<", "“", "‘", "\u200b", "\ufeff")):
        written = written.strip(_WRAPPING)
    if written.startswith("//") and _HOST_FIRST.fullmatch(written[2:]):
        return f"{scheme}:{written}"
    if own_host and written.lower().partition("/")[0] == own_host:
        return f"{scheme}://{written}"
    if (match := _HOST_FIRST.fullmatch(written)) and (ending := match["ending"].lower()) not in _PAGE_ENDINGS:
        has_path = (match["path"] or "").startswith("/")
        if has_path or ending in _HOST_ENDINGS or written.lower().startswith("www."):
            return f"{scheme}://{written}"
    return written


def parse_url(text: str, site: str | None) -> Pasted:
    from watcher.robots.parser import without_dots

    written = with_scheme(text, site)
    if not written:
        raise InputError("a URL is empty; write it like /pricing or https://example.com/pricing")
    if written.startswith("//"):  # no host follows, so the slashes are the path's own
        return Pasted(text.strip(), None, without_dots(wire_path("https://host" + written)))
    origin = parse_site(written) if _SCHEME.match(written) else None
    return Pasted(text.strip(), origin, without_dots(wire_path(written)))


def parse_list(data: bytes, site: str | None, label: str) -> list[Pasted]:
    """One URL a line, or a spreadsheet's export with a column of them."""
    text = decode(data)
    if "\0" in text or text.lstrip().startswith(("<?xml", "<!", "<html", "<urlset", "{\\rtf")):
        raise InputError(f"{label} is not a list of URLs; give plain text with one URL a line")
    urls = []
    try:
        for number, entry in _entries(text):
            try:
                urls.append(parse_url(entry, site))
            except InputError as error:
                raise InputError(f"{label}, line {number}: {error}") from None
    except csv.Error as error:
        raise InputError(f"{label}: {shorten(str(error), 80)}; give one URL a line") from None
    if not urls:
        raise InputError(f"{label} holds no URL; give one a line, like /pricing")
    return urls


def _entries(text: str) -> Iterator[tuple[int, str]]:
    lines = [(number, line.strip()) for number, line in enumerate(text.split("\n"), 1)]
    lines = [(n, line) for n, line in lines if line.strip(",;") and not line.startswith(("#", "```"))]
    first_lines = lines[:10]
    start = next((i for i, (_, line) in enumerate(first_lines) if _cell_with_url(line)), len(first_lines))
    heading = lines[start - 1][1] if start else ""
    if not _HEADING.search(heading):
        start, heading = 0, ""  # paths without their slash
    # Commas and semicolons are at home in URLs, so they part columns only if the heading has them.
    delimiter = next((mark for mark in "\t;," if mark in heading), "\t")
    skipped = []
    for number, line in lines[start:]:
        cells = next(csv.reader(io.StringIO(line), delimiter=delimiter))
        url = next((cell for cell in cells if _URL_CELL.match(cell.strip(_WRAPPING))), None)
        if url or not heading:
            yield number, url or cells[0]
        else:
            skipped.append(str(number))
    if skipped:
        note(f"Skipped {plural(len(skipped), 'row')} without a URL: line {listing(skipped)}.")


def _cell_with_url(line: str) -> bool:
    return any(_URL_CELL.match(cell.strip(_WRAPPING)) for cell in re.split("[\t;,]", line))
