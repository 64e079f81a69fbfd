"""Alerts: `alerts`, `ack`, `approve`, `mute` and `unmute`."""

from __future__ import annotations

import shlex
from collections.abc import Sequence
from datetime import datetime, tzinfo
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from watcher.cli import context
from watcher.cli.arguments import Json, Note, SiteNames, Tags, argument, option, site_and_ref
from watcher.cli.output import (
    Cell,
    badge,
    input_is_terminal,
    note,
    note_unknown_tags,
    print_json,
    print_table,
    rated_badge,
    say,
)
from watcher.cli.sources import read_file, read_stdin
from watcher.errors import InputError
from watcher.model.alerts import Delivery, DeliveryState, Mute
from watcher.origins import short_name
from watcher.text import listing
from watcher.times import readable, roughly

if TYPE_CHECKING:
    from watcher.model.alerts import ApprovalResult, EventRecord

app = typer.Typer()

_SHOWN = 50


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
