"""The watchlist."""

from io import BytesIO
from typing import Annotated, Any

from fastapi import APIRouter, Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import PlainTextResponse
from pydantic import BaseModel, ConfigDict, Field, create_model

from watcher.app.fix import SiteFix
from watcher.app.site_listing import ListedSite, SiteStatus
from watcher.app.sites import AddedSite
from watcher.decoding import EncodingError
from watcher.errors import InputError
from watcher.model.alerts import ApprovalResult
from watcher.model.checks import CheckResult
from watcher.model.sites import OPTIONS
from watcher.watchlist.outcome import Imported
from watcher.web import downloads
from watcher.web.api.answers import NOTE, STRICT, Paging, Tags, answer, gives, gives_page
from watcher.web.context import CHECKED_ON_UPLOAD, Application, Here, Origin, check_one, given_tags
from watcher.web.roles import for_editors, for_viewers

_FILE_AS_BODY = {"requestBody": {"required": True, "content": {"text/csv": {"schema": {"type": "string"}}}}}
_OPTIONS: dict[str, Any] = {
    name: (each.typed_as | None, Field(None, description=each.help)) for name, each in OPTIONS.items()
}

SiteBody: Any = create_model(
    "SiteOptions",
    __doc__="A site to watch. What is left out stays as it is, or takes its default for a new site.",
    __config__=STRICT | ConfigDict(json_schema_extra={"examples": [{"site": "example.com"}]}),
    site=(str, Field(description="A host name, or the address of any of its pages.")),
    **_OPTIONS,
)


class ApprovalRequest(BaseModel):
    """Of the latest version, unless it names another or holds a file."""

    model_config = STRICT

    version: int | str = Field("latest", description="A version number, a date or time, an age, or `latest`.")
    file: str | None = Field(None, description="The text of a file to approve ahead of its release.")
    alert: int | None = Field(None, description="Take only the problems of this alert.")
    duration: str | None = Field(None, description="End it after this time, such as `2d`.")
    note: str | None = Field(None, description=NOTE)


KeepAiBlocks = Annotated[bool, Query(description="Mend all but a new block of AI crawlers.")]

router = APIRouter(prefix="/api/v1", tags=["sites"])


@router.get("/sites", responses=gives_page(ListedSite))
@for_viewers
def list_sites(
    app: Application,
    paging: Paging,
    tag: Tags = None,
    problems: Annotated[bool, Query(description="Only sites with an open alert.")] = False,
    q: Annotated[str, Query(description="Part of the site's name.")] = "",
    removed: Annotated[
        bool, Query(alias="all", description="Also the sites of which only the history is kept.")
    ] = False,
) -> Response:
    """Like `watcher list`: by name, or with `problems` worst first."""
    found = app.sites.listed(
        given_tags(*tag or ()), problems=problems, text=q, removed=removed, window=paging.window
    )
    return paging.page(found.items, found.total)


@router.post("/sites", responses=gives(AddedSite, 200, 201))
@for_editors
def add_site(
    context: Here,
    app: Application,
    body: SiteBody,
    fetch: Annotated[bool, Query(description="False leaves the first check for later.")] = True,
) -> Response:
    """Like `watcher add`: 201 for a new site, 200 for one that was updated."""
    with context.checking():
        (added,), _ = app.sites.add([body.site], body.model_dump(exclude={"site"}), fetch=fetch)
    return answer(added, 201 if added.change == "added" else 200)


@router.get("/sites/{site}", responses=gives(SiteStatus))
@for_viewers
def get_site(app: Application, origin: Origin) -> Response:
    """A site, with what each crawler may do there."""
    return answer(app.sites.status(origin))


@router.delete("/sites/{site}", status_code=204)
@for_editors
def remove_site(app: Application, origin: Origin) -> None:
    """Like `watcher remove`. The history is kept."""
    app.sites.remove([origin])


@router.post("/sites/{site}/check", responses=gives(CheckResult))
@for_editors
def check_site(context: Here, app: Application, origin: Origin) -> Response:
    """Like `watcher check SITE`. It answers when the check is stored and its alerts have been tried."""
    return answer(check_one(context, app, origin))


@router.post("/sites/{site}/approve", responses=gives(ApprovalResult))
@for_editors
def approve_site(
    context: Here, app: Application, origin: Origin, body: ApprovalRequest | None = None
) -> Response:
    """Like `watcher approve`: the change was intended, so the alerts that it caused are resolved."""
    body = body or ApprovalRequest.model_construct()
    file = None if body.file is None else body.file.encode()
    with context.checking():
        return answer(
            app.alerts.approve(
                [(origin, str(body.version))],
                note=body.note,
                file=file,
                alert_id=body.alert,
                duration=body.duration,
            )[0]
        )


@router.get("/sites/{site}/fix", responses=gives(SiteFix))
@for_viewers
def get_fix(app: Application, origin: Origin, keep_ai_blocks: KeepAiBlocks = False) -> Response:
    """Like `watcher fix`: the smallest edit that ends the site's problems, and what else must change."""
    return answer(app.alerts.fix(origin, keep_ai_blocks=keep_ai_blocks))


@router.get("/sites/{site}/fix/file", response_class=PlainTextResponse)
@for_viewers
def get_fixed_file(app: Application, origin: Origin, keep_ai_blocks: KeepAiBlocks = False) -> Response:
    """Like `watcher fix --output`: the bytes of the fixed file; 404 where no edit can help."""
    return downloads.fixed_body(app.alerts.fix(origin, keep_ai_blocks=keep_ai_blocks))


@router.post("/sites/{site}/pause", responses=gives(SiteStatus))
@for_editors
def pause_site(app: Application, origin: Origin) -> Response:
    """Like `watcher pause`."""
    app.sites.pause([origin])
    return answer(app.sites.status(origin))


@router.post("/sites/{site}/resume", responses=gives(SiteStatus))
@for_editors
def resume_site(app: Application, origin: Origin) -> Response:
    """Like `watcher resume`."""
    app.sites.resume([origin])
    return answer(app.sites.status(origin))


@router.post("/import", responses=gives(Imported), openapi_extra=_FILE_AS_BODY)
@for_editors
async def import_sites(
    request: Request,
    context: Here,
    app: Application,
    tag: Annotated[list[str] | None, Query(description="For the rows that have no tags.")] = None,
    column: Annotated[
        list[str] | None, Query(description="What a column holds, as in `Client=tags`.")
    ] = None,
    dry_run: Annotated[bool, Query(description="Only tell what would change.")] = False,
    skip_invalid: Annotated[
        bool, Query(description="Import the good rows of a file that has bad ones.")
    ] = False,
    encoding: Annotated[str, Query(description="Of a text that is not Unicode, such as windows-1250.")] = "",
) -> Response:
    """Like `watcher import`. The body is the file itself: CSV, an .xlsx workbook or a plain list."""
    if request.headers.get("content-type", "").startswith("multipart/"):
        raise InputError("the body is a form; send the file itself, as with curl --data-binary @FILE")
    body = BytesIO(await request.body())

    def upload() -> Imported:
        with context.checking():
            return app.watchlists.import_list(
                body,
                "the body",
                {"tags": tag},
                encoding=encoding.strip() or None,
                columns=column or (),
                dry_run=dry_run,
                skip_invalid=skip_invalid,
                most_checked=CHECKED_ON_UPLOAD,
            )[0]

    try:
        return answer(await run_in_threadpool(upload))
    except EncodingError as error:
        raise InputError(f"{error.cause}; name its encoding, as in ?encoding={error.example}") from None
