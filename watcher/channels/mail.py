"""A message as an email, in text and HTML."""

from collections.abc import Iterable, Sequence
from datetime import datetime
from email.header import Header
from email.headerregistry import Address
from email.message import EmailMessage
from email.policy import SMTP
from email.utils import format_datetime, parseaddr
from functools import cache

import idna
from jinja2 import Environment, PackageLoader, StrictUndefined, Template

from watcher.channels import plain
from watcher.channels.fitting import SizeLimits, fit
from watcher.channels.layout import Layout, lay_out
from watcher.model.events import Message
from watcher.settings.fields import is_email_address
from watcher.settings.values import Channel

_LIMITS = SizeLimits(entries=15, briefs=300, points=25, sites=1000)
_LARGEST_HTML = 90_000  # bytes; Gmail hides what comes after about 100 kB
_MOST_REFERENCES = 10
POLICY = SMTP.clone(cte_type="7bit", refold_source="none")


def compose(message: Message, channel: Channel, sender: str, now: datetime) -> EmailMessage:
    layout, page = fit(lay_out(message), _LIMITS, _page, lambda each: len(each[1].encode()) <= _LARGEST_HTML)
    mail = headed(layout.subject, sender, channel.to, message.id, now, _thread(message, layout))
    mail.set_content(plain.text(layout), cte="quoted-printable")
    mail.add_alternative(page, subtype="html", cte="quoted-printable")
    if (summary := message.summary) and summary.page:
        mail.add_attachment(summary.page, subtype="html", cte="base64", filename=summary.file_name)
    return mail


def headed(
    subject: str, sender: str, to: Iterable[str], id_: str, now: datetime, thread: Sequence[str] = ()
) -> EmailMessage:
    """A mail that has no body yet. `thread` has the ids of the mails that it follows, oldest first."""
    name, origin = parseaddr(sender)
    local, _, domain = ascii_domain(origin).rpartition("@")
    mail = EmailMessage(POLICY)
    mail.set_raw("Subject", _subject(subject))
    mail["From"] = Address(name or "watcher", local, domain)
    mail["To"] = ", ".join(map(ascii_domain, filter(is_address, to)))
    mail["Date"] = format_datetime(now)
    mail.set_raw("Message-ID", f"<{id_}@{domain}>")
    if thread:
        ids = [f"<{each}@{domain}>" for each in (thread[0], *thread[1:][1 - _MOST_REFERENCES :])]
        mail.set_raw("In-Reply-To", ids[-1])
        mail.set_raw("References", "\n ".join(ids))
    mail["Auto-Submitted"] = "auto-generated"
    mail["X-Auto-Response-Suppress"] = "All"
    return mail


def _thread(message: Message, layout: Layout) -> list[str]:
    """A mail continues the thread of its leading entry. So a new alert starts one, whatever comes with it."""
    alert_ids = layout.entries[0].alert_ids if layout.entries and not message.digest else ()
    earlier = ([each for each in message.earlier.get(id_, ()) if each != message.id] for id_ in alert_ids)
    return next(filter(None, earlier), [])


def is_address(address: str) -> bool:
    """An address from a watchlist has not been through the settings' checks."""
    try:
        return is_email_address(address) and bool(ascii_domain(address))
    except UnicodeError:
        return False


def ascii_domain(address: str) -> str:
    local, _, domain = address.rpartition("@")
    return address if domain.isascii() else f"{local}@{idna.encode(domain, uts46=True).decode()}"


def _subject(text: str) -> str:
    # Assigned in the usual way, an `=?...?=` from a site would be decoded, line breaks and all.
    charset = "us-ascii" if text.isascii() and "=?" not in text else "utf-8"
    return Header(text, charset, header_name="Subject").encode()


def _page(layout: Layout) -> tuple[Layout, str]:
    return layout, _template().render(layout=layout)


@cache
def _template() -> Template:
    environment = Environment(
        loader=PackageLoader("watcher.channels"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return environment.get_template("mail.html")
