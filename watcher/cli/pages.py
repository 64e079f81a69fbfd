"""Beyond the file, the pages: `impact` and `inspect`."""

from __future__ import annotations

import io
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, cast

import typer

from watcher.app.files import choose_crawlers
from watcher.cli import context
from watcher.cli.arguments import Encoding, FailOn, Json, argument, option
from watcher.cli.output import Cell, badge, note, note_all, print_json, print_table, reaches, say
from watcher.cli.progress import progress_bar
from watcher.cli.render.impact import show_survey
from watcher.cli.sources import New, Old, ServingSite, open_stdin, read_source
from watcher.cli.trials import about_crawlers
from watcher.diff.wording import spoken
from watcher.errors import InputError, WatcherError, unreadable
from watcher.impact.survey import Survey
from watcher.model.comparison import worst
from watcher.origins import parse_site, wire_path
from watcher.readers.url_files import UrlFile
from watcher.robots.crawlers import Catalogue, Crawler, catalogue
from watcher.robots.pasted import with_scheme
from watcher.text import legible, listing, plural, shorten

if TYPE_CHECKING:
    from watcher.pages.inspection import CrawlerView, Inspection

app = typer.Typer()

_ADDRESS = re.compile(r"https?://", re.IGNORECASE)

_MOST_DIRECTIVES = 20


@app.command()
def impact(
    ctx: typer.Context,
    old: Old,
    new: New,
    urls: Annotated[
        list[str] | None,
        option("FILE", "A list of URLs, a CSV, an access log or a sitemap; - for stdin. Repeatable."),
    ] = None,
    agent: Annotated[str, option("--agent --crawler NAME", "A crawler's name or User-Agent.")] = "Googlebot",
    site: ServingSite = None,
    sitemap: Annotated[
        list[str] | None, option("URL|FILE", "A sitemap to read instead of the listed ones. Repeatable.")
    ] = None,
    verify_bots: Annotated[
        bool, option("--verify-bots", "Keep only the hits that pass reverse and forward DNS.")
    ] = False,
    encoding: Encoding = None,
    as_json: Json = False,
) -> None:
    """Count the real URLs that a change blocks or frees.

    They come from the sitemaps that either file lists, unless --urls or --sitemap is given.

    \b
    Examples:
      watcher impact example.com robots.txt
      watcher impact old.txt new.txt --urls Pages.csv
      watcher impact example.com@7d example.com --urls access.log.gz --verify-bots
    """
    from watcher.app.impact import survey_urls, verifier_for

    settings = context.settings(ctx)
    known = catalogue(settings.policy)
    (crawler,) = choose_crawlers(known, [agent])
    names, addresses = _parted(sitemap or [], site)
    names = [*(urls or []), *names]
    if "-" in names and "-" in (old, new):
        raise InputError("stdin can be read only once; give - for one argument and a file for the other")

    with ExitStack() as stack:
        files = _url_files(stack, names, known, crawler, encoding)
        verifier = verifier_for(crawler, files) if verify_bots else None
        after, before = read_source(ctx, new), read_source(ctx, old)
        progress = stack.enter_context(progress_bar("Reading URLs"))
        origin = site or before.site or after.site
        survey = survey_urls(
            settings.watch,
            (before.body, after.body),
            origin,
            crawler,
            files,
            addresses,
            verifier,
            progress,
            note,
        )
    if as_json:
        print_json(survey.to_dict())
    else:
        show_survey(survey)
    note_all(about_crawlers([crawler], known))
    _refuse_false_calm(survey, from_files=bool(files) and not addresses)


def _parted(sitemaps: Sequence[str], origin: str | None) -> tuple[list[str], list[str]]:
    """The files and the addresses among them."""
    files, addresses = [], []
    for text in sitemaps:
        if not os.path.lexists(text) and _ADDRESS.match(url := with_scheme(text, origin)):
            parse_site(url)
            addresses.append(url)
        else:
            files.append(text)
    return files, addresses


def _refuse_false_calm(survey: Survey, from_files: bool) -> None:
    """'Nothing is blocked' is an answer only if there were URLs, and all of them were read."""
    coverage = survey.coverage
    if survey.impact.newly_blocked or survey.complete:
        return
    if coverage.gaps:
        raise WatcherError(
            "not everything could be read, so the change may block more; "
            "mend what is listed above, or give other URLs with --urls or --sitemap"
        )
    if survey.others:
        raise InputError(
            f"no URL is on {survey.site}; if this robots.txt is served there too, "
            f"give --site {next(iter(survey.other_origins))}"
        )
    if coverage.bots and coverage.bots.rejected:
        raise InputError(
            f"none of {plural(coverage.bots.rejected, 'hit')} passed the DNS check; "
            "make sure that the log has the clients' addresses, not a proxy's"
        )
    sources = listing(coverage.sources)
    if coverage.weighed_by == "hits":
        raise InputError(f"there is no hit by {survey.crawler} in {sources}; give another --agent or log")
    error = InputError if from_files else WatcherError
    raise error(f"there is no URL in {sources}; give --urls a file with URLs like /pricing")


@app.command()
def inspect(
    ctx: typer.Context,
    url: Annotated[str, argument("URL", "The page's address.")],
    agent: Annotated[
        list[str] | None,
        option("--agent --crawler NAME", "Judge for this crawler. Repeatable; the critical ones by default."),
    ] = None,
    probe_as: Annotated[
        str | None, option("NAME", "Send this crawler's User-Agent. For sites that you run.")
    ] = None,
    fail_on: FailOn = None,
    as_json: Json = False,
) -> None:
    """Show what a crawler sees at one address, without JavaScript.

    Example: watcher inspect example.com/pricing --agent Googlebot
    """
    from watcher.app.live import inspect_page

    address = _address(url)
    seen = inspect_page(context.settings(ctx), context.clock(ctx)(), address, agent or (), probe_as)

    if as_json:
        print_json(seen.to_dict())
    else:
        _print(seen)
    if reaches(worst(seen.findings), fail_on):
        raise typer.Exit(1)
    if seen.chain[-1][1] is None:
        raise WatcherError(f"cannot fetch {legible(address)}: {seen.failure}")
    if fail_on and (seen.truncated or any(view.verdict is None for view in seen.views)):
        raise WatcherError("the page could not be judged in full, so --fail-on cannot pass")


def _address(text: str) -> str:
    written = text.strip().strip("\"'<>")
    if not written or (written.startswith("/") and not written.startswith("//")):
        raise InputError(f"{shorten(text, 80)!r} names no site; write it like example.com/pricing")
    whole = written if "//" in written.partition("?")[0][:8] else f"//{written}"
    return parse_site(written) + wire_path(whole)


def _print(seen: Inspection) -> None:
    for url, status in seen.chain:
        colour = "green" if status and status < 300 else "cyan" if status and status < 400 else "red"
        say((str(status or "---"), colour), " ", shorten(legible(url), 300))
    say()
    rows = (_row(view, served=seen.page is not None) for view in seen.views)
    print_table(["CRAWLER", "ROBOTS.TXT", "INDEXING", "DECIDED BY"], rows)
    if facts := list(_facts(seen)):
        say()
    for label, text in facts:
        say((label.ljust(20), "bright_black"), text)
    say()
    for finding in seen.findings:
        say(badge(finding.severity), " ", finding.message)
    if not seen.findings:
        say(("Nothing keeps these crawlers from crawling and indexing the page.", "green"))


def _row(view: CrawlerView, *, served: bool) -> list[Cell]:
    crawl: Cell = ("unknown", "yellow")
    reason = "its robots.txt cannot be fetched"
    if view.verdict:
        crawl = ("allowed", "green") if view.verdict.allowed else ("blocked", "red")
        reason = view.rule or "no rule matches"
    index: Cell = ("allowed", "green") if served and not view.blocked else "-"
    if view.noindex:
        index = ("noindex, unseen", "yellow") if view.blocked else ("noindex", "red")
    reason += " (ignores robots.txt)" * view.crawler.ignores_robots
    return [shorten(spoken(view.crawler.name), 40), crawl, index, reason]


def _facts(seen: Inspection) -> Iterator[tuple[str, str]]:
    if not (page := seen.page):
        return
    texts = list(dict.fromkeys(each.text for each in seen.directives))[:_MOST_DIRECTIVES]
    for position, text in enumerate(texts or ["no meta robots tag or X-Robots-Tag"]):
        yield "" if position else "Directives", text
    yield "Canonical", ", ".join(map(legible, page.canonicals)) or "none"
    if not page.markup:
        yield "Content", "not HTML"
        return
    if page.refreshes_to:
        yield "Meta refresh to", legible(page.refreshes_to)
    yield "Title", page.markup.title or "none"
    yield "Readable text", f"{'yes' if page.readable else 'no'}, {plural(page.markup.words, 'word')}"
    yield "Internal links", f"{len(page.links):,}"
    yield "Soft 404", "; ".join(seen.soft_404_signs) or "no signs"
    blocked = {url for view in seen.views for url in view.blocked_assets}
    unchecked = f", {len(seen.unchecked_assets):,} elsewhere and not checked" * bool(seen.unchecked_assets)
    yield "Scripts and styles", f"{len(page.assets):,}: {len(blocked):,} blocked{unchecked}"


def _url_files(
    stack: ExitStack, names: Sequence[str], known: Catalogue, crawler: Crawler, encoding: str | None
) -> list[UrlFile]:
    files = [
        UrlFile(_opened(stack, name), "stdin" if name == "-" else name, known, crawler, encoding)
        for name in dict.fromkeys(names)
    ]
    if {"clicks", "hits"} <= {file.weighed_by for file in files}:
        raise InputError("clicks and hits cannot be added up; give the CSV and the log in separate runs")
    return files


def _opened(stack: ExitStack, name: str) -> io.BufferedReader:
    if name == "-":
        reader: io.BufferedReader = io.BufferedReader(cast(io.RawIOBase, open_stdin()))
        stack.callback(reader.detach)
        return reader
    try:
        return stack.enter_context(Path(name).open("rb"))
    except OSError as error:
        if name.lower().startswith(("http://", "https://")):
            raise InputError("--urls takes a file; give a sitemap's address with --sitemap") from None
        raise unreadable(name, error) from None
