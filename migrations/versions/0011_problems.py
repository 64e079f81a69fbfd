"""Problems as rows, approvals with an end, and one scale on which what is routine is `info`."""

import json
import re
import zlib
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import sqlalchemy as sa
from alembic import op

from watcher.robots.body import BodyKind, body_kind

revision = "0011"
down_revision = "0010"

ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
WEEK = 7 * 24 * 60 * 60 * 1_000_000
INFO, CRITICAL = 1, 3
WHY_ROUTINE = ". This is routine: "
FETCH_KINDS = {"unreachable", "access_refused", "address_refused"}
# Keys had a crawler after the kind, but those of these kinds had their subject there.
WITHOUT_CRAWLER = {
    *("sitemap_removed", "sitemap_added", "sitemap_changed"),
    *("redirect_changed", "field_changed", "channel_broken"),
}


def upgrade() -> None:
    _add_schema()
    _one_scale()
    _problem_rows()
    _good_versions()
    op.execute("DELETE FROM moments WHERE name LIKE 'unwatched:%'")
    op.drop_index("ix_alerts_open", "alerts")
    op.create_index("ix_alerts_open", "alerts", ["site_id"], **_where("open"))
    # Not in a batch: to copy a table would delete the rows that belong to it.
    op.execute("ALTER TABLE alerts DROP COLUMN problems")
    op.execute("ALTER TABLE versions DROP COLUMN routine")


def _where(clause: str) -> dict[str, Any]:
    return {"sqlite_where": sa.text(clause), "postgresql_where": sa.text(clause)}


def _run(statement: str, **values: Any) -> list[Any]:
    result = op.get_bind().execute(sa.text(statement), values)
    return list(result) if result.returns_rows else []


def _each(columns: str, table: str) -> Iterator[Any]:
    """In portions, since a table may not fit in memory."""
    after = 0
    while rows := _run(
        f"SELECT id, {columns} FROM {table} WHERE id > :after ORDER BY id LIMIT 500", after=after
    ):
        yield from rows
        after = rows[-1][0]


def _json(value: Any) -> str:
    return json.dumps(value, separators=(",", ":"))


def _add_schema() -> None:
    def of_alert(table: str) -> list[Any]:
        return [
            sa.Column("id", ID, nullable=False),
            sa.Column("alert_id", ID, nullable=False),
            sa.PrimaryKeyConstraint("id", name=f"pk_{table}"),
            sa.ForeignKeyConstraint(
                ["alert_id"], ["alerts.id"], name=f"fk_{table}_alert_id", ondelete="CASCADE"
            ),
        ]

    op.create_table("findings", *of_alert("findings"), sa.Column("data", sa.Text(), nullable=False))
    op.create_table(
        "problems",
        *of_alert("problems"),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("about", sa.Text(), nullable=False),
        sa.Column("finding_id", ID, nullable=False),
        sa.Column("since", sa.BigInteger(), nullable=False),
        sa.Column("version", sa.Integer()),
        sa.Column("from_start", sa.Boolean(), nullable=False),
        sa.Column("ended_at", sa.BigInteger()),
        sa.Column("ending", sa.Text()),
        sa.Column("ended_by", sa.Integer()),
    )
    for table in ("findings", "problems"):
        op.create_index(f"ix_{table}_alert_id", table, ["alert_id"])
    for table, column in (
        ("sites", sa.Column("judge_again_at", sa.BigInteger())),
        ("approvals", sa.Column("lasts_seconds", ID)),
        ("approvals", sa.Column("until", sa.BigInteger())),
        ("approvals", sa.Column("partial", sa.Boolean(), nullable=False, server_default=sa.false())),
        ("alerts", sa.Column("open", sa.Boolean(), nullable=False, server_default=sa.false())),
        ("alerts", sa.Column("version", sa.Integer())),
        ("alerts", sa.Column("ended_at", sa.BigInteger())),
        ("alerts", sa.Column("ending", sa.Text())),
        ("alerts", sa.Column("replaced_by", ID)),
    ):
        op.add_column(table, column)
    op.create_index(
        "ix_sites_judge_again", "sites", ["judge_again_at"], **_where("judge_again_at IS NOT NULL")
    )


def _one_scale() -> None:
    """What an event's sentences held as words becomes fields too."""
    op.execute(f"UPDATE versions SET severity = {INFO} WHERE routine AND severity > {INFO}")
    for event_id, alert_id, stored in _each("alert_id, data", "events"):
        data = json.loads(stored)
        if data.get("routine") and data["severity"] != "info":
            data["severity"] = "info"
            _run(f"UPDATE alerts SET severity = {INFO} WHERE id = :id", id=alert_id)
        for finding in filter(lambda each: each.get("routine"), data["findings"]):
            statement, said, reason = finding["message"].rpartition(WHY_ROUTINE)
            finding |= {"severity": "info"} | ({"message": statement, "why_routine": reason} if said else {})
        for note in list(data["notes"]):
            if note.startswith("If this was intended: watcher approve"):
                data["approvable"] = True
            elif forms := re.fullmatch(r"This holds for (.+) too, which redirects? to this file\.", note):
                names = re.split(", | and ", forms[1])
                data["also_for"] = [name if "://" in name else f"https://{name}" for name in names]
            else:
                continue
            data["notes"].remove(note)
        if _json(data) != stored:
            _run("UPDATE events SET data = :data WHERE id = :id", data=_json(data), id=event_id)


def _key(text: str) -> list[str]:
    kind, _, rest = text.partition(":")
    return [kind, "", rest] if kind in WITHOUT_CRAWLER else [kind, *rest.partition(":")[::2]]


def _problem_rows() -> None:
    """An open alert has its problems. One that has ended has the findings that it was raised with."""
    raised, ends = {}, defaultdict[int, dict[str, Any]](dict)
    for event_id, alert_id, type_, at, stored in _each("alert_id, type, at, data", "events"):
        data = json.loads(stored)
        end = {"ended_at": at, "ended_by": data["new_version"], "replaced_by": None}
        if type_ == "alert.raised":
            raised[alert_id] = event_id
            for each in data["resolves"]:
                ends[each] = end | {"ending": "replaced", "replaced_by": alert_id}
        elif type_ == "alert.resolved":
            ends[alert_id] = end | {"ending": "approved" if data.get("approved") else "mended"}
    for name, at in _run("SELECT name, at FROM moments WHERE name LIKE 'unwatched:%'"):
        end = {"ended_at": at, "ended_by": None, "replaced_by": None, "ending": "unwatched"}
        ends[int(name.partition(":")[2])] = end
    for alert_id, since, held in _each("since, problems", "alerts"):
        events = _run("SELECT data FROM events WHERE id = :id", id=raised.get(alert_id, 0))
        data = (
            json.loads(events[0][0]) if events else {"new_version": None, "old_version": None, "findings": []}
        )
        end = dict.fromkeys(("ended_at", "ending", "ended_by", "replaced_by")) | (
            {} if held else ends[alert_id]
        )
        _run(
            "UPDATE alerts SET open = :open, version = :version, ended_at = :ended_at, ending = :ending, "
            "replaced_by = :replaced_by WHERE id = :id",
            **end,
            open=bool(held),
            version=data["new_version"],
            id=alert_id,
        )
        if held:
            groups = [(each["finding"], list(map(_key, each["keys"]))) for each in json.loads(held)]
        else:
            groups = list(_harms(data["findings"])) if end["ending"] else []
        for finding, keys in groups:
            ((finding_id,),) = _run(
                "INSERT INTO findings (alert_id, data) VALUES (:alert, :data) RETURNING id",
                alert=alert_id,
                data=_json(finding),
            )
            for kind, *about in keys:
                _run(
                    "INSERT INTO problems (alert_id, kind, about, finding_id, since, version, from_start, "
                    "ended_at, ending, ended_by) VALUES (:alert, :kind, :about, :finding, :since, :version, "
                    ":from_start, :ended_at, :ending, :ended_by)",
                    **end,
                    alert=alert_id,
                    kind=kind,
                    about=_json(about),
                    finding=finding_id,
                    since=since,
                    version=data["new_version"],
                    from_start=data["new_version"] == 1 and kind not in FETCH_KINDS,
                )
    _gather_under_flapping()
    op.execute(
        f"UPDATE alerts SET remind_at = {WEEK} + (SELECT MAX(at) FROM moments WHERE name = 'last_check') "
        f"WHERE open AND severity = {CRITICAL} AND acknowledged_at IS NOT NULL"
    )


def _harms(findings: list[dict[str, Any]]) -> Iterator[tuple[dict[str, Any], list[list[str]]]]:
    """The spans tell exactly when a site was blocked, which an alert about flapping did not."""
    flaps = any(each["kind"] == "flapping" for each in findings)
    for each in findings:
        harms = each["severity"] in ("warning", "critical") and not each["details"].get("repair")
        if each["kind"] == "flapping" or (harms and not flaps):
            yield each, [[each["kind"], name, ""] for name in each["crawlers"] or [""]]


def _gather_under_flapping() -> None:
    """What comes and goes while a site switches now belongs to the alert that says so."""
    flapping = "SELECT alert_id FROM problems WHERE kind = 'flapping' AND ended_at IS NULL"
    for alert_id, site_id, since in _run(f"SELECT id, site_id, since FROM alerts WHERE id IN ({flapping})"):
        blocking = "SELECT alert_id FROM problems WHERE kind LIKE '%blocked' AND ended_at IS NULL"
        others = f"SELECT id FROM alerts WHERE site_id = :site AND id != :alert AND id IN ({blocking})"
        for (other,) in _run(others, site=site_id, alert=alert_id):
            for table in ("problems", "findings"):
                _run(
                    f"UPDATE {table} SET alert_id = :alert WHERE alert_id = :other",
                    alert=alert_id,
                    other=other,
                )
            _run(
                "UPDATE alerts SET open = :open, remind_at = NULL, ended_at = :since, ending = 'replaced', "
                "replaced_by = :alert WHERE id = :other",
                open=False,
                since=since,
                alert=alert_id,
                other=other,
            )
        # A block was held open while the site switched. If it is there now, the next check finds it again.
        following = "FROM versions WHERE site_id = :site AND number = problems.version + 1"
        _run(
            f"UPDATE problems SET ended_at = (SELECT first_seen {following}), ending = 'mended', "
            "ended_by = version + 1 WHERE alert_id = :alert AND kind LIKE '%blocked' AND ended_at IS NULL "
            f"AND EXISTS (SELECT 1 {following})",
            site=site_id,
            alert=alert_id,
        )


def _good_versions() -> None:
    """Also settles, for a site that no release has judged against good versions yet, what is no news."""
    present = (
        "SELECT number, deflated, base_id FROM versions LEFT JOIN bodies ON bodies.id = body_id "
        "WHERE versions.id = :id"
    )
    closed = (
        "SELECT 1 FROM problems JOIN alerts ON alerts.id = alert_id "
        "WHERE site_id = :site AND open AND about = :all"
    )
    for site_id, stored, version_id, needs_baseline in _each("good, version_id, needs_baseline", "sites"):
        good: dict[str, Any] = json.loads(stored) if stored else {"inherited": True}
        accepted = [_key(each) for each in good.get("accepted", ())]
        if good.get("inherited"):
            if needs_baseline or not version_id:
                _run("UPDATE sites SET good = NULL WHERE id = :id", id=site_id)
                continue
            ((number, deflated, base_id),) = _run(present, id=version_id)
            if not (stored and _run(closed, site=site_id, all=_json(["*", ""]))):
                good = {"first": number, "last": number}
            if deflated and not base_id and _is_other_data(deflated):
                accepted = [["not_a_robots_file", "", ""]]
        # A version that closes the site is never one to go back to. Its next check gives the approval an end.
        last = good["first" if ["site_blocked", "*", ""] in accepted else "last"]
        new = {"first": good["first"], "last": last, "accepted": [[*each, None, False] for each in accepted]}
        _run("UPDATE sites SET good = :good WHERE id = :id", good=_json(new), id=site_id)
    # So that a file that is awaited is judged when its time is up.
    op.execute(
        "UPDATE sites SET judge_again_at = 0 "
        "WHERE id IN (SELECT site_id FROM approvals WHERE version IS NULL)"
    )


def _is_other_data(deflated: bytes) -> bool:
    try:
        return body_kind(zlib.decompress(deflated)) != BodyKind.TEXT
    except zlib.error:
        return False
