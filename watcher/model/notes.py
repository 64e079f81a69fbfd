"""Who wrote a note, and so who may read it."""

from typing import Any, NamedTuple, Self

from watcher.model.sites import Scope
from watcher.model.users import User


class Author(NamedTuple):
    name: str | None  # None where it is not on record
    tags: tuple[str, ...] | None  # their scope at the time; None for all sites

    @classmethod
    def of(cls, user: User) -> Self:
        return cls(user.name, user.tags)

    @classmethod
    def from_list(cls, stored: list[Any]) -> Self:
        name, tags = stored
        return cls(name, None if tags is None else tuple(tags))

    def is_known_in(self, scope: Scope) -> bool:
        """Whether they are the agency's or this scope's own people, and not another client's."""
        return scope.is_everything or self.tags is None or any(map(scope.has_tag, self.tags))


AGENCY = Author(None, None)
UNKNOWN_CLIENT = Author(None, ())


class Note(NamedTuple):
    text: str
    author: Author
