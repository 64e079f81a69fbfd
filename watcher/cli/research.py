"""Questions about many sites' past: `search` and `report`."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from datetime import tzinfo
from enum import StrEnum
from typing import TYPE_CHECKING, Annotated, Any

import typer

from watcher.app import documents
from watcher.archive.refs import PeriodUnit
from watcher.cli import context
from watcher.cli.arguments import Json, OnlySites, SiteNames, Tags, argument, chosen, option
from watcher.cli.output import Cell, group_cell, note, note_all, print_json, print_table, say, write_pieces
from watcher.cli.progress import progress_bar
from watcher.cli.trials import not_in_catalogue
from watcher.errors import InputError
from watcher.model.policy import Purpose
from watcher.origins import short_name
from watcher.robots.crawlers import Crawler, catalogue
from watcher.text import listing, plural
from watcher.times import iso_day

if TYPE_CHECKING:
    from watcher.app.reports import TransitionReport
    from watcher.archive.matrix import Matrix
    from watcher.archive.search import Match

app = typer.Typer()
Csv = Annotated[bool, option("--csv", "Print CSV.")]
_EMPTY_ARCHIVE = "The archive is empty; start with `watcher add SITE` or `watcher archive import FILE`."


@app.command()
def search(
    ctx: typer.Context,
    text: Annotated[str, argument("TEXT", "A rule or an agent, or a part of one.")],
    exact: Annotated[
        bool, option("--exact", "TEXT is a whole line or a whole value, not part of one.")
    ] = False,
    names: OnlySites = None,
    tags: Tags = None,
    agents: Annotated[
        list[str] | None, option("--agent --crawler NAME", "Only the groups that this crawler obeys.")
    ] = None,
    by_name: Annotated[bool, option("--by-name", "With --agent, leave out the group for *.")] = False,
    as_csv: Csv = False,
    as_json: Json = False,
) -> None:
    """Find which sites ever had a rule or agent, and when.

    TEXT is literal, in any case and spacing. Comments are not searched.

    \b
    Examples:
      watcher search GPTBot --tag news
      watcher search 'Disallow: /' --exact --agent GPTBot --csv
    """
    from watcher.archive.search import csv_lines

    chosen(ReportFormat, None, csv=as_csv, json=as_json)
    with progress_bar("Searching") as progress:
        matches, searched = context.app(ctx).history.search(
            text,
            names or (),
            tags or (),
            exact=exact,
            agents=agents or (),
            by_name=by_name,
            progress=progress,
        )
    if not searched:
        note(_EMPTY_ARCHIVE)
    if as_json:
        print_json(matches)
    elif as_csv:
        write_pieces(csv_lines(matches))
    elif matches:
        header = ["SITE", "FIRST SEEN", "LAST SEEN", "STATE", "VERSIONS", "GROUP", "TEXT"]
        print_table(header, (row for match in matches for row in _match_rows(match, context.zone(ctx))))
        ever = len({match.site.id for match in matches})
        still = len({match.site.id for match in matches if match.present})
        say()
        say(f"Found on {ever:,} of {plural(searched, 'site')}, and in the latest version of {still:,}.")
    elif searched:
        say(f"No rule, agent, sitemap or field matches in the history of {plural(searched, 'site')}.")
    if "#" in text:
        note("A # begins a comment, and comments are not searched; leave it out.")
    note_all(_unknown(ctx, map(catalogue(context.policy(ctx)).find, agents or ())))


def _match_rows(match: Match, zone: tzinfo) -> Iterator[list[Cell]]:
    for first, last, gone in match.periods:
        yield [
            short_name(match.site.origin),
            iso_day(first.first_seen, zone),
            iso_day(last.last_seen, zone),
            f"gone {iso_day(gone.first_seen, zone)}" if gone else ("present", "green"),
            str(first.number) if first == last else f"{first.number}..{last.number}",
            group_cell(match.agents),
            match.statement.text,
        ]


class ReportFormat(StrEnum):
    TABLE = "table"
    CSV = "csv"
    JSON = "json"


At = Annotated[str | None, option("DATE", "At the end of this date, or an age such as 7d.")]
Since = Annotated[str | None, option("DATE", "The start of a range.")]
Until = Annotated[str | None, option("DATE", "The end of a range; now by default.")]
By = Annotated[PeriodUnit | None, option("PERIOD", "Cut the range by day, week, month or year.")]
Purposes = Annotated[
    list[str] | None,
    option("--purpose PURPOSE", f"Only crawlers for {', '.join(Purpose)}; ai is every ai-*."),
]
Totals = Annotated[bool, option("--totals", "Only the totals for each crawler, not the sites.")]
LastKnown = Annotated[bool, option("--last-known", "In a gap or outage, take the last known rules to stand.")]
TableFormat = Annotated[ReportFormat | None, option("--format FORMAT", "table (the default), csv or json.")]
Changes = Annotated[bool, option("--changes", "List each change of a crawler's access, in order of time.")]
To = Annotated[str | None, option("ACCESS", "With --changes, only those to open, partly_blocked or blocked.")]
ByName = Annotated[
    bool, option("--by-name", "With --changes, only those whose new version names the crawler.")
]


@app.command()
def report(
    ctx: typer.Context,
    names: SiteNames = None,
    more_names: OnlySites = None,
    tags: Tags = None,
    agents: Annotated[list[str] | None, option("--agent --crawler NAME", "Only this crawler.")] = None,
    purposes: Purposes = None,
    at: At = None,
    since: Since = None,
    until: Until = None,
    by: By = None,
    totals: Totals = False,
    last_known: LastKnown = False,
    changes: Changes = False,
    to: To = None,
    by_name: ByName = False,
    output_format: TableFormat = None,
    as_csv: Csv = False,
    as_json: Json = False,
) -> None:
    """Show which sites block which crawlers, now or over time.

    \b
    Examples:
      watcher report --tag news --purpose ai
      watcher report --agent GPTBot --since 2023 --by month --totals --csv
      watcher report --changes --agent GPTBot --to blocked --by-name
    """
    from watcher.cli.render.matrix import print_matrix, write_matrix

    shown_as = chosen(ReportFormat, output_format, csv=as_csv, json=as_json)
    if changes and (at is not None or by or totals):
        raise InputError("--changes lists single changes; leave out --at, --by and --totals, or use --since")
    if not changes and (to is not None or by_name):
        raise InputError("--to and --by-name choose among changes; add --changes")
    reports, which = context.app(ctx).reports, ([*(names or ()), *(more_names or ())], tags or ())
    asked: dict[str, Any] = {
        "agents": agents or (),
        "purposes": purposes or (),
        "since": since,
        "until": until,
    }
    if changes:
        with progress_bar("Reading sites") as progress:
            moved = reports.transitions(*which, **asked, to=to, by_name=by_name, progress=progress)
        _show_transitions(moved, shown_as)
        crawlers: Sequence[Crawler] = moved.crawlers
        cautions = []
    else:
        with progress_bar("Reading sites") as progress:
            result = reports.access(*which, **asked, at=at, by=by, last_known=last_known, progress=progress)
        found = result.matrix
        if not found.sites:
            note(_EMPTY_ARCHIVE)
        if shown_as != ReportFormat.TABLE:
            write_matrix(found, as_json=shown_as == ReportFormat.JSON, only_totals=totals)
        elif found.sites:
            print_matrix(found, result.step, only_totals=totals)
            for sentence in () if at or since or until else context.app(ctx).sites.stances(*which):
                say(sentence)
        crawlers, cautions = found.crawlers, list(_about_sites(found, last_known=last_known))
    cautions += _unknown(ctx, crawlers)
    if (agents or purposes) and (deaf := [crawler.name for crawler in crawlers if crawler.ignores_robots]):
        cautions.append(
            f"the report shows what the files say, but robots.txt is ignored by {listing(deaf, 8)}."
        )
    note_all(cautions)


def _show_transitions(found: TransitionReport, shown_as: ReportFormat) -> None:
    from watcher.archive.transitions import Transition
    from watcher.cli.render.transitions import print_transitions

    if not found.sites:
        note(_EMPTY_ARCHIVE)
    if shown_as == ReportFormat.JSON:
        crawlers = [{"name": each.name, "purpose": each.purpose} for each in found.crawlers]
        print_json({"crawlers": crawlers, "changes": found.transitions})
    elif shown_as == ReportFormat.CSV:
        write_pieces(documents.csv_lines(Transition, found.transitions))
    elif found.sites:
        print_transitions(found)


def _about_sites(found: Matrix, *, last_known: bool) -> Iterator[str]:
    if found.caveat:
        yield (
            f"{found.caveat}. If the history records only changes, add --last-known, "
            "or import it with --observed-until."
        )
    elif found.sites and not any(found.runs):
        step = "--by month shows when the history begins" if last_known else "try --last-known, or --by month"
        yield f"every site is unknown, since no check or capture covers that time; {step}."
    if found.as_of:
        yield (
            f"{plural(len(found.as_of), 'site is', 'sites are')} imported history that has expired, and "
            "counted as last seen; --at DATE reads every site at one moment."
        )


def _unknown(ctx: typer.Context, crawlers: Iterable[Crawler]) -> list[str]:
    return [not_in_catalogue(each, catalogue(context.policy(ctx))) for each in crawlers if not each.known]
