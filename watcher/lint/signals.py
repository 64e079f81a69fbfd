"""Content-Signal and Content-Usage lines that say nothing, or that the rules contradict."""

import re
from collections.abc import Iterator
from functools import cache

from watcher.lint.agents import slips
from watcher.lint.file import LintedFile, names
from watcher.lint.remark import Remark, quoted
from watcher.model.comparison import Severity
from watcher.model.policy import Purpose
from watcher.robots.access import Reading
from watcher.robots.crawlers import Crawler
from watcher.robots.lines import Line
from watcher.robots.parser import PROBES, STAR, Field, field_runs
from watcher.robots.rules import Rule, permits
from watcher.robots.signals import VOCABULARIES, Vocabulary, signal_path, signals_in, statements
from watcher.text import listing

_USES = {"search": "search", "ai-input": "AI answers", "ai-train": "AI training"}
_USE_OF = {
    Purpose.SEARCH: "search",
    Purpose.AI_SEARCH: "ai-input",
    Purpose.AI_USER: "ai-input",
    Purpose.AI_TRAINING: "ai-train",
}
# The two fields are easily mixed up, so a word of either tells what was meant.
_ANY_KEY = {
    spelling: use
    for words in VOCABULARIES.values()
    for key, use in words.uses.items()
    for spelling in (key, f"{key}ing", *slips(key))
}
_ANY_ANSWER = {word: yes for words in VOCABULARIES.values() for word, yes in words.answers.items()}
_SECOND_STATEMENT = re.compile(r"\s\S{1,40}=")
_MOST_STATEMENTS = 8  # of one line, to keep its remark short


def line_remark(line: Line) -> Remark | None:
    if not (words := VOCABULARIES.get(line.field)):
        return None
    faults, fixes = [], []
    for key, answer in statements(words, line.value)[:_MOST_STATEMENTS] or [("", "")]:
        # Cloudflare adds use=reference, which is no yes or no, to the files that it manages.
        if (line.field, key) != ("content-signal", "use") and (fault := _fault(words, key, answer)):
            faults.append(fault)
            fixes.append(_fix(words, key, answer))
    if not faults:
        return None
    message = f"{quoted(line.text)} is not read as written: {'; '.join(dict.fromkeys(faults))}."
    fix = " ".join(dict.fromkeys(fixes))
    subject = f"{line.field}:{line.value}"
    return Remark("signal_unreadable", Severity.WARNING, line.number, message, fix, subject, topic=fix)


def _fault(words: Vocabulary, key: str, answer: str) -> str:
    if not key:
        return "it names no use"
    if _SECOND_STATEMENT.search(answer):
        return "a comma is missing"
    faults = [f"{quoted(key)} is no key of {words.name}"] * (key not in words.uses)
    if answer not in words.answers:
        allowed = " or ".join(words.answers)
        faults.append(f"{quoted(answer)} is not {allowed}" if answer else f"{quoted(key)} lacks {allowed}")
    return ", and ".join(faults)


def _fix(words: Vocabulary, key: str, answer: str) -> str:
    if _SECOND_STATEMENT.search(answer):
        return "Put a comma between the statements."
    if not (wanted := _ANY_KEY.get(key.lower().replace("_", "-"))):
        return f"The keys are {listing(list(words.uses))}, each with ={' or ='.join(words.answers)}."
    meant = next(each for each, use in words.uses.items() if use == wanted)
    said = _ANY_ANSWER.get(answer.lower().strip("\"'"))
    choices = [quoted(f"{meant}={word}") for word, yes in words.answers.items() if said in (None, yes)]
    return f"Write {' or '.join(choices)}."


def check(file: LintedFile) -> Iterator[Remark]:
    """A yes that nobody can act on. A no beside open rules is sound: it lets crawlers read, but not use."""
    robots = file.robots
    if not any(each.field in VOCABULARIES for each in robots.fields):
        return

    @cache
    def has_allow(position: int) -> bool:
        return any(rule.allow and rule.reachable for rule in robots.groups[position].rules)

    @cache
    def closing(name: str) -> Rule | None:
        """The rule that leaves this agent no page at all."""
        reading = Reading(robots, name, robots.named.get(name, ()))
        if any(permits(reading.probed[probe]) for probe in PROBES) or any(map(has_allow, reading.positions)):
            return None
        return reading.site_rule

    @cache
    def shut_out(use: str) -> dict[str, Rule]:
        return {
            crawler.name: rule
            for crawler, reading in file.named.items()
            if _stands_for(crawler, use) and (rule := closing(reading.via))
        }

    for agents, fields in field_runs(robots):
        # A line above every group was meant for all.
        audience = {agent.name: agent.spelling for agent in agents if agent.name} if agents else {STAR: STAR}
        closed = {spelling: rule for name, spelling in audience.items() if (rule := closing(name))}
        who = names(list(closed))
        for each in fields:
            uses = [use for use, yes in signals_in(each.field, each.value).items() if yes]
            if uses and closed:
                yield _contradicted(each, uses, who, next(iter(closed.values())), Severity.WARNING)
            elif STAR in audience and not signal_path(each.value):
                for use in filter(shut_out, uses):
                    rules = shut_out(use)
                    # Many sites that welcome AI answers turn away one or two of the crawlers.
                    severity = Severity.INFO if use == "ai-input" else Severity.WARNING
                    yield _contradicted(each, [use], names(list(rules)), next(iter(rules.values())), severity)


def _stands_for(crawler: Crawler, use: str) -> bool:
    """Whether to block it is to refuse the use. Unruly and lesser crawlers are blocked for their load."""
    if _USE_OF.get(crawler.purpose) != use or crawler.retired or crawler.may_ignore_robots:
        return False
    return crawler.critical or use != "search"


def _contradicted(signal: Field, uses: list[str], who: str, rule: Rule, severity: Severity) -> Remark:
    words = VOCABULARIES[signal.field]
    no = next(word for word, yes in words.answers.items() if not yes)
    refusal = ", ".join(f"{key}={no}" for key, use in words.uses.items() if use in uses)
    return Remark(
        "signal_contradicted",
        severity,
        signal.line,
        f"{quoted(signal.text)} permits {listing([_USES[use] for use in uses])}, but the rules shut out "
        f"{who}: see {quoted(rule.text)} (line {rule.line}).",
        f"Lift the block if you mean the signal. If you mean the block, write {quoted(refusal)}.",
        f"{signal.field}:{refusal}",
        topic=refusal,
    )
