"""A host that redirects to a watched file: one cause is one alert for people."""

import pytest

from tests.support.sites import BLOCKED, GOOD
from watcher.diff.context import SiteContext
from watcher.judge.good_versions import ProblemFinder
from watcher.model.fetched import Outcome
from watcher.model.history import GoodVersions, Version


@pytest.fixture
def pair(world, make_site):
    bare, www = make_site(), make_site(GOOD)
    bare.serve(status=301, headers={"Location": f"{www.origin}/robots.txt"})
    world.add(bare)
    world.add(www)
    return bare, www


def named(world, site):
    return [site.origin in message.get_body(("plain",)).get_content() for message in world.mail.messages]


@pytest.mark.parametrize("harm", [(BLOCKED,), (b"", 404), (b"", 503)])
def test_people_hear_of_the_target_alone_and_webhooks_of_both(world, pair, harm):
    bare, www = pair
    www.serve(*harm)
    world.check(2)
    world.check(minutes=8 * 24 * 60)
    www.serve(GOOD)
    world.check()
    assert (named(world, www), named(world, bare)) == ([True] * 3, [False] * 3)
    assert len(world.hook.events) == 6
    states = {each["state"] for event in world.json("alerts") for each in event["deliveries"]}
    assert states == {"sent", "folded"}


def test_the_target_is_checked_at_once_when_the_other_sees_the_change_first(world, pair):
    bare, www = pair
    www.serve(BLOCKED)
    world.clock.advance(minutes=1)
    world.run("check", bare.origin)
    assert (named(world, www), named(world, bare)) == ([True], [False])


def test_what_only_the_redirecting_site_suffers_is_told(world, pair):
    bare, www = pair
    world.add(bare, "--key-url", "/checkout/")
    www.serve(GOOD + b"Disallow: /checkout/\n")
    world.check()
    assert named(world, bare) == [True]


def test_a_channel_that_does_not_take_the_target_is_told(world, pair):
    bare, www = pair
    world.add(bare, "--notify", "client@example.com")
    www.serve(BLOCKED)
    world.check()
    assert {message["To"]: bare.origin in message["Subject"] for message in world.mail.messages} == {
        "client@example.com": True,
        "ops@example.com": False,
    }


def test_a_paused_target_speaks_for_nobody(world, pair):
    bare, www = pair
    world.run("pause", www.origin)
    www.serve(BLOCKED)
    world.check()
    assert named(world, bare) == [True]


def test_other_rules_of_its_own_are_a_problem(world, pair):
    bare, _ = pair
    bare.serve(GOOD + b"Disallow: /checkout/\n")
    world.check()
    assert world.status_of(bare) == "redirect_changed"


@pytest.mark.parametrize(("body", "kinds"), [(GOOD, []), (GOOD + b"Disallow: /tmp/\n", ["redirect_changed"])])
def test_a_bare_host_that_stops_redirecting_is_a_problem_only_with_other_rules(clock, body, kinds):
    followed = Version(1, clock(), Outcome.OK, GOOD, url="https://www.example.com/robots.txt")
    own = Version(2, clock(), Outcome.OK, body, url="https://example.com/robots.txt")
    verdict = ProblemFinder(SiteContext("https://example.com"), {1: followed}).verdict(
        own, GoodVersions(1, 1)
    )
    assert [each.finding.kind for each in verdict.problems] == kinds


@pytest.mark.parametrize("harm", [(BLOCKED,), (b"", 404)])
def test_one_approval_ends_the_alerts_of_both(world, pair, harm):
    bare, www = pair
    www.serve(*harm)
    world.check()
    assert [each["site"] for each in world.json("approve", www.origin)] == [www.origin, bare.origin]
    assert world.json("alerts", "--open") == []
    assert named(world, bare) == [False, False]


def test_a_release_approved_for_the_target_interrupts_nobody(world, pair, tmp_path):
    _, www = pair
    (tmp_path / "new.txt").write_bytes(GOOD + b"Disallow: /blog/\n")
    world.run("approve", www.origin, "--file", tmp_path / "new.txt")
    www.serve(GOOD + b"Disallow: /blog/\n")
    world.check()
    assert (world.json("alerts", "--open"), world.mail.messages) == ([], [])


def test_an_approval_spares_what_only_the_redirecting_site_suffers(world, pair):
    bare, www = pair
    world.add(bare, "--key-url", "/blog/news")
    www.serve(GOOD + b"Disallow: /blog/\n")
    world.check()
    world.run("approve", www.origin)
    assert (world.status_of(www), world.status_of(bare)) == ("ok", "key_url_blocked")


def test_approving_an_earlier_version_of_the_target_leaves_later_harm_open_on_both(world, pair):
    bare, www = pair
    www.serve(BLOCKED)
    world.check()
    world.run("approve", f"{www.origin}@1")
    assert (world.status_of(www), world.status_of(bare)) == ("site_blocked", "site_blocked")


@pytest.mark.database
def test_a_muted_target_speaks_for_nobody(world, pair):
    bare, www = pair
    world.run("mute", www.origin, "--for", "30d")
    www.serve(BLOCKED)
    world.check()
    world.check(minutes=25 * 60)
    www.serve(GOOD)
    world.check()
    assert [(each.split()[0], bare.origin in each) for each in world.mail.subjects] == [
        ("[CRITICAL]", True),
        ("[CRITICAL]", True),
        ("[RESOLVED]", True),
    ]


@pytest.mark.database
def test_an_acknowledged_target_does_not_swallow_the_reminders(world, pair):
    bare, www = pair
    www.serve(BLOCKED)
    world.check()
    world.run("ack", world.json("alerts", "--site", www.origin)[0]["id"])
    world.check(minutes=25 * 60)
    assert named(world, bare) == [False, True]


@pytest.mark.database
def test_a_recipient_that_the_target_gained_after_its_alert_is_told(world, make_site):
    bare, www = make_site(GOOD), make_site(GOOD)
    world.add(bare, "--notify", "client@example.com")
    world.add(www)
    www.serve(BLOCKED)
    world.check()
    world.add(www, "--notify", "client@example.com")
    bare.serve(status=301, headers={"Location": f"{www.origin}/robots.txt"})
    world.check()
    (mail,) = (each for each in world.mail.messages if each["To"] == "client@example.com")
    assert bare.origin in mail["Subject"] and "[CRITICAL]" in mail["Subject"]


@pytest.mark.database
@pytest.mark.parametrize("fate", ["refused", "purged"])
def test_what_was_folded_goes_by_itself_if_the_other_is_never_made(world, pair, fate):
    bare, www = pair
    world.mail.stop()
    www.serve(BLOCKED)
    world.check()
    world.mail.start()
    if fate == "refused":
        world.mail.rejects = f"[CRITICAL] {www.origin}"
    else:
        world.run("remove", www.origin, "--purge")
    world.check()
    assert [each for each in world.mail.subjects if each.startswith(f"[CRITICAL] {bare.origin}")]
