"""One reply as a crawler reads it."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, islice
from urllib.parse import urljoin

from watcher.model.pages import WORDPRESS
from watcher.origins import bare_name, host_of, origin_of, wire_path
from watcher.pages.directives import Directive, from_header, from_meta
from watcher.pages.markup import Markup, read_markup
from watcher.robots.body import BodyKind, body_kind
from watcher.text import shorten

MAX_PAGE_BYTES = 2 * 1024 * 1024  # as much as Googlebot reads
MOST_ASSETS = 200
MOST_LINKS = 10_000
_MOST_DIRECTIVES = 1000
_LONGEST_URL = 2048
_READABLE_WORDS = 20
_SHORT_PAGE_WORDS = 400
_LINK = re.compile(r"<([^<>]{1,2048})>([^<]{0,300})")
_CANONICAL = re.compile(r"""rel\s*=\s*["']?canonical\b""", re.IGNORECASE)
_REFRESH = re.compile(r"""[;,]\s*(?:url\s*=\s*)?["']?([^"']+)""", re.IGNORECASE)
_NOT_FOUND = re.compile(
    r"^404\b(?! \w)|\b(?:error|fehler|erreur) 404\b|\b404 error\b|\bnot found\b|\bnothing (?:was )?found\b"
    r"|\b(?:can.?t|cannot|could not|couldn.t) (?:be found|find)\b|\b(?:does not|doesn.t) exist\b"
    r"|\bno longer (?:available|exists)\b|nicht gefunden|introuvable|non trouvée|no encontrada"
    r"|não encontrada|non trovata|niet gevonden|не найдена|見つかりません",
    re.IGNORECASE,
)
_WORDPRESS = re.compile(r"\AWordPress\b|//api\.w\.org/|/wp-(?:content|includes)/")
_ERROR_PATH = re.compile(r"/(?:404|(?:page-?)?not[-_]?found|error)(?:\.\w{1,5}|/)?(?:\?|\Z)", re.IGNORECASE)


@dataclass(frozen=True)
class Page:
    url: str  # where it was served, after any redirects
    status: int
    headers: Sequence[tuple[str, str]]  # lower-case names
    markup: Markup | None  # None for what is not HTML
    directives: tuple[Directive, ...]  # tags of any name are read, so some may be for no crawler at all

    @cached_property
    def canonicals(self) -> list[str]:
        """More than one is a conflict."""
        links = (link for value in self._values("link") for link in _LINK.findall(value))
        sent = [_absolute(self.url, url) for url, parameters in links if _CANONICAL.search(parameters)]
        written = self._resolved(self.markup.canonicals[:10] if self.markup else ())
        return list(dict.fromkeys(filter(None, [*sent, *written])))

    @cached_property
    def assets(self) -> list[str]:
        """The addresses of its scripts and styles, on any host."""
        return self._resolved(list(dict.fromkeys(self.markup.assets))[:MOST_ASSETS]) if self.markup else []

    @property
    def preview_images(self) -> list[str]:
        """The addresses of the pictures that go with a link to it, on any host."""
        return self._resolved(self.markup.images.values()) if self.markup else []

    @property
    def canonical_host(self) -> str | None:
        """That of its canonical address, if that is another site's. Crawlers ignore several that conflict."""
        hosts = {bare_name(origin_of(url) or "") for url in self.canonicals}
        return hosts.pop() if len(hosts) == 1 and bare_name(origin_of(self.url) or "") not in hosts else None

    @cached_property
    def links(self) -> list[str]:
        """The other paths on this host, with or without www, that an href leads to."""
        return self._own_paths(self.markup.links if self.markup else ())

    @property
    def unfollowed(self) -> list[str]:
        """Those of them that say nofollow anywhere."""
        return self._own_paths(self.markup.unfollowed if self.markup else ())

    @property
    def platform(self) -> str | None:
        metas = self.markup.metas if self.markup else ()
        generators = (content for name, content in metas if name.lower() == "generator")
        own = (url for url in self.assets if _bare_host(url) == _bare_host(self.url))
        return (
            WORDPRESS if any(map(_WORDPRESS.search, chain(generators, self._values("link"), own))) else None
        )

    @property
    def refreshes_to(self) -> str | None:
        match = _REFRESH.search(self.markup.refresh or "") if self.markup else None
        return next(iter(self._resolved([match[1]])), None) if match else None

    @property
    def readable(self) -> bool:
        return bool(self.markup and self.markup.words >= _READABLE_WORDS)

    def soft_404_signs(self, asked: str) -> list[str]:
        """Why a success may be an error page in disguise. `asked` is the address before any redirects."""
        if not 200 <= self.status < 300:
            return []
        signs = []
        before, after = wire_path(asked).partition("?")[0], wire_path(self.url)
        if after == "/" and before != "/" and not re.fullmatch(r"/(?:index|default|home)\b[.\w]*/?", before):
            signs.append("it redirects to the home page")
        elif before != after.partition("?")[0] and _ERROR_PATH.search(after):
            signs.append("it redirects to what looks like an error page")
        if markup := self.markup:
            # A long article may well be about missing pages.
            said = {"title": markup.title, "heading": markup.heading}
            signs += [
                f'its {part} is "{shorten(text, 80)}"'
                for part, text in said.items()
                if markup.words < _SHORT_PAGE_WORDS and _NOT_FOUND.search(text)
            ]
            if not (markup.words or markup.scripted or markup.refresh):
                signs.append("it is empty")
        return signs

    def _own_paths(self, written: Iterable[str]) -> list[str]:
        urls = self._resolved(islice(dict.fromkeys(written), MOST_LINKS))
        own = bare_name(origin_of(self.url) or "")
        paths = dict.fromkeys(wire_path(url) for url in urls if bare_name(origin_of(url) or "") == own)
        paths.pop(wire_path(self.url), None)
        return list(paths)

    def _values(self, name: str) -> list[str]:
        return [value for each, value in self.headers if each == name]

    def _resolved(self, written: Iterable[str]) -> list[str]:
        base = _absolute(self.url, self.markup.base or "") if self.markup else None
        return list(dict.fromkeys(filter(None, (_absolute(base or self.url, each) for each in written))))


def read_page(url: str, status: int, headers: Sequence[tuple[str, str]], body: bytes) -> Page:
    content_type = next((value for name, value in headers if name == "content-type"), "")
    media = content_type.partition(";")[0].strip().lower()
    # Crawlers look past a missing or vague type.
    vague = media in ("", "text/plain", "application/octet-stream")
    html = "html" in media or (vague and body_kind(body) == BodyKind.HTML)
    markup = read_markup(body, content_type) if html else None
    sent = (from_header(value) for name, value in headers if name == "x-robots-tag")
    written = (from_meta(*meta) for meta in dict.fromkeys(markup.metas if markup else ()))
    directives = chain(*sent, chain.from_iterable(written))
    return Page(url, status, headers, markup, tuple(islice(directives, _MOST_DIRECTIVES)))


def _absolute(base: str, written: str) -> str | None:
    """With its origin spelled as a site's is. None for what is no web address, such as javascript: links."""
    try:
        url = urljoin(base, written.strip()) if len(written) <= _LONGEST_URL else ""
    except ValueError:
        return None
    return origin + wire_path(url) if (origin := origin_of(url)) else None


def _bare_host(url: str) -> str:
    return host_of(url).removeprefix("www.")
