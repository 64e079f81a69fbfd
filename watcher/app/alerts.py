"""Alerts: looking them up, acknowledging them, approving what caused them, and muting their sites."""

from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import timedelta
from typing import TYPE_CHECKING

from sqlalchemy import Connection

from watcher.app.base import WHOLE, Items, Part, Window
from watcher.app.fix import SiteFix, site_fix
from watcher.app.history import find_version
from watcher.archive.refs import parse_period
from watcher.errors import InputError, NotFoundError
from watcher.judge.judge import can_be_approved
from watcher.judge.live import AnalysisInput, problems_and_fix
from watcher.model.activity import Action
from watcher.model.alerts import AlertCourse, ApprovalResult, DeliveryState, EventRecord, Mute, Muted, Routing
from watcher.model.checks import PassRequest
from watcher.model.comparison import Severity
from watcher.model.events import Event, EventType
from watcher.model.fix import Fix
from watcher.model.kinds import FETCH_KINDS
from watcher.model.notes import Author, Note
from watcher.model.options import parse_note, parse_tags
from watcher.model.problems import Problem
from watcher.model.sites import Scope, Site
from watcher.monitor import redirects
from watcher.origins import parse_site, short_name
from watcher.store import alerts, events, history, mutes, schedule, sites
from watcher.store.events import EventFilter
from watcher.store.sites import SiteFilter
from watcher.times import parse_duration

if TYPE_CHECKING:
    from watcher.monitor.approval import ApprovalRequest

_LARGEST_ID = 2**63 - 1
_FIX_SECONDS = 20  # of processor time


@dataclass(frozen=True, slots=True)
class AlertDetail:
    events: Items[EventRecord]  # newest first
    news: EventRecord  # an open alert is told by its latest news, and one that is over by how it began
    raised: Event
    resolved: Event | None
    course: AlertCourse
    site: Site | None
    mutes: tuple[Mute, ...]  # that cover its site
    approvable: bool
    fix: Fix | None  # as it stands now, while the alert holds problems of the file


@dataclass(frozen=True, slots=True)
class Acknowledgement:
    id: int
    title: str
    note: str | None


@dataclass(frozen=True, slots=True)
class Unmuted:
    ended: tuple[Mute, ...]
    still: tuple[tuple[Site, Mute], ...]  # named sites that stay muted through a tag


class Alerts(Part):
    def events(
        self,
        site: str | None = None,
        tags: Sequence[str] = (),
        *,
        only_open: bool = False,
        any_tag: bool = False,
        since: str | None = None,
        window: Window = WHOLE,
    ) -> Items[EventRecord]:
        """Newest first. `only_open` gives each open alert's latest news, and refuses a mistyped tag."""
        start = None if since is None else parse_period(since, self._app.clock(), self._app.zone)[0]
        with self._database.reading() as connection:
            which = self._app.resolve(
                connection, [site] if site else [], tags, removed=True, any_tag=any_tag and not only_open
            )
            found = self._events(connection, EventFilter(which, only_open, since=start), window)
            return replace(
                found, tags=which.tags, unknown_tags=self._app.unknown_tags(connection, which.tags)
            )

    def outages(self, site: str | None = None, tags: Sequence[str] = (), *, most: int) -> tuple[Event, ...]:
        """How the latest confirmed ones began and ended."""
        with self._database.reading() as connection:
            which = self._app.resolve(connection, [site] if site else [], tags, removed=True)
            return tuple(events.of_kinds(connection, which, FETCH_KINDS, most))

    def count_open(self) -> dict[Severity, int]:
        with self._database.reading() as connection:
            return alerts.count_open(connection, self._app.resolve(connection))

    def detail(self, alert_id: int, window: Window = WHOLE) -> AlertDetail:
        with self._database.reading() as connection:
            which = self._require(connection, alert_id)
            found = self._events(connection, which, window)
            (first,) = self._events(connection, which, Window(1, found.total - 1)).items
            (last,) = self._events(connection, which, Window(1)).items
            (news,) = self._events(connection, replace(which, open=True), WHOLE).items or [first]
            site = self._app.one_site(connection, news.event.site) if news.event.site else None
            active = mutes.active(connection, self._app.scope, self._app.clock())
            own = _problems(connection, site, alert_id) if site else ()
            course = alerts.course(connection, self._app.scope, alert_id)
            fix = (
                alerts.fixes(connection, [site.id]).get(site.id)
                if site and any(each.is_of_file for each in own)
                else None
            )
        resolved = last.event if last.event.type == EventType.RESOLVED else None
        return AlertDetail(
            found,
            news,
            first.event,
            resolved,
            course,
            site,
            tuple(each for each in active if site and each.covers(site)),
            any(map(can_be_approved, own)),
            fix,
        )

    def fix(self, name: str, *, keep_ai_blocks: bool = False) -> SiteFix:
        """For the file as it was last fetched."""
        from watcher.monitor.review import analysis_input

        with self._database.reading() as connection:
            (site,) = self._app.chosen(connection, [name], ())
            open_ = alerts.conditions_of(connection, [site.id])[site.id]
            given, stands = None, schedule.as_it_stands(connection, site.id)
            if stands and stands.version and not stands.needs_baseline:
                given = analysis_input(connection, stands, self._app.in_force(connection), self._app.clock())
        others = [each for one in open_ for each in one.problems if not each.is_of_file]
        if given and (live := given.fetched or given.stored):
            found = problems_and_fix(given, live, _FIX_SECONDS, keep_ai_blocks=keep_ai_blocks)
            return site_fix(site, live, *found, others)
        if given or not others:
            name = short_name(site.origin)
            raise InputError(f"no sound copy of the file of {name} is stored yet", hint="check", name=name)
        return site_fix(site, None, (), None, others)

    def next_check(self, name: str) -> AnalysisInput | None:
        """What the site's next file will be judged with. None unless it is watched."""
        from watcher.monitor.review import analysis_input

        with self._database.reading() as connection:
            site = sites.by_origin(connection, [parse_site(name)]).get(parse_site(name))
            stands = (
                schedule.as_it_stands(connection, site.id)
                if site and self._app.scope.has_site(site)
                else None
            )
            return (
                analysis_input(connection, stands, self._app.in_force(connection), self._app.clock())
                if stands
                else None
            )

    def acknowledge(self, alert_ids: Sequence[int], note: str | None = None) -> tuple[Acknowledgement, ...]:
        """A warning stops reminding, and a critical alert does so weekly. Its other readers are told."""
        from watcher.monitor.record import tell_of_acknowledgement

        note, now, is_news = parse_note(note), self._app.clock(), False
        with self._database.writing() as connection:
            signed, done = Note(note, Author.of(self._app.user)) if note else None, []
            for alert_id in alert_ids:
                self._require(connection, alert_id)
                site_id = alerts.site_of(connection, alert_id)
                self._app.require_whole(connection, filter(None, [site_id]), "acknowledge its alerts")
                facts = {"site_id": site_id, "alert_id": alert_id, "note": note}
                self._app.record(connection, Action.ACKNOWLEDGED, [facts])
                if alert := alerts.if_open(connection, alert_id):
                    is_news |= tell_of_acknowledgement(connection, alert, self._app.user, note, now)
                title, kept = alerts.acknowledge(connection, alert_id, now, signed)
                readable = kept.text if kept and kept.author.is_known_in(self._app.scope) else None
                done.append(Acknowledgement(alert_id, title, readable))
        if is_news:
            self._app.check(PassRequest([]))
        return tuple(done)

    def approve(
        self,
        versions: Sequence[tuple[str, str]],
        tags: Sequence[str] = (),
        *,
        note: str | None = None,
        file: bytes | None = None,
        alert_id: int | None = None,
        duration: str | None = None,
        dry_run: bool = False,
    ) -> tuple[ApprovalResult, ...]:
        """Each version is a site and a REF. Tagged sites get their latest approved, but for what is critical.

        `file` is approved instead, ahead of its release, and `alert_id` takes only that alert's problems.
        The ends of alerts are sent at once. Sites that redirect to an approved file follow it, and come last.
        """
        from watcher.monitor.approval import (  # it loads the HTTP client
            ApprovalRequest,
            approve,
            nothing_to_approve,
        )

        note, settings, now = parse_note(note), self._app.settings, self._app.clock()
        refs = {parse_site(name): ref for name, ref in versions}
        if len({(parse_site(name), ref) for name, ref in versions}) > len(refs):
            raise InputError("two versions of one site are named; approve one of them")
        if file is not None and set(refs.values()) - {"latest"}:
            raise InputError("both a version and a file are given; approve one of them")
        if alert_id is not None and (file is not None or tags or list(refs.values()) != ["latest"]):
            raise InputError("an alert is approved on one site, without a version, a file or a tag")
        asked = ApprovalRequest(note, None, file, alert_id, parse_duration(duration) if duration else None)
        requests: dict[int, ApprovalRequest] = {}
        with self._database.reading() as connection:  # one mistake refuses them all
            chosen = self._app.chosen(connection, list(refs), tags)
            self._app.require_whole(connection, (site.id for site in chosen), "approve its file")
            if alert_id is not None:
                self._require(connection, alert_id, chosen[0].origin)
            for site in chosen:
                request = asked._replace(spares_critical=site.origin not in refs)
                if file is not None:
                    requests[site.id] = request
                elif _live_version(connection, site):
                    found = find_version(
                        connection, site, refs.get(site.origin, "latest"), now, self._app.zone
                    )
                    requests[site.id] = request._replace(number=found.version.number)
                elif site.origin in refs:
                    raise nothing_to_approve(site.origin)
            requests |= self._for_followers(connection, chosen, requests)
        results = tuple(
            approve(self._database, settings, site_id, request, now, by=self._app.user, dry_run=dry_run)
            for site_id, request in requests.items()
        )
        if dry_run:
            return results
        self._app.check(PassRequest([]))
        return results

    def _for_followers(
        self, connection: Connection, chosen: Sequence[Site], requests: Mapping[int, "ApprovalRequest"]
    ) -> dict[int, "ApprovalRequest"]:
        scope, found = self._app.scope, {}
        for follower, target in redirects.judged_alike(connection, chosen):
            request = requests.get(target.id)
            if (
                not request
                or follower.id in requests
                or not scope.has_site(follower)
                or scope.shares(follower)
            ):
                continue
            number = request.number and redirects.live_copy(
                connection, follower.id, target.id, request.number
            )
            twin = None
            if request.alert_id:
                keys = {each.key for each in _problems(connection, target, request.alert_id)}
                own = alerts.conditions_of(connection, [follower.id])[follower.id]
                twin = next((one.id for one in own if {each.key for each in one.problems} == keys), None)
            if (number or request.file is not None) and bool(twin) == bool(request.alert_id):
                found[follower.id] = request._replace(number=number, alert_id=twin)
        return found

    def mutes(self, site: str | None = None, tags: Sequence[str] = ()) -> tuple[Mute, ...]:
        """With a site or tags, those that cover any such site."""
        with self._database.reading() as connection:
            which = self._app.resolve(connection, [site] if site else [], tags, removed=True, any_tag=True)
            active = mutes.active(connection, self._app.scope, self._app.clock())
            if not (active and (which.named or which.tags)):
                return tuple(active)
            chosen = list(sites.listed(connection, replace(which, removed=False)))
        ids, their_tags = {each.id for each in chosen}, {tag for each in chosen for tag in each.tags}
        return tuple(each for each in active if each.site_id in ids or each.tag in their_tags)

    def mute(
        self, names: Sequence[str], tags: Sequence[str], duration: str, *, keep_longer: bool = False
    ) -> tuple[Mute, ...]:
        """Each replaces the mute of its site or tag, unless that lasts longer and is to be kept."""
        now = self._app.clock()
        until = now + timedelta(seconds=parse_duration(duration))
        if not names and not tags:
            raise InputError("no site is named", hint="no_site")
        with self._database.writing() as connection:
            which = self._app.resolve(connection, names, tags)
            self._app.require_whole(connection, (site.id for site in which.named), "mute it for everyone")
            kept = mutes.active(connection, self._app.scope, until) if keep_longer else []
            ids = [site.id for site in which.named if all(each.site_id != site.id for each in kept)]
            unmuted_tags = [tag for tag in which.tags if all(each.tag != tag for each in kept)]
            if ids or unmuted_tags:
                mutes.put(connection, ids, unmuted_tags, now, until)
            made = _of(mutes.active(connection, self._app.scope, now), which)
            self._app.record(connection, Action.MUTED, (_facts(each) for each in made if each.until == until))
            return made

    def partly_muted(self, tags: Sequence[str]) -> tuple[Site, ...]:
        """The sites with these tags of which others still hear, since they have a tag that is not muted."""
        with self._database.reading() as connection:
            muted = Muted(mutes.active(connection, self._app.scope, self._app.clock()))
            tagged = sites.listed(connection, self._app.resolve(connection, (), tags))
            return tuple(site for site in tagged if not muted.wholly(site))

    def unmute(self, names: Sequence[str] = (), tags: Sequence[str] = ()) -> Unmuted:
        """With neither names nor tags, ends all mutes. What is still open is sent."""
        if tags and not parse_tags(tags):
            raise InputError("the tag is empty", hint="empty_tag")
        self._app.get_settings()  # a mistake in them should come out before anything is changed
        now = self._app.clock()
        with self._database.writing() as connection:
            # A mute may outlast the last site with its tag.
            which = self._app.resolve(connection, names, tags, removed=True, any_tag=True)
            active = tuple(mutes.active(connection, self._app.scope, now))
            ended = _of(active, which) if names or tags else active
            self._app.require_whole(connection, filter(None, (each.site_id for each in ended)), "unmute it")
            mutes.end(connection, [each.id for each in ended], now)
            self._app.record(connection, Action.UNMUTED, (_facts(each._replace(until=now)) for each in ended))
        if ended:
            self._app.check(PassRequest([]))
        left = [each for each in active if each.tag and each not in ended]
        return Unmuted(
            ended, tuple((site, each) for site in which.named for each in left if each.covers(site))
        )

    def _require(self, connection: Connection, alert_id: int, site: str | None = None) -> EventFilter:
        which = EventFilter(self._app.resolve(connection, [site] if site else []), alert_id=alert_id)
        if 0 < alert_id <= _LARGEST_ID and events.count(connection, which):
            return which
        raise NotFoundError(
            f"there is no alert {alert_id}" + (f" about {short_name(site)}" if site else ""), hint="alert"
        )

    def _events(self, connection: Connection, which: EventFilter, window: Window) -> Items[EventRecord]:
        total = events.count(connection, which)
        found = events.logged(connection, which, last=window.limit, offset=window.offset_in(total))
        if not (scope := self._app.scope).is_everything:
            stored = sites.by_origin(connection, {each.event.site or "" for each in found})
            muted = mutes.covered(
                map(scope.narrowed, stored.values()), mutes.active(connection, scope, self._app.clock())
            )
            following = _following_within(connection, scope, [site.id for site in stored.values()])
            found = [
                _narrowed(each, scope, stored[each.event.site or ""], muted, following) for each in found
            ]
        return Items(
            tuple(replace(each, event=self._app.linked(each.event)) for each in reversed(found)), total
        )


def _following_within(connection: Connection, scope: Scope, site_ids: Iterable[int]) -> set[int]:
    """Those of the sites that redirect to the file of another in the scope."""
    targets = history.redirect_targets(connection, site_ids)
    known = sites.by_id(connection, {each.id for each in targets.values()})
    return {id_ for id_, target in targets.items() if scope.has_site(known[target.id])}


def _narrowed(
    record: EventRecord,
    scope: Scope,
    site: Site,
    muted: Container[int],
    following: Container[int],
) -> EventRecord:
    """Without the channels, the mutes and the other sites that the caller may not know of."""
    # "Folded" would tell that the site to which this one redirects is watched too.
    shown = {} if site.id in following else {DeliveryState.FOLDED: DeliveryState.SENT}
    deliveries = tuple(
        # An error tells of the monitor's servers, and of other recipients.
        each._replace(error=None, state=shown.get(each.state, each.state))
        for each in record.deliveries
        if scope.has_recipient(each.channel, site)
    )
    is_held_by_others = record.routing == Routing.HELD and site.id not in muted
    return replace(
        record,
        routing=Routing.ROUTED if is_held_by_others else record.routing,
        deliveries=deliveries,
        shared=scope.shares(site),
    )


def _facts(mute: Mute) -> dict[str, object]:
    return {"site_id": mute.site_id, "tag": mute.tag, "until": mute.until}


def _live_version(connection: Connection, site: Site) -> int | None:
    found = schedule.as_it_stands(connection, site.id)
    return found.version if found and not found.needs_baseline else None


def _problems(connection: Connection, site: Site, alert_id: int) -> list[Problem]:
    conditions = alerts.conditions_of(connection, [site.id])[site.id]
    return [each for one in conditions if one.id == alert_id for each in one.problems]


def _of(active: Iterable[Mute], which: SiteFilter) -> tuple[Mute, ...]:
    ids = {site.id for site in which.named}
    return tuple(each for each in active if each.site_id in ids or each.tag in which.tags)
