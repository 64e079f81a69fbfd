"""Stores a visit to a site's pages or sitemaps, and judges its robots.txt again in the light of it."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from sqlalchemy import Connection

from watcher.alerts import pacing
from watcher.deep.visit import Visited
from watcher.judge.analysis import Analysis
from watcher.judge.judge import Judgement, PagesSeen, judge
from watcher.judge.live import AnalysisInput
from watcher.judge.pages import Part, Seen
from watcher.model.alerts import OpenAlert
from watcher.model.checks import LeasedSite
from watcher.model.comparison import Expect, Finding
from watcher.model.events import Event
from watcher.monitor import review, routing
from watcher.monitor.record import AlertSubject, record, remind
from watcher.robots.harm import findings_of
from watcher.settings.values import Settings
from watcher.store import alerts, deep, schedule


@dataclass
class DeepResult:
    events: list[Event] = field(default_factory=list)
    site: LeasedSite | None = None  # that was checked
    unconfirmed: list[Finding] = field(default_factory=list)
    change: tuple[Finding, ...] | None = None  # of a version that has waited for this


class Review(NamedTuple):
    site: LeasedSite
    kept: dict[Part, bytes]  # before the visit
    given: AnalysisInput

    async def load(self) -> AnalysisInput:
        return self.given


def review_of(
    deep_lease: deep.DeepLease,
    visited: Visited | None,
    settings: Settings,
    now: datetime,
    connection: Connection,
) -> Review | None:
    """None where the visit changes nothing for the file, or another is about to follow."""
    site, part = schedule.as_it_stands(connection, deep_lease.site_id), deep_lease.part
    if not (site and site.version and site.judged_by) or part == Part.HOME:
        return None
    kept = deep.kept(connection, site.id)
    if visited and (
        visited.is_early or Part.PAGES in visited.next_parts or (site.waits_from and part == Part.SITEMAPS)
    ):
        return None
    if not (site.waits_from or (visited and visited.kept != kept.get(part))):
        return None
    given = review.analysis_input(
        connection, site, settings, now, may_wait=bool(visited) and part == Part.SITEMAPS
    )
    if visited and visited.kept:
        given = (
            replace(given, pages=visited.kept)
            if part == Part.SITEMAPS
            else replace(given, checked=visited.kept)
        )
    return Review(site, kept, given)


def store_visit(
    connection: Connection,
    deep_lease: deep.DeepLease,
    visited: Visited | None,
    reviewed: Review | None,
    analysis: Analysis | None,
    settings: Settings,
    now: datetime,
) -> DeepResult | None:
    """`visited` is None for a site that turned out to be down. None if the review is out of date."""
    part, site = deep_lease.part, schedule.as_it_stands(connection, deep_lease.site_id)
    if not (site and deep.is_ready(connection, site.id, part)):  # edited, paused or failing meanwhile
        deep.finish(connection, deep_lease, now)
        return DeepResult()
    if reviewed and not (
        review.same_to_judge(reviewed.site, site) and reviewed.kept == deep.kept(connection, site.id)
    ):
        return None
    conditions = alerts.conditions_of(connection, [site.id])[site.id]
    suspects = {
        name: datetime.fromisoformat(at) for name, at in deep_lease.memory.get("suspects", {}).items()
    }
    seen = visited.seen if visited and not visited.is_early else Seen()
    accepted = {
        name: [extent, until]
        for name, (extent, until) in deep_lease.memory.get("accepted", {}).items()
        if name.split(":", 2)[2] not in seen.sound and (not until or datetime.fromisoformat(until) > now)
    }
    file = review.served(site, analysis, (), settings) if analysis and analysis.verdict else None
    judgement = judge(
        review.site_state(site, conditions),
        PagesSeen(part, seen, suspects, {name: each[0] for name, each in accepted.items()}, file),
        now,
    )

    waiting = {name: at.isoformat() for name, at in judgement.suspects.items()}
    values: dict[str, Any] = {"memory": deep_lease.memory | {"suspects": waiting, "accepted": accepted}}
    if visited:
        values["memory"]["usual"] = visited.usual
        values |= {"kept": visited.kept} if visited.kept else {}
    soon = now + timedelta(seconds=min(settings.watch.deep_every, site.every_seconds or settings.watch.every))
    if not visited or part == Part.HOME:
        next_at = soon
    elif visited.is_early:
        next_at = now + deep.AFTER_SITEMAPS
    elif waiting:  # pages that fail by turns must not keep the site at the quick pace
        next_at = soon if suspects else min(soon, now + timedelta(seconds=pacing.CONFIRM_SECONDS))
    else:
        next_at = now + timedelta(seconds=settings.watch.deep_every)
    if not deep.finish(connection, deep_lease, next_at, **values):
        return DeepResult()
    for each in {
        *(visited.next_parts if visited else ()),
        *([Part.PAGES] if analysis and analysis.waits else ()),
    }:
        deep.make_due(connection, site.id, each, now, anew=True)
    if visited and part == Part.PAGES:
        deep.watch_home(connection, site.id, soon if visited.watches_home else None)
    if file:
        schedule.void_lease(connection, site.id, now, **review.store_verdict(connection, site, judgement))
    subject = (
        review.subject_of(site, site.version)
        if file
        else AlertSubject(site.id, site.origin, Expect(site.expect))
    )
    if not (judgement.analysis.findings or any(each.is_of_file for each in judgement.problems)):
        subject = subject._replace(last_well_at=None, new_version=None)  # those speak of the file
    events = _record(connection, subject, part, conditions, judgement, settings, now)
    return DeepResult(
        events,
        site if visited and part != Part.HOME else None,
        findings_of(each for each in seen.suspected if str(each.key) in waiting),
        review.findings_of_change(judgement) if file and site.judged_version != site.version else None,
    )


def _record(
    connection: Connection,
    subject: AlertSubject,
    part: Part,
    conditions: Sequence[OpenAlert],
    judgement: Judgement,
    settings: Settings,
    now: datetime,
) -> list[Event]:
    """Also reminds of what this visit has found as it was."""
    assert subject.site_id
    events = record(connection, subject, conditions, judgement, now)
    own = [each.id for each in conditions if each.holds(part.kinds)]
    if own and settings.can_send and (due := alerts.due_to_remind(connection, own, now)):
        for each in alerts.conditions_of(connection, [subject.site_id])[subject.site_id]:
            events += (
                remind(connection, AlertSubject(subject.site_id, subject.site, subject.expect), each, now)
                if each.id in due
                else ()
            )
    if events:
        routing.route(connection, settings, now)
    return events
