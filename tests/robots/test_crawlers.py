import random

import pytest

from watcher.app.files import report_crawlers
from watcher.diff.compare import compare
from watcher.model.policy import CrawlerOverride, Policy, Purpose
from watcher.robots.access import Access, resolve
from watcher.robots.crawlers import catalogue
from watcher.robots.parser import parse
from watcher.robots.shapes import Budget


def reading(body, name):
    return resolve(parse(body.encode()), catalogue().find(name))


@pytest.mark.parametrize(
    ("text", "name", "known"),
    [
        (" GOOGLEBOT ", "Googlebot", True),
        ("*", "*", True),
        ("Googlebot-Image/1.0", "Googlebot-Image", True),
        ("Mozilla/5.0 (compatible; bingbot/2.0; +http://www.bing.com/bingbot.htm)", "Bingbot", True),
        ("Mozilla/5.0 AppleWebKit/537.36 (KHTML, like Gecko); compatible; GPTBot/1.1", "GPTBot", True),
        ("Mozilla/5.0 (compatible; Yahoo! Slurp; http://help.example/slurp)", "Slurp", True),
        ("Mozilla/5.0 (compatible; archive.org_bot +http://archive.example/)", "archive.org_bot", True),
        ("Mozilla/5.0 (compatible; AI3Bot/1.0; +https://example.com/googlebot)", "AI3Bot", False),
        ("TelegramBot (like TwitterBot)", "TelegramBot", True),
        ("curl/8.0", "curl", False),
        ("Kangaroo Bot", "Kangaroo Bot", False),
    ],
)
def test_lookup_by_name_or_user_agent_string(text, name, known):
    crawler = catalogue().find(text)
    assert (crawler.name, crawler.known) == (name, known)


def test_settings_add_and_change_crawlers():
    overrides = (CrawlerOverride("gptbot", obeys_star=False), CrawlerOverride("Own", fallback=("GPTBot",)))
    crawlers = catalogue(Policy(("own", "Other", "*"), overrides))
    assert [crawler.name for crawler in crawlers.critical] == ["Own", "Other", "*"]
    assert crawlers.get("Own").chain == ("own", "gptbot", "*")
    changed = crawlers.get("GPTBot")
    assert (changed.name, changed.purpose, changed.chain) == ("GPTBot", Purpose.AI_TRAINING, ("gptbot",))
    assert not crawlers.get("Googlebot").critical
    assert catalogue().get("GPTBot").obeys_star


@pytest.mark.parametrize(
    ("name", "via"),
    [
        ("Googlebot-Image", "googlebot"),
        ("Applebot", "googlebot"),
        ("Bingbot", "msnbot"),
        ("GPTBot", "*"),
        ("AdsBot-Google", None),
        ("AI2Bot", "ai2bot"),
        ("AI3Bot", "*"),
        ("archive.org_bot", "archive.org_bot"),
    ],
)
def test_which_group_a_crawler_obeys(name, via):
    agents = ["*", "Googlebot/2.1", "msnbot", "AI2Bot/1.0", "archive.org_bot"]
    assert reading("".join(f"User-agent: {agent}\nDisallow: /\n" for agent in agents), name).via == via


def test_a_verdict_names_its_group_and_rule():
    body = "User-agent: a\nDisallow: /x\nUser-agent: b\nUser-agent: A\nAllow: /x/y\n"
    found = [reading(body, "a").verdict(path) for path in ("/x", "/x/y", "/z")]
    lines = [(v.allowed, v.rule and v.rule.line, v.group.line, v.agent.line) for v in found]
    assert lines == [(False, 2, 1, 1), (True, 5, 3, 4), (True, None, 1, 1)]
    assert reading(body, "c").verdict("/x") == (True, None, None, None)


@pytest.mark.parametrize(
    ("rules", "access"),
    [
        ("Disallow:", Access.OPEN),
        ("Disallow: /\nAllow: /", Access.OPEN),
        ("Disallow: /a\nAllow: /a*", Access.OPEN),
        ("Disallow: /a", Access.PARTLY_BLOCKED),
        ("Disallow: /$", Access.PARTLY_BLOCKED),
        ("Disallow: /*/", Access.BLOCKED),
        ("Disallow: *\nAllow: /public", Access.BLOCKED),
    ],
)
def test_access(rules, access):
    assert reading(f"User-agent: *\n{rules}", "Googlebot").access is access


def test_the_rule_that_blocks_a_part_is_the_first_that_gets_its_way():
    chance, parts = random.Random(0), ["a", "b", "/", "/", "*", "$", "/index.html"]
    for _ in range(5000):
        rules = (
            chance.choice(["Allow: ", "Disallow: "])
            + chance.choice("//*")
            + "".join(chance.choices(parts, k=k))
            for k in chance.choices(range(4), k=3)
        )
        read = reading("\n".join(["User-agent: *", *rules]), "Googlebot")
        first = next((rule for rule, _ in read.exceptions(False, Budget(10**6))), None)
        if not read.site_rule:
            assert (read.access_rule if read.access is Access.PARTLY_BLOCKED else None) == first


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("Mozilla/5.0 AppleWebKit/537.36 (KHTML, like Gecko); NewBot/1.0", "NewBot"),
        ("Mozilla/5.0 (compatible; MSIE 9.0; Windows NT 6.1; new-spider)", "new-spider"),
        ("Mozilla/5.0 (X11; Linux) Chrome/120.0 Safari/537.36 Snoop/2", "Snoop"),
        ("Mozilla/5.0 (Windows NT 10.0) Chrome/120.0 Safari/537.36", "Mozilla"),
    ],
)
def test_an_unknown_crawler_is_told_from_the_browser_that_it_imitates(text, name):
    assert catalogue().find(text).name == name


def test_names_that_are_retired_or_only_govern_use():
    retired = {each.name for each in catalogue() if each.retired}
    assert retired == {"msnbot", "anthropic-ai", "Claude-Web", "omgilibot", "ia_archiver"}
    assert {each.name for each in catalogue() if each.governs_use} == {
        "Google-Extended",
        "Applebot-Extended",
        "YandexAdditional",
        "YandexAdditionalBot",
        "__usage_ai-training",
    }


@pytest.mark.parametrize("name", ["OAI-AdsBot", "AdIdxBot"])
def test_shutting_out_a_crawler_that_ads_need_is_a_warning(name):
    (finding,) = compare(b"", f"User-agent: {name}\nDisallow: /\n".encode()).findings
    assert (finding.kind, finding.severity, finding.crawlers) == ("site_blocked", "warning", (name,))


def test_a_report_counts_the_ai_crawlers_of_the_summary():
    assert report_crawlers(Policy(), purposes=["ai"]) == catalogue().ai
    training = [each.name for each in report_crawlers(Policy(), purposes=["ai-training"])]
    assert "GPTBot" in training
    assert "__usage_ai-training" not in training
    assert report_crawlers(Policy(), ["__usage_ai-training"], ["ai"])[0].name == "__usage_ai-training"
    assert "AdsBot-Google" in [each.name for each in report_crawlers(Policy(), purposes=["ads"])]


OFTEN_NAMED = """anthropic-ai Claude-Web cohere-ai omgili FacebookBot Diffbot YouBot Timpibot AI2Bot
Webzio-Extended PetalBot YandexAdditional MistralAI-Training MistralAI-Index Yeti"""


@pytest.mark.parametrize("name", OFTEN_NAMED.split())
def test_blocking_a_crawler_that_real_files_often_name_is_a_warning_unless_it_trains(name):
    crawler = catalogue().get(name)
    assert crawler.source.startswith("https://")
    assert crawler.purpose.startswith("search" if name == "Yeti" else "ai-")
    assert crawler.retired == (name in ("anthropic-ai", "Claude-Web"))
    (finding,) = compare(b"", f"User-agent: {name}\nDisallow: /\n".encode()).findings
    severity = "info" if crawler.purpose == "ai-training" else "warning"
    assert (finding.kind, finding.severity, finding.crawlers) == ("site_blocked", severity, (name,))
