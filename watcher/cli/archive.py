"""`watcher archive`: history out and in, its verification and its backup."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from watcher.cli import context
from watcher.cli.arguments import Encoding, Force, Json, SiteName, Tags, argument, option
from watcher.cli.output import caution, note, print_json, say
from watcher.cli.progress import progress_bar
from watcher.errors import InputError, WatcherError
from watcher.origins import short_name
from watcher.text import listing, plural

if TYPE_CHECKING:
    from watcher.archive.transfer.importing import ImportTally

WAYBACK_URL = "https://web.archive.org"
_ALSO_RESTORED = ("alerts", "approvals", "mutes", "users")

app = typer.Typer()
archive = typer.Typer(
    no_args_is_help=True,
    help="Move history out and in, verify it, back it up and restore it.\n\nExample: watcher archive verify",
)
app.add_typer(archive, name="archive")

File = Annotated[Path, argument("FILE", "The file to write.")]


@archive.command()
def export(
    ctx: typer.Context,
    path: File,
    names: Annotated[list[str] | None, option("--site SITE", "Only this site.")] = None,
    tags: Tags = None,
    force: Force = False,
    as_json: Json = False,
) -> None:
    """Write the history of all sites, or some, to a file.

    The format follows the name. .jsonl and .jsonl.gz also hold the watchlist; .warc and .warc.gz are
    for the tools of web archives. Without --force, only an earlier export is replaced.

    Example: watcher archive export history.jsonl.gz
    """
    with progress_bar("Exporting") as progress:
        counts = context.app(ctx).transfer.export_history(
            path, names or (), tags or (), overwrite=force, progress=progress
        )
    context.note_if_empty(ctx)
    if as_json:
        print_json({"file": str(path), **counts})
    else:
        say(f"Exported {_held(counts)} to {path}.")


@archive.command("import")
def import_(
    ctx: typer.Context,
    paths: Annotated[
        list[Path],
        argument("FILE|FOLDER", "Git repositories, exports, WARC files or folders of dated files."),
    ],
    name: Annotated[
        str | None, option("--site SITE", "The site of one repository or folder; from many, only this site.")
    ] = None,
    path: Annotated[
        str | None, option("--path PATTERN", "Where each site's file is, such as 'data/{site}'.")
    ] = None,
    unreachable_if: Annotated[
        list[str] | None, option("TEXT", "What the scraper wrote for an outage. Repeatable.")
    ] = None,
    missing_if: Annotated[
        list[str] | None, option("TEXT", "What it wrote where a site had no robots.txt. Repeatable.")
    ] = None,
    observed_until: Annotated[
        str | None, option("DATE", "Each site's last file was still being served on this date.")
    ] = None,
    tags: Annotated[list[str] | None, option("--tag TAG", "Give the sites this tag. Repeatable.")] = None,
    history_only: Annotated[
        bool, option("--history-only", "Watch none of an export's sites. For other people's exports.")
    ] = False,
    trust: Annotated[
        bool, option("--trust-addresses", "Let the private addresses in an export of yours be fetched.")
    ] = False,
    encoding: Encoding = None,
    as_json: Json = False,
) -> None:
    """Add history from git, exports, WARC files or dated files.

    A repository needs --path, or --site if it holds one site's own robots.txt. Dated files lie in a
    folder, like example.com/2026-03-01.txt. Captures take their place in time and send no alert.
    Importing again adds only what is new.

    Example: watcher archive import scraped.git --path 'data/{site}' --unreachable-if 'Request failed'
    """
    tally = context.app(ctx).transfer.import_history(
        paths,
        name,
        path=path,
        unreachable_if=unreachable_if or (),
        missing_if=missing_if or (),
        observed_until=observed_until,
        tags=tags or (),
        trust=trust,
        history_only=history_only,
        encoding=encoding,
        stages=progress_bar,
        tell=note,
    )
    _show_import(tally, as_json)


@archive.command()
def backfill(
    ctx: typer.Context,
    name: SiteName,
    since: Annotated[str | None, option("DATE", "From this year, date or age on.")] = None,
    until: Annotated[str | None, option("DATE", "Up to this year, date or age.")] = None,
    wayback_url: Annotated[str, option("URL", "Where the Wayback Machine is.")] = WAYBACK_URL,
    as_json: Json = False,
) -> None:
    """Add a site's past from the Wayback Machine.

    It keeps to the rate limits, so it may take minutes. If it is stopped, run it again to go on.

    Example: watcher archive backfill example.com --since 2023-01-01
    """
    tally, complete = context.app(ctx).transfer.backfill(
        name, wayback_url, since, until, stages=progress_bar, tell=note
    )
    _show_import(tally, as_json)
    if tally.is_empty:
        note("Each of http, https, www and the bare host is a site of its own; another may have captures.")
    if not complete:
        raise typer.Exit(WatcherError.exit_status)


@archive.command()
def verify(ctx: typer.Context, as_json: Json = False) -> None:
    """Look for damage, and exit with 3 if there is any.

    Every stored file is hashed again, and the database checks itself.

    Example: watcher archive verify
    """

    application = context.app(ctx, create=False)
    label = application.database.label
    with progress_bar("Verifying") as progress:
        counts, damage = application.transfer.verify(progress)
    if as_json:
        print_json({"ok": not damage, **counts, "damage": list(map(asdict, damage))})
    elif damage:
        for each in damage:
            where = short_name(each.site) if each.site else "database"
            say(where, f", version {each.version}" if each.version else "", f": {each.problem}")
    else:
        say(
            ("Sound: ", "green"),
            f"{_held(counts)}, with {plural(counts['bodies'], 'body', 'bodies')}, in {label}.",
        )
    if damage:
        raise WatcherError(f"the database {label} is damaged; keep a copy of it, and restore a backup")
    context.note_if_empty(ctx)


@archive.command()
def compact(ctx: typer.Context, as_json: Json = False) -> None:
    """Store older files as differences, and rate any change that was left unrated.

    Run it once after an upgrade; new files are stored that way already. The daemon may go on running.
    If it is stopped, run it again to go on.

    Example: watcher archive compact
    """
    done = context.app(ctx, create=False).transfer.compact(progress_bar)
    if as_json:
        print_json(asdict(done))
    elif done.bodies_converted:
        say(
            f"Stored {plural(done.bodies_converted, 'body', 'bodies')} as differences. All bodies now take "
            f"{done.bytes_after:,} bytes instead of {done.bytes_before:,}."
        )
    else:
        say("No body needed converting.")
    if done.changes_rated and not as_json:
        say(f"Rated {plural(done.changes_rated, 'change')} that had no rating.")
    if done.bodies_damaged:
        damaged = plural(done.bodies_damaged, "damaged body", "damaged bodies")
        raise WatcherError(f"{damaged} could not be converted; run `watcher archive verify`")
    context.note_if_empty(ctx)


@archive.command()
def backup(ctx: typer.Context, path: File, force: Force = False, as_json: Json = False) -> None:
    """Copy the whole database to a SQLite file. The daemon may go on running.

    Example: watcher archive backup watcher-2026-03-01.db
    """

    if str(path) == "-":
        raise InputError("a backup cannot go to stdout; name a file, or use `watcher archive export`")
    application = context.app(ctx, create=False)
    label = application.database.label
    size = application.transfer.backup(path, overwrite=force)
    context.note_if_empty(ctx)
    if as_json:
        print_json({"file": str(path), "size": size})
    else:
        say(f"Copied {label} to {path} ({size / 1e6:,.1f} MB). It works as it is, with --db.")


@archive.command()
def restore(
    ctx: typer.Context,
    path: Annotated[Path, argument("FILE", "The backup.")],
    as_json: Json = False,
) -> None:
    """Fill a new or empty database, SQLite or PostgreSQL, from a backup.

    Everything comes along: sites, history, alerts, mutes, approvals and users. A database that holds
    any data is left as it is.

    Example: watcher archive restore watcher-2026-03-01.db --db postgresql://watcher@db/watcher
    """
    application = context.app(ctx)
    with progress_bar("Restoring") as progress:
        restored = application.transfer.restore(path, progress)
    counts = {name: restored.counts[name] for name in ("sites", "versions", *_ALSO_RESTORED)}
    if as_json:
        print_json({"file": str(path), **counts, "damage": list(map(asdict, restored.damage))})
    else:
        rest = listing([plural(counts[name], name.removesuffix("s")) for name in _ALSO_RESTORED], 4)
        say(f"Restored {_held(counts)}, with {rest}, into {application.database.label}.")
    if restored.damage:
        caution("Some versions were damaged in the backup already. `watcher archive verify` names them.")


def _held(counts: Mapping[str, int]) -> str:
    return f"{plural(counts['versions'], 'version')} of {plural(counts['sites'], 'site')}"


def _tell(tally: ImportTally) -> None:
    known = f"; {tally.known:,} already known" if tally.known else ""
    if tally.added:
        say(f"Imported {plural(tally.added, 'capture')} ({plural(tally.versions, 'new version')}){known}.")
    else:
        say("Found no capture of a robots.txt." if tally.is_empty else f"No new capture{known}.")
    if tally.listed:
        say(f"Put {plural(tally.listed, 'site')} on the watchlist, watched or paused as in the export.")
    if tally.trusted:
        say(f"Trusted the private address of {plural(tally.trusted, 'site')}, which can now be checked.")
    if (unwatched := tally.new_sites - tally.listed) > 0:
        say(f"Kept {plural(unwatched, 'new site')} as history only; `watcher add SITE` watches one.")
    for reason, count in tally.left_out.items():
        say(
            (f"Left out {count:,}", "yellow"),
            f" ({tally.examples[reason]}{', ...' * (count > 1)}): {reason}.",
        )


def _show_import(tally: ImportTally, as_json: bool) -> None:
    if as_json:
        print_json(tally)
    else:
        _tell(tally)
    if tally.guarded:
        note(
            (f"Checks of {plural(tally.guarded, 'site')} at a private address will be refused. ", "yellow"),
            "If the export is your own, import it again with --trust-addresses.",
        )
