"""Problems: one row for each, from its start to its end."""

from collections.abc import Collection, Iterable, Sequence
from datetime import datetime

from sqlalchemy import ColumnElement, Connection, bindparam, delete, insert, select, update

from watcher.model.comparison import Finding
from watcher.model.kinds import FILE_KINDS
from watcher.model.problems import Ending, Problem, ProblemKey, ProblemRecord
from watcher.store.columns import add_each, chunks, execute_each, one_of
from watcher.store.tables import alerts, findings, problems

OPEN = problems.c.ended_at.is_(None)
_COURSE = "since", "version", "from_start", "alert_id", "ended_at", "ending", "ended_by"
_RECORDS = select(*problems.c["finding_id", "kind", "about", *_COURSE])
_ADD = insert(problems)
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
        query = _RECORDS.where(one_of(problems.c.alert_id, chunk), *which)
        rows = connection.execute(query.order_by(problems.c.id)).all()
        shared = {
            id_: Finding.from_dict(data)
            for ids in chunks({row[0] for row in rows})
            for id_, data in connection.execute(
                select(*findings.c["id", "data"]).where(one_of(findings.c.id, ids))
            )
        }
        for finding, kind, about, since, version, from_start, alert_id, ended_at, ending, ended_by in rows:
            problem, how = Problem(ProblemKey(kind, *about), shared[finding]), ending and Ending(ending)
            course = since, version, from_start, alert_id, ended_at, how, ended_by
            found.append(ProblemRecord(problem, *course, intended=how is Ending.APPROVED))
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


def begin(connection: Connection, new: Sequence[ProblemRecord]) -> None:
    ids = _add_findings(connection, [(each.alert_id, each.problem) for each in new])
    rows = (
        {
            "alert_id": each.alert_id,
            "kind": each.problem.key.kind,
            "about": each.problem.key[1:],
            "finding_id": finding_id,
            "since": each.since,
            "version": each.version,
            "from_start": each.from_start,
        }
        for each, finding_id in zip(new, ids, strict=True)
    )
    execute_each(connection, _ADD, rows)


def refresh(connection: Connection, changed: Sequence[tuple[int, Problem]]) -> None:
    """Keeps their findings true, as when a deciding line moves. Each comes with its alert."""
    rows = (
        _naming(alert_id, each.key) | {"finding_id": finding_id}
        for (alert_id, each), finding_id in zip(changed, _add_findings(connection, changed), strict=True)
    )
    execute_each(connection, _CHANGE_ONE, rows)
    for chunk in chunks({alert_id for alert_id, _ in changed}):
        used = select(problems.c.finding_id).where(one_of(problems.c.alert_id, chunk))
        connection.execute(
            delete(findings).where(one_of(findings.c.alert_id, chunk), findings.c.id.not_in(used))
        )


def end(
    connection: Connection, ended: Iterable[tuple[int, ProblemKey, Ending, datetime, int | None]]
) -> None:
    """Each with its alert, how and when it ended, and the version that was served then."""
    rows = (
        _naming(alert_id, key) | {"ending": how.value, "ended_at": at, "ended_by": version}
        for alert_id, key, how, at, version in ended
    )
    execute_each(connection, _CHANGE_ONE, rows)


def _naming(alert_id: int, key: ProblemKey) -> dict[str, object]:
    return {"alert": alert_id, "of_kind": key.kind, "of": key[1:]}


def _add_findings(connection: Connection, of: Sequence[tuple[int | None, Problem]]) -> list[int]:
    """For each problem the row of its finding, which it shares with others of its alert."""
    distinct = {(alert_id, id(each.finding)): each.finding for alert_id, each in of}
    rows = [{"alert_id": alert_id, "data": each.to_dict()} for (alert_id, _), each in distinct.items()]
    ids = dict(zip(distinct, add_each(connection, findings, rows), strict=True))
    return [ids[alert_id, id(each.finding)] for alert_id, each in of]
