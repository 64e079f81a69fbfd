"""How a site stands now: what each crawler may do there, and what is wrong."""

from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from watcher.lint.linter import lint
from watcher.lint.remark import Remark
from watcher.model.alerts import Condition
from watcher.model.fetched import Outcome
from watcher.model.history import Version
from watcher.model.policy import Policy
from watcher.model.sites import Site
from watcher.robots.access import Access, Reading, resolve
from watcher.robots.crawlers import catalogue
from watcher.robots.parser import parse
from watcher.robots.rules import Rule
from watcher.robots.shapes import Budget, OutOfBudgetError
from watcher.store import alerts, history
from watcher.store.database import Database

_STEPS = 200_000


@dataclass(frozen=True, slots=True)
class Standing:
    version: Version | None
    access: dict[str, Access]  # by crawler, the critical ones first
    sitemaps: int
    remarks: tuple[Remark, ...]  # the serious ones
    conditions: list[Condition]
    readings: dict[str, Reading] = field(default_factory=dict)  # by crawler

    def blocking_rules(self, crawler: str, most: int) -> list[Rule]:
        """The first Disallow rules that really keep it from something."""
        reading = self.readings[crawler]
        if reading.site_rule:
            return [reading.site_rule]
        found: dict[int, Rule] = {}
        with suppress(OutOfBudgetError):
            for rule, _ in reading.exceptions(False, Budget(_STEPS)):
                found[rule.line] = rule
                if len(found) == most:
                    break
        return [found[line] for line in sorted(found)]

    def to_dict(self) -> dict[str, Any]:
        return {
            "access": {name: access.value for name, access in self.access.items()},
            "remarks": [remark.to_dict() for remark in self.remarks],
            "open_alert_ids": [condition.id for condition in self.conditions],
        }


def standing_of(database: Database, site: Site, policy: Policy) -> Standing:
    with database.reading() as connection:
        version = history.latest(connection, site.id)
        conditions = alerts.conditions_of(connection, [site.id])[site.id]
    if version is None:
        return Standing(None, {}, 0, (), conditions)
    robots = parse(version.body)
    by_groups: dict[tuple[int, ...], Access] = {}  # most crawlers share the rules of `*`
    access, readings = {}, {}
    for crawler in sorted(catalogue(policy).with_star, key=lambda each: not each.critical):
        reading = resolve(robots, crawler)
        # A token for a use, such as __usage_ai-training, says nothing unless the file names it.
        if not crawler.ignores_robots and (reading.by_name or not crawler.name.startswith("__")):
            readings[crawler.name] = reading
            access[crawler.name] = by_groups[reading.positions] = (
                by_groups.get(reading.positions) or reading.access
            )
    remarks = lint(version.body, policy=policy, site=site.origin) if version.outcome == Outcome.OK else ()
    return Standing(
        version,
        access,
        len(robots.sitemaps),
        tuple(each for each in remarks if each.serious),
        conditions,
        readings,
    )
