"""The smallest edit to a site's live file that ends its problems.

Every draft is judged as a check would judge it, so a fix is never a guess.
"""

from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from watcher.diff.wording import some
from watcher.judge import expectation
from watcher.judge.differences import Differences
from watcher.judge.direct_patches import DirectPatches
from watcher.judge.draft import Draft, Patch
from watcher.judge.good_versions import BLOCKED, ProblemFinder, is_robots_file
from watcher.judge.own_rules import RULE, STANCE
from watcher.model.fix import HOW_TO_KEEP_AI_BLOCKS, Fix
from watcher.model.history import GoodVersions, Version
from watcher.model.kinds import NO_FILE_KINDS
from watcher.model.policy import AI_PURPOSES, Stance
from watcher.model.problems import Problem, ProblemKey
from watcher.robots import cdn
from watcher.robots.access import resolve
from watcher.robots.crawlers import catalogue
from watcher.robots.parsed_file import ParsedFile
from watcher.robots.shapes import OutOfBudgetError
from watcher.text import plural

_MOST_ROUNDS = 8  # of direct edits, since removing one rule may uncover another
_BEYOND_EDITS = NO_FILE_KINDS | {"redirect_changed"}
_CUT_SHORT = "The search for a smaller edit was cut short, so this one may undo unrelated changes too."
_AS_UTF8 = "Save the file as UTF-8."


class FixedFile(NamedTuple):
    body: bytes
    fix: Fix
    left: tuple[Problem, ...]  # that it has even when it is served with status 200


class Fixer:
    """For one live version. It gives the best that it has once `in_time` says no.

    A block of AI crawlers often arrives on purpose, together with an accident. `keep_ai_blocks` spares it.
    """

    def __init__(
        self,
        live: Version,
        good: GoodVersions,
        finder: ProblemFinder,
        in_time: Callable[[], bool] = lambda: True,
        *,
        keep_ai_blocks: bool = False,
    ) -> None:
        self._live, self._good, self._finder = live, good, finder
        self._versions, self._context = finder.versions, finder.context
        self._in_time, self._known = in_time, catalogue(finder.context.policy)
        self._draft, self._served = Draft.of(live.body, finder.file), finder.parsed(live).served
        self._problems: tuple[Problem, ...] = ()  # of the draft
        self._notes: list[str] = []
        self._keep_ai_blocks = keep_ai_blocks
        self._spared: dict[bytes, tuple[Problem, ...]] = {}  # by the text that was judged

    def fixed(self, problems: Sequence[Problem]) -> FixedFile | None:
        """`problems` are the live file's. None where no other text would do better."""
        if self._live.ignored_text:
            return None  # the text may be right, and newer than any that is stored
        best, problems = None, self._to_end(self._live.body, problems)
        with suppress(OutOfBudgetError):
            best = self._edited(problems)
            best = self._restored(best.left if best else problems) or best
        return best and self._as_own(self._with_spared(best))

    def _as_own(self, fixed: FixedFile) -> FixedFile:
        if not (marker := self._served.marker):
            return fixed
        note = (
            f"{marker.cdn} puts {plural(self._served.lines, 'line')} of its own in front of your file. "
            "The fix leaves them out, and its line numbers are those of your file."
        )
        return FixedFile(
            cdn.split(fixed.body).own, replace(fixed.fix, notes=(*fixed.fix.notes, note)), fixed.left
        )

    def _as_served_now(self, version: Version) -> bytes:
        """An earlier file of the owner's, behind what the CDN adds today."""
        own = self._finder.parsed(version).served.own if is_robots_file(version) else b""
        return self._served.with_own(own)

    def _to_end(self, body: bytes, problems: Sequence[Problem]) -> tuple[Problem, ...]:
        self._spared[body] = tuple(filter(self._blocks_ai, problems)) if self._keep_ai_blocks else ()
        spared = _keys(self._spared[body])
        return tuple(each for each in problems if each.key not in spared)

    def _blocks_ai(self, problem: Problem) -> bool:
        crawler = self._known.get(problem.key.crawler) if problem.key.kind == "site_blocked" else None
        return bool(crawler and crawler.purpose in AI_PURPOSES and not crawler.critical)

    def _with_spared(self, fixed: FixedFile) -> FixedFile:
        if not (spared := self._spared[fixed.body]):
            return fixed
        names = [each.key.crawler for each in spared]
        note = (
            f"This leaves the new block of AI crawlers ({some(names)}) as it is, since that is often meant. "
            "The alert stays open for it until you approve the mended file, or take the block out too."
        )
        fix = replace(fixed.fix, notes=(*fixed.fix.notes, note), keeps_ai_blocks=True)
        return FixedFile(fixed.body, fix, (*fixed.left, *spared))

    def _judged(self, draft: ParsedFile) -> tuple[Problem, ...]:
        if not self._in_time():
            raise OutOfBudgetError
        return self._to_end(draft.body, self._finder.of_draft(self._live, draft, self._good))

    def _restored(self, problems: Sequence[Problem]) -> FixedFile | None:
        last = self._versions.get(self._good.last)
        if not (problems and last and last.number != self._live.number and is_robots_file(last)):
            return None
        left = self._judged(draft := self._finder.file(self._as_served_now(last)))
        fix = Fix(self._live.number, restores=last.number)
        return FixedFile(draft.body, fix, left) if _keys(left) < _keys(problems) else None

    def _edited(self, problems: Sequence[Problem]) -> FixedFile | None:
        body, self._problems = self._live.body, tuple(problems)
        if body.startswith((BOM_UTF16_LE, BOM_UTF16_BE)):
            self._draft = Draft.of(body.decode("utf-16", "replace").encode(), self._finder.file)
            self._problems = self._judged(self._draft.file)
            self._notes.append(_AS_UTF8)
        unedited = self._draft
        is_unfit = unedited.lost_line_ends or any(
            each.finding.kind in _BEYOND_EDITS for each in self._problems
        )
        # What an owner demands needs a file, even where there never was one.
        anew = (
            is_unfit
            and not any(each.is_loss for each in problems)
            and any(each.key.kind in (RULE, STANCE) for each in problems)
        )
        if self._live.truncated or (is_unfit and not anew):
            return None
        try:
            if anew and not unedited.robots.groups:
                self._draft = unedited.patched([frozenset(range(1, len(unedited.lines) + 1))])
            if any(each.key == BLOCKED for each in self._good.accepted):
                self._directly(also="sitemap_blocked")  # going back to the good version would undo that block
            self._directly(only_accidents=True)
            self._towards(self._good.last, Differences.regroupings, Differences.reversions)
            self._directly()
            if self._good.first != self._good.last:
                self._towards(self._good.first, Differences.reversions)
        except OutOfBudgetError:
            if self._problems:
                raise
            self._notes.append(_CUT_SHORT)
        if _keys(problems) <= _keys(self._problems):
            return None
        notes = (*self._notes, *(() if self._keep_ai_blocks else self._perhaps_meant(unedited, problems)))
        fix = Fix(self._live.number, self._draft.edits_from(unedited), notes=notes)
        return FixedFile(self._draft.body, fix, self._problems)

    def _towards(self, number: int, *kinds: Callable[[Differences], list[Patch]]) -> None:
        """Applies as few of the patches as do all that they can do together."""
        version = self._versions.get(number)
        if (
            not (self._problems and version)
            or version.number == self._live.number
            or self._draft.too_intricate
        ):
            return
        good, differences = Draft.of(self._as_served_now(version), self._finder.file), None
        for patches_of in kinds:
            start = self._draft
            if not self._problems or start.too_intricate or good.too_intricate:
                return
            differences = differences or Differences(start, good, self._problems, self._known, self._in_time)
            if patches := list(dict.fromkeys(filter(None, patches_of(differences)))):
                draft = start.patched(patches)
                left = self._judged(draft.file)
                if not _keys(self._problems) <= _keys(left):
                    self._draft, self._problems = draft, left
                    if patches[1:]:
                        self._do_without(start, patches, differences.blamed_lines())
                    differences = None

    def _do_without(self, start: Draft, patches: Sequence[Patch], blamed: set[int]) -> None:
        """Drops patches by halves. The draft is always one that was judged, so it may stop at any time."""
        kept, allowed = frozenset(range(len(patches))), _keys(self._problems)
        failed: set[frozenset[int]] = {frozenset()}
        # Those that no problem points to are tried first, which mostly drops them all at once.
        pointed_to = {each for each in kept if not blamed.isdisjoint(patches[each])}
        waiting, before = [sorted(each) for each in (pointed_to, kept - pointed_to) if each], kept
        while waiting:
            chunk = waiting.pop()
            if (rest := kept.difference(chunk)) not in failed and rest != kept:
                draft = start.patched(patches[each] for each in rest)
                if _keys(left := self._judged(draft.file)) <= allowed:
                    kept, self._draft, self._problems = rest, draft, left
                else:
                    failed.add(rest)
            if rest != kept and chunk[1:]:
                waiting += [chunk[len(chunk) // 2 :], chunk[: len(chunk) // 2]]
            if not waiting and kept != before:  # one may have been needed only because of another
                waiting, before = [[each] for each in kept], kept

    def _directly(self, *, also: str = "", only_accidents: bool = False) -> None:
        """For the problems that the file has by itself, and the losses of the kind `also`."""
        for _ in range(_MOST_ROUNDS):
            open_ = _keys(self._problems)
            if not any(key.kind == "paths_blocked" or not only_accidents for key in open_):
                return  # judging the draft again is costly
            direct = DirectPatches(self._draft, self._context)
            own = [each for each in expectation.problems(direct.file, self._context) if each.key in open_]
            own += [each for each in self._problems if each.key.kind == also]
            findings = [
                each
                for each in {id(one.finding): one.finding for one in own}.values()
                if {"other_site", "cdn"}.isdisjoint(each.details)
                and (not only_accidents or direct.is_accident(each))
            ]
            # A new group copies rules, which must be right first.
            findings = [each for each in findings if each.kind not in (RULE, STANCE)] or findings
            patches = [patch for each in findings for patch in direct.for_finding(each) if patch]
            if not patches:
                return
            draft = self._draft.patched(patches)
            self._draft, self._problems = draft, self._judged(draft.file)

    def _perhaps_meant(self, unedited: Draft, problems: Sequence[Problem]) -> Iterator[str]:
        agents = dict.fromkeys(agent.name for group in unedited.robots.groups for agent in group.agents)
        named = filter(None, map(self._known.get, agents))
        names = [
            each.name
            for each in named
            if each.purpose in AI_PURPOSES
            and self._context.stance == Stance.NONE
            and resolve(unedited.robots, each).site_rule
            and not resolve(self._draft.robots, each).site_rule
        ]
        if names and _keys(problems) - {ProblemKey("site_blocked", name) for name in names}:
            them = "them" if names[1:] else "it"
            yield (
                f"This also lets {some(names)} crawl the site again. If you meant to block {them}, "
                "leave those lines as they are, and approve the file once the rest is mended."
            )
            yield HOW_TO_KEEP_AI_BLOCKS


def _keys(problems: Iterable[Problem]) -> frozenset[ProblemKey]:
    return frozenset(each.key for each in problems)
