"""`fix`: the edit that ends a site's problems."""

from __future__ import annotations

import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from watcher.cli import context
from watcher.cli.arguments import Json, SiteName, option
from watcher.cli.output import Cell, badge, note, print_json, say
from watcher.errors import InputError
from watcher.model.comparison import Expect
from watcher.origins import short_name
from watcher.times import readable

if TYPE_CHECKING:
    from watcher.app.fix import SiteFix

app = typer.Typer()


@app.command()
def fix(
    ctx: typer.Context,
    name: SiteName,
    output: Annotated[
        str | None, option("--output -o FILE", "Write the fixed file here; - for stdout.")
    ] = None,
    keep_ai_blocks: Annotated[
        bool, option("--keep-ai-blocks", "Mend all but a new block of AI crawlers.")
    ] = False,
    as_json: Json = False,
) -> None:
    """Show the smallest edit that ends a site's problems.

    Every unrelated change is kept. Where no edit can help, it says what must change. Exits with 1 if there
    is no file for --output.

    Example: watcher fix example.com --output robots.txt
    """
    if as_json and output == "-":
        raise InputError("--json and --output - would both print to stdout; name a file")
    found = context.app(ctx).alerts.fix(name, keep_ai_blocks=keep_ai_blocks)
    if output and found.body is not None:
        _write(ctx, output, found.body)
    if as_json:
        print_json(found)
    else:
        for line in _lines(ctx, found):
            (note if output == "-" else say)(*line)
    if output and found.body is None:
        note(("No file was written: ", "yellow"), "there is no text that would do better.")
        raise typer.Exit(1)
    origin = found.site.origin
    if output and output != "-":
        note(f"Wrote {output}" + (f". Serve it as {origin}/robots.txt." if found.fix else ", unchanged."))
    elif found.fix and not (output or as_json):
        note(f"To get the whole file: {found.fix.command(short_name(origin))}")


def _write(ctx: typer.Context, output: str, body: bytes) -> None:
    from watcher.archive.transfer.files import replacing

    if output == "-":
        sys.stdout.buffer.write(body)
    else:
        with replacing(Path(output), context.app(ctx).database) as draft:
            draft.write_bytes(body)


def _lines(ctx: typer.Context, found: SiteFix) -> Iterator[Sequence[Cell]]:
    name, fix = short_name(found.site.origin), found.fix
    checked = f", last checked {readable(found.checked_at, context.zone(ctx))}" if found.checked_at else ""
    if not (fix or found.remedies) and found.site.expect == Expect.ANY:
        yield [f"{name} is watched as someone else's site, so no change to its file counts as a problem."]
    elif not (fix or found.remedies):
        yield [f"{name} has no open problem{checked}, so there is nothing to fix."]
    elif not fix:
        yield [f"No edit to the robots.txt of {name} can help."]
    elif fix.restores:
        yield [
            f"No edit can mend what {name} serves now. Serve version {fix.restores} again, the last good one."
        ]
    else:
        yield [f"Edit the robots.txt of {name} (version {fix.version}{checked}):"]
    if fix:
        for step in fix.steps:
            yield []
            yield [f"  {step.words}:"]
            sign, colour = ("-", "red") if step.op == "remove" else ("+", "green")
            yield from ([(f"  {sign} {line.expandtabs()}".rstrip(), colour)] for line in step.lines)
        for sentence in fix.notes:
            yield from ([], [sentence])
    if found.ends:
        yield from ([], ["watcher has judged the result as a check would. It ends:"])
        yield from (["  ", badge(each.severity), f" {each.message}"] for each in found.ends)
    if found.remedies:
        yield from ([], ["What must change" + " as well" * bool(fix) + ":"])
    for each in found.remedies:
        yield ["  ", badge(each.finding.severity), f" {each.finding.message}"]
        yield [f"    {each.change}"]
