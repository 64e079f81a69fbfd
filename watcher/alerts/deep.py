"""What one deep check leads to.

A problem's key is `kind:crawler:subject`. The subject is a path or a sitemap's address, and the crawler
is empty where the problem is the same for all.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from enum import StrEnum

from watcher.alerts import titles
from watcher.alerts.conditions import ProblemUpdate, findings_of, is_changed_sitemap, kind_of, reconcile
from watcher.model.alerts import Condition, Decision
from watcher.model.comparison import Expect, Problem, worst
from watcher.model.events import EventType
from watcher.model.notes import Note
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
    cleared: set[str] = field(default_factory=set)
    excused: dict[str, str] = field(default_factory=dict)  # not mended, but no longer in question, and why


def key(kind: str, subject: str, crawler: str = "") -> str:
    return f"{kind}:{crawler}:{subject}"


def open_problems(conditions: Sequence[Condition], part: Part) -> dict[str, Problem]:
    return {each.key: each for one in conditions for each in one.problems if kind_of(each) in part.kinds}


def dead_sitemaps(conditions: Sequence[Condition]) -> frozenset[str]:
    problems = open_problems(conditions, Part.SITEMAPS).values()
    return frozenset(each.finding.details["sitemap"] for each in problems if not is_changed_sitemap(each))


def decide(
    site: str,
    part: Part,
    conditions: Sequence[Condition],
    seen: Seen,
    suspects: Mapping[str, datetime],
    now: datetime,
) -> tuple[list[Decision], dict[str, datetime]]:
    """The decisions, and the failures that now await their second sighting, each with its first."""
    decisions, conditions = _excuse(site, conditions, seen.excused, now)
    known = open_problems(conditions, part)
    confirmed = [each for each in seen.suspected if each.key in known or each.key in suspects]
    present = {name: each for name, each in known.items() if name not in seen.cleared}
    present |= {each.key: each for each in (*seen.certain, *confirmed)}
    since = min((suspects[name] for name in present if name in suspects), default=None)
    update = ProblemUpdate(site, part.kinds, list(present.values()), since=since)
    waiting = {each.key: now for each in seen.suspected if each.key not in present}
    return decisions + reconcile(conditions, update, now), waiting


def approve_sitemaps(
    site: str, conditions: Sequence[Condition], *, note: Note | None, now: datetime
) -> tuple[list[Decision], list[str]]:
    """Accepts each sitemap that has shrunk, or whose URLs have moved. Also gives their addresses."""
    changed = [each for one in conditions for each in one.problems if is_changed_sitemap(each)]
    shrunk = all(each.finding.details["fault"] == "shrunk" for each in changed)
    reason = f"the sitemap's {'smaller size' if shrunk else 'new host'} was approved"
    decisions, _ = _excuse(site, conditions, {each.key: reason for each in changed}, now)
    return [replace(each, approved=True, note=note) for each in decisions], [
        each.finding.details["url"] for each in changed
    ]


def excuse_for(problem: Problem, site: Site, sitemaps: Collection[str] | None) -> str | None:
    """Why a problem no longer counts, after what the user changed. `sitemaps` are those listed, if known."""
    kind, crawler, subject = problem.key.split(":", 2)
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


def _excuse(
    site: str, conditions: Sequence[Condition], excused: Mapping[str, str], now: datetime
) -> tuple[list[Decision], list[Condition]]:
    """The usual recovery would claim that something was mended."""
    decisions, remaining = [], []
    for condition in conditions:
        left = tuple(each for each in condition.problems if each.key not in excused)
        reason = next((excused[each.key] for each in condition.problems if each.key in excused), None)
        if reason and left:
            findings = findings_of(left)
            title = titles.state(site, findings, "still")
            condition = replace(condition, problems=left, severity=worst(findings), title=title)
            decisions.append(Decision(None, condition.id, left, condition.severity, title, condition.since))
        elif reason:
            title, was = f"{site}: the alert ends because {reason}", f"The alert was: {condition.title}."
            decisions.append(
                Decision(
                    EventType.RESOLVED,
                    condition.id,
                    (),
                    condition.severity,
                    title,
                    condition.since,
                    (),
                    (was,),
                )
            )
        if left:
            remaining.append(condition)
    return decisions, remaining
