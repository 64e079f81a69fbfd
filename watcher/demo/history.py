"""The stories, played through the real pipeline. Only the network is made up."""

import threading
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from datetime import datetime, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import httpx

from watcher.alerts.pacing import CONFIRM_SECONDS
from watcher.app.application import App
from watcher.channels.sender import Sender
from watcher.demo import pages
from watcher.demo.stories import ACKNOWLEDGED, DAYS, STORIES, UNKNOWN_SITE, Story
from watcher.fetch import loop
from watcher.fetch.fetcher import Fetcher, SiteResponse
from watcher.fetch.limits import FetchProgress
from watcher.judge.pages import Part
from watcher.model.checks import PassRequest, PassResult
from watcher.model.comparison import Severity
from watcher.model.events import Attempt, Event, Message
from watcher.model.progress import Progress
from watcher.monitor.analysis_pool import AnalysisPool
from watcher.monitor.approval import ApprovalRequest, approve
from watcher.monitor.check import Checker
from watcher.monitor.commit import commit
from watcher.monitor.deep import DeepChecker
from watcher.monitor.delivery import DeliveryWorker
from watcher.monitor.housekeeping import housekeeping
from watcher.monitor.runtime import Runtime
from watcher.origins import origin_of, wire_path
from watcher.settings.values import Channel, Settings, Watch
from watcher.store.database import Database
from watcher.store.schedule import Lease, lease_these
from watcher.times import Clock

SETTINGS = Settings(
    # Pages are checked at first and at each change. More would only make the demo slow to start.
    watch=Watch(every=86_400, deep_every=100 * 86_400, page_pause=0),
    channels={
        "seo-team": Channel("seo-team", "slack"),
        "on-call": Channel("on-call", "webhook", min_severity=Severity.CRITICAL),
    },
)

Rounds = Sequence[tuple[float, Sequence[int]]]  # how many days ago which sites are checked

_STORIES = {f"https://{story.host}": story for story in STORIES}
_ONE_AT_A_TIME = threading.Lock()
_DAY = timedelta(days=1)
_STRIDE = 3  # days between the checks of a quiet site: the most that leaves no gap in its history
_LAST_CHECK = 4 / 1440  # days ago


@contextmanager
def temporary_database() -> Iterator[Database]:
    with (
        TemporaryDirectory(prefix="watcher-demo-") as folder,
        closing(Database.open(str(Path(folder, "demo.db")))) as database,
    ):
        yield database


@contextmanager
def demo_app(clock: Clock) -> Iterator[App]:
    """A temporary database in which the stories have just ended."""
    with temporary_database() as database:
        now, app = clock(), App(database, lambda: SETTINGS, clock, run_pass=made_up_pass)
        at_first, rounds = replace(app, clock=lambda: now - DAYS * _DAY), defaultdict(list)
        for origin, story in _STORIES.items():
            options = {"tags": story.tags, "key_urls": story.key_urls, "expect": story.expect}
            (added,), _ = at_first.sites.add([origin], options, fetch=False)
            for days_ago in _check_times(story):
                rounds[days_ago].append(added.status.site.id)
        loop.run(play(database, SETTINGS, now, sorted(rounds.items(), reverse=True), _STORIES))
        known = [each.id for each in app.sites.status(ACKNOWLEDGED).conditions]
        replace(app, clock=lambda: now - 2 * _DAY).alerts.acknowledge(known)
        yield app


def made_up_pass(
    database: Database, settings: Settings, clock: Clock, selection: PassRequest, _: Progress
) -> PassResult:
    """In place of `run_pass`: each site serves what its story ends with."""
    with _ONE_AT_A_TIME:
        return loop.run(play(database, settings, clock(), [(0, selection.site_ids or ())], _STORIES))


def _check_times(story: Story) -> set[float]:
    """In days ago. A failure gets a second check, as the daemon would give it."""
    turns = [since for since, _ in story.turns()]
    second_checks = [
        since - CONFIRM_SECONDS / 86_400 for since, then in story.turns() if isinstance(then, int)
    ]
    every = {*range(DAYS, 0, -_STRIDE), *turns, *second_checks, *story.approvals(), _LAST_CHECK}
    return {days_ago for days_ago in every if story.served(days_ago) is not None}


async def play(
    database: Database, settings: Settings, now: datetime, rounds: Rounds, stories: Mapping[str, Story]
) -> PassResult:
    """The steps of a pass, without the pauses in which a real one gathers its results."""
    fetcher, sender, result = _MadeUpFetcher(settings.watch), _SilentSender(settings), PassResult()
    fetcher.stories, sender.taken = stories, result.events
    with (
        closing(Runtime(database, settings, lambda: now - fetcher.days_ago * _DAY)) as runtime,
        closing(AnalysisPool()) as pool,
    ):
        page_checks = DeepChecker(runtime, pool, lambda _: None, fetcher)
        async with fetcher:
            for days_ago, ids in rounds:
                fetcher.days_ago = days_ago
                at = runtime.clock()
                with database.writing() as connection:
                    leased = lease_these(connection, ids, Lease(runtime.owner, at + _DAY), at, due=False)
                pending = [await Checker(runtime, pool).check(site, fetcher.robots) for site in leased]
                with database.writing() as connection:
                    checked = commit(connection, pending, settings, at).results
                    housekeeping(connection, settings, at, daemon=False)
                for part in (Part.SITEMAPS, Part.PAGES, Part.SITEMAPS, Part.PAGES):
                    await page_checks.check(part, await runtime.page_checks_due(part, ids), ())
                for each in checked:
                    if each.site in stories and (note := stories[each.site].approvals().get(days_ago)):
                        approve(database, settings, each.site_id, ApprovalRequest(note), at)
                result.checked |= {each.site_id: each for each in checked}
                await DeliveryWorker(runtime, sender).deliver()
    return result


class _MadeUpFetcher(Fetcher):
    """Answers for every site, and opens no connection."""

    days_ago = 0.0
    stories: Mapping[str, Story]  # by origin

    async def _open(self, progress: FetchProgress, max_bytes: int, *_: Any) -> SiteResponse:
        """Every request of a fetcher begins here."""
        origin, path = origin_of(progress.url) or "", wire_path(progress.url)
        story = self.stories.get(origin, UNKNOWN_SITE)
        status, (media, body) = 200, pages.served(origin, path, noindex=story.noindex)
        if path == "/robots.txt":
            file = story.served(self.days_ago)
            status, text = (file, "") if isinstance(file, int) else (200, file or "")
            media, body = "text/plain", text.format(origin=origin).encode()
        response = httpx.Response(status, headers={"content-type": media}, stream=httpx.ByteStream(body))
        return SiteResponse(response, progress, max_bytes)


class _SilentSender(Sender):
    """Takes every message, and sends none."""

    taken: list[Event]

    async def send(self, channel: Channel, message: Message) -> Attempt:
        self.taken += message.events
        return Attempt()
