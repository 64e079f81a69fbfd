"""Phrases that several findings share. Text from a file is shortened and defused here."""

from collections.abc import Sequence
from operator import attrgetter

from watcher.robots.crawlers import VISITOR_PURPOSES, Crawler
from watcher.robots.harm import roll_call
from watcher.robots.parser import STAR
from watcher.robots.rules import Rule
from watcher.text import legible, listing, visible

_UNNAMED = "unnamed crawlers"


def quoted(text: str, limit: int = 100) -> str:
    """Shortened in the middle, since long paths tend to differ at their end."""
    if len(text) > limit:
        text = text[: limit // 2] + "…" + text[-(limit - 1 - limit // 2) :]
    return visible(text)


def some(texts: Sequence[str], limit: int = 3) -> str:
    """'a, b and 41 more' of texts that a stranger wrote."""
    return listing([*map(quoted, texts[:limit]), *texts[limit:]], limit)


def quoted_url(url: str, limit: int = 100) -> str:
    return quoted(legible(url), limit)


def some_urls(urls: Sequence[str], limit: int = 3) -> str:
    return listing([quoted_url(url) for url in urls[:limit]], limit, of=len(urls))


def spoken(name: str) -> str:
    """A crawler's name for people. Files, options and JSON keep the `*`."""
    return _UNNAMED if name == STAR else name


def who(crawlers: Sequence[Crawler]) -> str:
    named = [crawler for crawler in crawlers if crawler.name != STAR]
    if len(crawlers) > 3 and any(each.critical or each.purpose in VISITOR_PURPOSES for each in named):
        return roll_call(sorted(crawlers, key=attrgetter("rank")))
    if not named:
        return _UNNAMED.capitalize()
    first = named[0]
    if len(crawlers) > 3:  # two operators tell more than two crawlers of one
        named.sort(key=lambda each: each is not first and each.operator == first.operator)
    names = [crawler.name for crawler in named]
    if len(named) == len(crawlers):
        return some(names)
    return some([*names, _UNNAMED]) if first.critical else f"{_UNNAMED.capitalize()} ({some(names)})"


def key_url_names(paths: Sequence[str], redirecting: str | None = None) -> str:
    """`redirecting` is the key URL that leads to the paths, if they are none themselves."""
    if redirecting:
        return f"{key_url_names([redirecting])}, which redirects to {some_urls(paths)}"
    return some_urls(["the home page" if path == "/" else f"the key URL {path}" for path in paths])


def redirect_details(key_url: str | None) -> dict[str, str]:
    page = "its home page" if key_url == "/" else key_url
    return {"case": "redirect_target", "redirected_from": key_url, "page": page} if key_url and page else {}


def what_stays_open(parts: Sequence[str]) -> str | None:
    return f"Still open: {some_urls(parts, 4)}" if parts else None


def at_line(rule: Rule) -> str:
    return f"line {rule.line}, {quoted(rule.text)}"


def sentences(*parts: str | None) -> str:
    return ". ".join(filter(None, parts))
