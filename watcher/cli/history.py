"""`watcher history`, `show` and `diff`."""

import sys
from collections.abc import Iterable
from typing import Annotated

import typer

from watcher.cli import context
from watcher.cli.choosing import SiteName
from watcher.cli.output import COLOURS, Cell, FailOn, Json, note, print_json, print_table, reaches, say
from watcher.cli.render.formats import Format, OutputFormat, chosen, show_report
from watcher.errors import InputError
from watcher.model.fetched import Outcome
from watcher.origins import parse_site, short_name
from watcher.text import shorten
from watcher.times import readable

app = typer.Typer()


@app.command()
def history(ctx: typer.Context, name: SiteName, as_json: Json = False) -> None:
    """Show a site's versions, outages and gaps, oldest first.

    Example: watcher history example.com
    """
    from watcher.archive.reading import timeline

    spans = timeline(context.database(ctx), parse_site(name))
    if as_json:
        print_json([span.to_dict() for span in spans])
        return
    rows: Iterable[list[Cell]] = (
        [
            str(span.version or "-"),
            readable(span.first_seen),
            readable(span.last_seen),
            (span.severity.value, COLOURS.get(span.severity)),
            shorten(span.detail or span.outcome, 100),
        ]
        for span in spans
    )
    print_table(["Version", "From", "To", "Severity", "What"], rows)


@app.command()
def show(
    ctx: typer.Context, name: Annotated[str, typer.Argument(metavar="SITE[@REF]", show_default=False)]
) -> None:
    """Print a stored file: byte for byte, unless stdout is a terminal.

    REF is a version number, a date or time, an age such as 7d, or latest.

    Example: watcher show example.com@2026-03-01 > robots.txt
    """
    from watcher.archive import reading

    site, _, ref = name.rpartition("@") if "@" in name else (name, "", "latest")
    database, origin, now = context.database(ctx), parse_site(site), context.clock(ctx)()
    version = reading.version_at(database, origin, ref, now)
    if caveat := reading.caveat(database, origin, ref, now):
        note((caveat, "yellow"))
    if version.outcome == Outcome.MISSING:
        note(f"Version {version.number} is a time without a robots.txt, so there is nothing to print.")
    if version.truncated:
        note("The file went on past the 10 MiB that are stored.")
    if sys.stdout.isatty():
        for line in version.body.splitlines():
            say(line.decode("utf-8", "backslashreplace").expandtabs())
    else:
        sys.stdout.buffer.write(version.body)


@app.command()
def diff(
    ctx: typer.Context,
    name: SiteName,
    refs: Annotated[list[str] | None, typer.Argument(metavar="[REF [REF]]", show_default=False)] = None,
    fail_on: FailOn = None,
    output_format: Format = None,
    as_json: Json = False,
) -> None:
    """Show what a change means: the latest one, that since a REF, or that between two.

    Example: watcher diff example.com 7d
    """
    from watcher.archive import reading

    if len(refs := refs or []) > 2:
        raise InputError("diff takes at most two REFs; put a time with a space in it between quotes")
    shown_as = chosen(output_format, as_json)
    database, origin, now = context.database(ctx), parse_site(name), context.clock(ctx)()
    old_ref, new_ref = refs[0] if refs else None, refs[1] if len(refs) > 1 else "latest"
    change = reading.change(database, origin, old_ref, new_ref, context.settings(ctx).policy, now)
    for caveat in filter(None, (reading.caveat(database, origin, ref, now) for ref in refs)):
        note((caveat, "yellow"))
    if change.old is None:
        note(f"{short_name(origin)} has only one version, so there is no change to show.")
    elif shown_as == OutputFormat.TEXT:
        old, new = (
            f"version {each.number} ({readable(each.first_seen)})" for each in (change.old, change.new)
        )
        say(f"{short_name(origin)}: from {old} to {new}")
        say()
    if change.old or shown_as == OutputFormat.JSON:
        show_report(change.report, shown_as, site=origin)
    if reaches(change.report.severity, fail_on):
        raise typer.Exit(1)
