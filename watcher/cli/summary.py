"""`summary`."""

import sys
from enum import StrEnum
from typing import Annotated

import typer

from watcher.cli import context
from watcher.cli.arguments import Json, SiteNames, Tags, chosen, option
from watcher.cli.output import print_json
from watcher.cli.progress import progress_bar

app = typer.Typer()


class SummaryFormat(StrEnum):
    TEXT = "text"
    MARKDOWN = "markdown"
    HTML = "html"
    JSON = "json"


@app.command()
def summary(
    ctx: typer.Context,
    names: SiteNames = None,
    tags: Tags = None,
    since: Annotated[str | None, option("DATE", "From this date, time or age; 30 days by default.")] = None,
    until: Annotated[str | None, option("DATE", "To the end of this date; now by default.")] = None,
    month: Annotated[str | None, option("--month MONTH", "One month, such as 2027-01, or last.")] = None,
    output_format: Annotated[
        SummaryFormat | None,
        option("--format FORMAT", "text (the default), markdown, html for one file to print, or json."),
    ] = None,
    as_json: Json = False,
) -> None:
    """Sum up how sites fared: what is wrong, incidents, changes and AI access.

    \b
    Examples:
      watcher summary example.com --since 7d
      watcher summary --tag client-a --month 2027-01 --format html > january.html
    """
    from watcher.summary.formats import written

    style = chosen(SummaryFormat, output_format, json=as_json)
    with progress_bar("Reading sites") as progress:
        found = context.app(ctx).summaries.of(
            names or (),
            tags or (),
            since=since,
            until=until,
            month=month,
            charts=style == SummaryFormat.HTML,
            progress=progress,
        )
    if not found.sites:
        context.note_if_empty(ctx)
    if style == SummaryFormat.JSON:
        print_json(found)
        return
    text = written(found, style, context.settings(ctx).letterhead)
    if style == SummaryFormat.HTML:  # which says that it is UTF-8, whatever the terminal's encoding
        sys.stdout.buffer.write(text.encode())
    else:
        sys.stdout.write(text)
