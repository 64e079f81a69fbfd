"""How the sites stand: the list of them, and the status of one."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime

from sqlalchemy import Connection

from watcher.alerts.routing import told_of_critical
from watcher.app.base import WHOLE, Items, Part, Window
from watcher.errors import InputError
from watcher.lint.remark import Remark
from watcher.model.alerts import Mute, OpenAlert
from watcher.model.fetched import Outcome
from watcher.model.history import Version
from watcher.model.options import parse_tags
from watcher.model.pages import Look
from watcher.model.policy import Stance
from watcher.model.sites import Site, State, has_page_checks
from watcher.monitor.hearing import broken_channels, silent
from watcher.origins import parse_site, short_name
from watcher.robots.access import Access, Reading, resolve
from watcher.robots.crawlers import catalogue
from watcher.robots.parser import parse
from watcher.robots.rules import Rule
from watcher.robots.shapes import Budget, OutOfBudgetError
from watcher.store import alerts, history, mutes, overview, past, sites
from watcher.wording.verdict import SiteVerdict, stances, verdict

_STEPS = 200_000
_TAGS_OFFERED = 200


@dataclass(frozen=True, slots=True)
class Audience:
    """Who would hear of a critical alert about a site."""

    named: tuple[str, ...] = ()  # the channels and addresses of which the caller may know
    is_nobody: bool = False  # never said of a site that is not watched
    failing: tuple[str, ...] = ()  # those that would be named if they worked


@dataclass(frozen=True, slots=True)
class ListedSite:
    site: Site
    every_seconds: int  # its own, or else that of the settings
    muted: bool
    open_since: datetime | None  # of its oldest open condition
    history_ends: datetime | None  # only for a site that was imported and never watched
    audience: Audience
    deep: bool  # whether its pages are checked

    @property
    def verdict(self) -> SiteVerdict:
        return verdict(self.site, has_page_checks=self.deep)


@dataclass(frozen=True, slots=True)
class SiteStatus(ListedSite):
    """What each crawler may do on a site now, and what is wrong."""

    version: Version | None
    access: dict[str, Access]  # by crawler, the critical ones first
    readings: dict[str, Reading]  # by crawler
    sitemaps: int
    remarks: tuple[Remark, ...]  # the serious ones
    conditions: tuple[OpenAlert, ...]
    acknowledged: frozenset[int]  # of the conditions
    mutes: tuple[Mute, ...]
    shared: bool  # with someone whom the caller does not speak for

    def blocking_rules(self, crawler: str, most: int) -> list[Rule]:
        """The first Disallow rules that really keep it from something."""
        reading = self.readings[crawler]
        if reading.site_rule:
            return [reading.site_rule]
        found: dict[int, Rule] = {}
        with suppress(OutOfBudgetError):
            for rule, _ in reading.exceptions(False, Budget(_STEPS)):
                found[rule.line] = rule
                if len(found) == most:
                    break
        return [found[line] for line in sorted(found)]


class SiteListing(Part):
    def listed(
        self,
        tags: Sequence[str] = (),
        *,
        problems: bool = False,
        text: str = "",
        removed: bool = False,
        imported: bool = False,
        stopped: bool = False,
        any_tag: bool = False,
        window: Window = WHOLE,
    ) -> Items[ListedSite]:
        """By name, or with `problems` worst first. There a mistyped tag is always an error."""
        with self._database.reading() as connection:
            which = self._app.resolve(connection, (), tags, removed=removed, any_tag=any_tag and not problems)
            which = replace(
                which, problems=problems, text=search_text(text), imported=imported, stopped=stopped
            )
            which = sites.tuned(connection, which)
            # Counting what is left after the removed sites is quicker than counting row by row.
            if problems or which.text or removed or stopped:
                total = sites.count(connection, which)
            else:
                counts = overview.site_counts(connection, which)
                total = counts.sites + counts.imported * imported
            found = list(sites.listed(connection, which, limit=window.limit, offset=window.offset_in(total)))
            active = mutes.active(connection, self._app.scope, self._app.clock())
            muted = silent(connection, found, active, self._app.in_force(connection)) if active else ()
            since = alerts.open_since(connection, (site.id for site in found if site.condition))
            unknown = self._app.unknown_tags(connection, which.tags)
            ends = past.history_ends(connection, found)
            audiences, deep = self._audiences(connection, found), self._app.in_force(connection).watch.deep
        every = self._app.settings.watch.every
        items = tuple(
            ListedSite(
                site,
                site.every_seconds or every,
                site in muted,
                since.get(site.id),
                ends.get(site.id),
                audiences[site.id],
                has_page_checks(site.deep, site.expect, deep),
            )
            for site in found
        )
        return Items(items, total, which.tags, unknown)

    def stances(self, names: Sequence[str] = (), tags: Sequence[str] = ()) -> list[str]:
        """Sentences on which of the watched sites meet their stance on AI. None where no site has one."""
        with self._database.reading() as connection:
            which = self._app.resolve(connection, names, tags, removed=True, any_tag=True)
            by_default = self._app.in_force(connection).policy.ai != Stance.NONE
            return stances(sites.listed(connection, replace(which, removed=False, own_stance=not by_default)))

    def tags(self, most: int = _TAGS_OFFERED) -> tuple[str, ...]:
        """The first of those in use, for a filter to offer."""
        with self._database.reading() as connection:
            return tuple(overview.first_tags(connection, self._app.scope, most))

    def has_tags(self, tags: Sequence[str]) -> bool:
        """Whether each is still the tag of some site."""
        with self._database.reading() as connection:
            return not self._app.unknown_tags(connection, parse_tags(tags))

    def names(self, beginning: str) -> tuple[str, ...]:
        """Those that begin so, also of sites of which only the history is kept."""
        with self._database.reading() as connection:
            which = replace(self._app.resolve(connection, removed=True), text=beginning)
            origins = [origin for _, origin in sites.origins(connection, which)]
        names = origins if beginning.startswith("https:") else map(short_name, origins)
        return tuple(name for name in names if name.startswith(beginning))

    def count(self, tags: Sequence[str] = (), *, removed: bool = False) -> int:
        with self._database.reading() as connection:
            return sites.count(connection, self._app.resolve(connection, (), tags, removed=removed))

    def status(self, name: str) -> SiteStatus:
        settings = self._app.settings
        with self._database.reading() as connection:
            site = self._app.one_site(connection, name)
            version = history.latest(connection, site.id)
            conditions = alerts.conditions_of(connection, [site.id])[site.id]
            acknowledged = overview.acknowledged(connection, [each.id for each in conditions])
            active = mutes.active(connection, self._app.scope, self._app.clock())
            audience = self._audiences(connection, [site])[site.id]
            ends = past.history_ends(connection, [site])
            muted = bool(active and silent(connection, [site], active, self._app.in_force(connection)))
            shared = bool(self._app.shared(connection, [site.id]))
            deep = has_page_checks(site.deep, site.expect, self._app.in_force(connection).watch.deep)
        robots = parse(version.body if version else b"")
        by_groups: dict[tuple[int, ...], Access] = {}  # most crawlers share the rules of `*`
        access, readings = {}, {}
        crawlers = catalogue(settings.policy).with_star if version else []
        for crawler in sorted(crawlers, key=lambda each: not each.critical):
            reading = resolve(robots, crawler)
            # A token for a use, such as __usage_ai-training, says nothing unless the file names it.
            if not crawler.ignores_robots and (reading.by_name or not crawler.name.startswith("__")):
                readings[crawler.name] = reading
                access[crawler.name] = by_groups[reading.positions] = (
                    by_groups.get(reading.positions) or reading.access
                )
        from watcher.lint.linter import lint  # which `check` does without

        remarks = (
            lint(version.body, policy=settings.policy, site=site.origin)
            if version and version.outcome == Outcome.OK
            else ()
        )
        knows_assets = site.reach and site.reach.home == Look.INDEXABLE  # better than lint can guess
        covering = tuple(each for each in active if each.covers(site))
        return SiteStatus(
            site,
            site.every_seconds or settings.watch.every,
            muted,
            min((each.since for each in conditions), default=None),
            ends.get(site.id),
            audience,
            deep,
            version,
            access,
            readings,
            len(robots.sitemaps),
            tuple(
                each
                for each in remarks
                if each.serious and not (each.kind == "assets_blocked" and knows_assets)
            ),
            tuple(conditions),
            frozenset(acknowledged),
            covering,
            shared,
        )

    def _audiences(self, connection: Connection, shown: Sequence[Site]) -> dict[int, Audience]:
        scope, settings = self._app.scope, self._app.in_force(connection)
        # Alerts are also routed by the tags and recipients that the caller cannot see.
        stored = (
            shown if scope.is_everything else sites.by_id(connection, [each.id for each in shown]).values()
        )

        broken = broken_channels(connection)
        known: dict[object, Audience] = {}  # many sites are routed alike

        def audience(site: Site) -> Audience:
            if (routed_by := (site.tags, site.notify, site.notify_owners)) not in known:
                told = told_of_critical(site, settings, broken)
                own = [
                    each for each in told_of_critical(site, settings, ()) if scope.has_recipient(each, site)
                ]
                known[routed_by] = Audience(
                    tuple(each for each in own if each in told),
                    not told,
                    tuple(each for each in own if each not in told),
                )
            return known[routed_by]

        return {site.id: Audience() if site.state == State.REMOVED else audience(site) for site in stored}


def search_text(typed: str) -> str:
    """A pasted page address, or a name that is not ASCII, finds its site too."""
    text = typed.strip()[:300]
    if "/" in text or not text.isascii():
        with suppress(InputError):
            return parse_site(text).partition("://")[2]
    return text
