"""The watchlist as a file: importing one, and exporting it as CSV."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import IO, Any

from watcher.app.base import CheckSummary
from watcher.app.watching import WatchingPart
from watcher.errors import InputError
from watcher.model.checks import PassRequest
from watcher.model.options import parse_tags
from watcher.model.progress import Progress, no_progress
from watcher.watchlist.importing import Imported, export_lines, import_watchlist
from watcher.watchlist.layout import parse_choices
from watcher.watchlist.reading import BadRowsError, read_watchlist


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
        most_named: int | None = None,
        most_checked: int | None = None,
        progress: Progress = no_progress,
        before_checks: Callable[[Imported], None] = lambda _: None,
    ) -> tuple[Imported, CheckSummary | None]:
        """`options` fill what the file leaves out. The sites past `most_checked` are left due.

        `columns` are written like `Client=tags`. `sync_tag` syncs only the sites with that tag.
        """
        if sync_tag is not None:
            if len(tags := parse_tags([sync_tag])) != 1:
                raise InputError("a sync by tag takes exactly one tag")
            sync, sync_tag = True, tags[0]
        fill = {name: value for name, value in self._parsed("", options).given.items() if value != ()}
        app = self._app
        with read_watchlist(
            stream,
            name,
            fill,
            encoding=encoding,
            choices=parse_choices(columns),
            other_sheets=sync,
            crawler_name=self._crawler_name,
            progress=progress,
        ) as parsed:
            if parsed.bad_rows and not skip_invalid:
                raise BadRowsError(name, parsed.bad_rows, parsed.assumed_encoding)
            imported = import_watchlist(
                app.database,
                app.scope,
                parsed,
                app.clock(),
                progress,
                by=app.user,
                trusted_address=app.trusted,
                deep=app.settings.watch.deep,
                dry_run=dry_run,
                sync=sync,
                sync_tag=sync_tag,
                most_named=most_named,
                find_variants=self._variants,
                most_asked=most_checked,
            )
        imported = replace(imported, notes=(*imported.notes, *self._unreachable(imported.recipients)))
        before_checks(imported)
        ids = imported.to_check[:most_checked]
        result = self._app.check(PassRequest(ids), progress) if ids else None
        return replace(imported, checked=len(result.checked) if result else 0), result

    def export_list(self, tags: Sequence[str] = ()) -> Iterator[str]:
        """Lines of CSV, which `import_list` reads back. A transaction is open until the last is taken."""
        with self._database.reading() as connection:
            return export_lines(self._database, self._app.resolve(connection, (), tags))
