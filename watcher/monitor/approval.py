"""Approving a version or a file, which judges the site again without fetching anything."""

from dataclasses import replace
from datetime import datetime

from sqlalchemy import Connection

from watcher.alerts import deep as deep_alerts
from watcher.alerts.conditions import FILE_KINDS, holds
from watcher.alerts.decide import Analysis, decide_approval
from watcher.errors import InputError, NotFoundError
from watcher.model.activity import Action, Activity
from watcher.model.alerts import ApprovalResult, Decision
from watcher.model.checks import LeasedSite
from watcher.model.comparison import Expect
from watcher.model.history import Approval, Version
from watcher.model.notes import Author
from watcher.model.users import OPERATOR, User
from watcher.monitor import policy
from watcher.monitor.analysis import AnalysisInput, analyse
from watcher.monitor.check import alert_state, analysis_input, policy_for
from watcher.monitor.routing import AlertSubject, publish, route
from watcher.origins import short_name
from watcher.settings.values import Settings
from watcher.store import activity, alerts, approvals, deep, history, schedule
from watcher.store.database import Database


def approve(
    database: Database,
    own: Settings,
    site_id: int,
    now: datetime,
    *,
    number: int | None = None,
    file: bytes | None = None,
    note: str | None = None,
    by: User = OPERATOR,
) -> ApprovalResult:
    """Approves the live version, unless given the `number` of another, or a `file` ahead of its release."""
    while True:
        with database.reading() as connection:
            settings = policy.in_force(connection, own, now)
            site = schedule.as_it_stands(connection, site_id)
            if site is None:
                raise NotFoundError("the site is no longer watched")
            version = None if file is not None else number or site.version
            approval = Approval(now, note, version, file, Author.of(by))
            given = _input(connection, site, settings, approval)
        analysis = analyse(given) if given else Analysis()  # too slow to hold up every other writer
        with database.writing() as connection:
            latest = schedule.as_it_stands(connection, site_id)
            if latest and _same_to_judge(site, latest):
                result = _store(connection, latest, approval, analysis, settings)
                facts = {"site_id": site_id, "version": result.approval.version, "note": note}
                activity.add(connection, [Activity.of(by, now, Action.APPROVED, **facts)])
                return result


def nothing_to_approve(origin: str) -> InputError:
    name = short_name(origin)
    return InputError(
        f"{name} has not served a file yet, so there is none to approve", hint="check", name=name
    )


def _same_to_judge(site: LeasedSite, latest: LeasedSite) -> bool:
    names = ("version", "good", "judged_by", "needs_baseline", "key_urls", "expect", "strict", "routine")
    return all(getattr(site, name) == getattr(latest, name) for name in names)


def _input(
    connection: Connection, site: LeasedSite, settings: Settings, approval: Approval
) -> AnalysisInput | None:
    """None when the approval changes nothing as yet, or nothing any more."""
    if site.version is None or site.needs_baseline:
        if approval.body is None:
            raise nothing_to_approve(site.origin)
        return None
    given = analysis_input(connection, site, None, policy_for(site, settings)[0], approval.at)
    if approval.version is None:
        return replace(given, awaited=approval)
    version = history.numbered(connection, site.id, [approval.version])[approval.version]
    good = given.versions.get(given.good.last) if given.good else None
    if _is_superseded(version, good or given.stored):
        return None
    return replace(given, versions={**given.versions, version.number: version}, approved=approval)


def _is_superseded(version: Version, good: Version | None) -> bool:
    return good is not None and version.first_seen < good.first_seen


def _store(
    connection: Connection, site: LeasedSite, approval: Approval, analysis: Analysis, settings: Settings
) -> ApprovalResult:
    now = approval.at
    approvals.add(connection, site.id, approval)
    if approval.version is None and analysis.approval and site.version:  # the file is live already
        approvals.note_release(connection, site.id, site.version)
        approval = analysis.approval
    conditions = alerts.conditions_of(connection, [site.id])[site.id]
    decisions: list[Decision] = []
    values = {}
    if analysis.approval and analysis.good:
        plan = decide_approval(alert_state(site, conditions), analysis, now)
        decisions += plan.decisions
        alerts.keep_fix(connection, site.id, analysis.fix)
        values = {"good": analysis.good.to_dict(), "memory": plan.memory.to_dict()}
        if approval.version == site.version and not holds(conditions, FILE_KINDS):  # see `ends_by_approval`
            accepted, sitemaps = deep_alerts.approve_sitemaps(
                short_name(site.origin), conditions, note=approval.signed_note, now=now
            )
            decisions += accepted
            deep.forget_usual(connection, site.id, sitemaps, now)
    schedule.void_lease(connection, site.id, now, **values)
    subject = AlertSubject(site.id, site.origin, Expect(site.expect), new_version=site.version)
    publish(connection, subject, decisions, now)
    alerts.note_worst(connection, [site.id])
    route(connection, settings, now)
    still_open = alerts.conditions_of(connection, [site.id])[site.id]
    open_ids = {each.id for each in still_open}
    ended = tuple(each for each in conditions if each.id not in open_ids)
    return ApprovalResult(site.origin, approval, bool(analysis.approval), ended, tuple(still_open))
