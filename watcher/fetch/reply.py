"""A server's reply, whose body is read on demand and under a cap."""

import asyncio
from collections.abc import AsyncGenerator, AsyncIterator

import httpcore
import httpx

from watcher.fetch.failures import FetchError, malformed_reply
from watcher.fetch.inflate import Inflater, is_compressed
from watcher.fetch.progress import Hop, Progress
from watcher.fetch.urls import without_credentials
from watcher.model.fetched import Cause

Headers = tuple[tuple[str, str], ...]

# Each chunk costs CPU however small it is. This many are free; after that they must carry something.
_FREE_CHUNKS = 50_000
_BYTES_PER_CHUNK = 128
_STEPS_PER_PAUSE = 32


class Reply:
    """Holds a connection until its body has been read or it is closed."""

    def __init__(self, response: httpx.Response, progress: Progress, max_bytes: int) -> None:
        self.url = progress.url
        self.redirects: tuple[Hop, ...] = tuple(progress.redirects)
        self.status = response.status_code
        self.address = progress.address
        self.raw_headers = {name.lower(): value for name, value in reversed(response.headers.raw)}
        self.headers: Headers = tuple(
            (name.decode().lower(), without_credentials(value.decode(errors="replace")))
            for name, value in response.headers.raw
        )
        self.truncated = False  # the body went on past the cap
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

    async def read(self) -> bytes:
        return b"".join([chunk async for chunk in self.chunks()])

    async def aclose(self) -> None:
        await self._response.aclose()
        if self._chunks:
            await self._chunks.aclose()

    async def _decoded(self) -> AsyncGenerator[bytes, None]:
        if self._response.is_closed or self.status in (204, 304) or self.header("content-length") == "0":
            return
        inflater = Inflater() if is_compressed(self.header_values("content-encoding")) else None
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
            if inflater:
                inflater.finish()
        except httpcore.RemoteProtocolError as error:
            raise malformed_reply(error) from None
        finally:
            await self._response.aclose()


async def _pause(steps: int, size: int) -> None:
    if steps > _FREE_CHUNKS + size // _BYTES_PER_CHUNK:
        raise FetchError(Cause.PROTOCOL, "the reply comes in too many tiny chunks")
    await asyncio.sleep(0)  # a fast sender must not keep the loop from other sites
