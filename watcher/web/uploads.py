"""Keeps an uploaded watchlist, and what it would change, from its preview until it is confirmed."""

import pickle
import secrets
import threading
import zlib
from collections.abc import Iterable
from contextlib import ExitStack
from dataclasses import dataclass
from datetime import datetime, timedelta
from tempfile import TemporaryFile
from typing import IO, Any

from watcher.errors import NotFoundError, WatcherError
from watcher.model.users import User

LIFETIME = timedelta(hours=1)
MOST_OF_ONE_USER = 5
MOST_KEPT = 100
MOST_BYTES = 128 << 20


class ExpiredError(NotFoundError):
    def __init__(self) -> None:
        super().__init__(
            "this preview has expired or was confirmed before, so nothing was changed; upload the file again"
        )


@dataclass(frozen=True, slots=True)
class _Kept:
    owner: object
    at: datetime
    file: IO[bytes]
    places: dict[str, tuple[int, int]]  # of each part, its start and length
    size: int


class Uploads:
    """Each is some named parts in a temporary file.

    That file has no name and goes with the process, so nobody else can reach its pickles.
    """

    def __init__(self) -> None:
        self._kept: dict[str, _Kept] = {}  # the oldest first
        self._lock = threading.Lock()

    def keep(self, user: User, now: datetime, parts: Iterable[tuple[str, object]]) -> str:
        """Gives its key. The oldest make room, the user's own first."""
        places = {}
        try:
            with ExitStack() as on_failure:
                file = on_failure.enter_context(TemporaryFile())
                for name, value in parts:
                    places[name] = file.tell(), file.write(zlib.compress(pickle.dumps(value), 1))
                file.flush()
                on_failure.pop_all()
        except OSError as error:
            raise WatcherError(
                f"the upload cannot be kept ({error.strerror}); set TMPDIR to a folder with room"
            ) from None
        key, new = secrets.token_urlsafe(), _Kept(_owner(user), now, file, places, file.tell())
        with self._lock:
            self._expire(now)
            while self._kept:
                own = [name for name, each in self._kept.items() if each.owner == new.owner]
                size = new.size + sum(each.size for each in self._kept.values())
                if len(own) < MOST_OF_ONE_USER and len(self._kept) < MOST_KEPT and size <= MOST_BYTES:
                    break
                self._kept.pop(next(iter(own or self._kept))).file.close()
            self._kept[key] = new
        return key

    def part(self, key: str, user: User, now: datetime, name: str) -> Any:
        """None if it has no such part. Another user's upload is answered like one that is gone."""
        with self._lock:
            self._expire(now)
            kept = self._kept.get(key)
            if not kept or kept.owner != _owner(user):
                raise ExpiredError
            if name not in kept.places:
                return None
            start, length = kept.places[name]
            kept.file.seek(start)
            packed = kept.file.read(length)
        return pickle.loads(zlib.decompress(packed))

    def drop(self, key: str) -> None:
        with self._lock:
            if kept := self._kept.pop(key, None):
                kept.file.close()

    def close(self) -> None:
        for key in list(self._kept):
            self.drop(key)

    def _expire(self, now: datetime) -> None:
        for key in [key for key, each in self._kept.items() if abs(now - each.at) >= LIFETIME]:
            self._kept.pop(key).file.close()


def _owner(user: User) -> object:
    """With their tags: a preview holds what they could see when it was made."""
    return user.id, user.name, user.tags
