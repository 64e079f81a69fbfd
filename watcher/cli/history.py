"""One site's past: `history`, `show`, `diff` and `blame`."""

from __future__ import annotations

import sys
from collections.abc import Container
from datetime import datetime, tzinfo
from typing import TYPE_CHECKING, Annotated

import typer

from watcher.archive.timeline import HistoryRow, approval_words, described, folded
from watcher.cli import context
from watcher.cli.arguments import (
    FailOn,
    Json,
    Ref,
    SiteAtRef,
    SiteName,
    argument,
    chosen,
    option,
    site_and_ref,
    site_and_refs,
)
from watcher.cli.output import COLOURS, Cell, caution, group_cell, note, print_json, print_table, say
from watcher.cli.render.formats import Format, OutputFormat, gate, show_report
from watcher.model.comparison import Severity, rating
from watcher.model.fetched import Outcome
from watcher.model.history import OWN_SOURCE, Approval, VersionMark
from watcher.origins import short_name
from watcher.text import listing, shorten
from watcher.times import iso, iso_day, readable

if TYPE_CHECKING:
    from watcher.archive.blame import Blamed

app = typer.Typer()


@app.command()
def history(
    ctx: typer.Context,
    name: SiteName,
    unfolded: Annotated[bool, option("--all", "List each cosmetic edit on its own.")] = False,
    as_json: Json = False,
) -> None:
    """Show a site's versions, approvals, outages and gaps, oldest first.

    Example: watcher history example.com
    """
    timeline = context.app(ctx).history.timeline(name)
    if as_json:
        print_json(timeline.with_gaps())
        return
    now, zone = context.clock(ctx)(), context.zone(ctx)
    origin, spans = timeline.site.origin, timeline.with_gaps(now)
    if not spans:
        say(f"{short_name(origin)} has no history yet: it has never been checked.")
        if timeline.awaited:
            say(approval_words(timeline.awaited, now, zone))
        return
    rows = list(described(spans) if unfolded else folded(described(spans)))
    with_source = any(span.source not in (None, OWN_SOURCE) for span in spans)
    header = ["VERSION", f"FROM ({zone})", f"TO ({zone})", "SEVERITY", *["SOURCE"] * with_source, "WHAT"]
    table, repairs = [], context.app(ctx).history.periods(name).repairs
    for row in rows:
        table.append(_history_row(row, with_source, zone, repairs))
        table += [_approval_row(each, with_source, now, zone) for each in row.first.approvals]
    print_table(header, table)
    if len(rows) < len(spans):
        note("Add --all to list each cosmetic edit.")


def _history_row(row: HistoryRow, with_source: bool, zone: tzinfo, repairs: Container[int]) -> list[Cell]:
    first, last = row.first, row.last
    rated: Cell = (
        ("repair", "green") if first.version in repairs else (rating(first), COLOURS.get(rating(first)))
    )
    return [
        f"{first.version}..{last.version}" if row.edits > 1 else str(first.version or "-"),
        _time(first.first_seen, zone),
        _time(last.last_seen, zone),
        "-" if first.severity == Severity.NONE else rated,
        *[shorten(first.source or "-", 40)] * with_source,
        (shorten(row.what, 120), None if first.version else "yellow"),
    ]


def _approval_row(approval: Approval, with_source: bool, now: datetime, zone: tzinfo) -> list[Cell]:
    return [
        str(approval.version or "-"),
        _time(approval.at, zone),
        "-",
        "-",
        *["-"] * with_source,
        (approval_words(approval, now, zone), "green"),
    ]


def _time(moment: datetime, zone: tzinfo) -> str:
    """The column's heading names the zone."""
    return readable(moment, zone).rpartition(" ")[0]


@app.command()
def show(ctx: typer.Context, name: SiteAtRef, ref: Ref = None) -> None:
    """Print a stored file: byte for byte, unless stdout is a terminal.

    REF is a version number, a date or time, an age such as 7d, or latest.

    Example: watcher show example.com@2026-03-01 > robots.txt
    """
    found = context.app(ctx).history.version(*site_and_ref(name, ref))
    version = found.version
    caution(found.caveat)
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
    refs: Annotated[list[str] | None, argument("REF", "Up to two versions, by number, date or age.")] = None,
    fail_on: FailOn = None,
    output_format: Format = None,
    as_json: Json = False,
) -> None:
    """Show what a change means.

    It is the latest change, that since one REF, or that between two.

    Example: watcher diff example.com 7d
    """

    origin, refs = site_and_refs(name, refs or [])
    shown_as = chosen(OutputFormat, output_format, json=as_json)

    old_ref, new_ref = refs[0] if refs else None, refs[1] if len(refs) > 1 else "latest"
    change = context.app(ctx).history.change(origin, old_ref, new_ref)
    caution(*change.caveats)
    if change.old is None:
        note(f"{short_name(origin)} has only one version, so there is no change to show.")
    elif shown_as == OutputFormat.TEXT:
        zone = context.zone(ctx)
        old, new = (
            f"version {each.number} ({readable(each.first_seen, zone)})" for each in (change.old, change.new)
        )
        say(f"{short_name(origin)}: from {old} to {new}")
        if change.repair:
            say((f"Version {change.new.number} is a repair: it ended what was wrong.", "green"))
        say()
    if change.old or shown_as == OutputFormat.JSON:
        show_report(change.comparison, shown_as, site=origin, fail_on=fail_on)
    if shown_as == OutputFormat.TEXT and not refs and change.new.severity == Severity.NONE:
        from watcher.app.base import Window

        for last in context.app(ctx).history.changes(origin, window=Window(limit=1)).items:
            say(f"The last change of meaning came with version {last.version}.")
    incomplete = "the comparison is incomplete, so the gate cannot pass; review the edited lines"
    gate(change.comparison.findings, fail_on, incomplete)


@app.command()
def blame(ctx: typer.Context, name: SiteAtRef, ref: Ref = None, as_json: Json = False) -> None:
    """Show since when each line of a file has stood.

    Example: watcher blame example.com
    """
    archived, found = context.app(ctx).history.blame(*site_and_ref(name, ref))
    origin, version = archived.site.origin, archived.version
    caution(archived.caveat)
    if as_json:
        about = {"site": origin, "version": version.number, "history_begins": iso(found.history_begins)}
        print_json(about | {"lines": [line.to_dict() for line in found.lines]})
        return
    zone = context.zone(ctx)
    say(f"{short_name(origin)}: version {version.number}, first seen {readable(version.first_seen, zone)}")
    if not found.lines:
        missing = version.outcome == Outcome.MISSING
        say("The site had no robots.txt." if missing else "It has no rule, agent, sitemap or field.")
        return
    say()
    print_table(
        ["LINE", "SINCE", "VERSION", "GROUP", "TEXT"], (_blamed_row(each, zone) for each in found.lines)
    )
    if any(line.from_start for line in found.lines):
        say()
        say("^ As old as the history itself, so it may be older.")


def _blamed_row(line: Blamed, zone: tzinfo) -> list[Cell]:
    remarks = [f"for {listing(agents)} since {_dated(since, zone)}" for agents, since in line.later_for]
    if line.first != line.since:
        remarks.insert(0, f"first appeared {_dated(line.first, zone)}")
    return [
        str(line.statement.line),
        iso_day(line.since.first_seen, zone) + "^" * line.from_start,
        str(line.since.number),
        group_cell(line.statement.under.agents),
        line.statement.text + (f"  ({'; '.join(remarks)})" if remarks else ""),
    ]


def _dated(mark: VersionMark, zone: tzinfo) -> str:
    return f"{iso_day(mark.first_seen, zone)} in version {mark.number}"
