"""What people are told as a site changes: real servers, one `watcher check` a step, counting messages."""

import re

import pytest

from tests.support.sites import BLOCKED, NO_SITEMAP, OPEN

SHADOWED = OPEN + b"\nUser-agent: Googlebot\nAllow: /\n"
PAGE = b"<!DOCTYPE html><html><body>Welcome %d</body></html>"


@pytest.mark.parametrize(
    "body",
    [
        b"# generated 2027-01-05 09:30\n" + OPEN,
        b"Sitemap: https://example.com/sitemap.xml\nUser-agent: *\nDisallow: /admin/\n",
        b"\xef\xbb\xbf" + OPEN.replace(b"\n", b"\r\n"),
        OPEN + b"Disallow: /admin/users\n",
    ],
    ids=["comment", "reordered", "resaved", "redundant rule"],
)
def test_a_harmless_edit_is_archived_and_tells_nobody(world, site, body):
    world.add(site)
    site.serve(body)
    world.check(2)
    assert [(each["version"], each["severity"]) for each in world.json("history", site.origin)] == [
        (1, "none"),
        (2, "none"),
    ]
    assert world.json("alerts") == world.hook.events == world.mail.messages == []


@pytest.mark.parametrize(
    ("reply", "kind", "subject"),
    [
        ((BLOCKED,), "site_blocked", "[CRITICAL] {} now blocks Googlebot and Bingbot"),
        ((SHADOWED,), "group_shadowed", "[WARNING] {} no longer applies its general rules to Googlebot"),
        ((NO_SITEMAP,), "sitemap_removed", "[WARNING] {} removed a sitemap from its robots.txt"),
        ((b"gone", 404), "file_missing", "[WARNING] {} no longer has a robots.txt"),
        ((PAGE % 1,), "not_a_robots_file", "[WARNING] {} now serves an HTML page in place of"),
        ((b"",), "sitemap_removed", "[WARNING] {} "),
        ((b"", 503), "unreachable", "[CRITICAL] {} fails to serve its robots.txt (HTTP 503"),
        ((b"", 429), "unreachable", "[CRITICAL] {} fails to serve its robots.txt (HTTP 429"),
        ((b"", 403), "access_refused", "[WARNING] {} refuses our requests for its robots.txt (HTTP 403"),
    ],
)
def test_a_risky_change_is_one_alert_on_each_channel(world, site, reply, kind, subject):
    world.add(site)
    site.serve(*reply)
    world.check(4)
    (event,), (sent,) = world.hook.events, world.mail.subjects
    assert event["type"] == "alert.raised"
    assert kind in [finding["kind"] for finding in event["data"]["findings"]]
    assert sent.startswith(subject.format(site.origin))


def test_a_single_503_is_in_the_history_and_tells_nobody(world, site):
    world.add(site)
    site.serve(status=503)
    world.check()
    site.serve(OPEN)
    world.check(2)
    history = world.json("history", site.origin)
    assert [(each["version"], each["outcome"], each["http_status"]) for each in history] == [
        (1, "ok", 200),
        (None, "unreachable", 503),
        (1, "ok", 200),
    ]
    assert world.told == world.mail.messages == []


def test_a_lasting_503_is_one_alert_and_one_recovery_with_its_duration(world, site):
    world.add(site)
    site.serve(status=503)
    world.check(4)
    assert world.status_of(site) == "unreachable"
    assert world.run("show", site.origin).stdout_bytes == OPEN
    site.serve(OPEN)
    world.check(3)
    raised, resolved = (each["data"] for each in world.hook.events)
    assert world.told == [("raised", "unreachable"), ("resolved", None)]
    assert raised["id"] == resolved["id"]
    assert "12 hours" in raised["findings"][0]["message"]
    assert resolved["duration_seconds"] == 3600
    assert world.mail.subjects[1] == f"[RESOLVED] {site.origin} serves its robots.txt again, after 1h"
    assert world.status_of(site) == "ok"


def test_an_outage_that_ends_in_a_block_is_no_recovery(world, site):
    world.add(site)
    site.serve(status=503)
    world.check(2)
    site.serve(BLOCKED)
    world.check(2)
    assert world.told == [("raised", "unreachable"), ("raised", "site_blocked")]
    outage, block = (each["data"] for each in world.hook.events)
    assert block["resolves"] == [outage["id"]]
    assert [each["id"] for each in world.json("alerts", "--open")] == [block["id"]]


def test_the_mail_gives_example_lines_last_well_and_a_command_that_works(world, site):
    world.add(site)
    world.check()
    well_at = world.clock().strftime("%Y-%m-%d %H:%M:%S")
    site.serve(BLOCKED)
    world.check()
    (mail,) = world.mail.messages
    command = f"watcher diff {site.origin} 1 2"
    for part in (f"{site.origin}/", "line 2", "Disallow: /", "no rule", well_at, command):
        assert part in mail.text
    assert "can no longer crawl the site" in world.run(*command.split()[1:]).stdout


def test_an_alert_mentions_the_mistake_that_the_change_brought_in(world, site):
    world.add(site)
    site.serve(OPEN.replace(b"/admin/", b"https://example.com/admin/"))
    world.check()
    assert "mistake on line 2" in world.hook.events[0]["data"]["notes"][0]


def test_a_site_that_is_already_blocked_when_added_alerts_once(world, make_site):
    site = make_site(BLOCKED)
    assert "is open" in world.add(site).stdout
    world.check(3)
    assert world.mail.subjects == [
        f"[CRITICAL] {site.origin} blocks Googlebot and Bingbot, so it can drop out of Google and Bing"
    ]
    assert world.status_of(site) == "site_blocked"


def test_two_alternating_versions_make_at_most_four_messages(world, site):
    world.add(site)
    for step in range(20):
        site.serve(OPEN if step % 2 else BLOCKED)
        world.check()
    assert [kind for kind, _ in world.told] == ["raised", "resolved", "raised"]
    assert world.told[2] == ("raised", "flapping")
    assert world.status_of(site) == "flapping"
    assert re.search(r"Versions:? +1 and 2\n +Search", world.mail.messages[2].text)
    world.check(9)
    assert len(world.told) == 3
    world.check()
    assert world.told[3:] == [("resolved", None)]
    assert "has settled on version 21" in world.mail.subjects[3]
    assert (len(world.mail.messages), world.status_of(site)) == (4, "ok")


def test_flapping_is_about_meanings_and_a_third_one_alerts_as_usual(world, site):
    world.add(site)
    for step in range(8):
        site.serve(b"# %d\n" % step + (OPEN if step % 2 else NO_SITEMAP))
        world.check()
    assert [kind for _, kind in world.told] == ["sitemap_removed", "sitemap_added", "flapping"]
    site.serve(BLOCKED)
    world.check()
    assert world.told[3:] == [("raised", "site_blocked")]


def test_a_missing_file_that_alternates_with_an_empty_one_flaps_too(world, make_site):
    site = make_site(b"")
    world.add(site)
    for step in range(12):
        site.serve(status=200 if step % 2 else 404)
        world.check()
    assert world.told == [("raised", "file_missing"), ("resolved", None), ("raised", "flapping")]


def test_cosmetic_alternation_is_silent(world, site):
    world.add(site)
    for step in range(8):
        site.serve(OPEN if step % 2 else b"# other server\n" + OPEN)
        world.check()
    assert len(world.json("history", site.origin)) == 9
    assert world.json("alerts") == []


def test_a_page_that_differs_at_every_fetch_is_kept_once_a_day(world, site):
    world.add(site)
    for step in range(6):
        site.serve(PAGE % step)
        world.check(minutes=5 * 60)
    assert {each["version"] for each in world.json("history", site.origin)} - {None} == {1, 2, 3}
    assert world.run("show", f"{site.origin}@3").stdout_bytes == PAGE % 5
    assert len(world.told) == 1


def test_a_high_failure_rate_alerts_without_two_in_a_row(world, site):
    world.add(site)
    for step in range(20):
        site.serve(OPEN, 200 if step % 2 else 503)
        world.check()
    assert world.told == [("raised", "unreachable")]
    world.check(5)
    assert world.told[1:] == [("resolved", None)]


def test_a_body_that_is_cut_off_is_no_version(world, site):
    world.add(site)
    site.serve(BLOCKED, headers={"Content-Length": 5000})
    world.check()
    assert [each["version"] for each in world.json("history", site.origin)] == [1, None]
    assert world.told == []


def test_a_redirect_to_another_host_alerts_though_the_bytes_are_the_same(world, site, make_site):
    other = make_site()
    world.add(site)
    site.serve(status=301, headers={"Location": f"{other.origin}/robots.txt"})
    world.check(2)
    assert world.told == [("raised", "redirect_changed")]


def test_a_redirect_to_a_private_address_is_refused_and_names_the_setting(world, site, make_site):
    inner = make_site(BLOCKED, "127.0.0.2")
    world.add(site)
    site.serve(status=302, headers={"Location": f"{inner.origin}/robots.txt"})
    world.check(3)
    assert world.told == [("raised", "address_refused")]
    assert "allow_private" in world.mail.messages[0].text
    assert inner.requests == []


def test_a_server_that_lies_with_304_is_found_out_within_the_hour(world, site):
    site.serve(OPEN, headers={"ETag": '"same"'})
    world.add(site)
    site.serve(BLOCKED, headers={"ETag": '"same"'})
    world.check(3)
    assert [headers["If-None-Match"] for _, headers in site.requests] == [None, *['"same"'] * 3]
    world.check()
    assert world.told == [("raised", "site_blocked")]
    site.serve(OPEN, headers={"ETag": '"same"'})
    world.check()
    assert world.told[1][0] == "resolved"


def test_a_change_during_a_pause_is_reported_afterwards(world, site):
    world.add(site)
    world.run("pause", site.origin)
    site.serve(BLOCKED)
    world.check(minutes=600)
    assert (len(site.requests), world.status_of(site)) == (1, "paused")
    world.run("resume", site.origin)
    world.check()
    assert world.told == [("raised", "site_blocked")]
    history = world.json("history", site.origin)
    assert [(each["version"], each["outcome"]) for each in history] == [
        (1, "ok"),
        (None, "unobserved"),
        (2, "ok"),
    ]


def test_a_huge_file_is_compared_too(world, make_site):
    rules = b"".join(b"Disallow: /catalogue/item-%d\n" % number for number in range(6000))
    site = make_site(OPEN + rules)
    world.add(site)
    site.serve(OPEN + rules + b"Disallow: /\n")
    world.check()
    assert world.told == [("raised", "site_blocked")]


def test_two_edits_rolled_back_in_turn_are_no_flapping(world, site):
    world.add(site)
    edited = OPEN + b"Disallow: /tmp/\n"
    for body in (edited, BLOCKED, edited, OPEN):
        site.serve(body)
        world.check()
    assert ("raised", "flapping") not in world.told
    assert world.status_of(site) == "ok"


def test_flapping_ends_though_the_site_keeps_being_edited(world, site):
    world.add(site)
    for body in (BLOCKED, OPEN, BLOCKED, OPEN):
        site.serve(body)
        world.check()
    for step in range(4):
        site.serve(OPEN + b"Disallow: /checkout/%d/\n" % step)
        world.check(3)
    assert world.status_of(site) == "ok"


def test_flapping_that_starts_from_a_block_says_so_and_ends_with_it(world, make_site):
    site = make_site(BLOCKED)
    world.add(site)
    for body in (OPEN, BLOCKED, OPEN):
        site.serve(body)
        world.check()
    assert world.mail.subjects[-1].endswith(
        "and one blocks Googlebot and Bingbot (just now it is open), so it can drop out of Google and Bing"
    )
    world.check(10)
    assert "The version that it serves now has no problem" in world.mail.messages[-1].text
    assert (len(world.mail.messages), world.status_of(site)) == (5, "ok")


def test_an_outage_after_a_refusal_has_its_own_duration(world, site):
    world.add(site)
    for reply, checks in (((b"", 403), 5), ((b"", 503), 2), ((OPEN,), 1)):
        site.serve(*reply)
        world.check(checks)
    assert world.told == [("raised", "access_refused"), ("raised", "unreachable"), ("resolved", None)]
    assert world.hook.events[-1]["data"]["duration_seconds"] == 1800


def test_a_block_that_leaves_a_section_blocked_is_no_recovery(world, site):
    world.add(site)
    for body in (BLOCKED, b"# why?\n" + BLOCKED, OPEN + b"Disallow: /products/\n"):
        site.serve(body)
        world.check()
    assert world.told == [("raised", "site_blocked"), ("raised", "paths_blocked")]
    assert "blocks everything under /products/" in world.mail.subjects[1]
    assert "compares the file with version 1" in world.mail.messages[1].text


def test_a_second_edit_within_the_second_of_the_first_is_not_hidden_by_a_304(world, site):
    # The server's own Date is the real time, so a date ahead of it stands for "this very second".
    stamp = {"Last-Modified": "Fri, 01 Jan 2100 00:00:00 GMT"}
    site.serve(OPEN, headers=stamp)
    world.add(site)
    site.serve(OPEN, headers={"Last-Modified": "Mon, 01 Jan 2024 00:00:00 GMT"})
    world.check(2)
    assert [headers["If-Modified-Since"] for _, headers in site.requests] == [
        None,
        None,
        "Mon, 01 Jan 2024 00:00:00 GMT",
    ]


def test_a_move_is_noticed_though_the_version_came_from_an_import(world, site, make_site, tmp_path):
    (tmp_path / "old").mkdir()
    (tmp_path / "old" / "2024-01-01.txt").write_bytes(OPEN)
    world.run("archive", "import", tmp_path / "old", "--site", site.origin)
    world.add(site, "--every", "2600w")
    site.serve(status=301, headers={"Location": f"{make_site().origin}/robots.txt"})
    world.check()
    assert world.told == [("raised", "redirect_changed")]


@pytest.mark.parametrize("reply", [(b"", 404), (PAGE % 1,)])
def test_a_file_that_comes_back_is_said_to(world, site, reply):
    world.configure(routine_to_hook=True)
    world.add(site, "--expect", "any")
    for served in (reply, (OPEN,)):
        site.serve(*served)
        world.check()
    assert world.hook.events[1]["data"]["title"] == f"{site.origin} serves its earlier robots.txt again"


@pytest.mark.parametrize(
    ("beside", "status"),
    [
        (b"Disallow: /products/\n\nUser-agent: GPTBot\nDisallow: /\n", "paths_blocked"),
        (b"", "site_unblocked"),
        (b"\nUser-agent: GPTBot\nDisallow: /\n", "ok"),
    ],
)
def test_the_repair_of_a_mistake_excuses_nothing_else(world, site, beside, status):
    general = b"User-agent: *\nDisallow: /drafts/\nDisallow: /press/\nDisallow: /team/\n"
    site.serve(general + b"\nUser-agent: Googlebot\nAllow: /\n\nUser-agent: GPTBot\nDisallow: /\n")
    world.add(site)
    site.serve(general + beside)
    world.check()
    assert world.status_of(site) == status
    assert [what for what, _ in world.told].count("raised") == 1 + (status != "ok")
    assert "should be closed" not in world.run("list").stdout
