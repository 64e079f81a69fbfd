"""add, list, pause, resume and remove, as a user runs them."""

import csv

import pytest

from tests.support.sites import BLOCKED


def test_add_shows_what_crawlers_may_do(world, site):
    site.serve(b"User-agent: GPTBot\nDisallow: /\n")
    shown = world.add(site, "--tag", "Shop", "--key-url", f"{site.origin}/pricing").stdout
    assert f"Watching {site.origin} (every 15m; tags shop; key URLs /pricing)" in shown
    assert "  Open: Googlebot, Bingbot" in shown
    assert "  Blocked: GPTBot\n" in shown
    assert world.status_of(site) == "ok"


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["exa mple.com"], "is not a site"),
        (["ftp://example.com"], "only http and https"),
        (["example.com:99999"], "port cannot be read"),
        ([""], "is not a site"),
        (["https://me:secret@example.com"], "cannot hold '@'"),
        (["--every", "15"], "is not a duration"),
        (["--key-url", "https://other.example/a"], "has its own robots.txt"),
        (["--notify", "https://hooks.example/secret"], "a URL cannot be notified"),
        (["--probe-as", "Gooblebot"], "did you mean Googlebot?"),
        (["--probe-as", "google-extended"], "no User-Agent is known for Google-Extended"),
        (["--probe-as", "*"], "not a known crawler"),
        (["--probe-as", "GPTBot", "--no-deep"], "leave out --no-deep"),
        (["--deep", "--default-deep"], "give only one of them"),
        (["--variants"], "leave out --no-fetch"),
    ],
)
def test_bad_input_gets_one_line_and_adds_nothing(world, arguments, words):
    [line] = world.run("add", "good.example", "--no-fetch", *arguments, status=2).stderr.splitlines()
    assert words in line
    assert "secret" not in line
    assert world.json("list") == []


def test_a_site_that_is_down_is_watched_and_gets_its_baseline_later(world, site):
    site.serve(status=503)
    assert "watched all the same" in world.add(site).stdout
    site.serve(b"User-agent: *\nAllow: /\n")
    world.check()
    assert (world.status_of(site), world.told) == ("ok", [])


def test_adding_again_replaces_what_is_given_and_judges_anew(world, site):
    site.serve(BLOCKED)
    world.add(site, "--tag", "a", "--every", "1h")
    assert world.status_of(site) == "site_blocked"
    assert "Updated" in world.add(site, "--expect", "closed", "--tag", "b").stdout
    [listed] = world.json("list")
    assert (listed["status"], listed["tags"], listed["every_seconds"]) == ("ok", ["b"], 3600)
    assert "Already watching" in world.add(site).stdout
    world.add(site, "--tag", "", "--every", "default")
    [listed] = world.json("list")
    assert (listed["tags"], listed["every_seconds"]) == ([], 900)


def test_probe_as_implies_deep_and_can_be_cleared(world):
    def after(*options):
        [site] = world.json("add", "a.example", "--no-fetch", *options)
        return site["deep"], site["probe_as"]

    assert after() == (False, [])
    assert after("--probe-as", "gptbot", "--probe-as", "BINGBOT") == (True, ["GPTBot", "Bingbot"])
    assert after() == (True, ["GPTBot", "Bingbot"])
    assert after("--probe-as", "") == (True, [])
    assert after("--no-deep") == (False, [])


@pytest.mark.parametrize("choice", ["--deep", "--no-deep"])
def test_a_choice_of_page_checks_can_be_left_to_the_settings_again(world, choice):
    def exported(*options):
        world.run("add", "a.example", "--no-fetch", *options)
        return next(csv.DictReader(world.run("export").stdout.splitlines()))["deep"]

    assert exported(choice) == exported() != ""
    assert exported("--default-deep") == ""


def test_an_imported_rule_names_its_crawler_as_one_of_add_does(world, tmp_path):
    path = tmp_path / "sites.csv"
    path.write_text("site,rules\na.example,block GTPBot /*\nb.example,allow googlebot /x\n")
    assert "did you mean GPTBot?" in world.run("import", str(path), "--no-fetch", status=2).stderr
    world.run("import", str(path), "--no-fetch", "--skip-invalid")
    assert [each["rules"] for each in world.json("list")] == [["allow Googlebot /x"]]


def test_advice_is_given_only_when_it_applies(world, site):
    told = world.add(site, "--every", "1m").stderr
    assert "No daemon is running" in told
    assert "No channel" not in told
    assert "Caution" not in told
    world.configure(channels=False)
    told = world.add(site, "--every", "59s", "--notify", "pager").stderr
    assert "No channel is set up" in told
    assert "Caution: checking more often than once a minute" in told
    assert "cannot reach pager" in told


def test_a_paused_site_is_left_alone_and_its_change_is_reported_on_resuming(world, site):
    world.add(site, "--tag", "shop")
    world.run("pause", "--tag", "shop")
    site.serve(BLOCKED)
    asked = len(site.requests)
    world.check()
    assert (world.status_of(site), len(site.requests)) == ("paused", asked)
    world.run("resume", site.origin)
    world.check()
    assert world.told == [("raised", "site_blocked")]


def test_adding_a_paused_site_resumes_it_and_says_so(world, site):
    world.add(site)
    world.run("pause", site.origin)
    assert world.add(site).stdout.startswith("Resumed ")
    assert world.status_of(site) == "ok"


def test_list_filters(world, make_site):
    fine, shut = make_site(), make_site(BLOCKED)
    world.add(fine, "--tag", "shop")
    world.add(shut)
    assert [each["site"] for each in world.json("list", "--tag", "SHOP")] == [fine.origin]
    assert [each["site"] for each in world.json("list", "--problems")] == [shut.origin]
    assert len(world.run("list").stdout.splitlines()) == 3


def test_remove_keeps_the_history_and_purge_deletes_it(world, make_site):
    site, twin = make_site(BLOCKED), make_site(BLOCKED)
    world.add(site, "--tag", "old")
    world.add(twin, "--expect", "closed")
    world.run("remove", site.origin)
    assert [each["site"] for each in world.json("list")] == [twin.origin]
    assert world.json("alerts", "--open") == []
    assert world.run("show", site.origin).stdout_bytes == BLOCKED
    assert "is not watched" in world.run("remove", site.origin, status=2).stderr
    [again] = world.json("add", site.origin)
    assert (again["check"]["version"], again["tags"]) == (1, ["old"])
    world.run("remove", site.origin, "--purge")
    world.run("history", site.origin, status=2)
    assert world.run("show", twin.origin).stdout_bytes == BLOCKED


@pytest.mark.parametrize("command", ["pause", "resume", "remove"])
def test_an_unknown_site_stops_the_command_and_gets_a_suggestion(world, command):
    world.run("add", "www.a.example", "b.example", "--no-fetch")
    assert "did you mean www.a.example?" in world.run(command, "b.example", "a.example", status=2).stderr
    assert [each["status"] for each in world.json("list")] == ["pending", "pending"]


@pytest.mark.database
@pytest.mark.parametrize("silence", ["mute", "approval"])
def test_what_silenced_a_site_ends_when_it_is_removed(world, site, tmp_path, silence):
    world.add(site)
    (tmp_path / "next.txt").write_bytes(BLOCKED)
    if silence == "mute":
        world.run("mute", site.origin, "--for", "30d")
    else:
        world.run("approve", site.origin, "--file", tmp_path / "next.txt")
    world.run("remove", site.origin)
    world.add(site)
    site.serve(BLOCKED)
    world.check()
    assert (world.told, world.status_of(site)) == ([("raised", "site_blocked")], "site_blocked")


@pytest.mark.database
def test_a_stopped_site_comes_back_with_its_options_and_says_so(world, site):
    world.add(site, "--tag", "shop", "--key-url", "/pricing", "--notify", "owner@example.com")
    world.run("mute", "--tag", "shop", "--for", "1d")
    world.run("remove", site.origin)
    said = world.add(site, "--every", "1h").stdout
    assert "has its earlier options again" in said and "muted through the tag shop" in said
    (back,) = world.json("list")
    assert (back["tags"], back["key_urls"], back["notify"]) == (["shop"], ["/pricing"], ["owner@example.com"])
    world.run("remove", site.origin, "--purge")
    (new,) = world.json("add", site.origin)
    assert (new["returned"], new["tags"], new["notify"]) == (False, [], [])


def test_a_company_s_form_does_not_become_a_tag(world):
    assert "comma" in world.run("add", "a.example", "--tag", "Nord, SA", "--no-fetch", status=2).stderr
