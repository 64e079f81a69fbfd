"""A cache that stays small in bytes, though strangers choose its keys."""

from collections.abc import Callable, Hashable
from functools import lru_cache
from typing import Any, TypeVar

K = TypeVar("K", bound=Hashable)
V = TypeVar("V")


def remembered(
    entries: int, is_small: Callable[[Any], bool]
) -> Callable[[Callable[[K], V]], Callable[[K], V]]:
    def decorate(work: Callable[[K], V]) -> Callable[[K], V]:
        kept = lru_cache(entries)(work)
        return lambda key: kept(key) if is_small(key) else work(key)

    return decorate
