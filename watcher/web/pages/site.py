"""A site: how it stands, its history, one version of its file, and the URL tester."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime, timedelta, tzinfo
from typing import Annotated, Any

from fastapi import APIRouter, Query, Request, Response

from watcher.app.application import App
from watcher.app.base import Window
from watcher.app.history import MAX_CRAWLERS, ArchivedVersion, Timeline
from watcher.archive import chart
from watcher.archive.periods import SitePeriods
from watcher.archive.timeline import described
from watcher.archive.transitions import AccessHistory
from watcher.errors import InputError, WatcherError
from watcher.lint.remark import Remark
from watcher.model.history import GAP
from watcher.robots.access import Access
from watcher.robots.crawlers import catalogue
from watcher.robots.lines import SIZE_LIMIT
from watcher.web import access_notes, downloads, listing, site_form
from watcher.web.context import Application, Origin
from watcher.web.failures import message_of
from watcher.web.paging import PageNumber, Pagination, window_of
from watcher.web.rendering import render
from watcher.web.roles import for_viewers

RECENT_SPANS = 200
LINES_ON_SITE_PAGE = 200
LINES_PER_PAGE = 1000
HISTORY_PAGE_SIZE = 50

_HISTORY_SHOWN = 5
_INCIDENTS_SHOWN = 5
_ACTIVITY_SHOWN = 10
_NO_ACCESS = AccessHistory((), ())

Agents = Annotated[list[str] | None, Query(max_length=MAX_CRAWLERS)]

router = APIRouter(prefix="/sites/{site}")


@router.get("")
@for_viewers
def site_page(
    request: Request,
    app: Application,
    origin: Origin,
    days: Annotated[int | None, Query(ge=0, le=36_500)] = None,
    edit: bool = False,
) -> Response:
    known, now = catalogue(app.settings.policy), app.clock()
    status, history = app.sites.status(origin), app.history.timeline(origin, RECENT_SPANS + 1)
    # A long history is read whole only when a period is asked for.
    is_cut = days is None and len(history.spans) > RECENT_SPANS
    past = app.history.periods(origin, history.spans[2].first_seen if is_cut else None)
    access = _access(app, origin) if Access.BLOCKED in status.access.values() or not is_cut else _NO_ACCESS
    end = status.history_ends or now
    return render(
        request,
        "site.html",
        site=status.site,
        site_status=status,
        acknowledged=status.acknowledged,
        critical={
            each.name: status.access[each.name] for each in known.critical if each.name in status.access
        },
        edit=edit,
        can_send=bool(app.settings.smtp or app.settings.channels),
        families=access_notes.families(status.access, access.blocked(), app.settings.policy),
        notes=access_notes.notes_on_blocks(access),
        timeline=_timeline(past, end - timedelta(days=days) if days else None, status.history_ends, app.zone),
        incidents=past.incidents[::-1][:_INCIDENTS_SHOWN],
        repairs=past.repairs,
        all_incidents=len(past.incidents),
        days=None if is_cut else days or 0,
        is_cut=is_cut,
        rows=list(described(history.with_gaps()))[::-1][:_HISTORY_SHOWN],
        versions=history.versions,
        awaited=history.awaited,
        approved_until=_approved_until(history, past, app.clock()),
        file=status.version
        and _file(*app.history.lint(origin, str(status.version.number)), 1, LINES_ON_SITE_PAGE),
        mutes=status.mutes,
        activity=app.history.activity(origin, Window(_ACTIVITY_SHOWN)),
        crawlers=[each.name for each in known],
        default_every=app.settings.watch.every,
        fields=site_form.fields_of(status.site),
        unreachable=app.sites.unreachable(status.site.notify) if status.site.notify else (),
    )


def _approved_until(history: Timeline, past: SitePeriods, now: datetime) -> datetime | None:
    """While a block lasts as intended, the end of its latest approval."""
    if not any(each.intended and each.lasts for each in past.incidents):
        return None
    ends = [
        each.until for span in history.spans for each in span.approvals if each.until and each.until > now
    ]
    return ends[-1] if ends else None


@router.get("/history")
@for_viewers
def history_page(
    request: Request, app: Application, origin: Origin, agent: Agents = None, page: PageNumber = 1
) -> Response:
    history = app.history.timeline(origin)
    ends = app.history.ends([origin]).get(origin)
    rows = list(described(history.with_gaps(None if ends else app.clock())))[::-1]
    agents = [name for name in agent or () if name.strip()]
    access = app.history.access(origin, agents) if agents else _access(app, origin)
    only = access.crawlers if agents else ()
    moves = [(run.first, steps) for run, steps in access.steps() if only][::-1]
    past = app.history.periods(origin)
    incidents = () if only else past.incidents[::-1]
    shown = Pagination(page, HISTORY_PAGE_SIZE, len(moves) if only else max(len(rows), len(incidents)))
    moves = moves[shown.offset : shown.stop]
    numbers = list(dict.fromkeys(span.version for span in reversed(history.spans) if span.version))
    return render(
        request,
        "history.html",
        site=history.site,
        rows=rows[shown.offset : shown.stop],
        incidents=incidents[shown.offset : shown.stop],
        all_incidents=len(incidents),
        only=only,
        moves=moves,
        rules=app.history.deciding_rules(origin, [mark.number for mark, _ in moves], agents),
        notes=access_notes.notes_on_blocks(access),
        history_ends=ends,
        crawlers=[each.name for each in catalogue(app.settings.policy)],
        repairs=past.repairs,
        page=shown,
        latest=numbers[:2],
    )


@router.get("/activity")
@for_viewers
def activity_page(request: Request, app: Application, origin: Origin, page: PageNumber = 1) -> Response:
    found = app.history.activity(origin, window_of(page, HISTORY_PAGE_SIZE))
    return render(
        request,
        "site_activity.html",
        site=app.history.timeline(origin, 1).site,
        activity=found.items,
        page=Pagination(page, HISTORY_PAGE_SIZE, found.total),
    )


@router.get("/versions/{ref}")
@for_viewers
def version_page(
    request: Request, app: Application, origin: Origin, ref: str, line: PageNumber = 1, page: PageNumber = 1
) -> Response:
    found, remarks = app.history.lint(origin, ref)
    file = _file(found, remarks, page if line == 1 else (line - 1) // LINES_PER_PAGE + 1, LINES_PER_PAGE)
    return render(
        request,
        "version.html",
        site=found.site,
        version=found.version,
        place=app.history.place(origin, found.version.number),
        caveat=found.caveat,
        file=file,
    )


@router.get("/versions/{ref}/download")
@for_viewers
def download(app: Application, origin: Origin, ref: str) -> Response:
    found = app.history.version(origin, ref)
    return downloads.stored_body(found.site, found.version)


@router.get("/test")
@for_viewers
def tester(
    request: Request,
    app: Application,
    origin: Origin,
    url: str = "",
    agent: Agents = None,
    at: str = "",
) -> Response:
    site, agents = app.history.timeline(origin, 1).site, [name for name in agent or () if name.strip()]
    tested = verdicts = error = None
    try:
        if url.strip():
            tested, verdicts = app.history.try_url(origin, url, agents, at)
    except InputError as mistake:
        error = message_of(mistake)
    return render(
        request,
        "tester.html",
        status=400 if error else 200,
        site=site,
        tested=tested,
        verdicts=verdicts,
        error=error,
        asked={"url": url, "agent": ", ".join(agents), "at": at},
        crawlers=[each.name for each in catalogue(app.settings.policy)],
    )


def _timeline(
    past: SitePeriods, since: datetime | None, until: datetime | None, zone: tzinfo
) -> chart.TimelineChart | None:
    if not past.periods:
        return None
    if until and past.periods[-1].span.outcome == GAP:  # the time since the history ended
        past = replace(past, periods=past.periods[:-1])
    start = past.periods[0].start
    return chart.timeline(past, max(start, since or start), until or past.periods[-1].end, zone)


def _access(app: App, origin: str) -> AccessHistory:
    """Empty if an old version is damaged, which must not hide the rest of the page."""
    try:
        return app.history.access(origin)
    except WatcherError:
        return _NO_ACCESS


def _file(found: ArchivedVersion, remarks: Sequence[Remark], number: int, size: int) -> dict[str, Any]:
    version = found.version
    raw = listing.lines_of(version.body)
    page = Pagination(number, size, len(raw))

    return {
        "version": version,
        "page": page,
        "lines": [listing.shown(index + 1, raw[index]) for index in range(page.offset, page.stop)],
        "remarks": remarks,
        "remarks_at": listing.by_line(remarks),
        "elsewhere": [each for each in remarks if not page.offset < each.line <= page.stop],
        "past_limit": len(version.body) > SIZE_LIMIT,
    }
