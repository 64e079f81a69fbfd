from tests.archive.past import ADMIN, NO_GPT, rows


def blamed(cli, name="example.com"):
    lines = cli("blame", name, "--json").json["lines"]
    return [(line["text"], line["since_version"], line["first_version"]) for line in lines]


def test_each_line_has_its_date_and_group(past, cli):
    last = NO_GPT + b"Crawl-delay: 5\nSitemap: https://example.com/s.xml # ours\n"
    past().served(ADMIN, "2024-01-01").served(NO_GPT, "2024-02-01").served(last, "2024-03-01")
    assert rows(cli("blame", "example.com"))[3:] == [
        ["1", "2024-01-01^", "1", "*", "User-agent: *"],
        ["2", "2024-01-01^", "1", "*", "Disallow: /admin"],
        ["4", "2024-02-01", "2", "GPTBot", "User-agent: GPTBot"],
        ["5", "2024-02-01", "2", "GPTBot", "Disallow: /"],
        ["6", "2024-03-01", "3", "GPTBot", "Crawl-delay: 5"],
        ["7", "2024-03-01", "3", "-", "Sitemap: https://example.com/s.xml"],
        [""],
        ["^ As old as the history itself, so it may be older."],
    ]
    assert len(blamed(cli, "example.com@2024-02-01")) == 4


def test_spelling_order_and_outages_do_not_make_a_line_new(past, cli):
    site = (
        past().served(b"user-agent:a\nuser-agent:B\ndisalow:/caf%c3%a9\n", "2024-01-01").failed("2024-02-01")
    )
    site.served("# hi\nUser-Agent: b/2.0\nUser-agent: A\nDisallow: /café # x\n".encode(), "2024-06-01")
    assert [line[1:] for line in blamed(cli)] == [(1, 1)] * 3


def test_a_line_that_came_back_has_both_dates(past, cli):
    past().served(ADMIN, "2024-01-01").served(None, "2024-02-01").served(ADMIN, "2024-03-01")
    assert blamed(cli) == [("User-agent: *", 3, 1), ("Disallow: /admin", 3, 1)]
    assert "(first appeared 2024-01-01 in version 1)" in cli("blame", "example.com").stdout
    assert "had no robots.txt" in cli("blame", "example.com@2").stdout


def test_a_rule_is_new_in_another_group_or_case(past, cli):
    site = past().served(b"User-agent: a\nDisallow: /\nDisallow: /x\n", "2024-01-01")
    site.served(b"User-agent: *\nDisallow: /\nUser-agent: a\nDisallow: /X\n", "2024-02-01")
    assert [line[1] for line in blamed(cli)] == [2, 2, 1, 2]


def test_an_agent_that_moves_under_an_old_rule_is_dated_apart(past, cli):
    site = past().served(b"User-agent: a\nDisallow: /\nUser-agent: GPTBot\nAllow: /\n", "2024-01-01")
    site.served(b"User-agent: a\nUser-agent: GPTBot\nUser-agent: new\nDisallow: /\n", "2024-02-01")
    assert [line[1] for line in blamed(cli)] == [1, 1, 2, 1]
    assert "Disallow: /  (for GPTBot since 2024-02-01 in version 2)" in cli("blame", "example.com").stdout


def test_order_follows_time_and_not_numbers(past, cli):
    past().served(ADMIN, "2024-01-01", number=2).served(NO_GPT, "2024-02-01", number=1)
    assert [line[1] for line in blamed(cli)] == [2, 2, 1, 1]


def test_a_page_has_no_lines_and_a_file_cannot_steer_the_terminal(past, cli):
    past().served(b"<html>\ncolor: red\n", "2024-01-01").served(
        b"User-agent: \x1b[2J\nAllow: /", "2024-02-01"
    )
    assert blamed(cli, "example.com@1") == []
    assert "User-agent: \\x1b[2J" in cli("blame", "example.com").stdout


def test_a_huge_group_is_counted_and_not_repeated_in_full(past, cli):
    body = b"".join(b"User-agent: a%d\n" % number for number in range(300)) + b"Disallow: /\n"
    past().served(body, "2024-01-01")
    for line in (cli("blame", "example.com", "--json").json["lines"][-1], *cli("search", "/", "--json").json):
        assert (len(line["agents"]), line["agent_count"]) == (250, 300)
