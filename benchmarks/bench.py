"""What the benchmarks on the farm share: a folder, a clean environment, and the cost of a command."""

import os
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from benchmarks import farm

QUICK = "--quick" in sys.argv
WATCHER = (sys.executable, "-m", "watcher")


class Cost(NamedTuple):
    cpu: float  # seconds, of the process and its children
    wall: float
    peak: float  # MB, of the largest of them


class Bench:
    def __init__(self, folder, sites):
        self.folder, self.farm = folder, sites
        # No proxy and no settings of the user's; compiled bytecode, as after an installation.
        self.environment = {
            "HOME": str(folder),
            "PATH": os.environ["PATH"],
            "LANG": "C.UTF-8",
            "PYTHONPATH": str(Path(__file__).parent.parent),
            "PYTHONPYCACHEPREFIX": str(folder / "bytecode"),
            "SSL_CERT_FILE": str(sites.authority_file),
            "REQUESTS_CA_BUNDLE": str(sites.authority_file),
        }

    def start(self, command, **options):
        return subprocess.Popen([*map(str, command)], env=self.environment, cwd=self.folder, **options)

    def run(self, command, statuses=(0,)):
        began = time.monotonic()
        with tempfile.TemporaryFile() as errors:
            child = self.start(command, stdout=subprocess.DEVNULL, stderr=errors)
            _, status, usage = os.wait4(child.pid, 0)
            child.returncode = os.waitstatus_to_exitcode(status)
            if child.returncode not in statuses:
                errors.seek(0)
                raise SystemExit(f"{command} exited with {child.returncode}:\n{errors.read().decode()}")
        return Cost(usage.ru_utime + usage.ru_stime, time.monotonic() - began, usage.ru_maxrss * 1024 / 1e6)

    def watch(self, name, origins, settings="", *, deep=False):
        """Makes a database of these sites, none yet fetched, and gives the options that choose it.

        `deep` is only for a furnished farm, since the Sitemap lines of other files lead off this machine.
        """
        watch = f"[watch]\nallow_private = true\ndeep = {str(deep).lower()}\n"
        (self.folder / f"{name}.txt").write_text("\n".join(origins))
        (self.folder / f"{name}.toml").write_text(watch + settings)
        options = ("--db", self.folder / f"{name}.db", "--config", self.folder / f"{name}.toml")
        self.run([*WATCHER, *options, "import", f"{name}.txt", "--no-fetch"])
        return options


@contextmanager
def bench(latency=farm.LATENCY):
    with tempfile.TemporaryDirectory() as name, farm.running(Path(name), latency) as sites:
        yield Bench(Path(name), sites)
