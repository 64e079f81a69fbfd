"""What `watcher init` needs beyond adding a site."""

from contextlib import closing
from tempfile import TemporaryDirectory

from watcher.app.application import App
from watcher.app.status import ChannelTest
from watcher.app.watching import WatchingPart
from watcher.model.events import Attempt
from watcher.monitor.outbox import note_direct_attempt
from watcher.origins import parse_site
from watcher.settings.draft import Draft
from watcher.store import sites
from watcher.watchlist.variants import VariantAnswer


class Setup(WatchingPart):
    """It is not a part of `App`: only the operator's shell has it."""

    def adopt(self, draft: Draft) -> tuple[ChannelTest, ...]:
        """Sends a test message, and saves the draft only if it arrived, so a slip leaves nothing to undo."""
        self._app.require_everything()
        settings = draft.settings.require()
        # On a database of its own, or a failed try would mark a working channel as broken.
        with (
            TemporaryDirectory(prefix="watcher-") as folder,
            closing(App.open(f"{folder}/trial.db", lambda: settings, self._app.clock)) as trial,
        ):
            tests = tuple(test for each in draft.channels for test in trial.status.test_channels(each.name))
        if not any(each.error for each in tests):
            draft.save()
            with self._database.writing() as connection:
                for each in tests:
                    note_direct_attempt(connection, each.name, Attempt(), self._app.clock())
        return tests

    def unwatched_variants(self, name: str) -> list[str]:
        """Those that have a file of their own, and that the user has not paused or removed."""
        origin = parse_site(name)
        own = [
            each.origin for each in self._variants([origin])[origin] if each.answer == VariantAnswer.OWN_FILE
        ]
        with self._database.reading() as connection:
            known = sites.by_origin(connection, own)
        return [each for each in own if each not in known]
