"""The CPU time of every command, page and route, at a small size and at 100 times that.

    [WATCHER_TEST_DATA=FOLDER] python -m benchmarks.sweep [--quick] [TEXT]

With TEXT, only the rows that hold it. Each row runs in this process on a fresh copy of the database, so
starting Python is left out, and nothing is remembered of the files. A tenth of the sites have changed or
failed, and one has a long history.
"""

import asyncio
import gc
import json
import os
import random
import re
import resource
import shlex
import shutil
import sys
import time
from contextlib import chdir, closing, redirect_stderr, redirect_stdout
from datetime import timedelta
from pathlib import Path
from typing import NamedTuple

import httpx

from benchmarks import farm
from benchmarks.bench import QUICK, bench
from watcher.__main__ import collect_less
from watcher.app.application import App
from watcher.archive.cells import cell_finder
from watcher.cli import main as cli
from watcher.model.checks import PassRequest
from watcher.model.comparison import Severity
from watcher.model.fetched import Outcome
from watcher.model.history import Span, Version
from watcher.settings.load import load
from watcher.store import history
from watcher.store.database import Database
from watcher.times import utc_now
from watcher.web.address import Address
from watcher.web.app import API, PAGES, create_app
from watcher.web.context import Context
from watcher.web.links import site_key


class Size(NamedTuple):
    sites: int
    versions: int  # of one site, an hour apart
    rules: int
    urls: int


SMALL = Size(sites=20, versions=50, rules=50, urls=500)
FACTOR = 3 if QUICK else 100
NOW = utc_now()

# {site} has the long history and the open alert {alert_id}. {tag} is on half of the sites.
COMMANDS = """
    demo | init --print | completion fish | crawlers | status | list | list --problems | list --json
    add {new} | remove --tag {tag} | remove {site} --purge | pause --tag {tag} | resume --tag {tag}
    import more.csv --no-fetch | import sites.csv --dry-run | export | check | check --due | check {site}
    alerts | alerts --open | alerts --json | ack {alert_id} | approve {site} | approve --tag {tag}
    mute --tag {tag} --for 1h | unmute --tag muted | fix {site}
    channels | channels test | channels retry hook | channels discard hook
    history {site} | history {site} --json | show {site}@{ref} | diff {site} | diff {site} 1 | blame {site}
    search GPTBot | search Disallow:/admin --csv | report | report --csv --purpose ai | report --changes
    report --by month --totals | summary | summary --json | summary --format html
    summary {site} | summary {site} --since 1d
    gate new.txt | gate new.txt --live {site} | compare old.txt new.txt | lint new.txt | lint --tag {tag}
    test new.txt --urls urls.txt | impact old.txt new.txt --urls urls.txt | inspect {site}/
    archive verify | archive compact | archive export out.jsonl | archive import long.jsonl --db other.db
    archive backup out.db | archive restore ../watcher.db --db other.db
    users | users add one --role viewer | users edit {name} --role editor | users token {name}
    users remove {name}
"""
PAGE_READS = """
    / /?q=127.1.0.1 /?tag={tag} /changes /status /alerts /alerts?show=all /alerts/{alert_id} /feed.atom
    /sites/{site} /sites/{site}?days=1 /sites/{site}/history /sites/{site}/activity /sites/{site}/compare
    /sites/{site}/changes/{ref} /sites/{site}/versions/{ref} /sites/{site}/versions/{ref}/download
    /sites/{site}/test?url=/a /sites/{site}/fix /sites/{site}/fix/download /sites/{site}/remove
    /search?q=GPTBot /search?q=Disallow:/admin&page=2 /search.csv?q=GPTBot /summary?tag=few
    /ai /ai?agent=GPTBot /ai/matrix.csv /ai/trend.csv /summary/print?tag=few /add /import /export.csv
    /users /users/{name} /users/{name}/token /users/{name}/remove /account /metrics /healthz
    /sign-in /sign-in/style.css /sign-in/icon.svg /resume
"""
API_READS = """
    sites sites/{site} sites/{site}/history sites/{site}/activity sites/{site}/file sites/{site}/diff
    sites/{site}/test?url=/a sites/{site}/lint sites/{site}/fix sites/{site}/fix/file changes
    search?q=GPTBot report report/totals transitions summary?tag=few alerts alerts/{alert_id} mutes
    status users
"""
# After the address comes a form, JSON, or @ and a file.
WRITES = """
    POST /add site={new} | POST /import @more.csv | POST /import/confirm @more.csv
    POST /sites/{site}/settings every=2h | POST /sites/{site}/check | POST /sites/{site}/pause
    POST /sites/{site}/resume | POST /sites/{site}/watch | POST /sites/{site}/remove
    POST /sites/{site}/send-test | POST /channels/test channel=hook | POST /channels/retry channel=hook
    POST /alerts/{alert_id}/ack | POST /alerts/{alert_id}/approve | POST /mute tag={tag}&duration=1h
    POST /unmute tag=muted | POST /users name=one&role=admin | POST /users/{name}/settings role=admin
    POST /users/{name}/token | POST /users/{name}/remove | POST /account timezone=UTC
    POST /sign-in token={token} | POST /sign-out
    POST /api/v1/sites {"site":"{new}"} | DELETE /api/v1/sites/{site} | POST /api/v1/import @sites.csv
    POST /api/v1/sites/{site}/check | POST /api/v1/sites/{site}/approve | POST /api/v1/sites/{site}/pause
    POST /api/v1/sites/{site}/resume | POST /api/v1/sites/{site}/compare @new.txt
    POST /api/v1/alerts/{alert_id}/ack | POST /api/v1/mutes {"tag":"{tag}","duration":"1h"}
    DELETE /api/v1/mutes?tag=muted | POST /api/v1/users {"name":"one","role":"viewer"}
    POST /api/v1/users/{name}/token | DELETE /api/v1/users/{name}
"""
ROWS = [
    *re.split(r" \| |\n +", COMMANDS.strip()),
    *(f"GET {path}" for path in PAGE_READS.split()),
    *(f"GET /api/v1/{path}" for path in API_READS.split()),
    *re.split(r" \| |\n +", WRITES.strip()),
]
EXCUSED = {
    "daemon": "it never ends; the daemon benchmark measures it",
    "web": "it never ends, and its routes have rows of their own",
    "archive backfill": "it asks the Wayback Machine, and then does the work of `archive import`",
    **dict.fromkeys(
        ("POST /sign-in/link", "GET /sign-in/link/{secret}", "POST /sign-in/link/{secret}"),
        "it needs a mail server, and reads no site",
    ),
}


def commands(group, words=()):
    for name, command in getattr(group, "commands", {}).items():
        if getattr(command, "invoke_without_command", True):
            yield " ".join((*words, name))
        yield from commands(command, (*words, name))


def require_every_row():
    routes = (route for router in (*API, *PAGES) for route in router.routes)
    offered = {f"{method} {route.path}" for route in routes for method in route.methods}
    offered |= set(commands(cli.root_command()))
    starts = ([each for each in offered if re.match(f"{re.escape(each)}([ ?]|$)", row)] for row in ROWS)
    timed = {max(each, key=len) for each in starts}
    if wrong := offered ^ timed ^ EXCUSED.keys():
        raise SystemExit(f"Each of these needs either a row or an excuse: {', '.join(sorted(wrong))}")


class World:
    """A folder with a database and files of one size, made by the product itself as far as time allows."""

    def __init__(self, at, size, files):
        self.folder, self.farm, self.size, self.files = at.folder / str(size.sites), at.farm, size, files
        # Each world has sites of its own, since those of the farm keep what they were told to serve.
        self.numbers = range(2 * size.sites, 3 * size.sites)
        self.origins = [at.farm.origin(number) for number in self.numbers]
        self.now, self.dice = NOW - timedelta(days=9), random.Random(0)
        lines = (line.strip() for body in files for line in body.splitlines())
        rules = sorted({each for each in lines if re.fullmatch(rb"(Disallow|Allow): /\w[!-~]{3,80}", each)})
        self.rules = self.dice.sample(rules, min(len(rules), size.rules + size.versions))
        self.folder.mkdir()
        with chdir(self.folder):
            self.write_files()
            self.command("import sites.csv --no-fetch")
            with closing(Database.open("watcher.db")) as database:
                self.words = self.live(App(database, self.settings, lambda: self.now, trusted=True))
            self.command(f"archive export long.jsonl --site {self.origins[0]}")

    def settings(self):
        return self.loaded

    def write_files(self):
        hook = f'[channels.hook]\ntype = "webhook"\nurl = "{self.farm.hook_url}"\n'
        Path("watcher.toml").write_text(f'[watch]\nallow_private = true\ndeep = false\nevery = "7d"\n{hook}')
        self.loaded = load(Path("watcher.toml"))
        tags = (
            ["half"] * (n % 2 == 0) + ["few"] * (n % 4 == 0) + ["muted"] * (n % 20 == 7) for n in self.numbers
        )
        rows = (f"{origin},{';'.join(own)}\n" for origin, own in zip(self.origins, tags, strict=True))
        Path("sites.csv").write_text("site,tags\n" + "".join(rows))
        more = (self.farm.origin(number + self.size.sites) for number in self.numbers)
        Path("more.csv").write_text("site\n" + "\n".join(more))
        rules, edited = self.rules[: self.size.rules], self.size.rules // 10
        Path("old.txt").write_bytes(file_of(rules[edited:]))
        Path("new.txt").write_bytes(file_of(rules[:-edited]))
        paths = (
            re.sub(rb"[*$]", b"", self.dice.choice(self.rules).split()[1]) for _ in range(self.size.urls)
        )
        Path("urls.txt").write_bytes(b"".join(b"%s%d\n" % (path, n) for n, path in enumerate(paths)))

    def live(self, app):
        """Nine days of checks, with what people do about the alerts."""
        first = self.origins[0]
        app.check(PassRequest())
        troubled = self.numbers[3::10]
        for number in troubled:
            body = self.files[number % len(self.files)]
            harms = (b"*\nDisallow: /", b"GPTBot\nDisallow: /", b"Googlebot\nDisallow: /news/")
            harmed = [b"%s\nUser-agent: %s\n" % (body, each) for each in harms]
            self.farm.ask("serve", number, [*harmed, None][number // 10 % 4])
        for days in (3, 2):
            self.now = NOW - timedelta(days=days)
            app.check(PassRequest())
        app.alerts.approve([(self.farm.origin(each), "latest") for each in troubled[::5]], note="As meant")
        for number in troubled[1::3]:
            self.farm.ask("serve", number, self.files[number % len(self.files)])
        body = self.write_history(app)
        for more, minutes in ((b"", 20), (b"Disallow: /\n", 10)):
            self.now = NOW - timedelta(minutes=minutes)
            self.farm.ask("serve", self.numbers[0], body + more)
            app.check(PassRequest())
        self.now = NOW
        open_ones = (app.sites.status(self.farm.origin(each)).conditions for each in troubled[2::3])
        if ids := [each.id for conditions in open_ones for each in conditions]:
            app.alerts.acknowledge(ids, "The host is on it")
        app.alerts.mute([], ["muted"], "1d")
        app.users.add("spare", "viewer")
        return {
            "site": first,
            "new": self.farm.origin(0),
            "tag": "half",
            "name": "spare",
            "ref": str(self.size.versions // 10 * 5),
            "alert_id": str(app.sites.status(first).conditions[0].id),
            "token": app.users.add("admin", "admin").token,
        }

    def write_history(self, app):
        """Each version has a timestamp, and every fifth another rule. Checks would take too long."""
        site, count = app.sites.status(self.origins[0]).site, self.size.versions
        with app.database.writing() as connection:
            for n in range(1, count + 1):
                at = NOW - timedelta(hours=count + 1 - n)
                body = b"# %d\n" % n + file_of(self.rules[n // 5 :][:30])
                rating = {} if n % 5 else {"severity": Severity.INFO, "summary": "A rule has changed"}
                version_id, _ = history.add_version(
                    connection, site.id, Version(0, at, Outcome.OK, body, **rating)
                )
                history.add_span(connection, site.id, version_id, Span(at, at, Outcome.OK, 1, 7200))
                if n % 100 == 40:
                    at += timedelta(minutes=30)
                    outage = Span(at, at, Outcome.UNREACHABLE, 1, 7200, http_status=503)
                    history.add_span(connection, site.id, None, outage)
        return body

    def command(self, line):
        arguments = ["--db", "watcher.db", "--config", "watcher.toml", *shlex.split(line)]
        out, errors = Path("stdout").open("w"), Path("stderr").open("w")  # noqa: SIM115
        with out, errors, redirect_stdout(out), redirect_stderr(errors):
            status = cli.run(arguments, lambda: self.now)
        if status > 1:  # 1 is a finding
            raise SystemExit(f"`{line}` exited with {status}:\n{Path('stderr').read_text()}")

    def cost(self, row, server):
        is_route = row.split()[0].isupper()
        words = self.words | {"site": site_key(self.origins[0])} if is_route else self.words
        line = re.sub(r"\{(\w+)\}", lambda name: words[name[1]], row)
        copy = shutil.copytree(self.folder, self.folder / "copy", ignore=shutil.ignore_patterns("copy"))
        cell_finder.cache_clear()
        gc.collect()
        try:
            with chdir(copy):
                if is_route:
                    return asyncio.run(self.request(server, *line.split()))
                began = cpu()
                self.command(line)
                return cpu() - began
        finally:
            shutil.rmtree(copy)

    async def request(self, server, method, address, body=""):
        headers = {"Authorization": f"Bearer {self.words['token']}"}
        client = httpx.AsyncClient(
            transport=httpx.ASGITransport(server), base_url="http://127.0.0.1", headers=headers
        )
        with closing(Database.open("watcher.db")) as database:
            server.state.context.base = App(database, self.settings, lambda: NOW)
            server.state.context.settings = self.loaded
            options = sent(address, body)
            if address == "/import/confirm":
                preview = await client.post("/import", **options)
                options = {"data": {"preview": re.search(r'name="preview" value="(.+?)"', preview.text)[1]}}
            began = cpu()
            reply = await client.request(method, address, **options)
            taken = cpu() - began
        if reply.is_error:
            raise SystemExit(f"{method} {address} gave {reply.status_code}:\n{reply.text[-3000:]}")
        return taken


def file_of(rules):
    """Without a Sitemap line, which would lead off this machine."""
    return b"\n".join([b"User-agent: *", *rules, b""])


def sent(address, body):
    if body.startswith("@"):
        data = Path(body[1:]).read_bytes()
        return {"content": data} if address.startswith("/api/") else {"files": {"file": (body[1:], data)}}
    return {"json": json.loads(body)} if body.startswith("{") else {"data": dict(httpx.QueryParams(body))}


def cpu():
    """With the processes that compare large files."""
    return time.process_time() + sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def main():
    require_every_row()
    collect_less()
    wanted = next((each for each in sys.argv[1:] if each != "--quick"), "")
    sizes, files, costs = (SMALL, Size(*(FACTOR * each for each in SMALL))), farm.bodies(), {}
    with bench(latency=0) as at:
        os.environ.clear()
        os.environ.update(at.environment)
        small, large = (World(at, size, files) for size in sizes)
        server = create_app(
            Context(App(None, small.settings, lambda: NOW), small.loaded, Address("127.0.0.1", 80))
        )
        with closing(server.state.uploads):
            for row in (each for each in ROWS if wanted in each):
                _warming_up, *costs[row] = (world.cost(row, server) for world in (small, small, large))
    for name, size in zip(("small", "large"), sizes, strict=True):
        print(f"{name}:", ", ".join(f"{count:,} {what}" for what, count in size._asdict().items()))
    print(f"{'large':>9} {'small':>9} {'ratio':>6}")
    for row, (less, more) in sorted(costs.items(), key=lambda each: -each[1][1]):
        print(f"{1000 * more:6.0f} ms {1000 * less:6.0f} ms {more / less:6.1f}  {row}")
    for name, why in EXCUSED.items():
        print(f"Not timed: {name}, as {why}")


if __name__ == "__main__":
    main()
