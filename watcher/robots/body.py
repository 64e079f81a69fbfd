"""Tells what kind of data a body is, from its bytes alone."""

import codecs
import re
from enum import StrEnum

_SAMPLE = 4096
_SIGNATURES = (
    b"\x1f\x8b",
    b"PK\x03\x04",
    b"%PDF-",
    b"\x89PNG",
    b"GIF8",
    b"\xff\xd8\xff",
    b"\xd0\xcf\x11\xe0",
)
_CONTROL = bytes(range(32)).translate(None, b"\t\n\v\f\r\x1b")
_OPENS_WITH_TAG = re.compile(rb"<(?:[!?]|[a-z][a-z0-9]*[\s/>])")
_PAGE = re.compile(rb"<(?:!doctype html|html|head|body)[\s>]")
_FIELD = re.compile(rb"(?:\A|[\r\n])[ \t]*(?:user-agent|disallow|allow|sitemap)[ \t]*:")
_COMMENT = re.compile(rb"(?:\A|[\r\n])[ \t]*#[^\r\n]*")


class BodyKind(StrEnum):
    TEXT = "text"
    HTML = "html"
    RTF = "rtf"
    UTF16 = "utf-16"
    BINARY = "binary"


def body_kind(body: bytes) -> BodyKind:
    if body.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) or _unmarked_utf16(body[:_SAMPLE]):
        return BodyKind.UTF16
    # Padding of NULs after the text, which a crashed writer leaves, harms nothing.
    sample = body[:_SAMPLE].rstrip(b"\0") or body[:_SAMPLE]
    controls = len(sample) - len(sample.translate(None, _CONTROL))
    if body.startswith(_SIGNATURES) or controls > max(2, len(sample) // 20):
        return BodyKind.BINARY
    start = body[: 16 * _SAMPLE].removeprefix(codecs.BOM_UTF8).lstrip()[:_SAMPLE].lower()
    if start.startswith(b"{\\rtf"):
        return BodyKind.RTF
    return BodyKind.HTML if b"<" in start and _is_markup(start) else BodyKind.TEXT


def reads_as_robots_file(body: bytes) -> bool:
    """Text with a field in it, as opposed to an error page."""
    start = body[: 16 * _SAMPLE].removeprefix(codecs.BOM_UTF8).lower()
    return body_kind(body) is BodyKind.TEXT and bool(_FIELD.search(start))


def _unmarked_utf16(sample: bytes) -> bool:
    if b"\0" not in sample:
        return False
    fewer, more = sorted((sample[0::2].count(0), sample[1::2].count(0)))
    return len(sample) >= 8 and more > len(sample) * 0.4 and fewer < len(sample) * 0.05


def _is_markup(start: bytes) -> bool:
    field = _FIELD.search(start)
    before_fields = start[: field.start()] if field else start
    # A stray tag or server warning above real rules does not make a page.
    return bool(
        _PAGE.search(_COMMENT.sub(b"", before_fields)) or (not field and _OPENS_WITH_TAG.match(start))
    )
