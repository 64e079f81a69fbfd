"""AI access: which sites block which AI crawlers, on one date and over time."""

from collections.abc import Sequence
from datetime import MINYEAR, datetime, timedelta
from itertools import compress
from typing import Annotated, Literal, Unpack

from fastapi import APIRouter, Depends, Request, Response

from watcher.app.base import WHOLE, Window
from watcher.app.files import report_crawlers
from watcher.app.reports import AccessReport, Asked
from watcher.archive.matrix import Tally, csv_lines
from watcher.archive.refs import PeriodUnit, parse_period
from watcher.errors import InputError
from watcher.model.policy import AI_PURPOSES, Purpose
from watcher.robots.crawlers import catalogue
from watcher.times import iso
from watcher.web import downloads
from watcher.web.context import Application, given_tags, offered_tags
from watcher.web.failures import message_of
from watcher.web.paging import PageNumber, Pagination, window_of
from watcher.web.rendering import render
from watcher.web.roles import for_viewers
from watcher.web.trend import Trend

PAGE_SIZE = 50

Period = Literal["90d", "1y", "5y", "all"]
_LENGTHS = {"90d": timedelta(90), "1y": timedelta(365), "5y": timedelta(1826), "all": timedelta.max}
_LEAST = timedelta(days=14)  # so that a new monitor has an axis of days
_PURPOSES = tuple(each for each in Purpose if each in AI_PURPOSES)  # with training first

router = APIRouter()


class _Question:
    """What the page and its downloads are asked."""

    def __init__(
        self,
        app: Application,
        tag: str = "",
        at: str = "",
        period: Period = "all",
        last_known: bool = False,
    ) -> None:
        self.app, self.tags, self.at = app, given_tags(tag), at.strip()
        self.period, self.last_known = period, last_known
        self.ends_early = False
        crawlers = catalogue(app.settings.policy).ai
        self.agents = [each.name for purpose in _PURPOSES for each in crawlers if each.purpose == purpose]

    def on_the_date(self) -> Tally:
        return self.app.reports.totals((), self.tags, **self._asked(at=self.at or None))[0]

    def by_site(self, names: Sequence[str] = (), text: str = "", window: Window = WHOLE) -> AccessReport:
        tags, asked = () if names else self.tags, self._asked(at=self.at or None)
        return self.app.reports.access(names, tags, text=text, window=window, **asked)

    def over_time(self) -> Trend:
        """Up to the date, or else to the last observation, which in an imported archive may be long ago."""
        now = self.app.clock()
        first, last = self.app.reports.extent(self.tags) or (now, now)
        end = min(now, parse_period(self.at, now)[1] if self.at else last)
        found = self._up_to(first, end)
        if self.at or self.period == "all" or found.drawn[-1] or first >= end:
            return found
        # A few sites run on past the others, and a period that ended with them would have nothing to draw.
        if week := self._last_drawn(first, end, PeriodUnit.WEEK):
            day = self._last_drawn(week, min(end, week + timedelta(days=7)), PeriodUnit.DAY)
            self.ends_early = True
            return self._up_to(first, day or week)
        return found

    def _last_drawn(self, start: datetime, end: datetime, by: PeriodUnit) -> datetime | None:
        trend = self._trend(start, end, by)
        return max(compress(trend.moments, trend.drawn), default=None)

    def _up_to(self, first: datetime, end: datetime) -> Trend:
        length = min(max(end - first, _LEAST), _LENGTHS[self.period])
        start = end - length if end.year > MINYEAR else end
        by = PeriodUnit.DAY if length <= _LENGTHS["90d"] else PeriodUnit.MONTH
        return self._trend(start, end, by)

    def _trend(self, start: datetime, end: datetime, by: PeriodUnit) -> Trend:
        asked = self._asked(since=iso(start), until=iso(end), by=by)
        return Trend(*self.app.reports.totals((), self.tags, **asked))

    def _asked(self, **when: Unpack[Asked]) -> Asked:
        return when | {"agents": self.agents, "last_known": self.last_known}


Question = Annotated[_Question, Depends()]


@router.get("/ai")
@for_viewers
def ai_page(
    request: Request, asked: Question, agent: str = "", q: str = "", page: PageNumber = 1
) -> Response:
    """For all AI crawlers, or for one `agent`."""
    app, error, typed_date = asked.app, None, asked.at
    only, *more = report_crawlers(app.settings.policy, [agent]) if agent.strip() else [None]
    if more:
        raise InputError("this page is of one crawler at a time; name only one")
    if only:  # beside the others, whose answers are remembered together
        asked.agents.append(only.name)
    try:
        present = asked.on_the_date() if asked.at else None
    except InputError as mistake:
        present, error, asked.at = None, message_of(mistake), ""
    trend = asked.over_time()
    if trend.drawn[-1] and not (asked.at or asked.ends_early) and app.reports.only_imported(asked.tags):
        # An archive that ended as a whole is read on its last day, where its chart ends too.
        asked.at = trend.moments[-1].date().isoformat()
    present = present or asked.on_the_date()
    if only:
        blocking = app.reports.blocking(present, only, asked.tags)
        shown = Pagination(page, PAGE_SIZE, len(blocking))
        found = asked.by_site(names) if (names := blocking[shown.offset : shown.stop]) else None
    else:
        found = asked.by_site(text=q, window=window_of(page, PAGE_SIZE))
        shown = Pagination(page, PAGE_SIZE, found.total)
    rows = list(found.rows()) if found else []
    return render(
        request,
        "ai_crawler.html" if only else "ai.html",
        status=400 if error else 200,
        asked=asked,
        typed_date=typed_date,
        error=error,
        only=only,
        purposes=_PURPOSES,
        present=present,
        latest={each.crawler.name: each for each in present.totals()},
        trend=trend,
        stances=() if only or asked.at else app.sites.stances((), asked.tags),
        rows=rows,
        history_ends=app.history.ends([row.site.origin for row in rows]),
        page=shown,
        q=q,
        tags=asked.tags,
        offered_tags=offered_tags(app, asked.tags),
    )


@router.get("/ai/matrix.csv")
@for_viewers
def matrix_csv(asked: Question) -> Response:
    return downloads.csv_file("ai-access.csv", csv_lines(asked.by_site().matrix))


@router.get("/ai/trend.csv")
@for_viewers
def trend_csv(asked: Question, agent: str = "") -> Response:
    asked.agents = [agent] if agent.strip() else asked.agents
    return downloads.csv_file("ai-access-trend.csv", asked.over_time().csv_lines())
