"""Turns effects into findings about access: one for all the crawlers that are affected alike."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from operator import attrgetter
from typing import Any, NamedTuple

from watcher.diff import causes
from watcher.diff.cohorts import Cohort, Flip
from watcher.diff.effects import CohortEffect, severity, shortest_first
from watcher.diff.files import FilePair
from watcher.diff.reach import reach, usual_pages
from watcher.diff.wording import (
    at_line,
    key_url_names,
    quoted,
    quoted_url,
    redirect_details,
    sentences,
    some_urls,
    what_stays_open,
    who,
)
from watcher.model.comparison import Finding, Severity
from watcher.model.kinds import KINDS
from watcher.robots.crawlers import Crawler
from watcher.robots.harm import own_purposes
from watcher.robots.parser import STAR
from watcher.robots.rules import Rule
from watcher.text import listing, plural, shorten

EXAMPLES = 10
_LONGEST_RULE = 2048  # a line of 16 KB can decide for thousands of groups
_MOST_UNFOLDED = 3  # more findings than this with an example in common are folded into one
_NAME, _TRAITS, _RANK = map(attrgetter, ("name", "traits", "listed_at"))


class FindingGroup(NamedTuple):
    level: Severity
    crawlers: Sequence[Crawler]
    effects: Mapping[str, CohortEffect]  # by crawler; they have the same examples, in the same order
    explain: bool  # False where a graver finding gives the cause
    parts: tuple["FindingGroup", ...] = ()  # the groups folded into this one, with all their own examples

    @property
    def effect(self) -> CohortEffect:
        return self.effects[self.crawlers[0].name]


def access_findings(files: FilePair, effects: Iterable[CohortEffect]) -> Iterator[Finding]:
    return (_finding(files, group) for group in _grouped(files, effects))


def finding_for(
    files: FilePair, crawlers: Sequence[Crawler], effect: CohortEffect, level: Severity
) -> Finding:
    effects = {each.name: effect for each in crawlers}
    return _finding(files, FindingGroup(level, crawlers, effects, explain=True))


def _lines(flip: Flip) -> dict[str, int | None]:
    return {"old_line": flip.old.line if flip.old else None, "new_line": flip.new.line if flip.new else None}


def _texts(flip: Flip) -> dict[str, str | None]:
    return {"old_rule": _text(flip.old), "new_rule": _text(flip.new)}


def _text(rule: Rule | None) -> str | None:
    return shorten(rule.text, _LONGEST_RULE) if rule else None


def _changes(effect: CohortEffect) -> dict[str, Any]:
    flips = effect.flips
    if effect.kind == "paths_blocked":  # its most harmful block leads the finding, but not this list
        flips = tuple(shortest_first(flips))
    details: dict[str, Any] = {
        "count": effect.count,
        "changes": [{"example": flip.path, **_lines(flip), **_texts(flip)} for flip in flips],
    }
    if effect.kind == "site_blocked":
        details["still_open"] = list(effect.still_open)
    if effect.kind == "assets_blocked":
        details["guessed"] = effect.guessed
    return details | redirect_details(effect.key_url)


def _finding(files: FilePair, group: FindingGroup) -> Finding:
    crawlers, effect = group.crawlers, group.effect
    first, what = effect.flips[0], _what(effect)
    details = _texts(first) | _changes(effect)
    names = tuple(map(_NAME, crawlers))
    lines = {each: _lines(each.flips[0]) for each in set(map(group.effects.__getitem__, names))}
    if folded := any(each != lines[effect] for each in lines.values()):
        details["lines"] = {name: lines[group.effects[name]] for name in names}
    if purposes := own_purposes(crawlers):
        details["purposes"] = purposes
    if effect.kind == "paths_blocked" and (words := _reach(effect, first)):
        details["reach"] = words
    if effect.kind == "site_blocked" and group.explain:
        details |= causes.under_block(effect.cohort)
    if group.parts:
        details["parts"] = [
            {"crawlers": [crawler.name for crawler in part.crawlers], **_changes(part.effect)}
            for part in group.parts
        ]
    if KINDS[effect.kind].blocks:
        details["blocked"] = what
    message = sentences(
        _headline(files, crawlers, effect, what) + (", and likewise in other groups" if folded else ""),
        _differences(group) or what_stays_open(effect.still_open),
        *(_explanations(files, crawlers, effect) if group.explain else ()),
        causes.ignored(crawlers),
    )
    examples = tuple(flip.path for flip in effect.flips[:EXAMPLES])
    old_line, new_line = lines[effect].values()
    return Finding(effect.kind, group.level, message, names, examples, old_line, new_line, details)


def _differences(group: FindingGroup) -> str | None:
    """What a folded finding must not pass off as true of all its crawlers."""
    if len({part.effect.still_open for part in group.parts}) > 1:
        part = next(part for part in group.parts if part.effect.still_open)
        still_open = some_urls(part.effect.still_open, 4)
        return f"What stays open differs; for {who(part.crawlers)} it is {still_open}"
    if any(part.effect.count > group.effect.count for part in group.parts):
        return "For some of them, other URLs change too"
    return None


def _headline(files: FilePair, crawlers: Sequence[Crawler], effect: CohortEffect, what: str) -> str:
    if effect.kind == "group_shadowed":
        return _shadowing(files, crawlers, effect)
    deed = "use" if all(each.governs_use for each in crawlers) else "crawl"  # such a name fetches nothing
    verb = f"can now {deed}" if KINDS[effect.kind].opens else f"can no longer {deed}"
    others = len({(flip.old, flip.new) for flip in effect.flips}) - 1 + effect.count - len(effect.flips)
    more = f" (and {plural(others, 'more rule')})" if others else ""
    return f"{who(crawlers)} {verb} {what}: {_reason(effect.flips[0], effect.cohort)}{more}"


def _what(effect: CohortEffect) -> str:
    paths = [flip.path for flip in effect.flips]
    such_as = listing([quoted_url(path, 60) for path in paths[:2]])
    match effect.kind:
        case "site_blocked":
            return "the site"
        case "site_unblocked":
            return f"part of the site, such as {such_as}" if effect.cohort.new.site_rule else "the site"
        case "key_url_blocked":
            return key_url_names(paths, effect.key_url)
        case "assets_blocked" if effect.guessed:
            return f"what look like scripts or styles, such as {such_as}"
        case "assets_blocked":
            return f"scripts or styles of its pages, such as {such_as}"
        case "preview_image_blocked":
            return f"{such_as}, which link previews show as their image"
        case "sitemap_blocked":
            return f"the sitemap{'s' * (len(paths) > 1)} {some_urls(paths)}"
        case "paths_blocked" if first := _reach(effect, effect.flips[0]):
            second = (_reach(effect, flip) or quoted_url(flip.path, 60) for flip in effect.flips[1:2])
            return " or ".join([first, *second]).replace("everything ", "anything ")
        case _:
            return f"URLs such as {such_as}"


def _reach(effect: CohortEffect, flip: Flip) -> str | None:
    old, new, rule = effect.cohort.old, effect.cohort.new, flip.new
    if not (rule and effect.cohort.indexed) or rule[:2] in old.rules.rules:
        return None
    paths = usual_pages(rule) if effect.real is None else effect.real & {flip.path}
    return reach(new, rule, (each for each in paths if old.rules.allows(each) and not new.rules.allows(each)))


def _reason(flip: Flip, cohort: Cohort) -> str:
    """Points to the rule that came or went, which need not be the one that now decides."""
    if flip.new and not (flip.old and cohort.indexed and flip.new[:2] in cohort.old.rules.rules):
        return at_line(flip.new)
    assert flip.old  # two files without a matching rule agree
    gone = f"{quoted(flip.old.text)} (old line {flip.old.line}) no longer applies"
    return f"{gone}, which leaves {at_line(flip.new)}" if flip.new and not flip.new.allow else gone


def _shadowing(files: FilePair, crawlers: Sequence[Crawler], effect: CohortEffect) -> str:
    escaped = effect.flips[0].old
    agent = files.new.reading(crawlers[0]).explain(None).agent
    assert escaped and agent  # it was blocked, and has a named group
    more = f" and {plural(effect.count - 1, 'more rule')}" if effect.count > 1 else ""
    first, *others = crawlers
    own = agent.name == first.chain[0] or agent.token == first.chain[0]
    has = "has its own group" if own else f"follows the {quoted(agent.spelling)} group"
    return sentences(
        f"{who([first])} now {has} (line {agent.line}) and no longer obeys "
        f"{quoted(escaped.text)}{more} of the * group",
        f"The same goes for {who(others)}" if others else None,
    )


def _explanations(files: FilePair, crawlers: Sequence[Crawler], effect: CohortEffect) -> Iterator[str | None]:
    if effect.kind in ("group_shadowed", "assets_blocked", "sitemap_blocked", "preview_image_blocked"):
        return  # these come on top of a finding that gives the cause
    _, old, new = effect.flips[0]
    reading = files.new.reading(crawlers[0])
    if effect.cohort.indexed:
        yield causes.tie(old, new, reading)
        yield causes.miswritten(old, effect.cohort.new)
    yield causes.cut_off(files.new, new)
    yield causes.cdn(files.new, new)
    yield causes.joined_group(reading, new)
    yield causes.orphaned(old, files.new)
    yield causes.fallback_group(crawlers[0], reading, new)
    if effect.cohort.old.by_name and reading.via == STAR:
        yield f"{who(crawlers[:1])} no longer has rules of its own, and follows those for all crawlers"


def incomplete_finding(cohorts: Iterable[Cohort]) -> Iterator[Finding]:
    crawlers = [crawler for cohort in cohorts if not cohort.complete for crawler in cohort.crawlers]
    crawlers.sort(key=lambda crawler: not crawler.critical)
    if crawlers:
        message = (
            f"{who(crawlers)} may have lost or gained more URLs than reported: the rules are too many or "
            "too tangled to compare in full. A block of the whole site would have been found"
            f"{'' if crawlers[-1].known else ' for any known crawler'}; "
            "check the URLs that matter one by one"
        )
        yield Finding("analysis_incomplete", Severity.WARNING, message, tuple(c.name for c in crawlers))


def _grouped(files: FilePair, effects: Iterable[CohortEffect]) -> Iterator[FindingGroup]:
    """Decides which crawlers share a finding. Every example must hold for each of them."""
    alike: dict[object, list[FindingGroup]] = {}
    for group in _identical(files, effects):
        effect = group.effect
        if group.crawlers[0].critical:  # these keep their own lines and causes
            yield group
        else:
            in_part = effect.kind == "site_unblocked" and bool(effect.cohort.new.site_rule)
            alike.setdefault((effect.kind, group.level, in_part), []).append(group)
    for each in alike.values():
        yield from _by_example(each) if len(each) > _MOST_UNFOLDED else each


def _identical(files: FilePair, effects: Iterable[CohortEffect]) -> Iterator[FindingGroup]:
    """Crawlers for which the same rules change the same URLs."""
    found: dict[object, list[CohortEffect]] = {}
    for effect in effects:
        rules = tuple((f.path, f.old and f.old[:2], f.new and f.new[:2]) for f in effect.flips)
        found.setdefault((effect.kind, rules, effect.count, effect.still_open), []).append(effect)
    places, last = files.crawlers.positions, len(files.crawlers.positions)
    for same in found.values():
        levels: dict[Severity, list[Crawler]] = defaultdict(list)
        of: dict[str, CohortEffect] = {}
        for effect in same:
            crawlers = [each for each in effect.cohort.crawlers if each.name not in of]
            of |= dict.fromkeys(map(_NAME, crawlers), effect)
            samples = dict(zip(map(_TRAITS, crawlers), crawlers, strict=True))
            by_traits = {key: levels[severity(effect.kind, each, files)] for key, each in samples.items()}
            for each in crawlers:
                by_traits[each.traits].append(each)
        told: set[CohortEffect] = set()
        for level in sorted(levels.keys() - {Severity.NONE}, reverse=True):
            crawlers = levels[level]
            if same[1:]:  # each cohort is in the catalogue's order already
                crawlers.sort(key=lambda each: places.get(each.name, last))
            crawlers.sort(key=_RANK)
            for part in _by_line(crawlers, of) if same[1:] else [crawlers]:
                yield FindingGroup(level, part, of, explain=of[part[0].name] not in told)
                told.add(of[part[0].name])


def _by_line(crawlers: list[Crawler], effects: Mapping[str, CohortEffect]) -> list[list[Crawler]]:
    parts: dict[object, list[Crawler]] = defaultdict(list)
    for crawler in crawlers:
        _, old, new = effects[crawler.name].flips[0]
        parts[old and old.line, new and new.line].append(crawler)
    return list(parts.values()) if len(parts) <= _MOST_UNFOLDED else [crawlers]


def _by_example(alike: list[FindingGroup]) -> Iterator[FindingGroup]:
    """Each group joins the others that have its most widespread example."""
    spread = Counter(flip.path for group in alike for flip in group.effect.flips)
    sharing: dict[str, list[FindingGroup]] = {}
    for group in alike:
        paths = (flip.path for flip in group.effect.flips)
        sharing.setdefault(max(paths, key=spread.__getitem__), []).append(group)
    for parts in sharing.values():
        yield from [_folded(parts)] if len(parts) > _MOST_UNFOLDED else parts


def _folded(parts: list[FindingGroup]) -> FindingGroup:
    parts = sorted(parts, key=lambda part: part.crawlers[0].listed_at)
    common = set.intersection(*({flip.path for flip in part.effect.flips} for part in parts))
    paths = list(dict.fromkeys(flip.path for flip in parts[0].effect.flips if flip.path in common))
    narrowed: dict[CohortEffect, CohortEffect] = {}
    crawlers: dict[str, Crawler] = {}
    effects: dict[str, CohortEffect] = {}
    for crawler, effect in ((each, part.effects[each.name]) for part in parts for each in part.crawlers):
        if effect not in narrowed:
            by_path = {flip.path: flip for flip in effect.flips}
            narrowed[effect] = replace(effect, flips=tuple(map(by_path.__getitem__, paths)), count=len(paths))
        crawlers[crawler.name], effects[crawler.name] = crawler, narrowed[effect]
    ranked = sorted(crawlers.values(), key=_RANK)
    return FindingGroup(parts[0].level, ranked, effects, parts[0].explain, tuple(parts))
