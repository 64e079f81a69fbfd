"""What the readers of URL files give."""

from dataclasses import dataclass, field
from typing import NamedTuple


class Entry(NamedTuple):
    url: str  # a full address, a path, or `example.com/path`
    weight: float = 0
    client: str = ""  # who asked for it, in an access log


@dataclass
class Skipped:
    """Lines that hold no URL."""

    count: int = 0
    first: list[int] = field(default_factory=list)

    def add(self, line: int) -> None:
        self.count += 1
        if len(self.first) < 3:
            self.first.append(line)
