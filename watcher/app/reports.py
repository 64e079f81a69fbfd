"""Across many sites: the overview, and which sites block which crawlers."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from itertools import islice
from math import ceil
from typing import TypedDict, Unpack

from sqlalchemy import Connection

from watcher.app.base import WHOLE, Part, Window
from watcher.app.files import report_crawlers
from watcher.app.site_listing import search_text
from watcher.archive.matrix import Matrix, MatrixRow, Question, Tally, matrix, tally
from watcher.archive.refs import PeriodUnit, fitting_step, moments_between, parse_period, require_order
from watcher.archive.transitions import Transition, TransitionFilter, parse_access, transitions
from watcher.errors import InputError
from watcher.model.alerts import OpenAlert
from watcher.model.comparison import Severity
from watcher.model.history import ChangeSummary
from watcher.model.progress import Progress, no_progress
from watcher.model.sites import Site
from watcher.robots.crawlers import Crawler
from watcher.store import alerts, mutes, overview, past, processes, sites
from watcher.store.overview import SiteCounts
from watcher.store.sites import SiteFilter


@dataclass(frozen=True, slots=True)
class Overview:
    counts: SiteCounts
    # The open conditions of the worst sites, after those about the monitor itself, which have no site.
    broken: tuple[tuple[Site | None, OpenAlert], ...]
    more_broken: int  # sites
    muted: frozenset[int]  # of the sites in `broken`
    acknowledged: frozenset[int]  # of the conditions in `broken`
    shared: frozenset[int]  # of those sites, with someone whom the caller does not speak for
    changes: tuple[ChangeSummary, ...]  # newest first
    last_check: datetime | None
    earliest_due: datetime | None


class Asked(TypedDict, total=False):
    """Of which crawlers, and when: now, `at` one moment, or at the end of each period of a range."""

    agents: Sequence[str]
    purposes: Sequence[str]
    at: str | None
    since: str | None
    until: str | None
    by: PeriodUnit | None
    last_known: bool


@dataclass(frozen=True, slots=True)
class AccessReport:
    matrix: Matrix  # of the sites that have a row in the window
    step: PeriodUnit | None  # None for a single moment
    total: int  # rows, of which each site has one for each moment; also those outside the window
    tags: tuple[str, ...]
    window: Window = WHOLE  # within the rows of `matrix`

    def rows(self) -> Iterator[MatrixRow]:
        return islice(islice(self.matrix.rows(), self.window.offset, None), self.window.limit)


@dataclass(frozen=True, slots=True)
class TransitionReport:
    transitions: tuple[Transition, ...]  # oldest first
    crawlers: tuple[Crawler, ...]
    sites: int  # how many were read


class Reports(Part):
    def open_by_tag(self) -> dict[tuple[str, Severity], int]:
        """How many alerts are open, by tag and severity. Sites without a tag have the empty one."""
        with self._database.reading() as connection:
            return overview.open_by_tag(connection, self._app.resolve(connection))

    def overview(self, tags: Sequence[str] = (), *, most_broken: int, most_changes: int) -> Overview:
        """Unfiltered, it reads no row for every site."""
        everything = self._app.scope.is_everything
        with self._database.reading() as connection:
            which = sites.tuned(connection, self._app.resolve(connection, (), tags))
            counts = overview.site_counts(connection, which)
            if which.any_of is None:
                last_check = processes.moment(connection, processes.LAST_CHECK)
                earliest_due = overview.earliest_due(connection)
            else:
                last_check, earliest_due = overview.last_check_and_earliest_due(
                    connection, which, counts.sites
                )
            troubled = list(
                sites.listed(connection, replace(which, problems=True, paused=True), limit=most_broken)
            )
            conditions = alerts.conditions_of(connection, (site.id for site in troubled))
            broken = (
                *((None, each) for each in (alerts.own_conditions(connection) if everything else ())),
                *(
                    (site, each)
                    for site in troubled
                    for each in sorted(conditions[site.id], key=lambda each: -each.severity.rank)
                ),
            )
            return Overview(
                counts,
                broken,
                counts.with_problems - len(troubled),
                frozenset(
                    mutes.covered(troubled, mutes.active(connection, self._app.scope, self._app.clock()))
                ),
                frozenset(overview.acknowledged(connection, [each.id for _, each in broken])),
                frozenset(self._app.shared(connection, (site.id for site in troubled))),
                tuple(overview.changes(connection, which, limit=most_changes)),
                last_check,
                earliest_due,
            )

    def access(
        self,
        names: Sequence[str] = (),
        tags: Sequence[str] = (),
        *,
        text: str = "",
        window: Window = WHOLE,
        progress: Progress = no_progress,
        **asked: Unpack[Asked],
    ) -> AccessReport:
        """Each site's answer to each crawler. `text` is part of a site's name."""
        with self._database.reading() as connection:
            which = replace(self._which(connection, names, tags), text=search_text(text))
            question, step = self._question(connection, which, asked)
            moments = len(question.moments)
            total = sites.count(connection, which) * moments
            skipped, offset = divmod(window.offset_in(total), moments)
            limit = window.limit and ceil((offset + window.limit) / moments)
            chosen = _listed(connection, which, Window(limit, skipped))
        found = matrix(self._database, chosen, question, progress)
        return AccessReport(found, step, total, which.tags, Window(window.limit, offset))

    def totals(
        self, names: Sequence[str] = (), tags: Sequence[str] = (), **asked: Unpack[Asked]
    ) -> tuple[Tally, PeriodUnit | None]:
        """As `access`, but without the sites themselves. With the step between the moments of a range."""
        with self._database.reading() as connection:
            which = self._which(connection, names, tags)
            question, step = self._question(connection, which, asked)
            count = sites.count(connection, which)
        return tally(self._database, [which], count, question), step

    def blocking(self, found: Tally, crawler: Crawler, tags: Sequence[str] = ()) -> list[str]:
        """The origins of the sites that block it. Those that do so by name come first."""
        by_name = found.blocking(crawler)
        with self._database.reading() as connection:
            origins = sites.origins(connection, self._which(connection, (), tags))
            blocking = {origin: not by_name[id_] for id_, origin in origins if id_ in by_name}
        return sorted(blocking, key=blocking.__getitem__)

    def only_imported(self, tags: Sequence[str] = ()) -> bool:
        """None of the sites was ever watched."""
        with self._database.reading() as connection:
            return not past.any_ever_watched(connection, self._which(connection, (), tags))

    def extent(self, tags: Sequence[str] = ()) -> tuple[datetime, datetime] | None:
        """When a version of a watched or imported site was first seen, and when last."""
        with self._database.reading() as connection:
            return past.extent(connection, self._which(connection, (), tags))

    def transitions(
        self,
        names: Sequence[str] = (),
        tags: Sequence[str] = (),
        *,
        agents: Sequence[str] = (),
        purposes: Sequence[str] = (),
        since: str | None = None,
        until: str | None = None,
        to: str | None = None,
        by_name: bool = False,
        progress: Progress = no_progress,
    ) -> TransitionReport:
        """Each time that a crawler's access to a site changed. `to` and `by_name` are of the new access."""
        now = self._app.clock()
        start = None if since is None else parse_period(since, now)[0]
        end = None if until is None else parse_period(until, now)[1]
        if start and end:
            require_order(start, end)
        wanted = TransitionFilter(start, end, None if to is None else parse_access(to), by_name)
        crawlers = report_crawlers(self._app.settings.policy, agents, purposes)
        with self._database.reading() as connection:
            chosen = _listed(connection, self._which(connection, names, tags))
        found = transitions(self._database, chosen, crawlers, wanted, progress)
        return TransitionReport(tuple(found), tuple(crawlers), len(chosen))

    def _question(
        self, connection: Connection, which: SiteFilter, asked: Asked
    ) -> tuple[Question, PeriodUnit | None]:
        at, since, until, by = asked.get("at"), asked.get("since"), asked.get("until"), asked.get("by")
        is_range, now = (since, until, by) != (None, None, None), self._app.clock()
        if at is not None and is_range:
            raise InputError("one moment and a range are both asked for", hint="moment_and_range")
        policy = self._app.settings.policy
        crawlers = report_crawlers(policy, asked.get("agents", ()), asked.get("purposes", ()))
        if is_range:
            end = now if until is None else min(now, parse_period(until, now)[1])
            if since is None:
                start = min([end, *(past.extent(connection, which) or ())])
            else:
                start = parse_period(since, now)[0]
            by = by or fitting_step(start, end)
            moments = sorted(set(moments_between(start, end, by)))
        else:
            first, last = (now, now) if at is None else parse_period(at, now)
            if first > now:
                raise InputError(f"{at} lies in the future", hint="future")
            moments = [min(last, now)]
        return Question(crawlers, moments, asked.get("last_known", False), at is None and not is_range), by

    def _which(self, connection: Connection, names: Sequence[str], tags: Sequence[str]) -> SiteFilter:
        """Names and tags add up."""
        if names:
            chosen = self._app.chosen(connection, names, tags, removed=True)
            return SiteFilter(self._app.scope, tuple(chosen), removed=True)
        return self._app.resolve(connection, (), tags, removed=True)


def _listed(connection: Connection, which: SiteFilter, window: Window = WHOLE) -> list[Site]:
    """Named sites keep the order in which they were given."""
    if which.named:
        return list(which.named[window.offset :][: window.limit])
    return list(sites.listed(connection, which, limit=window.limit, offset=window.offset))
