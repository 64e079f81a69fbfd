"""What a site's file is judged with, and what a judgement leaves on the site's row."""

import json
import zlib
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from functools import lru_cache
from typing import Any

from sqlalchemy import Connection

from watcher.diff.context import context_of
from watcher.judge import flapping
from watcher.judge.analysis import Analysis, AnalysisInput
from watcher.judge.judge import (
    Judgement,
    Served,
    SiteState,
)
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
from watcher.store import alerts, approvals, deep, history

_JUDGE = 3  # raised by a release that rates files differently, so that each live file is judged again
_LATELY = timedelta(days=1)


def analysis_input(
    connection: Connection,
    site: LeasedSite,
    settings: Settings,
    now: datetime,
    new: Version | None = None,
    *,
    may_wait: bool = False,
) -> AnalysisInput:
    """A version that has waited for a page check counts as new."""
    memory = RecentChecks.from_dict(site.memory)
    earlier = flapping.earlier_meanings(memory)
    good = None
    if site.version and not site.is_new:
        good = GoodVersions.from_dict(site.good) if site.good else GoodVersions(site.version, site.version)
    numbers = {site.version or 0, site.waits_from or 0, *earlier, *((good.first, good.last) if good else ())}
    known = history.readable(connection, site.id, numbers)
    damaged = frozenset(numbers - known.keys() - {0})
    checked = is_checked(site, settings)
    kept = deep.kept(connection, site.id) if checked and not site.is_new else {}
    needed = site.condition and (checked or damaged)
    conditions = alerts.conditions_of(connection, [site.id])[site.id] if needed else ()
    waiting = known.get(site.version or 0) if site.judged_version != site.version else None
    return AnalysisInput(
        replace(context_of(site, policy_for(site, settings)[0]), dead_sitemaps=dead_sitemaps(conditions)),
        known.get(site.judged_version or 0),
        new or waiting,
        now,
        good,
        known,
        [number for number in earlier if number in known],
        kept.get(Part.SITEMAPS, b""),
        kept.get(Part.PAGES, b""),
        may_wait and checked and site.expect != Expect.ANY,
        approvals.awaited(connection, site.id, now),
        served_lately=bool(
            new and good and history.began_since(connection, site.id, new.body, now - _LATELY)
        ),
        damaged=damaged,
        open_problems=[each for one in conditions for each in one.problems],
    )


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
        "reach": analysis.reach and analysis.reach._asdict(),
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
