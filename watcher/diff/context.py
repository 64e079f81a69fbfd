"""What is known about a site, beyond its two files."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import TYPE_CHECKING

from watcher.model.comparison import Expect
from watcher.model.policy import DEFAULT_POLICY, Policy

if TYPE_CHECKING:  # `gate` and `compare` start faster without them
    from watcher.model.checks import LeasedSite
    from watcher.model.sites import Site


@dataclass(frozen=True, slots=True)
class SiteContext:
    """All paths are as sent on the wire."""

    site: str | None = None  # an origin
    key_urls: tuple[str, ...] = ()  # paths, or patterns with a `*`
    expect: Expect = Expect.OPEN
    policy: Policy = DEFAULT_POLICY
    assets: tuple[str, ...] = ()  # the home page's scripts and styles
    pages: Collection[str] = ()  # the sitemap's paths; empty where they are unknown
    pages_sampled: bool = False
    strict: bool = False  # nothing is routine
    routine: tuple[str, ...] = ()  # patterns of paths whose changes the owner calls routine
    redirects: tuple[tuple[str, str], ...] = ()  # the home page or a key URL, and a path that it leads to
    images: tuple[str, ...] = ()  # that previews of links to those pages show
    dead_sitemaps: frozenset[str] = frozenset()  # addresses that deep checks cannot read


NO_CONTEXT = SiteContext()


def context_of(site: "Site | LeasedSite", policy: Policy) -> SiteContext:
    """From the site's options, without what deep checks have learned."""
    key_urls, routine = tuple(site.key_urls or ()), tuple(site.routine or ())
    return SiteContext(
        site.origin, key_urls, Expect(site.expect), policy, strict=site.strict, routine=routine
    )
