"""What `-` stands for."""

import sys
from typing import BinaryIO

from watcher.cli.output import note
from watcher.errors import InputError


def open_stdin() -> BinaryIO:
    if sys.stdin is None:
        raise InputError("stdin is closed; give a file instead of -")
    if sys.stdin.isatty():
        note("Reading from the keyboard; end with Ctrl-D.")
    return sys.stdin.buffer
