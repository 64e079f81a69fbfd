"""Approving a version or a file, which judges the site again without fetching anything."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from typing import NamedTuple

from sqlalchemy import Connection

from watcher.errors import InputError, NotFoundError
from watcher.judge.analysis import Analysis, analyse
from watcher.judge.judge import Approved, Judgement, can_be_approved, judge
from watcher.judge.live import AnalysisInput
from watcher.judge.pages import Part, extent_of, is_changed_sitemap, may_be_meant
from watcher.model.activity import Action, Activity
from watcher.model.alerts import ApprovalResult, OpenAlert, holds
from watcher.model.checks import LeasedSite
from watcher.model.comparison import Expect, Severity
from watcher.model.history import BLOCK_APPROVED_FOR, Approval, Version
from watcher.model.kinds import FILE_KINDS
from watcher.model.notes import Author
from watcher.model.problems import Problem
from watcher.model.users import OPERATOR, User
from watcher.monitor import policy
from watcher.monitor.record import AlertSubject, record
from watcher.monitor.review import analysis_input, same_to_judge, site_state
from watcher.monitor.routing import route
from watcher.origins import short_name
from watcher.robots.harm import findings_of
from watcher.settings.values import Settings
from watcher.store import activity, alerts, approvals, deep, history, schedule
from watcher.store.database import Database
from watcher.times import iso_or_none


class ApprovalRequest(NamedTuple):
    """Of the live version with all its problems, unless it says otherwise."""

    note: str | None = None
    number: int | None = None  # of an earlier version
    file: bytes | None = None  # ahead of its release
    alert_id: int | None = None  # takes only its problems
    lasts_seconds: int | None = None
    spares_critical: bool = False


def approve(
    database: Database,
    own: Settings,
    site_id: int,
    request: ApprovalRequest,
    now: datetime,
    *,
    by: User = OPERATOR,
    dry_run: bool = False,
) -> ApprovalResult:
    while True:
        with database.reading() as connection:
            settings = policy.in_force(connection, own, now)
            site = schedule.as_it_stands(connection, site_id)
            if site is None:
                raise NotFoundError("the site is no longer watched")
            version = None if request.file is not None else request.number or site.version
            approval = Approval(
                now,
                request.note,
                version,
                request.file,
                Author.of(by),
                request.lasts_seconds,
                partial=request.spares_critical,
            )
            conditions = alerts.conditions_of(connection, [site.id])[site.id]
            chosen = _chosen(conditions, request)
            given = _input(connection, site, settings, approval, chosen if request.alert_id else None)
        analysis = analyse(given) if given else Analysis()  # too slow to hold up every other writer
        # A sitemap is accepted as it is from then on, so its approval can have no end.
        of_pages = [
            each
            for each in chosen
            if version == site.version
            and may_be_meant(each)
            and not (request.lasts_seconds and is_changed_sitemap(each))
        ]
        if of_pages and not analysis.approval:
            analysis = Analysis(approval=approval._replace(partial=holds(conditions, FILE_KINDS)))
        if analysis.approval:
            ends = [analysis.approval.until, *(_end(each, approval) for each in of_pages)]
            analysis = analysis._replace(
                approval=analysis.approval._replace(until=min(filter(None, ends), default=None))
            )
        judgement = judge(site_state(site, conditions), Approved(analysis, of_pages), now)
        if dry_run:
            return _result(site, approval, judgement, conditions, conditions)
        with database.writing() as connection:
            latest = schedule.as_it_stands(connection, site_id)
            if (
                latest
                and same_to_judge(site, latest)
                and alerts.conditions_of(connection, [site_id])[site_id] == conditions
            ):
                if analysis.approval or not (given and approval.version):
                    _store(
                        connection, latest, approval, judgement, conditions, settings, by, request.alert_id
                    )
                return _result(
                    site,
                    approval,
                    judgement,
                    conditions,
                    alerts.conditions_of(connection, [site_id])[site_id],
                )


def _end(problem: Problem, approval: Approval) -> datetime | None:
    """Of the approval of a page's problem. A site that is out of search as a whole is never so for good."""
    if approval.lasts_seconds:
        return approval.at + timedelta(seconds=approval.lasts_seconds)
    return approval.at + BLOCK_APPROVED_FOR if problem.finding.details.get("whole_site") else None


def _chosen(conditions: Sequence[OpenAlert], request: ApprovalRequest) -> list[Problem]:
    own = [each for one in conditions if request.alert_id in (None, one.id) for each in one.problems]
    if request.alert_id and not own:
        raise InputError(f"alert {request.alert_id} has ended, so nothing was approved")
    if request.alert_id and not any(map(can_be_approved, own)):
        raise InputError(
            f"alert {request.alert_id} is about nothing that could be intended; acknowledge it instead"
        )
    if request.alert_id and request.lasts_seconds and all(map(is_changed_sitemap, own)):
        raise InputError("the approval of a sitemap cannot have an end; approve it without one")
    return [
        each for each in own if not (request.spares_critical and each.finding.severity == Severity.CRITICAL)
    ]


def nothing_to_approve(origin: str) -> InputError:
    name = short_name(origin)
    return InputError(
        f"{name} has not served a file yet, so there is none to approve", hint="check", name=name
    )


def _input(
    connection: Connection,
    site: LeasedSite,
    settings: Settings,
    approval: Approval,
    only: Sequence[Problem] | None,
) -> AnalysisInput | None:
    """None when the approval changes nothing as yet, or nothing any more."""
    if site.version is None or site.needs_baseline:
        if approval.body is None:
            raise nothing_to_approve(site.origin)
        return None
    if only is not None and all(map(may_be_meant, only)):
        return None
    given = analysis_input(connection, site, settings, approval.at)
    if approval.version is None:
        return replace(given, awaited=approval)
    version = history.numbered(connection, site.id, [approval.version])[approval.version]
    good = given.versions.get(given.good.last) if given.good else None
    if _is_superseded(version, good or given.stored):
        return None
    keys = None if only is None else {each.key for each in only}
    return replace(given, versions={**given.versions, version.number: version}, approved=approval, only=keys)


def _is_superseded(version: Version, good: Version | None) -> bool:
    return good is not None and version.first_seen < good.first_seen


def _store(
    connection: Connection,
    site: LeasedSite,
    asked: Approval,
    judgement: Judgement,
    conditions: Sequence[OpenAlert],
    settings: Settings,
    by: User,
    alert_id: int | None,
) -> None:
    analysis, now = judgement.analysis, asked.at
    if asked.version is None:
        approvals.withdraw_awaited(connection, [site.id])
    approval = analysis.approval or asked
    approvals.add(connection, site.id, approval)
    facts = {"site_id": site.id, "version": approval.version, "note": approval.note, "until": approval.until}
    activity.add(connection, [Activity.of(by, now, Action.APPROVED, alert_id=alert_id, **facts)])
    values: dict[str, object] = {"judge_again_at": analysis.judge_again_at} if analysis.verdict else {}
    if analysis.approval and analysis.verdict:
        values["fix"] = analysis.fix and analysis.fix.to_dict()
        values |= {"good": analysis.verdict.good.to_dict(), "memory": judgement.memory.to_dict()}
    schedule.void_lease(connection, site.id, now, **values)
    taken = list(filter(may_be_meant, _taken(judgement, conditions)))
    sizes = {each.finding.details["url"]: {"urls": 0} for each in taken if is_changed_sitemap(each)}
    deep.remember(connection, site.id, Part.SITEMAPS, "usual", sizes, now)
    if sizes:
        deep.make_due(connection, site.id, Part.SITEMAPS, now)
    ends = {
        str(each.key): [extent_of(each), iso_or_none(_end(each, asked))]
        for each in taken
        if not is_changed_sitemap(each)
    }
    deep.remember(connection, site.id, Part.PAGES, "accepted", ends, now)
    subject = AlertSubject(site.id, site.origin, Expect(site.expect), new_version=site.version)
    if record(connection, subject, conditions, judgement, now):
        route(connection, settings, now)


def _taken(judgement: Judgement, conditions: Sequence[OpenAlert]) -> list[Problem]:
    held = (each for one in conditions for each in one.problems if each.key in judgement.ended)
    return list({each.key: each for each in (*judgement.analysis.taken, *held)}.values())


def _result(
    site: LeasedSite,
    asked: Approval,
    judgement: Judgement,
    before: Sequence[OpenAlert],
    after: Sequence[OpenAlert],
) -> ApprovalResult:
    approval = judgement.analysis.approval
    ended = tuple(one for one in before if all(each.key in judgement.ended for each in one.problems))
    taken = tuple(findings_of(_taken(judgement, before)))
    still_open = tuple(each for each in after if each not in ended)
    return ApprovalResult(site.origin, approval or asked, bool(approval), taken, ended, still_open)
