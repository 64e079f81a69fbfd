"""Mistakes by which a file fails to say to a critical crawler what its author plainly meant."""

from collections.abc import Iterator
from contextlib import suppress

from watcher.diff import causes
from watcher.diff.context import SiteContext
from watcher.diff.coverage import Classifier, is_default, stem
from watcher.diff.wording import at_line, quoted, quoted_url, sentences, who
from watcher.judge.blocked import by_reading
from watcher.lint.groups import escaped_rules
from watcher.model.comparison import Finding, Severity
from watcher.model.problems import Problem, ProblemKey
from watcher.robots.access import Reading
from watcher.robots.crawlers import Crawler, catalogue
from watcher.robots.parsed_file import ParsedFile
from watcher.robots.parser import STAR
from watcher.robots.rules import Rule
from watcher.robots.shapes import Budget, OutOfBudgetError, readable, shapes
from watcher.text import plural

_STEPS = 3_000_000


def problems(file: ParsedFile, context: SiteContext) -> Iterator[Problem]:
    known, budget = catalogue(context.policy), Budget(_STEPS)
    with suppress(OutOfBudgetError):
        for reading, crawlers in by_reading(file, known.critical).items():
            if reading.site_rule:
                continue
            found = [
                *_shadowed(reading, file.reading(known.star), crawlers, budget),
                *_orphaned(reading, crawlers, budget),
                # Where the pages are known, they show whether such a rule does harm.
                *(() if context.pages else _swallowed(reading, crawlers, context)),
            ]
            for subject, finding in found:
                yield from (
                    Problem(ProblemKey(finding.kind, each.name, subject), finding) for each in crawlers
                )


def _shadowed(
    reading: Reading, star: Reading, crawlers: list[Crawler], budget: Budget
) -> Iterator[tuple[str, Finding]]:
    """Under a closed `*`, a group is an invitation. One with many rules of its own was written as a whole."""
    agent = reading.explain(None).agent
    if not (agent and reading.by_name and crawlers[0].obeys_star) or star.site_rule:
        return
    escaped = [rule for rule in escaped_rules(star, reading, budget) if not is_default(rule.pattern)]
    general, own = (sum(not rule.allow for rule in each.rules.rules.values()) for each in (star, reading))
    if 2 * len(escaped) > general and own < len(escaped):
        message = (
            f"The group for {quoted(agent.spelling)} (line {agent.line}) takes the place of the * group, so "
            f"{who(crawlers)} {'ignore' if crawlers[1:] else 'ignores'} {_some_rules(escaped)}"
        )
        yield "", _opening("group_shadowed", "own_group", message, crawlers, escaped[0], reading)


def _orphaned(reading: Reading, crawlers: list[Crawler], budget: Budget) -> Iterator[tuple[str, Finding]]:
    strays = [
        rule
        for rule in reading.robots.orphans
        if not rule.allow and rule.reachable and rule.pattern.strip("/*") and not is_default(rule.pattern)
        if not budget.decide(reading.rules, shapes(rule.pattern)[-1])
    ]
    if strays and not reading.by_name:
        message = f"No User-agent line stands above {_some_rules(strays)}, so no crawler obeys that"
        yield "", _opening("paths_unblocked", "no_group", message, crawlers, strays[0], reading)


def _swallowed(
    reading: Reading, crawlers: list[Crawler], context: SiteContext
) -> Iterator[tuple[str, Finding]]:
    """Rules that were written for a lesser crawler, whose group the critical one's has run into."""
    known = catalogue(context.policy)
    for group in reading.groups:
        last = group.agents[-1].name
        if not group.rules or last == STAR or known.find(last).critical:
            continue
        if cause := causes.joined_group(reading, group.rules[0]):
            words = Classifier(reading.rules)
            for rule in group.rules[:100]:
                shape = shapes(rule.pattern)[-1]
                if (
                    rule.reachable
                    and not rule.allow
                    and reading.rules.decide(shape) == rule
                    and not words.of(shape).routine
                ):
                    path = readable(shape, lambda each: not reading.rules.allows(each))
                    message = sentences(
                        f"{who(crawlers)} cannot crawl URLs such as {quoted_url(path)}: {at_line(rule)}",
                        cause,
                    )
                    names, details = (
                        tuple(each.name for each in crawlers),
                        {"new_rule": rule.text},
                    )
                    yield (
                        stem(rule.pattern),
                        Finding(
                            "paths_blocked",
                            Severity.WARNING,
                            message,
                            names,
                            (path,),
                            None,
                            rule.line,
                            details,
                        ),
                    )


def _some_rules(rules: list[Rule]) -> str:
    more = f" and {plural(len(rules) - 1, 'more rule')}" if rules[1:] else ""
    return f"{quoted(rules[0].text)} (line {rules[0].line}){more}"


def _opening(
    kind: str, case: str, message: str, crawlers: list[Crawler], rule: Rule, reading: Reading
) -> Finding:
    path = readable(shapes(rule.pattern)[-1], reading.rules.allows)
    names, details = (
        tuple(each.name for each in crawlers),
        {"case": case, "new_rule": rule.text},
    )
    return Finding(kind, Severity.WARNING, message, names, (path,), None, rule.line, details)
