import socket

import pytest

from tests.support.sites import BLOCKED, OPEN, Page
from watcher.model.fetched import Fetched, Outcome
from watcher.model.policy import DEFAULT_POLICY
from watcher.watchlist.variants import judge_variants, variants_of


@pytest.mark.parametrize(
    ("origin", "others"),
    [
        ("https://a.example", ["https://www.a.example", "http://a.example", "http://www.a.example"]),
        ("http://www.a.example", ["https://www.a.example", "https://a.example", "http://a.example"]),
        ("http://a.example:8080", ["http://www.a.example:8080"]),
        ("https://www.example", ["http://www.example"]),
        ("https://192.0.2.1", ["http://192.0.2.1"]),
        ("http://[::1]:81", []),
    ],
)
def test_which_origins_are_variants(origin, others):
    assert variants_of(origin) == others


def answer(origin, to=None, body=OPEN):
    redirects = (f"{origin}/robots.txt",) if to else ()
    return origin, Fetched(Outcome.OK, to or f"{origin}/robots.txt", 200, body, redirects=redirects)


def judged(*answers, watched=()):
    return [each.answer for each in judge_variants(dict(answers), watched, DEFAULT_POLICY)]


def test_a_redirect_counts_only_if_its_file_is_watched():
    bare, www, plain, plain_www = "https://a.example", *variants_of("https://a.example")
    elsewhere = "https://b.example/robots.txt"
    assert judged(answer(bare), answer(www, f"{plain}/robots.txt"), answer(plain)) == ["redirect", "own_file"]
    leaving = answer(bare), answer(plain, elsewhere), answer(plain_www, elsewhere)
    assert judged(*leaving) == ["own_file", "redirect"]
    assert judged(*leaving, watched={"https://b.example"}) == ["redirect", "redirect"]
    # Crawlers that are sent to the home page find no rules there.
    assert judged(answer(bare), answer(plain, f"{bare}/", b"<html>"), watched={bare}) == ["own_file"]


@pytest.fixture
def shop(world, site, monkeypatch):
    """Serves shop.test and www.shop.test, and gives their origins and the page for each."""
    look_up = socket.getaddrinfo

    def resolve(host, *arguments, **options):
        name = host.decode() if isinstance(host, bytes) else host
        return look_up("127.0.0.1" if name.endswith("shop.test") else host, *arguments, **options)

    monkeypatch.setattr(socket, "getaddrinfo", resolve)
    world.configure("[watch]\nallow_private = true")
    bare, www = f"http://shop.test:{site.port}", f"http://www.shop.test:{site.port}"
    pages = {bare: Page(OPEN), www: Page(OPEN)}
    site.pages["/robots.txt"] = lambda headers: pages[f"http://{headers['Host']}"]
    return bare, www, pages


def test_a_variant_with_its_own_file_is_watched_alike_and_its_disagreement_is_told(world, shop):
    bare, www, pages = shop
    pages[www] = Page(BLOCKED)
    shown = world.run("add", bare, "--variants", "--tag", "shop").stdout
    assert f"Variant {www} has a file of its own, so it is watched too." in shown
    assert f"It disagrees with {bare}" in shown
    assert [(each["site"], each["tags"], each["status"]) for each in world.json("list")] == [
        (bare, ["shop"], "ok"),
        (www, ["shop"], "site_blocked"),
    ]


def test_sitemaps_on_each_variant_s_own_host_are_no_disagreement(world, shop):
    bare, www, pages = shop
    pages[www] = Page(OPEN.replace(b"//example", b"//www.example"))
    assert f"It agrees with {bare}." in world.run("add", bare, "--variants").stdout


@pytest.mark.parametrize(
    ("status", "expected", "kinds"),
    [(301, "redirect", []), (503, "failed", []), (404, "no_file", ["sitemap_removed", "paths_unblocked"])],
)
def test_other_variants_are_described_but_not_watched(world, shop, status, expected, kinds):
    bare, www, pages = shop
    pages[www] = Page(status=status, headers={"Location": f"{bare}/robots.txt"})
    [variant] = world.json("add", bare, "--variants")[0]["variants"]
    assert (variant["answer"], {each["kind"] for each in variant["findings"]}) == (expected, set(kinds))
    assert [each["site"] for each in world.json("list")] == [bare]
