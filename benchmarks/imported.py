"""What the pages cost when the sites are imported history.

    [WATCHER_TEST_DATA=FOLDER] python -m benchmarks.imported [--quick]

The overview of many sites is compared with that of a few. With the public data, the pages of a real
git-scraped archive are compared with parsing each of its files once. Times are CPU times of whole requests.
"""

import asyncio
import os
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, closing
from pathlib import Path

from sqlalchemy import insert, literal, select, update

from benchmarks.pages import SMALL, TARGET, client_of, cost, fill
from watcher.model.sites import State
from watcher.robots.parser import parse
from watcher.store import past, tables
from watcher.store.database import Database

MARKERS = ["--unreachable-if", "Request failed", "--missing-if", "Got an HTML response"]
PAGES = ("/ai", "/ai?agent=GPTBot", "/ai?at=2023-06-01", "/", "/sites/arlingtoncountyva.gov")


def as_imported(database):
    """Gives every site a capture, and takes away what only a check leaves."""
    versions, spans, sites = tables.versions, tables.spans, tables.sites
    seen = versions.c.first_seen
    captures = select(
        versions.c.site_id, versions.c.id, versions.c.outcome, seen, seen, literal(1), literal(0)
    )
    columns = ["site_id", "version_id", "outcome", "first_seen", "last_seen", "checks", "grace_seconds"]
    own = select(spans.c.id).where(spans.c.site_id == sites.c.id).limit(1).scalar_subquery()
    unchecked = dict.fromkeys(("last_checked_at", "next_check_at", "condition"))
    with database.writing() as connection:
        connection.execute(insert(spans).from_select(columns, captures.where(versions.c.number == 1)))
        connection.execute(update(sites).values(state=State.REMOVED.value, span_id=own, **unchecked))


def many_sites(folder, count):
    with ExitStack() as stack:
        clients = []
        for size in (SMALL, count):
            database = stack.enter_context(closing(Database.open(str(folder / f"{size}.db"))))
            fill(database, size, 1)
            as_imported(database)
            clients.append(client_of(database))
        small, large = asyncio.run(cost(clients, "/"))
        print(
            f"overview of {count:,} imported sites: {large / small:.2f}x that of {SMALL} "
            f"({1000 * large:.1f} against {1000 * small:.1f} ms; target: at most {TARGET})"
        )
        print(f"AI access of {count:,} imported sites: {once(clients[1], '/ai'):.2f} s")


def once(client, path):
    start = time.process_time()
    asyncio.run(client.get(path)).raise_for_status()
    return time.process_time() - start


def real_archive(folder, bundle):
    target = str(folder / "real.db")
    command = ["--db", target, "archive", "import", bundle, "--path", "data/{site}", *MARKERS]
    subprocess.run([sys.executable, "-m", "watcher", *command], check=True, capture_output=True)
    with closing(Database.open(target)) as database:
        start = time.process_time()
        with database.reading() as connection:
            for _, body in past.read_bodies(connection, connection.scalars(select(tables.bodies.c.id)).all()):
                parse(body)
        parsing = time.process_time() - start
        print(f"parsing each file of the real archive once: {parsing:.1f} s")
        client = client_of(database)
        for path in PAGES:
            first, again = once(client, path), once(client, path)
            print(
                f"{path:32} {first / parsing:5.2f}x that  ({first:.2f} s, and {again:.2f} s when asked again)"
            )


def main():
    with tempfile.TemporaryDirectory() as folder:
        many_sites(Path(folder), 10_000 if "--quick" in sys.argv else 100_000)
        if (data := os.environ.get("WATCHER_TEST_DATA")) and "--quick" not in sys.argv:
            real_archive(Path(folder), Path(data, "data", "scraped.bundle"))


if __name__ == "__main__":
    main()
