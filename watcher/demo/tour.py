"""One site's days: an old block, a harmless edit, a routine one, a new block, an approval and a noindex."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import timedelta

from watcher.app.application import App
from watcher.demo.history import play, temporary_database
from watcher.demo.stories import Story
from watcher.fetch import loop
from watcher.model.checks import CheckResult
from watcher.model.events import Event
from watcher.monitor.approval import ApprovalRequest, approve
from watcher.settings.values import Channel, Settings, Watch
from watcher.times import Clock

_SETTINGS = Settings(Watch(page_pause=0), channels={"hook": Channel("hook", "webhook")})
_HOST = "shop.example.com"
_SITEMAP = "Sitemap: {origin}/sitemap.xml\n"
_WELL = "User-agent: *\nDisallow: /admin/\nDisallow: /cart\n" + _SITEMAP
_OLD_BLOCK = _WELL.replace("Sitemap", "Disallow: /products/\nSitemap")
_TIDIED = "# Tidied up\nUser-agent: *\nDisallow: /cart\nDisallow: /admin/\nDisallow: /admin/old/\n" + _SITEMAP
_LOGIN = _TIDIED.replace("Sitemap", "Disallow: /login\nSitemap")
_NO_BLOG = _LOGIN.replace("Sitemap", "Disallow: /blog/\nSitemap")
# A step without a file is an approval. The last column is the folder whose pages say noindex.
_SCRIPT = (
    ("The site is added. Its pages show that a rule which has long been there does harm.", _OLD_BLOCK, None),
    ("The line is taken out, as the alert says.", _WELL, None),
    ("Someone adds a comment, reorders the rules and adds a redundant one.", _TIDIED, None),
    ("The log-in page is blocked. That is routine, so people hear of it only in a digest.", _LOGIN, None),
    ("A deploy ships the staging site's file.", "User-agent: *\nDisallow: /\n" + _SITEMAP, None),
    ("The file is repaired by hand, but not as it was. What is still wrong stays open.", _NO_BLOG, None),
    ("The blog was meant to go, so its owner runs `watcher approve`.", "", None),
    ("The file stays as it is, but a plug-in puts noindex on every product.", _NO_BLOG, "/products/"),
)


@dataclass(frozen=True, slots=True)
class TourStep:
    story: str
    robots: str
    checked: CheckResult | None  # None for an approval
    received: list[Event]  # by the webhook
    verdict: str


def tour_steps(clock: Clock) -> Iterator[TourStep]:
    now = clock()
    with temporary_database() as database:
        app = App(database, lambda: _SETTINGS, lambda: now)
        (added,), _ = app.sites.add([_HOST], {}, fetch=False)
        site = added.status.site
        for words, template, noindex in _SCRIPT:
            if not template:
                approve(database, _SETTINGS, site.id, ApprovalRequest("The blog has moved"), now)
            stories = {site.origin: Story(_HOST, (), template, noindex=noindex)}
            result = loop.run(play(database, _SETTINGS, now, [(0, [site.id] if template else [])], stories))
            robots, verdict = template.format(origin=site.origin), app.sites.status(site.origin).verdict
            yield TourStep(words, robots, result.checked.get(site.id), result.events, verdict.sentence)
            now += timedelta(seconds=_SETTINGS.watch.deep_every)
