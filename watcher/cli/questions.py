"""What `watcher init` asks on a terminal."""

import sys
from collections.abc import Callable
from dataclasses import replace

import typer

from watcher.cli.output import caution, say
from watcher.errors import InputError
from watcher.origins import parse_site
from watcher.settings import fields
from watcher.settings.draft import MailServer, destination, host_and_port
from watcher.settings.providers import PROVIDERS, provider_of


def on_terminal() -> bool:
    return all(stream is not None and stream.isatty() for stream in (sys.stdin, sys.stdout))


def site(watched: str | None) -> str:
    return _ask(
        "Which site should be watched" + ("?" if watched else ", such as example.com?"), parse_site, watched
    )


def where(kind: str | None, last: str | None = None) -> str:
    return _ask("Where should alerts go?", lambda answer: destination(answer, kind), last)


def mail_server(server: MailServer, recipient: str, *, again: bool) -> MailServer:
    """Asks for what is missing, or `again` for everything, with the last answers as the defaults."""
    address, username = server.address, server.username
    if again or not address:
        own = provider_of(username or recipient)
        if not address:
            say("watcher sends its mail through a mailbox of yours, as a mail program does.")
            if own and own.takes_passwords:
                address = own.host
            else:
                say(f"{own.name} {own.advice}" if own else "Your provider's help names its SMTP server.")
                for each in PROVIDERS:
                    if each.takes_passwords:
                        say(f"  {each.name:<9}{each.host}")
        address = _ask("Mail server, as HOST or HOST:PORT:", host_and_port, address)
    if again or not (username or server.password):
        username = _ask("User name there, or `none`:", _user_name, username or recipient)
    server = replace(server, address=address, username=username)
    if server.logs_in and (again or not server.password):
        if provider := provider_of(address):
            say(f"{provider.name} {provider.advice}")
        server = replace(server, password=password())
    return server


def password() -> str:
    return _ask(
        "Password (nothing shows as you type):",
        lambda answer: fields.checked("the password", fields.verbatim, answer),
        hidden=True,
    )


def _user_name(answer: str) -> str:
    return fields.checked("the user name", fields.text, answer)


def _ask(
    question: str, check: Callable[[str], object], default: str | None = None, *, hidden: bool = False
) -> str:
    while True:
        answer: str = typer.prompt(question, default, hide_input=hidden, prompt_suffix=" ")
        try:
            check(answer)
        except InputError as error:
            caution(f"{str(error)[0].upper()}{str(error)[1:]}.")
        else:
            return answer if hidden else answer.strip()
