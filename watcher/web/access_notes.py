"""What a site's pages say of each crawler's access: since when it is blocked, and which version moved it."""

from collections import defaultdict
from collections.abc import Mapping
from datetime import datetime
from typing import NamedTuple

from watcher.archive.transitions import AccessHistory, Blocked, Step
from watcher.model.policy import Policy, Purpose
from watcher.robots.access import Access
from watcher.robots.crawlers import catalogue

_PURPOSES = (Purpose.SEARCH, Purpose.AI_TRAINING, Purpose.AI_SEARCH, Purpose.AI_USER)

# By a version's number and when it was first seen, the crawlers of which each thing is said.
Notes = dict[tuple[int, datetime], dict[str, list[str]]]


class Alike(NamedTuple):
    access: Access
    blocked: Blocked | None
    names: list[str]


def families(
    access: Mapping[str, Access], blocked: Mapping[str, Blocked], policy: Policy
) -> dict[Purpose, list[Alike]]:
    """The crawlers of each purpose, from the most recently blocked to the open ones."""
    members: dict[Purpose, dict[tuple[Access, Blocked | None], list[str]]] = {
        purpose: defaultdict(list) for purpose in (*_PURPOSES, *Purpose)
    }
    for crawler in catalogue(policy):
        if crawler.name in access:
            members[crawler.purpose][access[crawler.name], blocked.get(crawler.name)].append(crawler.name)

    def order(each: Alike) -> tuple[int, float]:
        return list(Access).index(
            each.access
        ), each.blocked.since.first_seen.timestamp() if each.blocked else 0

    return {
        purpose: sorted((Alike(*key, names) for key, names in found.items()), key=order, reverse=True)
        for purpose, found in members.items()
        if found
    }


def notes_on_blocks(history: AccessHistory) -> Notes:
    notes: Notes = {}
    for run, steps in history.steps():
        for step in steps:
            if words := _block_words(step):
                said = notes.setdefault((run.first.number, run.first.first_seen), {})
                said.setdefault(words, []).append(step.crawler.name)
    return notes


def _block_words(step: Step) -> str | None:
    was, now = (bool(cell and cell.access == Access.BLOCKED) for cell in (step.before, step.after))
    if now:
        return f"{'Now' if step.before else 'Already'} {step.after.words}"
    return "No longer blocked" if was else None
