"""A file with a timestamp costs little, and each of its versions reads like any other."""

import hashlib

import pytest
from sqlalchemy import func, select, text, update

from tests.archive.transfer.support import story, write_folder
from tests.support.apps import find
from tests.support.sites import GOOD
from watcher.store import history, repeats, schedule
from watcher.store.tables import bodies, versions

pytestmark = pytest.mark.database


def dated(minute, rules=GOOD):
    return b"# generated 2027-01-05 09:%02d\n" % minute + rules


def count_bodies(database):
    with database.reading() as connection:
        return connection.scalar(select(func.count()).select_from(bodies))


def spoil(database, number):
    with database.writing() as connection:
        connection.execute(update(versions).where(versions.c.number == number).values(difference=b"rot"))


@pytest.fixture
def site(world, make_site):
    world.add(site := make_site(dated(0)))
    for minute in (1, 2, 3):
        site.serve(dated(minute), headers={"X-Minute": str(minute)})
        world.check()
    return site


def test_every_version_keeps_its_bytes_address_and_headers(world, site, database):
    served = list(map(dated, range(4)))
    assert (story(world, site.origin), count_bodies(database), world.told) == (served, 1, [])
    spans = world.json("history", site.origin)
    assert {each["sha256"] for each in spans} == {hashlib.sha256(each).hexdigest() for each in served}
    with database.reading() as connection:
        third = history.numbered(connection, find(database, site.origin).id, [3])[3]
    assert (third.url, dict(third.headers)["x-minute"]) == (f"{site.origin}/robots.txt", "2")


def test_the_same_bytes_are_no_version_and_the_first_bytes_are(world, site):
    world.check()
    site.serve(dated(0))
    world.check()
    assert story(world, site.origin) == list(map(dated, (0, 1, 2, 3, 0)))


def test_a_block_after_a_repeat_is_told(world, site):
    site.serve(dated(4, GOOD + b"Disallow: /\n"))
    world.check()
    assert world.told == [("raised", "site_blocked")]


def test_digits_in_a_rule_make_no_repeat(world, site, database):
    for number in (1, 2):
        site.serve(dated(3, GOOD + b"Allow: /open%d/ # since 2027\n" % number))
        world.check()
    assert count_bodies(database) == 3


def test_a_site_that_redirects_still_follows_its_target(world, site, make_site, database):
    (other := make_site(GOOD)).serve(status=301, headers={"Location": f"{site.origin}/robots.txt"})
    world.add(other)
    site.serve(dated(4))
    world.check()
    with database.reading() as connection:
        assert history.extent(connection, find(database, other.origin).id)[0] == 2
        assert history.redirecting(connection, [other.origin]) == [(other.origin, site.origin)]
        assert list(history.followers(connection, [site.origin]).values()) == [site.origin]
        assert len(history.redirect_targets(connection, [find(database, other.origin).id])) == 1


def test_few_rest_on_one_body(world, site, database, monkeypatch):
    monkeypatch.setattr(repeats, "MOST_REPEATS", 3)
    for minute in range(4, 9):
        site.serve(dated(minute))
        world.check()
    assert (story(world, site.origin), count_bodies(database)) == (list(map(dated, range(9))), 3)


def test_an_export_is_imported_whole_and_only_once(world, site, database, tmp_path):
    world.run("archive", "export", tmp_path / "out.jsonl")
    world.run("archive", "import", tmp_path / "out.jsonl")
    assert story(world, site.origin) == list(map(dated, range(4)))
    world.run("remove", site.origin, "--purge")
    world.run("archive", "import", tmp_path / "out.jsonl")
    assert (story(world, site.origin), count_bodies(database)) == (list(map(dated, range(4))), 1)


def test_damage_to_one_is_found_and_reaches_no_other(world, site, database):
    spoil(database, 2)
    assert [each["version"] for each in world.json("archive", "verify", status=3)["damage"]] == [2]
    assert world.run("show", f"{site.origin}@3").stdout_bytes == dated(2)


def test_verify_tells_all_damage_when_the_headers_of_the_base_cannot_be_read(world, site, database):
    with database.writing() as connection:
        connection.execute(text("UPDATE versions SET headers = '[' WHERE number = 1"))
        connection.execute(update(bodies).values(deflated=b"rot"))
    damage = world.json("archive", "verify", status=3)["damage"]
    assert damage[0]["problem"] == "a record in versions.headers cannot be read"
    assert [each["version"] for each in damage[1:]] == [1, 2, 3, 4]


def test_a_damaged_live_one_shows_and_is_mended_by_the_next_check(world, site, database):
    spoil(database, 4)
    world.run("archive", "verify", status=3)
    assert f"version 4 of {site.origin} is damaged" in world.run("status", status=1).stdout
    world.check()
    world.run("archive", "verify")
    assert (story(world, site.origin), world.told) == (list(map(dated, range(4))), [])


def test_the_base_is_still_mended_after_damage_to_a_repeat(world, site, make_site, database):
    world.add(other := make_site(dated(0)))
    spoil(database, 4)
    world.run("archive", "verify", status=3)
    world.check()
    with database.writing() as connection:
        connection.execute(update(bodies).where(bodies.c.base_id.is_(None)).values(deflated=b"rot"))
    world.run("archive", "verify", status=3)
    world.check(2, minutes=24 * 60)
    assert world.run("show", other.origin).stdout_bytes == dated(0)


def test_the_smallest_files_repeat_too(world, database, tmp_path):
    served = [b"#1", b"#2", b"#3"]
    files = {f"example.com/2024-01-0{day}.txt": body for day, body in enumerate(served, 1)}
    world.run("archive", "import", write_folder(tmp_path / "in", files))
    assert (story(world), count_bodies(database)) == (served, 1)


def test_an_older_capture_gets_no_address_from_a_later_check(world, make_site, database, tmp_path):
    site = make_site(dated(2))
    for day in (2, 1):
        folder = write_folder(tmp_path / str(day), {f"2024-01-0{day}.txt": dated(day)})
        world.run("archive", "import", folder, "--site", site.origin)
    world.add(site)
    with database.reading() as connection:
        found = history.numbered(connection, find(database, site.origin).id, [1, 2])
    assert (found[1].url, found[2].url) == (f"{site.origin}/robots.txt", None)


def test_sites_with_the_same_repeat_are_siblings(world, site, make_site, database, clock):
    world.add(other := make_site(dated(0)))
    other.serve(dated(3))
    world.check()
    clock.advance(minutes=1)
    with database.reading() as connection:
        version_id = schedule.as_it_stands(connection, find(database, site.origin).id).version_id
        found = schedule.siblings(connection, [version_id], [], clock(), 100)
    assert find(database, other.origin).id in found
