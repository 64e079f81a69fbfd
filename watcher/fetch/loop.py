"""The event loop that fetches and deliveries run on."""

import asyncio
import socket
import sys
from collections.abc import Coroutine
from typing import Any, TypeVar

from watcher.fetch.resolver import is_address
from watcher.network import in_daemon_thread

if sys.platform == "win32":
    from asyncio import ProactorEventLoop as _BaseLoop
else:
    from uvloop import Loop as _BaseLoop

T = TypeVar("T")


class _Loop(_BaseLoop):
    async def getaddrinfo(
        self, host: Any, port: Any, *, family: int = 0, type: int = 0, proto: int = 0, flags: int = 0
    ) -> Any:
        """The loop's own look-ups share a few threads, so one channel's dead name would hold up the rest."""
        if family and isinstance(host, str) and is_address(host):  # uvloop asks before each connection
            return [(family, type, proto, "", (host, port))]
        return await in_daemon_thread(lambda: socket.getaddrinfo(host, port, family, type, proto, flags))


def run(coroutine: Coroutine[Any, Any, T]) -> T:
    """Like `asyncio.run`, on uvloop where that is available."""
    with asyncio.Runner(loop_factory=_Loop) as runner:
        return runner.run(coroutine)
