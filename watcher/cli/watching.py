"""`watcher list`, `remove`, `pause` and `resume`."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Annotated

import typer

from watcher.cli import context
from watcher.cli.choosing import SiteNames, chosen_sites
from watcher.cli.output import COLOURS, Cell, Json, Tags, note, print_json, print_table, say
from watcher.model.sites import Site, State
from watcher.origins import short_name
from watcher.text import listing
from watcher.times import format_duration, roughly

app = typer.Typer()


@app.command("list")
def list_(
    ctx: typer.Context,
    tags: Tags = None,
    problems: Annotated[bool, typer.Option("--problems", help="Only sites with an open condition.")] = False,
    everything: Annotated[
        bool, typer.Option("--all", help="Also sites of which only the history is kept.")
    ] = False,
    as_json: Json = False,
) -> None:
    """List the watched sites.

    Example: watcher list --problems
    """
    from watcher.store import mutes
    from watcher.store.sites import Filter
    from watcher.watchlist import fields, sites

    every, now = context.settings(ctx).watch.every, context.clock(ctx)()
    found = sites.listed(
        context.database(ctx), Filter(fields.parse_tags(tags or ()), problems, removed=everything)
    )
    if as_json:
        print_json([site.to_dict(every) for site in found])
    elif found:
        with context.database(ctx).reading() as connection:
            muted = mutes.covered(found, mutes.active(connection, now))
        rows: Iterable[list[Cell]] = (
            [
                short_name(site.origin),
                (
                    site.status + " (muted)" * (site.id in muted),
                    COLOURS.get(site.severity if site.status == site.condition else site.status),
                ),
                "-" if site.state == State.REMOVED else format_duration(site.every_seconds or every),
                f"{roughly(now - site.last_checked_at)} ago" if site.last_checked_at else "never",
                ", ".join(site.tags),
            ]
            for site in found
        )
        print_table(["SITE", "STATUS", "EVERY", "CHECKED", "TAGS"], rows)
    elif problems:
        say("No site has an open condition.")
    elif tags:
        note("No site has that tag.")
    else:
        note("No site is watched yet. Start with `watcher add example.com`.")
        if sites.listed(context.database(ctx), Filter(removed=True), limit=1):
            note("`watcher list --all` shows the sites of which only the history is kept.")


@app.command()
def remove(
    ctx: typer.Context,
    names: SiteNames = None,
    tags: Tags = None,
    purge: Annotated[bool, typer.Option("--purge", help="Also delete the history and alerts.")] = False,
) -> None:
    """Stop watching sites. Their history is kept, unless --purge.

    Example: watcher remove example.com
    """
    from watcher.watchlist import sites

    chosen = chosen_sites(ctx, names, tags, removed=purge)
    sites.remove(context.database(ctx), chosen, context.clock(ctx)(), purge=purge)
    say(f"Removed {_names(chosen)}. The history is {'deleted' if purge else 'kept; --purge deletes it'}.")


@app.command()
def pause(ctx: typer.Context, names: SiteNames = None, tags: Tags = None) -> None:
    """Stop checking sites until they are resumed.

    Example: watcher pause example.com
    """
    from watcher.watchlist import sites

    chosen = chosen_sites(ctx, names, tags)
    sites.pause(context.database(ctx), chosen, context.clock(ctx)())
    say(f"Paused {_names(chosen)}.")


@app.command()
def resume(ctx: typer.Context, names: SiteNames = None, tags: Tags = None) -> None:
    """Check paused sites again. What changed meanwhile is reported.

    Example: watcher resume example.com
    """
    from watcher.watchlist import sites

    chosen = chosen_sites(ctx, names, tags)
    sites.resume(context.database(ctx), chosen, context.clock(ctx)())
    paused = [site for site in chosen if site.state == State.PAUSED]
    say(f"Resumed {_names(paused)}." if paused else "Nothing to resume: no such site is paused.")


def _names(chosen: list[Site]) -> str:
    return listing([short_name(site.origin) for site in chosen], 5) or "no site"
