"""Splits a body into lines and fields the way Google's parser does, noting what it forgave."""

import codecs
from collections.abc import Iterator
from functools import lru_cache
from itertools import starmap
from typing import NamedTuple

SIZE_LIMIT = 500 * 1024
LINE_LIMIT = 16_663  # eight times the longest URL of old browsers, less a terminator

# Google tests only how a name begins, so `Disallowed` is Disallow. The first spelling is the right one.
_SPELLINGS = {
    "user-agent": ("user-agent", "useragent", "user agent"),
    "allow": ("allow",),
    "disallow": ("disallow", "dissallow", "dissalow", "disalow", "diasllow", "disallaw"),
    "sitemap": ("sitemap", "site-map"),
}
STANDARD_FIELDS = frozenset(_SPELLINGS)
# Fields that Google passes over but somebody reads, or once did.
EXTENSION_FIELDS = frozenset(
    {
        "clean-param",
        "content-signal",
        "content-usage",
        "crawl-delay",
        "host",
        "license",
        "noindex",
        "request-rate",
        "visit-time",
    }
)
FILE_WIDE_FIELDS = frozenset({"clean-param", "host"})  # wherever they stand


class Line(NamedTuple):
    number: int
    raw: bytes  # without its line end
    text: str  # as written, without comment and outer space; bytes that are no UTF-8 read like \xe9
    name: str  # the field's name as written; empty if the line holds no field
    field: str  # one of STANDARD_FIELDS however it was spelled, else the name in lower case
    raw_value: bytes
    missing_colon: bool

    @property
    def value(self) -> str:
        return decoded(self.raw_value)

    @property
    def comment(self) -> str | None:
        _, mark, comment = self.raw.partition(b"#")
        return decoded(comment.strip()) if mark else None

    @property
    def typo(self) -> bool:
        """The name is misspelled in a way that Google accepts."""
        return self.field in STANDARD_FIELDS and self.name.lower() != self.field

    @property
    def too_long(self) -> bool:
        return len(self.raw) > LINE_LIMIT

    @property
    def unknown_field(self) -> bool:
        return bool(self.field) and self.field not in STANDARD_FIELDS and self.field not in EXTENSION_FIELDS


def decoded(data: bytes) -> str:
    return data.decode("utf-8", "backslashreplace")


def read_lines(body: bytes) -> Iterator[Line]:
    """Every line of the first 500 KiB, blank ones and comments included."""
    return starmap(read_line, numbered_lines(body))


def numbered_lines(body: bytes) -> Iterator[tuple[int, bytes]]:
    return enumerate(_without_bom(body[:SIZE_LIMIT]).splitlines(), 1)


def read_line(number: int, raw: bytes) -> Line:
    return Line(number, raw, *split_line(raw))


def split_line(raw: bytes) -> tuple[str, str, str, bytes, bool]:
    """The rest of a `Line`, for the parser, which has no time to build one."""
    # Google reads C strings, so a NUL hides the rest of its line.
    content = raw[:LINE_LIMIT].partition(b"#")[0].partition(b"\0")[0].strip()
    name, colon, value = content.partition(b":")
    if not colon:
        name, value = _two_words(content)
    written, field = _field_named(name)
    return decoded(content), written, field, value.strip(), bool(field) and not colon


def _without_bom(body: bytes) -> bytes:
    for length in (3, 2, 1):  # the beginning of a mark is skipped too
        if body.startswith(codecs.BOM_UTF8[:length]):
            return body[length:]
    return body


def _two_words(content: bytes) -> tuple[bytes, bytes]:
    name, _, rest = content.replace(b"\t", b" ").partition(b" ")
    value = rest.lstrip(b" ")
    return (name, value) if value and b" " not in value else (b"", b"")


@lru_cache(maxsize=128)
def _field_named(name: bytes) -> tuple[str, str]:
    name = name.strip()
    lowered = decoded(name.lower())
    standard = (field for field, spellings in _SPELLINGS.items() if lowered.startswith(spellings))
    return decoded(name), next(standard, lowered)


def cut_line(body: bytes) -> int | None:
    """The line in which crawlers stop reading a file that is too large."""
    return len(body[: SIZE_LIMIT + 1].splitlines()) if len(body) > SIZE_LIMIT else None
