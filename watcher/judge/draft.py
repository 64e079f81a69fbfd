"""A file on its way to being fixed, and the patches that edit it."""

import re
from codecs import BOM_UTF8
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

from watcher.model.fix import LineEdit
from watcher.robots import cdn
from watcher.robots.lines import EXTENSION_FIELDS, FILE_WIDE_FIELDS, decoded
from watcher.robots.parsed_file import ParsedFile
from watcher.robots.parser import Field, Group, RobotsFile

_MOST_PAIRS = 500_000  # of an agent and a line in its group
_MOST_LINES = 20_000  # agents and rules; each draft of a longer file would take tens of MB
_LINE_END = re.compile(rb"\r\n?|\n")
# Lines that are added at one place stand in this order.
AGENT, FIELD, RULE, GROUP, FILE_WIDE = range(5)


class Addition(NamedTuple):
    after: int  # a line's number
    role: int
    order: tuple[int, ...]
    text: bytes
    group: int | None = None  # the position of the group that it joins


# The numbers of the lines to remove, and the lines to add.
Patch = frozenset[int | Addition]


@dataclass(frozen=True)
class Draft:
    """Lines that stay keep their bytes."""

    lines: tuple[tuple[int | None, bytes], ...]  # with its number in the live file, and its end
    mark: bytes  # the byte order mark, if any
    line_end: bytes
    read: Callable[[bytes], ParsedFile]
    added_by_cdn: int = 0  # lines at the top, which no edit can reach

    @classmethod
    def of(cls, body: bytes, read: Callable[[bytes], ParsedFile]) -> Self:
        text, end = body.removeprefix(BOM_UTF8), _LINE_END.search(body)
        lines = tuple(enumerate(text.splitlines(keepends=True), 1))
        return cls(
            lines, body[: len(body) - len(text)], end[0] if end else b"\n", read, cdn.split(body).lines
        )

    @cached_property
    def body(self) -> bytes:
        lines = [line for _, line in self.lines]
        ended = [line if line[-1] in b"\r\n" else line + self.line_end for line in lines[:-1]]
        return b"".join((self.mark, *ended, *lines[-1:]))

    @cached_property
    def file(self) -> ParsedFile:
        return self.read(self.body)

    @property
    def robots(self) -> RobotsFile:
        return self.file.robots

    @cached_property
    def too_intricate(self) -> bool:
        groups = self.robots.groups
        pairs = sum(len(each.agents) * (len(each.rules) + len(each.fields)) for each in groups)
        return pairs > _MOST_PAIRS or sum(len(each.agents) + len(each.rules) for each in groups) > _MOST_LINES

    @property
    def lost_line_ends(self) -> bool:
        """It has run together into one line, to which rules could be added, but not sensibly."""
        agents = (agent for group in self.robots.groups for agent in group.agents)
        return len(self.lines) == 1 and any("allow:" in agent.value.lower() for agent in agents)

    def text(self, number: int) -> bytes:
        return self.lines[number - 1][1].rstrip(b"\r\n")

    def patched(self, patches: Iterable[Patch]) -> "Draft":
        parts = {part for patch in patches if all(map(self._reaches, patch)) for part in patch}
        removed = {part for part in parts if isinstance(part, int)}
        added = [part for part in parts if isinstance(part, Addition)]
        self._keep_groups_apart(removed, added)
        following = defaultdict(list)
        for each in sorted(added, key=lambda each: each[:4]):
            following[each.after].append((None, each.text + self.line_end))
        lines: list[tuple[int | None, bytes]] = [*following[0]]
        for number, line in enumerate(self.lines, 1):
            if number not in removed:
                lines.append(line)
            lines += following.get(number, ())
        return Draft(tuple(lines), self.mark, self.line_end, self.read, self.added_by_cdn)

    def edits_from(self, live: "Draft") -> tuple[LineEdit, ...]:
        """By the line numbers of the owner's file."""
        edits: list[LineEdit] = []
        at, staying = 0, {number for number, _ in self.lines}
        for number, line in ((0, b""), *self.lines):
            if number is None:
                edits.append(LineEdit("add", at, decoded(line.rstrip(b"\r\n"))))
                continue
            at = number
            while at < len(live.lines) and at + 1 not in staying:
                at += 1
                edits.append(LineEdit("remove", at, decoded(live.text(at))))
        return tuple(each._replace(line=each.line - self.added_by_cdn) for each in edits)

    def _reaches(self, part: int | Addition) -> bool:
        return part > self.added_by_cdn if isinstance(part, int) else part.after >= self.added_by_cdn

    def _keep_groups_apart(self, removed: set[int], added: list[Addition]) -> None:
        """Rules without their agents would join the group above, and agents without rules the one below."""
        gains = {(each.group, each.role) for each in added}
        appending, gone = (None, GROUP) in gains, set()
        for position, group in enumerate(self.robots.groups):
            if (position, AGENT) not in gains and all(each.line in removed for each in group.agents):
                removed.update(body_lines(group))
                gone.add(position)
                continue
            for field in own_fields(group):
                if field.agents and all(each.line in removed for each in field.agents):
                    removed.add(field.line)
            ruleless = (position, RULE) not in gains and all(each.line in removed for each in group.rules)
            if ruleless and (group.rules or appending):
                added.append(Addition(last_line(group), RULE, (), b"Disallow:", position))
        added[:] = [each for each in added if each.group not in gone]


def own_fields(group: Group) -> list[Field]:
    return [each for each in group.fields if each.field in EXTENSION_FIELDS - FILE_WIDE_FIELDS]


def body_lines(group: Group) -> list[int]:
    return [rule.line for rule in group.rules] + [each.line for each in own_fields(group)]


def last_line(group: Group) -> int:
    return max([group.agents[-1].line, *body_lines(group)])
