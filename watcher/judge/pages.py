"""What a deep check has seen of a site's pages or sitemaps.

A problem's subject is a path or a sitemap's address.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from enum import StrEnum

from watcher.model.alerts import OpenAlert
from watcher.model.comparison import Expect
from watcher.model.problems import Problem, ProblemKey
from watcher.model.sites import Site
from watcher.text import legible

NOINDEX = "page_noindex"
UNREACHABLE = "page_unreachable"
REFUSED = "crawler_refused"
SITEMAP = "sitemap_broken"
ROBOTS_PATH = "/robots.txt"

CLOSED = "the site is expected to be closed"
FORBIDDEN = "its robots.txt tells watcher not to look there"
UNLISTED = "its robots.txt no longer lists that sitemap"


class Part(StrEnum):
    """Each has its own turn, so that a slow sitemap holds up no noindex."""

    PAGES = "pages"
    SITEMAPS = "sitemaps"

    @property
    def kinds(self) -> tuple[str, ...]:
        return (NOINDEX, UNREACHABLE, REFUSED) if self == Part.PAGES else (SITEMAP,)


@dataclass
class Seen:
    """A problem that is in none of these stays as it was."""

    certain: list[Problem] = field(default_factory=list)
    suspected: list[Problem] = field(default_factory=list)  # until they are seen twice in a row
    cleared: set[ProblemKey] = field(default_factory=set)
    excused: dict[ProblemKey, str] = field(
        default_factory=dict
    )  # not mended, but no longer in question, and why


def key(kind: str, subject: str, crawler: str = "") -> ProblemKey:
    return ProblemKey(kind, crawler, subject)


def open_problems(conditions: Sequence[OpenAlert], part: Part) -> dict[ProblemKey, Problem]:
    return {each.key: each for one in conditions for each in one.problems if each.key.kind in part.kinds}


def is_changed_sitemap(problem: Problem) -> bool:
    """It can be read, so its owner may have meant what it says."""
    return problem.finding.details.get("fault") in ("shrunk", "moved")


def dead_sitemaps(conditions: Sequence[OpenAlert]) -> frozenset[str]:
    problems = open_problems(conditions, Part.SITEMAPS).values()
    return frozenset(each.finding.details["sitemap"] for each in problems if not is_changed_sitemap(each))


def excuse_for(problem: Problem, site: Site, sitemaps: Collection[str] | None) -> str | None:
    """Why a problem no longer counts, after what the user changed. `sitemaps` are those listed, if known."""
    kind, crawler, subject = problem.key
    if not site.deep:
        return "deep checks were turned off"
    if site.expect == Expect.ANY:
        return "nothing is expected of the site any more"
    if site.expect == Expect.CLOSED and (kind == NOINDEX or problem.finding.details.get("refused")):
        return CLOSED
    if kind == SITEMAP:
        return UNLISTED if sitemaps is not None and subject not in sitemaps else None
    if problem.finding.details.get("probed") and crawler not in site.probe_as:
        return f"the site is no longer asked as {crawler}"
    if subject not in ("/", *site.key_urls) and (kind, subject) != (REFUSED, ROBOTS_PATH):
        return f"{legible(subject)} is no longer a key URL"
    return None
