"""From what is wrong now and what has just changed, to what people are told."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import Any

from watcher.alerts import titles
from watcher.alerts.advice import REPAIR
from watcher.model.alerts import Condition, Decision
from watcher.model.comparison import Expect, Finding, Problem, Severity, worst
from watcher.model.events import EventType
from watcher.model.history import Approval
from watcher.model.kinds import KINDS, NO_FILE_KINDS, Source, kinds_from
from watcher.robots.harm import finding_rank
from watcher.robots.rules import encode_pattern
from watcher.times import readable, roughly

# A problem's key begins with its kind. A check ends only problems of the kinds that it looked for.
FILE_KINDS = kinds_from(Source.COMPARISON)
FETCH_KINDS = kinds_from(Source.FETCH)

HOW_TO_APPROVE = "If this was intended: watcher approve"

REMINDERS = {Severity.CRITICAL: timedelta(days=1), Severity.WARNING: timedelta(weeks=1)}
# After one of these, every rule looks new or lost.
_WHOLE_FILE = frozenset({"site_blocked", "site_unblocked", *NO_FILE_KINDS})


@dataclass(frozen=True, slots=True)
class ProblemUpdate:
    site: str  # as titles spell it
    looked_for: Collection[str]
    problems: Sequence[Problem] = ()
    findings: Sequence[Finding] = ()  # of the change that this check found
    notes: tuple[str, ...] = ()
    restored: bool = False  # that change brought back a meaning that the site had just before
    since: datetime | None = None  # when the problems began, if that was before this check
    version: int | None = None  # the one being served
    previous: int | None = None  # the one served until now
    approval: Approval | None = None  # that has just taken effect
    old_news: Collection[str] = ()  # the keys of problems that were there already, though no alert holds them
    file_is_back: bool = False  # in place of nothing, or of something else
    settling: bool = False  # a meaning has just stopped flapping
    shut: bool = False  # the site refuses us, as it is meant to


def kind_of(problem: Problem) -> str:
    return problem.key.partition(":")[0]


def holds(conditions: Iterable[Condition], kinds: Collection[str]) -> bool:
    return any(kind_of(problem) in kinds for condition in conditions for problem in condition.problems)


def findings_of(problems: Iterable[Problem]) -> list[Finding]:
    distinct = {(each.finding.kind, each.finding.message): each.finding for each in problems}
    return sorted(distinct.values(), key=finding_rank)


def own_findings(problems: Sequence[Problem]) -> list[Finding]:
    """For titles. A finding names all the sections or crawlers that are blocked, some in other alerts."""
    keys: dict[tuple[str, str], list[str]] = {}
    for each in problems:
        keys.setdefault((each.finding.kind, each.finding.message), []).append(each.key)
    return [_narrowed(each, keys[each.kind, each.message]) for each in findings_of(problems)]


def _narrowed(finding: Finding, keys: Sequence[str]) -> Finding:
    subjects = {key.split(":", 2)[-1] for key in keys}
    if finding.kind == "site_blocked":
        crawlers = tuple(name for name in finding.crawlers if name in subjects)
        return replace(finding, crawlers=crawlers or finding.crawlers)
    if finding.kind != "paths_blocked" or "*" in subjects:
        return finding
    own = [
        change["example"]
        for change in finding.details["changes"]
        if any(change["example"].startswith(each) or _has_pattern(change, each) for each in subjects)
    ]
    if not own or len(own) == len(finding.details["changes"]):
        return finding
    details = {**finding.details, "count": len(own)}
    if finding.examples[0] in own:
        return replace(finding, details=details)
    return replace(finding, examples=tuple(own), details=details | {"reach": None})


def _has_pattern(change: Mapping[str, Any], section: str) -> bool:
    rule = encode_pattern((change["new_rule"] or "").encode())  # as the section is spelled
    return "*" in section and section.removeprefix("/") in rule


def reconcile(conditions: Sequence[Condition], update: ProblemUpdate, now: datetime) -> list[Decision]:
    """At most one new alert, however much happened at once."""
    present = {problem.key: problem for problem in update.problems}
    known = {problem.key: problem for condition in conditions for problem in condition.problems}
    fresh = {key: each for key, each in present.items() if key not in known or _is_graver(each, known[key])}
    left = {}
    for condition in conditions:
        left[condition.id] = tuple(
            present.get(each.key, each)
            for each in condition.problems
            if (each.key in present or kind_of(each) not in update.looked_for) and each.key not in fresh
        )
    for condition in conditions:
        keys = {each.key for each in left[condition.id]}
        about_file = any(kind_of(each) in FILE_KINDS for each in left[condition.id])
        mended = _gone(condition, left[condition.id])
        joins = [
            key
            for key, each in fresh.items()
            if _block_behind(each) in keys
            or (about_file and key in update.old_news)
            or _remains_of(each, mended, about_file=about_file)
        ]
        left[condition.id] += tuple(fresh.pop(key) for key in joins)
    eased = {each.id: gone for each in conditions if (gone := _gone(each, left[each.id]))}
    gone = [problem for each in eased.values() for problem in each]
    raising = bool(fresh or (update.findings and (not eased or _is_new_risk(update, gone))))
    decisions = []
    for condition in conditions:
        problems = left[condition.id]
        if condition.id in eased and not raising:
            decisions.append(_eased(condition, problems, update, now))
        elif problems != condition.problems:
            decisions.append(_noted(condition, problems, update.site))
    if raising:
        ended = [each for each in conditions if each.id in eased and not left[each.id]]
        decisions.append(_raised(tuple(fresh.values()), gone, ended, update, now))
    return decisions


def next_reminder(problems: Sequence[Problem], expect: Expect, now: datetime) -> datetime | None:
    every = REMINDERS.get(worst(each.finding for each in problems))
    return now + every if every and expect != Expect.ANY else None


def reminder(condition: Condition, site: str | None) -> Decision:
    findings = tuple(findings_of(condition.problems))
    title = titles.state(site, own_findings(condition.problems), "still") if site else condition.title
    return Decision(
        EventType.REMINDER,
        condition.id,
        condition.problems,
        condition.severity,
        title,
        condition.since,
        findings,
        (f"To stop these reminders: watcher ack {condition.id}", *_how_to_approve(site, condition.problems)),
        consequence=titles.consequence(findings),
    )


def _remains_of(problem: Problem, ended: Sequence[Problem], *, about_file: bool) -> bool:
    """A section's block that has narrowed, or what is left beside a key URL of a site's block."""
    return kind_of(problem) == "paths_blocked" and any(
        (about_file and kind_of(each) == "site_blocked")
        or (each.key != problem.key and problem.key.startswith(each.key))
        for each in ended
    )


def _block_behind(problem: Problem) -> str | None:
    """A key URL added to a blocked site is one more effect of that block, and no news."""
    return f"site_blocked:{problem.key.split(':')[1]}" if kind_of(problem) == "key_url_blocked" else None


def _gone(condition: Condition, left: Sequence[Problem]) -> list[Problem]:
    keys = {problem.key for problem in left}
    return [problem for problem in condition.problems if problem.key not in keys]


def _is_graver(problem: Problem, known: Problem) -> bool:
    return kind_of(problem) in FILE_KINDS and problem.finding.severity > known.finding.severity


def _is_new_risk(update: ProblemUpdate, gone: Sequence[Problem]) -> bool:
    """Any harm in a change that mends the file would be a problem. The end of an outage explains nothing."""
    mends_file = any(kind_of(problem) in FILE_KINDS for problem in gone)
    return not (mends_file or update.approval) and any(each.needs_person for each in update.findings)


def _raised(
    fresh: tuple[Problem, ...],
    gone: Sequence[Problem],
    ended: Sequence[Condition],
    update: ProblemUpdate,
    now: datetime,
) -> Decision:
    # A notice of flapping must say what the flapping does, though that may be known already.
    flaps = any(kind_of(problem) == "flapping" for problem in fresh)
    wrong = findings_of(update.problems if flaps else fresh)
    findings = _news(wrong, gone, update.findings)
    kinds = {each.kind for each in wrong}
    own = dict(zip(map(id, wrong), wrong if flaps else own_findings(fresh), strict=True))
    leading = [own.get(id(each), each) for each in findings if each.kind in kinds or not fresh]
    leading = [each for each in leading if not each.routine] or leading
    standing = not update.findings and all(kind_of(problem) in FILE_KINDS for problem in fresh)
    title = (titles.state if standing else titles.news)(update.site, leading)
    consequence = titles.consequence(leading)
    if update.file_is_back and not fresh and worst(findings) < Severity.CRITICAL:
        # Its rules are all "new", but what matters is that they apply again.
        title = f"{update.site} serves {'its earlier' if update.restored else 'a'} robots.txt again"
        consequence = None
    approved = bool(update.approval and not fresh)
    good = {each.details.get("good_version", 0) for each in findings} - {0, update.previous}
    notes = (
        *(f"This compares the file with version {number}, which was good." for number in sorted(good)),
        *update.notes,
        *_approval_notes(update.approval),
        *(_ending(each, update, now) for each in ended),
        *_how_to_approve(update.site, fresh),
    )
    return Decision(
        EventType.RAISED,
        None,
        fresh,
        worst(findings),
        title,
        update.since or now,
        findings,
        notes,
        tuple(condition.id for condition in ended),
        routine=approved or not any(each.needs_person for each in findings),
        approved=approved,
        consequence=None if approved else consequence,
        note=update.approval.signed_note if update.approval else None,
    )


def _news(
    wrong: Sequence[Finding], gone: Sequence[Problem], change: Sequence[Finding]
) -> tuple[Finding, ...]:
    """The findings of the change, and of the new problems that the change does not tell in full."""
    if any(kind_of(each) in _WHOLE_FILE for each in gone):
        change = [each for each in change if each.kind in _WHOLE_FILE and KINDS[each.kind].blocks]
    if any(kind_of(each) in FILE_KINDS for each in gone):
        kinds = {each.kind for each in wrong}
        change = [
            _as_repair(each) if _is_access(each) and each.kind not in kinds else each for each in change
        ]
    told = {subject for each in change if not each.routine for subject in _subjects(each)}
    untold = [each for each in wrong if not _subjects(each) <= told]
    replaced = {(each.kind, each.crawlers) for each in untold}
    findings = [*untold, *(each for each in change if (each.kind, each.crawlers) not in replaced)]
    findings.sort(key=lambda each: (-each.severity.rank, each.kind != "flapping", finding_rank(each)))
    return tuple(findings)


def _subjects(finding: Finding) -> set[tuple[str, Severity, str]]:
    """A finding of the same kind, about other crawlers, does not tell this one."""
    return {(finding.kind, finding.severity, name) for name in finding.crawlers or [""]}


def _is_access(finding: Finding) -> bool:
    return KINDS[finding.kind].blocks or KINDS[finding.kind].opens


def _as_repair(finding: Finding) -> Finding:
    """So that no message advises undoing it."""
    return replace(finding, details={**finding.details, REPAIR: True})


def _ending(condition: Condition, update: ProblemUpdate, now: datetime) -> str:
    """A smaller problem also ends by growing, or by vanishing under a larger one."""
    was = own_findings(condition.problems)
    lasted = roughly(now - condition.since)
    if update.approval or titles.lead(was).kind not in {"site_blocked", *FETCH_KINDS}:
        return f"This takes the place of alert {condition.id}, which was raised {lasted} ago."
    return f"This ends alert {condition.id}, after {lasted}: {titles.recovery(update.site, was)}."


def _how_to_approve(site: str | None, problems: Sequence[Problem]) -> tuple[str, ...]:
    if site and any(kind_of(each) in FILE_KINDS or is_changed_sitemap(each) for each in problems):
        return (f"{HOW_TO_APPROVE} {site}",)
    return ()


def ends_by_approval(condition: Condition, of_site: Sequence[Condition]) -> bool:
    """One approval is for one thing: the file while it has problems, and only then the sitemaps."""
    if holds(of_site, FILE_KINDS):
        return all(kind_of(each) in FILE_KINDS for each in condition.problems)
    return all(map(is_changed_sitemap, condition.problems))


def is_changed_sitemap(problem: Problem) -> bool:
    """It can be read, so its owner may have meant what it says."""
    return problem.finding.details.get("fault") in ("shrunk", "moved")


def _approval_notes(approval: Approval | None) -> tuple[str, ...]:
    if approval is None:
        return ()
    return (f"This version was approved on {readable(approval.at)}.",)


def _eased(condition: Condition, left: tuple[Problem, ...], update: ProblemUpdate, now: datetime) -> Decision:
    gone, site = _gone(condition, left), update.site
    remaining = findings_of(left)
    still = titles.state(site, own_findings(left), "still") if left else ""
    settled = any(kind_of(problem) == "flapping" for problem in gone) and not update.shut
    about_file = any(kind_of(each) in FILE_KINDS for each in gone)
    approval = update.approval if about_file or settled else None
    if approval:
        title = f"{site}: version {approval.version} of its robots.txt was approved"
    elif settled:
        title = f"{site} has settled on version {update.version} of its robots.txt"
    elif update.shut or (about_file and not (update.settling or update.version != update.previous)):
        title = f"{site} is now as expected"  # the user has changed what is expected of it
    else:
        title = titles.recovery(site, own_findings(gone))
    if not left:
        title += f", after {roughly(now - condition.since)}"
    elif settled or approval:
        title += f", and{' it' * bool(approval)}{still.removeprefix(site)}"
    else:
        title = f"{still}; part of it is mended"
    return Decision(
        EventType.UPDATED if left else EventType.RESOLVED,
        condition.id,
        left,
        worst(remaining) if left else condition.severity,
        title,
        condition.since,
        (*remaining, *map(_as_repair, update.findings)),
        (*update.notes, *_approval_notes(approval), f"The alert was: {condition.title}."),
        approved=bool(approval),
        note=approval.signed_note if approval else None,
    )


def _noted(condition: Condition, left: tuple[Problem, ...], site: str) -> Decision:
    """Keeps the stored findings true, as when a deciding line moves, for reminders and lists."""
    severity = worst(findings_of(left)) if left else condition.severity
    shrunk = left and len(left) < len(condition.problems)
    title = titles.state(site, own_findings(left)) if shrunk else condition.title
    return Decision(None, condition.id, left, severity, title, condition.since)
