"""Before a release: `gate`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

from watcher.app.files import Review
from watcher.cli import context
from watcher.cli.arguments import ExpectOption, Json, KeyUrls, SkipTemplates, argument, chosen, option
from watcher.cli.output import note
from watcher.cli.render.formats import Format, OutputFormat, gate, markdown_gate, show_gate
from watcher.cli.sources import ServingSite, SourceFile, fetch_source, noted_if_empty, read_local
from watcher.cli.trials import read_rules, watched, without_templates
from watcher.errors import InputError
from watcher.model.comparison import Expect, Severity
from watcher.model.options import parse_stance
from watcher.model.policy import Stance
from watcher.origins import parse_key_url, parse_site
from watcher.robots.pasted import with_scheme

app = typer.Typer()


@app.command("gate")
def gate_files(
    ctx: typer.Context,
    names: Annotated[list[str], argument("FILE", "The files to release; - for stdin.")],
    base: Annotated[
        str | None, option("GITREF", "Also judge the change since this branch or commit.")
    ] = None,
    live: Annotated[
        str | None, option("SITE", "Also judge the change from what this site serves now.", parse_site)
    ] = None,
    rules_files: Annotated[
        list[Path] | None,
        option("--rules FILE", "What each crawler must be allowed, or blocked from. Repeatable."),
    ] = None,
    expect: ExpectOption = None,
    ai: Annotated[
        str | None, option("STANCE", "Your stance on AI crawlers: allow, no-training or block.")
    ] = None,
    key_url: KeyUrls = None,
    site: ServingSite = None,
    fail_on: Annotated[
        Severity | None,
        option(
            "LEVEL", "Exit with 1 at info, warning or critical. Without it, at whatever would open a problem."
        ),
    ] = None,
    skip_templates: SkipTemplates = False,
    output_format: Format = None,
    as_json: Json = False,
    job_summary: Annotated[
        Path | None, option("FILE", "Also append the result to this file, as Markdown.")
    ] = None,
) -> None:
    """Decide whether files are fit to release. It fails on what would open a problem once they are served.

    \b
    Examples:
      watcher gate public/robots.txt --base origin/main
      watcher gate robots.txt --live example.com --rules robots-rules.toml
      watcher gate staging/robots.txt --expect closed
    """
    from watcher.app.gate import alone, review, tried
    from watcher.diff.context import SiteContext, stance_of

    style = chosen(OutputFormat, output_format, json=as_json)
    if base is not None and live is not None:
        raise InputError("--base and --live name two things to compare with; give one of them")
    if fail_on is Severity.NONE:  # it reads like "never", and would mean "always"
        raise InputError("--fail-on takes info, warning or critical; to only report, ignore exit status 1")
    if key_url and expect not in (None, Expect.OPEN):
        note(f"With --expect {expect}, a key URL need not be open. A gate rule under [allow] must be.")
    policy = context.policy(ctx)
    origin = site or live
    key_urls = tuple(parse_key_url(with_scheme(url, origin), origin) for url in key_url or ())
    rules, stance = read_rules(ctx, rules_files or (), origin), parse_stance(ai or "default")
    expected = expect or Expect.OPEN
    known = SiteContext(origin, key_urls, expected, policy, stance_of(stance, expected, policy), rules)
    level = fail_on or Severity.WARNING
    files = [noted_if_empty(read_local(ctx, name), level) for name in dict.fromkeys(names)]
    served = fetch_source(ctx, live) if live else None
    chosen_ones = {"expect": expect, "stance": None if stance == Stance.DEFAULT else known.stance}
    stored = watched(ctx, live, {"key_urls": key_urls, "rules": rules}, chosen_ones) if live else None
    reviews, has_stance = [], bool(stored and not ai)
    for file in without_templates(files) if skip_templates else files:
        before = served if base is None else _committed(file, base)
        given = stored
        if not (given and given.stored):
            known = stored.context if stored else known
            given = alone(known, before.body if before else None, context.clock(ctx)())
        found = tried(given, file.body, served.body if served else None)
        named = Review(file.label, file.path, origin, before.label if before else None)
        reviews.append(
            review(named, file.body, found, only_problems=fail_on is None, stance_is_known=has_stance)
        )
    show_gate(reviews, style, level)
    if job_summary:
        with job_summary.open("a", encoding="utf-8") as summary:
            summary.writelines(f"{line}\n" for line in markdown_gate(reviews, level))
    _note_staging(reviews, expect)
    counted = [each for one in reviews for each in one.counted]
    gate(counted, level, "not every rule could be checked, so the gate cannot pass; use fewer * patterns")


def _committed(file: SourceFile, ref: str) -> SourceFile | None:
    from watcher.readers.git import read_base

    if file.path is None:
        raise InputError("--base looks the file up by its path, which stdin lacks; name the file")
    body = read_base(file.path, ref)
    if body is None:
        note(f"{file.label} is not in {ref}, so it is judged by itself.")
    return None if body is None else SourceFile(body, ref)


def _note_staging(reviews: Sequence[Review], expect: Expect | None) -> None:
    findings = (each for one in reviews for each in one.findings)
    if not expect and any(
        each.kind == "site_blocked" and each.severity == Severity.CRITICAL for each in findings
    ):
        note("If the site is meant to be closed, as a staging site is, give --expect closed.")
