"""A message that quotes nothing from any site, for a receiver whose filter has rejected the full one."""

import shlex
from dataclasses import replace

from watcher.channels.layout import likeness
from watcher.model.comparison import Finding
from watcher.model.events import Event, EventType, Message, SummaryMessage
from watcher.model.kinds import KINDS
from watcher.origins import short_name
from watcher.text import listing
from watcher.wording.parts import FOR_OPERATORS

_WHY = "The full message was rejected on its way to you, so this one quotes nothing from the site."
_STEPS = {
    EventType.RAISED: "has a new alert",
    EventType.UPDATED: "has an alert that is partly mended",
    EventType.REMINDER: "still has an open alert",
    EventType.ACKNOWLEDGED: "has an alert that was acknowledged",
    EventType.RESOLVED: "has an alert that has ended",
}


def short_form(message: Message, *, for_people: bool) -> Message | None:
    """None for a webhook's summary, which is all data."""
    if message.summary:
        return replace(message, summary=_short_summary(message.summary)) if for_people else None
    events = (_short_event(each, for_people, message.for_client) for each in message.events)
    return replace(message, events=tuple(events))


def _short_event(event: Event, for_people: bool, client: bool) -> Event:
    kinds = list(dict.fromkeys(each.kind.replace("_", " ") for each in event.findings))
    name = short_name(event.site) if event.site else "watcher"
    title = f"{name} {_STEPS[event.type]}"
    if kinds and event.type != EventType.RESOLVED:
        title += f" ({listing(kinds)})"
    # What each kind costs and what to do about it are our own words.
    harms = dict.fromkeys(KINDS[each.kind] for each in event.findings if each.needs_person)
    said = (
        text
        for each in harms
        for text in (each.meaning, None if client and each.name in FOR_OPERATORS else each.advice)
        if text
    )
    notes = [*(() if event.type == EventType.RESOLVED else said), _WHY]
    if event.fix and not client:
        notes.append(f"To see how to fix it: watcher fix {shlex.quote(name)}")
    # A program still needs the kinds, to tell what happened.
    findings = (Finding(each.kind, each.severity, _WHY) for each in event.findings)
    return replace(
        event,
        title=title,
        gist=repr(likeness(event)),  # never shown; it keeps apart the alerts that differ in full
        findings=() if for_people else tuple(findings),
        notes=tuple(notes),
        fix=None,
        consequence=None,
        reply=None,
        note=None,
    )


def _short_summary(summary: SummaryMessage) -> SummaryMessage:
    totals = summary.cards[0]._replace(parts=[("", [_WHY])])
    return replace(summary, cards=[totals], page="")
