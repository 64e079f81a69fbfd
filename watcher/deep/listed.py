"""The part of a page check that reads the sitemaps which robots.txt lists."""

import asyncio
import time
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import datetime, timedelta
from urllib.parse import urljoin

from watcher.deep.sitemaps import Bounds, Fault, Memory, Walk, walk
from watcher.deep.visit import SiteDownError, Visit, Visited
from watcher.fetch.urls import without_credentials
from watcher.impact.addresses import split
from watcher.judge.pages import CLOSED, FORBIDDEN, SITEMAP, UNLISTED, Part, key
from watcher.judge.paths import Paths, SitemapFile
from watcher.model.comparison import Expect, Finding, Severity
from watcher.model.fetched import Cause, Validators, is_firewall
from watcher.model.problems import Problem
from watcher.origins import bare_name, origin_of
from watcher.robots.parser import RobotsFile, parse
from watcher.text import legible, plural, shorten

_SECONDS = 300
_BOUNDS = Bounds(urls=2_000_000)  # for all of a site's sitemaps together
_MOST_LISTED = 200
_MOST_HOSTS = 100  # that are told apart in one sitemap
_READ_IN_FULL_EVERY = timedelta(days=7)  # in case a server says "unchanged" in error
_LONGEST_URL = 2048
_LEAST_LOSS = 5  # short of all; a small list halves for no reason
_PEAK_COUNTS_FOR = timedelta(days=90)  # so that a site may shrink over the years


def listed_in(robots: RobotsFile, origin: str) -> list[str]:
    urls = []
    for each in robots.sitemaps:
        with suppress(ValueError):
            if 0 < len(each.value) <= _LONGEST_URL:
                urls.append(without_credentials(urljoin(origin, each.value)))
    return list(dict.fromkeys(urls))[:_MOST_LISTED]


class _Listing(Memory):
    """Gathers the paths of one visit, from the files that are read and from those that are unchanged."""

    def __init__(self, visit: Visit, earlier: Paths) -> None:
        self.paths, self._earlier, self._now = Paths(visit.checked.home_origin), earlier, visit.now
        self.hosts: Counter[str] = Counter()  # how many URLs each has in the listed sitemap being read
        self._own = set(
            map(bare_name, (visit.checked.home_origin,) if visit.checked.home_origin else visit.origins)
        )
        self._url, self._in_file = "", Counter[str]()

    def found(self, url: str) -> None:
        origin, path = split(url) or (None, "")
        if origin and bare_name(origin) in self._own:
            self.paths.add(self._url, path)
        if origin and (_host(origin) in self.hosts or len(self.hosts) < _MOST_HOSTS):
            self.hosts[_host(origin)] += 1
            self._in_file[_host(origin)] += 1

    def begin(self, url: str) -> Validators | None:
        self._url, self._in_file = url, Counter()
        file = self._earlier.files.get(url)
        is_fresh = file and abs(self._now - datetime.fromisoformat(file.read_at)) < _READ_IN_FULL_EVERY
        return Validators(*file.validators) if is_fresh and file and file.validators else None

    def unchanged(self, url: str) -> tuple[Sequence[str], int]:
        file = self.paths.files[url] = self._earlier.files[url]
        self.paths.take(url, self._earlier)
        self.hosts.update(file.hosts)
        return file.children, file.urls

    def read(self, url: str, validators: Validators | None, children: Sequence[str], urls: int) -> None:
        fields = validators and tuple(validators)
        self.paths.files[url] = SitemapFile(fields, self._now.isoformat(), children, urls, self._in_file)


async def visit_sitemaps(visit: Visit) -> Visited:
    visited, files, (origin, robots) = Visited(), visit.files(), visit.deciding
    deadline, bounds = time.monotonic() + _SECONDS, _BOUNDS
    listed, sound = listed_in(robots, origin), set()
    visited.usual = {url: visit.usual[url] for url in listed if url in visit.usual}
    earlier = await asyncio.to_thread(Paths.unpack, visit.paths)
    if earlier.home_origin != visit.checked.home_origin or not visit.paths:
        earlier = Paths()
        visited.next_parts.add(Part.PAGES)
    listing = _Listing(visit, earlier)
    for url in listed:
        if bounds.sitemaps <= 0 or bounds.urls <= 0 or time.monotonic() >= deadline:
            break
        listing.hosts.clear()
        read = await walk(
            visit.fetcher,
            url,
            listing.found,
            trusted_site=visit.trusted_site,
            deadline=deadline,
            bounds=bounds,
            may_fetch=files.let_us,
            asked_for=visit.site.origin,
            memory=listing,
        )
        files_asked = read.sitemaps + len(read.unread)
        bounds = replace(bounds, sitemaps=bounds.sitemaps - files_asked, urls=bounds.urls - read.urls)
        if _judge(visit, visited, url, read, listing.hosts, in_time=time.monotonic() < deadline):
            sound.add(url)
    _end_unlisted(visit, visited, listed, replaced=not sound.issubset(visit.usual))
    if visited.seen.suspected:
        await _make_sure(visit, visited)
    visited.kept = await asyncio.to_thread(
        _packed, listing.paths, set(listed) - sound, earlier, visit.has_losses
    )
    return visited


def _judge(
    visit: Visit, visited: Visited, url: str, read: Walk, hosts: Counter[str], *, in_time: bool
) -> bool:
    """Whether its list of URLs is good."""
    seen, name, expect = visited.seen, key(SITEMAP, url), visit.site.expect
    if any(each.cause == Cause.LOCAL for each in read.failures):
        return False
    if (
        read.failures
        and url not in visit.usual
        and all(is_firewall(each.cause, each.status) for each in read.failures)
    ):
        seen.excused[name] = "the site has never let watcher read it"
        return False
    finding = _failure(url, read) if read.failures else None
    host, count = next(iter(hosts.most_common(1)), ("", 0))
    if not finding and 2 * count > read.urls and _is_unusual(visit, url, host) and expect != Expect.ANY:
        seen.certain.append(Problem(name, _moved(url, host, count, read.urls)))
        return False
    if read.complete:
        finding = _loss(visit, visited, url, read.urls)
    if host and not finding:
        visited.usual[url] = visited.usual.get(url, {"urls": 0}) | {"host": host}
    if finding and expect == Expect.CLOSED and finding.details.get("refused"):
        seen.excused[name] = CLOSED
    elif finding and expect != Expect.ANY:
        seen.suspected.append(Problem(name, finding))
    elif any(each.fault == Fault.VETOED and each.depth == 0 for each in read.unread):
        seen.excused[name] = FORBIDDEN
    elif in_time:
        seen.cleared.add(name)
    return read.complete and not finding


def _end_unlisted(visit: Visit, visited: Visited, listed: list[str], *, replaced: bool) -> None:
    """A broken sitemap is mended when a new one that works has taken its place."""
    for name in visit.problems.keys() - {key(SITEMAP, url) for url in listed}:
        if replaced:
            visited.seen.cleared.add(name)
        else:
            visited.seen.excused[name] = UNLISTED


def _host(origin: str) -> str:
    return origin.partition("://")[2]


def _is_unusual(visit: Visit, url: str, host: str) -> bool:
    """A sitemap may list another host's pages on purpose, so what is found first counts as usual."""
    known = {each.get("host") for each in visit.usual.values()} - {None}
    if not known or (url in visit.usual and "host" not in visit.usual[url]):
        return False
    return host not in {*known, *map(_host, (*visit.origins, visit.deciding[0], origin_of(url) or ""))}


def _shown(url: str) -> str:
    return shorten(legible(url), 200)


def _moved(url: str, host: str, count: int, total: int) -> Finding:
    share = "Every URL" if count == total else f"{count:,} of the {total:,} URLs"
    verb = "is" if count == total else "are"
    message = f"{share} in the sitemap {_shown(url)} {verb} now on another host, {shorten(host, 200)}"
    details = {"url": url, "sitemap": url, "fault": "moved", "host": host, "case": "sitemap_moved"}
    return Finding(SITEMAP, Severity.WARNING, message, details=details | {"urls": count})


def _failure(url: str, read: Walk) -> Finding:
    first, *others = read.failures
    what = f"The sitemap {_shown(first.url)}" + (f", which {_shown(url)} lists," if first.depth else "")
    more = f" Nor can {plural(len(others), 'other')}." * bool(others)
    details = {
        "url": first.url,
        "sitemap": url,
        "fault": first.fault.value,
        "detail": first.detail,
        "http_status": first.status,
        "refused": all(each.refused for each in read.failures),
    }
    message = f"{what} cannot be read: {first.detail}.{more}"
    return Finding(SITEMAP, Severity.WARNING, message, details=details)


def _loss(visit: Visit, visited: Visited, url: str, count: int) -> Finding | None:
    """Against its largest recent size, so that small steps add up."""
    now = visit.now.isoformat()
    usual = {"at": now} | visited.usual.get(url, {"urls": 0})
    lost = usual["urls"] - count
    if lost <= count or (count and lost < _LEAST_LOSS):
        outdated = visit.now - datetime.fromisoformat(usual["at"]) >= _PEAK_COUNTS_FOR
        visited.usual[url] = {"urls": count, "at": now} if lost <= 0 or outdated else usual
        return None
    visited.usual[url] = usual
    message = f"The sitemap {_shown(url)} lists {plural(count, 'URL')}, down from {usual['urls']:,}."
    details = {"url": url, "sitemap": url, "fault": "shrunk", "urls": count, "usual_urls": usual["urls"]}
    return Finding(SITEMAP, Severity.WARNING, message, details=details | {"case": "sitemap_shrunk"})


async def _make_sure(visit: Visit, visited: Visited) -> None:
    """The site may be down, or have dropped a sitemap together with its line since the last check."""
    fetched = await visit.fetch_robots()
    if fetched.outcome.failed:
        raise SiteDownError
    if visit.checked.home_origin:
        return
    robots, seen = await asyncio.to_thread(parse, fetched.body), visited.seen
    listed = {key(SITEMAP, url) for url in listed_in(robots, visit.site.origin)}
    seen.excused |= {each.key: UNLISTED for each in seen.suspected if each.key not in listed}
    seen.suspected = [each for each in seen.suspected if each.key in listed]


def _packed(paths: Paths, unsound: set[str], earlier: Paths, has_losses: bool) -> bytes:
    """The last known pages still count when none is listed, and while a bad file may be hiding some."""
    doubted = {url for listed in unsound for each in (paths, earlier) for url in each.under(listed)}
    paths.fall_back({*doubted, *(earlier.by_sitemap if has_losses or not paths.by_sitemap else ())}, earlier)
    return paths.pack()
