"""Accidents that are easy to miss, judged by the mail that arrives."""

import itertools

import pytest

from tests.support.sites import Page


@pytest.fixture
def mails(world):
    """Gives the mails that have arrived since it was last called."""
    seen = 0

    def arrived():
        nonlocal seen
        new, seen = world.mail.messages[seen:], len(world.mail.messages)
        return new

    return arrived


def text(mail):
    return " ".join(mail.text.split())


@pytest.mark.parametrize(
    ("line", "advice"),
    [
        ("Disallow: it/cart/", 'Write "Disallow: /it/cart/"'),
        ("Disallow: https://example.com/it/", 'Write "Disallow: /it/"'),
        ("Dislalow: /it/", 'Write "Disallow"'),
        ("Disallow: /my cart/", "/my%20cart/"),
        ("Noindex: /it/", "robots meta tag"),
        ("Disallow: it/\nSitemap: https://127.0.0.1/more.xml", 'Write "Disallow: /it/"'),
        ("/it/cart/", 'Put "Disallow: "'),
    ],
)
def test_a_new_line_that_does_nothing_is_routine_and_says_how_to_write_it(world, shop, mails, line, advice):
    world.configure(routine_to_hook=True)
    world.add(shop)
    shop.rules(line)
    world.check()
    assert (world.told, world.status_of(shop), mails()) == ([("raised", "idle_line")], "ok", [])
    world.check(minutes=24 * 60)
    (digest,) = mails()
    assert "added a line to its robots.txt that does nothing" in text(digest) and advice in text(digest)


def test_an_idle_line_is_told_once_and_a_comment_or_a_repeat_never(world, shop):
    world.configure(routine_to_hook=True)
    world.add(shop)
    for lines in [
        "# A note",
        "Disallow: /admin/x",
        *["Disallow: it/", ""] * 3,
        "Disallow: fr/",
        "#\ndisallow:fr/",
    ]:
        shop.rules(lines)
        world.check()
    assert world.told == [("raised", "idle_line")] * 2


def test_sitemap_lines_that_look_planted(world, shop, mails):
    world.add(shop)
    lines = [f"Sitemap: {shop.origin}/wp-content/uploads/zq8/goods.php?map={n}" for n in range(5)]
    shop.rules("\n".join([*lines, "Disallow: /blog/"]))
    world.check()
    (mail,) = mails()
    assert mail["Subject"].startswith("[WARNING]") and "may have been hacked" in mail["Subject"]
    assert "how hacked sites look" in text(mail) and all(line in mail.text for line in lines)
    shop.rules()
    world.check()
    assert [each["Subject"][:10] for each in mails()] == ["[RESOLVED]"]


@pytest.mark.parametrize(("one_in", "status"), [(6, 503), (4, 429), (9, 403)])
def test_failures_now_and_then_are_one_warning_with_their_rate(world, shop, mails, one_in, status):
    world.add(shop)
    good, turns = shop.pages["/robots.txt"], itertools.count(1)
    shop.pages["/robots.txt"] = lambda _: good if next(turns) % one_in else Page(b"", status)
    world.check(5 * one_in)
    (mail,) = mails()
    assert mail["Subject"].startswith("[WARNING]") and f"1 in {one_in} requests" in mail["Subject"]
    assert f"HTTP {status}" in text(mail) and world.status_of(shop) == "unsteady"
    if one_in == 6:
        shop.rules()
        world.check(20)
        (mail,) = mails()
        assert "steadily again" in mail["Subject"] and world.status_of(shop) == "ok"


def test_an_outage_of_an_unsteady_site_is_news_and_does_not_end_the_warning(world, shop):
    world.add(shop)
    for result in "x...x...x...x...xx.....":
        shop.serve(status=503) if result == "x" else shop.rules()
        world.check()
    assert world.told == [("raised", "unsteady"), ("raised", "unreachable"), ("resolved", None)]
    assert world.status_of(shop) == "unsteady"


BOTH = ("/", "/robots.txt")


@pytest.mark.parametrize(
    ("paths", "reply", "tone", "says"),
    [
        (
            BOTH,
            (b"", 403),
            "CRITICAL",
            "refuses Googlebot (HTTP 403 Forbidden), so it can drop out of Google",
        ),
        (BOTH, (b"", 503), "CRITICAL", "fails to serve Googlebot (HTTP 503"),
        (BOTH, (b"", 403, {"cf-mitigated": "challenge"}), "CRITICAL", "shows Googlebot a bot challenge"),
        (["/pricing"], (b"", 403), "WARNING", "refuses Googlebot at /pricing"),
        (["/robots.txt"], (b"User-agent: *\nDisallow: /",), "CRITICAL", "a robots.txt that blocks it"),
        (["/robots.txt"], (b"User-agent: *\nDisallow: /a",), "WARNING", "a different robots.txt"),
    ],
)
def test_a_subject_says_what_the_server_did_to_a_crawler(world, shop, deep, mails, paths, reply, tone, says):
    world.add(shop, "--probe-as", "Googlebot", "--key-url", "/pricing")
    usual = dict(shop.pages)
    for path in paths:
        shop.to_googlebot(path, *reply)
    deep(2)
    (mail,) = mails()
    assert mail["Subject"].startswith(f"[{tone}]") and says in mail["Subject"]
    assert text(mail).count("Asked as Googlebot") == 1
    shop.pages = usual
    assert deep() == [("resolved", None)]


REFRESH = b'<html><meta http-equiv="refresh" content="0; url=/manual/4.2/">'


@pytest.mark.parametrize(
    ("path", "reply", "name"),
    [
        ("/", (b"", 302, {"Location": "/manual/4.2/"}), "its home page"),
        ("/", (b"", 301, {"Location": "/latest"}), "its home page"),
        ("/", (REFRESH, 200, {"Content-Type": "text/html"}), "its home page"),
        ("/pricing", (b"", 301, {"Location": "/manual/4.2/"}), "/pricing"),
    ],
)
def test_a_block_of_where_a_key_page_redirects_is_a_block_of_that_page(world, shop, mails, path, reply, name):
    shop.serve(*reply, path=path)
    shop.serve(b"", 302, {"Location": "/manual/4.2/"}, "/latest")
    shop.page("/manual/4.2/")
    world.add(shop, "--deep", "--key-url", "/pricing")
    shop.rules("Disallow: /manual/")
    world.check()
    (mail,) = mails()
    assert mail["Subject"].startswith("[CRITICAL]") and f"now blocks {name} for Googlebot" in mail["Subject"]
    assert "which redirects to /manual/4.2/" in text(mail) and "Remove line 3" in mail.text
    assert "0 of 100" not in text(mail)
    assert world.json("diff", shop.origin)["severity"] == "critical"
    shop.rules()
    world.check()
    assert [each["Subject"][:10] for each in mails()] == ["[RESOLVED]"]


def test_a_home_page_that_begins_to_redirect_into_a_block_and_stops(world, shop, deep):
    world.add(shop, "--deep")
    for session in (1, 2):
        shop.page(f"/admin/{session}")
        shop.serve(b"", 302, {"Location": f"/admin/{session}"}, "/")
        deep(2)
    assert world.told == [("raised", "key_url_blocked")]
    shop.page("/")
    assert deep(2) == [("resolved", None)]


@pytest.mark.parametrize(
    ("path", "tag"),
    [("/", 'property="og:image"'), ("/", 'name="twitter:image"'), ("/pricing", 'property="og:image"')],
)
def test_a_blocked_preview_image(world, shop, mails, path, tag):
    shop.page(path, f'<meta {tag} content="{shop.origin}/api/og?title=Shop">')
    world.add(shop, "--deep", "--key-url", "/pricing")
    shop.rules("Disallow: /api/")
    world.check()
    (mail,) = mails()
    assert mail["Subject"].endswith("so link previews can lose their image")
    assert "/api/og?title=Shop" in text(mail) and "sitemap URLs" not in mail.text
    shop.rules("Disallow: /api/\nAllow: /api/og")
    world.check()
    assert world.status_of(shop) == "ok"


def move_urls(shop, origin, path="/sitemap.xml"):
    shop.sitemap(path=path)
    shop.serve(shop.pages[path].body.replace(shop.origin.encode(), origin.encode()), path=path)


def test_a_sitemap_whose_urls_move_to_another_host(world, shop, deep, mails):
    world.add(shop, "--deep")
    move_urls(shop, "https://staging.example.net")
    deep(2)
    (mail,) = mails()
    assert mail["Subject"].startswith("[WARNING]") and "staging.example.net" in mail["Subject"]
    assert "Every URL in the sitemap" in text(mail)
    shop.sitemap()
    assert deep() == [("resolved", None)]
    move_urls(shop, "https://new.example")
    assert deep() == [("raised", "sitemap_broken")]
    world.run("approve", shop.origin)
    assert (deep(2), world.status_of(shop)) == ([], "ok")


def test_a_sitemap_that_always_listed_another_host_is_no_news(world, shop, deep):
    move_urls(shop, "https://blog.example")
    world.add(shop, "--deep")
    assert deep(2) == []


@pytest.mark.parametrize("path", ["/sitemap_index.xml", "/pages.txt"])
def test_pointing_a_dead_sitemap_line_at_a_working_one_is_good_news_only(world, shop, deep, mails, path):
    shop.serve(b"", 404, path="/sitemap.xml")
    world.add(shop, "--deep")
    deep(2)
    assert len(mails()) == 1
    shop.sitemap(path=path)
    shop.rules(f"Sitemap: {shop.origin}{path}", sitemap=False)
    world.check()
    (mail,) = mails()
    assert mail["Subject"].startswith("[RESOLVED]") and "has a working sitemap again" in mail["Subject"]
    shop.rules(f"# Later\nSitemap: {shop.origin}{path}", sitemap=False)
    world.check(2)
    assert (mails(), world.status_of(shop)) == ([], "ok")
    world.check(2, minutes=24 * 60)
    (digest,) = mails()
    assert "replaced a broken sitemap" in text(digest) and "WARNING" not in text(digest)
    titles = [each["title"] for each in world.json("alerts")]
    assert len(titles) == 3 and "replaced a broken sitemap" in titles[1]


@pytest.mark.parametrize("new", ["SITE/sitemap_index.xml", "SITE/feed", "https://other.example/sitemap.xml"])
def test_a_replacement_is_never_titled_a_removal(world, shop, new):
    world.configure(routine_to_hook=True)
    world.add(shop)
    shop.rules(f"Sitemap: {new.replace('SITE', shop.origin)}", sitemap=False)
    world.check()
    (event,) = world.hook.events
    assert "replaced a sitemap" in event["data"]["title"]


def test_a_noindex_that_is_mended_when_its_reminder_is_due_brings_only_the_recovery(world, shop, deep):
    world.add(shop, "--deep")
    shop.noindex()
    deep(2)
    shop.page("/")
    world.check(minutes=24 * 60 + 5)
    assert [kind for kind, _ in world.told] == ["raised", "resolved"]
