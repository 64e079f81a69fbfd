"""What an owner demands of the file, proved over every URL: a stance on AI, and rules."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from watcher.diff.context import SiteContext
from watcher.diff.stance import Breach, breaches, covered
from watcher.diff.wording import at_line, quoted, quoted_url, sentences, some, spoken, who
from watcher.model.comparison import Finding, Severity
from watcher.model.policy import AI_PURPOSES, PURPOSES, OwnRule, Stance
from watcher.model.problems import Problem, ProblemKey
from watcher.robots.cdn import Marker
from watcher.robots.crawlers import Catalogue, Crawler, catalogue
from watcher.robots.parsed_file import ParsedFile
from watcher.robots.proof import Proof, is_pattern, prove

RULE, STANCE = "rule_broken", "stance_broken"


class GateRule(NamedTuple):
    """An `OwnRule` for one crawler."""

    crawler: Crawler
    pattern: str
    allowed: bool

    @property
    def text(self) -> str:
        verb = "allow" if self.allowed else "block"
        return f"{verb} {quoted_url(self.pattern)} for {spoken(self.crawler.name)}"


def for_crawlers(rules: Iterable[OwnRule], known: Catalogue) -> list[GateRule]:
    return list(
        dict.fromkeys(
            GateRule(each, rule.pattern, rule.allowed) for rule in rules for each in _meant(rule.who, known)
        )
    )


def _meant(who: str, known: Catalogue) -> list[Crawler]:
    """A purpose stands for the crawlers that heed the file, and for AI for those that a stance covers."""
    if (purposes := PURPOSES.get(who.lower())) is None:
        return [known.find(who)]
    heeding = (
        covered(known)
        if purposes[0] in AI_PURPOSES
        else [each for each in known if not (each.ignores_robots or each.retired)]
    )
    return [each for each in heeding if each.purpose in purposes]


def demanded_of(context: SiteContext) -> tuple[str, ...]:
    """The names of all crawlers that a stance or a purpose could stand for, if the site has one."""
    by_purpose = context.stance != Stance.NONE or any(each.who.lower() in PURPOSES for each in context.rules)
    return tuple(sorted(each.name for each in catalogue(context.policy))) if by_purpose else ()


def problems(file: ParsedFile, context: SiteContext) -> Iterator[Problem]:
    known = catalogue(context.policy)
    broken: dict[tuple[str, bool, Proof], list[Crawler]] = {}
    proofs: dict[object, Proof] = {}  # most crawlers obey the same groups
    for rule in for_crawlers(context.rules, known):
        reading = file.reading(rule.crawler)
        if (claim := (reading, rule.pattern, rule.allowed)) not in proofs:
            proofs[claim] = prove(reading, rule.pattern, allowed=rule.allowed)
        if not proofs[claim].holds:
            broken.setdefault((rule.pattern, rule.allowed, proofs[claim]), []).append(rule.crawler)
    for (pattern, allowed, proof), crawlers in broken.items():
        finding = _of_rule(pattern, allowed, proof, crawlers)
        yield from (Problem(key_of(GateRule(each, pattern, allowed)), finding) for each in crawlers)
    by_cause: dict[bool, list[Breach]] = {}
    for each in breaches(file, context.stance, known):
        by_cause.setdefault(bool(file.cdn_of(each.line)), []).append(each)
    for found in by_cause.values():
        finding = _of_stance(context.stance, found, file.cdn_of(found[0].line))
        yield from (
            Problem(
                ProblemKey(
                    STANCE,
                    one.crawler.name if one.crawler else "",
                    one.signal or ("in" if one.lets_in else "out"),
                ),
                finding,
            )
            for one in found
        )


def key_of(rule: GateRule) -> ProblemKey:
    return ProblemKey(RULE, rule.crawler.name, f"{'allow' if rule.allowed else 'block'} {rule.pattern}")


def notice(new: Sequence[Problem], days: int) -> Finding:
    """For crawlers that the catalogue has gained, and for which the file does not yet do what is wanted."""
    names = list(dict.fromkeys(each.key.crawler for each in new))
    shut_out = list(
        dict.fromkeys(each.key.crawler for each in new if each.key.subject in ("out", "block /*"))
    )
    lines = [*(f"User-agent: {name}" for name in shut_out), "Disallow: /"] if shut_out else []
    message = sentences(
        f"watcher has learned of {some(names)}, for which the file does not yet do what its owner wants",
        f"These lines at its end shut {'them' if shut_out[1:] else 'it'} out: {' | '.join(lines)}"
        if lines
        else None,
    )
    reason = f"it becomes a problem only after {days} days"
    return Finding(
        new[0].key.kind,
        Severity.INFO,
        message,
        tuple(names),
        details={"case": "new_crawlers", "add": lines},
        why_routine=reason,
    )


def _of_stance(stance: Stance, found: Sequence[Breach], marker: Marker | None) -> Finding:
    def place(breach: Breach) -> str:
        where = f"the section that {marker.cdn} adds has" if marker else f"line {breach.line},"
        return f"{where} {quoted(breach.text or '')}"

    let_in, shut_out = (
        [each.crawler for each in found if each.crawler and each.lets_in == wanted]
        for wanted in (False, True)
    )
    lined = next((each for each in found if each.line), None)
    blocking = next((each for each in found if each.crawler and each.lets_in), None)
    deed = "use" if all(each.governs_use for each in let_in) else "crawl"
    message = sentences(
        f"The stance on AI is {stance}",
        f"{some([each.name for each in let_in])} can {deed} the site, or a part of it" if let_in else None,
        f"{some([each.name for each in shut_out])} {'are' if shut_out[1:] else 'is'} shut out: "
        f"{place(blocking)}"
        if blocking
        else None,
        *dict.fromkeys(f"A signal says otherwise: {place(each)}" for each in found if each.signal),
    )
    details = {
        "stance": stance.value,
        "new_rule": lined and lined.text,
        "case": "stance_shuts_out" if shut_out and not let_in else "",
    }
    names = tuple(each.name for each in (*let_in, *shut_out))
    return Finding(STANCE, Severity.WARNING, message, names, new_line=lined and lined.line, details=details)


def _of_rule(pattern: str, allowed: bool, proof: Proof, crawlers: list[Crawler]) -> Finding:
    _, url, rule = proof
    demand = f"{quoted_url(pattern) if is_pattern(pattern) or not url else 'it'} must be "
    demand += "allowed" if allowed else "blocked"
    if url:
        cause = at_line(rule) if rule else "no line blocks it"
        verb = "cannot" if allowed else "can"
        message = f"{who(crawlers)} {verb} crawl {quoted_url(url)}, but {demand}: {cause}"
    else:
        message = (
            f"For {who(crawlers)}, {demand}, but the file is too tangled to prove that it is. "
            "Use fewer * in the file or in the gate rule"
        )
    details = {"pattern": pattern, "allowed": allowed, "decided": proof.decided}
    return Finding(
        RULE,
        Severity.CRITICAL,
        message,
        tuple(crawler.name for crawler in crawlers),
        (url,) if url else (),
        new_line=rule.line if rule else None,
        details={**details, "old_rule": None, "new_rule": rule.text if rule else None},
    )
