"""Damage ends no problem, heals where the bytes come again, and shows in `status`."""

import pytest
from sqlalchemy import select, update

from tests.support.sites import BLOCKED, GOOD, OPEN
from watcher.judge import analysis
from watcher.store.bodies import digest
from watcher.store.tables import bodies

pytestmark = pytest.mark.database

LOST = GOOD + b"Disallow: /products/\n"
LARGE = GOOD + b"# padding\n" * 3000


@pytest.fixture
def spoil(database):
    def flip_a_bit(body):
        own = bodies.c.sha256 == digest(body)
        with database.writing() as connection:
            stored = connection.scalar(select(bodies.c.deflated).where(own))
            spoilt = stored[:9] + bytes([stored[9] ^ 1]) + stored[10:]
            connection.execute(update(bodies).where(own).values(deflated=spoilt))

    return flip_a_bit


@pytest.fixture
def lost(world, make_site, spoil):
    """A section is blocked and open, and the good version is damaged."""
    world.add(site := make_site(GOOD))
    site.serve(LOST)
    world.check()
    spoil(GOOD)
    return site


def test_a_damaged_previous_body(world, site, spoil):
    world.add(site)
    spoil(OPEN)
    site.serve(BLOCKED)
    world.check(2)
    assert (world.told, world.status_of(site)) == ([("raised", "site_blocked")], "site_blocked")
    advice = world.mail.messages[0].get_body(("plain",)).get_content()
    assert ("watcher archive verify" in advice, "simplify the rules" in advice) == (True, False)
    site.serve(OPEN)
    world.check()
    assert (world.told[-1][0], world.status_of(site)) == ("resolved", "ok")


def test_a_new_comment_ends_no_problem_and_the_good_bytes_end_it(world, lost):
    for comment in (b"# one\n", b"# two\n"):
        lost.serve(LOST + comment)
        world.check()
    # Version 2 rests on version 1, so the first comment had nothing to be compared with.
    assert world.told == [("raised", "paths_blocked"), ("raised", "analysis_incomplete")]
    assert world.status_of(lost) == "paths_blocked"
    assert f"version 1 of {lost.origin} is damaged" in world.run("status", status=1).stdout
    assert [each["finding"]["kind"] for each in world.json("fix", lost.origin)["must_change"]] == [
        "paths_blocked",
        "analysis_incomplete",
    ]
    lost.serve(GOOD)
    world.check()
    assert (world.told[-1][0], world.status_of(lost)) == ("resolved", "ok")
    world.run("status")
    world.run("archive", "verify")


@pytest.mark.parametrize("way", [[GOOD + b"# other\n"], [BLOCKED, LOST]])
def test_no_way_leads_to_ok_but_an_approval(world, lost, way):
    for body in way:
        lost.serve(body)
        world.check()
    assert world.status_of(lost) == "analysis_incomplete"
    assert "resolved" not in [type for type, _ in world.told]
    world.run("approve", lost.origin)
    assert world.status_of(lost) == "ok"
    assert {"site": lost.origin, "version": 1, "in_use": False} in world.json("status")["damaged"]


def test_the_next_fetch_mends_the_live_version(world, site, spoil):
    world.add(site)
    spoil(OPEN)
    world.check()
    assert world.run("show", site.origin).stdout_bytes == OPEN
    site.serve(OPEN + b"Disallow: /products/\n")
    world.check()
    assert world.told == [("raised", "paths_blocked")]


@pytest.mark.parametrize("noticed_by", ["a day", "verify", "an edit"])
def test_a_large_one_is_mended_though_its_server_says_not_modified(world, site, spoil, noticed_by):
    site.serve(LARGE, headers={"ETag": '"same"'})
    world.add(site)
    spoil(LARGE)
    if noticed_by == "verify":
        world.run("archive", "verify", status=3)
        assert world.json("status", status=1)["damaged"] == [
            {"site": site.origin, "version": 1, "in_use": True}
        ]
    elif noticed_by == "an edit":
        world.add(site, "--key-url", "/cart/")
        assert world.status_of(site) == "key_url_blocked"
    world.check(minutes=24 * 60 if noticed_by == "a day" else 1)
    world.run("archive", "verify")
    assert {each["version"] for each in world.json("history", site.origin)} - {None} == {1}


def test_a_fault_of_our_own(world, site, monkeypatch):
    world.add(site)
    monkeypatch.setattr(analysis.ProblemFinder, "findings", None)
    site.serve(BLOCKED)
    world.check(2)
    assert (world.told, world.status_of(site)) == ([("raised", "site_blocked")], "site_blocked")
