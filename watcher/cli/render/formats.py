"""Comparisons, remarks and the gate's verdict, in each form that --format offers."""

from collections import Counter
from collections.abc import Iterator, Sequence
from enum import StrEnum
from itertools import groupby
from pathlib import Path
from typing import Annotated

import typer

from watcher import markdown
from watcher.app.documents import document
from watcher.app.files import Review
from watcher.cli.arguments import option
from watcher.cli.output import badge, note, print_json, rated_badge, reaches, say
from watcher.cli.render import pipelines
from watcher.errors import WatcherError
from watcher.lint.remark import Remark
from watcher.model.comparison import Comparison, Edit, Finding, Severity, rating
from watcher.model.evidence import MAX_WIDTH, evidence_lines
from watcher.origins import short_name
from watcher.text import listing, plural, shorten

MAX_FINDINGS = 30
MAX_EDITS = 60

_FAINT = "bright_black"


class OutputFormat(StrEnum):
    TEXT = "text"
    MARKDOWN = "markdown"
    GITHUB = "github"
    SARIF = "sarif"
    JUNIT = "junit"
    JSON = "json"


Format = Annotated[
    OutputFormat | None,
    option(
        "--format FORMAT",
        "text (the default), markdown for a pull-request comment, github for annotations, sarif, junit "
        "or json.",
    ),
]


def show_report(
    report: Comparison,
    output_format: OutputFormat,
    *,
    site: str | None,
    path: Path | None = None,
    fail_on: Severity | None = None,
) -> None:
    """`path` is the new file, where there is one for annotations to point into."""
    match output_format:
        case OutputFormat.TEXT:
            _print_report(report, site)
        case OutputFormat.MARKDOWN:
            typer.echo("\n".join(_markdown_report(report, site)))
        case OutputFormat.JSON:
            print_json(report)
        case _:
            file = f"{site}/robots.txt" if site else "robots.txt"
            review = Review(file, path, site, changes=report.findings)
            _show_to_pipeline([review], output_format, fail_on, _verdict(report))


def show_remarks(
    reviews: Sequence[Review], output_format: OutputFormat, fail_on: Severity | None, *, several: bool
) -> None:
    remarks = [remark for each in reviews for remark in each.remarks]
    match output_format:
        case OutputFormat.TEXT:
            for each in reviews:
                _print_remarks(each.remarks, f"{each.file}, " if several else "")
                say((f"{each.file}: {_tally(each.remarks, 'remark')}.", None if each.remarks else "green"))
                if each.remarks and each is not reviews[-1]:
                    say()
        case OutputFormat.MARKDOWN:
            typer.echo("\n\n".join("\n".join(_markdown_lint(each)) for each in reviews))
        case OutputFormat.JSON:
            named = [document(one) | {"file": each.file} for each in reviews for one in each.remarks]
            print_json({"severity": _worst(reviews), "remarks": named if several else remarks})
        case _:
            _show_to_pipeline(reviews, output_format, fail_on, f"Lint: {_tally(remarks, 'remark')}.")


def show_gate(reviews: Sequence[Review], output_format: OutputFormat, fail_on: Severity) -> None:
    passed, verdict = _gate_verdict(reviews, fail_on)
    match output_format:
        case OutputFormat.TEXT:
            for each in reviews:
                _print_review(each)
            say((verdict, "green" if passed else "red"))
        case OutputFormat.MARKDOWN:
            typer.echo("\n".join(markdown_gate(reviews, fail_on)))
        case OutputFormat.JSON:
            print_json({"passed": passed, "severity": _worst(reviews), "files": reviews})
        case _:
            _show_to_pipeline(reviews, output_format, fail_on, verdict)


def _show_to_pipeline(
    reviews: Sequence[Review], output_format: OutputFormat, fail_on: Severity | None, verdict: str
) -> None:
    if output_format is OutputFormat.GITHUB:
        commands = (line for each in reviews for line in pipelines.github_commands(each, MAX_FINDINGS))
        typer.echo("\n".join([*commands, verdict]))
        return
    if output_format is OutputFormat.SARIF:
        print_json(pipelines.sarif(reviews))
    else:
        typer.echo(pipelines.junit(reviews, fail_on or Severity.WARNING))
    note(verdict)  # for the job's log, since the report goes to a file


def _worst(reviews: Sequence[Review]) -> Severity:
    return max((each.severity for each in reviews), default=Severity.NONE)


def _gate_verdict(reviews: Sequence[Review], fail_on: Severity) -> tuple[bool, str]:
    found = [each for review in reviews for each in review.counted]
    failing = [each.severity for each in found if reaches(each.severity, fail_on)]
    lowest = max(fail_on, Severity.INFO)
    if failing and reviews[0].uncounted is not None:  # no level was given, so the worst speaks for all
        lowest = max(failing)
        failing = [each for each in failing if each == lowest]
    level = "critical" if lowest == Severity.CRITICAL else f"at {lowest} or above"
    if failing:
        return False, f"Failed: {plural(len(failing), 'thing is', 'things are')} {level}."
    if _incomplete(found):
        return False, "Failed: not everything could be checked."
    by_level = any(each.uncounted is None for each in reviews)
    return True, f"Passed: nothing is {level}." if by_level else "Passed: nothing would open a problem."


def _review_tally(review: Review) -> str:
    proved = [f"{plural(len(review.proved), 'gate rule')} proved"] if review.proved else []
    return ", ".join([_tally(review.findings, "finding"), _tally(review.remarks, "remark"), *proved])


def _tally(items: Sequence[Finding | Remark], noun: str) -> str:
    """'3 findings (1 critical, 2 info)'."""
    counts = Counter(item.severity for item in items)
    each = ", ".join(f"{counts[severity]:,} {severity}" for severity in sorted(counts, reverse=True))
    return f"{plural(counts.total(), noun)} ({each})" if counts else f"no {noun}s"


def _verdict(report: Comparison) -> str:
    if not report.findings:
        return "Nothing changes for any crawler."
    return _tally(report.findings, "finding") + "." + " The change is routine." * report.routine


def _with_evidence(
    findings: Sequence[Finding], site: str | None, compared: bool
) -> Iterator[tuple[Finding, tuple[tuple[str, str], ...]]]:
    """The first findings with their evidence, unless that would only repeat an earlier one's."""
    seen = set()
    for finding in findings[:MAX_FINDINGS]:
        proof = tuple(evidence_lines(finding, site, compared=compared))
        yield finding, () if proof in seen else proof
        seen.add(proof)


def _edited_groups(edits: Sequence[Edit]) -> Iterator[tuple[str, list[str]]]:
    """The first edits under a heading for each group, with removals above additions as in a diff."""
    # Both sides get room, or a long list of removals would hide the one line that replaced it.
    removed = sorted((edit for edit in edits if edit.op == "removed"), key=lambda edit: edit.line)
    added = sorted((edit for edit in edits if edit.op != "removed"), key=lambda edit: edit.line)
    added = added[: max(MAX_EDITS // 2, MAX_EDITS - len(removed))]
    shown = removed[: MAX_EDITS - len(added)] + added
    width = len(str(max((edit.line for edit in edits), default=0)))
    first: dict[tuple[str, ...], int] = {}
    for edit in shown:
        first.setdefault(edit.agents, len(first) if edit.agents else MAX_EDITS)
    for agents, members in groupby(sorted(shown, key=lambda e: first[e.agents]), lambda e: e.agents):
        names = listing([shorten(agent, 40) for agent in agents], 5)
        yield f"Group {names}" if agents else "Outside any group", [_edit_line(one, width) for one in members]


def _edit_line(edit: Edit, width: int) -> str:
    sign = "-" if edit.op == "removed" else "+"
    written = f"{edit.field.capitalize()}: {edit.value}".rstrip()
    return f"{sign} {edit.line:>{width}}  {shorten(written, MAX_WIDTH)}"


def _left_out(total: int, limit: int, noun: str) -> str | None:
    return f"… and {plural(total - limit, 'more ' + noun)}; --json lists all." if total > limit else None


def print_findings(
    findings: Sequence[Finding], *, site: str | None, spaced: bool = False, compared: bool = True
) -> None:
    for finding, evidence in _with_evidence(findings, site, compared):
        say(rated_badge(finding), "  ", finding.explained)
        for label, text in evidence:
            say((f"    {label + ':':9}", _FAINT), text)
        if spaced:
            say()


def _print_first_findings(findings: Sequence[Finding], site: str | None, compared: bool = True) -> None:
    print_findings(findings, site=site, spaced=True, compared=compared)
    if more := _left_out(len(findings), MAX_FINDINGS, "finding"):
        say(more)
        say()


def _print_report(report: Comparison, site: str | None) -> None:
    """For people at a terminal: the meaning first, then the lines behind it."""
    _print_first_findings(report.findings, site)
    if not report.findings:
        say((_verdict(report), "green"))
        if report.edits:
            say()
    if report.edits:
        say("Edited lines (- numbered in the old file, + in the new):")
    for heading, lines in _edited_groups(report.edits):
        say((f"  {heading}", _FAINT))
        for line in lines:
            say("    ", (line, "red" if line.startswith("-") else "green"))
    if more := _left_out(len(report.edits), MAX_EDITS, "edit"):
        say(f"  {more}")


def _print_remarks(remarks: Sequence[Remark], place: str = "") -> None:
    for remark in remarks:
        text = f"  {place}line {remark.line}: {remark.message}"
        say(badge(remark.severity), text, (f"  [{remark.kind}]", _FAINT))
        say(("    Fix: ", _FAINT), remark.fix)
        say()


def _print_review(review: Review) -> None:
    say(review.file, f", compared with {review.base}" * bool(review.base), f": {_review_tally(review)}.")
    say()
    _print_first_findings(review.problems, review.site, compared=False)
    _print_first_findings(review.changes, review.site)
    _print_remarks(review.remarks)


def _markdown_report(report: Comparison, site: str | None) -> Iterator[str]:
    """For a pull-request comment or a job summary."""
    yield "### robots.txt" + (f" of {markdown.code(short_name(site))}" if site else "")
    yield from ("", _verdict(report))
    if report.findings:
        yield from ("", *_markdown_findings(report.findings, site))
    if report.edits:
        yield from ("", "Edited lines (`-` numbered in the old file, `+` in the new):", "")
        groups = ((f"@@ {heading} @@", *lines) for heading, lines in _edited_groups(report.edits))
        yield from markdown.fenced([line for group in groups for line in group], "diff")
    if more := _left_out(len(report.edits), MAX_EDITS, "edit"):
        yield from ("", more)


def _markdown_findings(findings: Sequence[Finding], site: str | None, compared: bool = True) -> Iterator[str]:
    for finding, evidence in _with_evidence(findings, site, compared):
        yield f"- **{rating(finding).capitalize()}**: {markdown.prose(finding.explained)}"
        yield from (f"  - {label}: {markdown.code(text)}" for label, text in evidence)
    if more := _left_out(len(findings), MAX_FINDINGS, "finding"):
        yield from ("", more)


def _markdown_lint(review: Review) -> Iterator[str]:
    yield f"### Lint of {markdown.code(review.file)}: {_tally(review.remarks, 'remark')}"
    if review.remarks:
        yield from ("", *_markdown_remarks(review.remarks))


def _markdown_remarks(remarks: Sequence[Remark]) -> Iterator[str]:
    for remark in remarks:
        yield f"- **{remark.severity.capitalize()}**, line {remark.line}: {markdown.prose(remark.message)}"
        yield f"  - Fix: {markdown.prose(remark.fix)}"


def markdown_gate(reviews: Sequence[Review], fail_on: Severity) -> Iterator[str]:
    yield from ("### robots.txt", "", f"**{_gate_verdict(reviews, fail_on)[1]}**")
    for each in reviews:
        base = f", compared with {markdown.code(each.base)}" if each.base else ""
        yield from ("", f"{markdown.code(each.file)}{base}: {_review_tally(each)}.", "")
        yield from _markdown_findings(each.problems, each.site, compared=False)
        yield from _markdown_findings(each.changes, each.site)
        yield from _markdown_remarks(each.remarks)


def _incomplete(found: Sequence[Finding | Remark]) -> bool:
    return any(each.kind == "analysis_incomplete" for each in found)


def gate(found: Sequence[Finding | Remark], fail_on: Severity | None, if_incomplete: str) -> None:
    """What could not be judged in full does not pass --fail-on."""
    if any(reaches(each.severity, fail_on) for each in found):
        raise typer.Exit(1)
    if fail_on is not None and _incomplete(found):
        raise WatcherError(if_incomplete)
