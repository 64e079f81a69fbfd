"""Sorts crawlers by the groups that they obey before and after, and finds their losses and gains."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import NamedTuple

from watcher.diff.search import Search
from watcher.robots.access import Reading, resolve
from watcher.robots.crawlers import Catalogue, Crawler
from watcher.robots.parser import PROBES, STAR, RobotsFile
from watcher.robots.rules import Rule, permits
from watcher.robots.shapes import Budget, OutOfBudgetError, readable

# Each is a second or two of work. The largest real changes need a small part of one.
SITE_STEPS = 15_000_000
SHAPE_STEPS = 30_000_000
OVERLAY_STEPS = 30_000_000
DETAIL_STEPS = 15_000_000
_STEPS_TO_INDEX_A_RULE = 100

_Content = frozenset[int]  # numbers that stand for the rules of groups


class Flip(NamedTuple):
    """A path or shape whose verdict changed, and the rule that decides it in each file."""

    path: str
    old: Rule | None
    new: Rule | None


@dataclass(eq=False)
class Side:
    """What a cohort loses, or what it gains."""

    whole_site: bool = False
    flips: list[Flip] = field(default_factory=list)


@dataclass(eq=False)
class Cohort:
    """Crawlers that obey the same groups in the old file, and the same in the new."""

    old: Reading
    new: Reading
    content: tuple[_Content, _Content]
    crawlers: list[Crawler] = field(default_factory=list)
    lost: Side = field(default_factory=Side)
    gained: Side = field(default_factory=Side)
    complete: bool = True
    indexed: bool = False

    @contextmanager
    def bounded(self) -> Iterator[None]:
        try:
            yield
        except OutOfBudgetError:
            self.complete = False

    def index(self, budget: Budget) -> None:
        """Pay for both rule sets. Thousands of agents can each have another merger of large groups."""
        if not self.indexed:
            count = sum(len(group.rules) for group in (*self.old.groups, *self.new.groups))
            budget.spend(count * _STEPS_TO_INDEX_A_RULE)
            self.indexed = True

    def at(self, path: str, budget: Budget) -> Flip:
        self.index(budget)
        return Flip(path, budget.decide(self.old.rules, path), budget.decide(self.new.rules, path))

    def newly_blocked(self, paths: Iterable[str], budget: Budget) -> list[Flip]:
        found = []
        with self.bounded():
            for path in paths:
                flip = self.at(path, budget)
                if permits(flip.old) and not permits(flip.new):
                    found.append(flip)
        return found

    def example(self, flip: Flip, budget: Budget) -> Flip:
        """The same flip with readable text for its stars. The shape itself is a true example too."""
        try:
            path = readable(flip.path, lambda path: _keys(self.at(path, budget)) == _keys(flip))
        except OutOfBudgetError:
            return flip
        return Flip(path, flip.old, flip.new)


def _keys(flip: Flip) -> tuple[object, object]:
    return flip.old and flip.old[:2], flip.new and flip.new[:2]


def changed_cohorts(old: RobotsFile, new: RobotsFile, known: Catalogue) -> list[Cohort]:
    """Every cohort whose rules were edited, critical crawlers first, with its losses and gains."""
    cohorts = _sort_into_cohorts(old, new, [*known.with_star, *_strangers(old, new, known)])
    for cohort in cohorts:
        _judge_probes(cohort)
    budget = Budget(SITE_STEPS)
    for cohort in cohorts:
        with cohort.bounded():
            _judge_last_openings(cohort, budget)
    _search(cohorts)
    return cohorts


def _strangers(old: RobotsFile, new: RobotsFile, known: Catalogue) -> list[Crawler]:
    """A crawler for every other name in either file, spelled as there."""
    taken = {crawler.chain[0] for crawler in known.with_star if crawler.chain} | {"", STAR}
    spellings: dict[str, str] = {}
    for group in (*new.groups, *old.groups):
        for agent in group.agents:
            if agent.name not in taken:
                spellings.setdefault(agent.name, agent.spelling)
    return [Crawler(spelling, known=False) for spelling in spellings.values()]


def _sort_into_cohorts(old: RobotsFile, new: RobotsFile, crawlers: list[Crawler]) -> list[Cohort]:
    numbers: dict[frozenset[tuple[bool, str]], int] = {}
    old_numbers, new_numbers = (
        [numbers.setdefault(frozenset(r[:2] for r in group.rules), len(numbers)) for group in robots.groups]
        for robots in (old, new)
    )
    cohorts: dict[object, Cohort] = {}
    for crawler in crawlers:
        before, after = resolve(old, crawler), resolve(new, crawler)
        key = (before.positions, after.positions, before.by_name, after.by_name)
        if (cohort := cohorts.get(key)) is None:
            content = (
                frozenset(old_numbers[position] for position in before.positions),
                frozenset(new_numbers[position] for position in after.positions),
            )
            cohort = cohorts[key] = Cohort(before, after, content)
        cohort.crawlers.append(crawler)
    return [cohort for cohort in cohorts.values() if cohort.content[0] != cohort.content[1]]


def _judge_probes(cohort: Cohort) -> None:
    """Needs no budget, so a block of the whole site is never left undecided."""
    home, *pages = (Flip(probe, cohort.old.probed[probe], cohort.new.probed[probe]) for probe in PROBES)
    for flip in pages:
        side = cohort.gained if permits(flip.new) else cohort.lost
        if permits(flip.old) != permits(flip.new) and not side.whole_site:
            side.whole_site = True
            side.flips = [home if _keys(home) == _keys(flip) else flip]


def _judge_last_openings(cohort: Cohort, budget: Budget) -> None:
    """On a site that was and is closed but for some Allow rules: did the last go, or the first come?"""
    if any(permits(each.probed[probe]) for each in (cohort.old, cohort.new) for probe in PROBES[1:]):
        return
    cohort.index(budget)
    before, after = (
        next((shape for _, shape in each.exceptions(True, budget) if shape != "/"), None)
        for each in (cohort.old, cohort.new)
    )
    if before and not after:
        cohort.lost = Side(True, [cohort.at(before, budget)])
    elif after and not before:
        cohort.gained = Side(True, [cohort.at(after, budget)])


def _search(cohorts: list[Cohort]) -> None:
    searches: dict[tuple[_Content, _Content], Search] = {}
    wanted: list[tuple[Cohort, Side, Search]] = []
    budget = Budget(SHAPE_STEPS)
    for cohort in cohorts:
        old, new = cohort.content
        for side, key, lenient, strict in (
            (cohort.lost, (old, new), cohort.old, cohort.new),
            (cohort.gained, (new, old), cohort.new, cohort.old),
        ):
            if side.whole_site:
                continue
            with cohort.bounded():
                cohort.index(budget)
                if key not in searches:
                    searches[key] = Search(lenient.rules, strict.rules)
                    searches[key].try_shapes(budget)
                wanted.append((cohort, side, searches[key]))
    budget = Budget(OVERLAY_STEPS)
    for search in searches.values():
        search.try_overlays(budget)
    for cohort, side, search in wanted:
        cohort.complete &= search.complete
        for shape, allowed_by, blocked_by in search.proofs:
            before, after = (allowed_by, blocked_by) if side is cohort.lost else (blocked_by, allowed_by)
            # The search may have run on another cohort's copy of these rules, on other lines.
            side.flips.append(Flip(shape, _own(before, cohort.old), _own(after, cohort.new)))


def _own(rule: Rule | None, reading: Reading) -> Rule | None:
    return rule and reading.rules.rules[rule[:2]]
