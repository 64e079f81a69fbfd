"""The dashboard's words for kinds, states and times."""

import re
from datetime import UTC, datetime, timedelta

from markupsafe import Markup

from watcher.text import plural, visible

_LABELS = {
    "ok": "OK",
    "none": "No effect",
    "key_url_blocked": "Key URL blocked",
    "site_unblocked": "Site opened",
    "paths_unblocked": "Paths opened",
    "assets_blocked": "Scripts or styles blocked",
    "not_a_robots_file": "Not a robots.txt",
    "page_noindex": "Page not indexable",
    "unobserved": "Not observed",
    "ai": "All AI crawlers",
    "ai-training": "AI training",
    "ai-search": "AI search",
    "ai-user": "AI assistants",
    "search": "Search engines",
    "ads": "Advertising",
    "preview": "Link previews",
    "archive": "Archives",
    "seo": "SEO tools",
    "*": "Unnamed crawlers",
}

# What a condition means for the site, and what to do about it.
ADVICE = {
    "site_blocked": "The crawlers named here stop fetching pages, and in time those pages lose their place "
    "in search results. If that was not meant, restore the earlier file: crawlers keep their copy for up to "
    "a day. If it was, set what the site is expected to be in its settings.",
    "site_unblocked": "Crawlers may now fetch pages that were closed to them. On a staging site, that can "
    "put unfinished pages into search results; close it again, preferably with a password.",
    "key_url_blocked": "A page that must stay crawlable no longer is. Narrow the deciding rule, or add a "
    "longer Allow rule for the page.",
    "paths_blocked": "Some addresses can no longer be crawled. Try the pages that matter in the URL tester.",
    "assets_blocked": "A search engine that cannot load scripts and styles may see a broken page. "
    "Allow the folders that hold them.",
    "sitemap_removed": "Crawlers that learn of the sitemap only from this file will find new pages later. "
    "If the sitemap still exists, list it again.",
    "unreachable": "While the file cannot be fetched, Google first stops crawling the site, then goes by "
    "its last copy. See to the server or its CDN. The alert resolves by itself once the file is back.",
    "access_refused": "The refusal may be aimed at this monitor alone, so the last rules stand. Changes go "
    "unseen until the firewall or CDN lets watcher through.",
    "address_refused": "The site leads to a private address, which watcher does not fetch. For an internal "
    "site, set allow_private under [watch] in the settings.",
    "flapping": "Crawlers get one version or the other by chance. Look for a server or cache that missed "
    "the last deploy.",
    "file_missing": "Without a file, crawlers may fetch everything and learn of no sitemap. If that was not "
    "meant, download the last version from the site's history and put it back.",
    "not_a_robots_file": "Crawlers find few rules in it, or none. Look for a catch-all route or an error "
    "page that answers in place of the file.",
    "page_noindex": "Search engines will drop the page from their results. If that was not meant, take "
    "noindex out of its robots meta tag or X-Robots-Tag header.",
    "monitor_offline": "Unrelated sites fail at once, so the fault is most likely this machine's network.",
}

# After a form. The address carries only the key, so that nobody can make the page say anything else.
DONE = {
    "added": "The site is watched from now on.",
    "saved": "The settings are saved.",
    "checked": "Checked just now. The file has not changed.",
    "changed": "Checked just now. A new version is archived.",
    "failed": "Checked just now. The file could not be fetched.",
    "paused": "Checks are paused.",
    "resumed": "Checks are resumed.",
    "removed": "The site is no longer watched. Its history is kept.",
    "acknowledged": "Acknowledged. Reminders stop, and the recovery will still be sent.",
    "muted": "Muted. Checks and the archive go on.",
    "unmuted": "The mute has ended.",
}

UNROUTED = {
    "pending": "Not sent yet",
    "held": "Held by a mute",
    "muted": "Muted",
    "expired": "No channel was set up",
    "routed": "No channel takes it",
}


def label(word: str) -> str:
    return _LABELS.get(word) or word.removeprefix("alert.").replace("_", " ").capitalize()


def lasted(elapsed: timedelta) -> str:
    seconds = max(0, round(elapsed.total_seconds()))
    for unit, size, least in (("day", 86_400, 2), ("hour", 3_600, 2), ("minute", 60, 1)):
        if seconds >= size * least:
            return plural(round(seconds / size), unit)
    return plural(seconds, "second")


def ago(moment: datetime, now: datetime) -> str:
    if abs(now - moment) < timedelta(seconds=10):
        return "just now"
    return f"{lasted(now - moment)} ago" if moment < now else f"in {lasted(moment - now)}"


def day(moment: datetime) -> str:
    return f"{moment.astimezone(UTC):%d %b %Y}".removeprefix("0")


def minute(moment: datetime) -> str:
    return f"{day(moment)}, {moment.astimezone(UTC):%H:%M} UTC"


def prose(message: str) -> Markup:
    """One of our own messages as a sentence, with what it has in `backticks` set as code."""
    text = visible(message)
    if re.match(r"(?!watcher)[a-z]+ ", text):
        text = text[0].upper() + text[1:]
    parts = re.split(r"`([^`]+)`", text if text.endswith((".", "?")) else f"{text}.")
    return Markup().join(
        Markup("<code>{}</code>").format(part) if index % 2 else part for index, part in enumerate(parts)
    )
