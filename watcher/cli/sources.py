"""SOURCE: a file, `-` for stdin, a site (fetched now) or SITE@REF (read from the archive)."""

import os
import re
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, BinaryIO

import typer

from watcher.cli import context
from watcher.cli.arguments import argument, option
from watcher.cli.output import caution, note
from watcher.errors import InputError, WatcherError, unreadable
from watcher.model.comparison import Severity
from watcher.model.fetched import MAX_BODY_BYTES, Outcome
from watcher.model.history import Version
from watcher.origins import parse_site, short_name
from watcher.text import shorten
from watcher.times import readable

_HELP = "A file, - for stdin, a site (fetched now), or SITE@REF (from the archive)."
Source = Annotated[str, argument("SOURCE", _HELP)]
Sources = Annotated[list[str] | None, argument("SOURCE", _HELP)]
Old = Annotated[str, argument("OLD", _HELP)]
New = Annotated[str, argument("NEW", "The same.")]
ServingSite = Annotated[
    str | None, option("--site SITE", "The site that serves the file, if it is not clear.", parse_site)
]

_STDIN_TAKEN = "watcher.stdin_taken"
_ADDRESS = re.compile(r"[A-Za-z][A-Za-z0-9+.-]*://")
_FILE_ENDING = re.compile(
    r"\.(txt|bak|orig|old|new|tmp|rtf|html?|tmpl|j2)$|\.txt[.~]|^robots\.\w+$", re.IGNORECASE
)
# Fetching `robots` or `public/robots` would be a surprise, so a bare host needs a dot, a port or this name.
_BARE_HOST = re.compile(r"(?:localhost|[^/\\.:~][^/\\]*[.:。][^/\\]+)(?:/.*)?", re.IGNORECASE | re.DOTALL)
# These tell SITE@REF from a pasted address with an @ in its path or a password before its host.
_SITE_ALONE = re.compile(r"(?:\w+://)?(?:[^/@:]+|\[[^/@]+\])(?::\d+)?(?:/(?:robots\.txt)?)?")
_REF = re.compile(r"(?!localhost)[^./]*|[0-9][^./]*\.[0-9][^./]*")


@dataclass(frozen=True, slots=True)
class SourceFile:
    body: bytes
    label: str
    site: str | None = None
    missing: bool = False  # the site has no robots.txt, so no rules apply
    path: Path | None = None  # only for a file
    version: Version | None = None  # only from the archive


def read_source(ctx: typer.Context, text: str) -> SourceFile:
    if not text.strip():
        raise InputError("a source is empty; give a file, - for stdin, a site, or SITE@REF")
    # os.path answers False where Path raises, as for a name that is too long.
    is_folder = os.path.isdir(text)  # noqa: PTH112
    if text == "-" or (os.path.lexists(text) and not is_folder):
        return read_local(ctx, text)
    name, at, ref = text.rpartition("@")
    if at and _SITE_ALONE.fullmatch(name) and _names_site(name) and _REF.fullmatch(ref):
        return _archived(ctx, parse_site(name), ref)
    if is_folder:
        raise InputError(
            f"{text} is a folder; name the file in it, or write https:// in front to fetch a site"
        )
    if _names_site(text):
        return fetch_source(ctx, parse_site(text))
    raise InputError(
        f"there is no file {shorten(text, 120)}; check the path, or write https:// in front to fetch a site"
    )


def read_local(ctx: typer.Context, text: str) -> SourceFile:
    if text == "-":
        return SourceFile(read_stdin(ctx), "stdin")
    return SourceFile(read_file(Path(text)), text, path=Path(text))


def read_tagged(ctx: typer.Context, tags: Sequence[str]) -> Iterator[SourceFile]:
    for site, version in context.app(ctx).history.latest_versions(tags):
        name = short_name(site.origin)
        if version and version.outcome == Outcome.OK:
            yield SourceFile(version.body, name, site.origin, version=version)
        else:
            note(f"{name} has no robots.txt." if version else f"No file of {name} is stored yet.")


def noted_if_empty(source: SourceFile, fail_on: Severity | None) -> SourceFile:
    if not source.body and not source.missing:
        if not (source.path or source.site) and fail_on is not None:  # mostly the command before has failed
            raise InputError("stdin is empty; check the command that feeds it, or name an empty file instead")
        note(f"{source.label} is empty, so no rules apply.")
    return source


def _names_site(text: str) -> bool:
    return bool(_ADDRESS.match(text) or (_BARE_HOST.fullmatch(text) and not _FILE_ENDING.search(text)))


def read_file(path: Path) -> bytes:
    try:
        with path.open("rb") as stream:
            return _limited(stream, str(path))
    except OSError as error:
        raise unreadable(str(path), error) from None


def read_stdin(ctx: typer.Context) -> bytes:
    if ctx.meta.get(_STDIN_TAKEN):
        raise InputError("stdin can be read only once; give - for one argument and a file for the other")
    ctx.meta[_STDIN_TAKEN] = True
    return _limited(open_stdin(), "stdin")


def _limited(stream: BinaryIO, label: str) -> bytes:
    body = stream.read(MAX_BODY_BYTES + 1)
    if len(body) > MAX_BODY_BYTES:
        raise InputError(
            f"{label} is larger than the limit of {MAX_BODY_BYTES >> 20} MiB; check that it is the right file"
        )
    return body


def fetch_source(ctx: typer.Context, site: str) -> SourceFile:
    from watcher.app.live import fetch_robots

    fetched = fetch_robots(context.settings(ctx), [site], trusted=True)[site]
    label = f"{site}/robots.txt"
    if fetched.outcome.failed:
        raise WatcherError(
            f"cannot fetch {label}: {fetched.detail.rstrip('.')}; try again, or give a saved copy of the file"
        )
    if fetched.outcome is Outcome.MISSING:
        note(f"{short_name(site)} has no robots.txt ({fetched.detail}), so no rules apply.")
        return SourceFile(b"", label, site, missing=True)
    return SourceFile(fetched.body, label, site)


def _archived(ctx: typer.Context, site: str, ref: str) -> SourceFile:
    found = context.app(ctx).history.version(site, ref)
    version = found.version
    caution(found.caveat)
    label = (
        f"{short_name(site)}@{version.number} (first seen {readable(version.first_seen, context.zone(ctx))})"
    )
    missing = version.outcome == Outcome.MISSING
    if missing:
        note(f"{label} is a time without a robots.txt, so no rules apply.")
    return SourceFile(b"" if missing else version.body, label, site, missing, version=version)


def open_stdin() -> BinaryIO:
    if sys.stdin is None:
        raise InputError("stdin is closed; give a file instead of -")
    if sys.stdin.isatty():
        note("Reading from the keyboard; end with Ctrl-D.")
    return sys.stdin.buffer
