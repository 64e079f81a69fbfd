"""Runs every check over a file."""

from collections.abc import Callable, Container, Iterator
from functools import partial

from watcher.lint import agents, blocked, fields, groups, signals
from watcher.lint.file import LintedFile, form_remarks, other_data, yandex_remarks
from watcher.lint.lines import LineChecker
from watcher.lint.remark import Remark, folded
from watcher.model.comparison import Severity
from watcher.model.policy import DEFAULT_POLICY, Policy
from watcher.robots.crawlers import catalogue
from watcher.robots.lines import numbered_lines, read_line
from watcher.robots.parsed_file import ParsedFile
from watcher.robots.shapes import OutOfBudgetError

# What these say of a line that cannot be read as meant would only distract from its real fault.
_CONSEQUENCES = frozenset(
    {"unreadable_agent", "look_alike_agent", "redundant_rule", "crawl_delay_unreadable"}
)
_INCOMPLETE = Remark(
    "analysis_incomplete",
    Severity.INFO,
    1,
    "The file is too intricate to weigh every rule against the others, so some remarks may be missing.",
    "Use fewer * patterns, and name each crawler in one group only.",
)


def lint(body: bytes, *, policy: Policy = DEFAULT_POLICY, site: str | None = None) -> tuple[Remark, ...]:
    """The remarks on a file, worst first. `site` is the origin that serves it, if that is known."""
    return folded(_remarks(LintedFile(ParsedFile(body), catalogue(policy), site)))


def introduced(old: LintedFile, new: LintedFile, wanted: Callable[[Remark], bool]) -> tuple[Remark, ...]:
    """The wanted remarks on `new` that `old` did not earn, wherever its lines have moved.

    A rule that is merely redundant is never among them.
    """
    kept = (
        ()
        if other_data(old)
        else {raw for number, raw in numbered_lines(old.parsed.body) if number != old.parsed.cut_line}
    )
    found = list(filter(wanted, _remarks(new, skipped=kept, only_overruled=True)))
    before: dict[tuple[str, str], Severity] = {}
    for remark in _remarks(old, only_overruled=True) if found else ():
        key = remark.kind, remark.subject
        before[key] = max(remark.severity, before.get(key, Severity.NONE))
    return folded(
        each for each in found if each.severity > before.get((each.kind, each.subject), Severity.NONE)
    )


def _remarks(
    file: LintedFile, *, skipped: Container[bytes] = (), only_overruled: bool = False
) -> Iterator[Remark]:
    """The lines in `skipped` are not looked at by themselves, but only as a part of the file."""
    if remark := other_data(file):
        yield remark  # every line of it would earn another
        return
    yield from form_remarks(file)
    yield from yandex_remarks(file)
    checker, lines = LineChecker(), dict(numbered_lines(file.parsed.body))
    lines.pop(file.parsed.cut_line or 0, None)  # what is left of it is not what its author wrote

    def on_line(number: int) -> Remark | None:
        line = read_line(number, lines[number])
        return (
            checker.remark(line)
            or fields.sitemap_remark(line, file.site)
            or fields.license_remark(line, file.site)
            or signals.line_remark(line)
        )

    yield from filter(None, (on_line(number) for number, raw in lines.items() if raw not in skipped))
    redundant = partial(groups.redundant, only_overruled=only_overruled)
    for check in (agents.check, groups.check, redundant, blocked.check, fields.check, signals.check):
        try:
            for remark in check(file):
                if remark.kind not in _CONSEQUENCES or (remark.line in lines and not on_line(remark.line)):
                    yield remark
        except OutOfBudgetError:
            yield _INCOMPLETE
