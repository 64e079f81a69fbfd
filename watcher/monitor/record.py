"""The one writer of problems, alerts and events."""

import shlex
import uuid
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from itertools import chain
from typing import Any, NamedTuple

from sqlalchemy import Connection

from watcher.alerts.reconcile import AlertStep, next_reminder, reconcile, reminder
from watcher.judge.judge import Judgement
from watcher.judge.pages import may_be_meant
from watcher.model.alerts import OpenAlert
from watcher.model.comparison import Expect, Finding
from watcher.model.events import ApprovalTerms, Event, EventType
from watcher.model.fix import Fix
from watcher.model.kinds import FETCH_KINDS, KINDS, Source
from watcher.model.notes import AGENCY, Author, Note
from watcher.model.problems import Ending, ProblemRecord
from watcher.model.trimming import trimmed
from watcher.model.users import User
from watcher.monitor import redirects
from watcher.origins import short_name
from watcher.robots.harm import findings_of
from watcher.store import alerts, events, problems, sites
from watcher.text import visible
from watcher.wording import titles
from watcher.wording.advice import by_setting
from watcher.wording.describe import Words, describe


class AlertSubject(NamedTuple):
    """The site that a judgement concerns. By default, the monitor itself."""

    site_id: int | None = None
    site: str | None = None
    expect: Expect = Expect.OPEN
    last_well_at: datetime | None = None
    old_version: int | None = None  # only when this check found a change
    new_version: int | None = None
    reply: str | None = None  # what the server answered
    from_start: bool = False  # it is seen for the first time


class Case(NamedTuple):
    subject: AlertSubject
    conditions: Sequence[OpenAlert]  # all that are open
    judgement: Judgement
    now: datetime


class _Step(NamedTuple):
    case: Case
    step: AlertStep
    words: Words

    @classmethod
    def of(cls, case: Case, step: AlertStep) -> "_Step":
        site, version = short_name(case.subject.site or ""), case.subject.new_version
        return cls(case, step, describe(step, case.judgement, site, version, case.now))

    @property
    def since(self) -> datetime:
        return self.case.judgement.since or self.case.now


def record(
    connection: Connection,
    subject: AlertSubject,
    conditions: Sequence[OpenAlert],
    judgement: Judgement,
    now: datetime,
) -> list[Event]:
    return record_all(connection, [Case(subject, conditions, judgement, now)])


def record_all(connection: Connection, cases: Iterable[Case]) -> list[Event]:
    """Each of another site. The caller then routes the events, in the same transaction."""
    steps: list[_Step] = []
    leads: dict[int, Finding | None] = {}
    for case in cases:
        own = reconcile(case.conditions, case.judgement)
        steps += (_Step.of(case, step) for step in own)
        if own and case.subject.site_id:
            touched = {step.alert.id for step in own if step.alert}
            rest = (each.problems for each in case.conditions if each.id not in touched)
            held = {id(each.finding): each.finding for each in chain(*(step.problems for step in own), *rest)}
            leads[case.subject.site_id] = titles.lead(list(held.values())) if held else None
    alerts.note_worst(connection, leads)
    return _store(connection, steps)


def remind(connection: Connection, subject: AlertSubject, alert: OpenAlert, now: datetime) -> list[Event]:
    return _store(connection, [_Step.of(Case(subject, (), Judgement(), now), reminder(alert))])


def tell_of_acknowledgement(
    connection: Connection, alert: OpenAlert, by: User, note: str | None, now: datetime
) -> bool:
    """`alert` is as it was before. False if this is no news, or nobody has heard of the alert."""
    if (alert.acknowledged and not note) or not events.heard(connection, [alert.id]):
        return False
    site_id = alerts.site_of(connection, alert.id)
    site = sites.by_id(connection, [site_id])[site_id].origin if site_id else None
    title = titles.state(short_name(site or ""), findings_of(alert.problems), "still")
    told = (str(uuid.uuid4()), EventType.ACKNOWLEDGED, now, alert.id, site, alert.severity, title)
    author = Author.of(by) if by.id else AGENCY  # "the command line" is nobody's name
    events.add(connection, [Event(*told, note=Note(note or "", author), author_address=by.email)])
    return True


def _store(connection: Connection, steps: Sequence[_Step]) -> list[Event]:
    new_ids = iter(alerts.add(connection, [_row(each) for each in steps if not each.step.alert]))
    by_id = [(each.step.alert.id if each.step.alert else next(new_ids), each) for each in steps]
    alerts.change(connection, (row for alert_id, each in by_id for row in _changes(alert_id, each)))
    _store_problems(connection, by_id)
    told = [(alert_id, each) for alert_id, each in by_id if each.step.type]
    subjects = [each.case.subject for _, each in told]
    fixes = alerts.fixes(connection, {each.site_id for each in subjects if each.site_id})
    forms = redirects.other_forms(connection, {each.site for each in subjects if each.site})
    new = [
        _event(alert_id, each, fixes.get(subject.site_id), forms.get(subject.site or "", ()))
        for (alert_id, each), subject in zip(told, subjects, strict=True)
    ]
    events.add(connection, new)
    return new


def _row(of: _Step) -> dict[str, Any]:
    """What the step sets in the row of its alert."""
    (subject, _, _, now), step, words = of
    alert = step.alert
    remind_at = next_reminder(step, subject.expect, now, acknowledged=bool(alert and alert.acknowledged))
    told = {"severity": step.severity, "title": visible(words.what_is_left or words.title)}
    if alert is None:
        row = {"site_id": subject.site_id, "since": of.since, "version": subject.new_version}
        return {**row, **told, "open": bool(step.problems), "remind_at": remind_at}
    if step.type == EventType.REMINDER:
        return {"remind_at": remind_at}
    if step.problems:
        return {**told, **({"remind_at": remind_at} if step.type else {})}
    ending = max(step.ended.values(), key=lambda each: each == Ending.APPROVED)
    return {"open": False, "remind_at": None, "ended_at": now, "ending": ending.value}


def _changes(alert_id: int, of: _Step) -> Iterator[dict[str, Any]]:
    if of.step.alert:
        yield {"alert": alert_id, **_row(of)}
    for each in of.step.replaces:
        yield {"alert": each.id, "ending": Ending.REPLACED.value, "replaced_by": alert_id}


def _store_problems(connection: Connection, steps: Sequence[tuple[int, _Step]]) -> None:
    ended, changed, begun = [], [], []
    for alert_id, each in steps:
        step, subject, since = each.step, each.case.subject, each.since
        # One kind of outage ends where the next begins, which is known only at its second failure.
        at = since if all(key.kind in FETCH_KINDS for key in step.ended) else each.case.now
        ended += [(alert_id, key, how, at, subject.new_version) for key, how in step.ended.items()]
        before = {one.key: one for one in step.alert.problems} if step.alert else {}
        for one in step.problems:
            if one.key not in before:
                begun.append(ProblemRecord(one, since, subject.new_version, subject.from_start, alert_id))
            elif one != before[one.key]:
                changed.append((alert_id, one))
    problems.end(connection, ended)
    problems.refresh(connection, changed)
    problems.begin(connection, begun)


def _event(alert_id: int, of: _Step, fix: Fix | None, other_forms: tuple[str, ...]) -> Event:
    (subject, _, judgement, now), step, words = of
    assert step.type
    # The sites that an alert about the monitor lists decide its routing, so they are all kept.
    findings, cut = trimmed(step.findings) if subject.site else (step.findings, ())
    approval = judgement.analysis.approval
    approved = Ending.APPROVED in step.ended.values() or bool(approval and not step.problems)
    about_file = any(each.is_of_file for each in step.problems)
    needs_person = any(each.needs_person for each in step.findings)
    return Event(
        str(uuid.uuid4()),
        step.type,
        now,
        alert_id,
        subject.site,
        step.severity,
        words.title,
        findings,
        words.notes,
        subject.old_version,
        subject.new_version,
        None if step.type == EventType.RESOLVED else subject.last_well_at,
        max(0, round((now - step.alert.since).total_seconds())) if step.alert else None,
        tuple(each.id for each in step.replaces),
        _command(subject, step),
        approved=approved,
        fix=fix if about_file and needs_person and not by_setting(step.findings) else None,
        consequence=words.consequence,
        reply=subject.reply,
        expect=subject.expect,
        gist=words.gist,
        note=approval.signed_note if approval else None,
        also_for=other_forms,
        approvable=step.type != EventType.UPDATED and (about_file or any(map(may_be_meant, step.problems))),
        terms=ApprovalTerms(approval.at, approval.until, approval.partial)
        if approval and step.type != EventType.REMINDER
        else None,
        operator_notes=(*words.operator_notes, *cut),
    )


def _command(subject: AlertSubject, step: AlertStep) -> str:
    """To look further."""
    about = step.problems or step.gone
    source = KINDS[about[0].key.kind].source if about else None
    if step.problems and step.findings:  # an alert may hold problems of both the file and the pages
        source = KINDS[step.findings[0].kind].source
    if subject.site is None:
        return "watcher channels" if about[0].key.subject else "watcher status"
    if source == Source.DEEP_CHECK or (step.problems and "other_site" in step.findings[0].details):
        details = {"url": subject.site, **(step.findings[0].details if step.problems else {})}
        probe = ["--probe-as", details["probed"]] if details.get("probed") else []
        return shlex.join(["watcher", "inspect", details["url"], *probe])
    site = shlex.quote(short_name(subject.site))
    good = next(
        (each.details["good_version"] for each in step.findings if "good_version" in each.details), None
    )
    if good and step.problems:
        return f"watcher diff {site} {good} {subject.new_version or 'latest'}"
    if subject.old_version:
        return f"watcher diff {site} {subject.old_version} {subject.new_version}"
    if subject.new_version and step.problems and source != Source.FETCH:
        return f"watcher show {site}@{subject.new_version}"
    return f"watcher history {site}"
