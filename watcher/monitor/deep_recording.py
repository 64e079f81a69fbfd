"""Writes what a deep check found, and ends the conditions that an edit has made moot."""

import shlex
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any

from sqlalchemy import Connection

from watcher.deep.listed import listed_in
from watcher.deep.visit import Visited
from watcher.lifecycle import pacing
from watcher.lifecycle.conditions import findings_of
from watcher.lifecycle.deep import Part, Seen, decide, excuse_for, open_problems
from watcher.model.alerts import Decision
from watcher.model.events import Event
from watcher.model.report import Finding
from watcher.model.sites import Site
from watcher.monitor import alerting, routing
from watcher.origins import short_name
from watcher.robots.parser import parse
from watcher.settings.values import Settings
from watcher.store import alerts, deep, history, sites
from watcher.store.bodies import DamagedBodyError


@dataclass
class DeepRecorded:
    events: list[Event] = field(default_factory=list)
    site: str | None = None  # that was checked
    unconfirmed: list[Finding] = field(default_factory=list)


def record(
    connection: Connection, turn: deep.Turn, visited: Visited | None, settings: Settings, now: datetime
) -> DeepRecorded:
    """`visited` is None for a site that turned out to be down."""
    if not deep.is_ready(connection, turn.site_id, turn.part):  # edited, paused or failing meanwhile
        deep.finish(connection, turn, now)
        return DeepRecorded()
    site, every = sites.by_id(connection, [turn.site_id])[turn.site_id], settings.watch.deep_every
    soon = min(every, site.every_seconds or settings.watch.every)
    if visited is None:
        deep.finish(connection, turn, now + timedelta(seconds=soon), memory=turn.memory | {"suspects": {}})
        return DeepRecorded()

    conditions = alerts.conditions_of(connection, [site.id])[site.id]
    suspects = {name: datetime.fromisoformat(at) for name, at in turn.memory.get("suspects", {}).items()}
    decisions, waiting = decide(short_name(site.origin), turn.part, conditions, visited.seen, suspects, now)
    memory = {"usual": visited.usual, "suspects": {name: at.isoformat() for name, at in waiting.items()}}
    values: dict[str, Any] = {"memory": memory} | ({"kept": visited.kept} if visited.kept else {})
    if turn.part == Part.SITEMAPS:
        troubled = visited.seen.suspected or open_problems(conditions, turn.part)
        values["listed_by"] = turn.version_id if troubled else None
    # Pages that fail by turns must not keep the site at the quick pace.
    wait = every if not waiting else soon if suspects else min(soon, pacing.CONFIRM_SECONDS)
    if not deep.finish(connection, turn, now + timedelta(seconds=wait), **values):
        return DeepRecorded()
    events = _publish(connection, site, decisions, settings, now)
    unconfirmed = findings_of(each for each in visited.seen.suspected if each.key in waiting)
    return DeepRecorded(events, site.origin, unconfirmed)


def needs_tidying(connection: Connection) -> bool:
    return bool(deep.missing(connection) or deep.outdated(connection))


def tidy(connection: Connection, settings: Settings, now: datetime) -> DeepRecorded:
    """Follows the watchlist and the listed sitemaps, a portion at a time. No site is asked for anything."""
    deep.create(connection, sites.by_id(connection, deep.missing(connection)).values(), now)
    rows = deep.outdated(connection)
    known = sites.by_id(connection, {row.site_id for row in rows})
    recorded = DeepRecorded()
    for row in rows:
        site = known[row.site_id]
        deep.bring_up_to_date(connection, row, site, now)
        conditions = alerts.conditions_of(connection, [site.id])[site.id]
        if problems := open_problems(conditions, row.part):
            listed = _listed(connection, site, row.version) if row.part == Part.SITEMAPS else None
            excused = {
                name: why for name, each in problems.items() if (why := excuse_for(each, site, listed))
            }
            decisions, _ = decide(
                short_name(site.origin), row.part, conditions, Seen(excused=excused), {}, now
            )
            recorded.events += _publish(connection, site, decisions, settings, now)
    return recorded


def _listed(connection: Connection, site: Site, number: int | None) -> list[str] | None:
    with suppress(DamagedBodyError):
        for version in history.numbered(connection, site.id, [number or 0]).values():
            return listed_in(parse(version.body), site.origin)
    return None


def _publish(
    connection: Connection, site: Site, decisions: Sequence[Decision], settings: Settings, now: datetime
) -> list[Event]:
    events = []
    for decision in decisions:
        about = alerting.About(site.id, site.origin, site.expect, command=_command(site, decision))
        events += alerting.publish(connection, about, [decision], now)
    if decisions:
        alerts.note_worst(connection, [site.id])
        routing.route(connection, settings, now)
    return events


def _command(site: Site, decision: Decision) -> str:
    if not decision.findings:
        return shlex.join(["watcher", "inspect", site.origin])
    details = decision.findings[0].details
    probe = ["--probe-as", details["probed"]] if details.get("probed") else []
    return shlex.join(["watcher", "inspect", details["url"], *probe])
