"""Runs every benchmark, or those that are named, each in a process of its own."""

import argparse
import subprocess
import sys
from pathlib import Path

NAMES = (
    "gate",
    "checks",
    "changes",
    "daemon",
    "deep",
    "large",
    "compare",
    "impact",
    "sweep",
    "summary",
    "pages",
    "imported",
    "watchlist",
    "archive",
    "scraped",
    "crashes",
)


def main():
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(NAMES))
    parser.add_argument("--quick", action="store_true", help="small sizes, which prove little")
    options = parser.parse_args()
    if unknown := [name for name in options.names if name not in NAMES]:
        parser.error(f"there is no benchmark {unknown[0]!r}; choose from {', '.join(NAMES)}")
    broken = []
    for name in options.names or NAMES:
        print(f"== {name}", flush=True)
        command = [sys.executable, "-u", "-m", f"benchmarks.{name}", *["--quick"] * options.quick]
        if subprocess.run(command, cwd=Path(__file__).parent.parent).returncode:
            broken.append(name)
    if broken:
        sys.exit(f"These did not run to their end: {', '.join(broken)}")


if __name__ == "__main__":
    main()
