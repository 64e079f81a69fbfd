"""Everything that a change between two bodies means."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from watcher.diff.access import access_findings, incomplete_finding
from watcher.diff.cohorts import changed_cohorts
from watcher.diff.context import NO_CONTEXT, SiteContext
from watcher.diff.edits import edits
from watcher.diff.effects import effects
from watcher.diff.fields import delay_findings, field_findings
from watcher.diff.files import FilePair
from watcher.diff.key_patterns import pattern_findings
from watcher.diff.pages import KnownPages
from watcher.diff.routine import Rater
from watcher.diff.sitemaps import Sitemaps
from watcher.diff.stance import breaches
from watcher.diff.wording import sentences
from watcher.model.comparison import Comparison, Expect, Finding, Severity
from watcher.model.kinds import KINDS
from watcher.model.policy import Stance
from watcher.robots.body import BodyKind
from watcher.robots.crawlers import catalogue
from watcher.robots.harm import ranked
from watcher.robots.lines import SIZE_LIMIT
from watcher.robots.parsed_file import ParsedFile

_DESCRIPTIONS = {
    BodyKind.HTML: ("an HTML page", "A catch-all route or an error page may be answering in its place"),
    BodyKind.RTF: ("an RTF document", "Save it as plain text"),
    BodyKind.UTF16: ("UTF-16 text", "Save it as UTF-8"),
    BodyKind.BINARY: ("binary data", "It may be compressed twice, or be the wrong file"),
}


def compare(
    old: bytes,
    new: bytes,
    context: SiteContext = NO_CONTEXT,
    *,
    with_edits: bool = True,
    with_parts: bool = False,
    serving: Sequence[Finding] = (),
    new_size: int | None = None,
    parsed: tuple[ParsedFile, ParsedFile] | None = None,
) -> Comparison:
    """`serving` holds findings about how the bodies were served, which are judged with the others.

    `new_size` is that of the whole file, if `new` is only as much of it as crawlers read.
    `parsed` is the same two bodies, from a caller that keeps them for other comparisons.
    """
    if old == new and not serving:
        return Comparison()
    files = FilePair(
        *(parsed or (ParsedFile(old), ParsedFile(new))),
        catalogue(context.policy),
        Expect(context.expect),
        context.stance,
    )
    cohorts = changed_cohorts(files)
    sitemaps = Sitemaps(files, context.site, context.dead_sitemaps)
    pages = KnownPages(context)
    found = list(map(pages.with_real_examples, effects(files, cohorts, context, sitemaps.paths_on_site())))
    findings = [
        *serving,
        *access_findings(files, (each for each in found if each.kind != "paths_blocked")),
        *pattern_findings(files, cohorts, context.key_urls),
        *incomplete_finding(cohorts),
        *_body_findings(files, new_size or len(new)),
        *_cdn_findings(files),
        *sitemaps.findings(),
        *delay_findings(files),
        *field_findings(files),
    ]
    rater = Rater(findings, files, cohorts, sitemaps, context, pages)
    blocks = [rater.harm_first(each) for each in found if each.kind == "paths_blocked"]
    findings += access_findings(files, blocks)
    marked = ranked([rater.marked(each) for each in ranked(findings)])
    if with_parts:
        marked = [rater.with_parts(each, blocks) for each in marked]
    if files.old.marker or files.new.marker:
        marked = [by_cdn(each, files.new, files.old) for each in marked]
    return Comparison(tuple(marked), edits(files.old, files.new) if with_edits else ())


def by_cdn(finding: Finding, new: ParsedFile, old: ParsedFile | None = None) -> Finding:
    """Marks a finding whose cause is a line that a CDN adds, or has stopped adding."""
    marker = new.cdn_of(finding.new_line)
    if old and old.cdn_of(finding.old_line) and not KINDS[finding.kind].blocks:
        marker = old.marker
    if not marker:
        return finding
    if new.cdn_after and new.cdn_of(finding.new_line):  # the owner's file has no such line
        finding = replace(finding, new_line=None)
    return replace(finding, details={**finding.details, "cdn": marker.cdn, "cdn_setting": marker.setting})


def _cdn_findings(files: FilePair) -> Iterator[Finding]:
    if not (marker := files.new.marker) or files.old.marker:
        return
    broken = (
        each for each in breaches(files.new, files.stance, files.crawlers) if files.new.cdn_of(each.line)
    )
    agrees = files.stance != Stance.NONE and not any(broken)
    message = f"{marker.cdn} now puts a section of its own in front of the site's file ({marker.name})"
    details = {"cdn": marker.cdn, "cdn_setting": marker.setting, "agrees": agrees}
    yield Finding(
        "cdn_section_added", Severity.INFO if agrees else Severity.WARNING, message, details=details
    )


def _body_findings(files: FilePair, size: int) -> Iterator[Finding]:
    old, new = files.old, files.new
    if new.kind not in (BodyKind.TEXT, old.kind):
        what, advice = _DESCRIPTIONS[new.kind]
        readable = any(group.rules for group in new.robots.groups)
        effect = (
            "crawlers obey only the lines they can make out" if readable else "crawlers find no rules in it"
        )
        message = sentences(f"The file is {what}, and {effect}", advice)
        details: dict[str, Any] = {"body": new.kind.value, "case": "other_data", "what": what}
        yield Finding("not_a_robots_file", Severity.WARNING, message, details=details)
    if new.robots.truncated and not old.robots.truncated and not new.is_other_data:
        line = new.cut_line
        message = (
            f"The file has grown to {size:,} bytes, and crawlers read only the first 500 KiB: "
            f"it is cut off at line {line}"
        )
        details = {"size": size, "limit": SIZE_LIMIT}
        yield Finding("size_limit_exceeded", Severity.WARNING, message, new_line=line, details=details)
