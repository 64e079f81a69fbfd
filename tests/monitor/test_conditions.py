"""Expectations, reminders, acknowledging and muting."""

from tests.support.sites import BLOCKED, NO_SITEMAP, OPEN

DAY = 24 * 60
GOOGLE_BLOCKED = OPEN + b"\nUser-agent: Googlebot\nDisallow: /\n"


def test_a_staging_site_alerts_when_it_opens_and_not_when_it_closes(world, make_site):
    site = make_site(BLOCKED)
    world.add(site, "--expect", "closed")
    assert (world.told, world.status_of(site)) == ([], "ok")
    site.serve(OPEN)
    world.check(2)
    assert world.mail.subjects == [
        f"[CRITICAL] {site.origin} is now open to Googlebot and Bingbot, "
        "so its pages can show up in search results"
    ]
    site.serve(BLOCKED)
    world.check()
    assert [kind for kind, _ in world.told] == ["raised", "resolved"]


def test_what_a_staging_site_has_always_left_open_is_a_problem(world, make_site):
    site = make_site(b"User-agent: *\nDisallow: /\nAllow: /blog/\n")
    world.add(site, "--expect", "closed")
    assert world.told == [("raised", "site_unblocked")]
    assert "can reach some of the site, which should be closed" in world.run("list").stdout
    assert world.run("fix", site.origin, "-o", "-").stdout == "User-agent: *\nDisallow: /\n"
    world.run("approve", site.origin)
    world.check()
    assert world.status_of(site) == "ok"
    site.serve(OPEN)
    world.check()
    assert world.mail.subjects[-1].startswith(f"[CRITICAL] {site.origin} is now open")


def test_a_refusal_satisfies_closed(world, site):
    world.add(site, "--expect", "closed")
    assert world.told == [("raised", "site_unblocked")]
    site.serve(status=401)
    world.check(12)
    assert (world.told[1:], world.status_of(site)) == ([("resolved", None)], "ok")
    site.serve(status=503)
    world.check()
    assert len(world.told) == 2
    site.serve(OPEN)  # the very file that it had before the login went up
    world.check()
    assert world.told[2:] == [("raised", "site_unblocked")]


def test_someone_elses_site_reports_changes_but_nothing_stays_open(world, make_site):
    world.configure(routine_to_hook=True)
    site = make_site(BLOCKED)
    world.add(site, "--expect", "any")
    for body in (OPEN, BLOCKED):
        site.serve(body)
        world.check()
    assert world.told == [("raised", "site_unblocked"), ("raised", "site_blocked")]
    assert world.json("alerts", "--open") == []
    site.serve(status=500)
    world.check(4, minutes=DAY)
    assert world.told[2:] == [("raised", "unreachable")]


def test_adding_again_judges_the_site_anew(world, site):
    world.add(site)
    world.add(site, "--key-url", "/admin/login")
    assert world.mail.subjects == [
        f"[CRITICAL] {site.origin} blocks /admin/login for Googlebot and Bingbot, "
        "so that page can drop out of Google and Bing"
    ]
    assert world.status_of(site) == "key_url_blocked"
    world.add(site, "--expect", "any")
    assert (world.told[1:], world.status_of(site)) == ([("resolved", None)], "ok")


def test_a_block_that_spreads_is_new_risk_and_one_that_shrinks_is_an_update(world, site):
    world.add(site, "--key-url", "/pricing")
    site.serve(GOOGLE_BLOCKED)
    world.check()
    site.serve(BLOCKED)
    world.check()
    assert world.told == [("raised", "site_blocked")] * 2
    site.serve(OPEN + b"Disallow: /pricing\n")
    world.check()
    assert world.told[2:] == [("updated", "key_url_blocked")] * 2
    assert world.status_of(site) == "key_url_blocked"
    assert len(world.mail.messages) == 3


def test_a_fix_that_also_drops_the_sitemap_is_raised_afresh(world, site):
    world.add(site)
    for body in (BLOCKED, NO_SITEMAP):
        site.serve(body)
        world.check()
    assert [kind for kind, _ in world.told] == ["raised", "raised"]
    assert world.hook.events[1]["data"]["resolves"] == [1]
    assert [each["id"] for each in world.json("alerts", "--open")] == [2]


def test_new_critical_crawlers_apply_without_a_change_and_a_bare_shell_does_not_undo_them(
    world, make_site, monkeypatch
):
    site = make_site(OPEN + b"\nUser-agent: GPTBot\nDisallow: /\n")
    world.add(site)
    world.configure('[watch]\ncritical_crawlers = ["GPTBot"]')
    world.check()
    assert world.mail.subjects == [
        f"[CRITICAL] {site.origin} blocks GPTBot, so AI companies are asked not to train on it"
    ]
    monkeypatch.delenv("WATCHER_CONFIG")
    world.check()
    site.serve(b"# an edit\n" + site.pages["/robots.txt"].body)
    world.check()
    assert world.status_of(site) == "site_blocked"
    assert len(world.json("alerts")) == 1


def test_a_critical_condition_reminds_daily_until_acknowledged(world, make_site):
    site = make_site(BLOCKED)
    world.add(site)
    world.check(minutes=DAY - 1)
    assert len(world.told) == 1
    world.check(minutes=1)
    world.check(minutes=DAY)
    assert world.told[1:] == [("reminder", "site_blocked")] * 2
    assert world.mail.subjects[1] == (
        f"[CRITICAL] Reminder: {site.origin} still blocks Googlebot and Bingbot, "
        "so it can drop out of Google and Bing"
    )
    world.run("ack", 1)
    world.check(3, minutes=DAY)
    site.serve(OPEN)
    world.check()
    assert [kind for kind, _ in world.told[3:]] == ["resolved"]
    assert {each["data"]["id"] for each in world.hook.events} == {1}


def test_a_refusal_reminds_weekly(world, site):
    world.add(site)
    site.serve(status=403)
    world.check(2)
    world.check(6, minutes=DAY)
    assert len(world.told) == 1
    world.check(minutes=DAY)
    assert world.told == [("raised", "access_refused"), ("reminder", "access_refused")]


def test_acknowledging_an_unknown_alert_is_an_error(world):
    for alert_id in (7, 10**30):
        assert "there is no alert" in world.run("ack", alert_id, status=2).stderr


def test_when_a_mute_ends_what_is_still_open_is_sent_and_nothing_else(world, make_site):
    lasting, passing, other = make_site(), make_site(), make_site()
    for site in (lasting, passing):
        world.add(site, "--tag", "shop")
    world.add(other)
    world.run("mute", "--tag", "shop", "--for", "1h")
    for site in (lasting, passing, other):
        site.serve(BLOCKED)
    world.check()
    passing.serve(OPEN)
    world.check(2)
    assert [each["data"]["site"] for each in world.hook.events] == [other.origin]
    world.check(2)
    assert [(each["type"], each["data"]["site"]) for each in world.hook.events[1:]] == [
        ("alert.raised", lasting.origin)
    ]
    assert [each["routing"] for each in world.json("alerts", "--site", passing.origin)] == ["muted"] * 2


def test_unmuting_reminds_of_an_older_block_and_passes_on_a_recovery(world, make_site):
    lasting, mended = make_site(BLOCKED), make_site(BLOCKED)
    world.run("add", lasting.origin, mended.origin)
    world.run("mute", lasting.origin, mended.origin, "--for", "1w")
    mended.serve(OPEN)
    world.check(3, minutes=DAY)
    assert len(world.told) == 2
    world.run("unmute")
    assert {(each["type"], each["data"]["site"]) for each in world.hook.events[2:]} == {
        ("alert.reminder", lasting.origin),
        ("alert.resolved", mended.origin),
    }


def test_removing_a_site_closes_its_alerts(world, make_site):
    site = make_site(BLOCKED)
    world.add(site)
    world.run("remove", site.origin)
    world.check(2, minutes=DAY)
    assert (len(world.told), world.json("alerts", "--open")) == (1, [])
    world.add(site)
    assert world.told == [("raised", "site_blocked")] * 2


def test_fail_on_counts_new_findings_and_open_conditions(world, site):
    world.add(site)
    site.serve(NO_SITEMAP)
    assert world.json("check", "--fail-on", "warning", status=1)["changed"] == 1
    world.run("check", "--fail-on", "warning", status=1)
    world.run("check", "--fail-on", "critical")
    site.serve(BLOCKED)
    world.run("check")
    world.run("check", "--fail-on", "critical", status=1)
    assert world.json("check", "--due", "--fail-on", "critical", status=1)["checked"] == 0
    assert "no site has the tag" in world.run("check", "--tag", "typo", status=2).stderr


def test_check_takes_the_sites_that_are_named_tagged_or_due(world, make_site):
    hourly, daily = make_site(), make_site()
    world.add(hourly, "--every", "1h")
    world.add(daily, "--every", "1d", "--tag", "slow")

    def checked(*arguments):
        return [each["site"] for each in world.json("check", *arguments)["sites"]]

    assert checked("--due") == []
    assert checked("--tag", "slow") == checked(daily.origin) == [daily.origin]
    world.clock.advance(hours=1)
    assert checked("--due") == [hourly.origin]


def test_an_alert_stays_small_whatever_the_file(world, site):
    world.add(site)
    groups = (
        b"User-agent: bot%s\nDisallow: /%d/\n" % (b"x" * (n % 40) + b"y" * (n // 40), n) for n in range(400)
    )
    site.serve(BLOCKED + b"".join(groups))
    world.check()
    (request,) = world.hook.requests
    assert len(request.body) < 64_000
    assert request.json["data"]["findings"][0]["kind"] == "site_blocked"
    assert any("shortened" in each for each in request.json["data"]["notes"])


def test_an_update_does_not_undo_an_acknowledgement(world, make_site):
    site = make_site(BLOCKED)
    world.add(site)
    world.run("ack", 1)
    site.serve(BLOCKED + b"\nUser-agent: Googlebot\nAllow: /\n")
    world.check(3, minutes=DAY)
    assert [kind for kind, _ in world.told] == ["raised", "updated"]


def test_a_reminder_waits_for_a_check_that_is_overdue(world, make_site):
    site, other = make_site(BLOCKED), make_site()
    world.add(site)
    site.serve(OPEN)
    world.clock.advance(days=2)
    world.add(other)
    world.check()
    assert [kind for kind, _ in world.told] == ["raised", "resolved"]


def test_a_key_url_added_to_a_blocked_site_is_no_second_alert(world, make_site):
    site = make_site(BLOCKED)
    world.add(site)
    world.add(site, "--key-url", "/pricing")
    site.serve(OPEN)
    world.check()
    assert [kind for kind, _ in world.told] == ["raised", "resolved"]


def test_a_staging_site_whose_login_comes_and_goes_falls_quiet(world, site):
    world.add(site, "--expect", "closed")
    for _ in range(8):
        for status in (403, 403, 200):
            site.serve(OPEN, status)
            world.check()
    assert len(world.told) <= 5
    assert world.status_of(site) == "site_unblocked"


def test_a_refusal_that_turns_out_to_be_wanted_is_not_said_to_have_ended(world, site):
    site.serve(status=403)
    world.add(site)
    world.check()
    world.add(site, "--expect", "closed")
    assert world.mail.subjects[1].startswith(f"[RESOLVED] {site.origin} is now as expected")


def test_after_a_mute_the_last_word_is_true(world, site):
    world.add(site)
    site.serve(status=503)
    world.check(2)
    world.run("mute", site.origin, "--for", "1d")
    for body in (BLOCKED, OPEN):
        site.serve(body)
        world.check()
    world.run("unmute")
    assert [kind for kind, _ in world.told] == ["raised", "raised", "resolved"]


def test_a_site_that_leaves_a_muted_tag_is_heard_again(world, site):
    world.add(site, "--tag", "old")
    world.run("mute", "--tag", "old", "--for", "30d")
    site.serve(BLOCKED)
    world.check()
    assert world.told == []
    world.add(site, "--tag", "new")
    assert world.told == [("raised", "site_blocked")]
