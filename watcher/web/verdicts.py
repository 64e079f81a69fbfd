"""The URL tester: what a version of a site's file says about one address."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from watcher.archive import reading
from watcher.errors import InputError
from watcher.model.history import Version
from watcher.model.sites import Site
from watcher.robots.access import Verdict, resolve
from watcher.robots.crawlers import Crawler, catalogue
from watcher.robots.parser import parse
from watcher.robots.pasted import Pasted, parse_url
from watcher.web.context import Context

MAX_URL_LENGTH = 8000
MAX_CRAWLERS = 100


@dataclass(frozen=True, slots=True)
class Tested:
    site: str
    url: Pasted
    version: Version
    caveat: str | None
    verdicts: list[tuple[Crawler, Verdict]]

    def to_dicts(self) -> list[dict[str, Any]]:
        return [self.url.judged(crawler, verdict, self.site) for crawler, verdict in self.verdicts]


def try_url(context: Context, site: Site, url: str, agents: Sequence[str], ref: str) -> Tested:
    """Without agents, for the critical crawlers."""
    written = url.strip()
    if not written or len(written) > MAX_URL_LENGTH:
        raise InputError(f"give a URL of up to {MAX_URL_LENGTH:,} characters, such as /pricing")
    if len(agents) > MAX_CRAWLERS:
        raise InputError(f"at most {MAX_CRAWLERS} crawlers are tested at once; name fewer")
    pasted = parse_url(written, site.origin)
    known, now = catalogue(context.settings.policy), context.clock()
    crawlers = list(dict.fromkeys(known.find(name) for name in agents if name.strip()))
    version = reading.version_at(context.database, site.origin, ref, now)
    robots = parse(version.body)
    return Tested(
        site.origin,
        pasted,
        version,
        reading.caveat(context.database, site.origin, ref, now),
        [
            (each, resolve(robots, each).verdict(pasted.path))
            for each in crawlers or known.critical or [known.star]
        ],
    )
