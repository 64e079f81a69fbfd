"""Shares out the workers, so that neither dead sites nor one crowded server can hold them all."""

from collections import Counter
from collections.abc import Iterable

from watcher.model.checks import Claim, Lane


def failing_share(concurrency: int) -> int:
    return max(1, concurrency // 2)


def address_share(per_address: int) -> int:
    """Enough that the next site is always waiting when a request ends."""
    return 2 * per_address


class Room:
    """What may be claimed beside `held`. Of those, only the `recent` count against their server address."""

    def __init__(
        self, concurrency: int, per_address: int, held: Iterable[Claim], recent: Iterable[Claim]
    ) -> None:
        self._concurrency = concurrency
        self._per_address = per_address
        self._lanes = Counter(claim.lane for claim in held)
        self._addresses = Counter(claim.address for claim in recent if claim.address)

    @property
    def crowded(self) -> list[str]:
        """The addresses at which a site is already waiting."""
        return [address for address, count in self._addresses.items() if count > self._per_address]

    def in_lane(self, lane: Lane) -> int:
        """A tenth of the failing sites' share is kept from each of their lanes, for the other."""
        if lane == Lane.HEALTHY:
            return self._concurrency
        share = failing_share(self._concurrency)
        left = share - self._lanes[Lane.FAILED_ONCE] - self._lanes[Lane.FAILING]
        return max(0, min(left, max(1, share * 9 // 10) - self._lanes[lane]))

    def admit(self, claim: Claim) -> bool:
        if claim.address:
            if self._addresses[claim.address] >= address_share(self._per_address):
                return False
            self._addresses[claim.address] += 1
        self._lanes[claim.lane] += 1
        return True
