"""Ranks crawlers and findings by what the site's owner stands to lose, so that the accident leads."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cache
from operator import attrgetter

from watcher.model.comparison import Finding
from watcher.model.kinds import KINDS, ORDER
from watcher.model.policy import AI_PURPOSES, CRITICAL_CRAWLERS, Purpose
from watcher.model.problems import Problem
from watcher.robots.crawlers import VISITOR_PURPOSES, Crawler, catalogue
from watcher.robots.parser import STAR
from watcher.robots.remembering import remembered
from watcher.text import listing, plural, shorten, visible

_MOST_NAMED = 8  # in a sentence; past that, `*` is the usual cause, and a message lists them apart
_ABOUT_SITEMAPS = re.compile("site.?map|xml", re.IGNORECASE)

_Names = tuple[tuple[str, ...], tuple[tuple[str, str], ...]]  # of crawlers, and the purposes of some


def brings_visitors(crawler: Crawler) -> bool:
    return crawler.purpose in VISITOR_PURPOSES


def is_major(crawler: Crawler) -> bool:
    """Googlebot, Bingbot and `*`, whichever crawlers the settings call critical."""
    return crawler.name in CRITICAL_CRAWLERS


def roll_call(crawlers: Sequence[Crawler]) -> str:
    """Of crawlers in their rank. One that brings visitors is never a mere number."""
    named = [each for each in crawlers if each.name != STAR]
    needed = len([each for each in named if each.critical or each.purpose in VISITOR_PURPOSES])
    shown = needed or 2
    if needed > _MOST_NAMED:
        shown = len([each for each in named if each.critical or each.name in CRITICAL_CRAWLERS])
        shown = min(shown or _MOST_NAMED, _MOST_NAMED)
    names = [visible(shorten(each.name, 40)) for each in named[: shown + 1]]
    if needed > _MOST_NAMED or len(named) < len(crawlers):
        names[shown:] = ["other crawlers"]
    elif (rest := len(named) - shown) > 1:
        ai = all(each.purpose in AI_PURPOSES for each in named[needed:])
        names[shown:] = [plural(rest, "other " * (not (needed and ai)) + "AI " * ai + "crawler")]
    return listing(names, _MOST_NAMED + 1)


def crawlers_of(findings: Iterable[Finding]) -> list[Crawler]:
    """Each once, the most missed first."""
    found: dict[str, Crawler] = {}
    for finding in findings:
        for crawler in _by_harm(_names(finding)):
            found.setdefault(crawler.name, crawler)
    return sorted(found.values(), key=attrgetter("harm"))


def _names(finding: Finding) -> _Names:
    """A finding carries the purposes that the catalogue lacks."""
    return finding.crawlers, tuple(finding.details.get("purposes", {}).items())


@remembered(64, lambda names: len(names[0]) <= 200 and len("".join(names[0])) <= 4000)
def _by_harm(names: _Names) -> Sequence[Crawler]:
    purposes, shipped = dict(names[1]), catalogue()
    crawlers = (
        (name not in purposes and shipped.get(name))
        or Crawler(name, "", Purpose(purposes.get(name, "other")))
        for name in names[0]
    )
    return sorted(crawlers, key=attrgetter("harm"))


def own_purposes(crawlers: Iterable[Crawler]) -> dict[str, str]:
    """Those that come from the settings, or from a family's name such as Yandex."""
    shipped, other = _shipped_purposes(), Purpose.OTHER
    return {
        each.name: each.purpose.value
        for each in crawlers
        if each.purpose is not shipped.get(each.name, other)
    }


@cache
def _shipped_purposes() -> dict[str, Purpose]:
    return {each.name: each.purpose for each in catalogue()}


def finding_rank(finding: Finding) -> tuple[int, int, float, int]:
    """Within a severity: a fault of the whole file, then lost visitors, then the rest, then AI crawlers."""
    kind, first = KINDS[finding.kind], next(iter(_by_harm(_names(finding))), None)
    if finding.details.get("case") == "looks_hacked":
        tier = -1  # whatever else has changed may be the intruder's work
    elif finding.kind in ("rule_broken", "stance_broken"):
        tier = 0 if finding.kind == "rule_broken" else 2
    elif first and not (is_major(first) or brings_visitors(first)):
        tier = 3
    elif kind.blocks or finding.kind == "group_shadowed":
        tier = 1 if first and not is_major(first) else 0
    else:
        tier = 0 if ORDER[finding.kind] < ORDER["site_blocked"] else 2
    purpose = first.harm[1] if first and not is_major(first) else -1
    order: float = ORDER[finding.kind]
    if finding.kind == "sitemap_blocked" and not _ABOUT_SITEMAPS.search(
        finding.details.get("new_rule") or "xml"
    ):
        order = ORDER["paths_blocked"] + 0.5  # a rule such as /s takes more than the sitemap
    elif finding.kind == "group_shadowed":
        order = ORDER["paths_blocked"] - 0.5  # what the new group blocks was meant, and what it frees was not
    return -finding.severity.rank, tier, order, purpose


def ranked(findings: Sequence[Finding]) -> list[Finding]:
    return sorted(findings, key=finding_rank) if findings[1:] else list(findings)


def findings_of(problems: Iterable[Problem]) -> list[Finding]:
    """The worst first. Each names only these problems' crawlers, though it may have been found for more."""
    sharing: dict[tuple[str, str], tuple[Finding, set[str]]] = {}
    for each in problems:
        sharing.setdefault((each.finding.kind, each.finding.message), (each.finding, set()))[1].add(
            each.key.crawler
        )
    return ranked([_for_crawlers(*each) for each in sharing.values()])


def _for_crawlers(finding: Finding, names: set[str]) -> Finding:
    own = tuple(name for name in finding.crawlers if name in names)
    whole_site = finding.kind in ("site_blocked", "site_unblocked")
    return replace(finding, crawlers=own) if whole_site and 0 < len(own) < len(finding.crawlers) else finding
