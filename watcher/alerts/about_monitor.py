"""Alerts about the monitor itself: its network, and its channels."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from watcher.model.alerts import OpenAlert
from watcher.model.comparison import Finding, Severity
from watcher.model.events import Event
from watcher.model.problems import Problem, ProblemKey
from watcher.origins import domain_of, host_of, short_name
from watcher.text import listing

OFFLINE = "monitor_offline"
CHANNEL_BROKEN = "channel_broken"


def owner_of(origin: str) -> str:
    """Sites of one owner may well fail together, and so say nothing about our network."""
    return domain_of(host_of(origin))


def find(conditions: Iterable[OpenAlert], kind: str) -> OpenAlert | None:
    return next((each for each in conditions if each.holds([kind])), None)


def offline(sites: Sequence[str]) -> Problem:
    return Problem(ProblemKey(OFFLINE), narrowed(Finding(OFFLINE, Severity.CRITICAL, ""), sorted(sites)))


def narrowed(finding: Finding, sites: Sequence[str]) -> Finding:
    """The offline finding, naming only these sites."""
    names = listing([short_name(site) for site in sites], limit=10)
    message = (
        f"No connection could be made to {names}, and no other site answered meanwhile. "
        "The monitor's own network seems to be down, so changes go unseen."
    )
    return replace(finding, message=message, details={"sites": list(sites)})


def listed_sites(event: Event) -> list[str]:
    return [site for finding in event.findings for site in finding.details.get("sites", ())]


def channel_broken(name: str, error: str) -> Problem:
    message = (
        f"Alerts do not reach the channel {name}: {error.rstrip('.')}. None is lost. "
        f"Once it is mended, `watcher channels retry {name}` sends them."
    )
    finding = Finding(CHANNEL_BROKEN, Severity.WARNING, message, details={"channel": name})
    return Problem(ProblemKey(CHANNEL_BROKEN, subject=name), finding)


def broken_channel(event: Event) -> str | None:
    return next((each.details["channel"] for each in event.findings if each.kind == CHANNEL_BROKEN), None)
