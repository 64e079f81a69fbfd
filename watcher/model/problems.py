"""What is wrong with a site, as opposed to a change: each problem, and how it began and ended."""

from collections.abc import Iterable
from datetime import datetime
from enum import StrEnum
from typing import NamedTuple

from watcher.model.comparison import Finding, Severity
from watcher.model.kinds import FILE_KINDS


class ProblemKey(NamedTuple):
    """Identifies a problem from one check to the next."""

    kind: str
    crawler: str = ""  # empty where it is the same for all
    subject: str = ""  # such as a section, a key URL, a sitemap or a channel

    def __str__(self) -> str:
        return f"{self.kind}:{self.crawler}:{self.subject}"


class Problem(NamedTuple):
    """Several may share one finding."""

    key: ProblemKey
    finding: Finding

    @property
    def is_of_file(self) -> bool:
        return self.key.kind in FILE_KINDS

    @property
    def is_loss(self) -> bool:
        """It shows only against a good version."""
        return "good_version" in self.finding.details

    @property
    def is_whole_block(self) -> bool:
        """The whole site is closed to a critical crawler. A key URL on it is blocked by the same finding."""
        return (self.finding.kind, self.finding.severity) == ("site_blocked", Severity.CRITICAL)


class Ending(StrEnum):
    MENDED = "mended"
    APPROVED = "approved"
    REPLACED = "replaced"  # by a graver problem, or by one that hides it
    SETTLED = "settled"  # the site has stopped switching
    EXCUSED = "excused"  # what is expected of the site has changed
    UNWATCHED = "unwatched"  # the site was removed


class ProblemRecord(NamedTuple):
    """A problem from its start to its end."""

    problem: Problem
    since: datetime
    version: int | None  # with which it began
    from_start: bool = False  # it was there when the site was first seen, so it may be older
    alert_id: int | None = None  # None for what was observed without an alert
    ended_at: datetime | None = None
    ending: Ending | None = None
    ended_by: int | None = None  # the version that was served then
    intended: bool = False  # it was approved


def problems_of(findings: Iterable[Finding]) -> tuple[Problem, ...]:
    """One for each separate harm."""
    found: dict[ProblemKey, Problem] = {}
    for finding in findings:
        for crawler, subject in (finding.harms or [("", "")]) if finding.needs_person else ():
            key = ProblemKey(finding.kind, crawler, subject)
            found.setdefault(key, Problem(key, finding.parts.get(subject, finding)))
    return tuple(found.values())
