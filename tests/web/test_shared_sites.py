"""One client can neither silence a site for another, nor learn the other's notes and addresses."""

import random
from pathlib import Path
from types import SimpleNamespace

import pytest

from tests.support.databases import POSTGRES
from tests.support.sites import BLOCKED, GOOD
from tests.web.support import PRIVATE, bearer, path_of, text

pytestmark = pytest.mark.database

CHANNELS = "".join(
    f'[channels.team-{tag}]\ntype = "email"\nto = ["team@{tag}.example"]\ntags = ["{tag}"]\n' for tag in "ab"
)
LOST = GOOD + b"Disallow: /blog/\n"


@pytest.fixture
def agency(world, serve, make_site):
    """Two clients with an editor and a channel each, and a site that is B's alone as yet."""
    client, site = serve(PRIVATE + CHANNELS), make_site(GOOD)
    world.add(site, "--tag", "b", "--notify", "boss@b.example")
    tokens = {
        tag: bearer(
            world.json(
                "users", "add", tag, "--role", "editor", "--tag", tag, "--email", f"{tag}@{tag}.example"
            )["token"]
        )
        for tag in "ab"
    }

    def post(tag, path, /, **data):
        return client.post(
            path if path.startswith("/") else path_of(site, path), data=data, headers=tokens[tag]
        )

    def seen_by(tag):
        pages = [path_of(site), path_of(site, "history"), path_of(site, "activity"), "/summary?since=1d"]
        pages += [
            "/export.csv",
            "/api/v1/sites",
            "/api/v1/alerts",
            "/alerts?show=all",
            "/alerts/1",
            "/feed.atom",
        ]
        return "".join(client.get(each, headers=tokens[tag]).text for each in pages)

    def share():
        world.add(site, "--tag", "a", "--tag", "b")

    return SimpleNamespace(site=site, client=client, tokens=tokens, post=post, seen_by=seen_by, share=share)


def told(world, start="[CRITICAL]"):
    return sorted(each["To"] for each in world.mail.messages if each["Subject"].startswith(start))


B_AND_AGENCY = ["boss@b.example", "ops@example.com", "team@b.example"]


def test_what_holds_for_all_is_refused_and_not_offered(world, agency):
    site = agency.site
    world.add(site, "--tag", "a", "--tag", "b", "--key-url", "/pricing")
    site.serve(LOST)
    world.check()
    before = world.run("export").stdout
    for path, data in (
        ("pause", {}),
        ("/alerts/1/approve", {}),
        ("/alerts/1/ack", {}),
        ("/mute", {"site": site.origin, "duration": "30d"}),
        ("settings", {"key_urls": ""}),
        ("settings", {"every": "520w"}),
        ("settings", {"expect": "any"}),
    ):
        assert "also watched for others" in text(agency.post("a", path, **data), 403)
    assert world.run("export").stdout == before
    assert [each["acknowledged_at"] for each in world.json("alerts", "--open")] == [None]
    for page in ("/", "/alerts", "/alerts/1", path_of(site)):
        shown = agency.client.get(page, headers=agency.tokens["a"]).text
        assert not [each for each in ("/pause", "/approve", "/ack", "Mute site") if each in shown]


def test_a_mute_of_a_tag_silences_only_its_own_recipients_and_they_catch_up(world, agency):
    agency.share()
    agency.post("a", "settings", notify="a@a.example")
    assert agency.post("a", "/mute", tag="a", duration="3d").status_code == 303
    agency.site.serve(BLOCKED)
    world.check()
    world.check(minutes=25 * 60)
    assert told(world) == sorted(2 * B_AND_AGENCY)
    assert (
        "held"
        not in agency.client.get("/api/v1/alerts", headers=agency.tokens["b"]).json()["items"][-1]["routing"]
    )
    world.mail.messages.clear()
    world.run("unmute", "--tag", "a")
    assert told(world) == ["a@a.example", "team@a.example"]
    agency.site.serve(GOOD)
    world.check()
    assert told(world, "[RESOLVED]") == sorted(["a@a.example", "team@a.example", *B_AND_AGENCY])


def test_what_is_over_before_the_mute_never_reaches_the_muted(world, agency):
    agency.share()
    assert "only this tag's own recipients" in world.run("mute", "--tag", "a", "--for", "1h").stdout
    for body in (BLOCKED, GOOD):
        agency.site.serve(body)
        world.check()
    world.check(minutes=60)
    assert told(world, "") == sorted(2 * B_AND_AGENCY)
    assert {each["routing"] for each in world.json("alerts")} == {"routed"}


def test_a_client_who_joins_a_muted_site_hears_what_is_open(world, agency):
    world.run("mute", "--tag", "b", "--for", "1d")
    agency.site.serve(BLOCKED)
    world.check()
    assert told(world) == []
    agency.share()
    assert told(world) == ["ops@example.com", "team@a.example"]


@pytest.mark.parametrize("seed", range(12))
def test_whatever_one_client_s_editor_does_the_other_hears_of_a_block(world, agency, make_site, seed):
    rng, site, own = random.Random(seed), agency.site, make_site(GOOD)
    agency.share()
    world.add(own, "--tag", "a")
    if seed % 3 == 0:  # the shared site follows the file of one that is A's alone
        site.serve(status=301, headers={"Location": f"{own.origin}/robots.txt"})
        world.check()
        world.run("approve", site.origin)
    api, headers = agency.client, agency.tokens["a"]
    options = {
        "every": "520w",
        "expect": rng.choice(["any", "closed"]),
        "key_urls": "",
        "routine": "/*",
        "notify": "",
    }

    def act():
        each = rng.choice([site, site, own])
        name, value = rng.choice(sorted(options.items()))
        key = "/api/v1" + path_of(each)
        response = rng.choice(
            [
                lambda: agency.post("a", path_of(each, rng.choice(["pause", "resume", "check", "watch"]))),
                lambda: agency.post("a", path_of(each, "settings"), **{name: value}),
                lambda: agency.post("a", "/mute", site=each.origin, duration="30d"),
                lambda: agency.post("a", "/mute", tag="a", duration="30d"),
                lambda: agency.post("a", f"/alerts/{rng.randint(1, 4)}/ack"),
                lambda: api.post(
                    f"{key}/approve", json=rng.choice([{}, {"file": BLOCKED.decode()}]), headers=headers
                ),
                lambda: api.post(
                    "/api/v1/sites", json={"site": each.origin, "every": "520w"}, headers=headers
                ),
                lambda: api.post(
                    "/api/v1/import", content=f"site,paused\n{each.origin},yes", headers=headers
                ),
                lambda: api.post(
                    "/api/v1/import", content=f"site,{name}\n{each.origin},{value}", headers=headers
                ),
                lambda: (
                    api.delete(key, headers=headers) if rng.random() < 0.3 else api.get(key, headers=headers)
                ),
            ]
        )()
        assert response.status_code < 500

    for _ in range(12):
        act()
    world.mail.messages.clear()
    (own if seed % 3 == 0 else site).serve(BLOCKED)
    for _ in range(4):
        act()
    for minutes in (16, 1):
        world.clock.advance(minutes=minutes)
        world.run("check", "--due")
    assert set(B_AND_AGENCY) <= set(told(world))
    assert world.status_of(site) == "site_blocked"


@pytest.fixture
def noted(world, agency):
    """B's editor has acknowledged an alert and approved a version, with a note each."""
    agency.site.serve(LOST)
    world.check()
    agency.post("b", "/alerts/1/ack", note="Ticket B-SECRET-1")
    agency.post("b", "/alerts/1/approve", note="Ticket B-SECRET-2")
    return agency


def assert_private(agency):
    seen = agency.seen_by("a")
    assert "Approved" in seen and "B-SECRET" not in seen and "b.example" not in seen


def test_notes_and_addresses_stay_with_their_client(world, noted):
    assert all("B-SECRET-2" in each.text for each in world.mail.messages if "RESOLVED" in each["Subject"])
    noted.share()
    assert_private(noted)
    assert all(each in noted.seen_by("b") for each in ("B-SECRET-1", "B-SECRET-2", "boss@b.example"))
    world.add(noted.site, "--tag", "a")  # it is no longer shared
    assert_private(noted)
    noted.post("a", "settings", notify="new@a.example")
    assert world.json("list")[0]["notify"] == ["boss@b.example", "new@a.example"]


def test_a_note_that_two_clients_both_wrote_is_hidden_by_its_author(world, noted):
    world.add(noted.site, "--tag", "a")
    noted.site.serve(LOST + b"Disallow: /news/\n")
    world.check()
    noted.post("a", "/alerts/2/approve", note="Ticket B-SECRET-2")
    history = noted.client.get("/api/v1" + path_of(noted.site, "history"), headers=noted.tokens["a"]).json()
    notes = {each["version"]: [one["note"] for one in each["approvals"]] for each in history["items"]}
    assert notes == {1: [], 2: [None], 3: ["Ticket B-SECRET-2"]}


def test_an_address_gets_no_note_of_another_client(world, agency):
    path = "/api/v1" + path_of(agency.site, "approve")
    agency.share()
    agency.post("a", "settings", notify="a@a.example")
    world.add(agency.site, "--tag", "b")
    agency.client.post(path, json={"file": LOST.decode(), "note": "B-SECRET"}, headers=agency.tokens["b"])
    for body in (BLOCKED, LOST):
        agency.site.serve(body)
        world.check()
    ends = {
        each["To"]: "B-SECRET" in each.text for each in world.mail.messages if "RESOLVED" in each["Subject"]
    }
    assert ends == {"a@a.example": False} | dict.fromkeys(B_AND_AGENCY, True)


def test_an_export_carries_the_authors_and_the_owners(world, noted, tmp_path):
    world.add(noted.site, "--tag", "a")
    world.run("archive", "export", tmp_path / "all.jsonl")
    world.run("remove", noted.site.origin, "--purge")
    world.run("archive", "import", tmp_path / "all.jsonl")
    assert_private(noted)
    noted.share()
    assert all(each in noted.seen_by("b") for each in ("B-SECRET-2", "boss@b.example"))


def test_who_leaves_takes_their_addresses_and_leaves_none_in_sight(world, agency):
    world.add(
        agency.site, "--tag", "a", "--tag", "b", "--notify", "boss@b.example", "--notify", "who@b.example"
    )
    agency.post("b", "remove")
    assert world.json("list")[0]["notify"] == ["who@b.example"]  # it was named for both
    assert "b.example" not in agency.seen_by("a")


def test_a_channel_without_tags_cannot_be_named(world, site):
    refusal = world.run("add", site.origin, "--notify", "mail", status=2).stderr
    assert "set `tags = []` under [channels.mail]" in refusal
    assert world.json("list") == []


def test_a_purge_of_a_tag_spares_what_others_share_and_erases_the_client(world, agency, make_site, db_target):
    own = make_site(GOOD)
    world.add(own, "--tag", "b", "--notify", "former@b.example")
    agency.share()
    world.mail.refuse["former@b.example"] = 550
    for each in (own, agency.site):
        each.serve(BLOCKED)
    world.check(2)
    world.add(own, "--notify", "boss@b.example")
    world.run("mute", "--tag", "b", "--for", "1d")
    said = world.run("remove", "--tag", "b", "--purge").stdout
    assert f"Took only the tag and its own recipients off {agency.site.origin}" in said
    assert "Users who now have no site: b." in said and "Channels that now have no site: team-b." in said
    (left,) = world.json("list", "--all")
    assert (left["tags"], left["notify"], left["status"]) == (["a"], [], "site_blocked")
    world.run("archive", "backup", world.folder / "copy.db")
    files = [
        world.folder / "copy.db",
        *([] if POSTGRES else Path(db_target).parent.glob(Path(db_target).name + "*")),
    ]
    stored = b"".join(each.read_bytes() for each in files)
    assert b"boss@b.example" not in stored and b"former@b.example" not in stored
    assert world.json("status")["mutes"] == []


def test_removing_a_tag_does_not_stop_what_others_share(world, agency):
    agency.share()
    world.run("remove", "--tag", "a")
    agency.site.serve(BLOCKED)
    world.check()
    assert told(world) == B_AND_AGENCY


def test_a_list_carries_the_owners(world, noted, tmp_path):
    world.add(noted.site, "--tag", "a")
    world.run("export", "--output", tmp_path / "list.csv")
    world.run("remove", noted.site.origin, "--purge")
    world.run("import", tmp_path / "list.csv")
    assert world.json("list")[0]["notify"] == ["boss@b.example"] and "b.example" not in noted.seen_by("a")
    world.run("import", tmp_path / "list.csv", "--check")


def test_a_row_that_names_a_channel_without_tags_is_bad(world, tmp_path):
    (tmp_path / "list.csv").write_text("site,notify\na.example,\nb.example,mail\n")
    assert "set `tags = []`" in world.run("import", tmp_path / "list.csv", "--no-fetch", status=2).stderr
    assert world.json("list") == []


@pytest.mark.parametrize("silence", ["mute", "approval", "acknowledgement"])
def test_what_one_client_silenced_ends_when_another_joins(world, agency, silence):
    site = agency.site
    if silence == "mute":
        agency.post("b", "/mute", site=site.origin, duration="52w")
    elif silence == "approval":
        agency.client.post(
            "/api/v1" + path_of(site, "approve"), json={"file": BLOCKED.decode()}, headers=agency.tokens["b"]
        )
    site.serve(BLOCKED)
    if silence == "acknowledgement":
        world.check()
        agency.post("b", "/alerts/1/ack")
    agency.share()
    assert "team@a.example" in told(world) and world.status_of(site) == "site_blocked"


def test_the_agency_s_own_mute_stays_when_a_client_joins(world, agency):
    world.run("mute", agency.site.origin, "--for", "1d")
    agency.site.serve(BLOCKED)
    agency.share()
    assert told(world) == []


def test_a_sync_of_one_team_spares_the_only_site_of_another(world, agency, tmp_path):
    agency.share()
    (tmp_path / "list.csv").write_text("site\nother.example\n")
    world.run("import", tmp_path / "list.csv", "--sync-tag", "b", "--no-fetch")
    left = next(each for each in world.json("list") if each["site"] == agency.site.origin)
    assert (left["tags"], left["notify"]) == (["a"], [])


def test_a_purge_finds_addresses_that_were_replaced_or_left_behind(world, agency, make_site):
    world.add(moved := make_site(GOOD), "--tag", "b", "--notify", "stray@b.example")
    assert "named for a tag that the site has lost" in world.add(moved, "--tag", "a").stdout
    world.add(agency.site, "--notify", "new@b.example")
    agency.share()
    said = world.run("remove", "--tag", "b", "--purge").stdout
    assert "Erased from the database: boss@b.example, new@b.example and stray@b.example." in said
    assert [each["notify"] for each in world.json("list")] == [[], []]


def test_a_mute_of_the_only_recipient_s_tag_is_a_mute_of_the_site(world, site):
    world.configure(channels=False)
    world.add(site, "--tag", "a", "--notify", "me@example.com")
    world.add(site, "--tag", "a", "--tag", "b")
    world.check()
    world.run("mute", "--tag", "a", "--for", "1d")
    assert "(muted)" in world.run("list").stdout
    assert "Every site is paused or muted" in world.run("status", status=1).stdout
