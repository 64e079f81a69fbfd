"""Sitemap, License and Crawl-delay lines."""

import re
from collections.abc import Iterator

from watcher.lint.file import LintedFile, names
from watcher.lint.remark import Remark, quoted
from watcher.model.comparison import Severity
from watcher.robots.lines import Line
from watcher.robots.parser import STAR, Agent, Field, field_runs
from watcher.text import plural

_ABSOLUTE = re.compile(r"https?://[^\s/]", re.IGNORECASE)
_HOST_FIRST = re.compile(r"//|www\.|[\w.-]+\.[a-z]{2,}/", re.IGNORECASE)
_SECONDS = re.compile(r"[0-9]{1,12}(?:\.[0-9]*)?|\.[0-9]+")
_DAY = 86_400
_LONG_DELAY = 30


def sitemap_remark(line: Line, site: str | None) -> Remark | None:
    if line.field != "sitemap":
        return None
    value = line.value
    if not value:
        message, fix = "The Sitemap line is empty.", "Give the sitemap's full address, or remove the line."
        return Remark("relative_sitemap", Severity.INFO, line.number, message, fix)
    if not _ABSOLUTE.match(value):
        fix = _full_address("Sitemap", value, site)
        message = f"{quoted(line.text)} is no full address with scheme and host, so crawlers may skip it."
        return Remark("relative_sitemap", Severity.WARNING, line.number, message, fix, value)
    if len(value.split()) > 1:
        message = f"{quoted(line.text)} is read as one address, spaces and all."
        fix = "Give each sitemap a line of its own, and write a space in an address as %20."
        return Remark("stray_space", Severity.WARNING, line.number, message, fix, value, "sitemap")
    return None


def license_remark(line: Line, site: str | None) -> Remark | None:
    if line.field != "license" or _ABSOLUTE.match(value := line.value):
        return None
    if "/" in value or value.endswith(".xml"):
        fix = _full_address("License", value, site)
    else:  # the name of a licence, such as MIT
        fix = "Give the full address of an RSL licence file, or make the line a comment."
    message = f"{quoted(line.text)} is no full address with scheme and host, so crawlers may miss the terms."
    return Remark("relative_license", Severity.WARNING, line.number, message, fix, value)


def _full_address(field: str, value: str, site: str | None) -> str:
    if "://" in value or " " in value:
        return "Give the full address alone, beginning with https://."
    start = "https:/" if _HOST_FIRST.match(value) else site or "https://your-site"
    return f"Write {quoted(f'{field}: {start}/' + value.lstrip('/'))}."


def check(file: LintedFile) -> Iterator[Remark]:
    for agents, fields in field_runs(file.robots):
        if delays := [each for each in fields if each.field == "crawl-delay"]:
            audience = _audience(file, agents)
            yield from filter(None, (_delay(each, agents, *audience) for each in delays))


def _audience(file: LintedFile, agents: tuple[Agent, ...]) -> tuple[list[str], list[str]]:
    """The known crawlers named here that ignore a delay, and the critical ones that obey this one."""
    named = {agent.name for agent in agents}
    ignoring, heeding = [], []
    for crawler, reading in (file.critical | file.named).items():
        if reading.via in named and crawler.name != STAR:
            if crawler.obeys_crawl_delay and crawler.critical:
                heeding.append(crawler.name)
            elif not crawler.obeys_crawl_delay and (crawler.critical or crawler.chain[0] in named):
                ignoring.append(crawler.name)
    return ignoring, heeding


def _delay(delay: Field, agents: tuple[Agent, ...], ignoring: list[str], heeding: list[str]) -> Remark | None:
    def remark(kind: str, severity: Severity, effect: str, fix: str) -> Remark:
        return Remark(kind, severity, delay.line, f"{quoted(delay.text)} {effect}.", fix, delay.value)

    if not agents:
        effect = "has no User-agent line above it, so it applies to no crawler"
        return remark("rule_outside_group", Severity.INFO, effect, "Move it into a group.")
    if not _SECONDS.fullmatch(delay.value):
        effect = "is no number of seconds, so crawlers may skip it"
        return remark("crawl_delay_unreadable", Severity.WARNING, effect, 'Write it like "Crawl-delay: 5".')
    if heeding and (seconds := float(delay.value)) >= _LONG_DELAY:
        pages = int(_DAY / seconds)
        effect = f"holds {names(heeding)} to {plural(pages, 'page') if pages else 'less than one page'} a day"
        severity = Severity.WARNING if pages < 1000 else Severity.INFO
        return remark("crawl_delay_long", severity, effect, "Lower it, unless the site is that small.")
    if ignoring:
        # Google says so outright; of most others, nobody has said either way.
        if google := [name for name in ignoring if "Google" in name]:
            effect = f"does not slow {names(google)}: Google ignores Crawl-delay"
        else:
            effect = (
                f"may do nothing: {names(ignoring)} {'are' if ignoring[1:] else 'is'} not known to obey it"
            )
        fix = "To slow such a crawler, answer 429 or 503 while the server is overloaded."
        return remark("crawl_delay_ignored", Severity.INFO, effect, fix)
    return None
