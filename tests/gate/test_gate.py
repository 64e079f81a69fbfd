"""`watcher gate`: a file's state, its remarks and its change."""

import gzip
import subprocess
import sys
from pathlib import Path

import pytest

GOOD = "User-agent: *\nDisallow: /admin/\n\nSitemap: https://example.com/sitemap.xml\n"
CLOSED = "User-agent: *\nDisallow: /\n"


def kinds(result, key="findings"):
    return [each["kind"] for file in result.json["files"] for each in file[key]]


@pytest.mark.parametrize(
    ("before", "after", "options", "status", "found"),
    [
        (GOOD, GOOD, [], 0, []),
        (CLOSED, CLOSED, [], 1, ["site_blocked"]),
        (CLOSED, CLOSED, ["--expect", "closed"], 0, []),
        (CLOSED, CLOSED, ["--expect", "any"], 0, []),
        (GOOD, GOOD, ["--expect", "closed"], 1, ["site_unblocked"]),
        (GOOD, GOOD, ["--key-url", "/admin/help"], 1, ["key_url_blocked"]),
        (GOOD, GOOD, ["--key-url", "/a*"], 1, ["key_url_blocked"]),
        (GOOD, GOOD.partition("Sitemap")[0], [], 1, ["sitemap_removed"]),
        (GOOD, GOOD.partition("Sitemap")[0], ["--fail-on", "critical"], 0, ["sitemap_removed"]),
    ],
)
def test_state_and_change_give_one_exit_status(cli, repo, before, after, options, status, found):
    repo.write("public/robots.txt", before)
    repo.commit()
    repo.write("public/robots.txt", after)
    result = cli("gate", "public/robots.txt", "--base", "main", *options, "--json")
    assert (result.status, result.json["passed"], kinds(result)) == (status, not status, found)


def test_a_new_block_is_told_once_with_the_line_that_it_replaced(cli, repo):
    repo.write("robots.txt", GOOD)
    repo.commit()
    repo.write("robots.txt", GOOD.replace("/admin/", "/"))
    result = cli("gate", "robots.txt", "--base", "HEAD")
    assert result.status == 1
    assert result.stdout.startswith("robots.txt, compared with HEAD: ")
    assert result.stdout.count("CRITICAL") == 1
    assert "After:   line 2, Disallow: /" in result.stdout
    assert result.stdout.endswith("Failed: 1 thing is critical.\n")
    assert "--expect closed" in result.stderr


def test_remarks_count(cli, repo):
    repo.write("robots.txt", "User-agent: *\nDisallow: admin\n")
    assert cli("gate", "robots.txt").status == 0
    result = cli("gate", "robots.txt", "--fail-on", "warning", "--json")
    assert (result.status, kinds(result, "remarks")) == (1, ["missing_slash"])


def test_a_mistake_that_closes_a_closed_site_is_not_critical(cli, repo):
    repo.write("robots.txt", "User-agent: *\nDisallow: /#top\n")
    assert cli("gate", "robots.txt", "--expect", "any", "--fail-on", "critical").status == 1
    result = cli("gate", "robots.txt", "--expect", "closed", "--json")
    assert (result.status, result.json["severity"]) == (0, "warning")


@pytest.mark.parametrize(
    "body",
    [
        b"<!DOCTYPE html><html><body>Not found</body></html>",
        GOOD.encode("utf-16"),
        gzip.compress(GOOD.encode()),
        b"version https://git-lfs.github.com/spec/v1\noid sha256:4d7a\nsize 12\n",
        b'{"error": "Not found"}',
    ],
    ids=["html", "utf-16", "gzip", "pointer", "json"],
)
def test_what_is_no_robots_file_fails_and_is_told_once(cli, repo, body):
    repo.write("robots.txt", GOOD)
    repo.commit()
    Path("robots.txt").write_bytes(body)
    assert cli("gate", "robots.txt").status == 1
    result = cli("gate", "robots.txt", "--base", "main", "--json")
    assert (result.status, kinds(result, "remarks")) == (1, ["not_a_robots_file"])
    assert "not_a_robots_file" not in kinds(result)


@pytest.mark.parametrize(
    "text", ["", "# All may crawl.\n", GOOD + "stray\n", "Sitemap: https://a.example/s\nx"]
)
def test_a_file_with_little_in_it_is_still_a_robots_file(cli, repo, text):
    repo.write("robots.txt", text)
    assert cli("gate", "robots.txt").status == 0


def test_what_a_closed_site_leaves_open_is_a_warning_and_critical_when_new(cli, repo):
    repo.write("robots.txt", CLOSED + "Allow: /$\n")
    repo.commit()
    words = ["gate", "robots.txt", "--expect", "closed", "--json"]
    assert kinds(cli(*words)) == []
    repo.write("robots.txt", CLOSED + "Allow: /$\nAllow: /blog/\n")
    assert cli(*words).status == 1
    (finding,) = cli(*words).json["files"][0]["findings"]
    assert (finding["severity"], finding["new_line"], finding["examples"]) == ("warning", 4, ["/blog/"])
    result = cli(*words, "--base", "main")
    assert (result.status, "though the site is expected" in result.stdout) == (1, False)
    assert "a key URL need not be open" in cli(*words, "--key-url", "/pricing").stderr


def test_a_closed_site_may_leave_open_what_is_no_page_or_is_meant(cli, repo):
    words = ["gate", "robots.txt", "--expect", "closed"]
    repo.write("robots.txt", CLOSED + "Allow: /ads.txt\nAllow: /.well-known/\n")
    assert cli(*words).status == 0
    repo.write("robots.txt", CLOSED + "Allow: /blog/\n")
    repo.write("rules.toml", '[allow]\nGooglebot = ["/blog/*"]\n')
    repo.commit()
    assert cli(*words).status == 1
    assert cli(*words, "--rules", "rules.toml").status == cli(*words, "--base", "main").status == 0


def test_one_bad_file_among_several_fails(cli, repo):
    for name, text in {"a/robots.txt": GOOD, "b/robots.txt": CLOSED, "c/robots.txt": GOOD}.items():
        repo.write(name, text)
    result = cli("gate", "a/robots.txt", "b/robots.txt", "c/robots.txt", "--json")
    assert result.status == 1
    assert [each["severity"] for each in result.json["files"]] == ["none", "critical", "none"]


@pytest.mark.parametrize("commits", [0, 1])
def test_a_file_that_the_base_lacks_is_judged_by_itself(cli, repo, commits):
    for _ in range(commits):
        repo.commit()
    repo.write("new folder/robots.txt", GOOD)
    result = cli("gate", "new folder/robots.txt", "--base", "HEAD", "--json")
    assert (result.status, kinds(result)) == (0, [])
    assert "is not in HEAD" in result.stderr
    repo.write("new folder/robots.txt", CLOSED)
    assert cli("gate", "new folder/robots.txt", "--base", "HEAD").status == 1


@pytest.mark.parametrize("way", ["below", "outside", "hook", "link"])
def test_the_base_is_found_from_anywhere(cli, repo, monkeypatch, tmp_path, way):
    repo.write("public/robots.txt", GOOD)
    Path("link.txt").symlink_to("public/robots.txt")
    repo.commit()
    name = {"below": "robots.txt", "outside": "site/public/robots.txt", "link": "link.txt"}
    monkeypatch.chdir({"below": "public", "outside": tmp_path}.get(way, "."))
    if way == "hook":
        monkeypatch.setenv("GIT_DIR", str(repo.folder / ".git"))
    result = cli("gate", name.get(way, "public/robots.txt"), "--base", "main", "--json")
    assert (result.status, kinds(result), result.stderr) == (0, [], "")


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["robots.txt", "--base", "mian"], "git does not know 'mian'"),
        (["robots.txt", "--base", "0" * 40], "git does not know"),
        (["robots.txt", "--base", "--output=x"], "git does not know"),
        (["robots.txt", "--base", "main\nmain"], "is not a git ref"),
        (["robots.txt", "--base", ""], "is not a git ref"),
        (["robots.txt", "--base", "main...HEAD"], "is a range"),
        (["../loose.txt", "--base", "main"], "not a git repository"),
        (["robots.txt", "--base", "main", "--live", "example.com"], "give one of them"),
        (["example.com"], "cannot read example.com"),
        (["robots.txt", "--rules", "none.toml"], "cannot read none.toml"),
        (["robots.txt", "--fail-on", "none"], "takes info, warning or critical"),
        (["-"], "stdin is empty"),
    ],
)
def test_bad_input_never_passes(cli, repo, words, cause):
    repo.write("robots.txt", GOOD)
    repo.write("../loose.txt", GOOD)
    repo.commit()
    result = cli("gate", *words)
    assert (result.status, result.stdout) == (2, "")
    assert cause in result.stderr


def test_live_is_the_base(cli, repo, site):
    site.serve(b"User-agent: *\nDisallow: /admin/\n")
    repo.write("robots.txt", "User-agent: *\nDisallow: /admin/\nDisallow: /blog/\n")
    words = ["gate", "robots.txt", "--live", site.origin, "--fail-on", "warning"]
    result = cli(*words)
    assert (result.status, f"{site.origin}/blog/" in result.stdout) == (1, True)
    site.serve(b"", 503)
    assert cli(*words).status == 3


def test_it_loads_no_database_or_http_client_and_leaves_no_file(repo, tmp_path):
    repo.write("robots.txt", GOOD)
    repo.commit()
    repo.write("robots.txt", GOOD + "User-agent: GPTBot\nDisallow: /\n")
    command = [sys.executable, "-X", "importtime", "-m", "watcher", "gate", "robots.txt", "--base", "main"]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout
    assert {"sqlalchemy", "httpx", "deepdiff"}.isdisjoint(done.stderr.split())
    assert not (tmp_path / "home").exists()


def test_lint_takes_several_files(cli, repo):
    repo.write("a.txt", GOOD)
    repo.write("b.txt", "User-agent: *\nDisallow: admin\n")
    result = cli("lint", "a.txt", "b.txt", "--fail-on", "warning")
    assert result.status == 1
    assert "a.txt: no remarks." in result.stdout and "WARNING  b.txt, line 2: " in result.stdout
    (remark,) = cli("lint", "a.txt", "b.txt", "--json").json["remarks"]
    assert (remark["file"], remark["kind"]) == ("b.txt", "missing_slash")
    assert cli("lint").status == 2


def test_lint_takes_a_tag(world, make_site):
    tagged, missing, other = (make_site(b"User-agent: *\nDisallow: admin\n") for _ in range(3))
    missing.serve(b"", 404)
    world.add(tagged, "--tag", "shop")
    world.add(missing, "--tag", "shop")
    world.add(other)
    result = world.run("lint", "--tag", "shop", "--fail-on", "warning", "--json", status=1)
    assert [each["file"] for each in result.json["remarks"]] == [tagged.origin]
    assert f"{missing.origin} has no robots.txt" in result.stderr
    assert "did you mean shop?" in world.run("lint", "--tag", "shpo", status=2).stderr
