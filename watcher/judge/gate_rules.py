"""Gate rules: what a team demands of its file, proved over every URL."""

from collections.abc import Iterable
from typing import NamedTuple

from watcher.diff.wording import at_line, quoted_url, spoken, who
from watcher.model.comparison import Finding, Severity
from watcher.robots.access import resolve
from watcher.robots.crawlers import Crawler
from watcher.robots.parser import RobotsFile
from watcher.robots.proof import Proof, is_pattern, prove


class GateRule(NamedTuple):
    crawler: Crawler
    pattern: str  # a wire path, in which `*` stands for any text
    allowed: bool

    @property
    def text(self) -> str:
        verb = "allow" if self.allowed else "block"
        return f"{verb} {quoted_url(self.pattern)} for {spoken(self.crawler.name)}"


def check_rules(robots: RobotsFile, rules: Iterable[GateRule]) -> tuple[list[GateRule], list[Finding]]:
    """The rules that are proved, and findings for the others."""
    proved = []
    broken: dict[tuple[str, bool, Proof], list[Crawler]] = {}
    for rule in rules:
        proof = prove(resolve(robots, rule.crawler), rule.pattern, allowed=rule.allowed)
        if proof.holds:
            proved.append(rule)
        else:
            broken.setdefault((rule.pattern, rule.allowed, proof), []).append(rule.crawler)
    return proved, [_finding(*breach, crawlers) for breach, crawlers in broken.items()]


def _finding(pattern: str, allowed: bool, proof: Proof, crawlers: list[Crawler]) -> Finding:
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
        "rule_broken",
        Severity.CRITICAL,
        message,
        tuple(crawler.name for crawler in crawlers),
        (url,) if url else (),
        new_line=rule.line if rule else None,
        details={**details, "old_rule": None, "new_rule": rule.text if rule else None},
    )
