"""The part of a deep check that asks for the home page and the key URLs."""

import time
from collections import defaultdict
from collections.abc import Iterable, Mapping

from watcher.deep.asking import Answer, ask
from watcher.deep.probes import Probe, page_names
from watcher.deep.visit import SiteDownError, Visit, Visited
from watcher.judge.pages import CLOSED, FORBIDDEN, NOINDEX, REFUSED, ROBOTS_PATH, UNREACHABLE, key
from watcher.judge.paths import KeyPages
from watcher.model.comparison import Expect, Finding, Severity
from watcher.model.fetched import Cause, may_be_ours_alone
from watcher.model.problems import Problem, ProblemKey
from watcher.origins import origin_of, wire_path
from watcher.pages.directives import noindex
from watcher.pages.inspection import who
from watcher.pages.page import Page
from watcher.robots.crawlers import Crawler, catalogue
from watcher.robots.proof import literal_paths

_SECONDS = 600  # after which no further page is asked for


async def visit_pages(visit: Visit) -> Visited:
    return await _Pages(visit).run()


class _Pages:
    def __init__(self, visit: Visit) -> None:
        self._visit, self._site, self._files = visit, visit.site, visit.files()
        self._judged = visit.site.expect != Expect.ANY
        self._paths = (
            list(dict.fromkeys(("/", *literal_paths(visit.site.key_urls)))) if self._judged else ["/"]
        )
        names = visit.site.probe_as if self._judged else ()
        probed = {str(key(REFUSED, path, name)) for name in names for path in (ROBOTS_PATH, *self._paths)}
        self._visited = Visited(usual={name: mark for name, mark in visit.usual.items() if name in probed})
        self._seen = self._visited.seen
        self._kept = KeyPages.unpack(visit.kept)  # what a failing page told before still counts
        self._known = catalogue(visit.policy)
        self._probes = [Probe(visit, self._visited, self._files, self._known.find(name)) for name in names]
        # Pages with the same story share a finding.
        self._failing: dict[tuple[str, int | None, bool, Cause | None], list[str]] = defaultdict(list)
        self._unindexed: dict[tuple[str, bool, tuple[str, ...]], list[str]] = defaultdict(list)
        self._blank: set[str] = set()  # the paths of pages with no text

    async def run(self) -> Visited:
        deadline, seen = time.monotonic() + _SECONDS, self._seen
        for path in self._paths:
            if time.monotonic() < deadline:
                await self._look(path)
        for probe in self._probes:
            if time.monotonic() < deadline:
                await probe.robots()
            probe.report()
        for story, paths in self._failing.items():
            finding = self._failure(paths, *story)
            seen.suspected += [Problem(key(UNREACHABLE, path), finding) for path in paths]
        for (text, probed, names), paths in self._unindexed.items():
            finding = self._noindex(paths, text, names, probed)
            for path in paths:
                # A blank page may be a challenge that we do not know, and those carry a noindex.
                found = seen.suspected if path in self._blank else seen.certain
                found += [Problem(key(NOINDEX, path, name), finding) for name in names]
        if (seen.certain or seen.suspected) and (await self._visit.fetch_robots()).outcome.failed:
            raise SiteDownError
        return self._visited

    async def _look(self, path: str) -> None:
        visit, url, let_us = self._visit, self._site.origin + path, self._files.let_us
        answer = Answer(url, vetoed=True)
        if await let_us(url):
            answer = await ask(visit.fetcher, url, trusted_site=visit.trusted_site, follow=let_us)
        if answer.vetoed:
            self._seen.excused |= dict.fromkeys(self._open(path), FORBIDDEN)
        elif page := answer.page:
            self._keep(path, answer, page)
            self._seen.cleared.add(key(UNREACHABLE, path))
            probed = {probe.crawler.name: (await probe.page(path)).page for probe in self._probes}
            if self._site.expect == Expect.OPEN:
                self._read(path, page, probed)
        elif answer.refused and self._site.expect == Expect.CLOSED:
            self._seen.excused[key(UNREACHABLE, path)] = CLOSED
        elif self._judged and answer.cause != Cause.LOCAL:
            self._failing[answer.detail, answer.status, answer.refused, answer.cause].append(path)

    def _keep(self, path: str, answer: Answer, page: Page) -> None:
        def own(urls: Iterable[str]) -> list[str]:
            """Only the paths that this robots.txt governs."""
            return list(
                dict.fromkeys(wire_path(url) for url in urls if origin_of(url) in self._visit.origins)
            )

        way = [*(each.url for each in answer.redirects), answer.url]
        if page.refreshes_to and not page.readable:  # it is only there to send visitors on
            way.append(page.refreshes_to)
        self._kept.redirects[path] = [each for each in own(way) if each != path]
        self._kept.images[path] = own(page.preview_images)
        if path == "/":
            self._kept.assets = own(page.assets)
        self._visited.kept = self._kept.pack()

    def _open(self, path: str) -> list[ProblemKey]:
        return [name for name in self._visit.problems if name.subject == path]

    def _read(self, path: str, page: Page, probed: Mapping[str, Page | None]) -> None:
        for name in self._open(path):
            finding = self._visit.problems[name].finding
            # What only a probe could see, only a probe can see mended.
            shown = probed.get(finding.details.get("probed") or "", page)
            crawler = self._known.find(name.crawler)
            if finding.kind == NOINDEX and shown and not self._forbidding(shown, crawler):
                self._seen.cleared.add(name)
        stories: dict[tuple[str, bool], list[str]] = defaultdict(list)
        for crawler in self._known.critical:
            if text := self._forbidding(page, crawler):
                stories[text, False].append(crawler.name)
                shown = page
            elif text := self._forbidding(shown := probed.get(crawler.name), crawler):
                self._unindexed[text, True, (crawler.name,)].append(path)
            if text and shown and shown.markup and not shown.markup.words:
                self._blank.add(path)
        for story, names in stories.items():
            self._unindexed[*story, tuple(names)].append(path)

    def _forbidding(self, page: Page | None, crawler: Crawler) -> str | None:
        directive = noindex(page.directives, crawler, self._visit.now) if page else None
        return directive.text if directive else None

    def _failure(
        self, paths: list[str], detail: str, status: int | None, refused: bool, cause: Cause | None
    ) -> Finding:
        if refused:
            outlook = "This may be aimed at us alone"
        elif may_be_ours_alone(cause, status, detail):
            outlook = "This may affect watcher alone"
        else:
            outlook = "Search engines drop pages that keep failing"
        message = f"The site fails to serve {page_names(paths)}: {detail}. {outlook}."
        url = self._site.origin + paths[0]
        details = {"url": url, "detail": detail, "http_status": status, "refused": refused}
        return Finding(UNREACHABLE, Severity.WARNING, message, (), tuple(paths), details=details)

    def _noindex(self, paths: list[str], text: str, names: tuple[str, ...], probed: bool) -> Finding:
        only = ", when asked with its User-Agent," * probed
        message = f"The site tells {who(names)}{only} not to index {page_names(paths)}: {text}"
        details = {
            "url": self._site.origin + paths[0],
            "directive": text,
            "probed": names[0] if probed else None,
        }
        return Finding(NOINDEX, Severity.CRITICAL, message, names, tuple(paths), details=details)
