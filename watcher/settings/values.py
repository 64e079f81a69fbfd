"""Settings as the rest of the program sees them, with their defaults."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from datetime import time, tzinfo
from pathlib import Path
from typing import Literal, NamedTuple, Self

from watcher.errors import InputError
from watcher.model.comparison import Severity
from watcher.model.policy import DEFAULT_POLICY, Policy
from watcher.settings.channel_types import CHANNEL_TYPES
from watcher.times import zone_of
from watcher.version import __version__

AGENT_NAME = "robots-watcher"

Security = Literal["starttls", "tls", "none"]
Digest = Literal["daily", "weekly"]
RoutineChanges = Literal["digest", "send", "none"]
SummaryPeriod = Literal["weekly", "monthly"]


@dataclass(frozen=True, slots=True)
class Watch:
    every: int = 900
    deep_every: int = 21_600  # the pace of page checks
    page_pause: float = 0.5  # between two requests of one
    timeout: float = 30
    concurrency: int = 200
    per_host: int = 2
    per_address: int = 16
    allow_private: bool = False
    user_agent: str = f"{AGENT_NAME}/{__version__} (robots.txt monitor)"
    deep: bool = True  # page checks, for the sites that have no choice of their own
    timezone: str = "UTC"
    send_at: str = "08:00"  # digests and summaries
    quiet_hours: tuple[str, ...] = ()  # from and until; not for webhooks
    # Each as an origin, a name and a value.
    headers: tuple[tuple[str, str, str], ...] = field(default=(), repr=False)


@dataclass(frozen=True, slots=True)
class Smtp:
    host: str
    sender: str  # `from` in the file; may carry a display name
    port: int = 587
    security: Security = "starttls"
    username: str | None = None
    password: str | None = field(default=None, repr=False)
    unusable: str | None = None  # why this process cannot send through it


@dataclass(frozen=True, slots=True)
class Channel:
    name: str
    type: str  # a key of CHANNEL_TYPES
    to: tuple[str, ...] = ()
    url: str = field(default="", repr=False)
    secret: str | None = field(default=None, repr=False)
    min_severity: Severity = Severity.WARNING
    tags: tuple[str, ...] | None = None  # None takes every site; () only those that name the channel
    digest: Digest | None = None
    routine: RoutineChanges | None = None
    summary: SummaryPeriod | None = None
    # Where the channel has none of its own, `Settings.hours` takes these from [watch].
    timezone: str | None = None
    send_at: str | None = None
    quiet_hours: tuple[str, ...] | None = None
    unusable: str | None = None  # why this process cannot send to it

    @property
    def for_people(self) -> bool:
        return CHANNEL_TYPES[self.type].for_people

    @property
    def is_pager(self) -> bool:
        """It opens an incident for each alert, and so takes them one by one."""
        return self.type == "apprise" and self.url.lower().startswith("pagerduty:")

    @property
    def for_client(self) -> bool:
        """Its readers see only some sites, so they are not the people who run watcher."""
        return self.for_people and self.tags is not None


@dataclass(frozen=True, slots=True)
class Heartbeat:
    url: str = field(repr=False)
    every: int = 60


@dataclass(frozen=True, slots=True)
class Web:
    token: str | None = field(default=None, repr=False)
    base_url: str | None = None
    proxy_signs_in: bool = False  # so whoever it lets through may be an admin


@dataclass(frozen=True, slots=True)
class Letterhead:
    """Under whose name summaries appear."""

    name: str | None = None
    logo: Path | None = None


class Hours(NamedTuple):
    """A channel's local time."""

    zone: tzinfo
    send_at: time
    quiet: tuple[time, ...]  # from and until, or empty


@dataclass(frozen=True, slots=True)
class Settings:
    watch: Watch = Watch()
    policy: Policy = DEFAULT_POLICY
    smtp: Smtp | None = None
    channels: Mapping[str, Channel] = field(default_factory=dict)
    heartbeat: Heartbeat | None = None
    web: Web = Web()
    letterhead: Letterhead = Letterhead()
    path: Path | None = None  # None when no file was read
    modified: int | None = field(default=None, compare=False)  # the file's time when it was read
    unset: Mapping[str, str] = field(default_factory=dict)  # by section, the error for a variable it lacks
    left_alone: frozenset[str] = frozenset()  # the origins whose headers this process lacks
    follows: str | None = None  # where the monitor's policy comes from, if it has replaced part of these

    def require(self, *sections: str) -> Self:
        """Fails if one of these sections, or without any, of all, names a variable that is not set."""
        for section, error in self.unset.items():
            if not sections or section.partition(".")[0] in sections:
                raise InputError(error)
        return self

    @property
    def following_note(self) -> str | None:
        return self.follows and (
            f"Following the monitor's settings, from {self.follows}: its channels and critical crawlers "
            "count. `watcher check --adopt-settings` would make these the monitor's."
        )

    @property
    def unusable_channels(self) -> dict[str, str]:
        """By name, why this process cannot send to it."""
        found = {
            name: why
            for name in self.channels
            if (channel := self.channel(name)) and (why := channel.unusable)
        }
        return found or ({"email": self.smtp.unusable} if self.smtp and self.smtp.unusable else {})

    @property
    def can_send(self) -> bool:
        return bool(self.channels or self.smtp)

    def hours(self, channel: Channel) -> Hours:
        quiet = channel.quiet_hours
        if quiet is None:
            quiet = self.watch.quiet_hours if channel.for_people else ()
        return Hours(
            zone_of(channel.timezone or self.watch.timezone),
            time.fromisoformat(channel.send_at or self.watch.send_at),
            tuple(map(time.fromisoformat, quiet)),
        )

    def channel(self, name: str) -> Channel | None:
        """A channel by name. An email address is a channel of its own wherever mail can be sent."""
        channel = (
            Channel(name, "email", (name,), tags=()) if "@" in name and self.smtp else self.channels.get(name)
        )
        if channel and channel.type == "email" and self.smtp and self.smtp.unusable:
            return replace(channel, unusable=self.smtp.unusable)
        return channel
