"""Findings about the Sitemap lines."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cached_property, lru_cache
from typing import Any, NamedTuple

from watcher.diff.files import FilePair
from watcher.diff.hacked import hacked
from watcher.diff.wording import quoted, quoted_url, some_urls
from watcher.model.comparison import Finding, Severity
from watcher.origins import bare_name, domain_of, host_of, origin_of, same_domain, wire_path
from watcher.robots.parsed_file import ParsedFile
from watcher.robots.parser import Field, without_dots
from watcher.text import plural

_ORIGIN = re.compile(r"[^/?]*//[^/?]*")
_STAGING = re.compile(
    r"(?:\A|[.-])(?:staging|stage|stg|dev|develop|development|test|testing|qa|uat|preview|preprod|sandbox"
    r"|local|localhost)\d*(?:[.-]|\Z)"
)
_SITEMAP_NAME = re.compile(r"[^?]*(?:site.?map|\.xml)", re.IGNORECASE)
_origin_of = lru_cache(maxsize=64)(origin_of)


class _Sitemap(NamedTuple):
    origin: str | None  # None unless the address is absolute, as it must be
    path: str
    source: Field


def _origin(url: str) -> str | None:
    return _origin_of(start[0]) if (start := _ORIGIN.match(url)) else None


def _host(url: str) -> str | None:
    return bare_name(origin) if (origin := _origin(url)) else None


def _listed(file: ParsedFile) -> dict[tuple[str | None, str], _Sitemap]:
    found: dict[tuple[str | None, str], _Sitemap] = {}
    for each in file.robots.sitemaps:
        if (origin := _origin(each.value)) or (each.value and not file.is_other_data):
            path = without_dots(wire_path(each.value)) if origin else each.value
            found.setdefault((origin, path), _Sitemap(origin, path, each))
    return found


def sitemaps_on_site(file: ParsedFile, site: str | None) -> list[str]:
    return _on_site(_listed(file), site)


def _on_site(listed: Iterable[tuple[str | None, str]], site: str | None) -> list[str]:
    """The paths of those that the file governs. `www` and the bare host mostly share one file."""
    own = bare_name(site or "")
    return list(dict.fromkeys(path for origin, path in listed if origin and bare_name(origin) == own))


class Sitemaps:
    def __init__(self, files: FilePair, site: str | None, dead: Collection[str] = ()) -> None:
        self._dead = dead
        self._old, self._new = _listed(files.old), _listed(files.new)
        origins = (origin for origin, _ in (*self._old, *self._new))
        self._site = site or next(filter(None, origins), None)
        # A host known only from the new lines cannot vouch for them.
        self._sure = bool(site) or any(origin for origin, _ in self._old)

    def paths_on_site(self) -> list[str]:
        return _on_site(self._new, self._site)

    def findings(self) -> Iterator[Finding]:
        added = {key: each for key, each in self._new.items() if key not in self._old}
        # An equivalent that is new explains a removal better than one that was listed all along.
        equivalents = {
            self._place(each): each for each in (*self._new.values(), *added.values()) if each.origin
        }
        removed, moved = [], []
        for key, each in self._old.items():
            if key not in self._new:
                if equivalent := equivalents.get(self._place(each)):
                    moved.append((each.source, equivalent.source))
                    added.pop(equivalent[:2], None)
                else:
                    removed.append(each.source)
        signs = self._signs_of_hacking(added.values())
        planted = [added.pop(key) for key in list(added) if key[1] in signs]
        by_objection: dict[str, list[Field]] = {}
        for each in added.values():
            by_objection.setdefault(self._objection(each), []).append(each.source)
        sound = by_objection.get("", [])
        if sound and (dead := [each for each in removed if each.value in self._dead]):
            yield _mended(dead, sound.pop(0))
            removed = [each for each in removed if each.value not in self._dead]
        if removed:
            yield _removed(removed, len(self._new), next((each.source for each in added.values()), None))
        if moved:
            yield _moved(moved)
        if planted:
            yield _planted([each.source for each in planted], signs[planted[0].path])
        for objection, sitemaps in by_objection.items():
            if sitemaps:
                yield _added(sitemaps, objection, warn=objection not in ("", _RELATIVE))

    def _signs_of_hacking(self, added: Collection[_Sitemap]) -> dict[str, str]:
        paths = (each.path for each in added if each.origin)
        return hacked(paths, [path for _, path in self._old]) if added else {}

    def is_replaced(self, url: str) -> bool:
        """A sitemap is newly listed on the site itself, or on the host of this one."""
        return not self._hosts_with_new.isdisjoint({_host(url), bare_name(self._site or "")})

    def had_host_of(self, url: str) -> bool:
        return _host(url) in self._old_hosts

    @cached_property
    def _old_hosts(self) -> set[str]:
        return {bare_name(origin) for origin, _ in self._old if origin}

    @cached_property
    def _hosts_with_new(self) -> set[str]:
        places = set(map(self._place, self._old.values()))
        added = (each for each in self._new.values() if self._place(each) not in places)
        return {bare_name(each.origin) for each in added if each.origin and _SITEMAP_NAME.match(each.path)}

    def _place(self, sitemap: _Sitemap) -> str:
        """The address without scheme and `www`."""
        if origin := sitemap.origin or (sitemap.path.startswith("/") and self._site):
            return bare_name(origin) + sitemap.path
        return sitemap.path.removeprefix("www.")

    def _objection(self, sitemap: _Sitemap) -> str:
        if not (sitemap.origin and self._site):
            return _RELATIVE
        host, own = host_of(sitemap.origin), host_of(self._site)
        if host.removeprefix("www.") == own.removeprefix("www."):
            return _ON_STAGING if not self._sure and (host == "localhost" or _is_staging(host, "")) else ""
        if _is_staging(host, host.rpartition(".")[0] or host):
            return _ON_STAGING
        return "" if same_domain(host, own) else f"on a host unrelated to {quoted(own)}"


def _is_staging(host: str, without_subdomain: str) -> bool:
    """Goes by the subdomain, which here includes a name at a hosting service: shop-staging.netlify.app."""
    if not _STAGING.search(host):
        return False  # which spares loading the suffix list
    return bool(_STAGING.search(host.removesuffix(domain_of(host, private=False)) or without_subdomain))


_ON_STAGING = "on what looks like a staging host"
_RELATIVE = "but crawlers need a full address with scheme and host"


def _subject(sitemaps: Sequence[Field]) -> str:
    addresses = some_urls([each.value for each in sitemaps])
    return f"The sitemap {addresses} is" if len(sitemaps) == 1 else f"The sitemaps {addresses} are"


def _details(sitemaps: Sequence[Field], old: Field | None, new: Field | None) -> dict[str, Any]:
    return {
        "sitemaps": [each.value for each in sitemaps],
        "old_rule": old.text if old else None,
        "new_rule": new.text if new else None,
    }


def _removed(sitemaps: Sequence[Field], remaining: int, successor: Field | None) -> Finding:
    message = f"{_subject(sitemaps)} no longer listed" + ("" if remaining else ", which leaves none")
    details = _details(sitemaps, sitemaps[0], None)
    if successor:
        details |= {"case": "sitemap_replaced", "replaced_by": successor.value}
    return Finding("sitemap_removed", Severity.WARNING, message, old_line=sitemaps[0].line, details=details)


def _mended(dead: Sequence[Field], successor: Field) -> Finding:
    former = some_urls([each.value for each in dead])
    message = f"{quoted_url(successor.value)} is now listed in place of {former}"
    details = _details([successor], dead[0], successor)
    details |= {"old_sitemaps": [each.value for each in dead], "case": "dead_sitemap_replaced"}
    lines = dead[0].line, successor.line
    return Finding(
        "sitemap_changed", Severity.INFO, f"{message}, which did not work", (), (), *lines, details
    )


def _planted(sitemaps: Sequence[Field], sign: str) -> Finding:
    which = "The first is" if sitemaps[1:] else "It is"
    message = f"{_subject(sitemaps)} now listed. {which} {sign}, which is how hacked sites look"
    details = _details(sitemaps, None, sitemaps[0])
    details |= {"case": "looks_hacked", "lines_added": plural(len(sitemaps), "suspicious sitemap")}
    return Finding("sitemap_added", Severity.WARNING, message, new_line=sitemaps[0].line, details=details)


def _moved(pairs: Sequence[tuple[Field, Field]]) -> Finding:
    old, new = pairs[0]
    message = f"The sitemap {quoted_url(old.value)} is now listed as {quoted_url(new.value)}"
    if len(pairs) > 1:
        message += f", and {len(pairs) - 1:,} more changed likewise"
    details = _details([new for _, new in pairs], old, new) | {
        "old_sitemaps": [old.value for old, _ in pairs]
    }
    return Finding("sitemap_changed", Severity.INFO, message, (), (), old.line, new.line, details)


def _added(sitemaps: Sequence[Field], objection: str, warn: bool) -> Finding:
    message = f"{_subject(sitemaps)} now listed" + (f", {objection}" if objection else "")
    level = Severity.WARNING if warn else Severity.INFO
    details = _details(sitemaps, None, sitemaps[0])
    return Finding("sitemap_added", level, message, new_line=sitemaps[0].line, details=details)
