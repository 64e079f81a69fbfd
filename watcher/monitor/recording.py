"""Writes a batch of looks: versions, spans, alerts and deliveries, all in one transaction."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from sqlalchemy import Connection

from watcher.lifecycle import pacing
from watcher.lifecycle.decide import Sighting, State, Step, decide_failure, decide_success, is_shut
from watcher.lifecycle.memory import Memory
from watcher.model.alerts import Condition
from watcher.model.checks import Checked, Lane
from watcher.model.events import Event
from watcher.model.fetched import Outcome, Validators
from watcher.model.history import Span
from watcher.model.report import Expect
from watcher.model.sites import State as SiteState
from watcher.monitor import alerting, routing
from watcher.monitor.looking import Look
from watcher.origins import short_name
from watcher.settings.values import Settings
from watcher.store import alerts, history, processes, schedule

_NO_VALIDATORS = Validators()


@dataclass
class Recorded:
    checked: list[Checked] = field(default_factory=list)
    events: list[Event] = field(default_factory=list)


def record(connection: Connection, looks: Sequence[Look], settings: Settings, now: datetime) -> Recorded:
    """Leaves out each look whose site has since been edited, or claimed by another process."""
    held = schedule.still_held(connection, (look.claim for look in looks))
    looks = [look for look in looks if (look.claim.id, look.claim.revision) in held]
    if not looks:
        return Recorded()
    processes.add_counts(connection, Counter(look.fetched.outcome.value for look in looks))
    processes.advance(connection, processes.LAST_CHECK, now)
    if answered := [look.began for look in looks if look.fetched.answered]:
        processes.advance(connection, processes.NETWORK_SEEN, max(answered))

    batch = _Batch(connection, settings.watch.every)
    conditions = alerts.conditions_of(connection, (look.claim.id for look in looks if not look.routine))
    for look in looks:
        batch.add(look, conditions[look.claim.id])
    batch.flush()
    if batch.recorded.events:
        routing.route(connection, settings, now)
    return batch.recorded


class _Batch:
    def __init__(self, connection: Connection, default_every: int) -> None:
        self.recorded = Recorded()
        self._connection = connection
        self._default_every = default_every
        self._network_seen_at = processes.moment(connection, processes.NETWORK_SEEN)
        self._sites: dict[tuple[str, ...], list[dict[str, Any]]] = {}  # by the columns that they set
        self._spans: list[dict[str, Any]] = []
        self._alerted: list[int] = []

    def add(self, look: Look, conditions: Sequence[Condition]) -> None:
        claim, fetched = look.claim, look.fetched
        every = claim.every_seconds or self._default_every
        row: dict[str, Any] = {"site": claim.id, "last_checked_at": look.at}
        row["next_check_at"] = pacing.next_check(claim.origin, every, look.at)
        version = self._archive(look, every, row)
        if fetched.outcome in (Outcome.OK, Outcome.MISSING):
            validators = fetched.validators or _NO_VALIDATORS
            row |= {"etag": validators.etag, "last_modified": validators.last_modified}
            row |= {"validated_url": validators.url, "fetched_in_full_at": look.at}
        if claim.version_id and not (claim.version_url or look.version) and fetched.outcome == Outcome.OK:
            history.learn_url(self._connection, claim.version_id, fetched.url)
        if fetched.address and fetched.address != claim.address:
            row["address"] = fetched.address
        if claim.lane:
            row["lane"] = int(Lane.HEALTHY)
        if look.routine:
            row["last_well_at"] = look.at
        else:
            self._decide(look, conditions, version, every, row)
        if claim.state != SiteState.WATCHING:
            row["next_check_at"] = None
        self._sites.setdefault(tuple(row), []).append(row)
        self.recorded.checked.append(
            Checked(
                claim.id,
                claim.origin,
                fetched.outcome.archived,
                fetched.http_status,
                version,
                look.version is not None,
                claim.needs_baseline or claim.version is None,
                fetched.detail if fetched.outcome != Outcome.OK else "",
                look.sighting.findings if look.sighting else (),
            )
        )

    def flush(self) -> None:
        for rows in self._sites.values():
            schedule.finish(self._connection, rows)
        schedule.extend_spans(self._connection, self._spans)
        alerts.note_worst(self._connection, self._alerted)

    def _archive(self, look: Look, every: int, row: dict[str, Any]) -> int | None:
        """The number of the version that stands after this look."""
        claim, fetched = look.claim, look.fetched
        failed = fetched.outcome.failed
        outcome = fetched.outcome.archived
        elapsed = (look.at - claim.span_last_seen).total_seconds() if claim.span_last_seen else 0
        grace = pacing.grace(every, elapsed)
        same = not look.version and outcome == claim.span_outcome and not claim.needs_baseline
        if failed:
            same = (outcome, fetched.http_status) == (claim.span_outcome, claim.span_status)
        if same and elapsed <= max(claim.span_grace_seconds or 0, 3 * every):
            self._spans.append({"span": claim.span_id, "last_seen": look.at, "grace_seconds": grace})
            return claim.version

        version_id, number = claim.version_id, claim.version
        if look.version:
            version_id, number = history.add_version(self._connection, claim.id, look.version)
        status = claim.span_status if fetched.outcome == Outcome.NOT_MODIFIED else fetched.http_status
        span = Span(look.at, look.at, outcome, 1, grace, http_status=status, detail=fetched.detail)
        span_id = history.add_span(self._connection, claim.id, None if failed else version_id, span)
        row |= {"version_id": version_id, "span_id": span_id}
        return number

    def _decide(
        self,
        look: Look,
        conditions: Sequence[Condition],
        version: int | None,
        every: int,
        row: dict[str, Any],
    ) -> None:
        claim, fetched = look.claim, look.fetched
        expect = Expect(claim.expect)
        state = State(
            short_name(claim.origin), expect, Memory.from_dict(claim.memory), conditions, claim.version
        )
        if fetched.outcome.failed:
            step = decide_failure(state, fetched, self._network_seen_at, look.at)
        else:
            assert version is not None
            step = decide_success(state, look.sighting or Sighting(), version, look.at)
            row |= {"needs_baseline": False, "judged_by": look.judged_by or claim.judged_by}
            if not _anything_open(conditions, step):
                row["last_well_at"] = look.at
        if is_shut(fetched.outcome, expect):
            row |= {"needs_baseline": False, "judged_by": None, "last_well_at": look.at}

        failure = step.memory.failure
        row |= {"memory": step.memory.to_dict(), "lane": int(Lane.HEALTHY), "doubted_since": None}
        if failure:
            row["lane"] = int(pacing.lane(failure.in_a_row, has_worked=claim.version is not None))
            row["doubted_since"] = failure.since if step.doubted else None
            row["next_check_at"] = pacing.next_check_after_failure(
                claim.origin, every, failure, fetched.retry_after, look.at
            )
        if step.decisions:
            changed = look.version and not claim.needs_baseline
            about = alerting.About(
                claim.id,
                claim.origin,
                expect,
                claim.last_well_at,
                claim.version if changed else None,
                version,
            )
            self.recorded.events += alerting.publish(self._connection, about, step.decisions, look.at)
            self._alerted.append(claim.id)


def _anything_open(conditions: Sequence[Condition], step: Step) -> bool:
    ended = {decision.alert_id for decision in step.decisions if not decision.problems}
    return any(decision.problems for decision in step.decisions) or any(
        each.id not in ended for each in conditions
    )
