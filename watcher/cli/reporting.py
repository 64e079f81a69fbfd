"""`watcher report`."""

from __future__ import annotations

import json
import sys
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from enum import StrEnum
from functools import cache
from itertools import islice
from typing import TYPE_CHECKING, Annotated

import typer

from watcher.archive.periods import Step, fitting_step, moments_between
from watcher.archive.refs import parse_period
from watcher.cli import context
from watcher.cli.archived import SiteOptions, archived_sites
from watcher.cli.choosing import SiteNames
from watcher.cli.output import Json, Tags, note
from watcher.cli.progress import progress_bar
from watcher.errors import InputError
from watcher.model.policy import Purpose
from watcher.text import listing, nearest, plural, shorten
from watcher.times import iso

if TYPE_CHECKING:
    from watcher.archive.cells import Cells
    from watcher.archive.report import Matrix
    from watcher.model.sites import Site

app = typer.Typer()


class ReportFormat(StrEnum):
    TABLE = "table"
    CSV = "csv"
    JSON = "json"


At = Annotated[
    str | None, typer.Option(metavar="DATE", help="At the end of this date, or an age such as 7d.")
]
Since = Annotated[str | None, typer.Option(metavar="DATE", help="The start of a range.")]
Until = Annotated[str | None, typer.Option(metavar="DATE", help="The end of a range; now by default.")]
By = Annotated[
    Step | None,
    typer.Option(metavar="PERIOD", case_sensitive=False, help="Cut the range by day, week, month or year."),
]
Agents = Annotated[
    list[str] | None, typer.Option("--agent", "--crawler", metavar="NAME", help="Only this crawler.")
]
Purposes = Annotated[
    list[str] | None,
    typer.Option(
        "--purpose", metavar="PURPOSE", help=f"Only crawlers for {', '.join(Purpose)}; ai is every ai-*."
    ),
]
Totals = Annotated[bool, typer.Option("--totals", help="Only the totals for each crawler, not the sites.")]
LastKnown = Annotated[
    bool, typer.Option("--last-known", help="In a gap or outage, take the last known rules to stand.")
]
Format = Annotated[
    ReportFormat | None,
    typer.Option(
        "--format", metavar="FORMAT", case_sensitive=False, help="table (the default), csv or json."
    ),
]
Csv = Annotated[bool, typer.Option("--csv", help="Print CSV.")]


@app.command()
def report(
    ctx: typer.Context,
    names: SiteNames = None,
    more_names: SiteOptions = None,
    tags: Tags = None,
    agents: Agents = None,
    purposes: Purposes = None,
    at: At = None,
    since: Since = None,
    until: Until = None,
    by: By = None,
    totals: Totals = False,
    last_known: LastKnown = False,
    output_format: Format = None,
    as_csv: Csv = False,
    as_json: Json = False,
) -> None:
    """Show which sites block which crawlers, now or over time.

    \b
    Examples:
      watcher report --tag news --purpose ai
      watcher report --agent GPTBot --since 2023 --by month --totals --csv
    """
    from watcher.archive import report
    from watcher.cli.render.matrix import print_matrix

    shown_as = _format(output_format, as_csv, as_json)
    if at is not None and (since, until, by) != (None, None, None):
        raise InputError(
            "--at is one moment, and --since, --until and --by are a range; give one or the other"
        )
    crawlers = report.choose_crawlers(context.settings(ctx).policy, agents or (), purposes or ())
    sites = archived_sites(ctx, [*(names or ()), *(more_names or ())], tags)
    if (since, until, by) == (None, None, None):
        moments = [_moment(at, context.clock(ctx)())]
    else:
        moments, by = _range(ctx, sites, since, until, by)
    with progress_bar("Reading sites") as progress:
        found = report.matrix(
            context.database(ctx), sites, crawlers, moments, progress, last_known=last_known
        )
        if (at, since, until, by) == (None, None, None, None):
            found = report.with_last_seen(context.database(ctx), found)
    if shown_as == ReportFormat.CSV:
        _write(report.totals_csv_lines(found) if totals else report.csv_lines(found))
    elif shown_as == ReportFormat.JSON:
        _write(_json_pieces(found, totals))
    elif sites:
        print_matrix(found, by, only_totals=totals)
    for caution in _cautions(ctx, found, chosen=bool(agents or purposes), last_known=last_known):
        note(("Note: ", "yellow"), caution)


def _format(named: ReportFormat | None, as_csv: bool, as_json: bool) -> ReportFormat:
    asked = {named, ReportFormat.CSV if as_csv else None, ReportFormat.JSON if as_json else None}
    formats = sorted(filter(None, asked))
    if len(formats) > 1:
        raise InputError(f"the options ask for {listing(formats)} at once; give one of them")
    return formats[0] if formats else ReportFormat.TABLE


def _moment(text: str | None, now: datetime) -> datetime:
    first, last = (now, now) if text is None else parse_period(text, now)
    if first > now:
        raise InputError(f"--at {text} lies in the future; leave it out for the present")
    return min(last, now)


def _range(
    ctx: typer.Context, sites: Sequence[Site], since: str | None, until: str | None, by: Step | None
) -> tuple[list[datetime], Step]:
    from watcher.store import past

    now = context.clock(ctx)()
    end = now if until is None else min(now, parse_period(until, now)[1])
    if since is None:
        with context.database(ctx).reading() as connection:
            start = min(end, past.earliest(connection, (site.id for site in sites)) or end)
    else:
        start = parse_period(since, now)[0]
    step = by or fitting_step(start, end)
    return moments_between(start, end, step), step


def _json_pieces(found: Matrix, only_totals: bool) -> Iterator[str]:
    """One document, written as it is made: it may have millions of cells."""
    names = [crawler.name for crawler in found.crawlers]
    written = {moment: iso(moment) for moment in (*found.moments, *found.as_of.values())}
    moments = json.dumps([written[moment] for moment in found.moments])
    crawlers = [{"name": each.name, "purpose": each.purpose.value} for each in found.crawlers]

    @cache
    def cells(row: Cells) -> str:
        return json.dumps({name: cell.to_dict() for name, cell in zip(names, row, strict=True)})

    yield f'{{\n  "moments": {moments},\n  "crawlers": {json.dumps(crawlers)},\n'
    if not only_totals:
        rows = (
            f'{{"site": {json.dumps(row.site.origin)}, "at": "{written[row.at]}", '
            f'"version": {json.dumps(row.version)}, "cells": {cells(row.cells)}}}'
            for row in found.rows()
        )
        yield from _json_array("rows", rows)
        yield ",\n"
    yield from _json_array("totals", (json.dumps(total.to_dict()) for total in found.totals()))
    yield "\n}\n"


def _json_array(key: str, items: Iterable[str]) -> Iterator[str]:
    yield f'  "{key}": ['
    for index, item in enumerate(items):
        yield f"{',' if index else ''}\n    {item}"
    yield "\n  ]"


def _write(pieces: Iterator[str]) -> None:
    # As bytes, so that no platform changes the line ends or the encoding.
    while text := "".join(islice(pieces, 1000)):
        sys.stdout.buffer.write(text.encode("utf-8", "backslashreplace"))
    sys.stdout.buffer.flush()


def _cautions(ctx: typer.Context, found: Matrix, *, chosen: bool, last_known: bool) -> Iterator[str]:
    from watcher.robots.crawlers import catalogue

    if found.sites and not any(found.runs):
        step = "--by month shows when the history begins" if last_known else "try --last-known, or --by month"
        yield f"every site is unknown, since no check or capture covers that time; {step}."
    if found.as_of:
        yield (
            f"{plural(len(found.as_of), 'site is', 'sites are')} imported history only, and counted as "
            "last seen; --at DATE reads every site at one moment."
        )
    for crawler in found.crawlers:
        if not crawler.known:
            guess = nearest(crawler.name, [each.name for each in catalogue(context.settings(ctx).policy)])
            hint = f" Did you mean {guess}?" if guess else ""
            name = shorten(crawler.name, 40)
            yield f"{name} is not in the catalogue, so it is taken to obey its own group, else *.{hint}"
    if chosen and (deaf := [crawler.name for crawler in found.crawlers if crawler.ignores_robots]):
        yield f"the report shows what the files say, but robots.txt is ignored by {listing(deaf, 8)}."
