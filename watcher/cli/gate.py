"""Before a release: `gate`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

from watcher.app.files import Review
from watcher.cli import context
from watcher.cli.arguments import ExpectOption, Json, KeyUrls
from watcher.cli.files import about_crawlers
from watcher.cli.output import note
from watcher.cli.render.formats import Format, chosen, gate, markdown_gate, show_gate
from watcher.cli.sources import ServingSite, SourceFile, fetch_source, noted_if_empty, read_local
from watcher.errors import InputError
from watcher.judge.gate_rules import GateRule
from watcher.model.comparison import Expect, Severity
from watcher.model.policy import Policy
from watcher.origins import parse_key_url, parse_site
from watcher.robots.crawlers import catalogue
from watcher.robots.pasted import with_scheme

app = typer.Typer()


@app.command("gate")
def gate_files(
    ctx: typer.Context,
    names: Annotated[
        list[str],
        typer.Argument(metavar="FILE", help="The files to release; - for stdin.", show_default=False),
    ],
    base: Annotated[
        str | None, typer.Option(metavar="GITREF", help="Also judge the change since this branch or commit.")
    ] = None,
    live: Annotated[
        str | None, typer.Option(metavar="SITE", help="Also judge the change from what this site serves now.")
    ] = None,
    rules_files: Annotated[
        list[Path] | None,
        typer.Option(
            "--rules", metavar="FILE", help="What each crawler must be allowed, or blocked from. Repeatable."
        ),
    ] = None,
    expect: ExpectOption = None,
    key_url: KeyUrls = None,
    site: ServingSite = None,
    fail_on: Annotated[
        Severity,
        typer.Option(metavar="LEVEL", case_sensitive=False, help="Exit with 1 at info, warning or critical."),
    ] = Severity.CRITICAL,
    output_format: Format = None,
    as_json: Json = False,
    job_summary: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Also append the result to this file, as Markdown.")
    ] = None,
) -> None:
    """Decide whether files are fit to release, by their state, their mistakes and their change.

    \b
    Examples:
      watcher gate public/robots.txt --base origin/main
      watcher gate robots.txt --live example.com --rules robots-rules.toml
      watcher gate staging/robots.txt --expect closed
    """
    from watcher.app.gate import review
    from watcher.diff.context import SiteContext

    style = chosen(output_format, as_json)
    if base is not None and live is not None:
        raise InputError("--base and --live name two things to compare with; give one of them")
    if fail_on is Severity.NONE:  # it reads like "never", and would mean "always"
        raise InputError("--fail-on takes info, warning or critical; to only report, ignore exit status 1")
    if key_url and expect not in (None, Expect.OPEN):
        note(f"With --expect {expect}, a key URL need not be open. A gate rule under [allow] must be.")
    policy = context.policy(ctx)
    live = None if live is None else parse_site(live)
    origin = live if site is None else parse_site(site)
    key_urls = tuple(parse_key_url(with_scheme(url, origin), origin) for url in key_url or ())
    known = SiteContext(origin, key_urls, expect or Expect.OPEN, policy)
    rules = _rules(ctx, rules_files, policy, origin) if rules_files else ()
    files = [noted_if_empty(read_local(ctx, name), fail_on) for name in dict.fromkeys(names)]
    served = fetch_source(ctx, live) if live else None

    reviews = []
    for file in files:
        before = served if base is None else _committed(file, base)
        named = Review(file.label, file.path, origin, before.label if before else None)
        reviews.append(review(named, file.body, before.body if before else None, known, rules))
    show_gate(reviews, style, fail_on)
    if job_summary:
        with job_summary.open("a", encoding="utf-8") as summary:
            summary.writelines(f"{line}\n" for line in markdown_gate(reviews, fail_on))
    _note_staging(reviews, expect)
    found = [each for one in reviews for each in one.found]
    gate(found, fail_on, "not every rule could be checked, so the gate cannot pass; use fewer * patterns")


def _rules(ctx: typer.Context, paths: Sequence[Path], policy: Policy, site: str | None) -> list[GateRule]:
    from watcher.readers.gate_rules import narrow_rules, parse_rules

    known = catalogue(policy)
    read = (parse_rules(read_local(ctx, str(path)).body, path, known, site) for path in paths)
    rules = list(dict.fromkeys(rule for each in read for rule in each))
    crawlers = list(dict.fromkeys(rule.crawler for rule in rules))
    for caution in (*about_crawlers(crawlers, known), *narrow_rules(rules)):
        note(("Note: ", "yellow"), caution)
    return rules


def _committed(file: SourceFile, ref: str) -> SourceFile:
    from watcher.readers.git import read_base

    if file.path is None:
        raise InputError("--base looks the file up by its path, which stdin lacks; name the file")
    body = read_base(file.path, ref)
    if body is None:
        note(f"{file.label} is not in {ref}, so it is compared with an empty file.")
    return SourceFile(body or b"", ref)


def _note_staging(reviews: Sequence[Review], expect: Expect | None) -> None:
    findings = (each for one in reviews for each in one.findings)
    if not expect and any(
        each.kind == "site_blocked" and each.severity == Severity.CRITICAL for each in findings
    ):
        note("If the site is meant to be closed, as a staging site is, give --expect closed.")
