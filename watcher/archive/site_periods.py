"""Reads from the database what `periods` needs to know of sites."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import UTC, datetime

from sqlalchemy import Connection

from watcher.alerts.about_monitor import OFFLINE
from watcher.archive.cells import cell_finder, without_comments
from watcher.archive.periods import SitePeriods, SiteState, VersionState, site_periods
from watcher.archive.timeline import with_approvals
from watcher.diff.context import SiteContext, context_of
from watcher.model.history import OWN_SOURCE, Approval, Span, Version, VersionMark
from watcher.model.policy import Policy
from watcher.model.problems import ProblemKey, ProblemRecord
from watcher.model.sites import Scope, Site
from watcher.robots.access import Access
from watcher.robots.crawlers import Crawler
from watcher.store import alerts, approvals, history, past, problems
from watcher.store.bodies import DamagedBodyError, digest
from watcher.store.columns import chunks

ALWAYS = datetime.min.replace(tzinfo=UTC)

_BODIES_AT_ONCE = 16
# A run of rules that name some part of the site. Only wildcards and an Allow of index.htm bear on the whole.
_RULES_FOR_PARTS = re.compile(
    rb"(?im)^(?:(?:disallow:|allow:(?![^\r\n]*index\.htm)) ?[/*$]+[\w?.%-][^\r\n]*+[\r\n]*+)++"
)


def periods_of(
    connection: Connection,
    sites: Sequence[Site],
    policy: Policy,
    now: datetime,
    scope: Scope,
    since: datetime,
    crawlers: tuple[Crawler, ...],
) -> dict[int, SitePeriods]:
    """By site. From `since` on they are as in the whole history, and so is each incident not yet over.

    `crawlers` include the critical ones. Give those whose cells are needed anyway, and a file is parsed once.
    """
    ids = [site.id for site in sites]
    tails, marks = history.tails(connection, ids, since), past.version_marks(connection, ids, since)
    start = min((each.spans[0].first_seen for each in tails.values()), default=now)
    alerted, annotated = past.alerts_of(connection, ids, start), past.annotated(connection, ids)
    recorded = defaultdict(list)
    for record in problems.of_alerts(connection, alerted):
        recorded[alerted[record.alert_id or 0]].append(record)
    found = {site.id: SitePeriods(site, (), (), records=recorded[site.id]) for site in sites}
    about_us = problems.of_site(connection, None, start)
    offline = [each for each in about_us if each.problem.key.kind == OFFLINE]
    blocked = _blocked(connection, marks, crawlers)
    for site in (site for site in sites if site.id in tails):
        first_seen, spans = tails[site.id]
        start = spans[0].first_seen
        if site.id in annotated:
            # An approval goes with the first span of its version, which may lie before these.
            older = {each.number for each in marks[site.id] if first_seen < start > each.first_seen}
            given = (each for each in approvals_of(connection, site, scope) if each.version not in older)
            spans = list(with_approvals(spans, given))
        known = _on_record(blocked.get(site.id, {}), recorded[site.id])
        states = _states(connection, site, spans, policy, known)
        lasted = [each for each in recorded[site.id] if (each.ended_at or start) >= start]
        found[site.id] = site_periods(site, spans, states, lasted, offline, now, first_seen)
    for id_ in annotated:
        found[id_] = replace(found[id_], noted=tuple(alerts.noted(connection, scope, id_)))

    cut = [each for each in found.values() if _cuts_an_incident(connection, each, since)]
    if not cut:
        return found
    # Four times as far each time, so that all the readings together cost little more than the last.
    reach = 4 * (now - min(each.periods[0].start for each in cut))
    earlier = min(now - min(reach, now - ALWAYS), *(each.periods[0].start for each in cut))
    return found | periods_of(connection, [each.site for each in cut], policy, now, scope, earlier, crawlers)


def approvals_of(connection: Connection, site: Site, scope: Scope) -> tuple[Approval, ...]:
    """Without their files."""
    return tuple(each.seen_in(scope)._replace(body=None) for each in approvals.listed(connection, site.id))


def _cuts_an_incident(connection: Connection, found: SitePeriods, since: datetime) -> bool:
    """One that was there with the first file that was read may have begun earlier."""
    if not found.periods or found.periods[0].start == found.first_seen:
        return False
    seen = (each for each in found.periods if each.span.version and each.state != SiteState.UNOBSERVED)
    served = next((each.start for each in seen), since)
    states = {each.state for each in found.incidents if each.start <= served and (each.end or since) >= since}
    if served < since and states == {SiteState.PROBLEM}:  # a warning may well stand for years
        return not past.is_all_on_record(connection, found.site.id)
    return served >= since or bool(states)


def _blocked(
    connection: Connection, marks: Mapping[int, Iterable[VersionMark]], crawlers: tuple[Crawler, ...]
) -> dict[int, dict[int, list[str]]]:
    """By site and version, the critical crawlers that it blocks from the whole site."""
    bodies = {mark.body_id for each in marks.values() for mark in each}
    try:
        judged = cell_finder(crawlers).stored(connection, bodies)
    except DamagedBodyError:
        return {}
    critical = [(index, each.name) for index, each in enumerate(crawlers) if each.critical]
    names = {
        id_: [name for n, name in critical if row[n].access == Access.BLOCKED] for id_, row in judged.items()
    }
    return {id_: {mark.number: names[mark.body_id] for mark in each} for id_, each in marks.items()}


def _on_record(
    blocked: Mapping[int, list[str]], recorded: Iterable[ProblemRecord]
) -> dict[int, VersionState]:
    """Of the versions that block nobody, or whose blocks all began with them and were recorded."""
    blocks = {(each.version, each.problem.key): each.problem for each in recorded}
    keys = {n: [(n, ProblemKey("site_blocked", name)) for name in names] for n, names in blocked.items()}
    return {
        number: VersionState(tuple(blocks[key] for key in own))
        for number, own in keys.items()
        if all(key in blocks for key in own)
    }


def version_state(version: Version, context: SiteContext, *, only_blocks: bool) -> VersionState:
    # Most summaries find all that they need on record.
    from watcher.judge import expectation
    from watcher.judge.good_versions import standing
    from watcher.robots.parsed_file import ParsedFile

    file = ParsedFile(version.body)
    whole = expectation.of_expectation(file, SiteContext(policy=context.policy))
    others = () if only_blocks else standing(version, context, file)
    return VersionState(
        tuple(each for each in whole if each.key.kind == "site_blocked"),
        tuple(each for each in others if not each.is_whole_block),
    )


def _states(
    connection: Connection,
    site: Site,
    spans: Sequence[Span],
    policy: Policy,
    on_record: Mapping[int, VersionState],
) -> dict[int, VersionState]:
    """Versions that differ only in what cannot bear on the state are judged once."""
    # Of what the monitor has seen itself, all but whole blocks is on record.
    imported = {span.version for span in spans if span.version and span.source != OWN_SOURCE}
    states = {number: state for number, state in on_record.items() if number not in imported}
    by_body = {span.sha256: span.version for span in spans if span.version and span.version not in states}
    if not by_body:
        return states
    # In imported history no alert tells of blocked key URLs, so there every rule may matter.
    all_rules, context = site.key_urls and imported, context_of(site, policy)
    judged: dict[int, VersionState] = {}
    by_gist: dict[object, VersionState] = {}
    for numbers in chunks(by_body.values(), _BODIES_AT_ONCE):
        for number, version in history.readable(connection, site.id, numbers).items():
            text = without_comments(version.body)
            text = text if all_rules else _RULES_FOR_PARTS.sub(b"Disallow: /part\n", text)
            gist = digest(text), version.outcome, version.ignored_text, len(version.redirects)
            if gist not in by_gist:
                by_gist[gist] = version_state(version, context, only_blocks=not imported)
            judged[number] = by_gist[gist]
    return states | {
        span.version: judged[by_body[span.sha256]]
        for span in spans
        if span.version and by_body.get(span.sha256) in judged
    }
