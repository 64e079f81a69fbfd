"""What the commands that read the archive share: SITE@REF, and the choice of sites."""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated

import typer

from watcher.cli import context
from watcher.cli.choosing import chosen_sites
from watcher.cli.output import note
from watcher.origins import parse_site

if TYPE_CHECKING:
    from watcher.model.sites import Site

SiteAtRef = Annotated[str, typer.Argument(metavar="SITE[@REF]", show_default=False)]
SiteOptions = Annotated[list[str] | None, typer.Option("--site", metavar="SITE", help="Only this site.")]


def site_and_ref(text: str) -> tuple[str, str]:
    site, at, ref = text.rpartition("@")
    path = site.split("://")[-1].partition("/")
    # In a pasted address such as example.com/@name, the @ belongs to the path.
    if not at or (path[1] and path[2] != "robots.txt" and not _could_be_ref(ref)):
        return parse_site(text), "latest"
    return parse_site(site), ref


def _could_be_ref(text: str) -> bool:
    return text.lower().removeprefix("v")[:1].isdigit() or text.lower() == "latest"


def note_caveat(ctx: typer.Context, origin: str, ref: str) -> None:
    """Say so when a REF is a moment in a gap or an outage."""
    from watcher.archive.reading import caveat

    if text := caveat(context.database(ctx), origin, ref, context.clock(ctx)()):
        note((text, "yellow"))


def archived_sites(ctx: typer.Context, names: list[str] | None, tags: list[str] | None) -> list[Site]:
    """Those named or tagged, else all, whether or not they are still watched."""
    from watcher.store.sites import Filter
    from watcher.watchlist.sites import listed

    if names or tags:
        return chosen_sites(ctx, names, tags, removed=True)
    if not (sites := listed(context.database(ctx), Filter(removed=True))):
        note("The archive is empty; start with `watcher add SITE` or `watcher archive import FILE`.")
    return sites
