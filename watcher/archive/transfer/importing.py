"""Stores what the readers yield, in short transactions that each leave every history whole."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any

from sqlalchemy import Connection

from watcher.archive.transfer.captures import CLOCKS_DIFFER_BY, Capture, ExportedSite, Item, Skipped, misdated
from watcher.archive.transfer.insertion import CaptureInserter, Insertion
from watcher.errors import WatcherError
from watcher.fetch.guard import is_private_host
from watcher.model.history import GoodVersions
from watcher.model.options import parse_tags
from watcher.model.sites import EVERYTHING, Site, State
from watcher.origins import host_of, short_name
from watcher.store import approvals, history_insert, processes, sites
from watcher.store.database import Database
from watcher.times import Clock, readable

_BATCH_ITEMS = 300
_BATCH_BYTES = 4 * 1024 * 1024

TOO_NEW = "newer than the site's last good check; run `watcher check`, then import again"
_LEFT_OUT = {
    Insertion.TOO_NEW: TOO_NEW,
    Insertion.READ_OTHERWISE: "imported before with another --unreachable-if or --missing-if; "
    "to read it anew, import into another database, or first run `watcher remove --purge` on the site",
}


@dataclass
class ImportTally:
    added: int = 0  # captures
    known: int = 0
    versions: int = 0
    new_sites: int = 0
    listed: int = 0  # sites that arrived watched or paused
    guarded: int = 0  # of those, the ones at a private address that the file was not trusted with
    trusted: int = 0  # sites that an earlier import had left guarded
    left_out: Counter[str] = field(default_factory=Counter)
    examples: dict[str, str] = field(default_factory=dict)

    @property
    def is_empty(self) -> bool:
        return not (self.added or self.known or self.left_out)

    def leave_out(self, reason: str, what: str) -> None:
        self.left_out[reason] += 1
        self.examples.setdefault(reason, what)

    def to_dict(self) -> dict[str, Any]:
        return {
            "captures_added": self.added,
            "captures_known": self.known,
            "versions_added": self.versions,
            "sites_added": self.new_sites,
            "sites_listed": self.listed,
            "sites_guarded": self.guarded,
            "sites_trusted": self.trusted,
            "left_out": [
                {"reason": reason, "count": count, "example": self.examples[reason]}
                for reason, count in self.left_out.items()
            ],
        }


class Importer:
    """Leaves new changes unrated: call `rating.rate_pending` afterwards, also after a failure."""

    def __init__(
        self,
        database: Database,
        clock: Clock,
        *,
        trust: bool = False,
        history_only: bool = False,
        tags: Sequence[str] = (),
    ) -> None:
        self.tally = ImportTally()
        self._database, self._clock = database, clock
        self._trust, self._history_only, self._tags = trust, history_only, tags
        self._batch: list[Capture | ExportedSite] = []
        self._bytes = 0

    def add_all(self, items: Iterable[Item]) -> None:
        """What was read before a fault is kept."""
        try:
            for item in items:
                self.add(item)
        except (WatcherError, OSError):
            self.flush()
            raise
        self.flush()

    def add(self, item: Item) -> None:
        if isinstance(item, Skipped):
            self.tally.leave_out(item.reason, item.what)
            return
        if isinstance(item, Capture):
            if reason := misdated(item.span.first_seen, item.span.last_seen, self._clock()):
                self.tally.leave_out(reason, _named(item))
                return
            self._bytes += len(item.version.body) if item.version else 0
        elif self._history_only:
            return
        self._batch.append(item)
        if len(self._batch) >= _BATCH_ITEMS or self._bytes >= _BATCH_BYTES:
            self.flush()

    def flush(self) -> None:
        batch, self._batch, self._bytes = self._batch, [], 0
        if not batch:
            return
        with self._database.writing() as connection:
            known = self._sites(connection, batch)
            inserters: dict[Site, CaptureInserter] = {}  # a site that has just been listed gets a new one
            for item in batch:
                site = known[item.origin]
                if isinstance(item, ExportedSite):
                    if site in inserters:
                        inserters[site].finish()
                    known[item.origin] = self._list(connection, site, item)
                    continue
                if site not in inserters:
                    inserters[site] = CaptureInserter(connection, site)
                self._count(inserters[site].insert(item), item)
            for each in inserters.values():
                each.finish()
            self._tag(connection, known.values())
            changed = {site.id for site, each in inserters.items() if each.changed}
            history_insert.settle(connection, changed, self._clock())
        self.tally.versions += sum(each.versions_added for each in inserters.values())

    def _sites(self, connection: Connection, batch: list[Capture | ExportedSite]) -> dict[str, Site]:
        origins = dict.fromkeys(each.origin for each in batch)
        history_insert.lock(connection, list(origins))
        known = sites.by_origin(connection, origins)
        new = sites.create(
            connection, [Site(0, each, State.REMOVED) for each in origins if each not in known]
        )
        self.tally.new_sites += len(new)
        return known | {site.origin: site for site in new}

    def _tag(self, connection: Connection, imported: Iterable[Site]) -> None:
        untagged = [site for site in imported if not set(self._tags) <= set(site.tags)]
        tagged = (replace(site, tags=parse_tags([*site.tags, *self._tags])) for site in untagged)
        sites.save(connection, [site.with_owners(EVERYTHING) for site in tagged])
        if untagged:
            processes.set_moment(connection, processes.SITES_EDITED, self._clock())

    def _count(self, insertion: Insertion, capture: Capture) -> None:
        if reason := _LEFT_OUT.get(insertion):
            self.tally.leave_out(reason, _named(capture))
        self.tally.added += insertion == Insertion.ADDED
        self.tally.known += insertion == Insertion.KNOWN

    def _list(self, connection: Connection, here: Site, listing: ExportedSite) -> Site:
        """A site that this database has ever watched keeps its own settings."""
        there, is_ours = listing.site, bool(here.state != State.REMOVED or here.last_checked_at)
        self._add_approvals(
            connection, here, listing, with_awaited=not is_ours and there.state != State.REMOVED
        )
        if is_ours:
            is_guarded = here.state != State.REMOVED and not here.trusted_address
            if is_guarded and self._trust and there.trusted_address:
                sites.save(connection, [replace(here, trusted_address=True, next_check_at=self._due(here))])
                self.tally.trusted += is_private_host(host_of(here.origin))
            return here
        guarded = there.trusted_address and not self._trust and is_private_host(host_of(there.origin))
        # Only against the version that was last seen there is a change a change.
        continuous = history_insert.served_until(connection, here.id) == listing.served_until
        site = replace(
            there,
            id=here.id,
            trusted_address=there.trusted_address and not guarded and there.state != State.REMOVED,
            needs_baseline=there.needs_baseline or not continuous or there.state == State.REMOVED,
            next_check_at=self._due(there),
        )
        sites.save(connection, [site])
        history_insert.carry_over(connection, site, _good_versions(connection, site, listing))
        self.tally.listed += site.state != State.REMOVED
        self.tally.guarded += guarded and site.state != State.REMOVED
        return site

    def _add_approvals(
        self, connection: Connection, site: Site, listing: ExportedSite, *, with_awaited: bool
    ) -> None:
        stored = approvals.listed(connection, site.id) if listing.approvals else ()
        known = {(each.at, each.version) for each in stored}
        for each in listing.approvals:
            number = each.version and _number_here(connection, site, listing, each.version)
            wanted = number if each.version else with_awaited
            if wanted and (each.at, number) not in known and each.at <= self._clock() + CLOCKS_DIFFER_BY:
                approvals.add(connection, site.id, each._replace(version=number))

    def _due(self, site: Site) -> datetime | None:
        return self._clock() if site.state == State.WATCHING else None


def _good_versions(connection: Connection, site: Site, listing: ExportedSite) -> GoodVersions | None:
    if not (good := listing.good):
        return None
    first, last = (_number_here(connection, site, listing, each) for each in (good.first, good.last))
    return good._replace(first=first or last, last=last) if last else None


def _number_here(connection: Connection, site: Site, listing: ExportedSite, number: int) -> int | None:
    at = listing.first_seen.get(number)
    stored = history_insert.earlier(connection, site.id, at, served=True) if at else None
    return stored.span.version if stored else None


def _named(capture: Capture) -> str:
    return f"{short_name(capture.origin)} at {readable(capture.span.first_seen)}"
