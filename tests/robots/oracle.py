"""Google's own parser, and files made to tell two parsers apart."""

import os
from functools import cache

import pytest

from watcher.robots.lines import SIZE_LIMIT

SITE = "http://example.com"


@cache
def _matcher():
    try:
        from jwm.robotstxt.googlebot import RobotsMatcher
    except ImportError:
        if os.environ.get("WATCHER_TEST_ORACLE"):
            raise
        pytest.skip("Google's parser, jwm-robotstxt, has no wheel for this Python or machine")
    return RobotsMatcher


def google_allows(body, agent, url):
    return _matcher()().OneAgentAllowedByRobots(body[:SIZE_LIMIT], agent, url)


_NAMES = [
    *[b"User-agent", b"Allow", b"Disallow"] * 5,
    *b"useragent USER-AGENT user-agents disalow dissallow diasllow Disallowed allowed alow".split(),
    *[b"user agent", b"Sitemap", b"Crawl-delay", b"", b"# Disallow", b"\xef\xbb\xbfAllow"],
]
_AGENTS = [
    b"*",
    b"*",
    b"* x",
    b"*x",
    b"a",
    b"A",
    b"a/1.0",
    b"a2",
    b"a.b",
    b"a, b",
    b"b",
    b"a-b",
    b"",
    b"\xe9",
]
_PIECES = [
    *[b"/", b"/", b"a", b"b", b"*", b"$"] * 3,
    *[b"?", b"%2f", b"%2F", b"%e", b"\xc3\xa9", b"\xe9", b"index.html", b" ", b"#", b":", b"\0", b"\x0b"],
]
_PATH_PIECES = [*"//aabb*$?; ", "%2F", "%2f", "%C3%A9", "%E9", "%e", "index.html", "#", ":"]


def odd_file(rng):
    body = rng.choice([b"", b"", b"\xef\xbb\xbf", b"\xef\xbb", b"\xef", b"\xef\xbb\xbf" * 2])
    for _ in range(rng.randint(1, 10)):
        name = rng.choice(_NAMES)
        path = rng.choice([b"/", b"/", b"*", b""]) + b"".join(rng.choices(_PIECES, k=rng.randint(0, 3)))
        body += rng.choice([b"", b"", b" ", b"\x0c"]) + name
        body += rng.choice([b": ", b": ", b":", b" : ", b" ", b"\t", b" \x0b"])
        body += rng.choice(_AGENTS) if b"agent" in name.lower() else path
        body += rng.choice([b"\n", b"\n", b"\r\n", b"\r", b"\n\n", b" \n", b"\n\r"])
    return body


def odd_url(rng):
    start = rng.choice([SITE + "/", SITE + "/", "/", SITE, "//host", "host", ""])
    return start + "".join(rng.choices(_PATH_PIECES, k=rng.randint(0, 4)))
