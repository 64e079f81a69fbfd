import pytest

from watcher.robots.crawlers import catalogue


def test_the_table_has_a_row_for_each_crawler(cli):
    header, *rows = cli("crawlers").stdout.splitlines()
    assert header.split()[:3] == ["CRAWLER", "OPERATOR", "PURPOSE"]
    assert [row.split()[0] for row in rows] == [crawler.name for crawler in catalogue()]
    assert " ".join(rows[1].split()) == "Bingbot Microsoft search msnbot, * Critical. Obeys Crawl-delay."


def test_filters(cli):
    found = cli("crawlers", "openai", "--purpose", "ai-training", "--json").json
    assert [each["name"] for each in found] == ["GPTBot"]
    assert "No known crawler" in cli("crawlers", "nobody").stdout


def test_a_crawler_from_the_settings_is_listed_and_tested(cli, tmp_path):
    settings = tmp_path / "watcher.toml"
    settings.write_text('[crawlers.ShopBot]\npurpose = "search"\nfallback = ["Googlebot"]\n')
    assert "From your settings" in cli("crawlers", "shopbot", "--config", settings).stdout
    body = b"User-agent: Googlebot\nDisallow: /\n"
    (result,) = cli("test", "-", "/", "--agent", "shopbot", "--json", "--config", settings, stdin=body).json
    assert (result["crawler"], result["allowed"]) == ("ShopBot", False)


@pytest.mark.parametrize("command", ["compare", "test", "lint", "crawlers"])
def test_help_has_an_example(cli, command):
    assert f"\n    watcher {command}" in cli(command, "--help").stdout
