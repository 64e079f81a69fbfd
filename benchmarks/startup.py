"""How long the commands that need no database take to start, against `import typer` in the same run.

python -m benchmarks.startup
"""

import statistics
import subprocess
import sys

from benchmarks.bench import QUICK, WATCHER, bench

HEAVY = ("sqlalchemy", "httpx")
TARGETS = {"--help": 2, "compare old.txt new.txt": 4}


def main():
    with bench() as at:
        (at.folder / "old.txt").write_text("User-agent: *\nDisallow: /admin/\n")
        (at.folder / "new.txt").write_text("User-agent: *\nDisallow: /\n")
        commands = [[sys.executable, "-c", "import typer"], *([*WATCHER, *each.split()] for each in TARGETS)]
        runs = [[at.run(each).cpu for each in commands] for _ in range(6 if QUICK else 22)][1:]
        floor, *ours = map(statistics.median, zip(*runs, strict=True))
        for (words, target), seconds in zip(TARGETS.items(), ours, strict=True):
            command = [sys.executable, "-X", "importtime", "-m", "watcher", *words.split()]
            _, imports = at.start(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE).communicate()
            heavy = " and ".join(name for name in HEAVY if name in imports.decode().split())
            print(
                f"watcher {words}: {seconds / floor:.2f} times `import typer` ({seconds * 1000:.0f} ms and "
                f"{floor * 1000:.0f} ms; target: at most {target}); loads {heavy or 'neither heavy library'}"
            )


if __name__ == "__main__":
    main()
