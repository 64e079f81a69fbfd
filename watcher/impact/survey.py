"""The outcome of `watcher impact`: the counts, and how far they can be trusted."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from watcher.impact.addresses import split
from watcher.impact.counting import MAX_URLS, Impact, ImpactCounter, SeenUrls
from watcher.origins import origin_of
from watcher.text import plural

_EXAMPLES = 20  # of each direction
_SAMPLE = 1000
_NAMED_ORIGINS = 20


class Gap(NamedTuple):
    """Something that was not read, so that the counts may be too low."""

    source: str
    kind: str
    reason: str


@dataclass
class BotHits:
    verified: int = 0
    rejected: int = 0
    undecided: int = 0


@dataclass
class Coverage:
    """What the URLs came from."""

    sources: list[str] = field(default_factory=list)
    weighed_by: str | None = None
    every_client: bool = False
    skipped: int = 0
    bots: BotHits | None = None
    gaps: list[Gap] = field(default_factory=list)


@dataclass(frozen=True)
class Survey:
    crawler: str
    site: str | None
    site_assumed: bool
    impact: Impact
    others: int
    other_origins: dict[str, int]
    coverage: Coverage

    @property
    def complete(self) -> bool:
        return self.impact.total > 0 and not self.coverage.gaps

    def to_dict(self) -> dict[str, Any]:
        impact, coverage = self.impact, self.coverage
        weighted = {
            "by": coverage.weighed_by,
            "every_client": coverage.every_client,
            "total": impact.total_weight,
            "newly_blocked": impact.blocked_weight,
            "newly_allowed": impact.allowed_weight,
        }
        return {
            "total": impact.total,
            "newly_blocked": impact.newly_blocked,
            "newly_allowed": impact.newly_allowed,
            "examples": [*self._examples(True), *self._examples(False)],
            "complete": self.complete,
            "crawler": self.crawler,
            "site": self.site,
            "rules": [effect.to_dict() for effect in impact.effects],
            "weighted": weighted if coverage.weighed_by else None,
            "other_origins": {"total": self.others, "origins": self.other_origins},
            "bots": vars(coverage.bots) if coverage.bots else None,
            "sources": coverage.sources,
            "skipped": coverage.skipped,
            "unread": [gap._asdict() for gap in coverage.gaps],
        }

    def _examples(self, blocked: bool) -> list[str]:
        effects = [effect for effect in self.impact.effects if effect.blocked == blocked][:_EXAMPLES]
        return [path for each in effects for path in each.examples][:_EXAMPLES]


class OriginFilter:
    """Sorts addresses into the site's own, which are counted, and those that another robots.txt governs.

    Without a site, the first URLs decide: a listed sitemap's origin if any has it, else the commonest.
    """

    def __init__(self, counter: ImpactCounter, site: str | None, listed_sitemaps: Iterable[str] = ()) -> None:
        self.site = site
        self.assumed = site is None
        self.others = 0  # distinct URLs of other origins
        self.other_origins: Counter[str] = Counter()  # the first few
        self.invalid = 0
        self._counter = counter
        self._likely = list(filter(None, map(origin_of, listed_sitemaps)))
        self._sample: list[tuple[str, str, float]] = []
        self._seen = SeenUrls()

    def add(self, url: str, weight: float = 0) -> None:
        """Takes a full address, or a path on the site."""
        if parts := split(url):
            self._sort(*parts, weight)
        else:
            self.invalid += 1

    def _sort(self, origin: str | None, path: str, weight: float) -> None:
        if origin is None or origin == self.site:
            self._counter.add(path, weight)
        elif self.site:
            self._add_other(origin, path)
        else:
            self._sample.append((origin, path, weight))
            if len(self._sample) == _SAMPLE:
                self._choose_site()

    def result(self) -> Impact:
        if self._sample:
            self._choose_site()
        return self._counter.result()

    def _add_other(self, origin: str, path: str) -> None:
        if self.others < MAX_URLS and self._seen.add(origin + path):
            self.others += 1
            if origin in self.other_origins or len(self.other_origins) < _NAMED_ORIGINS:
                self.other_origins[origin] += 1

    def _choose_site(self) -> None:
        sample, self._sample = self._sample, []
        origins = Counter(origin for origin, _, _ in sample)
        self.site = next((each for each in self._likely if each in origins), origins.most_common(1)[0][0])
        for each in sample:
            self._sort(*each)


def survey_of(crawler: str, urls: OriginFilter, coverage: Coverage) -> Survey:
    impact, gaps = urls.result(), list(coverage.gaps)
    if impact.cut:
        gaps.append(Gap("URLs", "bound", f"only the first {impact.total:,} are counted"))
    if urls.invalid:
        reason = f"{plural(urls.invalid, 'URL has', 'URLs have')} no valid host, or over 8,192 characters"
        gaps.append(Gap("URLs", "entries", reason))
    coverage = replace(coverage, gaps=gaps, skipped=coverage.skipped + urls.invalid)
    others = dict(urls.other_origins.most_common())
    return Survey(crawler, urls.site, urls.assumed, impact, urls.others, others, coverage)
