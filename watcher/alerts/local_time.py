"""When a channel's digests and summaries fall due, and when it wants quiet.

Days are counted on the local calendar and only then turned into moments, so daylight saving moves nothing.
"""

from datetime import date, datetime, timedelta
from typing import Any

from watcher.settings.values import Digest, Hours, SummaryPeriod
from watcher.times import local, moment_on

_DAY = timedelta(days=1)

# In JSON values: a channel's `period`, and its latest `covered` days, each run as the first day and the
# day after the last. A run without a first day marks since when the channel has wanted summaries.
SummaryLog = dict[str, Any]


def next_digest(period: Digest | None, hours: Hours, now: datetime) -> datetime:
    day = local(now, hours.zone).date()
    while (at := moment_on(day, hours.send_at, hours.zone)) <= now or (period == "weekly" and day.weekday()):
        day += _DAY
    return at


def quiet_until(hours: Hours, now: datetime) -> datetime | None:
    """None outside the quiet hours."""
    if not hours.quiet:
        return None
    start, end = hours.quiet
    today = local(now, hours.zone).date()
    for day in (today - _DAY, today):
        until = moment_on(day + _DAY * (end < start), end, hours.zone)
        if moment_on(day, start, hours.zone) <= now < until:
            return until
    return None


def last_quiet_end(hours: Hours, now: datetime) -> datetime:
    """When the latest quiet hours that are over ended."""
    today = local(now, hours.zone).date()
    end = moment_on(today, hours.quiet[1], hours.zone)
    return end if end <= now else moment_on(today - _DAY, hours.quiet[1], hours.zone)


def plan_summary(
    period: SummaryPeriod | None, hours: Hours, log: SummaryLog | None, now: datetime
) -> tuple[SummaryLog | None, tuple[date, date] | None]:
    """The log as it should be, and the days of which a summary is owed. All that were missed make one."""
    if period is None:
        return None, None
    today, stop = local(now, hours.zone).date(), latest_due(period, hours, now)
    covered = log["covered"] if log and log["period"] == period else []
    if covered and covered[-1][0] and covered[-1][0] <= str(today) and str(today + _DAY) < covered[-1][1]:
        covered = covered[:-1]  # sent by a clock that was ahead, for days that are yet to come
    if any(last == str(stop) or (first or last) < str(stop) < last for first, last in covered):
        return {"period": period, "covered": covered}, None
    if not (earlier := [run for run in covered if run[1] < str(stop)]):
        # The later runs stay, in case it is this clock that is wrong.
        return {"period": period, "covered": [[None, str(stop)], *covered]}, None
    first = earlier[-1][1]
    return {"period": period, "covered": [earlier[-1], [first, str(stop)]]}, (date.fromisoformat(first), stop)


def latest_due(period: SummaryPeriod, hours: Hours, now: datetime) -> date:
    """The day after the latest week or month whose summary is due."""
    stop = _first_day(period, local(now, hours.zone).date())
    if now < moment_on(stop, hours.send_at, hours.zone):
        stop = _first_day(period, stop - _DAY)
    return stop


def _first_day(period: SummaryPeriod, day: date) -> date:
    return day.replace(day=1) if period == "monthly" else day - _DAY * day.weekday()
