"""Whether someone would hear of a critical alert. `status`, `list`, the pages and the heartbeat ask here."""

from collections.abc import Collection, Iterable, Sequence
from datetime import datetime, timedelta

from sqlalchemy import Connection

from watcher.alerts.routing import is_silenced, scope_of, told_of_critical
from watcher.model.alerts import Mute, Muted
from watcher.model.sites import Site
from watcher.settings.values import Settings
from watcher.store import channels, processes, sites, users

STUCK = timedelta(minutes=10)  # a delivery that has waited this long is no longer a hiccup


def fails_lastingly(since: datetime | None, last: datetime | None) -> bool:
    """One old failure proves nothing: the monitor itself may have been stopped since."""
    return bool(since and last and last - since >= STUCK)


def broken_channels(connection: Connection) -> set[str]:
    """Those that are known to reach nobody just now. `told_of_critical` takes them."""
    failed = {
        name
        for name, each in channels.records(connection).items()
        if each.down or fails_lastingly(each.failing_since, each.failed_at)
    }
    return failed | processes.unusable_channels(connection)


def count_unheard(connection: Connection, settings: Settings) -> int:
    """The watched sites about which nobody would hear a critical alert."""
    broken = broken_channels(connection)

    def is_heard(tags: tuple[str, ...] = (), notify: tuple[str, ...] = ()) -> bool:
        return bool(told_of_critical(Site(0, "", tags=tags, notify=notify), settings, broken))

    if is_heard():  # whoever hears of a bare site hears of all
        return 0
    heard = {tag for each in settings.channels.values() for tag in each.tags or () if is_heard((tag,))}
    counts = sites.count_by_notify(connection, without_tags=heard)
    return sum(count for notify, count in counts.items() if not is_heard(notify=notify))


def silenced_by_tags(
    connection: Connection, among: Iterable[Site], muted: Muted, settings: Settings
) -> dict[Site, set[str]]:
    """For each site with a muted tag, the recipients that are that tag's own."""
    partly = {site: tags for site in among if (tags := muted.tags_of(site))}
    everyone = users.listed(connection) if partly else []
    return {
        site: {
            name for name in (*settings.channels, *site.notify) if is_silenced(name, site, scope, settings)
        }
        for site, tags in partly.items()
        for scope in [scope_of(tags, settings, everyone)]
    }


def silent(
    connection: Connection, among: Collection[Site], mutes: Sequence[Mute], settings: Settings
) -> set[Site]:
    """Those of which nobody hears because of a mute."""
    muted = Muted(mutes)
    silenced = silenced_by_tags(connection, among, muted, settings)
    unheard = (site for site, names in silenced.items() if not told_of_critical(site, settings, names))
    return {*filter(muted.wholly, among), *unheard}


def any_unmuted(connection: Connection, mutes: Sequence[Mute], settings: Settings) -> bool:
    if not mutes:
        return sites.any_watching(connection)
    named = {each.site_id for each in mutes if each.site_id}
    alike = set(sites.routed_alike(connection, without=named))
    return bool(alike - silent(connection, alike, mutes, settings))
