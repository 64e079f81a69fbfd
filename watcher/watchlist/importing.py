"""The watchlist in from a file, and out as CSV."""

from array import array
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import partial
from typing import BinaryIO, NamedTuple

from sqlalchemy import Connection

from watcher.errors import InputError
from watcher.model.options import parse_tags
from watcher.model.progress import Progress
from watcher.model.sites import Scope, Site, SiteOptions, State
from watcher.model.users import User
from watcher.origins import short_name
from watcher.spreadsheet import csv_line
from watcher.store import sites as stored
from watcher.store.columns import chunks
from watcher.store.database import Database
from watcher.store.sites import SiteFilter
from watcher.text import listing as in_words
from watcher.text import plural
from watcher.watchlist import cells, sites, syncing
from watcher.watchlist.reading import BadRow, ParsedWatchlist
from watcher.watchlist.syncing import Team
from watcher.watchlist.variants import Variant, VariantAnswer, variants_of

_FAMILIES_AT_ONCE = 50  # their files are in memory together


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
class Imported:
    dry_run: bool
    added: Origins
    updated: Origins
    removed: Origins
    unchanged: int
    changes: tuple[FieldChange, ...]  # of the sites that are named; of new ones only in a dry run
    bad_rows: tuple[BadRow, ...]  # those that were skipped
    notes: tuple[str, ...]  # on how the file was read
    assumed_encoding: str | None
    to_check: Sequence[int]  # the ids of new and updated sites, unless paused
    intervals: frozenset[int | None]  # of those sites
    recipients: frozenset[str]
    checked: int = 0

    @property
    def drift(self) -> bool:
        return bool(self.added.count or self.updated.count or self.removed.count)


class _Tally:
    """What the portions of an import came to, as far as the caller may see."""

    def __init__(self, scope: Scope, dry_run: bool, most_named: int | None) -> None:
        self._scope, self._dry_run, self._most_named = scope, dry_run, most_named
        self._named: dict[str, list[str]] = {"added": [], "updated": []}
        self._changes: list[FieldChange] = []
        self._to_check, self._intervals, self._recipients = array("q"), set[int | None](), set[str]()
        self.counts: Counter[str] = Counter()

    def add(self, done: sites.WatchlistChanges) -> None:
        self.counts["unchanged"] += len(done.unchanged)
        for site in map(self._scope.narrowed, (*done.added, *done.updated)):
            former = done.former.get(site.origin)
            self._count(site, former if former and former.state != State.REMOVED else None)
            self._recipients.update(site.notify)
            self._intervals.add(site.every_seconds)
            if site.state == State.WATCHING and not self._dry_run:
                self._to_check.append(site.id)

    def _count(self, site: Site, former: Site | None) -> None:
        changed = cells.differences(self._scope.narrowed(former), site) if former else []
        kind = "added" if former is None else "updated" if changed else "unchanged"
        self.counts[kind] += 1
        if kind == "unchanged" or len(self._named[kind]) == self._most_named:
            return
        self._named[kind].append(site.origin)
        if former is None and self._dry_run:
            changed = cells.differences(Site(0, site.origin), site)
        self._changes += (
            FieldChange(site.origin, name, old if former else None, new) for name, old, new in changed
        )

    def result(self, listing: ParsedWatchlist, removed: Mapping[int, str]) -> Imported:
        return Imported(
            self._dry_run,
            Origins(self.counts["added"], tuple(self._named["added"])),
            Origins(self.counts["updated"], tuple(self._named["updated"])),
            Origins(len(removed), tuple(removed.values())[: self._most_named]),
            self.counts["unchanged"],
            tuple(self._changes),
            tuple(listing.bad_rows),
            tuple(listing.notes),
            listing.assumed_encoding,
            memoryview(self._to_check).toreadonly(),  # a tuple would take five times the memory
            frozenset(self._intervals),
            frozenset(self._recipients),
        )


def import_watchlist(
    database: Database,
    scope: Scope,
    listing: ParsedWatchlist,
    now: datetime,
    progress: Progress,
    *,
    by: User,
    trusted_address: bool,
    deep: bool,
    dry_run: bool,
    sync: bool,
    sync_tag: str | None,
    most_named: int | None,
    find_variants: Callable[[list[str]], Mapping[str, Sequence[Variant]]],
    most_asked: int | None,
) -> Imported:
    """Passes over the bad rows. `deep` is for new sites that do not say. `sync_tag` narrows a sync.

    Nothing is fetched but by `find_variants`, for the first `most_asked` sites that want theirs.
    """
    if sync and not listing.options:
        raise InputError(
            f"{listing.name} lists no usable site, so a sync would remove them all; check the file"
        )
    with database.reading() as connection:
        team = syncing.narrow_to_team(connection, scope, listing, sync_tag) if sync_tag else None
        plan = partial(_plan, scope, listing, team, now, trusted_address, deep)
        if not scope.is_everything:  # one site outside it refuses the whole file
            for portion in chunks(listing.entries()):
                plan(portion, connection)
    if "variants" in listing.columns:
        _list_variants(database, scope, listing, team, find_variants, 0 if dry_run else most_asked)
    tally = _Tally(scope, dry_run, most_named)

    # A transaction for each portion, and none for one that changes nothing: the daemon is never held up.
    def carry_out(planned: Callable[[Connection], sites.WatchlistChanges]) -> None:
        with database.reading() as connection:
            changes = planned(connection)
        if not dry_run and (changes.added or changes.updated):
            with database.writing() as connection:
                changes = sites.carry_out(connection, planned(connection), by, now)
        tally.add(changes)

    for portion in chunks(listing.entries()):
        carry_out(partial(plan, portion))
        progress(tally.counts.total(), len(listing.options))
    with database.reading() as connection:
        removed, leaving = syncing.lacking(connection, scope, listing, team) if sync else ({}, [])
    for wanted in chunks(leaving):
        carry_out(partial(sites.plan, scope=scope, wanted=wanted, now=now, trusted_address=False))
    for ids in () if dry_run else chunks(removed):
        with database.writing() as connection:
            sites.stop_watching(connection, scope, ids, by, now)
    return tally.result(listing, removed)


def _plan(
    scope: Scope,
    listing: ParsedWatchlist,
    team: Team | None,
    now: datetime,
    trusted_address: bool,
    deep: bool,
    portion: list[tuple[SiteOptions, bool]],
    connection: Connection,
) -> sites.WatchlistChanges:
    wanted = [each for each, _ in portion]
    # Where the file says nothing of tags, those of a watched site are not the import's to take away.
    keeps_all = "tags" not in listing.columns and "tags" in wanted[0].given
    if keeps_all or team:
        known = stored.by_origin(connection, [each.origin for each in wanted])
        kept = {
            origin: [
                tag for tag in scope.narrowed(site).tags if keeps_all or (team and tag in team.kept_tags)
            ]
            for origin, site in known.items()
            if site.state != State.REMOVED
        }
        wanted = [
            replace(each, given={**each.given, "tags": parse_tags([*kept[each.origin], *each.given["tags"]])})
            if each.origin in kept
            else each
            for each in wanted
        ]
    paused = {each.origin for each, rests in portion if rests} if "paused" in listing.columns else None
    return sites.plan(
        connection, scope, wanted, now, trusted_address=trusted_address, deep=deep, paused=paused
    )


def _list_variants(
    database: Database,
    scope: Scope,
    listing: ParsedWatchlist,
    team: Team | None,
    find: Callable[[list[str]], Mapping[str, Sequence[Variant]]],
    most_asked: int | None,
) -> None:
    """Gives a site's row also to its variants that have none, if they are watched or have their own file."""
    wanting = {
        origin: given.get("paused") for origin, given in listing.options.items() if given.get("variants")
    }
    active = [origin for origin, paused in wanting.items() if not paused]
    asked = set(active[:most_asked])
    disagreeing = []

    def is_another_s(variant: Site, origin: str) -> bool:
        if team and variant.state != State.REMOVED and variant.id not in team.sites:
            return not (scope.has_site(variant) and set(variant.tags) <= set(listing.options[origin]["tags"]))
        return not scope.has_site(variant)

    for origins in chunks(wanting, _FAMILIES_AT_ONCE):
        found = find(to_ask) if (to_ask := [each for each in origins if each in asked]) else {}
        with database.reading() as connection:
            known = stored.by_origin(connection, [one for each in origins for one in variants_of(each)])
        for origin in origins:
            own = {
                each.origin: each for each in found.get(origin, ()) if each.answer == VariantAnswer.OWN_FILE
            }
            for variant in variants_of(origin):
                site = known.get(variant)
                if variant in listing.options or (site and is_another_s(site, origin)):
                    continue
                if variant in own or (site and site.state != State.REMOVED):
                    listing.options[variant] = listing.options[origin]
                if variant in own and own[variant].findings:
                    disagreeing.append(short_name(variant))
    if disagreeing:
        listing.notes.append(f"Variants whose rules differ from their site's: {in_words(disagreeing, 8)}.")
    if unasked := len(active) - len(asked):
        listing.notes.append(
            f"New variants of {plural(unasked, 'site')} were not looked for, since that takes a fetch."
        )


def is_export(file: BinaryIO) -> bool:
    """Whether it is empty, or still has the form that `export_lines` gave it. A spreadsheet changes that."""
    header = file.readline(1000)
    columns = tuple(header.decode("latin-1").removesuffix("\n").split(","))
    if len(columns) < len(cells.FIRST_COLUMNS) or columns != cells.COLUMNS[: len(columns)]:
        return not header
    quoted = False  # within a cell of several lines
    for line in file:
        if line.endswith(b"\r\n") or not (quoted or line.startswith((b"http://", b"https://"))):
            return False
        quoted ^= line.count(b'"') % 2 == 1
    return True


def export_lines(database: Database, which: SiteFilter) -> Iterator[str]:
    """The header, then a line for each site. Lines include their ends."""
    yield csv_line(cells.COLUMNS, "\n")
    with database.reading() as connection:
        for site in stored.listed(connection, which):
            yield csv_line(cells.written(site), "\n")
