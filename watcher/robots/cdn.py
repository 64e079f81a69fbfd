"""A served file is the section that a CDN puts in front, and then its owner's file."""

import re
from typing import NamedTuple


class Marker(NamedTuple):
    cdn: str
    name: str  # after BEGIN and END, in any case
    setting: str  # where the owner changes it


MARKERS = (
    Marker(
        "Cloudflare",
        "Cloudflare Managed content",
        "the managed robots.txt setting, under Security > Settings",
    ),
    Marker(
        "Cloudflare",
        "Cloudflare Bot Preference Sync",
        "Bot Preference Sync and the AI bot policies that it follows",
    ),
)
_MOST_BYTES = 64 * 1024
_END = rb"(?:\r\n?|\n)"
# Comments on the CDN's policy come first, and one blank line parts the section from the owner's file.
_SECTION = (
    rb"(?:[ \t]*+(?:#(?![ \t]*+begin NAME)[^\r\n]*+)?" + _END + rb")*+"
    rb"[ \t]*#[ \t]*begin NAME.*?#[ \t]*end NAME[^\r\n]*+" + _END + rb"{0,2}"
)
_SECTIONS = {
    each: re.compile(_SECTION.replace(b"NAME", re.escape(each.name.encode())), re.IGNORECASE | re.DOTALL)
    for each in MARKERS
}


class Served(NamedTuple):
    section: bytes
    own: bytes
    marker: Marker | None = None

    @property
    def lines(self) -> int:
        """Of the section."""
        return len(self.section.splitlines())

    def with_own(self, own: bytes) -> bytes:
        """What is served once the owner's file is this."""
        return self.section + (b"\n" if self.section[-1:] not in b"\r\n" else b"") + own


def split(body: bytes) -> Served:
    """A section further down was pasted there, so it is the owner's."""
    if b"begin " not in body[:_MOST_BYTES].lower():
        return Served(b"", body)
    end, first, left = 0, None, dict(_SECTIONS)
    while found := next(
        ((each, match) for each, regex in left.items() if (match := regex.match(body, end, _MOST_BYTES))),
        None,
    ):
        end, first = found[1].end(), first or found[0]
        del left[found[0]]
    return Served(body[:end], body[end:], first)
