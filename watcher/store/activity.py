"""Who did what to a site, a tag or an alert, and when."""

from collections.abc import Collection, Iterable, Iterator

from sqlalchemy import ColumnElement, Connection, delete, func, insert, select, update

from watcher.model.activity import Action, Activity
from watcher.model.sites import Scope, Site
from watcher.store.columns import chunks
from watcher.store.tables import activity

_FIELDS = Activity.__slots__


def add(connection: Connection, done: Iterable[Activity]) -> None:
    rows = ({name: getattr(each, name) for name in _FIELDS} | {"action": each.action.value} for each in done)
    for chunk in chunks(rows):
        connection.execute(insert(activity), chunk)


def of_site(connection: Connection, scope: Scope, site: Site) -> Iterator[Activity]:
    """Newest first, with the mutes of its tags. `site` is as it is stored."""
    about = (activity.c.site_id == site.id) | activity.c.tag.in_(scope.narrowed(site).tags)
    return filter(None, (each.seen_in(scope, site) for each in _newest_first(connection, about)))


def last_silences(connection: Connection, site_ids: Iterable[int]) -> Iterator[Activity]:
    """Of each site, the latest mute, file approved ahead, and acknowledgement of each alert."""
    silencing = activity.c.action.in_([Action.MUTED, Action.ACKNOWLEDGED, Action.APPROVED])
    for chunk in chunks(site_ids):
        latest = select(func.max(activity.c.id)).where(
            activity.c.site_id.in_(chunk), silencing, activity.c.version.is_(None)
        )
        latest = latest.group_by(activity.c.site_id, activity.c.action, activity.c.alert_id)
        yield from _newest_first(connection, activity.c.id.in_(latest))


def recipients_named(connection: Connection, site_ids: Iterable[int]) -> set[str]:
    """In any edit of these sites."""
    edits = (
        each
        for chunk in chunks(site_ids)
        for each in _newest_first(connection, activity.c.site_id.in_(chunk))
    )
    return {name for each in edits for side in each.changes.get("notify", ()) for name in side}


def erase_names(connection: Connection, recipients: Collection[str], tags: Collection[str]) -> None:
    """Takes these recipients out of every edit, and deletes what was done to these tags."""
    connection.execute(delete(activity).where(activity.c.tag.in_(tags)))
    edits = select(activity.c.id, activity.c.changes).where(activity.c.changes.is_not(None))
    for id_, changes in connection.execute(edits).all() if recipients else ():
        before = changes.pop("notify", [[], []])
        old, new = ([name for name in side if name not in recipients] for side in before)
        if [old, new] == before:
            continue
        if old != new:
            changes["notify"] = [old, new]
        statement = update(activity).values(changes=changes) if changes else delete(activity)
        connection.execute(statement.where(activity.c.id == id_))


def _newest_first(connection: Connection, about: ColumnElement[bool]) -> Iterator[Activity]:
    query = select(*(activity.c[name] for name in _FIELDS)).where(about).order_by(activity.c.id.desc())
    for row in connection.execute(query).all():
        values = dict(zip(_FIELDS, row, strict=True))
        values |= {"action": Action(row.action), "changes": row.changes or {}}
        values["by_tags"] = row.by_tags and tuple(row.by_tags)
        yield Activity(**values)
