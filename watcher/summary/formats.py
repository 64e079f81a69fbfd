"""A summary in the formats that people read."""

from collections.abc import Iterator

from watcher import markdown
from watcher.settings.values import Letterhead
from watcher.summary.figures import Summary
from watcher.summary.wording import METHOD, Section, SummaryText, in_text
from watcher.text import visible


def written(summary: Summary, form: str, letterhead: Letterhead, *, strict: bool = True) -> str:
    """As `text`, `markdown` or `html`. With `strict`, a logo that cannot be used is an error."""
    text = in_text(summary)
    if form == "html":
        from watcher.summary import printable  # it loads Jinja

        return printable.page(text, letterhead, strict=strict)
    lines = (_markdown if form == "markdown" else _text)(text, letterhead.name)
    return "".join(f"{visible(line)}\n" for line in lines)


def _text(summary: SummaryText, name: str | None) -> Iterator[str]:
    yield f"robots.txt summary for {summary.about}, {summary.period}" + f", by {name}" * bool(name)
    yield from ("", f"{summary.headline}.", *summary.remarks)
    yield "; ".join(f"{label}: {value}" for label, value in summary.figures)
    if summary.still_wrong.lines:
        yield from ("", *_text_section(summary.still_wrong, ""))
    for site in summary.in_full:
        yield from ("", f"{site.name}: {site.verdict}" + f" ({site.remark})" * bool(site.remark))
        yield from (f"  {label}: {value}" for label, value in site.figures)
        for section in site.sections:
            yield from _text_section(section, "  ")
    yield from [""] * bool(summary.in_a_row)
    yield from (f"{site.name}: {site.row}" for site in summary.in_a_row)
    yield from ("", summary.made)


def _text_section(section: Section, indent: str) -> Iterator[str]:
    yield indent + section.heading
    for line in section.lines:
        yield f"{indent}  {line.label.upper():<11}{line.text}"
        yield from (f"{indent}  {'':<11}{each}" for each in (line.when, *line.notes) if each)
    if section.more:
        yield f"{indent}  {section.more}"


def _markdown(summary: SummaryText, name: str | None) -> Iterator[str]:
    yield f"# robots.txt summary for {markdown.prose(summary.about)}, {summary.period}"
    if name:
        yield from ("", f"By {markdown.prose(name)}")
    yield from ("", " ".join([f"**{summary.headline}.**", *summary.remarks]), "")
    yield from (f"- {label}: {value}" for label, value in summary.figures)
    if summary.still_wrong.lines:
        yield from _markdown_section(summary.still_wrong, "##")
    for site in summary.in_full:
        yield from ("", f"## {markdown.code(site.name)}: {site.verdict}", "")
        yield from (site.remark, "") * bool(site.remark)
        yield from (f"- {label}: {value}" for label, value in site.figures)
        for section in site.sections:
            yield from _markdown_section(section, "###")
    yield from ("", "## Sites with nothing to tell", "") * bool(summary.in_a_row)
    yield from (f"- {markdown.code(site.name)}: {site.row}" for site in summary.in_a_row)
    yield from ("", "---", "", f"{METHOD} {summary.made}")


def _markdown_section(section: Section, level: str) -> Iterator[str]:
    yield from ("", f"{level} {section.heading}", "")
    for line in section.lines:
        yield f"- **{line.label}**: {markdown.prose(line.text)}"
        yield from (f"  - {each}" for each in (line.when, *map(markdown.prose, line.notes)) if each)
    yield from ("", section.more) * bool(section.more)
