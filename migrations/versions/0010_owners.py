"""The owner of each recipient and the author of each note, folded deliveries, dead channels and damage."""

import json
from collections import defaultdict
from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0010"
down_revision = "0009"

ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
STOPPED = "site_id IN (SELECT id FROM sites WHERE state = 'removed')"


def upgrade() -> None:
    op.add_column("sites", sa.Column("notify_owners", sa.Text()))
    op.add_column("approvals", sa.Column("author", sa.Text()))
    op.add_column("alerts", sa.Column("note_author", sa.Text()))
    op.add_column("channels", sa.Column("down", sa.Boolean(), nullable=False, server_default=sa.false()))
    op.add_column("deliveries", sa.Column("folded_into", ID))
    op.add_column("bodies", sa.Column("damaged", sa.Boolean()))
    for name, table, column, where in (
        ("ix_deliveries_folded", "deliveries", "folded_into", sa.text("folded_into IS NOT NULL")),
        ("ix_bodies_damaged", "bodies", "id", sa.text("damaged")),
    ):
        op.create_index(name, table, [column], sqlite_where=where, postgresql_where=where)
    # They would silence whoever watches the site next.
    op.execute(f"DELETE FROM mutes WHERE {STOPPED}")
    op.execute(f"DELETE FROM approvals WHERE version IS NULL AND {STOPPED}")
    op.execute("DELETE FROM moments WHERE name = 'cannot_send'")

    tags = defaultdict(list)
    for site_id, tag in _run("SELECT site_id, tag FROM site_tags ORDER BY tag"):
        tags[site_id].append(tag)
    _end_one_sided_silences(tags)
    _find_owners(tags)
    _find_authors(tags)
    _take_notes_from_sentences()


def _run(statement: str, **values: Any) -> list[Any]:
    result = op.get_bind().execute(sa.text(statement), values)
    return list(result) if result.returns_rows else []


def _end_one_sided_silences(tags: dict[int, list[str]]) -> None:
    """One client's mute of a shared site, or file approved ahead, would silence the others."""
    latest = (
        "SELECT MAX(id) FROM activity WHERE site_id IS NOT NULL AND version IS NULL "
        "AND action IN ('muted', 'approved') GROUP BY site_id, action"
    )
    for site_id, action, by_tags in _run(
        f"SELECT site_id, action, by_tags FROM activity WHERE id IN ({latest})"
    ):
        if by_tags and set(tags[site_id]) - set(json.loads(by_tags)):
            if action == "muted":  # ended, so that what it has held is sent
                _run("UPDATE mutes SET until = 0 WHERE site_id = :site", site=site_id)
            else:
                _run("DELETE FROM approvals WHERE site_id = :site AND version IS NULL", site=site_id)


def _find_owners(tags: dict[int, list[str]]) -> None:
    """Walks each site's edits backwards, to the tags that it had when a recipient was named."""
    edits = defaultdict(list)
    query = "SELECT site_id, by_tags, changes FROM activity WHERE changes IS NOT NULL ORDER BY id DESC"
    for site_id, by_tags, changes in _run(query):
        edits[site_id].append((by_tags and json.loads(by_tags), json.loads(changes)))
    rows = []
    for site_id, notify in _run("SELECT id, notify FROM sites WHERE notify IS NOT NULL"):
        then, owners = tags[site_id], dict[str, list[str]]()
        for by_tags, changes in edits[site_id]:
            old, new = changes.get("notify", ((), ()))
            for name in set(new) - set(old) - owners.keys():
                owners[name] = [tag for tag in then if tag in (by_tags or then)]
            then = changes.get("tags", [then])[0] or then  # a site without tags gives them its first
        found = {name: own for name in json.loads(notify) if (own := owners.get(name) or then)}
        rows += [{"site": site_id, "owners": json.dumps(found)}] if found else []
    if rows:
        op.get_bind().execute(sa.text("UPDATE sites SET notify_owners = :owners WHERE id = :site"), rows)


def _find_authors(tags: dict[int, list[str]]) -> None:
    """The activity has them, but not for what was imported. Such a note may be any one client's."""
    authors = {
        (site_id, action, alert_id or at, note): [by, by_tags and json.loads(by_tags)]
        for site_id, action, alert_id, at, note, by, by_tags in _run(
            'SELECT site_id, action, alert_id, at, note, "by", by_tags FROM activity ORDER BY id'
        )
    }
    for table, column, action, key in (
        ("approvals", "author", "approved", "at"),
        ("alerts", "note_author", "acknowledged", "id"),
    ):
        for id_, site_id, which, note in _run(
            f"SELECT id, site_id, {key}, note FROM {table} WHERE note IS NOT NULL"
        ):
            unknown = [None, [] if tags[site_id][1:] else tags[site_id] or None]
            author = json.dumps(authors.get((site_id, action, which, note), unknown))
            _run(f"UPDATE {table} SET {column} = :author WHERE id = :id", author=author, id=id_)


def _take_notes_from_sentences() -> None:
    """A client's note becomes a field of the event that quoted it, so that it can be left out."""
    notes = defaultdict(list)
    for site_id, note, by, by_tags in _run(
        "SELECT site_id, note, \"by\", by_tags FROM activity WHERE action = 'approved' AND note IS NOT NULL"
    ):
        notes[site_id].append((note, [by, by_tags and json.loads(by_tags)]))
    query = "SELECT events.id, data FROM events JOIN alerts ON alerts.id = alert_id WHERE site_id = :site"
    for site_id, given in notes.items():
        given.sort(key=lambda each: -len(each[0]))  # one may begin with another
        for event_id, stored in _run(query, site=site_id):
            data = json.loads(stored)
            for note, author in given:
                said = [data["title"], *data["notes"]]
                bare = [
                    each.replace(f", with the note: {note}", ".").replace(
                        f"was approved ({note})", "was approved"
                    )
                    for each in said
                ]
                if bare != said:
                    if author[1]:
                        data |= {"title": bare[0], "notes": bare[1:], "note": [note, author]}
                        text = json.dumps(data, separators=(",", ":"))
                        _run("UPDATE events SET data = :data WHERE id = :id", data=text, id=event_id)
                    break
