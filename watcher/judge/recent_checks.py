"""What a site's last few checks leave behind for the next. A site at rest has no memory at all."""

from dataclasses import asdict, dataclass
from datetime import datetime
from typing import Any, NamedTuple, Self

from watcher.model.comparison import Severity
from watcher.model.fetched import Cause, Outcome

WINDOW = 10  # checks

_MOMENTS = ("since", "alike_since")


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
    alike_since: datetime | None = None  # when the first of these came, if that was not `since`


class Switch(NamedTuple):
    """A change of meaning. A meaning goes by the number of the first version that had it lately."""

    old: int
    new: int
    severity: Severity  # of the worst problem on either side
    blocked: tuple[str, ...] = ()  # the critical crawlers that either side keeps from the whole site
    age: int = 0  # in checks


class RecentChecks(NamedTuple):
    results: str = ""  # of the last checks, oldest first: x for a failure, . for a success
    failure: Failure | None = None  # only while the last check failed
    switches: tuple[Switch, ...] = ()
    flapping: tuple[int, ...] = ()  # the meanings that we keep quiet about

    def to_dict(self) -> dict[str, Any]:
        failure = asdict(self.failure) if self.failure else {}
        for name in _MOMENTS if failure else ():
            failure[name] = failure[name] and failure[name].isoformat()
        switches = [each._asdict() for each in self.switches]
        data = {"results": self.results, "failure": failure, "switches": switches, "flapping": self.flapping}
        return {key: value for key, value in data.items() if value}

    @classmethod
    def from_dict(cls, data: dict[str, Any] | None) -> Self:
        data = data or {}
        return cls(
            data.get("results", ""),
            _failure(data["failure"]) if "failure" in data else None,
            tuple(
                Switch(
                    **each
                    | {"severity": Severity(each["severity"]), "blocked": tuple(each.get("blocked", ()))}
                )
                for each in data.get("switches", ())
            ),
            tuple(data.get("flapping", ())),
        )


def _failure(data: dict[str, Any]) -> Failure:
    typed: dict[str, Any] = {
        "outcome": Outcome(data["outcome"]),
        "cause": data["cause"] and Cause(data["cause"]),
        **{name: data[name] and datetime.fromisoformat(data[name]) for name in _MOMENTS},
    }
    return Failure(**data | typed)
