import pytest

from tests.support.sites import BLOCKED, OPEN
from watcher.model.fetched import MAX_BODY_BYTES


@pytest.fixture
def allowed(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda source, path="/": cli("test", source, path, "--json").json[0]["allowed"]


def test_a_file_wins_over_a_site_of_its_name(allowed, tmp_path):
    for name in ("example.com", "example.com@2"):
        (tmp_path / name).write_bytes(BLOCKED)
        assert not allowed(name)


def test_a_file_is_read_as_a_crawler_would_get_it(allowed, tmp_path):
    (tmp_path / "robots.txt").write_bytes(BLOCKED.decode().encode("utf-16"))
    assert allowed("robots.txt")


@pytest.mark.parametrize(
    "name",
    ["robots.txt", "ROBOTS.TXT", "robots.txt.bak", "robots", "public/robots", "./a.b", "a@1.txt", "x" * 5000],
    ids=lambda name: name[:20],
)
def test_a_missing_file_is_no_host_name(cli, allowed, name):
    result = cli("lint", name)
    assert result.status == 2
    assert result.stderr.startswith("Error: there is no file")


def test_a_folder_or_nothing(cli, tmp_path):
    assert "is a folder" in cli("lint", tmp_path).stderr
    assert cli("lint", "").status == 2


def test_the_size_limit(cli, tmp_path):
    (tmp_path / "big.txt").write_bytes(b"#" * (MAX_BODY_BYTES + 1))
    result = cli("lint", tmp_path / "big.txt")
    assert result.status == 2
    assert "10 MiB" in result.stderr


@pytest.mark.parametrize("arguments", [("compare", "-", "-"), ("test", "-", "-")])
def test_stdin_only_once(cli, arguments):
    result = cli(*arguments, stdin=OPEN)
    assert result.status == 2
    assert "only once" in result.stderr


@pytest.mark.parametrize("ending", ["", "/", "/robots.txt", "/blog/@someone"])
def test_a_site_is_fetched_now(allowed, site, ending):
    site.serve(BLOCKED)
    assert not allowed(site.origin + ending)


def test_a_password_in_an_address_is_refused_unseen(cli):
    for source in ("https://me:hunter2@example.com", "http://me:hunter2@localhost:8080"):
        result = cli("lint", source)
        assert result.status == 2
        assert "hunter2" not in result.stderr


def test_a_404_means_no_rules(cli, site):
    site.serve(BLOCKED, status=404)
    result = cli("test", site.origin, "/", "--json")
    assert result.json[0]["allowed"]
    assert "has no robots.txt" in result.stderr


@pytest.mark.parametrize("status", [403, 429, 500])
def test_a_failed_fetch_is_not_a_verdict(cli, site, status):
    site.serve(OPEN, status=status)
    result = cli("test", site.origin, "/")
    assert (result.status, result.stdout) == (3, "")
    assert str(status) in result.stderr


def test_versions_from_the_archive(cli, allowed, site, clock):
    cli("add", site.origin)
    clock.advance(days=3)
    site.serve(BLOCKED)
    cli("check")
    site.stop()
    assert [allowed(f"{site.origin}@{ref}") for ref in ("1", "2", "latest", "2.5d")] == [
        True,
        False,
        False,
        True,
    ]
    assert cli("compare", f"{site.origin}@1", f"{site.origin}@2", "--fail-on", "critical").status == 1
    assert cli("lint", f"{site.origin}@3").status == 2


def test_an_archived_site_brings_its_key_urls(cli, site):
    cli("add", site.origin, "--key-url", "/pricing")
    release = OPEN + b"Disallow: /pricing\n"
    assert cli("compare", f"{site.origin}@latest", "-", "--fail-on", "critical", stdin=release).status == 1
