"""Reads a user's text file, however an editor or a spreadsheet saved it.

Not for robots.txt: crawlers read its bytes as they are, and so must we.
"""

import codecs
import io
from collections.abc import Iterator
from typing import IO

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),  # begins like UTF-16's mark, so it comes first
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
SAMPLE_BYTES = 4096


def decode(data: bytes) -> str:
    """The text, without byte order marks and with every line ending in `\\n`. Never raises."""
    return "".join(decoded_lines(io.BytesIO(data)))


def decoded_lines(file: IO[bytes]) -> Iterator[str]:
    """The same, from the start of a file, which is closed at the end."""
    file.seek(0)
    wide = wide_encoding(file.read(SAMPLE_BYTES))
    file.seek(0)
    before = ""
    with io.TextIOWrapper(file, wide or "latin-1", "replace", newline="") as lines:
        for raw in lines:
            # A file converted twice has CR CR LF; files joined together have a mark at the head of each.
            if not (raw == "\r\n" and before.endswith("\r")):
                line = (raw if wide or raw.isascii() else _narrow(raw.encode("latin-1"))).lstrip("\ufeff")
                yield line.rstrip("\r\n") + "\n" if line.endswith(("\r", "\n")) else line.removesuffix("\x1a")
            before = raw


def wide_encoding(data: bytes) -> str | None:
    for mark, encoding in _MARKS:
        if data.startswith(mark):
            return encoding
    # In UTF-16 every other byte of Latin text is zero; 8-bit text has no zeros.
    sample = data[:SAMPLE_BYTES]
    even, odd = sample[::2].count(0), sample[1::2].count(0)
    if max(even, odd) * 10 > len(sample) and max(even, odd) > 3 * min(even, odd):
        return "utf-16-le" if odd > even else "utf-16-be"
    return None


def _narrow(line: bytes) -> str:
    """Line by line, since a UTF-8 file may have had lines added by a Windows editor."""
    try:
        return line.decode()
    except UnicodeDecodeError:
        return line.removeprefix(codecs.BOM_UTF8).decode("cp1252", "replace")
