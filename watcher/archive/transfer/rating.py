"""Rates the changes that an import has brought about, outside any write transaction."""

from collections.abc import Hashable
from dataclasses import replace
from typing import TypeVar

from sqlalchemy import Connection

from watcher.diff.context import context_of
from watcher.diff.versions import compare_versions, depends_on_site
from watcher.model.comparison import Severity
from watcher.model.policy import Policy
from watcher.model.progress import Progress
from watcher.model.sites import Site
from watcher.robots.parsed_file import ParsedFile
from watcher.store import bodies, history, ratings, sites
from watcher.store.bodies import DamagedBodyError
from watcher.store.database import Database
from watcher.store.history import Bodiless
from watcher.store.ratings import UNRATED, Rating
from watcher.text import shorten, visible

K = TypeVar("K")
V = TypeVar("V")

_PORTION = 200
_RATINGS_KEPT = 2000
_FILES_KEPT = 3


def rate_pending(database: Database, policy: Policy, progress: Progress, *, doubtful: bool = False) -> int:
    """Gives the number of ratings that changed. `doubtful` also rates what is stored as cosmetic."""
    with database.reading() as connection:
        total = ratings.count(connection, doubtful=doubtful)
    rater, last = _Rater(policy), None
    done = changed = 0
    while total:
        rated = []
        with database.reading() as connection:
            portion = ratings.pending(connection, last, _PORTION, doubtful=doubtful)
            owners = sites.by_id(connection, {each.site_id for each in portion})
            ids = {version for each in portion for version in (each.id, each.previous_id) if version}
            known = history.without_bodies(connection, ids)
            for each in portion:
                old, new = known.get(each.previous_id or 0), known[each.id]
                try:
                    rating = rater.rating(connection, owners[each.site_id], old, new) if old else Rating()
                except DamagedBodyError as error:
                    was_rated = each.stored.summary != UNRATED
                    rating = each.stored if was_rated else Rating(Severity.WARNING, f"Not rated: {error}")
                rated += [(each, rating)] * (rating != each.stored)
                progress(done := done + 1, max(done, total))
        if not portion:
            break
        with database.writing() as connection:
            ratings.store(connection, rated)
        last, changed = portion[-1], changed + len(rated)
    return changed


class _Rater:
    """Sites go back and forth between files, and those on one platform all make the same change."""

    def __init__(self, policy: Policy) -> None:
        self._policy = policy
        self._known: dict[Hashable, Rating] = {}
        self._files: dict[bytes | None, ParsedFile] = {}  # the new file of one change is the next one's old

    def rating(self, connection: Connection, site: Site, old: Bodiless, new: Bodiless) -> Rating:
        change = (site.key_urls, site.expect, site.strict, site.routine, site.ai, _served(old), _served(new))
        if known := self._known.get(change) or self._known.get((site.id, change)):
            return known
        files = self._file(connection, old), self._file(connection, new)
        before, after = replace(old.version, body=files[0].body), replace(new.version, body=files[1].body)
        context = context_of(site, self._policy)
        report = compare_versions(before, after, context, with_edits=False, parsed=files)
        summary = visible(shorten(report.findings[0].message, 240)) if report.findings else None
        rating = Rating(report.severity, summary)
        is_its_own = before.url or after.url or depends_on_site(*files)
        _keep(self._known, (site.id, change) if is_its_own else change, rating, _RATINGS_KEPT)
        return rating

    def _file(self, connection: Connection, each: Bodiless) -> ParsedFile:
        file = self._files.pop(each.sha256, None)
        file = file or ParsedFile(bodies.read(connection, each.body_id) if each.body_id else b"")
        _keep(self._files, each.sha256, file, _FILES_KEPT)
        return file


def _served(each: Bodiless) -> Hashable:
    """All of a version that a comparison may look at."""
    version = each.version
    reply = (version.outcome, version.http_status, version.url, version.redirects, version.ignored_text)
    return each.sha256, *reply


def _keep(latest: dict[K, V], key: K, value: V, most: int) -> None:
    latest[key] = value
    if len(latest) > most:
        del latest[next(iter(latest))]
