"""What a pass of checks came to, and what an import did before it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from watcher.cli.advice import no_channel
from watcher.cli.output import at_once, badge, note, print_table, rated_badge, say
from watcher.model.checks import CheckResult
from watcher.model.events import EventType
from watcher.model.fetched import Outcome
from watcher.origins import short_name
from watcher.settings.values import Settings
from watcher.text import listing, plural

if TYPE_CHECKING:
    from watcher.app.base import CheckSummary
    from watcher.watchlist.outcome import Imported
    from watcher.watchlist.reading import BadRow

_MOST_FINDINGS = 5
_MOST_STILL_OPEN = 20
_MOST_BAD_ROWS = 100
MOST_NAMED = 10


def print_pass(result: CheckSummary, settings: Settings) -> None:
    with at_once():
        for checked in result.checked:
            if checked.new_version or checked.outcome.failed:
                _print_checked(checked)
        for event in result.events:
            mark = ("RESOLVED", "green") if event.type == EventType.RESOLVED else rated_badge(event)
            say(mark, f" alert {event.alert_id}: {event.title}")
    told = {event.alert_id for event in result.events}
    still = [condition for condition in result.conditions if condition.id not in told]
    for condition in still[:_MOST_STILL_OPEN]:
        say(badge(condition.severity), f" alert {condition.id} is still open: {condition.title}")
    if len(still) > _MOST_STILL_OPEN:
        say(f"{len(still) - _MOST_STILL_OPEN:,} more are still open: watcher alerts --open")

    sent = f" Sent {plural(result.sent, 'delivery', 'deliveries')}." if result.sent else ""
    count = plural(len(result.checked), "site")
    say(f"Checked {count}: {result.changed:,} changed, {result.failed:,} failed.{sent}")
    for channel in result.unsent:
        counts = f"{channel.waiting:,} waiting, {channel.refused:,} refused"
        note((f"Not delivered to {channel.name} ({counts}): {channel.error or 'not tried yet'}", "yellow"))
    if result.events and not result.unsent and (advice := no_channel(settings)):
        note((advice, "yellow"))


def _print_checked(checked: CheckResult) -> None:
    from watcher.cli.render.formats import print_findings  # an idle cron job does without

    name = short_name(checked.site)
    if checked.outcome.failed:
        say(f"{name}: ", (f"the fetch failed: {checked.detail}", "yellow"))
    elif checked.baseline:
        say(f"{name}: version {checked.version}, the baseline")
    else:
        say(
            f"{name}: version {checked.version}" + ("" if checked.findings else ", no change for any crawler")
        )
    print_findings(checked.findings[:_MOST_FINDINGS], site=checked.site)
    if len(checked.findings) > _MOST_FINDINGS:
        say(f"{len(checked.findings) - _MOST_FINDINGS} more findings: watcher diff {name}")


def summary_document(result: CheckSummary) -> dict[str, Any]:
    return {
        "severity": result.severity,
        "checked": len(result.checked),
        "changed": result.changed,
        "failed": result.failed,
        "sites": result.checked,
        "alerts": result.events,
        "open_alert_ids": [condition.id for condition in result.conditions],
        "deliveries": {
            "sent": result.sent,
            "waiting": sum(each.waiting for each in result.unsent),
            "refused": sum(each.refused for each in result.unsent),
        },
    }


def note_unconfirmed(result: CheckSummary) -> None:
    for site, findings in result.unconfirmed:
        for finding in findings:
            note(f"{short_name(site)}: ", (finding.message, "yellow"), " A second failure in a row alerts.")


def print_bad_rows(rows: Sequence[BadRow]) -> None:
    for row in rows[:_MOST_BAD_ROWS]:
        note((f"Row {row.row}: ", "yellow"), row.message)
    if len(rows) > _MOST_BAD_ROWS:
        note(f"And {len(rows) - _MOST_BAD_ROWS:,} more; --dry-run --skip-invalid --json lists them all.")


def print_imported(result: Imported) -> None:
    print_bad_rows(result.bad_rows)
    for line in result.notes:
        note((line, "yellow"))
    for done, planned, origins in (
        ("Added", "Would add", result.added),
        (
            "Brought back, with their earlier options:",
            "Would bring back, with their earlier options:",
            result.returning,
        ),
        ("Updated", "Would update", result.updated),
        ("Removed", "Would remove", result.removed),
    ):
        if origins.count:
            most = origins.count if result.dry_run else MOST_NAMED
            names = listing([short_name(origin) for origin in origins.named], most, of=origins.count)
            say((f"{planned if result.dry_run else done} ", "green"), names)
    if result.dry_run and (result.changes or result.kept):
        _print_changes(result)
    counts = [f"{result.added.count:,} added", f"{result.updated.count:,} updated"]
    counts.append(f"{result.unchanged:,} unchanged")
    if result.removed.count:
        counts.append(f"{result.removed.count:,} removed (the history is kept)")
    if result.bad_rows:
        counts.append(f"{plural(len(result.bad_rows), 'bad row')} skipped")
    say("Dry run, so nothing was changed: " if result.dry_run else "Sites: ", ", ".join(counts), ".")


def _print_changes(result: Imported) -> None:
    from watcher.watchlist.cells import shown

    rows = [
        [short_name(site), field, "(new site)" if old is None else shown(field, old), shown(field, new)]
        for site, field, old, new in result.changes
    ]
    rows += ([short_name(site), field, shown(field, cell), "(kept)"] for site, field, _, cell in result.kept)
    print_table(["SITE", "FIELD", "OLD", "NEW"], rows)


def print_first_checks(done: CheckSummary) -> None:
    failed = [each for each in done.checked if each.outcome.failed]
    missing = sum(each.outcome == Outcome.MISSING for each in done.checked)
    say(
        f"Checked {plural(len(done.checked), 'site')}: {len(done.checked) - missing - len(failed):,} "
        f"with a robots.txt, {missing:,} without, {len(failed):,} failed."
    )
    for each in failed[:MOST_NAMED]:
        say(f"  {short_name(each.site)}: ", (each.detail, "yellow"))
    if len(failed) > MOST_NAMED:
        say(f"  And {len(failed) - MOST_NAMED:,} more. They are watched all the same.")
    for condition in sorted(done.conditions, key=lambda each: -each.severity.rank)[:MOST_NAMED]:
        say(badge(condition.severity), f" alert {condition.id} is open: {condition.title}")
    if len(done.conditions) > MOST_NAMED:
        say(f"{len(done.conditions) - MOST_NAMED:,} more are open: watcher alerts --open")
    for channel in done.unsent:
        note((f"Not delivered to {channel.name}: {channel.error or 'not tried yet'}", "yellow"))
