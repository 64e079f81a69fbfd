"""Errors that a user can act on. Each message is one line: the cause, then the next step."""


class WatcherError(Exception):
    """The work could not be done."""

    exit_status = 3


class InputError(WatcherError, ValueError):
    """Bad usage, settings or input."""

    exit_status = 2


class NotFoundError(InputError):
    """A site, version, alert or channel that was asked for does not exist."""


def unreadable(name: str, error: OSError) -> InputError:
    return InputError(f"cannot read {name}: {error.strerror}; check the path and its permissions")
