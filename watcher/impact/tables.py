"""Lists of URLs, and the CSV exports of Search Console and of crawlers."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain
from typing import NamedTuple

from watcher.errors import InputError
from watcher.impact.entries import Entry, Skipped
from watcher.impact.numbers import decimal_mark, parse_count
from watcher.text import shorten

_DELIMITERS = "\t;,|"
_WRAPPING = "\"'<>“”‘’ \t\xa0\u200b\u202f"
_URL = re.compile(r"/|https?://|(?:[\w-]{1,63}\.){1,9}[^\W\d_]{2,}(?::\d+)?/", re.IGNORECASE)
_URL_HEADING = re.compile(
    r"(?:(?:top|landing|full|page) )?(?:urls?|uri|address|pages?|path|loc)|adresse|.*seiten?", re.IGNORECASE
)
_CLICKS = re.compile(
    r"\b(?:clicks|klicks|clics|cliques|klikken|kliknięcia|kliknutí|prokliky|klikkaukset|kattintások|clicuri"
    r"|tıklamalar|клики|кліки|κλικ|النقرات)\b|^(?:click|clic|klick|klikk?)$|クリック数|点击次数|點擊|클릭수",
    re.IGNORECASE,
)
_NOT_CLICKS = re.compile(r"\bfrom\b|depth|rate|%|\bper\b|diff|change", re.IGNORECASE)
_END = "\0"  # a last line, which a quote that is never closed would swallow


class Layout(NamedTuple):
    delimiter: str | None = None  # None for one URL a line
    start: int = 0  # how many lines stand above the data
    width: int = 0  # of the heading; 0 without one
    url: int = 0
    clicks: int | None = None
    decimal: str | None = None


class _Row(NamedTuple):
    end: int  # its last line
    cells: list[str]


def layout_of(head: Sequence[str]) -> Layout:
    """Commas and semicolons are at home in URLs, so they part columns only on the evidence of the head."""
    best, top = Layout(), (False, 0)
    for delimiter in _DELIMITERS:
        rows: list[_Row] = []
        with suppress(csv.Error):
            rows.extend(row for row in _rows(head, delimiter) if _filled(row.cells))
        heading, data = _parted(rows)
        data = [cells for cells in data if any(map(_is_url, cells))]
        if heading and _heads(heading.cells, data):
            score = True, sum(len(cells) == len(heading.cells) for cells in data)
            found = _columns(delimiter, heading, data)
        elif _plainly_columns(data, delimiter, head):
            score, found = (
                (False, len(data)),
                _columns(delimiter, _Row(heading.end if heading else 0, []), data),
            )
        else:
            continue
        if score > top:
            best, top = found, score
    if best.delimiter is None and head and _is_heading([head[0]]):
        return Layout(start=1)
    return best


def _rows(lines: Iterable[str], delimiter: str) -> Iterator[_Row]:
    reader = csv.reader((line + "\n" for line in lines), delimiter=delimiter, skipinitialspace=True)
    for cells in reader:
        yield _Row(reader.line_num, cells)


def _filled(cells: list[str]) -> bool:
    return bool("".join(cells).strip()) and not cells[0].startswith(("# ", "```"))


def _is_url(cell: str) -> bool:
    return bool(_URL.match(cell.strip(_WRAPPING)))


def _name(cell: str) -> str:
    return re.sub(r"[\s_]+", " ", cell).strip(_WRAPPING + ":*#")


def _is_clicks(cell: str) -> bool:
    return bool(_CLICKS.search(_name(cell))) and not _NOT_CLICKS.search(cell)


def _is_heading(cells: list[str]) -> bool:
    named = any(_URL_HEADING.fullmatch(_name(cell)) or _is_clicks(cell) for cell in cells)
    return named and not any(map(_is_url, cells))


def _parted(rows: list[_Row]) -> tuple[_Row | None, list[list[str]]]:
    """The heading and the rows below it. Titles above it may hold a URL, such as the site's."""
    with_url = [place for place, row in enumerate(rows) if any(map(_is_url, row.cells))]
    if not with_url:
        return None, []
    for first in with_url[:3]:
        if named := [place for place in range(first) if _is_heading(rows[place].cells)]:
            place = max(reversed(named), key=lambda each: len(rows[each].cells))
            break
    else:
        place = with_url[0] - 1
    return rows[place] if place >= 0 else None, [row.cells for row in rows[place + 1 :]]


def _heads(cells: list[str], data: list[list[str]]) -> bool:
    """A title with a comma in it, above a plain list, heads no columns."""
    if len(cells) < 2 or not data:
        return False
    return any(map(_is_clicks, cells)) or 2 * sum(len(row) > 1 for row in data) > len(data)


def _plainly_columns(data: list[list[str]], delimiter: str, head: Sequence[str]) -> bool:
    """Without a heading: tabs, or rows of one width that no list of URLs would have."""
    if delimiter == "\t":
        return any(len(cells) > 1 for cells in data)
    if not data or {len(cells) for cells in data} != {max(len(data[0]), 2)}:
        return False
    if any(f'"{delimiter}' in line for line in head) or not any(_is_url(cells[0]) for cells in data):
        return True
    rest = [cell for cells in data for cell in cells[1:]]
    numbers = all(parse_count(cell.rstrip("%")) is not None for cell in rest)
    return len(data) > 1 and (numbers or any(" " in cell for cell in rest))


def _columns(delimiter: str, heading: _Row, data: list[list[str]]) -> Layout:
    names = [_name(cell) for cell in heading.cells]

    def column(place: int) -> list[str]:
        return [cells[place] for cells in data if place < len(cells)]

    def fitness(place: int) -> tuple[bool, bool, bool]:
        urls = sum(map(_is_url, column(place)))
        named = place < len(names) and bool(_URL_HEADING.fullmatch(names[place]))
        return named and urls > 0, 2 * urls > len(data), urls > 0

    url = max(range(max(map(len, data))), key=fitness)
    candidates = [place for place, name in enumerate(names) if place != url and _is_clicks(name)]
    clicks = min(candidates, key=lambda place: " " in names[place], default=None)
    decimal = None if clicks is None else decimal_mark(column(clicks))
    return Layout(delimiter, heading.end, len(names), url, clicks, decimal)


def entries(lines: Iterable[str], layout: Layout, label: str, skipped: Skipped) -> Iterator[Entry]:
    if layout.delimiter is None:
        return _listed(lines, layout.start, skipped)
    return _tabled(_closed_rows(lines, layout.delimiter, label), layout, label, skipped)


def _listed(lines: Iterable[str], start: int, skipped: Skipped) -> Iterator[Entry]:
    for number, line in enumerate(lines, 1):
        if _URL.match(url := _unwrapped(line)):
            yield Entry(url)
        elif number > start and url.strip(",;") and not url.startswith(("#", "```")):
            skipped.add(number)


def _unwrapped(cell: str) -> str:
    """Marks at its end are a URL's own unless it begins with one too."""
    text = cell.strip()
    return text.strip(_WRAPPING) if text[:1] in _WRAPPING else text.rstrip("\u200b")


def _closed_rows(lines: Iterable[str], delimiter: str, label: str) -> Iterator[_Row]:
    last = 0
    with suppress(csv.Error):
        for row in _rows(chain(lines, [_END]), delimiter):
            if row.cells == [_END]:
                return
            if row.cells and row.cells[-1].endswith(_END + "\n"):
                break
            yield row
            last = row.end
    raise InputError(
        f"{label}, line {last + 1}: a quote is never closed, or a cell is too long; mend that row"
    )


def _tabled(rows: Iterable[_Row], layout: Layout, label: str, skipped: Skipped) -> Iterator[Entry]:
    for line, cells in rows:
        if line <= layout.start:
            continue
        url = _unwrapped(cells[layout.url]) if layout.url < len(cells) else ""
        if not _URL.match(url):
            if _filled(cells):
                skipped.add(line)
            continue
        if layout.width and "".join(cells[layout.width :]).strip():
            raise InputError(
                f"{label}, line {line}: there are more cells than headings; "
                f"put quotes round a cell that holds {layout.delimiter!r}"
            )
        cell = cells[layout.clicks] if layout.clicks is not None and layout.clicks < len(cells) else "0"
        if (clicks := parse_count(cell, layout.decimal)) is None:
            raise InputError(
                f"{label}, line {line}: {shorten(cell, 40)!r} is no number of clicks; write it like 1234"
            )
        yield Entry(url, clicks)
