"""One cause often hits many sites. Looking at the likely ones at once makes it one message, and sooner."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from sqlalchemy import Connection

from watcher.model.fetched import Outcome
from watcher.model.report import Severity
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

    def bring_forward(self, connection: Connection, now: datetime) -> None:
        sha256s, self._sha256s = self._sha256s, set()
        addresses, self._addresses = self._addresses, set()
        if now - self._renewed_at >= _PER:
            self._allowance, self._renewed_at = _MOST, now
        if self._allowance:
            ids = schedule.siblings(
                connection, list(sha256s), list(addresses), now - _RECENT, self._allowance
            )
            schedule.make_due(connection, ids, now)
            self._allowance -= len(ids)
