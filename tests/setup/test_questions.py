"""`watcher init` on a real pseudo-terminal."""

import sys

import pytest

from tests.support.machine import OWNER, PASSWORD
from tests.support.receivers import Hook
from tests.support.sites import NO_SITEMAP, Page

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the paths are those of Linux")


def test_an_owner_answers_slips_and_ends_up_covered(machine, shop):
    machine.has("systemctl", "loginctl")
    with machine.terminal("init") as terminal:
        terminal.answer("Which site", "my shop")
        terminal.answer("Which site", shop.origin)
        terminal.answer("Where should", "owner at shop")
        terminal.answer("Where should", OWNER)
        terminal.answer("Mail server", machine.smtp)
        terminal.answer(f"[{OWNER}]", "")
        terminal.answer("Password", "wr0ng-one")
        terminal.answer("Try again?", "")
        assert not machine.settings.exists()
        for default in (OWNER, machine.smtp, OWNER):
            terminal.answer(f"[{default}]", "")
        terminal.answer("Password", PASSWORD)
        assert terminal.finish() == 0, terminal.screen
    for text in (
        "smtp.gmail.com",
        "check the user name and the password",
        "lets Google and Bing in",
        "now runs",
    ):
        assert text in terminal.screen
    assert "wr0ng" not in terminal.screen and "p4ss" not in terminal.screen
    assert [each.recipients for each in machine.mail.messages] == [[OWNER]]
    assert len(machine.daemons) == 1


def test_it_suggests_the_watched_site_and_the_provider_and_can_be_left(machine, shop):
    machine.run("add", shop.origin, "--no-fetch")
    with machine.terminal("init") as terminal:
        terminal.answer(f"[{shop.origin}]", "")
        terminal.answer("Where should", "anna@gmail.com")
        terminal.answer("[smtp.gmail.com]", "")
        terminal.answer("[anna@gmail.com]", "")
        terminal.answer("Password", "\x03", end="")  # before anything is sent
        assert terminal.finish() != 0
    assert "Gmail needs an app password" in terminal.screen
    assert "Traceback" not in terminal.screen
    assert not machine.settings.parent.exists()


def test_a_changed_password_is_asked_for_again(machine, shop):
    machine.init(shop, "--no-service")
    before, machine.mail.password = machine.settings.read_text(), "the new one"
    with machine.terminal("init", shop.origin, "--no-service") as terminal:
        terminal.answer("Try again?", "y")
        terminal.answer("Password", "the new one")
        assert terminal.finish() == 0, terminal.screen
    assert machine.settings.read_text() == before
    assert "was sent" in machine.run("channels", "test").stdout


def test_a_variant_with_its_own_file_is_offered(machine, make_site):
    proxy = make_site()  # it stands for both hosts
    for host in ("shop.example:81", "www.shop.example:81"):
        proxy.pages[f"http://{host}/robots.txt"] = Page(NO_SITEMAP)
    machine.settings.parent.mkdir(parents=True)
    machine.settings.write_text("[watch]\nallow_private = true\ndeep = false\n")
    machine.environment |= {"http_proxy": proxy.origin, "no_proxy": "127.0.0.1"}
    with Hook(signed=False) as hook:
        arguments = ("init", "http://shop.example:81", "--to", hook.url, "--no-service")
        assert "`watcher add http://www.shop.example:81` watches it too" in machine.run(*arguments).stderr
        with machine.terminal(*arguments) as terminal:
            terminal.answer("http://www.shop.example:81 has a robots.txt of its own. Watch it too?", "")
            assert terminal.finish() == 0, terminal.screen
    assert "www.shop.example" in machine.run("list").stdout


def test_a_check_by_hand_passes_for_no_cron_job(machine, shop):
    machine.init(shop, "--no-service")
    with machine.terminal("check") as terminal:
        assert terminal.finish() == 0, terminal.screen
    assert "no cron job has run" in machine.run("status", status=1).stdout
    machine.run("check")
    assert "Well." in machine.run("status").stdout
