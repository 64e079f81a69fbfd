"""A report over time, as charts and as the rows of a table by month."""

from collections.abc import Iterable, Iterator
from functools import cached_property

from watcher.app import documents
from watcher.archive.matrix import Tally, Total
from watcher.archive.refs import PeriodUnit
from watcher.model.policy import Purpose
from watcher.spreadsheet import csv_line
from watcher.web import charts
from watcher.web.charts import LineChart, line_chart

_LEAD = 4  # moments


class Trend:
    def __init__(self, found: Tally, step: PeriodUnit | None) -> None:
        self._tally, self.moments, self.step = found, found.moments, step
        totals, crawlers = list(found.totals()), len(found.crawlers)
        self.totals = {each.name: totals[index::crawlers] for index, each in enumerate(found.crawlers)}
        self.known = [each.known for each in totals[::crawlers]]
        # Whether a share says something about these sites: one in a hundred must not draw 100%.
        self.drawn = [
            10 * known >= found.site_count > 0 and not found.mostly_expired(index)
            for index, known in enumerate(self.known)
        ]

    @property
    def leaves_out(self) -> bool:
        """Some share is not drawn, though it could be worked out."""
        return any(known and not drawn for known, drawn in zip(self.known, self.drawn, strict=True))

    @property
    def months(self) -> list[int]:
        """The index of the last moment of each month, newest first."""
        return list({(each.year, each.month): index for index, each in enumerate(self.moments)}.values())[
            ::-1
        ]

    def blocking(self, purposes: Iterable[Purpose]) -> dict[str, list[int]]:
        return {purpose: self._tally.blocking_any(purpose) for purpose in purposes}

    def csv_lines(self) -> Iterator[str]:
        """With a share only where one is drawn."""
        yield from documents.csv_lines(Total, ())
        for drawn, *totals in zip(self.drawn, *self.totals.values(), strict=True):
            for total in totals:
                yield csv_line(
                    (documents.document(total) | ({} if drawn else {"blocked_share": None})).values()
                )

    def known_chart(self) -> LineChart:
        return self._chart({"Known": self.known}, "", self._tally.site_count)

    def share_chart(self, counts: dict[str, list[int]], reach: float = 0) -> LineChart:
        return self._chart({name: self._shares(each) for name, each in counts.items()}, "%", reach)

    def crawler_chart(self, name: str, *, common_scale: bool = False) -> LineChart:
        counts = {
            "Blocked": [each.blocked for each in self.totals[name]],
            "Blocked by name": [each.blocked_by_name for each in self.totals[name]],
        }
        return self.share_chart(counts, self._highest_share if common_scale else 0)

    @cached_property
    def _highest_share(self) -> float:
        return charts.highest(
            self._shares(each.blocked for each in totals) for totals in self.totals.values()
        )

    def _chart(self, series: dict[str, charts.Values], unit: str, reach: float) -> LineChart:
        """From just before the first share: one old site must not stretch the axis over years of nothing."""
        first = max(0, self.drawn.index(True) - _LEAD) if any(self.drawn) else 0
        shown = {name: values[first:] for name, values in series.items()}
        return line_chart(self.moments[first:], shown, unit, reach)

    def _shares(self, counts: Iterable[int]) -> charts.Values:
        parts = zip(counts, self.known, self.drawn, strict=True)
        return [100 * part / known if drawn else None for part, known, drawn in parts]
