"""What sites served, and what it meant."""

from itertools import islice
from typing import Annotated

from fastapi import APIRouter, Depends, Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import PlainTextResponse
from pydantic import BaseModel, ConfigDict, ValidationError

from watcher.app.files import UrlVerdict
from watcher.app.history import MAX_CRAWLERS
from watcher.app.reports import Asked
from watcher.archive.matrix import MatrixRow, Total
from watcher.archive.refs import parse_unit
from watcher.archive.search import Match
from watcher.archive.transitions import Transition
from watcher.errors import InputError
from watcher.lint.remark import Remark
from watcher.model.activity import Activity
from watcher.model.comparison import Comparison
from watcher.model.fetched import Outcome
from watcher.model.history import ChangeSummary, Span, Version
from watcher.web import downloads
from watcher.web.api.answers import OnlySite, Paging, Tags, answer, gives, gives_page, with_caveats
from watcher.web.context import Application, Origin, given_site, given_tags
from watcher.web.roles import for_viewers

Ref = Annotated[str, Query(description="A version number, a date or time, an age such as `7d`, or `latest`.")]
Agents = Annotated[
    list[str] | None, Query(max_length=MAX_CRAWLERS, description="A crawler's name. Repeatable.")
]
Purposes = Annotated[list[str] | None, Query(description="Such as `ai` or `search`. Repeatable.")]
Since = Annotated[str, Query(description="From the start of this date or time, or from an age such as `7d`.")]
Until = Annotated[str, Query(description="Up to the end of this date or time, or up to an age.")]

_FILE_AS_BODY = {"requestBody": {"required": True, "content": {"text/plain": {"schema": {"type": "string"}}}}}

router = APIRouter(prefix="/api/v1", tags=["archive"])


class _PostedText(BaseModel):
    model_config = ConfigDict(extra="forbid")

    file: str


@router.get("/sites/{site}/history", responses=gives_page(Span))
@for_viewers
def get_history(app: Application, origin: Origin, paging: Paging) -> Response:
    """Like `watcher history`: versions with their approvals, outages and gaps, oldest first."""
    return paging.cut(app.history.timeline(origin).with_gaps())


@router.get("/sites/{site}/activity", responses=gives_page(Activity))
@for_viewers
def get_activity(app: Application, origin: Origin, paging: Paging) -> Response:
    """Lists who approved, acknowledged, muted and edited, newest first."""
    found = app.history.activity(origin, paging.window)
    return paging.page(found.items, found.total)


@router.get("/sites/{site}/file", response_class=PlainTextResponse)
@for_viewers
def get_file(app: Application, origin: Origin, at: Ref = "latest") -> Response:
    """Like `watcher show`: the stored bytes, exactly."""
    found = app.history.version(origin, at)
    return with_caveats(downloads.stored_body(found.site, found.version), [found.caveat])


@router.get("/sites/{site}/diff", responses=gives(Comparison))
@for_viewers
def get_diff(app: Application, origin: Origin, old: Ref = "", new: Ref = "latest") -> Response:
    """Like `watcher diff`. Without `old`, from the version just before the new one."""
    change = app.history.change(origin, old or None, new)
    return answer(change.comparison, caveats=change.caveats)


@router.get("/sites/{site}/test", responses=gives_page(UrlVerdict))
@for_viewers
def test_url(
    app: Application,
    origin: Origin,
    paging: Paging,
    url: Annotated[str, Query(description="An address or a path.")],
    agent: Agents = None,
    at: Ref = "latest",
) -> Response:
    """Like `watcher test SITE@REF URL`. Without `agent`, for the critical crawlers."""
    found, verdicts = app.history.try_url(origin, url, agent or (), at)
    return paging.cut(verdicts, [found.caveat])


@router.get("/sites/{site}/lint", responses=gives_page(Remark))
@for_viewers
def get_remarks(app: Application, origin: Origin, paging: Paging, at: Ref = "latest") -> Response:
    """Like `watcher lint SITE@REF`: worst first."""
    found, remarks = app.history.lint(origin, at)
    return paging.cut(remarks, [found.caveat])


@router.post("/sites/{site}/compare", responses=gives(Comparison), openapi_extra=_FILE_AS_BODY)
@for_viewers
async def compare_file(request: Request, app: Application, origin: Origin, at: Ref = "latest") -> Response:
    """Like `watcher compare SITE@REF FILE`. The body is the file itself, or JSON with its text as `file`."""
    posted = Version(0, app.clock(), Outcome.OK, await _posted_file(request))
    stored = await run_in_threadpool(app.history.version, origin, at)
    _, comparison = await run_in_threadpool(app.history.compare, origin, stored.version, posted)
    return answer(comparison, caveats=[stored.caveat])


@router.get("/changes", responses=gives_page(ChangeSummary))
@for_viewers
def list_changes(
    app: Application, paging: Paging, tag: Tags = None, site: OnlySite = "", since: Since = ""
) -> Response:
    """The versions that changed something for a crawler, newest first."""
    found = app.history.changes(given_site(site), given_tags(*tag or ()), paging.window, since=since or None)
    return paging.page(found.items, found.total)


@router.get("/search", responses=gives_page(Match))
@for_viewers
def search(
    app: Application,
    paging: Paging,
    q: Annotated[str, Query(description="A rule or an agent, or a part of one.")],
    exact: Annotated[bool, Query(description="`q` is a whole line or a whole value.")] = False,
    tag: Tags = None,
    site: OnlySite = "",
    agent: Agents = None,
    by_name: Annotated[bool, Query(description="With `agent`, leave out the group for `*`.")] = False,
) -> Response:
    """Like `watcher search`: which sites ever had a line, and when."""
    found, _ = app.history.search(q, *_sites(site, tag), exact=exact, agents=agent or (), by_name=by_name)
    return paging.cut(found)


class _ReportQuery:
    def __init__(
        self,
        app: Application,
        tag: Tags = None,
        site: OnlySite = "",
        agent: Agents = None,
        purpose: Purposes = None,
        at: Annotated[str, Query(description="A date, a time or an age. By default, now.")] = "",
        since: Since = "",
        until: Until = "",
        by: Annotated[str, Query(description="Read the end of each `day`, `week`, `month` or `year`.")] = "",
        last_known: Annotated[bool, Query(description="In a gap or outage, the last rules stand.")] = False,
    ) -> None:
        self.reports, self.sites = app.reports, _sites(site, tag)
        self.asked = Asked(
            agents=agent or (),
            purposes=purpose or (),
            at=at or None,
            since=since or None,
            until=until or None,
            by=parse_unit(by) if by else None,
            last_known=last_known,
        )


ReportQuery = Annotated[_ReportQuery, Depends()]


@router.get("/report", responses=gives_page(MatrixRow))
@for_viewers
def get_report(query: ReportQuery, paging: Paging) -> Response:
    """Like the `rows` of `watcher report`: each site's answer to each crawler, at one moment or over time."""
    found = query.reports.access(*query.sites, window=paging.window, **query.asked)
    return paging.page(found.rows(), found.total)


@router.get("/report/totals", responses=gives_page(Total))
@for_viewers
def get_totals(query: ReportQuery, paging: Paging) -> Response:
    """Like the `totals` of `watcher report`: by moment, then by crawler."""
    found, _ = query.reports.totals(*query.sites, **query.asked)
    shown = islice(found.totals(), paging.offset, paging.offset + paging.limit)
    return paging.page(shown, len(found.moments) * len(found.crawlers), [found.caveat])


@router.get("/transitions", responses=gives_page(Transition))
@for_viewers
def list_transitions(
    app: Application,
    paging: Paging,
    tag: Tags = None,
    site: OnlySite = "",
    agent: Agents = None,
    purpose: Purposes = None,
    since: Since = "",
    until: Until = "",
    to: Annotated[str, Query(description="Only those to `open`, `partly_blocked` or `blocked`.")] = "",
    by_name: Annotated[bool, Query(description="Only those whose new version names the crawler.")] = False,
) -> Response:
    """Like `watcher report --changes`: each change of a crawler's access, oldest first."""
    found = app.reports.transitions(
        *_sites(site, tag),
        agents=agent or (),
        purposes=purpose or (),
        since=since or None,
        until=until or None,
        to=to or None,
        by_name=by_name,
    )
    return paging.cut(found.transitions)


async def _posted_file(request: Request) -> bytes:
    media, body = request.headers.get("content-type", "").lower(), await request.body()
    if media.startswith("multipart/"):
        raise InputError("the body is a form; send the file itself, as with curl --data-binary @FILE")
    try:
        return _PostedText.model_validate_json(body).file.encode() if "json" in media else body
    except ValidationError:
        raise InputError('the body is not JSON like {"file": "..."}; send that, or the file itself') from None


def _sites(site: str, tags: list[str] | None) -> tuple[list[str], tuple[str, ...]]:
    return list(filter(None, [given_site(site)])), given_tags(*tags or ())
