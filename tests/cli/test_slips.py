"""What a newcomer is likely to type either works, or says what to type. Nothing of theirs is lost."""

import gzip

import pytest

from tests.support.sites import BLOCKED, OPEN


@pytest.fixture
def folder(tmp_path):
    made = tmp_path / "h" / "a.example"
    made.mkdir(parents=True)
    (made / "2024-01-01.txt").write_bytes(OPEN)
    (made / "2024-02-01.txt").write_bytes(BLOCKED)
    return made


@pytest.fixture
def past(world, folder):
    world.run("archive", "import", folder)
    return world


@pytest.mark.parametrize(
    ("command", "name"),
    [
        ("export -o", "out.csv"),
        *(("archive export", f"out.{each}") for each in ("jsonl", "jsonl.gz", "warc", "warc.gz")),
    ],
)
def test_an_export_replaces_only_an_export(past, tmp_path, command, name):
    past.run("add", "b.example", "--no-fetch")
    path, words = tmp_path / name, command.split()
    header = past.run("export").stdout_bytes.splitlines()[0]
    for theirs in (
        b"SQLite format 3\0",
        b"site,owner\nb.example,me\n",
        header + b"\nb.example\n",
        header + b"\r\nhttps://b.example\r\n",
        b"WARC/1.1\r\nWARC-Type: warcinfo\r\n\r\nsoftware: wget\r\n",
        gzip.compress(b'{"mine": 1}\n'),
        b"\x1f\x8b damaged",
    ):
        path.write_bytes(theirs)
        assert "--force" in past.run(*words, path, status=2).stderr
        assert path.read_bytes() == theirs
    past.run(*words, path, "--force")
    assert path.read_bytes() != theirs
    past.run(*words, path)
    assert not list(tmp_path.glob(".watcher-*"))


def test_a_mistyped_database_does_not_pass_for_a_sound_one(cli, tmp_path):
    typo, copy = tmp_path / "typo.db", tmp_path / "copy.db"
    for target in (typo, f"sqlite:///{typo}"):
        for command in (["verify"], ["backup", copy]):
            result = cli("--db", target, "archive", *command)
            assert result.status == 2 and "there is no database" in result.stderr
    assert not typo.exists() and not copy.exists()
    for command in (
        ["export"],
        ["export", "-o", tmp_path / "out.csv"],
        ["archive", "export", tmp_path / "out.jsonl"],
        ["archive", "verify"],
        ["archive", "backup", copy],
    ):
        assert f"{typo} is empty" in cli("--db", typo, *command).stderr


def test_a_mute_through_a_tag_is_shown_and_named(world, site):
    world.add(site, "--tag", "shop")
    world.run("mute", "--tag", "shop", "--for", "1h")
    said = world.run("unmute", site.origin).stdout
    assert "`watcher unmute --tag shop`" in said and "no such mute" not in said
    world.run("mute", site.origin, "--for", "1h")
    said = world.run("unmute", site.origin).stdout
    assert "Unmuted" in said and "stays muted through the tag shop" in said
    assert "ok (muted)" in world.run("list").stdout
    assert world.status_of(site) == "ok"
    world.clock.advance(hours=2)
    assert "muted" not in world.run("list").stdout


def test_a_retry_answers_for_its_own_channel(world, site):
    world.add(site)
    world.hook.status = 410
    site.serve(BLOCKED)
    world.check()
    failed = world.json("channels", "retry", "hook", status=3)
    assert (failed["retried"], failed["sent"], len(failed["unsent"])) == (1, 0, 1)
    world.run("channels", "retry", status=3)
    world.run("channels", "retry", "mail")
    assert world.json("channels", "test", "hook", status=3)[0]["ok"] is False
    world.hook.status = 200
    assert world.json("channels", "retry", "hook") == {"retried": 1, "sent": 1, "unsent": []}
    assert world.json("channels", "test", "hook") == [{"name": "hook", "ok": True, "error": None}]


def test_a_retry_does_not_count_what_went_to_other_channels(world, site):
    world.add(site)
    world.hook.status = 500
    site.serve(BLOCKED)
    world.check()
    world.hook.status = 200
    world.clock.advance(hours=1)
    assert world.json("channels", "retry", "mail")["sent"] == 0
    assert world.told == [("raised", "site_blocked")]


def test_add_leads_with_the_critical_crawlers_and_their_rules(world, site):
    lines = world.add(site).stdout.splitlines()
    assert lines[1] == "  Its robots.txt lets Google and Bing in."
    assert lines[4].startswith("  Partly blocked: Googlebot, Bingbot, unnamed crawlers")
    assert lines[5] == "    By line 2, Disallow: /admin/"
    site.serve(BLOCKED)
    assert "    By line 2, Disallow: /\n" in world.add(site).stdout
    assert world.json("add", site.origin)[0]["open_alert_ids"] == world.json("check")["open_alert_ids"] == [1]


@pytest.mark.parametrize(
    ("line", "fix"),
    [
        ("Disalow: admin", 'Write "Disallow: /admin".'),
        ("Dsiallow: admin", 'Write "Disallow: /admin".'),
        ("Disallow admin", 'Write "Disallow: /admin".'),
        ("Disalow: /admin", 'Write "Disallow".'),
        ("Disalow: all", 'Write "Disallow:", then a path that begins with / or *.'),
    ],
)
def test_the_fix_for_a_name_mends_the_slash_too(cli, line, fix):
    assert fix in cli("lint", "-", stdin=f"User-agent: *\n{line}\n".encode()).stdout


def test_options_mean_the_same_in_every_command(cli):
    found = cli("crawlers", "--purpose", "AI", "--json").json
    assert {each["purpose"] for each in found} == {"ai-training", "ai-search", "ai-user"}
    assert cli("crawlers", "--purpose", "nothing").status == 2
    assert cli("test", "-", "/", "--crawler", "gptbot", "--json", stdin=OPEN).json[0]["crawler"] == "GPTBot"
    for command in ("test", "impact", "inspect", "report"):
        assert "--agent, --crawler" in cli(command, "--help").stdout


def test_versions_may_be_named_in_any_likely_way(past):
    report = past.json("diff", "a.example", "1", "2")
    for words in (
        "a.example@1 a.example@2",
        "a.example 1..2",
        "a.example@1..2",
        "a.example@1",
        "a.example 1..",
    ):
        assert past.json("diff", *words.split()) == report
    assert "watcher compare" in past.run("diff", "a.example@1", "b.example@2", status=2).stderr
    assert "at most two" in past.run("diff", "a.example@1", "1..2", status=2).stderr
    assert past.run("show", "a.example", "1").stdout_bytes == OPEN
    assert past.json("blame", "a.example", "1")["version"] == 1
    assert "two REFs" in past.run("show", "a.example@1", "2", status=2).stderr


def test_a_site_that_is_history_only_is_called_so_and_can_be_listed(past):
    assert (
        "a.example, of which only the history is kept?"
        in past.run("history", "www.a.example", status=2).stderr
    )
    assert "list --all" in past.run("list").stderr
    assert [(each["site"], each["status"]) for each in past.json("list", "--all")] == [
        ("https://a.example", "removed")
    ]


def test_each_import_points_to_the_right_one(past, folder, tmp_path):
    past.run("archive", "export", tmp_path / "out.jsonl.gz")
    past.run("archive", "backup", tmp_path / "copy.db")
    (tmp_path / "sites.csv").write_text("site\na.example\n")
    for path in (folder, tmp_path / "out.jsonl.gz"):
        assert "`watcher archive import " in past.run("import", path, status=2).stderr
    for path, step in (
        (tmp_path / "copy.db", "is a database; use it with --db"),
        (folder / "2024-01-01.txt", "import the folder"),
        (tmp_path / "sites.csv", "`watcher import`"),
    ):
        assert step in past.run("archive", "import", path, status=2).stderr


def test_trusting_addresses_afterwards_says_what_it_did(world, site, tmp_path):
    elsewhere, path = ("--db", tmp_path / "other.db"), tmp_path / "out.jsonl"
    world.add(site, *elsewhere)
    world.run("archive", "export", path, *elsewhere)
    world.run("archive", "import", path)
    assert (
        "Trusted the private address of 1 site"
        in world.run("archive", "import", path, "--trust-addresses").stdout
    )
    assert world.json("archive", "import", path, "--trust-addresses")["sites_trusted"] == 0


def test_diff_of_a_new_comment_points_to_the_last_change_of_meaning(world, site):
    world.add(site)
    for body, points in ((BLOCKED, False), (BLOCKED + b"# Today\n", True)):
        site.serve(body)
        world.check()
        said = world.run("diff", site.origin).stdout
        assert ("The last change of meaning came with version 2." in said) is points
