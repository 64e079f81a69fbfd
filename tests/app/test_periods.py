"""A known timeline, as periods and incidents."""

from datetime import timedelta

import pytest

from tests.summary.whole import assert_as_from_the_whole_history
from tests.support.sites import BLOCKED, GOOD
from watcher.app.application import App
from watcher.settings.load import load

pytestmark = pytest.mark.database

HOUR = timedelta(hours=1)


@pytest.fixture
def app(world, database, clock):
    return App(database, lambda: load(world.settings_path), clock)


@pytest.fixture
def live_through(world, site, clock):
    """Checks hourly. Each step is a body or a status, and the hours for which it is served."""

    def run(*steps, options=()):
        site.serve(GOOD)
        world.add(site, "--every", "1h", *options)
        began = clock()
        for served, hours in steps:
            site.serve(status=served) if isinstance(served, int) else site.serve(served)
            world.check(hours, minutes=60)
        return began

    return run


def told(found, began):
    return [
        (each.state, (each.start - began) / HOUR, each.duration / HOUR, each.exact, each.lasts)
        for each in found.incidents
    ]


def test_a_block_lasts_through_edits_and_outages(app, site, live_through, clock):
    began = live_through((BLOCKED, 1), (BLOCKED + b"# note\n", 2), (503, 2), (BLOCKED, 1), (GOOD, 2))
    found = app.history.periods(site.origin)
    assert told(found, began) == [("blocked", 1, 6, True, False), ("outage", 4, 2, True, False)]
    assert [(each.alert_id, each.version, each.ended_by) for each in found.incidents] == [
        (1, 2, 5),
        (2, None, 4),
    ]
    assert [found.time_in(state) / HOUR for state in ("open", "blocked", "outage")] == [2, 4, 2]
    assert found.time_open / found.time_observed == 0.25
    part = found.between(began + 6.5 * HOUR, clock())
    assert (part.time_in("blocked") / HOUR, part.incidents) == (0.5, found.incidents[:1])


def test_another_problem_lasts_while_its_alert_is_open(app, site, live_through, world, clock):
    began = live_through((404, 3))
    assert told(app.history.periods(site.origin), began) == [("problem", 1, 2, False, True)]
    clock.advance(minutes=30)
    world.run("approve", site.origin)
    world.check(minutes=30)
    found = app.history.periods(site.origin)
    assert told(found, began) == [("problem", 1, 2.5, True, False)] and found.time_open == found.time_observed


def test_an_alert_that_lingers_hides_no_other(app, site, live_through):
    no_sitemap = GOOD.replace(b"Sitemap", b"# Sitemap")
    steps = (no_sitemap, 2), (no_sitemap + b"Disallow: /pricing\n", 1), (no_sitemap, 2), (GOOD, 1)
    began = live_through(*steps, options=("--key-url", "/pricing"))
    found = app.history.periods(site.origin)
    assert told(found, began) == [("problem", 1, 5, True, False), ("problem", 3, 1, True, False)]
    assert [each.severity for each in found.incidents] == ["warning", "critical"]


def test_a_standing_warning_keeps_its_start_without_the_versions_since(app, site, live_through, world, clock):
    no_sitemap = GOOD.replace(b"Sitemap", b"# Sitemap")
    began = live_through(*((b"# %d\n" % hour + no_sitemap, 1) for hour in range(6)))
    found = app.history.periods(site.origin, clock())
    assert (told(found, began), found.periods[0].start) == ([("problem", 1, 5, False, True)], clock() - HOUR)
    assert_as_from_the_whole_history(app, site.origin)
    world.run("approve", f"{site.origin}@3", "--note", "Meant")
    assert_as_from_the_whole_history(app, site.origin)


def test_what_nobody_saw_end_has_no_end(app, site, live_through, world, clock):
    began = live_through((404, 3))
    world.run("remove", site.origin)
    clock.advance(days=2)
    found = app.history.periods(site.origin)
    assert told(found, began) == [("problem", 1, 2, False, False)] and found.incidents[0].end is None
    assert found.time_in("unobserved") == 48 * HOUR


def test_an_approved_block_is_intended_and_the_next_is_not(app, site, live_through, world):
    live_through((BLOCKED, 1))
    world.run("approve", site.origin)
    for body in (BLOCKED + b"# note\n", GOOD, BLOCKED):
        site.serve(body)
        world.check()
    blocks = [each for each in app.history.periods(site.origin).incidents if each.state == "blocked"]
    assert [each.intended for each in blocks] == [True, False]


def test_on_a_closed_site_the_opening_is_the_incident(app, site, live_through):
    began = live_through((BLOCKED, 2), (401, 2), options=("--expect", "closed"))
    assert told(app.history.periods(site.origin), began) == [("problem", 0, 1, False, False)]


def test_imported_history_is_judged_by_its_files(app, world, tmp_path):
    folder = tmp_path / "captures"
    folder.mkdir()
    for day, body in enumerate((GOOD, BLOCKED, BLOCKED + b"#\n", GOOD + b"Disallow: /$\n", GOOD), 1):
        (folder / f"2024-03-0{day}.txt").write_bytes(body)
    world.run("archive", "import", folder, "--site", "example.com")
    found = app.history.periods("example.com")
    assert [(each.state, each.start.day, each.end.day, each.title) for each in found.incidents] == [
        ("blocked", 2, 4, "example.com blocks Googlebot and Bingbot"),
        ("problem", 4, 5, "example.com blocks its home page for Googlebot and Bingbot"),
    ]
    assert found.periods[-1].state == "unobserved"
