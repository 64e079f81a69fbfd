"""The most general paths that patterns match, and the bound on work spent trying them.

A shape is a path in which `*` stands for any text. It is also a path in its own right: no rule can spell
a literal `*`, so only a wildcard matches it, and a rule that matches a shape matches every path of that
shape. That is what lets a few strings stand for all URLs.
"""

import re
from collections.abc import Callable, Iterator

from watcher.robots.rules import Rule, RuleSet

# Of scripts and styles. Those in `perhaps` often hold other things.
ASSET_FOLDERS = (
    r"(?:(?P<styles>css|styles|stylesheets)|(?P<perhaps>assets|static|scripts|themes|dist|bundles)"
    r"|js|javascripts?|_next(?:/static)?|_nuxt|_astro|wp-content(?:/themes|/plugins)?|wp-includes(?:/js)?)"
)
_STARS = re.compile(r"\*\*+")
# What to write for the inner stars and for a final one, most readable first.
_FILLERS = (("example", ""), ("example", "example"), ("x", "x"), ("0", "0"), ("~", "~"))


class OutOfBudgetError(Exception):
    """The work was stopped at its bound, so the question stays open."""


class Budget:
    """Counts steps rather than seconds, so that an answer never depends on the machine."""

    __slots__ = ("left",)

    def __init__(self, steps: int) -> None:
        self.left = steps

    def spend(self, steps: int) -> None:
        self.left -= steps
        if self.left < 0:
            raise OutOfBudgetError

    def decide(self, rules: RuleSet, path: str) -> Rule | None:
        self.spend(rules.cost(path))
        return rules.decide(path)


def shapes(pattern: str) -> tuple[str, ...]:
    """Shapes that together hold exactly the paths that a pattern matches."""
    shape = pattern[:-1] if pattern.endswith("$") else pattern + "*"
    if "**" in shape:
        shape = _STARS.sub("*", shape)
    if shape.startswith("/"):
        return (shape,)
    # Every path begins with a slash: the leading star covers it, or is empty before the pattern's own.
    return (shape[1:], "/" + shape) if shape.startswith("*/") else ("/" + shape,)


def overlays(left: str, right: str, budget: Budget) -> Iterator[str]:
    """Shapes that together hold exactly the paths that two shapes share."""
    if not _ends_agree(left, right):
        return
    stack = [(0, 0, "")]
    seen = set(stack)
    while stack:
        i, j, text = stack.pop()
        budget.spend(40 + len(text) // 4)
        if i == len(left) and j == len(right):
            yield text
        for state in _steps(left, right, i, j, text):
            if state not in seen:
                seen.add(state)
                stack.append(state)


def _ends_agree(left: str, right: str) -> bool:
    a, b = left.rpartition("*")[2], right.rpartition("*")[2]
    return a.endswith(b) or b.endswith(a)


def _steps(left: str, right: str, i: int, j: int, text: str) -> list[tuple[int, int, str]]:
    """The ways to go on from one position in each shape. The last is tried first."""
    a, b = left[i : i + 1], right[j : j + 1]
    if a == b == "*":
        text = text if text.endswith("*") else text + "*"
        return [(i + 1, j, text), (i, j + 1, text)]
    if a == "*":  # the star ends here, or takes in the other's next character
        return [(i + 1, j, text), (i, j + 1, text + b)] if b else [(i + 1, j, text)]
    if b == "*":
        return [(i, j + 1, text), (i + 1, j, text + a)] if a else [(i, j + 1, text)]
    return [(i + 1, j + 1, text + a)] if a and a == b else []


def readable(shape: str, holds: Callable[[str], bool]) -> str:
    """A natural-looking path of this shape for which `holds` is true, as it is for the shape itself."""
    if "*" in shape:
        stem = shape.removesuffix("*")
        for inner, final in _FILLERS:
            path = stem.replace("*", inner) + (final if stem != shape else "")
            if holds(path):
                return path
    return shape
