"""What the parts of a deep check are given, and what they bring back."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from watcher.deep.files import Files
from watcher.fetch.fetcher import Fetcher
from watcher.judge.pages import Seen
from watcher.model.fetched import Fetched
from watcher.model.history import Version
from watcher.model.policy import Policy
from watcher.model.problems import Problem, ProblemKey
from watcher.model.sites import Site
from watcher.origins import origin_of
from watcher.robots.parser import RobotsFile


@dataclass(frozen=True)
class Visit:
    site: Site
    version: Version  # the robots.txt being served
    robots: RobotsFile
    problems: Mapping[ProblemKey, Problem]  # those open, by key
    usual: Mapping[str, Any]  # as the last visit left them
    kept: bytes | None
    policy: Policy
    fetcher: Fetcher
    now: datetime
    file_is_good: bool = True

    @property
    def trusted_site(self) -> str | None:
        return self.site.origin if self.site.trusted_address else None

    @property
    def origins(self) -> set[str]:
        """Those that the file governs: example.com often hands its robots.txt over to www.example.com."""
        return {self.site.origin, origin_of(self.version.url or "") or self.site.origin}

    def files(self) -> Files:
        files = Files(self.fetcher, self.trusted_site)
        files.parsed |= dict.fromkeys(self.origins, self.robots)
        return files

    async def fetch_robots(self, user_agent: str | None = None) -> Fetched:
        return await self.fetcher.robots(
            self.site.origin, trusted_address=self.site.trusted_address, user_agent=user_agent
        )


@dataclass
class Visited:
    seen: Seen = field(default_factory=Seen)
    usual: dict[str, Any] = field(default_factory=dict)  # what a change is measured against next time
    kept: bytes | None = None  # for the alerts about robots.txt; None keeps what there is


class SiteDownError(Exception):
    """Its robots.txt fails too, so a failing page or sitemap says nothing of its own."""
