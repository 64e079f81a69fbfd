"""The monitor as a whole: its health, its channels and its daemon. Nearly all is for admins alone."""

import asyncio
import uuid
from collections.abc import Callable, Collection, Sequence
from contextlib import AbstractContextManager, closing
from dataclasses import dataclass, replace

from sqlalchemy import Connection

from watcher.alerts.routing import told_of_critical
from watcher.app.base import Part
from watcher.channels.sender import Sender
from watcher.errors import InputError, NotFoundError
from watcher.fetch import loop
from watcher.model.checks import PassRequest
from watcher.model.comparison import Severity
from watcher.model.events import Attempt, Event, EventType, Message
from watcher.monitor.health import ChannelHealth, Health, all_channels, health
from watcher.monitor.hearing import count_unheard
from watcher.monitor.outbox import hurry, note_direct_attempt
from watcher.monitor.registration import live_daemons
from watcher.monitor.runtime import Runtime
from watcher.origins import short_name
from watcher.settings.monitor_policy import Role
from watcher.settings.values import Channel, Settings
from watcher.store import deliveries, processes, sites
from watcher.store.channels import SIGN_IN_MAIL
from watcher.store.database import DatabaseError
from watcher.text import nearest

__all__ = ["ChannelHealth", "ChannelTest", "Health", "Status"]


@dataclass(frozen=True, slots=True)
class ChannelTest:
    name: str
    error: str | None


@dataclass(frozen=True, slots=True)
class Retried:
    retried: int  # refused deliveries that wait again
    sent: int
    unsent: tuple[ChannelHealth, ...]


class Status(Part):
    def health(self) -> Health:
        with self._reading() as connection:
            return health(connection, self._app.in_force(connection), self._app.clock())

    def check_counts(self) -> dict[str, int]:
        """By outcome, since the database was made."""
        with self._reading() as connection:
            return dict(processes.counts(connection))

    def database_answers(self) -> bool:
        try:
            with self._database.reading() as connection:
                processes.moment(connection, processes.LAST_CHECK)
        except DatabaseError:
            return False
        return True

    def daemon_runs(self) -> bool:
        with self._reading() as connection:
            return bool(live_daemons(connection, self._app.clock()))

    def run_daemon(self, reload: Callable[[], Settings]) -> None:
        """Until SIGTERM or SIGINT. SIGHUP calls `reload`."""
        from watcher.app.summary_messages import summary_message
        from watcher.monitor.daemon import Daemon  # nothing else needs the scheduler's library

        self._app.require_everything()

        async def serve(runtime: Runtime) -> None:
            await Daemon(runtime, reload, summary_message).run()

        settings = self._app.settings.require()
        adopt = settings.path is not None
        with closing(Runtime(self._database, settings, self._app.clock, Role.DAEMON, adopt=adopt)) as runtime:
            loop.run(serve(runtime))

    def channels(self) -> tuple[ChannelHealth, ...]:
        with self._reading() as connection:
            return tuple(all_channels(connection, self._app.in_force(connection), self._app.clock()))

    def retry_channels(self, name: str | None = None) -> Retried:
        """Tries the refused and waiting deliveries of one channel, or of all, now."""
        self._require_known(name)
        with self._database.writing() as connection:
            hurry(connection, name, self._app.clock())
            retried = deliveries.retry_refused(connection, name, self._app.clock())
        before = self._unsent(name)
        result = self._app.check(PassRequest([], retries=True))
        sent = max(0, before - self._unsent(name)) if name else result.sent  # a pass serves all channels
        return Retried(retried, sent, tuple(each for each in result.unsent if name in (None, each.name)))

    def discard_deliveries(self, name: str) -> int:
        self._require_known(name)
        with self._database.writing() as connection:
            return deliveries.discard(connection, name)

    def test_channels(self, name: str | None = None) -> tuple[ChannelTest, ...]:
        """Straight to the channels, past the queue, so that the answer is known at once."""
        self._app.require_everything()
        settings = self._app.settings
        chosen = list(filter(None, map(settings.channel, settings.channels if name is None else [name])))
        if not chosen and name is not None and settings.channels:
            raise _unknown_channel(name, settings.channels)
        if not chosen:
            raise InputError(
                "no channel is set up",
                hint="add_channel" if settings.path else "no_channel",
                name=str(settings.path),
            )
        for channel in chosen:
            if channel.unusable:
                raise InputError(channel.unusable)
        return self._test(chosen)

    def test_recipients(self, name: str) -> tuple[ChannelTest, ...]:
        """Those of a site that the caller may know of, also the ones that are failing."""
        app = self._app
        with self._database.reading() as connection:
            seen = app.one_site(connection, name)
            site = sites.by_id(connection, [seen.id])[seen.id]  # with the tags by which it is routed
            told = told_of_critical(site, app.in_force(connection), ())
        names = [each for each in told if app.scope.has_recipient(each, site)]
        usable = [each for each in map(app.settings.channel, names) if each and not each.unusable]
        errors = {each.name: each.error for each in self._test(usable, short_name(site.origin))}
        tests = (ChannelTest(each, errors.get(each, "these settings cannot reach it")) for each in names)
        # A cause may name the monitor's servers.
        return tuple(
            replace(each, error="ask an admin why") if each.error and not app.scope.is_everything else each
            for each in tests
        )

    def _test(self, chosen: Sequence[Channel], site: str = "") -> tuple[ChannelTest, ...]:
        settings, clock = self._app.settings, self._app.clock

        async def test(sender: Sender, channel: Channel) -> Attempt:
            how = f"with alerts about {site}" if site else f"through the channel {channel.name}"
            id_, title = str(uuid.uuid4()), f"watcher can reach you {how}"
            event = Event(id_, EventType.TEST, clock(), None, None, Severity.INFO, title)
            return await sender.send(channel, Message(id_, (event,), zone=settings.hours(channel).zone))

        async def test_all() -> list[Attempt]:
            sender = Sender(settings, clock)
            return await asyncio.gather(*(test(sender, channel) for channel in chosen))

        attempts = dict(zip(chosen, loop.run(test_all()), strict=True))
        with self._database.writing() as connection:
            in_force = self._app.in_force(connection)
            for channel, attempt in attempts.items():
                # Under other settings, the monitor's channel of this name may lead elsewhere.
                if (monitors := in_force.channel(channel.name)) and not monitors.unusable:
                    note_direct_attempt(connection, channel.name, attempt, clock())
                    if channel.type == "email" and not attempt.error:
                        note_direct_attempt(connection, SIGN_IN_MAIL, attempt, clock())
        return tuple(ChannelTest(channel.name, attempt.error) for channel, attempt in attempts.items())

    def count_unheard(self) -> int:
        """The watched sites about which nobody would hear a critical alert."""
        with self._reading() as connection:
            return count_unheard(connection, self._app.in_force(connection))

    def _reading(self) -> AbstractContextManager[Connection]:
        self._app.require_everything()
        return self._database.reading()

    def _unsent(self, name: str | None) -> int:
        return sum(
            each.waiting + each.in_digest + each.held + each.refused
            for each in self.channels()
            if each.name == name
        )

    def _require_known(self, name: str | None) -> None:
        known = [each.name for each in self.channels()]
        if name is not None and name not in known and not self._app.settings.channel(name):
            raise _unknown_channel(name, known)


def _unknown_channel(name: str, known: Collection[str]) -> NotFoundError:
    if guess := nearest(name, known):
        return NotFoundError(f"there is no channel {name!r}; did you mean {guess}?")
    return NotFoundError(f"there is no channel {name!r}", hint="channel")
