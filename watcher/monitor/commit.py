"""Judges checks and stores them, many in one transaction, so that they see the current alerts."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from itertools import groupby
from typing import Any

from sqlalchemy import Connection

from watcher.alerts import pacing
from watcher.judge.analysis import Analysis
from watcher.judge.judge import (
    Failed,
    Judgement,
    Reviewed,
    is_shut,
    judge,
)
from watcher.model.checks import CheckResult, Lane, LeasedSite
from watcher.model.comparison import Expect
from watcher.model.events import Event
from watcher.model.fetched import Outcome, Validators
from watcher.model.history import GoodVersions, Span, Version
from watcher.model.pages import Look, Reach
from watcher.model.sites import State
from watcher.monitor import review
from watcher.monitor.check import Check
from watcher.monitor.record import Case, record, record_all
from watcher.monitor.routing import route
from watcher.settings.values import Settings
from watcher.store import alerts, damage, deep, history, processes, schedule
from watcher.wording import replies

_NO_VALIDATORS = Validators()


@dataclass
class Committed:
    results: list[CheckResult] = field(default_factory=list)
    events: list[Event] = field(default_factory=list)


def commit(connection: Connection, pending: Sequence[Check], settings: Settings, now: datetime) -> Committed:
    """Leaves out each check whose site has since been edited, or leased by another process."""
    held = schedule.still_held(connection, (check.site for check in pending))
    pending = [check for check in pending if (check.site.id, check.site.revision) in held]
    if not pending:
        return Committed()
    transaction = _Transaction(connection, pending, settings, now)
    for check in pending:
        transaction.store(check)
    transaction.flush()
    _examine_unchanged(connection, [check for check in pending if check.fetched.outcome == Outcome.OK], now)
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


class _Transaction:
    """Stores checks: their versions, spans, alerts and events. Rows of one shape are written together."""

    def __init__(
        self, connection: Connection, checks: Sequence[Check], settings: Settings, now: datetime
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
        self._settings, self._now = settings, now
        self._page_checks: dict[str, list[int]] = {"stop": [], "start": [], "hurry": []}  # the sites
        self._extended: list[dict[str, Any]] = []  # spans
        self._cases: list[Case] = []
        # By site.
        self._rows: dict[int, dict[str, Any]] = {}
        self._versions: dict[int, Version] = {}
        self._spans: dict[int, tuple[Check, Span]] = {}

    def store(self, check: Check) -> None:
        site, fetched = check.site, check.fetched
        judgement = None if check.unchanged else self._judged(check)
        every = site.every_seconds or self._settings.watch.every
        row: dict[str, Any] = {"site": site.id, "last_checked_at": check.at}
        row["next_check_at"] = pacing.next_check(site.origin, every, check.at)
        version = self._store_history(
            check, judgement.version if judgement and check.version else None, every
        )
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
        elif not (site.condition or site.waits_from):
            row["last_well_at"] = check.at
        if site.state != State.WATCHING:
            row["next_check_at"] = None
        self._rows[site.id] = row
        self.committed.results.append(
            CheckResult(
                site.id,
                site.origin,
                fetched.outcome.archived,
                fetched.http_status,
                version,
                check.version is not None,
                site.is_new or site.version is None,
                fetched.detail if fetched.outcome != Outcome.OK else "",
                review.findings_of_change(judgement) if judgement else (),
            )
        )

    def _judged(self, check: Check) -> Judgement:
        site, analysis = check.site, check.analysis
        if check.fetched.outcome.failed and analysis and analysis.verdict:
            site = self._review(check, analysis)
        conditions = self.conditions[site.id]
        state = review.site_state(site, conditions)
        if check.fetched.outcome.failed:
            return judge(state, Failed(check.fetched, self.network_seen_at), check.at)
        judgement = judge(
            state, review.served(site, analysis or Analysis(), conditions, self._settings), check.at
        )
        self._plan_page_checks(check, judgement)
        return judgement

    def _review(self, check: Check, analysis: Analysis) -> LeasedSite:
        """Apart from the failed fetch, so that the file and the outage never share an alert."""
        site, conditions = check.site, self.conditions[check.site.id]
        file = review.served(site, analysis, conditions, self._settings)
        judgement = judge(review.site_state(site, conditions), Reviewed(file), check.at)
        values = review.store_verdict(self._connection, site, judgement)
        schedule.note_judged(self._connection, site.id, judged_by=check.judged_by, **values)
        self._plan_page_checks(check, judgement)
        self.committed.events += record(
            self._connection, review.subject_of(site, site.version), conditions, judgement, check.at
        )
        self.conditions |= alerts.conditions_of(self._connection, [site.id])
        return site._replace(memory=values["memory"])

    def _plan_page_checks(self, check: Check, judgement: Judgement) -> None:
        """An edit or a change of meaning has the pages checked at once."""
        site, analysis = check.site, check.analysis
        if analysis is None:
            return
        edited = site.is_new or check.judged_by != site.judged_by
        if not review.is_checked(site, self._settings):
            self._page_checks["stop"] += [site.id] * edited
        elif analysis.waits and not site.is_new:
            self._page_checks["hurry"].append(site.id)
        elif (edited and not site.waits_from) or (
            check.version and analysis.switched and not judgement.switching
        ):
            self._page_checks["stop"] += [site.id] * site.is_new
            self._page_checks["start"].append(site.id)

    def flush(self) -> None:
        added, spans = history.add_versions(self._connection, self._versions), {}
        for site_id, (check, span) in self._spans.items():
            version_id = self._rows[site_id]["version_id"] = added.get(site_id, check.site.version_id)
            spans[site_id] = None if check.fetched.outcome.failed else version_id, span
        for site_id, span_id in history.begin_spans(self._connection, spans).items():
            self._rows[site_id]["span_id"] = span_id
        for _, alike in groupby(sorted(self._rows.values(), key=tuple), tuple):
            schedule.finish(self._connection, list(alike))
        schedule.extend_spans(self._connection, self._extended)
        self.committed.events += record_all(self._connection, self._cases)
        deep.stop(self._connection, self._page_checks["stop"])
        deep.start(self._connection, self._page_checks["start"], self._now)
        deep.start(self._connection, self._page_checks["hurry"], self._now, first=True)

    def _store_history(self, check: Check, new: Version | None, every: int) -> int | None:
        """The number of the version that stands after this check."""
        site, fetched = check.site, check.fetched
        failed = fetched.outcome.failed
        outcome = fetched.outcome.archived
        elapsed = (check.stamp - site.span_last_seen).total_seconds() if site.span_last_seen else 0
        grace = pacing.grace(every, elapsed)
        same = not check.version and outcome == site.span_outcome and not site.is_new
        if failed:
            same = (outcome, fetched.http_status) == (site.span_outcome, site.span_status)
        if same and elapsed <= max(site.span_grace_seconds or 0, 3 * every):
            self._extended.append({"span": site.span_id, "last_seen": check.stamp, "grace_seconds": grace})
            return site.version
        if new:
            self._versions[site.id] = new
        status = site.span_status if fetched.outcome == Outcome.NOT_MODIFIED else fetched.http_status
        span = Span(check.stamp, check.stamp, outcome, 1, grace, http_status=status, detail=fetched.detail)
        self._spans[site.id] = check, span
        return new.number if new else site.version

    def _store_judgement(
        self, check: Check, judgement: Judgement, version: int | None, every: int, row: dict[str, Any]
    ) -> None:
        site, fetched, analysis = check.site, check.fetched, judgement.analysis
        expect, conditions = Expect(site.expect), self.conditions[site.id]
        waits = check.analysis.waits if check.analysis else None
        if not fetched.outcome.failed:
            row["judged_by"] = site.judged_by if check.judged_by is None else check.judged_by or None
        if waits:
            is_first = site.is_new or not site.version
            row |= {"waits_from": version if is_first else site.version, "judge_again_at": check.at + waits}
            row |= {"good": GoodVersions(version, version).to_dict()} if is_first and version else {}
        elif not (fetched.outcome.failed or (site.waits_from and not analysis.verdict)):
            row["needs_baseline"] = False
            stay = (each for one in conditions for each in one.problems if each.key not in judgement.ended)
            if not (judgement.problems or any(stay)):
                row["last_well_at"] = check.at
        if analysis.verdict:
            row |= review.store_verdict(self._connection, site, judgement)
        if is_shut(fetched.outcome, expect):
            row |= {"needs_baseline": False, "judged_by": None, "last_well_at": check.at, "waits_from": None}
            row["reach"] = Reach((), Look.LOGIN).to_dict()
        row |= {"memory": judgement.memory.to_dict(), "lane": int(Lane.HEALTHY), "doubted_since": None}
        if failure := judgement.memory.failure:
            row["lane"] = int(pacing.lane(failure.in_a_row, has_worked=site.version is not None))
            row["doubted_since"] = failure.since if judgement.network_in_doubt else None
            row["next_check_at"] = pacing.next_check_after_failure(
                site.origin, every, failure, fetched.retry_after, check.at
            )
        if judgement.problems or judgement.ended or judgement.findings:
            subject = review.subject_of(site, version, replies.describe(fetched, check.size))
            if not analysis.verdict:
                subject = subject._replace(old_version=None)
            self._cases.append(Case(subject, conditions, judgement, check.at))
