"""A message that a receiver objects to holds up no other, and gets one more try in a short form."""

import re

import pytest

from tests.support.receivers import Hook
from tests.support.sites import BLOCKED, GOOD

pytestmark = pytest.mark.database

SPAMMY = GOOD + b"Disallow: /casino/\n"


def states(world, channel):
    return [
        each["state"]
        for event in world.json("alerts")
        for each in event["deliveries"]
        if each["channel"] == channel
    ]


def test_a_rejected_mail_arrives_without_what_the_site_wrote(world, make_site):
    world.add(site := make_site(GOOD))
    world.mail.rejects = "casino"
    site.serve(SPAMMY)
    world.check()
    (mail,) = world.mail.messages
    assert mail["Subject"] == f"[WARNING] {site.origin} has a new alert (paths blocked)"
    assert f"watcher fix {site.origin}" in mail.text and "casino" not in mail.text + mail.html
    (delivery,) = (each for each in world.json("alerts")[0]["deliveries"] if each["channel"] == "mail")
    assert delivery["state"] == "sent" and "554 5.7.1" in delivery["error"]
    world.run("status")


def test_a_short_form_calls_only_the_same_alerts_the_same(world, make_site):
    first, twin, other = sites = [make_site(GOOD) for _ in range(3)]
    for site in sites:
        world.add(site)
    world.mail.rejects = "casino"
    for site in sites:
        site.serve(GOOD + b"Disallow: /shop/\n" if site is other else SPAMMY)
    world.check()
    (mail,) = world.mail.messages
    assert re.findall("The same on: (.*)", mail.text) in ([first.origin], [twin.origin])
    assert f"watcher fix {other.origin}\n" in mail.text and "/shop/" not in mail.text + mail.html


def test_a_mail_that_is_rejected_in_both_forms_is_refused_and_the_next_goes_out(world, make_site):
    world.add(site := make_site(GOOD))
    world.mail.rejects = "[WARNING]"
    site.serve(SPAMMY)
    world.check()
    site.serve(BLOCKED)
    world.check()
    assert [each[:10] for each in world.mail.subjects] == ["[CRITICAL]"]
    assert states(world, "mail") == ["refused", "sent"]
    assert "mail refused 1 delivery" in world.run("status", status=1).stdout
    assert world.json("list")[0]["recipients"] == ["mail", "hook"]
    world.mail.rejects = None
    world.run("channels", "retry")
    assert "/casino/" in next(each for each in world.mail.subjects if each.startswith("[WARNING]"))


@pytest.mark.parametrize("kind", ["slack", "discord", "webhook"])
@pytest.mark.parametrize(("rejects", "first"), [(b"casino", "sent"), (None, "refused")])
def test_a_400_holds_up_nothing(world, make_site, kind, rejects, first):
    with Hook(signed=False) as chat:
        world.configure(f'[channels.chat]\ntype = "{kind}"\nurl = "{chat.url}"\n', channels=False)
        world.add(site := make_site(GOOD))
        chat.rejects = rejects
        chat.status = 400 if first == "refused" else 200
        site.serve(SPAMMY)
        world.check()
        assert len(chat.attempts) == 2 and b"casino" not in chat.attempts[1].body
        chat.rejects, chat.status = None, 200
        site.serve(BLOCKED)
        world.check()
        assert states(world, "chat") == [first, "sent"]
        assert b"now blocks Googlebot" in chat.requests[-1].body


def test_a_program_still_learns_the_kind_and_the_site(world, make_site):
    world.add(site := make_site(GOOD))
    world.hook.rejects = b"casino"
    site.serve(SPAMMY)
    world.check()
    assert (world.told, world.hook.events[0]["data"]["site"]) == ([("raised", "paths_blocked")], site.origin)
    assert len({each.headers["webhook-id"] for each in world.hook.attempts}) == 1


def test_a_firewall_that_keeps_forbidding_one_message_gets_its_short_form(world, make_site):
    world.add(site := make_site(GOOD))
    world.hook.rejects, world.hook.rejection = b"casino", 403
    site.serve(SPAMMY)
    world.check(2)
    assert world.told == []
    world.check()
    assert world.told == [("raised", "paths_blocked")]


def test_a_rejected_summary_keeps_its_figures(world, site):
    world.configure(
        '[channels.boss]\ntype = "email"\nto = ["b@example.com"]\nsummary = "weekly"\n', channels=False
    )
    world.add(site)
    world.check()
    world.mail.rejects = "attached page"
    world.check(minutes=8 * 24 * 60)
    (mail,) = world.mail.messages
    assert mail["Subject"].startswith("[SUMMARY]") and "Open to search engines: 100%" in mail.text
    assert list(mail.iter_attachments()) == []


def test_a_message_that_a_chat_service_chokes_on_gives_way_to_the_next(world, make_site):
    with Hook(signed=False) as chat:
        world.configure(f'[channels.chat]\ntype = "discord"\nurl = "{chat.url}"\n', channels=False)
        world.add(site := make_site(GOOD))
        chat.rejects, chat.rejection = b"under /casino", 500
        for body in (SPAMMY, BLOCKED):
            site.serve(body)
            world.check()
        assert states(world, "chat") == ["sent", "sent"]
