"""The event loop that fetches run on."""

import asyncio
import atexit
import gc
from collections.abc import Callable, Coroutine, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

T = TypeVar("T")


def run(coroutine: Coroutine[Any, Any, T]) -> T:
    """Like `asyncio.run`, on uvloop where that is available."""
    with fewer_collections(), asyncio.Runner(loop_factory=_loop_factory()) as runner:
        return runner.run(coroutine)


@contextmanager
def fewer_collections() -> Iterator[None]:
    """By default the garbage collector walks every waiting fetch again and again, for a tenth of the CPU."""
    usual = gc.get_threshold()
    gc.set_threshold(50_000, 1, 4)
    atexit.unregister(gc.freeze)
    atexit.register(gc.freeze)  # which spares it a last walk over everything
    try:
        yield
    finally:
        gc.set_threshold(*usual)


def _loop_factory() -> Callable[[], asyncio.AbstractEventLoop] | None:
    try:
        import uvloop
    except ImportError:
        return None
    return uvloop.new_event_loop
