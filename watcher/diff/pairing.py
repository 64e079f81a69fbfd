"""Asks deepdiff which of a group's lines were removed, added, or replaced by another."""

import sys
import threading
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any

Key = tuple[str, str]  # a field and its value, as they are compared
Entry = tuple[int, Key]  # the number of a group, and a line in it
_Subject = tuple[int, str, int]


def line_changes(old: Sequence[Entry], new: Sequence[Entry]) -> Iterator[tuple[Entry | None, Entry | None]]:
    """(old, None), (None, new), or (old, new) for a new value or a path that changed sides."""
    # Only a group that both lost and gained lines has anything to pair.
    mixed = {group for group, _ in old} & {group for group, _ in new}
    yield from ((entry, None) for entry in old if entry[0] not in mixed)
    yield from ((None, entry) for entry in new if entry[0] not in mixed)
    if not mixed:
        return
    before, after = (_by_subject([entry for entry in side if entry[0] in mixed]) for side in (old, new))
    tree = _deepdiff()(before, after, view="tree", threshold_to_diff_deeper=0)
    for level in tree.get("dictionary_item_removed", ()):
        yield _entry(level.t1), None
    for level in tree.get("dictionary_item_added", ()):
        yield None, _entry(level.t2)
    for level in tree.get("values_changed", ()):
        yield _entry(level.t1), _entry(level.t2)


def _by_subject(entries: Sequence[Entry]) -> dict[_Subject, str]:
    """A rule is about its path and any other line about its field. Repeats are numbered.

    The values are one-line strings because deepdiff hands lists and longer texts to a line differ.
    """
    seen: Counter[tuple[int, str]] = Counter()
    found = {}
    for group, (field, value) in entries:
        subject = (group, ":" + value if field in ("allow", "disallow") else field)
        seen[subject] += 1
        found[*subject, seen[subject]] = f"{group}:{field}:{value}"
    return found


def _entry(text: str) -> Entry:
    group, field, value = text.split(":", 2)
    return int(group), (field, value)


@cache
def _deepdiff() -> Any:
    # deepdiff loads pydantic if it can, to compare models that we never give it. That would double the
    # time of a short command, so pydantic is hidden for the moment, unless another thread could notice.
    hide = "pydantic" not in sys.modules and threading.active_count() == 1
    if hide:
        sys.modules["pydantic"] = None  # type: ignore[assignment]
    try:
        from deepdiff import DeepDiff
    finally:
        if hide:
            del sys.modules["pydantic"]
    return DeepDiff
