"""`channels`, with `test`, `retry` and `discard`."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Annotated

import typer

from watcher.cli import context
from watcher.cli.advice import no_channel
from watcher.cli.arguments import Json, argument
from watcher.cli.output import (
    Cell,
    caution,
    print_json,
    print_table,
    say,
)
from watcher.errors import WatcherError
from watcher.text import plural
from watcher.times import readable

app = typer.Typer()
channels = typer.Typer(invoke_without_command=True, subcommand_metavar="[COMMAND]")
app.add_typer(channels, name="channels")

Name = Annotated[str | None, argument("NAME", "A channel or an email address.")]

_COLOURS = {"ok": "green", "failing": "red", "refused": "red", "waiting": "yellow"}


@channels.callback()
def show_health(ctx: typer.Context, as_json: Json = False) -> None:
    """Show how each channel is doing, test it, or retry it.

    Example: watcher channels test
    """
    if ctx.invoked_subcommand:
        return

    listed = context.app(ctx).status.channels()
    if as_json:
        print_json(listed)
    elif listed:
        rows: Iterable[list[Cell]] = (
            [
                each.name,
                each.type or "-",
                (each.state, _COLOURS.get(each.state)),
                *(f"{count:,}" for count in (each.waiting, each.in_digest, each.held, each.refused)),
                readable(each.last_sent_at, context.zone(ctx)) if each.last_sent_at else "never",
                each.error or "",
            ]
            for each in listed
        )
        print_table(
            ["CHANNEL", "TYPE", "STATE", "WAITING", "IN DIGEST", "HELD", "REFUSED", "LAST SENT", "ERROR"],
            rows,
        )
    caution(no_channel(context.settings(ctx)))


@channels.command()
def test(ctx: typer.Context, name: Name = None, as_json: Json = False) -> None:
    """Send a test message to every channel, or to one.

    NAME may also be an email address. Exits with 3 if a message is not sent.

    Example: watcher channels test ops
    """
    results = context.app(ctx).status.test_channels(name)
    if as_json:
        print_json([{"name": each.name, "ok": each.error is None, "error": each.error} for each in results])
    else:
        for each in results:
            say(
                f"{each.name}: ",
                (f"failed: {each.error}", "red") if each.error else ("the test message was sent", "green"),
            )
    if any(each.error for each in results):
        raise typer.Exit(WatcherError.exit_status)


@channels.command()
def retry(ctx: typer.Context, name: Name = None, as_json: Json = False) -> None:
    """Try refused and waiting deliveries again, now. Exits with 3 if any is left.

    Example: watcher channels retry ops
    """
    result = context.app(ctx).status.retry_channels(name)
    if as_json:
        print_json({"retried": result.retried, "sent": result.sent, "unsent": result.unsent})
    else:
        tried = plural(result.retried, "refused delivery", "refused deliveries")
        say(f"Tried {tried} again, with those that were waiting. Sent {result.sent:,}.")
        for each in result.unsent:
            counts = f"{each.waiting:,} waiting and {each.refused:,} refused"
            say((f"{each.name} still has {counts}: {each.error or 'not tried yet'}", "yellow"))
    if result.unsent:
        raise typer.Exit(WatcherError.exit_status)


@channels.command()
def discard(
    ctx: typer.Context,
    name: Annotated[str, argument("NAME", "A channel or an email address.")],
) -> None:
    """Give up on a channel's waiting and refused deliveries. The alerts themselves are kept.

    Example: watcher channels discard former-client@example.com
    """
    count = context.app(ctx).status.discard_deliveries(name)
    say(f"Discarded {plural(count, 'delivery', 'deliveries')} to {name}.")
