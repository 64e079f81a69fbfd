"""What is wrong with one file now, given what the site is expected to be."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from typing import Any, NamedTuple

from watcher.diff import causes
from watcher.diff.cohorts import SITE_STEPS
from watcher.diff.compare import by_cdn
from watcher.diff.context import NO_CONTEXT, SiteContext
from watcher.diff.key_patterns import pattern_finding
from watcher.diff.stance import FOR_CRAWLERS
from watcher.diff.wording import (
    at_line,
    key_url_names,
    quoted,
    redirect_details,
    sentences,
    what_stays_open,
    who,
)
from watcher.judge import mistakes, own_rules
from watcher.judge.blocked import BlockedPages
from watcher.model.comparison import Expect, Finding, Severity
from watcher.model.policy import Policy
from watcher.model.problems import Problem, ProblemKey
from watcher.robots.access import Reading
from watcher.robots.crawlers import Crawler, catalogue
from watcher.robots.parsed_file import ParsedFile
from watcher.robots.parser import PROBES, without_dots
from watcher.robots.proof import Proof, is_pattern, literal_paths, prove
from watcher.robots.rules import Rule, RuleSet, permits
from watcher.robots.shapes import Budget, OutOfBudgetError, readable

_NOTHING_ELSE = "Nor does a noindex or a password keep all its pages out of search"


class _Violation(NamedTuple):
    """Crawlers with equal violations share a finding."""

    kind: str
    rule: Rule | None
    examples: tuple[str, ...]
    still_open: tuple[str, ...] = ()
    pattern: str | None = None  # without examples, its proof is undecided
    key_url: str | None = None  # that redirects to the example


_Breach = tuple[str, str, _Violation]  # with the kind and the subject of its problem


def problems(file: ParsedFile, context: SiteContext = NO_CONTEXT) -> tuple[Problem, ...]:
    """Of this file, and of those on other hosts that the site's pages depend on."""
    is_met = context.expect == Expect.ANY or (context.expect == Expect.CLOSED and context.closed_by)
    found = [] if is_met else list(of_expectation(file, context))
    if context.expect == Expect.CLOSED and not is_met:
        found += _pages_left_open(file, context)
    if context.expect == Expect.OPEN:
        found += [] if context.home_origin else BlockedPages(file, context).problems()
        found += mistakes.problems(file, context)
    found += (
        () if context.home_origin and context.expect == Expect.OPEN else own_rules.problems(file, context)
    )
    if file.marker:
        marked = {id(each.finding): by_cdn(each.finding, file) for each in found}
        found = [Problem(each.key, marked[id(each.finding)]) for each in found]
    if context.expect == Expect.OPEN:
        for other, governed in context.others:
            found += _elsewhere(ParsedFile(other), governed, is_home=governed.site == context.home_origin)
    return tuple({each.key: each for each in reversed(found)}.values())[::-1]


def _elsewhere(file: ParsedFile, context: SiteContext, *, is_home: bool) -> Iterator[Problem]:
    assert context.site
    found = [
        *of_expectation(file, context, is_home=is_home),
        *BlockedPages(file, context, is_home=is_home).problems(),
        *(own_rules.problems(file, context) if is_home else ()),
    ]
    why = ", which decides because the home page redirects there" if is_home else ""
    for each in found:
        finding = replace(
            each.finding,
            message=sentences(each.finding.message, f"That is in {context.site}/robots.txt{why}"),
            details={**each.finding.details, "other_site": context.site},
        )
        yield Problem(each.key, finding)


def of_expectation(file: ParsedFile, context: SiteContext, *, is_home: bool = True) -> tuple[Problem, ...]:
    """Whether the site is open or closed to the critical crawlers, with its key URLs."""
    sharing: dict[_Violation, dict[Crawler, list[ProblemKey]]] = {}
    known: dict[Reading, list[_Breach]] = {}
    for crawler in catalogue(context.policy).critical:
        if (reading := file.reading(crawler)) not in known:
            closed = context.expect == Expect.CLOSED
            known[reading] = list(_openings(reading) if closed else _blocks(reading, context, is_home))
        for kind, subject, violation in known[reading]:
            key = ProblemKey(kind, crawler.name, subject)
            sharing.setdefault(violation, {}).setdefault(crawler, []).append(key)
    found = []
    for violation, keys in sharing.items():
        finding = _finding(violation, list(keys), file, context)
        found += [Problem(key, finding) for each in keys.values() for key in each]
    return tuple(sorted(found, key=lambda problem: problem.finding.kind == "key_url_blocked"))


def left_open(file: ParsedFile, policy: Policy) -> Iterator[Finding]:
    """The Allow lines that open more than the home page of a site that counts as blocked."""
    sharing: dict[Rule, dict[Crawler, str]] = {}
    for crawler in catalogue(policy).critical:
        reading = file.reading(crawler)
        with suppress(OutOfBudgetError):
            for rule, shape in reading.exceptions(True, Budget(SITE_STEPS)) if reading.site_rule else ():
                if shape not in ("/", "/robots.txt"):
                    sharing.setdefault(rule, {}).setdefault(crawler, readable(shape, reading.rules.allows))
    for rule, urls in sharing.items():
        url = next(iter(urls.values()))
        message = f"{who(list(urls))} can crawl {quoted(url)}, though the site is expected to be closed"
        names, details = tuple(each.name for each in urls), {"old_rule": None, "new_rule": rule.text}
        message += f": {at_line(rule)}"
        yield Finding("site_unblocked", Severity.WARNING, message, names, (url,), None, rule.line, details)


def _pages_left_open(file: ParsedFile, context: SiteContext) -> Iterator[Problem]:
    """Each Allow line has a key of its own, so that to approve one is not to approve an open site."""
    demanded = RuleSet.blocking(each.pattern for each in context.rules if each.allowed)
    for finding in left_open(file, context.policy):
        (url,) = finding.examples
        if demanded.allows(url) and not FOR_CRAWLERS.search(url):
            yield from (Problem(ProblemKey(finding.kind, name, url), finding) for name in finding.crawlers)


def _example(reading: Reading, probe: str) -> str:
    return readable(probe, lambda path: reading.rules.decide(path) == reading.probed[probe])


def _openings(reading: Reading) -> Iterator[_Breach]:
    if not reading.site_rule:
        violation = _Violation("site_unblocked", reading.probed[PROBES[1]], (_example(reading, PROBES[1]),))
        yield "site_unblocked", "", violation


def _blocks(reading: Reading, context: SiteContext, is_home: bool) -> Iterator[_Breach]:
    whole, key_urls = None, context.key_urls
    if is_home and (site_rule := reading.site_rule):
        probe = next(probe for probe in PROBES[1:] if reading.probed[probe] == site_rule)
        still_open = tuple(causes.still_open(reading, Budget(SITE_STEPS)))
        real = (path for path in context.pages if reading.rules.decide(path) == site_rule)
        example = min(
            islice(real, 1000), key=lambda path: (len(path), path), default=_example(reading, probe)
        )
        whole = _Violation("site_blocked", site_rule, (example,), still_open)
        yield "site_blocked", "", whole
    by_rule: dict[Rule | None, list[str]] = {}
    for path in dict.fromkeys(("/", *map(without_dots, literal_paths(key_urls)))) if is_home else ():
        if not permits(rule := reading.rules.decide(path)):
            by_rule.setdefault(rule, []).append(path)
    for rule, paths in by_rule.items():
        violation = whole or _Violation("key_url_blocked", rule, tuple(paths))
        yield from (("key_url_blocked", path, violation) for path in paths)
    blocked = {path for paths in by_rule.values() for path in paths}
    for key_url, path in context.redirects:
        if key_url not in blocked and not permits(rule := reading.rules.decide(path)):
            blocked.add(key_url)
            violation = whole or _Violation("key_url_blocked", rule, (path,), key_url=key_url)
            yield "key_url_blocked", key_url, violation
    for pattern in dict.fromkeys(filter(is_pattern, key_urls)):
        holds, url, rule = prove(reading, pattern, allowed=True)
        if not holds:
            violation = whole or _Violation("key_url_blocked", rule, (url,) if url else (), pattern=pattern)
            yield "key_url_blocked", pattern, violation


def _finding(
    violation: _Violation, crawlers: list[Crawler], file: ParsedFile, context: SiteContext
) -> Finding:
    rule = violation.rule
    if violation.pattern:
        proof = Proof(False, next(iter(violation.examples), None), rule)
        return pattern_finding(violation.pattern, proof, crawlers, Severity.CRITICAL, "cannot")
    details: dict[str, Any] = {"old_rule": None, "new_rule": rule.text if rule else None}
    if violation.kind == "site_unblocked":
        state = "can crawl the site, which is expected to be closed"
    elif violation.kind == "site_blocked":
        state = "cannot crawl the site"
        details["still_open"] = list(violation.still_open)
    else:
        state = f"cannot crawl {key_url_names(violation.examples, violation.key_url)}"
        details |= redirect_details(violation.key_url)
    reading = file.reading(crawlers[0])
    message = sentences(
        f"{who(crawlers)} {state}: {at_line(rule) if rule else 'no rule blocks it as a whole'}",
        what_stays_open(violation.still_open),
        _NOTHING_ELSE if violation.kind == "site_unblocked" and context.is_checked else None,
        causes.tie(rule and rule._replace(allow=False), rule, reading),
        causes.cdn(file, rule),
        causes.joined_group(reading, rule),
        causes.fallback_group(crawlers[0], reading, rule),
    )
    names = tuple(crawler.name for crawler in crawlers)
    line = rule.line if rule else None
    return Finding(violation.kind, Severity.CRITICAL, message, names, violation.examples, None, line, details)
