"""A step in the life of an alert, in words. Its event keeps them."""

from collections.abc import Iterator
from datetime import datetime
from typing import NamedTuple

from watcher.alerts import about_monitor
from watcher.alerts.reconcile import AlertStep
from watcher.judge import flapping
from watcher.judge.judge import Judgement
from watcher.judge.own_rules import STANCE
from watcher.judge.pages import UNCHECKED, Part
from watcher.model.alerts import OpenAlert
from watcher.model.comparison import Finding
from watcher.model.events import EventType
from watcher.model.kinds import FETCH_KINDS, KINDS, Source
from watcher.model.problems import Ending
from watcher.robots.harm import findings_of
from watcher.times import roughly
from watcher.wording import titles

_WHY_STRICT = {
    "awaited": "This is not the file that was approved for release. Until that one is live, "
    "any other change of meaning is a problem.",
    "site": "The site is strict, so any change of meaning is a problem until it is approved.",
}


class Words(NamedTuple):
    title: str
    gist: str = ""  # see `Event`
    notes: tuple[str, ...] = ()
    consequence: str | None = None
    what_is_left: str = ""  # the title of the alert after an update
    operator_notes: tuple[str, ...] = ()


def describe(step: AlertStep, judgement: Judgement, site: str, version: int | None, now: datetime) -> Words:
    """`site` is as titles spell it, and `version` is the one that it serves."""
    alert = step.alert
    title = _title(step, judgement, site, version)
    gist = title.removeprefix(site)
    if alert is None:
        consequence = titles.consequence(_leading(step)) if step.problems else None
        return Words(title, gist, tuple(_notes_on_news(step, judgement, site, now)), consequence)
    if step.type == EventType.REMINDER:
        stop = "To be reminded only weekly" if step.severity == "critical" else "To stop these reminders"
        how = () if alert.acknowledged else (f"{stop}: watcher ack {alert.id}",)
        return Words(title, gist, (), titles.consequence(step.findings), operator_notes=how)
    if step.type is None:
        return Words(title)
    excused = Ending.APPROVED in step.ended.values() or judgement.excuses.keys() & step.ended.keys()
    if not step.problems and not excused:
        title += f", after {_lasted(alert, now)}"
    left = titles.state(site, findings_of(step.problems), "still") if step.problems else ""
    return Words(title, gist, tuple(_notes_on_end(step, judgement)), what_is_left=left)


def _title(step: AlertStep, judgement: Judgement, site: str, version: int | None) -> str:
    analysis = judgement.analysis
    if step.alert is None:
        if analysis.file_is_back and not step.problems:
            # Its rules are all "new", but what matters is that they apply again.
            return f"{site} serves {'its earlier' if analysis.returns_to else 'a'} robots.txt again"
        standing = not analysis.findings and KINDS[_leading(step)[0].kind].source == Source.COMPARISON
        return titles.state(site, _leading(step), "" if standing else "now")
    left = findings_of(step.problems)
    if step.type is None:
        reworded = left and (step.ended or step.alert.holds([flapping.KIND, STANCE]))
        return titles.state(site, left) if reworded else step.alert.title
    if step.type == EventType.REMINDER:
        return titles.state(site, left, "still")
    if not left:
        return _ending(step, judgement, site, version)
    if excuse := next((judgement.excuses[key] for key in step.ended if key in judgement.excuses), None):
        return f"{titles.state(site, left, 'still')}; another problem ends because {excuse}"
    if {Ending.APPROVED, Ending.SETTLED}.isdisjoint(step.ended.values()):
        return f"{titles.state(site, left, 'still')}; part of it is mended"
    return f"{_ending(step, judgement, site, version)}, and {titles.state('it', left, 'still')}"


def _ending(step: AlertStep, judgement: Judgement, site: str, version: int | None) -> str:
    gone, endings, approval = step.gone, set(step.ended.values()), judgement.analysis.approval
    lasting = [each for each in gone if each.key.kind != flapping.KIND]
    if Ending.APPROVED in endings:
        faults = {each.finding.details.get("fault") for each in gone}
        if None not in faults and not all(each.key.kind in Part.PAGES.kinds for each in gone):
            what = "smaller size" if faults == {"shrunk"} else "new host"
            return f"{site}: the alert ends because the sitemap's {what} was approved"
        if approved := [each for each in lasting if step.ended.get(each.key) == Ending.APPROVED]:
            return f"{site}: it was approved that {titles.state('it', findings_of(approved))}"
        return f"{site}: version {approval.version if approval else version} of its robots.txt was approved"
    if Ending.SETTLED in endings:
        return f"{site} has settled on version {version} of its robots.txt"
    if excuse := next((judgement.excuses[each.key] for each in gone if each.key in judgement.excuses), None):
        return f"{site}: the alert ends because {excuse}"
    if Ending.EXCUSED in endings:
        return f"{site} is now as expected"
    return titles.recovery(site, findings_of(lasting or gone))


def _leading(step: AlertStep) -> list[Finding]:
    """Those of a new alert's findings that its title is about."""
    kinds = {each.finding.kind for each in step.problems}
    own = [each for each in step.findings if each.kind in kinds or not kinds]
    return [each for each in own if each.needs_person] or own or findings_of(step.problems)


def _lasted(alert: OpenAlert, now: datetime) -> str:
    lasted = roughly(now - alert.since)
    return f"at least {lasted}" if alert.from_start else lasted


def _notes_on_news(step: AlertStep, judgement: Judgement, site: str, now: datetime) -> Iterator[str]:
    analysis = judgement.analysis
    before = analysis.compared_with
    for number in sorted({each.details.get("good_version", 0) for each in step.findings} - {0, before}):
        yield f"This compares the file with version {number}, which was good."
    if any(each.key in analysis.lapsed for each in step.problems):
        yield "This was approved for a limited time, which is now over."
    if judgement.findings and step.problems and analysis.strict_because:
        yield _WHY_STRICT[analysis.strict_because]  # or what is routine at other times would have no reason
    yield from _notes_on_change(judgement)
    for ended in step.replaces:
        was = findings_of(ended.problems)
        is_over = titles.lead(was).kind in ("site_blocked", *FETCH_KINDS) and not analysis.approval
        # A smaller problem also ends by growing, or by vanishing under a larger one.
        if is_over and all(judgement.ended.get(each.key) for each in ended.problems):
            yield f"This ends alert {ended.id}, after {_lasted(ended, now)}: {titles.recovery(site, was)}."
        else:
            ago = roughly(now - ended.since)
            yield f"This takes the place of alert {ended.id}, which was raised {ago} ago."


def _notes_on_change(judgement: Judgement) -> Iterator[str]:
    analysis = judgement.analysis
    if any(each.kind == UNCHECKED for each in judgement.findings):
        yield (
            "To have its pages checked, let watcher through the firewall, or give it the site's headers in "
            "the settings."
        )
    if judgement.findings:
        if analysis.was_missing:
            yield "The site had no robots.txt before this."
        for each in analysis.mistakes:
            yield f"The change brought in a mistake on line {each.line}: {each.message} {each.fix}"


def _notes_on_end(step: AlertStep, judgement: Judgement) -> Iterator[str]:
    assert step.alert
    yield from _notes_on_change(judgement)
    if Ending.SETTLED in step.ended.values() and not any(each.is_of_file for each in judgement.problems):
        yield "The version that it serves now has no problem."
    if step.alert.holds([about_monitor.OFFLINE]):
        yield "Sites that still cannot be reached get alerts of their own."
    yield f"The alert was: {step.alert.title}."
