"""Alerts, and the problems that keep them open."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from typing import Any

from sqlalchemy import (
    Connection,
    Row,
    Text,
    bindparam,
    case,
    cast,
    delete,
    func,
    insert,
    literal,
    or_,
    select,
    update,
)

from watcher.model.alerts import AlertCourse, Condition, Decision, Ending
from watcher.model.comparison import Finding, Problem, Severity
from watcher.model.events import EventType
from watcher.model.fix import Fix
from watcher.model.notes import Note
from watcher.model.sites import Scope
from watcher.robots.harm import finding_rank
from watcher.store.columns import Moment, chunks
from watcher.store.sites import SiteFilter
from watcher.store.tables import alerts, events, moments, sites
from watcher.text import visible

OPEN = alerts.c.problems.is_not(None)
_REMINDED_TOGETHER = timedelta(minutes=1)  # alerts of one cause are raised moments apart
_UNWATCHED_AT = literal("unwatched:") + cast(alerts.c.id, Text)


def conditions_of(connection: Connection, site_ids: Iterable[int]) -> dict[int, list[Condition]]:
    found: dict[int, list[Condition]] = defaultdict(list)
    for chunk in chunks(site_ids):
        for row in connection.execute(
            select(alerts).where(OPEN, alerts.c.site_id.in_(chunk)).order_by(alerts.c.id)
        ):
            found[row.site_id].append(_condition(row))
    return found


def open_since(connection: Connection, site_ids: Iterable[int]) -> dict[int, datetime]:
    """When the oldest open condition of each site began."""
    query = select(alerts.c.site_id, func.min(alerts.c.since)).where(OPEN).group_by(alerts.c.site_id)
    return {
        site_id: since
        for chunk in chunks(site_ids)
        for site_id, since in connection.execute(query.where(alerts.c.site_id.in_(chunk)))
    }


def own_conditions(connection: Connection) -> list[Condition]:
    """Those about the monitor itself."""
    query = select(alerts).where(OPEN, alerts.c.site_id.is_(None)).order_by(alerts.c.id)
    return [_condition(row) for row in connection.execute(query)]


def courses(connection: Connection, site_id: int | None, scope: Scope) -> dict[int, AlertCourse]:
    """By id, oldest first: the alerts of one site, or those about the monitor itself."""
    query = (
        select(events, alerts.c.since, OPEN.label("open"), moments.c.at.label("unwatched_at"))
        .add_columns(alerts.c.title, alerts.c.note, alerts.c.note_author)
        .join_from(events, alerts)
        .outerjoin(moments, moments.c.name == _UNWATCHED_AT)
        .where(alerts.c.site_id == site_id, events.c.type.in_([EventType.RAISED, EventType.RESOLVED]))
    )
    found: dict[int, AlertCourse] = {}
    for row in connection.execute(query.order_by(events.c.id)):
        if row.type == EventType.RAISED:
            severity, title = Severity(row.data["severity"]), row.data["title"]
            kinds = frozenset(each["kind"] for each in row.data["findings"])
            ending = Ending.UNWATCHED if row.unwatched_at else None
            found[row.alert_id] = AlertCourse(
                row.alert_id,
                severity,
                title,
                kinds,
                row.since,
                bool(row.open),
                ending,
                row.unwatched_at,
                version=row.data["new_version"],
                last_title=row.title,
                note=row.note if row.note_author.is_known_in(scope) else None,
            )
        elif row.alert_id in found:
            found[row.alert_id] = replace(
                found[row.alert_id],
                ending=Ending.RESOLVED,
                ended_at=row.at,
                approved=row.data.get("approved", False),
            )
        for ended in found.keys() & row.data["resolves"]:
            found[ended] = replace(
                found[ended], ending=Ending.REPLACED, ended_at=row.at, replaced_by=row.alert_id
            )
    return found


def store(connection: Connection, site_id: int | None, decision: Decision, remind_at: datetime | None) -> int:
    """The id of the alert. `remind_at` replaces the old one only when people are told something."""
    values: dict[str, Any] = {"problems": _packed(decision.problems)}
    if decision.type or not decision.problems:
        values["remind_at"] = remind_at
    if (decision.problems or decision.alert_id is None) and decision.type != EventType.REMINDER:
        values |= {"severity": decision.severity, "title": visible(decision.title)}
    if decision.alert_id is None:
        values |= {"site_id": site_id, "since": decision.since}
        return int(connection.execute(insert(alerts).returning(alerts.c.id), values).scalar_one())
    if values.get("remind_at"):
        values["remind_at"] = case((alerts.c.acknowledged_at.is_(None), literal(remind_at, Moment)))
    connection.execute(update(alerts).where(alerts.c.id == decision.alert_id).values(values))
    return decision.alert_id


def keep_fix(connection: Connection, site_id: int, fix: Fix | None) -> None:
    connection.execute(update(sites).where(sites.c.id == site_id).values(fix=fix and fix.to_dict()))


def fix_of(connection: Connection, site_id: int | None) -> Fix | None:
    return Fix.from_dict(connection.scalar(select(sites.c.fix).where(sites.c.id == site_id)))


def note_worst(connection: Connection, site_ids: Iterable[int]) -> None:
    """Copy each site's worst open condition to its row."""
    ids = list(site_ids)
    conditions = conditions_of(connection, ids)
    rows = []
    for site_id in ids:
        findings = {id(one.finding): one.finding for each in conditions[site_id] for one in each.problems}
        lead = min(findings.values(), key=finding_rank, default=None)
        severity = lead.severity if lead else Severity.NONE
        rows.append({"site": site_id, "condition": lead and lead.kind, "severity": severity})
    if rows:
        connection.execute(update(sites).where(sites.c.id == bindparam("site")), rows)


def close_silently(connection: Connection, site_ids: Sequence[int], now: datetime) -> None:
    """No event tells of this ending, so its time is kept as a named moment."""
    for chunk in chunks(site_ids):
        ending = select(_UNWATCHED_AT, literal(now, Moment)).where(OPEN, alerts.c.site_id.in_(chunk))
        connection.execute(insert(moments).from_select(["name", "at"], ending))
        connection.execute(
            update(alerts).where(OPEN, alerts.c.site_id.in_(chunk)).values(problems=None, remind_at=None)
        )
        connection.execute(
            update(sites).where(sites.c.id.in_(chunk)).values(condition=None, severity=Severity.NONE)
        )


def acknowledge(
    connection: Connection, alert_id: int, now: datetime, note: Note | None
) -> tuple[str, Note | None]:
    """Gives the alert's title and its note. Without a new note, an earlier one stays."""
    first_time = func.coalesce(alerts.c.acknowledged_at, bindparam("now", now, alerts.c.acknowledged_at.type))
    statement = (
        update(alerts).where(alerts.c.id == alert_id).values(acknowledged_at=first_time, remind_at=None)
    )
    if note:
        statement = statement.values(note=note.text, note_author=note.author)
    row = connection.execute(statement.returning(*alerts.c["title", "note", "note_author"])).one()
    return row.title, row.note and Note(row.note, row.note_author)


def withdraw_acknowledgement(connection: Connection, alert_id: int, now: datetime) -> None:
    """It reminds at once. Its note stays in the activity."""
    silenced = update(alerts).where(alerts.c.id == alert_id, OPEN, alerts.c.acknowledged_at.is_not(None))
    connection.execute(silenced.values(acknowledged_at=None, note=None, remind_at=now))


def site_of(connection: Connection, alert_id: int) -> int | None:
    site_id: int | None = connection.scalar(select(alerts.c.site_id).where(alerts.c.id == alert_id))
    return site_id


def erase_about_channels(connection: Connection, names: Collection[str]) -> None:
    """The alerts which said that these were broken."""
    raised = select(events.c.alert_id, events.c.data).join(alerts).where(alerts.c.site_id.is_(None))
    about = {
        alert_id
        for alert_id, data in connection.execute(raised)
        if any(each["details"].get("channel") in names for each in data["findings"])
    }
    for chunk in chunks(about):
        connection.execute(delete(alerts).where(alerts.c.id.in_(chunk)))


def reminders_due(connection: Connection, now: datetime, limit: int) -> list[tuple[int | None, Condition]]:
    """Each with the id of its site. After a long pause, a reminder waits for its site's check."""
    fresh = or_(
        sites.c.next_check_at.is_(None),
        sites.c.last_checked_at > now - timedelta(hours=1),
        (sites.c.next_check_at > now) & sites.c.lease_owner.is_(None),
    )
    query = select(alerts).outerjoin(sites).where(alerts.c.remind_at <= now + _REMINDED_TOGETHER, fresh)
    rows = connection.execute(query.order_by(alerts.c.remind_at).limit(limit)).all()
    return [(row.site_id, _condition(row)) for row in rows if rows[0].remind_at <= now]


def remind(connection: Connection, alert_ids: Iterable[int], at: datetime | None) -> None:
    for chunk in chunks(alert_ids):
        heeded = (alerts.c.acknowledged_at.is_(None), OPEN) if at else ()
        connection.execute(update(alerts).where(alerts.c.id.in_(chunk), *heeded).values(remind_at=at))


def count_open(connection: Connection, which: SiteFilter | None = None) -> dict[Severity, int]:
    query = select(alerts.c.severity, func.count()).where(OPEN).group_by(alerts.c.severity)
    if which and (membership := which.membership()):
        query = query.join(sites).where(*membership)
    return dict(connection.execute(query).all())


def _packed(problems: Sequence[Problem]) -> list[dict[str, Any]]:
    """Many problems share one finding, which is written once."""
    packed: dict[int, dict[str, Any]] = {}
    for problem in problems:
        if id(problem.finding) not in packed:
            packed[id(problem.finding)] = {"keys": [], "finding": problem.finding.to_dict()}
        packed[id(problem.finding)]["keys"].append(problem.key)
    return list(packed.values())


def _condition(row: Row[Any]) -> Condition:
    problems: list[Problem] = []
    for each in row.problems or ():
        finding = Finding.from_dict(each["finding"])
        problems += [Problem(key, finding) for key in each["keys"]]
    return Condition(row.id, tuple(problems), row.severity, row.title, row.since)
