import json
import random
import zlib
from itertools import count

import pytest
from sqlalchemy import select, update

from tests.archive.transfer.support import A, B, day, history, story, write_folder
from tests.support.apps import find
from tests.support.databases import sqlite_only
from tests.support.world import eventually
from watcher.model.comparison import Severity
from watcher.model.progress import no_progress
from watcher.store import bodies as store
from watcher.store import compaction, past
from watcher.store.bodies import MOST_IN_CHAIN, digest
from watcher.store.tables import bodies, versions

pytestmark = pytest.mark.database

RULES = b"".join(b"Disallow: /%s/\n" % random.Random(n).randbytes(12).hex().encode() for n in range(200))


def stamped(number, rules=RULES):
    """In letters, since other digits would make a repeat, which has no body."""
    build = (b"%d" % number).translate(bytes.maketrans(b"0123456789", b"abcdefghij"))
    return b"# build %s\nUser-agent: *\n" % build + rules


@pytest.fixture
def add(world, tmp_path):
    days, folders = count(1), count()

    def add(site, served):
        files = {f"{site}/{day(next(days)):%F}.txt": body for body in served}
        world.run("archive", "import", write_folder(tmp_path / f"in{next(folders)}", files))

    return add


def rows(database):
    with database.reading() as connection:
        return {row.id: row for row in connection.execute(select(bodies))}


def stored(database, site):
    with database.reading() as connection:
        site_id = find(database, f"https://{site}").id
        return [
            store.read(connection, each.body_id)
            for each in past.version_marks(connection, [site_id])[site_id]
        ]


def longest_chain(database):
    every = rows(database)

    def length(row):
        return 1 + (length(every[row.base_id]) if row.base_id else 0)

    return max(map(length, every.values()))


def as_released(database):
    """Every body whole, as the first release stored it."""
    with database.writing() as connection:
        for body_id, body in list(store.read_each(connection, rows(database))):
            whole = {"deflated": zlib.compress(body), "base_id": None, "depth": None}
            connection.execute(update(bodies).where(bodies.c.id == body_id).values(whole))


def change(database, body, **values):
    with database.writing() as connection:
        connection.execute(update(bodies).where(bodies.c.sha256 == digest(body)).values(values))


def damaged(world):
    return [
        (each["site"][8:], each["version"]) for each in world.json("archive", "verify", status=3)["damage"]
    ]


def test_a_file_with_a_timestamp_costs_little_even_between_error_pages(database, add):
    served = [body for number in range(70) for body in (stamped(number), b"Error " * 30)]
    add("example.com", served)
    assert stored(database, "example.com") == served
    assert longest_chain(database) == MOST_IN_CHAIN
    assert compaction.stored_bytes(database) < 6 * len(zlib.compress(RULES))


def test_checks_store_differences_too(world, site, database):
    site.serve(stamped(0))
    world.add(site)
    site.serve(stamped(1))
    world.check()
    assert (story(world, site.origin), longest_chain(database)) == ([stamped(0), stamped(1)], 2)


def test_large_files_differ_by_little_and_make_shorter_chains(database, add, monkeypatch):
    noise = random.Random(1).randbytes(3_000_000)
    monkeypatch.setattr(store, "MOST_CHAIN_BYTES", 10_000_000)
    served = [b"#" * number + noise for number in range(4)]
    add("example.com", served)
    assert (stored(database, "example.com") == served, longest_chain(database)) == (True, 3)
    assert compaction.stored_bytes(database) < 2.01 * len(noise)


@pytest.mark.parametrize("fault", ["garbage", "cut", "flipped", "circle", "no base"])
def test_damage_stays_with_the_later_versions_of_one_site_and_its_chain(world, database, add, fault):
    add("example.com", map(stamped, range(MOST_IN_CHAIN + 2)))
    add("other.example", [stamped(30), stamped(99)])
    row = next(row for row in rows(database).values() if row.sha256 == digest(stamped(27)))
    faults = {
        "garbage": {"deflated": b"rot"},
        "cut": {"deflated": row.deflated[:-4]},
        "flipped": {"deflated": row.deflated[:12] + bytes([row.deflated[12] ^ 4]) + row.deflated[13:]},
        "circle": {"base_id": row.id},
        "no base": {"base_id": 9999},
    }
    change(database, stamped(27), **faults[fault])
    found = damaged(world)
    assert found[0] == ("example.com", 28) and set(found) <= {("example.com", n) for n in (28, 29, 30)}
    assert "archive verify" in world.run("show", "example.com@28", status=3).stderr
    assert world.run("show", "example.com@31").stdout_bytes == stamped(30)
    assert stored(database, "other.example") == [stamped(30), stamped(99)]


def test_nothing_new_rests_on_a_damaged_body_and_serving_it_again_mends_it(world, database, add):
    add("example.com", [stamped(1), stamped(2)])
    change(database, stamped(1), deflated=b"rot")
    add("example.com", [stamped(3)])
    assert damaged(world) == [("example.com", 1), ("example.com", 2)]
    assert "version 2: the body is stored as a difference" in world.run("archive", "verify", status=3).stdout
    add("example.com", [stamped(1)])
    assert stored(database, "example.com") == list(map(stamped, (1, 2, 3, 1)))


@pytest.mark.parametrize("seed", range(4))
def test_a_purge_leaves_nothing_of_its_site_and_all_of_the_others(world, database, add, seed):
    chance = random.Random(seed)
    served = {f"site{number}.example": [] for number in range(4)}
    for step in range(8):
        site = list(served)[step % 4]
        more = list(map(stamped, chance.sample(range(10), 3)))
        more.append(stamped(100 + step))
        add(site, more)
        served[site] += more
        if step == 5 and seed % 2:
            as_released(database)
    world.run("archive", "compact")
    assert longest_chain(database) > 1
    for site in chance.sample(list(served), 3):
        world.run("remove", site, "--purge")
        del served[site]
        assert {each: stored(database, each) for each in served} == served
        assert len(rows(database)) == len({body for each in served.values() for body in each})


def test_twin_sites_share_their_differences(database, add):
    for site in ("example.com", "www.example.com"):
        add(site, map(stamped, range(5)))
    assert longest_chain(database) == 5


def test_compact_can_be_stopped_and_goes_on_beside_new_versions(world, database, add, monkeypatch):
    add("example.com", map(stamped, range(50)))
    as_released(database)
    monkeypatch.setattr(compaction, "_BATCH_BODIES", 10)

    def interrupt(done, total):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        compaction.convert_bodies(database, interrupt)
    world.run("archive", "verify")
    add("example.com", map(stamped, range(50, 80)))
    before = history(world)
    result = world.json("archive", "compact")
    assert (result["bodies_converted"], result["changes_rated"]) == (38, 0)
    assert result["bytes_after"] < result["bytes_before"] / 5
    assert (stored(database, "example.com"), history(world)) == (list(map(stamped, range(80))), before)
    assert longest_chain(database) == MOST_IN_CHAIN
    assert "No body needed converting" in world.run("archive", "compact").stdout


def test_compact_passes_over_what_is_purged_meanwhile(world, database, add, monkeypatch):
    add("example.com", map(stamped, range(3)))
    as_released(database)
    writing = database.writing

    def purged_first():
        world.run("remove", "example.com", "--purge")
        add("other.example", map(stamped, range(5, 8)))
        return writing()

    monkeypatch.setattr(database, "writing", purged_first)
    assert compaction.convert_bodies(database, no_progress) == (0, 0)
    assert stored(database, "other.example") == list(map(stamped, range(5, 8)))


def test_compact_leaves_damage_as_it_is_and_says_so(world, database, add):
    add("example.com", map(stamped, range(4)))
    as_released(database)
    change(database, stamped(1), deflated=b"rot")
    before = history(world)
    assert "1 damaged body" in world.run("archive", "compact", status=3).stderr
    assert (damaged(world), history(world), longest_chain(database)) == ([("example.com", 2)], before, 2)


@sqlite_only
def test_compact_shrinks_the_file_beside_a_daemon(world, site, database, add):
    noise = b"# " + random.Random(1).randbytes(50_000).hex().encode()
    add("example.com", [stamped(number, noise) for number in range(30)])
    as_released(database)
    world.add(site, "--every", "1s")
    daemon = world.daemon()
    world.run("archive", "compact")
    site.serve(B)
    eventually(lambda: world.told == [("raised", "site_blocked")])
    assert daemon.stop() == 0 and "Traceback" not in daemon.log
    database.close()
    assert database.path.stat().st_size < 600_000
    world.run("archive", "verify")


@pytest.mark.parametrize("left_out", [{"severity"}, {"severity", "summary", "routine"}])
def test_a_change_that_comes_without_a_severity_is_rated(world, add, tmp_path, left_out):
    add("example.com", [A, B, B + b"# a comment\n"])
    world.run("archive", "export", path := tmp_path / "out.jsonl")
    records = map(json.loads, path.read_text().splitlines())
    path.write_text("\n".join(json.dumps({k: each[k] for k in each.keys() - left_out}) for each in records))
    world.run("archive", "import", path, "--db", tmp_path / "new.db")
    assert history(world, "example.com", "--db", tmp_path / "new.db") == history(world)


@pytest.mark.parametrize("lost", [{}, {"summary": None}])
def test_compact_rates_what_an_earlier_release_took_for_cosmetic(world, database, add, lost):
    add("example.com", [A, B, B + b"# a comment\n"])
    right = history(world)
    assert right[1]["severity"] == "critical"
    with database.writing() as connection:
        connection.execute(update(versions).values(severity=Severity.NONE, **lost))
    assert "Rated 1 change " in world.run("archive", "compact").stdout
    assert history(world) == right
