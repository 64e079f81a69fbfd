import doctest
import json
import subprocess
import sys
from pathlib import Path

import pytest

import watcher
from tests.web.support import dashboard, path_of
from watcher.settings.load import load

DOCS = Path(__file__).parents[1] / "docs"
OLD, NEW = b"User-agent: *\nDisallow:\n", "User-agent: *\nDisallow: /café\n".encode()


def test_the_documented_examples_run():
    for result in (
        doctest.testmod(watcher),
        doctest.testfile(str(DOCS / "library.md"), module_relative=False),
    ):
        assert result.attempted
        assert not result.failed


def test_key_urls_are_taken_as_people_write_them():
    report = watcher.compare(OLD, NEW, "Example.com", ["https://example.com/café#top"]).to_dict()
    assert json.loads(json.dumps(report)) == report
    assert (report["severity"], report["findings"][0]["examples"]) == ("critical", ["/caf%C3%A9"])


def test_text_and_buffers_read_like_bytes():
    assert watcher.compare(bytearray(OLD), NEW.decode()) == watcher.compare(OLD, NEW)


@pytest.mark.parametrize(
    "arguments",
    [
        {"expect": "shut"},
        {"expect": None},
        {"site": "not a host"},
        {"site": 1},
        {"key_urls": "/prices"},
        {"key_urls": [1]},
        {"key_urls": [""]},
        {"site": "example.com", "key_urls": ["https://other.example/"]},
        {"new_body": None},
        {"strict": "yes"},
        {"routine": "/events/"},
        {"routine": ["events"]},
        {"routine": [""]},
        {"site": "example.com", "routine": ["https://other.example/a"]},
    ],
)
def test_bad_arguments_raise_value_error(arguments):
    with pytest.raises(ValueError, match=r"write|give|must"):
        watcher.compare(**{"old_body": OLD, "new_body": NEW, **arguments})


def test_importing_the_package_loads_nothing_else():
    script = "import sys; had = set(sys.modules); import watcher; print(*sorted(set(sys.modules) - had))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "watcher watcher.version\n"


NAMED = """User-agent: *
Disallow: /café

User-agent: GPTBot
User-agent: AI2Bot
Disallow: /

User-agent: Googlebot
Disallow: /private
"""
QUESTIONS = [
    ("GPTBot/1.0", "/a", 6),
    ("Mozilla/5.0 AppleWebKit/537.36 (KHTML, like Gecko; compatible; GPTBot/1.2)", "/a", 6),
    ("AI2Bot", "/a", 6),
    ("Googlebot-Image", "/private/a.png", 9),
    ("Bingbot", "/café", 2),
    ("Googlebot", "/a/../private", 9),
    ("AdsBot-Google", "/caf%C3%A9", None),
]


@pytest.mark.parametrize(("agent", "url", "line"), QUESTIONS)
def test_allows_answers_as_access_does(agent, url, line):
    robots = watcher.parse(NAMED)
    access = robots.access(agent, url)
    assert (access.line, access.allowed, bool(access)) == (line, line is None, line is None)
    assert robots.allows(agent, url) is access.allowed


def test_access_answers_as_the_command_and_the_api_do(world, database, clock, make_site):
    site = make_site(NAMED.encode())
    world.add(site)
    with dashboard(database, load(world.settings_path), clock) as client:
        address = f"/api/v1{path_of(site)}/test"
        for agent, url, _ in QUESTIONS:
            expected = [watcher.parse(NAMED).access(agent, url).to_dict()]
            assert world.json("test", f"{site.origin}@latest", url, "--agent", agent) == expected
            assert client.get(address, params={"url": url, "agent": agent}).json()["items"] == expected


@pytest.mark.parametrize(("agent", "url"), [("", "/"), (None, "/"), ("Googlebot", ""), ("Googlebot", b"/")])
def test_access_refuses_what_it_cannot_use(agent, url):
    with pytest.raises(ValueError, match=r"write|give"):
        watcher.parse(NAMED).access(agent, url)
