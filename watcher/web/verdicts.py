"""The URL tester: what a version of a site's file says about one address."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from watcher.archive import reading
from watcher.errors import InputError
from watcher.model.history import Version
from watcher.model.sites import Site
from watcher.origins import origin_of, wire_path
from watcher.robots.access import Verdict, resolve
from watcher.robots.crawlers import Crawler, catalogue
from watcher.robots.parser import parse
from watcher.web.context import Context

MAX_URL_LENGTH = 8000
MAX_CRAWLERS = 100


@dataclass(frozen=True, slots=True)
class Tested:
    url: str
    path: str
    other_origin: str | None  # where the address belongs, if that is not this site
    version: Version
    caveat: str | None
    verdicts: list[tuple[Crawler, Verdict]]

    def to_dicts(self) -> list[dict[str, Any]]:
        return [
            {
                "url": self.url,
                "path": self.path,
                "crawler": crawler.name,
                "allowed": verdict.allowed,
                "line": verdict.rule.line if verdict.rule else None,
                "rule": verdict.rule.text if verdict.rule else None,
                "group": verdict.agent.value if verdict.agent else None,
                "group_line": verdict.agent.line if verdict.agent else None,
                "other_origin": bool(self.other_origin),
                "ignores_robots": crawler.ignores_robots,
                "may_ignore_robots": crawler.may_ignore_robots,
            }
            for crawler, verdict in self.verdicts
        ]


def try_url(context: Context, site: Site, url: str, agents: Sequence[str], ref: str) -> Tested:
    """Without agents, for the critical crawlers."""
    written = url.strip()
    if not written or len(written) > MAX_URL_LENGTH:
        raise InputError(f"give a URL of up to {MAX_URL_LENGTH:,} characters, such as /pricing")
    if len(agents) > MAX_CRAWLERS:
        raise InputError(f"at most {MAX_CRAWLERS} crawlers are tested at once; name fewer")
    absolute = _with_scheme(written, site.origin)
    origin, path = origin_of(absolute), wire_path(absolute)
    known, now = catalogue(context.settings.policy), context.clock()
    crawlers = list(dict.fromkeys(known.find(name) for name in agents if name.strip()))
    version = reading.version_at(context.database, site.origin, ref, now)
    robots = parse(version.body)
    return Tested(
        written,
        path,
        None if origin == site.origin else origin,
        version,
        reading.caveat(context.database, site.origin, ref, now),
        [(each, resolve(robots, each).verdict(path)) for each in crawlers or known.critical or [known.star]],
    )


def _with_scheme(written: str, origin: str) -> str:
    """`example.com/a` names a host when that is the site's own, with or without www."""
    scheme, _, host = origin.partition("://")
    if written.lower().partition("/")[0].removeprefix("www.") == host.removeprefix("www."):
        return f"{scheme}://{written}"
    if written.startswith("//"):  # a host follows, or else the slashes are the path's own
        return f"{scheme}:{written}" if "." in written[2:].partition("/")[0] else origin + written
    return written
