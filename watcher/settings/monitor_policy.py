"""The part of the settings that decides how a change is judged and routed, and whose settings count.

The database keeps it, so that it does not matter which process sees a change first. It holds no secret.
"""

import hashlib
from dataclasses import asdict, dataclass, replace
from datetime import datetime, timedelta
from enum import IntEnum
from typing import Any

from watcher.model.comparison import Severity
from watcher.model.policy import CrawlerOverride, Policy, Purpose, Stance
from watcher.settings.values import Channel, Settings, Smtp

_ABANDONED_AFTER = timedelta(days=1)
_PRIVATE = ("to", "url", "secret", "unusable")
_WATCH = ("every", "deep", "deep_every", "timezone", "send_at", "quiet_hours")
_ENUMS = {"purpose": Purpose, "min_severity": Severity}
_LACKING = "only the monitor's own settings can reach it"


class Role(IntEnum):
    """What a process does with its settings. The higher one is more likely to be the monitor."""

    COMMAND = 0  # works on some sites
    FULL_PASS = 1  # checks all that are due, as cron does
    DAEMON = 2


@dataclass(frozen=True, slots=True)
class MonitorPolicy:
    document: dict[str, Any]
    path: str  # of the settings that it came from
    host: str
    role: Role
    used_at: datetime

    @property
    def can_send(self) -> bool:
        return bool(self.document["channels"] or self.document["mail"])

    def gives_way(self, settings: Settings, role: Role, now: datetime) -> bool:
        """To settings from another file, while no daemon runs."""
        abandoned = abs(now - self.used_at) > max(
            _ABANDONED_AFTER, timedelta(seconds=3 * self.document["every"])
        )
        return (
            role > self.role
            or (settings.can_send and not self.can_send)
            or (role > Role.COMMAND and abandoned)
        )


def policy_document(settings: Settings, earlier: dict[str, Any] | None = None) -> dict[str, Any]:
    """In JSON values. A channel whose address this process lacks keeps the `earlier` fingerprint."""
    known = (earlier or {}).get("channels", {})
    channels = {
        name: {key: _plain(value) for key, value in asdict(channel).items() if key not in _PRIVATE}
        | {"fingerprint": _fingerprint(channel) or known.get(name, {}).get("fingerprint")}
        for name, channel in settings.channels.items()
    }
    return {
        "critical_crawlers": list(settings.policy.critical_crawlers),
        "ai": settings.policy.ai.value,
        "crawlers": [
            {key: _plain(value) for key, value in asdict(each).items()} for each in settings.policy.overrides
        ],
        **{key: _plain(getattr(settings.watch, key)) for key in _WATCH},
        "headers_for": sorted({*settings.left_alone, *(origin for origin, _, _ in settings.watch.headers)}),
        "mail": settings.smtp is not None,
        "channels": channels,
    }


def following(settings: Settings, stored: MonitorPolicy) -> Settings:
    """These settings under the monitor's policy. They send only to the channels that they have too."""
    document = stored.document
    if policy_document(settings, document) == document:
        return settings
    overrides = (CrawlerOverride(**_values(each)) for each in document["crawlers"])
    channels = {
        name: _channel(each, settings.channels.get(name)) for name, each in document["channels"].items()
    }
    lacking = set(document.get("headers_for", ())) - {origin for origin, _, _ in settings.watch.headers}
    return replace(
        settings,
        left_alone=settings.left_alone | lacking,
        policy=Policy(
            tuple(document["critical_crawlers"]), tuple(overrides), Stance(document.get("ai", "none"))
        ),
        watch=replace(settings.watch, **_values({key: document[key] for key in _WATCH if key in document})),
        smtp=settings.smtp or (Smtp("", "", unusable=_LACKING) if document["mail"] else None),
        channels=channels if stored.can_send else settings.channels,
        follows=f"{stored.path} on {stored.host}",
    )


def _channel(stored: dict[str, Any], own: Channel | None) -> Channel:
    channel = Channel(**_values(stored))
    if own and own.type == channel.type and stored["fingerprint"] in (None, _fingerprint(own)):
        return replace(channel, **{key: getattr(own, key) for key in _PRIVATE})
    return replace(channel, unusable=_LACKING)


def _fingerprint(channel: Channel) -> str | None:
    """Enough to tell two destinations of one name apart, and far too little to find either."""
    if not (channel.url or channel.to):
        return None
    return hashlib.sha256(repr((channel.url, sorted(channel.to))).encode()).hexdigest()[:4]


def _plain(value: Any) -> Any:
    return list(value) if isinstance(value, tuple) else value


def _values(stored: dict[str, Any]) -> dict[str, Any]:
    def read(key: str, value: Any) -> Any:
        if isinstance(value, list):
            return tuple(value)
        return _ENUMS[key](value) if value and key in _ENUMS else value

    return {key: read(key, value) for key, value in stored.items() if key != "fingerprint"}
