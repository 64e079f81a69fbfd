"""Lists of URLs, and the CSV exports of Search Console and of crawlers."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

from watcher.decoding import Decoder, assumption
from watcher.errors import InputError
from watcher.readers.tables import TableRow, csv_rows
from watcher.readers.text import lines_of
from watcher.robots.pasted import Pasted, parse_url
from watcher.text import listing, plural, shorten

HEAD_LINES = 200  # from which the layout is told

_DELIMITERS = "\t;,|"
_WRAPPING = "\"'<>“”‘’ \t\xa0\u200b\u202f"
_URL = re.compile(r"/|https?://|(?:[\w-]{1,63}\.){1,9}[^\W\d_]{2,}(?::\d+)?/", re.IGNORECASE)
_URL_HEADING = re.compile(
    r"(?:(?:top|landing|full|page) )?(?:urls?|uri|address|pages?|paths?|loc)|adresse|.*seiten?", re.IGNORECASE
)
_LIST_HEADING = re.compile(r"\W*(?:\w+ )?(?:urls?|address|pages?|paths?|links?|loc)\W*", re.IGNORECASE)
_CLICKS = re.compile(
    r"\b(?:clicks|klicks|clics|cliques|klikken|kliknięcia|kliknutí|prokliky|klikkaukset|kattintások|clicuri"
    r"|tıklamalar|клики|кліки|κλικ|النقرات)\b|^(?:click|clic|klick|klikk?)$|クリック数|点击次数|點擊|클릭수",
    re.IGNORECASE,
)
_NOT_CLICKS = re.compile(r"\bfrom\b|depth|rate|%|\bper\b|diff|change", re.IGNORECASE)
_COMMENT = ("#", "```")

# Counts as spreadsheets write them, in any country.
_ZERO = frozenset({"", "-", "–", "—", "--"})
_UNKNOWN = frozenset({"n/a", "na", "#n/a", "null", "none", "nan", "\\n"})  # in a count's place, but no count
_IGNORED = re.compile(r"""[\s'’"=+_]""")
_NUMBER = re.compile(r"(?P<digits>[\d.,]{1,30}?)(?:e(?P<power>\d{1,2})|(?P<unit>[km]))?")
_GROUPED = re.compile(r"[1-9]\d{0,2}([.,])(?:\d{2,3}\1)*\d{3}")
_FRACTION = re.compile(r"(.*)([.,])(\d*)")
_UNITS = {None: 1, "k": 1e3, "m": 1e6}


class ListedUrl(NamedTuple):
    url: str  # a full address, a path, or `example.com/path`
    weight: float = 0
    client: str = ""  # who asked for it, in an access log
    line: int = 0


@dataclass
class SkippedLines:
    """Lines that hold no URL."""

    count: int = 0
    first: list[int] = field(default_factory=list)

    def add(self, line: int) -> None:
        self.count += 1
        if len(self.first) < 3:
            self.first.append(line)

    def note(self, name: str) -> str:
        first = ", ".join(map(str, self.first)) + ", …" * (self.count > len(self.first))
        return f"Skipped {plural(self.count, 'line')} of {name} without a URL: line {first}"


class UrlLayout(NamedTuple):
    delimiter: str | None = None  # None for one URL a line
    start: int = 0  # how many lines stand above the data
    width: int = 0  # of the heading; 0 without one
    url: int = 0
    clicks: int | None = None
    decimal: str | None = None
    any_line: bool = False  # what does not look like a URL is one too
    url_choice: tuple[str, ...] = ()  # the columns that hold URLs, the chosen one first
    clicks_choice: tuple[str, ...] = ()

    def notes(self, name: str) -> list[str]:
        """Which column was taken, wherever another could have been."""
        choices = {"URLs": self.url_choice, "clicks": self.clicks_choice if self.clicks is not None else ()}
        return [
            f"Took the {what} of {name} from column {columns[0]}, not from {listing(columns[1:])}. "
            "To use another column, delete this one."
            for what, columns in choices.items()
            if len(columns) > 1
        ]


def parse_url_list(
    data: bytes, name: str, site: str | None, encoding: str | None = None
) -> tuple[list[Pasted], list[str]]:
    """The URLs that a user wants tested, and notes on how the file was read.

    Each line of a plain list is meant as a URL here, so it is kept whole, and may lack its first slash.
    """
    decoder, skipped = Decoder(name, encoding), SkippedLines()
    text = decoder.feed(data, final=True).rstrip("\0")
    if "\0" in text or text.lstrip().startswith(("<?xml", "<!", "<html", "<urlset", "{\\rtf")):
        raise InputError(f"{name} is not a list of URLs; give plain text with one URL a line")
    lines = list(lines_of([text], len(text)))
    layout = layout_of(lines[:HEAD_LINES], whole_lines=True)._replace(clicks=None, width=0)
    urls = []
    for each in listed_urls(lines, layout, name, skipped):
        try:
            urls.append(parse_url(each.url, site))
        except InputError as error:
            raise InputError(f"{name}, line {each.line}: {error}") from None
    if not urls:
        raise InputError(f"{name} holds no URL; give one a line, like /pricing")
    notes = [assumption(name, decoder.assumed)] if decoder.assumed else []
    return urls, notes + layout.notes(name) + [skipped.note(name)] * bool(skipped.count)


def layout_of(head: Sequence[str], *, whole_lines: bool = False) -> UrlLayout:
    """Commas and semicolons are at home in URLs, so they part columns only on the evidence of the head.

    With `whole_lines`, that takes a heading, tabs or quotes.
    """
    best, top = UrlLayout(), (False, 0)
    for delimiter in _DELIMITERS:
        rows: list[TableRow] = []
        with suppress(InputError):  # it is raised again if this is the way to read the file
            rows.extend(row for row in csv_rows(head, delimiter, "") if not _is_comment(row.cells))
        heading, data = _heading_and_data(rows)
        data = [cells for cells in data if any(map(_is_url, cells))]
        start = heading.line if heading else 0
        if heading and _is_heading_of(heading.cells, data):
            score = True, sum(len(cells) == len(heading.cells) for cells in data)
            found = _columns(delimiter, start, heading.cells, data)
        elif _plainly_columns(data, delimiter, head, whole_lines):
            score = False, len(data)
            found = _columns(delimiter, start, [], data)._replace(any_line=whole_lines)
        else:
            continue
        if score > top:
            best, top = found, score
    return best if best.delimiter else UrlLayout(start=_heading_line(head), any_line=whole_lines)


def _heading_line(head: Sequence[str]) -> int:
    """Where the heading of a plain list stands: just above its first URL, or at the top. 0 without one."""
    filled = [(n, line) for n, line in enumerate(head, 1) if line.strip() and not line.startswith(_COMMENT)]
    if not filled or _is_url(filled[0][1]):
        return 0
    above = next((each for each, (_, below) in pairwise(filled[:10]) if _is_url(below)), None)
    for number, line in filter(None, [above, filled[0]]):
        is_title = (number, line) == above and re.search("[\t;,]", line)
        if is_title or _is_heading([line]) or _LIST_HEADING.fullmatch(line):
            return number
    return 0


def _is_comment(cells: list[str]) -> bool:
    return cells[0].startswith(("# ", "```"))


def _is_url(cell: str) -> bool:
    return bool(_URL.match(cell.strip(_WRAPPING)))


def _heading_text(cell: str) -> str:
    return re.sub(r"[\s_]+", " ", cell).strip(_WRAPPING + ":*#")


def _is_clicks(cell: str) -> bool:
    return bool(_CLICKS.search(_heading_text(cell))) and not _NOT_CLICKS.search(cell)


def _is_heading(cells: list[str]) -> bool:
    named = any(_URL_HEADING.fullmatch(_heading_text(cell)) or _is_clicks(cell) for cell in cells)
    return named and not any(map(_is_url, cells))


def _heading_and_data(rows: list[TableRow]) -> tuple[TableRow | None, list[list[str]]]:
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


def _is_heading_of(cells: list[str], data: list[list[str]]) -> bool:
    """A title with a comma in it, above a plain list, heads no columns."""
    if len(cells) < 2 or not data:
        return False
    return any(map(_is_clicks, cells)) or 2 * sum(len(row) > 1 for row in data) > len(data)


def _plainly_columns(data: list[list[str]], delimiter: str, head: Sequence[str], whole_lines: bool) -> bool:
    """Without a heading: tabs, or rows of one width that no list of URLs would have."""
    if delimiter == "\t":
        return any(len(cells) > 1 for cells in data)
    if not data or {len(cells) for cells in data} != {max(len(data[0]), 2)}:
        return False
    # A query such as ?tags=["a","b"] has quotes too.
    quoted = any(f'"{delimiter}' in line and (line.startswith('"') or not whole_lines) for line in head)
    if quoted or not any(_is_url(cells[0]) for cells in data):
        return True
    rest = [cell for cells in data for cell in cells[1:]]
    numbers = all(parse_count(cell.rstrip("%")) is not None or cell.lower() in _UNKNOWN for cell in rest)
    return not whole_lines and len(data) > 1 and (numbers or any(" " in cell for cell in rest))


def _columns(delimiter: str, start: int, headings: list[str], data: list[list[str]]) -> UrlLayout:
    names = [_heading_text(cell) for cell in headings]

    def column(place: int) -> list[str]:
        return [cells[place] for cells in data if place < len(cells)]

    def fitness(place: int) -> tuple[bool, bool, bool]:
        urls = sum(map(_is_url, column(place)))
        named = place < len(names) and bool(_URL_HEADING.fullmatch(names[place]))
        return named and urls > 0, 2 * urls > len(data), urls > 0

    def choice(chosen: int | None, places: Iterable[int]) -> tuple[str, ...]:
        return tuple(
            repr(shorten(names[place], 40)) if place < len(names) and names[place] else str(place + 1)
            for place in sorted(places, key=lambda place: place != chosen)
        )

    fitnesses = [fitness(place) for place in range(max(map(len, data)))]
    url = fitnesses.index(max(fitnesses))
    candidates = [place for place, name in enumerate(names) if place != url and _is_clicks(name)]
    clicks = min(candidates, key=lambda place: " " in names[place], default=None)
    decimal = None if clicks is None else _decimal_mark(column(clicks))
    with_urls = [place for place, each in enumerate(fitnesses) if any(each)]
    layout = UrlLayout(delimiter, start, len(names), url, clicks, decimal)
    return layout._replace(url_choice=choice(url, with_urls), clicks_choice=choice(clicks, candidates))


def listed_urls(
    lines: Iterable[str], layout: UrlLayout, name: str, skipped: SkippedLines
) -> Iterator[ListedUrl]:
    if layout.delimiter is None:
        return _from_lines(lines, layout, skipped)
    return _from_rows(csv_rows(lines, layout.delimiter, name, by_line=True), layout, name, skipped)


def _from_lines(lines: Iterable[str], layout: UrlLayout, skipped: SkippedLines) -> Iterator[ListedUrl]:
    for number, line in enumerate(lines, 1):
        if _URL.match(url := _unwrapped(line)):
            yield ListedUrl(url, 0, "", number)
        elif number > layout.start and url.strip(",;") and not url.startswith(_COMMENT):
            if layout.any_line:
                yield ListedUrl(url.partition("\t")[0], 0, "", number)
            else:
                skipped.add(number)


def _unwrapped(cell: str) -> str:
    """Marks at its end are a URL's own unless it begins with one too."""
    text = cell.strip()
    return text.strip(_WRAPPING) if text[:1] in _WRAPPING else text.rstrip("\u200b")


def _from_rows(
    rows: Iterable[TableRow], layout: UrlLayout, name: str, skipped: SkippedLines
) -> Iterator[ListedUrl]:
    for _, cells, line in rows:
        if line <= layout.start:
            continue
        url = _unwrapped(cells[layout.url]) if layout.url < len(cells) else ""
        if not (_URL.match(url) or (layout.any_line and url and not url.startswith(_COMMENT))):
            if not _is_comment(cells):
                skipped.add(line)
            continue
        if layout.width and "".join(cells[layout.width :]).strip():
            raise InputError(
                f"{name}, line {line}: there are more cells than headings; "
                f"put quotes round a cell that holds {layout.delimiter!r}"
            )
        cell = cells[layout.clicks] if layout.clicks is not None and layout.clicks < len(cells) else "0"
        if (clicks := parse_count(cell, layout.decimal)) is None:
            raise InputError(
                f"{name}, line {line}: {shorten(cell, 40)!r} is no number of clicks; write it like 1234"
            )
        yield ListedUrl(url, clicks, "", line)


def _decimal_mark(cells: Iterable[str]) -> str | None:
    """The mark that some cell of a column can only be using for a fraction."""
    for cell in cells:
        text = _IGNORED.sub("", cell)
        if not _GROUPED.fullmatch(text) and (match := re.fullmatch(r"[\d.,]*([.,])\d+", text)):
            return match[1]
    return None


def parse_count(cell: str, decimal: str | None = None) -> float | None:
    """None for what is no count. Clicks are whole, so 1.234 is a thousand and more unless `decimal` says."""
    if cell.isdecimal() and len(cell) < 16:
        return int(cell)
    text = _IGNORED.sub("", cell).lower()
    if text in _ZERO:
        return 0
    if not (match := _NUMBER.fullmatch(text)):
        return None
    scale = 10 ** int(match["power"]) if match["power"] else _UNITS[match["unit"]]
    whole, fraction = match["digits"], ""
    grouped = _GROUPED.fullmatch(whole)
    if (not grouped or grouped[1] == decimal or match["power"]) and (parts := _FRACTION.fullmatch(whole)):
        whole, mark, fraction = parts.groups()
        if mark in whole or not (whole or fraction):
            return None
    if not re.fullmatch(r"\d*", whole) and not _GROUPED.fullmatch(whole):
        return None
    number = round(float(f"{re.sub('[.,]', '', whole)}.{fraction}") * scale, 6)
    return int(number) if number.is_integer() else number
