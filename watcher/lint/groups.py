"""Rules that reach other crawlers than their author thought, or decide nothing in their group."""

from collections.abc import Iterator
from itertools import pairwise

from watcher.lint.file import LintedFile, names
from watcher.lint.remark import Remark, quoted
from watcher.model.comparison import Severity
from watcher.model.policy import Purpose
from watcher.robots.access import Reading, resolve
from watcher.robots.crawlers import Crawler
from watcher.robots.lines import EXTENSION_FIELDS, SIZE_LIMIT
from watcher.robots.parser import STAR, Group, RobotsFile
from watcher.robots.rules import Rule, RuleSet, permits
from watcher.robots.shapes import Budget, shapes
from watcher.text import plural

_STEPS_TO_INDEX_A_RULE = 30
_SHADOW_STEPS = 3_000_000

_REDUNDANCY_STEPS = 6_000_000


def check(file: LintedFile) -> Iterator[Remark]:
    yield from _outside_groups(file)
    yield from _merged(file)
    yield from _shadowed(file, Budget(_SHADOW_STEPS))


def _outside_groups(file: LintedFile) -> Iterator[Remark]:
    for rule in file.robots.orphans:
        yield Remark(
            "rule_outside_group",
            Severity.WARNING if rule.value else Severity.INFO,
            rule.line,
            f"{quoted(rule.text)} has no User-agent line above it, so no crawler obeys it.",
            'Move it into a group, or put "User-agent: *" above it.',
            f"{rule.field}:{rule.value}",
        )


def _merged(file: LintedFile) -> Iterator[Remark]:
    if not (shared := [group for group in file.robots.groups if group.agents[1:]]):
        return
    between = {each.line: each.field for each in file.robots.fields if each.field in EXTENSION_FIELDS}
    between |= {each.line: each.field for each in file.robots.sitemaps}
    lines = file.parsed.body[:SIZE_LIMIT].splitlines()
    blank = {number for number, line in enumerate(lines, 1) if not line.strip()}
    for group in shared:
        if blocks := [r for r in group.rules if not r.allow and r.reachable]:
            yield from _joined_agents(file, group, blocks, between, blank)


def _joined_agents(
    file: LintedFile, group: Group, blocks: list[Rule], between: dict[int, str], blank: set[int]
) -> Iterator[Remark]:
    """The last place where a group looks as if it had ended."""
    critical = {crawler.chain[0] for crawler in file.critical}
    whole = group.probed[1] if not permits(group.probed[1]) else None
    first_critical = next((agent.line for agent in group.agents if agent.name in critical), None)
    for above, below in reversed(list(pairwise(group.agents))):
        gap = range(above.line + 1, below.line)
        field = next((between[line] for line in gap if line in between), None)
        grave = bool(whole and first_critical and first_critical <= above.line)
        # Lists of crawlers are often spaced out on purpose, so a blank line counts only where it does harm.
        if field or (grave and not blank.isdisjoint(gap)):
            earlier = [agent for agent in group.agents if agent.line <= above.line]
            earlier.sort(key=lambda agent: agent.name not in critical)
            bound = names([agent.spelling or agent.value for agent in earlier])
            rule = whole or blocks[0]
            # Joining `*` gives a crawler the rules that it would have had without its group.
            harmless = below.name == STAR and not whole
            yield Remark(
                "groups_merged",
                Severity.CRITICAL if grave else Severity.INFO if harmless else Severity.WARNING,
                below.line,
                f"{quoted(below.text)} joins the group above it, because "
                f"{field.capitalize() if field else 'a blank line'} does not end a group. "
                f"So {quoted(rule.text)} (line {rule.line}) also binds {bound}.",
                'End the group above with a rule of its own; an empty "Disallow:" will do.',
                f"{earlier[0].name}+{below.name}",
                topic=below.name,
            )
            return


def _shadowed(file: LintedFile, budget: Budget) -> Iterator[Remark]:
    star = resolve(file.robots, file.crawlers.star)
    if not file.named or not star.groups or star.site_rule:  # under a closed `*`, a group is an invitation
        return
    sharing: dict[tuple[int, ...], list[Crawler]] = {}
    for crawler, reading in file.named.items():
        if crawler.obeys_star:
            sharing.setdefault(reading.positions, []).append(crawler)
    for crawlers in sharing.values():
        reading = file.named[crawlers[0]]
        # A group that says "everything is allowed" to a minor crawler was written to escape `*`.
        says_nothing = not any(group.rules for group in reading.groups)
        searchers = [crawler for crawler in crawlers if crawler.purpose is Purpose.SEARCH]
        invited = all(not rule.value.strip("/*") for group in reading.groups for rule in group.rules)
        serious = any(crawler.critical for crawler in crawlers) or (says_nothing and searchers)
        if (serious or says_nothing or not invited) and (
            escaped := list(escaped_rules(star, reading, budget))
        ):
            yield _shadow(crawlers, reading, escaped, Severity.WARNING if serious else Severity.INFO)


def escaped_rules(star: Reading, own: Reading, budget: Budget) -> Iterator[Rule]:
    """The Disallows of `*` on whose paths the crawler's own group says nothing in particular."""
    budget.spend(_STEPS_TO_INDEX_A_RULE * sum(len(group.rules) for group in own.groups))
    for rule in star.rules.rules.values():
        if not rule.allow and rule.reachable:
            shape = shapes(rule.pattern)[-1]
            deciding = budget.decide(own.rules, shape)
            silent = deciding is None or (deciding.allow and not deciding.pattern.strip("/*"))
            if silent and not permits(budget.decide(star.rules, shape)):
                yield rule


def _shadow(crawlers: list[Crawler], reading: Reading, escaped: list[Rule], severity: Severity) -> Remark:
    agent = reading.groups[0].agent_named[reading.via or STAR]
    more = f" and {plural(len(escaped) - 1, 'more rule')}" if escaped[1:] else ""
    return Remark(
        "group_shadowed",
        severity,
        agent.line,
        f"A named group replaces the * group, so {quoted(escaped[0].text)} (line {escaped[0].line}){more} "
        f"of * {'do' if more else 'does'} not bind {names([crawler.name for crawler in crawlers])}.",
        "Repeat the rules that should still apply in this group.",
        agent.name,
        topic=agent.name if severity > Severity.INFO else "",
    )


def redundant(file: LintedFile, *, only_overruled: bool = False) -> Iterator[Remark]:
    """Rules that can never decide anything, because another always wins over them."""
    robots, budget = file.robots, Budget(_REDUNDANCY_STEPS)
    indexed: set[tuple[int, ...]] = set()
    if only_overruled and not any(rule.allow for group in robots.groups for rule in group.rules):
        return
    for group in robots.groups:
        rule_sets, suspects = _rule_sets(robots, group, indexed, budget), group.rules
        if only_overruled:
            suspects = _contested(suspects, rule_sets)
        for rule in suspects:
            winner = _always_beaten_by(rule, rule_sets, budget)
            if winner and not (only_overruled and winner.allow == rule.allow):
                yield _beaten(rule, winner)


def _contested(rules: tuple[Rule, ...], rule_sets: list[RuleSet]) -> tuple[Rule, ...]:
    """Only an Allow that is at least as long can overrule a Disallow."""
    longest = max((len(each.pattern) for one in rule_sets[:1] for each in one.allow_rules), default=0)
    return tuple(rule for rule in rules if rule.allow or len(rule.pattern) <= longest)


def _rule_sets(
    robots: RobotsFile, group: Group, indexed: set[tuple[int, ...]], budget: Budget
) -> list[RuleSet]:
    """The company in which the group's rules compete: a crawler named twice merges its groups."""
    rule_sets = []
    named = [robots.named[name] for name in dict.fromkeys(agent.name for agent in group.agents) if name]
    budget.spend(sum(map(len, named)) // 8)
    for positions in dict.fromkeys(named):
        if positions not in indexed:
            indexed.add(positions)
            budget.spend(sum(len(robots.groups[each].rules) for each in positions) * _STEPS_TO_INDEX_A_RULE)
        rule_sets.append(robots.rule_set(positions))
    return rule_sets


def _always_beaten_by(rule: Rule, rule_sets: list[RuleSet], budget: Budget) -> Rule | None:
    if not rule.pattern.startswith(("/", "*")):
        return None
    winners = []
    for rules in rule_sets:
        for shape in shapes(rule.pattern):
            winner = budget.decide(rules, shape)
            if winner is None or winner.line == rule.line:
                return None
            winners.append(winner)
    if rule.allow and "/index.htm" in rule.pattern and winners and winners[0].pattern != rule.pattern:
        return None  # it still opens its folder
    # Only a rule that loses to the opposite verdict everywhere was written in vain.
    return min(winners, key=lambda winner: winner.allow != rule.allow, default=None)


def _beaten(rule: Rule, winner: Rule) -> Remark:
    subject = f"{rule.field}:{rule.pattern}"
    other = f"{quoted(winner.text)} (line {winner.line})"
    if winner.allow == rule.allow:
        cause = (
            f"repeats line {winner.line}" if winner.pattern == rule.pattern else f"adds nothing to {other}"
        )
        return Remark(
            "redundant_rule", Severity.INFO, rule.line, f"{quoted(rule.text)} {cause}.", "Remove it.", subject
        )
    why = "Allow wins a tie" if len(winner.pattern) == len(rule.pattern) else "the longer pattern wins"
    message = f"{quoted(rule.text)} never takes effect: {other} matches the same URLs, and {why}."
    fix = "Remove the one that you do not mean. Their order makes no difference."
    return Remark("overruled_rule", Severity.WARNING, rule.line, message, fix, subject, topic=subject)
