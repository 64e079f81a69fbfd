"""What differs between a draft and a good file, as the patches from which a fix is chosen."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import cache
from itertools import chain, pairwise
from operator import itemgetter
from typing import TypeVar

from watcher.diff.coverage import PAGE, Classifier, stem
from watcher.judge.draft import (
    AGENT,
    FIELD,
    FILE_WIDE,
    GROUP,
    RULE,
    Addition,
    Draft,
    Patch,
    body_lines,
    last_line,
    own_fields,
)
from watcher.model.problems import Problem
from watcher.robots.access import Reading, resolve
from watcher.robots.crawlers import Catalogue
from watcher.robots.lines import EXTENSION_FIELDS, FILE_WIDE_FIELDS
from watcher.robots.parser import STAR, Field, Group, RobotsFile
from watcher.robots.rules import Rule, RuleSet
from watcher.robots.shapes import OutOfBudgetError, shapes

T = TypeVar("T")

_RuleKey = tuple[bool, str]
_KEY: Callable[[Rule], _RuleKey] = itemgetter(slice(2))


def _keys(rules: Iterable[Rule]) -> frozenset[_RuleKey]:
    return frozenset(map(_KEY, rules))


def _rules_by_agent(robots: RobotsFile) -> dict[str, dict[_RuleKey, Rule]]:
    found: dict[str, dict[_RuleKey, Rule]] = {}
    for group in robots.groups:
        rules = dict(zip(map(_KEY, group.rules), group.rules, strict=True))
        for agent in group.agents:
            found.setdefault(agent.name, {}).update(rules)
    return found


def _statements(robots: RobotsFile) -> dict[tuple[str | None, str, str], Field]:
    """Sitemaps and extra fields, by the agent that each is for."""
    fields = (*robots.sitemaps, *(each for each in robots.fields if each.field in EXTENSION_FIELDS))
    return {(name, each.field, each.value): each for each in fields for name in _audience(each)}


def _audience(field: Field) -> Sequence[str | None]:
    return [agent.name for agent in field.agents if field.field not in FILE_WIDE_FIELDS] or [None]


def _covering(blocks: RuleSet, rule: Rule) -> Rule | None:
    return blocks.decide(shapes(rule.pattern)[-1]) if rule.reachable else None


class Differences:
    """Each patch takes one difference back.

    Each group may bear on every other, so the loops ask `in_time`, and raise OutOfBudgetError.
    """

    def __init__(
        self,
        draft: Draft,
        good: Draft,
        problems: Collection[Problem],
        known: Catalogue,
        in_time: Callable[[], bool],
    ) -> None:
        self._draft, self._good, self._problems, self._known = draft, good, problems, known
        self._in_time = in_time
        self._groups, self._end = draft.robots.groups, len(draft.lines)
        self._has, self._had = _rules_by_agent(draft.robots), _rules_by_agent(good.robots)
        findings = {id(each.finding): each.finding.details for each in problems}.values()
        hacked = (each["sitemaps"] for each in findings if each.get("case") == "looks_hacked")
        self._planted = {url for urls in hacked for url in urls}
        widest_first = sorted(enumerate(self._groups), key=lambda each: -len(each[1].agents))
        # Where a line for an agent reaches the fewest others.
        self._home = {agent.name: position for position, group in widest_first for agent in group.agents}

    def regroupings(self) -> list[Patch]:
        """For rules that reach the wrong crawlers. These keep what the change was meant to say."""
        return list(self._timed(chain(self._splits(), self._lost_headings(), self._general_rules())))

    def reversions(self) -> list[Patch]:
        """All together they give the good file's meaning. Those with the widest effect come first."""
        lost_rules, lost_agents = self._lost_rules(), list(self._lost_agents())
        lone: list[Patch] = []
        listed: list[Patch] = []
        rules: list[Patch] = []
        for position, group in self._timed(enumerate(self._groups)):
            older = self._older(group)
            (listed if group.agents[1:] else lone).extend(self._timed(self._new_agents(group, older)))
            rules += self._rule_patches(position, older, lost_rules[position], lost_agents)
        return [*lone, *(patch for patch, _ in lost_agents), *rules, *listed, *self._field_patches()]

    def blamed_lines(self) -> set[int]:
        """Of the rules that block a section which a problem names."""
        sections = tuple({each.key.subject for each in self._problems if each.key.kind == "paths_blocked"})
        rules = (rule for group in self._groups for rule in group.rules)
        return {rule.line for rule in rules if stem(rule.pattern).startswith(sections)}

    def _timed(self, items: Iterable[T]) -> Iterator[T]:
        for each in items:
            if not self._in_time():
                raise OutOfBudgetError
            yield each

    def _restored(self, line: int, after: int, role: int, group: int | None = None) -> Addition:
        return Addition(after, role, (line,), self._good.text(line), group)

    def _splits(self) -> Iterator[Patch]:
        """A group that lost its last rule, or never had one, has merged with the next."""
        for position, group in enumerate(self._groups):
            keys = _keys(group.rules if group.agents[1:] else ())
            for above, below in pairwise(group.agents):
                had = self._had.get(above.name)
                if had is not None and keys.isdisjoint(had) and had != self._had.get(below.name):
                    after = below.line - 1
                    while after > above.line and not self._draft.text(after).partition(b"#")[0].strip():
                        after -= 1
                    ending = [self._restored(rule.line, after, RULE) for rule in had.values()]
                    yield frozenset(ending or [Addition(after, RULE, (position,), b"Disallow:")])

    def _lost_headings(self) -> Iterator[Patch]:
        """Rules that lost their agent lines have joined the group above, or bind nobody."""
        runs = [self._draft.robots.orphans, *(group.rules[1:] for group in self._groups)]
        by_last = {run[-1][:2]: run for run in runs if run}
        for group in self._good.robots.groups:
            if group.rules and all(agent.name not in self._has for agent in group.agents):
                tail = by_last.get(group.rules[-1][:2], ())[-len(group.rules) :]
                if _keys(tail) == _keys(group.rules):
                    after = tail[0].line - 1
                    yield frozenset(self._restored(agent.line, after, GROUP) for agent in group.agents)

    def _general_rules(self) -> Iterator[Patch]:
        """A new group with something of its own to say must repeat the rules of `*`."""
        shadowed = (each.finding for each in self._problems if each.finding.kind == "group_shadowed")
        names = {name for finding in shadowed for name in finding.crawlers}
        readings = (resolve(self._draft.robots, self._known.find(name)) for name in names)
        general = [rule for key, rule in self._had.get(STAR, {}).items() if key in self._has.get(STAR, ())]
        for position in sorted({reading.positions[0] for reading in readings if reading.by_name}):
            group = self._groups[position]
            if own_fields(group) or any(rule.pattern.strip("/*") for rule in group.rules):
                own, after = {rule.pattern for rule in group.rules}, last_line(group)
                missing = (rule for rule in general if rule.pattern not in own)
                yield frozenset(self._restored(rule.line, after, RULE, position) for rule in missing)

    def _older(self, group: Group) -> set[_RuleKey]:
        """Those of its rules that any of its agents had already."""
        keys = _keys(group.rules)
        return set().union(*(keys.intersection(self._had.get(each.name, ())) for each in group.agents))

    def _new_agents(self, group: Group, older: set[_RuleKey]) -> Iterator[Patch]:
        """Agents that have come under rules which others had already."""
        for agent in group.agents:
            if agent.name not in self._had:
                yield frozenset([agent.line])
            elif not older <= self._had[agent.name].keys():
                yield self._appended({agent.name}) | {agent.line}

    def _appended(self, names: Collection[str]) -> Patch:
        """The good file's groups for these agents, at the end."""
        good, lines = self._good.robots, []
        for position in {position for name in names for position in good.named[name]}:
            group = good.groups[position]
            if agents := [agent for agent in group.agents if agent.name in names]:
                first = agents[0].line
                numbers = [agent.line for agent in agents] + body_lines(group)
                lines.append(Addition(self._end, GROUP, (first, 0), b""))
                lines += (Addition(self._end, GROUP, (first, n), self._good.text(n)) for n in numbers)
                if not group.rules:
                    lines.append(Addition(self._end, GROUP, (first, last_line(group) + 1), b"Disallow:"))
        return frozenset(lines)

    def _lost_agents(self) -> Iterator[tuple[Patch, Sequence[Rule]]]:
        """Each with the rules that it brings back."""
        appended = cache(self._appended)  # an agent may have thousands of groups
        for group in self._timed(self._good.robots.groups):
            if not (lost := [agent for agent in group.agents if agent.name not in self._has]):
                continue
            homes = {self._home[agent.name] for agent in group.agents if agent.name in self._has}
            keys = _keys(group.rules)
            same = min((each for each in homes if _keys(self._groups[each].rules) == keys), default=None)
            if same is not None:
                after = self._groups[same].agents[-1].line
                for agent in lost:
                    yield frozenset([self._restored(agent.line, after, AGENT, same)]), group.rules
            else:
                yield appended(frozenset(agent.name for agent in lost)), group.rules

    def _lost_rules(self) -> dict[int, dict[Rule, Addition]]:
        """By the group that they return to, each after the rule that it used to follow."""
        found: dict[int, dict[Rule, Addition]] = defaultdict(dict)
        for name, position in self._home.items():
            if self._had.get(name, {}).keys() <= self._has[name].keys():
                continue
            group = self._groups[position]
            after, lines = group.agents[-1].line, {rule[:2]: rule.line for rule in group.rules}
            for key, rule in self._had.get(name, {}).items():
                after = lines.get(key, after)
                if rule.reachable and key not in self._has[name]:
                    found[position].setdefault(rule, self._restored(rule.line, after, RULE, position))
        return found

    def _rule_patches(
        self,
        position: int,
        older: set[_RuleKey],
        lost: dict[Rule, Addition],
        lost_agents: Sequence[tuple[Patch, Sequence[Rule]]],
    ) -> Iterator[Patch]:
        group = self._groups[position]
        # Lost blocks return together: half of them would end the alert, and leave the rest open.
        if lost and (lost_blocks := RuleSet(rule for rule in lost if not rule.allow)).rules:
            returning = [rule for rule in self._timed(lost) if not rule.allow or _covering(lost_blocks, rule)]
            miswritten = Reading(self._draft.robots, None, (position,)).miswritten
            slips = (miswritten[rule[:2]].line for rule in returning if rule[:2] in miswritten)
            yield frozenset([*(lost[rule] for rule in returning), *slips])
        yield from (frozenset([lost[rule]]) for rule in lost if rule.allow)

        new = [rule for rule in group.rules if rule[:2] not in older]
        removals: dict[_RuleKey, set[int | Addition]] = defaultdict(set)
        for rule in new:
            removals[rule[:2]].add(rule.line)
        is_new_group = all(agent.name not in self._had for agent in group.agents)
        if is_new_group and len(removals) == 1 and not own_fields(group):  # nothing would be left of it
            removals[new[0][:2]].update(agent.line for agent in group.agents)
        # What a wider block has replaced returns when that block goes, or the fix would open it.
        replaced: list[tuple[Patch, Sequence[Rule]]] = [
            (frozenset([addition]), [rule]) for rule, addition in lost.items()
        ]
        replaced += lost_agents if lost_agents and STAR in group.agent_named else ()
        together = any((each.key.kind, each.key.subject) == ("paths_blocked", "*") for each in self._problems)
        blocks = RuleSet(rule for rule in new if not rule.allow)
        for patch, rules in replaced:
            for wider in filter(None, {_covering(blocks, rule) for rule in self._timed(rules)}):
                removals[wider[:2]] |= patch
        if together:
            words = Classifier(blocks)  # many small blocks are one harm
            pages = [key for key in blocks.rules if key in removals and words.of(shapes(key[1])[-1]) is PAGE]
            yield frozenset(part for key in pages for part in removals.pop(key))
        # Lines that cancel blocks go together, as lost blocks return together.
        allows = [key for key in removals if key[0]]
        blocked = {stem(rule.pattern) for rule in (group.rules if allows else ()) if not rule.allow}
        cancelling = [key for key in allows if stem(key[1]) in blocked]
        yield frozenset(part for key in cancelling for part in removals.pop(key))
        yield from map(frozenset, removals.values())

    def _field_patches(self) -> Iterator[Patch]:
        """One for each sitemap, and one for each extra field of a group, whose values replace each other."""
        robots = self._draft.robots
        has, had = _statements(robots), _statements(self._good.robots)
        patches: dict[object, set[int | Addition]] = defaultdict(set)
        for each in (*robots.sitemaps, *robots.fields):
            for name in _audience(each):
                if (key := (name, each.field, each.value)) in has and key not in had:
                    patches[self._subject(name, each)].add(each.line)
        for (name, *_), each in ((key, each) for key, each in had.items() if key not in has):
            if name is None:
                after = robots.sitemaps[-1].line if robots.sitemaps else self._end
                patches[self._subject(name, each)].add(self._restored(each.line, after, FILE_WIDE))
            elif (position := self._home.get(name)) is not None:
                after = self._groups[position].agents[-1].line
                patches[self._subject(name, each)].add(self._restored(each.line, after, FIELD, position))
        return map(frozenset, patches.values())

    def _subject(self, name: str | None, field: Field) -> object:
        if field.field != "sitemap":
            return self._home.get(name or ""), field.field
        # Planted lines go together, since one or two of them may look innocent.
        return None if field.value in self._planted else field.value
