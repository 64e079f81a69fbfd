"""Guesses from a path alone whether it holds the scripts and styles that a page needs to render."""

import re
from collections.abc import Iterable, Iterator

from watcher.diff.cohorts import Flip
from watcher.robots.shapes import shapes

_FILE = re.compile(r"\.(?:m?js|css)\*?(?:\?|\Z)", re.IGNORECASE)
_FOLDER = re.compile(
    r"/(?:_next(?:/static)?|_nuxt|_astro|assets|static|dist|bundles|js|javascripts?|scripts|themes"
    r"|wp-includes|wp-content(?:/plugins|/themes/[\w-]{1,80})?|(?P<styles>css|styles|stylesheets))/?\*?\Z",
    re.IGNORECASE,
)
# No public page is rendered from these.
_BACK_OFFICE = re.compile(r"admin|/cgi-bin/|/install", re.IGNORECASE)


def likely_assets(flips: Iterable[Flip]) -> Iterator[str]:
    """A script or style for each shape that seems to be aimed at some. The caller checks its verdicts."""
    for shape, old, new in flips:
        if _FILE.search(shape):
            path = shape.removesuffix("*")
        elif (folder := _FOLDER.search(shape)) and shape.endswith("*"):
            path = shape.removesuffix("*").removesuffix("/") + ("/*.css" if folder["styles"] else "/*.js")
        elif shape == "/wp-*":
            path = "/wp-includes/js/*.js"
        else:
            continue
        # A second star that no one rule has comes from unrelated rules, as /misc/*.css and /*/comment/ are.
        aimed = path.count("*") <= 1 or any(rule and shape in shapes(rule.pattern) for rule in (old, new))
        if aimed and not _BACK_OFFICE.search(path):
            yield path.replace("*", "example")
