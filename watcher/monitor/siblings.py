"""One cause often hits many sites. Looking at the likely ones at once makes it one message, and sooner."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from sqlalchemy import Connection

from watcher.model.fetched import Outcome
from watcher.model.report import Severity
from watcher.monitor.desk import Desk
from watcher.monitor.looking import Look
from watcher.store import schedule

_RECENT = timedelta(seconds=5)
# So that a busy shared address, or a popular stock file, cannot multiply the load.
_MOST = 2000
_PER = timedelta(minutes=15)


class Siblings:
    def __init__(self, now: datetime) -> None:
        self._sha256s: set[bytes] = set()
        self._addresses: set[str] = set()
        self._allowance = _MOST
        self._renewed_at = now

    @property
    def suspected(self) -> bool:
        return bool(self._sha256s or self._addresses)

    def notice(self, looks: Sequence[Look]) -> None:
        for look in looks:
            claim = look.claim
            severity = look.version.severity if look.version and not claim.needs_baseline else Severity.NONE
            went_down = look.fetched.outcome == Outcome.UNREACHABLE and not claim.memory
            if severity >= Severity.WARNING and claim.sha256:
                self._sha256s.add(claim.sha256)
            if (severity >= Severity.WARNING or went_down) and claim.address:
                self._addresses.add(claim.address)

    async def bring_forward(self, desk: Desk) -> None:
        sha256s, self._sha256s = list(self._sha256s), set()
        addresses, self._addresses = list(self._addresses), set()
        now = desk.clock()
        if now - self._renewed_at >= _PER:
            self._allowance, self._renewed_at = _MOST, now

        def find(connection: Connection) -> list[int]:
            return schedule.siblings(connection, sha256s, addresses, now - _RECENT, self._allowance)

        # The search reads every site, which no writer should wait for.
        if self._allowance and (ids := await desk.read(find)):
            await desk.write(lambda connection: schedule.make_due(connection, ids, now))
            self._allowance -= len(ids)
