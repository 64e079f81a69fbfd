"""What a site's file is judged with, and what a judgement leaves on the site's row."""

import json
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from functools import lru_cache
from typing import Any, NamedTuple

from sqlalchemy import Connection

from watcher.diff.context import context_of
from watcher.judge import flapping
from watcher.judge.analysis import Analysis
from watcher.judge.judge import (
    Judgement,
    Served,
    SiteState,
)
from watcher.judge.live import AnalysisInput
from watcher.judge.pages import Part, dead_sitemaps, excuses
from watcher.judge.recent_checks import RecentChecks
from watcher.model.alerts import OpenAlert
from watcher.model.checks import LeasedSite
from watcher.model.comparison import Expect, Finding
from watcher.model.history import GoodVersions, Version
from watcher.model.kinds import FILE_KINDS
from watcher.model.policy import CRITICAL_CRAWLERS, Policy
from watcher.model.sites import has_page_checks
from watcher.monitor.record import AlertSubject
from watcher.robots.crawlers import catalogue
from watcher.settings.values import Settings
from watcher.store import alerts, approvals, bodies, deep, history

_JUDGE = 3  # raised by a release that rates files differently, so that each live file is judged again
_LATELY = timedelta(days=1)


class Occasion(NamedTuple):
    """For judging a site."""

    site: LeasedSite
    now: datetime
    new: Version | None = None  # yet without its number
    may_wait: bool = False


def analysis_input(
    connection: Connection, site: LeasedSite, settings: Settings, now: datetime, *, may_wait: bool = False
) -> AnalysisInput:
    return next(analysis_inputs(connection, settings, [Occasion(site, now, None, may_wait)]))


def analysis_inputs(
    connection: Connection, settings: Settings, occasions: Sequence[Occasion]
) -> Iterator[AnalysisInput]:
    """Each of another site. What is large is read only when its turn comes.

    A version that has waited for a page check counts as new.
    """
    now, needed = occasions[0].now, {each.site.id: _needed(each.site) for each in occasions}
    changed = [each.site.id for each in occasions if each.new]
    # The lease keeps the number free: whatever else adds a version voids the check.
    next_numbers = history.next_numbers(connection, changed)
    lately = history.begun_since(connection, changed, now - _LATELY)
    awaited = approvals.awaited(connection, needed, now)
    read = history.readable_of_each(connection, {id_: each.numbers for id_, each in needed.items()})
    for (site, now, new, may_wait), known in zip(occasions, read, strict=True):
        good, earlier, numbers = needed[site.id]
        damaged = frozenset(numbers - known.keys())
        checked = is_checked(site, settings)
        kept = deep.kept(connection, site.id) if checked and not site.is_new else {}
        matter = site.condition and (checked or damaged)
        conditions = alerts.conditions_of(connection, [site.id])[site.id] if matter else ()
        context = context_of(site, policy_for(site, settings)[0])
        waiting = known.get(site.version or 0) if site.judged_version != site.version else None
        yield AnalysisInput(
            replace(context, dead_sitemaps=dead_sitemaps(conditions)) if conditions else context,
            known.get(site.judged_version or 0),
            replace(new, number=next_numbers[site.id]) if new else waiting,
            now,
            good,
            known,
            [number for number in earlier if number in known],
            kept.get(Part.SITEMAPS, b""),
            kept.get(Part.PAGES, b""),
            may_wait and checked and site.expect != Expect.ANY,
            awaited.get(site.id),
            served_lately=bool(new and good and (site.id, bodies.digest(new.body)) in lately),
            damaged=damaged,
            open_problems=[each for one in conditions for each in one.problems],
        )


class _Needed(NamedTuple):
    good: GoodVersions | None
    earlier: Sequence[int]  # the meanings of the last few checks
    numbers: set[int]  # of all the versions to read


def _needed(site: LeasedSite) -> _Needed:
    earlier = flapping.earlier_meanings(RecentChecks.from_dict(site.memory))
    good = None
    if site.version and not site.is_new:
        good = GoodVersions.from_dict(site.good) if site.good else GoodVersions(site.version, site.version)
    numbers = (site.version, site.waits_from, *earlier, *((good.first, good.last) if good else ()))
    return _Needed(good, earlier, set(filter(None, numbers)))


def is_checked(site: LeasedSite, settings: Settings) -> bool:
    return has_page_checks(site.deep, site.expect, settings.watch.deep)


def policy_for(site: LeasedSite, settings: Settings) -> tuple[Policy, str]:
    """Until the monitor's policy is stored, a shell without settings goes by the site's last judgement."""
    if settings.path is None and not settings.follows and site.judged_by:
        named = site.judged_by.partition(" ")[2]
        return Policy(tuple(json.loads(named))) if named else settings.policy, site.judged_by
    return settings.policy, _fingerprint(settings.policy, deep=settings.watch.deep)


@lru_cache(maxsize=4)
def _fingerprint(policy: Policy, *, deep: bool) -> str:
    own = policy.critical_crawlers != CRITICAL_CRAWLERS
    return (
        f"{zlib.crc32(repr((_JUDGE, policy, deep, [each.name for each in catalogue(policy)])).encode()):x}"
        + (f" {json.dumps(policy.critical_crawlers)}" if own else "")
    )


def site_state(site: LeasedSite, conditions: Sequence[OpenAlert]) -> SiteState:
    return SiteState(
        conditions, Expect(site.expect), RecentChecks.from_dict(site.memory), site.judged_version
    )


def served(
    site: LeasedSite, analysis: Analysis, conditions: Sequence[OpenAlert], settings: Settings
) -> Served:
    version = analysis.version.number if analysis.version else site.version
    assert version is not None
    context = context_of(site, settings.policy)
    return Served(
        analysis,
        version,
        excuses(conditions, context, site.probe_as or (), checked=is_checked(site, settings)),
    )


def same_to_judge(site: LeasedSite, latest: LeasedSite) -> bool:
    names = (
        "version",
        "good",
        "judged_by",
        "needs_baseline",
        "waits_from",
        "key_urls",
        "expect",
        "strict",
        "routine",
        "ai",
        "rules",
        "memory",
    )
    return all(getattr(site, name) == getattr(latest, name) for name in names)


def store_verdict(connection: Connection, site: LeasedSite, judgement: Judgement) -> dict[str, Any]:
    """Gives what belongs in the site's row."""
    analysis = judgement.analysis
    assert analysis.verdict
    if analysis.approval:
        approvals.note_release(connection, site.id, analysis.approval)
    if judgement.version and site.version_id and judgement.version.number == site.version:
        history.rate(connection, site.version_id, judgement.version)
    return {
        "good": analysis.verdict.good.to_dict(),
        "judge_again_at": analysis.judge_again_at,
        "reach": analysis.reach and analysis.reach.to_dict(),
        "waits_from": None,
        "needs_baseline": False,
        "memory": judgement.memory.to_dict(),
    } | (
        {"fix": analysis.fix and analysis.fix.to_dict()}
        if analysis.verdict.problems or site.condition
        else {}
    )


def subject_of(site: LeasedSite, version: int | None, reply: str | None = None) -> AlertSubject:
    """`version` is the one that the site serves now."""
    before = site.judged_version if site.judged_version != version and not site.is_new else None
    return AlertSubject(
        site.id,
        site.origin,
        Expect(site.expect),
        site.last_well_at,
        before,
        version,
        reply,
        from_start=site.needs_baseline,
    )


def findings_of_change(judgement: Judgement) -> tuple[Finding, ...]:
    """Those of a repair fail no check."""
    found = (
        tuple(each for each in judgement.findings if each.kind in FILE_KINDS) or judgement.analysis.findings
    )
    return tuple(each.as_routine("it mends a problem") for each in found) if judgement.repair else found
