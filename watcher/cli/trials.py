"""What `gate` and `compare` judge a file with: the options given, and all that is known of a watched site."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import typer

from watcher.cli import context
from watcher.cli.output import note, note_all
from watcher.cli.sources import SourceFile, read_local
from watcher.errors import WatcherError
from watcher.model.policy import PURPOSES, OwnRule
from watcher.origins import short_name
from watcher.robots.crawlers import Catalogue, Crawler, catalogue
from watcher.text import nearest, shorten

if TYPE_CHECKING:
    from watcher.judge.live import AnalysisInput


def watched(
    ctx: typer.Context, site: str, added: dict[str, Any], chosen: dict[str, Any]
) -> AnalysisInput | None:
    """None unless a database is at hand and watches the site. The other two name fields of `SiteContext`."""
    if not context.has_database(ctx):
        return None
    try:
        given = context.app(ctx, create=False).alerts.next_check(site)
    except WatcherError as error:
        note((f"The database was not used: {error}", "yellow"))
        return None
    if given is None:
        return None
    note(f"{short_name(site)} is watched, so its options, approvals and known pages count.")
    more: dict[str, Any] = {name: (*getattr(given.context, name), *values) for name, values in added.items()}
    given_ones = {name: value for name, value in chosen.items() if value is not None}
    return replace(given, context=replace(given.context, **more, **given_ones))


def read_rules(ctx: typer.Context, paths: Sequence[Path], site: str | None) -> tuple[OwnRule, ...]:
    from watcher.readers.gate_rules import narrow_rules, parse_rules

    known = catalogue(context.policy(ctx))
    read = (parse_rules(read_local(ctx, str(path)).body, path, known, site) for path in paths)
    rules = tuple(dict.fromkeys(rule for each in read for rule in each))
    crawlers = list(dict.fromkeys(known.find(rule.who) for rule in rules if rule.who not in PURPOSES))
    note_all((*about_crawlers(crawlers, known), *narrow_rules(rules)))
    return rules


def without_templates(files: Iterable[SourceFile]) -> Iterator[SourceFile]:
    for each in files:
        if b"{{" in each.body or b"{%" in each.body:
            why = "it has {{ or {%, so it is a template"
            note(f"{each.label} is skipped: {why}. Check the file that is built from it.")
        else:
            yield each


def about_crawlers(asked: Sequence[Crawler], known: Catalogue) -> Iterator[str]:
    for crawler in asked:
        if crawler.ignores_robots:
            yield f"{crawler.name} is documented to ignore robots.txt, whatever the file says."
        elif crawler.may_ignore_robots:
            yield f"{crawler.name} may ignore robots.txt."
        elif not crawler.obeys_star:
            yield f"{crawler.name} ignores the * group; only a group that names it applies."
        elif not crawler.known:
            yield not_in_catalogue(crawler, known)


def not_in_catalogue(crawler: Crawler, known: Catalogue) -> str:
    guess = nearest(crawler.name, [each.name for each in known])
    hint = f" Did you mean {guess}?" if guess else ""
    name = shorten(crawler.name, 40)
    return f"{name} is not in the catalogue, so it is taken to obey its own group, else *.{hint}"
