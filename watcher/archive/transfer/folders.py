"""Reads a folder of dated files: SITE/NNN-DATE.txt, and the like."""

import re
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path

from watcher.archive.transfer.captures import FILE_GRACE, MOST_GRACE, Item, Skipped, of_version
from watcher.archive.transfer.rating import Progress
from watcher.errors import InputError
from watcher.model.fetched import MAX_BODY_BYTES, Outcome
from watcher.model.history import Version
from watcher.origins import parse_site

SOURCE = "folder"

_DATE = re.compile(
    r"(?<![0-9])((?:19|20)[0-9]{2})([-_.]?)([01][0-9])\2([0-3][0-9])"
    r"(?:[T_ -]?([0-2][0-9])[-_.:]?([0-5][0-9])(?:[-_.:]?([0-5][0-9]))?)?(?![0-9])"
)
_LITTER = ("__macosx", "thumbs.db", "desktop.ini")
_SUFFIXES = re.compile(r"(?i)\.(?!txt$|html?$|robots$)[a-z]+[0-9]?$|~$")


def read(folder: Path, site: str | None, progress: Progress) -> Iterator[Item]:
    """A folder for each site; or one site's own files, where `site` or the folder's name says whose."""
    entries = _entries(folder)
    if site and any(_date_in(path) for path in entries if path.is_file()):
        yield from _site(folder, site)
        return
    if not any(_date_in(path) for each in entries if each.is_dir() for path in _entries(each)):
        if any(_date_in(path) for path in entries if path.is_file()):
            if not (named := _origin(folder.resolve().name)):
                raise InputError(f"{folder} holds the files of one site; say which with --site")
            yield from _site(folder, named)
            return
        raise InputError(f"{folder} holds no dated file; lay it out like example.com/2026-03-01.txt")
    for done, entry in enumerate(entries):
        progress(done, len(entries))
        if not entry.is_dir():
            yield Skipped("not in a site's folder", str(entry))
        elif origin := _origin(entry.name):
            yield from _site(entry, origin) if site in (None, origin) else ()
        else:
            yield Skipped("a folder that is not named after a site; import it with --site", str(entry))


def _origin(name: str) -> str | None:
    try:
        return parse_site(name) if "." in name else None
    except InputError:
        return None


def _site(folder: Path, origin: str) -> Iterator[Item]:
    dated: list[tuple[datetime, Path]] = []
    for path in _entries(folder):
        if path.is_symlink():
            yield Skipped("a link, which could lead to any file on this machine", str(path))
        elif not path.is_file() or not (at := _date_in(path)):
            yield Skipped("not a file with a date in its name, such as 2026-03-01.txt", str(path))
        elif _SUFFIXES.search(path.name):
            yield Skipped("not a .txt file", str(path))
        else:
            dated.append((at, path))
    dated.sort(key=lambda each: each[0])
    for index in range(1, len(dated)):  # files of one date follow each other by a second
        dated[index] = max(dated[index][0], dated[index - 1][0] + timedelta(seconds=1)), dated[index][1]
    for index, (at, path) in enumerate(dated):
        with path.open("rb") as file:
            body = file.read(min(path.stat().st_size, MAX_BODY_BYTES) + 1)
        truncated = len(body) > MAX_BODY_BYTES
        version = Version(0, at, Outcome.OK, body[:MAX_BODY_BYTES], truncated=truncated, source=SOURCE)
        until_next = (dated[index + 1][0] - at).total_seconds() if index + 1 < len(dated) else 0
        yield of_version(origin, version, min(max(FILE_GRACE, round(until_next)), MOST_GRACE))


def _entries(folder: Path) -> list[Path]:
    """In natural order, so that 9 comes before 10, and without what file managers leave behind."""
    found = (each for each in folder.iterdir() if each.name[0] != "." and each.name.lower() not in _LITTER)
    return sorted(found, key=lambda each: re.sub(r"[0-9]+", lambda digits: digits[0].zfill(20), each.stem))


def _date_in(path: Path) -> datetime | None:
    for match in _DATE.finditer(path.name):
        year, month, day, hour, minute, second = (int(match[group] or 0) for group in (1, 3, 4, 5, 6, 7))
        try:
            return datetime(year, month, day, hour, minute, second, tzinfo=UTC)
        except ValueError:
            continue
    return None
