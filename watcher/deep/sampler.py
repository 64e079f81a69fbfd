"""Asks for a few inner pages of each section, and for more where one has a fault."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import Any

from watcher.deep.evidence import Evidence
from watcher.deep.guest import Guest
from watcher.deep.visit import Visit, in_turn
from watcher.judge.page_faults import Fault, Faults, Sample, faults_of
from watcher.judge.pages import NOINDEX, UNREACHABLE, WHOLE_SITE, Seen
from watcher.judge.sections import Section, is_section
from watcher.model.fetched import Cause
from watcher.model.pages import Look

_SECTIONS = 8  # in one visit, beside those that are in trouble
_LARGE_SHARE = 0.25  # of the pages; such a section may be a mixed one, so one good page does not clear it
_MOST_REMEMBERED = 500
_NOT_OF_THE_PAGE = (Cause.CHALLENGE, Cause.LOCAL, Cause.GUARD)


class Sampler:
    def __init__(self, visit: Visit, guest: Guest, evidence: Evidence, faults: Faults, seen: Seen) -> None:
        self._visit, self._guest, self._evidence = visit, guest, evidence
        self._faults, self._seen = faults, seen
        self._well: list[str] = list(visit.usual.get("well", ()))  # the sections that have been seen so
        self._bad: dict[str, list[str]] = dict(visit.usual.get("bad", {}))  # by section

    @property
    def memory(self) -> dict[str, Any]:
        return {"well": self._well[-_MOST_REMEMBERED:], "bad": self._bad}

    @property
    def bad_pages(self) -> set[str]:
        """A section is mended when these are, whatever a new sample of it would show."""
        return {path for paths in self._bad.values() for path in paths}

    async def run(self, sections: Sequence[Section]) -> None:
        visit, by_name = self._visit, {each.name: each for each in sections}
        total = sum(each.size for each in sections)
        self._bad = {name: paths for name, paths in self._bad.items() if name in by_name}
        gone = (each for each in visit.problems if is_section(each.subject) and each.subject not in by_name)
        self._seen.excused |= dict.fromkeys(gone, "those pages are no longer listed")
        home_alone = any(
            name.endswith(":/") and WHOLE_SITE not in extent for name, extent in visit.accepted.items()
        )
        of_home = {fault for fault, paths in self._faults.pages.items() if "/" in paths and not home_alone}
        largest, *others = list(by_name) or [""]
        in_order = [largest, *in_turn(sorted(others), visit.turn * (_SECTIONS - 1))][:_SECTIONS]
        troubled = visit.troubled(by_name)
        for name in filter(None, dict.fromkeys([*troubled[:2], *in_order, *troubled])):
            await self._section(by_name[name], by_name[name].size / total, of_home)

    async def page(self, path: str, *, was_well: bool = False) -> list[Fault] | None:
        """None for a page that shows nothing about its section."""
        evidence = self._evidence
        answer = await self._guest.once(evidence.origin + path)
        look = evidence.look(path, answer)
        if look in (Look.INDEXABLE, Look.DUPLICATE):
            await evidence.add(path, answer)
        elif look != Look.UNKNOWN:
            evidence.forget(path)
        if answer.vetoed or answer.status == 429 or answer.cause in _NOT_OF_THE_PAGE:
            return None
        # Many a section is private on purpose, and many an old address leads home.
        if look == Look.LOGIN or (answer.redirects and evidence.is_home(answer.url)):
            detail = "they ask for a log-in" if look == Look.LOGIN else "they redirect to the home page"
            disguised = Fault(UNREACHABLE, detail, status=401 if look == Look.LOGIN else 404)
            return [disguised if answer.page else answer.fault] if was_well else None
        if not answer.page:
            return [answer.fault]
        self._faults.note_if_blank(path, answer.page)
        return faults_of(answer.page, evidence.critical, self._visit.now)

    async def _section(self, section: Section, share: float, of_home: Collection[Fault]) -> None:
        bad: dict[tuple[str, tuple[str, ...]], list[tuple[Fault, str]]] = defaultdict(list)
        good, is_faulty, was_well = 0, None, section.name in self._well
        known = self._visit.open_on(section.name)
        for asked, path in enumerate(section.sample, 1):
            faults = await self.page(path, was_well=was_well)
            if faults is not None:
                self._faults.inner.append({each.kind for each in faults})
            if not set(faults or ()).isdisjoint(of_home):  # which is told of the site as a whole
                return
            # Only a sitemap says that a page is meant to be listed. A link says so once it has been.
            if (
                faults
                and not (section.sitemap or was_well)
                and all(each.kind == NOINDEX or each.status in (404, 410) for each in faults)
            ):
                return
            good += faults == []
            for fault in faults or ():
                bad[fault.kind, fault.crawlers].append((fault, path))
            found = max(bad.values(), key=len, default=[])
            # Where all of a small section was well, not even a noindex can be that of a cart.
            may_be_meant = (
                bool(found)
                and found[0][0].kind == NOINDEX
                and not (was_well and not good and asked == section.size)
            )
            is_faulty = section.is_faulty(len(found), good, asked, may_be_meant=may_be_meant)
            if is_faulty or (is_faulty is False and (asked > 1 or not (known or share >= _LARGE_SHARE))):
                break
        if is_faulty is False:
            self._seen.cleared.update(known)
            self._seen.sound.add(section.name)
            self._well = [*(each for each in self._well if each != section.name), section.name]
            self._bad.pop(section.name, None)
        elif is_faulty:
            fault, self._bad[section.name] = found[0][0], [path for _, path in found]
            self._faults.sections[fault].append(Sample(section, self._bad[section.name], share, not was_well))
            if fault.kind != UNREACHABLE:
                self._seen.cleared.update(
                    each for each in known if each.kind not in {kind for kind, _ in bad}
                )
