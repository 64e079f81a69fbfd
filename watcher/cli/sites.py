"""The sites: `add`, `list`, `remove`, `pause` and `resume`."""

from __future__ import annotations

from collections.abc import Sequence
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from watcher.app.documents import document
from watcher.cli import context
from watcher.cli.advice import after_watching
from watcher.cli.arguments import Json, NoFetch, SiteNames, Tags, argument, option, with_site_options
from watcher.cli.output import COLOURS, Cell, caution, note, note_unknown_tags, print_json, print_table, say
from watcher.cli.progress import progress_bar
from watcher.cli.render.checks import note_unconfirmed
from watcher.cli.render.sites import print_added
from watcher.cli.trials import read_rules
from watcher.model.sites import OPTIONS, Site, State
from watcher.origins import parse_site, short_name
from watcher.text import listing
from watcher.times import format_duration, roughly

if TYPE_CHECKING:
    from watcher.app.site_listing import ListedSite

app = typer.Typer()


@app.command()
@with_site_options(list(OPTIONS.values()))
def add(
    ctx: typer.Context,
    names: Annotated[list[str], argument("SITE", "Sites, such as example.com.")],
    options: dict[str, Any],
    variants: Annotated[
        bool, option("--variants", "Also watch www, bare host, http and https, where they have a file.")
    ] = False,
    no_fetch: NoFetch = False,
    as_json: Json = False,
) -> None:
    """Watch sites, and show what crawlers may do there now.

    For a site that is already watched, the options given replace what it had, and the rest stays.

    Example: watcher add example.com --tag shop --key-url /pricing
    """
    context.settings(ctx)  # a mistake in them should come out before a database is made
    if options["rules"]:
        site = parse_site(names[0]) if len(names) == 1 else None
        options["rules"] = list(
            map(str, read_rules(ctx, [Path(each) for each in options["rules"] if each], site))
        )
    with progress_bar("Checking") as progress:
        added, summary = context.app(ctx).sites.add(
            names, options, variants=variants, fetch=not no_fetch, progress=progress
        )
    note_unconfirmed(summary)
    if as_json:
        print_json(
            [
                document(each) | ({} if each.variants is None else {"variants": each.variants})
                for each in added
            ]
        )
    else:
        for each in added:
            print_added(each)
    for line in context.whereabouts(ctx):
        (note if as_json else say)(line)
    watched = [each.status.site for each in added]
    recipients = list(dict.fromkeys(name for site in watched for name in site.notify))
    caution(*context.app(ctx).sites.unreachable(recipients))
    after_watching(ctx, [site.every_seconds for site in watched])


@app.command("list")
def list_(
    ctx: typer.Context,
    tags: Tags = None,
    problems: Annotated[bool, option("--problems", "Only sites with an open alert.")] = False,
    everything: Annotated[bool, option("--all", "Also sites of which only the history is kept.")] = False,
    as_json: Json = False,
) -> None:
    """List the watched sites, and who would hear of a critical alert about each.

    Example: watcher list --problems
    """
    sites, now = context.app(ctx).sites, context.clock(ctx)()
    found = sites.listed(tags or (), problems=problems, removed=everything, any_tag=True)
    note_unknown_tags(found.unknown_tags)
    if as_json:
        print_json(found.items)
    elif found.items:
        print_table(
            ["SITE", "STATUS", "VERDICT", "EVERY", "CHECKED", "TAGS", "ALERTS TO"],
            (_site_row(each, now) for each in found.items),
        )
        if unheard := [each.site for each in found.items if each.audience.is_nobody]:
            caution(
                f"Nobody would hear of a critical alert about {_names(unheard)}. Set up a channel that takes "
                "such a site's tag, or name a recipient with `watcher add SITE --notify CHANNEL|EMAIL`. "
                "A channel that fails does not count; `watcher channels` shows those."
            )
    elif problems:
        say("No site has an open alert.")
        context.note_if_empty(ctx)
    elif tags and not found.unknown_tags:
        note("No watched site has that tag.")
    elif not tags:
        note("No site is watched yet. Start with `watcher add example.com`.")
        if sites.count(removed=True):
            note("`watcher list --all` shows the sites of which only the history is kept.")


@app.command()
def remove(
    ctx: typer.Context,
    names: SiteNames = None,
    tags: Tags = None,
    purge: Annotated[bool, option("--purge", "Also delete the options, history and alerts.")] = False,
) -> None:
    """Stop watching sites. Their options and history are kept, unless --purge.

    With --tag, a site that has another tag too stays watched, and only loses this tag and its recipients.

    Example: watcher remove example.com
    """
    done = context.app(ctx).sites.remove(names or (), tags or (), purge=purge)
    if done.removed or not done.left:
        fate = "deleted" if purge else "kept; --purge deletes them"
        say(f"Removed {_names(done.removed)}. The options and the history are {fate}.")
    if done.left:
        say(f"Took only the tag and its own recipients off {_names(done.left)}, which other tags share.")
    for names_, sentence in (
        (done.erased, "Erased from the database: {}."),
        (done.in_doubt, "Still notified, since they were named for other tags too: {}. See `watcher list`."),
        (done.idle_users, "Users who now have no site: {}. `watcher users remove` ends their access."),
        (done.idle_channels, "Channels that now have no site: {}. You can take them out of the settings."),
    ):
        if names_:
            say(sentence.format(listing(names_, 20)))


@app.command()
def pause(ctx: typer.Context, names: SiteNames = None, tags: Tags = None) -> None:
    """Stop checking sites until they are resumed.

    Example: watcher pause example.com
    """
    say(f"Paused {_names(context.app(ctx).sites.pause(names or (), tags or ()))}.")


@app.command()
def resume(ctx: typer.Context, names: SiteNames = None, tags: Tags = None) -> None:
    """Check paused sites again. What changed meanwhile is reported.

    Example: watcher resume example.com
    """
    paused = context.app(ctx).sites.resume(names or (), tags or ())
    say(f"Resumed {_names(paused)}." if paused else "Nothing to resume: no such site is paused.")


def _names(chosen: Sequence[Site]) -> str:
    return listing([short_name(site.origin) for site in chosen], 5) or "no site"


def _site_row(listed: ListedSite, now: datetime) -> list[Cell]:
    site, since = listed.site, listed.open_since
    age = f" for {roughly(now - since)}" if since and site.status == site.condition else ""
    status = f"history to {listed.history_ends:%Y-%m-%d}" if listed.history_ends else site.status
    return [
        short_name(site.origin),
        (
            status + age + " (muted)" * listed.muted,
            COLOURS.get(site.severity if site.status == site.condition else site.status),
        ),
        listed.verdict.brief,
        "-" if site.state == State.REMOVED else format_duration(listed.every_seconds),
        f"{roughly(now - site.last_checked_at)} ago" if site.last_checked_at else "never",
        ", ".join(site.tags),
        ("nobody", "yellow") if listed.audience.is_nobody else ", ".join(listed.audience.named) or "-",
    ]
