"""Printing. Results go to stdout, everything else to stderr, and no text is ever read as markup."""

import json
import logging
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from typing import Any

import typer

from watcher import log_format
from watcher.app.documents import document
from watcher.model.comparison import Rated, Severity, rating
from watcher.text import shorten, visible

COLOURS = {"critical": "red", "warning": "yellow", "info": "cyan", "routine": "bright_black", "ok": "green"}

# A cell or line is plain text, or text with a colour.
Cell = str | tuple[str, str | None]


def reaches(severity: Severity, level: Severity | None) -> bool:
    return level is not None and severity > Severity.NONE and severity >= level


_unsaid: list[list[str]] = []


def say(*cells: Cell) -> None:
    line = "".join(map(_painted, cells))
    if _unsaid:
        _unsaid[-1].append(line)
    else:
        typer.echo(line)


@contextmanager
def at_once() -> Iterator[None]:
    """What is said meanwhile is written together, since each write is flushed."""
    _unsaid.append([])
    try:
        yield
    finally:
        if lines := _unsaid.pop():
            typer.echo("\n".join(lines))


def note(*cells: Cell) -> None:
    if log_format.in_use() is log_format.LogFormat.JSON:
        texts, colours = zip(*map(_split, cells), strict=True)
        level = (
            logging.ERROR if "red" in colours else logging.WARNING if "yellow" in colours else logging.INFO
        )
        logging.getLogger("watcher").log(level, "%s", "".join(texts))
    else:
        typer.echo("".join(map(_painted, cells)), err=True)


def print_json(value: Any) -> None:
    sys.stdout.write(json.dumps(document(value), indent=2) + "\n")


def write_pieces(pieces: Iterator[str]) -> None:
    """In bytes, so that no platform changes the line ends or the encoding."""
    while text := "".join(islice(pieces, 1000)):
        sys.stdout.buffer.write(text.encode("utf-8", "backslashreplace"))
    sys.stdout.buffer.flush()


def badge(severity: Severity) -> Cell:
    return severity.upper(), COLOURS.get(severity)


def rated_badge(rated: Rated) -> Cell:
    return rating(rated).upper(), COLOURS.get(rating(rated))


def group_cell(agents: tuple[str, ...]) -> str:
    if not agents:
        return "-"
    return shorten(agents[0], 24) + (f" +{len(agents) - 1}" if len(agents) > 1 else "")


def print_table(header: Sequence[str], rows: Iterable[Sequence[Cell]]) -> None:
    """Aligned columns, never wrapped or cut, so that a row stays one line for grep."""
    titles: list[Cell] = [(title, "bright_black") for title in header]
    table = [titles, *rows]
    texts = [[visible(cell if isinstance(cell, str) else cell[0]) for cell in row] for row in table]
    widths = [max(map(len, column)) for column in zip(*texts, strict=True)][:-1]
    padded: Iterable[Iterable[str]] = (map(str.ljust, row, [*widths, 0]) for row in texts)
    if sys.stdout.isatty():  # to paint thousands of rows for echo to strip again takes a while
        padded = (
            map(_painted, zip(row, (_split(cell)[1] for cell in cells), strict=True))
            for row, cells in zip(padded, table, strict=True)
        )
    typer.echo("\n".join("  ".join(row).rstrip() for row in padded))


def _split(cell: Cell) -> tuple[str, str | None]:
    return (visible(cell), None) if isinstance(cell, str) else (visible(cell[0]), cell[1])


def _painted(cell: Cell) -> str:
    text, colour = _split(cell)
    return typer.style(text, fg=colour) if colour else text


def caution(*texts: str | None) -> None:
    for text in filter(None, texts):
        note((text, "yellow"))


def note_all(texts: Iterable[str]) -> None:
    for text in texts:
        note(("Note: ", "yellow"), text)


def note_unknown_tags(tags: Sequence[str]) -> None:
    caution(*(f"No site has the tag {tag!r}." for tag in tags))


def input_is_terminal() -> bool:
    return sys.stdin is not None and sys.stdin.isatty()
