"""How a site stands, in one sentence, and what that sentence does not rest on."""

from collections.abc import Iterable
from typing import NamedTuple

from watcher.model.comparison import Expect, Severity
from watcher.model.kinds import KINDS
from watcher.model.pages import BY_FILE, Look, Reach
from watcher.model.sites import Site, State
from watcher.origins import short_name
from watcher.robots.crawlers import catalogue
from watcher.text import listing, plural
from watcher.wording.audiences import services

_MOST_NAMED = 20
_CLOSED_BY = {BY_FILE: "its robots.txt", Look.NOINDEX: "noindex", Look.LOGIN: "a password"}
# By the kind of the worst problem. Any other leaves it true that the pages can be reached.
_HARMS = {
    "key_url_blocked": "{who} cannot reach a key page",
    "rule_broken": "Its robots.txt breaks one of its rules",
    "assets_blocked": "{who} cannot load scripts or styles that the pages need",
    "page_noindex": "Search engines are told not to list some or all of its pages",
    "canonical_elsewhere": "Search engines are told to list another host in place of its pages",
    "page_unreachable": "Some of its pages fail",
    "crawler_refused": "A crawler is treated worse than watcher is",
    "unreachable": "Its robots.txt cannot be fetched, so search engines may hold off",
    "access_refused": "Its robots.txt is refused to watcher",
    "address_refused": "It leads to an address that watcher may not fetch",
    "flapping": "It alternates between versions of its robots.txt",
    "analysis_incomplete": "Its rules could not be analysed in full",
}


class SiteVerdict(NamedTuple):
    sentence: str  # without its full stop; empty for a site that is not watched
    not_checked: str | None = None  # a clause
    is_thin: bool = False  # no page was seen

    @property
    def brief(self) -> str:
        """For a list."""
        return self.sentence + (" (pages not checked)" if self.is_thin else "")


def verdict(site: Site, *, has_page_checks: bool) -> SiteVerdict:
    reach = site.reach
    if site.state == State.REMOVED:
        return SiteVerdict("")
    if reach is None or site.needs_baseline:
        waiting = (
            "Its first check is not finished" if site.needs_baseline else "Its next check gives a verdict"
        )
        return SiteVerdict(_HARMS.get(site.condition or "", waiting).format(who="Search engines"))
    not_checked = _not_checked(site, reach, has_page_checks=has_page_checks)
    unseen = not has_page_checks or reach.home in (None, Look.UNKNOWN, Look.WITHHELD)
    return SiteVerdict(_sentence(site, reach), not_checked, bool(not_checked) and unseen)


def stances(sites: Iterable[Site]) -> list[str]:
    named: dict[bool, list[str]] = {False: [], True: []}
    for site in sites:
        if site.reach and site.reach.meets_stance is not None:
            named[site.reach.meets_stance].append(f"{short_name(site.origin)} ({site.reach.stance})")
    labels = {False: "Today the stance on AI is not met on", True: "Today the stance on AI is met on"}
    return [f"{labels[met]} {listing(names, _MOST_NAMED)}." for met, names in named.items() if names]


def _sentence(site: Site, reach: Reach) -> str:
    who = services([catalogue().find(name) for name in reach.crawlers]) or "Search engines"
    who, is_one = who[0].upper() + who[1:], len(reach.crawlers) == 1
    approved = ", which was approved" if site.expect == Expect.OPEN and not site.condition else ""
    if site.condition == "site_unblocked" and site.expect == Expect.CLOSED:
        return (
            f"Search engines can reach {'some of ' * bool(reach.closed_by)}the site, which should be closed"
        )
    if reach.closed_by and site.condition not in ("unreachable", "flapping"):
        note = ", as expected" if site.expect == Expect.CLOSED and not site.condition else approved
        means = (
            f"the robots.txt of {short_name(reach.home_origin)}"
            if reach.home_origin and reach.closed_by == BY_FILE
            else _CLOSED_BY[reach.closed_by]
        )
        return f"{who} {'is' if is_one else 'are'} kept out by {means}{note}"
    if harm := _HARMS.get(site.condition or ""):
        return harm.format(who=who)
    whole = (
        f"{plural(reach.pages, 'page')} of the sitemap"
        if not reach.sampled
        else f"{reach.pages:,} pages in a sample of the sitemap"
    )
    if not site.condition and (reach.failing or reach.home == Look.NOINDEX):
        return (
            "Some of its pages have just failed, and a second failure alerts"
            if reach.failing
            else f"Its home page says noindex{approved}"
        )
    if reach.blocked:
        return f"{who} cannot reach {reach.blocked:,} of the {whole}{approved}"
    if site.condition == "paths_blocked" or (
        site.condition == "site_blocked" and site.severity == Severity.CRITICAL
    ):
        return "Some crawlers cannot reach pages that they should"
    if reach.spared:
        good = (
            f"{who} can reach {reach.pages - reach.spared:,} of the {whole}, and the rest would not be "
            "listed anyway"
        )
    elif reach.pages:
        good = f"{who} can reach {'all' if reach.pages > 1 else 'the'} {whole}"
    else:
        good = f"Its robots.txt lets {who} in"
    if site.condition and site.condition != "stance_broken":
        label = KINDS[site.condition].label
        return (
            f"{good}, but it has a problem: {label if label[1].isupper() else label[0].lower() + label[1:]}"
        )
    if reach.stance:
        return (
            f"{good}, {'and it meets' if reach.meets_stance else 'but it does not meet'} its stance on AI "
            f"({reach.stance})"
        )
    return good


def _not_checked(site: Site, reach: Reach, *, has_page_checks: bool) -> str | None:
    if reach.closed_by == BY_FILE or (reach.closed_by and reach.home is None):
        return None
    if not has_page_checks:
        why = "it is someone else's site" if site.expect == Expect.ANY else "page checks are off"
        return f"its pages and sitemaps, since {why}"
    if reach.home == Look.WITHHELD:
        return "what its pages say and need, since its firewall refuses watcher"
    if reach.home in (None, Look.UNKNOWN):
        return "what its pages say and need, since watcher has not seen its home page"
    if not reach.pages:
        return "pages that the home page does not link to, since no sitemap lists them"
    return "a noindex or an error on a single inner page, since those are only sampled"
