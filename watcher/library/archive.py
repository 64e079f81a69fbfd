"""`watcher.Archive`: the commands that read the past, for Python programs."""

import os
import warnings
from collections.abc import Iterable
from datetime import date, datetime
from numbers import Integral
from pathlib import Path
from typing import Any, Self

from watcher.app.application import App
from watcher.app.documents import document
from watcher.archive.cells import UNKNOWN
from watcher.archive.refs import parse_unit
from watcher.errors import InputError
from watcher.library.files import as_strings
from watcher.settings.load import load
from watcher.settings.values import Settings
from watcher.store.database import Database
from watcher.times import iso, utc_now

When = str | date  # a datetime is a date too
Ref = int | When
Row = dict[str, Any]  # docs/reference/json.md gives the keys


class Archive:
    """The history in a database, which it never changes.

    Rows are plain dictionaries with the keys that the commands print, and their times are ISO 8601 in UTC.
    An argument that cannot be used, or that names something which is not there, raises ValueError.
    """

    def __init__(
        self, db: str | os.PathLike[str] | None = None, *, config: str | os.PathLike[str] | None = None
    ) -> None:
        """`db` is a path or a URL, by default that of the commands. `config` is a settings file."""
        settings = Settings() if config is None else load(Path(config))
        target = os.environ.get("WATCHER_DB") if db is None else os.fspath(db)
        self._app = App(Database.open(target, read_only=True), lambda: settings, utc_now)

    def close(self) -> None:
        self._app.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def sites(self, *, tags: Iterable[str] = ()) -> list[Row]:
        """Like `watcher list --all`."""
        return _rows(self._app.sites.listed(as_strings(tags, "tags"), removed=True).items)

    def history(self, site: str) -> list[Row]:
        """Like `watcher history`: versions, outages and gaps, oldest first."""
        return _rows(self._app.history.timeline(_text(site, "site")).with_gaps())

    def file(self, site: str, at: Ref = "latest") -> bytes:
        """Like `watcher show`: the stored bytes, which are none for a time without a robots.txt."""
        found = self._app.history.version(_text(site, "site"), _ref(at, "at"))
        _warn(found.caveat)
        return found.version.body

    def diff(self, site: str, old: Ref | None = None, new: Ref = "latest") -> Row:
        """Like `watcher diff`. Without `old`, from the version just before the new one."""
        old_ref = None if old is None else _ref(old, "old")
        change = self._app.history.change(_text(site, "site"), old_ref, _ref(new, "new"))
        _warn(*change.caveats)
        return change.comparison.to_dict()

    def report(
        self,
        sites: Iterable[str] = (),
        *,
        tags: Iterable[str] = (),
        agents: Iterable[str] = (),
        purposes: Iterable[str] = (),
        at: When | None = None,
        since: When | None = None,
        until: When | None = None,
        by: str | None = None,
        last_known: bool = False,
        totals: bool = False,
    ) -> list[Row]:
        """Like `watcher report --csv`: a row for each site, moment and crawler, or else the totals."""
        found = self._app.reports.access(
            **_lists(sites=sites, tags=tags, agents=agents, purposes=purposes),
            **_times(at=at, since=since, until=until),
            by=None if by is None else parse_unit(_text(by, "by")),
            last_known=last_known,
        ).matrix
        _warn(found.caveat and f"{found.caveat}; if the history records only changes, pass last_known=True")
        if totals:
            return _rows(found.totals())
        written = {moment: iso(moment) for moment in (*found.moments, *found.as_of.values())}
        return [
            {
                "site": row.site.origin,
                "at": written[row.at],
                "version": row.version,
                "crawler": name,
                "access": cell.access,
                "by_name": None if cell == UNKNOWN else cell.by_name,
                "via": cell.via,
            }
            for row in found.rows()
            for name, cell in row.by_crawler.items()
        ]

    def changes(
        self,
        sites: Iterable[str] = (),
        *,
        tags: Iterable[str] = (),
        agents: Iterable[str] = (),
        purposes: Iterable[str] = (),
        since: When | None = None,
        until: When | None = None,
        to: str | None = None,
        by_name: bool = False,
    ) -> list[Row]:
        """Like `watcher report --changes`: each change of a crawler's access, oldest first."""
        found = self._app.reports.transitions(
            **_lists(sites=sites, tags=tags, agents=agents, purposes=purposes),
            **_times(since=since, until=until),
            to=None if to is None else _text(to, "to"),
            by_name=by_name,
        )
        return _rows(found.transitions)

    def search(
        self,
        text: str,
        sites: Iterable[str] = (),
        *,
        tags: Iterable[str] = (),
        agents: Iterable[str] = (),
        exact: bool = False,
        by_name: bool = False,
    ) -> list[Row]:
        """Like `watcher search`: which sites ever had a line, and when."""
        asked = _lists(sites=sites, tags=tags, agents=agents)
        return _rows(self._app.history.search(_text(text, "text"), **asked, exact=exact, by_name=by_name)[0])


def _rows(values: Iterable[object]) -> list[Row]:
    return [document(each) for each in values]


def _text(value: object, name: str) -> str:
    if not isinstance(value, str):
        raise InputError(f"{name} is {type(value).__name__}; give a string")
    return value


def _ref(value: Ref, name: str) -> str:
    """A number may come out of a data frame, as one of NumPy's, or as a float if its column has gaps."""
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    if isinstance(value, datetime):
        return value.isoformat(timespec="microseconds")
    if isinstance(value, str | date | Integral):
        return str(value)
    raise InputError(f"{name} is {type(value).__name__}; give a string, a date, a datetime or a whole number")


def _lists(**given: object) -> dict[str, Any]:
    return {"names" if name == "sites" else name: as_strings(each, name) for name, each in given.items()}


def _times(**given: When | None) -> dict[str, Any]:
    return {name: _ref(each, name) for name, each in given.items() if each is not None}


def _warn(*caveats: str | None) -> None:
    """What the commands say on stderr."""
    for caveat in filter(None, caveats):
        warnings.warn(caveat, stacklevel=3)
