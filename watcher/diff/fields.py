"""Findings about Crawl-delay and the other fields outside the standard."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from watcher.diff.files import FilePair
from watcher.diff.stance import SIGNAL_PURPOSES, signals
from watcher.diff.wording import quoted, sentences, some, who
from watcher.model.comparison import Expect, Finding, Severity
from watcher.model.policy import Purpose
from watcher.robots.access import obeyed_name
from watcher.robots.crawlers import Crawler
from watcher.robots.lines import FILE_WIDE_FIELDS
from watcher.robots.parsed_file import ParsedFile
from watcher.robots.parser import STAR, Field, RobotsFile, field_runs

LONG_DELAY = 10.0
_NUMBER = re.compile(r"[0-9]{1,12}(?:\.[0-9]{0,6})?|\.[0-9]{1,6}")
_MOST_PAIRS = 256  # of agents and fields in one run; a larger run is compared as a whole
_SIGNAL_HARMS = {
    "search=no": "That asks search engines not to list the site",
    "ai-input=no": "That asks AI assistants not to cite the site",
    "ai-input=yes": "That lets AI assistants use the site",
    "ai-train=no": "That asks AI companies not to train on the site",
    "ai-train=yes": "So the site no longer objects to AI training",
}


class _Delay(NamedTuple):
    seconds: float = 0.0
    source: Field | None = None


def delay_findings(files: FilePair) -> Iterator[Finding]:
    old, new = _delays(files.old.robots), _delays(files.new.robots)
    if not (old or new):
        return
    changes: dict[tuple[_Delay, _Delay], list[Crawler]] = {}
    for crawler in files.crawlers.with_star:
        if crawler.obeys_crawl_delay:
            before = _delay_for(crawler, files.old.robots, old)
            after = _delay_for(crawler, files.new.robots, new)
            if before.seconds != after.seconds:
                changes.setdefault((before, after), []).append(crawler)
    for (before, after), crawlers in changes.items():
        yield _delay_finding(before, after, crawlers)


def _delays(robots: RobotsFile) -> dict[str, _Delay]:
    """By agent name. Nobody documents which of several values counts, so the longest is assumed."""
    found: dict[str, _Delay] = {}
    for agents, fields in field_runs(robots):
        numbers = ((_NUMBER.match(each.value), each) for each in fields if each.field == "crawl-delay")
        if delays := [_Delay(float(number[0]), each) for number, each in numbers if number]:
            longest = max(delays, key=lambda delay: delay.seconds)
            for name in {name for agent in agents for name in (agent.token, agent.name)}:
                if name not in found or longest.seconds > found[name].seconds:
                    found[name] = longest
    return found


def _delay_for(crawler: Crawler, robots: RobotsFile, delays: dict[str, _Delay]) -> _Delay:
    via = obeyed_name(robots.named, crawler)
    if via in delays:
        return delays[via]
    return delays.get(STAR, _Delay()) if crawler.inherits_star_delay else _Delay()


def _delay_finding(old: _Delay, new: _Delay, crawlers: list[Crawler]) -> Finding:
    if new.seconds and new.source:
        message = f"{who(crawlers)} must now wait {new.seconds:,.13g} s between requests"
        if old.seconds:
            message += f", instead of {old.seconds:,.13g} s"
        message += f": line {new.source.line}, {quoted(new.source.text)}"
    else:
        message = f"{who(crawlers)} no longer need{'s' * _is_one(crawlers)} to wait {old.seconds:,.13g} s"
        message += " between requests"
    slow = new.seconds >= LONG_DELAY and new.seconds > old.seconds
    return Finding(
        "crawl_delay_changed",
        Severity.WARNING if slow else Severity.INFO,
        sentences(message, _rate(new.seconds) if slow else None),
        tuple(crawler.name for crawler in crawlers),
        old_line=old.source.line if old.source else None,
        new_line=new.source.line if new.source else None,
        details={
            "old_seconds": old.seconds if old.source else None,
            "new_seconds": new.seconds if new.source else None,
            "old_rule": old.source.text if old.source else None,
            "new_rule": new.source.text if new.source else None,
        }
        | ({"case": "delay_set"} if new.seconds else {}),
    )


def _rate(seconds: float) -> str:
    requests = int(86400 // seconds)
    return f"That is at most {requests:,} a day" if requests else "That is less than one a day"


def _is_one(crawlers: list[Crawler]) -> bool:
    return len(crawlers) == 1 and crawlers[0].name != STAR


class _Statement(NamedTuple):
    agent: str  # as spelled; empty for the whole file
    source: Field


def field_findings(files: FilePair) -> Iterator[Finding]:
    old, new = _statements(files.old), _statements(files.new)
    changed: dict[str, tuple[list[_Statement], list[_Statement]]] = {}
    for side, (these, others) in enumerate(((old, new), (new, old))):
        for key, statement in these.items():
            if key not in others:
                changed.setdefault(statement.source.field, ([], []))[side].append(statement)
    for field, (removed, added) in changed.items():
        yield _field_finding(files, field, removed, added)


def _statements(file: ParsedFile) -> dict[tuple[str, str, str], _Statement]:
    found: dict[tuple[str, str, str], _Statement] = {}
    for agents, fields in [] if file.is_other_data else field_runs(file.robots):
        scopes = {agent.name: agent.spelling for agent in agents} or {"": ""}
        if len(scopes) * len(fields) > _MOST_PAIRS:
            scopes = {" ".join(sorted(scopes)): next(iter(scopes.values()))}
        for each in fields:
            if each.field != "crawl-delay" and each.value:
                for name, spelling in ({"": ""} if each.field in FILE_WIDE_FIELDS else scopes).items():
                    found.setdefault((name, each.field, _meaning(each)), _Statement(spelling, each))
    return found


def _meaning(field: Field) -> str:
    if field.field == "content-signal":
        return ",".join(sorted("".join(field.value.lower().split()).split(",")))
    return field.value.lower() if field.field == "host" else " ".join(field.value.split())


def _field_finding(
    files: FilePair, field: str, removed: list[_Statement], added: list[_Statement]
) -> Finding:
    old_values, new_values = (list(dict.fromkeys(s.source.value for s in side)) for side in (removed, added))
    known = ((files.crawlers.get(s.agent), s.agent) for s in (*added, *removed) if s.agent)
    names = dict.fromkeys(crawler.name if crawler else spelling for crawler, spelling in known)
    critical = [crawler.name for crawler in files.crawlers.critical if crawler.name in names]
    crawlers = tuple(dict.fromkeys((*critical, *names)))
    old, new = (side[0].source if side else None for side in (removed, added))
    subject = ("Content-Signal" if field == "content-signal" else field.capitalize()).replace(
        "-usage", "-Usage"
    )
    if crawlers:
        subject += f" for {some(crawlers)}"
    before, after = (some([f'"{value}"' for value in values]) for values in (old_values, new_values))
    if not new:
        message = f"{subject} no longer says {before}"
    else:
        message = (
            f"{subject} now says {after}" + (f" instead of {before}" if old else "") + f" (line {new.line})"
        )
    facts = _signal_facts(files) if field in ("content-signal", "content-usage") else {}
    harms = [_SIGNAL_HARMS[each] for each in facts.get("harmful_signals", ())]
    return Finding(
        "field_changed",
        Severity.WARNING if harms else Severity.INFO,
        sentences(
            message, *harms, "Google has ignored Noindex since 2019" if field == "noindex" and new else None
        ),
        crawlers,
        old_line=old.line if old else None,
        new_line=new.line if new else None,
        details={
            "field": field,
            "removed": old_values,
            "added": new_values,
            "old_rule": old.text if old else None,
            "new_rule": new.text if new else None,
        }
        | facts,
    )


def _signal_facts(files: FilePair) -> dict[str, Any]:
    """A signal is judged as the rules are: by the stance, or else by what the owner loses."""
    old, new = ({(name, says_yes) for _, name, says_yes in signals(each)} for each in (files.old, files.new))
    harmful, agrees = [], False
    for name, purpose in SIGNAL_PURPOSES.items():
        wanted = files.stance.lets_in(purpose)
        says = {says_yes for each, says_yes in new - old if each == name}
        if wanted is not None:
            agrees |= wanted in says
            harmful += [f"{name}={'no' if wanted else 'yes'}"] if (not wanted) in says else []
        elif purpose is not Purpose.AI_TRAINING:
            harmful += [f"{name}=no"] if False in says else []
        elif (name, False) in old and ((name, False) not in new or True in says):
            harmful.append(f"{name}=yes")
    if files.expect == Expect.CLOSED:
        return {}
    facts = {
        "signals": sorted(f"{name}={'yes' if says_yes else 'no'}" for name, says_yes in new),
        "agrees": agrees,
    }
    return facts | ({"harmful_signals": harmful, "case": "signal"} if harmful else {})
