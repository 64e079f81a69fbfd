"""Gathers from the pages of one visit what the site's robots.txt is judged by."""

import threading
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

from watcher.deep.asking import Answer
from watcher.deep.guest import Guest
from watcher.deep.visit import Visit
from watcher.diff.context import context_of
from watcher.diff.coverage import is_needed
from watcher.judge.blocked import home_file
from watcher.judge.paths import Paths
from watcher.judge.sections import Section, sections_of
from watcher.model.fetched import Cause
from watcher.model.pages import Look
from watcher.model.policy import Purpose
from watcher.origins import host_of, origin_of, same_domain, wire_path
from watcher.pages.directives import nofollow
from watcher.pages.looks import BY_STATUS, look_of
from watcher.pages.page import Page
from watcher.robots.crawlers import Crawler, catalogue
from watcher.robots.lines import SIZE_LIMIT
from watcher.robots.parsed_file import ParsedFile

_MOST_LINKS = 1000
_MOST_FILES = 3  # of other origins
_MOST_PINNED = 3
_PLANNING = threading.Lock()  # a large sitemap's paths take tens of megabytes


class Plan(NamedTuple):
    few: list[str]  # blocked pages, to be looked at before they are called a loss
    sections: list[Section]


class Evidence:
    def __init__(self, visit: Visit, guest: Guest, key_paths: Iterable[str]) -> None:
        self._visit, self._guest, self._known = visit, guest, catalogue(visit.policy)
        self._own = ParsedFile(visit.version.body)
        self._origins, self._files = visit.origins, dict(visit.checked.files)
        self._parsed: dict[str | None, ParsedFile] = {}
        self._read: set[str] = set()  # the origins whose file this visit has asked for
        self._home: Page | None = None
        before = visit.checked
        self.checked = replace(before, looks=dict(before.looks), files=self._files)
        # What a key page told before counts while it fails, and a sample counts while it lacks something.
        needy = [path for path, needs in before.needs.items() if self._lacks(needs)]
        self._key_paths = key_paths = set(key_paths)
        self.pinned = [path for path in needy if path not in key_paths][:_MOST_PINNED]
        self.checked.needs = {
            path: each for path, each in before.needs.items() if path in (*self.pinned, *key_paths)
        }

    @property
    def origin(self) -> str:
        """Of the inner pages."""
        return (
            self.checked.served_from
            or origin_of(self._home.url if self._home else "")
            or self._visit.site.origin
        )

    @property
    def may_be_open(self) -> bool:
        return not all(self._own.reading(each).site_rule for each in self._known.critical)

    @property
    def critical(self) -> Sequence[Crawler]:
        return self._known.critical

    def is_home(self, url: str) -> bool:
        return bool(self._home and url == self._home.url)

    def forget(self, path: str) -> None:
        """What a sample needed, once it is no page for search engines."""
        if path not in self._key_paths:
            self.checked.needs.pop(path, None)

    def look(self, path: str, answer: Answer) -> Look:
        if answer.page:
            home = None if path == "/" else self._home
            return look_of(answer.page, path, home, self._known.critical, self.may_crawl, self._visit.now)
        if answer.cause != Cause.STATUS or (path == "/" and answer.by_firewall):
            return Look.UNKNOWN
        return BY_STATUS.get(answer.status or 0, Look.UNKNOWN)

    def may_crawl(self, path: str) -> bool:
        """A site that is blocked as a whole has its pages checked all the same."""
        readings = {self._file(self.checked.home_origin).reading(each) for each in self._known.critical}
        return all(each.rules.allows(path) or each.site_rule for each in readings)

    async def add_home(self, answer: Answer) -> None:
        checked, origin = self.checked, origin_of(answer.url)
        if answer.redirects or answer.page:
            checked.served_from = None if origin in self._visit.origins else origin
        if checked.served_from:
            await self._fetch_file(checked.served_from)
        if not (page := answer.page):
            return
        self._home, checked.served, checked.platform = page, True, page.platform
        deciding = self._file(checked.home_origin)
        if any(deciding.reading(each).site_rule for each in self._known.critical):
            return  # every link would look like a trap
        shuns_all = any(nofollow(page.directives, each) for each in self._known.critical)
        shunned = set(page.links if shuns_all else page.unfollowed)
        links = [path for path in page.links if "?" not in path][:_MOST_LINKS]
        new = set(links).difference(checked.links)
        traps = [path for path in links if path in shunned or (path in new and not self.may_crawl(path))]
        checked.forbidden = sorted(list(dict.fromkeys([*traps, *checked.forbidden]))[:_MOST_LINKS])
        self._guest.forbidden = set(checked.forbidden)
        # A link may have gone because its page is blocked.
        gone = [path for path in checked.links if self._visit.has_losses and not self.may_crawl(path)]
        checked.links = sorted({*links, *gone} - self._guest.forbidden)

    async def add(self, path: str, answer: Answer) -> None:
        """What a page that was served leads through and needs."""
        page = answer.page
        assert page
        way = [*(each.url for each in answer.redirects[1:]), *([answer.url] if answer.redirects else [])]
        if page.refreshes_to and not page.readable:  # it is only there to send visitors on
            way.append(page.refreshes_to)
        needs = {"redirects": way, "assets": page.assets, "images": page.preview_images}
        own = origin_of(answer.url)
        for origin in dict.fromkeys(origin_of(url) for urls in needs.values() for url in urls):
            if origin and (origin == own or same_domain(host_of(origin), host_of(answer.url))):
                await self._fetch_file(origin)
        governed = {*self._origins, *self._files}
        self.checked.needs[path] = {
            name: [url for url in urls if origin_of(url) in governed] for name, urls in needs.items()
        }

    def plan(self, turn: int, first: Collection[str]) -> Plan:
        """Slow for a large sitemap."""
        with _PLANNING:
            paths = Paths.unpack(self._visit.paths)
            context = self.checked.known_to(context_of(self._visit.site, self._visit.policy), paths)
            by_sitemap = paths.by_sitemap if context.pages else {"": self.checked.links}
            return Plan(
                home_file(self._own, context).few(), sections_of(by_sitemap, self.may_crawl, turn, first)
            )

    def pack(self) -> bytes:
        checked = self.checked
        used = {origin_of(url) for needs in checked.needs.values() for urls in needs.values() for url in urls}
        checked.files = {
            origin: body for origin, body in self._files.items() if origin in (*used, checked.served_from)
        }
        return checked.pack()

    async def _fetch_file(self, origin: str) -> None:
        """www and the bare host often serve one file, which then counts as the site's own."""
        guest = self._guest
        if origin in self._origins or origin in self._read:
            return
        self._read.add(origin)
        if origin not in (*self._files, self.checked.served_from) and len(self._files) >= _MOST_FILES:
            return
        if await guest.file_of(origin) is None:
            return  # its last rules stand
        body = guest.files.fetched[origin].body[:SIZE_LIMIT]
        is_twin = body == self._own.body[:SIZE_LIMIT]
        if not is_twin and origin == self.checked.served_from and origin not in self._files:
            own = await guest.robots()  # both may have changed since the site's last check
            is_twin = not own.outcome.failed and body == own.body[:SIZE_LIMIT]
        if is_twin and (origin == self.checked.served_from or body):
            self._origins.add(origin)
            self._files.pop(origin, None)
        else:
            self._files[origin], self._parsed[origin] = body.decode("latin-1"), ParsedFile(body)

    def _file(self, origin: str | None) -> ParsedFile:
        if origin not in self._files:
            return self._own
        if origin not in self._parsed:
            self._parsed[origin] = ParsedFile(self._files[origin].encode("latin-1"))
        return self._parsed[origin]

    def _lacks(self, needs: dict[str, list[str]]) -> bool:
        wanting: dict[str, Iterable[Crawler]] = {
            "assets": [each for each in self._known if each.critical or each.purpose is Purpose.SEARCH],
            "redirects": self._known.critical,
            "images": [each for each in self._known if each.purpose is Purpose.PREVIEW],
        }
        return any(
            not reading.rules.allows(path)
            and not (reading.site_rule and origin_of(url) in (*self._origins, self.checked.served_from))
            for name, crawlers in wanting.items()
            for url in needs.get(name, ())
            if is_needed(path := wire_path(url))
            for reading in {self._file(origin_of(url)).reading(each) for each in crawlers}
        )
