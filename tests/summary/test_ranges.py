"""A summary reads its range, and as much more as its incidents need."""

import random
from datetime import timedelta

import pytest

from tests.archive.past import ADMIN, CLOSED, DAY, NO_GPT, Past, at
from tests.summary.whole import assert_as_from_the_whole_history
from watcher.app.application import App
from watcher.model.history import OWN_SOURCE, Approval
from watcher.settings.values import Settings
from watcher.store import approvals

pytestmark = pytest.mark.database

START = at("2024-01-01")


def day(number):
    return (START + timedelta(days=number)).isoformat()


@pytest.fixture
def app(database, clock):
    clock.now = at("2025-01-01")
    return App(database, Settings, clock)


@pytest.mark.parametrize("seed", range(6))
def test_any_range_is_as_in_the_whole_history(app, database, seed):
    dice, past, last = random.Random(seed), Past(database), 0
    bodies = [None, ADMIN, NO_GPT, CLOSED, CLOSED + b"# again\n", ADMIN + b"Disallow: /$\n", b"<html>"]
    for _ in range(20):
        first = last + dice.choice([1, 1, 5])
        last = first + dice.choice([0, 3])
        times = day(first), day(last), dice.choice([0, DAY, 9 * DAY])
        if dice.random() < 0.3:
            past.failed(*times)
        else:
            past.served(dice.choice(bodies), *times, source=dice.choice([OWN_SOURCE, "wayback"]))
    with database.writing() as connection:
        for number in dice.sample(range(1, 9), 3):
            approvals.add(connection, past.site.id, Approval(START, f"Version {number} is meant", number))
    assert_as_from_the_whole_history(app, "example.com")


def test_only_an_incident_that_reaches_into_the_range_is_read_from_its_start(app, database):
    past = Past(database)
    for number in range(100):
        past.served(b"# %d\n" % number + (CLOSED if 80 <= number < 90 else ADMIN), day(number))
    calm, blocked = (app.history.periods("example.com", at(day(number))) for number in (95, 85))
    assert (calm.first_seen, calm.periods[0].start, calm.incidents) == (START, at(day(94)), ())
    assert [each.start for each in blocked.incidents] == [at(day(80))]
