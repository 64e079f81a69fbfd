"""What a message says to a person, before any service's markup: news first, identical changes folded.

Every string in a layout is a single line with no control characters.
"""

import re
from collections import Counter
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import timedelta, tzinfo

from watcher.model.comparison import Severity, rating
from watcher.model.events import Event, EventType, Message, SummaryMessage
from watcher.origins import short_name
from watcher.robots.harm import finding_rank
from watcher.text import listing, plural, shorten, visible
from watcher.times import readable, roughly
from watcher.wording.parts import Facts, Part, Point, in_brief, parts_of
from watcher.wording.readers import asides

LONGEST_TEXT = 1000
_LONGEST_TITLE = 200
_TONES = {EventType.RESOLVED: "resolved", EventType.ACKNOWLEDGED: "acknowledged", EventType.TEST: "test"}
_OWN_TO_A_FILE = {"changes", "lines", "parts", "good_version", "versions"}  # details that hold numbers
_LEADS = {EventType.REMINDER: "Reminder: ", EventType.UPDATED: "Update: "}


@dataclass(frozen=True, slots=True)
class Entry:
    """One event in full, and the other sites where the same thing happened."""

    tone: str  # a severity, "routine", or one of `_TONES`; in a summary, also "summary" or "ok"
    title: str
    parts: tuple[Part, ...]
    facts: Facts
    command: str | None
    url: str | None
    alert_ids: tuple[int, ...] = ()
    others: tuple[str, ...] = ()
    count: int = 1  # of events, whether or not `others` still names all their sites

    @property
    def heading(self) -> str:
        same = f" (same on {plural(self.count - 1, 'more site')})" if self.count > 1 else ""
        return self.title + same

    @property
    def headline(self) -> str:
        return f"[{self.tone.upper()}] {self.heading}"

    @property
    def is_headline_only(self) -> bool:
        return not (self.parts or self.facts)

    @property
    def byline(self) -> str:
        """All that a digest says below the headline, but for the link."""
        said = [point.message for part in self.parts for point in part.points]
        return " · ".join(filter(None, [*(value for _, value in self.facts), *said, self.command]))

    @property
    def also(self) -> str:
        """The other sites; empty if there are none."""
        unnamed = self.count - 1 - len(self.others)
        return ", ".join(self.others) + (f" and {unnamed:,} more" if unnamed else "")


@dataclass(frozen=True, slots=True)
class Layout:
    subject: str
    summary: str  # counts by severity; empty when one entry says it all
    entries: tuple[Entry, ...]
    briefs: tuple[Entry, ...] = ()  # there is room only for their headlines
    left_out: int = 0  # events for which there is no room at all
    of_sites: bool = False  # its entries are those of a summary, and not events
    sender: str | None = None
    digest: bool = False  # each entry takes a line or two
    for_client: bool = False

    @property
    def rest(self) -> str:
        noun = "more site" if self.of_sites else "more alert"
        hint = "" if self.of_sites or self.for_client else " See them with: watcher alerts"
        return f"And {plural(self.left_out, noun)}.{hint}" if self.left_out else ""


def lay_out(message: Message) -> Layout:
    if message.summary:
        return _lay_out_summary(message.summary)
    endings = _endings(message.events)
    folds: dict[Hashable, list[Event]] = {}
    repeats: Counter[Hashable] = Counter()
    for event in message.events:
        alike = (likeness(event), endings.get(event.uuid))
        repeats[alike, event.site] += 1  # twice on one site is not "the same on another"
        folds.setdefault((alike, repeats[alike, event.site]), []).append(event)

    def urgency(fold: list[Event]) -> tuple[object, ...]:
        # News leads what is known already, and what is wrong now leads what is over.
        first = fold[0]
        return (
            first.type == EventType.REMINDER,
            first.type == EventType.ACKNOWLEDGED,
            first.routine,
            first.type == EventType.RESOLVED,
            first.uuid in endings,
            first.type == EventType.UPDATED,
            -first.severity.rank,
            min(map(finding_rank, first.findings), default=()),
            -len(fold),
        )

    ordered = sorted(folds.values(), key=urgency)
    entries = tuple(
        _entry(fold, endings.get(fold[0].uuid, ""), fold is ordered[0], message) for fold in ordered
    )
    summary = _summary(message.events) if message.digest or len(entries) != 1 else ""
    if message.digest or not entries:
        subject = f"[DIGEST] robots.txt: {summary}"
    else:
        subject = entries[0].headline + _besides([each for fold in ordered[1:] for each in fold])
    return Layout(subject, summary, entries, digest=message.digest, for_client=message.for_client)


def _lay_out_summary(summary: SummaryMessage) -> Layout:
    entries = tuple(
        Entry(
            card.tone,
            _line(card.title, _LONGEST_TITLE),
            tuple(_defused(Part(heading, tuple(map(Point, said)))) for heading, said in card.parts if said),
            _lines(card.figures),
            command=None,
            url=summary.url if card is summary.cards[0] else None,
        )
        for card in summary.cards
    )
    subject = f"[SUMMARY] {_line(summary.subject, _LONGEST_TITLE)}"
    return Layout(subject, _line(summary.heading), entries, of_sites=True, sender=summary.sender)


def _besides(events: Sequence[Event]) -> str:
    """The end of a subject. A reminder comes last, so the subject must say how grave it is."""
    reminders = [each.severity for each in events if each.type == EventType.REMINDER]
    counts = {
        "more alert": len(events) - len(reminders),
        "critical reminder": reminders.count(Severity.CRITICAL),
        "reminder": len(reminders) - reminders.count(Severity.CRITICAL),
    }
    return f", and {listing([plural(n, noun) for noun, n in counts.items() if n])}" * bool(events)


def _endings(events: Sequence[Event]) -> dict[str, str]:
    """Which events a later one in the same message has overtaken, and how to say so."""
    ended: dict[int | None, str] = {}
    endings = {}
    for event in reversed(events):
        if event.type == EventType.RESOLVED:
            ended[event.alert_id] = " (since resolved)"
        elif event.alert_id in ended:
            endings[event.uuid] = ended[event.alert_id]
        for alert_id in event.resolves:
            ended.setdefault(alert_id, " (since replaced by another alert)")
    return endings


def likeness(event: Event) -> Hashable:
    """Equal for events that differ only in their site, line numbers and timing."""
    if event.site is None:
        return event.uuid
    name = re.compile(rf"(?:https?://)?(?<![\w.-]){re.escape(event.site.partition('://')[2])}(?![\w-])")

    def anywhere(text: object) -> str:
        return name.sub("\0", str(text))

    findings = tuple(
        (
            (each.kind, each.severity, each.crawlers, each.examples[:1], each.why_routine),
            anywhere([value for key, value in each.details.items() if key not in _OWN_TO_A_FILE]),
        )
        for each in event.findings
    )
    gist = anywhere(event.gist or event.title)
    return event.type, event.severity, gist, findings, len(event.notes), event.note


def _tone(event: Event) -> str:
    return _TONES.get(event.type) or rating(event)


def _summary(events: Sequence[Event]) -> str:
    tones = Counter(map(_tone, events))
    sites = {event.site for event in events if event.site}
    where = short_name(next(iter(sites))) if len(sites) == 1 else plural(len(sites), "site")
    order = ("critical", "warning", "routine", *_TONES.values())
    counts = ", ".join(f"{tones[tone]:,} {tone}" for tone in order if tones[tone])
    return _line(plural(len(events), "alert") + f" on {where}" * bool(sites) + f" ({counts})" * bool(counts))


def _entry(fold: list[Event], ending: str, leads: bool, message: Message) -> Entry:
    event, facts = fold[0], _lines(_facts(fold[0], message.zone))
    url = visible(event.url) if event.url and re.match("(?i)https?://", event.url) else None
    if message.digest:
        said = " ".join([*in_brief(event), *asides(event, message.zone)])
        parts, facts = [Part("", (Point(said),))] * bool(said), facts[:1]
    else:
        parts = parts_of(event, primer=leads, folded=len(fold) > 1, client=message.for_client)
    # What is over has no consequence any more.
    end = ending or (f", so {_line(event.consequence, _LONGEST_TITLE)}" if event.consequence else "")
    return Entry(
        tone=_tone(event),
        title=_LEADS.get(event.type, "") + _line(event.title, _LONGEST_TITLE) + end,
        parts=tuple(map(_defused, parts)),
        facts=facts,
        command=_line(event.command) if event.command and not (message.digest and url) else None,
        url=url,
        alert_ids=tuple(each.alert_id for each in fold if each.alert_id),
        others=tuple(sorted(_line(short_name(other.site)) for other in fold[1:] if other.site)),
        count=len(fold),
    )


def _defused(part: Part) -> Part:
    points = (Point(_line(each.message), _lines(each.table), each.essential) for each in part.points)
    return replace(part, points=tuple(points))


def _facts(event: Event, zone: tzinfo) -> Iterable[tuple[str, str]]:
    yield "Time", readable(event.at, zone)
    if event.last_well_at:
        yield "Last seen well", readable(event.last_well_at, zone)
    if event.duration_seconds:
        label = "Lasted" if event.type == EventType.RESOLVED else "Lasting for"
        yield label, roughly(timedelta(seconds=event.duration_seconds))
    if event.alert_id is not None:
        yield "Alert", str(event.alert_id)


def _line(text: str, limit: int = LONGEST_TEXT) -> str:
    return shorten(visible(text[: limit + 1]), limit)


def _lines(facts: Iterable[tuple[str, str]]) -> Facts:
    return tuple((_line(label), _line(value)) for label, value in facts)
