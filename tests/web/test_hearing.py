"""`status`, `list`, the pages and the heartbeat agree on whether someone would hear."""

import pytest

from tests.support.receivers import Hook
from tests.support.sites import BLOCKED
from tests.support.world import eventually
from tests.web.support import path_of, text

pytestmark = pytest.mark.database


@pytest.fixture
def pulse():
    with Hook(signed=False) as receiver:
        yield receiver


@pytest.fixture
def hearing(world, site, serve, pulse):
    """Starts with these channels, and gives a function that asks everywhere."""

    def start(channels):
        client = serve(f'{channels}\n[heartbeat]\nurl = "{pulse.url}"\n', channels=False)

        def someone_hears():
            before = len(pulse.requests)
            world.check()
            answers = {
                "status": world.cli("status").status == 0,
                "list": not world.json("list")[0]["reaches_nobody"],
                "overview": "sent to nobody" not in text(client.get("/")),
                "site": "Nobody would hear" not in text(client.get(path_of(site))),
                "status page": "The monitor is well" in text(client.get("/status")),
                "metric": "\nwatcher_well 1" in client.get("/metrics").text,
                "heartbeat": len(pulse.requests) > before,
            }
            assert len(set(answers.values())) == 1, answers
            return answers["status"]

        return someone_hears

    return start


def only_hook(world, more=""):
    return (
        f'[channels.hook]\ntype = "webhook"\nurl = "{world.hook.url}"\nsecret = "{world.hook.secret}"\n{more}'
    )


def test_a_site_s_own_recipient_is_enough(world, site, hearing):
    someone_hears = hearing("")
    world.add(site)
    assert not someone_hears()
    assert "stored but not sent" not in world.add(site, "--notify", "owner@example.com").stderr
    assert someone_hears()


def test_a_channel_for_other_tags_is_not(world, site, hearing):
    someone_hears = hearing(only_hook(world, 'tags = ["shop"]'))
    world.add(site)
    assert not someone_hears()
    world.add(site, "--tag", "shop")
    assert someone_hears()


def test_a_failed_test_counts_until_a_message_arrives(world, site, hearing):
    someone_hears = hearing(only_hook(world))
    world.add(site)
    world.hook.status = 410
    world.run("channels", "test", status=3)
    assert not someone_hears()
    assert "HTTP 410" in world.run("status", status=1).stdout
    world.hook.status = 200
    world.run("channels", "test")
    assert someone_hears()


def test_discarding_what_a_dead_channel_refused_does_not_mend_it(world, site, hearing):
    someone_hears = hearing(only_hook(world))
    world.add(site)
    world.hook.status = 410
    site.serve(BLOCKED)
    world.check()
    world.run("channels", "discard", "hook")
    assert not someone_hears()


def test_one_dead_channel_of_two_is_unwell_though_someone_hears(world, site):
    world.add(site)
    world.check()
    world.hook.status = 410
    world.run("channels", "test", status=3)
    assert world.json("list")[0]["recipients"] == ["mail"]
    assert "The last message to hook did not arrive" in world.run("status", status=1).stdout


def test_a_sign_in_mail_that_failed(world, site, serve):
    client = serve('[web]\nbase_url = "http://127.0.0.1"\n')
    world.add(site)
    world.check()
    world.run("users", "add", "kim", "--role", "admin", "--email", "kim@example.com")
    world.mail.refuse["kim@example.com"] = 550
    client.post("/sign-in/link", data={"email": "kim@example.com"})
    eventually(lambda: "The last sign-in link was not sent" in world.cli("status").stdout)
    world.run("status", status=1)
    world.mail.refuse.clear()
    client.post("/sign-in/link", data={"email": "kim@example.com"})
    eventually(lambda: world.cli("status").status == 0)


@pytest.mark.parametrize("where", ["site", "settings"])
def test_a_last_check_long_ago(world, site, where):
    world.configure('[watch]\nevery = "365d"' if where == "settings" else "")
    world.add(site, *(["--every", "520w"] if where == "site" else []))
    world.check()
    world.clock.advance(days=300)
    if where == "site":
        world.run("check", "--due")
    assert "Unwell" in world.run("status", status=1).stdout


def test_cron_without_a_secret_says_so_before_an_alert_waits(world, site, monkeypatch):
    world.configure('[channels.chat]\ntype = "slack"\nurl = "${CHAT_URL}"\n', channels=False)
    monkeypatch.setenv("CHAT_URL", world.hook.url)
    world.add(site)
    monkeypatch.delenv("CHAT_URL")
    assert "CHAT_URL" in world.run("check", "--due", status=2).stderr
    monkeypatch.setenv("CHAT_URL", world.hook.url)  # the shell has it, and cron has not
    assert world.json("list")[0]["reaches_nobody"]
    world.run("status", status=1)
    world.run("check", "--due")
    world.run("status")


def test_each_unheard_site_is_counted_once(world, serve):
    client = serve(only_hook(world, 'tags = ["shop", "blog"]'), channels=False)
    options = {
        "bare": (),
        "other": ("--tag", "other"),
        "shop": ("--tag", "shop", "--tag", "other"),
        "both": ("--tag", "shop", "--tag", "blog"),
        "own": ("--notify", "owner@example.com"),
        "twice": ("--tag", "shop", "--notify", "owner@example.com"),
        "paused": (),
        "paused-shop": ("--tag", "shop", "--tag", "blog"),
        "removed-shop": ("--tag", "shop"),
    }
    for name, own in options.items():
        world.run("add", f"{name}.example", "--no-fetch", *own)
    world.run("pause", "paused.example", "paused-shop.example")
    world.run("remove", "removed-shop.example")
    assert sum(each["reaches_nobody"] for each in world.json("list") if each["status"] != "paused") == 2
    assert "Alerts about 2 sites are shown here, but sent to nobody." in text(client.get("/"))
