"""An import treats the options of a stopped site as it treats those of a watched one."""

import pytest

from tests.watchlist.test_importing import load, watched  # noqa: F401
from tests.web.support import PRIVATE, confirm, dashboard, text
from watcher.settings.load import load as load_settings

# ruff: noqa: F811

pytestmark = pytest.mark.database

BEFORE = "site,every,tags,key_urls,notify,strict\na.example,1h,north;south,/a,am@example.com,yes\n"
BEFORE += "b.example,,south\n"


@pytest.mark.parametrize(
    ("sheet", "more"),
    [
        ("a.example", []),
        ("a.example", ["--tag", "news"]),
        ("site,every,notify\na.example,1d,", ["--expect", "any"]),
        ("site,tags\na.example,west", []),
        ("site,tags\na.example,north", ["--sync-tag", "north"]),
        ("a.example", ["--sync-tag", "west"]),
    ],
)
def test_it_ends_up_as_if_it_had_been_watched(cli, load, tmp_path, sheet, more):
    other = ("--db", tmp_path / "watched.db")
    for where in ((), other):
        load(BEFORE, *where)
    cli("remove", "a.example", "b.example")
    stopped, kept = (load(sheet, *more, *where, "--json").json for where in ((), other))
    assert stopped["changes"] == kept["changes"]
    assert stopped["sites"]["added"] == stopped["sites"]["returning"] == ["https://a.example"]
    assert cli("export").stdout.splitlines()[1] == cli("export", *other).stdout.splitlines()[1]


def test_the_command_says_what_comes_back(cli, load):
    load(BEFORE)
    cli("remove", "a.example")
    sheet = "site,every\na.example,1d\nnew.example,\n"
    shown = [" ".join(line.split()) for line in load(sheet, "--dry-run").stdout.splitlines()]
    assert "Would bring back, with their earlier options: a.example" in shown
    assert {"a.example every 1h 1d", "a.example notify am@example.com (kept)"} <= set(shown)
    assert "Brought back, with their earlier options: a.example\n" in load(sheet).stdout


def test_the_upload_and_the_api_say_so_too(world, database, clock, site):
    world.configure(PRIVATE)
    world.add(site, "--tag", "shop", "--key-url", "/a", "--notify", "owner@example.com")
    world.run("remove", site.origin)
    with dashboard(database, load_settings(world.settings_path), clock) as client:
        preview = client.post("/import", files={"file": ("a.csv", site.origin)}, data={"tags": "new"})
        for page in (text(preview), text(confirm(client, preview))):
            assert "come back with their earlier options" in page
            assert "tags shop → new, shop" in page and "notify owner@example.com (as before)" in page
        world.run("remove", site.origin)
        assert client.post("/api/v1/import", content=site.origin).json()["sites"]["returning"] == [
            site.origin
        ]
    (listed,) = world.json("list")
    assert [listed[key] for key in ("tags", "key_urls", "notify")] == [
        ["new", "shop"],
        ["/a"],
        ["owner@example.com"],
    ]


def test_a_dry_run_hides_no_site_and_no_field(load):
    load("".join(f"gone{n}.example\n" for n in range(1100)))
    sheet = "site,tags\n" + "".join(f"s{n}.example,x\nbare{n}.example,\n" for n in range(1100))
    shown = load(sheet, "--dry-run", "--sync").stdout
    assert (shown.count("(new site)"), shown.count("bare"), shown.count("gone")) == (1100, 1100, 1100)
