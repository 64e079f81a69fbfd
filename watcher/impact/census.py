"""Sorts addresses into the site's own, which are judged, and those that another robots.txt governs."""

from collections import Counter
from collections.abc import Iterable

from watcher.impact.addresses import split
from watcher.impact.counting import MAX_URLS, Impact, Tally
from watcher.impact.distinct import Distinct
from watcher.origins import origin_of

_SAMPLE = 1000
_NAMED_ORIGINS = 20


class Census:
    """Without a site, the first URLs decide: a listed sitemap's origin if any has it, else the commonest."""

    def __init__(self, tally: Tally, site: str | None, listed_sitemaps: Iterable[str] = ()) -> None:
        self.site = site
        self.assumed = site is None
        self.others = 0  # distinct URLs of other origins
        self.other_origins: Counter[str] = Counter()  # the first few
        self.invalid = 0
        self._tally = tally
        self._likely = list(filter(None, map(origin_of, listed_sitemaps)))
        self._sample: list[tuple[str, str, float]] = []
        self._seen = Distinct()

    def add(self, url: str, weight: float = 0) -> None:
        """Takes a full address, or a path on the site."""
        if not (parts := split(url)):
            self.invalid += 1
            return
        origin, path = parts
        if origin is None or origin == self.site:
            self._tally.add(path, weight)
        elif self.site:
            self._add_other(origin, path)
        else:
            self._sample.append((origin, path, weight))
            if len(self._sample) == _SAMPLE:
                self._settle()

    def result(self) -> Impact:
        if self._sample:
            self._settle()
        return self._tally.result()

    def _add_other(self, origin: str, path: str) -> None:
        if self.others < MAX_URLS and self._seen.add(origin + path):
            self.others += 1
            if origin in self.other_origins or len(self.other_origins) < _NAMED_ORIGINS:
                self.other_origins[origin] += 1

    def _settle(self) -> None:
        sample, self._sample = self._sample, []
        origins = Counter(origin for origin, _, _ in sample)
        self.site = next((each for each in self._likely if each in origins), origins.most_common(1)[0][0])
        for origin, path, weight in sample:
            if origin == self.site:
                self._tally.add(path, weight)
            else:
                self._add_other(origin, path)
