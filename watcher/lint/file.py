"""The file under examination, read once for all checks; how it was saved, and its size."""

import codecs
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

from watcher.lint.remark import Remark, quoted
from watcher.model.comparison import Severity
from watcher.robots.access import Reading
from watcher.robots.body import BodyKind
from watcher.robots.crawlers import Catalogue, Crawler
from watcher.robots.lines import SIZE_LIMIT
from watcher.robots.parsed_file import ParsedFile
from watcher.robots.parser import STAR, Group, RobotsFile
from watcher.text import listing, shorten, visible

_CYRILLIC = re.compile("[\\u0400-\\u04ff]")
_OTHER_DATA = {
    BodyKind.HTML: ("a web page", "Serve a plain-text file at /robots.txt, or answer 404 if there is none."),
    BodyKind.RTF: ("rich text (RTF), as word processors save it", "Save it as plain text in UTF-8."),
    BodyKind.UTF16: ('UTF-16, which Notepad calls "Unicode"', "Save it as UTF-8."),
    BodyKind.BINARY: (
        "binary data, such as a Word document or a compressed file",
        "Save it as plain text in UTF-8, and check that the server labels any compression.",
    ),
}


@dataclass(frozen=True)
class LintedFile:
    parsed: ParsedFile
    crawlers: Catalogue
    site: str | None = None

    @property
    def robots(self) -> RobotsFile:
        return self.parsed.robots

    def readings(self, crawlers: Iterable[Crawler]) -> dict[Crawler, Reading]:
        """Of those that heed the file."""
        return {each: self.parsed.reading(each) for each in crawlers if not each.ignores_robots}

    @cached_property
    def critical(self) -> dict[Crawler, Reading]:
        return self.readings(self.crawlers.critical)

    @cached_property
    def named(self) -> dict[Crawler, Reading]:
        """Of the known crawlers that obey another group than that of `*`, critical ones first."""
        names = self.robots.named.keys() - {STAR}
        return self.readings(each for each in (self.crawlers if names else ()) if names & set(each.chain))

    @cached_property
    def for_yandex(self) -> list[Group]:
        """It reads a file unlike Google, which matters to an owner who names it."""
        return [
            each for each in self.robots.groups if any(one.name.startswith("yandex") for one in each.agents)
        ]


def names(spellings: list[str]) -> str:
    """Crawlers for a sentence, with `*` last."""
    named = [visible(shorten(name, 40)) for name in dict.fromkeys(spellings) if name != STAR]
    return listing(named + ["unnamed crawlers"] * (STAR in spellings))


def other_data(file: LintedFile) -> Remark | None:
    kind = file.parsed.kind
    if kind is BodyKind.TEXT:
        return None
    what, fix = _OTHER_DATA[kind]
    effect = (
        "Crawlers obey only the lines in it that happen to read as rules."
        if any(group.rules for group in file.robots.groups)
        else "Crawlers find no rules in it, so they may crawl everything."
    )
    return Remark("not_a_robots_file", Severity.WARNING, 1, f"The file is {what}. {effect}", fix, kind)


def form_remarks(file: LintedFile) -> Iterator[Remark]:
    body = file.parsed.body
    if body.startswith(codecs.BOM_UTF8):
        yield Remark(
            "byte_order_mark",
            Severity.INFO,
            1,
            "The file begins with a byte order mark. Google skips it; simpler crawlers lose the first line.",
            'Save it as "UTF-8" rather than "UTF-8 with BOM".',
        )
    size = f"The file is {-(-len(body) // 1024):,} KiB, and crawlers read only the first 500 KiB"
    fix = "Replace lists of single pages with rules for folders or with * patterns."
    if line := file.parsed.cut_line:
        message = f"{size}: all after line {line:,} is ignored, and a rule cut short there matches more."
        message += " Yandex takes such a file as fully open." * bool(file.for_yandex)
        yield Remark("size_limit_exceeded", Severity.WARNING, line, message, fix)
    elif len(body) > SIZE_LIMIT * 0.9:
        yield Remark("size_near_limit", Severity.INFO, 1, f"{size}.", fix)


def yandex_remarks(file: LintedFile) -> Iterator[Remark]:
    for rule in (rule for group in file.for_yandex for rule in group.rules if _CYRILLIC.search(rule.value)):
        message = f"Yandex takes no raw Cyrillic in a rule, so {quoted(rule.text)} may not hold for it."
        fix = f"Write {quoted(f'{rule.field.capitalize()}: {rule.pattern}')}."
        yield Remark("yandex_raw_cyrillic", Severity.WARNING, rule.line, message, fix, rule.pattern)
