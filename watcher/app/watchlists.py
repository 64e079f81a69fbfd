"""The watchlist as a file: importing one, and exporting it as CSV."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import IO, Any

from watcher.app.base import CheckSummary
from watcher.app.watching import WatchingPart
from watcher.errors import ForbiddenError, InputError, NotFoundError
from watcher.fetch.guard import is_private_host
from watcher.model.checks import PassRequest
from watcher.model.options import ParseContext, parse_tags
from watcher.model.progress import Progress, no_progress
from watcher.model.sites import OPTIONS, SiteOptions, State
from watcher.origins import host_of, short_name
from watcher.store import sites
from watcher.watchlist.importing import export_lines, import_watchlist
from watcher.watchlist.layout import parse_choices
from watcher.watchlist.outcome import Imported, Shown
from watcher.watchlist.reading import BadRowsError, read_watchlist
from watcher.watchlist.sites import plan


class _ForeignRowsError(BadRowsError, NotFoundError):
    """Some name a tag or a channel that does not exist for the caller."""


class _ForbiddenRowsError(BadRowsError, ForbiddenError):
    """Some would change a shared site for everyone."""


_ROWS: dict[type[InputError], type[BadRowsError]] = {
    NotFoundError: _ForeignRowsError,
    ForbiddenError: _ForbiddenRowsError,
}


class Watchlists(WatchingPart):
    def import_list(
        self,
        stream: IO[bytes],
        name: str,
        options: Mapping[str, Any],
        *,
        encoding: str | None = None,
        columns: Sequence[str] = (),
        dry_run: bool = False,
        sync: bool = False,
        sync_tag: str | None = None,
        skip_invalid: bool = False,
        allow_private: bool = False,
        preview: bool = False,
        confirmed: Shown | None = None,
        most_named: int | None = None,
        most_checked: int | None = None,
        progress: Progress = no_progress,
        before_checks: Callable[[Imported], None] = lambda _: None,
    ) -> tuple[Imported, CheckSummary | None]:
        """`options` fill what the file leaves out. The sites past `most_checked` are left due.

        `columns` are written like `Client=tags`. `sync_tag` syncs only the sites with that tag.
        `allow_private` is the operator's word for the private addresses in the file.
        A `preview` is a dry run. With what it has `shown` as `confirmed`, the import does just that or stops.
        """
        if sync_tag is not None:
            if len(tags := parse_tags([sync_tag])) != 1:
                raise InputError("a sync by tag takes exactly one tag")
            sync, sync_tag = True, tags[0]
        fill = {name: value for name, value in self._parsed("", options).given.items() if value != ()}
        app = self._app
        # A list may be a stranger's, or an export of what editors typed, so running it vouches for nothing.
        trusted = app.trusted and allow_private
        with self._database.reading() as connection:
            unscoped = self._unscoped_channels(connection)
        refusals: set[type[InputError]] = set()
        tags_of: dict[str, Mapping[str, Any]] = {}  # a later row for the same site may leave them out

        def admit(origin: str, given: Mapping[str, Any]) -> None:
            if not (trusted or app.settings.watch.allow_private):
                self._refuse_private(origin)
            if not unscoped.isdisjoint(given.get("notify", ())):
                with self._database.reading() as connection:
                    self._refuse_unscoped(connection, origin, given["notify"], unscoped)
            if not app.scope.is_everything:
                earlier = tags_of.get(origin) or ({"tags": (sync_tag,)} if sync_tag else {})
                try:
                    self._refuse_beyond_scope(origin, {**earlier, **fill, **given})
                except InputError as error:
                    refusals.add(type(error))
                    raise
                if given.get("tags"):
                    tags_of[origin] = {"tags": given["tags"]}

        with read_watchlist(
            stream,
            name,
            fill,
            encoding=encoding,
            choices=parse_choices(columns),
            other_sheets=sync,
            context=ParseContext("", self._crawler_name, self._rule_name),
            admit=admit,
            progress=progress,
        ) as parsed:
            if parsed.bad_rows and not skip_invalid:
                kind = next((_ROWS[each] for each in _ROWS if each in refusals), BadRowsError)
                raise kind(name, parsed.bad_rows, parsed.assumed_encoding)
            imported = import_watchlist(
                app.database,
                app.scope,
                parsed,
                app.clock(),
                progress,
                by=app.user,
                trusted_address=trusted,
                dry_run=dry_run or preview,
                sync=sync,
                sync_tag=sync_tag,
                most_named=most_named,
                find_variants=Watchlists(replace(app, trusted=trusted))._variants,
                most_asked=most_checked,
                preview=preview,
                confirmed=confirmed,
            )
        imported = replace(imported, notes=(*imported.notes, *self._unreachable(imported.recipients)))
        before_checks(imported)
        ids = imported.to_check[:most_checked]
        result = self._app.check(PassRequest(ids), progress) if ids else None
        return replace(imported, checked=len(result.checked) if result else 0), result

    def _refuse_beyond_scope(self, origin: str, given: Mapping[str, Any]) -> None:
        """Another's site passes for a new one here, or the bad rows of a long list would name them all."""
        scope = self._app.scope
        wanted = SiteOptions(origin, {name: value for name, value in given.items() if name in OPTIONS})
        paused = [origin] * given["paused"] if "paused" in given else None
        with self._database.reading() as connection:
            stored = sites.by_origin(connection, [origin])
            own = {name: site for name, site in stored.items() if scope.has_site(site)}
            plan(
                connection,
                scope,
                [wanted],
                self._app.clock(),
                trusted_address=False,
                paused=paused,
                known=own,
            )

    def _refuse_private(self, origin: str) -> None:
        """Unless the site is watched and trusted already. The guard judges other names as they resolve."""
        if not is_private_host(host_of(origin)):
            return
        with self._database.reading() as connection:
            site = sites.by_origin(connection, [origin]).get(origin)
        if site and not self._app.scope.has_site(site):
            return  # it refuses the whole file, like any other site outside the scope
        if site and site.trusted_address and site.state != State.REMOVED:
            return
        step = (
            "if it is yours, add --allow-private"
            if self._app.trusted
            else "ask an admin to add it on the command line"
        )
        raise InputError(
            f"{short_name(origin)} is a private address; {step}, or set allow_private = true under [watch]"
        )

    def export_list(self, tags: Sequence[str] = ()) -> Iterator[str]:
        """Lines of CSV, which `import_list` reads back. A transaction is open until the last is taken."""
        with self._database.reading() as connection:
            return export_lines(self._database, self._app.resolve(connection, (), tags))
