"""What a summary costs: of many sites, and of one day of a long history.

    [WATCHER_TEST_DATA=FOLDER] [WATCHER_OTHER=COMMAND] python -m benchmarks.summary [--quick]

WATCHER_OTHER names an earlier release's `watcher` to compare with. It makes the database, and this code
reads a copy. Times are CPU times of whole processes, the least of seven.
"""

import os
import shutil
from contextlib import closing

from benchmarks import farm
from benchmarks.bench import QUICK, WATCHER, bench
from benchmarks.pages import SMALL, fill
from watcher.store.database import Database

OTHER = os.environ.get("WATCHER_OTHER")


def least(at, *commands):
    """They take turns, so that a busy machine weighs on all alike."""
    rounds = [[at.run(each).cpu for each in commands] for _ in range(7)]
    return map(min, zip(*rounds, strict=True))


def many_sites(at, count):
    # Without this code on its path, which it would run in place of its own.
    maker = ("env", "-u", "PYTHONPATH", OTHER) if OTHER else WATCHER
    (at.folder / "sites.txt").write_text("\n".join(map(at.farm.origin, range(count))))
    (at.folder / "many.toml").write_text("[watch]\nallow_private = true\ndeep = false\n")
    theirs = (*maker, "--config", "many.toml", "--db", "made.db")
    at.run([*theirs, "import", "sites.txt", "--no-fetch"])
    files = farm.bodies()
    for state, blocked in (
        ("calm", ()),
        ("a tenth blocked", range(0, count, 10)),
        ("all blocked", range(count)),
    ):
        for number in blocked:
            at.farm.ask("serve", number, b"User-agent: *\nDisallow: /\n" + files[number % len(files)])
        at.run([*theirs, "check"], (0, 1))
        shutil.copy(at.folder / "made.db", at.folder / "copy.db")
        ours = (*WATCHER, "--config", "many.toml", "--db", "copy.db", "summary")
        own, *other = least(at, ours, *[(*theirs, "summary")] * bool(OTHER))
        beside = "".join(f", {own / each:.2f}x the other's {each:.2f} s" for each in other)
        print(f"summary of {count:,} sites, {state}: {own:.2f} s{beside}")


def long_history(at, count):
    for size in (SMALL, count):
        with closing(Database.open(str(at.folder / f"{size}.db"))) as database:
            fill(database, 1, size)
    short, long = least(
        at, *((*WATCHER, "--db", f"{size}.db", "summary", "--since", "1d") for size in (SMALL, count))
    )
    print(f"one day of {count:,} hourly versions: {long:.2f} s, {long / short:.2f}x one day of {SMALL}")


def main():
    with bench(latency=0) as at:
        many_sites(at, 100 if QUICK else 1000)
        long_history(at, 1000 if QUICK else 20_000)


if __name__ == "__main__":
    main()
