"""The archive in and out, and its verification, backup and restoration."""

import asyncio
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from watcher.app.base import Part
from watcher.archive.refs import parse_period
from watcher.archive.transfer import exporting, inputs
from watcher.archive.transfer.files import not_an_export, replacing
from watcher.archive.transfer.importing import Importer, ImportTally
from watcher.archive.transfer.rating import rate_pending
from watcher.archive.transfer.restoring import Restored, restore
from watcher.archive.transfer.scrapes import PathPattern, Scrapes
from watcher.archive.transfer.wayback import UNAVAILABLE, Backfill, Wayback
from watcher.errors import InputError, WatcherError
from watcher.fetch import loop
from watcher.fetch.fetcher import Fetcher
from watcher.model.options import parse_tags
from watcher.model.progress import Progress, no_progress
from watcher.origins import parse_site
from watcher.store import backups, compaction, maintenance, sites
from watcher.store.maintenance import Damage
from watcher.text import plural
from watcher.watchlist.importing import export_lines, is_export

# Given what a stage of the work is called, a way to tell its progress while it lasts.
Stages = Callable[[str], AbstractContextManager[Progress]]


def _unseen(_: str) -> AbstractContextManager[Progress]:
    return nullcontext(no_progress)


def _end_of(period: str, now: datetime) -> datetime:
    start, end = parse_period(period, now)
    if start > now:
        raise InputError(f"{period} is in the future; give the date on which the files were last looked at")
    return min(end, now).replace(microsecond=0)


@dataclass(frozen=True, slots=True)
class Compaction:
    bodies_converted: int
    bodies_damaged: int
    changes_rated: int
    bytes_before: int  # of all bodies, as they are stored
    bytes_after: int


class Transfer(Part):
    def export_list(
        self,
        path: Path,
        tags: Sequence[str] = (),
        *,
        overwrite: bool = False,
        progress: Progress = no_progress,
    ) -> int:
        """Writes the watchlist as CSV, and gives the number of sites."""
        with self._database.reading() as connection:
            which = self._app.resolve(connection, (), tags)
            total = sites.count(connection, which)
        if path.suffix.lower() in (".xlsx", ".xls", ".ods"):
            raise InputError("an export is CSV, which every spreadsheet opens; end the file's name in .csv")
        if not total and path.is_file() and path.stat().st_size:
            raise InputError(
                f"no site is watched in {self._database.label}, so {path} is left as it is", hint="database"
            )
        is_stream = path.exists() and not (path.is_file() or path.is_dir())  # a pipe or a device
        try:
            with (
                nullcontext(path) if is_stream else replacing(path, self._database) as draft,
                draft.open("wb") as stream,
            ):
                if not overwrite and path.is_file():
                    with path.open("rb") as earlier:
                        if not is_export(earlier):
                            raise not_an_export(path)
                for done, line in enumerate(export_lines(self._database, which)):
                    if done % 1000 == 0:
                        progress(done, total)
                    stream.write(line.encode())
        except OSError as error:
            raise WatcherError(f"cannot write {path}: {error.strerror}; choose another place") from None
        return total

    def export_history(
        self,
        path: Path,
        names: Sequence[str] = (),
        tags: Sequence[str] = (),
        *,
        overwrite: bool = False,
        progress: Progress = no_progress,
    ) -> Mapping[str, int]:
        """Gives the number of sites, versions and spans."""
        with self._database.reading() as connection:
            chosen = self._app.chosen(connection, names, tags, removed=True) if names or tags else None
        return exporting.export(
            self._database, self._app.scope, path, chosen, self._app.clock(), progress, overwrite=overwrite
        )

    def import_history(
        self,
        paths: Sequence[Path],
        name: str | None = None,
        *,
        path: str | None = None,
        unreachable_if: Sequence[str] = (),
        missing_if: Sequence[str] = (),
        observed_until: str | None = None,
        tags: Sequence[str] = (),
        trust: bool = False,
        history_only: bool = False,
        encoding: str | None = None,
        stages: Stages = _unseen,
        tell: Callable[[str], None] = lambda _: None,
    ) -> ImportTally:
        """`name` is the site of a folder or a repository, or the only one to take from many."""
        site, now = None if name is None else parse_site(name), self._app.clock()
        scrapes = Scrapes(
            site,
            None if path is None else PathPattern.parse(path, site),
            tuple(unreachable_if),
            tuple(missing_if),
            None if observed_until is None else _end_of(observed_until, now),
        )
        inputs.check(paths, scrapes)
        importer = Importer(
            self._database,
            self._app.clock,
            trust=trust and self._app.trusted,
            history_only=history_only,
            tags=parse_tags(tags),
        )
        with self._then_rated(importer, stages, tell), stages("Importing") as progress:
            importer.add_all(inputs.read(paths, scrapes, now, progress, encoding=encoding, note=tell))
        return importer.tally

    def backfill(
        self,
        name: str,
        wayback_url: str,
        since: str | None = None,
        until: str | None = None,
        *,
        stages: Stages = _unseen,
        tell: Callable[[str], None] = lambda _: None,
    ) -> tuple[ImportTally, bool]:
        """Adds a site's past from the Wayback Machine. Also gives whether it did all that it could."""
        origin, clock = parse_site(name), self._app.clock
        start = parse_period(since + "-01" * since.isdecimal(), clock())[0] if since else None
        end = parse_period(until + "-12" * until.isdecimal(), clock())[1] if until else None
        if start and end and start > end:
            raise InputError("the start is later than the end", hint="swapped_range")
        base = wayback_url.strip() if "://" in wayback_url else parse_site(wayback_url)
        parse_site(base)
        importer = Importer(self._database, clock)

        async def pull() -> None:
            async with Fetcher(self._app.settings.watch) as fetcher:
                wayback = Wayback(fetcher, base, asyncio.sleep, clock, tell)
                with stages("Captures") as progress:
                    await Backfill(self._database, importer, wayback, origin).run(start, end, progress)

        with self._then_rated(importer, stages, tell):
            loop.run(pull())
        tally = importer.tally
        all_left_out = tally.left_out.total() and not (tally.added or tally.known)
        return tally, not (tally.left_out[UNAVAILABLE] or all_left_out)

    def verify(self, progress: Progress = no_progress) -> tuple[Mapping[str, int], Sequence[Damage]]:
        self._app.require_everything()
        counts, found = maintenance.verify(self._database, progress)
        maintenance.remember(self._database, found, self._app.clock())
        return counts, found

    def compact(self, stages: Stages = _unseen) -> Compaction:
        """Brings what an earlier release stored up to date. It can be stopped, and run again."""
        self._app.require_everything()
        before = compaction.stored_bytes(self._database)
        with stages("Converting bodies") as progress:
            converted = compaction.convert_bodies(self._database, progress)
        with stages("Rating changes") as progress:
            rated = rate_pending(self._database, self._app.settings.policy, progress, doubtful=True)
        self._database.shrink()
        return Compaction(*converted, rated, before, compaction.stored_bytes(self._database))

    def backup(self, path: Path, *, overwrite: bool = False) -> int:
        """Gives the size of the copy."""
        self._app.require_everything()
        with replacing(path, self._database) as draft:
            # SQLite would apply such a log to the new file, and so corrupt it.
            if any(Path(f"{path.resolve()}{ending}").exists() for ending in ("-wal", "-journal")):
                raise InputError(f"{path} is a database that is open, or was not closed; choose another name")
            if path.exists() and not overwrite:
                raise InputError(f"{path} exists; choose another name, or replace it with --force")
            backups.copy(self._database, draft)
        return path.stat().st_size

    def restore(self, path: Path, progress: Progress = no_progress) -> Restored:
        self._app.require_everything()
        return restore(self._database, path, self._app.clock(), progress)

    @contextmanager
    def _then_rated(self, importer: Importer, stages: Stages, tell: Callable[[str], None]) -> Iterator[None]:
        """Rates what came in, also when the rest could not be read."""
        self._app.require_everything()
        policy = self._app.settings.policy

        def rate() -> None:
            with stages("Rating changes") as progress:
                rate_pending(self._database, policy, progress)

        try:
            yield
        except (WatcherError, OSError):
            with suppress(WatcherError):
                rate()
            if importer.tally.added:
                tell(f"Imported {plural(importer.tally.added, 'capture')} before stopping.")
            raise
        rate()
