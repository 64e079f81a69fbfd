"""Reads from the database what `periods` needs to know of a site."""

import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime

from sqlalchemy import Connection

from watcher.alerts.about_monitor import OFFLINE
from watcher.archive.periods import SitePeriods, VersionState, site_periods, version_state
from watcher.archive.timeline import with_approvals
from watcher.diff.context import context_of
from watcher.model.history import OWN_SOURCE, Approval, Span
from watcher.model.policy import Policy
from watcher.model.sites import EVERYTHING, Scope, Site
from watcher.robots.lines import SIZE_LIMIT
from watcher.store import alerts, approvals, history, problems
from watcher.store.bodies import digest
from watcher.store.columns import chunks

_BODIES_AT_ONCE = 16
_COMMENT = re.compile(rb"#[^\r\n]*")
# A run of rules that name some part of the site. Only wildcards and an Allow of index.htm bear on the whole.
_RULES_FOR_PARTS = re.compile(
    rb"(?im)^(?:(?:disallow:|allow:(?![^\r\n]*index\.htm)) ?[/*$]+[\w?.%-][^\r\n]*+[\r\n]*+)++"
)


def periods_of(
    connection: Connection,
    site: Site,
    policy: Policy,
    now: datetime,
    last: int | None = None,
    scope: Scope = EVERYTHING,
) -> SitePeriods:
    """With `last`, of so many spans, and of as many more as it takes to cut no incident in two."""
    given = approvals_of(connection, site, scope)
    spans = list(with_approvals(history.spans_of(connection, site.id, last=last), given))
    since = spans[0].first_seen if spans else now
    unanswered = any(not (span.version or span.http_status) for span in spans)
    about_us = problems.of_site(connection, None, since) if unanswered else ()
    found = site_periods(
        site,
        spans,
        _states(connection, site, spans, policy),
        problems.of_site(connection, site.id, since),
        [each for each in about_us if each.problem.key.kind == OFFLINE],
        now,
        complete=len(spans) != last,
    )
    if len(spans) == last:
        served = next((each.start for each in found.periods if each.span.version), now)
        if any(each.start <= served for each in found.incidents):
            return periods_of(connection, site, policy, now, 4 * last, scope)
    return replace(found, noted=tuple(alerts.noted(connection, scope, site.id)))


def approvals_of(connection: Connection, site: Site, scope: Scope) -> tuple[Approval, ...]:
    """Without their files."""
    return tuple(each.seen_in(scope)._replace(body=None) for each in approvals.listed(connection, site.id))


def _states(
    connection: Connection, site: Site, spans: Sequence[Span], policy: Policy
) -> dict[int, VersionState]:
    """Versions that differ only in what cannot bear on the state are judged once."""
    # In imported history no alert tells of blocked key URLs, so there every rule may matter.
    all_rules = site.key_urls and any(span.source not in (None, OWN_SOURCE) for span in spans)
    context = context_of(site, policy)
    by_body = {span.sha256: span.version for span in spans if span.version}
    judged: dict[int, VersionState] = {}
    by_gist: dict[object, VersionState] = {}
    for numbers in chunks(by_body.values(), _BODIES_AT_ONCE):
        for number, version in history.readable(connection, site.id, numbers).items():
            text = _COMMENT.sub(b"#", version.body[:SIZE_LIMIT])
            text = text if all_rules else _RULES_FOR_PARTS.sub(b"Disallow: /part\n", text)
            gist = digest(text), version.outcome, version.ignored_text, len(version.redirects)
            if gist not in by_gist:
                by_gist[gist] = version_state(version, context)
            judged[number] = by_gist[gist]
    return {
        span.version: judged[by_body[span.sha256]]
        for span in spans
        if span.version and by_body[span.sha256] in judged
    }
