"""A site while it is being checked, and what the check came to."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from enum import IntEnum
from typing import Any, NamedTuple

from watcher.model.comparison import Finding, Rated, Severity, worst
from watcher.model.events import Event
from watcher.model.fetched import Outcome


class Lane(IntEnum):
    """Sites that failed last time share a part of the workers, those awaiting confirmation first."""

    HEALTHY = 0
    FAILED_ONCE = 1
    FAILING = 2


class LeasedSite(NamedTuple):
    """All that a check needs to know of its site, as plain as the database gives it: this is the hot path."""

    id: int
    origin: str
    revision: int
    state: str
    lane: int
    every_seconds: int | None
    expect: str
    key_urls: list[str] | None
    trusted_address: bool
    deep: bool | None
    probe_as: list[str] | None
    strict: bool
    routine: list[str] | None
    ai: str
    rules: list[str] | None
    good: dict[str, Any] | None
    condition: str | None
    needs_baseline: bool
    waits_from: int | None
    judged_by: str | None
    memory: dict[str, Any] | None
    last_well_at: datetime | None
    fetched_in_full_at: datetime | None
    etag: str | None
    last_modified: str | None
    validated_url: str | None
    address: str | None
    # The present version, if there is one.
    version_id: int | None
    version: int | None
    version_outcome: str | None
    version_ignored_text: bool | None
    version_url: str | None
    version_redirects: list[str] | None
    sha256: bytes | None
    # The last span, if there is one.
    span_id: int | None
    span_outcome: str | None
    span_status: int | None
    span_last_seen: datetime | None
    span_grace_seconds: int | None

    @property
    def is_new(self) -> bool:
        """It has served no file since it was added."""
        return self.needs_baseline and self.waits_from is None

    @property
    def judged_version(self) -> int | None:
        return self.waits_from or self.version


@dataclass(frozen=True, slots=True)
class CheckResult(Rated):
    site_id: int
    site: str
    outcome: Outcome
    http_status: int | None
    version: int | None
    new_version: bool = False
    baseline: bool = False
    detail: str = ""  # why the fetch failed
    findings: tuple[Finding, ...] = ()  # of the change

    @property
    def severity(self) -> Severity:
        return worst(self.findings)


@dataclass(frozen=True, slots=True)
class PassRequest:
    site_ids: Sequence[int] | None = None  # None takes every watched site with one of the tags
    tags: tuple[str, ...] = ()
    due: bool = False
    deep: bool = False  # also the page checks that are not due
    adopt_settings: bool = False  # as the monitor's policy, in place of following it
    by_hand: bool = False  # so it shows no schedule
    own_deliveries: bool = False  # wait for no other site's: a person is waiting for the answer
    retries: bool = False  # the person waits for just those that have failed before


@dataclass
class PassResult:
    checked: dict[int, CheckResult] = field(default_factory=dict)  # by site id
    events: list[Event] = field(default_factory=list)
    sent: int = 0  # deliveries
    deep: dict[str, list[Finding]] = field(default_factory=dict)  # by origin, with failures seen only once
