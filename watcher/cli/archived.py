"""What the commands that read the archive share: SITE@REF, and the choice of sites."""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated

import typer

from watcher.cli import context
from watcher.cli.choosing import chosen_sites
from watcher.cli.output import note
from watcher.errors import InputError
from watcher.origins import parse_site

if TYPE_CHECKING:
    from watcher.model.sites import Site

SiteAtRef = Annotated[str, typer.Argument(metavar="SITE[@REF]", show_default=False)]
Ref = Annotated[str | None, typer.Argument(metavar="[REF]", show_default=False)]
SiteOptions = Annotated[list[str] | None, typer.Option("--site", metavar="SITE", help="Only this site.")]


def site_and_ref(text: str, apart: str | None = None) -> tuple[str, str]:
    """`apart` is a REF that was typed as a word of its own."""
    origin, ref = _split(text)
    if ref is not None and apart is not None:
        raise InputError("two REFs are given; keep one, or compare them with `watcher diff SITE REF REF`")
    return origin, ref or apart or "latest"


def site_and_refs(text: str, words: list[str]) -> tuple[str, list[str]]:
    """`SITE 1 2`, also written as `SITE 1..2` or `SITE@1 SITE@2`."""
    origin, first = _split(text)
    refs = [first] if first else []
    for word in words:
        other, _, ref = word.rpartition("@")
        if other and parse_site(other) != origin:
            raise InputError("diff is for one site; for two, use `watcher compare SITE@REF SITE@REF`")
        refs.append(ref)
    refs = [end or "latest" for ref in refs for end in ref.split("..")]
    if len(refs) > 2:
        raise InputError("diff takes at most two REFs; put a time with a space in it between quotes")
    return origin, refs


def _split(text: str) -> tuple[str, str | None]:
    site, at, ref = text.rpartition("@")
    path = site.split("://")[-1].partition("/")
    # In a pasted address such as example.com/@name, the @ belongs to the path.
    if not at or (path[1] and path[2] != "robots.txt" and not _could_be_ref(ref)):
        return parse_site(text), None
    return parse_site(site), ref


def _could_be_ref(text: str) -> bool:
    return text.lower().removeprefix("v")[:1].isdigit() or text.lower() == "latest"


def note_caveat(ctx: typer.Context, origin: str, ref: str) -> None:
    """Say so when a REF is a moment in a gap or an outage."""
    from watcher.archive.reading import caveat

    if text := caveat(context.database(ctx), origin, ref, context.clock(ctx)()):
        note((text, "yellow"))


def note_if_empty(ctx: typer.Context) -> bool:
    """A mistyped --db makes a new database, of which an export or a backup is worth nothing."""
    from watcher.store import sites

    database = context.database(ctx)
    with database.reading() as connection:
        empty = not sites.count(connection, sites.Filter(removed=True))
    if empty:
        note((f"The database {database.label} is empty; check --db and WATCHER_DB.", "yellow"))
    return empty


def archived_sites(ctx: typer.Context, names: list[str] | None, tags: list[str] | None) -> list[Site]:
    """Those named or tagged, else all, whether or not they are still watched."""
    from watcher.store.sites import Filter
    from watcher.watchlist.sites import listed

    if names or tags:
        return chosen_sites(ctx, names, tags, removed=True)
    if not (sites := listed(context.database(ctx), Filter(removed=True))):
        note("The archive is empty; start with `watcher add SITE` or `watcher archive import FILE`.")
    return sites
