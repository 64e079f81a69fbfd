"""Kills the daemon again and again while sites change and receivers fail, then audits what arrived.

python -m benchmarks.crashes [--quick]
"""

import os
import subprocess
import sys
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.conftest import Result
from tests.support import crashes
from tests.support.sites import Site
from tests.support.world import World
from watcher.times import utc_now


def _cli(*arguments):
    done = subprocess.run([sys.executable, "-m", "watcher", *map(str, arguments)], capture_output=True)
    return Result(done.returncode, done.stdout, done.stderr.decode())


def main():
    rounds = 5 if "--quick" in sys.argv else 200
    with TemporaryDirectory() as folder, closing(World(_cli, utc_now, Path(folder))) as world:
        target = str(Path(folder, "watcher.db"))
        os.environ.update(WATCHER_DB=target, WATCHER_CONFIG=str(world.settings_path))
        sites = [Site() for _ in range(4)]
        crashes.crash(world, sites, rounds, seed=2)
        counts = crashes.audit(world, sites, target)
    print(f"{rounds} kills: the database is sound, and every change arrived on both channels, in order")
    for name, count in counts.items():
        print(f"  {name}: {count:,}")


if __name__ == "__main__":
    main()
