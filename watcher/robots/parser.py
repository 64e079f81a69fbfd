"""Reads a body into groups, rules, sitemaps and other fields, as Google's parser reads it."""

import re
from collections.abc import Hashable
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import NamedTuple

from watcher.robots.lines import EXTENSION_FIELDS, SIZE_LIMIT, decoded, numbered_lines, split_line
from watcher.robots.remembering import remembered
from watcher.robots.rules import Rule, RuleSet, encode_pattern

STAR = "*"
# `*` stands for text that occurs in no rule, since only a wildcard can match it.
PROBES = ("/", "/*", "/*/*")

_LONGEST_REMEMBERED = 300
_MANY_RULE_SETS = 500
_STAR = re.compile(r"\*(\s|\Z)", re.ASCII)
_TOKEN = re.compile(r"[A-Za-z_-]*")
_WHOLE_NAME = re.compile(r"[A-Za-z0-9_.-]*")
_SPELLING_END = re.compile(r"[/(,;:*]")
_BEFORE_PATH = re.compile(r"(?://)?(?:[^/?;]*://)?[^/?;]*")


class Agent(NamedTuple):
    """One User-agent line."""

    token: str  # as Google reads it, in lower case: `*`, or the value up to its first digit, dot or space
    name: str  # the same with digits and dots kept, for crawlers such as AI2Bot
    line: int
    text: str
    value: str

    @property
    def spelling(self) -> str:
        """The crawler's name as written, without a version, a remark or further names."""
        return STAR if self.name == STAR else _SPELLING_END.split(self.value, 1)[0].rstrip(". \t")


class Field(NamedTuple):
    """A line that is neither an agent nor a rule."""

    field: str
    value: str
    line: int
    text: str
    agents: tuple[Agent, ...] = ()  # the run of agent lines above a known extension such as Crawl-delay


@dataclass(frozen=True)
class Group:
    agents: tuple[Agent, ...]
    rules: tuple[Rule, ...]  # every Allow and Disallow line, even one that can match nothing
    fields: tuple[Field, ...]

    @property
    def line(self) -> int:
        return self.agents[0].line

    @cached_property
    def agent_named(self) -> dict[str, Agent]:
        """The first agent line for each token and whole name."""
        return {name: agent for agent in reversed(self.agents) for name in (agent.token, agent.name)}

    @cached_property
    def probed(self) -> tuple[Rule | None, ...]:
        """The deciding rule for each of PROBES, found without indexing the whole group."""
        broad = [
            r for r in self.rules if not r.pattern.strip("/*$") or (r.allow and "/index.htm" in r.pattern)
        ]
        winners = _probe_winners(tuple([rule[:2] for rule in broad]))
        return tuple(each and broad[each.line]._replace(pattern=each.pattern) for each in winners)


@remembered(64, lambda keys: sum(10 + len(pattern) for _, pattern in keys) <= _LONGEST_REMEMBERED)
def _probe_winners(keys: tuple[tuple[bool, str], ...]) -> tuple[Rule | None, ...]:
    """Nearly all groups have the same few broad rules. A winner's line is its index among them."""
    return tuple(map(RuleSet(Rule(*key, index, "", "") for index, key in enumerate(keys)).decide, PROBES))


@dataclass(frozen=True)
class RobotsFile:
    groups: tuple[Group, ...] = ()
    sitemaps: tuple[Field, ...] = ()
    fields: tuple[Field, ...] = ()  # all other fields, known or not, in a group or not
    orphans: tuple[Rule, ...] = ()  # rules above the first agent line, which bind nobody
    size: int = 0  # of the whole body
    _rule_sets: dict[tuple[int, ...], RuleSet] = field(default_factory=dict, compare=False, repr=False)

    @property
    def truncated(self) -> bool:
        return self.size > SIZE_LIMIT

    @cached_property
    def named(self) -> dict[str, tuple[int, ...]]:
        """For `*` and every token and whole name, the positions of the groups that name it."""
        found: dict[str, list[int]] = {}
        for position, group in enumerate(self.groups):
            for name in {name: None for agent in reversed(group.agents) for name in agent[:2]}:
                found.setdefault(name, []).append(position)
        return {name: tuple(positions) for name, positions in found.items()}

    @cached_property
    def orphan_lines(self) -> dict[tuple[bool, str], int]:
        return {rule[:2]: rule.line for rule in reversed(self.orphans)}

    def rule_set(self, positions: tuple[int, ...]) -> RuleSet:
        """The merged rules of these groups. Built once, unless it is one of very many small ones."""
        if (rules := self._rule_sets.get(positions)) is None:
            rules = RuleSet(rule for position in positions for rule in self.groups[position].rules)
            is_small = len(positions) == 1 and len(self.groups[positions[0]].rules) < 10
            if not is_small or len(self._rule_sets) < _MANY_RULE_SETS:
                self._rule_sets[positions] = rules
        return rules

    def allows(self, agent: str, url: str) -> bool:
        """The verdict of Google's parser to the letter, for the conformance tests.

        `agent` is a bare name, no fallback group applies, and `url` is percent-encoded.
        """
        own = self.named.get(agent.lower()) if _TOKEN.fullmatch(agent) else None
        return self.rule_set(own or self.named.get(STAR, ())).allows(path_of(url))


def path_of(url: str) -> str:
    """The part of an address that rules are matched against."""
    path = _BEFORE_PATH.sub("", url.partition("#")[0], count=1)
    return path if path.startswith("/") else "/" + path


def without_dots(path: str) -> str:
    """A path with `.` and `..` resolved, as clients do before they send it. The query stays as it is."""
    before, mark, query = path.partition("?")
    kept: list[str] = []
    dots = ""
    for segment in before.split("/")[1:]:
        dots = segment.lower().replace("%2e", ".")
        if dots == "..":
            del kept[-1:]
        elif dots != ".":
            kept.append(segment)
    if dots in (".", ".."):
        kept.append("")
    return "/" + "/".join(kept) + mark + query


def agent_name(value: str) -> str:
    """The name by which an agent line's value, or a crawler's name, is looked up."""
    return STAR if _STAR.match(value) else _leading(_WHOLE_NAME, value).rstrip(".")


def _leading(characters: re.Pattern[str], value: str) -> str:
    match = characters.match(value)
    return match[0].lower() if match else ""


def parse(body: bytes) -> RobotsFile:
    """Any bytes make a file. Only the first 500 KiB are read."""
    # The first entry collects what stands above any agent line.
    groups: list[tuple[list[Agent], list[Rule], list[Field]]] = [([], [], [])]
    agents, rules, fields = groups[0]
    sitemaps: list[Field] = []
    run: tuple[Agent, ...] = ()
    assigned = 0  # how many of the group's agents belong to `run` or to an earlier one
    for number, raw in numbered_lines(body):
        name, text, value, pattern = _remembered(raw) if len(raw) <= _LONGEST_REMEMBERED else _parts(raw)
        if pattern is not None:
            # This takes half the time of Rule(...), and most lines of a large file are rules.
            rules.append(tuple.__new__(Rule, (name == "allow", pattern, number, text, value)))
        elif name == "user-agent":
            if rules or not agents:  # only a rule ends a group
                groups.append(([], [], []))
                agents, rules, fields = groups[-1]
                assigned = 0
            agents.append(Agent(*_names(value), number, text, value))
        elif name == "sitemap":
            sitemaps.append(Field(name, value, number, text))
        elif name:
            if assigned < len(agents) and name in EXTENSION_FIELDS:
                run, assigned = tuple(agents[assigned:]), len(agents)
            fields.append(Field(name, value, number, text, run if name in EXTENSION_FIELDS else ()))
    return RobotsFile(
        groups=tuple(Group(tuple(a), tuple(r), tuple(f)) for a, r, f in groups[1:]),
        sitemaps=tuple(sitemaps),
        fields=tuple(each for _, _, fields in groups for each in fields),
        orphans=tuple(groups[0][1]),
        size=len(body),
    )


def _parts(raw: bytes) -> tuple[str, str, str, str | None]:
    """A line's field, text and value, and its pattern if it is a rule."""
    text, _, name, raw_value, _ = split_line(raw)
    pattern = encode_pattern(raw_value) if name in ("disallow", "allow") else None
    value = decoded(raw_value)
    return name, text, value, value if pattern == value else pattern  # one string for the two


# The versions of a file share most of their lines, and so do the sites of one platform.
_remembered = lru_cache(maxsize=8192)(_parts)


@remembered(1024, lambda value: len(value) <= _LONGEST_REMEMBERED)
def _names(value: str) -> tuple[str, str]:
    """An agent line's token and whole name."""
    name = agent_name(value)
    return STAR if name == STAR else _leading(_TOKEN, value), value if name == value else name  # one string


def content_key(robots: RobotsFile) -> Hashable:
    """Equal for files with the same parsed content, whatever their line numbers and comments.

    Unknown fields and rules that can match nothing are left out: an HTML page is full of both.
    """
    return (
        frozenset(
            (
                frozenset(agent.name for agent in group.agents),
                frozenset(rule[:2] for rule in group.rules if rule.pattern.startswith(("/", "*"))),
            )
            for group in robots.groups
        ),
        frozenset(sitemap.value for sitemap in robots.sitemaps),
        tuple(
            (tuple(agent.name for agent in run), frozenset((each.field, each.value) for each in fields))
            for run, fields in field_runs(robots)
        ),
    )


def field_runs(robots: RobotsFile) -> list[tuple[tuple[Agent, ...], list[Field]]]:
    """Crawl-delay and the other known extensions, gathered under the agent lines that they follow."""
    runs: list[tuple[tuple[Agent, ...], list[Field]]] = []
    for each in robots.fields:
        if each.field in EXTENSION_FIELDS:
            if not runs or runs[-1][0] is not each.agents:
                runs.append((each.agents, []))
            runs[-1][1].append(each)
    return runs
