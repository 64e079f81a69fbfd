"""The watchlist as a file: `import` and `export`."""

from __future__ import annotations

import shlex
import sys
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import IO, TYPE_CHECKING, Annotated, Any

import typer

from watcher.app.documents import document
from watcher.cli import context
from watcher.cli.advice import after_watching
from watcher.cli.arguments import Encoding, Force, Json, NoFetch, Tags, argument, option, with_site_options
from watcher.cli.output import caution, note, print_json
from watcher.cli.progress import progress_bar
from watcher.cli.render.checks import (
    MOST_NAMED,
    note_unconfirmed,
    print_bad_rows,
    print_first_checks,
    print_imported,
    summary_document,
)
from watcher.cli.sources import open_stdin
from watcher.decoding import assumption
from watcher.errors import InputError, unreadable
from watcher.model.sites import OPTIONS
from watcher.text import plural

if TYPE_CHECKING:
    from watcher.watchlist.outcome import Imported

app = typer.Typer()


_HISTORY_ENDINGS = (".jsonl", ".ndjson", ".warc")


@app.command("import")
@with_site_options([each for each in OPTIONS.values() if each.fills])
def import_(
    ctx: typer.Context,
    file: Annotated[str, argument("FILE", "The list of sites; - for stdin.")],
    options: dict[str, Any],
    no_fetch: NoFetch = False,
    columns: Annotated[
        list[str] | None,
        option("--column HEADING=FIELD", "Read a column of yours as that field. Repeatable."),
    ] = None,
    dry_run: Annotated[
        bool, option("--dry-run", "Only show what would change, with old and new values.")
    ] = False,
    check: Annotated[
        bool, option("--check", "A dry run that exits with 1 if anything would change.")
    ] = False,
    sync: Annotated[
        bool, option("--sync", "Also remove every site that the file lacks, keeping its history.")
    ] = False,
    sync_tags: Annotated[
        list[str] | None,
        option("--sync-tag TAG", "Sync only the sites with this tag, which the file's sites get."),
    ] = None,
    skip_invalid: Annotated[
        bool, option("--skip-invalid", "Import the good rows of a file that has bad ones.")
    ] = False,
    allow_private: Annotated[
        bool, option("--allow-private", "Trust localhost and the private addresses in the file.")
    ] = False,
    encoding: Encoding = None,
    as_json: Json = False,
) -> None:
    """Watch the sites that a file lists.

    FILE is CSV, an .xlsx workbook or a plain list; - is stdin.

    Fields: site, and optionally every, tags, key_urls, expect, notify, deep, probe_as, paused, strict,
    routine, ai, rules and variants. --every, --tag and --expect fill what the file leaves out.
    Importing again updates.

    Example: watcher import clients.csv --column "Client=tags" --column "AM email=notify" --dry-run
    """
    from watcher.watchlist.reading import BadRowsError

    if sync_tags and sync_tags[1:]:  # or --check would pass without looking at the first
        raise InputError("--sync-tag takes one team; import the file once for each")
    if sync and sync_tags:
        raise InputError("--sync is for all sites, and --sync-tag for one tag's; give one of the two")
    name, dry_run = "stdin" if file == "-" else file, dry_run or check

    def tell(imported: Imported) -> None:
        caution(imported.assumed_encoding and assumption(name, imported.assumed_encoding))
        if not as_json:
            print_imported(imported)

    try:
        with _opened(file, name) as stream, progress_bar("Importing") as progress:
            result, summary = context.app(ctx).watchlists.import_list(
                stream,
                name,
                options,
                encoding=encoding,
                columns=columns or (),
                dry_run=dry_run,
                sync=sync,
                sync_tag=sync_tags[0] if sync_tags else None,
                skip_invalid=skip_invalid,
                allow_private=allow_private,
                most_named=None if as_json or dry_run else MOST_NAMED,
                most_checked=0 if no_fetch else None,
                progress=progress,
                before_checks=tell,
            )
    except BadRowsError as error:
        caution(error.assumed_encoding and assumption(name, error.assumed_encoding))
        print_bad_rows(error.rows)
        raise InputError(f"{error.summary}; mend the file, or add --skip-invalid") from None
    if summary:
        note_unconfirmed(summary)
    if as_json:
        print_json(document(result) | {"check": summary and summary_document(summary)})
    elif summary:
        print_first_checks(summary)
    if result.to_check:
        after_watching(ctx, result.intervals)
    if check and result.drift:
        raise typer.Exit(1)


def _refuse_history(file: str) -> None:
    if Path(file).is_dir() or file.lower().removesuffix(".gz").endswith(_HISTORY_ENDINGS):
        raise InputError(
            f"{file} is not a list of sites; for history, use `watcher archive import {shlex.quote(file)}`"
        )


def _opened(file: str, name: str) -> AbstractContextManager[IO[bytes]]:
    from watcher.watchlist.reading import refuse_if_large

    if file == "-":
        return nullcontext(open_stdin())
    try:
        _refuse_history(file)
        refuse_if_large(Path(file).stat().st_size, name)
        return Path(file).open("rb")
    except OSError as error:
        raise unreadable(name, error) from None


@app.command()
def export(
    ctx: typer.Context,
    output: Annotated[Path | None, option("--output -o FILE", "Write here instead of to stdout.")] = None,
    tags: Tags = None,
    force: Force = False,
) -> None:
    """Write the watchlist as CSV, which `watcher import` reads back.

    Without --force, --output replaces only an earlier export.

    Example: watcher export --output watchlist.csv
    """
    if output is None or str(output) == "-":
        sys.stdout.buffer.writelines(
            line.encode() for line in context.app(ctx).watchlists.export_list(tags or ())
        )
    else:
        with progress_bar("Exporting") as progress:
            total = context.app(ctx).transfer.export_list(
                output, tags or (), overwrite=force, progress=progress
            )
        note(f"Exported {plural(total, 'site')} to {output}.")
    context.note_if_empty(ctx)
