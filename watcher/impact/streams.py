"""Turning a stream of bytes into text and lines, for input that arrives in pieces."""

import codecs
import re
from contextlib import suppress

from watcher.decoding import SAMPLE_BYTES, wide_encoding

MAX_LINE = 128 * 1024
_DECLARED = re.compile(rb"""\s*<\?xml[^>]*\sencoding\s*=\s*["']([\w-]{1,30})["']""")
_LEGACY = re.compile(r"iso8859|cp\d|koi8|shift_jis|euc_|gb|big5")
_LINE_END = re.compile(r"\r*\n|\r")
_AS_WINDOWS = "watcher.cp1252"


def _as_windows(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    return error.object[error.start : error.end].decode("cp1252", "replace"), error.end


codecs.register_error(_AS_WINDOWS, _as_windows)


class Decoder:
    """Goes by the first bytes: a byte order mark, UTF-16's zeros or an XML declaration; else UTF-8."""

    def __init__(self) -> None:
        self._held = b""
        self._decoder: codecs.IncrementalDecoder | None = None

    def feed(self, data: bytes, final: bool = False) -> str:
        if self._decoder is None:
            data = self._held = self._held + data
            if len(data) < SAMPLE_BYTES and not final:
                return ""
            self._decoder, self._held = _decoder_for(data), b""
        return self._decoder.decode(data, final).replace("\ufeff", "").replace("\x1a", "")


def _decoder_for(head: bytes) -> codecs.IncrementalDecoder:
    if encoding := wide_encoding(head) or _declared(head):
        return codecs.getincrementaldecoder(encoding)("replace")
    return codecs.getincrementaldecoder("utf-8")(_AS_WINDOWS)


def _declared(head: bytes) -> str | None:
    with suppress(LookupError):
        if (match := _DECLARED.match(head)) and _LEGACY.match(name := codecs.lookup(match[1].decode()).name):
            return name
    return None


class Lines:
    """Whole lines without their endings. Of a longer line, no more than MAX_LINE characters wait."""

    def __init__(self) -> None:
        self._held = ""

    def feed(self, text: str, final: bool = False) -> list[str]:
        text = self._held + text
        returns = ""
        if "\r" not in text:
            lines = text.split("\n")
        else:
            # A return at the very end may be the first half of a line ending.
            body = text if final else text.removesuffix("\r").removesuffix("\r")
            returns = text[len(body) :]
            lines = _LINE_END.split(re.sub("\r{3,}", "\r\r", body))
        last = lines.pop()
        self._held = last[:MAX_LINE] + returns
        return [*lines, last] if final and last else lines
