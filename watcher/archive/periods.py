"""A range of dates cut into days, weeks, months or years, in UTC."""

from datetime import UTC, datetime, timedelta
from enum import StrEnum

from watcher.errors import InputError
from watcher.times import readable

MAX_MOMENTS = 20_000


class Step(StrEnum):
    DAY = "day"
    WEEK = "week"
    MONTH = "month"
    YEAR = "year"


def moments_between(since: datetime, until: datetime, step: Step) -> list[datetime]:
    """The last moment of each period that the range touches, but none after `until`."""
    if since > until:
        raise InputError(
            f"the range begins at {readable(since)}, after its end at {readable(until)}; begin it earlier"
        )
    moments = []
    while (since := _next_period(since, step)) <= until:
        moments.append(since - timedelta(microseconds=1))
        if len(moments) >= MAX_MOMENTS:
            raise InputError(
                f"the range has more than {MAX_MOMENTS:,} {step}s; give a later start, or longer periods"
            )
    return [*moments, until]


def fitting_step(since: datetime, until: datetime) -> Step:
    days = (until - since).days
    return Step.DAY if days <= 31 else Step.WEEK if days < 88 else Step.MONTH


def period_name(moment: datetime, step: Step) -> str:
    """Days and weeks go by the date of the moment."""
    return moment.astimezone(UTC).date().isoformat()[: {Step.YEAR: 4, Step.MONTH: 7}.get(step)]


def _next_period(moment: datetime, step: Step) -> datetime:
    day = moment.astimezone(UTC).replace(hour=0, minute=0, second=0, microsecond=0)
    if step == Step.YEAR:
        return day.replace(year=day.year + 1, month=1, day=1)
    if step == Step.MONTH:
        return (day.replace(day=1) + timedelta(days=32)).replace(day=1)
    return day + timedelta(days=7 - day.weekday() if step == Step.WEEK else 1)
