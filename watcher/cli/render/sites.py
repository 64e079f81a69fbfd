"""A site as `add` shows it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from watcher.cli.output import COLOURS, badge, rated_badge, say
from watcher.cli.render.formats import print_findings
from watcher.diff.wording import at_line, spoken
from watcher.judge.judge import is_shut
from watcher.model.checks import CheckResult
from watcher.model.fetched import Outcome
from watcher.model.options import Kind
from watcher.model.sites import OPTIONS, Site
from watcher.origins import short_name
from watcher.robots.access import Access
from watcher.robots.harm import findings_of
from watcher.text import legible, listing, plural
from watcher.times import format_duration

if TYPE_CHECKING:
    from watcher.app.site_listing import SiteStatus
    from watcher.app.sites import AddedSite
    from watcher.watchlist.variants import Variant


_ACCESS = {
    Access.OPEN: ("Open", "green"),
    Access.PARTLY_BLOCKED: ("Partly blocked", "cyan"),
    Access.BLOCKED: ("Blocked", "red"),
}
_MOST_RULES = 3
_MOST_REMARKS = 5
_MOST_DIFFERENCES = 3


def print_added(added: AddedSite) -> None:
    verbs = {"added": "Watching", "updated": "Updated", "resumed": "Resumed", "unchanged": "Already watching"}
    _print_site(added.status.site, added.status.every_seconds, verbs[added.change])
    if added.check:
        _print_verdict(added.status)
    if added.returned:
        say("  It was watched before, and has its earlier options again, but for those that you gave now.")
    site = added.status.site
    if strays := [name for name, tags in site.notify_owners if set(tags).isdisjoint(site.tags)]:
        say(
            (
                f"  Still notified, though named for a tag that the site has lost: {listing(strays, 6)}.",
                "yellow",
            )
        )
    for mute in added.status.mutes:
        whom = "its recipients hear" if added.status.muted else "that tag's recipients hear"
        through = f" through the tag {mute.tag}" if mute.tag else ""
        say((f"  It is muted{through}, so {whom} nothing for now. `watcher unmute` ends that.", "yellow"))
    if added.check:
        _print_status(added.status.site, added.check, added.status)
    if added.variants is not None:
        _print_variants(added.variants)
    say()


def _print_verdict(status: SiteStatus) -> None:
    site, (sentence, not_checked, _) = status.site, status.verdict
    say("  ", (f"{sentence}.", COLOURS.get(site.severity if site.condition else site.status)))
    if not_checked:
        say(f"  Not checked: {not_checked}.")


def _print_site(site: Site, every: int, verb: str) -> None:
    parts = [f"every {format_duration(every)}"]
    for option in OPTIONS.values():
        value, name = getattr(site, option.attribute), option.name.replace("_", " ").replace("url", "URL")
        if option.name != "every" and value != option.default:
            if option.kind is Kind.LINES:
                parts.append(plural(len(value), "rule"))
                continue
            if option.kind is Kind.SWITCH:
                name, value = "page checks", "on" if value else "off"
            shown = listing(value, 6) if option.kind.is_list else "" if option.kind is Kind.FLAG else value
            parts.append(legible(f"{name} {shown}".rstrip()))
    say((f"{verb} ", "green"), site.origin, f" ({'; '.join(parts)})")


def _print_status(site: Site, result: CheckResult, status: SiteStatus) -> None:
    version = status.version
    if is_shut(result.outcome, site.expect):
        say(f"  It refuses the request ({result.detail}), so it is closed, as expected.")
    elif result.outcome.failed:
        say(("  Its robots.txt cannot be fetched now: ", "yellow"), result.detail)
        say(
            "  It is watched all the same. "
            + ("The last rules stand." if version else "A second failure in a row alerts.")
        )
    elif version and version.outcome == Outcome.MISSING:
        say(f"  Version {version.number}: no robots.txt ({result.detail}), so no rules apply.")
    elif version:
        sitemaps = plural(status.sitemaps, "sitemap") if status.sitemaps else "no sitemap"
        say(f"  Version {version.number}: {plural(len(version.body), 'byte')}, {sitemaps}")
        _print_access(status)
    print_findings(result.findings, site=site.origin)
    for condition in status.conditions:
        say("  ", badge(condition.severity), f" alert {condition.id} is open: {condition.title}")
        for finding in () if result.findings else findings_of(condition.problems)[:3]:
            say(f"    {finding.message}")
    for remark in status.remarks[:_MOST_REMARKS]:
        say("  ", badge(remark.severity), f" line {remark.line}: {remark.message} {remark.fix}")
    if len(status.remarks) > _MOST_REMARKS:
        say(f"  More mistakes: watcher lint {short_name(site.origin)}@latest")


def _print_variants(variants: Sequence[Variant]) -> None:
    if not variants:
        say("  It has no variants: its host has no www form, and its port speaks one scheme.")
    for variant in variants:
        said = {
            "own_file": "has a file of its own, so it is watched too",
            "redirect": f"redirects to {legible(variant.detail)}, which is covered",
            "no_file": f"has no robots.txt ({variant.detail}), so it was not added",
            "failed": f"gave no file ({variant.detail}), so it was not added",
        }[variant.answer]
        agrees = f" It agrees with {variant.compared_with}." if variant.compared_with else ""
        say(f"  Variant {variant.origin} {said}.", "" if variant.findings else agrees)
        if variant.findings:
            say("    ", (f"It disagrees with {variant.compared_with}.", "yellow"), " Coming from there:")
            for finding in variant.findings[:_MOST_DIFFERENCES]:
                say("    ", rated_badge(finding), f" {finding.message}")
            say(f"    In full: watcher compare {variant.compared_with} {variant.origin}")


def _print_access(status: SiteStatus) -> None:
    reach = status.site.reach
    for access in dict.fromkeys(status.access.values()):  # that of the critical crawlers first
        if access != Access.BLOCKED and reach and (reach.pages or reach.home_origin):
            continue  # the verdict says more
        label, colour = _ACCESS[access]
        names = [name for name, has in status.access.items() if has == access]
        if len(names) == len(status.access):
            who = "Googlebot, Bingbot and all the rest"
        else:
            who = listing([spoken(name) for name in names], 7)
        say("  ", (f"{label}: ", colour), who)
        if access != Access.OPEN and (rules := status.blocking_rules(names[0], _MOST_RULES + 1)):
            alike = len({status.readings[name].positions for name in names}) == 1
            shown = [*map(at_line, rules[:_MOST_RULES]), *["and more"] * (len(rules) > _MOST_RULES)]
            say("    By " if alike else f"    For {spoken(names[0])}, by ", "; ".join(shown))
