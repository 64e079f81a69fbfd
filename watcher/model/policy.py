"""The user's say in how crawlers are judged."""

from dataclasses import dataclass
from enum import StrEnum

CRITICAL_CRAWLERS = ("Googlebot", "Bingbot", "*")


class Purpose(StrEnum):
    SEARCH = "search"
    ADS = "ads"
    AI_TRAINING = "ai-training"
    AI_SEARCH = "ai-search"
    AI_USER = "ai-user"
    PREVIEW = "preview"
    ARCHIVE = "archive"
    SEO = "seo"
    OTHER = "other"


@dataclass(frozen=True, slots=True)
class CrawlerOverride:
    """A new crawler, or changes to one in the catalogue. None keeps the catalogue's value or the default."""

    name: str
    operator: str | None = None
    purpose: Purpose | None = None
    fallback: tuple[str, ...] | None = None
    obeys_star: bool | None = None
    obeys_crawl_delay: bool | None = None
    ignores_robots: bool | None = None


@dataclass(frozen=True, slots=True)
class Policy:
    critical_crawlers: tuple[str, ...] = CRITICAL_CRAWLERS
    overrides: tuple[CrawlerOverride, ...] = ()


DEFAULT_POLICY = Policy()
