"""One file as one crawler reads it: its groups, its verdicts, and how much of the site it may crawl."""

from bisect import bisect_right
from collections.abc import Container, Iterator
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from typing import NamedTuple

from watcher.robots.crawlers import Crawler
from watcher.robots.parser import PROBES, STAR, Agent, Group, RobotsFile, path_of
from watcher.robots.rules import Rule, RuleSet, permits
from watcher.robots.shapes import Budget, OutOfBudgetError, shapes

_ACCESS_STEPS = 1_000_000


class Access(StrEnum):
    OPEN = "open"
    PARTLY_BLOCKED = "partly_blocked"
    BLOCKED = "blocked"


class Verdict(NamedTuple):
    """What the file says. Whether the crawler listens is `Crawler.ignores_robots`."""

    allowed: bool
    rule: Rule | None  # None when no rule matches
    group: Group | None  # the rule's, else the first that applies; None when none does
    agent: Agent | None  # the line by which that group applies


@dataclass(frozen=True, eq=False)
class Reading:
    robots: RobotsFile
    via: str | None  # the agent name that selected its groups, in lower case; None when none applies
    positions: tuple[int, ...]  # of those groups in the file

    @classmethod
    def of(cls, robots: RobotsFile, via: str | None) -> "Reading":
        return cls(robots, via, robots.named[via] if via else ())

    @property
    def by_name(self) -> bool:
        """It obeys a group of its own or of a fallback name, rather than `*`."""
        return self.via not in (None, STAR)

    @cached_property
    def groups(self) -> tuple[Group, ...]:
        return tuple(self.robots.groups[position] for position in self.positions)

    @cached_property
    def rule_count(self) -> int:
        return sum(len(group.rules) for group in self.groups)

    @cached_property
    def rules(self) -> RuleSet:
        """For many paths, call `rules.allows` or `rules.decide` directly."""
        return self.robots.rule_set(self.positions)

    @cached_property
    def miswritten(self) -> dict[tuple[bool, str], Rule]:
        """The rules that no request can match, by what each may have been meant to say."""
        found = {}
        for rule in (rule for group in self.groups for rule in group.rules if not rule.reachable):
            words = rule.pattern.split()
            for meant in ("".join(words), "%20".join(words), *words):
                found[rule.allow, path_of(meant) if "://" in meant else "/" + meant.lstrip("/")] = rule
        return {key: rule for key, rule in found.items() if rule.pattern}

    def verdict(self, path: str) -> Verdict:
        """`path` is a path with its query, already percent-encoded."""
        return self.explain(self.rules.decide(path))

    def explain(self, rule: Rule | None) -> Verdict:
        if not self.groups:
            return Verdict(True, None, None, None)
        index = bisect_right(self.groups, rule.line, key=lambda group: group.line) - 1 if rule else 0
        group = self.groups[index]
        return Verdict(permits(rule), rule, group, group.agent_named[self.via or ""])

    @cached_property
    def probed(self) -> dict[str, Rule | None]:
        """The deciding rule for the home page, for any page, and for any page in any folder."""
        best: dict[str, Rule | None] = dict.fromkeys(PROBES)
        for group in self.groups:
            for probe, rule in zip(PROBES, group.probed, strict=True):
                if rule and (not (rival := best[probe]) or rule.priority > rival.priority):
                    best[probe] = rule
        return best

    @property
    def site_rule(self) -> Rule | None:
        """The Disallow by which the site as a whole counts as blocked, if it does."""
        _, page, page_in_folder = self.probed.values()
        return page if not permits(page) else None if permits(page_in_folder) else page_in_folder

    @cached_property
    def _access(self) -> tuple[Access, Rule | None]:
        if self.site_rule:
            return Access.BLOCKED, self.site_rule
        rules = [rule for group in self.groups for rule in group.rules]
        first = next((rule for rule in rules if not rule.allow and rule.reachable), None)
        if first and not any(_may_overrule(rule, first) for rule in rules if rule.allow):
            return Access.PARTLY_BLOCKED, first  # nothing can overrule it, so no index is needed
        try:
            blocked = next(self.exceptions(False, Budget(_ACCESS_STEPS)), None)
        except OutOfBudgetError:
            return Access.PARTLY_BLOCKED, None  # thousands of Disallow lines, and no proof that all are idle
        return (Access.PARTLY_BLOCKED, blocked[0]) if blocked else (Access.OPEN, self.probed[PROBES[1]])

    @property
    def access(self) -> Access:
        return self._access[0]

    @property
    def access_rule(self) -> Rule | None:
        """The Disallow that blocks the site, or else the first that blocks a part, or the Allow of it all."""
        return self._access[1]

    def exceptions(self, allow: bool, budget: Budget) -> Iterator[tuple[Rule, str]]:
        """Each Allow, or each Disallow, that gets its way somewhere, with a shape for which it does."""
        for rule in self.rules.allow_rules if allow else self.rules.rules.values():
            if rule.allow == allow and rule.reachable:
                for shape in shapes(rule.pattern):
                    if permits(budget.decide(self.rules, shape)) == allow:
                        yield rule, shape


def _may_overrule(allow: Rule, disallow: Rule) -> bool:
    """For the plainest path that the Disallow takes. An Allow of index.htm also stands for its folder."""
    if allow.priority < disallow.priority:
        return False
    shape, pieces = shapes(disallow.pattern)[0], allow.pattern.rstrip("$").split("*")
    return "/index.htm" in allow.pattern or all(map(shape.__contains__, pieces))


def resolve(robots: RobotsFile, crawler: Crawler) -> Reading:
    """Resolve a crawler once, and keep the reading for every path."""
    return Reading.of(robots, obeyed_name(robots.named, crawler))


def obeyed_name(named: Container[str], crawler: Crawler) -> str | None:
    """Of the names that a file has groups for."""
    for name in crawler.chain:
        if name in named:
            return name
    return None
