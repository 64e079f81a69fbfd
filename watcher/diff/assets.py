"""Guesses from a path alone whether it holds the scripts and styles that a page needs to render."""

import re
from collections.abc import Iterable, Iterator

_FILE = re.compile(r"\.(?:m?js|css)\*?(?:\?|\Z)", re.IGNORECASE)
_FOLDER = re.compile(
    r"/(?:_next(?:/static)?|_nuxt|_astro|assets|static|dist|bundles|js|javascripts?|scripts|themes"
    r"|wp-includes|wp-content(?:/plugins)?|(?P<styles>css|styles|stylesheets))/?\*?\Z",
    re.IGNORECASE,
)
# No public page is rendered from these.
_BACK_OFFICE = re.compile(r"admin|/cgi-bin/|/install", re.IGNORECASE)


def likely_assets(shapes: Iterable[str]) -> Iterator[str]:
    """A script or style for each shape that seems to be aimed at some. The caller checks its verdicts."""
    for shape in shapes:
        if _FILE.search(shape):
            path = shape.removesuffix("*")
        elif (folder := _FOLDER.search(shape)) and shape.endswith("*"):
            path = shape.removesuffix("*").removesuffix("/") + ("/*.css" if folder["styles"] else "/*.js")
        else:
            continue
        # With a second star it is two unrelated rules that meet, as /misc/*.css and /*/comment/ do.
        if path.count("*") <= 1 and not _BACK_OFFICE.search(path):
            yield path.replace("*", "example")
