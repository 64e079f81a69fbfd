"""The daemon under load, judged by what the farm sees.

    python -m benchmarks.daemon [--quick] [fleet] [huge] [https] [growth]

`fleet` takes nearly half an hour.
"""

import itertools
import math
import os
import sqlite3
import statistics
import sys
import time
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from benchmarks.bench import QUICK, WATCHER, bench
from benchmarks.changes import body
from benchmarks.compare import HOSTILE

DEAD = ("unknown", "unanswered", "refused", "silent", "drip")


class Daemon:
    def __init__(self, process):
        self._process = process
        self.began = time.monotonic()
        self.memory = []  # (seconds since the start, MB with its children, MB without)

    @property
    def age(self):
        return time.monotonic() - self.began

    @property
    def cpu(self):
        fields = Path(f"/proc/{self._process.pid}/stat").read_text().split()
        return sum(map(int, fields[13:17])) / os.sysconf("SC_CLK_TCK")

    @property
    def own_peak(self):
        """In MB, as the kernel has noted it, so that no moment between two samples is missed."""
        status = Path(f"/proc/{self._process.pid}/status").read_text()
        return int(status.partition("VmHWM:")[2].split()[0]) * 1024 / 1e6

    def wait(self, seconds):
        time.sleep(seconds)
        if self._process.poll() is not None:
            raise SystemExit("the daemon has died")
        own, children = self._process.pid, []
        for status in Path("/proc").glob("[0-9]*/stat"):
            with suppress(OSError):
                if int(status.read_text().rpartition(")")[2].split()[1]) == own:
                    children.append(resident(status.parent.name))
        self.memory.append((self.age, resident(own) + sum(children), resident(own)))


def resident(pid):
    return int(Path(f"/proc/{pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 1e6


@contextmanager
def running(at, options):
    with (at.folder / "daemon.log").open("w+") as log:
        process = at.start([sys.executable, "-m", "benchmarks.named", *options, "daemon"], stderr=log)
        try:
            yield Daemon(process)
        finally:
            process.terminate()
            process.wait()
            log.seek(0)
            for line in itertools.islice((line for line in log if " error " in line), 5):
                print("  the daemon logged:", line, end="")


def _until_it_checks(at, daemon):
    """On a busy machine, it may take longer to start than a short measurement lasts."""
    before = at.farm.ask("total")
    while at.farm.ask("total") == before:
        if daemon.age > 120:
            raise SystemExit("the daemon checks nothing")
        daemon.wait(0.25)


def settings(at, every):
    hook = f'type = "webhook"\nurl = "{at.farm.hook_url}"\nmin_severity = "info"'
    return f'every = "{every}s"\n[channels.hook]\n{hook}\n'


def query(options, sql):
    with closing(sqlite3.connect(options[1])) as database:
        return database.execute(sql).fetchall()


def spread(delays):
    """An alert that never came counts as infinitely late."""
    ordered = sorted(math.inf if each is None else each for each in delays)
    median, p99 = (ordered[math.ceil(share * len(ordered)) - 1] for share in (0.5, 0.99))
    return (
        f"{len(ordered)} times: median {median:.2f} s, 99th percentile {p99:.2f} s, worst {ordered[-1]:.2f} s"
    )


def fleet():
    """From a fresh import, through the first round and one whole interval more."""
    count, every = (6000, 60) if QUICK else (100_000, 900)
    # The crowd comes in one piece, as one host's customers would in a sorted list.
    kinds = [
        DEAD[n // 10 % len(DEAD)] if n % 10 == 9 else "crowded" if n < count // 18 else "http"
        for n in range(count)
    ]
    healthy = {n for n, kind in enumerate(kinds) if kind not in DEAD}
    with bench() as at:
        origins = [at.farm.origin(n, kind) for n, kind in enumerate(kinds)]
        options = at.watch("fleet", origins, settings(at, every))
        print(f"{count:,} sites every {every} s; a tenth dead, {kinds.count('crowded'):,} on one address")
        with running(at, options) as daemon:
            while at.farm.ask("asked") < len(healthy) and daemon.age < 2 * every:
                daemon.wait(1)
            first_round, cpu = daemon.age, daemon.cpu
            print(f"  first round: {at.farm.ask('asked'):,} healthy sites asked within {first_round:.0f} s")
            commands = _one_interval(at, daemon, options, every)
            ended, cpu = time.monotonic(), daemon.cpu - cpu
            requests = at.farm.ask("requests")
            daemon.wait(3)
        well = healthy - at.farm.ask("struck")
        gaps = [max(b - a for a, b in itertools.pairwise([*requests[n], ended])) for n in well if requests[n]]
        steady = sum(each > daemon.began + first_round for n in healthy for each in requests[n])
        seconds = ended - daemon.began - first_round
        print(
            f"  then {steady:,} checks of healthy sites in {seconds:.0f} s, on {cpu / seconds:.0%} of a core"
        )
        print(f"  longest that a healthy site went unasked: {max(gaps):.1f} s (target: the interval)")
        print(f"  healthy sites never asked: {len(well) - len(gaps)} (target: 0)")
        _report_failures(options, {origins[n] for n in well}, count - len(healthy))
        _report_memory(daemon, first_round)
        for name, times in commands.items():
            print(
                f"  `{name}`: median {statistics.median(times):.2f} s, worst {max(times):.2f} s (target: 1 s)"
            )
        print(f"  change to webhook, {spread(at.farm.ask('delays', 'change'))} (target: 2 s at the 99th)")
        print(f"  first failure to webhook, with its 30 s pause, {spread(at.farm.ask('delays', 'outage'))}")
        print(f"  database: {options[1].stat().st_size / 1e6:.0f} MB")


def _one_interval(at, daemon, options, every):
    """A change each second, and now and then an outage and the commands, whose times are returned."""
    commands = {"list --problems": [], "status": []}
    end = daemon.age + every + 10
    for step in itertools.takewhile(lambda _: daemon.age < end, itertools.count()):
        at.farm.ask("strike", "change")
        if step % 10 == 0 and daemon.age < end - 45:
            at.farm.ask("strike", "outage")
        if step % (every // 15) == 0:
            for name, times in commands.items():
                times.append(at.run([*WATCHER, *options, *name.split()], statuses=(0, 1)).wall)
        daemon.wait(1)
    return commands


def _report_failures(options, well, dead):
    rows = query(
        options,
        "SELECT origin, sum(checks) FROM spans JOIN sites ON sites.id = site_id "
        "WHERE outcome = 'unreachable' GROUP BY origin",
    )
    print(f"  healthy sites with a failed check: {sum(origin in well for origin, _ in rows)} (target: 0)")
    checks = [number for origin, number in rows if origin not in well]
    print(
        f"  failing sites: {sum(checks):,} checks of {len(checks):,}, {sum(n > 1 for n in checks):,} of them "
        f"confirmed ({dead:,} were dead from the start)"
    )


def _report_memory(daemon, since):
    steady = [own for age, _, own in daemon.memory if age > since]
    size = len(steady) // 5
    fifths = ", ".join(f"{statistics.median(steady[n * size :][:size]):.0f}" for n in range(5))
    print(f"  peak memory, with its children: {max(each[1] for each in daemon.memory):.0f} MB (target: 250)")
    print(f"  its own, in each fifth of the interval: {fifths} MB (target: flat)")


def huge():
    """At the fleet's rate of checks, while the costliest files known change at every check."""
    count, every, seconds = 1100, 10, 15 if QUICK else 90
    pairs = [make() for make in HOSTILE.values()]
    with bench() as at:
        options = at.watch("huge", map(at.farm.origin, range(count)), settings(at, every))
        for number, pair in enumerate(pairs):
            at.farm.ask("serve", number, pair[0])
        at.run([*WATCHER, *options, "check"])
        with running(at, options) as daemon:
            _until_it_checks(at, daemon)
            daemon.wait(2)
            for step in range(4 * seconds):
                for number, pair in enumerate(pairs):
                    at.farm.ask("serve", number, pair[1 - step // (4 * every) % 2] + b"#" * (step % 50))
                at.farm.ask("strike", "change")
                daemon.wait(0.25)
            daemon.wait(3)
        changed = f"SELECT count(*) FROM versions WHERE number > 1 AND site_id <= {len(pairs)}"
        ((compared,),) = query(options, changed)
        if compared < (1 if QUICK else len(pairs)):
            raise SystemExit(f"only {compared} hostile changes were stored in {seconds} s")
        ((failed,),) = query(options, "SELECT count(*) FROM spans WHERE outcome = 'unreachable'")
        print(f"Beside {compared} hostile comparisons in {seconds} s: {failed} checks failed (target: 0)")
        print(f"  change to webhook, {spread(at.farm.ask('delays', 'change'))} (target: 2 s at the 99th)")
        _, most, own = max(daemon.memory, key=lambda each: each[1])
        print(f"  peak memory, with its children: {most:.0f} MB (target: 250), {own:.0f} MB of it its own")


def https():
    """More is due than can be done, so the rate is all that the daemon can do."""
    count, seconds = (500, 5) if QUICK else (2000, 30)
    with bench() as at:
        options = at.watch("https", (at.farm.origin(n, "https") for n in range(count)), 'every = "1s"')
        at.run([*WATCHER, *options, "check"])
        with running(at, options) as daemon:
            _until_it_checks(at, daemon)
            daemon.wait(5)
            at.farm.ask("requests")
            cpu, age = daemon.cpu, daemon.age
            daemon.wait(seconds)
            checks = sum(map(len, at.farm.ask("requests").values()))
            cpu, rate = daemon.cpu - cpu, checks / (daemon.age - age)
    print(
        f"HTTPS, flat out: {rate:.0f} checks a second ({cpu / checks * 1000:.1f} ms of CPU), "
        f"or {rate * 900:,.0f} in 15 minutes"
    )


def growth():
    from watcher.model.checks import PassRequest
    from watcher.monitor.once import run_pass
    from watcher.settings.values import Settings, Watch
    from watcher.store.database import Database
    from watcher.times import utc_now

    checks = 100 if QUICK else 1000
    robots_only = Settings(watch=Watch(allow_private=True, deep=False))
    os.environ["no_proxy"] = "*"
    with bench(latency=0) as at:
        options = at.watch("growth", [at.farm.origin(0)])

        def size_after(passes, file=None):
            with closing(Database.open(str(options[1]))) as database:
                for number in range(passes):
                    if file:
                        at.farm.ask("serve", 0, b"# %s\n" % time.ctime(1.8e9 + 900 * number).encode() + file)
                    run_pass(database, robots_only, utc_now, PassRequest())
            tables = [
                name for (name,) in query(options, "SELECT name FROM sqlite_master WHERE type = 'table'")
            ]
            rows = sum(query(options, f"SELECT count(*) FROM {name}")[0][0] for name in tables)
            return options[1].stat().st_size, rows

        before = size_after(2)
        at.farm.ask("requests")
        after = size_after(checks)
        if (asked := len(at.farm.ask("requests")[0])) != checks:
            raise SystemExit(f"the site was asked {asked} times in {checks} passes")
        print(
            f"{checks:,} further unchanged checks: the database grew by "
            f"{after[0] - before[0]} bytes and {after[1] - before[1]} rows (target: 0)"
        )
        each = (size_after(5 * checks, body(0))[0] - after[0]) / (5 * checks)
        print(f"A new timestamp at each of {5 * checks:,} checks: {each:.0f} bytes a check (target: 220)")


def main():
    parts = (growth, huge, https, fleet)
    for part in [each for each in parts if each.__name__ in sys.argv] or parts:
        part()


if __name__ == "__main__":
    main()
