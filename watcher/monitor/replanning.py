"""The daemon's reasons to check a site sooner than was planned."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from functools import partial

from sqlalchemy import Connection

from watcher.alerts import pacing
from watcher.model.comparison import Severity
from watcher.model.fetched import Outcome
from watcher.monitor.check import Check
from watcher.monitor.runtime import Runtime
from watcher.store import schedule

_SIBLINGS_SPARED = timedelta(seconds=5)
# So that a busy shared address, or a popular stock file, cannot multiply the load.
_MOST_SIBLINGS = 2000
_SIBLINGS_PER = timedelta(minutes=15)


class Siblings:
    """One cause often hits many sites. Checking the likely ones at once makes it one message, and sooner."""

    def __init__(self, now: datetime) -> None:
        self._version_ids: set[int] = set()
        self._addresses: set[str] = set()
        self._allowance = _MOST_SIBLINGS
        self._renewed_at = now

    @property
    def suspected(self) -> bool:
        return bool(self._version_ids or self._addresses)

    def notice(self, checks: Sequence[Check]) -> None:
        for check in checks:
            site = check.site
            severity = check.version.severity if check.version and not site.is_new else Severity.NONE
            went_down = check.fetched.outcome == Outcome.UNREACHABLE and not site.memory
            if severity >= Severity.WARNING and site.sha256 and site.version_id:
                self._version_ids.add(site.version_id)
            if (severity >= Severity.WARNING or went_down) and site.address:
                self._addresses.add(site.address)

    async def bring_forward(self, runtime: Runtime) -> None:
        version_ids, self._version_ids = list(self._version_ids), set()
        addresses, self._addresses = list(self._addresses), set()
        now = runtime.clock()
        if abs(now - self._renewed_at) >= _SIBLINGS_PER:
            self._allowance, self._renewed_at = _MOST_SIBLINGS, now

        def find(connection: Connection) -> list[int]:
            return schedule.siblings(
                connection, version_ids, addresses, now - _SIBLINGS_SPARED, self._allowance
            )

        # The search reads every site, which no writer should wait for.
        if self._allowance and (ids := await runtime.read(find)):
            await runtime.write(lambda connection: schedule.make_due(connection, ids, now))
            self._allowance -= len(ids)


_REPLANNED_AT_ONCE = 2000


async def apply_default_interval(runtime: Runtime) -> None:
    """A check may have been planned under a longer one: by earlier settings, or by another shell."""

    def planned_late(connection: Connection) -> list[tuple[int, str]]:
        latest = runtime.clock() + timedelta(seconds=runtime.settings.watch.every)
        return schedule.planned_after(connection, latest, _REPLANNED_AT_ONCE)

    while late := await runtime.read(planned_late):
        every, now = runtime.settings.watch.every, runtime.clock()
        moments = {id_: pacing.next_place(origin, every, now) for id_, origin in late}
        await runtime.write(partial(schedule.bring_forward, moments=moments), shared=True)
