"""Random timelines, against what must hold on every one of them."""

import json
import random
from datetime import UTC, datetime, timedelta

import pytest

from tests.support.sites import BLOCKED, NO_SITEMAP, OPEN
from watcher.diff.context import SiteContext
from watcher.judge import flapping
from watcher.judge.analysis import AnalysisInput, analyse
from watcher.judge.expectation import problems
from watcher.judge.judge import AlertState, decide_failure, decide_success
from watcher.judge.recent_checks import RecentChecks
from watcher.model.alerts import Condition
from watcher.model.comparison import Expect, Severity
from watcher.model.events import EventType
from watcher.model.fetched import Cause, Fetched, Outcome
from watcher.model.history import Version
from watcher.model.kinds import FETCH_KINDS, FILE_KINDS
from watcher.model.problems import holds

BODIES = [OPEN, b"#\n" + OPEN, BLOCKED, NO_SITEMAP, OPEN + b"User-agent: Googlebot\nDisallow: /\n"]
FAILURES = [Outcome.UNREACHABLE, Outcome.ACCESS_REFUSED]


class Timeline:
    def __init__(self):
        self.now = datetime(2027, 1, 5, tzinfo=UTC)
        self.memory, self.open, self.versions, self.raised = RecentChecks(), {}, {}, 0

    good = None

    def check(self, served):
        self.now += timedelta(minutes=15)
        present = len(self.versions) or None
        state = AlertState("example.com", Expect.OPEN, self.memory, list(self.open.values()), present)
        self.analysis = None
        if isinstance(served, Outcome):
            plan = decide_failure(
                state, Fetched(served, "", cause=Cause.STATUS, answered=True), None, self.now
            )
        else:
            self.analysis = self._analyse(served, self.versions.get(present))
            plan = decide_success(state, self.analysis, len(self.versions), self.now)
        self.memory = RecentChecks.from_dict(json.loads(json.dumps(plan.memory.to_dict())))
        assert self.memory == plan.memory
        for each in plan.decisions:
            self.raised += each.alert_id is None
            id_ = each.alert_id or self.raised
            self.open[id_] = Condition(id_, each.problems, each.severity, each.title, each.since)
            if not each.problems:
                del self.open[id_]
        return [each for each in plan.decisions if each.type]

    def _analyse(self, body, stored):
        earlier = flapping.earlier_meanings(self.memory)
        recent = {
            number: self.versions[number]
            for number in (*earlier, *(each.new for each in self.memory.switches))
        }
        number = len(self.versions) + 1
        fetched = None if stored and stored.body == body else Version(number, self.now, Outcome.OK, body)
        context = SiteContext("https://example.com")
        analysis = analyse(AnalysisInput(context, stored, fetched, self.good, self.versions, recent, earlier))
        self.good = analysis.good
        if analysis.version:
            self.versions[len(self.versions) + 1] = analysis.version
        return analysis


@pytest.mark.parametrize("seed", range(40))
def test_nothing_is_missed_nothing_is_doubled_and_everything_ends(seed):
    chance, timeline = random.Random(seed), Timeline()
    choices = chance.sample(BODIES, chance.randint(2, 4)) + chance.sample(FAILURES, chance.randint(0, 2))
    last = None
    for _ in range(40):
        served, was_flapping = chance.choice(choices), bool(timeline.memory.flapping)
        told = timeline.check(served)
        conditions = timeline.open.values()
        keys = [problem.key for each in conditions for problem in each.problems]
        assert len(keys) == len(set(keys))
        assert sum(each.type == EventType.RAISED for each in told) <= 1
        assert holds(conditions, ["flapping"]) == bool(timeline.memory.flapping)
        if isinstance(served, bytes):
            assert {problem.key for problem in problems(served)} <= set(keys)
            risky = any(each.severity >= Severity.WARNING for each in timeline.analysis.findings)
            assert told or not risky or was_flapping
        elif served == last:
            assert holds(conditions, [served.value])
        last = served

    for _ in range(20):
        timeline.check(OPEN)
    assert not holds(timeline.open.values(), {*FETCH_KINDS, *FILE_KINDS, "flapping", "unsteady"})
    assert timeline.memory.to_dict() == {}
    assert timeline.check(OPEN) == []


def test_a_round_of_three_servers_goes_quiet_too():
    timeline = Timeline()
    told = [timeline.check([OPEN, BLOCKED, NO_SITEMAP][plan % 3]) for plan in range(30)]
    assert not any(told[10:])
