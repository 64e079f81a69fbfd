"""Reads the history of files in a git repository."""

import os
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from functools import lru_cache, partial
from io import BufferedReader
from itertools import groupby, islice
from operator import itemgetter
from pathlib import Path
from typing import NamedTuple

from watcher.archive.transfer.captures import Item, Skipped, misdated
from watcher.archive.transfer.scrapes import A_LINK, SITE, Content, PathPattern, Scrapes, site_named
from watcher.errors import InputError
from watcher.model.progress import Progress
from watcher.readers.git import PIECE, Git, GitObject
from watcher.store.scratch import ScratchIndex, scratch_database
from watcher.text import listing, plural, shorten, visible

SOURCE = "git"
OWN_FILE = "public/robots.txt"

_SECOND, _DAY = timedelta(seconds=1), timedelta(days=1)
_LOG = ("rev-list", "--first-parent", "--reverse", "--format=%at %H %P")
_DIFF = ("diff-tree", "--stdin", "--root", "-r", "-z", "--no-renames")
_MOVES = ("diff-tree", "-r", "-z", "--find-renames", "--diff-filter=R", "--name-status")


def is_repository(path: Path) -> bool:
    if path.is_file():
        with path.open("rb") as file:
            return file.read(16) in (b"# v2 git bundle\n", b"# v3 git bundle\n")
    return (path / ".git").exists() or ((path / "HEAD").is_file() and (path / "objects").is_dir())


class _Write(NamedTuple):
    """What a commit did to one of a site's files."""

    observation: int  # an index into the times of the commits
    path: str
    blob: str | None  # None when the file is gone


def read(
    path: Path, scrapes: Scrapes, now: datetime, progress: Progress, note: Callable[[str], None]
) -> Iterator[Item]:
    """Site by site, since a site's versions are stored as differences from each other."""
    with _opened(path) as repository, scratch_database() as scratch:
        patterns = [scrapes.path] if scrapes.path else _own_places(repository, scrapes.site)
        index = ScratchIndex(scratch)
        log = _Log(index, patterns, scrapes.site)
        yield from log.read(repository, now, progress)
        if not log.matched:
            files = repository.files()
            like = f"; its files have paths like {shorten(files[len(files) // 2], 100)}" if files else ""
            raise InputError(visible(f"no commit of {path} has a site's file at {patterns[0].text}{like}"))
        if repository.ask("rev-parse", "--is-shallow-repository").strip() == "true":
            note(f"{path} is a shallow clone; for its older history, run `git fetch --unshallow` in it.")
        if log.out_of_order:
            note(_out_of_order(path, log.out_of_order))
        total = index.count_keys()
        with repository.objects() as find:
            for done, (origin, writes) in enumerate(log.by_site()):
                progress(done, total)
                states = _states(writes, lambda name: scrapes.content(repository.body_of(name, find(name))))
                yield from _captures(origin, states, log.times, scrapes)


def _out_of_order(path: Path, commits: Sequence[str]) -> str:
    """One wrong date can push all the commits after it to that date."""
    return (
        f"{path} has {plural(len(commits), 'commit')} dated over a day before an earlier one, first "
        f"{commits[0][:10]}. Such a commit counts a second after the one before it, so check those dates."
    )


def _own_places(repository: "_Repository", site: str | None) -> list[PathPattern]:
    """Where the site's own file is, and where it was before."""
    if not site:
        raise InputError(
            f"{repository.name} is a git repository; say where its files are, as in --path 'data/{SITE}', "
            "or whose robots.txt it holds with --site"
        )
    found = [each for each in repository.files() if _is_robots_txt(each)]
    if len(found) > 1 and OWN_FILE not in found:
        raise InputError(visible(f"{repository.name} holds {listing(found, 4)}; choose one with --path"))
    places = [found[0] if len(found) == 1 else OWN_FILE]
    # A place that has a file again may now be another site's.
    while (old := repository.moved_from(places[-1])) and _is_robots_txt(old) and old not in places + found:
        places.append(old)
    return [PathPattern(each) for each in places]


def _is_robots_txt(path: str) -> bool:
    return path.rpartition("/")[2] == "robots.txt"


class _Log:
    """When the files were observed, and what was written to each site's."""

    def __init__(self, index: ScratchIndex, patterns: Sequence[PathPattern], site: str | None) -> None:
        self.times: list[datetime] = []
        self.matched = False
        self.out_of_order: list[str] = []  # commits
        self._index, self._patterns, self._site = index, patterns, site
        self._passed_over: set[str] = set()
        self._site_named = lru_cache(maxsize=4096)(partial(site_named, is_file=patterns[0].names_last))

    def read(self, repository: "_Repository", now: datetime, progress: Progress) -> Iterator[Skipped]:
        for commit, at, changes in repository.commits([each.start for each in self._patterns], progress):
            touched = False
            for path, mode, blob in changes:
                if (host := self._host_in(path)) is None:
                    continue
                if not (origin := self._site_named(host) if host else self._site):
                    yield from self._pass_over("not named after a site", path)
                    continue
                touched = self.matched = True
                if self._site in (None, origin):
                    is_file = mode.startswith("100")
                    yield from self._pass_over(A_LINK, path) if int(mode) and not is_file else ()
                    write = _Write(len(self.times), path, blob if is_file else None)
                    self._index.put(origin, write.observation, write)
            if touched and (reason := misdated(at, at, now)):
                yield Skipped(reason, f"commit {commit[:10]}")  # what it wrote is seen at the next one
            elif touched:
                self.times.append(max(at, self.times[-1] + _SECOND) if self.times else at)
                if self.times[-1] - at > _DAY:
                    self.out_of_order.append(commit)

    def by_site(self) -> Iterator[tuple[str, list[_Write]]]:
        for origin in self._index.every_key():
            yield origin, [each for each in self._index.each(origin) if each.observation < len(self.times)]

    def _host_in(self, path: str) -> str | None:
        return next((host for each in self._patterns if (host := each.host_in(path)) is not None), None)

    def _pass_over(self, reason: str, path: str) -> Iterator[Skipped]:
        if path not in self._passed_over:
            self._passed_over.add(path)
            yield Skipped(reason, visible(shorten(path, 200)))


def _states(writes: Iterable[_Write], read: Callable[[str], Content]) -> Iterator[tuple[int, Content | None]]:
    """Each observation at which the site's content became another. None stands for no file."""
    files: dict[str, str] = {}  # several paths may name one site, and then the last written counts
    before = None
    for observation, together in groupby(writes, itemgetter(0)):
        for _, path, blob in together:
            files.pop(path, None)
            if blob:
                files[path] = blob
        content = read(next(reversed(files.values()))) if files else None
        if content != before:
            yield observation, content
        before = content


def _captures(
    origin: str, states: Iterable[tuple[int, Content | None]], times: Sequence[datetime], scrapes: Scrapes
) -> Iterator[Item]:
    start, content = 0, None
    for stop, following in states:
        if content:
            # Nothing takes the place of a deleted file, so it must end before that moment.
            until = times[stop] if following else times[stop] - _SECOND
            yield scrapes.capture(origin, SOURCE, content, times[start:stop], until)
        start, content = stop, following
    if content:
        yield scrapes.capture(origin, SOURCE, content, times[start:], None)


@contextmanager
def _opened(path: Path) -> Iterator["_Repository"]:
    if path.is_dir():
        yield _Repository(path, str(path))
        return
    with tempfile.TemporaryDirectory() as folder:
        clone = _Repository(Path(folder), str(path), protocols="file")
        clone.ask("clone", "--quiet", "--bare", "--", str(path.resolve()), ".")
        yield clone


class _Repository(Git):
    def __init__(self, folder: Path, name: str, protocols: str = "") -> None:
        # Without this, a partial clone would fetch what it lacks, one file at a time.
        super().__init__(folder, name, GIT_ALLOW_PROTOCOL=protocols)

    def files(self) -> list[str]:
        return self.ask("ls-tree", "-r", "-z", "--name-only", self._head()).split("\0")[:-1]

    def moved_from(self, path: str) -> str | None:
        """Its name before the first commit that has it, if that commit moved it."""
        commits = self.ask("rev-list", "--first-parent", self._head(), "--", path).split()
        if not (commits and (parent := self.ask("rev-parse", "--revs-only", f"{commits[-1]}^").strip())):
            return None
        fields = self.ask(*_MOVES, parent, commits[-1]).split("\0")  # a status, the old path and the new
        return dict(zip(fields[2::3], fields[1::3], strict=True)).get(path)

    def commits(
        self, within: Sequence[str], progress: Progress
    ) -> Iterator[tuple[str, datetime, Iterator[tuple[str, str, str]]]]:
        """Oldest first, each with its date and the path, new mode and new blob of what it changed."""
        paths = ["--", *within] if all(within) else ["--"]
        dates: dict[str, tuple[int, int]] = {}
        with tempfile.TemporaryFile() as pairs:
            with self.running(*_LOG, self._head()) as (_, output):
                for line in islice(output, 1, None, 2):  # each follows a heading
                    seconds, commit, *parents = line.split(b" ")
                    dates[commit.decode()] = len(dates), int(seconds or 0)
                    pairs.write(b" ".join([commit, *parents[:1]]).strip() + b"\n")
            pairs.seek(0)
            with self.running(*_DIFF, *paths, stdin=pairs) as (_, output):
                for name, changes in groupby(_changes(_fields(output)), itemgetter(0)):
                    done, stamp = dates[name]
                    progress(done, len(dates))
                    yield name, _moment(stamp), (change[1:] for change in changes)

    def body_of(self, name: str, found: GitObject) -> bytes:
        if found.kind != b"blob":
            raise InputError(
                f"{self.name} lacks the file {name[:10]}, so it is damaged or a partial clone; "
                "clone it again in full, and import that"
            )
        return found.body

    def _head(self) -> str:
        if head := self.ask("rev-parse", "--revs-only", "HEAD").strip():
            return head
        # HEAD of a bare repository often names a branch that was never pushed.
        branches = self.ask("for-each-ref", "--format=%(objectname)", "refs/heads").split()
        if len(branches) != 1:
            raise InputError(f"the present branch of {self.name} has no commit; check out one that has")
        return branches[0]


def _fields(output: BufferedReader) -> Iterator[str]:
    rest = b""
    while piece := output.read1(PIECE):
        *whole, rest = (rest + piece).split(b"\0")
        yield from map(os.fsdecode, whole)


def _changes(fields: Iterator[str]) -> Iterator[tuple[str, str, str, str]]:
    """A commit's name is followed by pairs of fields: `:MODE MODE BLOB BLOB STATUS`, and a path."""
    commit = ""
    for field in fields:
        if field.startswith(":"):
            _, mode, _, blob, _ = field.split()
            yield commit, next(fields, ""), mode, blob
        else:
            commit = field


def _moment(seconds: int) -> datetime:
    """git takes any number for a date."""
    return datetime.fromtimestamp(max(0, min(seconds, 2**35)), UTC)
