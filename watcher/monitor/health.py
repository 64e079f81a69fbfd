"""How the monitor itself is doing, and the heartbeat that tells an outside service so."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta

from sqlalchemy import Connection

from watcher.alerts import about_monitor, pacing
from watcher.channels.sender import Sender
from watcher.model.alerts import Mute, Routing
from watcher.model.checks import Lane
from watcher.model.comparison import Severity
from watcher.model.sites import EVERYTHING
from watcher.monitor.hearing import STUCK, any_unmuted, count_unheard, fails_lastingly
from watcher.monitor.registration import is_alive
from watcher.monitor.runtime import Runtime
from watcher.origins import short_name
from watcher.settings.values import Settings
from watcher.store import (
    alerts,
    channels,
    clock_steps,
    damage,
    deliveries,
    events,
    mutes,
    processes,
    schedule,
    sites,
)
from watcher.store.damage import DamagedVersion
from watcher.store.processes import Process
from watcher.text import listing, plural
from watcher.times import roughly

_LONGEST_SILENCE = timedelta(days=32)  # whatever the intervals are, nobody hears in time after this
_UNKNOWN = "these settings have no such channel (for an email address, no [smtp] section)"


@dataclass(frozen=True, slots=True)
class ChannelHealth:
    name: str
    type: str | None  # None when the settings do not have it
    waiting: int
    in_digest: int
    held: int  # by quiet hours
    refused: int
    stuck: bool
    last_sent_at: datetime | None
    failing_since: datetime | None
    failed_at: datetime | None
    error: str | None
    down: bool  # it refused a message for good, or failed a test, and has taken none since

    @property
    def state(self) -> str:
        if self.refused:
            return "refused"
        if self.failing_since or self.down:
            return "failing"
        if self.waiting:
            return "waiting"
        return "ok" if self.last_sent_at else "unused"

    @property
    def broken(self) -> bool:
        """An alert waits for it in vain."""
        return bool(
            self.refused
            or (self.stuck and (fails_lastingly(self.failing_since, self.failed_at) or self.type is None))
        )

    @property
    def troubles(self) -> Iterator[str]:
        if self.refused:
            count = plural(self.refused, "delivery", "deliveries")
            yield f"{self.name} refused {count}: {self.error}. Mend it, then run `watcher channels retry`."
        if self.waiting and (self.failing_since or self.stuck):
            count = plural(self.waiting, "delivery waits", "deliveries wait")
            yield f"{count} for {self.name}: {self.error or 'no process is sending'}."
        elif self.state == "failing":
            yield (
                f"The last message to {self.name} did not arrive: {self.error}. "
                f"Mend it, then run `watcher channels test {self.name}`."
            )


@dataclass(frozen=True, slots=True)
class Health:
    now: datetime
    daemons: tuple[Process, ...]
    dead_daemons: tuple[Process, ...]  # that did not stop cleanly
    sites: int
    overdue_sites: int
    lag_seconds: float  # of the site that has been due the longest
    last_check_at: datetime | None
    open_alerts: dict[Severity, int]
    offline: bool
    unrouted_events: int
    channels: tuple[ChannelHealth, ...]
    mutes: tuple[Mute, ...]
    sites_ahead: int  # whose stored times lie in the future
    on_schedule: bool  # a daemon runs, or a pass over all sites has run lately
    can_send: bool
    sender_lacks_settings: bool
    unrouted_late: bool  # although these settings would take them
    unknown_recipients: tuple[str, ...]
    unheard_sites: int  # about which nobody would hear
    any_site_heard: bool  # one that is neither paused nor muted
    heartbeat_failing: timedelta  # from the first to the latest of a run of failures
    sign_in_error: str | None  # why the last sign-in link was not sent
    damaged: tuple[DamagedVersion, ...]  # as far as it has come to light
    follows: str | None  # where the monitor's policy comes from, if the caller's settings differ

    @property
    def well(self) -> bool:
        return not (self.troubles or self.not_set_up)

    @property
    def not_set_up(self) -> list[str]:
        """Why a change now would reach nobody, although nothing has failed."""
        reasons = (
            (not self.sites, "No site is watched. Start with `watcher add example.com`."),
            (
                self.sites and not self.any_site_heard,
                "Every site is paused or muted. End that with `watcher resume` or `watcher unmute`.",
            ),
            (
                not self.on_schedule,
                "No daemon is running, and no cron job has run. Run `watcher daemon --install`.",
            ),
            (
                not self.can_send,
                "No channel is set up, so alerts are stored but not sent. Run `watcher init`.",
            ),
            (
                self.unheard_sites and self.can_send,
                f"No recipient that works gets the alerts of {plural(self.unheard_sites, 'site')}. "
                "`watcher list` shows which, and how to change that.",
            ),
            (self.unknown_recipients and not self.can_send, self._unknown_recipients),
        )
        return [reason for applies, reason in reasons if applies]

    @property
    def _unknown_recipients(self) -> str:
        return (
            f"Sites name {listing(self.unknown_recipients)} in `notify`, but the settings have no such "
            "channel (for an email address, no [smtp] section). Correct the sites or the settings."
        )

    @property
    def troubles(self) -> list[str]:
        """What has failed."""
        found = []
        if self.dead_daemons and not self.daemons:
            silence = roughly(self.now - max(each.seen_at for each in self.dead_daemons))
            found.append(f"The daemon is dead or stuck; it was last seen {silence} ago. Start it again.")
        if self.overdue_sites:
            step = (
                "See the daemon's log; if it has no errors, raise [watch] concurrency or every"
                if self.daemons
                else "Run `watcher daemon`, or `watcher check` from cron"
            )
            found.append(f"{plural(self.overdue_sites, 'site has', 'sites have')} missed a check. {step}.")
        elif self.any_site_heard and self.last_check_at and self.now - self.last_check_at > _LONGEST_SILENCE:
            found.append(
                f"No site has been checked for {roughly(self.now - self.last_check_at)}. "
                "Run `watcher check`, and give the sites a shorter `every`."
            )
        if self.offline:
            found.append("No site can be reached. See to this machine's network.")
        if self.heartbeat_failing >= STUCK:
            found.append(
                f"No heartbeat has got through for {roughly(self.heartbeat_failing)}. See to heartbeat.url; "
                "the daemon's log or `watcher check` gives the reason."
            )
        if self.sign_in_error:
            found.append(
                f"The last sign-in link was not sent: {self.sign_in_error}. "
                "Mend it, then ask for a link again, or run `watcher channels test ADDRESS`."
            )
        if in_use := [
            f"version {each.number} of {short_name(each.site)}" for each in self.damaged if each.in_use
        ]:
            found.append(
                f"The stored copy of {listing(in_use)} is damaged, so changes cannot be judged against it. "
                "It is mended when the site serves it again. Otherwise read the live file, "
                "and run `watcher approve`."
            )
        return [*found, *self._settings_troubles, *(one for each in self.channels for one in each.troubles)]

    @property
    def _settings_troubles(self) -> list[str]:
        troubles = (
            (
                self.sites_ahead,
                f"{plural(self.sites_ahead, 'site has', 'sites have')} times that lie in the future. "
                "See to this machine's clock; the daemon or the next `watcher check` mends the rest.",
            ),
            (
                self.sender_lacks_settings,
                "The process that checked last cannot send alerts. Give the daemon or cron job the monitor's "
                "settings file, and the variables that it names.",
            ),
            (
                self.unrouted_late,
                f"{plural(self.unrouted_events, 'event has', 'events have')} not been given to a channel. "
                "Run `watcher check` with these settings, and see that the daemon or cron job has them too.",
            ),
            (self.unknown_recipients and self.can_send, self._unknown_recipients),
        )
        return [trouble for applies, trouble in troubles if applies]

    @property
    def advancing(self) -> bool:
        """Checks and deliveries get done, and someone would hear. A mute or a pause is meant."""
        stalled = self.overdue_sites or self.sites_ahead or self.sender_lacks_settings or self.unrouted_late
        return not (stalled or self.unheard_sites or any(each.stuck for each in self.channels))


def health(connection: Connection, settings: Settings, now: datetime) -> Health:
    daemons = [each for each in processes.listed(connection) if each.daemon]
    alive = tuple(each for each in daemons if is_alive(each, now))
    # A daemon gives long-dead sites only a share of its workers, so by design they may fall behind.
    lanes = [lane for lane in Lane if not (alive and lane == Lane.FAILING)]
    overdue, longest_due = schedule.overdue(connection, lanes, settings.watch.every, now)
    timeout = settings.watch.timeout
    ending = (now, now + pacing.lease(timeout) - pacing.longest_check(timeout))
    stuck = schedule.count_held(connection, [each.id for each in alive], ending)
    pending = events.unrouted(connection, Routing.PENDING, 1, notify_only=not settings.channels)
    active = mutes.active(connection, EVERYTHING, now)
    sign_in = channels.record(connection, channels.SIGN_IN_MAIL)
    last_pass = processes.moment(connection, processes.LAST_PASS)
    return Health(
        now,
        alive,
        tuple(each for each in daemons if each not in alive),
        sites.count(connection, sites.SiteFilter(EVERYTHING)),
        overdue + stuck,
        (now - longest_due).total_seconds() if longest_due else 0,
        processes.moment(connection, processes.LAST_CHECK),
        alerts.count_open(connection),
        about_monitor.find(alerts.own_conditions(connection), about_monitor.OFFLINE) is not None,
        events.count_unrouted(connection),
        tuple(all_channels(connection, settings, now)),
        tuple(active),
        sites_ahead=clock_steps.count_sites_ahead(connection, None if alive else settings.watch.every, now),
        on_schedule=bool(alive or (last_pass and abs(now - last_pass) < _passes_apart(settings))),
        can_send=settings.can_send,
        sender_lacks_settings=bool(processes.unusable_channels(connection)),
        unrouted_late=bool(
            settings.can_send and pending and (not alive or now - pending[0].event.at >= STUCK)
        ),
        unknown_recipients=tuple(
            sorted(name for name in sites.recipients(connection) if not settings.channel(name))
        ),
        unheard_sites=count_unheard(connection, settings),
        any_site_heard=any_unmuted(connection, active, settings),
        sign_in_error=sign_in.error if sign_in.down and settings.smtp else None,
        damaged=tuple(damage.listed(connection)),
        heartbeat_failing=_heartbeat_failing(connection) if settings.heartbeat else timedelta(),
        follows=settings.follows,
    )


def _heartbeat_failing(connection: Connection) -> timedelta:
    """One old failure proves nothing, since none may have been tried after it."""
    since = processes.moment(connection, processes.HEARTBEAT_FAILING)
    last = since and processes.moment(connection, processes.LAST_HEARTBEAT)
    return last - since if since and last else timedelta()


def _passes_apart(settings: Settings) -> timedelta:
    """At the most. Sites that miss their turn meanwhile are overdue, which is a trouble of its own."""
    return min(max(timedelta(days=1), timedelta(seconds=2 * settings.watch.every)), _LONGEST_SILENCE)


def all_channels(connection: Connection, settings: Settings, now: datetime) -> list[ChannelHealth]:
    """Those in the settings, any other for which something is unsent, and the sites' addresses that fail."""
    backlog, records = deliveries.backlog(connection), channels.records(connection)
    failing = {name for name, each in records.items() if "@" in name and (each.down or each.failing_since)}
    others = backlog.keys() | (failing and failing & sites.recipients(connection))
    names = list(dict.fromkeys([*settings.channels, *sorted(others)]))
    found = []
    for name in names:
        waiting, in_digest, held, refused, oldest = backlog.get(name, deliveries.Backlog())
        channel, record = settings.channel(name), records.get(name, channels.ChannelRecord())
        stuck = oldest is not None and now - oldest >= STUCK
        error = record.error if record.failing_since or record.down or refused else None
        found.append(
            ChannelHealth(
                name,
                channel.type if channel else None,
                waiting,
                in_digest,
                held,
                refused,
                stuck,
                record.last_sent_at,
                record.failing_since,
                record.failed_at,
                error or (None if channel else _UNKNOWN),
                record.down,
            )
        )
    return found


def troubled_channels(connection: Connection, settings: Settings, now: datetime) -> list[ChannelHealth]:
    return [each for each in all_channels(connection, settings, now) if each.refused or each.stuck]


log = logging.getLogger("watcher")


async def send_heartbeat(runtime: Runtime, sender: Sender) -> None:
    if not (heartbeat := runtime.settings.heartbeat):
        if error := runtime.settings.unset.get("heartbeat"):
            log.warning("the heartbeat is not sent: %s", error)
        return
    began = runtime.clock()
    # In a write, so that a database that takes none, as on a full disk, silences the heartbeat too.
    state = await runtime.write(lambda connection: _health_if_writable(connection, runtime))
    if not state.advancing:
        log.warning("the heartbeat is held back: %s", " ".join([*state.troubles, *state.not_set_up]))
        return
    if error := (await sender.ping(heartbeat.url)).error:
        log.warning("the heartbeat did not get through: %s", error)
    await runtime.write(lambda connection: _note_heartbeat(connection, began, arrived=not error))


def _note_heartbeat(connection: Connection, began: datetime, *, arrived: bool) -> None:
    if arrived:
        processes.advance(connection, processes.NETWORK_SEEN, began)
    since = None if arrived else processes.moment(connection, processes.HEARTBEAT_FAILING) or began
    processes.set_moment(connection, processes.HEARTBEAT_FAILING, since)


def _health_if_writable(connection: Connection, runtime: Runtime) -> Health:
    processes.advance(connection, processes.LAST_HEARTBEAT, runtime.clock())
    return health(connection, runtime.settings, runtime.clock())
