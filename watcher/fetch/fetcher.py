"""The one way to ask a site for something, and the response, whose body is read on demand and under a cap."""

import asyncio
import io
from collections.abc import AsyncGenerator, AsyncIterator, Awaitable, Callable, Sequence
from contextlib import asynccontextmanager, suppress
from typing import Self

import httpx

from watcher.fetch import headers
from watcher.fetch.exchange import WITHOUT_BODY
from watcher.fetch.failures import FetchError, OwnFaultError
from watcher.fetch.inflate import decompressor_for
from watcher.fetch.limits import LARGE_BODY_BYTES, FetchProgress, NoRoomError, Redirect, fit_concurrency
from watcher.fetch.outcomes import REDIRECT_STATUSES, SNIFF_BYTES, classify, outcome_of
from watcher.fetch.resolver import Resolver, system_resolver
from watcher.fetch.transport import GuardedTransport
from watcher.fetch.urls import parse_url, redirect_target, without_credentials
from watcher.model.fetched import MAX_BODY_BYTES, Cause, Fetched, Outcome, Validators, too_many_redirects
from watcher.network import retry_after
from watcher.origins import bare_name, host_of, origin_of
from watcher.robots.body import reads_as_robots_file
from watcher.settings.values import Watch
from watcher.times import utc_now

Headers = tuple[tuple[str, str], ...]

# Each chunk costs CPU however small it is. This many are free; after that they must carry something.
_FREE_CHUNKS = 50_000
_BYTES_PER_CHUNK = 128
_STEPS_PER_PAUSE = 32

__all__ = ["MAX_REDIRECTS", "FetchError", "Fetcher", "Follow", "OwnFaultError", "Redirect", "SiteResponse"]

# Says whether to follow a redirect to this address. It may be a coroutine function, and may fetch.
Follow = Callable[[str], bool | Awaitable[bool]]

MAX_REDIRECTS = 10
_ERROR_PAGE_SECONDS = 2
_SHORTEST_SECRET = 6
_ACCEPT = ((b"Accept", b"*/*"), (b"Accept-Encoding", b"gzip"))
_NO_BODY = httpx.ByteStream(b"")


class SiteResponse:
    """Holds a connection until its body has been read or it is closed."""

    def __init__(
        self, response: httpx.Response, progress: FetchProgress, max_bytes: int, secrets: Sequence[bytes] = ()
    ) -> None:
        self.url = progress.url
        self.redirects: tuple[Redirect, ...] = tuple(progress.redirects)
        self.status = response.status_code
        self.address = progress.address
        raw = [(name.lower(), value) for name, value in response.headers.raw]
        self.raw_headers = dict(reversed(raw))
        self.headers: Headers = tuple(
            (name.decode(), without_credentials(value.decode(errors="replace")))
            for name, value in raw
            if not (secrets and any(each in value for each in secrets))  # an echo must not be stored
        )
        self.truncated = False  # the body went on past the cap
        self.may_be_cut = False  # known once the body is read
        self.vetoed: str | None = None  # where this redirect leads, if the caller would not follow it
        self._response = response
        self._max_bytes = max_bytes
        self._chunks: AsyncGenerator[bytes, None] | None = None

    def header(self, name: str) -> str | None:
        """The first value under a lower-case name."""
        return next((value for each, value in self.headers if each == name), None)

    def header_values(self, name: str) -> list[str]:
        return [value for each, value in self.headers if each == name]

    def chunks(self) -> AsyncIterator[bytes]:
        """The decoded body, once. Ends at the cap, setting `truncated`; raises FetchError if cut off."""
        self._chunks = self._chunks or self._decoded()
        return self._chunks

    async def read(self, take_room: Callable[[], bool] | None = None) -> bytes:
        body = io.BytesIO()  # unlike a list of chunks, it is not copied at the end
        async for chunk in self.chunks():
            body.write(chunk)
            if take_room and body.tell() > LARGE_BODY_BYTES and not take_room():
                raise NoRoomError
        return body.getvalue()

    async def aclose(self) -> None:
        await self._response.aclose()
        if self._chunks:
            await self._chunks.aclose()

    async def _decoded(self) -> AsyncGenerator[bytes, None]:
        if self._response.is_closed or self.status in WITHOUT_BODY:
            return
        inflater = decompressor_for(self.header_values("content-encoding"))
        size = steps = 0
        assert isinstance(self._response.stream, httpx.AsyncByteStream)
        try:
            async for sent in self._response.stream:
                for piece in inflater.feed(sent) if inflater else (sent,):
                    if size + len(piece) > self._max_bytes:
                        self.truncated = True
                        yield piece[: self._max_bytes - size]
                        return
                    size += len(piece)
                    yield piece
                steps += 1
                if steps % _STEPS_PER_PAUSE == 0:
                    await _pause(steps, size)
            if inflater and (size or self.header("content-length") != "0"):  # empty in any encoding
                inflater.finish()
            self.may_be_cut = not inflater and self._response.extensions.get("open_ended", False)
        finally:
            await self._response.aclose()


async def _pause(steps: int, size: int) -> None:
    if steps > _FREE_CHUNKS + size // _BYTES_PER_CHUNK:
        raise FetchError(Cause.PROTOCOL, "the reply comes in too many tiny chunks")
    await asyncio.sleep(0)  # a fast sender must not keep the loop from other sites


class Fetcher:
    """Shared by all tasks of one event loop. `resolver` is a blocking function from a name to addresses.

    Requests go straight to the transport: an httpx client would add only a cookie jar and unbounded
    decoding, neither of which is safe with strangers.
    """

    def __init__(self, watch: Watch, *, resolver: Resolver = system_resolver) -> None:
        self.concurrency = fit_concurrency(watch.concurrency)
        self._watch = watch
        self._agent = headers.agent_header(watch.user_agent)
        self._own_headers: dict[str, list[tuple[bytes, bytes]]] = {}  # by origin
        for origin, name, value in watch.headers:
            self._own_headers.setdefault(origin, []).append((name.encode(), value.encode()))
        self._transport = GuardedTransport(watch, self.concurrency, resolver)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self._transport.aclose()

    async def robots(
        self,
        site: str,
        *,
        trusted_address: bool,
        validators: Validators | None = None,
        user_agent: str | None = None,
        max_queue: int | None = None,
        take_room: Callable[[], bool] | None = None,
        asked_for: str | None = None,
    ) -> Fetched:
        """Ask an origin for its robots.txt. Whatever the site or the network does is an outcome.

        With `trusted_address`, the operator named this site, so it may be `localhost` or a private address.
        With `max_queue`, it raises QueueFullError rather than wait behind that many for one server.
        `take_room` is asked while a large body is read. If it says no, NoRoomError is raised, since a
        server that is kept waiting may hang up, which would look like an outage.
        `asked_for` is the site whose pages led here, if it is another.
        """
        progress = FetchProgress(
            f"{site}/robots.txt", self._watch.timeout, host_of(site) if trusted_address else None
        )
        progress.max_queue = max_queue
        try:
            response = await self._open(progress, MAX_BODY_BYTES, user_agent, asked_for or site, validators)
            try:
                is_file = 200 <= response.status < 300
                body = await (response.read(take_room) if is_file else _error_page(response))
            finally:
                await response.aclose()
        except FetchError as error:
            return _failed(error, progress)
        return _fetched(response, body, validators)

    @asynccontextmanager
    async def get(
        self,
        url: str,
        *,
        max_bytes: int,
        timeout: float | None = None,
        user_agent: str | None = None,
        trusted_site: str | None = None,
        follow: Follow | None = None,
        asked_for: str | None = None,
        validators: Validators | None = None,
    ) -> AsyncIterator[SiteResponse]:
        """Ask for any address, and give the last response whatever its status. Raises FetchError.

        `max_bytes` caps the decoded body, and `timeout` covers everything up to its last byte.
        `trusted_site` is the origin that the operator named, if any. Where `follow` says no, the response
        is that redirect, with `vetoed` set and no body. Leave the block before fetching anything else.
        `asked_for` is the site on whose behalf it is asked, without which no configured header is sent.
        """
        seconds = self._watch.timeout if timeout is None else timeout
        progress = FetchProgress(url, seconds, host_of(trusted_site) if trusted_site else None)
        response = await self._open(progress, max_bytes, user_agent, asked_for, validators, follow)
        try:
            yield response
        finally:
            await response.aclose()

    async def _open(
        self,
        progress: FetchProgress,
        max_bytes: int,
        user_agent: str | None,
        site: str | None,
        validators: Validators | None,
        follow: Follow | None = None,
    ) -> SiteResponse:
        agent = headers.agent_header(user_agent) if user_agent else self._agent
        extensions = {"progress": progress, "max_bytes": max_bytes}
        url = parse_url(progress.url)
        while True:
            progress.url = str(url)
            sent = [(b"Host", url.netloc), agent, *_ACCEPT]
            if own := self._headers_for(progress.url, site):
                replaced = {name.lower() for name, _ in own} - ({b"user-agent"} if user_agent else set())
                sent = [each for each in sent if each[0].lower() not in replaced]
                sent += [each for each in own if each[0].lower() in replaced]
            if too_many_redirects(progress.redirects):
                validators = None  # a 304 would hide that the chain has grown
            if condition := headers.condition_header(validators, progress.url):
                sent.append(condition)
            request = httpx.Request("GET", url, headers=sent, stream=_NO_BODY, extensions=extensions)
            secrets = [value for _, value in own if len(value) >= _SHORTEST_SECRET]
            response = SiteResponse(
                await self._transport.handle_async_request(request), progress, max_bytes, secrets
            )
            # Sucuri's challenge page is a redirect that leads nowhere.
            location = response.raw_headers.get(b"location")
            if response.status not in REDIRECT_STATUSES or not location:
                return response
            await response.aclose()
            url = redirect_target(progress.url, location)
            if follow and not await progress.untimed(_may_follow(follow, str(url))):
                response.vetoed = str(url)
                return response
            progress.redirects.append(Redirect(progress.url, response.status))
            # A loop is not cut short: some hosts send a new visitor round once, and then serve the file.
            if len(progress.redirects) > MAX_REDIRECTS:
                looping = any(redirect.url == str(url) for redirect in progress.redirects)
                detail = "a redirect loop" if looping else f"more than {MAX_REDIRECTS} redirects"
                raise FetchError(Cause.REDIRECTS, detail)

    def _headers_for(self, url: str, site: str | None) -> list[tuple[bytes, bytes]]:
        """Not on another site's behalf, which could otherwise read a staging site through a redirect."""
        origin = origin_of(url) if self._own_headers and site else None
        return (
            self._own_headers.get(origin, []) if origin and bare_name(origin) == bare_name(site or "") else []
        )


async def _may_follow(follow: Follow, url: str) -> bool:
    answer = follow(url)
    return await answer if isinstance(answer, Awaitable) else answer


async def _error_page(response: SiteResponse) -> bytes:
    """Enough to know a challenge or a robots.txt by. The status stands, whatever becomes of the body."""
    if response.status == 304:
        return b""
    page = b""
    with suppress(FetchError, TimeoutError):
        async with asyncio.timeout(_ERROR_PAGE_SECONDS):
            async for chunk in response.chunks():
                page += chunk
                if len(page) >= SNIFF_BYTES:
                    break
    return page


def _fetched(response: SiteResponse, body: bytes, sent: Validators | None) -> Fetched:
    too_far = too_many_redirects(response.redirects)
    conditional = not too_far and headers.condition_header(sent, response.url) is not None
    # Whatever its page looks like, a 404 or 410 says that there is no file.
    page = b"" if response.status in (404, 410) else body
    outcome, cause, detail = classify(response.status, response.headers, page, conditional=conditional)
    is_file = outcome is Outcome.OK
    validators = sent if outcome is Outcome.NOT_MODIFIED else None
    wait = None
    if is_file and not too_far:
        validators = headers.issued_validators(response.raw_headers, response.url)
    elif outcome.failed:
        wait = retry_after(response.header("retry-after"), response.header("date"), utc_now())
    return Fetched(
        outcome,
        response.url,
        http_status=response.status,
        body=body if is_file else b"",
        truncated=is_file and response.truncated,
        redirects=tuple(redirect.url for redirect in response.redirects),
        headers=() if outcome is Outcome.NOT_MODIFIED else headers.stored_headers(response.headers),
        validators=validators,
        cause=cause,
        detail=detail,
        retry_after=wait,
        address=response.address,
        answered=True,
        may_be_cut=is_file and response.may_be_cut,
        ignored_text=cause is Cause.STATUS and reads_as_robots_file(body),
    )


def _failed(error: FetchError, progress: FetchProgress) -> Fetched:
    own_fault = isinstance(error, OwnFaultError)
    return Fetched(
        outcome_of(error.cause),
        progress.url,
        http_status=progress.redirects[-1].status if error.cause is Cause.REDIRECTS else None,
        redirects=tuple(redirect.url for redirect in progress.redirects),
        cause=error.cause,
        detail=error.detail,
        address=None if own_fault else progress.address,
        answered=progress.answered and not own_fault,
    )
