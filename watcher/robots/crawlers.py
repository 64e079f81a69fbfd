"""The catalogue of known crawlers, with the user's additions and changes."""

import re
import tomllib
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass, replace
from functools import cache, cached_property, lru_cache
from pathlib import Path
from typing import Any

from watcher.model.policy import AI_PURPOSES, CRITICAL_CRAWLERS, DEFAULT_POLICY, Policy, Purpose
from watcher.robots.parser import STAR, agent_name

# These bring visitors, and are seldom blocked on purpose. A message names each of them.
VISITOR_PURPOSES = (Purpose.SEARCH, Purpose.ADS, Purpose.PREVIEW)
_BY_HARM = (*VISITOR_PURPOSES, *AI_PURPOSES, Purpose.ARCHIVE, Purpose.SEO, Purpose.OTHER)
_ADDRESS = re.compile(r"https?://[^\s;)]*|[\w.+-]{1,64}@[\w.-]+")
_WORD = re.compile(r"[A-Za-z0-9_.-]+")
_CRAWLER_WORD = re.compile(r"(?:bot|crawler|spider)\b", re.IGNORECASE)
_BROWSER_WORD = re.compile(r"[0-9.]+|mozilla|applewebkit|gecko|chrome|firefox|safari|version|mobile|msie")
_BETWEEN_NAMES = re.compile(r"[,;\n]")
_BETWEEN_AGENTS = re.compile(r",(?![^()]*\))|\n")  # a User-Agent has semicolons, and commas in brackets
_COMPATIBLE = re.compile(r"compatible[;,] ?([A-Za-z0-9_.-]+)", re.IGNORECASE)


@dataclass(frozen=True)
class Crawler:
    name: str
    operator: str = ""
    purpose: Purpose = Purpose.OTHER
    fallback: tuple[str, ...] = ()  # whose groups it obeys, in this order, when none names it
    obeys_star: bool = True
    obeys_crawl_delay: bool = False
    inherits_star_delay: bool = False  # even when it has a group of its own
    ignores_robots: bool = False  # so its operator says
    may_ignore_robots: bool = False  # in some situations, or by the reports of others
    governs_use: bool = False  # the name says how pages may be used, and nothing fetches under it
    retired: bool = False  # its operator no longer uses the name
    note: str = ""
    source: str = ""
    critical: bool = False
    known: bool = True  # False for a name that is neither in the catalogue nor in the settings

    def __hash__(self) -> int:
        return hash(self.name)

    @cached_property
    def chain(self) -> tuple[str, ...]:
        """The agent names that it answers to, the most specific first."""
        names = [agent_name(name) for name in (self.name, *self.fallback)]
        own = tuple(name for name in names if name and name != STAR)
        return (*own, STAR) if self.obeys_star else own

    @cached_property
    def rank(self) -> int:
        """Its place in a sentence: critical ones first, then `*`, then by what their loss costs."""
        return len(_BY_HARM) * (2 * (not self.critical) + (self.name != STAR)) + _BY_HARM.index(self.purpose)

    @cached_property
    def listed_at(self) -> int:
        """As `rank`, but the critical crawlers keep the order in which the settings give them."""
        return 0 if self.critical else self.rank

    @cached_property
    def harm(self) -> tuple[bool, int]:
        """The same whichever crawlers the settings call critical."""
        return self.name not in CRITICAL_CRAWLERS, _BY_HARM.index(self.purpose)

    @cached_property
    def traits(self) -> int:
        """Equal for crawlers to which the same loss or gain is equally grave."""
        flags = self.known, self.retired, self.ignores_robots, self.obeys_star
        return 16 * self.rank + sum(flag << bit for bit, flag in enumerate(flags))

    def to_dict(self) -> dict[str, Any]:
        data = asdict(self) | {"purpose": self.purpose.value, "fallback": list(self.fallback)}
        del data["known"]
        return data


class Catalogue:
    """Iterates over the crawlers, critical ones first. `*`, for all that have no group, is not among them."""

    def __init__(self, crawlers: Iterable[Crawler], critical: Iterable[str]) -> None:
        self._by_name = {STAR: Crawler(STAR, obeys_crawl_delay=True)}
        self._by_name |= {_key(crawler.name): crawler for crawler in crawlers}
        first = {
            _key(name): replace(self.get(name) or Crawler(name.strip()), critical=True) for name in critical
        }
        self._by_name = first | {key: each for key, each in self._by_name.items() if key not in first}
        self.critical = tuple(first.values())  # holds `*` if that is critical
        self.star = self._by_name[STAR]
        self.with_star = tuple(self._by_name.values())
        self.positions = {crawler.name: position for position, crawler in enumerate(self.with_star)}
        # Those that reports and summaries count: not those that ignore robots.txt, or `*`.
        heeding = (each for each in self if each.obeys_star and not each.ignores_robots)
        self.ai = [each for each in heeding if each.purpose in AI_PURPOSES]
        self.agents = {crawler.chain[0] for crawler in self.with_star if crawler.chain} | {"", STAR}
        self.obeyed = frozenset(name for crawler in self.with_star for name in crawler.chain)
        # A family's name, such as Yandex, has the purpose of its members.
        self.families = {name.lower(): each.purpose for each in self.with_star for name in each.fallback}

    def __iter__(self) -> Iterator[Crawler]:
        return (crawler for crawler in self.with_star if crawler is not self.star)

    def __len__(self) -> int:
        return len(self.with_star) - 1

    def get(self, name: str) -> Crawler | None:
        """The known crawler of this name, in any case."""
        return self._by_name.get(_key(name))

    def names_in(self, text: str) -> list[str]:
        """The names or User-Agent strings that a text lists."""
        between = _BETWEEN_AGENTS if "/" in text or "(" in text else _BETWEEN_NAMES
        names = []
        for part in between.split(text):
            words = [word for word in part.split() if word != "and"]
            names += words if all(map(self.get, words)) else [part]
        return names

    def find(self, text: str) -> Crawler:
        """The crawler meant by a name or a whole User-Agent string. An unknown one has `known` False."""
        text = text.strip()
        if crawler := self.get(text):
            return crawler
        # Crawlers say whom they resemble after their own name: `TelegramBot (like TwitterBot)`.
        cleaned = re.sub(r"\(like [^()]*\)", "", _ADDRESS.sub("", text))
        words = _WORD.findall(cleaned)
        if known := next(filter(None, map(self.get, words)), None):
            return known
        if "/" not in text and "(" not in text:
            return Crawler(text, known=False)
        # The crawler's own name can stand anywhere among those of the browser that it imitates.
        products = [word for word in words if f"{word}/" in cleaned]
        guesses = (*_COMPATIBLE.findall(cleaned), *filter(_CRAWLER_WORD.search, words), *products)
        own = (word for word in guesses if not _BROWSER_WORD.fullmatch(word.lower()))
        return Crawler(next(own, None) or next(iter(words), text), known=False)


def _key(name: str) -> str:
    return name.strip().lower()


@cache
def _shipped() -> tuple[Crawler, ...]:
    data = tomllib.loads(Path(__file__).with_name("crawlers.toml").read_text(encoding="utf-8"))
    crawlers = []
    for operator, table in data.items():
        source = table.pop("source", "")
        for name, facts in table.items():
            typed = {"purpose": Purpose(facts["purpose"]), "fallback": tuple(facts.get("fallback", ()))}
            crawlers.append(Crawler(name, operator, **({"source": source} | facts | typed)))
    return tuple(crawlers)


@lru_cache(maxsize=16)
def catalogue(policy: Policy = DEFAULT_POLICY) -> Catalogue:
    crawlers = {_key(crawler.name): crawler for crawler in _shipped()}
    for override in policy.overrides:
        changes = {key: value for key, value in asdict(override).items() if value is not None}
        base = crawlers.get(_key(changes.pop("name"))) or Crawler(override.name.strip(), source="settings")
        crawlers[_key(base.name)] = replace(base, **changes)
    return Catalogue(crawlers.values(), policy.critical_crawlers)
