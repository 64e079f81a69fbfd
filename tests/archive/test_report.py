import csv
import io
import random
from collections import Counter
from datetime import timedelta

import pytest

from tests.archive.past import ADMIN, CLOSED, DAY, NO_GPT, OPEN, at, rows
from watcher.app.files import report_crawlers
from watcher.archive.cells import CellFinder
from watcher.archive.matrix import Question, matrix
from watcher.archive.refs import PeriodUnit, moments_between
from watcher.model.policy import DEFAULT_POLICY
from watcher.model.sites import State
from watcher.robots.access import resolve
from watcher.robots.parser import parse


@pytest.mark.parametrize(
    ("body", "name", "words"),
    [
        (b"", "GPTBot", "open"),
        (b"<html>Not found</html>", "GPTBot", "open"),
        (OPEN, "GPTBot", "open through *"),
        (ADMIN, "GPTBot", "partly blocked through *"),
        (ADMIN + b"Allow: /admin", "GPTBot", "open through *"),
        (CLOSED, "GPTBot", "blocked through *"),
        (CLOSED + b"Allow: /$", "GPTBot", "blocked through *"),
        (NO_GPT, "GPTBot", "blocked by name"),
        (CLOSED + b"User-agent: gptbot\nAllow: /", "GPTBot", "open by name"),
        (CLOSED, "AdsBot-Google", "open"),
        (b"User-agent: Googlebot\nDisallow: /", "Googlebot-News", "blocked by name"),
        (b"User-agent: AI2Bot\nDisallow: /", "AI2Bot", "blocked by name"),
    ],
)
def test_cells(body, name, words):
    assert CellFinder(report_crawlers(DEFAULT_POLICY, [name])).cells(body)[0].words == words


@pytest.mark.parametrize(
    ("date", "access", "last_known"),
    [
        ("2023-12-31", "unknown", "unknown"),
        ("2024-01-01", "blocked", "blocked"),
        ("2024-03-01", "blocked", "blocked"),  # the outage's 30th day
        ("2024-03-02", "unknown", "blocked"),
        ("2024-05-01", "partly_blocked", "partly_blocked"),
        ("2024-05-02", "unknown", "partly_blocked"),
        ("2024-08-01", "unknown", "partly_blocked"),  # an outage long after the rules were last seen
        ("2024-09-01", "open", "open"),
        ("0001-01-01", "unknown", "unknown"),
    ],
)
def test_outages_keep_the_rules_for_30_days_and_gaps_are_unknown(past, cli, date, access, last_known):
    site = past().served(CLOSED, "2024-01-01", "2024-01-31").failed("2024-02-01", "2024-02-20")
    site.failed("2024-02-21", "2024-04-30").served(ADMIN, "2024-05-01")
    site.failed("2024-08-01").served(None, "2024-09-01")
    for options, expected in (([], access), (["--last-known"], last_known)):
        (row,) = cli("report", "--at", date, "--agent", "GPTBot", "--json", *options).json["rows"]
        assert row["cells"]["GPTBot"]["access"] == expected


@pytest.fixture
def news(past):
    past("a.example", ["news"]).served(ADMIN, "2024-01-01", "2024-02-09").served(
        NO_GPT, "2024-02-10", "2025-01-01"
    )
    past("b.example", ["news"], State.REMOVED).served(CLOSED, "2024-02-01", "2024-03-15")
    past("c.example").served(OPEN, "2024-01-01", "2025-01-01")


def test_the_share_that_blocks_a_crawler_by_month(news, cli):
    options = ["--crawler", "gptbot", "--since", "2024-01", "--until", "2024-03", "--by", "month"]
    table = rows(cli("report", *options))
    assert table[3:8] == [
        ["a.example", "2024-01", "partly blocked through *"],
        ["a.example", "2024-02", "blocked by name"],
        ["b.example", "2024-02", "blocked through *"],
        ["b.example", "2024-03", "unknown"],
        ["c.example", "2024-01", "open through *"],
    ]
    assert table[-3:] == [
        ["2024-01", "1", "0", "1", "0", "0", "0", "1", "0.0%"],
        ["2024-02", "1", "0", "0", "0", "2", "1", "0", "66.7%"],
        ["2024-03", "1", "0", "0", "0", "1", "1", "1", "50.0%"],
    ]
    assert cli("report", *options, "--totals", "--csv").stdout.splitlines()[::2] == [
        "at,crawler,open,partly_blocked,blocked,blocked_by_name,unknown,blocked_share,"
        "open_by_name,partly_blocked_by_name,expired",
        "2024-02-29T23:59:59Z,GPTBot,1,0,2,1,0,0.666667,0,0,0",
    ]


def test_totals_split_each_access_by_name(past, cli):
    rules = ["Allow: /", "Disallow: /a", "Disallow: /b", "Disallow: /", "Disallow: /*", "Disallow: *"]
    for number, rule in enumerate(rules):
        past(f"named{number}.example").served(f"User-agent: GPTBot\n{rule}".encode(), "2024-12-31")
        past(f"star{number}.example").served(f"User-agent: *\n{rule}".encode(), "2024-12-31")
    (total,) = cli("report", "--agent", "GPTBot", "--json").json["totals"]
    counts = [(total[each], total[f"{each}_by_name"]) for each in ("open", "partly_blocked", "blocked")]
    assert counts == [(2, 1), (4, 2), (6, 3)]


def test_a_report_says_when_most_sites_have_expired(past, cli):
    past("busy.example").served(CLOSED, "2024-01-01", "2025-01-01")
    past("down.example").served(OPEN, "2024-01-01").failed("2024-01-02", "2024-06-15")
    past("stable.example").served(OPEN, "2024-01-01", "2024-03-15").served(ADMIN, "2024-09-01", "2025-01-01")
    past("late.example").served(OPEN, "2024-12-01", "2025-01-01")

    def report(*options):
        return cli("report", "--agent", "GPTBot", "--totals", "--json", *options)

    by_month = report("--until", "2024-09", "--by", "month")
    assert [each["expired"] for each in by_month.json["totals"]] == [0, 0, 1, 1, 1, 2, 2, 2, 1]
    assert "most sites have expired at 2024-06-30 (2 of 3), and at 2 later dates" in by_month.stderr
    assert "most sites have expired at 2024-07-31 (2 of 3):" in report("--at", "2024-07").stderr
    for options in (["--at", "2024-04"], ["--by", "month", "--last-known"], []):
        assert report(*options).stderr == ""


def test_shortening_a_file_changes_no_cell():
    rng, crawlers = random.Random(3), report_crawlers(DEFAULT_POLICY, ["a", "b"])
    lines = [
        *(
            f"Disallow: {path}"
            for path in ["/a", "/a", "/b", "/a b", "/$a", "$a", "/*a", "*a", "/", "/*", "/*/"]
        ),
        *["Allow: /a", "Allow: /*b", "Allow: /", "User-agent: a", "User-agent: *", "# note", "Disallow:"],
    ]
    finder, seen = CellFinder(crawlers), Counter()
    for _ in range(3000):
        chosen = ["User-agent: *", *rng.choices(lines, [4] * 8 + [1] * 10, k=rng.randint(1, 6))]
        body = "".join(line + rng.choice(["\n", "\n", "\n", "\r\n", "\r"]) for line in chosen).encode()
        readings = [resolve(parse(body), crawler) for crawler in crawlers]
        assert finder.cells(body) == tuple((each.access, each.via) for each in readings), body
        seen[readings[0].access] += 1
    assert len(seen) == 3 and min(seen.values()) > 100


def test_a_purged_site_leaves_no_answer_behind(past, cli):
    past("a.example").served(CLOSED, "2024-12-31")
    assert "blocked through *" in cli("report", "--agent", "GPTBot").stdout
    assert cli("remove", "a.example", "--purge").status == 0
    past("b.example").served(OPEN, "2024-12-31")  # SQLite gives its body the same id
    assert "open through *" in cli("report", "--agent", "GPTBot").stdout


def test_csv_and_json_hold_the_same_cells(news, cli):
    options = ["--purpose", "ai", "--by", "month"]
    lines = csv.DictReader(io.StringIO(cli("report", *options, "--format", "csv").stdout))
    document = cli("report", *options, "--json").json
    assert len(document["moments"]) == 13
    assert [(each["site"], each["at"], each["crawler"], each["access"], each["via"]) for each in lines] == [
        (row["site"], row["at"], name, cell["access"], cell["via"] or "")
        for row in document["rows"]
        for name, cell in row["cells"].items()
    ]
    assert {each["purpose"] for each in document["crawlers"]} == {"ai-training", "ai-search", "ai-user"}


def test_filters(news, cli):
    def sites(*options):
        return [row["site"][8] for row in cli("report", "--json", *options).json["rows"]]

    assert sites() == ["a", "b", "c"]
    assert sites("--tag", "news") == ["a", "b"]
    assert sites("--site", "c.example") == sites("c.example") == ["c"]
    assert "rows" not in cli("report", "--json", "--totals").json


@pytest.mark.parametrize("options", [[], ["--by", "month"], ["a.example"], ["--purpose", "ai", "--totals"]])
def test_tables_of_many_crawlers_fit_a_screen(news, cli, options):
    lines = cli("report", *options).stdout.splitlines()
    assert max(map(len, lines)) <= 120
    assert any("GPTBot" in line for line in lines)


def test_no_csv_cell_runs_as_a_formula(past, cli):
    past().served(b"User-agent: -1-1\nDisallow: /", "2024-12-31")
    line = cli("report", "--agent=-1-1", "--csv").stdout.splitlines()[1]
    assert line.endswith(",'-1-1,blocked,true,'-1-1")
    assert ",'-1-1," in cli("report", "--agent=-1-1", "--csv", "--totals").stdout


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ("--at 2024-01-01 --since 2023", "give one or the other"),
        ("--at 2030-01-01", "in the future"),
        ("--since 2024-06 --until 2024-01", "after its end"),
        ("--since 1900 --by day", "more than 20,000 days"),
        ("--since soon", "not a date"),
        ("--purpose robots", "not a purpose"),
        ("--agent=", "names no crawler"),
        ("--tag new", "did you mean news"),
        ("--site d.example", "is not watched"),
        ("--to blocked", "add --changes"),
        ("--changes --to shut", "is no access"),
        ("--changes --by month", "leave out"),
        ("--changes --since 2024-06 --until 2024-01", "after its end"),
        ("--csv --json", "give one of them"),
    ],
)
def test_bad_input_gets_one_line(news, cli, options, said):
    result = cli("report", *options.split())
    assert (result.status, result.stdout, result.stderr.count("\n")) == (2, "", 1)
    assert said in result.stderr


def test_notes(news, cli):
    assert "Did you mean GPTBot?" in cli("report", "--agent", "GTPBot").stderr
    assert "--last-known" in cli("report", "b.example", "--at", "2024-12").stderr
    assert cli("report", "--at", "2024-12").stderr == ""


def test_without_a_date_imported_sites_are_as_last_seen(cli, db_target, site, clock, tmp_path):
    (folder := tmp_path / "old" / "a.example").mkdir(parents=True)
    (folder / "2020-01-01.txt").write_bytes(OPEN)
    (folder / "2021-06-01.txt").write_bytes(NO_GPT)
    cli("archive", "import", folder.parent)
    cli("add", site.origin)
    cli("remove", site.origin)
    clock.now += timedelta(days=100)

    def report(*options):
        return cli("report", "--agent", "GPTBot", *options)

    found = report("--json").json
    assert [(row["at"], row["cells"]["GPTBot"]["access"]) for row in found["rows"]] == [
        (*found["moments"], "unknown"),
        ("2021-06-01T00:00:00Z", "blocked"),
    ]
    assert found["totals"][0]["blocked"] == 1
    assert "https://a.example,2021-06-01T00:00:00Z,2,GPTBot,blocked" in report("--csv").stdout
    assert "a.example (as of 2021-06-01)" in report().stdout
    assert "counted as last seen" in report("--totals").stderr
    assert report("--at", "1d", "--json").json["totals"][0]["unknown"] == 2


def test_an_empty_archive(past, cli):
    result = cli("report", "--by", "year", "--json")
    assert (result.json["rows"], "archive is empty" in result.stderr) == ([], True)


@pytest.mark.parametrize(
    ("step", "since", "ends"),
    [
        (PeriodUnit.DAY, "2024-02-28", ["2024-02-28", "2024-02-29"]),
        (PeriodUnit.WEEK, "2024-02-14", ["2024-02-18", "2024-02-25"]),
        (PeriodUnit.MONTH, "2023-12-31", ["2023-12-31", "2024-01-31", "2024-02-29"]),
        (PeriodUnit.YEAR, "2022-06-01", ["2022-12-31", "2023-12-31"]),
    ],
)
def test_periods_are_read_at_their_ends(step, since, ends):
    until = at("2024-03-01T12:00")
    assert moments_between(at(since), until, step) == [*(at(f"{end}T23:59:59.999999") for end in ends), until]


def test_a_range_agrees_with_each_of_its_moments_and_totals_with_the_cells(past, database):
    rng, start = random.Random(5), at("2024-01-01")
    sites = []
    for number in range(8):
        site, day = past(f"s{number}.example"), 0
        for _ in range(8):
            first = day + rng.choice([1, 1, 5, 40])
            day = first + rng.choice([0, 3, 35])
            times = [(start + timedelta(days=each)).isoformat() for each in (first, day)]
            grace = rng.choice([0, DAY, 45 * DAY])
            if rng.random() < 0.35:
                site.failed(*times, grace)
            else:
                site.served(rng.choice([OPEN, CLOSED, NO_GPT, None]), *times, grace)
        sites.append(site.site)
    crawlers = report_crawlers(DEFAULT_POLICY, ["GPTBot"])
    found = matrix(database, sites, Question(crawlers, [start + timedelta(days=n) for n in range(0, 300, 4)]))
    for total in found.totals():
        alone = list(matrix(database, sites, Question(crawlers, [total.at])).rows())
        assert alone == [row for row in found.rows() if row.at == total.at]
        counted = {name: getattr(total, name) for name in ("open", "partly_blocked", "blocked", "unknown")}
        assert Counter(row.cells[0].access for row in alone) == Counter(counted)
