"""Alerts: `alerts`, `ack`, `approve`, `mute`, `unmute` and `channels`."""

from __future__ import annotations

import shlex
from collections.abc import Iterable, Sequence
from datetime import datetime, tzinfo
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from watcher.cli import context
from watcher.cli.advice import no_channel
from watcher.cli.arguments import Json, Note, SiteNames, Tags, argument, option, site_and_ref
from watcher.cli.output import (
    Cell,
    badge,
    caution,
    input_is_terminal,
    note,
    note_unknown_tags,
    print_json,
    print_table,
    rated_badge,
    say,
)
from watcher.cli.sources import read_file, read_stdin
from watcher.errors import InputError, WatcherError
from watcher.model.alerts import Delivery, DeliveryState, Mute
from watcher.origins import short_name
from watcher.text import listing, plural
from watcher.times import readable, roughly

if TYPE_CHECKING:
    from watcher.model.alerts import ApprovalResult, EventRecord

app = typer.Typer()

_SHOWN = 50
channels = typer.Typer(invoke_without_command=True, subcommand_metavar="[COMMAND]")
app.add_typer(channels, name="channels")

Name = Annotated[str | None, argument("NAME", "A channel or an email address.")]

_COLOURS = {"ok": "green", "failing": "red", "refused": "red", "waiting": "yellow"}


@app.command()
def alerts(
    ctx: typer.Context,
    only_open: Annotated[bool, option("--open", "Only alerts that are still open.")] = False,
    site: Annotated[str | None, option("SITE", "Only this site's.")] = None,
    tags: Tags = None,
    since: Annotated[str | None, option("DATE", "Only events from this date, time or age on.")] = None,
    last: Annotated[
        int | None, option("N", f"Only the latest N. A table has {_SHOWN} by default.", min=1, max=10**9)
    ] = None,
    as_json: Json = False,
) -> None:
    """List alerts and their deliveries, oldest first.

    \b
    Examples:
      watcher alerts --open
      watcher alerts --since 7d
    """
    from watcher.app.base import Window

    cut = None if last or as_json or only_open or since else _SHOWN
    found = context.app(ctx).alerts.events(
        site, tags or (), only_open=only_open, any_tag=True, since=since, window=Window(last or cut)
    )
    note_unknown_tags(found.unknown_tags)
    if as_json:
        print_json(found.items[::-1])
    elif found.items:
        now, zone = context.clock(ctx)(), context.zone(ctx)
        rows = (
            _row(each, each.alert_title if only_open else each.event.title, now, zone)
            for each in found.items[::-1]
        )
        print_table(["ID", "WHEN", "SEVERITY", "EVENT", "TITLE", "DELIVERIES"], rows)
        if cut and found.total > cut:
            note(f"These are the latest {cut}; --last shows more.")
    else:
        say("No alerts in that time." if since else "No alert is open." if only_open else "No alerts.")
        context.note_if_empty(ctx)


def _row(logged: EventRecord, title: str, now: datetime, zone: tzinfo) -> list[Cell]:
    event = logged.event
    marks = [f"open for {roughly(now - logged.since)}"] * logged.open
    marks += ["acknowledged"] * bool(logged.open and logged.acknowledged_at) + ["approved"] * event.approved
    deliveries = [f"{each.channel}: {_delivery_words(each)}" for each in logged.deliveries]
    return [
        str(event.alert_id),
        readable(event.at, zone),
        rated_badge(event),
        ", ".join([event.type.removeprefix("alert."), *marks]),
        title + (f" (note: {logged.note})" if logged.note else ""),
        ", ".join(deliveries) or logged.routing.words,
    ]


def _delivery_words(delivery: Delivery) -> str:
    if delivery.state == DeliveryState.FOLDED:
        return "goes with the site that it redirects to"
    if delivery.held and delivery.state == DeliveryState.WAITING:
        return "held by quiet hours"
    waits = delivery.state == DeliveryState.WAITING and not delivery.attempts
    return "in the next digest" if delivery.digest and waits else delivery.state


@app.command()
def ack(
    ctx: typer.Context,
    ids: Annotated[list[int], argument("ID", "The alerts, as `watcher alerts` numbers them.")],
    text: Note = None,
) -> None:
    """Acknowledge alerts. A warning stops reminding, and a critical alert reminds only weekly.

    Example: watcher ack 17 --note "The host is on it"
    """
    for each in context.app(ctx).alerts.acknowledge(ids, text):
        say(f"Acknowledged alert {each.id}: {each.title}")


@app.command()
def approve(
    ctx: typer.Context,
    names: Annotated[
        list[str] | None, argument("SITE[@REF]", "Sites, and which version; the latest by default.")
    ] = None,
    tags: Tags = None,
    text: Note = None,
    file: Annotated[str | None, option("NEW", "Approve this file ahead of its release; - for stdin.")] = None,
    alert_id: Annotated[int | None, option("--alert ID", "Take only the problems of this alert.")] = None,
    duration: Annotated[
        str | None,
        option("--for DURATION", "End the approval after this time: 2d. A block of the whole site has 7d."),
    ] = None,
    dry_run: Annotated[bool, option("--dry-run", "Only list what it would take.")] = False,
    as_json: Json = False,
) -> None:
    """Say that problems are intended. It lists those that it takes, and their alerts are resolved.

    With --tag, it never takes a critical problem.

    \b
    Examples:
      watcher approve example.com --note "The blog has moved"
      watcher approve example.com --alert 17 --for 2d
      watcher approve example.com --file build/robots.txt
    """
    body = None if file is None else read_stdin(ctx) if file == "-" else read_file(Path(file))
    if file == "-" and not body:  # mostly the command before the pipe has failed
        raise InputError("stdin is empty; check the command that feeds it, or name an empty file instead")
    versions = [site_and_ref(name) for name in names or ()]
    approve_all = partial(
        context.app(ctx).alerts.approve,
        versions,
        tags or (),
        note=text,
        file=body,
        alert_id=alert_id,
        duration=duration,
    )
    if not (dry_run or as_json or alert_id or file) and input_is_terminal():
        results = approve_all(dry_run=True)
        # More than one alert may be more than the user had in mind, and an approval cannot be taken back.
        if sum(len(each.ended) for each in results) > 1:
            for result in results:
                _print_taken(result, "would take")
            if not typer.confirm("Approve all of this?"):
                return
    results = approve_all(dry_run=dry_run)
    if as_json:
        print_json(results)
        return
    for result in results:
        _print_taken(result, "would take" if dry_run else "takes")
        if not dry_run:
            _print_approval(result, context.zone(ctx))
    if not results:
        say("Nothing to approve: no such site has served a file yet.")


def _print_taken(result: ApprovalResult, verb: str) -> None:
    if result.taken:
        say(f"On {short_name(result.site)}, this {verb}:")
        for each in result.taken[:_SHOWN]:
            say("  ", badge(each.severity), f" {each.message}")
        if result.taken[_SHOWN:]:
            say(f"  And {len(result.taken) - _SHOWN:,} more, which --json lists.")
    elif verb != "takes" and result.approval.awaited_until:
        say(f"On {short_name(result.site)}, this {verb} the file's problems once it is released.")
    elif verb != "takes":
        say(f"On {short_name(result.site)}, this {verb} no problem.")


def _print_approval(result: ApprovalResult, zone: tzinfo) -> None:
    name, approval = short_name(result.site), result.approval
    if approval.awaited_until:
        say(
            ("Approved ", "green"),
            f"the file for {name}. It is awaited until {readable(approval.awaited_until, zone)}.",
        )
        but = ", unless it has a critical problem" if approval.partial else ""
        say(f"  Its release will interrupt nobody{but}. Until then, any other change of meaning will.")
    elif approval.partial and not result.took_effect:
        say(f"Approved nothing on {name}: --tag takes no critical problem. To approve one, name its site.")
    else:
        part = "part of " if approval.partial else ""
        end = f" until {readable(approval.until, zone)}" if approval.until else ""
        say(("Approved ", "green"), f"{part}version {approval.version} of {name}{end}.")
        if not result.took_effect:
            say("  A later version is good already, so the approval is only recorded.")
        elif not result.taken:
            say("  It had no problem left to take.")
    if result.ended:
        say(
            f"  Resolved {'alerts' if result.ended[1:] else 'alert'} "
            f"{listing([str(each.id) for each in result.ended], 20)}."
        )
    for each in result.still_open:
        say("  ", badge(each.severity), f" alert {each.id} is still open: {each.title}")
    if not result.still_open:
        say("  No alert is open.")


@app.command()
def mute(
    ctx: typer.Context,
    duration: Annotated[str, option("--for DURATION", "How long: 2h, 1d.")],
    names: SiteNames = None,
    tags: Tags = None,
) -> None:
    """Send nothing about sites for a while. What is still open afterwards is sent then.

    Example: watcher mute example.com --for 2h
    """
    made = context.app(ctx).alerts.mute(names or (), tags or (), duration)
    until = readable(made[0].until, context.zone(ctx))
    say(f"Muted {_muted(made)} until {until}. Checks and the archive go on.")
    if shared := context.app(ctx).alerts.partly_muted(tags) if tags else ():
        say(
            f"Other tags share {listing([short_name(site.origin) for site in shared], 5)}, so there only "
            "this tag's own recipients hear nothing. To mute such a site for everyone, name it."
        )


@app.command()
def unmute(ctx: typer.Context, names: SiteNames = None, tags: Tags = None) -> None:
    """End the mutes of sites or tags; with neither, all mutes. What is still open is sent.

    Example: watcher unmute example.com
    """
    result = context.app(ctx).alerts.unmute(names or (), tags or ())
    if result.ended:
        say(f"Unmuted {_muted(result.ended)}.")
    elif not result.still:
        say("There is no such mute. `watcher status` lists the mutes.")
    for site, each in result.still:
        until = readable(each.until, context.zone(ctx))
        say(
            f"{short_name(site.origin)} stays muted through the tag {each.tag} until {until}; "
            f"`watcher unmute --tag {shlex.quote(each.tag or '')}` ends that for all its sites."
        )


def _muted(mutes: Sequence[Mute]) -> str:
    return listing([short_name(each.site) if each.site else f"the tag {each.tag}" for each in mutes], 5)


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
