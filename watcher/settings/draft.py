"""What `watcher init` would add to the settings. It only ever appends, so what a user wrote stays."""

import json
import os
import re
from collections.abc import Container, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import count
from pathlib import Path
from typing import Any, Self
from urllib.parse import urlsplit

from watcher.errors import InputError, WatcherError
from watcher.settings import fields, secrets
from watcher.settings.channel_types import CHANNEL_TYPES
from watcher.settings.environment import variables_in
from watcher.settings.fields import checked
from watcher.settings.load import load, parse
from watcher.settings.toml import parse_toml
from watcher.settings.values import Channel, Settings

PASSWORD = "SMTP_PASSWORD"

_HEADING = "## Settings for watcher. `watcher init --print` shows what else can be set here.\n"
_TYPES_BY_ADDRESS = {
    r"hooks\.slack(-gov)?\.com/services/.*": "slack",
    r"(\w+\.)?discord(app)?\.com/api/(v\d+/)?webhooks/.*": "discord",
    r"[\w.-]+\.(logic\.azure|api\.powerplatform)\.com/.*": "apprise",  # Teams
}


@dataclass(frozen=True, slots=True)
class MailServer:
    address: str | None = None  # HOST or HOST:PORT
    username: str | None = None
    sender: str | None = None
    security: str | None = None
    password: str | None = field(default=None, repr=False)

    @property
    def logs_in(self) -> bool:
        return (self.username or "").lower() != "none"

    def table(self) -> dict[str, Any]:
        """What was given, checked and under the keys of [smtp], without the password."""
        given = {"security": self.security, "username": self.logs_in and self.username, "from": self.sender}
        if self.sender:
            checked("the sender", fields.sender, self.sender)
        return (host_and_port(self.address) if self.address else {}) | {k: v for k, v in given.items() if v}


def host_and_port(address: str) -> dict[str, Any]:
    with suppress(InputError):
        if parts := re.fullmatch(r"(\[.+]|[^:]+)(?::(.*))?", address.strip()):
            port = {} if parts[2] is None else {"port": fields.whole(65_535)(parts[2])}
            return {"host": fields.host(parts[1])} | port
    raise InputError("that is no mail server's name; write it like smtp.example.com or smtp.example.com:465")


def destination(where: str, kind: str | None = None) -> Channel:
    """The channel for a mail address or a URL. No error repeats it: a URL is a secret."""
    where = where.strip()
    if kind is not None:
        kind = checked("--type", fields.choice(CHANNEL_TYPES), kind)
    elif "://" not in where:
        kind = "email"
    elif where.lower().startswith(("http://", "https://")):
        parts = urlsplit(checked("the URL", fields.http_url, where))
        known = _TYPES_BY_ADDRESS.items()
        kind = next((v for k, v in known if re.fullmatch(k, f"{parts.hostname}{parts.path}")), "webhook")
    else:
        kind = "apprise"
    if kind != "email":
        return Channel(kind, kind, url=checked("the URL", CHANNEL_TYPES[kind].required["url"], where))
    try:
        return Channel("mail", kind, fields.recipients(where.removeprefix("mailto:")))
    except InputError:
        raise InputError(
            "that is no place for alerts; give a mail address such as you@example.com, "
            "or a webhook's whole URL, starting with https://"
        ) from None


@dataclass(frozen=True, slots=True)
class Draft:
    path: Path
    written: bytes = field(repr=False)  # the file as it stands
    added: str = ""
    secrets: Mapping[str, str] = field(default_factory=dict, repr=False)
    channel: str | None = None  # the name of the one that was asked for

    @classmethod
    def of(cls, path: Path) -> Self:
        if not path.exists():
            return cls(path, b"", _HEADING + _local_time())
        load(path)  # for its errors
        return cls(path, path.read_bytes())

    @property
    def settings(self) -> Settings:
        variables = {**os.environ, **secrets.read(self.path), **self.secrets}
        return parse(self.written + self.added.encode(), self.path, variables)

    @property
    def channels(self) -> list[Channel]:
        """The one asked for, or else those that take every site. A client's is not ours to test."""
        found = self.settings.channels.values()
        return [each for each in found if each.tags is None and self.channel in (None, each.name)]

    @property
    def password_variable(self) -> str | None:
        """None where the file has a server with no password, or with the password itself."""
        if (smtp := self._document.get("smtp")) is None:
            return PASSWORD
        named = re.fullmatch(r"\$\{(\w+)}", str(smtp.get("password")))
        return named[1] if named else None

    @property
    def _document(self) -> dict[str, Any]:
        return parse_toml(self.written + self.added.encode(), self.path)

    def with_server(self, server: MailServer, recipient: str) -> Self:
        """A server that the file has already may get a new password, and nothing else."""
        table, draft = server.table(), self
        if server.password and (variable := self.password_variable):
            password = checked("the password", fields.verbatim, server.password)
            draft = replace(self, secrets={**self.secrets, variable: password})
        if smtp := draft.settings.require().smtp:
            has = {key: getattr(smtp, "sender" if key == "from" else key) for key in table}
            if has != table or (server.password and not self.password_variable):
                raise InputError(
                    f"{self.path} has the mail server {smtp.host}:{smtp.port}, and was left as it is; "
                    "change its [smtp] section there, or leave out --smtp and its options"
                )
            return draft
        if "host" not in table:
            raise InputError("mail needs a server to send it; name your provider's with --smtp HOST")
        if server.username and not server.password:
            raise InputError(f"the mail server needs a password; set {PASSWORD}, or run this on a terminal")
        table.setdefault("from", server.username if "@" in (server.username or "") else recipient)
        if server.password:
            table.setdefault("username", fields.recipients(table["from"])[0])
        return draft._with("smtp", table, {"password": PASSWORD} if server.password else {})

    def with_channel(self, wanted: Channel) -> Self:
        channels = self.settings.channels
        for each in channels.values():
            same = (each.type, each.url) == (wanted.type, wanted.url) and set(wanted.to) <= set(each.to)
            if same and each.tags is None:
                return replace(self, channel=each.name)
        name = _unused(wanted.name, "-", {each.lower() for each in channels})
        draft, section = replace(self, channel=name), f"channels.{name}"
        if wanted.to:
            return draft._with(section, {"type": wanted.type, "to": wanted.to}, {})
        taken = {*variables_in(self._document), *secrets.read(self.path)}
        variable = _unused(f"{wanted.name.upper()}_URL", "_", taken)
        draft = replace(draft, secrets={**self.secrets, variable: wanted.url})
        return draft._with(section, {"type": wanted.type}, {"url": variable})

    def _with(self, section: str, table: Mapping[str, Any], variables: Mapping[str, str]) -> Self:
        lines = [f"{k} = {json.dumps(v, ensure_ascii=False).replace('${', '$${')}" for k, v in table.items()]
        lines += [f'{key} = "${{{name}}}"' for key, name in variables.items()]
        draft = replace(self, added="\n".join([self.added, f"[{section}]", *lines, ""]))
        try:
            (self.written + draft.added.encode()).decode()
            _ = draft._document
        except ValueError:
            raise InputError(
                f"[{section}] cannot be added to {self.path}, which was left as it is; "
                "save the file as UTF-8, with each channel in a section of its own"
            ) from None
        return draft

    def save(self) -> None:
        """The secrets come first, so that the settings never name one that is missing."""
        try:
            self.path.parent.mkdir(0o700, parents=True, exist_ok=True)
            secrets.store(self.path, self.secrets)
            if self.added:
                # Private, as it may come to hold passwords.
                with open(self.path, "ab", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
                    file.write(self.added.encode())
        except OSError as error:
            raise WatcherError(
                f"{self.path} cannot be written ({error.strerror}); choose another with --config"
            ) from None


def _unused(name: str, joint: str, taken: Container[str]) -> str:
    names = (f"{name}{joint}{number}" if number > 1 else name for number in count(1))
    return next(each for each in names if each not in taken)


def _local_time() -> str:
    """A new file takes the machine's time zone, so that the times in a message are its reader's."""
    name = os.environ.get("TZ", "").lstrip(":") or str(Path("/etc/localtime").resolve())
    with suppress(InputError):
        if "UTC" not in (zone := fields.timezone(name.rpartition("zoneinfo/")[2])):
            return f'\n[watch]\ntimezone = "{zone}"\n'
    return ""
