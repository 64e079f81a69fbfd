"""Turns effects into findings about access: one for all the crawlers that share a story."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from watcher.diff import causes
from watcher.diff.change import Change
from watcher.diff.cohorts import Cohort, Flip
from watcher.diff.effects import Effect, severity
from watcher.diff.wording import at_line, key_url_names, quoted, sentences, some, what_stays_open, who
from watcher.model.report import Finding, Severity
from watcher.robots.crawlers import Crawler
from watcher.robots.parser import STAR
from watcher.text import listing, plural

EXAMPLES = 10
_APART = 3  # crawlers under more copies of one rule than this are folded into one finding


class _Member(NamedTuple):
    crawler: Crawler
    effect: Effect


def access_findings(change: Change, effects: Iterable[Effect]) -> Iterator[Finding]:
    stories: dict[object, dict[Severity, list[_Member]]] = {}
    for effect in effects:
        rules = tuple((f.path, f.old and f.old[:2], f.new and f.new[:2]) for f in effect.flips)
        story = stories.setdefault((effect.kind, rules, effect.count, effect.still_open), {})
        for crawler in effect.cohort.crawlers:
            if (level := severity(effect.kind, crawler, change.expect)) is not Severity.NONE:
                story.setdefault(level, []).append(_Member(crawler, effect))
    ranks = {crawler.name: rank for rank, crawler in enumerate(change.crawlers.with_star)}
    for story in stories.values():
        told: set[Effect] = set()
        for level in sorted(story, reverse=True):
            members = sorted(story[level], key=lambda member: ranks.get(member.crawler.name, len(ranks)))
            for part in _by_line(members):
                yield _finding(change, level, part, explain=part[0].effect not in told)
                told.add(part[0].effect)


def _by_line(members: list[_Member]) -> list[list[_Member]]:
    parts: dict[object, list[_Member]] = {}
    for member in members:
        parts.setdefault(tuple(_lines(member.effect.flips[0]).values()), []).append(member)
    return list(parts.values()) if len(parts) <= _APART else [members]


def _lines(flip: Flip) -> dict[str, int | None]:
    return {"old_line": flip.old.line if flip.old else None, "new_line": flip.new.line if flip.new else None}


def _texts(flip: Flip) -> dict[str, str | None]:
    return {"old_rule": flip.old.text if flip.old else None, "new_rule": flip.new.text if flip.new else None}


def _finding(change: Change, level: Severity, members: list[_Member], explain: bool) -> Finding:
    crawlers = [member.crawler for member in members]
    effect = members[0].effect
    first = effect.flips[0]
    details: dict[str, Any] = {
        **_texts(first),
        "count": effect.count,
        "changes": [{"example": flip.path, **_lines(flip), **_texts(flip)} for flip in effect.flips],
    }
    if effect.kind == "site_blocked":
        details["still_open"] = list(effect.still_open)
    if effect.kind == "assets_blocked":
        details["guessed"] = effect.guessed
    lines = {member.crawler.name: _lines(member.effect.flips[0]) for member in members}
    folded = any(each != _lines(first) for each in lines.values())
    if folded:
        details["lines"] = lines
    message = sentences(
        _headline(change, crawlers, effect) + (", and likewise in other groups" if folded else ""),
        what_stays_open(effect.still_open),
        *(_explanations(change, crawlers, effect) if explain else ()),
        causes.ignored(crawlers),
    )
    examples = tuple(flip.path for flip in effect.flips[:EXAMPLES])
    old_line, new_line = _lines(first).values()
    return Finding(effect.kind, level, message, tuple(lines), examples, old_line, new_line, details)


def _headline(change: Change, crawlers: Sequence[Crawler], effect: Effect) -> str:
    if effect.kind == "group_shadowed":
        return _shadowing(change, crawlers, effect)
    verb = "can now crawl" if effect.kind.endswith("_unblocked") else "can no longer crawl"
    others = len({(flip.old, flip.new) for flip in effect.flips}) - 1 + effect.count - len(effect.flips)
    more = f" (and {plural(others, 'more rule')})" if others else ""
    return f"{who(crawlers)} {verb} {_what(effect)}: {_reason(effect.flips[0], effect.cohort)}{more}"


def _what(effect: Effect) -> str:
    paths = [flip.path for flip in effect.flips]
    such_as = listing([quoted(path, 60) for path in paths[:2]])
    match effect.kind:
        case "site_blocked":
            return "the site"
        case "site_unblocked":
            return f"part of the site, such as {such_as}" if effect.cohort.new.site_rule else "the site"
        case "key_url_blocked":
            return key_url_names(paths)
        case "assets_blocked" if effect.guessed:
            return f"what look like scripts or styles, such as {such_as}"
        case "assets_blocked":
            return f"scripts or styles of the home page, such as {such_as}"
        case "sitemap_blocked":
            return f"the sitemap{'s' * (len(paths) > 1)} {some(paths)}"
        case _:
            return f"URLs such as {such_as}"


def _reason(flip: Flip, cohort: Cohort) -> str:
    """Points to the rule that came or went, which need not be the one that now decides."""
    if flip.new and not (flip.old and cohort.indexed and flip.new[:2] in cohort.old.rules.rules):
        return at_line(flip.new)
    assert flip.old  # two files without a matching rule agree
    gone = f"{quoted(flip.old.text)} (old line {flip.old.line}) no longer applies"
    return f"{gone}, which leaves {at_line(flip.new)}" if flip.new and not flip.new.allow else gone


def _shadowing(change: Change, crawlers: Sequence[Crawler], effect: Effect) -> str:
    escaped = effect.flips[0].old
    agent = change.new.reading(crawlers[0]).explain(None).agent
    assert escaped and agent  # it was blocked, and has a named group
    more = f" and {plural(effect.count - 1, 'more rule')}" if effect.count > 1 else ""
    first, *others = crawlers
    own = agent.name == first.chain[0] or agent.token == first.chain[0]
    group = "has its own group" if own else f"follows the {quoted(agent.spelling)} group"
    return sentences(
        f"{who([first])} now {group} (line {agent.line}) and no longer obeys "
        f"{quoted(escaped.text)}{more} of the * group",
        f"The same goes for {who(others)}" if others else None,
    )


def _explanations(change: Change, crawlers: Sequence[Crawler], effect: Effect) -> Iterator[str | None]:
    if effect.kind in ("group_shadowed", "assets_blocked", "sitemap_blocked"):
        return  # these come on top of a finding that gives the cause
    path, old, new = effect.flips[0]
    reading = change.new.reading(crawlers[0])
    if effect.cohort.indexed:
        yield causes.tie(old, new, reading)
    yield causes.cut_off(change.new, new)
    yield causes.cloudflare(change.new, new)
    yield causes.joined_group(reading, new)
    yield causes.orphaned(old, change.new)
    yield causes.borrowed_group(crawlers[0], reading, new)
    if effect.cohort.old.by_name and reading.via == STAR:
        yield f"{who(crawlers[:1])} lost its named group, and now obeys the * group"
    if " " in path:
        yield "Google matches a space literally but requests it as %20, so its crawlers may not notice"


def incomplete_finding(cohorts: Iterable[Cohort]) -> Iterator[Finding]:
    crawlers = [crawler for cohort in cohorts if not cohort.complete for crawler in cohort.crawlers]
    crawlers.sort(key=lambda crawler: not crawler.critical)
    if crawlers:
        message = (
            f"{who(crawlers)} may have lost or gained more URLs than reported: the rules are too many or "
            "too tangled to compare in full. A block of the whole site would have been found; "
            "check the URLs that matter with `watcher test`"
        )
        yield Finding("analysis_incomplete", Severity.WARNING, message, tuple(c.name for c in crawlers))
