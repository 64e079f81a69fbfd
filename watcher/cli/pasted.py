"""Lists of URLs, as people paste them."""

import csv
import io
import re
from collections.abc import Iterator

from watcher.cli.output import note
from watcher.decoding import decode
from watcher.errors import InputError
from watcher.robots.pasted import WRAPPING, Pasted, parse_url
from watcher.text import listing, plural, shorten

_URL_CELL = re.compile(r"/|https?://|[\w.-]{1,250}\.[^\W\d_]{2,}/", re.IGNORECASE)
_HEADING = re.compile(r"^\W*(?:\w+ )?(?:urls?|address|pages?|paths?|links?|loc)\W*$|[\t;,]", re.IGNORECASE)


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
        url = next((cell for cell in cells if _URL_CELL.match(cell.strip(WRAPPING))), None)
        if url or not heading:
            yield number, url or cells[0]
        else:
            skipped.append(str(number))
    if skipped:
        note(f"Skipped {plural(len(skipped), 'row')} without a URL: line {listing(skipped)}.")


def _cell_with_url(line: str) -> bool:
    return any(_URL_CELL.match(cell.strip(WRAPPING)) for cell in re.split("[\t;,]", line))
