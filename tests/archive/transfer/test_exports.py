"""Out of one database and into another."""

import gzip
import json
import subprocess
import sys
from contextlib import ExitStack
from types import SimpleNamespace

import pytest

from tests.archive.transfer.support import A, B, C, day, history, import_warc, reply, story
from tests.support.databases import new_database, postgres_only

ODD = b"\xff\xfe\x00User-agent: *\r\n\x80"


@pytest.fixture
def elsewhere(tmp_path):
    """Always SQLite, so with a PostgreSQL server every move here crosses between the two."""
    return "--db", tmp_path / "elsewhere.db"


@pytest.fixture(scope="module")
def kept(tmp_path_factory):
    with ExitStack() as stack:
        yield SimpleNamespace(stack=stack, folder=tmp_path_factory.mktemp("kept"), site=None)


@pytest.fixture
def lived(world, site, db_target, kept, tmp_path, monkeypatch):
    """The long history is made for the first test, and each test gets a copy."""
    if not kept.site:
        kept.site, kept.now = live(world, site), world.clock.now
        kept.database = kept.stack.enter_context(new_database(kept.folder, db_target))
    world.clock.now = kept.now
    with new_database(tmp_path, kept.database) as copy:
        monkeypatch.setenv("WATCHER_DB", copy)
        yield kept.site


def live(world, site):
    """A site with changes, an outage, a 404, a long gap, and imports that put its numbers out of order."""
    world.add(site, "--tag", "shop", "--every", "10m", "--key-url", "/cart")
    for served in [(A,), (b"", 503), (A,), (ODD,), (b"", 404), ("é\u2028".encode(),), (b"",), (A,)]:
        site.serve(*served)
        world.check(2)
    world.check(minutes=100_000)
    url = f"{site.origin}/robots.txt"
    import_warc(world, reply(day(1), C, url=url), reply(day(2), C, url=url), reply(day(3), B, url=url))
    return site


@pytest.fixture
def lines(world, tmp_path):
    import_warc(world, reply(day(1), A), reply(day(2), B), reply(day(3), C))
    world.run("archive", "export", tmp_path / "out.jsonl")
    return (tmp_path / "out.jsonl").read_bytes().splitlines(keepends=True)


@pytest.mark.parametrize("name", ["out.jsonl", "out.jsonl.gz", "out.warc.gz", "out.warc"])
def test_an_empty_database_gets_the_same_history_and_bytes(world, lived, elsewhere, tmp_path, name):
    before = history(world, lived.origin)
    assert {"ok", "missing", "unreachable", "unobserved"} == {each["outcome"] for each in before}
    world.run("archive", "export", tmp_path / name)
    world.run("archive", "import", tmp_path / name, *elsewhere)
    assert history(world, lived.origin, *elsewhere) == before
    assert story(world, lived.origin, *elsewhere) == story(world, lived.origin)
    for database in (elsewhere, ()):
        again = world.json("archive", "import", tmp_path / name, *database)
        assert (again["captures_added"], again["left_out"]) == (0, [])
        assert history(world, lived.origin, *database) == before
        world.run("archive", "verify", *database)


@pytest.mark.database
def test_an_export_of_an_import_is_the_same_file(world, lived, elsewhere, tmp_path):
    world.run("archive", "export", tmp_path / "1.jsonl")
    world.run("archive", "import", tmp_path / "1.jsonl", "--trust-addresses", *elsewhere)
    world.run("archive", "export", tmp_path / "2.jsonl", *elsewhere)
    assert (tmp_path / "1.jsonl").read_text() == (tmp_path / "2.jsonl").read_text()


def test_warcio_passes_our_warc(world, lived, tmp_path):
    world.run("archive", "export", tmp_path / "out.warc.gz")
    command = [sys.executable, "-m", "warcio.cli", "check", "-v", tmp_path / "out.warc.gz"]
    checked = subprocess.run(command, capture_output=True, text=True, check=True)
    assert checked.stdout.count("digest pass") >= 8
    assert "fail" not in checked.stdout + checked.stderr


@pytest.mark.parametrize(
    "server", [False, pytest.param(True, marks=postgres_only)], ids=["any", "postgresql"]
)
def test_a_move_from_sqlite_keeps_the_watchlist_and_misses_no_change(
    world, make_site, elsewhere, tmp_path, db_target, server
):
    assert db_target.startswith("postgresql") or not server
    changing, steady, paused, fresh, removed = (make_site() for _ in range(5))
    world.run("add", changing.origin, steady.origin, paused.origin, removed.origin, "--tag", "a", *elsewhere)
    world.run("add", fresh.origin, "--no-fetch", "--every", "1h", "--expect", "any", *elsewhere)
    world.run("pause", paused.origin, *elsewhere)
    world.run("remove", removed.origin, *elsewhere)
    world.run("archive", "export", tmp_path / "move.jsonl.gz", *elsewhere)
    changing.serve(C)
    world.run("archive", "import", tmp_path / "move.jsonl.gz", "--trust-addresses")

    def watchlist(*database):
        return [
            each | dict.fromkeys(["next_check_at", "verdict", "not_checked"])
            for each in world.json("list", *database)
        ]

    unjudged = [each | {"status": each["status"].replace("ok", "pending")} for each in watchlist(*elsewhere)]
    assert watchlist() == unjudged
    assert story(world, removed.origin) == [A]
    world.check()
    assert world.told == [("raised", "sitemap_removed")]
    assert [(each["version"], each["checks"]) for each in history(world, steady.origin)] == [(1, 2)]


def test_a_newer_capture_that_comes_with_a_move_hides_no_change(world, site, elsewhere, tmp_path):
    world.run("add", site.origin, *elsewhere)
    world.run("archive", "export", tmp_path / "move.jsonl", *elsewhere)
    world.clock.advance(hours=1)
    site.serve(C)
    (tmp_path / "new.warc.gz").write_bytes(reply(world.clock.now, C, url=f"{site.origin}/robots.txt"))
    world.run("archive", "import", tmp_path / "move.jsonl", tmp_path / "new.warc.gz", "--trust-addresses")
    world.check()
    assert world.told == [("raised", "sitemap_removed")]


def test_a_file_does_not_open_the_address_guard_unasked(world, site, elsewhere, tmp_path):
    world.run("add", site.origin, *elsewhere)
    world.run("archive", "export", tmp_path / "theirs.jsonl", *elsewhere)
    site.requests.clear()
    assert "--trust-addresses" in world.run("archive", "import", tmp_path / "theirs.jsonl").stderr
    world.check()
    assert site.requests == []
    world.run("archive", "import", tmp_path / "theirs.jsonl", "--trust-addresses")
    world.check()
    assert len(site.requests) == 1


def test_history_only_watches_nothing_and_a_known_site_keeps_its_settings(world, site, elsewhere, tmp_path):
    world.run("add", site.origin, "--tag", "theirs", *elsewhere)
    world.run("archive", "export", tmp_path / "theirs.jsonl", *elsewhere)
    world.run("archive", "import", tmp_path / "theirs.jsonl", "--history-only")
    assert (world.json("list"), story(world, site.origin)) == ([], [A])
    world.add(site, "--tag", "mine")
    world.run("archive", "import", tmp_path / "theirs.jsonl")
    assert world.json("list")[0]["tags"] == ["mine"]


def test_a_later_export_carries_on_from_an_earlier_one(world, site, elsewhere, tmp_path):
    world.add(site)
    for body in (A, A, B):
        site.serve(body)
        world.check(2)
        world.run("archive", "export", tmp_path / "out.jsonl")
        world.run("archive", "import", tmp_path / "out.jsonl", "--history-only", *elsewhere)
        assert history(world, site.origin, *elsewhere) == history(world, site.origin)


def test_two_monitors_of_one_site_merge_once(world, site, elsewhere, tmp_path):
    world.add(site)
    world.clock.advance(minutes=1)
    world.run("add", site.origin, *elsewhere)
    for theirs in (A, B, B, A, A):
        site.serve(A)
        world.check(minutes=7)
        site.serve(theirs)
        world.clock.advance(minutes=7)
        world.run("check", *elsewhere)
    site.serve(A)
    world.check()
    world.run("archive", "export", tmp_path / "theirs.jsonl", *elsewhere)
    world.run("archive", "import", tmp_path / "theirs.jsonl")
    merged = history(world, site.origin)
    assert B in story(world, site.origin)
    assert world.json("archive", "import", tmp_path / "theirs.jsonl")["captures_added"] == 0
    assert history(world, site.origin) == merged
    world.run("archive", "verify")


def test_export_chooses_by_site_and_tag(world, lived, tmp_path):
    import_warc(world, reply(day(1), A))
    for options, sites in [(("--tag", "shop"), 1), (("--site", "example.com"), 1), ((), 2)]:
        assert world.json("archive", "export", tmp_path / "out.jsonl", *options)["sites"] == sites


def test_export_refuses_an_unknown_format_and_to_replace_a_file_with_nothing(world, tmp_path):
    assert ".jsonl.gz" in world.run("archive", "export", tmp_path / "out.csv", status=2).stderr
    (tmp_path / "out.jsonl").write_text("years")
    world.run("archive", "export", tmp_path / "out.jsonl", status=2)
    assert (tmp_path / "out.jsonl").read_text() == "years"


def edited(line, **fields):
    return json.dumps(json.loads(line) | fields).encode() + b"\n"


@pytest.mark.parametrize(
    ("spoil", "message", "kept"),
    [
        (lambda ls: ls[:6], "line 7 is missing", [A, B]),
        (lambda ls: [*ls[:6], ls[6][:50]], "line 7 is not valid JSON", [A, B]),
        (
            lambda ls: [*ls[:4], edited(ls[4], body="x"), *ls[5:]],
            "line 5 has a body that does not match",
            [A],
        ),
        (lambda ls: [*ls[:4], *ls[6:]], "line 7 says that 7 records", [A, C]),
        (lambda ls: [*ls[:4], *ls[5:]], "line 5 is a span of version 2", [A]),
        (lambda ls: [*ls[:5], *ls[6:]], "line 6 follows a version that has no span", [A]),
        (lambda ls: [*ls[:4], b"[" * 100_000], "line 5 is not valid JSON", [A]),
        (lambda ls: [*ls[:4], b"x" * 17_000_000], "line 5 is longer than the limit of 16 MiB", [A]),
        (lambda ls: [*ls[:4], b"\n" * 5000], "line 1,005 is past the limit", [A]),
    ],
)
def test_a_spoilt_export_names_the_line_and_a_sound_one_finishes_the_job(
    world, lines, elsewhere, tmp_path, spoil, message, kept
):
    (tmp_path / "bad.jsonl").write_bytes(b"".join(spoil(lines)))
    assert message in world.run("archive", "import", tmp_path / "bad.jsonl", *elsewhere, status=2).stderr
    assert story(world, "example.com", *elsewhere) == kept
    world.run("archive", "verify", *elsewhere)
    world.run("archive", "import", tmp_path / "out.jsonl", *elsewhere)
    assert history(world, "example.com", *elsewhere) == history(world)


@pytest.mark.parametrize(
    "value", [None, -1, 10**30, "\0\ud800", [["\0"]], "9999-12-31T23:59:59-12:00"], ids=ascii
)
@pytest.mark.database
def test_no_value_in_any_field_crashes_the_import(world, lines, tmp_path, value):
    for index in range(4):
        for number, field in enumerate(json.loads(lines[index])):
            spoilt = b"".join([*lines[:index], edited(lines[index], **{field: value}), *lines[index + 1 :]])
            (tmp_path / "bad.jsonl").write_bytes(
                spoilt.replace(b"//example", b"//%d-%d.example" % (index, number))
            )
            result = world.cli("archive", "import", tmp_path / "bad.jsonl")
            assert result.status in (0, 2), (field, result.stderr)
    world.run("archive", "verify")


@pytest.mark.parametrize(
    "resave",
    [
        lambda data: b"\xef\xbb\xbf" + data.replace(b"\n", b"\r\n"),
        lambda data: data.decode().encode("utf-16"),
        lambda data: data.replace(b"\n", b"\n\n").rstrip(),
        lambda data: data + data,
        lambda data: data.replace(b'"checks":1', b'"checks":1.0'),
        gzip.compress,
    ],
)
def test_an_export_reads_however_it_was_saved(world, lines, elsewhere, tmp_path, resave):
    (tmp_path / "saved.txt").write_bytes(resave(b"".join(lines)))
    world.run("archive", "import", tmp_path / "saved.txt", *elsewhere)
    assert history(world, "example.com", *elsewhere) == history(world)


def test_a_newer_format_a_cut_gzip_and_a_strange_file_are_told_apart(world, lines, tmp_path):
    for data, message in [
        (edited(lines[0], format_version=2), "upgrade watcher"),
        (gzip.compress(b"".join(lines))[:-30], "is cut off"),
        (A, "neither WARC nor an export"),
        (b"", "neither WARC nor an export"),
    ]:
        (tmp_path / "bad").write_bytes(data)
        assert message in world.run("archive", "import", tmp_path / "bad", status=2).stderr
