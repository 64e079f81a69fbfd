"""One check of one site: fetch, analyse, decide, store."""

import json
import logging
import zlib
from collections import Counter
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from functools import lru_cache
from typing import Any, NamedTuple

from sqlalchemy import Connection

from watcher.alerts import pacing
from watcher.diff.context import context_of
from watcher.diff.versions import moved
from watcher.judge import flapping
from watcher.judge.analysis import Analysis, AnalysisInput
from watcher.judge.judge import (
    Failed,
    Judgement,
    Reviewed,
    Served,
    SiteState,
    is_shut,
    judge,
)
from watcher.judge.pages import Part, dead_sitemaps
from watcher.judge.paths import KeyPages
from watcher.judge.recent_checks import RecentChecks
from watcher.model.alerts import OpenAlert
from watcher.model.checks import CheckResult, Lane, LeasedSite
from watcher.model.comparison import Expect, Finding
from watcher.model.events import Event
from watcher.model.fetched import Fetched, Outcome, Validators, too_many_redirects
from watcher.model.history import GoodVersions, Span, Version
from watcher.model.kinds import FETCH_KINDS
from watcher.model.policy import CRITICAL_CRAWLERS, Policy
from watcher.model.sites import State
from watcher.monitor.analysis_pool import AnalysisPool
from watcher.monitor.record import AlertSubject, record
from watcher.monitor.routing import route
from watcher.monitor.runtime import Runtime
from watcher.settings.values import Settings
from watcher.store import alerts, approvals, bodies, damage, deep, history, processes, schedule
from watcher.wording import replies

log = logging.getLogger("watcher")

_JUDGE = 2  # raised by a release that rates files differently, so that each live file is judged again
_TICK = timedelta(microseconds=1)
_LATELY = timedelta(days=1)
_NO_VALIDATORS = Validators()


class Check(NamedTuple):
    site: LeasedSite
    fetched: Fetched
    began: datetime
    at: datetime
    analysis: Analysis | None = None  # None when there was nothing to analyse
    judged_by: str | None = None
    size: int = 0  # of the body, once that has been let go

    @property
    def stamp(self) -> datetime:
        """Its time in the history, which keeps its order when a clock is set back."""
        last = self.site.span_last_seen
        return last + _TICK if last and self.at <= last else self.at

    @property
    def version(self) -> Version | None:
        """The new one, if any."""
        return self.analysis.version if self.analysis else None

    @property
    def unchanged(self) -> bool:
        """The same file again, with no recent failure or switch: there is nothing to decide."""
        site = self.site
        failing = self.fetched.outcome.failed or site.condition in FETCH_KINDS
        return not (self.analysis or site.memory or failing)


PendingCheck = tuple[Check, Callable[["Transaction"], None]]


async def check_site(
    site: LeasedSite, runtime: Runtime, fetch: Callable[..., Awaitable[Fetched]], pool: AnalysisPool
) -> PendingCheck:
    """The last two steps run in `commit`, so that they see current alerts and share one transaction."""
    began = runtime.clock()
    fetched = await fetch(
        site.origin, trusted_address=site.trusted_address, validators=_validators(site, began)
    )
    check = await _analyse(Check(site, fetched, began, runtime.clock()), runtime, pool)
    # Many checks wait for one commit, and a new version has the body itself.
    check = check._replace(fetched=replace(fetched, body=b""), size=len(fetched.body))

    def finish(transaction: Transaction) -> None:
        if fetched.outcome.failed and check.analysis and check.analysis.verdict:
            transaction.review(check, check.analysis)
        transaction.store(check, _judged(check, transaction.conditions[site.id], transaction.network_seen_at))

    return check, finish


def _validators(site: LeasedSite, now: datetime) -> Validators | None:
    full_at = site.fetched_in_full_at
    at_rest = site.version and site.judged_by and not (site.condition or site.memory or site.needs_baseline)
    if at_rest and site.validated_url and full_at and timedelta() <= now - full_at < pacing.FULL_FETCH_EVERY:
        return Validators(site.etag, site.last_modified, site.validated_url)
    return None


async def _analyse(check: Check, runtime: Runtime, pool: AnalysisPool) -> Check:
    site, fetched = check.site, check.fetched
    policy, judged_by = policy_for(site, runtime.settings)
    failed, stale = fetched.outcome.failed, judged_by != site.judged_by
    # The last rules stand through an outage, so an edit or the end of an approval bears on them at once.
    # On a site that should be closed, a login may have taken their place since.
    rules_stand = site.version and not site.needs_baseline and site.expect != Expect.CLOSED
    if failed and not (stale and rules_stand):
        return check
    changed = not failed and _differs(site, fetched)
    if not (changed or stale or site.needs_baseline or (site.memory and "flapping" in site.memory)):
        return check

    def read(connection: Connection) -> AnalysisInput:
        # The lease keeps the number free: whatever else adds a version voids this check.
        new = Version.of(fetched, history.next_number(connection, site.id), check.stamp) if changed else None
        return analysis_input(connection, site, new, policy, check.at)

    async def load() -> AnalysisInput:
        given = await runtime.read(read)
        if not given.damaged:
            return given
        body = fetched.body if fetched.outcome == Outcome.OK else None
        await runtime.write(lambda connection: damage.mend_or_mark(connection, site.id, given.damaged, body))
        given = await runtime.read(read)
        for number in given.damaged:
            log.error("%s: version %d is damaged; run `watcher archive verify`", site.origin, number)
        return given

    analysis = await pool.load_and_analyse(lambda: runtime.errors.persist("reading the archive", load))
    if analysis.verdict is None and not analysis.version:
        judged_by = ""  # it could not be judged, so the next check fetches it in full
    return check._replace(analysis=analysis, judged_by=judged_by)


def _differs(site: LeasedSite, fetched: Fetched) -> bool:
    if fetched.outcome == Outcome.NOT_MODIFIED:
        return False
    if fetched.outcome != site.version_outcome or fetched.ignored_text != site.version_ignored_text:
        return True
    return fetched.outcome == Outcome.OK and (
        bodies.digest(fetched.body) != site.sha256
        or moved(site.version_url, fetched.url)
        or too_many_redirects(fetched.redirects) != too_many_redirects(site.version_redirects)
    )


def analysis_input(
    connection: Connection, site: LeasedSite, new: Version | None, policy: Policy, now: datetime
) -> AnalysisInput:
    memory = RecentChecks.from_dict(site.memory)
    earlier = flapping.earlier_meanings(memory)
    good = None
    if site.version and not site.needs_baseline:
        good = GoodVersions.from_dict(site.good) if site.good else GoodVersions(site.version, site.version)
    numbers = {site.version or 0, *earlier, *((good.first, good.last) if good else ())}
    known = history.readable(connection, site.id, numbers)
    damaged = frozenset(numbers - known.keys() - {0})
    kept = deep.kept(connection, site.id) if site.deep else {}
    needed = site.condition and (site.deep or damaged)
    conditions = alerts.conditions_of(connection, [site.id])[site.id] if needed else ()
    context = replace(context_of(site, policy), dead_sitemaps=dead_sitemaps(conditions))
    return AnalysisInput(
        KeyPages.unpack(kept.get(Part.PAGES)).known_to(context),
        known.get(site.version or 0),
        new,
        now,
        good,
        known,
        [number for number in earlier if number in known],
        kept.get(Part.SITEMAPS, b""),
        approvals.awaited(connection, site.id, now),
        served_lately=bool(
            new and good and history.began_since(connection, site.id, new.body, now - _LATELY)
        ),
        damaged=damaged,
        open_problems=[each for one in conditions for each in one.problems] if damaged else (),
    )


def policy_for(site: LeasedSite, settings: Settings) -> tuple[Policy, str]:
    """Until the monitor's policy is stored, a shell without settings goes by the site's last judgement."""
    if settings.path is None and not settings.follows and site.judged_by:
        named = site.judged_by.partition(" ")[2]
        return Policy(tuple(json.loads(named))) if named else settings.policy, site.judged_by
    return settings.policy, _fingerprint(settings.policy)


@lru_cache(maxsize=4)
def _fingerprint(policy: Policy) -> str:
    own = policy.critical_crawlers != CRITICAL_CRAWLERS
    return f"{zlib.crc32(repr((_JUDGE, policy)).encode()):x}" + (
        f" {json.dumps(policy.critical_crawlers)}" if own else ""
    )


def _judged(
    check: Check, conditions: Sequence[OpenAlert], network_seen_at: datetime | None
) -> Judgement | None:
    if check.unchanged:
        return None
    state = site_state(check.site, conditions)
    if check.fetched.outcome.failed:
        return judge(state, Failed(check.fetched, network_seen_at), check.at)
    version = check.version.number if check.version else check.site.version
    assert version is not None
    return judge(state, Served(check.analysis or Analysis(), version), check.at)


def site_state(site: LeasedSite, conditions: Sequence[OpenAlert]) -> SiteState:
    return SiteState(conditions, Expect(site.expect), RecentChecks.from_dict(site.memory), site.version)


@dataclass
class Committed:
    results: list[CheckResult] = field(default_factory=list)
    events: list[Event] = field(default_factory=list)


def commit(
    connection: Connection, pending: Sequence[PendingCheck], settings: Settings, now: datetime
) -> Committed:
    """Leaves out each check whose site has since been edited, or leased by another process."""
    held = schedule.still_held(connection, (check.site for check, _ in pending))
    pending = [(check, finish) for check, finish in pending if (check.site.id, check.site.revision) in held]
    if not pending:
        return Committed()
    transaction = Transaction(connection, [check for check, _ in pending], settings.watch.every, now)
    for _, finish in pending:
        finish(transaction)
    transaction.flush()
    _examine_unchanged(
        connection, [check for check, _ in pending if check.fetched.outcome == Outcome.OK], now
    )
    if transaction.committed.events:
        route(connection, settings, now)
    return transaction.committed


def _examine_unchanged(connection: Connection, fetched_in_full: Sequence[Check], now: datetime) -> None:
    """Damage can be mended only while a site still serves those bytes. Costly bodies are read once a day."""
    by_haste: dict[bool, list[int]] = {True: [], False: []}
    for check in fetched_in_full:
        last, version_id = check.site.fetched_in_full_at, check.site.version_id
        if version_id and not check.analysis:
            by_haste[last is not None and last.day == check.at.day].append(version_id)
    for quickly, version_ids in by_haste.items():
        damage.examine(connection, version_ids, now, quickly=quickly)


class Transaction:
    """Stores checks: their versions, spans, alerts and events. Rows of one shape are written together."""

    def __init__(
        self, connection: Connection, checks: Sequence[Check], default_every: int, now: datetime
    ) -> None:
        processes.add_counts(connection, Counter(check.fetched.outcome.value for check in checks))
        processes.advance(connection, processes.LAST_CHECK, now)
        if answered := [check.began for check in checks if check.fetched.answered]:
            processes.advance(connection, processes.NETWORK_SEEN, max(answered))
        self.network_seen_at = processes.moment(connection, processes.NETWORK_SEEN)
        self.conditions = alerts.conditions_of(
            connection, (each.site.id for each in checks if not each.unchanged)
        )
        self.committed = Committed()
        self._connection = connection
        self._default_every = default_every
        self._sites: dict[tuple[str, ...], list[dict[str, Any]]] = {}  # by the columns that they set
        self._spans: list[dict[str, Any]] = []

    def store(self, check: Check, judgement: Judgement | None) -> None:
        site, fetched = check.site, check.fetched
        every = site.every_seconds or self._default_every
        row: dict[str, Any] = {"site": site.id, "last_checked_at": check.at}
        row["next_check_at"] = pacing.next_check(site.origin, every, check.at)
        version = self._store_history(check, judgement.version if judgement else None, every, row)
        if fetched.outcome in (Outcome.OK, Outcome.MISSING):
            validators = fetched.validators or _NO_VALIDATORS
            row |= {"etag": validators.etag, "last_modified": validators.last_modified}
            row |= {"validated_url": validators.url, "fetched_in_full_at": check.at}
        if site.version_id and not (site.version_url or check.version) and fetched.outcome == Outcome.OK:
            history.learn_url(self._connection, site.version_id, fetched.url)
        if fetched.address and fetched.address != site.address:
            row["address"] = fetched.address
        if site.lane:
            row["lane"] = int(Lane.HEALTHY)
        if judgement:
            self._store_judgement(check, judgement, version, every, row)
        elif not site.condition:
            row["last_well_at"] = check.at
        if site.state != State.WATCHING:
            row["next_check_at"] = None
        self._sites.setdefault(tuple(row), []).append(row)
        self.committed.results.append(
            CheckResult(
                site.id,
                site.origin,
                fetched.outcome.archived,
                fetched.http_status,
                version,
                check.version is not None,
                site.needs_baseline or site.version is None,
                fetched.detail if fetched.outcome != Outcome.OK else "",
                _findings_of(judgement) if judgement else (),
            )
        )

    def review(self, check: Check, analysis: Analysis) -> None:
        """Apart from the failed fetch, so that the file and the outage never share an alert."""
        site, conditions = check.site, self.conditions[check.site.id]
        judgement = judge(site_state(site, conditions), Reviewed(analysis), check.at)
        values = self._store_verdict(site, analysis)
        schedule.note_judged(self._connection, site.id, judged_by=check.judged_by, **values)
        subject = AlertSubject(site.id, site.origin, Expect(site.expect), new_version=site.version)
        self.committed.events += record(self._connection, subject, conditions, judgement, check.at)
        self.conditions |= alerts.conditions_of(self._connection, [site.id])

    def flush(self) -> None:
        for rows in self._sites.values():
            schedule.finish(self._connection, rows)
        schedule.extend_spans(self._connection, self._spans)

    def _store_history(
        self, check: Check, new: Version | None, every: int, row: dict[str, Any]
    ) -> int | None:
        """The number of the version that stands after this check."""
        site, fetched = check.site, check.fetched
        failed = fetched.outcome.failed
        outcome = fetched.outcome.archived
        elapsed = (check.stamp - site.span_last_seen).total_seconds() if site.span_last_seen else 0
        grace = pacing.grace(every, elapsed)
        same = not check.version and outcome == site.span_outcome and not site.needs_baseline
        if failed:
            same = (outcome, fetched.http_status) == (site.span_outcome, site.span_status)
        if same and elapsed <= max(site.span_grace_seconds or 0, 3 * every):
            self._spans.append({"span": site.span_id, "last_seen": check.stamp, "grace_seconds": grace})
            return site.version
        version_id, number = site.version_id, site.version
        if new:
            version_id, number = history.add_version(self._connection, site.id, new)
        status = site.span_status if fetched.outcome == Outcome.NOT_MODIFIED else fetched.http_status
        span = Span(check.stamp, check.stamp, outcome, 1, grace, http_status=status, detail=fetched.detail)
        span_id = history.add_span(self._connection, site.id, None if failed else version_id, span)
        row |= {"version_id": version_id, "span_id": span_id}
        return number

    def _store_verdict(self, site: LeasedSite, analysis: Analysis) -> dict[str, Any]:
        """Gives what belongs in the site's row."""
        assert analysis.verdict
        if analysis.verdict.problems or site.condition:
            alerts.keep_fix(self._connection, site.id, analysis.fix)
        if analysis.approval:
            approvals.note_release(self._connection, site.id, analysis.approval)
        return {"good": analysis.verdict.good.to_dict(), "judge_again_at": analysis.judge_again_at}

    def _store_judgement(
        self, check: Check, judgement: Judgement, version: int | None, every: int, row: dict[str, Any]
    ) -> None:
        site, fetched, analysis = check.site, check.fetched, judgement.analysis
        expect, conditions = Expect(site.expect), self.conditions[site.id]
        if not fetched.outcome.failed:
            row["needs_baseline"] = False
            row["judged_by"] = site.judged_by if check.judged_by is None else check.judged_by or None
            stay = (each for one in conditions for each in one.problems if each.key not in judgement.ended)
            if not (judgement.problems or any(stay)):
                row["last_well_at"] = check.at
        if analysis.verdict:
            row |= self._store_verdict(site, analysis)
        if is_shut(fetched.outcome, expect):
            row |= {"needs_baseline": False, "judged_by": None, "last_well_at": check.at}
        row |= {"memory": judgement.memory.to_dict(), "lane": int(Lane.HEALTHY), "doubted_since": None}
        if failure := judgement.memory.failure:
            row["lane"] = int(pacing.lane(failure.in_a_row, has_worked=site.version is not None))
            row["doubted_since"] = failure.since if judgement.network_in_doubt else None
            row["next_check_at"] = pacing.next_check_after_failure(
                site.origin, every, failure, fetched.retry_after, check.at
            )
        if judgement.problems or judgement.ended or judgement.findings:
            subject = AlertSubject(
                site.id,
                site.origin,
                expect,
                site.last_well_at,
                site.version if check.version and not site.needs_baseline else None,
                version,
                replies.describe(fetched, check.size),
                from_start=site.needs_baseline,
            )
            self.committed.events += record(self._connection, subject, conditions, judgement, check.at)


def _findings_of(judgement: Judgement) -> tuple[Finding, ...]:
    """Those of a repair fail no check."""
    found = judgement.findings or judgement.analysis.findings
    return tuple(each.as_routine("it mends a problem") for each in found) if judgement.repair else found
