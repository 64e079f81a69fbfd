"""The sections and keys of the settings file. A key that is left out takes its default from `values`."""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple, get_args

from watcher.errors import InputError
from watcher.model.comparison import Severity
from watcher.model.policy import CRITICAL_CRAWLERS, CrawlerOverride, Policy, Purpose, Stance
from watcher.origins import origin_of, parse_site, wire_path
from watcher.settings import fields
from watcher.settings.channel_types import CHANNEL_TYPES, Readers
from watcher.settings.values import (
    Channel,
    Digest,
    Heartbeat,
    Letterhead,
    RoutineChanges,
    Security,
    Settings,
    Smtp,
    SummaryPeriod,
    Watch,
    Web,
)
from watcher.text import nearest, shorten

Table = dict[str, Any]

_PORTS = {"starttls": 587, "tls": 465, "none": 25}


class Section(NamedTuple):
    required: Readers
    optional: Readers

    @property
    def keys(self) -> Readers:
        return {**self.required, **self.optional}


_LOCAL_TIME: Readers = {
    "timezone": fields.timezone,
    "send_at": fields.time_of_day,
    "quiet_hours": fields.quiet_hours,
}
_WATCH = Section(
    {},
    {
        "every": fields.duration,
        "deep_every": fields.duration,
        "page_pause": fields.pause,
        "timeout": fields.duration,
        "deep": fields.flag,
        "concurrency": fields.whole(10_000),
        "per_host": fields.whole(10_000),
        "per_address": fields.whole(10_000),
        "allow_private": fields.flag,
        "user_agent": fields.header,
        "critical_crawlers": fields.critical_crawlers,
        "ai": fields.choice(list(Stance)[1:]),
        **_LOCAL_TIME,
    },
)
_SMTP = Section(
    {"host": fields.host, "from": fields.sender},
    {
        "port": fields.whole(65_535),
        "security": fields.choice(get_args(Security)),
        "username": fields.text,
        "password": fields.verbatim,
    },
)
_CHANNEL = Section(
    {"type": fields.choice(CHANNEL_TYPES)},
    {
        "min_severity": fields.choice([Severity.INFO, Severity.WARNING, Severity.CRITICAL]),
        "tags": fields.tags,
        "summary": fields.choice(get_args(SummaryPeriod)),
        **_LOCAL_TIME,
    },
)
_FOR_PEOPLE = {"digest": fields.choice(get_args(Digest)), "routine": fields.choice(get_args(RoutineChanges))}
_CRAWLER = Section(
    {},
    {
        "operator": fields.text,
        "purpose": fields.choice(Purpose),
        "fallback": fields.names,
        "obeys_star": fields.flag,
        "obeys_crawl_delay": fields.flag,
        "ignores_robots": fields.flag,
    },
)
_HEARTBEAT = Section({"url": fields.http_url}, {"every": fields.duration})
_WEB = Section({}, {"token": fields.header, "base_url": fields.base_url, "proxy_signs_in": fields.flag})
_SUMMARY = Section({}, {"name": fields.text, "logo": fields.text})
_CHANNELS = {
    name: Section(
        {**_CHANNEL.required, **kind.required},
        {**_CHANNEL.optional, **(_FOR_PEOPLE if kind.for_people else {}), **kind.optional},
    )
    for name, kind in CHANNEL_TYPES.items()
}
# Each heading with the forms that its section can have. A key in the wrong place is sent to the first.
SECTIONS = {
    "watch": [_WATCH],
    "smtp": [_SMTP],
    "web": [_WEB],
    "summary": [_SUMMARY],
    "crawlers": [_CRAWLER],
    "channels": list(_CHANNELS.values()),
    "heartbeat": [_HEARTBEAT],
    "headers": [],
}


def validate(document: Table, path: Path, unset: Mapping[str, str]) -> Settings:
    """A section in `unset` lacks a key for want of a variable, and cannot be used."""
    _refuse_unknown(document, list(SECTIONS), "")
    for name, table in document.items():
        if not isinstance(table, dict):
            raise InputError(f"{name}: is not a section; write {_heading(name)} on a line of its own")
    watch = _read(_WATCH, document.get("watch", {}), "watch")
    critical, stance = watch.pop("critical_crawlers", CRITICAL_CRAWLERS), watch.pop("ai", Stance.NONE)
    smtp = _smtp(document["smtp"], unset.get("smtp")) if "smtp" in document else None
    beats = "heartbeat" in document and "heartbeat" not in unset
    channels = {
        name: _channel(name, table, smtp, unset.get(f"channels.{name}"))
        for name, table in _named(document, "channels")
    }
    headers = {name: _headers(name, table) for name, table in _named(document, "headers")}
    return Settings(
        watch=Watch(**watch, headers=tuple(each for own in headers.values() for each in own)),
        left_alone=frozenset(parse_site(name) for name in headers if f"headers.{name}" in unset),
        policy=Policy(critical, tuple(_crawler(*each) for each in _named(document, "crawlers")), stance),
        smtp=smtp,
        channels=channels,
        heartbeat=Heartbeat(**_read(_HEARTBEAT, document["heartbeat"], "heartbeat")) if beats else None,
        web=Web(**_read(_WEB, document.get("web", {}), "web")),
        letterhead=_letterhead(document.get("summary", {}), path),
        path=path,
        unset=unset,
    )


def _smtp(table: Table, unusable: str | None) -> Smtp:
    if unusable:
        return Smtp("", "", unusable=unusable)
    given = _read(_SMTP, table, "smtp")
    if ("username" in given) != ("password" in given):
        missing = "password" if "username" in given else "username"
        raise InputError(f"smtp.{missing}: is missing; give both username and password, or neither")
    security = given.setdefault("security", "tls" if given.get("port") == _PORTS["tls"] else "starttls")
    given.setdefault("port", _PORTS[security])
    return Smtp(sender=given.pop("from"), **given)


def _headers(site: str, table: Table) -> list[tuple[str, str, str]]:
    if not (origin := origin_of(site)) or wire_path(site) != "/":
        raise InputError(
            'headers: a section needs an origin in quotes, as in [headers."https://shop.example"]'
        )
    found = []
    for name, value in table.items():
        place = f'headers."{origin}".{shorten(name, 40)}:'
        fields.checked(place, fields.header_name, name)
        found.append((origin, name, fields.checked(place, fields.header, value)))
    return found


def _letterhead(table: Table, path: Path) -> Letterhead:
    given = _read(_SUMMARY, table, "summary")
    logo = os.path.expanduser(given.get("logo", ""))  # noqa: PTH111 (Path's can raise)
    return Letterhead(given.get("name"), path.absolute().parent / logo if logo else None)


def _named(document: Table, section: str) -> list[tuple[str, Table]]:
    tables: Table = document.get(section, {})
    seen = set()
    for name, table in tables.items():
        if not isinstance(table, dict):
            raise InputError(f"{section}.{name}: is not a section; put each under its own [{section}.NAME]")
        if name.lower() in seen:
            raise InputError(f"{section}.{name}: differs from another only in its capitals; keep one name")
        seen.add(name.lower())
    return list(tables.items())


def _channel(name: str, table: Table, smtp: Smtp | None, unusable: str | None) -> Channel:
    if not re.fullmatch(r"\w[\w.-]{0,63}", name):
        shown = "NAME" if "/" in name else shorten(name, 70)  # a URL may have been pasted here
        raise InputError(
            f"channels.{shown}: a name cannot hold '@', spaces or other signs;"
            " use up to 64 letters, digits, '-', '_' and '.'"
        )
    place = f"channels.{name}"
    if "type" not in table:
        slips = {key: each for key, each in table.items() if isinstance(each, dict) or nearest(key, ["type"])}
        _refuse_unknown(slips, list(_CHANNEL.keys), place)
        raise InputError(f"{place}.type: is missing; add it, with one of: {', '.join(_CHANNELS)}")
    kind = _read(_CHANNEL, {"type": table["type"]}, place)["type"]
    section = Section({}, _CHANNELS[kind].keys) if unusable else _CHANNELS[kind]
    channel = Channel(name, **_read(section, table, place), unusable=unusable)
    if kind == "email" and smtp is None:
        raise InputError(f"{place}: email needs a mail server; add an [smtp] section with `host` and `from`")
    return channel


def _crawler(name: str, table: Table) -> CrawlerOverride:
    if not re.fullmatch(r"\w[\w. -]{0,99}", name):
        raise InputError(f"crawlers.{name}: is not a crawler's name; write it as on a User-agent line")
    return CrawlerOverride(name, **_read(_CRAWLER, table, f"crawlers.{name}"))


def _read(section: Section, table: Table, place: str) -> Table:
    # A misspelt key is a missing one too, and the spelling is the cause.
    _refuse_unknown(table, list(section.keys), place)
    given = {}
    for key, read in section.keys.items():
        if key in table:
            given[key] = fields.checked(f"{place}.{key}:", read, table[key])
        elif key in section.required:
            raise InputError(f"{place}.{key}: is missing; add it to the section")
    return given


def _refuse_unknown(table: Table, known: list[str], place: str) -> None:
    for key, value in table.items():
        if key not in known:
            cause = _unknown(key, known, place, isinstance(value, dict))
            raise InputError(f"{place}.{key}: {cause}".removeprefix("."))


def _heading(name: str) -> str:
    return f"[{name}.NAME]" if name.endswith("s") else f"[{name}]"


def _unknown(key: str, known: list[str], place: str, is_table: bool) -> str:
    homes = [name for name, forms in SECTIONS.items() if any(key in each.keys for each in forms)]
    if is_table and "." in place:
        family, name = place.split(".", 1)
        return f'a name with a dot needs quotes; write [{family}."{name}.{key}"]'
    if place.startswith("channels.") and "channels" in homes:
        return f"does not apply to this type of channel; remove it, or use one of: {', '.join(known)}"
    if homes and not is_table:
        return f"is in the wrong section; move it under {_heading(homes[0])}"
    guess = nearest(key, known)
    step = f"did you mean `{guess}`?" if guess else f"use one of: {', '.join(known)}"
    return f"unknown {'section' if is_table else 'key'}; {step}"
