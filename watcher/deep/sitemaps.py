"""Walking a site's sitemaps over the network, within bounds."""

import asyncio
import time
from collections import deque
from collections.abc import AsyncGenerator, Callable, Iterable, Sequence
from contextlib import AbstractAsyncContextManager, aclosing, suppress
from dataclasses import dataclass
from enum import StrEnum
from functools import partial
from typing import NamedTuple

from watcher.fetch.fetcher import Fetcher, FetchError, Follow, SiteResponse
from watcher.fetch.headers import issued_validators
from watcher.fetch.inflate import Inflater
from watcher.fetch.outcomes import SNIFF_BYTES, is_challenge
from watcher.fetch.urls import without_credentials
from watcher.model.fetched import Cause, Validators
from watcher.readers.sitemaps import MAX_BYTES, Found, NotASitemapError, SitemapError, SitemapReader
from watcher.readers.text import GZIP_MAGIC
from watcher.text import status_words

_Get = Callable[..., AbstractAsyncContextManager[SiteResponse]]

_STEP_BYTES = 16 * 1024  # parsed between two turns of the event loop
_STEP_SECONDS = 0.01


@dataclass(frozen=True, slots=True)
class Bounds:
    sitemaps: int = 1000  # files, indexes included
    urls: int = 10_000_000  # entries, repeats included
    bytes_each: int = MAX_BYTES  # uncompressed
    depth: int = 3  # how many indexes may stand above a sitemap


BOUNDS = Bounds()


class Fault(StrEnum):
    FETCH = "fetch"  # no reply, or half of one; `cause` says more
    STATUS = "status"
    NOT_A_SITEMAP = "not_a_sitemap"
    MALFORMED = "malformed"  # a sitemap that breaks off or is damaged
    VETOED = "vetoed"  # by `may_fetch`
    BOUND = "bound"  # one of the bounds, or the deadline


class Unread(NamedTuple):
    """A sitemap that was not read to its end."""

    url: str  # without credentials
    fault: Fault
    detail: str  # a clause, as in "cannot read URL: it is empty"
    status: int | None = None
    cause: Cause | None = None  # LOCAL is our own fault, and GUARD our own refusal
    depth: int = 0  # 0 for a listed sitemap, more for the children of an index

    @property
    def refused(self) -> bool:
        return self.cause == Cause.CHALLENGE or self.status in (401, 403)


@dataclass(frozen=True)
class Walk:
    urls: int  # handed over, repeats included
    sitemaps: int  # files read to their end
    skipped: int  # entries that are no full address
    unread: tuple[Unread, ...]

    @property
    def failures(self) -> tuple[Unread, ...]:
        """What went wrong, as against what we chose not to read."""
        return tuple(each for each in self.unread if each.fault not in (Fault.BOUND, Fault.VETOED))

    @property
    def complete(self) -> bool:
        return not self.unread


class Memory:
    """Lets a walk skip the files that are as they were. This one remembers nothing."""

    def begin(self, url: str) -> Validators | None:
        """Before a file is asked for."""
        return None

    def unchanged(self, url: str) -> tuple[Sequence[str], int]:
        """Its children, and how many URLs it lists."""
        return (), 0

    def read(self, url: str, validators: Validators | None, children: Sequence[str], urls: int) -> None:
        """After a file was read to its end."""


async def walk(
    fetcher: Fetcher,
    sitemaps: str | Iterable[str],
    on_url: Found,
    *,
    trusted_site: str | None,
    deadline: float,
    bounds: Bounds = BOUNDS,
    may_fetch: Follow | None = None,
    asked_for: str | None = None,
    memory: Memory | None = None,
) -> Walk:
    """Read a sitemap, or several under the same bounds, with their children; each once and in turn.

    `on_url` gets every page's full address as written. `deadline` is a moment of `time.monotonic()`.
    `may_fetch` is asked before every request, redirects included, and may be a coroutine function.
    Nothing that a site does is raised.
    """
    get = partial(fetcher.get, trusted_site=trusted_site, follow=may_fetch, asked_for=asked_for)
    walker = _Walker(get, on_url, bounds, may_fetch, memory or Memory())
    for url in [sitemaps] if isinstance(sitemaps, str) else sitemaps:
        walker.enqueue(url, 0)
    return await walker.run(deadline)


class _BoundError(Exception):
    """Ends one file."""


class _EnoughError(_BoundError):
    """Ends the walk."""


class _Walker:
    def __init__(
        self, get: _Get, on_url: Found, bounds: Bounds, may_fetch: Follow | None, memory: Memory
    ) -> None:
        self._get, self._on_url, self._memory = get, on_url, memory
        self._bounds, self._may_fetch = bounds, may_fetch
        self._waiting: deque[tuple[str, int]] = deque()
        self._known: set[str] = set()
        self._unread: list[Unread] = []
        self._told: set[str] = set()
        self._urls = self._read = self._skipped = 0
        self._url, self._depth = "", 0

    def enqueue(self, url: str, depth: int) -> None:
        if url in self._known:
            return
        if depth > self._bounds.depth:
            self._leave_out(url, depth, f"indexes are followed only {self._bounds.depth} deep")
        elif len(self._known) >= self._bounds.sitemaps:
            self._leave_out(url, depth, f"only the first {self._bounds.sitemaps:,} sitemaps are read")
        else:
            self._known.add(url)
            self._waiting.append((url, depth))

    async def run(self, deadline: float) -> Walk:
        limit = asyncio.timeout(deadline - time.monotonic())
        try:
            async with limit:
                while self._waiting:
                    self._url, self._depth = self._waiting.popleft()
                    await self._visit()
        except TimeoutError:
            if not limit.expired():
                raise
            self._stop("the time for reading sitemaps ran out")
        except _EnoughError as error:
            self._stop(str(error))
        return Walk(self._urls, self._read, self._skipped, tuple(self._unread))

    async def _visit(self) -> None:
        if not await self._permitted():
            self._note(Fault.VETOED, "we may not fetch it")
            return
        validators = self._memory.begin(self._url)
        request = self._get(self._url, max_bytes=self._bounds.bytes_each, validators=validators)
        try:
            async with request as reply:
                if reply.vetoed:
                    self._note(Fault.VETOED, "it redirects to an address that we may not fetch")
                elif validators and reply.status == 304:
                    children, urls = self._memory.unchanged(self._url)
                    self._urls, self._read = self._urls + urls, self._read + 1
                    for child in children:
                        self.enqueue(child, self._depth + 1)
                elif not 200 <= reply.status < 300:
                    cause = await _challenge(reply, bytearray())
                    self._note(Fault.STATUS, status_words(reply.status), reply.status, cause)
                else:
                    await self._parse(reply)
        except FetchError as error:
            self._note(Fault.FETCH, error.detail, cause=error.cause)
        except SitemapError as error:
            self._note(Fault.MALFORMED, str(error))
        except _EnoughError:
            raise
        except _BoundError as error:
            self._note(Fault.BOUND, str(error))

    async def _permitted(self) -> bool:
        answer = self._may_fetch(self._url) if self._may_fetch else True
        return answer if isinstance(answer, bool) else await answer

    async def _parse(self, reply: SiteResponse) -> None:
        pages: list[str] = []
        children: list[str] = []
        opening, before = bytearray(), self._urls

        def child(url: str) -> None:
            self.enqueue(url, self._depth + 1)
            if len(children) <= self._bounds.sitemaps:
                children.append(url)

        reader = SitemapReader(pages.append, child)
        try:
            async with aclosing(_unpacked(reply, self._bounds.bytes_each)) as pieces:
                async for piece in pieces:
                    opening += piece[: SNIFF_BYTES - len(opening)]
                    for start in range(0, len(piece), _STEP_BYTES):
                        reader.feed(piece[start : start + _STEP_BYTES])
                        await self._hand_over(pages)
            reader.close()
        except NotASitemapError as error:
            self._note(Fault.NOT_A_SITEMAP, str(error), cause=await _challenge(reply, opening))
            return
        except SitemapError:
            await self._hand_over(pages)
            raise
        finally:
            self._skipped += reader.skipped
        await self._hand_over(pages)
        self._read += 1
        validators = issued_validators(reply.raw_headers, reply.url)
        self._memory.read(self._url, validators, children, self._urls - before)

    async def _hand_over(self, pages: list[str]) -> None:
        """Pauses by the clock too, since a tangled robots.txt makes each URL dear for the caller."""
        pause_at = time.monotonic() + _STEP_SECONDS
        for url in pages:
            if self._urls >= self._bounds.urls:
                raise _EnoughError(f"only the first {self._bounds.urls:,} URLs are read")
            self._urls += 1
            self._on_url(url)
            if time.monotonic() > pause_at:
                await asyncio.sleep(0)
                pause_at = time.monotonic() + _STEP_SECONDS
        pages.clear()
        await asyncio.sleep(0)

    def _note(self, fault: Fault, detail: str, status: int | None = None, cause: Cause | None = None) -> None:
        self._unread.append(Unread(without_credentials(self._url), fault, detail, status, cause, self._depth))

    def _leave_out(self, url: str, depth: int, detail: str) -> None:
        if detail not in self._told:  # once, since an index may list 50,000 more
            self._told.add(detail)
            self._unread.append(Unread(without_credentials(url), Fault.BOUND, detail, depth=depth))

    def _stop(self, detail: str) -> None:
        self._note(Fault.BOUND, detail + (f", with {len(self._waiting):,} more to go" * bool(self._waiting)))


async def _challenge(reply: SiteResponse, opening: bytearray) -> Cause | None:
    """Whether a bot challenge came in the sitemap's place. `opening` is what has been read of the body."""
    with suppress(FetchError):
        while len(opening) < SNIFF_BYTES and (chunk := await anext(reply.chunks(), None)) is not None:
            opening += chunk
    return Cause.CHALLENGE if is_challenge(reply.headers, bytes(opening)) else None


async def _unpacked(reply: SiteResponse, limit: int) -> AsyncGenerator[bytes, None]:
    """The body, unzipped if it is a gzip file. Its first bytes tell, since names and types often lie."""
    inflater: Inflater | None = None
    head, size = b"", 0
    too_large = _BoundError(f"only the first {limit / 2**20:g} MiB of a sitemap are read")
    async for chunk in reply.chunks():
        if len(head) < len(GZIP_MAGIC):
            chunk = head = head + chunk
            if len(head) < len(GZIP_MAGIC):
                continue
            inflater = Inflater() if head.startswith(GZIP_MAGIC) else None
        for piece in inflater.feed(chunk) if inflater else (chunk,):
            yield piece[: limit - size]
            if (size := size + len(piece)) > limit:
                raise too_large
    if reply.truncated:
        raise too_large
    if inflater:
        inflater.finish()
