"""One HTTP/1.1 request and its response, over a stream that is already open.

h11 finds the end of a body. Heads are read here, since browsers and crawlers overlook slips in them that
h11 refuses, and each would look like an outage.
"""

import re
from collections.abc import AsyncIterator
from contextlib import suppress
from functools import cached_property

import h11

from watcher.fetch.failures import CUT_OFF, FetchError, malformed_body
from watcher.fetch.streams import Stream
from watcher.model.fetched import Cause

RawHeaders = list[tuple[bytes, bytes]]

_MAX_HEAD_BYTES = 100 * 1024
_END_OF_HEAD = re.compile(rb"\n\r?\n")
_STATUS_LINE = re.compile(rb"(HTTP/[\d.]++)[ \t]++(?!101)([1-9]\d\d)")
_FOLD = re.compile(rb"\r?\n[ \t]++")
_LINE = re.compile(rb"\n(?:([-!#$%&'*+.^_`|~0-9A-Za-z]++)[ \t]*+|[^:\n]*+):([^\0\n\v\f\r]*+)\r?(?![^\n])")
WITHOUT_BODY = (204, 304)


class Exchange:
    def __init__(self, stream: Stream) -> None:
        self._stream = stream
        self._version, self._status, self._headers = b"", 0, RawHeaders()
        self._unread = b""

    async def request(
        self, method: bytes, target: bytes, headers: RawHeaders, body: bytes = b""
    ) -> tuple[int, RawHeaders]:
        """The status and headers of the response."""
        self._stream.write(_head(method, target, headers) + body)
        while self._status < 200:
            head = await self._read_head()
            if not (line := _STATUS_LINE.match(head)):
                raise FetchError(Cause.PROTOCOL, "the reply is not HTTP")
            self._version, self._status = line[1], int(line[2])
        lines = _LINE.findall(head := _FOLD.sub(b" ", head))
        if len(lines) < head.count(b"\n"):  # the body may have begun without its blank line
            raise FetchError(Cause.PROTOCOL, "the reply has a malformed header")
        self._headers = [(name, value.strip()) for name, value in lines if name]  # unless that is no name
        return self._status, self._headers

    async def body(self) -> AsyncIterator[bytes]:
        if self._has_come_whole():  # as most small ones have, with their head
            yield self._unread
            return
        try:
            while (event := self._framing.next_event()) is h11.NEED_DATA or isinstance(event, h11.Data):
                if isinstance(event, h11.Data):
                    yield bytes(event.data)
                else:
                    self._framing.receive_data(await self._stream.read())
        except (h11.RemoteProtocolError, ValueError) as error:  # the latter for a vast length
            raise malformed_body(error) from None

    @property
    def open_ended(self) -> bool:
        """Only the server's hanging up will end the body."""
        return not (
            self._status in WITHOUT_BODY
            or self._values(b"content-length")
            or b"chunked" in self._values(b"transfer-encoding")
        )

    def leaves_stream_ready(self) -> bool:
        """Whether another request may follow: all of the response has come, and the server will not close."""
        if self._version != b"HTTP/1.1" or b"close" in self._values(b"connection"):
            return False
        if self._has_come_whole():
            return True
        with suppress(h11.RemoteProtocolError, ValueError):
            while isinstance(self._framing.next_event(), h11.Data):
                pass
            return self._framing.their_state is h11.DONE and self._framing.trailing_data == (b"", False)
        return False

    def _has_come_whole(self) -> bool:
        if self._status in WITHOUT_BODY:
            return not self._unread
        lengths = self._values(b"content-length")
        return lengths == {b"%d" % len(self._unread)} and not self._values(b"transfer-encoding")

    @cached_property
    def _framing(self) -> h11.Connection:
        """It is told only what bears on the length of the body."""
        head = [b"HTTP/1.1 %d" % self._status]
        head += (b"Transfer-Encoding: " + each for each in self._values(b"transfer-encoding") - {b"identity"})
        head += (b"Content-Length: " + each for each in self._values(b"content-length"))
        reader = h11.Connection(h11.CLIENT, max_incomplete_event_size=_MAX_HEAD_BYTES)
        reader.receive_data(b"\r\n".join([*head, b"", self._unread]))
        reader.next_event()
        return reader

    def _values(self, wanted: bytes) -> set[bytes]:
        lines = (value for name, value in self._headers if name.lower() == wanted)
        return {each.strip().lower() for line in lines for each in line.split(b",")}

    async def _read_head(self) -> bytes:
        seen, searched = self._unread, 0
        while not (end := _END_OF_HEAD.search(seen, searched)):
            if not b"HTTP/".startswith(seen[:5]):
                return seen
            if len(seen) > _MAX_HEAD_BYTES:
                raise FetchError(Cause.PROTOCOL, "the reply's headers are too large")
            if not (data := await self._stream.read()):
                said = CUT_OFF if seen else "the server closed the connection without a reply"
                raise FetchError(Cause.PROTOCOL, said)
            searched = max(0, len(seen) - 2)
            seen += data
        self._unread = seen[end.end() :]
        return seen[: end.start()]


def _head(method: bytes, target: bytes, headers: RawHeaders) -> bytes:
    head = b"\r\n".join([b"%s %s HTTP/1.1" % (method, target), *map(b": ".join, headers), b"\r\n"])
    if not head.count(b"\r") == head.count(b"\n") == len(headers) + 2:
        raise ValueError("a header of the request holds a line break")
    return head
