"""The record of who did what to a site, a tag or an alert."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime
from enum import StrEnum
from typing import Any, Self

from watcher.model.alerts import AlertCourse
from watcher.model.notes import Author
from watcher.model.sites import OPTIONS, Scope, Site, State
from watcher.model.users import User


class Action(StrEnum):
    ADDED = "added"
    EDITED = "edited"
    PAUSED = "paused"
    RESUMED = "resumed"
    REMOVED = "removed"
    ACKNOWLEDGED = "acknowledged"
    APPROVED = "approved"
    MUTED = "muted"
    UNMUTED = "unmuted"


@dataclass(frozen=True, slots=True)
class Activity:
    at: datetime
    action: Action
    by: str | None  # None where the caller may not know this user
    by_tags: tuple[str, ...] | None = None  # their scope at the time
    site_id: int | None = None
    tag: str | None = None
    alert_id: int | None = None
    version: int | None = None  # that was approved; None for a file ahead of its release
    until: datetime | None = None  # of a mute
    note: str | None = None
    changes: Mapping[str, list[Any]] = field(default_factory=dict)  # by option, its old and its new value

    @classmethod
    def of(cls, user: User, at: datetime, action: Action, **facts: Any) -> Self:
        return cls(at, action, user.name, user.tags, **facts)

    def answers(self, alert: AlertCourse) -> bool:
        """Whether it names that alert, or is an approval of the site from while that was open."""
        meanwhile = alert.held_problems and alert.since <= self.at <= (alert.ended_at or self.at)
        return self.alert_id == alert.id if self.alert_id else self.action == Action.APPROVED and meanwhile

    def seen_in(self, scope: Scope, site: Site) -> Self | None:
        """Without another client's users, notes, tags and recipients. None for an edit of nothing else."""
        if scope.is_everything:
            return self
        changes = dict(self.changes)
        for name, shows in (
            ("tags", scope.has_tag),
            ("notify", lambda each: scope.has_recipient(each, site)),
        ):
            old, new = (list(filter(shows, side)) for side in changes.pop(name, [[], []]))
            if old != new:
                changes[name] = [old, new]
        if self.action == Action.EDITED and not changes:
            return None
        seen = replace(self, by_tags=None, changes=changes)
        return seen if Author(self.by, self.by_tags).is_known_in(scope) else replace(seen, by=None, note=None)


def of_edit(by: User, at: datetime, old: Site, new: Site) -> Iterator[Activity]:
    pairs = {
        each.attribute: [getattr(site, each.attribute) for site in (old, new)] for each in OPTIONS.values()
    }
    if changes := {name: pair for name, pair in pairs.items() if pair[0] != pair[1]}:
        yield Activity.of(by, at, Action.EDITED, site_id=new.id, changes=changes)
    if new.state != old.state:
        yield Activity.of(
            by, at, Action.PAUSED if new.state == State.PAUSED else Action.RESUMED, site_id=new.id
        )
