"""`/metrics` for Prometheus, and `/healthz`. No label names a site or a recipient."""

import json
from collections.abc import Iterator, Mapping

from fastapi import APIRouter, Response
from fastapi.responses import JSONResponse

from watcher.app.application import App
from watcher.app.status import Health
from watcher.model.comparison import Severity
from watcher.model.fetched import Outcome
from watcher.web.context import Application
from watcher.web.roles import for_viewers

_GRADED = [each for each in Severity if each != Severity.NONE]

router = APIRouter()


@router.get("/healthz")
@for_viewers
def healthz(app: Application) -> Response:
    """Open to all, so it says no more than whether the database answers."""
    answers = app.status.database_answers()
    return JSONResponse({"ok": answers}, 200 if answers else 503)


@router.get("/metrics")
@for_viewers
def metrics(app: Application) -> Response:
    """Only an admin gets those about the monitor as a whole."""
    general = _families(app.status.health(), app.status.check_counts()) if app.is_admin else _in_scope(app)
    families = [*general, _by_tag(app)]
    return Response("".join(families), media_type="text/plain; version=0.0.4")


def _families(state: Health, counts: Mapping[str, int]) -> Iterator[str]:
    checks = {f'{{outcome="{each}"}}': counts.get(each, 0) for each in Outcome}
    yield _family("checks_total", "Checks since the database was made.", checks, "counter")
    yield from _totals(state.sites, state.open_alerts)
    last_check = state.last_check_at.timestamp() if state.last_check_at else 0
    for name, meaning, value in (
        ("schedule_lag_seconds", "How long the longest-waiting site has been due.", state.lag_seconds),
        ("overdue_sites", "Sites that have missed a whole turn.", state.overdue_sites),
        ("waiting_deliveries", "Deliveries still to be sent.", sum(each.waiting for each in state.channels)),
        ("refused_deliveries", "Deliveries refused for good.", sum(each.refused for each in state.channels)),
        ("daemons", "Daemons that are alive.", len(state.daemons)),
        ("last_check_timestamp_seconds", "When the last check was stored; 0 before the first.", last_check),
        ("well", "1 when `watcher status` finds nothing wrong.", int(state.well)),
    ):
        yield _family(name, meaning, {"": round(value, 3)})


def _in_scope(app: App) -> Iterator[str]:
    return _totals(app.sites.count(), app.alerts.count_open())


def _totals(sites: int, open_alerts: Mapping[Severity, int]) -> Iterator[str]:
    conditions = {f'{{severity="{each}"}}': open_alerts.get(each, 0) for each in _GRADED}
    yield _family("open_conditions", "Alerts that are still open.", conditions)
    yield _family("sites", "Sites that are watched or paused.", {"": sites})


def _by_tag(app: App) -> str:
    counts = app.reports.open_by_tag()
    # The zeros let a graph tell "none" from "no data".
    tags = {*app.sites.tags(), *(tag for tag, _ in counts), *[""] * app.scope.is_everything}
    samples = {
        f'{{tag={json.dumps(tag, ensure_ascii=False)},severity="{severity}"}}': counts.get((tag, severity), 0)
        for tag in sorted(tags)
        for severity in _GRADED
    }
    return _family(
        "open_conditions_by_tag", "Open alerts of watched sites, under each tag of the site.", samples
    )


def _family(name: str, meaning: str, samples: Mapping[str, float], kind: str = "gauge") -> str:
    lines = (f"watcher_{name}{labels} {value}\n" for labels, value in samples.items())
    return f"# HELP watcher_{name} {meaning}\n# TYPE watcher_{name} {kind}\n{''.join(lines)}"
