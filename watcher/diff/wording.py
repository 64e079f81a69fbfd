"""Phrases that several findings share. Text from a file is shortened and defused here."""

from collections.abc import Iterable, Sequence

from watcher.robots.crawlers import Crawler
from watcher.robots.parser import STAR
from watcher.robots.rules import Rule
from watcher.text import listing, shorten, visible


def quoted(text: str, limit: int = 100) -> str:
    return visible(shorten(text, limit))


def some(texts: Sequence[str], limit: int = 3) -> str:
    """'a, b and 41 more' of texts that a stranger wrote."""
    return listing([*map(quoted, texts[:limit]), *texts[limit:]], limit)


def who(crawlers: Iterable[Crawler]) -> str:
    names = [crawler.name for crawler in crawlers]
    named = [name for name in names if name != STAR]
    if not named:
        return "Crawlers without a group of their own"
    return some(named + ["unnamed crawlers"] * (len(names) - len(named)))


def key_url_names(paths: Iterable[str]) -> str:
    return some(["the home page" if path == "/" else f"the key URL {path}" for path in paths])


def at_line(rule: Rule) -> str:
    return f"line {rule.line}, {quoted(rule.text)}"


def sentences(*parts: str | None) -> str:
    return ". ".join(filter(None, parts))
