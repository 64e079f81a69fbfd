"""What a change means: findings, edits and their severity."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import TYPE_CHECKING, Any, Self

REPAIR = "repair"  # the detail that marks a finding as part of mending a problem


class Severity(StrEnum):
    """Equal to its name as a string, but ordered by gravity."""

    NONE = "none"
    INFO = "info"
    WARNING = "warning"
    CRITICAL = "critical"

    @property
    def rank(self) -> int:
        return _RANKS[self]

    def __lt__(self, other: str) -> bool:
        return _RANKS[self] < _RANKS[other]

    def __le__(self, other: str) -> bool:
        return _RANKS[self] <= _RANKS[other]

    def __gt__(self, other: str) -> bool:
        return _RANKS[self] > _RANKS[other]

    def __ge__(self, other: str) -> bool:
        return _RANKS[self] >= _RANKS[other]


_RANKS: dict[str, int] = {severity: rank for rank, severity in enumerate(Severity)}


class Rated:
    """There is one scale: what is `info` needs no person, and whatever is graver does."""

    __slots__ = ()

    if TYPE_CHECKING:

        @property
        def severity(self) -> Severity: ...

    @property
    def routine(self) -> bool:
        return self.severity == Severity.INFO


def rating(rated: Rated) -> str:
    """The word that people are shown for a finding, a change or an event."""
    return "routine" if rated.routine else rated.severity.value


class Expect(StrEnum):
    """What a site should be to the critical crawlers."""

    OPEN = "open"
    CLOSED = "closed"
    ANY = "any"


@dataclass(frozen=True, slots=True)
class Finding(Rated):
    kind: str
    severity: Severity
    message: str
    crawlers: tuple[str, ...] = ()
    examples: tuple[str, ...] = ()
    old_line: int | None = None
    new_line: int | None = None
    # JSON values only. `old_rule` and `new_rule` hold the text of the deciding lines.
    details: Mapping[str, Any] = field(default_factory=dict)
    why_routine: str | None = None  # a clause
    # Not stored: its separate harms, each as a crawler and a subject, and by subject a finding of that alone.
    harms: tuple[tuple[str, str], ...] = field(default=(), compare=False, repr=False)
    parts: Mapping[str, "Finding"] = field(default_factory=dict, compare=False, repr=False)

    @property
    def needs_person(self) -> bool:
        return self.severity >= Severity.WARNING

    @property
    def explained(self) -> str:
        """The message, and why it is routine."""
        if not self.why_routine:
            return self.message
        return f"{self.message.removesuffix('.')}. This is routine: {self.why_routine}"

    def as_stored(self) -> Self:
        return replace(self, harms=(), parts={}) if self.harms or self.parts else self

    def as_routine(self, reason: str | None) -> Self:
        return replace(self, severity=Severity.INFO, why_routine=reason)

    def to_dict(self) -> dict[str, Any]:
        return {
            "kind": self.kind,
            "severity": self.severity.value,
            "routine": self.routine,
            "why_routine": self.why_routine,
            "message": self.message,
            "crawlers": list(self.crawlers),
            "examples": list(self.examples),
            "old_line": self.old_line,
            "new_line": self.new_line,
            "details": dict(self.details),
        }

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> Self:
        return cls(
            data["kind"],
            Severity(data["severity"]),
            data["message"],
            tuple(data["crawlers"]),
            tuple(data["examples"]),
            data["old_line"],
            data["new_line"],
            data["details"],
            data.get("why_routine"),
        )


def all_routine(findings: Iterable[Finding], reason: str) -> tuple[Finding, ...]:
    """Those that are routine already keep their own reason."""
    return tuple(each.as_routine(reason) if each.needs_person else each for each in findings)


def worst(findings: Iterable[Finding]) -> Severity:
    return max((finding.severity for finding in findings), default=Severity.NONE)


@dataclass(frozen=True, slots=True)
class Edit:
    """One line that was `added` (numbered in the new file) or `removed` (numbered in the old)."""

    op: str
    agents: tuple[str, ...]
    field: str
    value: str
    line: int

    def to_dict(self) -> dict[str, Any]:
        return {
            "op": self.op,
            "agents": list(self.agents),
            "field": self.field,
            "value": self.value,
            "line": self.line,
        }


@dataclass(frozen=True, slots=True)
class Comparison(Rated):
    findings: tuple[Finding, ...] = ()  # worst first
    edits: tuple[Edit, ...] = ()

    @property
    def severity(self) -> Severity:
        return worst(self.findings)

    def to_dict(self) -> dict[str, Any]:
        return {
            "severity": self.severity.value,
            "routine": self.routine,
            "findings": [finding.to_dict() for finding in self.findings],
            "edits": [edit.to_dict() for edit in self.edits],
        }
