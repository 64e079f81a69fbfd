"""Checks what users say about a site, whether it comes from an option, a spreadsheet or the web."""

import re
from collections.abc import Callable, Iterable
from contextlib import suppress

from watcher.errors import InputError
from watcher.model.policy import DEFAULT_POLICY, Policy
from watcher.origins import parse_key_url
from watcher.robots.crawlers import catalogue
from watcher.text import nearest, shorten, visible
from watcher.times import parse_duration

MAX_TAG_LENGTH = 64
MAX_VALUES = 500  # tags, key URLs or recipients of one site
MAX_KEY_URL_LENGTH = 2048

# A crawler's User-Agent string, if it is known. The deep checks provide it.
UserAgents = Callable[[str], str | None]

_PACES = {"hourly": "1h", "daily": "1d", "weekly": "1w"}
_UNIT = re.compile(r"(?<![a-z])(?:sec(?:ond)?|min(?:ute)?|hour|hr|day|week)s?(?![a-z])")
_SEPARATORS = re.compile(r"[,;|\r\n]")
_ADDRESS = re.compile(r"[\w.!#$%&'*+/=?^`{}~-]+@[\w-]+(\.[\w-]+)*", re.ASCII)
_CHANNEL = re.compile(r"[\w.-]+")


def parse_every(text: str) -> int:
    """0 for `default`, which follows the settings."""
    written = text.strip().lower()
    if written == "default":
        return 0
    with suppress(InputError):  # the message should quote what was written
        return parse_duration(_PACES.get(written) or _UNIT.sub(lambda unit: unit[0][0], written[:100]))
    return parse_duration(shorten(text, 60))


def parse_tags(values: Iterable[str]) -> tuple[str, ...]:
    tags = sorted({" ".join(tag.lower().split()) for tag in _split(values)})
    for tag in tags:
        if len(tag) > MAX_TAG_LENGTH or visible(tag) != tag:
            raise InputError(
                f"{shorten(tag, 40)!r} is not a tag; use up to {MAX_TAG_LENGTH} printable characters"
            )
    return bounded(tags, "tags")


def parse_key_urls(values: Iterable[str], site: str) -> tuple[str, ...]:
    paths = [parse_key_url(value, site) for value in values if value.strip()]
    if any(len(path) > MAX_KEY_URL_LENGTH for path in paths):
        raise InputError(
            f"a key URL is longer than the limit of {MAX_KEY_URL_LENGTH:,} characters; shorten it"
        )
    return bounded(paths, "key URLs")


def parse_notify(values: Iterable[str]) -> tuple[str, ...]:
    names = [name for value in _split(values) for name in value.split()]
    for name in names:
        if len(name) > 254 or not (_ADDRESS if "@" in name else _CHANNEL).fullmatch(name):
            # Not echoed: a webhook's address pasted here would be a secret.
            shown = "a URL" if "://" in name else repr(shorten(name, 60))
            raise InputError(f"{shown} cannot be notified; give a channel's name or an email address")
    return bounded((name.lower() if "@" in name else name for name in names), "recipients")


def parse_probe_as(
    values: Iterable[str], policy: Policy = DEFAULT_POLICY, user_agent: UserAgents | None = None
) -> tuple[str, ...]:
    """Crawlers, as the catalogue spells them."""
    known, names = catalogue(policy), []
    for name in _split(values):
        crawler = known.get(name)
        if crawler is None or crawler is known.star:
            guess = nearest(name, (each.name for each in known))
            step = f"did you mean {guess}?" if guess else "`watcher crawlers` lists them"
            raise InputError(f"{shorten(name, 60)!r} is not a known crawler; {step}")
        if user_agent and not user_agent(crawler.name):
            usable = [each.name for each in known if user_agent(each.name)]
            raise InputError(
                f"no User-Agent is known for {crawler.name}; probe as one of {', '.join(usable)}"
            )
        names.append(crawler.name)
    return bounded(names, "crawlers to probe as")


def _split(values: Iterable[str]) -> list[str]:
    return [part.strip() for value in values for part in _SEPARATORS.split(value) if part.strip()]


def bounded(values: Iterable[str], noun: str) -> tuple[str, ...]:
    distinct = tuple(dict.fromkeys(values))
    if len(distinct) > MAX_VALUES:
        raise InputError(f"a site can have at most {MAX_VALUES} {noun}; give fewer")
    return distinct
