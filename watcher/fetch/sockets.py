"""Opening a socket to whichever of a host's addresses answers first."""

import asyncio
import errno
import socket
from collections.abc import Sequence
from itertools import zip_longest

from watcher.fetch.failures import connect_failure

MAX_ATTEMPTS = 3  # at once, for one fetch
_HEAD_START = 0.25  # seconds before the next address is tried as well, as in RFC 8305
_LAST_CHANCE = 1.0  # seconds before the oldest attempt makes room for the next
# A machine without IPv6 says this of every IPv6 address, so any other error tells more.
_NO_ROUTE = (errno.ENETUNREACH, errno.EAFNOSUPPORT, errno.EADDRNOTAVAIL)


async def connect(addresses: Sequence[str], port: int) -> tuple[socket.socket, str]:
    if len(addresses) > 1:
        return await _race(_alternating(addresses), port)
    try:
        return await _open(addresses[0], port), addresses[0]
    except OSError as error:
        raise connect_failure(error, addresses[0], port) from None


def _alternating(addresses: Sequence[str]) -> list[str]:
    """The resolver's order, but with IPv4 and IPv6 taking turns."""
    first = [each for each in addresses if (":" in each) == (":" in addresses[0])]
    second = [each for each in addresses if each not in first]
    return [each for pair in zip_longest(first, second) for each in pair if each]


async def _open(address: str, port: int) -> socket.socket:
    sock = socket.socket(socket.AF_INET6 if ":" in address else socket.AF_INET)
    try:
        sock.setblocking(False)
        sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        await asyncio.get_running_loop().sock_connect(sock, (address, port))
    except BaseException:
        sock.close()
        raise
    return sock


async def _race(untried: list[str], port: int) -> tuple[socket.socket, str]:
    attempts: dict[asyncio.Task[socket.socket], str] = {}
    failures: list[tuple[OSError, str]] = []
    try:
        while untried or attempts:
            if untried:
                if len(attempts) == MAX_ATTEMPTS:
                    oldest = next(iter(attempts))
                    del attempts[oldest]
                    _abandon(oldest)
                address = untried.pop(0)
                attempts[asyncio.create_task(_open(address, port))] = address
            pause = _LAST_CHANCE if len(attempts) == MAX_ATTEMPTS else _HEAD_START
            done, _ = await asyncio.wait(
                attempts, timeout=pause if untried else None, return_when=asyncio.FIRST_COMPLETED
            )
            for attempt in done:
                address = attempts.pop(attempt)
                try:
                    return attempt.result(), address
                except OSError as error:
                    failures.append((error, address))
    finally:
        for attempt in attempts:
            _abandon(attempt)
    raise connect_failure(*min(failures, key=lambda failure: failure[0].errno in _NO_ROUTE), port)


def _abandon(attempt: asyncio.Task[socket.socket]) -> None:
    if not attempt.cancel() and not attempt.cancelled() and not attempt.exception():
        attempt.result().close()
