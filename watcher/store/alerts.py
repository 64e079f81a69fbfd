"""Alerts. One is open for as long as it holds a problem."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from datetime import datetime, timedelta
from typing import Any

from sqlalchemy import (
    ColumnElement,
    Connection,
    Row,
    bindparam,
    case,
    delete,
    func,
    literal,
    or_,
    select,
    text,
    update,
)

from watcher.alerts.pacing import ACKNOWLEDGED_REMINDERS
from watcher.model.alerts import AlertCourse, Headline, OpenAlert
from watcher.model.comparison import Finding, Severity
from watcher.model.fix import Fix
from watcher.model.notes import Note
from watcher.model.problems import Ending, ProblemRecord
from watcher.model.sites import Scope
from watcher.store import problems as problem_store
from watcher.store.columns import Moment, add_each, chunks, execute_each, one_of
from watcher.store.sites import SiteFilter
from watcher.store.tables import alerts, events, problems, sites

OPEN = text("alerts.open")  # spelled as in its index
_OPEN_OF = (
    select(alerts).where(OPEN, alerts.c.site_id.in_(bindparam("sites", expanding=True))).order_by(alerts.c.id)
)
_CHANGE = update(alerts).where(alerts.c.id == bindparam("alert"))
_CHANGE_SITE = update(sites).where(sites.c.id == bindparam("site"))
_REMINDED_TOGETHER = timedelta(minutes=1)  # alerts of one cause are raised moments apart


def conditions_of(
    connection: Connection, site_ids: Iterable[int], records: Sequence[ProblemRecord] | None = None
) -> dict[int, list[OpenAlert]]:
    """`records` come from a caller that has read their problems already."""
    found: dict[int, list[OpenAlert]] = defaultdict(list)
    for chunk in chunks(site_ids):
        rows = connection.execute(_OPEN_OF, {"sites": chunk}).all()
        for site_id, condition in _conditions(connection, rows, records):
            found[site_id].append(condition)
    return found


def headlines(connection: Connection, which: SiteFilter | Sequence[int]) -> list[Headline]:
    query = select(*alerts.c[Headline._fields]).join_from(alerts, sites).where(OPEN).order_by(alerts.c.id)
    if isinstance(which, SiteFilter):
        queries = [query.where(*which.clauses())]
    else:
        queries = [query.where(one_of(sites.c.id, chunk)) for chunk in chunks(which)]
    return [Headline._make(row) for each in queries for row in connection.execute(each)]


def open_since(connection: Connection, site_ids: Iterable[int]) -> dict[int, datetime]:
    """When the oldest open condition of each site began."""
    query = select(alerts.c.site_id, func.min(alerts.c.since)).where(OPEN).group_by(alerts.c.site_id)
    return {
        site_id: since
        for chunk in chunks(site_ids)
        for site_id, since in connection.execute(query.where(alerts.c.site_id.in_(chunk)))
    }


def own_conditions(connection: Connection) -> list[OpenAlert]:
    """Those about the monitor itself."""
    query = select(alerts).where(OPEN, alerts.c.site_id.is_(None)).order_by(alerts.c.id)
    return [each for _, each in _conditions(connection, connection.execute(query).all())]


def courses(connection: Connection, scope: Scope, which: ColumnElement[bool]) -> list[AlertCourse]:
    return [
        AlertCourse(
            row.id,
            row.since,
            row.open,
            row.ending and Ending(row.ending),
            row.ended_at,
            row.replaced_by,
            row.version,
            row.note if row.note_author.is_known_in(scope) else None,
        )
        for row in connection.execute(select(alerts).where(which).order_by(alerts.c.id))
    ]


def course(connection: Connection, scope: Scope, alert_id: int) -> AlertCourse:
    return courses(connection, scope, alerts.c.id == alert_id)[0]


def noted(connection: Connection, scope: Scope, site_id: int) -> list[AlertCourse]:
    """Those of the site that were acknowledged with a note."""
    return courses(connection, scope, (alerts.c.site_id == site_id) & alerts.c.note.is_not(None))


def add(connection: Connection, rows: Sequence[Mapping[str, Any]]) -> Sequence[int]:
    return add_each(connection, alerts, rows)


def change(connection: Connection, rows: Iterable[Mapping[str, Any]]) -> None:
    """Each has the id as `alert`."""
    execute_each(connection, _CHANGE, rows)


def fixes(connection: Connection, site_ids: Iterable[int]) -> dict[int | None, Fix | None]:
    query = select(sites.c.id, sites.c.fix)
    return {
        site_id: Fix.from_dict(fix)
        for chunk in chunks(site_ids)
        for site_id, fix in connection.execute(query.where(one_of(sites.c.id, chunk)))
    }


def note_worst(connection: Connection, leads: Mapping[int, Finding | None]) -> None:
    """Copies the finding of each site's worst problem to its row."""
    rows = (
        {
            "site": site_id,
            "condition": lead and lead.kind,
            "severity": lead.severity if lead else Severity.NONE,
        }
        for site_id, lead in leads.items()
    )
    execute_each(connection, _CHANGE_SITE, rows)


def end_unwatched(connection: Connection, site_ids: Sequence[int], now: datetime) -> None:
    """No event tells of it."""
    ending = {"ended_at": now, "ending": Ending.UNWATCHED.value}
    for chunk in chunks(site_ids):
        theirs = OPEN, alerts.c.site_id.in_(chunk)
        held = problems.c.alert_id.in_(select(alerts.c.id).where(*theirs))
        connection.execute(update(problems).where(held, problem_store.OPEN).values(ending))
        connection.execute(update(alerts).where(*theirs).values(open=False, remind_at=None, **ending))
        connection.execute(
            update(sites).where(sites.c.id.in_(chunk)).values(condition=None, severity=Severity.NONE)
        )


def acknowledge(
    connection: Connection, alert_id: int, now: datetime, note: Note | None
) -> tuple[str, Note | None]:
    """Gives the alert's title and its note. Without a new note, an earlier one stays."""
    first_time = func.coalesce(alerts.c.acknowledged_at, bindparam("now", now, alerts.c.acknowledged_at.type))
    reminds = alerts.c.remind_at.is_not(None)
    later = (
        (reminds & (alerts.c.severity == level), literal(now + every, Moment))
        for level, every in ACKNOWLEDGED_REMINDERS.items()
    )
    statement = (
        update(alerts)
        .where(alerts.c.id == alert_id)
        .values(acknowledged_at=first_time, remind_at=case(*later))
    )
    if note:
        statement = statement.values(note=note.text, note_author=note.author)
    row = connection.execute(statement.returning(*alerts.c["title", "note", "note_author"])).one()
    return row.title, row.note and Note(row.note, row.note_author)


def if_open(connection: Connection, alert_id: int) -> OpenAlert | None:
    rows = connection.execute(select(alerts).where(alerts.c.id == alert_id, OPEN)).all()
    return _conditions(connection, rows)[0][1] if rows else None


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


def reminders_due(connection: Connection, now: datetime, limit: int) -> list[tuple[int | None, OpenAlert]]:
    """Each with the id of its site. After a long pause, a reminder waits for its site's check."""
    fresh = or_(
        sites.c.next_check_at.is_(None),
        sites.c.last_checked_at > now - timedelta(hours=1),
        (sites.c.next_check_at > now) & sites.c.lease_owner.is_(None),
    )
    query = select(alerts).outerjoin(sites).where(alerts.c.remind_at <= now + _REMINDED_TOGETHER, fresh)
    rows = connection.execute(query.order_by(alerts.c.remind_at).limit(limit)).all()
    return _conditions(connection, rows) if rows and rows[0].remind_at <= now else []


def due_to_remind(connection: Connection, alert_ids: Collection[int], now: datetime) -> set[int]:
    return set(
        connection.scalars(select(alerts.c.id).where(alerts.c.id.in_(alert_ids), alerts.c.remind_at <= now))
    )


def remind(connection: Connection, alert_ids: Iterable[int], at: datetime | None) -> None:
    reminds = alerts.c.acknowledged_at.is_(None) | alerts.c.severity.in_(ACKNOWLEDGED_REMINDERS)
    for chunk in chunks(alert_ids):
        heeded = (reminds, OPEN) if at else ()
        connection.execute(update(alerts).where(alerts.c.id.in_(chunk), *heeded).values(remind_at=at))


def count_open(connection: Connection, which: SiteFilter | None = None) -> dict[Severity, int]:
    query = select(alerts.c.severity, func.count()).where(OPEN).group_by(alerts.c.severity)
    if which and (membership := which.membership()):
        query = query.join(sites).where(*membership)
    return dict(connection.execute(query).all())


def _conditions(
    connection: Connection, rows: Sequence[Row[Any]], records: Sequence[ProblemRecord] | None = None
) -> list[tuple[Any, OpenAlert]]:
    """Each with the id of its site."""
    held = defaultdict(list)
    for each in records or problem_store.of_alerts(connection, (row.id for row in rows), problem_store.OPEN):
        if not each.ended_at:
            held[each.alert_id].append(each)
    return [
        (
            row.site_id,
            OpenAlert(
                row.id,
                tuple(each.problem for each in held[row.id]),
                row.severity,
                row.title,
                row.since,
                any(each.from_start for each in held[row.id]),
                row.acknowledged_at is not None,
            ),
        )
        for row in rows
    ]
