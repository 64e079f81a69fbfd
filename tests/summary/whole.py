"""A summary, the plain way: from all of a site's history, with every version judged in full."""

from dataclasses import replace
from datetime import UTC, timedelta

from watcher.archive.periods import site_periods
from watcher.archive.site_periods import approvals_of, version_state
from watcher.archive.timeline import with_approvals
from watcher.archive.transitions import access_histories
from watcher.diff.context import context_of
from watcher.model.sites import EVERYTHING
from watcher.robots.crawlers import catalogue
from watcher.store import alerts, events, history, problems
from watcher.summary.figures import summarise_site
from watcher.summary.ranges import Range
from watcher.summary.reading import summarise


def assert_as_from_the_whole_history(app, name):
    """For a range that begins with, or just after, each period."""
    policy, now, whole = app.settings.policy, app.clock(), app.history.periods(name)
    site, begins = whole.site, whole.periods[0].start
    with app.database.reading() as connection:
        given = approvals_of(connection, site, EVERYTHING)
        spans = list(with_approvals(history.spans_of(connection, site.id), given))
        versions = history.numbered(connection, site.id, {each.version for each in spans} - {None})
        context = context_of(site, policy)
        states = {n: version_state(each, context, only_blocks=False) for n, each in versions.items()}
        recorded = problems.of_site(connection, site.id, begins)
        plain = site_periods(site, spans, states, recorded, (), now, begins)
        assert whole == replace(plain, noted=whole.noted)

        conditions = alerts.conditions_of(connection, [site.id])[site.id]
        for since in {min(now, each.start + timedelta(seconds=n)) for each in plain.periods for n in (0, 1)}:
            within, told = Range(since, now, UTC), events.of_sites(connection, [site.id], since)[site.id]
            (ai,) = access_histories(connection, [site], catalogue(policy).ai)
            earlier = sum(run.first.first_seen < since for run in ai.runs)
            ai = ai._replace(runs=ai.runs[max(0, earlier - 1) :])
            expected = summarise_site(whole, conditions, told, ai, within)
            assert summarise(app.database, [site], policy, within, now).sites == (expected,), since
