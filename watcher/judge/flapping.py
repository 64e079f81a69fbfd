"""Telling when a site alternates between meanings, and when it has settled."""

from collections.abc import Sequence

from watcher.judge.recent_checks import WINDOW, RecentChecks, Switch
from watcher.model.comparison import Finding, Severity
from watcher.model.problems import Problem, ProblemKey
from watcher.text import listing

KIND = "flapping"

_SWITCHES = 3  # between the same two meanings, within the window


def aged(memory: RecentChecks) -> RecentChecks:
    """One check on. A meaning that no switch in the window touches no longer flaps."""
    switches = tuple(each._replace(age=each.age + 1) for each in memory.switches if each.age + 1 < WINDOW)
    recent = {meaning for each in switches for meaning in (each.old, each.new)}
    left = tuple(meaning for meaning in memory.flapping if meaning in recent)
    return memory._replace(switches=switches, flapping=left if len(left) > 1 else ())


def present_meaning(memory: RecentChecks, version: int) -> int:
    return memory.switches[-1].new if memory.switches else version


def earlier_meanings(memory: RecentChecks) -> list[int]:
    """Those that a change could return to, the likeliest first."""
    seen = [*(each.old for each in reversed(memory.switches)), *memory.flapping]
    return [meaning for meaning in dict.fromkeys(seen) if meaning != present_meaning(memory, 0)]


def switched(memory: RecentChecks, switch: Switch, *, is_known: bool) -> RecentChecks:
    """`is_known` keeps the two meanings flapping even if they have just aged out."""
    switches, pair = (*memory.switches, switch), {switch.old, switch.new}
    flapping = set(memory.flapping)
    if is_known or sum({each.old, each.new} == pair for each in switches) >= _SWITCHES:
        flapping |= pair
    return memory._replace(switches=switches, flapping=tuple(sorted(flapping)))


def is_known(memory: RecentChecks, switch: Switch) -> bool:
    return switch.old in memory.flapping and switch.new in memory.flapping


def problem(memory: RecentChecks, version: int, live: Sequence[Problem]) -> Problem:
    """`live` are the problems of the `version` that is served just now."""
    switches = [each for each in memory.switches if is_known(memory, each)]
    severity = max([Severity.INFO, *(each.severity for each in switches)])
    blocked = tuple(dict.fromkeys(name for each in switches for name in each.blocked))
    wrong = any(each.is_whole_block for each in live) if blocked else bool(live)
    names = listing([str(number) for number in memory.flapping], limit=6)
    state = ("blocks the site" if wrong else "does not block the site") if blocked else None
    state = state or ("has a problem" if wrong else "has no problem")
    message = (
        f"The file alternates between the rules of versions {names}, as when servers or caches disagree. "
        f"Crawlers may get any of them. The last check found version {version}, which {state}. "
        f"Further switches are not reported until {WINDOW} checks agree."
    )
    details = {"versions": list(memory.flapping), "wrong_now": wrong} | (
        {"case": "one_blocks"} if blocked else {}
    )
    return Problem(ProblemKey(KIND), Finding(KIND, severity, message, blocked, details=details))
