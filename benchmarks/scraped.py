"""A git-scraped archive: import, size and search, and memory at ten times the size.

    WATCHER_TEST_DATA=FOLDER python -m benchmarks.scraped [--quick] [costs] [memory]

The folder holds data/scraped.bundle.
"""

import os
import sqlite3
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path
from statistics import median
from typing import NamedTuple

from tests.support.repositories import git, written_files

ROOT = Path(__file__).parent.parent
QUICK = "--quick" in sys.argv
GROWTH = 10
OUTAGE, MISSING = "Request failed", "Got an HTML response"
PATH = ("--path", "data/{site}")
MARKERS = ("--unreachable-if", OUTAGE, "--missing-if", MISSING)


class Cost(NamedTuple):
    cpu: float  # seconds, with git's
    megabytes: float  # the peak of the largest process


def cost(database, *arguments):
    command = [sys.executable, "-m", "watcher", "--db", database, *arguments]
    env = os.environ | {"PYTHONPATH": str(ROOT)}
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, cwd=database.parent, env=env) as process:
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        sys.exit(f"failed: {command}")
    megabytes = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    return Cost(usage.ru_utime + usage.ru_stime, megabytes)


def write_repository(path, files, copies):
    """Each site several times over, under other names and with bodies of their own."""
    git(path.parent, "init", "--quiet", "--bare", "--initial-branch=main", path)
    command = ["git", "-C", path, "-c", "pack.compression=1", "fast-import", "--quiet"]
    with subprocess.Popen(command, stdin=subprocess.PIPE) as importer:
        write, last = importer.stdin.write, None
        for at, name, body in files:
            if (seconds := at.timestamp()) != last:
                write(b"commit refs/heads/main\ncommitter scraper <> %d +0000\ndata 0\n" % (last := seconds))
            for copy in range(copies):
                own = body + b"\n# %d\n" % copy if copy and body.decode("latin-1") not in MARKERS else body
                write(
                    b"M 644 inline data/c%d.%s\ndata %d\n%s\n"
                    % (copy, Path(name).name.encode(), len(own), own)
                )
    if importer.returncode:
        sys.exit(f"failed: {command}")


def size_of(database):
    return sum(each.stat().st_size for each in database.parent.glob(f"{database.name}*")) / 1e6


def ask(database, query):
    with closing(sqlite3.connect(database)) as connection:
        return connection.execute(query).fetchone()


def imports(database, repository):
    plain = cost(database, "archive", "import", repository, *PATH).cpu
    marked = cost(database.with_name("marked.db"), "archive", "import", repository, *PATH, *MARKERS).cpu
    counted = "SELECT count(*), count(*) FILTER (WHERE summary LIKE 'Not rated%') FROM versions"
    versions, unrated = ask(database, counted)
    if unrated:
        sys.exit("the import left versions unrated")
    print(f"import, {versions:,} versions: {plain:.1f} s")
    print(f"import, with the scraper's errors read as such: {marked:.1f} s")


def sizes(database, repository):
    print(f"database: {size_of(database):.2f} MB")
    ours, raw = ask(database, "SELECT sum(length(deflated)) / 1e6, sum(size) / 1e6 FROM bodies")
    listed = git(
        repository, "cat-file", "--batch-all-objects", "--batch-check=%(objecttype) %(objectsize:disk)"
    )
    packed = [line.split() for line in listed.decode().splitlines()]
    blobs, pack = (
        sum(int(size) for kind, size in packed if kind.startswith(of)) / 1e6 for of in ("blob", "")
    )
    print(
        f"bodies, {raw:.1f} MB raw: {ours:.2f} MB, "
        f"against {blobs:.2f} MB in git's pack ({pack:.2f} MB with its trees and commits)"
    )


def searches(database):
    cpu = median(cost(database, "search", "GPTBot").cpu for _ in range(3))
    print(f"search GPTBot: {cpu:.2f} s")


def memory(folder, repository):
    commands = {"search": ("search", "GPTBot"), "verify": ("archive", "verify")}
    costs = []
    for copies in (1, GROWTH):
        grown, database = folder / f"{copies}.git", folder / f"{copies}.db"
        write_repository(grown, written_files(repository), copies)
        steps = {"import": ("archive", "import", grown, *PATH, *MARKERS), **commands}
        costs.append({name: cost(database, *arguments) for name, arguments in steps.items()})
    for name, large in costs[1].items():
        small = costs[0][name]
        print(
            f"{name}, {GROWTH} times the size: {large.megabytes / small.megabytes:.2f} times the memory "
            f"({large.megabytes:.0f} MB and {small.megabytes:.0f} MB; target: at most 1.2), "
            f"{large.cpu / small.cpu:.1f} times the CPU"
        )


def main():
    if not (data := os.environ.get("WATCHER_TEST_DATA")):
        print("left out, because WATCHER_TEST_DATA does not name the folder of public data")
        return
    parts = {"costs", "memory"}.intersection(sys.argv) or {"costs", "memory"}
    with tempfile.TemporaryDirectory() as name:
        folder, repository = Path(name), Path(name, "scraped.git")
        git(folder, "clone", "--quiet", "--bare", Path(data, "data/scraped.bundle").absolute(), repository)
        if QUICK:
            some = [each for each in written_files(repository) if each[1].startswith("data/g")]
            write_repository(repository := folder / "some.git", some, 1)
        if "costs" in parts:
            database = folder / "plain.db"
            imports(database, repository)
            sizes(database, repository)
            searches(database)
        if "memory" in parts:
            memory(folder, repository)


if __name__ == "__main__":
    main()
