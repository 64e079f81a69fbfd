"""Random timelines, against what must hold on every one of them."""

import json
import random
from datetime import UTC, datetime, timedelta

import pytest

from tests.diff.support import problems
from tests.support.sites import BLOCKED, NO_SITEMAP, OPEN
from watcher.alerts.reconcile import reconcile
from watcher.diff.context import SiteContext
from watcher.judge import flapping
from watcher.judge.analysis import analyse
from watcher.judge.judge import Failed, Served, SiteState, judge
from watcher.judge.live import AnalysisInput
from watcher.judge.recent_checks import RecentChecks
from watcher.model.alerts import OpenAlert, holds
from watcher.model.comparison import Expect, Severity
from watcher.model.events import EventType
from watcher.model.fetched import Cause, Fetched, Outcome
from watcher.model.history import Version
from watcher.model.kinds import FETCH_KINDS, FILE_KINDS

BODIES = [OPEN, b"#\n" + OPEN, BLOCKED, NO_SITEMAP, OPEN + b"User-agent: Googlebot\nDisallow: /\n"]
FAILURES = [Outcome.UNREACHABLE, Outcome.ACCESS_REFUSED]


class Timeline:
    def __init__(self):
        self.now = datetime(2027, 1, 5, tzinfo=UTC)
        self.memory, self.open, self.versions, self.raised, self.good = RecentChecks(), {}, {}, 0, None

    def check(self, served):
        self.now += timedelta(minutes=15)
        present = len(self.versions) or None
        state = SiteState(list(self.open.values()), Expect.OPEN, self.memory, present)
        if isinstance(served, Outcome):
            seen = Failed(Fetched(served, "", cause=Cause.STATUS, answered=True), None)
        else:
            seen = Served(self._analyse(served, self.versions.get(present)), len(self.versions))
        self.judgement = judgement = judge(state, seen, self.now)
        self.memory = RecentChecks.from_dict(json.loads(json.dumps(judgement.memory.to_dict())))
        assert self.memory == judgement.memory
        steps = reconcile(state.conditions, judgement)
        for each in steps:
            self.raised += each.alert is None
            id_ = each.alert.id if each.alert else self.raised
            self.open[id_] = OpenAlert(id_, each.problems, each.severity, "", self.now)
            if not each.problems:
                del self.open[id_]
        return [each for each in steps if each.type]

    def _analyse(self, body, stored):
        number = len(self.versions) + 1
        fetched = None if stored and stored.body == body else Version(number, self.now, Outcome.OK, body)
        context, earlier = SiteContext("https://example.com"), flapping.earlier_meanings(self.memory)
        analysis = analyse(
            AnalysisInput(context, stored, fetched, self.now, self.good, self.versions, earlier)
        )
        self.good = analysis.verdict.good
        if analysis.version:
            self.versions[number] = analysis.version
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
            risky = any(each.severity >= Severity.WARNING for each in timeline.judgement.findings)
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
