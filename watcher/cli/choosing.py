"""The sites that a command is about: those named, and those with a tag."""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated

import typer

from watcher.cli import context
from watcher.errors import InputError, NotFoundError
from watcher.origins import parse_site

if TYPE_CHECKING:
    from watcher.model.sites import Site

SiteName = Annotated[str, typer.Argument(metavar="SITE", show_default=False)]
SiteNames = Annotated[list[str] | None, typer.Argument(metavar="[SITE]...", show_default=False)]


def chosen_sites(
    ctx: typer.Context, names: list[str] | None, tags: list[str] | None, *, removed: bool = False
) -> list[Site]:
    from watcher.store.sites import Filter
    from watcher.watchlist import sites

    origins = [parse_site(name) for name in names or ()]
    if not origins and not tags:
        raise InputError("no site is named; give one or more, or --tag")
    found = sites.require(context.database(ctx), origins, removed=removed)
    if tags:
        found += sites.listed(context.database(ctx), Filter(known_tags(ctx, tags), removed=removed))
    return list({site.id: site for site in found}.values())


def known_tags(ctx: typer.Context, tags: list[str] | None) -> tuple[str, ...]:
    """A mistyped tag would otherwise pass for a set of sites with nothing wrong."""
    from watcher.store import sites
    from watcher.text import nearest
    from watcher.watchlist.fields import parse_tags

    wanted = parse_tags(tags or ())
    if tags and not wanted:
        raise InputError("--tag is empty; give a tag, or leave the option out")
    if wanted:
        with context.database(ctx).reading() as connection:
            known = sites.all_tags(connection)
        for tag in wanted:
            if tag not in known:
                guess = nearest(tag, known)
                step = f"did you mean {guess}?" if guess else "`watcher list` shows the tags in use"
                raise NotFoundError(f"no site has the tag {tag!r}; {step}")
    return wanted
