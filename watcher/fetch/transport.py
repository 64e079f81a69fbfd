"""The httpx transports: a guarded, polite connection for each request, or one for several in a row.

Sites are checked minutes apart, so a pool would keep nothing worth having. httpx's own transport
takes much more CPU for each request.
"""

import asyncio
import os
import ssl
import time
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import suppress
from functools import cached_property, partial

import httpx

from watcher.fetch import failures, guard
from watcher.fetch.exchange import Exchange, RawHeaders
from watcher.fetch.failures import FetchError, OwnFaultError
from watcher.fetch.limits import FetchProgress, HeldSlots, Slots
from watcher.fetch.proxies import Proxy, parse_proxy
from watcher.fetch.resolver import Resolver, ResolverPool, is_address
from watcher.fetch.streams import SocketStream, Stream, TlsStream, connect, new_tls_context
from watcher.model.fetched import Cause
from watcher.network import ProxyVariables
from watcher.origins import DEFAULT_PORTS
from watcher.settings.values import Watch
from watcher.text import status_words

_MAX_ADDRESSES = 64
_GATEWAY_STATUSES = (502, 503, 504)
_KEPT_SECONDS = 1  # a server that takes one connection at a time keeps all others waiting for as long


class Connection(httpx.AsyncByteStream):
    """What one request holds, and its body as sent. Closing it gives everything back."""

    def __init__(self, slots: HeldSlots) -> None:
        self.slots = slots
        self.socket: SocketStream | None = None
        self.stream: Stream | None = None  # once HTTP can be spoken over it
        self.forwarder: Proxy | None = None  # that is asked for the whole address, in place of the server
        self.exchange: Exchange | None = None
        self.keep: Callable[[Connection], bool] | None = None  # says whether it has taken over the socket

    async def connect(
        self, addresses: Sequence[str], port: int, progress: FetchProgress
    ) -> tuple[SocketStream, str]:
        self.socket, address = await progress.timed(connect(addresses, port))
        self.socket.begin(progress)
        return self.socket, address

    def __aiter__(self) -> AsyncIterator[bytes]:
        assert self.exchange
        return self.exchange.body()

    async def aclose(self) -> None:
        self.slots.release()
        if self.socket and not (self.keep and self.keep(self)):
            self.socket.close()


class GuardedTransport(httpx.AsyncBaseTransport):
    """Each request brings its fetch's `progress` and `max_bytes` as extensions. Only a POST has a body.

    The response's one extension says whether it is `open_ended`.
    """

    def __init__(
        self,
        watch: Watch,
        concurrency: int,
        resolver: Resolver,
        tls: Callable[[], ssl.SSLContext] = new_tls_context,
    ) -> None:
        self._tls = tls
        self._allow_private = watch.allow_private
        self._proxies = ProxyVariables(os.environ)
        # A lookup cannot be interrupted, so its thread may outlive several fetches.
        self._resolver = ResolverPool(resolver, size=max(256, 8 * concurrency))
        self._lookups = Slots(concurrency)
        self._slots = (Slots(watch.per_host), Slots(watch.per_address), Slots(concurrency))

    @cached_property
    def _tls_context(self) -> ssl.SSLContext:
        return self._tls()

    async def aclose(self) -> None:
        self._resolver.close()

    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        return await self._respond(request, Connection(HeldSlots(*self._slots)))

    async def _respond(self, request: httpx.Request, connection: Connection) -> httpx.Response:
        try:
            stream = connection.stream or await self._open(request, connection)
            status, headers = await _ask(request, connection, stream)
        except BaseException as error:
            await connection.aclose()
            # ssl imports modules on first use, which needs a free file too.
            if isinstance(error, OSError) and (shortage := failures.shortage(error)):
                raise shortage from None
            raise
        assert connection.exchange
        extensions = {"open_ended": connection.exchange.open_ended}
        return httpx.Response(status, headers=headers, stream=connection, extensions=extensions)

    async def _open(self, request: httpx.Request, connection: Connection) -> Stream:
        progress: FetchProgress = request.extensions["progress"]
        url = request.url
        host, port = url.raw_host.decode(), url.port or DEFAULT_PORTS[url.scheme]
        chosen = self._proxies.choose(url.scheme, host, port)
        proxy = parse_proxy(*chosen) if chosen else None
        addresses = await self._permitted(host, progress, proxied=proxy is not None)
        context = self._tls_context if url.scheme == "https" else None
        await progress.untimed(connection.slots.wait(url.netloc.decode(), addresses, progress.max_queue))

        stream: Stream
        if proxy is None:
            progress.stage = f"connecting to {host}"
            stream, progress.address = await connection.connect(addresses, port, progress)
            connection.slots.keep_only(progress.address)
        else:
            stream = await self._reach_proxy(proxy, connection, progress)
            assert connection.socket
            if context:
                await _tunnel(stream, proxy, host, port, progress)
                connection.socket.from_site = True
            else:
                connection.forwarder = proxy
        if context:
            progress.stage = f"setting up TLS with {host}"
            stream = TlsStream(stream, context, host)
            await stream.handshake()
        connection.stream = stream
        return stream

    async def _permitted(self, host: str, progress: FetchProgress, *, proxied: bool) -> Sequence[str]:
        """The addresses to use. Sockets open to these very ones, so DNS cannot change its mind."""
        if proxied and self._allow_private:
            return ()  # nothing to check, and behind a proxy there is often no DNS
        found = await self._resolve(host, progress)
        permitted = [
            address
            for address in found
            if guard.permits(
                address, host, trusted_host=progress.trusted_host, allow_private=self._allow_private
            )
        ]
        # A proxy picks an address for itself, so there they must all pass.
        if not permitted or (proxied and len(permitted) < len(found)):
            raise failures.refused_address(host, next(each for each in found if each not in permitted))
        progress.address = permitted[0]
        return permitted[:_MAX_ADDRESSES]

    async def _resolve(self, host: str, progress: FetchProgress) -> list[str]:
        if is_address(host):
            return [host]
        await progress.untimed(self._lookups.acquire(""))
        try:
            found = await progress.timed(self._resolver.lookup(host))
        except OSError as error:
            raise failures.lookup_failure(error, host) from None
        except OwnFaultError:
            raise
        except FetchError:
            raise FetchError(Cause.DNS, f"the DNS lookup of {host} timed out") from None
        finally:
            self._lookups.release("")
        if not found:
            raise FetchError(Cause.DNS, f"the DNS lookup of {host} failed: it has no address")
        return list(dict.fromkeys(found))

    async def _reach_proxy(self, proxy: Proxy, connection: Connection, progress: FetchProgress) -> Stream:
        """The operator chose the proxy, so the guard does not apply to it."""
        try:
            addresses = await self._resolve(proxy.host, progress)
            progress.stage = "connecting to it"
            socket, _ = await connection.connect(addresses, proxy.port, progress)
            socket.from_site = False
            if not proxy.tls:
                return socket
            stream = TlsStream(socket, self._tls_context, proxy.host)
            await stream.handshake()
        except OwnFaultError:
            raise
        except FetchError as error:
            raise proxy.fault(error.detail) from None
        return stream


class KeepAliveTransport(GuardedTransport):
    """For requests in a row, one at a time, whose handshakes would cost more than all the rest."""

    _idle: tuple[httpx.URL, Connection, asyncio.TimerHandle] | None = None
    _until = 0.0

    async def aclose(self) -> None:
        self._drop()
        await super().aclose()

    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        if self._idle and self._idle[0] == request.url:
            connection = self._take_idle()
            assert connection.socket
            connection.socket.begin(request.extensions["progress"])
            with suppress(FetchError):  # the server may have closed it meanwhile
                return await self._respond_and_keep(request, connection)
        self._drop()
        self._until = time.monotonic() + _KEPT_SECONDS
        return await self._respond_and_keep(request, Connection(HeldSlots(*self._slots)))

    async def _respond_and_keep(self, request: httpx.Request, connection: Connection) -> httpx.Response:
        connection.keep = None
        response = await self._respond(request, connection)
        connection.keep = partial(self._keep, request.url) if response.is_success else None
        return response

    def _keep(self, url: httpx.URL, connection: Connection) -> bool:
        left = self._until - time.monotonic()
        if left > 0 and connection.exchange and connection.exchange.leaves_stream_ready():
            self._idle = url, connection, asyncio.get_running_loop().call_later(left, self._drop)
        return self._idle is not None

    def _take_idle(self) -> Connection:
        assert self._idle
        (_, connection, expiry), self._idle = self._idle, None
        expiry.cancel()
        return connection

    def _drop(self) -> None:
        if self._idle and (socket := self._take_idle().socket):
            socket.close()


async def _ask(request: httpx.Request, connection: Connection, stream: Stream) -> tuple[int, RawHeaders]:
    progress: FetchProgress = request.extensions["progress"]
    target, headers = request.url.raw_path, request.headers.raw
    if proxy := connection.forwarder:
        target, headers = b"http://" + request.url.netloc + target, [*headers, *proxy.headers]
    progress.stage = "waiting for a reply"
    connection.exchange = Exchange(stream)
    if request.method == "POST":
        response = await connection.exchange.request(b"POST", target, headers, request.content)
    elif proxy:
        response = await _forward(connection.exchange, proxy, target, headers)
        progress.answered = True
    else:
        response = await connection.exchange.request(b"GET", target, headers)
    progress.stage = "reading the reply"
    assert connection.socket
    connection.socket.allow_body(request.extensions["max_bytes"])
    return response


async def _tunnel(stream: Stream, proxy: Proxy, host: str, port: int, progress: FetchProgress) -> None:
    authority = (f"[{host}]:{port}" if ":" in host else f"{host}:{port}").encode()
    progress.stage = f"waiting for it to reach {host}"
    try:
        status, _ = await Exchange(stream).request(
            b"CONNECT", authority, [(b"Host", authority), *proxy.headers]
        )
    except FetchError as error:
        raise proxy.fault(error.detail) from None
    if not 200 <= status < 300:
        raise proxy.fault(f"it answered {status_words(status)}")


async def _forward(
    exchange: Exchange, proxy: Proxy, target: bytes, headers: RawHeaders
) -> tuple[int, RawHeaders]:
    """Over plain HTTP the proxy's own errors arrive just like the site's responses."""
    try:
        status, received = await exchange.request(b"GET", target, headers)
    except FetchError as error:
        raise FetchError(error.cause, f"{error.detail} (through the proxy in {proxy.variable})") from None
    said = httpx.Headers(received)
    words = status_words(status)
    if status == 407 or "x-squid-error" in said or "error=" in said.get("proxy-status", ""):
        raise proxy.fault(f"it answered {words}")
    if status in _GATEWAY_STATUSES:
        raise FetchError(Cause.CONNECT, f"{words}, from the site or from the proxy in {proxy.variable}")
    return status, received
