"""From what a request names to the site, alert or tag that it means."""

from collections.abc import Iterable
from contextlib import suppress
from typing import Annotated

from fastapi import Depends, Path

from watcher.errors import InputError, NotFoundError
from watcher.model.sites import Site
from watcher.origins import parse_site
from watcher.store import events, overview
from watcher.text import nearest
from watcher.watchlist import sites
from watcher.watchlist.fields import parse_tags
from watcher.web.context import Context, Here
from watcher.web.links import parse_key

TAGS_OFFERED = 200

_Key = Annotated[str, Path(description="`example.com`, or `http:example.com:8080` for plain HTTP.")]


def site_named(context: Context, name: str) -> Site:
    """Also one of which only the history is kept."""
    return sites.require(context.database, [parse_key(name)], removed=True)[0]


def site_id(context: Context, name: str) -> int | None:
    return site_named(context, name).id if name.strip() else None


def alert(context: Context, alert_id: int) -> tuple[events.Filter, int]:
    """What selects its events, and how many they are."""
    which = events.Filter(alert_id=alert_id)
    with context.database.reading() as connection:
        if 0 < alert_id < 2**63 and (total := events.count(connection, which)):
            return which, total
    raise NotFoundError(f"there is no alert {alert_id}; its site may have been removed with its history")


def known_tags(context: Context, tags: Iterable[str]) -> tuple[str, ...]:
    """A mistyped tag would otherwise pass for a set of sites with nothing wrong."""
    wanted = parse_tags(tags)
    for tag in wanted:
        with context.database.reading() as connection:
            if not overview.has_tag(connection, tag):
                guess = nearest(tag, overview.first_tags(connection, TAGS_OFFERED))
                raise NotFoundError(
                    f"no site has the tag {tag!r}" + (f"; did you mean {guess}?" if guess else "")
                )
    return wanted


def offered_tags(context: Context, chosen: Iterable[str]) -> list[str]:
    with context.database.reading() as connection:
        return sorted({*overview.first_tags(connection, TAGS_OFFERED), *chosen})


def search_text(typed: str) -> str:
    """A pasted page address, or a name that is not ASCII, finds its site too."""
    text = typed.strip()[:300]
    if "/" in text or not text.isascii():
        with suppress(InputError):
            return parse_site(text).partition("://")[2]
    return text


def _archived(context: Here, site: _Key) -> Site:
    return site_named(context, site)


def _watched(context: Here, site: _Key) -> Site:
    return sites.require(context.database, [parse_key(site)])[0]


Archived = Annotated[Site, Depends(_archived)]
Watched = Annotated[Site, Depends(_watched)]
