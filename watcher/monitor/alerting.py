"""Stores what was decided about alerts, with an event for whatever people are to be told."""

import shlex
import uuid
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime

from sqlalchemy import Connection

from watcher.lifecycle.conditions import FETCH_KINDS, kind_of, next_reminder
from watcher.lifecycle.trimming import trimmed
from watcher.model.alerts import Decision
from watcher.model.events import Event, EventType
from watcher.model.report import Expect
from watcher.origins import short_name
from watcher.store import alerts, events


@dataclass(frozen=True, slots=True)
class About:
    """The site that decisions concern. By default, the monitor itself."""

    site_id: int | None = None
    site: str | None = None
    expect: Expect = Expect.OPEN
    last_well_at: datetime | None = None
    old_version: int | None = None  # only when this check found a change
    new_version: int | None = None
    command: str | None = None  # to look further, where the usual one would not serve


def publish(
    connection: Connection, about: About, decisions: Iterable[Decision], now: datetime
) -> list[Event]:
    """The caller then notes the site's worst condition and routes the events, in the same transaction."""
    published = []
    for decision in decisions:
        alert_id = alerts.store(
            connection, about.site_id, decision, next_reminder(decision.problems, about.expect, now)
        )
        if decision.type is None:
            continue
        lasted = round((now - decision.since).total_seconds())
        # The sites that an alert about the monitor lists decide its routing, so they are all kept.
        findings, cut = trimmed(decision.findings) if about.site else (decision.findings, ())
        event = Event(
            str(uuid.uuid4()),
            decision.type,
            now,
            alert_id,
            about.site,
            decision.severity,
            decision.title,
            findings,
            (*decision.notes, *cut),
            about.old_version,
            about.new_version,
            None if decision.type == EventType.RESOLVED else about.last_well_at,
            None if decision.type == EventType.RAISED else lasted,
            decision.resolves,
            about.command or _command(about, decision),
        )
        events.add(connection, event)
        published.append(event)
    return published


def _command(about: About, decision: Decision) -> str:
    if about.site is None:
        return "watcher status"
    site = shlex.quote(short_name(about.site))
    if about.old_version:
        return f"watcher diff {site} {about.old_version} {about.new_version}"
    if about.new_version and decision.problems and kind_of(decision.problems[0]) not in FETCH_KINDS:
        return f"watcher show {site}@{about.new_version}"
    return f"watcher history {site}"
