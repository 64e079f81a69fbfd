"""Going from A to B leaves the same problems open, whatever happens on the way."""

import random

import pytest
from sqlalchemy import select

from watcher.store import alerts, tables

RULES = ["/admin/", "/cart/", "/search", "/login", "/wp-admin/", "/tmp/", "/cgi-bin/", "/*?sort="]
SITEMAP = "Sitemap: https://example.com/sitemap.xml"
ADDITIONS = [
    *(f"Disallow: {path}" for path in ("/blog/", "/products/", "/p", "/*.js$", "/checkout/", "/old.html")),
    "Sitemap: https://staging.other.example/sitemap.xml",
    "User-agent: GPTBot\nDisallow: /",
    "User-agent: AhrefsBot\nDisallow: /",
    "User-agent: Bingbot\nDisallow: /",
]
DETOURS = [
    (b"User-agent: *\nDisallow: /\n",),
    (b"User-agent: *\nDisallow: /\nAllow: /x\nSitemap: https://example.com/other.xml\n",),
    (b"", 404),
    (b"", 503),
    (b"", 403),
    (b"",),
    (b"<!DOCTYPE html><html><body>Soon</body></html>",),
]
START = [*(f"Disallow: {path}" for path in RULES), SITEMAP]
TIMELINES, STEPS = 12, 12


def file(lines):
    return "\n".join(["User-agent: *", *sorted(lines, key=lambda line: line.startswith("User"))]).encode()


def timeline(rng):
    """Replies that lead from START to some file, an edit at a time, with detours between."""
    edits = [*rng.sample(START, rng.choice([0, 1, 3, 7])), *rng.sample(ADDITIONS, rng.randint(0, 3))]
    rng.shuffle(edits)
    lines, replies = list(START), []
    for edit in edits:
        lines = [line for line in lines if line != edit] if edit in lines else [*lines, edit]
        replies.append((file(lines),))
    while len(replies) < STEPS:
        at, detour = rng.randint(0, len(replies)), rng.choice(DETOURS)
        replies[at:at] = [detour] * rng.randint(1, 2)
    return replies[:STEPS], rng.choice([(file(lines),)] * 5 + DETOURS[:3])


def open_problems(database):
    found = {}
    with database.reading() as connection:
        origins = dict(connection.execute(select(tables.sites.c.id, tables.sites.c.origin)).all())
        for site_id, conditions in alerts.conditions_of(connection, list(origins)).items():
            held = (each for one in conditions for each in one.problems)
            found[origins[site_id]] = sorted((each.key, each.finding.severity) for each in held)
    return found


@pytest.mark.parametrize("seed", range(2))
def test_the_way_does_not_matter(world, database, make_site, tmp_path, seed):
    rng = random.Random(seed)
    world.configure(channels=False)
    cases = [(make_site(file(START)), make_site(file(START)), *timeline(rng)) for _ in range(TIMELINES)]
    (tmp_path / "sites.txt").write_text("\n".join(site.origin for case in cases for site in case[:2]))
    world.run("import", tmp_path / "sites.txt", "--allow-private")
    for step in range(STEPS):
        for _, winding, replies, _ in cases:
            winding.serve(*replies[step])
        world.run(*rng.choice([("pause",), ("mute", "--for", "1h")]), rng.choice(cases)[1].origin)
        world.check()
    world.run("resume", *(winding.origin for _, winding, _, _ in cases))
    for direct, winding, _, end in cases:
        direct.serve(*end)
        winding.serve(*end)
    world.check(11)  # until flapping has settled
    found = open_problems(database)
    assert sum(bool(found.get(direct.origin)) for direct, *_ in cases) >= TIMELINES // 2
    for direct, winding, replies, end in cases:
        assert found.get(winding.origin, []) == found.get(direct.origin, []), (replies, end)
