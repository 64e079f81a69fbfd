"""Reads a file of gate rules. A slip is an error, since a rule that says something else would pass."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from watcher.errors import InputError
from watcher.model.policy import PURPOSES, OwnRule
from watcher.robots.crawlers import Catalogue
from watcher.robots.parser import STAR, agent_name
from watcher.robots.pasted import parse_url, with_scheme
from watcher.settings.toml import errors_name, parse_toml
from watcher.text import is_slip, nearest, shorten

MOST_RULES = 10_000

_SECTIONS = {"allow": True, "block": False}
_EXAMPLE = 'like Googlebot = ["/pricing", "/blog/*"]'


def parse_rules(data: bytes, path: Path, known: Catalogue, site: str | None) -> tuple[OwnRule, ...]:
    with errors_name(path):
        rules = tuple(dict.fromkeys(_rules(parse_toml(data, path), known, site)))
        if not rules:
            raise InputError(f"there is no rule in it; write [allow] or [block], then lines {_EXAMPLE}")
        if len(rules) > MOST_RULES:
            raise InputError(f"it has more than {MOST_RULES:,} rules; cover many URLs with one * pattern")
    return rules


def _rules(document: dict[str, Any], known: Catalogue, site: str | None) -> Iterator[OwnRule]:
    for section, table in document.items():
        if section.lower() not in _SECTIONS:
            guess = "block" if "disallow" in section.lower() else nearest(section, _SECTIONS)
            step = f"did you mean [{guess}]?" if guess else "put each crawler below [allow] or [block]"
            raise InputError(f"{shorten(section, 40)!r} is not a section; {step}")
        if not isinstance(table, dict):
            raise InputError(f"write [{section}] on a line of its own, then lines {_EXAMPLE}")
        for name, value in table.items():
            where = f"[{section}] {shorten(name, 40)}"
            if isinstance(value, dict):
                raise InputError(f"{where} holds a table; put a crawler's name in quotes if it has a dot")
            patterns = [value] if isinstance(value, str) else value
            if not (isinstance(patterns, list) and all(isinstance(each, str) for each in patterns)):
                raise InputError(f"{where} must be a list of paths, {_EXAMPLE}")
            for each in known.names_in(name) or [""]:
                who = rule_name(each.strip(), known, f"[{section}] {shorten(each.strip(), 40)}")
                for text in patterns:
                    yield OwnRule(_SECTIONS[section.lower()], who, _pattern(text, site, where))


def rule_name(name: str, known: Catalogue, where: str = "") -> str:
    """A crawler as the catalogue spells it, or a purpose."""
    crawler, where = known.find(name), where or shorten(name, 40)
    if known.get(name) or name.lower() in PURPOSES:
        return crawler.name if known.get(name) else name.lower()
    if agent_name(crawler.name) in ("", STAR):
        raise InputError(f"{where} names no crawler; write lines {_EXAMPLE}")
    # "Googlebot Image" would be read as Googlebot, which obeys other groups.
    written = name if crawler.known else crawler.name
    guess = nearest(written, [*(each.name for each in known), *PURPOSES])
    if guess and is_slip(written, guess) and guess != crawler.name:
        raise InputError(
            f"{where} is not a known crawler; did you mean {guess}? "
            "If not, add it to [crawlers] in the settings"
        )
    return crawler.name


def _pattern(text: str, site: str | None, where: str) -> str:
    written = with_scheme(text, site)
    if not (written.startswith(("/", "*")) or "://" in written):
        raise InputError(f'{where}: {shorten(text, 40)!r} is not a path; begin it with /, like "/blog/*"')
    if re.search(r"\s/|\*,/", written):
        raise InputError(f"{where}: {shorten(text, 40)!r} is several paths; give each its quotes, {_EXAMPLE}")
    # Every pattern is whole, so the $ that robots.txt needs for that adds nothing.
    url = parse_url(written.removesuffix("$"), site)
    if url.is_foreign_to(site):
        raise InputError(f"{where}: {shorten(text, 80)!r} is not on {site}; give a path")
    return url.path


def narrow_rules(rules: Iterable[OwnRule]) -> Iterator[str]:
    """Notes on patterns that would cover far more in robots.txt, or as regular expressions."""
    for pattern, allowed in dict.fromkeys((rule.pattern, rule.allowed) for rule in rules):
        shown = shorten(pattern, 80)
        if pattern.endswith("/.*"):
            yield f"in the gate rule {shown}, the dot is a real dot; * alone stands for any text."
        elif pattern.endswith("/") and not allowed:
            yield f"the gate rule {shown} covers no URL below it; for all of those too, write {shown}*."
