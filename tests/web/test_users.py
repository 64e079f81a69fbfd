"""Users from the command line and the admin's page, and how they sign in and out."""

import re
import sqlite3
from contextlib import closing

import httpx
import pytest

from tests.support.world import eventually
from tests.web.support import TOKEN, bearer, dashboard, link_in, text
from watcher.app.application import App
from watcher.settings.values import Settings
from watcher.store.database import Database
from watcher.web.address import Address, parse_listen, require_token
from watcher.web.context import Context

pytestmark = pytest.mark.database

ANNA = "anna@example.com"


@pytest.fixture
def anna(world):
    """Her token."""
    arguments = ("Anna", "--role", "viewer", "--tag", "shop", "--email", "Anna@Example.com")
    return world.json("users", "add", *arguments)["token"]


def signed_in(client, token):
    """The headers of a browser that has signed in."""
    secret = client.post("/sign-in", data={"token": token}).cookies["watcher_session"]
    client.cookies.clear()
    return {"Cookie": f"watcher_session={secret}"}


def mailed_link(client, world, page="/"):
    before = len(world.mail.messages)
    client.post("/sign-in/link", data={"email": f" {ANNA.upper()}", "back": page}).raise_for_status()
    (mail,) = eventually(lambda: world.mail.messages[before:], "the sign-in mail")
    assert mail.recipients == [ANNA] and link_in(mail) in mail.html
    return link_in(mail)


def test_adding_listing_editing_and_removing(world):
    added = world.run("users", "add", "bo", "--role", "editor", "--tag", "Shop", "--timezone", "asia/tokyo")
    assert re.fullmatch(r"watcher_[\w-]{43}\n", added.stdout)
    assert "No site has the tag 'shop' yet" in added.stderr and "everyone has to sign in" in added.stderr
    (listed,) = world.json("users")
    assert (listed["role"], listed["tags"], listed["timezone"]) == ("editor", ["shop"], "Asia/Tokyo")
    assert "token" not in listed and added.stdout.strip() not in world.run("users").stdout

    world.run("users", "edit", "BO", "--role", "viewer", "--email", ANNA)
    assert world.json("users") == [listed | {"role": "viewer", "email": ANNA}]
    world.run("users", "edit", "bo", "--all-sites", "--timezone", "", "--email", "")
    assert world.json("users") == [listed | {"role": "viewer", "tags": None, "timezone": None}]

    assert "Nobody can sign in" in world.run("users", "remove", "bo").stderr
    assert world.json("users") == []
    world.run("users", "add", "bo", "--role", "admin")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["add", "anna", "--role", "viewer"], "there is a user anna already"),
        (["add", "b o", "--role", "viewer"], "is not a user name"),
        (["add", "bo", "--role", "owner"], "is not a role"),
        (["add", "bo", "--role", "viewer", "--tag", ""], "the tag is empty"),
        (["add", "bo", "--role", "admin", "--tag", "shop"], "an admin sees all sites"),
        (["add", "bo", "--role", "viewer", "--email", ANNA], "anna has the address"),
        (["add", "bo", "--role", "viewer", "--email", "bo@a.example\nBcc: x"], "is not an email address"),
        (["add", "bo", "--role", "viewer", "--timezone", "Berlin"], "did you mean Europe/Berlin"),
        (["edit", "anna", "--role", "admin"], "an admin sees all sites"),
        (["edit", "anna", "--tag", " "], "the tag is empty"),
        (["token", "ana"], "did you mean anna"),
        (["remove", "somebody"], "`watcher users` lists them"),
    ],
)
def test_a_mistake_changes_nothing(world, anna, arguments, cause):
    before = world.json("users")
    assert cause in world.run("users", *arguments, status=2).stderr
    assert world.json("users") == before


def test_a_token_works_as_a_bearer_at_the_form_and_for_the_feed(serve, anna):
    client = serve(f'[web]\ntoken = "{TOKEN}"\n')
    assert client.get("/api/v1/sites", headers=bearer(anna)).status_code == 200
    assert client.get("/feed.atom", auth=("anyone", anna)).status_code == 200
    assert "Signed in as anna" in text(client.get("/", headers=signed_in(client, anna)))
    assert client.get("/users", headers=bearer(TOKEN)).status_code == 200


@pytest.mark.parametrize("ending", ["token", "remove"])
def test_a_new_token_or_removal_ends_everything_at_once(client, world, anna, ending):
    browser, link = signed_in(client, anna), mailed_link(client, world)
    world.run("users", ending, "anna")
    # Without any user left, the dashboard is not open again.
    assert [client.get("/", headers=each).status_code for each in (browser, bearer(anna), {})] == [401] * 3
    assert client.post(link).status_code == 400


def test_signing_out_ends_a_copied_cookie_and_no_other(serve, anna):
    client = serve(f'[web]\ntoken = "{TOKEN}"\n')
    for token in (anna, TOKEN):
        laptop, phone = signed_in(client, token), signed_in(client, token)
        client.post("/sign-out", headers=laptop)
        assert [client.get("/", headers=each).status_code for each in (laptop, phone)] == [401, 200]


def test_a_new_address_ends_the_sign_ins_but_not_the_token(client, world, anna):
    browser, link = signed_in(client, anna), mailed_link(client, world)
    world.run("users", "edit", "anna", "--email", "successor@example.com")
    assert [client.get("/", headers=each).status_code for each in (browser, bearer(anna))] == [401, 200]
    assert client.post(link).status_code == 400


def test_a_link_survives_a_scanner_works_once_and_leads_to_the_wanted_page(client, world, anna):
    link = mailed_link(client, world, "/alerts?show=all")
    for method in ("GET", "HEAD", "GET"):
        scanned = client.request(method, link)
        assert scanned.status_code == 200 and not scanned.cookies
    assert client.post(link).headers["location"] == "/alerts?show=all"
    assert client.get("/").status_code == 200
    assert client.get(link).headers["location"] == "/alerts?show=all"

    client.cookies.clear()
    again = client.post(link)
    assert "has been used" in text(again, 400) and 'value="/alerts?show=all"' in again.text
    assert not client.cookies


def test_a_link_lasts_a_quarter_of_an_hour(client, world, anna, clock):
    link = mailed_link(client, world)
    clock.advance(minutes=15)
    assert [client.request(method, link).status_code for method in ("GET", "POST")] == [400, 400]


def test_a_link_leads_only_to_our_own_pages(serve, world, anna):
    client = serve('[web]\nbase_url = "https://seo.example.com/w"\n')
    client.headers["Host"] = "192.0.2.7"
    link = mailed_link(client, world, "//example.org/")
    assert link.startswith("https://seo.example.com/w/sign-in/link/")
    assert client.post(httpx.URL(link).path).headers["location"] == "/w/"


def test_requests_for_links_are_throttled_and_do_not_tell_who_exists(client, world, anna, clock):
    def answers(address):
        sent = [client.post("/sign-in/link", data={"email": address}) for _ in range(4)]
        return [(each.status_code, each.text.replace(address, "")) for each in sent]

    unknown = answers("nobody@example.com")
    assert answers(ANNA) == unknown and [status for status, _ in unknown] == [200, 200, 200, 429]
    eventually(lambda: len(world.mail.messages) == 3)
    assert [mail.recipients for mail in world.mail.messages] == [[ANNA]] * 3
    others = [client.post("/sign-in/link", data={"email": f"{n}@example.com"}) for n in range(23)]
    assert [each.status_code for each in others[-2:]] == [200, 429]
    clock.advance(minutes=15)
    assert mailed_link(client, world)


def test_a_mail_server_that_fails_shows_only_in_the_log(client, world, anna, caplog):
    world.mail.refuse[ANNA] = 550
    assert "Look in your inbox" in text(client.post("/sign-in/link", data={"email": ANNA}))
    eventually(lambda: "the sign-in link for anna was not sent" in caplog.text)


def test_wrong_guesses_are_throttled(serve, anna, clock):
    client = serve('[web]\ntoken = "short"\n')
    browser = signed_in(client, anna)
    # A script with an old token is one guess, however often it runs.
    assert {client.get("/", headers=bearer("old")).status_code for _ in range(12)} == {401}
    assert {client.post("/sign-in", data={"token": n}).status_code for n in range(9)} == {401}
    for refused in (
        client.post("/sign-in", data={"token": "short"}),
        client.get("/api/v1/sites", headers=bearer("short")),
        client.get("/feed.atom", auth=("", "another")),
    ):
        assert (refused.status_code, refused.headers["retry-after"]) == (429, "900")
    assert client.get("/users", headers=browser | bearer("short")).status_code == 403
    assert [client.get("/", headers=each).status_code for each in (browser, bearer(anna))] == [200, 200]
    clock.advance(minutes=15)
    assert client.get("/users", headers=bearer("short")).status_code == 200


def test_a_backup_holds_the_users_and_no_secret(client, world, anna, clock, tmp_path):
    browser, link, copy = signed_in(client, anna), mailed_link(client, world), tmp_path / "copy.db"
    world.run("archive", "backup", copy)
    with closing(sqlite3.connect(copy)) as connection:
        dump = "\n".join(connection.iterdump()).lower()
    assert ANNA in dump
    for secret in (anna, browser["Cookie"].partition("=")[2], link.rpartition("/")[2]):
        assert secret.lower() not in dump and secret.encode().hex() not in dump
    world.run("--db", tmp_path / "new.db", "archive", "restore", copy)
    assert world.json("--db", tmp_path / "new.db", "users") == world.json("users")
    with (
        closing(Database.open(str(tmp_path / "new.db"))) as restored,
        dashboard(restored, Settings(), clock) as other,
    ):
        assert [other.get("/", headers=each).status_code for each in (bearer(anna), {})] == [200, 401]


def test_users_stand_in_for_the_web_token_off_loopback(database, clock):
    require_token(parse_listen("192.0.2.7:80"), Settings().web, has_users=True)
    app = App(database, Settings, clock)
    assert not Context(app, Settings(), Address("192.0.2.7", 80)).is_open()
    assert Context(app, Settings(), Address("127.0.0.1", 80)).is_open()


def test_the_page_for_admins(client, world):
    def add(name, role, **fields):
        return client.post("/users", data={"name": name, "role": role, **fields})

    def token_in(page):
        return re.search(r"watcher_[\w-]{43}", page.text)[0]

    assert "first add an admin" in text(add("bo", "viewer", tags="shop"), 400)
    client.headers.update(bearer(token_in(add("root", "admin"))))
    forgotten = add("bö", "viewer", email=ANNA)
    assert "tick “All sites”" in text(forgotten, 400) and f'value="{ANNA}"' in forgotten.text
    old = token_in(add("bö", "viewer", tags="shop\r\nnews"))
    assert "bö Viewer news shop" in text(client.get("/users"))

    client.post("/users/bö/settings", data={"role": "editor", "all_sites": "true"})
    assert "Editor of all sites" in text(client.get("/users/bö"))
    new = token_in(client.post("/users/bö/token"))
    assert [client.get("/add", headers=bearer(each)).status_code for each in (old, new)] == [401, 200]
    client.post("/users/bö/remove")
    assert "cannot remove yourself" in text(client.post("/users/root/remove"), 400)
    demoted = client.post("/users/root/settings", data={"role": "viewer", "all_sites": "true"})
    assert "cannot give up your own role" in text(demoted, 400)
    assert [(each["name"], each["role"]) for each in world.json("users")] == [("root", "admin")]


def test_times_are_in_the_users_own_zone(client, blocked, anna, clock):
    client.headers.update(bearer(anna))
    assert f"{clock():%H:%M} UTC" in text(client.get("/alerts/1"))
    assert "did you mean Asia/Tokyo" in text(client.post("/account", data={"timezone": "Tokyo"}), 400)
    client.post("/account", data={"timezone": "Asia/Tokyo"})
    page = text(client.get("/alerts/1"))
    assert f"{(clock().hour + 9) % 24:02}:{clock():%M} JST" in page and "UTC" not in page
    assert client.get("/api/v1/alerts/1").json()["items"][0]["timestamp"] == f"{clock():%FT%T}Z"
