"""Reading a file that may be packed, and writing one that appears whole or not at all."""

import gzip
import io
import os
import uuid
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from watcher.errors import InputError, WatcherError
from watcher.model.progress import Progress
from watcher.readers.text import unzipped
from watcher.store.database import Database

MOST_INFLATION = 500
_INFLATED_FREELY = 64 * 1024 * 1024


class BadRecord(Exception):
    """Reads on from the name of a record, which only the reader knows: "line 7 ..."."""


class _Unpacked(io.RawIOBase):
    def __init__(self, file: io.BufferedReader, progress: Progress) -> None:
        self._file, self._progress = file, progress
        self._stream = unzipped(file)
        self._size = os.fstat(file.fileno()).st_size
        self._given = 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            data = self._stream.read1(min(len(buffer), 65_536))
        except EOFError:
            raise BadRecord("is cut off") from None
        except (zlib.error, gzip.BadGzipFile):
            raise BadRecord("is in compressed data that is damaged") from None
        self._given += len(data)
        taken = self._file.tell()
        if self._given > _INFLATED_FREELY + MOST_INFLATION * taken:
            raise BadRecord(
                f"unpacks to over {MOST_INFLATION} times its size, which is the limit "
                "(if the file is sound, unpack it with gunzip)"
            )
        self._progress(taken, self._size)
        buffer[: len(data)] = data
        return len(data)


@contextmanager
def unpacked(path: Path, progress: Progress) -> Iterator[io.BufferedReader]:
    """Reading raises BadRecord where the compressed data is at fault."""
    with path.open("rb") as file:
        yield io.BufferedReader(_Unpacked(file, progress), 65_536)


def broken(path: Path, record: str, fault: BadRecord | str) -> InputError:
    return InputError(
        f"{path}: {record} {fault}. What came before it is imported; "
        "import a sound copy to get the rest, and nothing will be doubled"
    )


def not_an_export(path: Path) -> InputError:
    return InputError(
        f"{path} exists, and is not an earlier export; choose another name, or replace it with --force"
    )


@contextmanager
def replacing(path: Path, database: Database) -> Iterator[Path]:
    """A name to write to, which becomes `path` if all goes well."""
    path = path.resolve()
    live = database.path.resolve() if database.path else None
    if live and (
        str(path) in (f"{live}{ending}" for ending in ("", "-wal", "-shm", "-journal"))
        or (path.exists() and path.samefile(live))
    ):
        raise InputError(f"{path} is the database in use, or a part of it; choose another name")
    if path.exists() and not path.is_file():
        raise InputError(f"{path} is a folder or a device; name a file")
    if not path.parent.is_dir():
        raise InputError(f"there is no folder {path.parent}; create it, or choose another")
    draft = path.with_name(f".watcher-{uuid.uuid4().hex[:12]}.part")
    try:
        # What is replaced may have been kept from other users on purpose.
        draft.touch(mode=(path.stat().st_mode & 0o777 | 0o600) if path.exists() else 0o666, exist_ok=False)
        yield draft
        with draft.open("rb+") as file:
            os.fsync(file.fileno())
        draft.replace(path)
    except OSError as error:
        raise WatcherError(
            f"{path} could not be written ({error.strerror}); free some space, or choose another place"
        ) from None
    finally:
        with suppress(OSError):
            draft.unlink()
