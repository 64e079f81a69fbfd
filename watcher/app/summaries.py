"""Summaries of sites over a range of time."""

from collections.abc import Sequence
from dataclasses import replace

from sqlalchemy import Connection

from watcher.app.base import Part
from watcher.errors import InputError
from watcher.model.progress import Progress, no_progress
from watcher.model.sites import Site, State
from watcher.store import past, sites
from watcher.store.columns import chunks
from watcher.store.sites import SiteFilter
from watcher.summary.figures import Summary
from watcher.summary.ranges import Range, parse_range
from watcher.summary.reading import summarise


class TooManySitesError(InputError):
    pass


class Summaries(Part):
    def of(
        self,
        names: Sequence[str] = (),
        tags: Sequence[str] = (),
        *,
        since: str | None = None,
        until: str | None = None,
        month: str | None = None,
        limit: int | None = None,
        charts: bool = True,
        progress: Progress = no_progress,
    ) -> Summary:
        """Of the sites that are named or tagged, else of all. More than `limit` sites are refused."""
        now = self._app.clock()
        within = parse_range(since, until, month, now, self._app.zone)
        with self._database.reading() as connection:
            which = self._app.resolve(connection, names, tags, removed=True)
            chosen = {site.id: site for site in which.named}
            if tags or not names:
                others = replace(which, named=())
                _require_at_most(limit, sites.count(connection, replace(others, removed=False)))
                chosen |= {site.id: site for site in _watched_then(connection, others, within)}
            _require_at_most(limit, len(chosen))
        return summarise(
            self._database,
            list(chosen.values()),
            self._app.settings.policy,
            within,
            now,
            scope=self._app.scope,
            tags=which.tags,
            named=tuple(site.origin for site in which.named),
            charts=charts,
            progress=progress,
        )


def _watched_then(connection: Connection, which: SiteFilter, within: Range) -> list[Site]:
    """A site that is no longer watched counts if it was seen since the range began."""
    found = list(sites.listed(connection, which))
    ended = chunks(site.id for site in found if site.state == State.REMOVED)
    seen = {id_ for ids in ended for id_, at in past.last_seen(connection, ids).items() if at >= within.since}
    return [site for site in found if site.state != State.REMOVED or site.id in seen]


def _require_at_most(limit: int | None, count: int) -> None:
    if limit and count > limit:
        raise TooManySitesError(
            f"a summary here covers up to {limit:,} sites, and these are {count:,}; "
            "choose a tag, or run `watcher summary`"
        )
