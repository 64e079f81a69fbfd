"""Any file: `compare`, `lint`, `test` and `crawlers`."""

import sys
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Annotated

import typer

from watcher.app.files import Review, UrlVerdict, choose_crawlers, find_crawlers, try_urls
from watcher.cli import context
from watcher.cli.arguments import (
    Encoding,
    ExpectOption,
    FailOn,
    Json,
    KeyUrls,
    SkipTemplates,
    Tags,
    argument,
    chosen,
    option,
)
from watcher.cli.output import Cell, note, note_all, print_json, print_table, say
from watcher.cli.render.formats import Format, OutputFormat, gate, show_remarks, show_report
from watcher.cli.sources import (
    New,
    Old,
    ServingSite,
    Source,
    SourceFile,
    Sources,
    noted_if_empty,
    read_file,
    read_source,
    read_stdin,
    read_tagged,
)
from watcher.cli.trials import about_crawlers, watched, without_templates
from watcher.diff.context import SiteContext
from watcher.diff.wording import spoken
from watcher.errors import InputError
from watcher.model.comparison import Expect, Severity
from watcher.model.fetched import Outcome
from watcher.model.history import Version
from watcher.model.options import parse_routine_pattern
from watcher.model.policy import Policy, Purpose, Stance
from watcher.origins import parse_key_url
from watcher.robots import cdn
from watcher.robots.body import BodyKind, body_kind
from watcher.robots.crawlers import Crawler, catalogue
from watcher.robots.lines import SIZE_LIMIT
from watcher.robots.parser import parse
from watcher.robots.pasted import Pasted, parse_url, with_scheme
from watcher.text import legible, listing, shorten

app = typer.Typer()


@app.command()
def compare(
    ctx: typer.Context,
    old: Old,
    new: New,
    site: ServingSite = None,
    key_url: KeyUrls = None,
    expect: ExpectOption = None,
    strict: Annotated[bool | None, option("--strict/--no-strict", "Treat no change as routine.")] = None,
    routine: Annotated[
        list[str] | None,
        option("PATTERN", "Paths, such as /events/*, whose changes are routine. Repeatable."),
    ] = None,
    fail_on: FailOn = None,
    output_format: Format = None,
    as_json: Json = False,
) -> None:
    """Say what changes for crawlers between two files.

    \b
    Examples:
      watcher compare old.txt new.txt
      watcher compare example.com robots.txt --fail-on critical
    """
    from watcher.diff.compare import compare as compare_bodies
    from watcher.diff.context import stance_of

    style = chosen(OutputFormat, output_format, json=as_json)
    policy = context.policy(ctx)
    # The new side is mostly a local file, and a wrong path should not have to wait for a fetch.
    after = noted_if_empty(read_source(ctx, new), fail_on)
    before = noted_if_empty(read_source(ctx, old), fail_on)
    origin = site or before.site or after.site
    key_urls = [parse_key_url(with_scheme(url, origin), origin) for url in key_url or ()]
    patterns = tuple(parse_routine_pattern(each, origin) for each in routine or ())
    if origin and (before.version or after.version):
        now = context.clock(ctx)()
        versions = [each.version or Version(0, now, Outcome.OK, each.body) for each in (before, after)]
        applied, report = context.app(ctx).history.compare(
            origin, versions[0], versions[1], key_urls, expect, strict=strict, routine=patterns
        )
        key_urls, expect = list(applied.key_urls), applied.expect
    else:
        given = {"expect": expect, "strict": strict}
        stored = (
            watched(ctx, before.site, {"key_urls": key_urls, "routine": patterns}, given)
            if before.site and not after.site
            else None
        )
        expect = expect or Expect.OPEN
        stance = stance_of(Stance.DEFAULT, expect, policy)
        known = SiteContext(
            origin, tuple(key_urls), expect, policy, stance, strict=bool(strict), routine=patterns
        )
        # The file is the owner's, and a CDN would go on adding its section.
        own = (
            cdn.split(before.body).own
            if before.site and not (after.site or cdn.split(after.body).marker)
            else before.body
        )
        report = compare_bodies(own, after.body, known)
        if stored and stored.stored:
            from watcher.app.gate import as_change, tried

            report = replace(report, findings=as_change(tried(stored, after.body, before.body)))
            key_urls, expect = list(stored.context.key_urls), stored.context.expect
    show_report(report, style, site=origin, path=after.path, fail_on=fail_on)
    if style is not OutputFormat.JSON and report.severity < Severity.CRITICAL:
        _note_standing_problems(after, key_urls, expect, policy)
    advice = "use fewer * patterns, or review the edited lines and release without --fail-on"
    gate(report.findings, fail_on, f"the comparison is incomplete, so the gate cannot pass; {advice}")


def _note_standing_problems(
    after: SourceFile, key_urls: Sequence[str], expect: Expect, policy: Policy
) -> None:
    """'Nothing changes' must not read as 'all is well' when both files are wrong."""
    from watcher.judge.expectation import problems
    from watcher.robots.parsed_file import ParsedFile

    found = problems(ParsedFile(after.body), SiteContext(None, tuple(key_urls), expect, policy))
    for message in dict.fromkeys(problem.finding.message for problem in found):
        note(("Already so before this change: ", "yellow"), message)


@app.command()
def lint(
    ctx: typer.Context,
    sources: Sources = None,
    tags: Tags = None,
    site: ServingSite = None,
    fail_on: FailOn = None,
    output_format: Format = None,
    as_json: Json = False,
    skip_templates: SkipTemplates = False,
) -> None:
    """Find the mistakes in files, each with its effect and its fix.

    --tag takes the latest stored file of each site with that tag.

    \b
    Examples:
      watcher lint example.com
      watcher lint robots.txt staging/robots.txt --fail-on warning
      watcher lint --tag shop
    """
    from watcher.lint.linter import lint as lint_body

    style = chosen(OutputFormat, output_format, json=as_json)
    policy = context.policy(ctx)
    if not sources and not tags:
        raise InputError("nothing to lint; give a file, - for stdin, a site, or --tag")
    if tags and site:
        raise InputError("each site of --tag serves its own file; leave out --site")
    named: Iterator[SourceFile]
    named = (noted_if_empty(read_source(ctx, each), fail_on) for each in dict.fromkeys(sources or ()))
    named = without_templates(named) if skip_templates else named
    reviews = [
        Review(
            file.label,
            file.path,
            file.site,
            remarks=lint_body(file.body, policy=policy, site=site or file.site),
        )
        for file in chain(named, read_tagged(ctx, tags) if tags else ())
    ]
    show_remarks(reviews, style, fail_on, several=bool(tags) or len(sources or ()) > 1)
    remarks = [remark for each in reviews for remark in each.remarks]
    gate(remarks, fail_on, "not every rule could be checked, so the gate cannot pass; simplify the file")


@app.command()
def test(
    ctx: typer.Context,
    source: Source,
    urls: Annotated[list[str] | None, argument("URL", "Addresses or paths; - reads them from stdin.")] = None,
    agent: Annotated[
        list[str] | None,
        option(
            "--agent --crawler NAME",
            "A crawler's name or User-Agent. Repeatable; the critical crawlers by default.",
        ),
    ] = None,
    url_file: Annotated[Path | None, option("--urls FILE", "A list of URLs, one a line.")] = None,
    site: ServingSite = None,
    encoding: Encoding = None,
    as_json: Json = False,
) -> None:
    """Say whether crawlers may fetch a URL, and which line decides.

    \b
    Examples:
      watcher test example.com /pricing
      watcher test robots.txt /a /b --agent GPTBot --agent Googlebot
      watcher test example.com@7d --urls urls.txt
    """

    known = catalogue(context.policy(ctx))
    asked = choose_crawlers(known, agent or ())
    file = read_source(ctx, source)
    origin = site or file.site
    pasted = _urls(ctx, urls or [], url_file, origin, encoding, stdin_free=source != "-")
    results = try_urls(parse(file.body), pasted, asked, origin)

    if as_json:
        print_json(results)
    else:
        header = ["VERDICT", "CRAWLER", "URL", "GROUP", "DECIDED BY"]
        print_table(header, map(_verdict_row, results))
    note_all((*_about_file(file.body), *_about_origins(pasted, origin), *about_crawlers(asked, known)))


def _urls(
    ctx: typer.Context,
    texts: list[str],
    url_file: Path | None,
    origin: str | None,
    encoding: str | None,
    stdin_free: bool,
) -> list[Pasted]:
    def listed(data: bytes, name: str) -> list[Pasted]:
        from watcher.readers.url_lists import parse_url_list

        urls, notes = parse_url_list(data, name, origin, encoding)
        for line in notes:
            note(line)
        return urls

    if url_file:
        texts = [*texts, "-"] if str(url_file) == "-" else texts
    elif not texts:
        if not stdin_free or sys.stdin is None or sys.stdin.isatty():
            raise InputError("no URL to test; give some, like /pricing, or a list with --urls FILE")
        texts = ["-"]
    pasted = []
    for text in texts:
        pasted += listed(read_stdin(ctx), "stdin") if text == "-" else [parse_url(text, origin)]
    if url_file and str(url_file) != "-":
        pasted += listed(read_file(url_file), str(url_file))
    return pasted


def _verdict_row(result: UrlVerdict) -> list[Cell]:
    url, crawler, verdict = result.url, result.crawler, result.verdict
    if verdict.rule:
        reason = f"line {verdict.rule.line}, {shorten(verdict.rule.text.expandtabs(1), 200)}"
    else:
        reason = "no rule matches" if verdict.agent else "no group applies"
    reason += " (other origin)" * result.other_origin + " (ignores robots.txt)" * crawler.ignores_robots
    return [
        ("allowed", "green") if verdict.allowed else ("blocked", "red"),
        shorten(spoken(crawler.name), 40),
        shorten((url.origin or "") + legible(url.path), 200),
        f"{shorten(verdict.agent.value, 40)} (line {verdict.agent.line})" if verdict.agent else "-",
        reason,
    ]


def _about_file(body: bytes) -> Iterator[str]:

    if (kind := body_kind(body)) is not BodyKind.TEXT:
        yield f"the file is {kind.upper()} data, not plain text; `watcher lint` says what that means."
    elif len(body) > SIZE_LIMIT:
        yield "the file is over 500 KiB. Crawlers ignore the rest, and so do these verdicts."


def _about_origins(pasted: Sequence[Pasted], origin: str | None) -> Iterator[str]:
    others = list(dict.fromkeys(url.origin for url in pasted if url.origin and url.origin != origin))
    if origin and others:
        yield (
            f"this file governs only {origin}. URLs on another origin ({listing(others)}) follow the "
            "robots.txt there; the verdicts show what this file would say."
        )
    elif others[1:]:
        yield f"the URLs belong to several origins ({listing(others)}), and each has its own robots.txt."


@app.command()
def crawlers(
    ctx: typer.Context,
    name: Annotated[str | None, argument("TEXT", "Only those with this in their name or operator.")] = None,
    purposes: Annotated[
        list[str] | None, option("--purpose PURPOSE", f"Only these: {', '.join(Purpose)}; ai is every ai-*.")
    ] = None,
    as_json: Json = False,
) -> None:
    """List the known crawlers, with those from your settings.

    \b
    Examples:
      watcher crawlers
      watcher crawlers google --purpose search
    """

    found = find_crawlers(context.policy(ctx), name or "", purposes or ())
    if as_json:
        print_json([crawler.to_dict() for crawler in found])
    elif found:
        print_table(["CRAWLER", "OPERATOR", "PURPOSE", "FALLS BACK TO", "NOTES"], map(_crawler_row, found))
    else:
        say("No known crawler fits. `watcher crawlers` lists all, and your settings can add more.")


def _crawler_row(crawler: Crawler) -> list[Cell]:
    facts = {
        "Critical.": crawler.critical,
        "Ignores robots.txt.": crawler.ignores_robots,
        "May ignore robots.txt.": crawler.may_ignore_robots and not crawler.ignores_robots,
        "Obeys Crawl-delay.": crawler.obeys_crawl_delay,
        "From your settings.": crawler.source == "settings",
        crawler.note: True,
    }
    fallback = ", ".join([*crawler.fallback, *"*" * crawler.obeys_star]) or "nothing"
    notes = " ".join(fact for fact, holds in facts.items() if holds)
    return [crawler.name, crawler.operator or "-", crawler.purpose.value, fallback, notes]
