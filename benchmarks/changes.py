"""The CPU that `watcher check` spends when every site's file changes at once, against urlwatch.

python -m benchmarks.changes [--quick]
"""

import random

from benchmarks.bench import QUICK, WATCHER, bench
from benchmarks.checks import urlwatch

RULES = 30
_WORDS = ["admin", "cart", "search", "print", "archive", "media", "user", "tag", "feed", "offers", "tmp"]


def body(number):
    """No two sites have the same rules."""
    chance = random.Random(number)
    shapes = ("/{}/{}/", "/{}-{}", "/*?{}={}", "/{}/*/{}$")
    rules = (chance.choice(shapes).format(chance.choice(_WORDS), chance.randrange(999)) for _ in range(RULES))
    return ("User-agent: *\n" + "".join(f"Disallow: {each}\n" for each in rules)).encode()


def watcher(at, name, origins):
    hook = f'[channels.hook]\ntype = "webhook"\nurl = "{at.farm.hook_url}"\n'
    return [*WATCHER, *at.watch(name, origins, hook), "check"]


def measure(at, count, tools):
    """The cost of each tool's second pass, in which every file has gained `Disallow: /`."""
    origins = [at.farm.origin(number) for number in range(count)]
    commands = [tool(at, f"{tool.__name__}-{count}", origins) for tool in tools]
    for more in (b"", b"Disallow: /\n"):
        for number in range(count):
            at.farm.ask("serve", number, body(number) + more)
        costs = [at.run(command) for command in commands]
    return costs


def main():
    count = 100 if QUICK else 1000
    with bench() as at:
        ours, theirs = measure(at, count, (watcher, urlwatch))
        if (told := at.farm.ask("alerted")) != count:
            raise SystemExit(f"the webhook heard of {told} of {count} sites")
        (many,) = measure(at, 10 * count, (watcher,))
        if (told := at.farm.ask("alerted")) != 10 * count:
            raise SystemExit(f"the webhook heard of {told} of {10 * count} sites")
    print(f"{count:,} changes: {ours.cpu:.1f} s of CPU, {ours.cpu / theirs.cpu:.1f} times urlwatch's")
    print(f"Ten times as many: {many.cpu / ours.cpu:.1f} times the CPU, in {many.peak:.0f} MB (target: 250)")


if __name__ == "__main__":
    main()
