"""New lines that do nothing. No crawler's access changes, so no comparison finds them."""

from itertools import islice

from watcher.lint.file import LintedFile
from watcher.lint.linter import introduced
from watcher.lint.remark import Remark
from watcher.model.comparison import Finding, Severity
from watcher.robots.lines import Line, numbered_lines, read_line, read_lines

_MOST_FINDINGS = 5
_ALWAYS_IDLE = frozenset(
    {
        "full_url",
        "misspelled_field",
        "missing_slash",
        "noindex",
        "overruled_rule",
        "rule_outside_group",
        "stray_space",
    }
)
# A line with one of these may still do something, which a comparison then finds.
_OFTEN_IDLE = frozenset(
    {
        "crawl_delay_ignored",
        "crawl_delay_unreadable",
        "fragment",
        "invisible_character",
        "joined_lines",
        "missing_colon",
        "not_utf8",
        "regular_expression",
        "several_agents",
        "unreadable_agent",
    }
)


def idle_lines(old: LintedFile, new: LintedFile, *, same_meaning: bool) -> tuple[Finding, ...]:
    kept = {raw for _, raw in numbered_lines(old.parsed.body)}
    changed = (read_line(number, raw) for number, raw in numbered_lines(new.parsed.body) if raw not in kept)
    if not (lines := [line for line in changed if line.text]):
        return ()
    before = {_said(line) for line in read_lines(old.parsed.body)}
    added = {line.number: line.text for line in lines if _said(line) not in before}
    kinds = _ALWAYS_IDLE | _OFTEN_IDLE if same_meaning else _ALWAYS_IDLE

    def is_idle(remark: Remark) -> bool:
        return remark.kind in kinds or (remark.kind == "unknown_line" and remark.serious)

    findings = (
        Finding(
            "idle_line",
            min(each.severity, Severity.WARNING),
            f"The new line {each.line} does nothing. {each.message} {each.fix}",
            new_line=each.line,
            details={"remark": each.kind, "old_rule": None, "new_rule": added[each.line]},
        ).as_routine("no crawler is affected")
        for each in (introduced(old, new, is_idle) if added else ())
        if each.line in added
    )
    return tuple(islice(findings, _MOST_FINDINGS))


def _said(line: Line) -> tuple[str, str]:
    return line.field, line.value if line.field else line.text
