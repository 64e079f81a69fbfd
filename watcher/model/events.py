"""What channels are given to send, and what they say of the attempt."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime, tzinfo
from enum import StrEnum
from typing import Any, NamedTuple, Self

from watcher.model.comparison import Expect, Finding, Rated, Severity
from watcher.model.fix import Fix
from watcher.model.notes import Note
from watcher.times import iso_or_none


class EventType(StrEnum):
    RAISED = "alert.raised"
    UPDATED = "alert.updated"
    REMINDER = "alert.reminder"
    RESOLVED = "alert.resolved"
    ACKNOWLEDGED = "alert.acknowledged"  # only people are sent it; everywhere else it is an activity
    TEST = "test"


class ApprovalTerms(NamedTuple):
    at: datetime
    until: datetime | None
    partial: bool


@dataclass(frozen=True, slots=True)
class Event(Rated):
    """One moment in the life of an alert."""

    uuid: str  # stable across retries
    type: EventType
    at: datetime
    alert_id: int | None  # None for a test
    site: str | None  # None when it is about the monitor itself
    severity: Severity
    title: str  # a whole sentence that names the site: "example.com now blocks Googlebot and Bingbot"
    findings: tuple[Finding, ...] = ()
    notes: tuple[str, ...] = ()  # further sentences, such as mistakes that the change introduced
    old_version: int | None = None
    new_version: int | None = None
    last_well_at: datetime | None = None
    duration_seconds: int | None = None  # how long the condition has lasted
    resolves: tuple[int, ...] = ()  # alerts that this one ends, in place of a recovery of their own
    command: str | None = None  # to look further
    url: str | None = None  # the alert's page on the dashboard
    approved: bool = False  # it comes of an approval
    fix: Fix | None = None  # for all the problems of the site's file, if this alert holds any of them
    consequence: str | None = None  # a clause that follows from the title
    reply: str | None = None  # a sentence on what the server answered
    expect: Expect = Expect.OPEN  # of the site
    gist: str = ""  # the title without its site and its times, so equal where the same thing happened
    # `for_reader` adds these to `notes`, for those whom they concern.
    note: Note | None = None  # of the approval; an acknowledgement has one even without a text
    also_for: tuple[str, ...] = ()  # other forms of the site's name that redirect to its file
    approvable: bool = False
    terms: ApprovalTerms | None = None  # as moments, since each reader has their own time
    operator_notes: tuple[str, ...] = ()  # of use only to someone who can run commands
    author_address: str | None = None  # of whoever acknowledged, who need not be told

    def data(self) -> dict[str, Any]:
        """The webhook's `data`."""
        return {
            "id": self.alert_id,
            "site": self.site,
            "severity": self.severity.value,
            "title": self.title,
            "findings": [finding.to_dict() for finding in self.findings],
            "notes": list(self.notes),
            "old_version": self.old_version,
            "new_version": self.new_version,
            "last_well_at": iso_or_none(self.last_well_at),
            "duration_seconds": self.duration_seconds,
            "resolves": list(self.resolves),
            "command": self.command,
            "url": self.url,
            "routine": self.routine,
            "approved": self.approved,
            "fix": self.fix and self.fix.to_dict(),
            "consequence": self.consequence,
            "reply": self.reply,
            "expect": self.expect.value,
        }


class SummaryCard(NamedTuple):
    """The whole of a summary in short, or one of its sites."""

    tone: str
    title: str
    parts: Sequence[tuple[str, Sequence[str]]]  # each a heading and its paragraphs
    figures: Sequence[tuple[str, str]]


@dataclass(frozen=True, slots=True)
class SummaryMessage:
    """As it waits in the queue, so that every attempt sends the same. It has what its channel needs."""

    subject: str = ""
    heading: str = ""
    cards: Sequence[SummaryCard] = ()
    url: str | None = None
    sender: str | None = None  # the agency
    file_name: str = ""
    page: str = ""  # attached to a mail
    body: Mapping[str, Any] | None = None  # a webhook's

    @classmethod
    def from_dict(cls, data: Mapping[str, Any]) -> Self:
        return cls(**{**data, "cards": [SummaryCard(*each) for each in data["cards"]]})


@dataclass(frozen=True, slots=True)
class Message:
    """What goes out in one attempt. A webhook's message holds one event; a person's may hold many."""

    id: str  # a UUID, stable across retries
    events: tuple[Event, ...]  # oldest first
    digest: bool = False
    accepted: tuple[str, ...] = ()  # email recipients who took it in an earlier attempt
    # By alert, the ids of this channel's earlier messages about it and those it replaces, oldest first.
    earlier: Mapping[int, Sequence[str]] = field(default_factory=dict)
    zone: tzinfo = UTC  # in which its readers live
    summary: SummaryMessage | None = None  # in place of events
    for_client: bool = False  # its readers cannot run commands


class Attempt(NamedTuple):
    error: str | None = None  # None when it was sent; never holds a secret or a channel's address
    permanent: bool = False
    retry_after: float | None = None
    accepted: tuple[str, ...] = ()  # email recipients who have it now, earlier attempts included
    rejected: bool = False  # the receiver was reached, and may object to what this one message says
