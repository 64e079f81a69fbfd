"""One HTTP/1.1 request and its response, over a stream that is already open."""

import re
from collections.abc import AsyncIterator
from contextlib import suppress

import h11

from watcher.fetch.failures import FetchError, malformed_response
from watcher.fetch.streams import Stream
from watcher.model.fetched import Cause

RawHeaders = list[tuple[bytes, bytes]]

_MAX_HEAD_BYTES = 100 * 1024
_END_OF_HEAD = re.compile(rb"\n\r?\n")
_INTERIM = re.compile(rb"HTTP/\S++ (?!101)1\d\d\b.*\n\r?\n", re.DOTALL)
_NAME = rb"[-!#$%&'*+.^_`|~0-9A-Za-z]++"
_FAULTY_LINE = re.compile(rb"\n(?![ \t]|" + _NAME + rb":)([^:\n]*+)(:[^\n]*+)")
_PADDED_NAME = re.compile(rb"(" + _NAME + rb")[ \t]+")
_STATUS_LINE = re.compile(rb"\A(HTTP/\S++)(?! \d{3} [^ \t])[ \t]++(\d{3})[ \t]*+")  # a padded one
_CODING = re.compile(rb"\ntransfer-encoding:([^\n]*+)", re.IGNORECASE)


class Exchange:
    def __init__(self, stream: Stream) -> None:
        self._stream = stream
        self._parser = h11.Connection(h11.CLIENT, max_incomplete_event_size=_MAX_HEAD_BYTES)

    async def request(
        self, method: bytes, target: bytes, headers: RawHeaders, body: bytes = b""
    ) -> tuple[int, RawHeaders]:
        """The status and headers of the response."""
        try:
            await self._stream.write(_head(method, target, headers) + body)
        except FetchError:
            if not body:
                raise  # otherwise the server may have refused it early, and said why
        head, rest = await self._read_head(b"")
        while _INTERIM.match(head):
            head, rest = await self._read_head(rest)
        self._parser.receive_data(head)
        if not isinstance(event := await self._next_event(), h11.Response):
            raise FetchError(Cause.PROTOCOL, "the server closed the connection without a reply")
        if rest:  # nothing would mean the end
            self._parser.receive_data(rest)
        return event.status_code, event.headers.raw_items()

    async def body(self) -> AsyncIterator[bytes]:
        while isinstance(event := await self._next_event(), h11.Data):
            yield bytes(event.data)

    def leaves_stream_ready(self) -> bool:
        """Whether another request may follow: all of the response has come, and the server will not close."""
        with suppress(h11.RemoteProtocolError, ValueError):
            while isinstance(self._parser.next_event(), h11.Data):
                pass
        return self._parser.their_state is h11.DONE and self._parser.trailing_data == (b"", False)

    async def _next_event(self) -> object:
        while True:
            try:
                event = self._parser.next_event()
            except (h11.RemoteProtocolError, ValueError) as error:  # the latter for a vast length
                raise malformed_response(error) from None
            if event is not h11.NEED_DATA:
                return event
            self._parser.receive_data(await self._stream.read())

    async def _read_head(self, seen: bytes) -> tuple[bytes, bytes]:
        """Also what came after it."""
        searched = 0
        while not (end := _END_OF_HEAD.search(seen, searched)):
            plausible = len(seen) <= _MAX_HEAD_BYTES and b"HTTP/".startswith(seen[:5])
            if not (plausible and (data := await self._stream.read())):
                return seen, b""
            searched = max(0, len(seen) - 2)
            seen += data
        return _without_slips(seen[: end.start()]) + end[0], seen[end.end() :]


def _head(method: bytes, target: bytes, headers: RawHeaders) -> bytes:
    """h11 only reads, since its checks of what we wrote ourselves are a large part of a fetch."""
    head = b"\r\n".join([b"%s %s HTTP/1.1" % (method, target), *map(b": ".join, headers), b"\r\n"])
    if not head.count(b"\r") == head.count(b"\n") == len(headers) + 2:
        raise ValueError("a header of the request holds a line break")
    return head


def _without_slips(head: bytes) -> bytes:
    """Browsers and crawlers overlook such slips but h11 refuses them, so they would look like an outage."""
    head = _FAULTY_LINE.sub(_repaired, _STATUS_LINE.sub(rb"\1 \2 ", head))
    codings = {each.strip().lower() for line in _CODING.findall(head) for each in line.split(b",")}
    if codings and codings <= {b"chunked", b"identity"}:
        head = _CODING.sub(b"", head) + b"\nTransfer-Encoding: chunked" * (b"chunked" in codings)
    return head


def _repaired(line: re.Match[bytes]) -> bytes:
    """Closes the gap in `Name : value`, and drops a header whose name is no name."""
    name = _PADDED_NAME.fullmatch(line[1])
    return b"\n" + name[1] + line[2] if name else b""
