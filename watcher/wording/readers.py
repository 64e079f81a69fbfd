"""An event as one reader gets it: with what concerns them, in their time."""

import shlex
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import UTC, tzinfo

from watcher.alerts import about_monitor
from watcher.model.comparison import Severity
from watcher.model.events import Event, EventType
from watcher.model.sites import Scope
from watcher.origins import short_name
from watcher.text import listing
from watcher.times import readable


def for_reader(
    event: Event,
    scope: Scope,
    base_url: str | None,
    only_sites: Sequence[str] | None = None,
    *,
    zone: tzinfo = UTC,
    client: bool = False,
) -> Event:
    """With only what this reader may have, in their time, and its page. A `client` can run no commands."""
    if event.note and not event.note.author.is_known_in(scope):
        event = replace(event, note=None)
    if event.also_for and not scope.is_everything:  # another form of the name may be another client's
        event = replace(event, also_for=())
    notes = [*event.notes, *asides(event, zone)]
    if not client:
        notes += filter(None, [*event.operator_notes, how_to_approve(event)])
    elif how_to_approve(event):
        notes.append("If this was intended, ask whoever sends you these alerts to approve it.")
    findings = (
        tuple(about_monitor.narrowed(each, only_sites) for each in event.findings) if only_sites else None
    )
    return replace(
        event,
        notes=tuple(notes),
        findings=findings or event.findings,
        command=None if client else event.command,
        operator_notes=(),
        url=base_url and f"{base_url.rstrip('/')}/alerts/{event.alert_id}",
    )


def asides(event: Event, zone: tzinfo) -> Iterator[str]:
    """What people did about it, and where else it holds, of an event that has been through `for_reader`."""
    acknowledged = event.type == EventType.ACKNOWLEDGED
    if acknowledged and event.note:
        who = event.note.author.name or "Whoever runs watcher"
        reminders = "now come only weekly" if event.severity == Severity.CRITICAL else "stop"
        yield f"{who} has seen this alert. Its reminders {reminders}, and you are told when it is over."
    if terms := event.terms:
        yield f"This {'' if terms.partial else 'version '}was approved on {readable(terms.at, zone)}."
        if terms.until:
            end = readable(terms.until, zone)
            yield f"The approval ends on {end}. If it is still so then, you are told again."
    if event.note and event.note.text:
        yield f"{'Their note' if acknowledged else 'The note with the approval'}: {event.note.text}"
    if event.also_for:
        names, verb = list(map(short_name, event.also_for)), "redirect" if event.also_for[1:] else "redirects"
        yield f"This holds for {listing(names)} too, which {verb} to this file."


def how_to_approve(event: Event) -> str | None:
    if not (event.approvable and event.site):
        return None
    site = shlex.quote(short_name(event.site))
    return f"If this was intended: watcher approve {site} --alert {event.alert_id}"
