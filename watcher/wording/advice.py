"""Groups findings by their cause, and says what they cost and what to do, for messages and pages alike."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from watcher.model.comparison import REPAIR, Expect, Finding
from watcher.model.kinds import KINDS, NO_FILE_KINDS, kind_of_finding
from watcher.model.pages import WORDPRESS
from watcher.model.policy import AI_PURPOSES
from watcher.robots.harm import brings_visitors, crawlers_of, is_major, ranked
from watcher.text import listing
from watcher.wording import audiences

_BLOCKED = {
    "site_blocked": "the site",
    "key_url_blocked": "the blocked pages",
    "paths_blocked": "the blocked pages",
}
_Line = tuple[str, int]  # in which of the two files, and its number
_BY_SETTING = ("sitemap_removed", "site_blocked")
_GENERATED = (
    "WordPress writes robots.txt by itself, unless there is such a file. Look for the line in the SEO "
    "plug-in's robots.txt editor."
)


class Cause(NamedTuple):
    """The findings that one edit would end."""

    root: Finding  # the one that says why
    findings: list[Finding]  # the gravest first, with the root

    @property
    def is_repair(self) -> bool:
        return all(each.details.get(REPAIR) for each in self.findings)

    @property
    def needs_person(self) -> bool:
        return any(each.needs_person and not each.details.get(REPAIR) for each in self.findings)

    @property
    def effects(self) -> list[Finding]:
        """The root, and the first of each other kind that it does not imply."""
        firsts = {self.root.kind: self.root}
        for each in self.findings:
            blocks = KINDS[each.kind].blocks and (self.root.routine or not each.routine)
            if blocks or each.severity > self.root.severity:
                firsts.setdefault(each.kind, each)
        return list(firsts.values())


class Advice(NamedTuple):
    costs: tuple[str, ...]
    steps: tuple[str, ...]


def by_cause(findings: Sequence[Finding]) -> list[Cause]:
    """The most harmful first."""
    findings = ranked(findings)
    no_file = next((each for each in findings if each.kind in NO_FILE_KINDS), None)
    section = next((each for each in findings if each.kind == "cdn_section_added"), None)
    stances = [each for each in findings if each.kind == "stance_broken" and not section]
    setting = next(filter(_is_setting, findings), None)
    causes: list[Cause] = []
    of_root: dict[int, int] = {}  # both give places in `causes`, of which a hostile file has thousands
    of_line: defaultdict[_Line, set[int]] = defaultdict(set)
    for finding in findings:
        root = no_file if no_file and _follows_from_no_file(finding) else finding
        root = (
            section if section and "cdn" in finding.details and finding.severity <= section.severity else root
        )
        root = next((each for each in stances if _is_side_of(each, finding)), root)
        root = setting if setting and finding.kind in _BY_SETTING else root
        # Where every line that decides the finding decides a root too, mending that root mends both.
        sharing = [of_line[line] for line in _lines(finding)]
        explaining = set.intersection(*sharing) if sharing else ()
        place = min((of_root.get(id(root), len(causes)), *explaining))
        if place == len(causes):
            causes.append(Cause(root, []))
            of_root[id(root)] = place
            for line in _lines(root):
                of_line[line].add(place)
        causes[place].findings.append(finding)
    return causes


def by_setting(findings: Sequence[Finding]) -> bool:
    """All that is wrong comes of one setting in WordPress, so an edit of the file would be no cure."""
    return any(map(_is_setting, findings)) and all(
        _is_setting(each.root) for each in by_cause(findings) if each.needs_person
    )


def _is_setting(finding: Finding) -> bool:
    return finding.details.get("case") == "discouraged"


def advice_for(findings: Sequence[Finding], expect: Expect = Expect.OPEN) -> Advice:
    causes, harms = _harmful(findings)
    # Blocks of one kind share their cost, however many lines they take.
    costs = [cost for each in causes for cost in _costs(each.findings[0], harms)]
    return Advice(_distinct(costs), _steps(causes, harms, expect))


def steps_for(findings: Sequence[Finding], expect: Expect) -> tuple[str, ...]:
    return _steps(*_harmful(findings), expect)


def _harmful(findings: Sequence[Finding]) -> tuple[list[Cause], list[Finding]]:
    causes = [each for each in by_cause(findings) if each.needs_person]
    return causes, [each for cause in causes for each in cause.findings if each.needs_person]


def _steps(causes: Sequence[Cause], harms: Sequence[Finding], expect: Expect) -> tuple[str, ...]:
    """Whoever watches someone else's site can mend nothing there."""
    roots = (each.root for each in causes if expect != Expect.ANY or kind_of_finding(each.root).monitor_side)
    return _distinct([_step(each, harms) for each in roots])


def _is_side_of(stance: Finding, finding: Finding) -> bool:
    is_access = finding.kind in ("site_blocked", "site_unblocked")
    return is_access and finding.needs_person and set(finding.crawlers) <= set(stance.crawlers)


def _distinct(sentences: Sequence[str | None]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, sentences)))


def _follows_from_no_file(finding: Finding) -> bool:
    lost = ("sitemap_removed", "crawl_delay_changed", "field_changed")
    return KINDS[finding.kind].opens or finding.kind in (*NO_FILE_KINDS, *lost)


def _lines(finding: Finding) -> set[_Line]:
    kind, details = KINDS[finding.kind], finding.details
    if not (kind.blocks or kind.opens):
        return set()
    side = "new_line" if kind.blocks else "old_line"
    deciding = [
        {side: getattr(finding, side)},
        *details.get("changes", ()),
        *details.get("lines", {}).values(),
    ]
    return {(side, each[side]) for each in deciding if each.get(side)}


def _costs(finding: Finding, harms: Sequence[Finding]) -> Iterator[str | None]:
    if finding.kind in _BLOCKED:
        crawlers = crawlers_of(each for each in harms if each.kind == finding.kind)
        yield from audiences.costs(crawlers, _BLOCKED[finding.kind])
    crawlers = crawlers_of([finding])
    if KINDS[finding.kind].opens and not any(is_major(each) or brings_visitors(each) for each in crawlers):
        gain = audiences.gain(crawlers)
        yield gain and f"The site no longer keeps these crawlers out, so {gain}."
    else:
        yield kind_of_finding(finding).cost


def _step(root: Finding, harms: Sequence[Finding]) -> str | None:
    if cdn := root.details.get("cdn"):
        return (
            f"{cdn} adds these lines, so no edit of your file helps. In {cdn}'s dashboard, change "
            f"{root.details['cdn_setting']}."
        )
    if root.kind == "site_blocked":
        blocked = crawlers_of(each for each in harms if each.kind == root.kind)
        caught = [each.name for each in blocked if brings_visitors(each)]
        aimed_at_ai = any(each.purpose in AI_PURPOSES for each in blocked)
        if aimed_at_ai and not any(map(is_major, blocked)):
            if not caught:
                return "If AI crawlers are meant to have access, take the lines that name them out."
            return (
                f"If the aim was to keep AI crawlers out, take {listing(caught, len(caught))} off that list: "
                f"{'it is not an AI crawler' if len(caught) == 1 else 'they are not AI crawlers'}."
            )
    kind, details = kind_of_finding(root), root.details
    steps = [kind.advice and kind.advice.format_map(details)]
    if other := details.get("other_site"):
        steps.append(f"The file to edit is {other}/robots.txt.")
    elif details.get("platform") == WORDPRESS:
        steps.append(kind.on_wordpress or (_GENERATED if kind.blocks else None))
    return " ".join(filter(None, steps))
