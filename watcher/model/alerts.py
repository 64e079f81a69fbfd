"""Open alerts, what is decided about them, and their way to the channels."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from typing import NamedTuple

from watcher.model.comparison import Finding, Severity
from watcher.model.events import Event
from watcher.model.history import Approval
from watcher.model.problems import Ending, Problem
from watcher.model.sites import Site


class OpenAlert(NamedTuple):
    """An alert that stays open while any of its problems lasts."""

    id: int
    problems: tuple[Problem, ...]
    severity: Severity
    title: str
    since: datetime
    from_start: bool = False  # it was so when the site was first seen
    acknowledged: bool = False

    def holds(self, kinds: Collection[str]) -> bool:
        return any(each.key.kind in kinds for each in self.problems)


class Headline(NamedTuple):
    """An open alert without the weight of its problems."""

    id: int
    severity: Severity
    title: str


def holds(conditions: Iterable[OpenAlert], kinds: Collection[str]) -> bool:
    return any(each.holds(kinds) for each in conditions)


class Routing(StrEnum):
    PENDING = "pending"  # no process with channels has seen it yet
    ROUTED = "routed"
    HELD = "held"  # until its site's mute ends
    MUTED = "muted"  # it was over before the mute was
    EXPIRED = "expired"  # it was over a day before a process with channels came

    @property
    def words(self) -> str:
        """Why an event has no delivery."""
        return {
            Routing.PENDING: "not sent yet",
            Routing.ROUTED: "no channel takes it",
            Routing.HELD: "held by a mute",
            Routing.MUTED: "muted",
            Routing.EXPIRED: "no channel was set up",
        }[self]


class DeliveryState(StrEnum):
    WAITING = "waiting"
    SENT = "sent"
    REFUSED = "refused"
    DISCARDED = "discarded"
    FOLDED = "folded"  # into the same alert of the site that this one redirects to


class Delivery(NamedTuple):
    """One event, or one summary, on its way to one channel."""

    id: int
    channel: str
    site_id: int | None
    event_at: datetime
    severity: Severity
    queued_at: datetime
    next_attempt_at: datetime
    state: DeliveryState = DeliveryState.WAITING
    digest: bool = False
    message_id: str | None = None  # set before the first attempt, and shared by a message's members
    attempts: int = 0
    error: str | None = None
    sent_at: datetime | None = None
    held: bool = False  # by quiet hours, since its last attempt

    def is_held_at(self, moment: datetime) -> bool:
        return self.held and self.state == DeliveryState.WAITING and self.next_attempt_at > moment


@dataclass(frozen=True, slots=True)
class EventRecord:
    """An event as users look it up, with how its alert and its deliveries stand now."""

    event: Event
    routing: Routing
    open: bool
    acknowledged_at: datetime | None
    deliveries: tuple[Delivery, ...]
    since: datetime  # when the alert's problems began
    note: str | None  # given with the acknowledgement
    alert_title: str  # as its alert stands now
    shared: bool = False  # its site is also watched for someone whom the caller does not speak for


@dataclass(frozen=True, slots=True)
class ApprovalResult:
    site: str
    approval: Approval  # without a version while its file is awaited
    took_effect: bool  # not while its file is awaited, nor for a version that is over
    taken: tuple[Finding, ...]  # the problems that it accepts
    ended: tuple[OpenAlert, ...]
    still_open: tuple[OpenAlert, ...]


@dataclass(frozen=True, slots=True)
class AlertCourse:
    """How an alert began and ended. One that only told of a change is not open, and has no ending."""

    id: int
    since: datetime
    open: bool
    ending: Ending | None = None
    ended_at: datetime | None = None
    replaced_by: int | None = None
    version: int | None = None  # that raised it
    note: str | None = None  # given with the acknowledgement

    @property
    def held_problems(self) -> bool:
        return self.open or self.ending is not None


class Mute(NamedTuple):
    """Of one site or one tag."""

    id: int
    site_id: int | None
    site: str | None
    tag: str | None
    until: datetime

    def covers(self, site: Site) -> bool:
        """For some of its recipients at least."""
        return self.site_id == site.id or self.tag in site.tags


class Muted:
    """What some mutes come to. A tag speaks for a whole site only together with the site's other tags."""

    def __init__(self, mutes: Collection[Mute]) -> None:
        self._site_ids = {each.site_id for each in mutes if each.site_id}
        self._tags = {each.tag for each in mutes if each.tag}

    def wholly(self, site: Site) -> bool:
        return site.id in self._site_ids or (bool(site.tags) and self._tags.issuperset(site.tags))

    def tags_of(self, site: Site) -> tuple[str, ...]:
        return tuple(tag for tag in site.tags if tag in self._tags)
