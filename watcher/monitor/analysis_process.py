"""A child process that analyses what it is sent.

`multiprocessing` would add a process to track resources, and load the parent's main module in the child.
"""

import gc
import os
import pickle
import signal
import subprocess
import sys
import threading
import time
from contextlib import suppress
from queue import SimpleQueue
from typing import IO

from watcher import log_format
from watcher.judge.analysis import Analysis, analyse
from watcher.judge.live import AnalysisInput


class ProcessDiedError(Exception):
    pass


class AnalysisProcess:
    def __init__(self) -> None:
        self.last_seconds = 0.0  # of processor time, for the last analysis
        command = [sys.executable, "-P", "-m", __name__, log_format.in_use() or ""]
        environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
        try:
            self._child = subprocess.Popen(
                command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=environment
            )
        except OSError as error:
            raise ProcessDiedError from error

    def analyse(self, given: AnalysisInput) -> Analysis:
        """Blocks, and is for one thread only."""
        assert self._child.stdin and self._child.stdout
        try:
            _send(given, self._child.stdin)
            answer: tuple[Analysis, float] = pickle.load(self._child.stdout)
        except (OSError, EOFError, ValueError, pickle.UnpicklingError) as error:
            raise ProcessDiedError from error
        analysis, self.last_seconds = answer
        return analysis

    def end(self) -> None:
        with suppress(BrokenPipeError), self._child:
            self._child.kill()


def _send(value: object, pipe: IO[bytes]) -> None:
    pickle.dump(value, pipe)
    pipe.flush()


def _serve() -> None:
    """The parent decides when to stop, and a killed one leaves no orphan."""
    inputs: SimpleQueue[AnalysisInput] = SimpleQueue()

    def listen() -> None:
        try:
            while True:
                inputs.put(pickle.load(sys.stdin.buffer))
        finally:
            os._exit(0)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    log_format.start(log_format.LogFormat(sys.argv[1]) if sys.argv[1] else None)
    threading.Thread(target=listen, daemon=True).start()
    while True:
        began = time.thread_time()
        _send((analyse(inputs.get()), time.thread_time() - began), sys.stdout.buffer)
        gc.collect()  # or the next analysis would come on top of this one's cycles


if __name__ == "__main__":
    _serve()
