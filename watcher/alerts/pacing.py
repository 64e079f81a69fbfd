"""When a site is checked next, and how long a result is taken to hold."""

import zlib
from datetime import datetime, timedelta

from watcher.judge.recent_checks import Failure
from watcher.model.checks import Lane
from watcher.model.comparison import Severity

CONFIRM_SECONDS = 30
CLOCK_TOLERANCE = timedelta(seconds=30)  # by which the clocks of two processes may differ
REMINDERS = {Severity.CRITICAL: timedelta(days=1), Severity.WARNING: timedelta(weeks=1)}
ACKNOWLEDGED_REMINDERS = {Severity.CRITICAL: timedelta(weeks=1)}
FULL_FETCH_EVERY = timedelta(hours=1)  # because some servers answer 304 to a file that has changed

# Caps on Retry-After: a site cannot put off for long the check that would raise its alert.
_PATIENCE_UNCONFIRMED = 15 * 60
_PATIENCE = 60 * 60

_LEAST_GRACE = 10 * 60
_MOST_HABIT_GRACE = 8 * 24 * 60 * 60


def next_check(origin: str, every: int, now: datetime) -> datetime:
    """Each site has a fixed place in the interval, so sites that were added together spread out.

    The wait is never longer than the interval, nor shorter than half of it.
    """
    wait = _until_its_place(origin, every, now)
    return now + timedelta(seconds=wait if wait >= every / 2 else (wait + every) / 2)


def next_place(origin: str, every: int, now: datetime) -> datetime:
    """For a site that has waited already, and so may be checked however soon."""
    return now + timedelta(seconds=_until_its_place(origin, every, now))


def _until_its_place(origin: str, every: int, now: datetime) -> float:
    place = zlib.crc32(origin.encode()) / 2**32 * every
    return every - (now.timestamp() - place) % every


def next_check_after_failure(
    origin: str, every: int, failure: Failure, retry_after: float | None, now: datetime
) -> datetime:
    if failure.in_a_row == 1:
        usual, patience = now + timedelta(seconds=min(every, CONFIRM_SECONDS)), _PATIENCE_UNCONFIRMED
    else:
        usual, patience = next_check(origin, every, now), _PATIENCE
    return max(usual, now + timedelta(seconds=min(retry_after or 0, patience)))


def lane(failures_in_a_row: int, *, has_worked: bool) -> Lane:
    """The dead of a long list that was just imported must not delay the news that a live site is down."""
    if not failures_in_a_row:
        return Lane.HEALTHY
    return Lane.FAILED_ONCE if failures_in_a_row == 1 and has_worked else Lane.FAILING


def lease(timeout: float) -> timedelta:
    """A backstop: the sites of a process that is seen to be dead are freed at once."""
    return timedelta(seconds=max(600, 6 * timeout))


def longest_check(timeout: float) -> timedelta:
    """A site that a daemon has held for longer is stuck there."""
    return timedelta(seconds=max(120, 4 * timeout))


def grace(every: int, elapsed: float) -> int:
    """Seconds without a check before the history shows a gap.

    The time between the last two checks counts too, since cron may run less often than `every` says.
    """
    return round(max(_LEAST_GRACE, 3 * every, min(3 * elapsed, _MOST_HABIT_GRACE)))
