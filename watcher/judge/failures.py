"""When failed fetches amount to a problem, and what to say about it."""

import re
from datetime import datetime

from watcher.judge.recent_checks import WINDOW, Failure, RecentChecks
from watcher.model.comparison import Finding, Severity
from watcher.model.fetched import Cause, Fetched, Outcome, may_be_ours_alone
from watcher.model.problems import Problem, ProblemKey

_OUTAGE_RUNS = 4  # separate runs of failures within the window that alert without two in a row
_RELAPSE_RUNS = 3  # from here on, a success or two is no recovery
_STEADY_SUCCESSES = 5

UNSTEADY = "unsteady"
_LONG_WINDOW = 48  # checks
_LONE_FAILURES = 4  # within it, each too brief to be an outage
_FORGOTTEN_AFTER = 20  # successes in a row

_GOOGLE = (
    "Google stops crawling the site for 12 hours, then uses its last copy of the file for up to 30 days."
)
_OURS_ALONE = "This may affect watcher alone, but changes go unseen until it is mended."
_HEADINGS = {
    Cause.STATUS: "The server answers with an error",
    Cause.DNS: "The DNS lookup fails",
    Cause.TIMEOUT: "The request fails",
    Cause.TLS: "The TLS handshake fails",
    Cause.TLS_EXPIRED: "The TLS handshake fails",
    Cause.TLS_NAME: "The TLS handshake fails",
    Cause.CONNECT: "No connection can be made",
}


def after_failure(memory: RecentChecks, fetched: Fetched, now: datetime) -> RecentChecks:
    last = memory.failure
    same = last if last and last.outcome == fetched.outcome else None
    failure = Failure(
        fetched.outcome,
        fetched.cause,
        fetched.detail.rstrip("."),
        fetched.http_status,
        fetched.answered,
        since=min(last.since, now) if last else now,
        in_a_row=last.in_a_row + 1 if last else 1,
        alike=same.alike + 1 if same else 1,
        alike_since=same.alike_since if same else now if last else None,
    )
    return memory._replace(results=_with(memory.results, "x"), failure=failure)


def after_success(memory: RecentChecks) -> RecentChecks:
    return memory._replace(results=_with(memory.results, "."), failure=None)


def confirmed(memory: RecentChecks, *, already_failing: bool) -> bool:
    """A site that is known to fail must fail twice in a new way before that is news."""
    if memory.failure is None:
        return False
    if already_failing:
        return memory.failure.alike >= 2
    return memory.failure.in_a_row >= 2 or _runs(memory) >= _OUTAGE_RUNS


def recovered(memory: RecentChecks) -> bool:
    successes = len(memory.results) - len(memory.results.rstrip("."))
    return _runs(memory) < _RELAPSE_RUNS or successes >= _STEADY_SUCCESSES


def steadily_shut(memory: RecentChecks) -> bool:
    """For a site whose refusals are the good news."""
    needed = _STEADY_SUCCESSES if _runs(memory) >= _RELAPSE_RUNS else 2
    return memory.failure is not None and memory.failure.alike >= needed


def problem(memory: RecentChecks, *, network_in_doubt: bool = False) -> Problem:
    failure = memory.failure
    assert failure
    case = None
    if failure.outcome == Outcome.ADDRESS_REFUSED:
        severity = Severity.WARNING
        message = f"watcher did not fetch the file: {failure.detail}. The last rules stand."
    elif failure.outcome == Outcome.ACCESS_REFUSED:
        severity = Severity.WARNING
        message = (
            f"The site refuses our request for the file: {failure.detail}. This may be aimed at us alone, so "
            "the last rules stand. If Google gets a 401 or 403 too, it crawls as if there were no rules."
        )
    elif failure.cause == Cause.LOCAL:
        severity, case = Severity.CRITICAL, "own_fault"
        message = f"The fault is on the monitor's side, but changes go unseen: {failure.detail}."
    else:
        severity = Severity.CRITICAL
        heading = _HEADINGS.get(failure.cause or Cause.PROTOCOL, "The reply is broken")
        ours = network_in_doubt or may_be_ours_alone(failure.cause, failure.http_status, failure.detail)
        message = f"{heading}: {failure.detail}. {_OURS_ALONE if ours else _GOOGLE}"
        case = "perhaps_ours" if ours else None
    if failure.in_a_row == 1:
        message = f"{memory.results[-WINDOW:].count('x')} of the last {WINDOW} checks failed. {message}"
    if network_in_doubt:
        message += (
            " No other site answered meanwhile, so either the site or our own network may be the cause."
        )
    details = {
        "cause": failure.cause and failure.cause.value,
        "detail": failure.detail,
        "http_status": failure.http_status,
    } | ({"case": case} if case else {})
    return Problem(
        ProblemKey(failure.outcome.value), Finding(failure.outcome.value, severity, message, details=details)
    )


def unsteadiness(last: Failure | None, memory: RecentChecks) -> Problem | None:
    """`last` is the failure that a success has just ended, and `memory` has that success."""
    lone = len(re.findall(r"(?<!x)x\.", memory.results))
    if not last or last.in_a_row > 1 or last.cause == Cause.LOCAL or lone < _LONE_FAILURES:
        return None
    results = memory.results.rstrip(".")
    # The record begins and ends with a failure, so counting both ends would overstate the rate.
    one_in = max(2, round((len(results) - 1) / (results.count("x") - 1)))
    message = (
        f"About 1 in {one_in} requests for the file fails ({1 / one_in:.0%}), going by the last "
        f"{results.count('x')} failures. The latest: {last.detail}."
    )
    if not last.answered:
        message += " No answer came at all, so watcher's own network may be the cause."
    details = {"one_in": one_in, "detail": last.detail, "http_status": last.http_status}
    return Problem(ProblemKey(UNSTEADY), Finding(UNSTEADY, Severity.WARNING, message, details=details))


def _with(results: str, result: str) -> str:
    results = (results + result)[-_LONG_WINDOW:].lstrip(".")
    return "" if results.endswith("." * _FORGOTTEN_AFTER) else results


def _runs(memory: RecentChecks) -> int:
    return len(re.findall("x+", memory.results[-WINDOW:]))
