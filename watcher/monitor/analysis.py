"""What a fetched file means: the costly, pure part of a check."""

import logging
import time
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import timedelta
from typing import NamedTuple

from watcher.alerts.decide import Analysis
from watcher.alerts.trimming import shortened
from watcher.deep.kept import Paths
from watcher.diff.compare import compare
from watcher.diff.context import SiteContext
from watcher.diff.fix import FixedFile, Fixer
from watcher.diff.good_versions import ProblemFinder, Verdict, is_robots_file, standing
from watcher.lint.idle import idle_lines
from watcher.lint.linter import introduced
from watcher.model.comparison import Comparison, Expect, Finding, Problem, Severity, worst
from watcher.model.fetched import Outcome, too_many_redirects
from watcher.model.fix import Fix
from watcher.model.history import Approval, GoodVersions, Version
from watcher.model.policy import Policy
from watcher.origins import origin_of
from watcher.robots.body import BodyKind, body_kind
from watcher.robots.parser import content_key, parse
from watcher.text import shorten

log = logging.getLogger("watcher")

_CHURN_KEPT_EVERY = timedelta(days=1)
_MOST_REMARKS = 3
_REMARK_OF = {"crawl_delay_changed": "crawl_delay_long"}  # the others have the name of their finding
_FIX_SECONDS = 1.5  # of processor time, by which the search for a fix may hold up an alert
_UNANALYSED = Finding(
    "analysis_incomplete",
    Severity.WARNING,
    "The file could not be compared with the one before it. Read it, and look for blocks.",
    details={"case": "not_compared"},
)
_UNCOMPARED = Problem(f"{_UNANALYSED.kind}:", _UNANALYSED)


@dataclass(frozen=True, slots=True)
class AnalysisInput:
    context: SiteContext  # without its pages
    stored: Version | None  # the version served until now; None if there is none, or it is damaged
    fetched: Version | None  # None when it is the stored one again
    good: GoodVersions | None = None  # None at the first check, which is no change for anyone to hear of
    versions: Mapping[int, Version] = field(default_factory=dict)  # the good and the recent ones
    recent: Collection[int] = ()  # the meanings of the last few checks
    could_return_to: Sequence[int] = ()
    pages: bytes = b""  # packed, as the last deep check found them
    awaited: Approval | None = None  # of a file that is yet to be released
    approved: Approval | None = None  # of one of `versions`, just now
    served_lately: bool = False  # the fetched body was a version before, within a day
    damaged: Collection[int] = ()  # the versions that belong in `versions`, but cannot be read
    open_problems: Sequence[Problem] = ()  # only where there are such

    @property
    def size(self) -> int:
        versions = {each.number: each for each in (self.fetched, *self.versions.values()) if each}
        return len(self.pages) + sum(len(each.body) for each in versions.values())


def analyse(given: AnalysisInput) -> Analysis:
    try:
        return _analyse(given)
    except Exception:
        log.exception("%s could not be analysed", given.context.site)
        return unanalysed(given)


def unanalysed(given: AnalysisInput) -> Analysis:
    """A failed comparison must not cost the version or the alert, nor hide what the file says by itself."""
    if given.fetched is None:
        return Analysis()
    analysis = Analysis(_rated(given.fetched, [_UNANALYSED]), (_UNANALYSED,), switched=True)
    with suppress(Exception):
        problems = (*standing(given.fetched, given.context), _UNCOMPARED)
        return replace(analysis, problems=problems)
    return analysis


def _analyse(given: AnalysisInput) -> Analysis:
    old, new = given.stored, given.fetched
    if old and new and _is_churn(old, new):
        new = None
    live = new or old
    if live is None:
        return Analysis()  # damaged, and not sent again
    judged = _judged(given, live)
    finder = judged.finder
    earlier = {
        number: finder.verdict(judged.versions[number], judged.good).problems for number in given.recent
    }
    analysis = Analysis(
        new,
        problems=_shortened(judged.verdict.problems),
        fix=_fix_for_alerts(judged),
        earlier_problems={number: _shortened(problems) for number, problems in earlier.items()},
        good=judged.verdict.good,
        approval=judged.approval,
        old_news=judged.old_news,
    )
    if new is None or not (old or given.good):
        return analysis
    if old is None:
        return replace(analysis, version=_rated(new, [_UNANALYSED]), findings=(_UNANALYSED,), switched=True)
    if given.good and given.good.inherited:  # only now is it known what was accepted with it
        given = replace(given, good=judged.good)
    return _with_change(analysis, given, old, new, finder)


class _Judged(NamedTuple):
    live: Version
    context: SiteContext
    versions: Mapping[int, Version]
    finder: ProblemFinder
    good: GoodVersions  # that it was judged against
    verdict: Verdict
    approval: Approval | None
    old_news: frozenset[str]
    unsettled: tuple[Problem, ...]  # no edit is known to end them

    def fixed(self, deadline: float, *, keep_ai_blocks: bool) -> FixedFile | None:
        fixer = Fixer(
            self.live,
            self.good,
            self.versions,
            self.context,
            lambda: time.thread_time() < deadline,
            keep_ai_blocks=keep_ai_blocks,
        )
        mendable = [each for each in self.verdict.problems if not any(each is one for one in self.unsettled)]
        fixed = fixer.fixed(mendable) if mendable else None
        return fixed and fixed._replace(left=(*fixed.left, *self.unsettled))


def _judged(given: AnalysisInput, live: Version) -> _Judged:
    pages = Paths.unpack(given.pages)
    context = replace(given.context, pages=pages.distinct(), pages_sampled=pages.sampled)
    approval = given.approved
    if given.awaited and _is_release_of(given.awaited, live, context):
        approval = given.awaited._replace(version=live.number, body=None)
    elif given.awaited:
        context = replace(context, strict=True)  # the owner has said what to expect, and this is not it
    versions = {**given.versions, live.number: live}
    finder = ProblemFinder(context, versions)
    good, old_news = _good_versions(given, live, finder)
    if approval and approval.version:
        good = finder.approve(versions[approval.version], given.good)
    verdict = finder.verdict(live, good)
    if unsettled := () if approval else _unsettled(given, live, good, finder):
        found = {each.key: each for each in (*unsettled, *verdict.problems)}
        verdict = Verdict(tuple(found.values()), good)
    return _Judged(live, context, versions, finder, good, verdict, approval, old_news, unsettled)


def _unsettled(
    given: AnalysisInput, live: Version, good: GoodVersions, finder: ProblemFinder
) -> tuple[Problem, ...]:
    """What only a damaged good version could settle. It stays open, since damage mends nothing."""
    damaged = {good.first, good.last}.intersection(given.damaged)
    if not damaged or (given.context.expect == Expect.ANY and not given.context.strict):
        return ()
    kept = [
        each
        for each in given.open_problems
        if each.finding.details.get("good_version") in damaged or each.key == _UNCOMPARED.key
    ]
    if kept and given.stored and not finder.findings(given.stored, live):
        return tuple(kept)
    rules = {rule.text for group in parse(live.body).groups for rule in group.rules}
    still = [each for each in kept if each.finding.details.get("new_rule") in (None, *rules)]
    return (*still, _UNCOMPARED) if kept or good.last in damaged else ()


def problems_and_fix(
    given: AnalysisInput, live: Version, seconds: float, *, keep_ai_blocks: bool
) -> tuple[tuple[Problem, ...], FixedFile | None]:
    judged = _judged(given, live)
    return judged.verdict.problems, judged.fixed(time.thread_time() + seconds, keep_ai_blocks=keep_ai_blocks)


def _fix_for_alerts(judged: _Judged) -> Fix | None:
    if (judged.live.whole_size or 0) > len(judged.live.body):
        return None  # removing a line would bring others into view, which are not at hand
    deadline = time.thread_time() + _FIX_SECONDS
    try:
        # The accident alone, unless a block of AI crawlers is all there is.
        fixed = judged.fixed(deadline, keep_ai_blocks=True) or judged.fixed(deadline, keep_ai_blocks=False)
    except Exception:  # the alert must go out all the same
        log.exception("no fix could be worked out for %s", judged.context.site)
        return None
    return fixed.fix.shortened() if fixed else None


def _good_versions(
    given: AnalysisInput, live: Version, finder: ProblemFinder
) -> tuple[GoodVersions, frozenset[str]]:
    """Also the keys of the problems that are no news."""
    good, stored = given.good or GoodVersions(live.number, live.number), given.stored
    if not (good.inherited and stored):
        return good, frozenset()
    accepted = tuple(
        key for key, each in finder.standing(stored).items() if each.finding.kind == "not_a_robots_file"
    )
    good = replace(good, accepted=accepted)
    before = [stored, *(given.versions[number] for number in given.recent)]
    compared = (each for version in before for each in finder.verdict(version, good).problems)
    return good, frozenset(each.key for each in compared if "good_version" in each.finding.details)


def _with_change(
    analysis: Analysis, given: AnalysisInput, old: Version, new: Version, finder: ProblemFinder
) -> Analysis:
    findings = finder.findings(old, new)
    if _ends_approved_problem(given, analysis):
        findings = tuple(map(_as_repair, findings))
    switched = bool(findings) or _form(old) != _form(new)
    # A graver change has its mistakes as notes. Servers out of step would bring a line in again and again.
    if given.good and worst(findings) < Severity.WARNING and is_robots_file(old) and not given.served_lately:
        findings = (
            *idle_lines(old.body, new.body, given.context.policy, same_meaning=not switched),
            *findings,
        )
    rated = _rated(new, findings)
    if analysis.approval and findings:
        rated = replace(rated, routine=True)
    elif switched and analysis.problems and given.good and given.good.last == old.number:
        rated = replace(rated, routine=False)  # perhaps small in itself, but one step too many
    if not switched:
        return replace(analysis, version=rated, findings=findings)
    if given.good is None:
        return replace(analysis, version=rated)
    candidates = (given.versions[number] for number in given.could_return_to)
    returns_to = (
        each.number for each in candidates if _form(each) == _form(new) and not finder.findings(each, new)
    )
    notes = _notes(given.context.policy, old, new, findings) if findings else ()
    return replace(
        analysis,
        version=rated,
        findings=findings,
        switched=True,
        notes=(*_why_strict(given, analysis), *notes),
        returns_to=next(returns_to, None),
        file_is_back=is_robots_file(new) and not is_robots_file(old) and old.number > 1,
    )


def _why_strict(given: AnalysisInput, analysis: Analysis) -> tuple[str, ...]:
    """Or a change that is routine at other times would interrupt without a reason."""
    if analysis.approval or not analysis.problems:
        return ()
    if given.awaited:
        return (
            "This is not the file that was approved for release. Until that one is live, "
            "any other change of meaning is a problem.",
        )
    if given.context.strict:
        return ("The site is strict, so any change of meaning is a problem until it is approved.",)
    return ()


def _ends_approved_problem(given: AnalysisInput, analysis: Analysis) -> bool:
    """No alert is open that the repair could resolve, and it must not come as a warning instead."""
    if not (given.good and analysis.good) or analysis.problems or given.context.strict:
        return False
    return bool(set(given.good.accepted) - set(analysis.good.accepted))


def _as_repair(finding: Finding) -> Finding:
    if finding.routine or finding.severity == Severity.CRITICAL:
        return finding
    return finding.as_routine("it ends an approved problem")


def _is_release_of(approval: Approval, live: Version, context: SiteContext) -> bool:
    """The same meaning, whatever a build has done to comments and order."""
    body = approval.body or b""
    same_form = live.outcome == Outcome.OK and body_kind(body) == body_kind(live.body)
    return same_form and not compare(body, live.body, context, with_edits=False).findings


def _shortened(problems: Sequence[Problem]) -> tuple[Problem, ...]:
    """They are stored with their alert, and read at every change."""
    short = {id(each.finding): each.finding for each in problems}
    short = {key: shortened(finding) for key, finding in short.items()}
    return tuple(Problem(each.key, short[id(each.finding)]) for each in problems)


def _is_churn(old: Version, new: Version) -> bool:
    """A web page in place of the file often differs at every fetch."""
    return (
        new.first_seen - old.first_seen < _CHURN_KEPT_EVERY
        and _form(old) == _form(new)
        and body_kind(new.body) == BodyKind.HTML
        and content_key(parse(old.body)) == content_key(parse(new.body))
    )


def _form(version: Version) -> tuple[Outcome, BodyKind, str | None, bool]:
    served_from = origin_of(version.url) if version.url and version.outcome == Outcome.OK else None
    return version.outcome, body_kind(version.body), served_from, too_many_redirects(version.redirects)


def _rated(version: Version, findings: Sequence[Finding]) -> Version:
    summary = shorten(findings[0].message, 240) if findings else None
    routine = Comparison(tuple(findings)).routine
    return replace(version, severity=worst(findings), summary=summary, routine=routine)


def _notes(policy: Policy, old: Version, new: Version, findings: Sequence[Finding]) -> tuple[str, ...]:
    if old.outcome == Outcome.MISSING:
        return () if old.ignored_text else ("The site had no robots.txt before this.",)
    if body_kind(new.body) != BodyKind.TEXT:
        return ()  # a finding says so already
    remarks = introduced(old.body, new.body, policy=policy)
    # A mistake that is a finding too is told once.
    told = {_REMARK_OF.get(each.kind, each.kind) for each in findings if each.needs_person}
    told |= {each.details["remark"] for each in findings if each.kind == "idle_line"}
    serious = [each for each in remarks if each.serious and each.kind not in told]
    return tuple(
        f"The change brought in a mistake on line {remark.line}: {remark.message} {remark.fix}"
        for remark in serious[:_MOST_REMARKS]
    )
