"""Turns a user's file into entries, and names the rows that give none."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import lru_cache
from tempfile import SpooledTemporaryFile
from typing import IO, Any, NamedTuple

from watcher.decoding import Decoder
from watcher.errors import InputError, unreadable
from watcher.model.options import Kind, ParseContext, bounded, parse_single_tags
from watcher.model.progress import Progress, no_progress
from watcher.model.sites import OPTIONS, SiteOptions
from watcher.readers.tables import Sheet, TableRow, sheets_of
from watcher.spreadsheet import plain_cell
from watcher.store.scratch import ScratchDict, scratch_database, scratch_failed
from watcher.text import plural
from watcher.watchlist import cells
from watcher.watchlist.cells import LISTS
from watcher.watchlist.layout import ColumnChoice, FileColumn, WatchlistLayout, columns_in, find_layout
from watcher.watchlist.sites import crawler_name

_ROWS_IN_MESSAGE = 10
Admit = Callable[[str, Mapping[str, Any]], None]

_BLANK = {name: option.default for name, option in OPTIONS.items()} | {
    "paused": False,
    "variants": False,
    cells.OWNERS: {},
}

_BUILT_IN = ParseContext("", crawler_name)

MAX_BYTES = 100 << 20

_STEP_BYTES = 1 << 16
_IN_MEMORY_BYTES = 1 << 20


class BadRow(NamedTuple):
    row: int
    message: str
    site: str | None = None  # None when it is the site that cannot be read

    def __str__(self) -> str:
        return f"row {self.row}: {self.message}"


class BadRowsError(InputError):
    def __init__(self, name: str, rows: Sequence[BadRow], assumed_encoding: str | None) -> None:
        self.rows, self.assumed_encoding = rows, assumed_encoding
        self.summary = f"{name} has {plural(len(rows), 'bad row')}, so nothing was imported"
        more = f" | and {len(rows) - _ROWS_IN_MESSAGE:,} more" if len(rows) > _ROWS_IN_MESSAGE else ""
        super().__init__(f"{self.summary}: {' | '.join(map(str, rows[:_ROWS_IN_MESSAGE]))}{more}")


@dataclass
class ParsedWatchlist:
    name: str  # for messages
    columns: tuple[str, ...]
    options: ScratchDict  # by origin, then by column; without empty cells
    defaults: dict[str, Any]  # by column, what stands for an empty cell
    assumed_encoding: str | None
    bad_rows: list[BadRow] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    elsewhere: dict[str, str] = field(default_factory=dict)  # by origin, the unread sheet that names it

    def entries(self) -> Iterator[tuple[SiteOptions, bool]]:
        """Each with whether it is paused."""
        for origin, given in self.options.items():
            values = self.defaults | ({"deep": True} if given.get("probe_as") else {}) | given
            paused = values.pop("paused", False)
            values.pop("variants", None)
            owners = values.pop(cells.OWNERS, {})
            yield SiteOptions(origin, values, owners), paused


@contextmanager
def read_watchlist(
    stream: IO[bytes],
    name: str,
    fill: Mapping[str, Any],
    *,
    encoding: str | None = None,
    choices: Sequence[ColumnChoice] = (),
    other_sheets: bool = False,
    context: ParseContext = _BUILT_IN,
    admit: Admit = lambda *_: None,
    progress: Progress = no_progress,
) -> Iterator[ParsedWatchlist]:
    """`fill` is for what the file leaves out. `other_sheets` finds the sites on a workbook's other sheets.

    `admit` raises an InputError for a site and its options that are to make a bad row.
    """
    decoder = Decoder(name, encoding)
    with scratch_database() as database:
        with _copies_of(stream, name) as (file, scratch), sheets_of(file, scratch, name, decoder) as sheets:
            layout = find_layout([sheet for sheet in sheets if sheet.visible], name, choices)
            watchlist = ParsedWatchlist(
                name,
                tuple(layout.columns),
                ScratchDict(database),
                {column: _BLANK[column] for column in layout.columns if column != "site"} | dict(fill),
                decoder.assumed,
                notes=list(layout.notes),
            )
            _RowReader(layout, watchlist, context, admit).read(progress)
            if other_sheets:
                watchlist.elsewhere = _named_on(
                    sheet for sheet in sheets if sheet.title != layout.sheet.title
                )
        yield watchlist


def read_columns(
    stream: IO[bytes], name: str, encoding: str | None, choices: Sequence[ColumnChoice]
) -> list[FileColumn]:
    """With the choices if the file can be read by them, and otherwise as it would be read without."""
    decoder = Decoder(name, encoding)
    with _copies_of(stream, name) as (file, scratch), sheets_of(file, scratch, name, decoder) as sheets:
        visible = [sheet for sheet in sheets if sheet.visible]
        with suppress(InputError):
            return columns_in(find_layout(visible, name, choices))
        return columns_in(find_layout(visible, name))


def _named_on(sheets: Iterable[Sheet]) -> dict[str, str]:
    named: dict[str, str] = {}
    for sheet in sheets:
        for cell in (cell for row in sheet.rows() for cell in row.cells if cell):
            with suppress(InputError):
                named.setdefault(cells.read_site(cell), sheet.title or "")
    return named


class _RowReader:
    def __init__(
        self, layout: WatchlistLayout, watchlist: ParsedWatchlist, context: ParseContext, admit: Admit
    ) -> None:
        self._admit = admit
        self._layout = layout
        self._watchlist = watchlist
        self._options = watchlist.options
        self._repeats = self._first_repeat = 0
        # Columns repeat a few values, which are then read once.
        self._read = lru_cache(8192)(
            lambda column, cell, origin: cells.read(column, cell, context._replace(origin=origin))
        )

    def read(self, progress: Progress) -> None:
        sheet = self._layout.sheet
        for count, row in enumerate(sheet.rows()):
            self._take(row)
            if count % 1000 == 0:
                progress(row.number, sheet.length)
        if self._repeats:
            self._watchlist.notes.append(
                f"{plural(self._repeats, 'row')} repeated a site and had to be merged, "
                f"starting with row {self._first_repeat}."
            )

    def _take(self, row: TableRow) -> None:
        origin = None
        try:
            if self._is_not_data(row):
                return
            origin = cells.read_site(row.cell(self._layout.site_column))
            given = self._values(row, origin)
            self._admit(origin, given)
            if origin in self._options:
                given = _merged(self._options[origin], given)
                self._repeats += 1
                self._first_repeat = self._first_repeat or row.number
            self._options[origin] = given
        except InputError as error:
            message = str(error)
            if not (origin or self._layout.header or self._options or self._watchlist.bad_rows):
                message += " (in a header, call the column `site`, or choose it as the column of sites)"
            self._watchlist.bad_rows.append(BadRow(row.number, message, origin))

    def _is_not_data(self, row: TableRow) -> bool:
        """A title, a header or a comment."""
        layout = self._layout
        cell = row.cell(layout.site_column)
        if layout.header and row.number <= layout.header.number:
            return not cells.is_site(cell)
        if not (layout.header or self._options or cell or any(row.cells[1:]) or row.cells[0].isdigit()):
            return not cells.is_site(row.cells[0])  # a title above a top list
        if cell.startswith("#") or row.cells[0].startswith(("#", "```")):
            return not cells.is_site(cell)
        return "." not in cell and layout.repeats_header(row)

    def _values(self, row: TableRow, origin: str) -> dict[str, Any]:
        layout = self._layout
        if layout.header and row.number < layout.header.number:
            raise InputError("this site stands above the header; move it below, or delete the row")
        could_shift = layout.header and layout.sheet.title is None and len(layout.columns) > 1
        if layout.header and could_shift and any(row.cells[len(layout.header.cells) :]):
            raise InputError("it has more cells than the header; put quotes around a cell that holds a list")
        given, faults = {}, []
        for column, indexes in layout.columns.items():
            if column == "site":
                continue
            cell = "\n".join(plain_cell(text) for index in indexes if (text := row.cell(index)))
            try:
                if column == "tags" and layout.of_names:
                    names = (plain_cell(row.cell(index)) for index in layout.of_names)
                    parse_single_tags(names, "give the column the heading 'tags'")
                if cell:
                    of_site = column in OPTIONS and OPTIONS[column].kind is Kind.PATHS
                    given[column] = self._read(column, cell, origin if of_site else "")
            except InputError as error:
                faults.append(f"{column}: {error}")
        if faults:
            raise InputError(". Also ".join(faults))
        return given


def _merged(earlier: dict[str, Any], later: dict[str, Any]) -> dict[str, Any]:
    """Lists add up, and of other values the later counts."""
    merged = earlier | later
    for column in earlier.keys() & later.keys() & set(LISTS):
        values = earlier[column] + later[column]
        merged[column] = bounded(sorted(values) if column == "tags" else values, column)
    return merged


def refuse_if_large(size: int, name: str) -> None:
    if size > MAX_BYTES:
        raise InputError(f"{name} is larger than the limit of {MAX_BYTES >> 20} MiB; import it in parts")


@contextmanager
def _copies_of(stream: IO[bytes], name: str) -> Iterator[tuple[IO[bytes], IO[str]]]:
    """The bytes, which are read several times and may come from a pipe; and an empty file for their text."""
    try:
        with (
            SpooledTemporaryFile(_IN_MEMORY_BYTES) as file,
            SpooledTemporaryFile(_IN_MEMORY_BYTES, "w+", encoding="utf-8", newline="\n") as text,
        ):
            while block := _read(stream, name):
                refuse_if_large(file.tell() + len(block), name)
                file.write(block)
            file.seek(0)
            yield file, text
    except OSError as error:
        raise scratch_failed(error.strerror) from None


def _read(stream: IO[bytes], name: str) -> bytes:
    try:
        return stream.read(_STEP_BYTES)
    except OSError as error:
        raise unreadable(name, error) from None
