"""Kills a daemon at random moments while sites change and receivers fail. The benchmark runs it too."""

import random
import signal
import sqlite3
import time
from collections import defaultdict
from contextlib import closing

from tests.support.sites import OPEN, Page
from tests.support.world import eventually


def restless(site):
    """Every fetch finds a meaning that the site has never had, so every version is a risky change."""
    site.pages["/robots.txt"] = lambda _: Page(
        OPEN + b"Disallow: /%d-%d/\n" % (site.port, len(site.requests))
    )


def crash(world, sites, rounds, seed):
    chance = random.Random(seed)
    world.run("add", *(site.origin for site in sites), "--every", "1s")
    for site in sites:
        restless(site)
    for _ in range(rounds):
        daemon = world.daemon()
        for _ in range(3):
            world.hook.status = chance.choice([200, 200, 500])
            world.mail.data_reply = chance.choice(["250 OK", "250 OK", "451 Try later"])
            time.sleep(chance.uniform(0, 1.2))  # the random moment itself, not a wait for anything
        daemon.stop(signal.SIGKILL)

    world.hook.status, world.mail.data_reply = 200, "250 OK"
    world.run("pause", *(site.origin for site in sites))
    eventually(lambda: not world.json("check")["deliveries"]["waiting"], "the queue to empty")


def audit(world, sites, target):
    """Asserts the promises, and gives the counts."""
    if "://" not in target:
        with closing(sqlite3.connect(target)) as connection:
            assert connection.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
            assert connection.execute("PRAGMA foreign_key_check").fetchall() == []

    ids, order = defaultdict(set), defaultdict(list)
    for request in world.hook.attempts:
        data = request.json["data"]
        if data["site"]:
            ids[data["site"], data["new_version"]].add(request.headers["webhook-id"])
            order[data["site"]] += [data["new_version"]] * (request.status == 200)
    assert {len(each) for each in ids.values()} == {1}

    texts = defaultdict(set)
    for mail in world.mail.messages:
        texts[mail["Message-ID"]].add(mail.text)
    assert {len(each) for each in texts.values()} == {1}
    mailed = "".join(text for (text,) in texts.values())

    changes = 0
    for site in sites:
        risky = [
            each["version"] for each in world.json("history", site.origin) if each["severity"] == "warning"
        ]
        assert list(dict.fromkeys(order[site.origin])) == risky
        assert order[site.origin] == sorted(order[site.origin])
        # Each site blocks sections of its own, so no two changes are folded into one entry.
        for version in risky:
            assert mailed.count(f"watcher diff {site.origin} {version - 1} {version}\n") == 1
        changes += len(risky)
    return {
        "changes": changes,
        "webhook repeats": sum(map(len, order.values())) - changes,
        "mail repeats": len(world.mail.messages) - len(texts),
    }
