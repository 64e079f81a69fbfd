"""Edits for the problems that a file has by itself, which no earlier version need have been free of."""

from collections.abc import Iterator, Sequence

from watcher.diff import causes
from watcher.diff.context import SiteContext
from watcher.diff.stance import breaches
from watcher.judge import narrowing, own_rules
from watcher.judge.blocked import BlockedPages
from watcher.judge.draft import AGENT, GROUP, RULE, Addition, Draft, Patch, last_line
from watcher.lint.groups import escaped_rules
from watcher.model.comparison import Finding
from watcher.robots.access import Reading
from watcher.robots.crawlers import Crawler, catalogue
from watcher.robots.parser import PROBES, STAR
from watcher.robots.rules import Rule, RuleSet
from watcher.robots.shapes import Budget
from watcher.robots.signals import restated

_STEPS = 3_000_000


class DirectPatches:
    def __init__(self, draft: Draft, context: SiteContext) -> None:
        self._draft, self._context, self._known = draft, context, catalogue(context.policy)
        self.file = draft.file
        self._blocked = BlockedPages(self.file, context)

    def for_finding(self, finding: Finding) -> Iterator[Patch]:
        readings, rule = self._deciding(finding)
        if finding.kind == own_rules.STANCE:
            yield from self._for_stance()
        elif finding.kind == own_rules.RULE:
            yield from self._for_rule(finding, rule)
        elif finding.kind == "site_unblocked" and not rule:
            yield from map(self._closing, readings)
        elif finding.kind == "group_shadowed":
            yield self._general_rules(readings[0])
        elif finding.kind == "paths_unblocked":
            yield frozenset([Addition(self.file.robots.orphans[0].line - 1, AGENT, (), b"User-agent: *")])
        elif rule and finding.kind in ("key_url_blocked", "sitemap_blocked"):
            pattern = finding.details.get("pattern")
            for needed in [pattern] if pattern else [f"{path}$" for path in finding.examples]:
                narrower = len(needed.rstrip("*$")) > len(rule.pattern.rstrip("*$"))
                yield _edit(rule, [f"Allow: {needed}"] if narrower else [], stays=narrower)
        elif rule and finding.kind in ("site_blocked", "site_unblocked"):
            yield self._without(readings, rule, leave_group=finding.kind == "site_blocked")
        elif rule and causes.joined_group(readings[0], rule):
            yield self._without(readings, rule, leave_group=True)
        elif rule and finding.kind == "paths_blocked":
            lost = self._blocked.lost(readings[0]).get(rule, finding.examples)
            are_all = all(path in self._context.pages for path in lost) and not self._context.pages_sampled
            lines, stays = narrowing.for_pages(rule, lost, are_all=are_all)
            yield _edit(rule, lines, stays=stays)
        elif rule:
            needed = self._context.assets if finding.kind == "assets_blocked" else self._context.images
            lines = narrowing.for_files(rule, self._blocked.taken(readings[0], needed).get(rule, ()))
            # A rule that names nothing but such files has nothing left to block.
            is_all = rule.pattern.rstrip("*$").endswith(tuple(line.rpartition("*")[2] for line in lines))
            yield _edit(rule, [] if is_all else lines, stays=not is_all)

    def is_accident(self, finding: Finding) -> bool:
        """Its rule was meant for a word that the lost pages only have within their names."""
        readings, rule = self._deciding(finding) if finding.kind == "paths_blocked" else ([], None)
        lost = self._blocked.lost(readings[0]).get(rule) if rule else None
        return bool(rule and lost and narrowing.whole_words(rule, lost))

    def _deciding(self, finding: Finding) -> tuple[list[Reading], Rule | None]:
        readings = [self.file.reading(self._known.find(name)) for name in finding.crawlers]
        rules = (rule for reading in readings for group in reading.groups for rule in group.rules)
        return readings, next((rule for rule in rules if rule.line == finding.new_line), None)

    def _for_stance(self) -> Iterator[Patch]:
        file, stance = self.file, self._context.stance
        found = [each for each in breaches(file, stance, self._known) if not file.cdn_of(each.line)]
        let_in, shut_out = (
            [each.crawler for each in found if each.crawler and each.lets_in == wanted]
            for wanted in (True, False)
        )
        yield self._own_group(shut_out, [b"Disallow: /"])
        # Without a group of their own they obey `*`, which keeps all that it blocks.
        named = [each for each in let_in if file.reading(each).via == each.chain[0]]
        yield self._agent_lines(named)
        if let_in and not named:
            open_ = (file.reading(each) for each in self._known.critical if not file.reading(each).site_rule)
            yield self._own_group(
                let_in, self._lines_of(next(open_, file.reading(self._known.star))) or [b"Disallow:"]
            )
        for line in {each.line for each in found if each.signal and each.line}:
            text = self._draft.text(line)
            for each in (one for one in found if one.signal and one.line == line):
                text = restated(text, each.signal, says_yes=each.lets_in)
            yield frozenset([line, Addition(line, RULE, (), text)])

    def _for_rule(self, finding: Finding, rule: Rule | None) -> Iterator[Patch]:
        pattern, allowed = finding.details["pattern"], finding.details["allowed"]
        written = pattern.removesuffix("*") if pattern.endswith("*") else f"{pattern}$"
        line = f"{'Allow' if allowed else 'Disallow'}: {written}".encode()
        crawlers = [self._known.find(name) for name in finding.crawlers]
        rule = None if rule and self.file.is_added(rule.line) else rule
        outranks = rule and len(rule.pattern.rstrip("*$")) >= len(written.rstrip("$"))
        for reading in {self.file.reading(each) for each in crawlers}:
            own = [each for each in crawlers if self.file.reading(each) is reading]
            names = {name for each in own for name in each.chain[:1]}
            is_theirs = reading.groups and all(each.name in names for each in reading.groups[-1].agents)
            # What a search engine must have, all may have. Other rules leave other crawlers as they are.
            if STAR in names or is_theirs or (allowed and any(each.critical for each in own)):
                if rule and outranks:
                    yield self._without(
                        [reading], rule, leave_group=allowed and written == "/" and reading.by_name
                    )
                elif reading.groups:
                    yield frozenset(
                        [Addition(last_line(reading.groups[-1]), RULE, (), line, reading.positions[-1])]
                    )
                else:
                    yield self._own_group(own, [line])
            elif written == "/":
                yield self._own_group(own, [line])
            else:
                yield self._own_group(own, [*self._lines_of(reading, rule if outranks else None), line])

    def _lines_of(self, reading: Reading, without: Rule | None = None) -> list[bytes]:
        """Its rules, but for a block of the whole site."""
        rules = (
            rule for group in reading.groups for rule in group.rules if rule.reachable and rule != without
        )
        return [self._draft.text(rule.line) for rule in rules if rule.allow or not _blocks_all(rule)]

    def _agent_lines(self, crawlers: Sequence[Crawler]) -> Patch:
        names = {each.chain[0] for each in crawlers}
        agents = (agent for group in self.file.robots.groups for agent in group.agents)
        return frozenset(
            each.line
            for each in agents
            if {each.name, each.token} & names and not self.file.cdn_of(each.line)
        )

    def _own_group(self, crawlers: Sequence[Crawler], rules: Sequence[bytes]) -> Patch:
        """At the end, in place of the groups that name them now."""
        end = len(self._draft.lines)
        lines = [*([b""] if end else []), *(f"User-agent: {each.name}".encode() for each in crawlers), *rules]
        order = crawlers[0].name.encode() + rules[-1] if crawlers else b""
        added = (Addition(end, GROUP, (*order, 0, number), line) for number, line in enumerate(lines))
        return self._agent_lines(crawlers) | frozenset(added if crawlers else ())

    def _closing(self, reading: Reading) -> Patch:
        if reading.groups:
            return frozenset(
                [Addition(last_line(reading.groups[-1]), RULE, (), b"Disallow: /", reading.positions[-1])]
            )
        end = len(self._draft.lines)
        lines = [b""] * bool(end) + [b"User-agent: *", b"Disallow: /"]
        return frozenset(Addition(end, GROUP, (n,), line) for n, line in enumerate(lines))

    def _general_rules(self, reading: Reading) -> Patch:
        star = self.file.reading(self._known.star)
        missing = {*escaped_rules(star, reading, Budget(_STEPS)), *star.rules.allow_rules}
        after, position = last_line(reading.groups[-1]), reading.positions[-1]
        return frozenset(
            Addition(after, RULE, (rule.line,), self._draft.text(rule.line), position)
            for rule in missing
            if rule[:2] not in reading.rules.rules
        )

    def _without(self, readings: Sequence[Reading], rule: Rule, *, leave_group: bool) -> Patch:
        verdicts = [reading.explain(rule) for reading in readings]
        named = {verdict.agent.line for verdict in verdicts if verdict.agent}
        shared = any(verdict.group and len(verdict.group.agents) > len(named) for verdict in verdicts)
        # The other crawlers of a block list are meant to stay blocked.
        return frozenset(named if shared and leave_group else [rule.line])


def _blocks_all(rule: Rule) -> bool:
    return not all(map(RuleSet([rule]).allows, PROBES[1:]))


def _edit(rule: Rule, lines: Sequence[str], *, stays: bool) -> Patch:
    added = (Addition(rule.line, RULE, (), line.encode()) for line in lines)
    return frozenset([*added, *([] if stays else [rule.line])])
