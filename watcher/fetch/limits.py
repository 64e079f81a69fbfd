"""Fitting the concurrency to the number of files that the process may open."""

import sys
from contextlib import suppress

from watcher.fetch.sockets import MAX_ATTEMPTS

_FILES_PER_FETCH = MAX_ATTEMPTS + 1  # and a lookup, which may hang on after its fetch has ended
_RESERVED_FILES = 256  # for the database, deliveries and the dashboard


def affordable(concurrency: int, open_files: int) -> int:
    spare = open_files - min(_RESERVED_FILES, open_files // 2)
    return max(1, min(concurrency, spare // _FILES_PER_FETCH))


def fit_concurrency(concurrency: int) -> int:
    """Raise the soft limit on open files as far as needed and allowed; return the concurrency it bears."""
    if sys.platform == "win32":
        return concurrency
    import resource

    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    needed = concurrency * _FILES_PER_FETCH + _RESERVED_FILES
    if soft == resource.RLIM_INFINITY or soft >= needed:
        return concurrency
    wanted = needed if hard == resource.RLIM_INFINITY else min(needed, hard)
    with suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))
        soft = wanted
    return affordable(concurrency, soft)
