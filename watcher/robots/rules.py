"""Rules, and the index that finds the one deciding a path."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from itertools import filterfalse
from operator import attrgetter
from typing import NamedTuple

_TO_ENCODE = re.compile(rb"%[0-9a-fA-F]{2}|[\x80-\xff]")


class Rule(NamedTuple):
    """One Allow or Disallow line."""

    allow: bool
    pattern: str  # as it is matched: non-ASCII bytes encoded, escapes in capitals
    line: int
    text: str  # the whole line as written, without its comment
    value: str  # the pattern as written

    @property
    def field(self) -> str:
        return "allow" if self.allow else "disallow"

    @property
    def priority(self) -> int:
        """The longer pattern wins, and Allow wins a tie."""
        return 2 * len(self.pattern) + self.allow

    @property
    def reachable(self) -> bool:
        """Some request can match it. None holds a raw space or tab, which would end its path."""
        pattern = self.pattern
        has_space = " " in pattern or "\t" in pattern or "\v" in pattern or "\f" in pattern
        return pattern.startswith(("/", "*")) and not has_space


def encode_pattern(value: bytes) -> str:
    if value.isascii() and b"%" not in value:
        return value.decode()
    return _TO_ENCODE.sub(lambda m: m[0].upper() if len(m[0]) == 3 else b"%%%02X" % m[0][0], value).decode()


def _effective(rules: Iterable[Rule]) -> dict[tuple[bool, str], Rule]:
    """Those that can match a path, the first of equals. An Allow of index.htm also stands for its folder."""
    found: dict[tuple[bool, str], Rule] = {}
    for rule in rules:
        allow, pattern = key = rule[:2]
        if pattern and pattern[0] in "/*":
            found.setdefault(key, rule)
            if allow:
                folder, slash, page = pattern.rpartition("/")
                if slash and page.startswith("index.htm"):
                    found.setdefault((True, folder + "/$"), rule._replace(pattern=folder + "/$"))
    return found


def permits(rule: Rule | None) -> bool:
    """The verdict that a deciding rule gives. Without one, a path is allowed."""
    return rule is None or rule.allow


def _compile(pattern: str) -> tuple[str, str, tuple[str, ...], str | None]:
    """The text before the first star, the longest text after it, the pieces between stars, and the ending.

    The ending is None without `$`, and "*" (which no piece can be) when the path must end with the prefix.
    """
    anchored = pattern.endswith("$")
    if "*" not in pattern:
        return (pattern[:-1], "", (), "*") if anchored else (pattern, "", (), None)
    prefix, *pieces = (pattern[:-1] if anchored else pattern).split("*")
    needle = max(pieces, key=len)
    ending = pieces.pop() if anchored else None
    return prefix, needle, tuple(filter(None, pieces)), ending


def _rest_matches(path: str, position: int, pieces: tuple[str, ...], ending: str | None) -> bool:
    # Taking each piece at its first occurrence is never wrong, so nothing backtracks.
    for piece in pieces:
        position = path.find(piece, position)
        if position < 0:
            return False
        position += len(piece)
    if ending is None:
        return True
    return position == len(path) if ending == "*" else path.endswith(ending, position)


_CompiledRule = tuple[int, str, tuple[str, ...], str | None, Rule]  # priority, needle, pieces, ending, rule


_CROWD = 150  # rules under one prefix, as all of the form /*text are, that earn a second index
_GRAM = 3
_MOST_NODES = 4096  # past these, one that is quickly made again is not kept


def _rank(entry: _CompiledRule) -> tuple[int, int]:
    return -entry[0], entry[4].line


def _load(entries: list[_CompiledRule]) -> int:
    return sum([1 + len(entry[2]) for entry in entries])


def _grams(text: str) -> list[str]:
    return [text[start : start + _GRAM] for start in range(len(text) - _GRAM + 1)]


class _Node:
    """The rules that share a literal prefix. `parent` has the longest prefix that begins this one."""

    __slots__ = ("by_gram", "crowds", "entries", "load", "parent", "prefix")

    def __init__(self, prefix: str, entries: list[_CompiledRule], parent: "_Node | None") -> None:
        self.prefix = prefix
        self.parent = parent
        self.by_gram: dict[str, list[_CompiledRule]] | None = None
        self.crowds: tuple[_Node, ...] = parent.crowds if parent else ()  # nodes from here up with `by_gram`
        if len(entries) > 1:
            entries.sort(key=_rank)
        if len(entries) > _CROWD:
            self.by_gram = {}
            self.crowds += (self,)
            for entry in entries:
                if grams := _grams(entry[1][-24:]):
                    sizes = [len(self.by_gram.get(gram, ())) for gram in grams]
                    self.by_gram.setdefault(grams[sizes.index(min(sizes))], []).append(entry)
            entries = [entry for entry in entries if len(entry[1]) < _GRAM]
        self.entries = entries
        self.load: int = _load(entries) + (parent.load if parent else 0)  # comparisons from here up

    def filed_under(self, path: str) -> list[_CompiledRule]:
        """Of a crowd, the rules filed under three characters that occur in the path."""
        by_gram = self.by_gram or {}
        return [entry for gram in by_gram.keys() & _grams(path) for entry in by_gram[gram]]

    def rules(self) -> Iterator[Rule]:
        for entries in (self.entries, *(self.by_gram or {}).values()):
            for entry in entries:
                yield entry[4]


class RuleSet:
    """The rules that one crawler obeys, indexed by literal prefix. Build it once and ask it often."""

    __slots__ = ("_absent", "_last", "_nodes", "_parents", "_patterned", "_prefixes", "allow_rules", "rules")

    @classmethod
    def blocking(cls, patterns: Iterable[str]) -> "RuleSet":
        """For patterns that come from no file."""
        return cls(Rule(False, pattern, 0, "", "") for pattern in patterns)

    def __init__(self, rules: Iterable[Rule]) -> None:
        self.rules = _effective(rules)
        self.allow_rules = list(filter(attrgetter("allow"), self.rules.values()))
        self._patterned: dict[str, list[Rule]] = {}  # by prefix, the rules that are more than their prefix
        prefixes = [""]
        for (_, pattern), rule in self.rules.items():
            if "*" in pattern or pattern[-1] == "$":
                pattern = pattern.removesuffix("$").partition("*")[0]
                self._patterned.setdefault(pattern, []).append(rule)
            prefixes.append(pattern)
        self._prefixes = sorted(dict.fromkeys(prefixes))
        parents: dict[str, str] = {}  # the longest other prefix that begins each
        above, self._parents = "", parents
        for prefix in self._prefixes[1:]:
            while not prefix.startswith(above):
                above = parents[above]
            parents[prefix], above = above, prefix
        # Made when first needed: a comparison asks about few of a large file's rules.
        self._nodes = {"": _Node("", self._compiled(""), None)}
        self._last = "", self._nodes[""]
        self._absent: tuple[object, list[Rule]] = None, []

    def _compiled(self, prefix: str) -> list[_CompiledRule]:
        found = [
            (each.priority, *_compile(each.pattern)[1:], each) for each in self._patterned.get(prefix, ())
        ]
        for allow in () if prefix.endswith("$") else (True, False):
            if rule := self.rules.get((allow, prefix)):
                found.append((rule.priority, "", (), None, rule))
        return found

    def _node(self, prefix: str) -> _Node:
        missing = []
        while prefix not in self._nodes:
            missing.append(prefix)
            prefix = self._parents[prefix]
        node = self._nodes[prefix]
        for each in reversed(missing):
            node = _Node(each, self._compiled(each), node)
            if len(self._nodes) < _MOST_NODES or each is not missing[0] or each in self._patterned:
                self._nodes[each] = node
        return node

    def _deepest(self, path: str) -> _Node:
        asked, node = self._last  # `cost` and `decide` come in pairs
        if path is asked:
            return node
        # Every prefix of a path also begins the nearest prefix that sorts before the path.
        prefix = self._prefixes[bisect_right(self._prefixes, path) - 1]
        while not path.startswith(prefix):
            prefix = self._parents[prefix]
        node = self._nodes.get(prefix) or self._node(prefix)
        self._last = path, node
        return node

    def absent_from(self, other: "RuleSet") -> list[Rule]:
        """The last answer is kept, since one comparison asks several times."""
        asked, absent = self._absent
        if asked is not other.rules:
            absent = [self.rules[key] for key in filterfalse(other.rules.__contains__, self.rules)]
            self._absent = other.rules, absent
        return absent

    def share(self, other: "RuleSet") -> None:
        """In place of `__init__`, for a subclass that decides otherwise by the same rules."""
        for name in RuleSet.__slots__:
            setattr(self, name, getattr(other, name))

    def decide(self, path: str) -> Rule | None:
        """The deciding rule for a path with its query."""
        best, top = None, 0
        node: _Node | None = self._deepest(path)
        while node:
            entries = node.entries
            if node.by_gram and (filed := node.filed_under(path)):
                entries = sorted(entries + filed, key=_rank)
            for priority, needle, pieces, ending, rule in entries:
                if priority < top:
                    break
                if needle in path and _rest_matches(path, len(node.prefix), pieces, ending):
                    if best is None or priority > top or rule.line < best.line:
                        best, top = rule, priority
                    break
            node = node.parent
        return best

    def allows(self, path: str) -> bool:
        rule = self.decide(path)
        return rule is None or rule.allow

    def cost(self, path: str) -> int:
        """An estimate of the steps that `decide` takes, for callers that bound their work.

        Each character counts too, so that the same bound holds for the memory of the paths they keep.
        """
        node = self._deepest(path)
        steps = 50 + len(path) + node.load * (1 + len(path) // 64)
        for crowd in node.crowds:
            filed = crowd.filed_under(path)
            steps += 5 * (len(path) + crowd.load + len(filed)) + _load(filed) * (1 + len(path) // 64)
        return steps

    def near(self, prefix: str) -> Iterator[Rule]:
        """The rules that could match a path beginning with `prefix`."""
        node: _Node | None = self._deepest(prefix)
        while node:
            if node.prefix != prefix:
                yield from node.rules()
            node = node.parent
        for index in range(bisect_left(self._prefixes, prefix), len(self._prefixes)):
            if not self._prefixes[index].startswith(prefix):
                break
            yield from self._node(self._prefixes[index]).rules()
