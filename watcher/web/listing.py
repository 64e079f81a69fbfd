"""A file as numbered lines, bounded for a page."""

import codecs
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from watcher.lint.remark import Remark
from watcher.robots.lines import SIZE_LIMIT, decoded
from watcher.text import shorten

MAX_WIDTH = 500


class Line(NamedTuple):
    number: int
    field: str  # up to and with its colon
    value: str
    comment: str


def lines_of(body: bytes) -> list[bytes]:
    """Those that crawlers read, numbered as the parser numbers them."""
    return body[:SIZE_LIMIT].removeprefix(codecs.BOM_UTF8).splitlines()


def shown(number: int, raw: bytes) -> Line:
    content, mark, comment = shorten(decoded(raw[: 4 * MAX_WIDTH + 4]), MAX_WIDTH).partition("#")
    name, colon, value = content.partition(":")
    if colon and name.strip().replace("-", "").isalpha():
        return Line(number, name + colon, value, mark + comment)
    return Line(number, "", content, mark + comment)


def by_line(remarks: Iterable[Remark]) -> dict[int, list[Remark]]:
    found = defaultdict(list)
    for remark in remarks:
        found[remark.line].append(remark)
    return dict(found)
