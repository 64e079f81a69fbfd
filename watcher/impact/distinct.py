"""Remembering which of millions of URLs have been seen, without keeping them."""

from collections import defaultdict
from struct import Struct

_PACK = Struct("q").pack
_BUCKETS = 16_381


class Distinct:
    """Keeps 8 bytes for each text, where a set of them would take over 100.

    They are Python's own 64-bit hash, whose key is random, so no site can make two URLs collide.
    """

    def __init__(self) -> None:
        self._buckets: defaultdict[int, bytearray] = defaultdict(bytearray)

    def add(self, text: str) -> bool:
        """Whether it is new."""
        number = hash(text)
        digest, bucket = _PACK(number), self._buckets[number % _BUCKETS]
        if digest in bucket:
            return False
        bucket += digest
        return True
