"""A summary that a client can be sent unread: each thing once, in their words, and no more than happened."""

import re
from datetime import UTC, datetime

import pytest

from tests.support.sites import BLOCKED, GOOD

pytestmark = pytest.mark.database

OWN_GROUP = GOOD + GOOD.replace(b"*", b"Googlebot")
FORMS = ("text", "markdown", "html")


def shown(world, form="text"):
    """Without what a page shows only under the pointer."""
    return re.sub("<title>.*?</title>", "", world.run("summary", "--format", form).stdout)


@pytest.fixture
def live(world, site):
    """Serves each body for an hour."""

    def serve(*bodies):
        for body in bodies:
            site.serve(body)
            world.check(4) if site.requests else world.add(site)

    return serve


@pytest.mark.parametrize("form", FORMS)
def test_a_problem_that_is_still_there_is_told_once_in_plain_words(world, live, form):
    live(OWN_GROUP, GOOD + b"Disallow: /products/\n")
    text = shown(world, form)
    assert text.count("/products/") == 1 and "can drop out of Google" in text
    assert "group" not in text.replace('role="group"', "") and "Disallow" not in text


def test_a_block_that_is_over_is_told_once_with_its_note(world, live):
    live(GOOD, BLOCKED)
    world.run("ack", 1, "--note", "The staging file went live")
    live(GOOD)
    lines = shown(world).partition("What happened\n")[2].partition("\n\n")[0].splitlines()
    assert [each.split()[0] for each in lines] == ["BLOCK", "1", "Note:"]
    (found,) = world.json("summary")["sites"]
    assert (len(found["incidents"]), len(found["changes"]), len(found["ai_moves"])) == (1, 2, 2)


def test_a_change_of_its_own_is_told_as_its_alert_was(world, site, live):
    live(GOOD, GOOD + b"Disallow: /tmp/\n")
    assert f"ROUTINE    {site.origin} blocks everything under /tmp/ for Googlebot and Bingbot\n" in shown(
        world
    )


def test_a_change_that_ends_one_problem_and_begins_another_hides_neither(world, live):
    live(GOOD, GOOD + b"Disallow: /blog/\n", GOOD + b"Disallow: /products/\n")
    text = shown(world)
    assert (text.count("/blog/"), text.count("/products/")) == (1, 1)


def test_time_that_was_closed_on_purpose_is_called_that(world, site, live):
    live(GOOD, BLOCKED, GOOD, BLOCKED)
    world.run("approve", site.origin, "--note", "Relaunch")
    live(BLOCKED)
    assert "The site is still closed." in shown(world)
    live(GOOD)
    text = shown(world)
    assert "still closed" not in text
    assert "Blocked: 1 hour\n  Closed on purpose: 2 hours\n" in text
    assert "The site was closed on purpose for 2 hours." in text and text.count("Relaunch") == 1
    assert world.json("summary")["sites"][0]["blocked_seconds"] == 3 * 3600


def test_a_site_that_was_well_gets_one_row(world, site, make_site, clock):
    clock.now = datetime(2027, 1, 31, 23, tzinfo=UTC)
    world.configure('[channels.c]\ntype = "email"\nto = "c@example.com"\nsummary = "monthly"', channels=False)
    calm, busy, paused = make_site(GOOD), make_site(GOOD), make_site(GOOD)
    for each in (site, calm, busy, paused):
        world.add(each)
    site.serve(BLOCKED)
    busy.serve(GOOD + b"Disallow: /tmp/\n")
    world.check(3)
    world.run("pause", paused.origin)
    world.check(minutes=9 * 60)
    (mail,) = (each for each in world.mail.messages if each["Subject"].startswith("[SUMMARY]"))
    for text in (*(shown(world, form) for form in FORMS), mail.text, mail.html):
        assert text.count("We looked") == 1
        rows = [[line for line in text.splitlines() if each.origin in line] for each in (calm, busy, paused)]
        assert [len(each) for each in rows] == [1, 1, 1]
        assert "No problems" in rows[0][0] and "none of" in rows[1][0] and "Paused" in rows[2][0]
    assert shown(world, "html").count('class="timeline"') == 1
