"""Mending the slips in header names that browsers and crawlers overlook, but httpcore refuses.

One mistyped line in a server's configuration would otherwise look like an outage.
"""

import re

import httpcore

_MAX_HEAD_BYTES = 100 * 1024  # httpcore's own limit
_END_OF_HEAD = re.compile(rb"\n\r?\n")
_NAME = rb"[-!#$%&'*+.^_`|~0-9A-Za-z]++"
_FAULTY_LINE = re.compile(rb"\n(?![ \t]|" + _NAME + rb":)([^:\n]*+)(:[^\n]*+)")
_PADDED_NAME = re.compile(rb"(" + _NAME + rb")[ \t]+")


def mend(head: bytes) -> bytes:
    """Close the gap in `Name : value`, and drop a header whose name is no name."""

    def mended(line: re.Match[bytes]) -> bytes:
        name = _PADDED_NAME.fullmatch(line[1])
        return b"\n" + name[1] + line[2] if name else b""

    return _FAULTY_LINE.sub(mended, head)


class MendingStream(httpcore.AsyncNetworkStream):
    def __init__(self, inner: httpcore.AsyncNetworkStream) -> None:
        self._inner = inner
        self._past_head = False

    async def read(self, max_bytes: int, timeout: float | None = None) -> bytes:
        if self._past_head:
            return await self._inner.read(max_bytes)
        self._past_head = True
        seen = b""
        while len(seen) <= _MAX_HEAD_BYTES and b"HTTP/".startswith(seen[:5]):
            if not (data := await self._inner.read(max_bytes)):
                break
            searched = max(0, len(seen) - 2)
            seen += data
            if end := _END_OF_HEAD.search(seen, searched):
                return mend(seen[: end.start()]) + seen[end.start() :]
        return seen

    async def write(self, buffer: bytes, timeout: float | None = None) -> None:
        await self._inner.write(buffer)

    async def aclose(self) -> None:
        await self._inner.aclose()
