"""The application and its parts. Each is loaded when first used, so a command pays only for its own."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Self

from watcher.app.base import AppBase
from watcher.settings.values import Settings
from watcher.store.database import Database
from watcher.times import Clock

if TYPE_CHECKING:
    from watcher.app.alerts import Alerts
    from watcher.app.history import History
    from watcher.app.reports import Reports
    from watcher.app.sign_ins import SignIns
    from watcher.app.sites import Sites
    from watcher.app.status import Status
    from watcher.app.summaries import Summaries
    from watcher.app.transfer import Transfer
    from watcher.app.users import Users
    from watcher.app.watchlists import Watchlists


class App(AppBase):
    """Cheap to make, so each request can have one with its own scope."""

    @classmethod
    def open(
        cls,
        target: str | None,
        settings: Callable[[], Settings],
        clock: Clock,
        *,
        trusted: bool = False,
        create: bool = True,
        read_only: bool = False,
    ) -> Self:
        """`target` is a path or URL. Without `create`, a database that is not there is an error."""
        return cls(
            Database.open(target, create=create, read_only=read_only), settings, clock, trusted=trusted
        )

    def close(self) -> None:
        self.database.close()

    @property
    def sites(self) -> "Sites":
        from watcher.app.sites import Sites

        return Sites(self)

    @property
    def watchlists(self) -> "Watchlists":
        from watcher.app.watchlists import Watchlists

        return Watchlists(self)

    @property
    def history(self) -> "History":
        from watcher.app.history import History

        return History(self)

    @property
    def alerts(self) -> "Alerts":
        from watcher.app.alerts import Alerts

        return Alerts(self)

    @property
    def reports(self) -> "Reports":
        from watcher.app.reports import Reports

        return Reports(self)

    @property
    def summaries(self) -> "Summaries":
        from watcher.app.summaries import Summaries

        return Summaries(self)

    @property
    def status(self) -> "Status":
        from watcher.app.status import Status

        return Status(self)

    @property
    def users(self) -> "Users":
        from watcher.app.users import Users

        return Users(self)

    @property
    def sign_ins(self) -> "SignIns":
        from watcher.app.sign_ins import SignIns

        return SignIns(self)

    @property
    def transfer(self) -> "Transfer":
        from watcher.app.transfer import Transfer

        return Transfer(self)
