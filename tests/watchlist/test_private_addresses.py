"""Running an import vouches for no address in it. Only this test's own servers are ever fetched."""

import pytest

from tests.support.apps import find, watch
from tests.watchlist.test_importing import load, watched  # noqa: F401
from watcher.fetch.guard import is_private_host, permits

# ruff: noqa: F811

pytestmark = pytest.mark.database


def test_which_hosts_are_private():
    assert all(
        map(is_private_host, ["localhost", "127.0.0.1", "10.1.2.3", "100.64.0.1", "::1", "::ffff:a00:1"])
    )
    assert not any(map(is_private_host, ["a.example", "host1", "8.8.8.8", "2606:4700::1"]))


def test_a_private_address_is_a_bad_row(cli, load, site):
    sheet = f"a.example\n{site.origin}\nlocalhost:{site.port}\nhttp://[::1]:{site.port}\n"
    said = load(sheet, status=2).stderr
    assert said.count("is a private address; if it is yours, add --allow-private") == 3 and watched(cli) == {}
    load(sheet, "--skip-invalid")
    assert list(watched(cli)) == ["a.example"]


def test_a_name_earns_no_trust_for_whatever_it_may_come_to_mean(load, database):
    load("a.example")
    assert not find(database, "https://a.example").trusted_address
    assert not permits("10.1.2.3", "a.example", trusted_host="a.example")


def test_an_export_does_not_launder_what_an_editor_typed(world, load, database, clock, site):
    watch(database, [site.origin], clock(), trusted_address=False)
    exported = world.run("export").stdout
    load(exported, status=2)
    assert world.json("check")["sites"][0]["outcome"] == "address_refused" and site.requests == []
    assert "allow_private" in load(exported, "--allow-private", "--check", status=1).stdout
    load(exported, "--allow-private")
    assert world.json("check")["sites"][0]["outcome"] == "ok"


def test_the_setting_lets_a_row_in_and_gives_no_trust_that_outlasts_it(world, load, site):
    world.configure("[watch]\nallow_private = true")
    load(site.origin)
    world.configure()
    assert world.json("check")["sites"][0]["outcome"] == "address_refused" and site.requests == []


def test_a_site_that_the_operator_added_survives_its_export(world, load, site):
    world.add(site)
    exported = world.run("export").stdout
    load(exported, "--check")
    load(exported, "--sync", "--every", "1h")
    assert world.json("check")["sites"][0]["outcome"] == "ok"
