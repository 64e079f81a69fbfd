"""Splitting addresses by the million."""

import re
from functools import lru_cache

from watcher.origins import origin_of, wire_path

MAX_URL_LENGTH = 8192
_ABSOLUTE = re.compile(r"https?://[^/?#]+", re.IGNORECASE)
_AS_SENT = re.compile(r"/(?:[A-Za-z0-9!$&'()*+,/:;=?@_.~-]++|%[0-9A-F]{2})*+")
_origin_of = lru_cache(maxsize=256)(origin_of)


def is_absolute(url: str) -> bool:
    return len(url) <= MAX_URL_LENGTH and bool(_ABSOLUTE.match(url))


def split(url: str) -> tuple[str | None, str] | None:
    """The origin (None for a bare path) and the wire path. None for what is neither address nor path."""
    if len(url) > MAX_URL_LENGTH:
        return None
    if start := _ABSOLUTE.match(url):
        origin = _origin_of(start[0])
        return (origin, _wire(url[start.end() :])) if origin else None
    return (None, _wire(url)) if url.startswith("/") else None


def _wire(rest: str) -> str:
    # The host keeps a path that begins with two slashes from being read as an address.
    return rest if _AS_SENT.fullmatch(rest) else wire_path("https://host" + rest)
