"""What an import did or would do, site by site, as far as the caller may see."""

import hashlib
from array import array
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from watcher.errors import InputError
from watcher.fetch.guard import is_private_host
from watcher.model.sites import Scope, Site, State
from watcher.origins import host_of
from watcher.watchlist import cells
from watcher.watchlist.reading import BadRow, ParsedWatchlist
from watcher.watchlist.sites import WatchlistChanges


@dataclass(frozen=True, slots=True)
class Origins:
    """A count of sites, of which only the first need be named."""

    count: int
    named: tuple[str, ...]


class FieldChange(NamedTuple):
    """The values are cells, as an export writes them."""

    site: str
    field: str
    old: str | None  # None for a site that is new
    new: str


@dataclass(frozen=True, slots=True)
class Shown:
    """What a preview showed, in brief. An import that is given it does the same, or stops."""

    marks: list[bytes] = field(default_factory=list)  # one for each portion of the file
    # By site, its variants that have a file of their own, and whether that has other rules.
    variants: dict[str, dict[str, bool]] = field(default_factory=dict)


class OutdatedError(InputError):
    """The import would no longer do what its preview showed."""


@dataclass(frozen=True, slots=True)
class Imported:
    dry_run: bool
    added: Origins
    returning: Origins  # those of the added that were stopped, and come back with their options
    updated: Origins
    removed: Origins
    unchanged: int
    changes: tuple[FieldChange, ...]  # of the sites that are named; of new ones only in a dry run
    kept: tuple[FieldChange, ...]  # the options that come back as they were
    bad_rows: tuple[BadRow, ...]  # those that were skipped
    notes: tuple[str, ...]  # on how the file was read
    assumed_encoding: str | None
    to_check: Sequence[int]  # the ids of new and updated sites, unless paused
    intervals: frozenset[int | None]  # of those sites
    recipients: frozenset[str]
    shown: Shown
    checked: int = 0

    @property
    def drift(self) -> bool:
        return bool(self.added.count or self.updated.count or self.removed.count)


class _Step(NamedTuple):
    kind: Literal["added", "returning", "updated", "unchanged"]
    site: Site
    former: Site | None  # None if it is new

    def changes(self) -> list[FieldChange]:
        site, former = self.site, self.former
        return [
            FieldChange(site.origin, name, old if former else None, new)
            for name, old, new in _differences(former or Site(0, site.origin), site)
        ]

    def kept(self) -> list[FieldChange]:
        if self.kind != "returning":
            return []
        changed = {each.field for each in self.changes()}
        held = self._replace(former=None).changes()
        return [each._replace(old=each.new) for each in held if each.field not in changed]


def _differences(old: Site, new: Site) -> list[tuple[str, str, str]]:
    found = cells.differences(old, new)
    if new.trusted_address and not old.trusted_address and is_private_host(host_of(new.origin)):
        found.append(("allow_private", "no", "yes"))
    return found


def _steps(scope: Scope, changes: WatchlistChanges) -> Iterator[_Step]:
    for site in map(scope.narrowed, (*changes.added, *changes.updated)):
        known = changes.former.get(site.origin)
        former = scope.narrowed(known) if known else None
        if former and former.state != State.REMOVED:
            yield _Step("updated" if _differences(former, site) else "unchanged", site, former)
        elif former and (not former.never_watched or cells.differences(Site(0, site.origin), former)):
            yield _Step("returning", site, former)
        else:
            yield _Step("added", site, None)


def mark_of(scope: Scope, changes: WatchlistChanges) -> bytes:
    """Equal for changes that a preview would show alike. A check, or an edit of another field, keeps it."""
    mark = hashlib.sha256()
    for step in _steps(scope, changes):
        if step.kind != "unchanged":
            mark.update(ascii((step.kind, step.site.origin, step.changes(), step.kept())).encode())
    return mark.digest()


class Tally:
    """Adds up the portions of an import."""

    def __init__(self, scope: Scope, dry_run: bool, most_named: int | None) -> None:
        self._scope, self._dry_run, self._most_named = scope, dry_run, most_named
        self._named: dict[str, list[str]] = {"added": [], "returning": [], "updated": []}
        self._changes: list[FieldChange] = []
        self._kept: list[FieldChange] = []
        self._to_check, self._intervals, self._recipients = array("q"), set[int | None](), set[str]()
        self._counts: Counter[str] = Counter()

    @property
    def changed(self) -> int:
        return self._counts["added"] + self._counts["updated"]

    @property
    def total(self) -> int:
        return self.changed + self._counts["unchanged"]

    def add(self, done: WatchlistChanges) -> None:
        self._counts["unchanged"] += len(done.unchanged)
        for step in _steps(self._scope, done):
            site = step.site
            if step.kind == "returning":
                self._count("added", site)
            if self._count(step.kind, site) and (step.former or self._dry_run):
                self._changes += step.changes()
                self._kept += step.kept()
            self._recipients.update(site.notify)
            self._intervals.add(site.every_seconds)
            if site.state == State.WATCHING and not self._dry_run:
                self._to_check.append(site.id)

    def _count(self, kind: str, site: Site) -> bool:
        """Says whether the site is one of those that are named."""
        self._counts[kind] += 1
        if kind == "unchanged" or len(self._named[kind]) == self._most_named:
            return False
        self._named[kind].append(site.origin)
        return True

    def result(self, listing: ParsedWatchlist, removed: Mapping[int, str], shown: Shown) -> Imported:
        origins = {kind: Origins(self._counts[kind], tuple(named)) for kind, named in self._named.items()}
        return Imported(
            self._dry_run,
            origins["added"],
            origins["returning"],
            origins["updated"],
            Origins(len(removed), tuple(removed.values())[: self._most_named]),
            self._counts["unchanged"],
            tuple(self._changes),
            tuple(self._kept),
            tuple(listing.bad_rows),
            tuple(listing.notes),
            listing.assumed_encoding,
            memoryview(self._to_check).toreadonly(),  # a tuple would take five times the memory
            frozenset(self._intervals),
            frozenset(self._recipients),
            shown,
        )
