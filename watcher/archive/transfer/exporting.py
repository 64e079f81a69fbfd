"""Writes the archive to a file, from one consistent view of the database."""

import gzip
import re
from collections import Counter
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import closing
from datetime import datetime
from pathlib import Path

from sqlalchemy import Connection

from watcher.archive.transfer import jsonl, warc
from watcher.archive.transfer.files import BadRecord, not_an_export, replacing, unpacked
from watcher.errors import InputError, WatcherError
from watcher.model.history import Approval, GoodVersions, Span, Version
from watcher.model.progress import Progress, no_progress
from watcher.model.sites import Scope, Site
from watcher.origins import short_name
from watcher.store import approvals, history, sites
from watcher.store.bodies import DamagedBodyError, digest
from watcher.store.database import Database

_OUR_START = re.compile(
    rb'\{"type":"header","format":"%b"|WARC/.{0,600}\r\n\r\nsoftware: watcher ' % jsonl.FORMAT.encode(),
    re.DOTALL,
)


def export(
    database: Database,
    scope: Scope,
    path: Path,
    chosen: Sequence[Site] | None,
    now: datetime,
    progress: Progress,
    *,
    overwrite: bool = False,
) -> dict[str, int]:
    """All sites unless some are chosen. Gives the number of sites, versions and spans."""
    name = path.name.lower()
    packed, kind = name.endswith(".gz"), name.removesuffix(".gz").rpartition(".")[2]
    if kind not in ("jsonl", "ndjson", "warc"):
        raise InputError(
            f"the format follows the name; end {path.name} in .jsonl, .jsonl.gz, .warc or .warc.gz"
        )
    everything = sites.SiteFilter(scope, removed=True)
    counts: Counter[str] = Counter(sites=0, versions=0, spans=0)
    with replacing(path, database) as draft, draft.open("wb") as file, database.reading() as connection:
        total = sites.count(connection, everything) if chosen is None else len(chosen)
        if not total and path.exists():
            raise InputError(
                f"the database {database.label} is empty, so {path} is left as it is; check --db"
            )
        if not overwrite and path.exists() and not _is_replaceable(path):
            raise not_an_export(path)
        if chosen is None:
            wanted: Iterable[Site] = sites.listed(connection, everything)
        else:
            stored = sites.by_id(connection, (site.id for site in chosen)).values()
            wanted = sorted(map(scope.narrowed, stored), key=lambda site: site.origin)

        def entries() -> Generator[Site | Version | Span, None, None]:
            for site in wanted:
                progress(counts["sites"], total)
                counts["sites"] += 1
                yield site
                for entry in _history(connection, site):
                    counts["versions" if isinstance(entry, Version) else "spans"] += 1
                    yield entry

        def judgement(site: Site) -> tuple[GoodVersions | None, list[Approval]]:
            given = [each.seen_in(scope) for each in approvals.listed(connection, site.id)]
            return history.good_versions(connection, site.id), given

        with closing(entries()) as stream:
            if kind == "warc":
                warc.write(file, stream, packed=packed)
            elif packed:
                with gzip.GzipFile("", "wb", 6, file) as packer:
                    jsonl.write(packer, stream, now, judgement)
            else:
                jsonl.write(file, stream, now, judgement)
    return dict(counts)


def _is_replaceable(path: Path) -> bool:
    try:
        with unpacked(path, no_progress) as stream:
            start = stream.read(1024)
    except (BadRecord, OSError):
        return False
    return not start or bool(_OUR_START.match(start))


def _history(connection: Connection, site: Site) -> Iterator[Version | Span]:
    present = None
    for span in history.stored_spans(connection, site.id):
        if span.version not in (None, present):
            assert span.version
            present = span.version
            try:
                version = history.numbered(connection, site.id, [present])[present]
            except DamagedBodyError:
                version = None
            # The file gets a fresh hash, which must not vouch for a body that has gone bad.
            if version is None or (version.outcome == "ok" and span.sha256 != digest(version.body).hex()):
                raise WatcherError(
                    f"version {present} of {short_name(site.origin)} is damaged, so nothing was written; "
                    "run `watcher archive verify`"
                )
            yield version
        yield span
