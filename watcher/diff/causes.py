"""Explains a verdict that comes from a known trap rather than from what the author meant."""

from bisect import bisect_right
from collections.abc import Sequence

from watcher.diff.cohorts import STEPS_TO_INDEX_A_RULE, Cohort
from watcher.diff.wording import quoted, some
from watcher.robots.access import Reading
from watcher.robots.crawlers import Crawler
from watcher.robots.parsed_file import ParsedFile
from watcher.robots.parser import PROBES, STAR, Field
from watcher.robots.rules import Rule, permits
from watcher.robots.shapes import Budget, OutOfBudgetError, shapes

_MOST_RULES = 2000  # in both files together, for what is only worth a sentence


def joined_group(reading: Reading, rule: Rule | None) -> str | None:
    """The rule was written under a later agent line, which fell into the crawler's group."""
    _, _, group, agent = reading.explain(rule)
    if not (rule and group and agent):
        return None
    last = group.agents[-1]
    between = _first_between(group.fields, agent.line, last.line) or _first_between(
        reading.robots.sitemaps, agent.line, last.line
    )
    following = bisect_right(group.agents, between.line if between else agent.line, key=lambda a: a.line)
    if following == len(group.agents) or last.name == agent.name:
        return None
    joiner = group.agents[following]
    if between:
        divider = quoted(between.field.capitalize(), 40)
    elif agent.name == STAR and joiner.line > agent.line + 1:
        divider = "a blank line or comment"
    else:
        return None
    return (
        f"The User-agent on line {joiner.line} joins the {quoted(agent.value, 40)} group above it, "
        f"because {divider} does not end a group"
    )


def _first_between(fields: Sequence[Field], start: int, end: int) -> Field | None:
    index = bisect_right(fields, start, key=lambda each: each.line)
    return fields[index] if index < len(fields) and fields[index].line < end else None


def cdn(file: ParsedFile, rule: Rule | None) -> str | None:
    marker = file.cdn_of(rule.line) if rule else None
    return f"That line is in the section that {marker.cdn} adds" if marker else None


def cut_off(new: ParsedFile, rule: Rule | None) -> str | None:
    if new.cut_line is None:
        return None
    if rule and rule.line == new.cut_line:
        return "Crawlers stop reading in that line, at 500 KiB, and obey as much of it as they got"
    return f"Crawlers stop reading in line {new.cut_line}, at 500 KiB, so edits move rules in and out of view"


def tie(old: Rule | None, new: Rule | None, reading: Reading) -> str | None:
    """The Disallow is still there, cancelled by an Allow of the same length."""
    tied = old and new and new.allow and len(old.pattern) == len(new.pattern)
    if old and tied and (kept := reading.rules.rules.get(old[:2])):
        return f"It cancels {quoted(kept.text)} on line {kept.line}, because Allow wins a tie"
    return None


def orphaned(old: Rule | None, new: ParsedFile) -> str | None:
    if old and not old.allow and (stray := new.robots.orphan_lines.get(old[:2])):
        return f"It now stands on line {stray}, above every User-agent line, where it binds nobody"
    return None


def miswritten(old: Rule | None, reading: Reading) -> str | None:
    """The rule that went was rewritten in a way that matches nothing."""
    if not old or old[:2] in reading.rules.rules or not (rule := reading.miswritten.get(old[:2])):
        return None
    why = (
        "crawlers never send a bare space"
        if rule.pattern.startswith(("/", "*"))
        else "a path must begin with / or *"
    )
    return f"Line {rule.line}, {quoted(rule.text)}, matches no URL, because {why}"


def fallback_group(crawler: Crawler, reading: Reading, rule: Rule | None) -> str | None:
    agent = reading.explain(rule).agent
    if agent and reading.by_name and reading.via != crawler.chain[0]:
        return (
            f"{quoted(crawler.name)} has no group of its own, and so obeys that of {quoted(agent.spelling)}"
        )
    return None


def under_block(cohort: Cohort) -> dict[str, list[str]]:
    """The edits that a block of the whole site hides, and that would remain once it was taken out."""
    if not cohort.indexed or cohort.old.via != cohort.new.via:
        return {}
    old, new = cohort.old.rules, cohort.new.rules
    if len(old.rules) + len(new.rules) > _MOST_RULES:
        return {}
    added = (rule for rule in new.absent_from(old) if not rule.allow)
    covered = [
        rule
        for rule in added
        if rule.reachable and rule.pattern.strip("/*$") and old.allows(shapes(rule.pattern)[-1])
    ]
    lost = [rule for rule in old.absent_from(new) if not rule.allow]
    found = {"covered_rules": covered, "lost_rules": lost}
    return {name: [quoted(rule.text) for rule in rules] for name, rules in found.items() if rules}


def ignored(crawlers: Sequence[Crawler]) -> str | None:
    names = [crawler.name for crawler in crawlers if crawler.ignores_robots]
    if not names:
        return None
    return f"{some(names)} {'is' if len(names) == 1 else 'are'} documented to ignore robots.txt"


def still_open(reading: Reading, budget: Budget) -> list[str]:
    """What a crawler may fetch from a site that counts as blocked."""
    labels = ("the home page", "pages outside folders", "pages in folders")
    parts = [label for label, probe in zip(labels, PROBES, strict=True) if permits(reading.probed[probe])]
    try:
        budget.spend(reading.rule_count * STEPS_TO_INDEX_A_RULE)
        for rule, shape in reading.exceptions(True, budget):
            if shape not in PROBES:
                parts.append(rule.value)
    except OutOfBudgetError:
        parts.append("anything that an Allow line opens")
    return list(dict.fromkeys(parts))
