"""Keeps an event small enough for any receiver. A hostile file can yield thousands of huge findings."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from watcher.model.comparison import Finding
from watcher.text import shorten

MOST_FINDINGS = 20
MOST_CRAWLERS = 200
MOST_ITEMS = 20
LONGEST_TEXT = 2048
_LONGEST_NAME = 100


def trimmed(findings: Sequence[Finding]) -> tuple[tuple[Finding, ...], tuple[str, ...]]:
    """The findings to send, with at least one of each kind, and a note if anything was cut."""
    firsts = {finding.kind: index for index, finding in reversed(list(enumerate(findings)))}.values()
    kept = sorted(list(dict.fromkeys([*firsts, *range(len(findings))]))[:MOST_FINDINGS])
    short = tuple(shortened(findings[index]) for index in kept)
    whole = short == tuple(findings)
    return short, () if whole else ("This alert is shortened. The commands give every detail with --json.",)


def shortened(finding: Finding) -> Finding:
    """The same object where nothing is cut, since a pass keeps those of all its sites."""
    if not (finding.harms or finding.parts) and _is_small(finding):
        return finding
    return replace(
        finding,
        message=shorten(finding.message, LONGEST_TEXT),
        crawlers=tuple(shorten(name, _LONGEST_NAME) for name in finding.crawlers[:MOST_CRAWLERS]),
        examples=_cut(finding.examples),
        details={key: _cut(value) for key, value in finding.details.items()},
        harms=(),
        parts={},
    )


def _is_small(finding: Finding) -> bool:
    names, rest = finding.crawlers, (finding.message, finding.examples, *finding.details.values())
    return (
        len(names) <= MOST_CRAWLERS
        and max(map(len, names), default=0) <= _LONGEST_NAME
        and all(_cut(each) == each for each in rest)
    )


def _cut(value: Any) -> Any:
    if not value:
        return value
    if isinstance(value, str):
        return shorten(value, LONGEST_TEXT)
    if isinstance(value, dict):
        return {key: _cut(each) for key, each in list(value.items())[:MOST_ITEMS]}
    if isinstance(value, list | tuple):
        return type(value)(map(_cut, value[:MOST_ITEMS]))
    return value
