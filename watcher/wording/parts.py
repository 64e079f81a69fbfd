"""One event told in parts: what it means, why it happened, how to fix it, and the evidence."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum

from watcher.model.comparison import Expect, Finding
from watcher.model.events import Event, EventType
from watcher.model.evidence import deciding_lines
from watcher.model.kinds import KINDS, Source
from watcher.origins import short_name
from watcher.robots.harm import crawlers_of
from watcher.text import legible, listing, plural
from watcher.wording import audiences
from watcher.wording.advice import Cause, advice_for, by_cause, steps_for

Facts = tuple[tuple[str, str], ...]  # label and value; without a label, the value continues a list

_PRIMER = (
    "A site's robots.txt is the file that tells search engines and other automatic visitors, called "
    "crawlers, which pages they may read."
)
_OVER = "The problem is over. Search engines keep their copy of the file for up to a day, and then notice."
_NO_HARM = "The blocks below are part of the repair, and no new problem."
# What is to be done about these takes commands, or the machine that runs watcher.
FOR_OPERATORS = ("analysis_incomplete", "monitor_offline", "channel_broken")
_RULE_LABELS = {"covered_rules": "Also added", "lost_rules": "Also removed"}


class Heading(StrEnum):
    MEANING = "What it means"
    CAUSE = "What happened"
    FIX = "How to fix it"
    NOTES = ""
    BESIDES = "Also changed"
    REPAIR = "What the repair changed"
    EVIDENCE = "Evidence"


@dataclass(frozen=True, slots=True)
class Point:
    """A paragraph, a table, or one above the other."""

    message: str = ""
    table: Facts = ()
    essential: bool = False  # the cause or its fix, which even the shortest message keeps

    @property
    def rows(self) -> list[tuple[str, list[str]]]:
        """Each label with all its values."""
        rows: list[tuple[str, list[str]]] = []
        for label, value in self.table:
            if label or not rows:
                rows.append((label, []))
            rows[-1][1].append(value)
        return rows


@dataclass(frozen=True, slots=True)
class Part:
    heading: str
    points: tuple[Point, ...]


def parts_of(event: Event, *, primer: bool, folded: bool, client: bool) -> list[Part]:
    """`primer` says what a robots.txt is, if that is at fault. A `folded` event stands for several sites."""
    causes = by_cause(event.findings)
    over = event.type == EventType.RESOLVED
    repairs = [each for each in causes if over or each.is_repair]
    others = [each for each in causes if each not in repairs]
    harms = [] if event.routine else [each for each in others if each.needs_person]
    told = harms or others
    costs, steps = advice_for(event.findings if harms else (), event.expect)
    if client and harms:
        steps = steps_for_client(event.findings, event.expect)
    about_file = any(KINDS[each.root.kind].source in (Source.COMPARISON, Source.FETCH) for each in harms)
    why = _why_routine(event, causes)
    if over:
        costs = (_OVER,) if repairs and not event.approved else ()
    elif event.routine and event.type not in (EventType.TEST, EventType.ACKNOWLEDGED):
        costs = (f"This is routine: {why or 'each change below says why'}.",)
    accounts = list(_accounts(told, with_reasons=event.routine and not why))
    sentences: dict[Heading, Iterable[str | None]] = {
        Heading.MEANING: costs,
        Heading.CAUSE: [
            _PRIMER * (primer and about_file),
            *accounts,
            event.reply,
        ],
        Heading.FIX: steps,
        Heading.NOTES: event.notes,
        Heading.BESIDES: _accounts(each for each in others if each not in told),
        Heading.REPAIR: [
            _NO_HARM * any(KINDS[each.root.kind].blocks for each in repairs),
            *_accounts(repairs),
        ],
    }
    points = {heading: [Point(each) for each in said if each] for heading, said in sentences.items()}
    points[Heading.FIX] += _fix(event, folded, client)
    # The edit says more than advice does.
    fix = max(points[Heading.FIX], key=lambda each: bool(each.table), default=None)
    for heading, main in ((Heading.CAUSE, Point(next(iter(accounts), ""))), (Heading.FIX, fix)):
        points[heading] = [replace(each, essential=each == main) for each in points[heading]]
    tables = (tuple(_evidence(each, event)) for each in told)
    points[Heading.EVIDENCE] = [Point(table=table) for table in dict.fromkeys(tables) if table]
    return [Part(heading, tuple(each)) for heading, each in points.items() if each]


def steps_for_client(findings: Sequence[Finding], expect: Expect) -> tuple[str, ...]:
    return steps_for([each for each in findings if each.kind not in FOR_OPERATORS], expect)


def in_brief(event: Event) -> Iterator[str]:
    """What a digest says beside the title, which names only the first cause."""
    causes = by_cause(event.findings)
    if event.routine and not event.approved and causes and (why := causes[0].root.why_routine):
        yield f"{why[0].upper()}{why[1:]}."
    # How to write such a line is the whole news of it.
    yield from (_closed(each.message) for each in event.findings if each.kind == "idle_line")
    if causes[1:]:
        yield f"With {plural(len(causes) - 1, 'more change')}."


def _why_routine(event: Event, causes: Sequence[Cause]) -> str | None:
    """None where the causes have different reasons, which are then told with each."""
    if event.approved:
        return "this version was approved"
    reason, *others = {each.root.why_routine for each in causes} or {None}
    return None if others else reason or "nothing in it keeps search engines from a page"


def _fix(event: Event, folded: bool, client: bool) -> Iterator[Point]:
    """What to send to a developer."""
    if (fix := event.fix) is None:
        return
    if fix.edits:
        rows = [row for step in fix.steps for row in _listed(step.words, step.lines)]
        rows += [("", f"and {plural(fix.more_edits, 'more line')}")] * bool(fix.more_edits)
        whom = f"For whoever looks after {event.site}/robots.txt"
        yield Point(f"{whom}, here is the edit, by its present line numbers:", tuple(rows))
    if client:
        yield from map(Point, fix.notes_without_commands)
        if fix.restores:
            yield Point(f"Version {fix.restores} was good. Whoever sends you these alerts has a copy of it.")
        if folded:
            yield Point("Each of the other sites needs a fix of its own.")
        return
    yield from map(Point, fix.notes)
    saved = f"version {fix.restores}, which was good" if fix.restores else "the corrected file"
    yield Point(f"To save {saved}: {fix.command(short_name(event.site or ''))}")
    if folded:
        yield Point("Each of the other sites has a fix of its own, which the same command gives.")


def _accounts(causes: Iterable[Cause], *, with_reasons: bool = False) -> Iterator[str]:
    """Each effect of a cause once, whatever the crawlers, and the line behind them once."""
    for cause in causes:
        first, *further = cause.effects
        yield _closed(first.explained if with_reasons else first.message)
        for each in further:
            blocked, line = each.details.get("blocked"), each.new_line
            own_rule = blocked and line not in (None, first.new_line)
            rule = f": line {line}, {each.details['new_rule']}" if own_rule else ""
            yield _closed(f"That also blocks {blocked}{rule}" if blocked else each.message)
        if first.details.get("covered_rules"):
            yield "The same change added other blocks, which would remain once the site is open."
        if first.details.get("lost_rules"):
            yield "The file has also lost rules that it had before."


def _closed(sentence: str) -> str:
    """A full stop after a rule or an address would read as part of it."""
    return sentence + "." * (sentence.rpartition(" ")[2].isalpha() or sentence.endswith(")"))


def _evidence(cause: Cause, event: Event) -> Iterator[tuple[str, str]]:
    shown = next((each for each in cause.findings if each.examples or deciding_lines(each)), cause.root)
    if versions := shown.details.get("versions"):
        yield "Versions", listing(list(map(str, versions)), 6)
    pages = shown.details.get("impact", {}).get("examples") or shown.examples
    for example in pages[:1]:
        yield "Example", legible((event.site or "") + example if example.startswith("/") else example)
    compared = event.old_version is not None or "good_version" in shown.details
    for each in deciding_lines(shown, compared=compared):
        yield each.label, each.text
    yield from _listed(*_other_rules(shown))
    for key, label in _RULE_LABELS.items():
        yield from _listed(label, shown.details.get(key, ()))
    if shown.kind == cause.root.kind and (crawlers := crawlers_of(cause.findings))[1:]:
        yield from audiences.by_purpose(crawlers)
    if sites := shown.details.get("sites"):
        yield "Sites", listing([short_name(str(each)) for each in sites], 20)


def _other_rules(finding: Finding) -> tuple[str, list[str]]:
    """A finding quotes one rule, but each of the others needs its own fix."""
    side, label = ("new", "Also blocking") if KINDS[finding.kind].blocks else ("old", "No longer applied")
    rules = {each[f"{side}_line"]: each[f"{side}_rule"] for each in finding.details.get("changes", ())}
    quoted = (None, getattr(finding, f"{side}_line"))
    return label, [f"line {line}, {rules[line]}" for line in sorted(rules.keys() - quoted)]


def _listed(label: str, values: Iterable[str]) -> Iterator[tuple[str, str]]:
    return ((label * (not position), value) for position, value in enumerate(values))
