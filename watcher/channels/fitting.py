"""Cuts a layout down until a service will take it. Whatever is cut is counted."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import TypeVar

from watcher.channels.layout import LONGEST_TEXT, Entry, Layout, Point
from watcher.text import plural, shorten

T = TypeVar("T")


@dataclass(frozen=True, slots=True)
class Room:
    entries: int  # shown in full
    briefs: int  # shown as a headline
    points: int  # findings, and notes, per entry
    sites: int  # named per entry
    characters: int = LONGEST_TEXT  # per text


def fit(layout: Layout, room: Room, render: Callable[[Layout], T], fits: Callable[[T], bool]) -> T:
    """The fullest rendering that fits; failing that, the smallest."""
    for smaller in _shrinking(room):
        rendered = render(cut(layout, smaller))
        if fits(rendered):
            break
    return rendered


def length(text: str) -> int:
    """In UTF-16 units, the strictest way that a service might count characters."""
    return len(text.encode("utf-16-le")) // 2


def _shrinking(room: Room) -> Iterator[Room]:
    yield room
    while room.entries > 1 or room.briefs or room.points > 1 or room.sites > 1:
        room = Room(
            entries=max(1, room.entries * 3 // 4),
            briefs=room.briefs * 3 // 4,
            points=max(1, room.points * 3 // 4),
            sites=max(1, room.sites * 3 // 4),
            characters=max(300, room.characters * 3 // 4),
        )
        yield room
    while room.characters > 20:
        room = replace(room, characters=room.characters * 3 // 4)
        yield room


def cut(layout: Layout, room: Room) -> Layout:
    shown = [_cut_entry(entry, room) for entry in layout.entries[: room.entries + room.briefs]]
    return replace(
        layout,
        entries=tuple(shown[: room.entries]),
        briefs=tuple(shown[room.entries :]),
        left_out=sum(entry.count for entry in layout.entries[len(shown) :]),
    )


def _cut_entry(entry: Entry, room: Room) -> Entry:
    def short(text: str) -> str:
        return shorten(text, room.characters)

    points = [
        Point(short(point.message), tuple((label, short(value)) for label, value in point.evidence))
        for point in entry.points[: room.points]
    ]
    notes = [short(note) for note in entry.notes[: room.points]]
    if (more := len(entry.points) - len(points)) > 0:
        points.append(Point(f"And {plural(more, 'more finding')}."))
    if (more := len(entry.notes) - len(notes)) > 0:
        notes.append(f"And {plural(more, 'more note')}.")
    return replace(
        entry,
        title=short(entry.title),
        points=tuple(points),
        notes=tuple(notes),
        others=tuple(map(short, entry.others[: room.sites])),
        command=entry.command and short(entry.command),
        url=entry.url if entry.url and len(entry.url) <= room.characters else None,  # half a link is no use
    )
