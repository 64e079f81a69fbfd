import random
from collections import Counter
from datetime import UTC, datetime, timedelta

import pytest

from watcher.alerts import pacing
from watcher.judge.recent_checks import Failure
from watcher.model.checks import Lane
from watcher.model.fetched import Cause, Outcome

NOW = datetime(2027, 1, 5, 9, 30, tzinfo=UTC)


def test_the_wait_is_between_half_the_interval_and_all_of_it():
    chance = random.Random(1)
    for number in range(2000):
        every, now = chance.choice([1, 90, 900, 86_400]), NOW + timedelta(seconds=chance.uniform(0, 1e6))
        wait = (pacing.next_check(f"https://{number}.example", every, now) - now).total_seconds()
        assert every / 2 - 1e-5 <= wait <= every + 1e-5


def test_sites_added_together_spread_evenly_over_the_interval():
    minutes = Counter()
    for number in range(15_000):
        at = NOW
        for _ in range(2):
            at = pacing.next_check(f"https://site{number}.example", 900, at + timedelta(seconds=0.3))
        minutes[at.minute % 15] += 1
    assert len(minutes) == 15
    assert 850 < min(minutes.values()) <= max(minutes.values()) < 1150


@pytest.mark.parametrize(
    ("in_a_row", "retry_after", "seconds"), [(1, None, 30), (1, 120, 120), (1, 1e9, 900), (2, 1e9, 3600)]
)
def test_a_first_failure_is_confirmed_soon_and_retry_after_is_capped(in_a_row, retry_after, seconds):
    failure = Failure(Outcome.UNREACHABLE, Cause.STATUS, "HTTP 503", 503, True, NOW, in_a_row)
    at = pacing.next_check_after_failure("https://example.com", 900, failure, retry_after, NOW)
    assert at - NOW == timedelta(seconds=seconds)


@pytest.mark.parametrize(
    ("in_a_row", "has_worked", "lane"),
    [
        (0, False, Lane.HEALTHY),
        (1, True, Lane.FAILED_ONCE),
        (1, False, Lane.FAILING),
        (2, True, Lane.FAILING),
    ],
)
def test_only_a_site_that_has_worked_is_confirmed_ahead_of_the_dead(in_a_row, has_worked, lane):
    assert pacing.lane(in_a_row, has_worked=has_worked) == lane
