"""What a summary says to a person, before any markup. The text, the page and the messages all show this."""

from collections.abc import Iterator, Sequence
from datetime import datetime, time, timedelta
from typing import NamedTuple

from watcher.archive.chart import TimelineChart
from watcher.archive.periods import SiteState
from watcher.model.comparison import Expect, Severity, rating
from watcher.model.policy import Purpose
from watcher.model.sites import State
from watcher.origins import short_name
from watcher.summary.figures import (
    AiAccess,
    AiMove,
    NotedChange,
    NotedIncident,
    OpenProblem,
    SiteSummary,
    Summary,
)
from watcher.summary.ranges import Range
from watcher.summary.selection import is_approved_problem, story_of, was_well
from watcher.text import listing, plural
from watcher.times import day, in_words, local, minute
from watcher.wording import titles
from watcher.wording.parts import Facts, steps_for_client
from watcher.wording.verdict import stances

MOST_LINES = 25  # of one section
_MOST_NAMED = 8  # crawlers

METHOD = (
    "A site's robots.txt tells search engines and other automatic visitors, called crawlers, which pages "
    "they may read. Googlebot reads for Google, and Bingbot for Bing. "
    "A site is open to search engines while it serves a robots.txt, or has none, and does not shut out a "
    "main search engine from the whole site. A blocked page or section is listed as an incident, but leaves "
    "that share as it is. Time in which nobody looked, or the site refused our requests, is left out. Times "
    "are those of the checks, so a problem may have begun up to one check earlier. An AI crawler is blocked "
    "when robots.txt closes the whole site to it. A change that began or ended a problem is counted, and "
    "told as that problem."
)

_PURPOSES = {Purpose.AI_TRAINING: "Training", Purpose.AI_SEARCH: "Search", Purpose.AI_USER: "Assistants"}
_STATES = {SiteState.BLOCKED: "Block", SiteState.OUTAGE: "Outage", SiteState.PROBLEM: "Problem"}
_MOVES = {
    "blocked": ("Blocked", "shut out of the site"),
    "partly_blocked": ("Limited", "kept from part of the site"),
    "open": ("Let in", "let in again"),
}
_MEANT = {Expect.CLOSED: "Meant to be closed", Expect.ANY: "Someone else's site"}


class Line(NamedTuple):
    tone: str  # a severity, "routine", "ok" or "none"
    label: str
    text: str  # may hold a stranger's words, as may the notes
    when: str = ""
    notes: tuple[str, ...] = ()


class Section(NamedTuple):
    heading: str
    lines: Sequence[Line]
    more: str = ""  # says what is left out


class SiteText(NamedTuple):
    origin: str
    name: str
    tone: str
    verdict: str
    remark: str
    open_share: str
    incidents: int
    changes: int
    figures: Facts
    sections: tuple[Section, ...]
    chart: TimelineChart | None
    ai_blocked: str
    in_full: bool  # otherwise its row says it all

    @property
    def row(self) -> str:
        """For the forms that have no table."""
        share = f"open to search engines: {self.open_share}"
        changes = plural(self.changes, "routine change") if self.changes else "no change"
        facts = (share, changes, f"AI crawlers blocked: {self.ai_blocked}")
        return f"{self.verdict} ({'; '.join(filter(None, [self.remark, *facts]))})"


class SummaryText(NamedTuple):
    about: str  # the sites or the tags
    period: str
    tone: str
    headline: str
    remarks: tuple[str, ...]
    figures: Facts
    still_wrong: Section
    sites: tuple[SiteText, ...]
    made: str

    @property
    def in_full(self) -> list[SiteText]:
        return [each for each in self.sites if each.in_full]

    @property
    def in_a_row(self) -> list[SiteText]:
        return [each for each in self.sites if not each.in_full]


def in_text(summary: Summary) -> SummaryText:
    totals, zone = summary.totals, summary.range.zone
    problems = [(problem, each.site.expect) for each in summary.sites for problem in each.still_wrong]
    problems.sort(key=lambda each: (-each[0].severity.rank, each[0].since))
    lines = [_problem(*each, summary) for each in problems]
    figures = (
        *[("Sites", f"{totals.sites:,}")] * (totals.sites != 1),
        *([("Open to search engines", _percent(totals.open_share))] if totals.observed_seconds else []),
        ("Incidents", f"{totals.incidents:,}"),
        ("Changes", f"{totals.changes:,}"),
        ("Checks", f"{'about ' * bool(totals.sites_estimated)}{totals.checks:,}"),
    )
    asked = [*map(short_name, summary.named), *summary.tags]
    all_sites = (
        short_name(summary.sites[0].site.origin) if totals.sites == 1 else plural(totals.sites, "site")
    )
    return SummaryText(
        listing(asked, 4) or all_sites,
        period_name(summary.range),
        *_verdict(summary),
        tuple(_remarks(summary)),
        figures,
        Section("Still wrong", lines),
        tuple(_site(each, summary) for each in summary.sites),
        f"Made on {minute(summary.made_at, zone)}. Times are in {summary.timezone}.",
    )


def period_name(within: Range) -> str:
    since, stop = (
        local(each, within.zone) for each in (within.since, within.until + timedelta(microseconds=1))
    )
    last = local(within.until, within.zone)
    whole = since.time() == stop.time() == time()
    if whole and since.day == stop.day == 1 and (since.year, since.month) == (last.year, last.month):
        return f"{since:%B %Y}"
    if not whole and within.until - within.since < timedelta(days=2):
        return _between(within.since, within.until, within)
    return " to ".join(dict.fromkeys(day(each, within.zone) for each in (since, last)))


def _verdict(summary: Summary) -> tuple[str, str]:
    totals = summary.totals
    if totals.still_wrong:
        where = f" on {totals.sites_wrong:,} of {totals.sites:,} sites" * (totals.sites > 1)
        count = f"{plural(totals.still_wrong, 'problem')}{where} {'are' if totals.still_wrong > 1 else 'is'}"
        return max(summary.sites[0].severity, Severity.INFO).value, f"{count} not solved yet"
    if not totals.sites:
        return "none", "There is no site to tell of"
    if totals.sites_unobserved == totals.sites:
        return "none", "Nothing was observed in this period"
    count = plural(totals.incidents, "incident")
    if totals.incidents_unended:
        return "warning", f"{count}, {totals.incidents_unended:,} of them not seen to end"
    if totals.incidents:
        return "ok", f"{count}, {'all' if totals.incidents > 1 else 'now'} over"
    if totals.sites_with_gaps or totals.sites_unobserved:
        return "ok", "Nothing was wrong whenever we looked"
    return "ok", "All was well" if totals.later_problems else "All is well"


def _remarks(summary: Summary) -> Iterator[str]:
    totals = summary.totals
    if later := totals.later_problems:
        verb = "are" if later > 1 else "is"
        yield f"{plural(later, 'problem')} began after this period, and {verb} not solved yet."
    if closed := totals.sites_closed_on_purpose:
        which = plural(closed, "site was", "sites were") if totals.sites > 1 else "The site was"
        lasted = _lasted(totals.intended_seconds) + " in all" * (closed > 1)
        yield f"{which} closed on purpose for {lasted}. That is no incident, but counts as not open."
    if still := totals.sites_still_closed:
        which = plural(still, "site is", "sites are") if totals.sites > 1 else "The site is"
        yield f"{which} still closed."
    if gaps := totals.sites_with_gaps:
        which = f"{gaps:,} of the {totals.sites:,} sites" if totals.sites > 1 else "the site"
        yield f"There are times in which {which} {'were' if gaps > 1 else 'was'} not observed."
    yield from stances(each.site for each in summary.sites if each.site.state != State.REMOVED)
    if totals.sites > len(summary.sites):
        yield f"The figures are of all sites. The {len(summary.sites):,} that most need a look are listed."


def _site(found: SiteSummary, summary: Summary) -> SiteText:
    within, site = summary.range, found.site
    remarks = [
        _MEANT.get(site.expect),
        {State.PAUSED: "Paused", State.REMOVED: "No longer watched"}.get(site.state),
    ]
    if found.first_seen and found.first_seen > within.since:
        remarks.append(f"Watched since {day(found.first_seen, within.zone)}")
    if found.unobserved_seconds:
        remarks.append(f"Not observed for {_lasted(found.unobserved_seconds)}")
    # An incident lasts through a gap, and lost time does not.
    at_least = "at least " if found.unobserved_seconds else ""
    lost = {
        "Blocked": round(found.blocked_seconds - found.intended_seconds, 3),
        "Closed on purpose": found.intended_seconds,
        "Could not be fetched": found.outage_seconds,
    }
    blocked = sum(len(each.blocked) for each in found.ai_access)
    known = sum(each.crawlers for each in found.ai_access)
    ai_blocked = f"{blocked or 'none'} of {known}" if known else "unknown"
    figures = (
        ("Open to search engines", _percent(found.open_share)),
        *((label, at_least + _lasted(seconds)) for label, seconds in lost.items() if seconds),
        ("AI crawlers blocked", ai_blocked),
        ("We looked", _looks(found)),
    )
    told = story_of(found)
    # Of too many, the gravest are shown, in order of time.
    incidents = sorted(told.incidents, key=lambda each: (each.incident.intended, -each.incident.duration))
    changes = sorted(told.changes, key=lambda each: (not each.notes, -each.severity.rank, -each.version))
    incidents = sorted(incidents[:MOST_LINES], key=lambda each: each.incident.start)
    changes = sorted(changes[:MOST_LINES], key=lambda each: each.first_seen)
    moves = [_ai_move(each, within) for each in told.ai_moves[-MOST_LINES:]]
    sections = (
        Section(
            "What happened",
            [_incident(one, within) for one in incidents],
            _more(told.incidents, "shorter incident"),
        ),
        Section(
            "Other changes" if found.incidents else "Changes",
            [_change(one, within) for one in changes],
            _more(told.changes, "lesser change"),
        ),
        Section("AI access", [*_ai_access(found.ai_access), *moves], _more(told.ai_moves, "earlier move")),
    )
    return SiteText(
        site.origin,
        short_name(site.origin),
        *_site_verdict(found),
        " · ".join(filter(None, remarks)),
        "meant to be closed" if site.expect == Expect.CLOSED else _percent(found.open_share),
        len(found.unintended),
        len(found.changes),
        figures,
        tuple(each for each in sections if each.lines),
        found.chart,
        ai_blocked,
        in_full=summary.totals.sites == 1 or not was_well(found),
    )


def _site_verdict(found: SiteSummary) -> tuple[str, str]:
    if found.still_wrong:
        return max(found.severity, Severity.INFO).value, plural(len(found.still_wrong), "problem")
    if not found.observed:
        return "none", "Not observed"
    if not all(each.end for each in found.unintended):
        return "warning", "Not seen to end"
    if found.unintended:
        return "ok", "Recovered"
    if found.intended_seconds and found.site.expect != Expect.CLOSED:
        return "ok", f"Closed on purpose for {_lasted(found.intended_seconds)}"
    return "ok", "No problems"


def _looks(found: SiteSummary) -> str:
    about = "about " * found.counts_estimated
    counts = [about + plural(found.checks, "time")] * bool(found.checks)
    if found.checks > 1 and not found.captures and found.observed_seconds:
        seconds = found.observed_seconds / found.checks
        unit = 3600 if seconds > 4 * 3600 else 60 if seconds > 55 else 1
        pace = _lasted(max(1, round(seconds / unit)) * unit)
        counts.append(f"every {pace.removeprefix('1 ') if pace.count(' ') == 1 else pace} on average")
    if found.captures:
        counts.append(about + plural(found.captures, "imported capture"))
    return ", ".join(counts) or "never"


def _problem(problem: OpenProblem, expect: Expect, summary: Summary) -> Line:
    lasting = in_words(summary.made_at - problem.since)
    when = f"Since {minute(problem.since, summary.range.zone)}, for {lasting} so far"
    tone = max(problem.severity, Severity.INFO).value
    loss = titles.consequence(problem.findings)
    steps = (f"What to do: {step}" for step in steps_for_client(problem.findings, expect)[:1])
    notes = (*_notes([problem.note] if problem.note else []), *steps)
    return Line(tone, tone.capitalize(), problem.title + f", so {loss}" * bool(loss), when, notes)


def _incident(noted: NotedIncident, within: Range) -> Line:
    each, zone, notes = noted.incident, within.zone, _notes(noted.notes)
    lasted, start = in_words(each.duration), minute(each.start, zone)
    if is_approved_problem(noted):
        when = f"Since {start}, and approved after {lasted}"
    elif each.lasts:
        when = f"{'At least ' if each.from_start else ''}{lasted} so far, since {start}"
    elif each.exact:
        when = f"{lasted}, {_between(each.start, each.last_seen, within)}"
    else:
        end = f"over by {minute(each.end, zone)}" if each.end else "its end was not seen"
        when = f"{f'At least {lasted}, from' if each.duration else 'Seen once, on'} {start}; {end}"
    if each.intended:
        return Line("none", "On purpose", noted.title, when, notes)
    grave = each.state == SiteState.BLOCKED or each.severity == Severity.CRITICAL
    return Line("critical" if grave else "warning", _STATES[each.state], noted.title, when, notes)


def _change(change: NotedChange, within: Range) -> Line:
    tone = "ok" if change.approved or change.repair else rating(change)
    label = "Approved" if change.approved else "Repair" if change.repair else tone.capitalize()
    when = f"{minute(change.first_seen, within.zone)}, version {change.version}"
    text = "This put things right. " * change.repair + change.title
    return Line(tone, label, text, when, _notes(change.notes))


def _ai_access(access: Sequence[AiAccess]) -> Iterator[Line]:
    """Where none or all are blocked, the site's figure says enough."""
    blocked = sum(len(each.blocked) for each in access)
    if blocked in (0, sum(each.crawlers for each in access)):
        return
    for each in (each for each in access if each.blocked or each.blocked_at_start):
        before, after = len(each.blocked_at_start), len(each.blocked)
        trend = "as" if before == after else f"{'up' if after > before else 'down'} from {before}"
        names = f": {listing(each.blocked, _MOST_NAMED)}" * (0 < after < each.crawlers)
        text = f"{after} of {each.crawlers} crawlers blocked, {trend} at the start{names}"
        yield Line("none", _PURPOSES[each.purpose], text)


def _ai_move(move: AiMove, within: Range) -> Line:
    label, what = _MOVES["open" if move.before == "blocked" else move.after]
    count = len(move.crawlers)
    who = listing(move.crawlers, _MOST_NAMED) if count <= _MOST_NAMED else f"{count} AI crawlers"
    text = f"{who} {'was' if count == 1 else 'were'} {what}"
    return Line("routine", label, text, f"{minute(move.at, within.zone)}, version {move.version}")


def _between(start: datetime, end: datetime, within: Range) -> str:
    first, last = (minute(each, within.zone) for each in (start, end))
    return f"{first} to {last.removeprefix(day(start, within.zone) + ', ')}"


def _notes(notes: Sequence[str]) -> tuple[str, ...]:
    return tuple(f"Note: {each}" for each in notes)


def _more(items: Sequence[object], noun: str) -> str:
    return f"And {plural(len(items) - MOST_LINES, noun)}." * (len(items) > MOST_LINES)


def _lasted(seconds: float) -> str:
    return in_words(timedelta(seconds=seconds))


def _percent(share: float | None) -> str:
    """It reads 100% only for all of the time, and 0% only for none."""
    if share is None:
        return "unknown"
    return f"{share:.0%}" if share in (0, 1) else f"{min(max(share, 0.0001), 0.9999):.2%}"
