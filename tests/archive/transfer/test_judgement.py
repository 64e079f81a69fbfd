"""What is wrong with a site, and what was approved, is the same after a move."""

import json

import pytest

from tests.support.sites import GOOD

CHECKOUT = GOOD + b"Disallow: /checkout/\n"
BLOG = CHECKOUT + b"Disallow: /blog/\n"
PRODUCTS = BLOG + b"Disallow: /products/\n"
BLOCKED = b"User-agent: *\nDisallow: /\n"


@pytest.fixture
def move(world, tmp_path, monkeypatch):
    """From then on, the world's database is a new one that has imported the old one's export."""

    def to_new_database(prepare=lambda: None):
        world.run("archive", "export", tmp_path / "all.jsonl")
        monkeypatch.setenv("WATCHER_DB", str(tmp_path / "moved.db"))
        prepare()
        for _ in range(2):
            world.run("archive", "import", tmp_path / "all.jsonl", "--trust-addresses")

    return to_new_database


def serve(world, site, *bodies):
    for body in bodies:
        site.serve(body)
        world.check()


@pytest.fixture
def site(world, make_site):
    """Version 2 is routine, 3 is approved, and 4 does harm."""
    made = make_site(GOOD)
    world.add(made, "--routine", "/events/*", "--key-url", "/docs/*")
    serve(world, made, CHECKOUT, BLOG)
    world.run("approve", made.origin, "--note", "The blog has moved")
    serve(world, made, PRODUCTS)
    return made


def open_examples(world):
    return [each["findings"][0]["examples"] for each in world.json("alerts", "--open")]


def test_harm_stays_open_and_approvals_stand(world, site, move, tmp_path):
    (tmp_path / "new.txt").write_bytes(BLOCKED + b"# \xff\n")
    world.run("approve", site.origin, "--file", tmp_path / "new.txt")
    history = world.json("history", site.origin)
    assert [(each["routine"], len(each["approvals"])) for each in history] == [
        (False, 0),
        (True, 0),
        (False, 1),
        (False, 1),
    ]
    move()
    assert world.json("history", site.origin) == history
    assert world.json("list")[0]["status"] == "pending"
    world.check()
    assert open_examples(world) == [["/products/"]]
    serve(world, site, BLOCKED)
    assert open_examples(world) == []


def test_versions_that_get_other_numbers_are_still_the_good_ones(world, site, move, tmp_path):
    (tmp_path / "old").mkdir()
    (tmp_path / "old" / "2020-01-01.txt").write_bytes(BLOCKED)
    move(lambda: world.run("archive", "import", tmp_path / "old", "--site", site.origin))
    world.check()
    assert open_examples(world) == [["/products/"]]
    assert [each["version"] for each in world.json("history", site.origin) if each["approvals"]] == [4]


def test_an_approved_block_and_the_options_move_too(world, site, move):
    serve(world, site, BLOCKED)
    world.run("approve", site.origin)
    world.add(site, "--strict")
    move()
    world.check()
    (listed,) = world.json("list")
    assert (listed["status"], listed["strict"], listed["routine"]) == ("ok", True, ["/events/*"])


def test_a_backup_holds_them(world, site, tmp_path):
    world.run("archive", "backup", tmp_path / "copy.db")
    history = world.json("history", site.origin)
    assert world.json("history", site.origin, "--db", tmp_path / "copy.db") == history


def test_imported_changes_are_rated_with_the_sites_options(world, site, tmp_path):
    (tmp_path / "old").mkdir()
    for year, body in enumerate([GOOD, GOOD + b"Disallow: /events/\n", BLOG], 2020):
        (tmp_path / "old" / f"{year}-01-01.txt").write_bytes(body)
    world.run("archive", "import", tmp_path / "old", "--site", site.origin)
    imported = [each for each in world.json("history", site.origin) if each["version"]][1:3]
    assert [(each["severity"], each["routine"]) for each in imported] == [
        ("info", True),
        ("warning", False),
    ]


def test_one_change_is_rated_for_each_site_by_its_own_stance(world, tmp_path):
    for name, stance in (("a.example", "block"), ("b.example", "allow")):
        world.run("add", name, "--ai", stance, "--no-fetch")
        (tmp_path / "old" / name).mkdir(parents=True)
        for year, body in enumerate([b"", b"User-agent: OAI-SearchBot\nDisallow: /\n"], 2020):
            (tmp_path / "old" / name / f"{year}-01-01.txt").write_bytes(body)
    world.run("archive", "import", tmp_path / "old")
    rated = [world.json("history", name)[1]["severity"] for name in ("a.example", "b.example")]
    assert rated == ["info", "warning"]


@pytest.mark.parametrize("field", [{"note": "x" * 501}, {"version": 0}, {"approved_at": "soon"}])
def test_a_bad_approval_is_refused_by_its_line(world, site, tmp_path, field):
    world.run("archive", "export", path := tmp_path / "all.jsonl")
    records = [json.loads(line) for line in path.read_text().splitlines()]
    records[2] |= field
    path.write_text("\n".join(map(json.dumps, records)))
    error = world.run("archive", "import", path, status=2).stderr
    assert "line 3" in error and f"`{next(iter(field))}`" in error
