"""Finds the table in a file: its separator or sheet, its header, and what each column holds."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import islice, takewhile
from typing import NamedTuple

from watcher.errors import InputError
from watcher.model.options import Kind, ParseContext
from watcher.model.sites import OPTIONS
from watcher.readers.tables import MAX_COLUMNS, Sheet, TableRow
from watcher.text import listing, nearest, shorten
from watcher.watchlist import cells
from watcher.watchlist.cells import LISTS

SAMPLE_ROWS = 100

# The likeliest first.
_NAMES = {
    "site": "site origin url website domain host hostname domainname homepage webaddress address property",
    **{name: f"{name.replace('_', '').removesuffix('s')} {each.headings}" for name, each in OPTIONS.items()},
    "paused": "paused",
    "variants": "variant",
    cells.OWNERS: "notifyowner",
}
FIELDS = tuple(_NAMES)
IGNORE = "ignore"
_COLUMN_OF = {name: column for column, names in _NAMES.items() for name in names.split()}
_SITE_NAMES = _NAMES["site"].split()
_SITE_WORD = re.compile(r"(?<![a-z])(?:(?:web)?site|url|domain|host(?:name)?)s?(?![a-z])")


class ColumnChoice(NamedTuple):
    """A user's word on what one of their columns holds."""

    heading: str  # or its place, as in `#3`
    field: str  # or IGNORE


class FileColumn(NamedTuple):
    """A column, for a user to choose its field."""

    heading: str  # as a choice names it
    examples: tuple[str, ...]
    field: str  # as it is read now


@dataclass(frozen=True, slots=True)
class WatchlistLayout:
    sheet: Sheet
    columns: dict[str, list[int]]  # only a list can be spread over several
    header: TableRow | None
    sites: int  # how many rows of the sample have one
    notes: list[str] = field(default_factory=list)
    of_names: tuple[int, ...] = ()  # columns such as `Client` that were chosen for tags: a cell is one tag

    @property
    def site_column(self) -> int:
        return self.columns["site"][0]

    def repeats_header(self, row: TableRow) -> bool:
        """As in files that were joined together."""
        cell = row.cell(self.site_column)
        if not (self.header and cell):
            return False
        return column_named(cell) == "site" or cell == self.header.cell(self.site_column)


def column_named(heading: str) -> str | None:
    name = _plain(heading)
    return _COLUMN_OF.get(name) or _COLUMN_OF.get(name.removesuffix("s"))


def _plain(heading: str) -> str:
    """`Key URLs (optional)` and `key_urls` are one name, and so are `Tag 1` and `Tag 2`."""
    return re.sub(r"\([^()]*\)|[\W\d_]", "", heading[:100].lower())


def parse_choices(typed: Iterable[str]) -> list[ColumnChoice]:
    """Each is written like `Client=tags`."""
    choices = []
    for text in typed:
        heading, _, wanted = (part.strip() for part in text.rpartition("="))
        if not heading:
            raise InputError(
                f"{shorten(text, 60)!r} names no column and its field; write it like Client=tags"
            )
        if not (known := IGNORE if wanted.lower() == IGNORE else column_named(wanted)):
            guess = nearest(wanted, FIELDS) if wanted else None
            step = f"did you mean {guess}?" if guess else f"after the = write {', '.join(FIELDS)} or {IGNORE}"
            if not guess and wanted and heading in FIELDS:
                step = f"your column comes first, as in {shorten(wanted, 60)}={heading}"
            raise InputError(f"{shorten(wanted, 60)!r} is no field of a site; {step}")
        choices.append(ColumnChoice(heading, known))
    return choices


def find_layout(sheets: Sequence[Sheet], name: str, choices: Sequence[ColumnChoice] = ()) -> WatchlistLayout:
    samples = [(sheet, _sample(sheet)) for sheet in sheets]
    found = [
        (layout, sample)
        for sheet, sample in samples
        if (layout := _with_header(sheet, sample) or _without_header(sheet, sample))
    ]
    if not found:
        if not any(row for sheet in sheets for row in islice(sheet.rows(), 1)):
            raise InputError(f"{name} is empty; list one site in each row")
        raise InputError(
            f"no column of sites was found in {name}; list one site in each row, under the header `site`"
        )
    ranked = sorted(found, key=lambda each: _fit(*each), reverse=True)
    layout = _as_chosen(ranked, choices, name) if choices else ranked[0][0]
    if others := [
        repr(title) for each, _ in found if each.sites and (title := each.sheet.title) != layout.sheet.title
    ]:
        layout.notes.append(f"Only the sheet {layout.sheet.title!r} was read, not {listing(others)}.")
    return layout


def columns_in(layout: WatchlistLayout) -> list[FileColumn]:
    """Those that are not empty."""
    sample = _sample(layout.sheet)
    header = _likely_header(layout, sample) or TableRow(0, [])
    rows = [row for row in sample if row.number > header.number]
    field_at = {index: name for name, indexes in layout.columns.items() for index in indexes}
    columns = []
    for index in range(max(len(row.cells) for row in sample)):
        heading = header.cell(index)
        examples = tuple(dict.fromkeys(filter(None, (row.cell(index) for row in rows))))[:3]
        if heading or examples:
            usable = heading.isprintable() and len(heading) < 100 and _places(heading, header) == [index]
            name = heading if usable else f"#{index + 1}"
            columns.append(FileColumn(name, examples, field_at.get(index, IGNORE)))
    return columns


def _likely_header(layout: WatchlistLayout, sample: list[TableRow]) -> TableRow | None:
    """Also one with no heading that we know: the last row above the sites that spans them."""
    if layout.header:
        return layout.header
    above = [*takewhile(lambda row: not cells.is_site(row.cell(layout.site_column)), sample)]
    first = sample[len(above)] if sample[len(above) :] else TableRow(0, [])
    for row in reversed(above):
        if len(row.cells) >= len(first.cells) and row.cell(layout.site_column)[:1] not in ("", "#", "`"):
            return row
    return None


def _places(heading: str, header: TableRow | None) -> list[int]:
    def folded(text: str) -> str:
        return " ".join(unicodedata.normalize("NFC", text).casefold().split())

    if numbered := re.fullmatch(r"#([1-9][0-9]{0,2})", heading):
        return [int(numbered[1]) - 1]
    headings = header.cells if header else []
    return [index for index, cell in enumerate(headings) if cell and folded(cell) == folded(heading)]


def _as_chosen(
    ranked: Sequence[tuple[WatchlistLayout, list[TableRow]]], choices: Sequence[ColumnChoice], name: str
) -> WatchlistLayout:
    """The best way to read the file in which it has every column that is to be read."""
    errors = []
    for layout, sample in ranked:
        header, width = _likely_header(layout, sample), max(len(row.cells) for row in sample)
        places = {each: [at for at in _places(each.heading, header) if at < width] for each in choices}
        if missing := [each.heading for each in choices if not places[each] and each.field != IGNORE]:
            headings = [shorten(cell, 40) for cell in header.cells if cell] if header else []
            step = f"its headings are {listing([*map(repr, headings)], 12)}"
            if guess := nearest(missing[0], headings):
                step = f"did you mean {guess!r}?"
            elif not headings:
                step = f"it has no header, so name a column by its place, from #1 to #{width}"
            errors.append(InputError(f"{name} has no column {shorten(missing[0], 60)!r}; {step}"))
            continue
        named = any(at and not _places(each.heading, None) for each, at in places.items())
        return _with_choices(layout, header if named else layout.header, places)
    raise errors[0]


def _with_choices(
    layout: WatchlistLayout, header: TableRow | None, places: dict[ColumnChoice, list[int]]
) -> WatchlistLayout:
    """A choice adds to the columns of a list, and replaces the column of any other field."""
    columns: dict[str, list[int]] = {}
    for choice, indexes in places.items():
        if indexes and choice.field != IGNORE:
            columns[choice.field] = sorted({*columns.get(choice.field, ()), *indexes})
    for name, indexes in columns.items():
        if len(indexes) > 1 and name not in LISTS:
            both = listing([f"#{index + 1}" for index in indexes])
            raise InputError(f"the columns {both} are chosen for {name}, which takes one; keep one")
    chosen = {index for indexes in places.values() for index in indexes}
    found = _named_in(header) | {"site": [layout.site_column]} if header else layout.columns
    for name, indexes in found.items():
        if (free := [index for index in indexes if index not in chosen]) and (
            name in LISTS or name not in columns
        ):
            columns[name] = sorted([*columns.get(name, ()), *free])
    if "site" not in columns:
        raise InputError("no column is left for the sites; choose the one that holds them, as in URL=site")
    notes = _header_notes(header, columns, chosen) if header else []
    of_names = tuple(index for index in columns.get("tags", ()) if index not in found.get("tags", ()))
    return replace(layout, columns=columns, header=header, notes=notes, of_names=of_names)


def _sample(sheet: Sheet) -> list[TableRow]:
    rows = []
    with suppress(InputError):  # it is raised again if this is the way to read the file
        for row in islice(sheet.rows(), SAMPLE_ROWS):
            rows.append(TableRow(row.number, [cell[:4096] for cell in row.cells[:MAX_COLUMNS]]))
    return rows


def _fit(layout: WatchlistLayout, sample: list[TableRow]) -> tuple[int, ...]:
    """How well a separator explains a text, or how likely a sheet is to be the watchlist."""
    if layout.sheet.title is not None:
        return layout.sites > 0, bool(layout.header)
    named = len(layout.columns) - 1 if layout.header else 0
    return named, layout.sites, len(layout.columns), sum(len(row.cells) > 1 for row in sample)


def _with_header(sheet: Sheet, sample: list[TableRow]) -> WatchlistLayout | None:
    candidates = list(_headers(sheet, sample))
    if not candidates:
        return None
    # Under `Site` there may be names, and the addresses under `URL`.
    most = max(layout.sites for _, layout in candidates)
    layout = max(candidates, key=lambda each: (each[1].sites * 2 > most, each[0]))[1]
    return replace(layout, notes=_header_notes(layout.header, layout.columns, set()) if layout.header else [])


def _header_notes(header: TableRow, columns: dict[str, list[int]], chosen: set[int]) -> list[str]:
    notes, (site,) = [], columns["site"]
    if site not in chosen and not column_named(header.cell(site)):
        notes.append(f"{shorten(header.cell(site), 40)!r} was taken for the header of the sites.")
    used = chosen.union(*columns.values())
    if unused := [repr(shorten(text, 40)) for at, text in enumerate(header.cells) if text and at not in used]:
        notes.append(f"Columns that were not read: {listing(unused, 8)}.")
    return notes


def _named_in(row: TableRow) -> dict[str, list[int]]:
    """The columns that it would head, but for the site's."""
    columns: dict[str, list[int]] = {}
    for index, column in enumerate(map(column_named, row.cells)):
        if column and column != "site" and (column in LISTS or column not in columns):
            columns.setdefault(column, []).append(index)
    return columns


def _headers(sheet: Sheet, sample: list[TableRow]) -> Iterator[tuple[tuple[int, ...], WatchlistLayout]]:
    """Each cell that could head the sites, with its merit."""
    with_sites = [{index for index, cell in enumerate(row.cells) if cells.is_site(cell)} for row in sample]
    first_site = next((place for place, found in enumerate(with_sites) if found), len(sample))
    for place, row in enumerate(sample):
        named, others = [column_named(cell) for cell in row.cells], _named_in(row)
        if with_sites[place] and not others:
            continue
        # Titles come before the header, and its repetitions after the first site.
        nearness = place if place < first_site else -place
        for index, heading in enumerate(row.cells):
            sites = sum(index in found for found in with_sites[place + 1 :]) if heading else 0
            if exact := named[index] == "site" and index not in with_sites[place]:
                plain = _plain(heading)
                rank = _SITE_NAMES.index(plain if plain in _SITE_NAMES else plain[:-1])
            elif sites and place < first_site and not named[index] and _SITE_WORD.search(heading.lower()):
                rank = 0
            else:
                continue
            merit = (len(others), exact, nearness, -rank, sites, -index)
            yield merit, WatchlistLayout(sheet, {"site": [index], **others}, row, sites)


def _without_header(sheet: Sheet, sample: list[TableRow]) -> WatchlistLayout | None:
    counts = Counter(index for row in sample for index, cell in enumerate(row.cells) if cells.is_site(cell))
    if not counts:
        return None
    if len(sample) == 1 and len(counts) == sum(map(bool, sample[0].cells)) > 1:
        # One line of sites, with separators between them.
        rows = [TableRow(row.number, [cell]) for row in sheet.rows() for cell in row.cells if cell]
        return WatchlistLayout(replace(sheet, rows=lambda: iter(rows)), {"site": [0]}, None, len(counts))
    first = min(index for index, count in counts.items() if count * 2 > max(counts.values()))
    sample = [row for row in sample if cells.is_site(row.cell(first))]
    width = max(index + 1 for row in sample for index, cell in enumerate(row.cells) if cell)
    columns = {"site": [first]}
    # What follows the site is read in the order of an export, for as long as it looks like one.
    for index, column in zip(range(first + 1, width), cells.COLUMNS[1:], strict=False):
        filled = [cell for row in sample if (cell := row.cell(index))]
        if filled and sum(_fits(column, cell) for cell in filled) * 2 < len(filled):
            break
        columns[column] = [index]
    layout = WatchlistLayout(sheet, columns, None, counts[first])
    if width > first + 1:
        rest = ", and the rest was not read" if width > first + len(columns) else ""
        layout.notes.append(f"There is no header, so each row was read as: {', '.join(columns)}{rest}.")
    return layout


def _fits(column: str, cell: str) -> bool:
    if column in OPTIONS and OPTIONS[column].kind is Kind.PATHS:
        return "/" in cell
    try:
        cells.read(column, cell, ParseContext("", str))
    except InputError:
        return False
    return True
