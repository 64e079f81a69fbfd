"""A body with all that has been worked out of it, which comparing, judging and linting share."""

from dataclasses import dataclass, field
from functools import cached_property

from watcher.robots import cdn
from watcher.robots.access import Reading, obeyed_name
from watcher.robots.body import BodyKind, body_kind
from watcher.robots.crawlers import Crawler
from watcher.robots.lines import cut_line
from watcher.robots.parser import STAR, RobotsFile, parse


@dataclass(frozen=True)
class ParsedFile:
    body: bytes
    cdn_after: tuple[int, cdn.Marker] | None = None  # see `numbered_as_own`
    _readings: dict[str | None, Reading] = field(default_factory=dict, compare=False, repr=False)

    @cached_property
    def robots(self) -> RobotsFile:
        return parse(self.body)

    @cached_property
    def kind(self) -> BodyKind:
        return body_kind(self.body)

    @property
    def is_other_data(self) -> bool:
        """A page or other data, in which whatever looks like a field is an accident."""
        return self.kind is not BodyKind.TEXT and not self.robots.groups

    @cached_property
    def cut_line(self) -> int | None:
        return cut_line(self.body)

    def reading(self, crawler: Crawler) -> Reading:
        """Crawlers that obey the same name share one, and with it all that it has worked out."""
        return self.reading_via(obeyed_name(self.robots.named, crawler))

    def reading_via(self, via: str | None) -> Reading:
        if via not in self._readings:
            self._readings[via] = Reading.of(self.robots, via)
        return self._readings[via]

    @property
    def marker(self) -> cdn.Marker | None:
        return self.cdn_after[1] if self.cdn_after else self.served.marker

    @cached_property
    def served(self) -> cdn.Served:
        return cdn.split(self.body)

    def cdn_of(self, line: int | None) -> cdn.Marker | None:
        """That has added this line, if the line makes a difference."""
        return self.marker if line and self.is_added(line) and line not in self._idle_allows else None

    def is_added(self, line: int) -> bool:
        return line > self.cdn_after[0] if self.cdn_after else line <= self.served.lines

    @cached_property
    def _idle_allows(self) -> set[int]:
        """A CDN's `Allow: /` decides whatever nothing blocks, but changes that only where it wins a tie."""
        star = [
            rule
            for position in self.robots.named.get(STAR, ())
            for rule in self.robots.groups[position].rules
        ]
        blocked = {rule.pattern for rule in star if not rule.allow}
        return {rule.line for rule in star if rule.allow and rule.pattern not in blocked}

    @classmethod
    def numbered_as_own(cls, served: cdn.Served) -> "ParsedFile":
        """With the section moved behind the owner's lines, which so keep their numbers. It means the same."""
        if not served.marker:
            return cls(served.own)
        own = served.own + (b"" if served.own[-1:] in b"\r\n" else b"\n")
        ended = b"Disallow:\n" if any(not each.rules for each in parse(own).groups[-1:]) else b""
        return cls(own + ended + served.section, (len(own.splitlines()), served.marker))
