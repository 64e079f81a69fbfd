"""What is wrong with a site's live file: by itself, and against the site's good versions.

Only good versions are compared with, so the answer does not depend on the way that led to the live file.
"""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from datetime import datetime, timedelta
from typing import NamedTuple

from watcher.diff.compare import compare
from watcher.diff.context import SiteContext
from watcher.diff.coverage import stem
from watcher.diff.pages import CRITICAL_SHARE
from watcher.diff.versions import as_served, compare_versions, long_chain, missing, moved
from watcher.judge import expectation
from watcher.judge.own_rules import RULE, STANCE
from watcher.model.comparison import Expect, Finding, Severity
from watcher.model.fetched import Outcome
from watcher.model.history import BLOCK_APPROVED_FOR, Accepted, GoodVersions, Version
from watcher.model.kinds import KINDS, NO_FILE_KINDS
from watcher.model.problems import Problem, ProblemKey, problems_of
from watcher.origins import short_name
from watcher.robots.body import BodyKind, body_kind
from watcher.robots.crawlers import catalogue
from watcher.robots.lines import SIZE_LIMIT
from watcher.robots.parsed_file import ParsedFile
from watcher.robots.parser import STAR

_MORE_PAGES = 5  # beyond twice as many, before an approved block is news again
MOST_PROBLEMS = 2000  # a hostile file has many more; the gravest are kept

BLOCKED, _OPEN = ProblemKey("site_blocked", STAR), ProblemKey("site_unblocked", STAR)
_NO_ROBOTS_FILE, _LONG_CHAIN = ProblemKey("not_a_robots_file"), ProblemKey("too_many_redirects")
_OF_RULES = ("paths_blocked", "assets_blocked", "preview_image_blocked")  # whose subject is a rule's stem
_OF_SITEMAPS = ("sitemap_blocked", "sitemap_removed")


class Verdict(NamedTuple):
    problems: tuple[Problem, ...]  # without those that are accepted
    good: GoodVersions  # from now on
    hides: bool = False  # a fault of the whole file leaves the others unseen


def can_be_hidden(key: ProblemKey, *, is_loss: bool) -> bool:
    kind = KINDS[key.kind]
    return is_loss or (
        (kind.blocks or kind.opens) and key.kind not in ("site_blocked", "site_unblocked", "key_url_blocked")
    )


class ProblemFinder:
    """Remembers its comparisons, since one check asks for the same ones several times."""

    def __init__(
        self,
        context: SiteContext,
        versions: Mapping[int, Version],
        parse: Callable[[bytes], ParsedFile] = ParsedFile,
    ) -> None:
        self._parse = parse
        self.context, self.versions = context, versions
        self._compared: dict[tuple[int, int], tuple[Finding, ...]] = {}
        self._standing: dict[int, dict[ProblemKey, Problem]] = {}
        self._parsed: dict[bytes, ParsedFile] = {}
        self._of_text: dict[bytes, tuple[Problem, ...]] = {}

    def parsed(self, version: Version) -> ParsedFile:
        """Those used last are kept: a parsed file may take forty times the room of its text."""
        kept = self._parsed.pop(version.body, None)
        file = self._parsed[version.body] = kept or self._parse(version.body)
        while not kept and sum(min(len(body), SIZE_LIMIT) for body in self._parsed) > 2 * SIZE_LIMIT:
            del self._parsed[next(iter(self._parsed))]
        return file

    def file(self, body: bytes) -> ParsedFile:
        """Of any text. Only those of versions are kept."""
        return self._parsed.get(body) or self._parse(body)

    def of_draft(self, live: Version, draft: ParsedFile, good: GoodVersions) -> tuple[Problem, ...]:
        """If this text were served in place of the live one. Nothing of it is kept: there may be many."""
        finder = ProblemFinder(self.context, self.versions, self.file)
        finder._parsed[draft.body] = draft
        finder._standing, finder._of_text = self._standing.copy(), self._of_text.copy()
        return finder.verdict(replace(live, number=-1, outcome=Outcome.OK, body=draft.body), good).problems

    def findings(self, old: Version, new: Version) -> tuple[Finding, ...]:
        found = self._compared[old.number, new.number] = self.findings_once(old, new)
        return found

    def findings_once(self, old: Version, new: Version) -> tuple[Finding, ...]:
        """Not kept, for a caller that asks about many versions."""
        if (known := self._compared.get((old.number, new.number))) is not None:
            return known
        # To take out a rule that did harm is no loss of rules.
        mended = self._mended(old, new)
        freed = [key.subject for key in mended if key.kind in _OF_RULES]
        freed += (key.subject.partition(" ")[2].rstrip("*") for key in mended if key.kind == RULE)
        freed = [each for each in freed if each != "/"]
        context = replace(self.context, routine=(*self.context.routine, *freed)) if freed else self.context
        parsed = self.parsed(old), self.parsed(new)
        return compare_versions(old, new, context, with_edits=False, with_parts=True, parsed=parsed).findings

    def standing(self, version: Version) -> dict[ProblemKey, Problem]:
        """The problems that a version has by itself."""
        if version.number not in self._standing:
            file = self.parsed(version)
            if file.body not in self._of_text:
                self._of_text[file.body] = expectation.problems(file, self.context)
            found = (*self._of_text[file.body], *_as_served(version, file, self.context))
            self._standing[version.number] = {each.key: each for each in found}
        return self._standing[version.number]

    def approve(
        self,
        version: Version,
        good: GoodVersions,
        takes: Callable[[Problem], bool],
        now: datetime,
        lasts: timedelta | None,
        *,
        renews: bool,
    ) -> tuple[GoodVersions, list[Problem]]:
        """Accepts those of a version's problems that it `takes`, and gives them.

        Where none of them is open, one that `renews` takes those whose approval has an end.
        The version becomes a good one only if that leaves none open, and none that will open again.
        """
        good = self._within_limits(version, good)
        accepted = {each.key: each for each in good.accepted}
        found = self._found(version, good)[0].values()
        taken = [each for each in found if takes(each) and each.key not in accepted]
        if renews and not taken:
            taken = [each for each in found if takes(each) and accepted[each.key].until]
        if BLOCKED not in accepted and any(each.key == BLOCKED for each in taken):
            # To close most of a site on purpose is not to mean that the rest should go unlisted.
            taken = [each for each in taken if each.key.kind not in _OF_SITEMAPS]
        for each in taken:
            length = lasts or (BLOCK_APPROVED_FOR if each.is_whole_block else None)
            until = now + length if length else None
            if until and not lasts and each.key in accepted:  # only an end that is asked for comes sooner
                until = max(until, accepted[each.key].until or until)
            same = self.standing(version).get(each.key)
            accepted[each.key] = Accepted(each.key, until, each.is_loss and not same, _limit(same))
        own = [accepted.get(each.key) for each in found]
        if all(each and not each.until for each in own):
            kept = tuple(each for each in own if each and not each.is_loss)
            return GoodVersions(version.number, version.number, kept), taken
        return good._replace(accepted=tuple(accepted.values())), taken

    def verdict(self, live: Version, good: GoodVersions) -> Verdict:
        good = self._within_limits(live, good)
        found, hides = self._found(live, good)
        accepted = tuple(
            each
            for each in good.accepted
            if each.key in found or (hides and can_be_hidden(each.key, is_loss=each.is_loss))
        )
        excepted = {each.key for each in accepted}
        left = tuple(each for key, each in found.items() if key not in excepted)
        if left or any(each.until or each.key not in found for each in accepted):
            return Verdict(left, good._replace(accepted=accepted), hides)
        first = self.versions.get(good.first)
        stays = first and not (
            any(each.is_loss for each in accepted)
            or self._mended(first, live)
            or moved(first.url, live.url)
            or self._lost_dead_sitemap(first, live)
        )
        own = tuple(each for each in accepted if not each.is_loss)
        return Verdict((), GoodVersions(good.first if stays else live.number, live.number, own))

    def _within_limits(self, live: Version, good: GoodVersions) -> GoodVersions:
        """To approve a block of one page is not to approve that of the whole shop, should it move there."""
        if not good.accepted:
            return good
        sizes = {key: each.finding.details.get("extent", 0) for key, each in self.standing(live).items()}
        within = (each for each in good.accepted if not each.limit or sizes.get(each.key, 0) < each.limit)
        return good._replace(accepted=tuple(within))

    def _found(self, live: Version, good: GoodVersions) -> tuple[dict[ProblemKey, Problem], bool]:
        """Accepted or not, the gravest first. Also whether a fault of the whole file hides losses."""
        own = self.standing(live)
        hides = BLOCKED in own or (_OPEN in own and all(each.key != _OPEN for each in good.accepted))
        losses = []
        if not hides:
            losses = self._losses(live, good)
        elif BLOCKED in own and any(expectation.left_open(self.parsed(live), self.context.policy)):
            # What is left open still needs its sitemap.
            losses = [each for each in self._losses(live, good) if each.key.kind in _OF_SITEMAPS]
        if any(each.finding.kind in NO_FILE_KINDS for each in (*own.values(), *losses)):
            losses, hides = [each for each in losses if each.finding.kind in NO_FILE_KINDS], True
        # What breaks the stance is told once, as that.
        of_stance = {(key.crawler, key.subject) for key in own if key.kind == STANCE}
        losses = [each for each in losses if _as_of_stance(each.key) not in of_stance]
        found = dict(own)
        for each in sorted(losses, key=lambda each: -each.finding.severity.rank)[:MOST_PROBLEMS]:
            # A loss tells more, since it knows what the file said before.
            same = found.get(each.key)
            if not same or (
                not same.is_loss
                and can_be_hidden(each.key, is_loss=False)
                and each.finding.severity >= same.finding.severity
            ):
                found[each.key] = each
        found |= _together(found.values(), good)
        return dict(sorted(found.items(), key=lambda each: -each[1].finding.severity.rank)), hides

    def _losses(self, live: Version, good: GoodVersions) -> list[Problem]:
        if self.context.expect == Expect.ANY and not self.context.strict:
            return []
        last, first = self.versions.get(good.last), self.versions.get(good.first)
        losses = self._against(last, live)
        # Routine steps add up against the first good version. Under `strict` there are none.
        if self.context.strict or first is None or first is last:
            return losses
        # Years of changes may be too much to compare, and that harms nobody.
        since_first = self._against(first, live)
        if all(each.key.kind != "analysis_incomplete" for each in since_first):
            # A block that it had, and that was dropped since, is no news on its return.
            new = {each.key for each in since_first}
            losses = [each for each in losses if each.key in new or not KINDS[each.key.kind].blocks]
        return losses + [each for each in since_first if each.key.kind != "analysis_incomplete"]

    def _against(self, earlier: Version | None, live: Version) -> list[Problem]:
        if earlier is None or earlier.number == live.number:
            return []
        harms = (each for each in self._harm(earlier, live) if each.needs_person)
        found = problems_of(against_version(each, earlier.number) for each in harms)
        meant = self._meant(earlier, live)
        return [each for each in found if not (each.key.kind in _OF_RULES and each.key.subject in meant)]

    def _meant(self, earlier: Version, live: Version) -> set[str]:
        """The stems of the rules for everyone that a mistake, now mended, had kept from holding."""
        if not any(KINDS[key.kind].opens for key in self._mended(earlier, live)):
            return set()
        star = self.parsed(earlier).reading(catalogue(self.context.policy).star)
        rules = (*star.rules.rules.values(), *star.robots.orphans)
        return {stem(rule.pattern) for rule in rules if not rule.allow}

    def _harm(self, earlier: Version, live: Version) -> list[Finding]:
        """A first version may have had problems of its own. Their repair is no harm."""
        mended = self._mended(earlier, live)
        if _NO_ROBOTS_FILE in mended or _OPEN in mended:
            return []
        findings = self.findings(earlier, live)
        frees = (
            any(
                not (key.kind in (*_OF_RULES, STANCE, RULE) or KINDS[key.kind].opens)
                or key.subject == "allow /*"
                or self.context.strict
                for key in mended
            )
            or self.context.closed_by
        )
        if BLOCKED in mended:
            return [each for each in findings if each.kind in NO_FILE_KINDS]
        demanded = {key.crawler for key in mended if key.kind == RULE}
        return [
            _own_file(each, self.context.site) if len(findings) > 1 else each
            for each in findings
            if not (frees and KINDS[each.kind].opens)
            if not (each.kind in ("site_blocked", "site_unblocked") and demanded.issuperset(each.crawlers))
        ]

    def _lost_dead_sitemap(self, earlier: Version, live: Version) -> bool:
        """Once its alert has ended, nothing would say any more that it was dead."""
        dead = self.context.dead_sitemaps
        found = self.findings(earlier, live) if dead and earlier.number != live.number else ()
        return any(not dead.isdisjoint(each.details.get("old_sitemaps", ())) for each in found)

    def _mended(self, earlier: Version, live: Version) -> set[ProblemKey]:
        """In the file itself: a shorter way to it excuses no change of rules."""
        return self.standing(earlier).keys() - self.standing(live).keys() - {_LONG_CHAIN}


def _limit(problem: Problem | None) -> int | None:
    size: int | None = problem.finding.details.get("extent") if problem else None
    return size and 2 * size + (_MORE_PAGES if problem and problem.key.kind == "paths_blocked" else 0)


def _as_of_stance(key: ProblemKey) -> tuple[str, str | None]:
    subjects = {"site_blocked": "in", "site_unblocked": "out", "field_changed": key.subject.partition("=")[0]}
    return key.crawler, subjects.get(key.kind)


def _together(problems: Iterable[Problem], good: GoodVersions) -> dict[ProblemKey, Problem]:
    """Blocks that are not accepted are critical where together they take a large share of the sitemap."""
    accepted = {each.key for each in good.accepted}
    by_crawler: dict[str, list[Problem]] = {}
    for each in problems:
        if "impact" in each.finding.details and not each.is_loss and each.key not in accepted:
            by_crawler.setdefault(each.key.crawler, []).append(each)
    return {
        each.key: Problem(each.key, replace(each.finding, severity=Severity.CRITICAL))
        for blocks in by_crawler.values()
        for impacts in [[one.finding.details["impact"] for one in blocks]]
        if sum(one["newly_blocked"] for one in impacts) >= CRITICAL_SHARE * impacts[0]["total"]
        for each in blocks
    }


def standing(version: Version, context: SiteContext, file: ParsedFile | None = None) -> tuple[Problem, ...]:
    file = file or ParsedFile(version.body)
    return (*expectation.problems(file, context), *_as_served(version, file, context))


def _as_served(version: Version, file: ParsedFile, context: SiteContext) -> tuple[Problem, ...]:
    if context.expect == Expect.ANY:
        return ()
    findings = list(long_chain(version))
    if version.ignored_text:
        findings.append(missing(version, context.site or ""))
    if version.outcome == Outcome.OK and file.kind != BodyKind.TEXT:
        found = compare(b"", version.body, SiteContext(), with_edits=False).findings
        findings += (as_served(each, version) for each in found if each.kind == "not_a_robots_file")
    return problems_of(findings)


def is_robots_file(version: Version) -> bool:
    return version.outcome == Outcome.OK and body_kind(version.body) == BodyKind.TEXT


def against_version(finding: Finding, good: int) -> Finding:
    parts = {subject: against_version(each, good) for subject, each in finding.parts.items()}
    return replace(finding, details={**finding.details, "good_version": good}, parts=parts)


def _own_file(finding: Finding, site: str | None) -> Finding:
    """A host that followed another's rules, and now has different ones of its own, has been left behind."""
    if finding.kind != "redirect_changed" or not site or moved(site, finding.details["new_url"]):
        return finding
    message = (
        f"{short_name(site)} no longer redirects to {finding.details['old_url']}, "
        "and serves other rules of its own."
    )
    return replace(finding, severity=Severity.WARNING, message=message, why_routine=None)
