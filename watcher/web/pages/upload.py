"""Uploading a watchlist: its preview, the choice of its columns, and the confirmation."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from io import BytesIO
from itertools import islice
from typing import Annotated, Any, Literal

from fastapi import APIRouter, File, Form, Request, Response, UploadFile

from watcher.app.application import App
from watcher.decoding import EncodingError, assumption
from watcher.errors import InputError, WatcherError
from watcher.text import shorten
from watcher.watchlist import cells
from watcher.watchlist.layout import FIELDS, IGNORE, FileColumn, parse_choices
from watcher.watchlist.outcome import Imported, OutdatedError, Shown
from watcher.watchlist.reading import BadRow, BadRowsError, read_columns
from watcher.web import downloads, guard, upload_report
from watcher.web.context import CHECKED_ON_UPLOAD, Application, Context, Here
from watcher.web.failures import message_of, status_of
from watcher.web.paging import PageNumber, Pagination
from watcher.web.rendering import render
from watcher.web.roles import for_editors
from watcher.web.upload_report import Figures
from watcher.web.uploads import ExpiredError, Uploads

BAD_ROWS_SHOWN = 1000
SITES_A_PAGE = 200

Text = Annotated[str, Form()]

router = APIRouter()


@dataclass(frozen=True, slots=True)
class UploadForm:
    tags: str = ""
    encoding: str = ""
    skip_invalid: bool = False
    choices: tuple[str, ...] = ()
    name: str = ""  # of the file that is kept
    columns: tuple[FileColumn, ...] = ()
    most_mib: int = guard.MAX_UPLOAD_BYTES // guard.MIB
    fields: tuple[str, ...] = (IGNORE, *FIELDS)


@dataclass(frozen=True, slots=True)
class _Outcome:
    """Of one try with a file. It is kept beside that file and the pages of its changes."""

    form: UploadForm
    figures: Figures | None = None
    bad_rows: tuple[BadRow, ...] = ()
    shown: Shown | None = None  # if it can be confirmed
    error: str = ""
    status: int = 200


@router.post("/import")
@for_editors
def upload(
    request: Request,
    context: Here,
    app: Application,
    file: Annotated[UploadFile | None, File()] = None,
    preview: Text = "",
    column: Annotated[list[str] | None, Form()] = None,
    tags: Text = "",
    skip_invalid: Annotated[bool, Form()] = False,
    encoding: Text = "",
) -> Response:
    """It only previews. A new file takes the place of the one that is kept."""
    form = UploadForm(tags, encoding.strip(), skip_invalid)
    try:
        if file and (file.filename or file.size):
            data, name = file.file.read(), shorten(file.filename or "the upload", 80)
        elif preview and (data := _kept(request, app, preview, "file")) is not None:
            name = _kept(request, app, preview, "outcome").form.name
        else:
            raise InputError("no file came with the form; choose one")
        form = replace(form, name=name, choices=tuple(column or ()))
        return _page(request, app, _try(request, context, app, form, data))
    except WatcherError as error:
        return _without_file(request, form, error)


@router.post("/import/confirm")
@for_editors
def confirm(request: Request, context: Here, app: Application, preview: Text = "") -> Response:
    """It takes nothing but the preview's key, so it can do nothing that was not shown."""
    try:
        before: _Outcome = _kept(request, app, preview, "outcome")
        if not before.shown:
            raise ExpiredError
        data, outdated = _kept(request, app, preview, "file"), ""
        try:
            key = _try(request, context, app, before.form, data, before.shown)
        except OutdatedError as error:
            key, outdated = _try(request, context, app, before.form, data), str(error)
        _uploads(request).drop(preview)
        return _page(request, app, key, outdated=outdated)
    except WatcherError as error:
        return _without_file(request, UploadForm(), error)


@router.get("/import")
@for_editors
def upload_page(
    request: Request,
    context: Here,
    app: Application,
    preview: str = "",
    page: PageNumber = 1,
    download: Literal["", "changes", "bad_rows"] = "",
) -> Response:
    """The further pages and the downloads of a preview, or of what was imported."""
    if not preview:
        return _without_file(request, UploadForm(tags=context.tag))
    try:
        outcome: _Outcome = _kept(request, app, preview, "outcome")
        if download == "bad_rows":
            return downloads.csv_file("bad-rows.csv", upload_report.bad_row_lines(outcome.bad_rows))
        if download == "changes":
            numbers = range(1, _pages(outcome).last + 1)
            changes = (each for at in numbers for each in _kept(request, app, preview, f"page {at}") or ())
            # Read whole: the preview may expire while a stream is under way.
            return downloads.csv_file("changes.csv", list(upload_report.change_lines(changes)))
        return _page(request, app, preview, page)
    except ExpiredError as error:
        return _without_file(request, UploadForm(), error)


def _try(
    request: Request,
    context: Context,
    app: App,
    form: UploadForm,
    data: bytes,
    confirmed: Shown | None = None,
) -> str:
    """Previews the file, or imports what is `confirmed`. Gives the key under which the outcome is kept."""
    imported = None
    try:
        with context.checking():
            imported, _ = app.watchlists.import_list(
                BytesIO(data),
                form.name,
                {"tags": [form.tags]},
                encoding=form.encoding or None,
                columns=form.choices,
                skip_invalid=form.skip_invalid,
                preview=not confirmed,
                confirmed=confirmed,
                most_checked=CHECKED_ON_UPLOAD,
            )
    except OutdatedError:
        raise
    except WatcherError as error:
        rows = tuple(error.rows) if isinstance(error, BadRowsError) else ()
        outcome = _Outcome(_with_columns(form, data), None, rows, None, _explained(error), status_of(error))
    else:
        figures = upload_report.figures_of(imported, _encoding_notes(imported.assumed_encoding))
        if confirmed:
            outcome = _Outcome(UploadForm(), figures, imported.bad_rows)
        else:
            outcome = _Outcome(_with_columns(form, data), figures, imported.bad_rows, imported.shown)
    return _uploads(request).keep(app.user, app.clock(), _parts(outcome, data, imported))


def _parts(outcome: _Outcome, data: bytes, imported: Imported | None) -> Iterator[tuple[str, object]]:
    yield "outcome", outcome
    if outcome.form.name:
        yield "file", data
    if imported:
        changes = upload_report.site_changes(imported)
        for number in range(1, _pages(outcome).last + 1):
            yield f"page {number}", list(islice(changes, SITES_A_PAGE))


def _pages(outcome: _Outcome, asked: int = 1) -> Pagination:
    return Pagination(asked, SITES_A_PAGE, outcome.figures.changed if outcome.figures else 0)


def _uploads(request: Request) -> Uploads:
    uploads: Uploads = request.app.state.uploads
    return uploads


def _kept(request: Request, app: App, key: str, part: str) -> Any:
    return _uploads(request).part(key, app.user, app.clock(), part)


def _page(request: Request, app: App, key: str, number: int = 1, outdated: str = "") -> Response:
    outcome: _Outcome = _kept(request, app, key, "outcome")
    page = _pages(outcome, number)
    return render(
        request,
        "upload.html",
        status=409 if outdated else outcome.status,
        upload=outcome.form,
        preview=key,
        figures=outcome.figures,
        error=outcome.error,
        outdated=outdated,
        bad_rows=outcome.bad_rows,
        most=BAD_ROWS_SHOWN,
        page=page,
        changes=_kept(request, app, key, f"page {page.number}"),
        shown=cells.shown,
    )


def _without_file(request: Request, form: UploadForm, error: WatcherError | None = None) -> Response:
    return render(
        request,
        "upload.html",
        status=status_of(error) if error else 200,
        upload=replace(form, name=""),
        figures=None,
        error=error and message_of(error),
        outdated="",
        bad_rows=(),
    )


def _with_columns(form: UploadForm, data: bytes) -> UploadForm:
    try:
        parsed = parse_choices(form.choices)
        columns = read_columns(BytesIO(data), form.name, form.encoding or None, parsed)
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
