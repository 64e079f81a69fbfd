"""Gate rules, from their file to their proof."""

import random
from pathlib import Path

import pytest

from tests.diff.support import Oracle, covers
from tests.diff.test_exactness import blocked, matched, random_change, written
from watcher.diff.context import SiteContext
from watcher.judge.own_rules import problems
from watcher.readers.gate_rules import parse_rules
from watcher.robots import proof
from watcher.robots.crawlers import catalogue
from watcher.robots.parsed_file import ParsedFile

RULES = '[allow]\nGooglebot = ["/pricing", "/blog/*"]\n[block]\nGPTBot = ["/*"]\n'
GOOD = "User-agent: *\nDisallow: /admin/\n\nUser-agent: GPTBot\nDisallow: /\n"


@pytest.fixture
def gate(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(robots=GOOD, rules=RULES, encoding="utf-8"):
        Path("robots.txt").write_text(robots)
        Path("rules.toml").write_text(rules, encoding)
        return cli("gate", "robots.txt", "--rules", "rules.toml", "--json")

    return run


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_rules_that_hold_are_proved(gate, encoding):
    result = gate(rules=RULES.replace("\n", "\r\n"), encoding=encoding)
    assert (result.status, result.stderr) == (0, "")
    assert result.json["files"][0]["proved"] == [
        {"crawler": "Googlebot", "pattern": "/pricing", "allowed": True},
        {"crawler": "Googlebot", "pattern": "/blog/*", "allowed": True},
        {"crawler": "GPTBot", "pattern": "/*", "allowed": False},
    ]


@pytest.mark.parametrize(
    ("robots", "crawler", "pattern", "line"),
    [
        (GOOD.replace("/admin/", "/*/2019/*.html$"), "Googlebot", "/blog/*", 2),
        (GOOD.replace("/admin/", "/pri"), "Googlebot", "/pricing", 2),
        (GOOD + "Allow: /*.pdf$\n", "GPTBot", "/*", 6),
        (GOOD.replace("GPTBot", "GTPBot"), "GPTBot", "/*", None),
    ],
)
def test_a_broken_rule_is_critical_with_a_url_and_its_line(gate, robots, crawler, pattern, line):
    result = gate(robots)
    (finding,) = result.json["files"][0]["findings"]
    (url,) = finding["examples"]
    assert (result.status, finding["kind"], finding["severity"]) == (1, "rule_broken", "critical")
    assert (finding["crawlers"], finding["new_line"]) == ([crawler], line)
    assert url in finding["message"] and covers(pattern, url)
    assert Oracle(robots.encode()).allows(crawler, url) == (crawler == "GPTBot")


def test_an_undecided_proof_fails(gate, monkeypatch):
    monkeypatch.setattr(proof, "PROOF_STEPS", 1)
    result = gate()
    findings = result.json["files"][0]["findings"]
    assert (result.status, {each["details"]["decided"] for each in findings}) == (1, {False})


@pytest.mark.parametrize(
    ("rules", "said"),
    [
        ('[alow]\nGooglebot = ["/"]', "did you mean [allow]?"),
        ('[disallow]\nGPTBot = ["/*"]', "did you mean [block]?"),
        ('Googlebot = ["/"]', "put each crawler below [allow] or [block]"),
        ('allow = ["/"]', "write [allow] on a line of its own"),
        ('[allow]\nGoogelbot = ["/"]', "did you mean Googlebot?"),
        ('[block]\nGTPBot = ["/*"]', "did you mean GPTBot?"),
        ('[block]\n"" = ["/*"]', "names no crawler"),
        ('[block]\narchive.org_bot = ["/*"]', "in quotes"),
        ("[allow]\nGooglebot = [1]", "must be a list of paths"),
        ('[allow]\nGooglebot = ["pricing"]', "'pricing' is not a path"),
        ("[allow]\nGooglebot = [/pricing]", "line 2: not valid TOML"),
        ('[allow]\n* = ["/"]', "put a key in quotes"),
        ('[block]\n"GPTBot, ClaudBot" = ["/*"]', "ClaudBot is not a known crawler; did you mean ClaudeBot?"),
        ('[allow]\n"Googlebot Image" = ["/*"]', "did you mean Googlebot-Image?"),
        ('[block]\nGooglebot = ["/admin/*, /cart/*"]', "is several paths"),
        ("[allow]\n", "there is no rule"),
    ],
)
def test_a_slip_is_pointed_out(gate, rules, said):
    result = gate(rules=rules)
    assert (result.status, result.stdout) == (2, "")
    assert result.stderr.startswith("Error: rules.toml: ") and said in result.stderr


def test_other_ways_to_write_a_rule(gate):
    rules = '[Block]\n"gptbot/1.2" = "*"\n"*" = ["https://example.com/admin/é$"]\nOurOwnSpider = ["/admin/*"]'
    result = gate(rules=rules)
    assert [(each["crawler"], each["pattern"]) for each in result.json["files"][0]["proved"]] == [
        ("GPTBot", "/*"),
        ("*", "/admin/%C3%A9"),
        ("OurOwnSpider", "/admin/*"),
    ]
    assert "OurOwnSpider is not in the catalogue" in result.stderr


@pytest.mark.parametrize("key", ["GPTBot, ClaudeBot", "GPTBot ClaudeBot", "GPTBot/1.2, ClaudeBot/1.0"])
def test_each_crawler_of_a_key_is_proved(gate, key):
    result = gate(rules=f'[block]\n"{key}" = ["/*"]')
    (finding,) = result.json["files"][0]["findings"]
    assert (result.status, finding["crawlers"]) == (1, ["ClaudeBot"])


@pytest.mark.parametrize(("pattern", "said"), [("/", "write /*."), ("/admin/.*", "a real dot")])
def test_a_rule_that_covers_less_than_it_seems_to_is_noted(gate, pattern, said):
    assert said in gate(rules=f'[block]\nGPTBot = ["{pattern}"]').stderr


def test_every_file_of_rules_counts(gate, cli):
    gate()
    Path("more.toml").write_text('[block]\nCCBot = ["/*"]')
    result = cli("gate", "robots.txt", "--rules", "more.toml", "--rules", "rules.toml", "--json")
    assert (result.status, len(result.json["files"][0]["proved"])) == (1, 3)


@pytest.mark.parametrize("section", ["allow", "block"])
def test_the_gate_agrees_with_exhaustive_search(section):
    rng = random.Random(17)
    held = []
    for _ in range(500):
        rules = random_change(rng)[1]
        pattern = "/" + "".join(rng.choices("ab/**", k=rng.randint(0, 4)))
        text = f'[{section}]\nGooglebot = ["{pattern}"]'.encode()
        context = SiteContext(rules=tuple(parse_rules(text, Path("r"), catalogue(), None)))
        broken = [each.finding for each in problems(ParsedFile(written(rules)), context)]
        proved = not broken
        paths = matched(pattern + "$")
        if proved:
            assert not (paths & blocked(rules) if section == "allow" else paths - blocked(rules))
        else:  # its URL may be longer than any that were searched, so Google's parser confirms it
            (url,) = broken[0].examples
            assert covers(pattern, url), (rules, pattern)
            assert Oracle(written(rules)).allows("Googlebot", url) == (section == "block")
        held.append(bool(proved))
    assert min(held.count(True), held.count(False)) > 40
