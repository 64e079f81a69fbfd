import pytest

from tests.archive.past import ADMIN, CLOSED, NO_GPT, OPEN, at, rows
from watcher.archive.refs import parse_period, parse_ref


def commented(number):
    return b"# %d\n" % number + ADMIN


@pytest.fixture
def eventful(past):
    site = past().served(ADMIN, "2024-01-01", source="wayback")
    for day in (2, 3, 4):
        site.served(commented(day), f"2024-01-0{day}")
    site.failed("2024-01-05").served(commented(4), "2024-01-06").served(commented(5), "2024-01-07")
    return site.served(CLOSED, "2024-03-01").served(None, "2024-03-02", "2024-12-01")


def test_history_folds_cosmetic_edits_and_hides_nothing_else(eventful, cli):
    table = rows(cli("history", "example.com"))[1:]
    assert [(row[0], row[-1].split(":")[0]) for row in table[:6]] == [
        ("1", "First version, 31 bytes"),
        ("2..4", "3 cosmetic edits"),
        ("-", "Outage, unreachable in 1 check"),
        ("4", "The same file"),
        ("5", "Cosmetic edit"),
        ("-", "Unobserved for 54d"),
    ]
    assert table[0][4] == "wayback"
    assert table[1][1:3] == ["2024-01-02 00:00:00", "2024-01-04 00:00:00"]
    assert (table[6][0], table[6][3]) == ("6", "critical")
    assert "HTTP 404" in table[7][-1]
    assert table[8][-1] == "Unobserved for 31d: nobody looked"


def test_all_and_json_are_unfolded(eventful, cli):
    assert [row[0] for row in rows(cli("history", "example.com", "--all"))[1:]] == list("1234-45-67-")
    spans = cli("history", "example.com", "--json").json
    assert [span["version"] for span in spans] == [1, 2, 3, 4, None, 4, 5, None, 6, 7]
    assert [spans[index]["outcome"] for index in (4, 7, 9)] == ["unreachable", "unobserved", "missing"]


def test_a_file_that_appears_is_no_cosmetic_edit(past, cli):
    past().served(None, "2024-12-30").served(OPEN, "2024-12-31")
    assert [row[-1] for row in rows(cli("history", "example.com"))] == [
        "WHAT",
        "No robots.txt (HTTP 404)",
        "A robots.txt appeared, and blocks nothing",
    ]


def test_a_site_without_history(past, cli):
    past()
    assert "no history yet" in cli("history", "example.com").stdout
    for command in ("show", "diff", "blame"):
        result = cli(command, "example.com")
        assert (result.status, "try `watcher check example.com`" in result.stderr) == (2, True)


@pytest.mark.parametrize(
    "body",
    [b"", bytes(range(256)), b"\xef\xbb\xbfa\r\nb\rc", ADMIN.decode().encode("utf-16"), b"\x1b[31mred"],
)
def test_show_gives_the_very_bytes(past, cli, body):
    past().served(body, "2024-01-01").served(CLOSED, "2024-02-01")
    assert cli("show", "example.com@1").stdout_bytes == body


@pytest.fixture
def steady(past):
    """The oldest version was stored last, as after an import."""
    site = past().served(ADMIN, "2024-01-01", "2024-06-15T09:00", number=3)
    site.served(NO_GPT, "2024-06-15T09:30", "2024-12-29", number=1)
    return site.served(CLOSED, "2024-12-30", "2025-01-01", number=2)


@pytest.mark.parametrize(
    ("name", "body"),
    [
        ("example.com", CLOSED),
        ("example.com@latest", CLOSED),
        ("example.com@v3", ADMIN),
        ("example.com@2024-06-14", ADMIN),
        ("example.com@2024-06-15", NO_GPT),
        ("example.com@2024-06-15T09:29", ADMIN),
        ("example.com@2024-06-15 09:30:00 UTC", NO_GPT),
        ("example.com@2024-06-15T11:29+02:00", ADMIN),
        ("example.com@2024-05", ADMIN),
        ("example.com@7d", NO_GPT),
        ("example.com@1d", CLOSED),
        ("https://EXAMPLE.com/robots.txt@3", ADMIN),
        ("https://example.com/@someone", CLOSED),
    ],
)
def test_each_kind_of_ref(steady, cli, name, body):
    result = cli("show", name)
    assert (result.stdout_bytes, result.stderr) == (body, "")


@pytest.mark.parametrize(
    ("ref", "said"),
    [
        ("9", "has no version 9, only 3 versions"),
        ("0", "has no version 0"),
        ("2024", "write 2024-12"),
        ("2023-12-31", "its history begins at 2024-01-01"),
        ("2024-02-30", "is no version or time"),
        ("9999-12-31", "is no version or time"),
        ("yesterday", "is no version or time"),
    ],
)
def test_a_bad_ref_gets_one_line(steady, cli, ref, said):
    result = cli("show", f"example.com@{ref}")
    assert (result.status, result.stdout, result.stderr.count("\n")) == (2, "", 1)
    assert said in result.stderr


@pytest.mark.parametrize(
    ("refs", "old", "new"),
    [
        ([], 1, 2),
        (["3"], 3, 2),
        (["7d"], 1, 2),
        (["2024-02-01", "2024-07"], 3, 1),
        (["latest", "300d"], 2, 3),
    ],
)
def test_diff_follows_time_and_agrees_with_compare(steady, cli, refs, old, new):
    heading = cli("diff", "example.com", *refs).stdout.splitlines()[0]
    assert f"from version {old} " in heading
    assert f"to version {new} " in heading
    report = cli("diff", "example.com", *refs, "--json").json
    assert report["findings"]
    assert report == cli("compare", f"example.com@{old}", f"example.com@{new}", "--json").json


def test_diff_names_a_repair_in_its_text_only(past, cli):
    past().served(OPEN, "2024-12-29").served(CLOSED, "2024-12-30").served(OPEN, "2024-12-31")
    said = cli("diff", "example.com").stdout.splitlines()
    assert said[1] == "Version 3 is a repair: it ended what was wrong."
    assert "repair" not in cli("diff", "example.com", "1", "2").stdout
    assert "repair" not in cli("diff", "example.com", "--format", "markdown").stdout


def test_diff_as_a_gate(steady, cli):
    assert cli("diff", "example.com", "--fail-on", "critical").status == 1
    assert cli("diff", "example.com", "3", "1", "--fail-on", "critical").status == 0
    assert cli("diff", "example.com", "1h", "--json").json["severity"] == "none"


@pytest.mark.parametrize(
    "command",
    [
        ("show", "example.com@{}"),
        ("blame", "example.com@{}"),
        ("lint", "example.com@{}"),
        ("test", "example.com@{}", "/admin"),
        ("compare", "example.com@{}", "example.com@1"),
        ("diff", "example.com", "{}"),
    ],
)
def test_a_moment_in_a_gap_or_outage_is_named_as_such(eventful, cli, command):
    def said(ref):
        result = cli(*(word.format(ref) for word in command))
        assert result.status == 0
        return result.stderr

    assert "nobody had looked since 2024-01-07" in said("2024-02-01")
    assert "was failing (HTTP 503)" in said("2024-01-05")
    assert "last version known" not in said("2024-01-03")


def test_a_year_is_a_period_but_as_a_ref_a_number():
    now = at("2025-01-01")
    assert parse_period("2024", now) == (at("2024-01-01"), at("2024-12-31T23:59:59.999999"))
    assert parse_ref("2024", now) == 2024
