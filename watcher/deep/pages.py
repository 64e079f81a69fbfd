"""The part of a page check that asks for pages: the home page, key URLs, blocked pages and a sample."""

import asyncio
from collections.abc import Mapping, Sequence
from contextlib import suppress

from watcher.deep.asking import Answer
from watcher.deep.evidence import Evidence
from watcher.deep.guest import Guest, SpentError
from watcher.deep.probes import Probe
from watcher.deep.sampler import Sampler
from watcher.deep.visit import SiteDownError, Visit, Visited, in_turn
from watcher.judge.page_faults import Fault, Faults, faults_of
from watcher.judge.pages import (
    CANONICAL,
    CLOSED,
    FORBIDDEN,
    NOINDEX,
    REFUSED,
    ROBOTS_PATH,
    UNCHECKED,
    UNREACHABLE,
    Part,
    is_approved,
    key,
)
from watcher.judge.sections import Section
from watcher.model.comparison import Expect, Finding, Severity
from watcher.model.fetched import Cause, Outcome
from watcher.model.pages import Look
from watcher.pages.page import Page
from watcher.robots.crawlers import catalogue
from watcher.robots.lines import SIZE_LIMIT
from watcher.robots.proof import literal_paths

_FOR_SECTIONS = 8  # requests that key URLs leave
_FOR_THE_REST = 6  # and that blocked pages leave
_LOOKS_AGAIN = 5
_CLOSING = (Look.NOINDEX, Look.LOGIN)
_WITHHELD = "the site has never let watcher see its pages"


async def visit_pages(visit: Visit) -> Visited:
    return await _Pages(visit).run()


async def visit_home(visit: Visit) -> Visited:
    """Asks for the one thing that decides beside the site's own file. If it has changed, all is checked."""
    guest, checked = Guest(visit), visit.checked
    if visit.site.expect == Expect.CLOSED:
        answer = await guest.page(visit.site.origin + "/", as_stranger=checked.home == Look.LOGIN)
        look = await _look_at_home(visit, guest, Evidence(visit, guest, ()), answer)
        changed = look not in (checked.home, Look.UNKNOWN)
    elif (origin := checked.served_from) and await guest.file_of(origin):
        known = checked.home_file[1] if checked.home_file else visit.version.body[:SIZE_LIMIT]
        failed = key(UNREACHABLE, ROBOTS_PATH) in visit.problems
        changed = failed or (
            origin in guest.files.fetched and guest.files.fetched[origin].body[:SIZE_LIMIT] != known
        )
    else:
        changed = key(UNREACHABLE, ROBOTS_PATH) not in visit.problems
    return Visited(next_parts={Part.PAGES} if changed else set())


async def _look_at_home(visit: Visit, guest: Guest, evidence: Evidence, answer: Answer) -> Look:
    """On a site that should be closed, our own log-in would hide its password."""
    if visit.site.expect != Expect.CLOSED:
        return evidence.look("/", answer)
    look = Look.LOGIN if answer.refused else evidence.look("/", answer)
    if look == Look.INDEXABLE and visit.has_headers and evidence.may_be_open:
        answer = await guest.page(visit.site.origin + "/", as_stranger=True)
        return Look.LOGIN if answer.refused else evidence.look("/", answer)
    return look


class _Pages:
    def __init__(self, visit: Visit) -> None:
        self._visit, self._site, self._guest = visit, visit.site, Guest(visit)
        self._expect, self._known = visit.site.expect, catalogue(visit.policy)
        judged = self._expect != Expect.ANY
        self._key_urls = [path for path in literal_paths(visit.site.key_urls) if judged and path != "/"]
        names = visit.site.probe_as if judged else ()
        probed = {
            str(key(REFUSED, path, name)) for name in names for path in (ROBOTS_PATH, "/", *self._key_urls)
        }
        self._visited = Visited(usual={name: mark for name, mark in visit.usual.items() if name in probed})
        self._seen, self._faults = self._visited.seen, Faults()
        self._evidence = Evidence(visit, self._guest, ("/", *self._key_urls))
        self._turn = visit.turn
        self._next_key_url: int = visit.usual.get("next_key_url", 0)
        self._sampler = Sampler(visit, self._guest, self._evidence, self._faults, self._seen)
        self._probes = [
            Probe(visit, self._visited, self._guest, self._known.find(name))
            for name in in_turn(names, self._turn)
        ]
        self._few: Sequence[str] | None = None

    async def run(self) -> Visited:
        visited, checked, before = self._visited, self._evidence.checked, self._visit.checked
        with suppress(SpentError):
            await self._ask_in_order()
        for probe in self._probes:
            probe.report()
        self._faults.report(self._seen, self._evidence.origin, checked.platform)
        if (self._seen.certain or self._seen.suspected) and await self._guest.finds_site_down():
            raise SiteDownError
        if self._few is not None:
            checked.looks = {path: checked.looks.get(path, Look.UNKNOWN) for path in self._few}
        checked.failing = any(not is_approved(each, self._visit.accepted) for each in self._seen.suspected)
        visited.kept = self._evidence.pack()
        visited.usual |= {"turn": self._turn + 1, "next_key_url": self._next_key_url} | self._sampler.memory
        if checked.home_file != before.home_file:
            visited.next_parts.add(Part.SITEMAPS)
        watched = checked.closed_by if self._expect == Expect.CLOSED else checked.served_from
        visited.watches_home = bool(watched) and self._expect != Expect.ANY
        return visited

    async def _ask_in_order(self) -> None:
        """What matters most comes first, since the requests may run out."""
        evidence = self._evidence
        if not await self._home():
            return
        if evidence.checked.home_origin and self._visit.checked.home is None:
            self._visited.is_early = True
            return
        plan = await asyncio.to_thread(evidence.plan, self._turn, self._sampler.bad_pages)
        self._few = plan.few
        is_up = (await self._ask("/", self._site.origin)).page is not None
        if is_up and self._expect == Expect.OPEN:
            await self._blocked_pages(plan.few)
        for probe in self._probes:
            await probe.robots()
        await self._key_pages(_FOR_SECTIONS if plan.sections and is_up else 0)
        if is_up and self._expect != Expect.ANY:
            for path in evidence.pinned:
                await self._sampler.page(path)
            await (self._sampler.run if self._expect == Expect.OPEN else self._closed_throughout)(
                plan.sections
            )

    async def _ask(self, path: str, origin: str | None = None) -> Answer:
        return await self._guest.once((origin or self._evidence.origin) + path)

    async def _home(self) -> bool:
        """Whether there is any use in asking for more."""
        evidence, checked = self._evidence, self._evidence.checked
        answer = await self._ask("/", self._site.origin)
        if answer.by_firewall and not checked.served and self._expect != Expect.CLOSED:
            if checked.home != Look.WITHHELD and self._expect == Expect.OPEN:
                message = (
                    f"The site refuses watcher's request for its home page ({answer.detail}), so only its "
                    "robots.txt can be checked."
                )
                reason = "a firewall that turns watcher away may well let search engines in"
                details = {"url": answer.url, "detail": answer.detail}
                self._seen.notices.append(
                    Finding(UNCHECKED, Severity.INFO, message, details=details, why_routine=reason)
                )
            checked.home = Look.WITHHELD
            self._seen.excused |= dict.fromkeys(self._visit.problems, _WITHHELD)
            return False
        await evidence.add_home(answer)
        look = await _look_at_home(self._visit, self._guest, evidence, answer)
        if look != Look.UNKNOWN or checked.home is None:
            checked.home = look
            checked.closed_by = look if look in _CLOSING and self._expect == Expect.CLOSED else None
        self._file_of_home(checked.served_from)
        await self._key_page("/")
        return True

    def _file_of_home(self, origin: str | None) -> None:
        fetched = self._guest.files.fetched.get(origin or "")
        if not (fetched and fetched.outcome == Outcome.UNREACHABLE):
            self._seen.cleared.add(key(UNREACHABLE, ROBOTS_PATH))
        elif self._expect == Expect.OPEN and fetched.cause != Cause.LOCAL:
            fault = Fault(UNREACHABLE, fetched.detail, status=fetched.http_status, cause=fetched.cause)
            self._faults.pages[fault].append(ROBOTS_PATH)

    async def _blocked_pages(self, paths: Sequence[str]) -> None:
        """Those that have not been seen come first, and the others in turn."""
        looks = self._evidence.checked.looks
        unseen = [path for path in paths if looks.get(path, Look.UNKNOWN) == Look.UNKNOWN]
        again = in_turn([path for path in paths if path not in unseen], self._turn * _LOOKS_AGAIN)
        for path in [*sorted(unseen, key=looks.__contains__), *again[:_LOOKS_AGAIN]]:
            if self._guest.left <= _FOR_THE_REST:
                return
            if (look := self._evidence.look(path, await self._ask(path))) != Look.UNKNOWN:
                looks[path] = look

    async def _key_pages(self, spare: int) -> None:
        """Some that are in trouble come first, and then the others from where the last visit stopped."""
        first = self._visit.troubled(self._key_urls)[: self._guest.left // 3]
        for path in first:
            await self._key_page(path)
        for path in in_turn(self._key_urls, self._next_key_url):
            if self._guest.left <= spare:
                return
            if path not in first:
                await self._key_page(path)
            self._next_key_url = (self._next_key_url + 1) % len(self._key_urls)

    async def _key_page(self, path: str) -> None:
        answer = await self._ask(path, self._site.origin)
        if answer.vetoed:
            self._seen.excused |= dict.fromkeys(self._visit.open_on(path), FORBIDDEN)
        elif page := answer.page:
            await self._evidence.add(path, answer)
            self._seen.cleared.add(key(UNREACHABLE, path))
            probed = {probe.crawler.name: (await probe.page(path)).page for probe in self._probes}
            if self._expect == Expect.OPEN:
                self._read(path, page, probed)
        elif answer.refused and self._expect == Expect.CLOSED:
            self._seen.excused[key(UNREACHABLE, path)] = CLOSED
        elif self._expect != Expect.ANY and answer.cause != Cause.LOCAL:
            self._faults.pages[answer.fault].append(path)

    def _read(self, path: str, page: Page, probed: Mapping[str, Page | None]) -> None:
        now = self._visit.now
        for name in self._visit.open_on(path):
            # What only a probe could see, only a probe can see mended.
            shown = probed.get(self._visit.problems[name].finding.details.get("probed") or "", page)
            if shown and name.kind in (NOINDEX, CANONICAL):
                crawlers = [self._known.find(name.crawler)] if name.crawler else []
                if all(each.kind != name.kind for each in faults_of(shown, crawlers, now)):
                    self._seen.cleared.add(name)
        found = [(each, page) for each in faults_of(page, self._known.critical, now)]
        told = {name for each, _ in found for name in each.crawlers}
        for crawler in self._known.critical:
            if crawler.name not in told and (shown := probed.get(crawler.name)):
                found += [
                    (each._replace(probed=True), shown)
                    for each in faults_of(shown, [crawler], now)
                    if each.kind == NOINDEX
                ]
        self._seen.sound.update([] if found else [path])
        for fault, shown in found:
            self._faults.pages[fault].append(path)
            self._faults.note_if_blank(path, shown)

    async def _closed_throughout(self, sections: Sequence[Section]) -> None:
        """A noindex on the home page alone closes nothing else."""
        checked = self._evidence.checked
        for section in sections[:3] if checked.closed_by and not self._visit.has_headers else ():
            for path in section.sample[:1]:
                if self._evidence.look(path, await self._ask(path)) == Look.INDEXABLE:
                    checked.closed_by = None
