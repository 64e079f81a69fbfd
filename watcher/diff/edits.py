"""Which lines were edited, group by group. Order, case, spacing and comments are no edits."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import accumulate, islice

from watcher.model.comparison import Edit
from watcher.robots.body import BodyKind
from watcher.robots.lines import EXTENSION_FIELDS, FILE_WIDE_FIELDS
from watcher.robots.parsed_file import ParsedFile
from watcher.robots.parser import Field
from watcher.text import shorten

# Per edit, since a file can hold thousands of agents, or very long ones, above thousands of rules.
MOST_AGENTS = 50
MOST_AGENT_TEXT = 1000
_FILE: frozenset[str] = frozenset()
_LineKey = tuple[str, str]  # a field and its value, as they are compared
_GroupLine = tuple[int, _LineKey]  # the number of a group, and a line in it
_Subject = tuple[int, str]


@dataclass
class _Section:
    """The lines of all groups with one set of agents, or those that belong to no group."""

    agents: tuple[str, ...] = ()
    lines: dict[_LineKey, tuple[str, int]] = field(default_factory=dict)  # the value as written, and its line

    def content(self) -> frozenset[_LineKey]:
        return frozenset(key for key in self.lines if key[0] != "user-agent")

    def edit(self, op: str, key: _LineKey) -> Edit:
        value, line = self.lines[key]
        return Edit(op, (value,) if key[0] == "user-agent" else self.agents, key[0], value, line)


def edits(old: ParsedFile, new: ParsedFile) -> tuple[Edit, ...]:
    """Group by group: the removed lines, then the added ones, each after any line that it replaces."""
    pairs = list(_paired(_sections(old), _sections(new)))
    # deepdiff is slow on long inputs, so it sees only what the two sides do not share.
    left = [(n, key) for n, (a, b) in enumerate(pairs) for key in a.lines if key not in b.lines]
    right = [(n, key) for n, (a, b) in enumerate(pairs) for key in b.lines if key not in a.lines]
    steps: dict[int, list[tuple[Edit, ...]]] = {}
    for gone, come in _line_changes(left, right):
        step: tuple[Edit, ...] = ()
        for side, op, entry in ((0, "removed", gone), (1, "added", come)):
            if entry:
                number, key = entry
                step += (pairs[number][side].edit(op, key),)
        steps.setdefault(number, []).append(step)
    return tuple(
        edit
        for number in sorted(steps)
        for step in sorted(steps[number], key=lambda step: (step[-1].op == "added", step[-1].line))
        for edit in step
    )


def _sections(file: ParsedFile) -> dict[frozenset[str], _Section]:
    robots = file.robots
    sections: dict[frozenset[str], _Section] = {}
    grouped: set[int] = set()
    for group in robots.groups:
        spellings = {agent.value.lower(): agent.value for agent in group.agents}
        lines = sections.setdefault(frozenset(spellings), _Section(_label(spellings.values()))).lines
        for agent in group.agents:
            lines.setdefault(("user-agent", agent.value.lower()), (agent.value, agent.line))
        for allow, pattern, line, _, value in group.rules:
            lines.setdefault(("allow" if allow else "disallow", pattern), (value, line))
        for each in group.fields:
            if each.field not in FILE_WIDE_FIELDS and _is_meant(each, file):
                lines.setdefault((each.field, each.value), (each.value, each.line))
                grouped.add(each.line)
    lines = sections.setdefault(_FILE, _Section()).lines
    for each in (*robots.sitemaps, *(() if file.is_other_data else robots.fields)):
        if each.line not in grouped and _is_meant(each, file):
            lines.setdefault((each.field, each.value), (each.value, each.line))
    for rule in () if file.is_other_data else robots.orphans:
        lines.setdefault((rule.field, rule.pattern), (rule.value, rule.line))
    return sections


def _label(agents: Iterable[str]) -> tuple[str, ...]:
    names = [shorten(agent, MOST_AGENT_TEXT) for agent in islice(agents, MOST_AGENTS)]
    return tuple(names[: bisect_right(list(accumulate(map(len, names))), MOST_AGENT_TEXT)])


def _is_meant(each: Field, file: ParsedFile) -> bool:
    """In markup, every line with a colon reads as an unknown field."""
    if file.kind is BodyKind.TEXT or each.field in EXTENSION_FIELDS:
        return True
    return each.field == "sitemap" and ("://" in each.value or not file.is_other_data)


def _paired(
    old: dict[frozenset[str], _Section], new: dict[frozenset[str], _Section]
) -> Iterator[tuple[_Section, _Section]]:
    """Each new section with the old one that it continues, so that one more agent is one edit."""
    spare = {agents: section for agents, section in old.items() if agents not in new}
    by_agent = {agent: agents for agents in spare for agent in agents}
    partners = {agents: old[agents] for agents in new if agents in old}
    for agents in new:
        if agents not in partners:
            shared = Counter(by_agent[a] for a in sorted(agents) if by_agent.get(a) in spare)
            if shared:
                partners[agents] = spare.pop(shared.most_common(1)[0][0])
    # A single rule, mostly `Disallow: /`, is too little to tell a renamed group by.
    by_content = {content: agents for agents, each in spare.items() if len(content := each.content()) > 1}
    for agents, section in new.items():
        if agents not in partners and by_content and (renamed := by_content.pop(section.content(), None)):
            partners[agents] = spare.pop(renamed)
    yield from ((section, _Section()) for section in spare.values())
    yield from ((partners.get(agents) or _Section(), section) for agents, section in new.items())


def _line_changes(
    old: Sequence[_GroupLine], new: Sequence[_GroupLine]
) -> Iterator[tuple[_GroupLine | None, _GroupLine | None]]:
    """(old, None), (None, new), or (old, new) for a new value or a path that changed sides."""
    # Only a subject that both lost and gained lines has anything to pair.
    mixed = set(map(_subject, old)).intersection(map(_subject, new))
    yield from ((entry, None) for entry in old if _subject(entry) not in mixed)
    yield from ((None, entry) for entry in new if _subject(entry) not in mixed)
    if not mixed:
        return
    before, after = (_numbered(entry for entry in side if _subject(entry) in mixed) for side in (old, new))
    from deepdiff import DeepDiff  # slow to import, and most changes have nothing to pair

    tree = DeepDiff(before, after, view="tree", threshold_to_diff_deeper=0)
    for level in tree.get("dictionary_item_removed", ()):
        yield _group_line(level.t1), None
    for level in tree.get("dictionary_item_added", ()):
        yield None, _group_line(level.t2)
    for level in tree.get("values_changed", ()):
        yield _group_line(level.t1), _group_line(level.t2)


def _subject(entry: _GroupLine) -> _Subject:
    """A rule is about its path and any other line about its field."""
    group, (name, value) = entry
    return group, ":" + value if name in ("allow", "disallow") else name


def _numbered(entries: Iterable[_GroupLine]) -> dict[tuple[int, str, int], str]:
    """The values are one-line strings because deepdiff hands lists and longer texts to a line differ."""
    seen: Counter[_Subject] = Counter()
    found = {}
    for entry in entries:
        group, (name, value) = entry
        seen[subject := _subject(entry)] += 1
        found[*subject, seen[subject]] = f"{group}:{name}:{value}"
    return found


def _group_line(text: str) -> _GroupLine:
    group, name, value = text.split(":", 2)
    return int(group), (name, value)
