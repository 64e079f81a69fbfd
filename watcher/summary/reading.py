"""Reads from the database what a summary needs."""

from collections.abc import Iterator, Sequence
from datetime import datetime

from sqlalchemy import Connection

from watcher.archive.periods import SitePeriods
from watcher.archive.site_periods import periods_of
from watcher.archive.transitions import AccessHistory, access_histories
from watcher.model.alerts import OpenAlert
from watcher.model.events import Event
from watcher.model.policy import Policy
from watcher.model.progress import Progress, no_progress
from watcher.model.sites import EVERYTHING, Scope, Site
from watcher.robots.crawlers import Crawler, catalogue
from watcher.store import alerts, events
from watcher.store.bodies import DamagedBodyError
from watcher.store.columns import chunks
from watcher.store.database import Database
from watcher.summary.figures import Summary, SummaryTotals, summarise_site
from watcher.summary.ranges import Range


def summarise(
    database: Database,
    sites: Sequence[Site],
    policy: Policy,
    within: Range,
    now: datetime,
    *,
    scope: Scope = EVERYTHING,
    named: tuple[str, ...] = (),
    tags: tuple[str, ...] = (),
    most_sites: int | None = None,
    charts: bool = True,
    progress: Progress = no_progress,
) -> Summary:
    """The totals are of all sites, also where `most_sites` leaves the calmer ones out."""
    totals, kept, done = SummaryTotals(), [], 0
    for chunk in chunks(sites, 100):
        for facts in _read(database, chunk, policy, within, now, scope):
            each = summarise_site(*facts, within, charts=charts)
            # A site that came later is no part of that time.
            if (each.first_seen or within.until) <= within.until or each.site.origin in named:
                totals = totals.plus(each)
                kept.append(each)
        if most_sites:
            kept = sorted(kept, key=lambda each: each.place)[:most_sites]
        done += len(chunk)
        progress(done, len(sites))
    return Summary(within, now, named, tags, totals, tuple(sorted(kept, key=lambda each: each.place)))


def _read(
    database: Database, sites: Sequence[Site], policy: Policy, within: Range, now: datetime, scope: Scope
) -> Iterator[tuple[SitePeriods, list[OpenAlert], list[Event], AccessHistory]]:
    with database.reading() as connection:
        histories = periods_of(connection, sites, policy, now, scope, within.since, _followed(policy))
        records = [record for each in histories.values() for record in each.records]
        conditions = alerts.conditions_of(connection, histories, records)
        told = events.of_sites(connection, histories, within.since)
        for site, ai in zip(sites, _ai_access(connection, sites, policy, within), strict=True):
            yield histories[site.id], conditions[site.id], told[site.id], ai


def _followed(policy: Policy) -> tuple[Crawler, ...]:
    """The AI crawlers come first, so that a row of cells can be read as theirs alone."""
    return (*catalogue(policy).ai, *catalogue(policy).critical)


def _ai_access(
    connection: Connection, sites: Sequence[Site], policy: Policy, within: Range
) -> list[AccessHistory]:
    try:
        found = access_histories(connection, sites, _followed(policy), within.since, within.until)
    except DamagedBodyError:  # one damaged file must not cost everyone their summary
        if len(sites) == 1:
            return [AccessHistory((), ())]
        return [each for site in sites for each in _ai_access(connection, [site], policy, within)]
    return [AccessHistory(catalogue(policy).ai, each.runs) for each in found]
