"""How a site stands now: what each crawler may do there, and what is wrong."""

from dataclasses import dataclass
from typing import Any

from watcher.lint.linter import lint
from watcher.lint.remark import Remark
from watcher.model.alerts import Condition
from watcher.model.fetched import Outcome
from watcher.model.history import Version
from watcher.model.policy import Policy
from watcher.model.sites import Site
from watcher.robots.access import Access, resolve
from watcher.robots.crawlers import catalogue
from watcher.robots.parser import parse
from watcher.store import alerts, history
from watcher.store.database import Database


@dataclass(frozen=True, slots=True)
class Standing:
    version: Version | None
    access: dict[str, Access]  # by crawler, the critical ones first
    sitemaps: int
    remarks: tuple[Remark, ...]  # the serious ones
    conditions: list[Condition]

    def to_dict(self) -> dict[str, Any]:
        return {
            "access": {name: access.value for name, access in self.access.items()},
            "remarks": [remark.to_dict() for remark in self.remarks],
            "open_alerts": [condition.id for condition in self.conditions],
        }


def standing_of(database: Database, site: Site, policy: Policy) -> Standing:
    with database.reading() as connection:
        version = history.latest(connection, site.id)
        conditions = alerts.conditions_of(connection, [site.id])[site.id]
    if version is None:
        return Standing(None, {}, 0, (), conditions)
    robots = parse(version.body)
    by_groups: dict[tuple[int, ...], Access] = {}  # most crawlers share the rules of `*`
    access = {}
    for crawler in catalogue(policy).with_star:
        reading = resolve(robots, crawler)
        # A token for a use, such as __usage_ai-training, says nothing unless the file names it.
        if not crawler.ignores_robots and (reading.by_name or not crawler.name.startswith("__")):
            access[crawler.name] = by_groups[reading.positions] = (
                by_groups.get(reading.positions) or reading.access
            )
    remarks = lint(version.body, policy=policy, site=site.origin) if version.outcome == Outcome.OK else ()
    return Standing(
        version, access, len(robots.sitemaps), tuple(each for each in remarks if each.serious), conditions
    )
