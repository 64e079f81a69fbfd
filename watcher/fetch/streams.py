"""The byte streams that HTTP is spoken over: a socket to one of a host's addresses, and TLS on any stream."""

import asyncio
import errno
import socket
import ssl
from collections import deque
from collections.abc import Sequence
from contextlib import nullcontext
from typing import cast

import aiohappyeyeballs

from watcher.fetch.failures import (
    FetchError,
    OwnFaultError,
    connect_failure,
    shortage,
    tls_failure,
    transfer_failure,
)
from watcher.fetch.limits import MAX_ATTEMPTS, FetchProgress
from watcher.model.fetched import Cause
from watcher.network import private_authorities, trusting

_ATTEMPT_DELAY = 0.25  # seconds before the next address is tried as well, as in RFC 8305
_GROUP_SECONDS = 1.5  # before a group of addresses makes way for the next
# A machine without IPv6 says this of every IPv6 address, so any other error tells more.
_NO_ROUTE = (errno.ENETUNREACH, errno.EAFNOSUPPORT, errno.EADDRNOTAVAIL)

_READ_BYTES, _BUFFER_BYTES = 64 * 1024, 16 * 1024
_BYTES_BEFORE_BODY = 256 * 1024  # the handshake, interim responses and the headers
_OP_LEGACY_SERVER_CONNECT = 0x4


async def connect(addresses: Sequence[str], port: int) -> tuple["SocketStream", str]:
    """A stream to the address that answers first, and that address. Groups keep the open sockets few."""
    if len(addresses) == 1:  # the loop's own sockets take far fewer system calls
        try:
            _, stream = await asyncio.get_running_loop().create_connection(SocketStream, addresses[0], port)
        except OSError as error:
            raise connect_failure(error, addresses[0], port) from error
        return stream, addresses[0]
    count = -(-len(addresses) // MAX_ATTEMPTS)
    # Taken in strides, each group holds both IPv4 and IPv6.
    groups = deque((addresses[start::count], _GROUP_SECONDS) for start in range(count))
    failures: list[tuple[OSError, str]] = []
    while groups:
        group, seconds = groups.popleft()
        limit = asyncio.timeout(seconds) if groups else None
        try:
            async with limit or nullcontext():
                return await _race(group, port)
        except OSError as error:
            if limit and limit.expired():
                groups.append((group, 2 * seconds))
            elif error.errno is None and len(group) > 1:  # unlike errors come as one text, so ask each alone
                groups.extend(([each], seconds) for each in group)
            else:
                failures.append((error, group[0]))
    cause, address = min(failures, key=lambda failure: failure[0].errno in _NO_ROUTE)
    raise connect_failure(cause, address, port) from cause


async def _race(addresses: Sequence[str], port: int) -> tuple["SocketStream", str]:
    opened: dict[socket.socket, str] = {}

    def new_socket(info: aiohappyeyeballs.AddrInfoType) -> socket.socket:
        sock = socket.socket(info[0], proto=socket.IPPROTO_TCP)
        opened[sock] = info[4][0]
        return sock

    infos = [
        (socket.AF_INET6 if ":" in each else socket.AF_INET, socket.SOCK_STREAM, 0, "", (each, port))
        for each in addresses
    ]
    sock = await aiohappyeyeballs.start_connection(
        infos, happy_eyeballs_delay=_ATTEMPT_DELAY, socket_factory=new_socket
    )
    _, stream = await asyncio.get_running_loop().create_connection(SocketStream, sock=sock)
    return stream, opened[sock]


class SocketStream(asyncio.BufferedProtocol):
    """Reads little ahead, under the fetch's deadline, and no more than it has been allowed."""

    _transport: asyncio.Transport
    _progress: FetchProgress

    def __init__(self) -> None:
        self.from_site = True  # False while it is a proxy that speaks
        self._loop = asyncio.get_running_loop()
        self._buffer, self._unread = bytearray(_BUFFER_BYTES), b""
        self._ended = False
        self._error: Exception | None = None
        self._reader: asyncio.Future[None] | None = None

    def begin(self, progress: FetchProgress) -> None:
        """For each request."""
        self._progress = progress
        self._allowance = _BYTES_BEFORE_BODY
        self._excess = "the reply's headers are too large"

    def allow_body(self, size: int) -> None:
        # Framing, or compressed data that inflates to nothing, could otherwise flow until the time-out.
        self._allowance = 2 * size + 4 * _BYTES_BEFORE_BODY
        self._excess = "the reply goes on and on without content"

    async def read(self) -> bytes:
        if self._allowance < 0:
            raise FetchError(Cause.PROTOCOL, self._excess)
        while (remaining := self._progress.remaining) > 0 and not (self._unread or self._ended):
            self._reader, deadline = self._loop.create_future(), self._loop.call_later(remaining, self._wake)
            try:
                await self._reader
            finally:
                deadline.cancel()
        if remaining <= 0:
            raise self._progress.timed_out()
        data, self._unread = self._unread, b""
        if not data and self._error:
            raise transfer_failure(self._error) if isinstance(self._error, OSError) else self._error
        if len(data) >= _READ_BYTES and not self._transport.is_closing():
            self._transport.resume_reading()
        self._allowance -= len(data)
        if data and self.from_site:
            self._progress.answered = True
        return data

    def write(self, buffer: bytes) -> None:
        """A failure shows in the reading, after whatever the server has said of it."""
        if not self._transport.is_closing():
            self._transport.write(buffer)

    def close(self) -> None:
        self._transport.abort()

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)

    def get_buffer(self, sizehint: int) -> bytearray:
        return self._buffer

    def buffer_updated(self, nbytes: int) -> None:
        self._unread += self._buffer[:nbytes]
        if len(self._unread) >= _READ_BYTES:
            self._transport.pause_reading()
        self._wake()

    def eof_received(self) -> bool:
        self.connection_lost(None)
        return True  # `close` does the rest

    def connection_lost(self, exc: Exception | None) -> None:
        if not self._ended:
            self._ended, self._error = True, exc
        self._wake()

    def _wake(self) -> None:
        if self._reader and not self._reader.done():
            self._reader.set_result(None)


class TlsStream:
    """Lighter than the event loop's TLS, and works inside a proxy's TLS too."""

    def __init__(self, inner: "Stream", context: ssl.SSLContext, host: str) -> None:
        self._inner = inner
        self._host = host.removesuffix(".")
        self._received, self._unsent = ssl.MemoryBIO(), ssl.MemoryBIO()
        self._tls = context.wrap_bio(self._received, self._unsent, server_hostname=self._host)

    async def handshake(self) -> None:
        while True:
            try:
                # Our last message waits for the request, and shares its packet.
                return self._tls.do_handshake()
            except ssl.SSLWantReadError:
                await self._exchange()
            except ssl.SSLError as error:
                raise tls_failure(error, self._host) from None

    async def read(self) -> bytes:
        while True:
            try:
                return self._tls.read(_READ_BYTES)
            except ssl.SSLWantReadError:
                await self._exchange()
            except (ssl.SSLZeroReturnError, ssl.SSLEOFError):
                # Many servers hang up without TLS's close_notify. HTTP's own framing shows a cut.
                return b""
            except ssl.SSLError as error:
                raise tls_failure(error, self._host) from None

    def write(self, buffer: bytes) -> None:
        if buffer:
            try:
                self._tls.write(buffer)
            except ssl.SSLError as error:
                raise tls_failure(error, self._host) from None
            self._inner.write(self._unsent.read())

    async def _exchange(self) -> None:
        self._inner.write(self._unsent.read())
        if data := await self._inner.read():
            self._received.write(data)
        else:
            self._received.write_eof()


def new_tls_context() -> ssl.SSLContext:
    try:
        context = trusting(*private_authorities())
    except OSError as error:
        unreadable = "the trusted certificates cannot be read; check SSL_CERT_FILE"
        raise shortage(error) or OwnFaultError(unreadable) from None
    context.set_alpn_protocols(["http/1.1"])
    # What browsers and crawlers accept is no outage: old servers, and certificates with cosmetic faults.
    context.options |= _OP_LEGACY_SERVER_CONNECT | ssl.OP_NO_RENEGOTIATION
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT
    return context


Stream = SocketStream | TlsStream
