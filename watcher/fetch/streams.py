"""The byte streams that HTTP is spoken over: a socket to one of a host's addresses, and TLS on any stream."""

import asyncio
import errno
import socket
import ssl
from collections import deque
from collections.abc import Sequence
from contextlib import nullcontext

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

_READ_BYTES = 64 * 1024
_BYTES_BEFORE_BODY = 256 * 1024  # the handshake, interim responses and the headers
_OP_LEGACY_SERVER_CONNECT = 0x4


async def connect(addresses: Sequence[str], port: int) -> tuple[socket.socket, str]:
    """A socket to the address that answers first, and that address. Groups keep the open sockets few."""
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


async def _race(addresses: Sequence[str], port: int) -> tuple[socket.socket, str]:
    opened: dict[socket.socket, str] = {}

    def new_socket(info: aiohappyeyeballs.AddrInfoType) -> socket.socket:
        sock = socket.socket(info[0])
        sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        opened[sock] = info[4][0]
        return sock

    infos = [
        (socket.AF_INET6 if ":" in each else socket.AF_INET, socket.SOCK_STREAM, 0, "", (each, port))
        for each in addresses
    ]
    sock = await aiohappyeyeballs.start_connection(
        infos, happy_eyeballs_delay=_ATTEMPT_DELAY, socket_factory=new_socket
    )
    return sock, opened[sock]


class SocketStream:
    """Reads only when asked, under the fetch's deadline, and no more than it has been allowed."""

    def __init__(self, sock: socket.socket, progress: FetchProgress) -> None:
        self.from_site = True  # False while it is a proxy that speaks
        self._socket = sock
        self._loop = asyncio.get_running_loop()
        self.begin(progress)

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
        if self._progress.remaining <= 0:
            raise self._progress.timed_out()
        try:
            data = await self._progress.timed(self._loop.sock_recv(self._socket, _READ_BYTES))
        except OSError as error:
            raise transfer_failure(error) from None
        self._allowance -= len(data)
        if data and self.from_site:
            self._progress.answered = True
        return data

    async def write(self, buffer: bytes) -> None:
        if not buffer:
            return
        try:
            try:
                sent = self._socket.send(buffer)
            except BlockingIOError:
                sent = 0
            if sent < len(buffer):
                await self._progress.timed(self._loop.sock_sendall(self._socket, buffer[sent:]))
        except OSError as error:
            raise transfer_failure(error) from None

    def close(self) -> None:
        self._socket.close()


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

    async def write(self, buffer: bytes) -> None:
        if buffer:
            try:
                self._tls.write(buffer)
            except ssl.SSLError as error:
                raise tls_failure(error, self._host) from None
            await self._inner.write(self._unsent.read())

    async def _exchange(self) -> None:
        await self._inner.write(self._unsent.read())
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
