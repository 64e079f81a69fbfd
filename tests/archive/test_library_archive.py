"""`watcher.Archive` gives what the commands give, and changes nothing."""

import csv
import io
import re
import sqlite3
from contextlib import closing
from datetime import date
from pathlib import Path

import pandas
import pytest

import watcher
from tests.archive.past import ADMIN, CLOSED, NO_GPT, OPEN, at
from tests.support.databases import POSTGRES
from watcher.errors import WatcherError
from watcher.model.sites import State
from watcher.store.database import Database

pytestmark = pytest.mark.database

TESTS = Path(__file__).parent.parent
RANGE = {"agents": ["GPTBot"], "since": "2024-01", "until": "2024-03", "by": "month"}


@pytest.fixture
def archive(past, db_target):
    past("a.example", ["news"]).served(ADMIN, "2024-01-01", "2024-02-09").served(
        NO_GPT, "2024-02-10", "2024-06-01"
    )
    past("b.example", state=State.REMOVED).served(CLOSED, "2024-02-01", "2024-03-15").served(
        None, "2024-05-01"
    )
    past("c.example").served(OPEN, "2024-01-01", "2024-06-01")
    with watcher.Archive(db_target) as opened:
        yield opened


def documented_keys(kind):
    page = (TESTS.parent / "docs" / "reference" / "json.md").read_text("utf-8")
    table = page.split(f"<!-- generated: keys {kind} -->")[1].split("<!-- end -->")[0]
    return set(re.findall(r"(?m)^\| `(\w+)` ", table))


def test_rows_are_those_of_the_commands_and_have_their_documented_keys(archive, cli):
    options = ["--agent=GPTBot", "--since=2024-01", "--until=2024-03", "--by=month"]
    for found, kind, printed in [
        (archive.sites(), "ListedSite", cli("list", "--all", "--json").json),
        (archive.history("b.example"), "Span", cli("history", "b.example", "--json").json),
        ([archive.diff("a.example")], "Comparison", [cli("diff", "a.example", "--json").json]),
        (
            archive.report(**RANGE, totals=True),
            "Total",
            cli("report", *options, "--json").json["totals"],
        ),
        (archive.changes(), "Transition", cli("report", "--changes", "--json").json["changes"]),
        (archive.search("disallow"), "Match", cli("search", "disallow", "--json").json),
    ]:
        assert found == printed
        assert set(pandas.DataFrame(found).columns) == documented_keys(kind)

    def written(value):
        return "" if value is None else str(value).lower() if isinstance(value, bool) else str(value)

    cells = [{key: written(value) for key, value in row.items()} for row in archive.report(**RANGE)]
    assert cells == list(csv.DictReader(io.StringIO(cli("report", *options, "--csv").stdout)))


def test_a_version_by_number_date_or_time(archive):
    number = pandas.DataFrame(archive.changes(["a.example"], agents=["GPTBot"]))["version"].iloc[0]
    assert archive.file("a.example") == archive.file("a.example", number) == NO_GPT
    assert archive.file("a.example", date(2024, 2, 10)) == NO_GPT  # the end of that day
    assert archive.file("a.example", at("2024-02-09T12:00")) == ADMIN
    assert archive.file("a.example", pandas.Timestamp("2024-02-10T00:30+01:00")) == ADMIN
    assert archive.file("b.example") == b""


def test_a_version_from_a_column_with_gaps(archive):
    number = pandas.DataFrame(archive.history("b.example"))["version"].iloc[0]
    assert isinstance(number, float) and archive.file("b.example", number) == CLOSED


def test_caveats_are_warnings(archive):
    with pytest.warns(UserWarning, match="nobody had looked"):
        assert archive.file("b.example", "2024-04-10") == CLOSED
    with pytest.warns(UserWarning, match="most sites have expired"):
        archive.report(at="2024-12")


@pytest.mark.parametrize(
    ("call", "said"),
    [
        (lambda archive: archive.changes(agents="GPTBot"), "must be a list"),
        (lambda archive: archive.changes(to="shut"), "is no access"),
        (lambda archive: archive.report(by="decade"), "is no period"),
        (lambda archive: archive.report(at=1.5), "at is float"),
        (lambda archive: archive.history("d.example"), "is not watched"),
        (lambda archive: archive.search(None), "give a string"),
    ],
)
def test_bad_arguments_raise_value_error(archive, call, said):
    with pytest.raises(ValueError, match=said):
        call(archive)


def test_the_database_refuses_writing(db_target):
    with (
        closing(Database.open(db_target, read_only=True)) as database,
        pytest.raises(WatcherError, match=r"not writable|read-only"),
        database.writing() as connection,
    ):
        connection.exec_driver_sql("DELETE FROM sites")


def test_no_database_is_made_and_an_old_one_is_not_migrated(tmp_path):
    with pytest.raises(ValueError, match="there is no database"):
        watcher.Archive(tmp_path / "none.db")
    old = tmp_path / "old.db"
    with closing(sqlite3.connect(old)) as connection:
        connection.executescript((TESTS / "store/released/0001.sql").read_text("utf-8"))
    before = old.read_bytes()
    with watcher.Archive(old) as archive:
        assert archive.history(archive.sites()[0]["site"])[0]["version"] == 1
    assert old.read_bytes() == before and list(tmp_path.glob("*.db*")) == [old]


@pytest.mark.skipif(bool(POSTGRES), reason="it is about files")
def test_a_file_in_a_folder_that_cannot_be_written_is_read(archive, cli, tmp_path, monkeypatch):
    (folder := tmp_path / "published #1?").mkdir()
    assert cli("archive", "backup", tmp_path / "copy.db").status == 0
    Database.open(str(tmp_path / "copy.db")).close()  # which turns on SQLite's side files
    copy = (tmp_path / "copy.db").rename(folder / "copy.db")
    monkeypatch.setattr("os.access", lambda *_: False)  # permissions do not bind root
    with watcher.Archive(copy) as published:
        assert published.file("a.example") == NO_GPT
        assert list(folder.iterdir()) == [copy]


@pytest.mark.skipif(bool(POSTGRES), reason="the example opens a file")
def test_the_manuals_example_runs(archive, cli, tmp_path, monkeypatch, capsysbinary):
    (folder := tmp_path / "study").mkdir()
    assert cli("archive", "backup", folder / "watcher.db").status == 0
    monkeypatch.chdir(folder)
    page = (TESTS.parent / "docs" / "library.md").read_text("utf-8")
    exec(re.search(r"(?s)```python\n(import pandas.*?)```", page)[1], {})
    printed = [line.split() for line in capsysbinary.readouterr().out.decode().splitlines()]
    assert ["2024-02", "2", "1", "0", "0.666667"] in printed
    assert ["https://a.example", "2024-02-10T00:00:00Z"] in printed
