"""What the parts of the application share: the scope, the way from names to sites, and a pass of checks."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, tzinfo
from functools import partial
from typing import TYPE_CHECKING, Any, Generic, NamedTuple, Self, TypeVar

from sqlalchemy import Connection

from watcher.alerts import about_monitor
from watcher.alerts.routing import scope_of
from watcher.errors import InputError, NotFoundError
from watcher.model.activity import Action, Activity
from watcher.model.alerts import Headline
from watcher.model.checks import CheckResult, PassRequest, PassResult
from watcher.model.comparison import Finding, Severity, worst
from watcher.model.events import Event, SummaryMessage
from watcher.model.options import parse_tags
from watcher.model.progress import Progress, no_progress
from watcher.model.sites import EVERYTHING, Scope, Site, State
from watcher.model.users import OPERATOR, User, UserRole
from watcher.monitor import policy
from watcher.origins import host_of, parse_site, short_name
from watcher.settings.values import Settings
from watcher.store import activity, alerts, overview, sites
from watcher.store.database import Database
from watcher.store.sites import SiteFilter
from watcher.text import nearest
from watcher.times import Clock, zone_of
from watcher.watchlist.sites import require_whole
from watcher.wording.readers import for_reader

if TYPE_CHECKING:
    from watcher.monitor.health import ChannelHealth

T = TypeVar("T")

_TAGS_COMPARED = 5000  # with a mistyped one


class Window(NamedTuple):
    """The part of a list that is asked for."""

    limit: int | None = None
    offset: int = 0
    clamp: bool = False  # past the end, give the last page: the list may have shrunk since a link was made

    def offset_in(self, total: int) -> int:
        if self.clamp and self.limit:
            return min(self.offset, max(0, total - 1) // self.limit * self.limit)
        return self.offset


WHOLE = Window()


@dataclass(frozen=True, slots=True)
class Items(Generic[T]):
    items: tuple[T, ...]
    total: int  # also those outside the window
    tags: tuple[str, ...] = ()  # that were asked for
    unknown_tags: tuple[str, ...] = ()  # those of them that no site has


@dataclass(frozen=True, slots=True)
class CheckSummary:
    """What a pass of checks did, and what it leaves open."""

    checked: tuple[CheckResult, ...] = ()  # by origin
    events: tuple[Event, ...] = ()
    sent: int = 0  # deliveries
    unconfirmed: tuple[tuple[str, tuple[Finding, ...]], ...] = ()  # by deep-checked origin, what failed once
    conditions: tuple[Headline, ...] = ()
    unsent: tuple["ChannelHealth", ...] = ()

    @property
    def severity(self) -> Severity:
        return max(
            [*(worst(each.findings) for each in self.checked), *(each.severity for each in self.conditions)],
            default=Severity.NONE,
        )

    @property
    def changed(self) -> int:
        return sum(each.new_version and not each.baseline for each in self.checked)

    @property
    def failed(self) -> int:
        return sum(each.outcome.failed for each in self.checked)


@dataclass(frozen=True)
class AppBase:
    database: Database
    get_settings: Callable[[], Settings]  # asked each time: they can be reloaded, and some work needs none
    clock: Clock
    scope: Scope = EVERYTHING
    trusted: bool = False  # the caller is the operator, whose addresses may be private ones
    run_pass: Callable[[Database, Settings, Clock, PassRequest, Progress], PassResult] | None = None
    user: User = OPERATOR

    def acting_as(self, user: User) -> Self:
        if user.tags is None:
            return replace(self, user=user, scope=EVERYTHING)
        return replace(self, user=user, scope=scope_of(user.tags, self.settings, [user]))

    @property
    def is_admin(self) -> bool:
        """Whether the monitor as a whole is the caller's business."""
        return self.scope.is_everything and self.user.may(UserRole.ADMIN)

    @property
    def zone(self) -> tzinfo:
        """In which the caller reads times."""
        try:
            return zone_of(self.user.timezone or self.settings.watch.timezone)
        except InputError:  # the archive stays readable while the settings have a mistake
            return UTC

    @property
    def settings(self) -> Settings:
        return self.get_settings()

    def in_force(self, connection: Connection) -> Settings:
        """The settings under the monitor's policy, by which alerts are raised and routed."""
        return policy.in_force(connection, self.settings, self.clock())

    def resolve(
        self,
        connection: Connection,
        names: Iterable[str] = (),
        tags: Sequence[str] = (),
        *,
        removed: bool = False,
        any_tag: bool = False,
    ) -> SiteFilter:
        """What names and tags mean within the scope. Whatever lies outside it does not exist.

        `removed` accepts sites of which only the history is kept. `any_tag` accepts a tag that no site has,
        which is otherwise an error, as it would pass for a set of sites with nothing wrong.
        """
        origins, wanted = list(dict.fromkeys(map(parse_site, names))), parse_tags(tags)
        known = sites.by_origin(connection, origins)
        for origin in origins:
            site = known.get(origin)
            if not site or not self.scope.has_site(site) or (site.state == State.REMOVED and not removed):
                raise self._not_watched(connection, origin, removed)
        if tags and not wanted and not any_tag:
            raise InputError("the tag is empty", hint="empty_tag")
        for tag in () if any_tag else self.unknown_tags(connection, wanted):
            if guess := nearest(tag, overview.first_tags(connection, self.scope, _TAGS_COMPARED)):
                raise NotFoundError(f"no site has the tag {tag!r}; did you mean {guess}?")
            raise NotFoundError(f"no site has the tag {tag!r}", hint="tag")
        return SiteFilter(
            self.scope, tuple(self.scope.narrowed(known[each]) for each in origins), wanted, removed
        )

    def unknown_tags(self, connection: Connection, tags: Iterable[str]) -> tuple[str, ...]:
        return tuple(
            tag for tag in tags if not (self.scope.has_tag(tag) and overview.has_tag(connection, tag))
        )

    def one_site(self, connection: Connection, name: str) -> Site:
        """Also one of which only the history is kept."""
        return self.resolve(connection, [name], removed=True).named[0]

    def chosen(
        self, connection: Connection, names: Sequence[str], tags: Sequence[str], *, removed: bool = False
    ) -> list[Site]:
        """The sites that are named, and those with one of the tags."""
        if not names and not tags:
            raise InputError("no site is named", hint="no_site")
        which = self.resolve(connection, names, tags, removed=removed)
        tagged = sites.listed(connection, replace(which, named=())) if tags else ()
        return list({site.id: site for site in (*which.named, *tagged)}.values())

    def require_everything(self) -> None:
        """For what concerns the monitor or the database as a whole, and would tell of other sites."""
        if not self.is_admin:
            raise NotFoundError("this is only for admins")

    def require_whole(self, connection: Connection, site_ids: Iterable[int], deed: str) -> None:
        """For what holds for everyone who shares a site."""
        for site in () if self.scope.is_everything else sites.by_id(connection, site_ids).values():
            require_whole(self.scope, site, deed)

    def shared(self, connection: Connection, site_ids: Iterable[int]) -> set[int]:
        """Those of the sites that also have a tag outside the scope."""
        stored = () if self.scope.is_everything else sites.by_id(connection, site_ids).values()
        return {site.id for site in stored if self.scope.shares(site)}

    def record(self, connection: Connection, action: Action, facts: Iterable[Mapping[str, Any]]) -> None:
        """That the caller did this now, once for each set of facts."""
        now = self.clock()
        activity.add(connection, (Activity.of(self.user, now, action, **each) for each in facts))

    def linked(self, event: Event) -> Event:
        """With the address of its page, as a channel gets it."""
        return for_reader(event, self.scope, self.settings.web.base_url)

    def check(self, selection: PassRequest, progress: Progress = no_progress) -> CheckSummary:
        """Also sends every alert that waits, so that no daemon is needed."""
        from watcher.monitor.health import all_channels  # which reading does without
        from watcher.monitor.once import run_pass

        settings, everything = self.settings, self.scope.is_everything
        which = SiteFilter(self.scope, tags=selection.tags)
        if selection.site_ids is None and not selection.tags and self.scope.tags is not None:
            selection = replace(selection, tags=self.scope.tags, site_ids=None if self.scope.tags else ())
        selection = replace(selection, own_deliveries=not (self.trusted or selection.retries))
        run = self.run_pass or partial(run_pass, summarise=_summary_message)
        done = run(self.database, settings, self.clock, selection, progress)
        with self.database.reading() as connection:
            # Also of sites that were not due: a gate must not pass because their turn had not come.
            conditions = alerts.headlines(
                connection,
                replace(which, problems=True) if selection.site_ids is None else selection.site_ids,
            )
            events, channels = done.events, []
            if everything:
                offline = about_monitor.find(alerts.own_conditions(connection), about_monitor.OFFLINE)
                conditions[:0] = [Headline(offline.id, offline.severity, offline.title)] if offline else []
                in_force = self.in_force(connection)
                channels = [
                    _explained(each, in_force) for each in all_channels(connection, in_force, self.clock())
                ]
            else:  # a pass also reminds of other sites' alerts
                about = sites.by_origin(connection, {each.site for each in events if each.site})
                events = [
                    each for each in events if each.site in about and self.scope.has_site(about[each.site])
                ]
                others = sites.by_id(connection, done.checked)  # and checks others, to test the network
                done.checked = {
                    id_: done.checked[id_] for id_, site in others.items() if self.scope.has_site(site)
                }
        return CheckSummary(
            tuple(sorted(done.checked.values(), key=lambda each: each.site)),
            tuple(map(self.linked, events)),
            done.sent if everything else 0,
            tuple((site, tuple(findings)) for site, findings in sorted(done.deep.items())),
            tuple(conditions),
            tuple(each for each in channels if each.waiting or each.refused),
        )

    def _not_watched(self, connection: Connection, origin: str, removed: bool) -> NotFoundError:
        host, name = host_of(origin).removeprefix("www."), short_name(origin)
        alike = sites.listed(connection, SiteFilter(self.scope, text=host, removed=removed), limit=50)
        near = [site for site in alike if host_of(site.origin).removeprefix("www.") == host]
        if not near:
            return NotFoundError(f"{name} is not watched", hint="add", name=name)
        meant = min(near, key=lambda site: site.state == State.REMOVED)
        unwatched = ", of which only the history is kept" * (meant.state == State.REMOVED)
        return NotFoundError(f"{name} is not watched; did you mean {short_name(meant.origin)}{unwatched}?")


def _summary_message(*what: Any) -> SummaryMessage | None:
    from watcher.app.summary_messages import summary_message  # seldom due, and slow to load

    return summary_message(*what)


def _explained(health: "ChannelHealth", settings: Settings) -> "ChannelHealth":
    channel = settings.channel(health.name)
    return replace(health, error=channel.unusable) if channel and channel.unusable else health


class Part:
    """Each public method takes what users type, owns its transaction and returns frozen values."""

    def __init__(self, app: AppBase) -> None:
        self._app, self._database = app, app.database
