"""What is known of a site's own pages."""

from enum import StrEnum
from typing import Any, NamedTuple

WORDPRESS = "WordPress"
BY_FILE = "robots.txt"


class Look(StrEnum):
    """What a page turned out to be."""

    INDEXABLE = "indexable"
    NOINDEX = "noindex"
    LOGIN = "login"
    GONE = "gone"
    DUPLICATE = "duplicate"  # it redirects to a page that may be crawled, or names one as its canonical
    UNKNOWN = "unknown"  # it failed, or was refused
    WITHHELD = "withheld"  # of the home page: watcher has never been let in

    @property
    def is_no_loss(self) -> bool:
        return self in (Look.NOINDEX, Look.LOGIN, Look.GONE, Look.DUPLICATE)


class Reach(NamedTuple):
    """How much of a site the critical search engines can have."""

    crawlers: tuple[str, ...]  # those that lose most, or else all of them
    closed_by: str | None = None  # robots.txt, or a Look: noindex or login
    pages: int = 0  # of the sitemaps
    sampled: bool = False
    blocked: int = 0  # of those pages, the ones that are a loss
    spared: int = 0  # and the blocked ones that are none
    home: Look | None = None  # None until the home page has been asked for
    failing: bool = False  # some pages failed at the last look
    home_origin: str | None = None  # where the home page leads, if another file governs it
    stance: str | None = None  # on AI
    meets_stance: bool | None = None

    def to_dict(self) -> dict[str, Any]:
        """Without the defaults, since every site's row holds it."""
        defaults = self._field_defaults.items()
        return {name: value for name, value in self._asdict().items() if (name, value) not in defaults}

    @classmethod
    def from_dict(cls, data: dict[str, Any]) -> "Reach":
        return cls(**data)._replace(crawlers=tuple(data["crawlers"]))
