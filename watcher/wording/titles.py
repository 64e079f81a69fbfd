"""The one sentence that says what the site did, and the clause that says what follows from it.

Each title begins with the site's name. A kind's templates may name any of its finding's details too.
"""

import re
from collections import defaultdict
from collections.abc import Sequence

from watcher.model.comparison import Finding, Severity, worst
from watcher.model.kinds import kind_of_finding
from watcher.robots.harm import crawlers_of, finding_rank
from watcher.robots.parser import STAR
from watcher.text import legible, plural, shorten
from watcher.wording import audiences

_ADDRESSES = (
    "page",
    "replaced_by",
    "pattern",
)  # details that titles name, and that programs read in their wire form


def lead(findings: Sequence[Finding]) -> Finding:
    return min(findings, key=finding_rank) if findings[1:] else findings[0]


def news(site: str, findings: Sequence[Finding]) -> str:
    return state(site, findings, "now")


def state(site: str, findings: Sequence[Finding], adverb: str = "") -> str:
    """For what is wrong without having just changed. The adverb is "now", "still" or none."""
    # A line that does nothing is often why there is another routine finding.
    idle = [each for each in findings if each.kind == "idle_line" and worst(findings) == Severity.INFO]
    findings = _flapping(findings) or idle or findings
    return _filled(kind_of_finding(lead(findings)).title, site, findings, adverb)


def recovery(site: str, findings: Sequence[Finding]) -> str:
    return _filled(kind_of_finding(lead(findings)).recovery, site, findings)


def consequence(findings: Sequence[Finding]) -> str | None:
    """What follows for the owner from their title, as a clause to come after "so"."""
    findings = _flapping(findings) or findings
    first = lead(findings)
    return (first.needs_person and _filled(kind_of_finding(first).consequence, "", findings)) or None


def _flapping(findings: Sequence[Finding]) -> list[Finding]:
    """It leads whatever the live version does, which the next check may not find."""
    return [each for each in findings if each.kind == "flapping"]


def _just_now(finding: Finding) -> str:
    if (wrong := finding.details.get("wrong_now")) is None or finding.routine:
        return ""
    if finding.crawlers:
        return " (just now it is blocked)" if wrong else " (just now it is open)"
    return " (just now it has a problem)" if wrong else " (just now it is well)"


def _filled(template: str, site: str, findings: Sequence[Finding], adverb: str = "") -> str:
    first = lead(findings)
    # What is said of a path must hold for every crawler named, while a site is closed to each alike.
    of_kind = [
        each
        for each in findings
        if kind_of_finding(each) is kind_of_finding(first)
        and (each.examples[:1] == first.examples[:1] or each.kind in ("site_blocked", "site_unblocked"))
    ]
    crawlers = crawlers_of(each for each in of_kind if each.severity == first.severity)
    # `*` alone says nothing of who is lost, which the lesser findings do.
    affected = crawlers_of(of_kind) if first.crawlers == (STAR,) else crawlers
    peers = (each for each in findings if (each.kind, each.severity) == (first.kind, first.severity))
    examples = list(dict.fromkeys(example for each in (first, *peers) for example in each.examples))
    example = shorten(legible(examples[0]), 50) if examples else "some pages"
    sections = {
        each.details.get("reach")
        for each in findings
        if (each.kind, each.severity) == (first.kind, first.severity)
    }
    more = f" and {plural(len(examples) - 1, 'other key URL')}" if len(examples) > 1 else ""
    pages = (
        "those pages" if more or first.kind == "paths_blocked" or "pages" in first.details else "that page"
    )
    sitemap_lost = any(each.kind == "sitemap_removed" and each.needs_person for each in findings)
    whole = bool(first.details.get("whole_site"))
    addresses = {name: legible(first.details[name]) for name in _ADDRESSES if name in first.details}
    words = defaultdict(str, {name: _word(value) for name, value in {**first.details, **addresses}.items()})
    words |= {
        "site": site,
        "now": f"{adverb} " if adverb else "",
        "still": "still " if adverb == "still" else "",
        "just_now": _just_now(first),
        "crawlers": audiences.names(crawlers),
        "example": "its home page"
        if example == "/"
        else _reach(first, len(sections)) or f"URLs such as {example}",
        "key_url": first.details.get("pages") or ("its home page" if example == "/" else example) + more,
        "pages_or_page": pages,
        "site_loss": audiences.loss(affected, "it"),
        "page_loss": audiences.loss(affected, "it" if whole else pages),
        "loss": audiences.loss(affected, "it" if whole else pages) * (whole or examples != ["/robots.txt"]),
        "gain": audiences.gain(affected),
        "and_sitemap": " and its sitemap" * sitemap_lost,
    }
    return template.format_map(words).replace(" ()", "")


def _reach(finding: Finding, sections: int) -> str | None:
    reach = finding.details.get("reach")
    return f"{reach} and other pages" if reach and max(finding.details["count"], sections) > 1 else reach


def _word(detail: object) -> str:
    if isinstance(detail, int | float):
        return f"{detail:,.13g}"
    # A title has its detail in brackets already.
    return shorten(re.sub(r" \(([^()]*)\)$", r", \1", detail), 70) if isinstance(detail, str) else ""
