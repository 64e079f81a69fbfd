"""Asks deepdiff which of a group's lines were removed, added, or replaced by another."""

import sys
import threading
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any

Key = tuple[str, str]  # a field and its value, as they are compared
_Subject = tuple[str, int]


def line_changes(old: Sequence[Key], new: Sequence[Key]) -> Iterator[tuple[Key | None, Key | None]]:
    """(old, None), (None, new), or (old, new) for a new value or a path that changed sides."""
    if not (old and new):
        yield from ((key, None) for key in old)
        yield from ((None, key) for key in new)
        return
    before, after = _by_subject(old), _by_subject(new)
    # Mappings of one-line strings only: deepdiff hands lists and longer texts to a line differ.
    tree = _deepdiff()(
        {subject: ":".join(key) for subject, key in before.items()},
        {subject: ":".join(key) for subject, key in after.items()},
        view="tree",
        threshold_to_diff_deeper=0,
    )
    for level in tree.get("dictionary_item_removed", ()):
        yield _key(level.t1), None
    for level in tree.get("dictionary_item_added", ()):
        yield None, _key(level.t2)
    for level in tree.get("values_changed", ()):
        yield _key(level.t1), _key(level.t2)


def _by_subject(keys: Sequence[Key]) -> dict[_Subject, Key]:
    """A rule is about its path and any other line about its field. Repeats are numbered."""
    seen: Counter[str] = Counter()
    found = {}
    for field, value in keys:
        subject = ":" + value if field in ("allow", "disallow") else field
        seen[subject] += 1
        found[subject, seen[subject]] = (field, value)
    return found


def _key(text: str) -> Key:
    field, _, value = text.partition(":")
    return field, value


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
