"""Names what happened to each cohort, and how grave that is for each of its crawlers."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache

from watcher.diff import causes
from watcher.diff.cohorts import DETAIL_STEPS, STEPS_TO_INDEX_A_RULE, Cohort, Flip
from watcher.diff.context import SiteContext
from watcher.diff.files import FilePair
from watcher.diff.stance import is_shut_out
from watcher.model.comparison import Expect, Severity
from watcher.model.kinds import KINDS
from watcher.model.policy import AI_PURPOSES, Purpose
from watcher.robots.access import Reading
from watcher.robots.crawlers import Crawler
from watcher.robots.parser import STAR, without_dots
from watcher.robots.proof import literal_paths
from watcher.robots.rules import permits
from watcher.robots.shapes import ASSET_FOLDERS, Budget, OutOfBudgetError, shapes
from watcher.text import LETTER, path_text

LISTED = 500  # flips that one finding spells out; the rest are counted
_STEPS_TO_LIST_A_FLIP = 300

_MINOR = (Purpose.ARCHIVE, Purpose.SEO, Purpose.OTHER)
_NO_PAGES = re.compile(r"^/$|\.(txt|ico)\*?$|^/\.well-known")
_FILE = re.compile(r"\.(?:m?js|css)\*?(?:\?|\Z)", re.IGNORECASE)
_THEME = rf"wp-content/themes/(?:{LETTER}|-){{1,80}}"
_FOLDER = re.compile(rf"/(?:{ASSET_FOLDERS}|{_THEME})/?\*?\Z", re.IGNORECASE)
# No public page is rendered from these.
_BACK_OFFICE = re.compile(r"admin|/cgi-bin/|/install", re.IGNORECASE)


@dataclass(frozen=True, eq=False)
class CohortEffect:
    kind: str
    cohort: Cohort
    flips: tuple[Flip, ...]
    count: int  # of flips, listed or not
    still_open: tuple[str, ...] = ()
    guessed: bool = False
    key_url: str | None = None  # that redirects to the blocked path
    real: frozenset[str] | None = None  # the examples that are known pages; None where no page is known


def severity(kind: str, crawler: Crawler, files: FilePair) -> Severity:
    """NONE where the kind is not about this crawler."""
    usual = _usual_severity(kind, crawler)
    if usual is Severity.NONE:
        return usual
    if files.expect is Expect.CLOSED:
        grave = kind == "site_unblocked" and crawler.critical
        return Severity.INFO if KINDS[kind].blocks else Severity.CRITICAL if grave else usual
    if (
        kind in ("site_blocked", "site_unblocked")
        and not crawler.critical
        and why_no_loss(kind, crawler, files)
    ):
        return Severity.INFO
    return usual


def why_no_loss(kind: str, crawler: Crawler, files: FilePair) -> str | None:
    """Why the owner need not hear that this crawler was shut out of the whole site, or let in."""
    let_in, trains = kind == "site_unblocked", crawler.purpose is Purpose.AI_TRAINING
    if crawler.retired:
        return "that name is no longer in use"
    if let_in and crawler.purpose in AI_PURPOSES and is_shut_out(crawler, files.new.reading(crawler)):
        return "it opens only text files that speak to crawlers"
    if (wanted := files.stance.lets_in(crawler.purpose)) is not None:
        return (
            "it agrees with the site's stance on AI"
            if wanted == let_in or crawler not in files.crawlers.ai
            else None
        )
    if not let_in:
        return "it only keeps the site out of AI training" if trains else None
    if trains:  # what it has collected cannot be taken back
        return None if files.old.reading(crawler).by_name else "it was not blocked by name"
    return None if crawler.name == STAR else "the site loses nothing by letting it in"


def _usual_severity(kind: str, crawler: Crawler) -> Severity:
    star, search = crawler.name == STAR, crawler.purpose is Purpose.SEARCH
    match kind:
        case "site_blocked" | "key_url_blocked" if crawler.critical:
            return Severity.CRITICAL
        case "key_url_blocked":
            return Severity.NONE
        case "site_blocked" | "site_unblocked":
            notable = star or crawler.critical or crawler.purpose not in _MINOR
            return Severity.WARNING if notable else Severity.INFO
        case "assets_blocked":
            return Severity.WARNING if search else Severity.NONE
        case "preview_image_blocked":
            shows_previews = crawler.purpose is Purpose.PREVIEW and not crawler.ignores_robots
            return Severity.WARNING if shows_previews else Severity.NONE
        case "sitemap_blocked":
            return Severity.WARNING if search or star or crawler.critical else Severity.NONE
        case _:
            return Severity.WARNING if star or search or crawler.purpose is Purpose.ADS else Severity.INFO


def effects(
    files: FilePair, cohorts: Sequence[Cohort], context: SiteContext, sitemaps: Sequence[str]
) -> Iterator[CohortEffect]:
    # Wording can run out of budget unnoticed; it must not take the budget of what decides a finding.
    wording, deciding = Budget(DETAIL_STEPS), Budget(DETAIL_STEPS)
    examples = _Examples(wording, Budget(DETAIL_STEPS))
    still_open = cache(lambda reading: tuple(causes.still_open(reading, wording)[:LISTED]))
    for cohort in cohorts:
        if cohort.lost.whole_site:
            flips = examples.of(cohort, cohort.lost.flips)
            yield CohortEffect("site_blocked", cohort, flips, 1, still_open(cohort.new))
            if sitemaps and _opens_pages(cohort.new, deciding):  # which still need their sitemap
                yield from _blocked_of("sitemap_blocked", sitemaps, cohort, deciding)
        else:
            yield from examples.effect("paths_blocked", cohort, cohort.lost.flips)
            yield from _key_urls(cohort, context)
            if cohort.lost.flips or not cohort.complete:
                yield from _assets(cohort, context.assets, deciding)
                yield from _blocked_of("sitemap_blocked", sitemaps, cohort, deciding)
                yield from _blocked_of("preview_image_blocked", context.images, cohort, deciding)
        kind = "site_unblocked" if cohort.gained.whole_site else "paths_unblocked"
        yield from examples.effect(kind, cohort, cohort.gained.flips)
        if cohort.old.via == STAR and cohort.new.by_name:
            yield from examples.effect("group_shadowed", cohort, _escapes(files, cohort, deciding))


def shortest_first(flips: Iterable[Flip]) -> list[Flip]:
    """Short paths reach furthest."""
    return sorted(flips, key=lambda flip: len(path_text(flip.path)))


@dataclass(frozen=True)
class _Examples:
    """Every effect gets one. The others share a budget, which bounds the size of the report."""

    first: Budget
    others: Budget

    def of(self, cohort: Cohort, flips: Sequence[Flip]) -> tuple[Flip, ...]:
        shortest, *others = shortest_first(flips)[:LISTED]
        listed = [cohort.example(shortest, self.first)]
        with suppress(OutOfBudgetError):
            for flip in others:
                self.others.spend(_STEPS_TO_LIST_A_FLIP + 2 * flip.size)
                listed.append(cohort.example(flip, self.others))
        return tuple(listed)

    def effect(self, kind: str, cohort: Cohort, flips: Sequence[Flip]) -> Iterator[CohortEffect]:
        if flips:
            yield CohortEffect(kind, cohort, self.of(cohort, flips), len(flips))


def _concerns(kind: str, cohort: Cohort) -> bool:
    return any(_usual_severity(kind, crawler) is not Severity.NONE for crawler in cohort.crawlers)


def _key_urls(cohort: Cohort, context: SiteContext) -> Iterator[CohortEffect]:
    """Not bounded: the user chose how many there are."""
    if _concerns("key_url_blocked", cohort):
        by_rules: dict[object, list[Flip]] = {}
        paths = map(without_dots, literal_paths(context.key_urls))
        for flip in cohort.newly_blocked(dict.fromkeys(("/", *paths))):
            by_rules.setdefault(flip.new, []).append(flip)
        for flips in by_rules.values():
            yield CohortEffect("key_url_blocked", cohort, tuple(flips), len(flips))
        for key_url, path in context.redirects:
            if (flip := cohort.at(path)).is_loss and cohort.new.rules.allows(key_url):
                yield CohortEffect("key_url_blocked", cohort, (flip,), 1, key_url=key_url)


def _assets(cohort: Cohort, assets: Sequence[str], budget: Budget) -> Iterator[CohortEffect]:
    if _concerns("assets_blocked", cohort):
        real = cohort.newly_blocked(dict.fromkeys(assets), budget)
        guesses = _likely_assets(cohort.lost.flips)
        if flips := real or cohort.newly_blocked(dict.fromkeys(guesses), budget):
            yield CohortEffect("assets_blocked", cohort, tuple(flips[:LISTED]), len(flips), guessed=not real)


def _blocked_of(kind: str, paths: Sequence[str], cohort: Cohort, budget: Budget) -> Iterator[CohortEffect]:
    if paths and _concerns(kind, cohort) and (flips := cohort.newly_blocked(paths, budget)):
        yield CohortEffect(kind, cohort, tuple(flips[:LISTED]), len(flips))


def _opens_pages(reading: Reading, budget: Budget) -> bool:
    """Whether a blocked site has an Allow line for more than its home page and files such as ads.txt."""
    with suppress(OutOfBudgetError):
        budget.spend(reading.rule_count * STEPS_TO_INDEX_A_RULE)
        return any(not _NO_PAGES.search(shape) for _, shape in reading.exceptions(True, budget))
    return False


def _escapes(files: FilePair, cohort: Cohort, budget: Budget) -> list[Flip]:
    """The gains that `*` still denies to everyone else."""
    star = files.new.reading(files.crawlers.star)
    found: list[Flip] = []
    with cohort.bounded():
        found += (flip for flip in cohort.gained.flips if not permits(budget.decide(star.rules, flip.path)))
    return found


def _likely_assets(flips: Iterable[Flip]) -> Iterator[str]:
    """A script or style for each shape that seems to be aimed at some. The caller checks its verdicts."""
    for shape, old, new in flips:
        if _FILE.search(shape):
            path = shape.removesuffix("*")
        elif (folder := _FOLDER.search(path_text(shape))) and shape.endswith("*"):
            path = shape.removesuffix("*").removesuffix("/") + ("/*.css" if folder["styles"] else "/*.js")
        elif shape == "/wp-*":
            path = "/wp-includes/js/*.js"
        else:
            continue
        # A second star that no one rule has comes from unrelated rules, as /misc/*.css and /*/comment/ are.
        aimed = path.count("*") <= 1 or any(rule and shape in shapes(rule.pattern) for rule in (old, new))
        if aimed and not _BACK_OFFICE.search(path):
            yield path.replace("*", "example")
