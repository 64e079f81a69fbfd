"""`watcher.parse` and `watcher.compare`. They check what callers pass in."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass
from typing import Any

from watcher.app.documents import document
from watcher.app.files import try_urls
from watcher.diff.compare import compare as compare_bodies
from watcher.diff.context import SiteContext
from watcher.errors import InputError
from watcher.model.comparison import Comparison, Expect
from watcher.model.options import parse_routine_pattern
from watcher.origins import parse_key_url, parse_site
from watcher.robots import parser
from watcher.robots.crawlers import catalogue
from watcher.robots.pasted import parse_url

Body = bytes | bytearray | memoryview | str


@dataclass(frozen=True, slots=True)
class UrlAccess:
    """One row of `watcher test --json`. It is true where the URL is allowed."""

    url: str
    path: str  # as the crawler would request it
    crawler: str
    allowed: bool
    line: int | None  # of the deciding rule; None when no rule matches
    rule: str | None
    group: str | None  # the User-agent by which the rules apply
    group_line: int | None
    other_origin: bool
    ignores_robots: bool
    may_ignore_robots: bool

    def __bool__(self) -> bool:
        return self.allowed

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)


class RobotsFile(parser.RobotsFile):
    def access(self, agent: str, url: str) -> UrlAccess:
        """Whether a crawler may fetch a URL, and which line decides, as `watcher test` reads the file.

        `agent` is a crawler's name or its whole User-Agent string, and its fallback groups apply. `url` is
        an address or a path, percent-encoded or not. Raises ValueError if either cannot be used.
        """
        if not (isinstance(agent, str) and agent.strip()):
            raise InputError(f"agent is {agent!r}; give a name such as 'Googlebot'")
        if not isinstance(url, str):
            raise InputError(f"url is {type(url).__name__}; give a string such as '/pricing'")
        (verdict,) = try_urls(self, [parse_url(url, None)], [catalogue().find(agent)], None)
        return UrlAccess(**document(verdict))

    def allows(self, agent: str, url: str) -> bool:
        """The same answer as a plain yes or no."""
        return self.access(agent, url).allowed


def parse(body: Body) -> RobotsFile:
    """Read a robots.txt. Ask the result `.access(agent, url)`."""
    read = parser.parse(_as_bytes(body, "body"))
    return RobotsFile(read.groups, read.sitemaps, read.fields, read.orphans, read.size)


def compare(
    old_body: Body,
    new_body: Body,
    site: str | None = None,
    key_urls: Iterable[str] = (),
    expect: str = "open",
    *,
    strict: bool = False,
    routine: Iterable[str] = (),
) -> Comparison:
    """What the change means for each crawler. Call `.to_dict()` on the result for the report's JSON.

    `site` is a host name or address, `key_urls` are paths, addresses or patterns such as "/blog/*" that must
    stay crawlable, and `expect` is "open", "closed" or "any". Changes under the `routine` patterns are
    routine, and with `strict` none is. Raises ValueError for an argument that cannot be used.
    """
    if expect not in list(Expect):
        raise InputError(f"expect is {expect!r}; write 'open', 'closed' or 'any'")
    if not isinstance(site, str | None):
        raise InputError(f"site is {type(site).__name__}; give a string such as 'example.com'")
    if not isinstance(strict, bool):
        raise InputError(f"strict is {strict!r}; write True or False")
    origin = None if site is None else parse_site(site)
    context = SiteContext(
        site=origin,
        key_urls=tuple(parse_key_url(url, origin) for url in as_strings(key_urls, "key_urls")),
        expect=Expect(expect),
        strict=strict,
        routine=tuple(parse_routine_pattern(each, origin) for each in as_strings(routine, "routine")),
    )
    return compare_bodies(_as_bytes(old_body, "old_body"), _as_bytes(new_body, "new_body"), context)


def as_strings(values: object, name: str) -> list[str]:
    found = list(values) if isinstance(values, Iterable) and not isinstance(values, str) else None
    if found is None or not all(isinstance(value, str) for value in found):
        raise InputError(f"{name} must be a list of strings, even for one")
    return found


def _as_bytes(body: object, name: str) -> bytes:
    if isinstance(body, str):
        return body.encode("utf-8", "replace")
    if isinstance(body, bytes | bytearray | memoryview):
        return bytes(body)
    raise InputError(f"{name} is {type(body).__name__}; give the file's content as bytes")
