"""A site's past: the versions of its file, and the spans of time in which each was served."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any, Literal, NamedTuple, Self

from watcher.model.comparison import Rated, Severity
from watcher.model.fetched import Fetched, Outcome
from watcher.model.notes import AGENCY, UNKNOWN_CLIENT, Author, Note
from watcher.model.problems import ProblemKey
from watcher.model.sites import Scope

OWN_SOURCE = "watcher"
GAP = "unobserved"
BLOCK_APPROVED_FOR = timedelta(days=7)  # unless another time is given
AWAITED_FOR = timedelta(days=30)  # then an approved file that was never released is no longer awaited


@dataclass(frozen=True, slots=True)
class Version(Rated):
    """What a site served. A missing file is a version too, with an empty body."""

    number: int  # 0 until it is stored
    first_seen: datetime
    outcome: Outcome  # OK or MISSING
    body: bytes = b""
    http_status: int | None = None
    url: str | None = None  # where the last redirect led; None when an import does not say
    redirects: tuple[str, ...] = ()
    headers: tuple[tuple[str, str], ...] = ()
    truncated: bool = False
    severity: Severity = Severity.NONE  # of the change from the version before it
    summary: str | None = None  # that change's first finding
    source: str = OWN_SOURCE
    ignored_text: bool = False  # it is missing by its status, though the reply held a robots.txt
    whole_size: int | None = None  # only while `body` is cut short for a comparison; never stored

    @classmethod
    def of(cls, fetched: Fetched, number: int, at: datetime) -> Self:
        reply = (fetched.http_status, fetched.url, fetched.redirects, fetched.headers, fetched.truncated)
        return cls(number, at, fetched.outcome, fetched.body, *reply, ignored_text=fetched.ignored_text)


class Approval(NamedTuple):
    at: datetime
    note: str | None
    version: int | None  # None while the approved file is awaited
    body: bytes | None = None  # of that file
    author: Author = AGENCY
    lasts_seconds: int | None = None  # as it was asked for
    until: datetime | None = None  # when the first of the problems that it took is open again
    partial: bool = False  # it left problems of the file open; an awaited one will leave the critical ones

    @property
    def signed_note(self) -> Note | None:
        return Note(self.note, self.author) if self.note else None

    def seen_in(self, scope: Scope) -> "Approval":
        return self if self.author.is_known_in(scope) else self._replace(note=None, author=UNKNOWN_CLIENT)

    @property
    def awaited_until(self) -> datetime | None:
        return self.at + AWAITED_FOR if self.version is None else None


@dataclass(frozen=True, slots=True)
class Span(Rated):
    """A run of checks with one result: a version, an outage, or a gap in which nobody looked."""

    first_seen: datetime
    last_seen: datetime
    outcome: str  # an Outcome, or GAP
    checks: int = 0
    grace_seconds: int = 0  # how long after `last_seen` the result is taken to hold
    version: int | None = None
    http_status: int | None = None
    sha256: str | None = None
    size: int | None = None
    severity: Severity = Severity.NONE
    detail: str | None = None  # an outage's cause, or the summary of a change
    source: str | None = None
    approvals: tuple[Approval, ...] = ()  # only in a timeline


class VersionMark(NamedTuple):
    """A version without the weight of its body."""

    number: int
    first_seen: datetime
    last_seen: datetime
    body_id: int | None  # None for a missing file


@dataclass(frozen=True, slots=True)
class ChangeSummary(Rated):
    """A version that changed something for some crawler."""

    site: str
    version: int
    first_seen: datetime
    severity: Severity
    summary: str
    history_ends: datetime | None  # only if its site was imported and never watched
    settled: Literal["approved", "repair"] | None = None  # why it is no cause for worry, however grave


class Accepted(NamedTuple):
    """A problem that is approved. That ends with the problem, so the next one is news again."""

    key: ProblemKey
    until: datetime | None = None
    is_loss: bool = False
    limit: int | None = None  # at this many blocked pages or files, it is more than was approved


class GoodVersions(NamedTuple):
    """What a site's live file is judged against: two versions by number, and the exceptions."""

    first: int  # the baseline, or the latest approved: routine changes add up against it
    last: int  # the latest that had no problems
    accepted: tuple[Accepted, ...] = ()
    crawlers: tuple[str, ...] = ()  # that the catalogue had for its stance and rules when it was last judged

    def to_dict(self) -> dict[str, Any]:
        accepted = [
            [*each.key, each.until and each.until.isoformat(), each.is_loss, each.limit]
            for each in self.accepted
        ]
        more = {"accepted": accepted, "crawlers": list(self.crawlers)}
        return {"first": self.first, "last": self.last} | {name: each for name, each in more.items() if each}

    @classmethod
    def from_dict(cls, data: dict[str, Any]) -> Self:
        accepted = (
            Accepted(ProblemKey(kind, crawler, subject), until and datetime.fromisoformat(until), *rest)
            for kind, crawler, subject, until, *rest in data.get("accepted", ())
        )
        return cls(data["first"], data["last"], tuple(accepted), tuple(data.get("crawlers", ())))
