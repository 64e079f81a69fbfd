"""Turns a user's file into entries, and names the rows that give none."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, NamedTuple

from watcher.errors import InputError
from watcher.model.policy import DEFAULT_POLICY, Policy
from watcher.model.report import Expect
from watcher.model.sites import Entry
from watcher.spreadsheet import plain_cell
from watcher.text import plural
from watcher.watchlist import cells, fields
from watcher.watchlist.layout import LISTS, Layout, cell_at, find_layout
from watcher.watchlist.sheets import Row, Sheet, sheets_of

Progress = Callable[[int, int | None], None]

_BLANK = {"every": 0, "expect": Expect.OPEN, "deep": False, "paused": False} | dict.fromkeys(LISTS, ())


class BadRow(NamedTuple):
    row: int
    message: str
    site: str | None = None  # None when it is the site that cannot be read

    def __str__(self) -> str:
        return f"row {self.row}: {self.message}"


@dataclass(frozen=True, slots=True)
class Fill:
    """For empty cells and missing columns."""

    every_seconds: int | None = None
    tags: tuple[str, ...] | None = None
    expect: Expect | None = None


@dataclass
class Listing:
    columns: tuple[str, ...]
    entries: dict[str, Entry] = field(default_factory=dict)  # by origin
    paused: set[str] = field(default_factory=set)
    bad_rows: list[BadRow] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    elsewhere: dict[str, str] = field(default_factory=dict)  # by origin, the unread sheet that names it


def read_watchlist(
    data: bytes,
    name: str,
    fill: Fill,
    *,
    other_sheets: bool = False,
    policy: Policy = DEFAULT_POLICY,
    user_agent: fields.UserAgents | None = None,
    progress: Progress = lambda done, total: None,
) -> Listing:
    """`other_sheets` also finds which sites the rest of a workbook names."""
    with sheets_of(data, name) as sheets:
        layout = find_layout([sheet for sheet in sheets if sheet.in_view], name)
        reader = _Reader(layout, policy, user_agent)
        for count, row in enumerate(layout.sheet.rows()):
            reader.take(row)
            if count % 1000 == 0:
                progress(row.number, layout.sheet.length)
        listing = reader.finish(fill)
        if other_sheets:
            listing.elsewhere = _named_on(sheet for sheet in sheets if sheet.title != layout.sheet.title)
    return listing


def _named_on(sheets: Iterable[Sheet]) -> dict[str, str]:
    named: dict[str, str] = {}
    for sheet in sheets:
        for cell in (cell for row in sheet.rows() for cell in row.cells if cell):
            with suppress(InputError):
                named.setdefault(cells.read_site(cell), sheet.title or "")
    return named


class _Reader:
    def __init__(self, layout: Layout, policy: Policy, user_agent: fields.UserAgents | None) -> None:
        self._layout = layout
        self._listing = Listing(tuple(layout.columns), notes=list(layout.notes))
        self._said: dict[str, dict[str, Any]] = {}  # by origin, then by column; without empty cells
        self._repeats: list[int] = []
        readers: dict[str, Callable[[str], Any]] = {
            "every": fields.parse_every,
            "tags": lambda cell: fields.parse_tags([cell]),
            "expect": cells.read_expect,
            "notify": lambda cell: fields.parse_notify([cell]),
            "deep": cells.read_flag,
            "probe_as": lambda cell: fields.parse_probe_as([cell], policy, user_agent),
            "paused": cells.read_flag,
        }
        # Columns repeat a few values, which are then read and held once.
        self._readers = {column: lru_cache(1024)(read) for column, read in readers.items()}

    def take(self, row: Row) -> None:
        origin = None
        try:
            if self._is_aside(row):
                return
            origin = cells.read_site(cell_at(row, self._layout.site_column))
            said = self._values(row, origin)
            if origin in self._said:
                said = _merged(self._said[origin], said)
                self._repeats.append(row.number)
            self._said[origin] = said
        except InputError as error:
            message = str(error)
            if not (origin or self._layout.header or self._said or self._listing.bad_rows):
                message += " (in a header, call the column `site`)"
            self._listing.bad_rows.append(BadRow(row.number, message, origin))

    def _is_aside(self, row: Row) -> bool:
        """A title, a header or a comment."""
        layout = self._layout
        cell = cell_at(row, layout.site_column)
        if layout.header and row.number <= layout.header.number:
            return not cells.is_site(cell)
        if not (layout.header or self._said or cell or any(row.cells[1:]) or row.cells[0].isdigit()):
            return not cells.is_site(row.cells[0])  # a title above a top list
        if cell.startswith("#") or row.cells[0].startswith("#"):
            return not cells.is_site(cell)
        return "." not in cell and layout.repeats_header(row)

    def _values(self, row: Row, origin: str) -> dict[str, Any]:
        layout = self._layout
        if layout.header and row.number < layout.header.number:
            raise InputError("this site stands above the header; move it below, or delete the row")
        could_shift = layout.header and layout.sheet.title is None and len(layout.columns) > 1
        if layout.header and could_shift and any(row.cells[len(layout.header.cells) :]):
            raise InputError("it has more cells than the header; put quotes around a cell that holds a list")
        said, faults = {}, []
        for column, indexes in layout.columns.items():
            if column == "site":
                continue
            cell = "\n".join(plain_cell(text) for index in indexes if (text := cell_at(row, index)))
            try:
                if cell:
                    read = self._readers.get(column)
                    said[column] = read(cell) if read else cells.read_key_urls(cell, origin)
            except InputError as error:
                faults.append(f"{column}: {error}")
        if faults:
            raise InputError(". Also ".join(faults))
        return said

    def finish(self, fill: Fill) -> Listing:
        listing = self._listing
        given = {"every": fill.every_seconds, "tags": fill.tags, "expect": fill.expect}
        unsaid: dict[str, Any] = {column: _BLANK[column] for column in listing.columns if column != "site"}
        unsaid |= {column: value for column, value in given.items() if value is not None}
        for origin in list(self._said):
            said = self._said.pop(origin)
            values: dict[str, Any] = unsaid | ({"deep": True} if said.get("probe_as") else {}) | said
            if values.pop("paused", False):
                listing.paused.add(origin)
            listing.entries[origin] = Entry(origin, values.pop("every", None), **values)
        if self._repeats:
            listing.notes.append(
                f"{plural(len(self._repeats), 'row')} repeated a site and had to be merged, "
                f"starting with row {self._repeats[0]}."
            )
        return listing


def _merged(earlier: dict[str, Any], later: dict[str, Any]) -> dict[str, Any]:
    """Lists add up, and of other values the later counts."""
    merged = earlier | later
    for column in earlier.keys() & later.keys() & set(LISTS):
        values = earlier[column] + later[column]
        merged[column] = fields.bounded(sorted(values) if column == "tags" else values, column)
    return merged
