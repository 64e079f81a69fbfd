"""The real paths that deep checks keep, so that a change of robots.txt is weighed without the network."""

import json
import zlib
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Self

from watcher.diff.context import SiteContext
from watcher.robots.proof import literal_paths

MOST_PATHS = 100_000
_MOST_CHARACTERS = 16_000_000


@dataclass
class KeyPages:
    """Of the home page and the key URLs. Each is packed as a line; an asset's has only its path."""

    assets: list[str] = field(default_factory=list)  # the home page's scripts and styles
    redirects: dict[str, list[str]] = field(default_factory=dict)  # by page, the paths that it leads through
    images: dict[str, list[str]] = field(default_factory=dict)  # by page, for link previews

    def pack(self) -> bytes:
        lines = [
            " ".join([name, page, *paths])
            for name, by_page in (("redirects", self.redirects), ("images", self.images))
            for page, paths in sorted(by_page.items())
            if paths
        ]
        return zlib.compress("\n".join([*self.assets, *lines]).encode())

    @classmethod
    def unpack(cls, packed: bytes | None) -> Self:
        known = cls()
        with suppress(zlib.error):  # none, or damaged; the next deep check brings them again
            for first, *rest in map(str.split, zlib.decompress(packed or b"").decode().splitlines()):
                if rest:
                    (known.redirects if first == "redirects" else known.images)[rest[0]] = rest[1:]
                else:
                    known.assets.append(first)
        return known

    def known_to(self, context: SiteContext) -> SiteContext:
        """Without the pages that are key URLs no longer."""
        pages = dict.fromkeys(("/", *literal_paths(context.key_urls)))
        targets = {path: page for page in reversed(pages) for path in self.redirects.get(page, ())}
        return replace(
            context,
            assets=tuple(self.assets),
            redirects=tuple((page, path) for path, page in targets.items() if path not in pages),
            images=tuple(dict.fromkeys(path for page in pages for path in self.images.get(page, ()))),
        )


class Paths:
    """By listed sitemap. Past the bound it is halved by hash, which keeps the sample fair."""

    def __init__(self, limit: int = MOST_PATHS) -> None:
        self.by_sitemap: dict[str, set[str]] = {}
        self.partial: set[str] = set()  # sitemaps that were not read to their end
        self._limit = limit
        self._mask = self._count = self._characters = 0

    @property
    def sampled(self) -> bool:
        return bool(self._mask or self.partial)

    def distinct(self) -> set[str]:
        return set().union(*self.by_sitemap.values())

    def add(self, sitemap: str, path: str) -> None:
        paths = self.by_sitemap.setdefault(sitemap, set())
        if not zlib.crc32(path.encode()) & self._mask and path not in paths:
            paths.add(path)
            self._count += 1
            self._characters += len(path)
            if self._count > self._limit or self._characters > _MOST_CHARACTERS:
                self._thin(self._mask * 2 + 1)

    def fall_back(self, sitemap: str, earlier: "Paths") -> None:
        """For a sitemap that could not be read in full, what it listed before still counts."""
        if sitemap not in earlier.by_sitemap or sitemap in earlier.partial:
            self.partial |= {sitemap} & {*self.by_sitemap, *earlier.by_sitemap}
        if sitemap in earlier.by_sitemap and earlier._mask > self._mask:
            self._thin(earlier._mask)
        for path in earlier.by_sitemap.get(sitemap, ()):
            self.add(sitemap, path)

    def pack(self) -> bytes:
        paths = {sitemap: sorted(paths) for sitemap, paths in self.by_sitemap.items()}
        return zlib.compress(
            json.dumps({"mask": self._mask, "partial": [*self.partial], "paths": paths}).encode()
        )

    @classmethod
    def unpack(cls, packed: bytes | None) -> Self:
        """For reading only."""
        paths = cls()
        try:
            data = json.loads(zlib.decompress(packed or b""))
        except zlib.error:  # none, or damaged; the next deep check brings them again
            return paths
        paths._mask, paths.partial = data["mask"], set(data["partial"])
        paths.by_sitemap = {sitemap: set(listed) for sitemap, listed in data["paths"].items()}
        return paths

    def _thin(self, mask: int) -> None:
        self._mask = mask
        for sitemap, paths in self.by_sitemap.items():
            self.by_sitemap[sitemap] = {path for path in paths if not zlib.crc32(path.encode()) & mask}
        self._count = sum(map(len, self.by_sitemap.values()))
        self._characters = sum(len(path) for paths in self.by_sitemap.values() for path in paths)
