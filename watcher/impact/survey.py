"""The outcome of `watcher impact`: the counts, and how far they can be trusted."""

from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from watcher.impact.census import Census
from watcher.impact.counting import Impact
from watcher.text import plural

_EXAMPLES = 20  # of each direction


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


def survey_of(crawler: str, census: Census, coverage: Coverage) -> Survey:
    impact, gaps = census.result(), list(coverage.gaps)
    if impact.cut:
        gaps.append(Gap("URLs", "bound", f"only the first {impact.total:,} are counted"))
    if census.invalid:
        reason = f"{plural(census.invalid, 'URL has', 'URLs have')} no valid host, or over 8,192 characters"
        gaps.append(Gap("URLs", "entries", reason))
    coverage = replace(coverage, gaps=gaps, skipped=coverage.skipped + census.invalid)
    others = dict(census.other_origins.most_common())
    return Survey(crawler, census.site, census.assumed, impact, census.others, others, coverage)
