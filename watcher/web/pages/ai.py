"""AI access: the site-by-crawler matrix, and its trend."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import timedelta
from typing import Literal, NamedTuple

from fastapi import APIRouter, Request, Response

from watcher.archive import report
from watcher.archive.periods import Step, moments_between
from watcher.archive.purposes import parse_purpose
from watcher.archive.report import Matrix, Total
from watcher.model.policy import Purpose
from watcher.robots.crawlers import Crawler
from watcher.store import overview
from watcher.store.sites import Filter
from watcher.watchlist import sites
from watcher.web import charts, downloads, lookups
from watcher.web.context import Context, Here
from watcher.web.paging import Page, PageNumber
from watcher.web.rendering import render

PAGE_SIZE = 50
TREND_SITES = 500

Period = Literal["90d", "1y", "5y"]
_PERIODS = {"90d": (90, Step.DAY), "1y": (365, Step.WEEK), "5y": (1826, Step.MONTH)}
_PURPOSES = parse_purpose("ai")

router = APIRouter()


class Series(NamedTuple):
    name: str
    curve: charts.Curve


@router.get("/ai")
def ai_page(
    request: Request, context: Here, tag: str = "", period: Period = "90d", page: PageNumber = 1
) -> Response:
    tags, crawlers, now = lookups.known_tags(context, [tag]), _crawlers(context), context.clock()
    with context.database.reading() as connection:
        shown = Page(page, PAGE_SIZE, overview.tally(connection, tags).sites)
    listed = sites.listed(context.database, Filter(tags), limit=shown.size, offset=shown.offset)
    trend = _trend(context, tags, period)
    totals: dict[str, list[Total]] = defaultdict(list)
    for total in trend.totals():
        totals[total.crawler.name].append(total)
    return render(
        request,
        "ai.html",
        rows=list(report.matrix(context.database, listed, crawlers, [now]).rows()),
        families=[
            (each, found) for each in _PURPOSES if (found := [c for c in crawlers if c.purpose == each])
        ],
        crawlers=crawlers,
        latest={name: over_time[-1] for name, over_time in totals.items()},
        sparks={name: charts.curve([each.blocked_share for each in found]) for name, found in totals.items()},
        series=list(_by_purpose(trend)),
        ticks=charts.ticks(trend.moments[0], trend.moments[-1]),
        trend_sites=len(trend.sites),
        page=shown,
        period=period,
        tags=tags,
        offered_tags=lookups.offered_tags(context, tags),
    )


@router.get("/ai/matrix.csv")
def matrix_csv(context: Here, tag: str = "") -> Response:
    listed = sites.listed(context.database, Filter(lookups.known_tags(context, [tag])))
    found = report.matrix(context.database, listed, _crawlers(context), [context.clock()])
    return downloads.csv_file("ai-access.csv", report.csv_lines(found))


@router.get("/ai/trend.csv")
def trend_csv(context: Here, tag: str = "", period: Period = "90d") -> Response:
    found = _trend(context, lookups.known_tags(context, [tag]), period)
    return downloads.csv_file("ai-access-trend.csv", report.totals_csv_lines(found))


def _crawlers(context: Context) -> list[Crawler]:
    """Without the names that robots.txt does not hold back, or holds back only by name."""
    chosen = report.choose_crawlers(context.settings.policy, purposes=_PURPOSES)
    return [each for each in chosen if each.obeys_star and not each.ignores_robots]


def _trend(context: Context, tags: tuple[str, ...], period: Period) -> Matrix:
    (days, step), now = _PERIODS[period], context.clock()
    moments = moments_between(now - timedelta(days=days), now, step)
    listed = sites.listed(context.database, Filter(tags), limit=TREND_SITES)
    return report.matrix(context.database, listed, _crawlers(context), moments)


def _by_purpose(trend: Matrix) -> Iterator[Series]:
    for purpose in _PURPOSES:
        yield Series(purpose, charts.curve(shares_blocking_any(trend, purpose)))


def shares_blocking_any(trend: Matrix, purpose: Purpose) -> list[float | None]:
    """At each moment, of the sites whose file is known, the share that blocks a crawler of this purpose."""
    columns = [index for index, crawler in enumerate(trend.crawlers) if crawler.purpose == purpose]
    known, blocking = [0] * len(trend.moments), [0] * len(trend.moments)
    for run in (run for runs in trend.runs for run in runs):
        blocks = any(run.cells[column].access == "blocked" for column in columns)
        for index in range(run.start, run.stop):
            known[index] += 1
            blocking[index] += blocks
    return [part / whole if whole else None for part, whole in zip(blocking, known, strict=True)]
