"""A site: how it stands, its history, one version of its file, and the URL tester."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from datetime import timedelta
from typing import Annotated, Any, NamedTuple

from fastapi import APIRouter, Query, Request, Response

from watcher.archive import reading
from watcher.archive.timeline import with_gaps
from watcher.errors import InputError
from watcher.lint.linter import lint
from watcher.model.fetched import Outcome
from watcher.model.history import Version
from watcher.model.policy import Policy, Purpose
from watcher.model.sites import Site
from watcher.robots.access import Access
from watcher.robots.crawlers import catalogue
from watcher.robots.lines import SIZE_LIMIT
from watcher.store import history, mutes, overview
from watcher.watchlist.standing import standing_of
from watcher.web import charts, downloads, listing, verdicts
from watcher.web.context import Context, Here
from watcher.web.lookups import Archived
from watcher.web.paging import Page, PageNumber
from watcher.web.rendering import render

TIMELINE_SPANS = 100
LINES_ON_SITE_PAGE = 200
LINES_PER_PAGE = 1000
HISTORY_PAGE_SIZE = 50

_HISTORY_SHOWN = 5
_PURPOSES = (Purpose.SEARCH, Purpose.AI_TRAINING, Purpose.AI_SEARCH, Purpose.AI_USER)

router = APIRouter(prefix="/sites/{site}")


class Family(NamedTuple):
    """The crawlers of one purpose."""

    purpose: Purpose
    members: list[tuple[str, Access]]
    counts: Counter[Access]


@router.get("")
def site_page(
    request: Request, context: Here, site: Archived, days: Annotated[int, Query(ge=0, le=36_500)] = 0
) -> Response:
    policy, now = context.settings.policy, context.clock()
    standing = standing_of(context.database, site, policy)
    with context.database.reading() as connection:
        spans = history.spans_of(connection, site.id, last=TIMELINE_SPANS + 1)
        versions, _ = history.extent(connection, site.id)
        acknowledged = overview.acknowledged(connection, [each.id for each in standing.conditions])
    drawn, since = spans[-TIMELINE_SPANS:], now - timedelta(days=days) if days else None
    return render(
        request,
        "site.html",
        site=site,
        standing=standing,
        acknowledged=acknowledged,
        critical=[each.name for each in catalogue(policy).critical if each.name in standing.access],
        families=_families(standing.access, policy),
        timeline=charts.timeline(drawn, now, since),
        timeline_is_cut=len(spans) > len(drawn) and not (since and since >= drawn[0].first_seen),
        days=days,
        spans=list(with_gaps(spans[-_HISTORY_SHOWN:]))[::-1][:_HISTORY_SHOWN],
        versions=versions,
        file=standing.version and _file(context, site, standing.version, 1, LINES_ON_SITE_PAGE),
        mutes=mutes_of(context, site),
        crawlers=_crawler_names(context),
        default_every=context.settings.watch.every,
    )


@router.get("/history")
def history_page(request: Request, context: Here, site: Archived, page: PageNumber = 1) -> Response:
    spans = reading.timeline(context.database, site.origin)[::-1]
    shown = Page(page, HISTORY_PAGE_SIZE, len(spans))
    numbers = list(dict.fromkeys(span.version for span in spans if span.version))
    return render(
        request,
        "history.html",
        site=site,
        spans=spans[shown.offset : shown.stop],
        page=shown,
        latest=numbers[:2],
    )


@router.get("/versions/{ref}")
def version_page(
    request: Request, context: Here, site: Archived, ref: str, line: PageNumber = 1, page: PageNumber = 1
) -> Response:
    version = reading.version_at(context.database, site.origin, ref, context.clock())
    number = page if line == 1 else (line - 1) // LINES_PER_PAGE + 1
    return render(
        request,
        "version.html",
        site=site,
        version=version,
        caveat=reading.caveat(context.database, site.origin, ref, context.clock()),
        file=_file(context, site, version, number, LINES_PER_PAGE),
    )


@router.get("/versions/{ref}/download")
def download(context: Here, site: Archived, ref: str) -> Response:
    return downloads.stored_body(
        site, reading.version_at(context.database, site.origin, ref, context.clock())
    )


@router.get("/test")
def tester(
    request: Request,
    context: Here,
    site: Archived,
    url: str = "",
    agent: Annotated[list[str] | None, Query()] = None,
    at: str = "",
) -> Response:
    tested = error = None
    agents = [name for name in agent or () if name.strip()]
    try:
        tested = verdicts.try_url(context, site, url, agents, at) if url.strip() else None
    except InputError as mistake:
        error = str(mistake)
    return render(
        request,
        "tester.html",
        status=400 if error else 200,
        site=site,
        tested=tested,
        error=error,
        asked={"url": url, "agent": agents[0] if len(agents) == 1 else "", "at": at},
        crawlers=_crawler_names(context),
    )


def mutes_of(context: Context, site: Site) -> list[mutes.Mute]:
    with context.database.reading() as connection:
        active = mutes.active(connection, context.clock())
    return [each for each in active if each.site_id == site.id or each.tag in site.tags]


def _crawler_names(context: Context) -> list[str]:
    return [crawler.name for crawler in catalogue(context.settings.policy)]


def _families(access: Mapping[str, Access], policy: Policy) -> list[Family]:
    members = defaultdict(list)
    for crawler in catalogue(policy):
        if crawler.name in access:
            members[crawler.purpose].append((crawler.name, access[crawler.name]))
    return [
        Family(purpose, members[purpose], Counter(has for _, has in members[purpose]))
        for purpose in dict.fromkeys((*_PURPOSES, *Purpose))
        if members[purpose]
    ]


def _file(context: Context, site: Site, version: Version, number: int, size: int) -> dict[str, Any]:
    raw = listing.lines_of(version.body)
    page = Page(number, size, len(raw))
    present = version.outcome == Outcome.OK
    remarks = lint(version.body, policy=context.settings.policy, site=site.origin) if present else ()
    return {
        "version": version,
        "page": page,
        "lines": [listing.shown(index + 1, raw[index]) for index in range(page.offset, page.stop)],
        "remarks": remarks,
        "remarks_at": listing.by_line(remarks),
        "elsewhere": [each for each in remarks if not page.offset < each.line <= page.stop],
        "past_limit": len(version.body) > SIZE_LIMIT,
    }
