"""Work on the database that many tasks ask for at once, and that costs far less when done for all."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from itertools import islice
from typing import Generic, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

_MOST = 50


class Together(Generic[Item, Result]):
    """Calls that come while one is under way share the next.

    `work` gives a result for each item, or for the first few, and is then asked for the rest again.
    """

    def __init__(self, work: Callable[[list[Item]], Awaitable[Sequence[Result]]]) -> None:
        self._work = work
        self._waiting: dict[asyncio.Future[Result], Item] = {}
        self._turn = asyncio.Lock()

    async def __call__(self, item: Item) -> Result:
        own: asyncio.Future[Result] = asyncio.get_running_loop().create_future()
        self._waiting[own] = item
        try:
            await asyncio.sleep(0)
            async with self._turn:
                if not own.done():
                    try:
                        await self._serve({own: item} | dict(islice(self._waiting.items(), _MOST)))
                    except Exception:  # which may be another's fault
                        await self._serve({own: item})
            return own.result()
        finally:
            self._waiting.pop(own, None)

    async def _serve(self, some: dict[asyncio.Future[Result], Item]) -> None:
        for future, result in zip(some, await self._work(list(some.values())), strict=False):
            future.set_result(result)
            self._waiting.pop(future, None)
