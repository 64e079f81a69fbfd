"""Hands an email to the mail server, and keeps track of which recipients have it."""

import asyncio
import base64
import re
import socket
from contextlib import closing, suppress
from datetime import datetime
from email.message import EmailMessage
from email.utils import parseaddr

import aiohappyeyeballs
import aiosmtplib

from watcher.channels.connection import explain, tls_context
from watcher.channels.mail import POLICY, ascii_domain, compose, is_address
from watcher.model.events import Attempt, Message
from watcher.settings.values import Channel, Settings, Smtp
from watcher.text import listing, shorten, visible

Refusals = dict[str, tuple[int, str]]  # by recipient

_NOT_AN_ADDRESS = (553, "not an email address")
_NOT_ASCII = (553, "the server takes only ASCII addresses")
_SIGN_IN_FIRST = 530  # about us, not about the recipient
_WRONG_PASSWORD = 535
_NO_PASSWORDS = re.compile(r"basic authentication is (?:not supported|disabled)", re.IGNORECASE)


async def send(channel: Channel, message: Message, settings: Settings, now: datetime) -> Attempt:
    if (smtp := settings.smtp) is None:
        return Attempt("no mail server is set; add an [smtp] section to the settings")
    waiting = [address for address in channel.to if address not in message.accepted]
    refused: Refusals = {address: _NOT_AN_ADDRESS for address in waiting if not is_address(address)}
    if recipients := [address for address in waiting if address not in refused]:
        mail = await asyncio.to_thread(compose, message, channel, smtp.sender, now)
        try:
            refused |= await _submit(mail, recipients, smtp)
        except (OSError, aiosmtplib.SMTPException) as error:
            return _failed(error, smtp)
    accepted = (*message.accepted, *(address for address in waiting if address not in refused))
    if not refused:
        return Attempt(accepted=accepted)
    passing = {each: reply for each, reply in refused.items() if reply[0] < 500 or reply[0] == _SIGN_IN_FIRST}
    named = passing or refused
    who = shorten(visible(listing(list(named))), 200)
    answer = _quote(*next(iter(named.values())), smtp)
    cause = f"put off {who} ({answer})" if passing else f"refused {who} ({answer}); check the address"
    if any(code == _SIGN_IN_FIRST for code, _ in named.values()):
        cause = f"wants a sign-in ({answer}); set smtp.username and smtp.password, and check smtp.security"
    return Attempt(f"the mail server {cause}", permanent=not passing, accepted=accepted)


async def send_to(mail: EmailMessage, address: str, smtp: Smtp) -> Attempt:
    """One attempt at a mail that is not an alert."""
    try:
        refused = await _submit(mail, [address], smtp)
    except (OSError, aiosmtplib.SMTPException) as error:
        return _failed(error, smtp)
    return (
        Attempt(f"the mail server refused it ({_quote(*refused[address], smtp)})") if refused else Attempt()
    )


async def _submit(mail: EmailMessage, recipients: list[str], smtp: Smtp) -> Refusals:
    origin = ascii_domain(parseaddr(smtp.sender)[1])
    with closing(await _connect(smtp, origin.rpartition("@")[2])) as server:
        if server.is_ehlo_or_helo_needed:
            with suppress(aiosmtplib.SMTPHeloError):  # an old server gets HELO with the next command
                await server.ehlo()
        # One address that this server cannot take must not hold up the others.
        takes_utf8 = server.supports_extension("smtputf8")
        envelope = {
            each: ascii_domain(each) for each in recipients if takes_utf8 or ascii_domain(each).isascii()
        }
        refused: Refusals = {each: _NOT_ASCII for each in recipients if each not in envelope}
        if envelope:
            errors = await _send_mail(server, mail, origin, list(envelope.values()))
            refused |= {each: errors[written] for each, written in envelope.items() if written in errors}
        with suppress(OSError, aiosmtplib.SMTPException):  # the outcome stands, so no reply is awaited
            await server.quit(timeout=0)
        return refused


async def _connect(smtp: Smtp, domain: str) -> aiosmtplib.SMTP:
    context, name = tls_context(), socket.gethostname()
    # Left to itself, aiosmtplib looks up both machines' names on threads that the process waits for at exit.
    addresses = await asyncio.get_running_loop().getaddrinfo(smtp.host, smtp.port, type=socket.SOCK_STREAM)
    server = aiosmtplib.SMTP(
        hostname=smtp.host,
        local_hostname=name if "." in name and name.isascii() else domain,
        sock=await aiohappyeyeballs.start_connection(addresses, happy_eyeballs_delay=0.25),
        use_tls=smtp.security == "tls",
        start_tls=smtp.security == "starttls",
        tls_context=context,
        username=smtp.username or None,
        password=smtp.password,
        timeout=None,
    )
    await server.connect()
    return server


async def _send_mail(server: aiosmtplib.SMTP, mail: EmailMessage, origin: str, to: list[str]) -> Refusals:
    utf8 = not "".join([origin, *to]).isascii()
    # Not `send_message`: it would fold the subject again, and decode what a site wrote there.
    content = mail.as_bytes(policy=POLICY.clone(utf8=utf8))
    try:
        errors, _ = await server.sendmail(
            origin, to, content, mail_options=["SMTPUTF8", "BODY=8BITMIME"] * utf8
        )
    except aiosmtplib.SMTPRecipientsRefused as error:
        return {each.recipient: (each.code, each.message) for each in error.recipients}
    return {address: (each.code, each.message) for address, each in errors.items()}


def _failed(error: Exception, smtp: Smtp) -> Attempt:
    cause = f"mail server {smtp.host}:{smtp.port}: {_explain(error, smtp)}"
    if isinstance(error, aiosmtplib.SMTPDataError) and error.code != _SIGN_IN_FIRST:
        return Attempt(cause, permanent=error.code >= 500, rejected=True)
    return Attempt(cause)


def _explain(error: Exception, smtp: Smtp) -> str:
    match error:
        case aiosmtplib.SMTPResponseException() if _NO_PASSWORDS.search(error.message):
            return (
                f"it takes no passwords ({_quote(error.code, error.message, smtp)}); "
                "for Microsoft 365, set smtp.host to your domain's MX host and smtp.port to 25, "
                "and remove smtp.username and smtp.password"
            )
        case aiosmtplib.SMTPAuthenticationError():
            answer = _quote(error.code, error.message, smtp)
            advice = "; check smtp.username and smtp.password" * (error.code == _WRONG_PASSWORD)
            return f"the sign-in was refused ({answer}){advice}"
        case aiosmtplib.SMTPSenderRefused():
            answer = _quote(error.code, error.message, smtp)
            return f"the sender was refused ({answer}); check smtp.from, smtp.username and smtp.security"
        case aiosmtplib.SMTPResponseException():
            return f"it answered {_quote(error.code, error.message, smtp)}"
        case (
            aiosmtplib.SMTPConnectError(__cause__=aiosmtplib.SMTPServerDisconnected())
            | aiosmtplib.SMTPServerDisconnected()
        ):
            return "it closed the connection; check smtp.port and smtp.security"
        case aiosmtplib.SMTPException() if "STARTTLS extension" in error.message:
            return "it does not offer STARTTLS, so nothing was sent; check smtp.port and smtp.security"
        case aiosmtplib.SMTPException(__cause__=None) if "auth" in error.message.lower():
            return "it offers no sign-in that we can use; check smtp.security, or remove smtp.username"
    return explain(error)


def _quote(code: int, text: str, smtp: Smtp) -> str:
    if password := smtp.password:
        for form in (_base64(f"\0{smtp.username}\0{password}"), _base64(password), password):
            text = text.replace(form, "***")
    return shorten(visible(" ".join([str(code), *text.split()])), 200)


def _base64(text: str) -> str:
    return base64.b64encode(text.encode()).decode()
