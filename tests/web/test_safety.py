import re
from base64 import b64encode
from hashlib import sha256
from itertools import product

import pytest

from tests.web.support import PRIVATE, TOKEN, path_of, text
from watcher.errors import InputError
from watcher.settings.values import Settings, Web
from watcher.web.address import Address, answers_to, parse_listen, require_token
from watcher.web.app import API, PAGES
from watcher.web.guard import MAX_BODY_BYTES, MAX_UPLOAD_BYTES
from watcher.web.process import WebProcess

LOCKED = f'[web]\ntoken = "{TOKEN}"\n'
BEARER = {"Authorization": f"Bearer {TOKEN}"}
OPEN_TO_ALL = {"/healthz", "/sign-in", "/sign-in/style.css", "/sign-in/icon.svg"}
BY_MAIL = {"/sign-in/link", "/sign-in/link/{secret}"}
ROUTES = [("GET", "/openapi.json")] + [
    (method, route.path) for router in (*API, *PAGES) for route in router.routes for method in route.methods
]


def filled(path, site):
    return re.sub(r"\{\w+\}", "1", path.replace("/sites/{site}", path_of(site)))


def test_every_route_but_health_and_the_sign_in_needs_the_token(serve, blocked, world):
    client = serve(LOCKED)
    before = world.json("list"), world.json("alerts")
    assert len(ROUTES) > 45
    for method, path in ROUTES:
        for headers in (
            {},
            {"Authorization": f"Bearer {TOKEN[:-1]}"},
            {"Cookie": f"watcher_session={TOKEN}"},
        ):
            response = client.request(method, filled(path, blocked), headers=headers)
            if path not in OPEN_TO_ALL | BY_MAIL:
                assert response.status_code == 401, (method, path)
                assert "now blocks" not in response.text
    assert (world.json("list"), world.json("alerts")) == before
    assert all(client.get(path).status_code == 200 for path in OPEN_TO_ALL)


def test_no_get_changes_anything(client, blocked, world):
    before = world.json("list"), world.json("alerts"), len(blocked.requests)
    for _, path in ROUTES:
        assert client.get(filled(path, blocked)).status_code < 500
    assert (world.json("list"), world.json("alerts"), len(blocked.requests)) == before


def test_signing_in_and_out(serve, clock):
    client = serve(LOCKED)
    assert 'name="back" value="/alerts?show=all"' in client.get("/alerts?show=all").text
    assert "not the token" in text(client.post("/sign-in", data={"token": "nöpe"}), 401)
    assert not client.cookies

    response = client.post("/sign-in", data={"token": f" {TOKEN}\n", "back": "/alerts?show=all"})
    cookie = response.headers["set-cookie"]
    assert response.headers["location"] == "/alerts?show=all"
    assert "HttpOnly" in cookie and "SameSite=lax" in cookie and TOKEN not in cookie
    assert client.get("/api/v1/sites").status_code == 200
    client.post("/sign-out")
    assert client.get("/api/v1/sites").status_code == 401


def test_a_session_ends_with_time_or_with_the_token(serve, clock):
    client = serve(LOCKED)
    session = client.post("/sign-in", data={"token": TOKEN}).cookies["watcher_session"]
    client.cookies.clear()

    def status(of, cookie):
        return of.get("/", headers={"Cookie": f"watcher_session={cookie}"}).status_code

    assert status(client, session) == 200
    assert status(client, f"9{session}") == 401
    assert status(serve('[web]\ntoken = "another-long-test-token"\n'), session) == 401
    clock.advance(days=31)
    assert status(client, session) == 401


@pytest.mark.parametrize(
    "back", ["https://example.org/", "//example.org", "/\\example.org", "/\t/example.org"]
)
def test_a_form_returns_only_to_our_own_pages(client, back):
    assert client.post("/sign-in", data={"back": back}).headers["location"] == "/"


def test_only_the_feed_takes_the_token_as_a_password(serve):
    client = serve(LOCKED)
    assert client.get("/feed.atom").headers["www-authenticate"].startswith("Basic")
    assert client.get("/feed.atom", auth=("reader", TOKEN)).status_code == 200
    assert client.get("/feed.atom", headers={"Authorization": "Basic ???x"}).status_code == 401
    assert client.get("/api/v1/sites", auth=("reader", TOKEN)).status_code == 401


def test_changes_from_another_site_are_refused(client, blocked, world):
    before = world.json("list"), world.json("alerts")
    foreign = [
        {"Origin": "https://example.org"},
        {"Origin": "null"},
        {"Origin": "http://127.0.0.1:1"},
        {"Referer": "https://example.org/page"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
    ]
    for method, path in ROUTES:
        for headers in foreign if method != "GET" else ():
            assert client.request(method, filled(path, blocked), headers=headers).status_code == 403, path
    assert (world.json("list"), world.json("alerts")) == before
    for headers in ({"Origin": str(client.base_url)}, {"Sec-Fetch-Site": "same-origin"}, {}):
        assert client.post("/alerts/1/ack", headers=headers).status_code == 303


def test_a_strange_host_name_is_refused_with_or_without_a_token(serve):
    for client in (serve(), serve(LOCKED)):
        response = client.get("/", headers={"Host": "rebound.example", **BEARER})
        assert response.status_code == 400 and "base_url" in response.text
        assert client.get("/", headers={"Host": "localhost:1", **BEARER}).status_code == 200


@pytest.mark.parametrize(
    ("host", "answers"),
    [
        *((host, True) for host in ("LOCALHOST", "[::1]:80", "192.0.2.7:8080", "seo.example.com.:443")),
        *((host, False) for host in ("", ".", "localhost.example", "127.0.0.1.example", "a@localhost")),
        ("seo.example.com/x", False),
        ("x.seo.example.com", False),
    ],
)
def test_host_names(host, answers):
    assert answers_to(host, Address("127.0.0.1", 8080), Web(base_url="https://SEO.example.com/w")) == answers


def test_behind_a_proxy_in_a_folder(serve, blocked):
    client = serve(f'{LOCKED}base_url = "https://seo.example.com/watcher"\n')
    proxied = {"Host": "seo.example.com", **BEARER}
    for path in ("/watcher/alerts/1", "/alerts/1", "/watcher", "/watcher/ai", "/watcher" + path_of(blocked)):
        page = client.get(path, headers=proxied)
        addresses = re.findall(r'(?:href|action|src)="([^"#]+)', page.text)
        assert page.status_code == 200 and addresses
        assert all(each.startswith("/watcher/") for each in addresses), addresses
    # A proxy that sends its own Host, and a browser too old for Sec-Fetch-Site.
    signed = client.post("/sign-in", data={"token": TOKEN}, headers={"Origin": "https://seo.example.com"})
    assert signed.headers["location"] == "/watcher/"
    assert "Secure" in signed.headers["set-cookie"] and "Path=/watcher" in signed.headers["set-cookie"]


@pytest.mark.parametrize("listen", ["0.0.0.0:80", "[::]:80", "192.0.2.7:80", "host.example:80"])
def test_only_loopback_does_without_a_token(listen):
    with pytest.raises(InputError, match="needs a token"):
        require_token(parse_listen(listen), Web())
    require_token(parse_listen(listen), Web(token=TOKEN))


def test_a_reload_cannot_take_the_token_from_a_public_dashboard():
    process = WebProcess(None, Address("192.0.2.7", 80), None, Settings(web=Web(token=TOKEN)))
    with pytest.raises(InputError, match="needs a token"):
        process.adopt(Settings())


def test_listening_addresses():
    assert [str(parse_listen(each)) for each in ("80", ":80", "[::1]:80", "http://LocalHost:80/")] == [
        "127.0.0.1:80",
        "127.0.0.1:80",
        "[::1]:80",
        "localhost:80",
    ]
    for wrong in ("", "localhost", "::1:80", "a:70000", "a:-1"):
        with pytest.raises(InputError, match="write it like"):
            parse_listen(wrong)


def test_a_site_from_the_web_gets_no_exception_from_the_guard(client, make_site):
    form, api, upload, raw = [make_site() for _ in range(4)]
    page = client.post("/add", data={"site": form.origin}, follow_redirects=True)
    assert "allow_private" in text(page)
    assert (
        client.post("/api/v1/sites", json={"site": api.origin}).json()["check"]["outcome"]
        == "address_refused"
    )
    assert "is a private address" in text(
        client.post("/import", files={"file": ("a.csv", upload.origin)}), 400
    )
    assert "is a private address" in text(client.post("/api/v1/import", content=raw.origin), 400)
    assert upload.requests == raw.requests == []
    for site in (form, api):
        assert client.post(path_of(site, "settings"), data={"expect": "any"}).status_code == 303
        assert client.post(path_of(site, "check")).status_code == 303
        assert site.requests == []


def test_bodies_are_bounded(serve, world):
    client = serve(PRIVATE)
    response = client.post("/api/v1/import", content=b"\n" * (MAX_UPLOAD_BYTES + 1))
    assert (response.status_code, "16 MiB" in response.json()["error"]) == (413, True)
    for path, kind in (("/api/v1/sites", "json"), ("/add", "x-www-form-urlencoded")):
        unannounced = iter([b"a=" + b"b" * (MAX_BODY_BYTES // 4) + b"&"] * 5)
        response = client.post(path, content=unannounced, headers={"Content-Type": f"application/{kind}"})
        assert response.status_code == 413
    assert world.json("list") == []


def test_every_answer_forbids_scripts_and_sniffing(client, blocked):
    for path in [*(filled(path, blocked) for _, path in ROUTES), "/nowhere"]:
        response = client.get(path)
        assert response.headers["x-content-type-options"] == "nosniff"
        policy = response.headers["content-security-policy"]
        assert policy.startswith("default-src 'none'") and "unsafe" not in policy and "script" not in policy
        if "html" in response.headers.get("content-type", ""):
            page = response.text
            for style in re.findall(r"(?s)<style>(.*?)</style>", page):  # of a page that stands by itself
                if f"'sha256-{b64encode(sha256(style.encode()).digest()).decode()}'" in policy:
                    page = page.replace(f"<style>{style}</style>", "")
            assert not re.search(r"<script|<style|\s(style|on[a-z]+)=|(href|src)=\"(https?:|//)", page)


def test_a_download_is_the_stored_bytes_as_plain_text(client, world, site):
    body = b"<html><script>alert(1)</script>\xff\x00\r\n"
    site.serve(body, headers={"Content-Type": "text/html"})
    world.add(site)
    for path in (path_of(site, "versions", 1, "download"), "/api/v1" + path_of(site, "file")):
        response = client.get(path)
        assert response.content == body
        assert response.headers["content-type"].startswith("text/plain")
        assert response.headers["content-disposition"].startswith("attachment;")


@pytest.mark.database
def test_odd_values_get_an_explanation_and_never_a_crash(client, blocked):
    site = path_of(blocked)
    asked = {
        "/": ("q", "tag", "page"),
        "/alerts": ("site", "show"),
        "/feed.atom": ("site", "tag"),
        site: ("days",),
        f"{site}/test": ("url", "agent", "at"),
        f"{site}/compare": ("old", "new"),
        f"{site}/versions/1": ("line",),
        f"/api/v1{site}/test": ("url", "agent", "at"),
        "/api/v1/sites": ("q", "offset"),
        "/api/v1/report": ("agent", "purpose", "at"),
    }
    for path, names in asked.items():
        for name, odd in product(names, ("\0", "9" * 30, "<'\"%_\u202e é", "0001-01-01", "9999-12-31")):
            assert client.get(path, params={"url": "/", name: odd}).status_code < 500, (path, name, odd)
    for odd in ("%00", "9" * 30, "-1", "%ED%A0%80", "http:", "%5B"):
        for method, path in ROUTES:
            if "{" in path:
                assert client.request(method, re.sub(r"\{\w+\}", odd, path)).status_code in (400, 404), path
    for body in (b'{"site": "\\ud800"}', b'{"site": "a.example", "key_urls": ["\\ud800"]}', b"[", b"\xff"):
        response = client.post("/api/v1/sites", content=body, headers={"Content-Type": "application/json"})
        assert response.status_code == 400 and response.json()["error"]


@pytest.mark.parametrize("name", ["path", "folder", "request", "self"])
def test_a_query_that_no_page_asks_for_is_refused(serve, blocked, name):
    client = serve(LOCKED)
    assert client.get("/", params={name: "x"}).status_code == 401
    for path, status in (("/", 400), (path_of(blocked), 400), ("/nowhere", 404)):
        assert client.get(path, params={name: "x"}, headers=BEARER).status_code == status
