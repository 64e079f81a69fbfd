"""The httpx transport: one guarded, polite connection for each request.

Sites are checked minutes apart, so a pool would keep nothing worth having. httpx's own transport
takes much more CPU for each request.
"""

import os
import ssl
from collections.abc import AsyncIterator, Callable, Sequence
from functools import cached_property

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


class Connection(httpx.AsyncByteStream):
    """What one request holds, and its body as sent. Closing it gives everything back."""

    def __init__(self, slots: HeldSlots) -> None:
        self.slots = slots
        self.socket: SocketStream | None = None
        self.exchange: Exchange | None = None

    def __aiter__(self) -> AsyncIterator[bytes]:
        assert self.exchange
        return self.exchange.body()

    async def aclose(self) -> None:
        self.slots.release()
        if self.socket:
            self.socket.close()


class GuardedTransport(httpx.AsyncBaseTransport):
    """Each request brings its fetch's `progress` and `max_bytes` as extensions. Only a POST has a body."""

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
        connection = Connection(HeldSlots(*self._slots))
        try:
            status, headers = await self._request(request, connection)
        except BaseException as error:
            await connection.aclose()
            # ssl imports modules on first use, which needs a free file too.
            if isinstance(error, OSError) and (shortage := failures.shortage(error)):
                raise shortage from None
            raise
        return httpx.Response(status, headers=headers, stream=connection)

    async def _request(self, request: httpx.Request, connection: Connection) -> tuple[int, RawHeaders]:
        progress: FetchProgress = request.extensions["progress"]
        url = request.url
        host, port = url.raw_host.decode(), url.port or DEFAULT_PORTS[url.scheme]
        chosen = self._proxies.choose(url.scheme, host, port)
        proxy = parse_proxy(*chosen) if chosen else None
        addresses = await self._permitted(host, progress, proxied=proxy is not None)
        context = self._tls_context if url.scheme == "https" else None
        await progress.untimed(connection.slots.wait(url.netloc.decode(), addresses, progress.max_queue))

        stream: Stream
        target, headers = url.raw_path, request.headers.raw
        if proxy is None:
            progress.stage = f"connecting to {host}"
            sock, progress.address = await progress.timed(connect(addresses, port))
            connection.slots.keep_only(progress.address)
            stream = connection.socket = SocketStream(sock, progress)
        else:
            stream = await self._reach_proxy(proxy, connection, progress)
            assert connection.socket
            if context:
                await _tunnel(stream, proxy, host, port, progress)
                connection.socket.from_site = True
            else:
                target, headers = b"http://" + url.netloc + target, [*headers, *proxy.headers]
        if context:
            progress.stage = f"setting up TLS with {host}"
            stream = TlsStream(stream, context, host)
            await stream.handshake()

        progress.stage = "waiting for a reply"
        connection.exchange = Exchange(stream)
        if request.method == "POST":
            response = await connection.exchange.request(b"POST", target, headers, request.content)
        elif proxy and not context:
            response = await _forward(connection.exchange, proxy, target, headers)
            progress.answered = True
        else:
            response = await connection.exchange.request(b"GET", target, headers)
        progress.stage = "reading the reply"
        connection.socket.allow_body(request.extensions["max_bytes"])
        return response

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
            sock, _ = await progress.timed(connect(addresses, proxy.port))
            connection.socket = SocketStream(sock, progress)
            connection.socket.from_site = False
            if not proxy.tls:
                return connection.socket
            stream = TlsStream(connection.socket, self._tls_context, proxy.host)
            await stream.handshake()
        except OwnFaultError:
            raise
        except FetchError as error:
            raise proxy.fault(error.detail) from None
        return stream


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
