"""Decompression in small steps, so that a bomb costs no more than what is kept of it."""

import zlib
from collections.abc import Iterable, Iterator

from watcher.fetch.failures import FetchError
from watcher.model.fetched import Cause

_STEP_BYTES = 64 * 1024
_MAX_MEMBERS = 10_000
_GZIP_MAGIC = b"\x1f\x8b"
_SUPPORTED = frozenset({"gzip", "x-gzip", "deflate"})
_UNSUPPORTED = frozenset({"br", "zstd", "compress", "x-compress"})


def is_compressed(content_encodings: Iterable[str]) -> bool:
    """Values that name no compression, such as `utf-8` or `none`, are passed over, as browsers do."""
    named = [name.strip().lower() for header in content_encodings for name in header.split(",")]
    layers = [name for name in named if name in _SUPPORTED or name in _UNSUPPORTED]
    if len(layers) > 1:
        raise FetchError(Cause.PROTOCOL, "the reply is compressed more than once")
    if layers and layers[0] in _UNSUPPORTED:
        raise FetchError(Cause.PROTOCOL, f"the reply is compressed with {layers[0]}, which was not asked for")
    return bool(layers)


class Inflater:
    """Reads gzip, zlib and bare deflate, going by the first bytes, since servers mix the names up."""

    def __init__(self) -> None:
        self._member: zlib._Decompress | None = None
        self._members = 0
        self._held = b""  # too little to tell the format by
        self._ended = False

    def feed(self, data: bytes) -> Iterator[bytes]:
        data, self._held = self._held + data, b""
        while not self._ended:
            if self._member is None:
                if len(data) < len(_GZIP_MAGIC):
                    self._held = data
                    return
                self._begin(data)
                continue
            try:
                piece = self._member.decompress(data, _STEP_BYTES)
            except zlib.error:
                raise FetchError(Cause.PROTOCOL, "the reply's compressed data is damaged") from None
            if piece:
                yield piece
            if self._member.eof:
                data, self._member = self._member.unused_data, None
            elif not (data := self._member.unconsumed_tail) and not piece:
                return

    def finish(self) -> None:
        if self._member or not self._members or self._held == _GZIP_MAGIC[:1]:
            raise FetchError(Cause.PROTOCOL, "the reply's compressed data was cut off before its end")

    def _begin(self, data: bytes) -> None:
        if data.startswith(_GZIP_MAGIC):
            window = zlib.MAX_WBITS + 16
        elif self._members:
            self._ended = True  # padding or a stray newline after the end
            return
        elif data[0] & 0x0F == zlib.DEFLATED and int.from_bytes(data[:2]) % 31 == 0:
            window = zlib.MAX_WBITS
        else:
            window = -zlib.MAX_WBITS
        self._members += 1
        if self._members > _MAX_MEMBERS:
            raise FetchError(Cause.PROTOCOL, "the reply's compressed data comes in too many parts")
        self._member = zlib.decompressobj(window)
