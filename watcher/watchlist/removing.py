"""Removing sites, or a client's part in them, and erasing what a purge would leave behind."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from sqlalchemy import Connection

from watcher.alerts.routing import scope_of, takes
from watcher.model.sites import EVERYTHING, Scope, Site
from watcher.model.users import User
from watcher.settings.values import Settings
from watcher.store import activity, alerts, bodies, channels, deliveries, mutes, overview, sites, users
from watcher.store.sites import SiteFilter
from watcher.watchlist.sites import WatchlistChanges, carry_out, leave_shared, stop_watching


@dataclass(frozen=True, slots=True)
class Removal:
    removed: tuple[Site, ...]
    left: tuple[Site, ...]  # as they are now: others have them too, so they only lost tags and recipients
    # The rest is only for an admin.
    erased: tuple[str, ...] = ()  # addresses
    in_doubt: tuple[str, ...] = ()  # recipients that stay, since they were named for other tags as well
    idle_users: tuple[str, ...] = ()  # who have no site now
    idle_channels: tuple[str, ...] = ()


def remove(
    connection: Connection,
    scope: Scope,
    which: SiteFilter,
    chosen: Sequence[Site],
    settings: Settings,
    by: User,
    now: datetime,
    *,
    purge: bool,
) -> Removal:
    """A site that is chosen only by its tag, and has another one, stays watched for that other."""
    before = sites.by_id(connection, (site.id for site in chosen))
    everyone = users.listed(connection)
    by_tag = sorted(before.keys() - {site.id for site in which.named})
    leaver = scope_of(which.tags, settings, everyone if scope.is_everything else [by])
    left = leave_shared(connection, leaver, by_tag, by, now).updated
    rest = sorted(before.keys() - {site.id for site in left})
    left += leave_shared(connection, scope, rest, by, now).updated
    ids = sorted(before.keys() - {site.id for site in left})
    erased: Collection[str] = ()
    if purge:
        earlier = _leave_earlier(connection, leaver, by, now) if which.tags and scope.is_everything else []
        erased = _purge(connection, ids, [*before.values(), *earlier], which.tags)
    else:
        stop_watching(connection, scope, ids, by, now)
    removed, kept = tuple(scope.narrowed(before[each]) for each in ids), tuple(map(scope.narrowed, left))
    if not scope.is_everything:
        return Removal(removed, kept)
    in_doubt = {
        name for site in left for name in site.notify if any(map(leaver.has_tag, site.owners_of(name)))
    }
    return Removal(
        removed,
        kept,
        tuple(sorted(erased)),
        tuple(sorted(in_doubt)),
        *_without_site(connection, before.values(), settings, everyone),
    )


def _leave_earlier(connection: Connection, leaver: Scope, by: User, now: datetime) -> list[Site]:
    """Takes the leaver's recipients off sites that had lost its tags already. Gives those as they were."""

    def others(site: Site) -> tuple[str, ...]:
        theirs = {name for name, tags in site.notify_owners if all(map(leaver.has_tag, tags))}
        return tuple(name for name in site.notify if name not in theirs)

    known = sites.listed(connection, SiteFilter(EVERYTHING, removed=True))
    former = {
        site.origin: site for site in known if others(site) != site.notify and not leaver.has_site(site)
    }
    left = [replace(site, notify=others(site)).with_owners(EVERYTHING) for site in former.values()]
    carry_out(connection, WatchlistChanges(updated=left, former=former), by, now)
    return list(former.values())


def _purge(
    connection: Connection, ids: Sequence[int], affected: Collection[Site], tags: Sequence[str]
) -> set[str]:
    """Gives the addresses that no other site names, and of which no trace is left."""
    all_ids = [site.id for site in affected]
    named = {name for site in affected for name in site.notify} | activity.recipients_named(
        connection, all_ids
    )
    named = {name for name in named if "@" in name} | deliveries.addresses_told(connection, all_ids)
    deliveries.unfold(connection, deliveries.unsent_of(connection, ids))
    sites.erase(connection, ids)
    bodies.erase_unused(connection)
    addresses = named - sites.recipients(connection, removed=True)
    unused = [tag for tag in tags if not overview.has_tag(connection, tag)]
    mutes.erase(connection, [each.id for each in mutes.listed(connection, EVERYTHING) if each.tag in unused])
    activity.erase_names(connection, addresses, unused)
    alerts.erase_about_channels(connection, addresses)
    channels.erase(connection, addresses)
    return addresses


def _without_site(
    connection: Connection, affected: Collection[Site], settings: Settings, everyone: Sequence[User]
) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The users and the channels that had one of these sites, and now have none."""

    def has_sites(tags: tuple[str, ...]) -> bool:
        return sites.count(connection, SiteFilter(Scope(tags))) > 0

    their_users = [each for each in everyone if each.tags and any(map(Scope(each.tags).has_site, affected))]
    their_channels = [
        each
        for each in settings.channels.values()
        if each.tags is not None and any(takes(each, site) for site in affected)
    ]
    named = sites.recipients(connection) if their_channels else set()
    return (
        tuple(each.name for each in their_users if not has_sites(each.tags or ())),
        tuple(each.name for each in their_channels if not (each.name in named or has_sites(each.tags or ()))),
    )
