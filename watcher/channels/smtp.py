"""Hands an email to the mail server, and keeps track of which recipients have it."""

import base64
import smtplib
import socket
from contextlib import closing, suppress
from datetime import datetime
from email.utils import parseaddr

from watcher.channels.mail import ascii_domain, compose, is_address
from watcher.channels.wire import Wire, explain, tls_context
from watcher.model.events import Attempt, Message
from watcher.settings.values import Channel, Smtp
from watcher.text import listing, shorten, visible

Refusals = dict[str, tuple[int, bytes]]

_NOT_AN_ADDRESS = (553, b"not an email address")
_SIGN_IN_FIRST = 530  # about us, not about the recipient


class _Connection(smtplib.SMTP):
    def __init__(self, wire: Wire, smtp: Smtp, domain: str) -> None:
        self._wire, self._implicit_tls = wire, smtp.security == "tls"
        # Left to itself, smtplib asks the DNS for our name, which can take many seconds.
        name = socket.gethostname()
        super().__init__(
            smtp.host, smtp.port, name if "." in name and name.isascii() else domain, wire.timeout
        )

    def _get_socket(self, host: str, port: int, timeout: float) -> socket.socket:
        connection = socket.create_connection((host, port), timeout)
        self._wire.hold(connection)
        return (
            tls_context().wrap_socket(connection, server_hostname=host) if self._implicit_tls else connection
        )


def send(wire: Wire, channel: Channel, message: Message, smtp: Smtp, now: datetime) -> Attempt:
    waiting = [address for address in channel.to if address not in message.accepted]
    refused: Refusals = {address: _NOT_AN_ADDRESS for address in waiting if not is_address(address)}
    if recipients := [address for address in waiting if address not in refused]:
        try:
            refused |= _hand_over(wire, channel, message, smtp, now, recipients)
        except OSError as error:
            return Attempt(f"mail server {smtp.host}:{smtp.port}: {_explain(error, smtp, wire)}")
    accepted = (*message.accepted, *(address for address in waiting if address not in refused))
    if not refused:
        return Attempt(accepted=accepted)
    passing = {each: reply for each, reply in refused.items() if reply[0] < 500 or reply[0] == _SIGN_IN_FIRST}
    named = passing or refused
    who = shorten(visible(listing(list(named))), 200)
    answer = _answer(*next(iter(named.values())), smtp)
    cause = f"put off {who} ({answer})" if passing else f"refused {who} ({answer}); check the address"
    if any(code == _SIGN_IN_FIRST for code, _ in named.values()):
        cause = f"wants a sign-in ({answer}); set smtp.username and smtp.password, and check smtp.security"
    return Attempt(f"the mail server {cause}", permanent=not passing, accepted=accepted)


def _hand_over(
    wire: Wire, channel: Channel, message: Message, smtp: Smtp, now: datetime, recipients: list[str]
) -> Refusals:
    mail = compose(message, channel, smtp.sender, now)
    origin = ascii_domain(parseaddr(smtp.sender)[1])
    with closing(_Connection(wire, smtp, origin.rpartition("@")[2])) as server:
        if smtp.security == "starttls":
            server.starttls(context=tls_context())
        server.ehlo_or_helo_if_needed()
        if smtp.username:
            _sign_in(server, smtp.username, smtp.password or "")
        # One address that this server cannot take must not hold up the others.
        unfit = [
            each for each in recipients if not (ascii_domain(each).isascii() or server.has_extn("smtputf8"))
        ]
        refused: Refusals = dict.fromkeys(unfit, (553, b"the server takes only ASCII addresses"))
        if envelope := {each: ascii_domain(each) for each in recipients if each not in refused}:
            try:
                answers = server.send_message(mail, origin, list(envelope.values()))
            except smtplib.SMTPRecipientsRefused as error:
                # Nobody has it. Those not named were never tried: the server hung up first.
                answers = dict.fromkeys(envelope.values(), (421, b"not tried")) | error.recipients
            refused |= {each: answers[written] for each, written in envelope.items() if written in answers}
        with suppress(OSError):  # the outcome stands, whatever becomes of the goodbye
            server.putcmd("quit")
        return refused


def _sign_in(server: smtplib.SMTP, username: str, password: str) -> None:
    if (username + password).isascii():
        server.login(username, password)
        return
    # smtplib can encode only ASCII, though PLAIN is defined on UTF-8.
    code, reply = server.docmd("AUTH", "PLAIN " + _base64(f"\0{username}\0{password}"))
    if code != 235:
        raise smtplib.SMTPAuthenticationError(code, reply)


def _explain(error: OSError, smtp: Smtp, wire: Wire) -> str:
    match error:
        case smtplib.SMTPAuthenticationError():
            return f"the sign-in was refused ({error.smtp_code}); check smtp.username and smtp.password"
        case smtplib.SMTPSenderRefused():
            answer = _answer(error.smtp_code, error.smtp_error, smtp)
            return f"the sender was refused ({answer}); check smtp.from, smtp.username and smtp.security"
        case smtplib.SMTPResponseException():
            return f"it answered {_answer(error.smtp_code, error.smtp_error, smtp)}"
        case smtplib.SMTPServerDisconnected() if not isinstance(error.__context__, TimeoutError):
            return "it closed the connection; check smtp.port and smtp.security"
        case smtplib.SMTPNotSupportedError() if "STARTTLS" in str(error):
            return "it does not offer STARTTLS, so nothing was sent; check smtp.port and smtp.security"
        case smtplib.SMTPException() if "auth" in str(error).lower():
            return "it offers no sign-in that we can use; check smtp.security, or remove smtp.username"
    return explain(error, wire.timeout)


def _answer(code: int, reply: bytes | str, smtp: Smtp) -> str:
    text = reply if isinstance(reply, str) else reply.decode(errors="replace")
    if password := smtp.password:
        for form in (_base64(f"\0{smtp.username}\0{password}"), _base64(password), password):
            text = text.replace(form, "***")
    return shorten(visible(" ".join([str(code), *text.split()])), 200)


def _base64(text: str) -> str:
    return base64.b64encode(text.encode()).decode()
