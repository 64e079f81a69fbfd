"""`watcher init`: from nothing to a site that is watched, by someone who hears of it."""

from __future__ import annotations

import os
import re
import shlex
import shutil
import sys
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from watcher.cli import context, questions, service
from watcher.cli.advice import after_watching
from watcher.cli.arguments import argument, option
from watcher.cli.output import caution, note, say
from watcher.cli.progress import progress_bar
from watcher.cli.render.checks import note_unconfirmed
from watcher.cli.render.sites import print_added
from watcher.errors import InputError, WatcherError
from watcher.origins import parse_site, short_name
from watcher.settings import fields, secrets
from watcher.settings.draft import Draft, MailServer, destination
from watcher.settings.load import locate, starter
from watcher.settings.providers import provider_of
from watcher.settings.values import Channel
from watcher.text import listing

app = typer.Typer()

# A failure names keys of the settings, which a server that is not saved yet does not have.
_KEYS = {
    "host": "the server",
    "port": "the port",
    "username": "the user name",
    "password": "the password",
    "security": "--smtp-security",
    "from": "the sender (--from)",
}


@app.command()
def init(
    ctx: typer.Context,
    site: Annotated[str | None, argument("SITE", "Such as example.com.")] = None,
    to: Annotated[
        str | None, option("WHERE", "A mail address, or a Slack, Discord, webhook or Apprise URL.")
    ] = None,
    kind: Annotated[
        str | None, option("--type TYPE", "slack, discord, webhook or apprise, if the URL hides it.")
    ] = None,
    smtp: Annotated[
        str | None,
        option("HOST[:PORT]", "The mail server. Its password is asked for, or read from SMTP_PASSWORD."),
    ] = None,
    smtp_user: Annotated[
        str | None, option("NAME", "The user name there, if it is not the sender, or none for no log-in.")
    ] = None,
    smtp_security: Annotated[
        str | None, option("MODE", "starttls, tls or none. By default tls on port 465, else starttls.")
    ] = None,
    sender: Annotated[
        str | None, option("--from ADDRESS", "The sender. By default the user name or the recipient.")
    ] = None,
    variants: Annotated[
        bool | None,
        option(
            "--variants/--no-variants",
            "Whether to watch the www and http forms that have a file of their own.",
        ),
    ] = None,
    no_service: Annotated[bool, option("--no-service", "Do not install the service.")] = False,
    to_stdout: Annotated[bool, option("--print", "Only print a commented settings file.")] = False,
) -> None:
    """Set everything up: a site, where its alerts go, and the service that checks it.

    On a terminal it asks for whatever is missing. It saves the settings once a test message has gone out,
    and only ever adds to them, so it can be run again. With no terminal and no arguments, it writes a
    commented settings file.

    Example: watcher init example.com --to you@example.com --smtp smtp.example.com
    """
    path, asks = locate(context.invocation(ctx).config), questions.on_terminal()
    if smtp_security is not None:
        smtp_security = fields.checked(
            "--smtp-security", fields.choice(("starttls", "tls", "none")), smtp_security
        )
    server = MailServer(smtp, smtp_user, sender, smtp_security)
    given = (site, to, kind, variants) != (None,) * 4 or server != MailServer() or no_service
    if to_stdout:
        if given:
            raise InputError("--print sets nothing up; give it alone")
        typer.echo(starter(), nl=False)
        return
    if not (given or asks):
        _write_starter(path)
        return

    # Every slip that can be found without the network comes out before the first question.
    draft, wanted = Draft.of(path), None if to is None else destination(to, kind)
    server.table()
    context.adopt(ctx, draft.settings)  # the file may not be there yet
    site = _choose_site(ctx, asks) if site is None else parse_site(site)
    if not (wanted or draft.channels):
        if not asks:
            raise InputError("say where alerts should go; add --to with a mail address or a webhook's URL")
        say("Alerts can go to a mail address, or to the URL of a Slack, Discord or other webhook.")
        wanted = destination(questions.where(kind), kind)
    _set_up_channel(ctx, draft, wanted, server, kind, asks)
    if site:
        _watch(ctx, site, variants, asks)
    for line in context.whereabouts(ctx):
        say(line)
    if no_service:
        if context.app(ctx).status.daemon_runs():
            caution("A daemon is running. Restart it, so that it takes up these settings.")
        after_watching(ctx, [])
    else:
        say()
        service.install(ctx, keep_web=True)
    if not shutil.which("watcher") and (program := shutil.which("watcher", path=Path(sys.executable).parent)):
        say(f"Where a message says `watcher`, type {shlex.quote(program)}")


def _write_starter(path: Path) -> None:
    if path.exists():
        raise InputError(f"{path} exists, and was left as it is; edit it, or see `watcher init --help`")
    Draft(path, b"", starter()).save()
    say(f"Wrote {path}")
    say("Fill in a channel there, or let `watcher init SITE --to WHERE` do the whole set-up.")


def _choose_site(ctx: typer.Context, asks: bool) -> str | None:
    """None if there are sites already, and no single one is the obvious choice."""
    from watcher.app.base import Window

    watched = context.app(ctx).sites.listed(window=Window(1))
    if asks and watched.total < 2:
        return questions.site(next((short_name(each.site.origin) for each in watched.items), None))
    if not watched.total:
        raise InputError("name the site to watch, as in `watcher init example.com --to you@example.com`")
    return None


def _set_up_channel(
    ctx: typer.Context, base: Draft, wanted: Channel | None, server: MailServer, kind: str | None, asks: bool
) -> None:
    """Without `wanted`, it tests the channels that take every site."""
    from watcher.app.setup import Setup

    again, is_new = False, base.settings.smtp is None
    while True:
        channels = [wanted] if wanted else base.channels
        draft, mail = base, next((each for each in channels if each.type == "email"), None)
        if mail:
            recipient = next(iter(mail.to), "")
            server = _complete(server, base, recipient, asks=asks, again=again)
            draft = draft.with_server(server, recipient)
        elif server.table() and not again:
            raise InputError("--smtp and its options are for mail; give --to a mail address")
        draft = draft.with_channel(wanted) if wanted else draft
        say("Sending a test message ...")
        tests = Setup(context.app(ctx)).adopt(draft)
        if not (failed := [each for each in tests if each.error]):
            break
        for each in failed:
            why = re.sub(r"\bsmtp\.(\w+)\b(?![.:-])", lambda key: _KEYS.get(key[1], key[0]), each.error or "")
            note((f"The test message to {each.name} failed: ", "red"), f"{why if is_new else each.error}.")
        if not asks and (provider := provider_of(server.address or "")):
            note(f"{provider.name} {provider.advice}")
        can_change = bool(is_new or base.password_variable) if mail else bool(wanted)
        if not (asks and can_change and typer.confirm("Try again?", default=True)):
            raise WatcherError("nothing was saved; put that right, and run `watcher init` again")
        again = True
        if wanted:
            wanted = destination(questions.where(kind, ", ".join(wanted.to) or None), kind)
    context.invocation(ctx).settings = None  # they have changed
    reached = listing([name for each in draft.channels for name in each.to or [each.name]], 6)
    say(
        ("The test message was sent", "green"),
        f" to {reached}.",
        " If it is not there, look in spam." * bool(mail),
    )
    if draft.secrets:
        say(
            f"The {'password' if mail else 'URL'} is in {secrets.beside(base.path)}, which only you can read."
        )
    say()


def _complete(server: MailServer, draft: Draft, recipient: str, *, asks: bool, again: bool) -> MailServer:
    """Fills in what the options left out, from the environment, the provider or the user."""
    variable, smtp = draft.password_variable, draft.settings.smtp
    if variable and not again:
        server = replace(server, password=os.environ.get(variable, "").rstrip("\r\n") or None)
    if smtp:
        lacking = again or (smtp.unusable and not server.password)
        return replace(server, password=questions.password()) if asks and variable and lacking else server
    if asks:
        server = questions.mail_server(server, recipient, again=again)
    elif not server.address and (own := provider_of(server.username or recipient)) and own.takes_passwords:
        server = replace(server, address=own.host, username=server.username or recipient)
    return server if server.logs_in else replace(server, username=None, password=None)


def _watch(ctx: typer.Context, site: str, variants: bool | None, asks: bool) -> None:
    from watcher.app.setup import Setup

    say(f"Looking at {short_name(parse_site(site))} ...")
    others = [] if variants is False else Setup(context.app(ctx)).unwatched_variants(site)
    if variants is None:
        offer = "{} has a robots.txt of its own."
        if asks:
            others = [each for each in others if typer.confirm(f"{offer.format(each)} Watch it too?", True)]
        else:
            for each in others:
                caution(f"{offer.format(each)} `watcher add {each}` watches it too.")
            others = []
    with progress_bar("Checking") as progress:
        added, summary = context.app(ctx).sites.add([site, *others], {}, progress=progress)
    note_unconfirmed(summary)
    for one in added:
        print_added(one)
        if one.status.audience.is_nobody:
            caution("No channel takes this site's alerts. Name one with `watcher init --to WHERE`.")
