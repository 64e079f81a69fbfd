"""A sheet as an agency keeps it: its own headings, a preview, a check for drift, and a sync for one team."""

import io

import pytest

from tests.support.sites import BLOCKED, Page
from tests.watchlist.test_importing import counts, load, watched  # noqa: F401
from tests.watchlist.test_reading import text, workbook
from tests.watchlist.test_variants import shop  # noqa: F401
from watcher.app.application import App
from watcher.app.documents import document
from watcher.errors import ForbiddenError, NotFoundError
from watcher.model.users import User, UserRole
from watcher.settings.values import Settings

# ruff: noqa: F811

ROWS = [
    ["Client", "Webseite", "AM  Email", "Environment", "Fee"],
    ["Bakery", "bakery.example", '"Lee, Kim" <Kim@agency.example>; b@agency.example', "Production", "900"],
    ["Bakery", "staging.bakery.example", "", "staging", ""],
]
CHOSEN = ["--column", "Client=tags", "--column", "am email = notify", "--column", "Environment=expect"]


def options(cli):
    return [
        [each[key] for key in ("site", "tags", "notify", "expect")] for each in cli("list", "--json").json
    ]


@pytest.mark.parametrize(
    "data",
    [
        text(ROWS).encode(),
        text([["Our clients"], [], *ROWS, ROWS[0]], ";", "\r\n").encode("utf-16"),
        workbook([["site"], ["other.example"]], [["Our clients"], *ROWS]),
    ],
    ids=["csv", "titled", "second sheet"],
)
def test_columns_are_read_as_chosen(cli, db_target, data):
    result = cli("import", "-", "--no-fetch", *CHOSEN, stdin=data)
    assert "Columns that were not read: 'Fee'." in result.stderr
    assert options(cli) == [
        ["https://bakery.example", ["bakery"], ["kim@agency.example", "b@agency.example"], "open"],
        ["https://staging.bakery.example", ["bakery"], [], "closed"],
    ]


def test_a_choice_adds_to_a_list_and_replaces_any_other_column(cli, load):
    sheet = "URL,Staging,Tags,Team,Notify\na.example,s.a.example,shop,North,ops\n"
    load(sheet, "--column", "Staging=site", "--column", "Team=tag", "--column", "Notify=ignore")
    assert options(cli) == [["https://s.a.example", ["north", "shop"], [], "open"]]


def test_a_file_without_a_header_has_its_columns_chosen_by_place(cli, load):
    load("# our sites\nBakery,a.example,uat\n", "--column", "#1=tags", "--column", "#3=expect")
    assert options(cli) == [["https://a.example", ["bakery"], [], "closed"]]


@pytest.mark.parametrize(
    ("choices", "said"),
    [
        (["Client"], "write it like Client=tags"),
        (["Client=tgas"], "did you mean tags?"),
        (["tags=Client"], "your column comes first, as in Client=tags"),
        (["Client="], "after the = write site, every"),
        (["Cleint=tags"], "has no column 'Cleint'; did you mean 'Client'?"),
        (["Account manager=notify"], "its headings are 'Client', 'Webseite'"),
        (["#9=tags"], "has no column '#9'"),
        (["Client=expect", "Environment=expect"], "the columns #1 and #4 are chosen for expect"),
        (["Webseite=tags"], "no column is left for the sites"),
    ],
)
def test_a_wrong_choice_is_explained_and_imports_nothing(cli, load, choices, said):
    assert said in load(text(ROWS), *(f"--column={each}" for each in choices), status=2).stderr
    assert watched(cli) == {}


def test_a_dry_run_shows_each_field_s_old_and_new_value(load):
    load("site,every,tags,expect\na.example,1h,shop,open\n")
    later = 'site,every,tags,expect,paused\na.example,,"shop, eu",staging,yes\nb.example,1d,,,\n'
    shown = [" ".join(line.split()) for line in load(later, "--dry-run").stdout.splitlines()]
    assert shown[2:-1] == [
        "SITE FIELD OLD NEW",
        "b.example every (new site) 1d",
        "a.example every 1h (default)",
        "a.example tags shop eu, shop",
        "a.example expect open closed",
        "a.example paused no yes",
    ]
    assert load(later, "--dry-run", "--json").json["changes"][:2] == [
        {"site": "https://b.example", "field": "every", "old": None, "new": "1d"},
        {"site": "https://a.example", "field": "every", "old": "1h", "new": ""},
    ]


def test_check_exits_with_1_on_drift_and_changes_nothing(cli, load, database, clock):
    sheet = "site,key_urls\na.example,/x /y\nb.example,\n"
    App(database, Settings, clock).watchlists.import_list(
        io.BytesIO(sheet.encode()), "upload", {}, most_checked=0
    )
    before = cli("export").stdout
    assert load(sheet.replace("/x /y", "/y /x"), "--check", "--sync", "--json").json["drift"] is False
    load("a.example", "--check")
    load("a.example", "--check", "--sync", status=1)
    load(sheet + "c.example,", "--check", status=1)
    assert load(sheet.replace("/y", "/z"), "--check", "--json", status=1).json["drift"] is True
    load(sheet + "no site,", "--check", status=2)
    assert cli("export").stdout == before


@pytest.fixture
def teams(load):
    load(
        "site,tags\nkept.example,north;bakery\ngone.example,north;florist\nshared.example,north;south\n"
        "south.example,south\nloose.example,\n"
    )
    return {"south.example": ["south"], "loose.example": []}


def test_a_team_s_own_sheet_syncs_its_sites_alone(cli, load, teams):
    sheet, sync = "site,tags\nkept.example,cafe\nnew.example,\n", ("--sync-tag", "North")
    assert counts(load(sheet, *sync, "--check", "--json", status=1)) == [1, 3, 0, 0, 0]
    assert "only loses the tag 'north'" in load(sheet, *sync).stderr
    assert watched(cli, "tags") == teams | {
        "gone.example": ["florist"],
        "kept.example": ["cafe", "north"],
        "new.example": ["north"],
        "shared.example": ["south"],
    }
    load(sheet, *sync, "--check")


@pytest.mark.parametrize("header", ["site\n", "site,tags\n"])
def test_two_teams_can_list_one_site(cli, load, teams, header):
    sheets = {"north": f"{header}shared.example\n", "south": f"{header}shared.example\nsouth.example\n"}
    sheets["north"] += "kept.example\n"
    for check in ([], ["--check"]):
        for tag, sheet in sheets.items():
            load(sheet, "--sync-tag", tag, *check)
    assert watched(cli, "tags")["shared.example"] == ["north", "south"]


def test_of_a_sheet_of_all_teams_only_the_team_s_rows_count(cli, load, teams):
    sheet = "site,tags\nkept.example,north\ngone.example,south\nsouth.example,west\nother.example,south\n"
    assert "Left out 2 rows" in load(sheet, "--sync-tag", "north").stderr
    assert watched(cli, "tags") == teams | {"kept.example": ["north"], "gone.example": ["south"]}


@pytest.mark.parametrize(
    ("sheet", "more"),
    [
        ("site,tags\nsouth.example,south\n", ["north"]),
        ("site\n", ["north"]),
        ("kept.example", [""]),
        ("kept.example", ["north,south"]),
        ("kept.example", ["north", "--sync"]),
        ("kept.example", ["north", "--sync-tag", "south"]),
    ],
)
def test_a_sync_by_tag_that_cannot_be_meant_is_refused(cli, load, teams, sheet, more):
    before = cli("export").stdout
    load(sheet, "--sync-tag", *more, status=2)
    assert cli("export").stdout == before


def test_variants_get_their_site_s_row_and_survive_a_sync(world, cli, shop, site):
    bare, www, pages = shop
    pages[www] = Page(BLOCKED)

    def run(tag, variants, *more):
        sheet = f"site,tags,variants\n{bare},{tag},{variants}\n"
        return cli("import", "-", "--sync", "--json", *more, stdin=sheet.encode())

    assert "were not looked for" in run("a", "yes", "--dry-run").json["notes"][0] and site.requests == []
    assert run("a", "yes").json["notes"] == [f"Variants whose rules differ from their site's: {www}."]
    assert watched(cli) == {bare: "ok", www: "site_blocked"}
    assert run("a", "yes", "--check").status == 0
    run("b", "yes", "--no-fetch")
    assert watched(cli, "tags") == {bare: ["b"], www: ["b"]}
    assert run("b", "no").json["sites"]["removed"] == [www]


def test_a_sync_by_tag_leaves_another_team_s_variant(cli, load):
    load("site,tags\nwww.a.example,south\nhttp://a.example,\n")
    load("site,tags,variants\na.example,north,yes\nwww.a.example,south,\n", "--sync-tag", "north")
    assert watched(cli, "tags") == {
        "a.example": ["north"],
        "http://a.example": ["north"],
        "www.a.example": ["south"],
    }


def test_a_variant_that_only_redirects_is_not_watched(world, cli, shop):
    bare, www, pages = shop
    pages[www] = Page(status=301, headers={"Location": f"{bare}/robots.txt"})
    cli("import", "-", stdin=f"site,variants\n{bare},x\n".encode())
    assert list(watched(cli)) == [bare]


def test_an_import_by_a_client_neither_shows_nor_touches_what_is_another_s(cli, load, database, clock):
    load("site,tags,notify\nshared.example,own;rival,am@rival.example\nwww.shared.example,rival,\n")
    watchlists = (
        App(database, Settings, clock)
        .acting_as(User("kim", UserRole.EDITOR, ("own",), "kim@own.example"))
        .watchlists
    )

    def upload(sheet, **more):
        return watchlists.import_list(io.BytesIO(sheet.encode()), "list", {}, most_checked=0, **more)[0]

    for dry_run in (True, False):
        with pytest.raises(ForbiddenError, match="also watched for others"):
            upload("site,every\nshared.example,1d\n", dry_run=dry_run)
        result = upload(
            "site,tags,notify,variants\nshared.example,own,kim@own.example,yes\n", dry_run=dry_run
        )
        assert [each.field for each in result.changes] == ["notify"]
        assert "rival" not in f"{result} {document(result)}" and "www" not in str(result)
        with pytest.raises(NotFoundError):
            upload("new.example\nwww.shared.example\n", dry_run=dry_run)
    with pytest.raises(NotFoundError):
        upload("shared.example", sync_tag="rival")
    assert watched(cli, "every_seconds") == {"shared.example": 900, "www.shared.example": 900}
    assert watched(cli, "tags") == {"shared.example": ["own", "rival"], "www.shared.example": ["rival"]}
    assert watched(cli, "notify")["shared.example"] == ["am@rival.example", "kim@own.example"]
