"""A stance on AI, rules on the live site, and the lines that a CDN adds."""

import json

import pytest

from tests.robots.oracle import google_allows
from tests.support.sites import GOOD, NO_SITEMAP
from watcher.diff.stance import covered
from watcher.robots.crawlers import catalogue

AI = covered(catalogue())
TRAINING = [each.name for each in AI if each.purpose == "ai-training"]
SECTION = b"""# As a condition of access

# BEGIN Cloudflare Managed content

User-Agent: *
Content-Signal: search=yes,ai-train=no
Allow: /

User-agent: GPTBot
Disallow: /

User-agent: CCBot
Disallow: /

# END Cloudflare Managed Content

"""


def shutting_out(*names, rules="Disallow: /\n"):
    return ("\n" + "".join(f"User-agent: {name}\n" for name in names) + rules).encode()


def last(world):
    return world.hook.events[-1]["data"]


def fixed(world, site):
    world.run("fix", site.origin, "--output", world.folder / "fixed.txt")
    return (world.folder / "fixed.txt").read_bytes()


@pytest.fixture
def file(tmp_path):
    def write(body, name="robots.txt"):
        (tmp_path / name).write_bytes(body)
        return tmp_path / name

    return write


def test_a_site_that_never_met_its_stance_has_one_warning_until_it_does(world, site):
    site.serve(GOOD + shutting_out("OAI-SearchBot", "AhrefsBot") + b"\nUser-agent: Yeti\n")
    assert (
        "but it does not meet its stance on AI (no-training)" in world.add(site, "--ai", "no-training").stdout
    )
    assert (world.told, last(world)["severity"]) == ([("raised", "stance_broken")], "warning")
    site.serve(site.pages["/robots.txt"].body + b"Disallow:\n" + shutting_out("GPTBot"))
    world.check(2)
    assert (len(world.told), world.status_of(site)) == (1, "stance_broken")
    assert f"is not met on {site.origin} (no-training)" in world.run("report", "--purpose", "ai").stdout
    site.serve(body := fixed(world, site))
    world.check()
    assert [each for each, _ in world.told] == ["raised", "resolved"]
    assert world.json("list")[0]["meets_stance"] is True
    allowed = {
        name: google_allows(body, name, site.origin + "/a")
        for name in ("GPTBot", "OAI-SearchBot", "AhrefsBot", "Yeti")
    }
    assert allowed == {"GPTBot": False, "OAI-SearchBot": True, "AhrefsBot": False, "Yeti": True}
    assert not google_allows(body, "OAI-SearchBot", site.origin + "/admin/")
    assert b"anthropic-ai" not in body


def test_a_move_away_from_the_stance_is_one_problem(world, site):
    site.serve(GOOD + shutting_out(*TRAINING))
    world.add(site, "--ai", "no-training")
    site.serve(GOOD + shutting_out(*TRAINING[1:], "PerplexityBot"))
    world.check()
    assert (len(world.told), world.status_of(site)) == (1, "stance_broken")
    assert "does not meet its stance" in last(world)["title"]


def test_the_setting_is_the_stance_of_open_sites_that_have_none(world, make_site):
    world.configure('[watch]\nai = "block"')
    options = [(), ("--ai", "none"), ("--expect", "any"), ("--expect", "any", "--ai", "block")]
    sites = [make_site(GOOD) for _ in options]
    for site, given in zip(sites, options, strict=True):
        world.add(site, *given)
    assert list(map(world.status_of, sites)) == ["stance_broken", "ok", "ok", "stance_broken"]


def test_a_crawler_that_the_catalogue_gains_is_a_note_for_thirty_days(world, site):
    site.serve(GOOD + shutting_out(*TRAINING))
    world.add(site, "--ai", "no-training")
    world.configure('[crawlers.NewBot]\npurpose = "ai-training"', routine_to_hook=True)
    world.check(2)
    (note,) = last(world)["findings"]
    assert (len(world.told), note["routine"], world.status_of(site)) == (1, True, "ok")
    assert "User-agent: NewBot" in note["message"]
    world.check(minutes=29 * 24 * 60)
    assert world.status_of(site) == "ok"
    world.check(minutes=24 * 60)
    assert (world.status_of(site), last(world)["severity"]) == ("stance_broken", "warning")


@pytest.mark.parametrize(
    ("before", "after", "interrupts"),
    [
        (b"", shutting_out("GPTBot", "CCBot", "DeepSeekBot"), False),
        (shutting_out("LinkedInBot", "OAI-SearchBot", "Baiduspider", "ChatGPT-User"), b"", False),
        (shutting_out("anthropic-ai"), b"", False),
        (b"", shutting_out("GPTBot", "PerplexityBot"), True),
        (b"", shutting_out("Twitterbot"), True),
        (b"", shutting_out("OAI-AdsBot"), True),
        (b"", shutting_out("AdIdxBot"), True),
        (shutting_out("GPTBot"), b"", True),
        (b"", b"Content-Signal: search=yes, ai-train=no\n", False),
        (b"", b"Content-Signal: ai-train=yes\n", False),
        (b"Content-Signal: ai-train=no\n", b"Content-Usage: train-ai=n\n", False),
        (b"Content-Signal: ai-train=no\n", b"Content-Signal: ai-train=yes\n", True),
        (b"Content-Usage: train-ai=n\n", b"Content-Usage: train-ai=y\n", True),
        (b"", b"Content-Signal: search=no\n", True),
    ],
)
def test_without_a_stance_what_the_owner_loses_decides(world, site, before, after, interrupts):
    site.serve(GOOD + before)
    world.add(site)
    site.serve(GOOD + after)
    world.check()
    assert len(world.told) == interrupts
    if interrupts:
        site.serve(fixed(world, site))
        world.check()
    assert world.status_of(site) == "ok"


def test_a_signal_against_the_stance_is_restated(world, site):
    site.serve(GOOD + b"Content-Signal: search=yes, AI-Train = yes\n" + shutting_out(*TRAINING))
    world.add(site, "--ai", "no-training")
    assert world.status_of(site) == "stance_broken"
    assert b"Content-Signal: search=yes, AI-Train = no\n" in fixed(world, site)


def test_a_token_for_a_use_is_not_said_to_stop_crawling(cli, file):
    said = cli("compare", file(GOOD), file(GOOD + shutting_out("__usage_ai-training"), "new.txt")).stdout
    assert "can no longer use the site" in said and "crawl the site" not in said


def test_rules_hold_on_the_live_site_and_travel_in_exports(world, site, file):
    rules = file(
        b'[allow]\nsearch = ["/blog/*"]\n[block]\nai-training = ["/*"]\nGPTBot = "/a"\nYeti = "/x/*"',
        "r.toml",
    )
    site.serve(GOOD + b"Disallow: /blog/drafts/\n")
    world.add(site, "--rules", rules)
    assert (world.told, last(world)["severity"]) == ([("raised", "rule_broken")], "critical")
    site.serve(body := fixed(world, site))
    world.check()
    assert world.status_of(site) == "ok"
    asked = [
        ("YandexBot", "/blog/drafts/1"),
        ("CCBot", "/"),
        ("Yeti", "/x/1"),
        ("Yeti", "/admin/"),
        ("Bingbot", "/x/1"),
    ]
    assert [google_allows(body, name, site.origin + path) for name, path in asked] == [
        True,
        False,
        False,
        False,
        True,
    ]
    lines = world.json("list")[0]["rules"]
    assert lines[:2] == ["allow search /blog/*", "block ai-training /*"]
    exported = file(world.run("export").stdout_bytes, "sites.csv")
    world.run("archive", "export", world.folder / "all.jsonl")
    assert lines in [
        json.loads(each).get("rules") for each in (world.folder / "all.jsonl").read_text().splitlines()
    ]
    world.add(site, "--rules", "")
    assert world.json("list")[0]["rules"] == []
    world.run("import", exported, "--allow-private")
    assert world.json("list")[0]["rules"] == lines


class TestBehindCdn:
    @pytest.mark.parametrize("name", [b"Managed content", b"Bot Preference Sync"])
    @pytest.mark.parametrize(
        ("stance", "interrupts"), [("none", True), ("allow", True), ("no-training", False)]
    )
    def test_its_first_appearance_is_a_warning_unless_it_agrees_with_the_stance(
        self, world, site, stance, interrupts, name
    ):
        own = GOOD + shutting_out(*TRAINING) * (stance == "no-training")
        site.serve(own)
        world.add(site, "--ai", stance)
        site.serve(SECTION.replace(b"Managed content", name).replace(b"Managed Content", name) + own)
        world.check()
        assert len(world.told) == interrupts
        if interrupts:
            assert "In Cloudflare's dashboard" in " ".join(world.mail.messages[0].text.split())
            assert last(world)["fix"] is None
            assert world.run("fix", site.origin, "--output", "-", status=1).stdout == ""

    def test_a_fix_edits_and_numbers_the_owners_lines(self, world, site):
        site.serve(SECTION + GOOD)
        world.add(site)
        site.serve(SECTION + GOOD + b"Disallow: /blog/\n")
        world.check()
        assert last(world)["fix"]["edits"] == [{"op": "remove", "line": 6, "text": "Disallow: /blog/"}]
        assert fixed(world, site) == GOOD
        site.serve(SECTION + GOOD)
        world.check()
        assert (world.status_of(site), fixed(world, site)) == ("ok", GOOD)

    def test_a_stance_adds_only_what_the_section_lacks(self, world, site):
        site.serve(SECTION + GOOD)
        world.add(site, "--ai", "no-training")
        body = fixed(world, site)
        assert body.startswith(GOOD) and b"ClaudeBot" in body and b"GPTBot" not in body
        site.serve(SECTION + body)
        world.check()
        assert world.status_of(site) == "ok"

    def test_a_section_that_goes_is_not_copied_into_the_owners_file(self, world, site):
        site.serve(SECTION + GOOD)
        world.add(site)
        site.serve(GOOD)
        world.check()
        assert (last(world)["severity"], last(world)["fix"]) == ("warning", None)

    def test_the_gate_passes_the_unchanged_file_and_numbers_its_lines(self, world, site, file):
        site.serve(SECTION + GOOD)
        assert world.json("gate", file(GOOD), "--live", site.origin)["files"][0]["findings"] == []
        assert world.json("compare", site.origin, file(GOOD))["findings"] == []
        found = world.json("gate", file(GOOD + b"Disallow: /blog/\n"), "--live", site.origin, status=1)
        assert found["files"][0]["findings"][0]["new_line"] == 6

    def test_a_file_that_was_approved_ahead_is_known_when_it_comes(self, world, site, file):
        site.serve(SECTION + GOOD)
        world.add(site)
        world.run("approve", site.origin, "--file", file(NO_SITEMAP))
        site.serve(SECTION + NO_SITEMAP)
        world.check()
        assert (world.told, world.status_of(site)) == ([], "ok")


def mail(world):
    return " ".join(world.mail.messages[-1].text.split())


def test_behind_a_cdn_the_owners_lost_rule_is_not_blamed_on_the_cdn(world, site):
    site.serve(SECTION + GOOD)
    world.add(site)
    site.serve(SECTION + b"User-agent: *\nDisallow:\nSitemap: https://example.com/sitemap.xml\n")
    world.check()
    assert "no edit of your file helps" not in mail(world)


def test_behind_a_cdn_a_block_rule_has_a_fix(world, site, file):
    site.serve(SECTION + GOOD)
    world.add(site, "--rules", file(b'[block]\nClaudeBot = ["/private/*"]\n', "r.toml"))
    assert "no edit of your file helps" not in mail(world)


def test_behind_a_cdn_the_owners_lost_training_block_has_a_fix(world, site):
    site.serve(SECTION + GOOD + shutting_out("ClaudeBot"))
    world.add(site)
    site.serve(SECTION + GOOD)
    world.check()
    assert "no edit of your file helps" not in mail(world)


def test_the_fix_of_a_rule_for_googlebot_leaves_bingbot(world, site, file):
    site.serve(GOOD)
    world.add(site, "--rules", file(b'[block]\nGooglebot = ["/blog/*"]\n', "r.toml"))
    assert google_allows(fixed(world, site), "Bingbot", site.origin + "/blog/a")


def test_the_fix_of_an_allow_rule_opens_no_other_problem(world, site, file):
    site.serve(GOOD)
    world.add(site, "--rules", file(b'[allow]\nai = ["/*"]\n', "r.toml"))
    site.serve(body := fixed(world, site))
    world.check()
    assert (world.status_of(site), google_allows(body, "Googlebot", site.origin + "/admin/")) == ("ok", False)


def test_the_fix_of_no_training_written_as_rules_opens_no_problem(world, site, file):
    site.serve(GOOD)
    world.add(
        site, "--rules", file(b'[block]\nai-training = ["/*"]\n[allow]\nai-search = ["/*"]\n', "r.toml")
    )
    site.serve(fixed(world, site))
    world.check()
    assert world.status_of(site) == "ok"


def test_a_changed_stance_is_one_warning(world, site):
    site.serve(GOOD)
    world.add(site, "--ai", "no-training")
    world.add(site, "--ai", "block")
    world.check()
    assert "(no-training)" not in world.run("alerts", "--open").stdout


def test_the_gate_passes_a_move_towards_the_stance_that_opens_nothing(world, site, file):
    site.serve(GOOD)
    world.add(site, "--ai", "block")
    result = world.cli("gate", file(new := GOOD + shutting_out(*TRAINING)), "--live", site.origin)
    site.serve(new)
    world.check()
    assert (result.status, len(world.told)) == (0, 1)


def test_the_gate_points_at_no_line_that_the_file_lacks(world, site, file):
    site.serve(SECTION + GOOD)
    said = world.cli("gate", file(GOOD), "--live", site.origin, "--ai", "allow").stdout
    assert "Cloudflare" in said and "line 15" not in said


def test_llms_txt_is_no_alarm_on_a_site_that_meets_its_stance(world, site):
    site.serve(old := GOOD + shutting_out(*TRAINING))
    world.add(site, "--ai", "no-training")
    site.serve(old + b"Allow: /llms.txt\n")
    world.check()
    assert world.told == [], mail(world)


def test_the_summary_says_which_sites_meet_their_stance(world, site):
    site.serve(GOOD)
    world.add(site, "--ai", "no-training")
    world.check()
    assert f"the stance on AI is not met on {site.origin} (no-training)" in world.run("summary").stdout
    site.serve(fixed(world, site))
    world.check()
    assert f"the stance on AI is met on {site.origin} (no-training)" in world.run("summary").stdout
    assert world.json("summary")["sites"][0]["meets_stance"] is True


@pytest.mark.parametrize(("stance", "is_met"), [("allow", False), ("no-training", False), ("block", True)])
def test_a_closed_site_meets_only_the_stance_that_blocks(world, site, stance, is_met):
    site.serve(b"User-agent: *\nDisallow: /\n")
    world.add(site, "--ai", stance)
    world.check()
    assert world.json("list")[0]["meets_stance"] is is_met
    assert world.told == [("raised", "site_blocked")]
