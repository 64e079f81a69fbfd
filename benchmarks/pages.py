"""What the overview and a site's page cost with a large database, as ratios to their cost with a small one.

    python -m benchmarks.pages [--quick]

It also compares the overview of users who have tags with that of an admin, in the large database.
The time is the CPU time of whole requests, handed straight to the application. Every site has a tag, a
version and a check that is overdue; one in a hundred has an open condition and a change.
"""

import asyncio
import statistics
import sys
import tempfile
import time
from contextlib import ExitStack, closing
from datetime import timedelta
from pathlib import Path

import httpx
from sqlalchemy import insert, update

from watcher.app.application import App
from watcher.judge.judge import Judgement
from watcher.model.comparison import Finding, Severity
from watcher.model.fetched import Outcome
from watcher.model.history import Span, Version
from watcher.model.problems import Problem, ProblemKey
from watcher.model.sites import Site
from watcher.monitor.record import AlertSubject, record
from watcher.settings.values import Settings
from watcher.store import bodies, history, sites, tables
from watcher.store.columns import chunks
from watcher.store.database import Database
from watcher.times import utc_now
from watcher.web.address import Address
from watcher.web.app import create_app
from watcher.web.context import Context

TARGET = 3
SCOPED_TARGET = 2
SMALL = 100
ROUNDS = 25

NOW = utc_now()
BODY = b"User-agent: *\nDisallow: /admin/\nDisallow: /cart\nSitemap: https://example.com/sitemap.xml\n"
BLOCK = Finding("site_blocked", Severity.CRITICAL, "Googlebot can no longer crawl the site")


def tags_of(n):
    return (f"client-{n % 20}", *["small"] * (n % 5000 == 50), *["half"] * (n % 4 > 1))


def fill(database, site_count, version_count):
    hour_ago = NOW - timedelta(hours=1)
    with database.writing() as connection:
        new = (
            Site(0, f"https://s{n}.example", tags=tags_of(n), next_check_at=hour_ago)
            for n in range(site_count)
        )
        first, *rest = created = sites.create(connection, list(new))
        checked = {"needs_baseline": False, "judged_by": "1", "last_checked_at": hour_ago}
        connection.execute(update(tables.sites).values(checked))
        baseline = {"number": 1, "first_seen": NOW - timedelta(days=9), "outcome": "ok", "truncated": False}
        baseline |= {
            "body_id": bodies.put(connection, {0: (BODY, 1)})[0],
            "severity": Severity.NONE,
            "source": "watcher",
        }
        for chunk in chunks(rest):
            connection.execute(insert(tables.versions), [baseline | {"site_id": site.id} for site in chunk])
        for site in created[50::100]:
            add_change(connection, site, hour_ago, 0)
            judgement = Judgement([Problem(ProblemKey("site_blocked", "Googlebot"), BLOCK)])
            record(connection, AlertSubject(site.id, site.origin), [], judgement, hour_ago)
        for n in range(version_count):
            add_change(connection, first, NOW - timedelta(hours=version_count - n), n)


def add_change(connection, site, at, n):
    body = BODY + f"Disallow: /{n}/\n".encode()
    version = Version(0, at, Outcome.OK, body, severity=Severity.WARNING, summary=f"/{n}/ is blocked")
    version_id, _ = history.add_version(connection, site.id, version)
    history.add_span(connection, site.id, version_id, Span(at, at, "ok", 1, 7200))


async def cost(clients, path):
    """The median for each database. They take turns, so that a busy machine weighs on both alike."""
    seconds = [[] for _ in clients]
    for _ in range(ROUNDS):
        for client, taken in zip(clients, seconds, strict=True):
            start = time.process_time()
            (await client.get(path)).raise_for_status()
            taken.append(time.process_time() - start)
    return map(statistics.median, seconds)


def client_of(database, token=None):
    app = create_app(Context(App(database, Settings, lambda: NOW), Settings(), Address("127.0.0.1", 80)))
    headers = {"Authorization": f"Bearer {token}"} if token else {}
    return httpx.AsyncClient(transport=httpx.ASGITransport(app), base_url="http://127.0.0.1", headers=headers)


def main():
    site_count, version_count = (10_000, 500) if "--quick" in sys.argv else (100_000, 5_000)
    print(f"{site_count:,} sites, one with {version_count:,} versions, against {SMALL} and {SMALL}")
    with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
        clients = []
        for name, size in (("small", (SMALL, SMALL)), ("large", (site_count, version_count))):
            database = stack.enter_context(closing(Database.open(str(Path(folder, f"{name}.db")))))
            fill(database, *size)
            clients.append(client_of(database))
        for name, path, target in (
            ("overview", "/", TARGET),
            ("site page", "/sites/s0.example", TARGET),
            ("overview, one tag in 20", "/?tag=client-10", None),
            ("overview, a search", "/?q=s7", None),
        ):
            small, large = asyncio.run(cost(clients, path))
            goal = f"target: at most {target}" if target else "no target"
            print(
                f"{name:24} {large / small:5.2f}x  ({1000 * large:.1f} against {1000 * small:.1f} ms; {goal})"
            )
        compare_scopes(database, site_count)


def compare_scopes(database, site_count):
    """Last, since from the first user on every request needs a token."""
    users = App(database, Settings, lambda: NOW).users
    admin = client_of(database, users.add("admin", "admin").token)
    for tags, sites_seen in (
        (["small"], site_count // 5000),
        (["client-10"], site_count // 20),
        (["client-10", "client-11", "client-12"], 3 * site_count // 20),
        (["half"], site_count // 2),
    ):
        viewer = client_of(database, users.add(f"viewer-{sites_seen}", "viewer", tags).token)
        whole, scoped = asyncio.run(cost([admin, viewer], "/"))
        print(
            f"{f'a viewer of {sites_seen:,}':24} {scoped / whole:5.2f}x  ({1000 * scoped:.1f} against "
            f"an admin's {1000 * whole:.1f} ms; target: at most {SCOPED_TARGET})"
        )


if __name__ == "__main__":
    main()
