"""What a site's last few checks leave behind for the next. A site at rest has no memory at all."""

from dataclasses import asdict, dataclass
from datetime import datetime
from typing import Any, Self

from watcher.model.fetched import Cause, Outcome
from watcher.model.report import Severity

WINDOW = 10  # checks


@dataclass(frozen=True, slots=True)
class Failure:
    """The latest failed fetch."""

    outcome: Outcome
    cause: Cause | None
    detail: str
    http_status: int | None
    answered: bool
    since: datetime  # when the run of failures began
    in_a_row: int = 1
    alike: int = 1  # how many of those, up to this one, had its outcome


@dataclass(frozen=True, slots=True)
class Switch:
    """A change of meaning. A meaning goes by the number of the first version that had it lately."""

    old: int
    new: int
    severity: Severity
    returned: bool  # to a meaning seen within the window
    age: int = 0  # in checks


@dataclass(frozen=True, slots=True)
class Memory:
    results: str = ""  # of the last checks, oldest first: x for a failure, . for a success
    failure: Failure | None = None  # only while the last check failed
    switches: tuple[Switch, ...] = ()
    flapping: tuple[int, ...] = ()  # the meanings that we keep quiet about

    def to_dict(self) -> dict[str, Any]:
        data = asdict(self)
        if self.failure:
            data["failure"]["since"] = self.failure.since.isoformat()
        return {key: value for key, value in data.items() if value}

    @classmethod
    def from_dict(cls, data: dict[str, Any] | None) -> Self:
        data = data or {}
        return cls(
            data.get("results", ""),
            _failure(data["failure"]) if "failure" in data else None,
            tuple(
                Switch(**each | {"severity": Severity(each["severity"])}) for each in data.get("switches", ())
            ),
            tuple(data.get("flapping", ())),
        )


def _failure(data: dict[str, Any]) -> Failure:
    typed: dict[str, Any] = {
        "outcome": Outcome(data["outcome"]),
        "cause": data["cause"] and Cause(data["cause"]),
        "since": datetime.fromisoformat(data["since"]),
    }
    return Failure(**data | typed)
