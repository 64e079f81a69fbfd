"""What is open is exactly what is wrong, and a person is interrupted only for that."""

import gzip

import pytest

from tests.support.sites import GOOD, Page

BLOCKED = b"User-agent: *\nDisallow: /\n"
PAGE = b"<!DOCTYPE html><html><body>Welcome</body></html>"
SITEMAP = b"Sitemap: https://example.com/sitemap.xml\n"
NO_SITEMAP = GOOD.replace(SITEMAP, b"")
BLOG = GOOD + b"Disallow: /blog/\n"
CHECKOUT = GOOD + b"Disallow: /checkout/\n"

HARMS = {
    "missing": ((b"gone", 404), "file_missing"),
    "web page": ((PAGE,), "not_a_robots_file"),
    "empty": ((b"",), "file_empty"),
    "lost rules": ((b"User-agent: *\nDisallow:\n" + SITEMAP,), "paths_unblocked"),
    "lost sitemap": ((NO_SITEMAP,), "sitemap_removed"),
    "foreign sitemap": ((GOOD + b"Sitemap: https://other.example/map.xml\n",), "sitemap_added"),
    "section": ((BLOG,), "paths_blocked"),
    "assets": ((GOOD + b"Disallow: /*.js$\n",), "assets_blocked"),
    "crawler": ((GOOD + b"\nUser-agent: DuckDuckBot\nDisallow: /\n",), "site_blocked"),
}


@pytest.fixture
def site(make_site, world):
    made = make_site(GOOD)
    world.add(made)
    return made


def types(world):
    return [each["type"].removeprefix("alert.") for each in world.hook.events]


CUT = GOOD[: GOOD.index(b"/admin") + 1]  # which reads as `Disallow: /`


@pytest.mark.parametrize(
    ("replies", "told"),
    [
        ([(GOOD, 200)], []),
        ([(CUT, 200), (GOOD, 200)], []),
        ([(GOOD + b"# more\n", 200), (CUT, 200)], []),
        ([(CUT, 200), (CUT, 200)], ["raised"]),
        ([(CUT, 200), (b"", 429)], ["raised"]),
    ],
)
def test_a_change_in_a_body_without_a_length_is_fetched_again(world, site, replies, told):
    left = [Page(body, status, {"Content-Length": None}) for body, status in replies]
    site.pages["/robots.txt"] = lambda _: left.pop(0)
    world.check()
    assert (types(world), left) == (told, [])


def test_a_compressed_body_shows_its_own_end_and_is_fetched_once(world, site):
    left = [Page(gzip.compress(BLOCKED), 200, {"Content-Length": None, "Content-Encoding": "gzip"})] * 2
    site.pages["/robots.txt"] = lambda _: left.pop()
    world.check()
    assert (types(world), len(left)) == (["raised"], 1)


@pytest.mark.parametrize(("reply", "kind"), HARMS.values(), ids=HARMS)
def test_harm_stays_open_reminds_weekly_and_its_repair_is_one_recovery(world, site, reply, kind):
    site.serve(*reply)
    world.check()
    world.check(minutes=6 * 24 * 60)
    assert types(world) == ["raised"]
    world.check(minutes=25 * 60)
    assert types(world) == ["raised", "reminder"]
    assert world.status_of(site) == kind
    (alert,) = world.json("alerts", "--open")
    assert (alert["severity"], alert["routine"]) == ("warning", False)
    site.serve(GOOD)
    world.check()
    assert types(world) == ["raised", "reminder", "resolved"]
    assert "changed its robots.txt" not in world.hook.events[-1]["data"]["title"]
    assert (world.status_of(site), len(world.mail.messages)) == ("ok", 3)


def test_harm_done_during_a_mute_is_sent_when_it_ends(world, site):
    world.run("mute", site.origin, "--for", "1h")
    site.serve(BLOG)
    world.check()
    assert world.told == []
    world.check(minutes=60)
    assert world.told == [("raised", "paths_blocked")]


@pytest.mark.parametrize(
    ("reply", "status"),
    [((PAGE,), "not_a_robots_file"), ((b"", 404), "ok"), ((b"",), "ok"), ((NO_SITEMAP,), "ok")],
)
def test_only_a_web_page_is_wrong_from_the_first_check(world, make_site, reply, status):
    site = make_site()
    site.serve(*reply)
    world.add(site)
    assert world.status_of(site) == status


@pytest.mark.parametrize("first", [PAGE, BLOCKED])
def test_the_repair_of_a_site_that_was_added_broken_is_one_recovery(world, make_site, first):
    site = make_site(first)
    world.add(site)
    site.serve(BLOG)
    world.check()
    assert (types(world), world.status_of(site)) == (["raised", "resolved"], "ok")


def test_nothing_stays_open_where_nothing_is_expected(world, site):
    world.configure(routine_to_hook=True)
    world.add(site, "--expect", "any")
    site.serve(PAGE)
    world.check()
    assert (world.told, world.status_of(site)) == ([("raised", "not_a_robots_file")], "ok")


def test_an_empty_disallow_after_a_block_is_no_recovery(world, site):
    site.serve(BLOCKED)
    world.check()
    world.check(minutes=25 * 60)
    site.serve(b"User-agent: *\nDisallow:\n")
    world.check()
    assert types(world) == ["raised", "reminder", "raised"]
    last = world.hook.events[-1]["data"]
    assert {each["kind"] for each in last["findings"]} == {"sitemap_removed", "paths_unblocked"}
    assert last["resolves"] == [1]
    assert last["command"] == f"watcher diff {site.origin} 1 3"
    assert "no longer blocks Googlebot" in " ".join(last["notes"])
    assert "still blocks" not in str(last)


def test_a_routine_change_opens_nothing_and_reaches_people_in_a_digest(world, site):
    world.configure(routine_to_hook=True)
    site.serve(CHECKOUT)
    world.check()
    (event,) = world.hook.events
    assert (event["data"]["severity"], event["data"]["routine"]) == ("info", True)
    assert (world.status_of(site), world.mail.messages) == ("ok", [])
    assert world.json("history", site.origin)[-1]["routine"] is True
    world.check(minutes=24 * 60)
    (subject,) = world.mail.subjects
    assert "WARNING" not in subject


def test_a_channel_can_ask_for_routine_changes_at_once(world, site):
    world.configure('[channels.all]\ntype = "email"\nto = ["all@example.com"]\nroutine = "send"\n')
    site.serve(CHECKOUT)
    world.check()
    assert [message["To"] for message in world.mail.messages] == ["all@example.com"]


def test_what_a_site_gained_can_be_lost(world, make_site):
    site = make_site(NO_SITEMAP)
    world.add(site)
    line = f"Sitemap: {site.origin}/sitemap.xml\n".encode()
    for body in (NO_SITEMAP + line, BLOCKED + line, NO_SITEMAP):
        site.serve(body)
        world.check()
    assert world.status_of(site) == "sitemap_removed"


def test_a_block_that_narrows_is_partly_mended(world, site):
    for body in (BLOG, GOOD + b"Disallow: /blog/travel/\n"):
        site.serve(body)
        world.check()
    assert (types(world), world.status_of(site)) == (["raised", "updated"], "paths_blocked")


def titles_told(world, site):
    return [each["data"]["title"].removeprefix(f"{site.origin} ") for each in world.hook.events]


def test_each_alert_is_titled_by_its_own_section(world, site):
    site.serve(GOOD)
    world.add(site)
    for rules in (b"/news/", b"/news/\nDisallow: /recipes/\nDisallow: /login/"):
        site.serve(GOOD + b"Disallow: " + rules)
        world.check()
    world.check(minutes=8 * 24 * 60)
    site.serve(GOOD + b"Disallow: /news/")
    world.check()
    assert sorted(
        title.partition(" for ")[0].partition(",")[0] for title in titles_told(world, site)[2:]
    ) == [
        "no longer blocks everything under /recipes/",
        "still blocks everything under /news/",
        "still blocks everything under /recipes/",
    ]


def test_each_alert_is_titled_by_its_own_crawler(world, site):
    site.serve(GOOD)
    world.add(site)
    for agents in (
        b"User-agent: OAI-SearchBot\n",
        b"User-agent: OAI-SearchBot\nUser-agent: YouBot\n",
        b"User-agent: OAI-SearchBot\n",
    ):
        site.serve(GOOD + agents + b"Disallow: /\n")
        world.check()
    assert titles_told(world, site)[-1] == "no longer blocks YouBot, after 15m"


def test_history_calls_a_repair_no_warning(world, site):
    site.serve(GOOD)
    world.add(site)
    for reply in ((b"", 404), (GOOD + b"Disallow: /tmp/\n",)):
        site.serve(*reply)
        world.check()
    rows = world.run("history", site.origin).stdout.splitlines()[1:]
    assert [row.split()[5] for row in rows] == ["-", "warning", "repair"]
