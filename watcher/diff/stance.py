"""Whether a file does to AI crawlers what its owner wants, by its rules and by its signals."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from watcher.model.policy import Purpose, Stance
from watcher.robots.access import Reading
from watcher.robots.crawlers import Catalogue, Crawler
from watcher.robots.parsed_file import ParsedFile
from watcher.robots.parser import STAR, Field
from watcher.robots.shapes import Budget, OutOfBudgetError
from watcher.robots.signals import signal_path, signals_in

SIGNAL_PURPOSES = {"search": Purpose.SEARCH, "ai-input": Purpose.AI_SEARCH, "ai-train": Purpose.AI_TRAINING}
_STEPS = 1_000_000
FOR_CRAWLERS = re.compile(r"\.txt\*?\Z|\A/\.well-known")  # files that speak to them, such as llms.txt


class Breach(NamedTuple):
    crawler: Crawler | None  # None for a signal
    lets_in: bool  # what the stance wants
    line: int | None
    text: str | None
    signal: str = ""


def covered(known: Catalogue) -> list[Crawler]:
    return [each for each in known.ai if not each.retired]


def breaches(file: ParsedFile, stance: Stance, known: Catalogue) -> Iterator[Breach]:
    if stance == Stance.NONE:
        return
    # A site that is closed to search engines has a graver problem, of which this would be a mere echo.
    is_closed = all(file.reading(each).site_rule for each in known.critical if each.name != STAR)
    for crawler in covered(known):
        reading = file.reading(crawler)
        if not stance.lets_in(crawler.purpose):
            yield from _way_in(crawler, reading)
        elif (rule := reading.site_rule) and (reading.via in crawler.chain[:1] or not is_closed):
            yield Breach(crawler, True, rule.line, rule.text)
    for field, signal, says_yes in signals(file):
        if (wanted := stance.lets_in(SIGNAL_PURPOSES[signal])) not in (None, says_yes):
            yield Breach(None, bool(wanted), field.line, field.text, signal)


def signals(file: ParsedFile) -> Iterator[tuple[Field, str, bool]]:
    """A "no" for some paths is left out, as it says nothing of the site."""
    for field in () if file.is_other_data else file.robots.fields:
        yield from (
            (field, name, says_yes)
            for name, says_yes in signals_in(field.field, field.value).items()
            if says_yes or not signal_path(field.value)
        )


def is_shut_out(crawler: Crawler, reading: Reading) -> bool:
    return not any(_way_in(crawler, reading))


def _way_in(crawler: Crawler, reading: Reading) -> Iterator[Breach]:
    if not reading.site_rule or reading.rules.allows("/") or reading.rules.allows("/page"):
        yield Breach(crawler, False, None, None)
        return
    with suppress(OutOfBudgetError):
        for rule, shape in reading.exceptions(True, Budget(_STEPS)):
            if not FOR_CRAWLERS.search(shape):
                yield Breach(crawler, False, rule.line, rule.text)
                return
