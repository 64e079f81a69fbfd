"""Adding, editing, checking, pausing and removing sites."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

from sqlalchemy import Connection

from watcher.app.base import CheckSummary
from watcher.app.site_listing import SiteListing, SiteStatus
from watcher.app.watching import WatchingPart
from watcher.errors import InputError
from watcher.model.activity import Action
from watcher.model.checks import CheckResult, PassRequest
from watcher.model.progress import Progress, no_progress
from watcher.model.sites import OPTIONS, Site, SiteOptions, State
from watcher.origins import parse_site
from watcher.store import past, sites
from watcher.watchlist.removing import Removal, remove
from watcher.watchlist.sites import (
    WatchlistChanges,
    carry_out,
    plan,
)
from watcher.watchlist.variants import Variant, VariantAnswer


@dataclass(frozen=True, slots=True)
class AddedSite:
    status: SiteStatus
    change: Literal["added", "updated", "resumed", "unchanged"]
    returned: bool  # it had been stopped, and has its earlier options
    check: CheckResult | None
    variants: tuple[Variant, ...] | None  # None when they were not asked for


class Sites(SiteListing, WatchingPart):
    def add(
        self,
        names: Sequence[str],
        options: Mapping[str, Any],
        *,
        variants: bool = False,
        fetch: bool = True,
        progress: Progress = no_progress,
    ) -> tuple[tuple[AddedSite, ...], CheckSummary]:
        """Watches the sites, also those that were paused. `options` are by name, as in `OPTIONS`."""
        if variants and not fetch:
            raise InputError("finding variants has to ask each for its file", hint="variants_without_fetch")
        wanted = {origin: self._parsed(origin, options) for origin in map(parse_site, names)}
        found = self._variants(list(wanted)) if variants else {}
        by_origin: dict[str, SiteOptions] = {}
        for origin, each in wanted.items():
            own = [one.origin for one in found.get(origin, ()) if one.answer == VariantAnswer.OWN_FILE]
            by_origin |= {one: replace(each, origin=one) for one in (origin, *own)}
        with self._database.writing() as connection:
            imported = past.history_ends(connection, list(sites.by_origin(connection, by_origin).values()))
            changes = self._watch(connection, list(by_origin.values()))
            watched = self._app.resolve(connection, by_origin).named
            resumed = self._resume(connection, watched)
        did: dict[int, Literal["added", "updated", "resumed"]] = {
            site.id: "updated" for site in changes.updated
        }
        did.update((site.id, "added") for site in changes.added)
        did.update((site.id, "resumed") for site in resumed)
        result = (
            self._app.check(PassRequest([site.id for site in watched]), progress) if fetch else CheckSummary()
        )
        checked = {each.site_id: each for each in result.checked}
        added = (
            AddedSite(
                self.status(site.origin),
                did.get(site.id, "unchanged"),
                did.get(site.id) == "added" and site.origin in changes.former and site.id not in imported,
                checked.get(site.id),
                found.get(site.origin),
            )
            for site in watched
        )
        return tuple(added), result

    def edit(self, name: str, options: Mapping[str, Any]) -> None:
        """The site is checked again at once, unless it is paused, which it stays."""
        with self._database.writing() as connection:
            (site,) = self._app.resolve(connection, [name]).named
            updated = self._edit(connection, site, options).updated
        if updated and site.state == State.WATCHING:
            self._app.check(PassRequest([site.id]))

    def proposed(self, name: str, options: Mapping[str, Any]) -> tuple[Site, Site]:
        """A known site as it is, and with these options, where lists are added to. Nothing is changed."""
        with self._database.reading() as connection:
            site = self._app.one_site(connection, name)
        given = {
            OPTIONS[key].attribute: value for key, value in self._parsed(site.origin, options).given.items()
        }
        lists = (key for key, value in given.items() if isinstance(value, tuple))
        given |= {key: tuple(dict.fromkeys((*getattr(site, key), *given[key]))) for key in lists}
        return site, replace(site, **given)

    def watch_again(self, name: str, options: Mapping[str, Any]) -> None:
        """As `add`, but only for a known site, and one that is paused stays so."""
        with self._database.writing() as connection:
            site = self._app.one_site(connection, name)
            self._edit(connection, site, options)
        if site.state != State.PAUSED:
            self._app.check(PassRequest([site.id]))

    def check(
        self,
        names: Sequence[str] = (),
        tags: Sequence[str] = (),
        *,
        due: bool = False,
        deep: bool = False,
        adopt_settings: bool = False,
        by_hand: bool = False,
        progress: Progress = no_progress,
    ) -> CheckSummary:
        """With neither names nor tags, all sites. `deep` also runs the page checks that are not due."""
        if adopt_settings:
            self._app.require_everything()
        with self._database.reading() as connection:
            ids = [site.id for site in self._app.chosen(connection, names, tags)] if names else None
            tagged = () if names else self._app.resolve(connection, (), tags).tags
        return self._app.check(PassRequest(ids, tagged, due, deep, adopt_settings, by_hand), progress)

    def pause(self, names: Sequence[str], tags: Sequence[str] = ()) -> tuple[Site, ...]:
        with self._database.writing() as connection:
            chosen = self._app.chosen(connection, names, tags)
            self._app.require_whole(connection, (site.id for site in chosen), "pause it")
            sites.set_state(connection, [site.id for site in chosen], State.PAUSED, self._app.clock())
            watched = (site for site in chosen if site.state != State.PAUSED)
            self._app.record(connection, Action.PAUSED, ({"site_id": site.id} for site in watched))
        return tuple(chosen)

    def resume(self, names: Sequence[str], tags: Sequence[str] = ()) -> tuple[Site, ...]:
        """Gives those that were paused."""
        with self._database.writing() as connection:
            return self._resume(connection, self._app.chosen(connection, names, tags))

    def remove(self, names: Sequence[str], tags: Sequence[str] = (), *, purge: bool = False) -> Removal:
        """`purge` also deletes the options, the history, the alerts, and the addresses that no site names."""
        app = self._app
        with self._database.writing() as connection:
            chosen, which = (
                app.chosen(connection, names, tags, removed=purge),
                app.resolve(connection, names, tags, removed=purge),
            )
            done = remove(
                connection,
                app.scope,
                which,
                chosen,
                app.in_force(connection),
                app.user,
                app.clock(),
                purge=purge,
            )
        if done.erased:
            self._database.shrink()  # or they could still be read from the file's free pages
        return done

    def unreachable(self, recipients: Iterable[str]) -> tuple[str, ...]:
        return self._unreachable(recipients)

    def _edit(self, connection: Connection, site: Site, options: Mapping[str, Any]) -> WatchlistChanges:
        wanted = self._parsed(site.origin, options)
        if wanted.given.get("tags") == () and not self._app.scope.is_everything:
            raise InputError(
                "you see a site through your tags, so it has to keep one; to give it up, stop watching it"
            )
        return self._watch(connection, [wanted])

    def _watch(self, connection: Connection, wanted: Sequence[SiteOptions]) -> WatchlistChanges:
        app = self._app
        unscoped = self._unscoped_channels(connection)
        for each in wanted:
            self._refuse_unscoped(connection, each.origin, each.given.get("notify", ()), unscoped)
        changes = plan(connection, app.scope, wanted, app.clock(), trusted_address=app.trusted)
        return carry_out(connection, changes, app.user, app.clock())

    def _resume(self, connection: Connection, chosen: Iterable[Site]) -> tuple[Site, ...]:
        paused = tuple(site for site in chosen if site.state == State.PAUSED)
        self._app.require_whole(connection, (site.id for site in paused), "resume it")
        sites.set_state(connection, [site.id for site in paused], State.WATCHING, self._app.clock())
        self._app.record(connection, Action.RESUMED, ({"site_id": site.id} for site in paused))
        return paused
