"""Things that search engines need, and that the file keeps from them."""

import re
from collections.abc import Iterator

from watcher.lint.file import LintedFile, names
from watcher.lint.remark import Remark, quoted
from watcher.model.comparison import Severity
from watcher.origins import host_of, origin_of, wire_path
from watcher.robots.access import Reading
from watcher.robots.parser import STAR, without_dots
from watcher.robots.rules import Rule
from watcher.robots.shapes import ASSET_FOLDERS, Budget, shapes
from watcher.text import legible

_STEPS = 1_000_000
_ORIGIN = re.compile(r"[^/?]*//[^/?]*")
_EVERY_ASSET = re.compile(r"/(?:\*/)?\*\.(?:js|css)\*?", re.IGNORECASE)
_ASSET_FOLDER = re.compile(
    rf"/(?:\*/?|(?:assets|static|dist|build|public)/(?=css|style|js|javascript))?{ASSET_FOLDERS}/?\*",
    re.IGNORECASE,
)


def check(file: LintedFile) -> Iterator[Remark]:
    closed: dict[Rule, list[str]] = {}
    sharing: dict[tuple[int, ...], tuple[Reading, list[str]]] = {}
    for crawler, reading in file.critical.items():
        if rule := reading.site_rule:
            closed.setdefault(rule, []).append(crawler.name)
        elif crawler.name != STAR:
            sharing.setdefault(reading.positions, (reading, []))[1].append(crawler.name)
    for rule, crawlers in closed.items():
        # Only a note: staging sites mean it, and `expect` is where an owner says which kind this is.
        message = f"{quoted(rule.text)} closes the site to {names(crawlers)}."
        fix = "Right for a staging site. On a public one, remove the rule."
        yield Remark("site_blocked", Severity.INFO, rule.line, message, fix, rule.pattern, str(rule.line))
    budget = Budget(_STEPS)
    for reading, crawlers in sharing.values():
        yield from _assets(reading, names(crawlers), budget)
        yield from _sitemaps(file, reading, names(crawlers), budget)


def _assets(reading: Reading, crawlers: str, budget: Budget) -> Iterator[Remark]:
    drupal = (False, "/profiles/") in reading.rules.rules  # whose /scripts/ holds shell scripts
    for rule in reading.rules.rules.values():
        if rule.allow or not rule.reachable or (drupal and rule.pattern == "/scripts/"):
            continue
        shape = shapes(rule.pattern)[-1]
        if _EVERY_ASSET.fullmatch(shape):
            path, sure = shape.removesuffix("*"), True
        elif folder := _ASSET_FOLDER.fullmatch(shape):
            path = shape.rstrip("/*") + ("/*.css" if folder["styles"] else "/*.js")
            sure = not folder["perhaps"]
        elif shape == "/wp-*":
            path, sure = "/wp-includes/js/*.js", True
        else:
            continue
        if budget.decide(reading.rules, path) == rule:
            yield Remark(
                "assets_blocked",
                Severity.WARNING if sure else Severity.INFO,
                rule.line,
                f"{quoted(rule.text)} {'keeps' if sure else 'may keep'} {crawlers} from scripts or styles, "
                "without which pages are not seen as visitors see them.",
                "If your pages load files from there, remove the rule or add a longer Allow for them.",
                rule.pattern,
            )


def _sitemaps(file: LintedFile, reading: Reading, crawlers: str, budget: Budget) -> Iterator[Remark]:
    own = file.site
    for sitemap in file.robots.sitemaps:
        if not (start := _ORIGIN.match(sitemap.value)) or not (origin := origin_of(start[0])):
            continue
        own = own or origin
        if host_of(origin).removeprefix("www.") != host_of(own).removeprefix("www."):
            continue
        rule = budget.decide(reading.rules, without_dots(wire_path(sitemap.value)))
        if rule and not rule.allow:
            yield Remark(
                "sitemap_blocked",
                Severity.WARNING,
                sitemap.line,
                f"{quoted(rule.text)} (line {rule.line}) keeps {crawlers} "
                f"from the sitemap {quoted(legible(sitemap.value))}.",
                "Add a longer Allow for the sitemap, or move it.",
                sitemap.value,
            )
