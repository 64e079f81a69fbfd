"""`watcher blame` and `search`: when lines came and went."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

import typer

from watcher.cli import context
from watcher.cli.archived import Ref, SiteAtRef, SiteOptions, archived_sites, note_caveat, site_and_ref
from watcher.cli.output import Cell, Json, Tags, note, print_json, print_table, say
from watcher.cli.progress import progress_bar
from watcher.model.fetched import Outcome
from watcher.origins import short_name
from watcher.text import listing, plural, shorten
from watcher.times import iso, readable

if TYPE_CHECKING:
    from watcher.archive.blame import Blamed
    from watcher.archive.search import Match
    from watcher.store.past import VersionMark

app = typer.Typer()


@app.command()
def blame(ctx: typer.Context, name: SiteAtRef, ref: Ref = None, as_json: Json = False) -> None:
    """Show since when each line of a file has stood.

    Example: watcher blame example.com
    """
    from watcher.archive.blame import blame

    origin, ref = site_and_ref(name, ref)
    found = blame(context.database(ctx), origin, ref, context.clock(ctx)())
    version = found.version
    note_caveat(ctx, origin, ref)
    if as_json:
        about = {"site": origin, "version": version.number, "history_begins": iso(found.history_begins)}
        print_json(about | {"lines": [line.to_dict() for line in found.lines]})
        return
    say(f"{short_name(origin)}: version {version.number}, first seen {readable(version.first_seen)}")
    if not found.lines:
        missing = version.outcome == Outcome.MISSING
        say("The site had no robots.txt." if missing else "It has no rule, agent, sitemap or field.")
        return
    say()
    print_table(["LINE", "SINCE", "VERSION", "GROUP", "TEXT"], map(_blamed_row, found.lines))
    if any(line.from_start for line in found.lines):
        say()
        say("^ As old as the history itself, so it may be older.")


def _blamed_row(line: Blamed) -> list[Cell]:
    remarks = [f"for {listing(agents)} since {_dated(since)}" for agents, since in line.later_for]
    if line.first != line.since:
        remarks.insert(0, f"first appeared {_dated(line.first)}")
    return [
        str(line.statement.line),
        _day(line.since) + "^" * line.from_start,
        str(line.since.number),
        _group(line.statement.under.agents),
        line.statement.text + (f"  ({'; '.join(remarks)})" if remarks else ""),
    ]


@app.command()
def search(
    ctx: typer.Context,
    text: Annotated[str, typer.Argument(metavar="TEXT", show_default=False)],
    exact: Annotated[
        bool, typer.Option("--exact", help="TEXT is a whole line or a whole value, not part of one.")
    ] = False,
    names: SiteOptions = None,
    tags: Tags = None,
    as_json: Json = False,
) -> None:
    """Find which sites ever had a rule or agent, and when.

    TEXT is literal, in any case and spacing. Comments are not searched.

    \b
    Examples:
      watcher search GPTBot --tag news
      watcher search 'Disallow: /' --exact
    """
    from watcher.archive.query import Query
    from watcher.archive.search import search

    query = Query(text, exact=exact)
    sites = archived_sites(ctx, names, tags)
    with progress_bar("Searching") as progress:
        matches = list(search(context.database(ctx), sites, query, progress))
    if as_json:
        print_json([match.to_dict() for match in matches])
    elif matches:
        header = ["SITE", "FIRST SEEN", "LAST SEEN", "STATE", "VERSIONS", "GROUP", "TEXT"]
        print_table(header, (row for match in matches for row in _match_rows(match)))
        ever = len({match.site.id for match in matches})
        still = len({match.site.id for match in matches if match.present})
        say()
        say(f"Found on {ever:,} of {plural(len(sites), 'site')}, and in the latest version of {still:,}.")
    elif sites:
        say(f"No rule, agent, sitemap or field matches in the history of {plural(len(sites), 'site')}.")
    if "#" in text:
        note("A # begins a comment, and comments are not searched; leave it out.")


def _match_rows(match: Match) -> Iterator[list[Cell]]:
    for first, last, gone in match.periods:
        yield [
            short_name(match.site.origin),
            _day(first),
            last.last_seen.date().isoformat(),
            f"gone {_day(gone)}" if gone else ("present", "green"),
            str(first.number) if first == last else f"{first.number}..{last.number}",
            _group(match.agents),
            match.statement.text,
        ]


def _group(agents: tuple[str, ...]) -> str:
    if not agents:
        return "-"
    return shorten(agents[0], 24) + (f" +{len(agents) - 1}" if len(agents) > 1 else "")


def _day(mark: VersionMark) -> str:
    return mark.first_seen.date().isoformat()


def _dated(mark: VersionMark) -> str:
    return f"{_day(mark)} in version {mark.number}"
