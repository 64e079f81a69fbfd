"""Walks every route in the application's own table, as each role, in and out of scope."""

import json
import re
from datetime import timedelta
from html import unescape
from types import SimpleNamespace
from urllib.parse import quote, urlsplit

import pytest

from tests.support.sites import BLOCKED, OPEN
from tests.web.support import PRIVATE, bearer, preview_in, text
from watcher.app.application import App
from watcher.app.summary_messages import summary_message
from watcher.model.users import User, UserRole
from watcher.settings.load import load
from watcher.settings.values import Settings
from watcher.web.address import Address
from watcher.web.app import API, PAGES, create_app
from watcher.web.context import Context
from watcher.web.links import site_key
from watcher.web.roles import STATED

pytestmark = pytest.mark.database

# By role, each route with the requests that it is tried with. Words in braces are filled in.
PLAIN = [{}]
BY_SITE_OR_TAG = [{"site": "{site}"}, {"tag": "{tag}"}]
SIGNING_IN = [
    *(
        "GET /sign-in",
        "POST /sign-in",
        "POST /sign-in/link",
        "GET /sign-in/style.css",
        "GET /sign-in/icon.svg",
    ),
    *("GET /sign-in/link/{secret}", "POST /sign-in/link/{secret}", "GET /healthz"),
]
PLAIN_READS = """
    /changes /alerts/{alert_id} /ai/matrix.csv /ai/trend.csv /export.csv /feed.atom /account
    /sites/{site} /sites/{site}/history /sites/{site}/activity /sites/{site}/compare
    /sites/{site}/changes/{ref} /sites/{site}/versions/{ref} /sites/{site}/versions/{ref}/download
    /api/v1/sites /api/v1/sites/{site} /api/v1/sites/{site}/history /api/v1/sites/{site}/activity
    /api/v1/sites/{site}/file /api/v1/sites/{site}/diff /api/v1/sites/{site}/lint
    /api/v1/changes /api/v1/report /api/v1/report/totals /api/v1/alerts /api/v1/alerts/{alert_id}
    /api/v1/mutes /metrics /summary /summary/print
    /sites/{site}/fix /sites/{site}/fix/download /api/v1/sites/{site}/fix /api/v1/sites/{site}/fix/file
"""
VIEWER = {
    **{f"GET {path}": PLAIN for path in PLAIN_READS.split()},
    "GET /": [{}, {"params": {"q": "127"}}, {"params": {"show": "stopped"}}],
    "GET /ai": [{}, {"params": {"agent": "GPTBot"}}, {"params": {"q": "127"}}],
    "GET /alerts": [{}, {"params": {"show": "all"}}],
    "GET /sites/{site}/test": [{"params": {"url": "/"}}],
    "GET /api/v1/sites/{site}/test": [{"params": {"url": "/"}}],
    **{f"GET {path}": [{"params": {"q": "Disallow"}}] for path in ("/search", "/search.csv")},
    "GET /resume": PLAIN,
    "GET /api/v1/search": [{"params": {"q": "Disallow"}}],
    "GET /api/v1/transitions": [{"params": {"agent": "Googlebot"}}],
    "POST /api/v1/sites/{site}/compare": [{"content": "User-agent: *"}],
    "GET /api/v1/summary": [{"params": {"format": each}} for each in ("json", "text", "markdown", "html")],
    "POST /account": [{"data": {"timezone": "UTC"}}],
    "POST /sign-out": PLAIN,
}
EDITOR = {
    "GET /add": PLAIN,
    "POST /add": [{"data": {"site": "{origin}"}}, {"data": {"site": "{new}", "tags": "{tag}"}}],
    "POST /api/v1/sites": [{"json": {"site": "{origin}"}}, {"json": {"site": "{new}", "tags": ["{tag}"]}}],
    "GET /import": PLAIN,
    "POST /import": [{"files": {"file": ["a.csv", "{origin}"]}}],
    "POST /import/confirm": [{"data": {"preview": "{preview}"}}],
    "POST /api/v1/import": [{"content": "{origin}"}, {"content": "site,tags\n{new},{tag}"}],
    "POST /sites/{site}/settings": [{"data": {"every": "2h"}}, {"data": {"tags": "{tag}"}}],
    "POST /sites/{site}/send-test": PLAIN,
    "POST /alerts/{alert_id}/approve": PLAIN,
    "POST /mute": [{"data": each | {"duration": "1h"}} for each in BY_SITE_OR_TAG],
    "POST /unmute": [{"data": each} for each in BY_SITE_OR_TAG],
    "POST /api/v1/mutes": [{"json": each | {"duration": "1h"}} for each in BY_SITE_OR_TAG],
    "DELETE /api/v1/mutes": [{"params": each} for each in BY_SITE_OR_TAG],
    **{
        f"POST {root}{path}": PLAIN
        for path in (
            "/alerts/{alert_id}/ack",
            "/sites/{site}/check",
            "/sites/{site}/pause",
            "/sites/{site}/resume",
        )
        for root in ("", "/api/v1")
    },
    "POST /api/v1/sites/{site}/approve": PLAIN,
    "GET /sites/{site}/remove": PLAIN,
    "POST /sites/{site}/remove": PLAIN,
    "POST /sites/{site}/watch": PLAIN,
    "DELETE /api/v1/sites/{site}": PLAIN,
}
ADMIN = {
    **dict.fromkeys(("GET /status", "GET /api/v1/status"), PLAIN),
    **dict.fromkeys(("GET /users", "GET /users/{name}", "GET /api/v1/users"), PLAIN),
    "POST /channels/retry": [{"data": {"channel": "hook"}}],
    "POST /channels/test": [{"data": {"channel": "hook"}}],
    **dict.fromkeys(("GET /users/{name}/token", "GET /users/{name}/remove"), PLAIN),
    "POST /users": [{"data": {"name": "one", "role": "admin"}}],
    "POST /api/v1/users": [{"json": {"name": "two", "role": "admin"}}],
    "POST /users/{name}/settings": [{"data": {"role": "admin"}}],
    "POST /users/{name}/token": PLAIN,
    "POST /api/v1/users/{name}/token": PLAIN,
    "POST /users/{name}/remove": PLAIN,
    "DELETE /api/v1/users/{name}": PLAIN,
}
NEEDS = {
    route: role for role, routes in zip(UserRole, (VIEWER, EDITOR, ADMIN), strict=True) for route in routes
}
REQUESTS = [(route, each) for route, samples in (VIEWER | EDITOR | ADMIN).items() for each in samples]
READS = [(route, each) for route, each in REQUESTS if route.startswith("GET")]
OF_A_SITE = r"\{(site|origin|alert_id)\}"

OWN_ADDRESS = "reader@own.example"
CHANNELS = "".join(
    f'[channels.{tag}-team]\ntype = "email"\nto = ["team@{tag}.example"]\ntags = ["{tag}"]\n'
    for tag in ("own", "rival")
)


def holds_for_all(route, sample):
    acts = route.endswith(("/pause", "/approve", "/ack")) or "every" in sample.get("data", ())
    return acts or route in ("POST /mute", "POST /api/v1/mutes")


@pytest.fixture
def agency(world, serve, database, clock, make_site):
    """Three blocked sites, with the alerts 1 to 3: the client's own, a shared one, and a rival's."""
    client = serve(PRIVATE + CHANNELS)
    settings = load(world.settings_path)
    admin = App(database, lambda: settings, clock)
    own, shared, foreign, new = (make_site() for _ in range(4))
    admin.sites.add([own.origin], {"tags": ["own"]})
    admin.sites.add([shared.origin], {"tags": ["rival"], "notify": ["boss@rival.example", "own-team"]})
    admin.sites.add([foreign.origin], {"tags": ["rival"], "key_urls": ["/rival"]})
    clock.advance(minutes=15)
    for site in (own, shared, foreign):
        site.serve(BLOCKED)
        admin.sites.check([site.origin])
    rival = admin.acting_as(admin.users.add("rival-editor", "editor", ["rival"], "seo@rival.example").user)
    rival.alerts.acknowledge([2, 3], "the rival's note")
    rival.alerts.mute([foreign.origin], ["rival"], "1d")
    rival.sites.edit(shared.origin, {"every": "1h", "notify": ["rival-team", "seo@rival.example"]})
    notify = ["boss@rival.example", "rival-team", "seo@rival.example", OWN_ADDRESS]
    admin.sites.edit(shared.origin, {"tags": ["own", "rival"], "notify": notify})
    clock.advance(minutes=15)

    def words(origin, tag, alert_id):
        known = {"site": site_key(origin), "origin": origin, "tag": tag, "alert_id": str(alert_id)}
        return known | {"ref": "2", "name": "spare", "secret": "none", "new": new.origin}

    def sign_in(role, tags):
        client.headers.update(bearer(admin.users.add("walker", role, tags, OWN_ADDRESS).token))

    return SimpleNamespace(
        client=client,
        admin=admin,
        rival=rival,
        sign_in=sign_in,
        own=words(own.origin, "own", 1),
        shared=words(shared.origin, "own", 2),
        foreign=words(foreign.origin, "rival", 3),
        absent=words("http://127.0.0.1:9", "absent", 987654),
    )


def ask(agency, route, sample, words, **params):
    def filled(template):
        return re.sub(r"\{(\w+)\}", lambda name: words[name[1]], template)

    if "{preview}" in str(sample):
        shown = agency.client.post("/import", files={"file": ("a.csv", f"site,every\n{words['origin']},3h")})
        words = words | {"preview": preview_in(shown)}
    options = json.loads(filled(json.dumps(sample)))
    options["params"] = options.get("params", {}) | params
    if "files" in options:
        options["files"] = {"file": tuple(options["files"]["file"])}
    return agency.client.request(*filled(route).split(), **options)


def state(app):
    known = app.sites.listed(removed=True)
    done = [app.history.activity(each.site.origin) for each in known.items]
    return known, done, app.alerts.events(), app.alerts.mutes(), app.users.listed()


def assert_no_trace(agency, response, route):
    whole = f"{response.text} {response.headers}"
    port = agency.foreign["site"].rpartition(":")[2]
    assert not re.search(
        rf"rival|[:_A]{port}\b|alerts/3\b|\b(Sent to|goes to|\"channel\": \") ?(mail|hook)", whole
    ), route


def assert_offers_only_what_is_allowed(response, user):
    """Every link and form of a page leads to a route that the role may use."""
    for tag, address in re.findall(r'(<(?:a|form) [^>]*?(?:href|action)="(/[^"]*)")', response.text):
        line = (
            f"{'POST' if 'post' in tag.partition('action')[0] else 'GET'} {urlsplit(unescape(address)).path}"
        )
        roles = [
            role for route, role in NEEDS.items() if re.fullmatch(re.sub(r"\{\w+\}", "[^/]+", route), line)
        ]
        assert all(map(user.may, roles)), (response.url.path, line)


def test_every_route_states_its_role_and_is_walked_here(database, clock):
    routers = (*API, *PAGES)
    routes = [route for router in routers for route in router.routes]
    app = create_app(Context(App(database, Settings, clock), Settings(), Address("127.0.0.1", 80)))
    # Beside /openapi.json it has nothing else, whether FastAPI keeps the routers or copies their routes.
    assert len(app.routes) - 1 in (len(routers), len(routes))
    stated = {
        f"{method} {each.path}": STATED.get(each.endpoint) for each in routes for method in each.methods
    }
    assert stated == NEEDS | dict.fromkeys(SIGNING_IN, UserRole.VIEWER)


def test_a_route_that_states_no_role_is_for_admins(agency, monkeypatch):
    agency.sign_in("editor", [])
    assert agency.client.get("/changes").status_code == 200
    monkeypatch.setattr("watcher.web.roles.STATED", {})
    assert agency.client.get("/changes").status_code == 403


def test_a_stranger_gets_only_the_sign_in(agency):
    before = state(agency.admin)
    for route, sample in REQUESTS:
        assert ask(agency, route, sample, agency.own).status_code == 401, route
    for route in SIGNING_IN:
        response = ask(agency, route, {}, agency.own)
        assert response.status_code < 500 and "127.0.0.1" not in response.text, route
        assert_no_trace(agency, response, route)
    assert state(agency.admin) == before


@pytest.mark.parametrize(
    ("role", "tags"),
    [("viewer", ["own"]), ("viewer", []), ("editor", ["own"]), ("editor", []), ("admin", [])],
)
def test_each_role_may_do_what_it_should_and_no_more(agency, role, tags):
    agency.sign_in(role, tags)
    user, admin, before = User("walker", UserRole(role)), agency.admin, state(agency.admin)
    for route, sample in REQUESTS:
        for words in () if user.may(NEEDS[route]) else (agency.own, agency.foreign, agency.absent):
            assert ask(agency, route, sample, words).status_code == 403, route
    assert state(admin) == before

    for route, sample in REQUESTS:
        if not user.may(NEEDS[route]):
            continue
        if "{name}" in route and "spare" not in str(admin.users.listed()):
            admin.users.add("spare", "viewer")
        second = [agency.shared if tags else agency.foreign]
        for words in [agency.own, *second * bool(re.search(OF_A_SITE, f"{route}{sample}"))]:
            response = ask(agency, route, sample, words)
            is_shared = words is agency.shared and holds_for_all(route, sample)
            if words is agency.shared and route == "DELETE /api/v1/mutes":
                assert response.status_code == 404  # they could not make one
                continue
            assert response.status_code == 403 if is_shared else response.status_code < 400, (
                route,
                response.text,
            )
            assert_offers_only_what_is_allowed(response, user)
            if tags:
                assert_no_trace(agency, response, route)
        if route == "POST /sites/{site}/remove":
            admin.sites.add([agency.shared["origin"]], {"tags": ["own", "rival"]})


@pytest.mark.parametrize("role", ["viewer", "editor"])
def test_what_lies_outside_the_scope_is_answered_like_what_does_not_exist(agency, role):
    def answer(route, sample, words, **params):
        response = ask(agency, route, sample, words, **{name: words[name] for name in params})
        port = words["site"].rpartition(":")[2]
        alike = re.sub(rf"(?<=127\.0\.0\.1)(:|%3A){port}\b|{words['tag']}", "*", response.text)
        return response.status_code, re.sub(rf"(?<=alert[ s])/?{words['alert_id']}\b", "*", alike)

    agency.sign_in(role, ["own"])
    before, user = state(agency.admin), User("walker", UserRole(role))
    for route, sample in REQUESTS:
        if not user.may(NEEDS[route]):
            continue
        if re.search(OF_A_SITE + r"|\{tag\}", f"{route}{sample}"):
            status, body = answer(route, sample, agency.foreign)
            # Ending a mute that there is not is no error on a page.
            assert status == 404 or (route, sample) == ("POST /unmute", {"data": {"tag": "{tag}"}}), route
            if "{origin}" not in str(sample):  # a site that does not exist would be added
                assert (status, body) == answer(route, sample, agency.absent), route
        for name in ("site", "tag") if route.startswith("GET") else ():
            outside, absent = (
                answer(route, sample, agency.own | {name: each[name]}, **{name: True})
                for each in (agency.foreign, agency.absent)
            )
            assert "{" in route or outside == absent, (route, name)
    assert state(agency.admin) == before


def test_nothing_that_a_rival_does_alters_any_answer(agency, make_site):
    def answers():
        return [ask(agency, *each, words).text for each in READS for words in (agency.own, agency.shared)]

    agency.sign_in("editor", ["own"])
    before, rival, other, gone = answers(), agency.rival, make_site(), make_site()
    rival.sites.add([other.origin, gone.origin], {})
    other.serve(BLOCKED + b"User-agent: GPTBot\nDisallow: /\n")
    rival.sites.check([other.origin])
    rival.sites.remove([gone.origin])
    rival.sites.pause([agency.foreign["origin"]])
    rival.alerts.unmute()
    agency.admin.users.add("another", "viewer", ["rival"])
    for (route, _), old, new in zip([each for each in READS for _ in "12"], before, answers(), strict=True):
        assert new == old, route


def test_an_editor_keeps_a_shared_site_whole_for_the_others(agency):
    def stored():
        site = agency.admin.sites.status(agency.shared["origin"]).site
        return site.state, site.tags, set(site.notify)

    agency.sign_in("editor", ["own"])
    client, page = agency.client, f"/sites/{quote(agency.shared['site'], safe=':')}"
    theirs = {"boss@rival.example", "rival-team", "seo@rival.example"}
    assert client.get(f"/api/v1{page}").json()["notify"] == [OWN_ADDRESS]
    assert "has to keep one" in text(client.post(f"{page}/settings", data={"tags": ""}), 400)
    client.post(f"{page}/settings", data={"notify": "own-team"})
    assert stored() == ("watching", ("own", "rival"), {*theirs, "own-team"})
    for channel in ("rival-team", "hook", "absent"):
        assert "none of your channels" in text(client.post(f"{page}/settings", data={"notify": channel}), 404)
    client.post("/api/v1/import", content=client.get("/export.csv").content).raise_for_status()
    assert stored() == ("watching", ("own", "rival"), {*theirs, "own-team"})

    for address in ("new@own.example", "boss@rival.example"):  # alike, so that a guess tells nothing
        assert "nly an admin can add" in text(client.post(f"{page}/settings", data={"notify": address}), 400)

    asked = text(client.get(f"{page}/remove"))
    assert "only an admin can give it back" in asked and "It will not be checked" not in asked
    assert "no longer watched for you" in text(client.post(f"{page}/remove", follow_redirects=True))
    assert stored() == ("watching", ("rival",), theirs)
    assert client.get(page).status_code == 404


def test_a_client_who_leaves_a_shared_site_takes_the_addresses_that_they_gave(agency):
    origin, admin = agency.own["new"], agency.admin
    agency.rival.sites.add([origin], {"notify": ["first@rival.example"]})
    agency.rival.sites.edit(origin, {"notify": ["first@rival.example", "second@rival.example"]})
    notify = [*admin.sites.status(origin).site.notify, "manager@agency.example"]
    admin.sites.edit(origin, {"tags": ["own", "rival"], "notify": notify})
    agency.rival.sites.remove([origin])
    assert admin.sites.status(origin).site.notify == ("manager@agency.example",)
    agency.sign_in("viewer", ["own"])
    for route, sample in READS:
        if NEEDS[route] == UserRole.VIEWER:
            assert_no_trace(
                agency, ask(agency, route, sample, agency.own | {"site": site_key(origin)}), route
            )


def test_a_clients_notes_reach_no_other_client(agency, world, database, clock):
    origin, settings = agency.shared["origin"], agency.admin.settings
    agency.admin.alerts.acknowledge([1], "from the agency")
    agency.rival.alerts.unmute()
    agency.admin.sites.edit(origin, {"tags": ["rival"], "notify": ["own-team"]})
    agency.rival.alerts.approve([(origin, "latest")], note="the rival's launch")
    agency.rival.alerts.approve([(origin, "latest")], note="the rival's plan", file=OPEN + b"# next")
    agency.admin.sites.edit(origin, {"tags": ["own", "rival"]})
    clock.advance(minutes=15)

    agency.sign_in("editor", ["own"])
    for route, sample in [*READS, ("POST /api/v1/alerts/{alert_id}/ack", {})]:
        assert_no_trace(agency, ask(agency, route, sample, agency.shared), route)
    assert "from the agency" in text(agency.client.get("/summary"))
    assert "the rival's launch" in str(agency.rival.alerts.detail(2))

    days = clock().date() - timedelta(days=1), clock().date() + timedelta(days=1)
    for tag in ("own", "rival"):
        mails = [each.text for each in world.mail.messages if each.recipients == [f"team@{tag}.example"]]
        summary = summary_message(database, settings, settings.channels[f"{tag}-team"], days, clock())
        assert any("was approved" in each for each in mails)
        assert ["launch" in each for each in (" ".join(mails), summary.page)] == [tag == "rival"] * 2


@pytest.mark.parametrize(("tag", "shown"), [("own", "folded"), ("rival", "sent")])
def test_a_folded_alert_does_not_tell_that_anothers_site_is_watched(agency, make_site, clock, tag, shown):
    follower, target = make_site(), make_site()
    follower.serve(status=301, headers={"Location": f"{target.origin}/robots.txt"})
    agency.admin.sites.add([target.origin], {"tags": [tag], "notify": ["own-team"]})
    agency.admin.sites.add([follower.origin], {"tags": ["own"], "notify": ["own-team"]})
    agency.rival.alerts.unmute()
    target.serve(BLOCKED)
    clock.advance(minutes=15)
    agency.admin.sites.check([target.origin, follower.origin])
    client = agency.admin.acting_as(agency.admin.users.add("client", "viewer", ["own"]).user)
    for app, state in ((agency.admin, "folded"), (client, shown)):
        (record,) = app.alerts.events(follower.origin).items
        assert [each.state for each in record.deliveries if each.channel == "own-team"] == [state]


def test_an_editor_of_two_clients_must_say_whose_a_new_site_is(agency):
    agency.sign_in("editor", ["own", "rival"])
    wish = {"site": agency.own["new"]}
    refused = agency.client.post("/api/v1/sites", json=wish)
    assert refused.status_code == 400 and "choose from own and rival" in refused.text
    assert agency.client.post("/api/v1/sites", json=wish | {"tags": ["own"]}).json()["tags"] == ["own"]


def test_a_client_is_not_told_of_a_form_of_the_name_that_they_may_not_see(agency, monkeypatch, make_site):
    monkeypatch.setattr(
        "watcher.monitor.redirects.other_forms",
        lambda _, origins: dict.fromkeys(origins, ("https://www.rival.example",)),
    )
    agency.admin.sites.add([make_site(BLOCKED).origin], {"tags": ["own"]})
    assert "www.rival.example" in str(agency.admin.alerts.detail(4).news.event.notes)
    agency.sign_in("viewer", ["own"])
    for path in ("/alerts/4", "/api/v1/alerts/4", "/summary", "/api/v1/summary", "/feed.atom"):
        assert "rival" not in text(agency.client.get(path)), path


def test_a_client_sees_only_their_own_deliveries_and_mutes(agency, make_site):
    agency.sign_in("viewer", ["own"])
    site = make_site(BLOCKED)
    options = {"tags": ["own", "rival"], "notify": ["boss@rival.example", OWN_ADDRESS]}
    agency.admin.sites.add([site.origin], options)  # the rival's tag is muted
    assert agency.admin.alerts.detail(4).news.routing == "held"
    (event,) = agency.client.get("/api/v1/alerts/4").json()["items"]
    assert (event["routing"], {each["channel"] for each in event["deliveries"]}) == (
        "routed",
        {"own-team", OWN_ADDRESS},
    )


def test_the_sites_page_says_who_did_what(agency, world, clock):
    agency.admin.sites.edit(agency.shared["origin"], {"tags": ["own"]})
    agency.sign_in("editor", ["own"])
    client, page = agency.client, f"/sites/{agency.shared['site']}"
    client.post("/alerts/2/ack", data={"note": "on it"})
    client.post("/mute", data={"tag": "own", "duration": "1h"})
    client.post("/alerts/2/approve", data={"note": "relaunch"})
    client.post(f"{page}/settings", data={"key_urls": "/a", "notify": ""})
    client.post("/api/v1/import", content=f"site,every,paused\n{agency.shared['origin']},2h,yes")
    world.run("resume", agency.shared["origin"])
    agency.admin.users.replace_token("rival-editor")

    shown, now = text(client.get(page)), f"{clock().day} {clock():%b %Y, %H:%M} UTC"
    for line in (
        f"walker acknowledged alert 2: on it {now}",
        "walker muted the tag own until",
        "walker approved alert 2 in version 2 until",
        f": relaunch {now}",
        "walker edited the settings Check every: from 1h to 2h",
        f"Key URLs: added /a Also notify: removed {OWN_ADDRESS}",
        "walker paused the site",
        "An admin (by the command line) resumed the site",
        "Someone acknowledged alert 2",
    ):
        assert line in shown
    assert "walker approved alert 2" in text(client.get("/alerts/2"))
    agency.admin.users.remove("rival-editor")
    done = agency.admin.history.activity(agency.shared["origin"]).items
    assert [each.action for each in done if each.by == "rival-editor"] == ["edited", "acknowledged"]


def test_every_page_has_its_times_in_the_users_zone(agency):
    agency.sign_in("admin", [])
    agency.admin.users.edit("walker", timezone="Asia/Tokyo")
    agency.admin.alerts.approve([(agency.foreign["origin"], "latest")], file=b"User-agent: *")
    for route, sample in READS:
        response = ask(agency, route, sample, agency.foreign | {"name": "walker"})
        if not response.is_redirect and "html" in response.headers["content-type"]:
            assert not re.search(r"\d UTC", response.text), route
