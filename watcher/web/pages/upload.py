"""Uploading a watchlist: its preview, the choice of its columns, and its bad rows."""

import base64
from contextlib import suppress
from dataclasses import dataclass, replace
from io import BytesIO
from typing import Annotated, Literal

from fastapi import APIRouter, File, Form, Request, Response, UploadFile

from watcher.decoding import EncodingError, assumption
from watcher.errors import InputError, WatcherError
from watcher.spreadsheet import csv_line
from watcher.text import shorten
from watcher.watchlist import cells
from watcher.watchlist.layout import FIELDS, IGNORE, FileColumn, parse_choices
from watcher.watchlist.reading import BadRow, BadRowsError, read_columns
from watcher.web import downloads, guard
from watcher.web.context import CHECKED_ON_UPLOAD, Application, Here
from watcher.web.failures import message_of, status_of
from watcher.web.rendering import render
from watcher.web.roles import for_editors

BAD_ROWS_SHOWN = 1000
SITES_SHOWN = 200

# No browser can fill in a file, so the page carries it, in base64 and in fields of a size that forms take.
_CARRIED_BYTES = guard.MAX_UPLOAD_BYTES * 5 // 8
_PIECE_BYTES = 3 << 17

Text = Annotated[str, Form()]
Texts = Annotated[list[str] | None, Form()]
Ticked = Annotated[bool, Form()]

router = APIRouter()


@dataclass(frozen=True, slots=True)
class UploadForm:
    tags: str = ""
    encoding: str = ""
    dry_run: bool = False
    skip_invalid: bool = False
    name: str = ""
    pieces: tuple[str, ...] = ()  # of the file that was sent before
    columns: tuple[FileColumn, ...] = ()
    most_mib: int = guard.MAX_UPLOAD_BYTES // guard.MIB
    fields: tuple[str, ...] = (IGNORE, *FIELDS)


@router.post("/import")
@for_editors
def upload(
    request: Request,
    context: Here,
    app: Application,
    file: Annotated[UploadFile | None, File()] = None,
    piece: Texts = None,
    name: Text = "",
    column: Texts = None,
    tags: Text = "",
    dry_run: Ticked = False,
    skip_invalid: Ticked = False,
    encoding: Text = "",
    step: Annotated[Literal["", "confirm", "bad_rows"], Form()] = "",
) -> Response:
    """Every answer has the form again, as it was filled in."""
    form, choices = UploadForm(tags, encoding.strip(), dry_run, skip_invalid), column or []
    data, imported, error, rows = b"", None, None, tuple[BadRow, ...]()
    try:
        data, name = _chosen_file(file, piece or [], name)
        with context.checking():
            imported, _ = app.watchlists.import_list(
                BytesIO(data),
                name,
                {"tags": [tags]},
                encoding=form.encoding or None,
                columns=choices,
                dry_run=step == "bad_rows" or (dry_run and step != "confirm"),
                skip_invalid=skip_invalid,
                most_named=SITES_SHOWN,
                most_checked=CHECKED_ON_UPLOAD,
            )
        imported = replace(imported, notes=(*imported.notes, *_encoding_notes(imported.assumed_encoding)))
        rows = imported.bad_rows
    except WatcherError as raised:
        error, rows = raised, tuple(raised.rows) if isinstance(raised, BadRowsError) else ()
    if step == "bad_rows" and rows:
        table = [("row", "site", "problem"), *((str(row.row), row.site or "", row.message) for row in rows)]
        return downloads.csv_file("bad-rows.csv", map(csv_line, table))
    if data and (not imported or imported.dry_run or rows):
        form = _with_file(form, data, name, choices)
    return render(
        request,
        "upload.html",
        status=status_of(error) if error else 200,
        upload=form,
        imported=imported,
        error=error and _explained(error),
        bad_rows=rows,
        most=BAD_ROWS_SHOWN,
        shown=cells.shown,
    )


def _chosen_file(file: UploadFile | None, pieces: list[str], name: str) -> tuple[bytes, str]:
    """A new file takes the place of the one that the page carries."""
    if file and (file.filename or file.size):
        return file.file.read(), shorten(file.filename or "the upload", 80)
    if pieces:
        with suppress(ValueError):
            return b"".join(map(base64.b64decode, pieces)), shorten(name or "the upload", 80)
    raise InputError("no file came with the form; choose one")


def _with_file(form: UploadForm, data: bytes, name: str, choices: list[str]) -> UploadForm:
    if len(data) <= _CARRIED_BYTES:
        pieces = (data[at : at + _PIECE_BYTES] for at in range(0, len(data), _PIECE_BYTES))
        form = replace(form, name=name, pieces=tuple(base64.b64encode(each).decode() for each in pieces))
    try:
        parsed = parse_choices(choices)
        columns = read_columns(BytesIO(data), name, form.encoding or None, parsed)
    except WatcherError:  # the page tells it already
        return form
    # Also choices by which the file cannot be read stay as they were made.
    chosen = dict(parsed)
    return replace(
        form, columns=tuple(each._replace(field=chosen.get(each.heading, each.field)) for each in columns)
    )


def _explained(error: WatcherError) -> str:
    if isinstance(error, BadRowsError):
        return ". ".join([error.summary, *_encoding_notes(error.assumed_encoding)]).removesuffix(".")
    if isinstance(error, EncodingError):
        return f"{error.cause}; save it as UTF-8, or fill in its encoding, such as {error.example}"
    return message_of(error)


def _encoding_notes(assumed: str | None) -> list[str]:
    return [assumption("the file", assumed, "in the form")] if assumed else []
