"""The byte streams that httpcore speaks HTTP over: a plain socket, and TLS on top of any stream."""

import asyncio
import socket
import ssl

import httpcore
import httpx

from watcher.fetch.failures import FetchError, OwnFaultError, shortage, tls_failure, transfer_failure
from watcher.fetch.progress import Progress
from watcher.model.fetched import Cause

_READ_BYTES = 64 * 1024
_HEAD_BYTES = 256 * 1024  # the handshake, interim replies and the headers
_OP_LEGACY_SERVER_CONNECT = 0x4


class SocketStream(httpcore.AsyncNetworkStream):
    """Reads only when asked, under the fetch's deadline, and no more than it has been allowed."""

    def __init__(self, sock: socket.socket, progress: Progress) -> None:
        self.from_site = True  # False while it is a proxy that speaks
        self._socket = sock
        self._progress = progress
        self._loop = asyncio.get_running_loop()
        self._allowance = _HEAD_BYTES
        self._excess = "the reply's headers are too large"

    def allow_body(self, size: int) -> None:
        # Framing, or compressed data that inflates to nothing, could otherwise flow until the time-out.
        self._allowance = 2 * size + 4 * _HEAD_BYTES
        self._excess = "the reply goes on and on without content"

    async def read(self, max_bytes: int, timeout: float | None = None) -> bytes:
        if self._allowance < 0:
            raise FetchError(Cause.PROTOCOL, self._excess)
        if self._progress.remaining <= 0:
            raise self._progress.timed_out()
        try:
            data = await self._progress.timed(self._loop.sock_recv(self._socket, max_bytes))
        except OSError as error:
            raise transfer_failure(error) from None
        self._allowance -= len(data)
        if data and self.from_site:
            self._progress.answered = True
        return data

    async def write(self, buffer: bytes, timeout: float | None = None) -> None:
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

    async def aclose(self) -> None:
        self._socket.close()


class TlsStream(httpcore.AsyncNetworkStream):
    """Lighter than the event loop's TLS, and works inside a proxy's TLS too."""

    def __init__(self, inner: httpcore.AsyncNetworkStream, context: ssl.SSLContext, host: str) -> None:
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

    async def read(self, max_bytes: int, timeout: float | None = None) -> bytes:
        while True:
            try:
                return self._tls.read(max_bytes)
            except ssl.SSLWantReadError:
                await self._exchange()
            except (ssl.SSLZeroReturnError, ssl.SSLEOFError):
                # Many servers hang up without TLS's farewell. HTTP's own framing shows a cut.
                return b""
            except ssl.SSLError as error:
                raise tls_failure(error, self._host) from None

    async def write(self, buffer: bytes, timeout: float | None = None) -> None:
        if buffer:
            try:
                self._tls.write(buffer)
            except ssl.SSLError as error:
                raise tls_failure(error, self._host) from None
            await self._inner.write(self._unsent.read())

    async def aclose(self) -> None:
        await self._inner.aclose()

    async def _exchange(self) -> None:
        await self._inner.write(self._unsent.read())
        if data := await self._inner.read(_READ_BYTES):
            self._received.write(data)
        else:
            self._received.write_eof()


def new_tls_context() -> ssl.SSLContext:
    try:
        context = httpx.create_ssl_context()
    except OSError as error:
        unreadable = "the trusted certificates cannot be read; check SSL_CERT_FILE"
        raise shortage(error) or OwnFaultError(unreadable) from None
    context.set_alpn_protocols(["http/1.1"])
    # What browsers and crawlers accept is no outage: old servers, and certificates with cosmetic faults.
    context.options |= _OP_LEGACY_SERVER_CONNECT | ssl.OP_NO_RENEGOTIATION
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT
    return context
