"""The one sentence that says what the site did, and the clause that says what follows from it.

Each title begins with the site's name. A kind's templates may name any of its finding's details too.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from watcher.model.comparison import Finding, Severity, worst
from watcher.model.kinds import kind_of_finding
from watcher.robots.crawlers import Crawler
from watcher.robots.harm import crawlers_of, finding_rank
from watcher.robots.parser import STAR
from watcher.text import legible, plural, shorten
from watcher.wording import audiences

# Details that titles name, and that programs read in their wire form.
_ADDRESSES = ("page", "replaced_by", "pattern")
_HOME = "its home page"


def lead(findings: Sequence[Finding]) -> Finding:
    return min(findings, key=finding_rank) if findings[1:] else findings[0]


def news(site: str, findings: Sequence[Finding]) -> str:
    return state(site, findings, "now")


def state(site: str, findings: Sequence[Finding], adverb: str = "") -> str:
    """For what is wrong without having just changed. The adverb is "now", "still" or none."""
    # A line that does nothing is often why there is another routine finding.
    idle = [each for each in findings if each.kind == "idle_line" and worst(findings) == Severity.INFO]
    findings = _flapping(findings) or idle or findings
    words = _Words(site, findings, lead(findings), adverb)
    return words.filled(kind_of_finding(words.first).title)


def recovery(site: str, findings: Sequence[Finding]) -> str:
    words = _Words(site, findings, lead(findings))
    return words.filled(kind_of_finding(words.first).recovery)


def consequence(findings: Sequence[Finding]) -> str | None:
    """What follows for the owner from their title, as a clause to come after "so"."""
    findings = _flapping(findings) or findings
    first = lead(findings)
    words = _Words("", findings, first)
    return (first.needs_person and words.filled(kind_of_finding(first).consequence)) or None


def _flapping(findings: Sequence[Finding]) -> list[Finding]:
    """It leads whatever the live version does, which the next check may not find."""
    return [each for each in findings if each.kind == "flapping"]


def _just_now(finding: Finding) -> str:
    if (wrong := finding.details.get("wrong_now")) is None or finding.routine:
        return ""
    if finding.crawlers:
        return " (just now it is blocked)" if wrong else " (just now it is open)"
    return " (just now it has a problem)" if wrong else " (just now it is well)"


@dataclass(slots=True)
class _Words:
    """What templates name. Each is worked out only if it is asked for."""

    site: str
    findings: Sequence[Finding]
    first: Finding
    adverb: str = ""

    def filled(self, template: str) -> str:
        return template.format_map(self).replace(" ()", "")

    def __getitem__(self, name: str) -> str:
        first, details = self.first, self.first.details
        match name:
            case "site":
                return self.site
            case "now" | "still":
                return f"{self.adverb} " if self.adverb and name in ("now", self.adverb) else ""
            case "just_now":
                return _just_now(first)
            case "crawlers":
                return audiences.names(self._crawlers())
            case "example":
                sections = {each.details.get("reach") for each in self._peers()}
                example = self._example()
                return (
                    _HOME if example == _HOME else _reach(first, len(sections)) or f"URLs such as {example}"
                )
            case "key_url":
                more = len(self._examples()) - 1
                return details.get("pages") or self._example() + f" and {plural(more, 'other key URL')}" * (
                    more > 0
                )
            case "pages_or_page":
                many = self._examples()[1:] or first.kind == "paths_blocked" or "pages" in details
                return "those pages" if many else "that page"
            case "loss" if self._examples() == ["/robots.txt"] and not details.get("whole_site"):
                return ""
            case "site_loss" | "page_loss" | "loss":
                whole = name == "site_loss" or details.get("whole_site")
                return audiences.loss(self._affected(), "it" if whole else self["pages_or_page"])
            case "gain":
                return audiences.gain(self._affected())
            case "and_sitemap":
                lost = any(each.kind == "sitemap_removed" and each.needs_person for each in self.findings)
                return " and its sitemap" * lost
        return _word(legible(details[name]) if name in _ADDRESSES and name in details else details.get(name))

    def _of_kind(self) -> list[Finding]:
        """What is said of a path must hold for every crawler named, while a site is closed to each alike."""
        return [
            each
            for each in self.findings
            if kind_of_finding(each) is kind_of_finding(self.first)
            and (
                each.examples[:1] == self.first.examples[:1]
                or each.kind in ("site_blocked", "site_unblocked")
            )
        ]

    def _crawlers(self) -> list[Crawler]:
        return crawlers_of(each for each in self._of_kind() if each.severity == self.first.severity)

    def _affected(self) -> list[Crawler]:
        """`*` alone says nothing of who is lost, which the lesser findings do."""
        return crawlers_of(self._of_kind()) if self.first.crawlers == (STAR,) else self._crawlers()

    def _peers(self) -> list[Finding]:
        return [
            each
            for each in self.findings
            if (each.kind, each.severity) == (self.first.kind, self.first.severity)
        ]

    def _examples(self) -> list[str]:
        return list(
            dict.fromkeys(example for each in (self.first, *self._peers()) for example in each.examples)
        )

    def _example(self) -> str:
        examples = self._examples()
        return (
            "some pages"
            if not examples
            else _HOME
            if examples[0] == "/"
            else shorten(legible(examples[0]), 50)
        )


def _reach(finding: Finding, sections: int) -> str | None:
    reach = finding.details.get("reach")
    return f"{reach} and other pages" if reach and max(finding.details["count"], sections) > 1 else reach


def _word(detail: object) -> str:
    if isinstance(detail, int | float):
        return f"{detail:,.13g}"
    # A title has its detail in brackets already.
    return shorten(re.sub(r" \(([^()]*)\)$", r", \1", detail), 70) if isinstance(detail, str) else ""
