"""Problems: one row for each, from its start to its end."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from datetime import datetime

from sqlalchemy import ColumnElement, Connection, bindparam, delete, insert, select, update

from watcher.model.comparison import Finding
from watcher.model.kinds import FILE_KINDS
from watcher.model.problems import Ending, Problem, ProblemKey, ProblemRecord
from watcher.store.columns import chunks, one_of
from watcher.store.tables import alerts, findings, problems

OPEN = problems.c.ended_at.is_(None)
_ADD_FINDING = insert(findings).returning(findings.c.id)
_CHANGE_ONE = update(problems).where(
    problems.c.alert_id == bindparam("alert"),
    problems.c.kind == bindparam("of_kind"),
    problems.c.about == bindparam("of", type_=problems.c.about.type),
    OPEN,
)


def of_alerts(
    connection: Connection, alert_ids: Iterable[int], *which: ColumnElement[bool]
) -> list[ProblemRecord]:
    """In the order in which they were stored."""
    found = []
    for chunk in chunks(alert_ids):
        query = select(problems).where(one_of(problems.c.alert_id, chunk), *which)
        rows = connection.execute(query.order_by(problems.c.id)).all()
        shared = {
            id_: Finding.from_dict(data)
            for ids in chunks({row.finding_id for row in rows})
            for id_, data in connection.execute(
                select(*findings.c["id", "data"]).where(one_of(findings.c.id, ids))
            )
        }
        found += [
            ProblemRecord(
                Problem(ProblemKey(row.kind, *row.about), shared[row.finding_id]),
                row.since,
                row.version,
                row.from_start,
                row.alert_id,
                row.ended_at,
                row.ending and Ending(row.ending),
                row.ended_by,
            )
            for row in rows
        ]
    return found


def of_site(connection: Connection, site_id: int | None, since: datetime) -> list[ProblemRecord]:
    """Those that had not ended before then. Without a site, the monitor's own."""
    lasted = alerts.c.open | (alerts.c.ended_at >= since)
    alert_ids = connection.scalars(select(alerts.c.id).where(alerts.c.site_id == site_id, lasted)).all()
    return of_alerts(connection, alert_ids, OPEN | (problems.c.ended_at >= since))


def repairs(connection: Connection, site_ids: Collection[int]) -> set[tuple[int, int]]:
    """Each site with a version that mended a problem of its file, and brought none."""
    rows = select(alerts.c.site_id).join_from(problems, alerts).distinct()
    rows = rows.where(alerts.c.site_id.in_(site_ids), problems.c.kind.in_(FILE_KINDS))
    mending = rows.add_columns(problems.c.ended_by).where(problems.c.ending == Ending.MENDED.value)
    harming = rows.add_columns(problems.c.version)
    return {(site_id, number) for site_id, number in connection.execute(mending.except_(harming))}


def begin(
    connection: Connection,
    alert_id: int,
    new: Sequence[Problem],
    since: datetime,
    version: int | None,
    *,
    from_start: bool,
) -> None:
    ids = _add_findings(connection, alert_id, new)
    common = {"alert_id": alert_id, "since": since, "version": version, "from_start": from_start}
    rows = [
        {"kind": each.key.kind, "about": each.key[1:], "finding_id": ids[id(each.finding)], **common}
        for each in new
    ]
    if rows:
        connection.execute(insert(problems), rows)


def refresh(connection: Connection, alert_id: int, changed: Sequence[Problem]) -> None:
    """Keeps their findings true, as when a deciding line moves."""
    if changed:
        ids = _add_findings(connection, alert_id, changed)
        rows = [_naming(alert_id, each.key) | {"finding_id": ids[id(each.finding)]} for each in changed]
        connection.execute(_CHANGE_ONE, rows)
        used = select(problems.c.finding_id).where(problems.c.alert_id == alert_id)
        connection.execute(
            delete(findings).where(findings.c.alert_id == alert_id, findings.c.id.not_in(used))
        )


def end(
    connection: Connection,
    alert_id: int,
    ended: Mapping[ProblemKey, Ending],
    at: datetime,
    version: int | None,
) -> None:
    common = {"ended_at": at, "ended_by": version}
    if rows := [_naming(alert_id, key) | {"ending": how.value, **common} for key, how in ended.items()]:
        connection.execute(_CHANGE_ONE, rows)


def _naming(alert_id: int, key: ProblemKey) -> dict[str, object]:
    return {"alert": alert_id, "of_kind": key.kind, "of": key[1:]}


def _add_findings(connection: Connection, alert_id: int, of: Sequence[Problem]) -> dict[int, int]:
    """By the identity of each finding, its row."""
    distinct = {id(each.finding): each.finding for each in of}
    return {
        key: connection.execute(_ADD_FINDING, {"alert_id": alert_id, "data": each.to_dict()}).scalar_one()
        for key, each in distinct.items()
    }
