"""From a judgement to the steps in the lives of a site's alerts."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from types import MappingProxyType
from typing import NamedTuple

from watcher.alerts.pacing import ACKNOWLEDGED_REMINDERS, REMINDERS
from watcher.judge import flapping
from watcher.judge.judge import Judgement, is_news
from watcher.judge.own_rules import STANCE
from watcher.judge.pages import Part
from watcher.judge.sections import is_section
from watcher.model.alerts import OpenAlert
from watcher.model.comparison import REPAIR, Expect, Finding, Severity, worst
from watcher.model.events import EventType
from watcher.model.kinds import FILE_KINDS, KINDS, NO_FILE_KINDS
from watcher.model.problems import Ending, Problem, ProblemKey
from watcher.robots.harm import finding_rank, findings_of

# After one of these, every rule looks new or lost.
_WHOLE_FILE = frozenset({"site_blocked", "site_unblocked", *NO_FILE_KINDS})
# These explain the findings beside them.
_LEADING = frozenset({flapping.KIND, "idle_line"})


class AlertStep(NamedTuple):
    type: EventType | None  # without one it is stored, and nobody is told
    alert: OpenAlert | None  # None raises a new one
    problems: tuple[Problem, ...]  # what is open afterwards
    findings: tuple[Finding, ...] = ()
    ended: Mapping[ProblemKey, Ending] = MappingProxyType({})  # of the alert's problems
    replaces: tuple[OpenAlert, ...] = ()  # which a new alert ends, in place of a recovery of their own

    @property
    def severity(self) -> Severity:
        """An alert without a problem is routine. One that ends keeps the severity that it had."""
        if self.problems:
            return worst(each.finding for each in self.problems)
        return self.alert.severity if self.alert else Severity.INFO

    @property
    def gone(self) -> list[Problem]:
        return [each for each in self.alert.problems if each.key in self.ended] if self.alert else []


def reconcile(conditions: Sequence[OpenAlert], judgement: Judgement) -> list[AlertStep]:
    """At most one new alert, however much happened at once. It comes last."""
    present = {each.key: each for each in judgement.problems}
    known = {each.key: each for one in conditions for each in one.problems}
    fresh = {key: each for key, each in present.items() if is_news(each, known)}
    endings = {**judgement.ended, **dict.fromkeys(fresh.keys() & known.keys(), Ending.REPLACED)}
    steps = []
    for alert in conditions:
        ended = {each.key: endings[each.key] for each in alert.problems if each.key in endings}
        left = [present.get(each.key, each) for each in alert.problems if each.key not in ended]
        newly_known = () if judgement.analysis.switched else _of_new_crawlers(alert, fresh, present)
        left += [
            fresh.pop(key) for key in list(fresh) if key in newly_known or _joins(key, left, ended, judgement)
        ]
        if tuple(left) != alert.problems or ended:
            steps.append(AlertStep(None, alert, tuple(left), ended=ended))
    easing = [
        each for each in steps if each.ended and not (_is_switch(each, judgement) or _is_progress(each))
    ]
    if fresh or (judgement.findings and not easing):
        return [*steps, _raised(tuple(fresh.values()), easing, judgement)]
    return [_eased(each, judgement) if each in easing else each for each in steps]


def reminder(alert: OpenAlert) -> AlertStep:
    return AlertStep(EventType.REMINDER, alert, alert.problems, tuple(findings_of(alert.problems)))


def next_reminder(step: AlertStep, expect: Expect, now: datetime, *, acknowledged: bool) -> datetime | None:
    every = (ACKNOWLEDGED_REMINDERS if acknowledged else REMINDERS).get(step.severity)
    return now + every if every and step.problems and expect != Expect.ANY else None


def _of_new_crawlers(
    alert: OpenAlert, fresh: Mapping[ProblemKey, Problem], present: Mapping[ProblemKey, Problem]
) -> set[ProblemKey]:
    """Of an unchanged file. A crawler that the catalogue has gained makes no news of what was told."""
    told: dict[tuple[str, str, Severity], set[str]] = {}
    for each in alert.problems if fresh else ():
        if each.is_of_file and each.key in present:
            cause = each.key.kind, each.key.subject, each.finding.severity
            told.setdefault(cause, set()).update(each.finding.crawlers)
    return {
        key
        for key, each in fresh.items()
        if (named := told.get((key.kind, key.subject, each.finding.severity)))
        if key.crawler not in named and not named.isdisjoint(each.finding.crawlers)
    }


def _joins(
    key: ProblemKey, left: Sequence[Problem], ended: Mapping[ProblemKey, Ending], judgement: Judgement
) -> bool:
    """Whether a new problem is only one more side of what an alert has told."""
    keys = {each.key for each in left}
    if judgement.switching and ProblemKey(flapping.KIND) in keys:
        return key.kind in FILE_KINDS
    if (
        key.kind in Part.PAGES.kinds
        and is_section(key.subject)
        and any(each.key.kind == key.kind for each in left)
    ):
        # Sections are looked at in turn, so one that never was well may be found only later.
        return any(each.key == key and each.finding.details.get("never_well") for each in judgement.problems)
    if key.kind == STANCE and not judgement.findings:  # the stance has changed, and not the file
        return any(each.kind == STANCE for each in keys)
    if key.kind == "key_url_blocked":  # it was added to a blocked site
        return ProblemKey("site_blocked", key.crawler) in keys
    # A section's block that has narrowed, or what is left beside a key URL of a site's block.
    about_file = any(each.is_of_file for each in left)
    return key.kind == "paths_blocked" and any(
        (about_file and each.kind == "site_blocked")
        or (each[:2] == key[:2] and each != key and key.subject.startswith(each.subject))
        for each, how in ended.items()
        if how != Ending.APPROVED
    )


def _is_progress(step: AlertStep) -> bool:
    """A move towards the stance on AI is routine, until it is met."""
    is_left = any(each.key.kind == STANCE for each in step.problems)
    return is_left and all(key.kind == STANCE and how == Ending.MENDED for key, how in step.ended.items())


def _is_switch(step: AlertStep, judgement: Judgement) -> bool:
    return judgement.switching and any(each.key.kind == flapping.KIND for each in step.problems)


def _eased(step: AlertStep, judgement: Judgement) -> AlertStep:
    findings = (*findings_of(step.problems), *map(_as_repair, judgement.findings))
    return step._replace(type=EventType.UPDATED if step.problems else EventType.RESOLVED, findings=findings)


def _raised(fresh: tuple[Problem, ...], easing: Sequence[AlertStep], judgement: Judgement) -> AlertStep:
    # A notice of flapping must say what the live version does, though that may be known already.
    flaps = any(each.key.kind == flapping.KIND for each in fresh)
    wrong = findings_of(judgement.problems if flaps else fresh)
    findings = _news(wrong, [each for step in easing for each in step.gone], judgement.findings)
    if not fresh:
        findings = tuple(each.as_routine(each.why_routine) for each in findings)
    replaces = tuple(step.alert for step in easing if step.alert and not step.problems)
    return AlertStep(EventType.RAISED, None, fresh, findings, replaces=replaces)


def _news(
    wrong: Sequence[Finding], gone: Sequence[Problem], change: Sequence[Finding]
) -> tuple[Finding, ...]:
    """The findings of the change, and of the new problems that the change does not tell in full."""
    if any(each.key.kind in _WHOLE_FILE for each in gone):
        change = [each for each in change if each.kind in _WHOLE_FILE and KINDS[each.kind].blocks]
    if any(each.is_of_file for each in gone):
        kinds = {each.kind for each in wrong}
        change = [
            _as_repair(each) if _is_access(each) and each.kind not in kinds else each for each in change
        ]
    told = {subject for each in change if each.needs_person for subject in _subjects(each)}
    untold = [each for each in wrong if not _subjects(each) <= told]
    replaced = {(each.kind, each.crawlers) for each in untold}
    findings = [*untold, *(each for each in change if (each.kind, each.crawlers) not in replaced)]
    findings.sort(key=lambda each: (-each.severity.rank, each.kind not in _LEADING, finding_rank(each)))
    return tuple(findings)


def _subjects(finding: Finding) -> set[tuple[str, Severity, str]]:
    """A finding of the same kind, about other crawlers, does not tell this one."""
    return {(finding.kind, finding.severity, name) for name in finding.crawlers or [""]}


def _is_access(finding: Finding) -> bool:
    return KINDS[finding.kind].blocks or KINDS[finding.kind].opens


def _as_repair(finding: Finding) -> Finding:
    """So that no message advises undoing it."""
    return replace(finding, details={**finding.details, REPAIR: True})
