"""`watcher add`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated, Any

import typer

from watcher.cli import context
from watcher.cli.output import Json, note, print_json, say
from watcher.errors import InputError
from watcher.model.report import Expect
from watcher.origins import parse_site

if TYPE_CHECKING:
    from watcher.model.checks import Checked
    from watcher.model.sites import Entry, Site

app = typer.Typer()


@app.command()
def add(
    ctx: typer.Context,
    names: Annotated[list[str], typer.Argument(metavar="SITE...", show_default=False)],
    every: Annotated[
        str | None, typer.Option(metavar="DURATION", help="How often to check: 90s, 15m, 6h, 1d or default.")
    ] = None,
    tags: Annotated[
        list[str] | None, typer.Option("--tag", metavar="TAG", help="For routing and filters. Repeatable.")
    ] = None,
    key_urls: Annotated[
        list[str] | None, typer.Option("--key-url", metavar="URL", help="Must stay crawlable. Repeatable.")
    ] = None,
    expect: Annotated[
        Expect | None,
        typer.Option(
            metavar="open|closed|any",
            case_sensitive=False,
            help="open (the default), closed for a staging site, or any for someone else's.",
        ),
    ] = None,
    notify: Annotated[
        list[str] | None,
        typer.Option(metavar="CHANNEL|EMAIL", help="Also gets this site's alerts. Repeatable."),
    ] = None,
    deep: Annotated[
        bool | None,
        typer.Option("--deep/--no-deep", help="Also check key pages and sitemaps.", show_default=False),
    ] = None,
    probe_as: Annotated[
        list[str] | None,
        typer.Option(metavar="CRAWLER", help="Also ask as this crawler. Implies --deep. Repeatable."),
    ] = None,
    no_fetch: Annotated[bool, typer.Option("--no-fetch", help="Leave the first check for later.")] = False,
    as_json: Json = False,
) -> None:
    """Watch sites, and show what crawlers may do there now.

    For a site that is already watched, the options given replace what it had, and the rest stays.

    Example: watcher add example.com --tag shop --key-url /pricing
    """
    from watcher.model.sites import Entry
    from watcher.watchlist import fields

    probes = None if probe_as is None else fields.parse_probe_as(probe_as, context.settings(ctx).policy)
    if probes and deep is False:
        raise InputError("--probe-as is part of the deep checks; leave out --no-deep")
    entries = [
        Entry(
            origin,
            every_seconds=None if every is None else fields.parse_every(every),
            tags=None if tags is None else fields.parse_tags(tags),
            key_urls=None if key_urls is None else fields.parse_key_urls(key_urls, origin),
            expect=expect,
            notify=None if notify is None else fields.parse_notify(notify),
            deep=True if probes else deep,
            probe_as=probes,
        )
        for origin in dict.fromkeys(map(parse_site, names))
    ]
    _watch(ctx, entries, fetch=not no_fetch, as_json=as_json)


def _watch(ctx: typer.Context, entries: list[Entry], *, fetch: bool, as_json: bool) -> None:
    from watcher.cli import advice
    from watcher.cli.checking import check_sites
    from watcher.cli.render import standing
    from watcher.monitor.one_pass import Selection
    from watcher.watchlist import sites
    from watcher.watchlist.standing import standing_of

    settings, database, now = context.settings(ctx), context.database(ctx), context.clock(ctx)()
    origins = [entry.origin for entry in entries]
    added = {site.origin for site in sites.watch(database, entries, now, typed=True).added}
    watched = sites.require(database, origins)
    sites.resume(database, watched, now)
    checked = check_sites(ctx, Selection([site.id for site in watched])).checked if fetch else {}

    documents = []
    for site in sites.require(database, origins, removed=True):
        result = checked.get(site.id)
        stands = standing_of(database, site, settings.policy) if result else None
        if as_json:
            documents.append(
                _document(site, settings.watch.every, result) | (stands.to_dict() if stands else {})
            )
        else:
            standing.print_site(site, settings.watch.every, added=site.origin in added)
            if result and stands:
                standing.print_standing(site, result, stands)
            say()
    if as_json:
        print_json(documents)
    for line in context.whereabouts(ctx):
        (note if as_json else say)(line)
    advice.after_adding(ctx, watched)


def _document(site: Site, default_every: int, result: Checked | None) -> dict[str, Any]:
    return site.to_dict(default_every) | {"check": result and result.to_dict()}
