"""Compares two archived versions: their bodies, and also whether there is a file and where it comes from."""

from codecs import BOM_UTF8
from collections.abc import Iterator
from dataclasses import replace

from watcher.diff.compare import compare
from watcher.diff.context import SiteContext
from watcher.model.comparison import Comparison, Finding, Severity
from watcher.model.fetched import PROMISED_REDIRECTS, Outcome, too_many_redirects
from watcher.model.history import Version
from watcher.origins import bare_name, origin_of, short_name
from watcher.robots.body import BodyKind
from watcher.robots.harm import ranked
from watcher.robots.parsed_file import ParsedFile
from watcher.text import legible, shorten


def compare_versions(
    old: Version,
    new: Version,
    context: SiteContext,
    *,
    with_edits: bool = True,
    with_parts: bool = False,
    parsed: tuple[ParsedFile, ParsedFile] | None = None,
) -> Comparison:
    serving = list(_serving(old, new, context.site or "the site"))
    found = compare(
        old.body,
        new.body,
        context,
        with_edits=with_edits,
        with_parts=with_parts,
        serving=serving,
        new_size=new.whole_size,
        parsed=parsed,
    )
    found = Comparison(tuple(as_served(each, new) for each in found.findings), found.edits)
    if found.findings and new.outcome == Outcome.OK and _is_empty(new) and not _is_empty(old):
        # It names the cause of the other findings, and makes the change no graver than they do.
        message = "The robots.txt is empty. Crawlers take that to mean that no rules apply."
        empty = Finding("file_empty", min(found.severity, Severity.WARNING), message)
        return replace(found, findings=tuple(ranked((empty, *found.findings))))
    return found


def depends_on_site(old: ParsedFile, new: ParsedFile) -> bool:
    """Two bodies compare alike on every site, unless their sitemaps change or name a host."""
    before, after = ([each.value for each in file.robots.sitemaps] for file in (old, new))
    return before != after or any("//" in address for address in after)


def as_served(finding: Finding, version: Version) -> Finding:
    """A web page in place of the file needs another fix when a redirect leads to it."""
    target = (version.url or "").partition("://")[2].partition("?")[0]
    if (
        finding.details.get("body") != BodyKind.HTML
        or not version.redirects
        or target.endswith("/robots.txt")
    ):
        return finding
    return replace(finding, details={**finding.details, "case": "redirected_to_page", "target": target})


def _is_empty(version: Version) -> bool:
    return not version.body.removeprefix(BOM_UTF8).strip()


def moved(old_url: str | None, new_url: str | None) -> bool:
    """The file comes from another origin. An import may not say where it came from."""
    return bool(old_url and new_url and old_url != new_url and origin_of(old_url) != origin_of(new_url))


def long_chain(version: Version) -> list[Finding]:
    """The finding, if the file lies behind more redirects than crawlers promise to follow."""
    if version.outcome != Outcome.OK or not too_many_redirects(version.redirects):
        return []
    message = (
        f"The file lies behind {len(version.redirects)} redirects. Crawlers promise to follow only "
        f"{PROMISED_REDIRECTS}, and may then crawl as if there were no rules."
    )
    details = {"redirects": len(version.redirects), "url": version.url}
    return [Finding("too_many_redirects", Severity.WARNING, message, details=details)]


def _serving(old: Version, new: Version, site: str) -> Iterator[Finding]:
    if not long_chain(old):
        yield from long_chain(new)
    if new.outcome == Outcome.MISSING:
        if old.outcome != Outcome.MISSING or (new.ignored_text and not old.ignored_text):
            yield missing(new, site)
    elif old.url and new.url and moved(old.url, new.url):
        was, now = origin_of(old.url) or old.url, origin_of(new.url) or new.url
        case, target = ("redirected", now) if new.redirects else ("no_longer_redirected", was)
        yield Finding(
            "redirect_changed",
            Severity.INFO if bare_name(was) == bare_name(now) else Severity.WARNING,
            f"The file now comes from {shorten(legible(new.url), 200)}, no longer from {was}. "
            f"Crawlers apply whatever is served there to {site}.",
            details={"old_url": old.url, "new_url": new.url, "case": case, "target": short_name(target)},
        )


def missing(new: Version, site: str) -> Finding:
    status = new.http_status
    answer = "endless redirects" if status and status < 400 else f"HTTP {status}" if status else "no file"
    elsewhere = f" at {shorten(legible(new.url), 200)}" if new.url and moved(site, new.url) else ""
    details = {"http_status": status, "url": new.url, "answer": answer}
    message = f"The robots.txt is gone ({answer}{elsewhere}). Crawlers take that to mean that no rules apply."
    if status and status < 400:
        details["case"] = "redirect_loop"
    elif new.ignored_text:
        details["case"] = "ignored_text"
        message = (
            f"The text of the robots.txt is there, and a browser shows it, but it comes with an error status "
            f"({answer}{elsewhere}). Crawlers go by the status: they ignore the text, and no rules apply."
        )
    return Finding("file_missing", Severity.WARNING, message, details=details)
