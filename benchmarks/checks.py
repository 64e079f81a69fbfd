"""The CPU that `watcher check` spends on unchanged sites, against urlwatch and curl in the same run.

python -m benchmarks.checks [--quick]
"""

import json
import statistics
import sys

from benchmarks.bench import QUICK, WATCHER, Cost, bench

WORKERS = 200  # watcher's default
RUNS = 1 if QUICK else 3


def watcher(at, name, origins):
    return [*WATCHER, *at.watch(name, origins), "check"]


def urlwatch(at, name, origins):
    jobs = "\n---\n".join(json.dumps({"url": f"{origin}/robots.txt"}) for origin in origins)
    (at.folder / f"{name}.yaml").write_text(jobs)
    (at.folder / "config.yaml").write_text("display: {new: false}\n")
    (at.folder / "hooks.py").write_text(f"import urlwatch.worker\nurlwatch.worker.MAX_WORKERS = {WORKERS}\n")
    command = [sys.executable, "-c", "from urlwatch.cli import main; main()", "--urls", f"{name}.yaml"]
    return [*command, "--config", "config.yaml", "--hooks", "hooks.py", "--cache", f"{name}.cache"]


def curl(at, name, origins):
    (at.folder / f"{name}.curl").write_text("".join(f'url = "{origin}/robots.txt"\n' for origin in origins))
    command = [
        "curl",
        "--no-progress-meter",
        "--fail",
        "--cacert",
        at.farm.authority_file,
        "--config",
        f"{name}.curl",
    ]
    return [*command, "--parallel", "--parallel-immediate", "--parallel-max", WORKERS]


def measure(at, kind, *entrants):
    """The median cost of each (tool, number of sites). They take turns, after a first run to fill caches."""

    def run(command, count):
        cost = at.run(command)
        asked = at.farm.ask("requests")
        if sorted(asked) != list(range(count)) or any(len(times) != 1 for times in asked.values()):
            raise SystemExit(f"{command} did not ask each of {count} sites exactly once")
        return cost

    commands = [
        (tool(at, f"{tool.__name__}-{kind}-{count}", [at.farm.origin(n, kind) for n in range(count)]), count)
        for tool, count in entrants
    ]
    runs = [[run(*each) for each in commands] for _ in range(RUNS + 1)][1:]
    costs = [Cost(*map(statistics.median, zip(*each, strict=True))) for each in zip(*runs, strict=True)]
    for (tool, count), cost in zip(entrants, costs, strict=True):
        print(
            f"  {tool.__name__}, {count:,} sites over {kind.upper()}: {cost.cpu:.2f} s of CPU "
            f"({cost.cpu / count * 1000:.2f} ms each), {cost.wall:.1f} s in all"
        )
    return [cost.cpu for cost in costs]


def idle(at):
    """What cron pays each minute, against loading the two libraries that any command needs."""
    hook = f'[channels.hook]\ntype = "webhook"\nurl = "{at.farm.hook_url}"\n'
    due = [*WATCHER, *at.watch("idle", map(at.farm.origin, range(1000)), hook), "check", "--due"]
    at.run(due)
    commands = due, [sys.executable, "-c", "import sqlalchemy, typer"]
    runs = [[at.run(each).cpu for each in commands] for _ in range(5 * RUNS)]
    ours, floor = map(statistics.median, zip(*runs, strict=True))
    at.farm.ask("requests")
    print(f"Nothing due: {ours:.2f} s, {ours / floor:.2f} times loading SQLAlchemy and Typer (target: 2)")


def main():
    few, secure = (500, 200) if QUICK else (5000, 2000)
    with bench() as at:
        idle(at)
        ours, theirs, _, many = measure(
            at, "http", (watcher, few), (urlwatch, few), (curl, few), (watcher, 10 * few)
        )
        print(f"HTTP: {theirs / ours:.1f} times less CPU than urlwatch (target: at least 7)")
        print(f"Ten times the sites: {many / ours:.1f} times the CPU (target: at most 11)")
        ours, floor = measure(at, "https", (watcher, secure), (curl, secure))
        print(f"HTTPS: {ours / floor:.2f} times curl's CPU (target: at most 1.3)")


if __name__ == "__main__":
    main()
