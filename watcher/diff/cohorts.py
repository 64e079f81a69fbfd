"""Sorts crawlers by the groups that they obey before and after, and finds their losses and gains."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import chain
from operator import itemgetter
from typing import NamedTuple

from watcher.diff.files import FilePair
from watcher.diff.search import Search
from watcher.model.policy import Purpose
from watcher.robots.access import Reading, obeyed_name
from watcher.robots.crawlers import Catalogue, Crawler
from watcher.robots.parsed_file import ParsedFile
from watcher.robots.parser import PROBES, STAR
from watcher.robots.rules import Rule, permits
from watcher.robots.shapes import Budget, OutOfBudgetError, readable

# Each is a second or two of work. The largest real changes need a small part of one.
SITE_STEPS = 15_000_000
SHAPE_STEPS = 30_000_000
OVERLAY_STEPS = 30_000_000
DETAIL_STEPS = 15_000_000
STEPS_TO_INDEX_A_RULE = 100
_STEPS_TO_KEEP_A_FLIP = 100
# These bound the memory of a comparison. The crawlers that come after them are reported as undecided.
MOST_HELD = 100_000  # indexed rules and proofs
MOST_COHORTS = 2000

_Content = frozenset[int]  # numbers that stand for the rules of groups


class Flip(NamedTuple):
    """A path or shape whose verdict changed, and the rule that decides it in each file."""

    path: str
    old: Rule | None
    new: Rule | None

    @property
    def is_loss(self) -> bool:
        return permits(self.old) and not permits(self.new)

    @property
    def size(self) -> int:
        """The characters that a report spends on it."""
        return (
            len(self.path) + len(self.old.text if self.old else "") + len(self.new.text if self.new else "")
        )


@dataclass
class _Held:
    """What all cohorts together keep in memory."""

    indexed: set[Reading] = field(default_factory=set)
    count: int = 0


@dataclass(eq=False, slots=True)
class FlipSet:
    """What a cohort loses, or what it gains."""

    whole_site: bool = False
    flips: list[Flip] = field(default_factory=list)


@dataclass(eq=False, slots=True)
class Cohort:
    """Crawlers that obey the same groups in the old file, and the same in the new."""

    old: Reading
    new: Reading
    content: tuple[_Content, _Content]
    held: _Held
    crawlers: list[Crawler] = field(default_factory=list)
    lost: FlipSet = field(default_factory=FlipSet)
    gained: FlipSet = field(default_factory=FlipSet)
    complete: bool = True

    @property
    def indexed(self) -> bool:
        return self.old in self.held.indexed and self.new in self.held.indexed

    @contextmanager
    def bounded(self) -> Iterator[None]:
        try:
            yield
        except OutOfBudgetError:
            self.complete = False

    def index(self, budget: Budget) -> None:
        """Pay for both rule sets. Thousands of agents can each have another merger of large groups."""
        for reading in (self.old, self.new):
            if reading not in self.held.indexed:
                budget.spend(reading.rule_count * STEPS_TO_INDEX_A_RULE)
                self.hold(reading.rule_count)
                self.held.indexed.add(reading)

    def hold(self, count: int) -> None:
        """There is always room for a critical crawler."""
        if self.held.count + count > MOST_HELD and not self.crawlers[0].critical:
            raise OutOfBudgetError
        self.held.count += count

    def at(self, path: str, budget: Budget | None = None) -> Flip:
        if budget is None:
            return Flip(path, self.old.rules.decide(path), self.new.rules.decide(path))
        self.index(budget)
        return Flip(path, budget.decide(self.old.rules, path), budget.decide(self.new.rules, path))

    def newly_blocked(self, paths: Iterable[str], budget: Budget | None = None) -> list[Flip]:
        found: list[Flip] = []
        with self.bounded():
            found += (flip for path in paths if (flip := self.at(path, budget)).is_loss)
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


def changed_cohorts(files: FilePair) -> list[Cohort]:
    """Every cohort whose rules were edited, critical crawlers first, with its losses and gains."""
    cohorts = _sort_into_cohorts(files)
    for cohort in cohorts:
        _judge_probes(cohort)
    budget = Budget(SITE_STEPS)
    for cohort in cohorts:
        with cohort.bounded():
            _judge_last_openings(cohort, budget)
    _search(cohorts)
    return cohorts


def _unknown_crawlers(files: FilePair) -> list[Crawler]:
    """A crawler for every other name in either file, spelled as there."""
    found: dict[str, Crawler] = {}
    for group in (*files.new.robots.groups, *files.old.robots.groups):
        for agent in group.agents:
            # `Sogou web spider` and `Sogou inst spider` share their groups, but are two crawlers.
            if agent.name not in files.crawlers.agents and (key := agent.spelling.lower()) not in found:
                purpose = files.crawlers.families.get(agent.name, Purpose.OTHER)
                found[key] = Crawler(agent.spelling, purpose=purpose, known=False)
    return list(found.values())


class _Names:
    """For one file: the agent name that stands for all that select the same groups, and their content."""

    def __init__(self, file: ParsedFile, numbers: dict[frozenset[tuple[bool, str]], int]) -> None:
        self._robots = file.robots
        contents = (frozenset(map(itemgetter(0, 1), group.rules)) for group in file.robots.groups)
        self._numbers = [numbers.setdefault(each, len(numbers)) for each in contents]
        self._by_groups: dict[tuple[int, ...], str] = {}
        self._by_name: dict[str | None, str | None] = {None: None, STAR: STAR}
        self._content: dict[str | None, _Content] = {None: frozenset()}

    def of(self, crawler: Crawler) -> str | None:
        if (via := obeyed_name(self._robots.named, crawler)) and via not in self._by_name:
            self._by_name[via] = self._by_groups.setdefault(self._robots.named[via], via)
        return self._by_name[via]

    def content(self, via: str | None) -> _Content:
        if via and via not in self._content:
            self._content[via] = frozenset(map(self._numbers.__getitem__, self._robots.named[via]))
        return self._content[via]


@lru_cache(maxsize=256)
def _alike(known: Catalogue, named: frozenset[str]) -> list[list[Crawler]]:
    """The crawlers that answer to the same of these names. Most files name the same few, or none."""
    found: dict[tuple[str, ...], list[Crawler]] = {}
    for each in known.with_star:
        found.setdefault(tuple(filter(named.__contains__, each.chain)), []).append(each)
    return list(found.values())


def _sort_into_cohorts(files: FilePair) -> list[Cohort]:
    numbers: dict[frozenset[tuple[bool, str]], int] = {}
    old, new = _Names(files.old, numbers), _Names(files.new, numbers)
    members: dict[tuple[str | None, str | None], list[Crawler]] = {}
    known = files.crawlers
    for alike in _alike(
        known, known.obeyed.intersection(chain(files.old.robots.named, files.new.robots.named))
    ):
        each = members.setdefault((old.of(alike[0]), new.of(alike[0])), [])
        each += alike
        if len(each) > len(alike):
            each.sort(key=lambda crawler: known.positions[crawler.name])
    for crawler in _unknown_crawlers(files):
        members.setdefault((old.of(crawler), new.of(crawler)), []).append(crawler)
    cohorts: list[Cohort] = []
    left_out: list[Crawler] = []
    held = _Held()
    for (before, after), each in members.items():
        if (was := old.content(before)) == (now := new.content(after)):
            continue
        if len(cohorts) < MOST_COHORTS or each[0].known:
            readings = files.old.reading_via(before), files.new.reading_via(after)
            cohorts.append(Cohort(*readings, (was, now), held, each))
        else:
            left_out += each
    if left_out:
        no_rules, nothing = files.new.reading_via(None), new.content(None)
        cohorts.append(Cohort(no_rules, no_rules, (nothing, nothing), held, left_out, complete=False))
    return cohorts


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
        cohort.lost = FlipSet(True, [cohort.at(before, budget)])
    elif after and not before:
        cohort.gained = FlipSet(True, [cohort.at(after, budget)])


def _search(cohorts: list[Cohort]) -> None:
    searches: dict[tuple[_Content, _Content], Search] = {}
    wanted: list[tuple[Cohort, FlipSet, Search]] = []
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
                    budget.spend(2 * (lenient.rule_count + strict.rule_count))
                    search = Search(lenient.rules, strict.rules)
                    cohort.hold(len(search.edited))
                    search.try_shapes(budget)
                    searches[key] = search
                wanted.append((cohort, side, searches[key]))
    budget = Budget(OVERLAY_STEPS)
    for search in searches.values():
        search.try_overlays(budget)
    budget = Budget(SHAPE_STEPS)
    for cohort, side, search in wanted:
        cohort.complete &= search.complete
        with cohort.bounded():
            _copy_proofs(cohort, side, search, budget)


def _copy_proofs(cohort: Cohort, side: FlipSet, search: Search, budget: Budget) -> None:
    """The search may have run on another cohort's copy of these rules, on other lines."""
    for (allowed_by, blocked_by), shape in search.proofs.items():
        before, after = (allowed_by, blocked_by) if side is cohort.lost else (blocked_by, allowed_by)
        side.flips.append(Flip(shape, _own(before, cohort.old), _own(after, cohort.new)))
        budget.spend(_STEPS_TO_KEEP_A_FLIP)


def _own(rule: Rule | None, reading: Reading) -> Rule | None:
    return rule and reading.rules.rules[rule[:2]]
