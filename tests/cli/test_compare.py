import re
import subprocess
import sys

import pytest
from markdown_it import MarkdownIt

from benchmarks.compare import HOSTILE
from tests.support.sites import BLOCKED, NO_SITEMAP, OPEN
from watcher.diff.compare import compare

NASTY = "/[red]x[/red]\x1b[2J\u202e`a```<img>@someone**b**%0A::error::![i](https://example.net/i)|&amp;"


@pytest.fixture
def pair(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("GITHUB_WORKSPACE", raising=False)

    def write(old, new):
        (tmp_path / "old.txt").write_bytes(old)
        (tmp_path / "new.txt").write_bytes(new)
        return "compare", "old.txt", "new.txt"

    return write


def test_the_meaning_comes_before_the_edited_lines(cli, pair):
    result = cli(*pair(OPEN, BLOCKED), "--site", "example.com")
    lines = result.stdout.splitlines()
    assert result.status == 0
    assert lines[0].startswith("CRITICAL  Googlebot, Bingbot")
    assert lines[1:4] == [
        "    Example: https://example.com/",
        "    Before:  no rule matches",
        "    After:   line 2, Disallow: /",
    ]
    assert lines[-3:] == ["  Group *", "    - 2  Disallow: /admin/", "    + 2  Disallow: /"]


def test_the_same_evidence_is_shown_once(cli, pair):
    printed = cli(*pair(OPEN, BLOCKED)).stdout
    assert printed.count("can no longer crawl the site") == 3
    assert printed.count("After:") == 1


def test_json_is_the_report(cli, pair):
    assert cli(*pair(OPEN, BLOCKED), "--json").json == compare(OPEN, BLOCKED).to_dict()


def test_a_harmless_edit_is_shown_as_harmless(cli, pair):
    result = cli(*pair(OPEN, OPEN + b"Disallow: /admin/x\n"), "--fail-on", "info")
    assert result.status == 0
    assert result.stdout.startswith("Nothing changes for any crawler.")
    assert "+ 4  Disallow: /admin/x" in result.stdout


@pytest.mark.parametrize(
    ("new", "level", "status"),
    [(BLOCKED, "critical", 1), (NO_SITEMAP, "critical", 0), (NO_SITEMAP, "WARNING", 1), (OPEN, "info", 0)],
)
@pytest.mark.parametrize("style", ["text", "markdown", "github", "json"])
def test_the_gate(cli, pair, new, level, status, style):
    assert cli(*pair(OPEN, new), "--fail-on", level, "--format", style).status == status


@pytest.mark.parametrize("url", ["/café", "https://example.com/caf%c3%a9#top", "example.com/café"])
@pytest.mark.parametrize("options", [(), ("--site", "example.com")])
def test_a_key_url_stops_the_release(cli, pair, url, options):
    files = pair(OPEN, OPEN + "Disallow: /café\n".encode())
    assert cli(*files, "--fail-on", "critical").status == 0
    assert cli(*files, "--fail-on", "critical", "--key-url", url, *options).status == 1


@pytest.mark.parametrize("url", ["https://shop.example.com/a", "shop.example.com/a"])
def test_a_key_url_of_another_site_is_refused(cli, pair, url):
    result = cli(*pair(OPEN, OPEN), "--site", "example.com", "--key-url", url)
    assert result.status == 2
    assert "its own robots.txt" in result.stderr


def test_opening_a_staging_site_stops_the_release(cli, pair):
    files = pair(BLOCKED, OPEN)
    assert cli(*files, "--fail-on", "critical").status == 0
    assert cli(*files, "--fail-on", "critical", "--expect", "closed").status == 1


def test_a_block_in_both_files_is_pointed_out(cli, pair):
    assert "Already so before this change: Googlebot" in cli(*pair(BLOCKED, BLOCKED)).stderr
    assert cli(*pair(BLOCKED, BLOCKED), "--expect", "closed").stderr == ""


def test_the_live_site_against_a_release(cli, site):
    assert cli("compare", site.origin, "-", "--fail-on", "critical", stdin=BLOCKED).status == 1
    site.serve(status=503)
    result = cli("compare", site.origin, "-", "--fail-on", "critical", "--json", stdin=OPEN)
    assert (result.status, result.stdout) == (3, "")


def test_an_empty_pipe_does_not_pass_the_gate(cli, pair):
    pair(OPEN, b"")
    assert cli("compare", "old.txt", "-", "--fail-on", "critical").status == 2
    result = cli("compare", "old.txt", "new.txt", "--fail-on", "critical")
    assert (result.status, result.stderr) == (0, "new.txt is empty, so no rules apply.\n")


def test_an_incomplete_analysis_does_not_pass_the_gate(cli, pair):
    files = pair(*HOSTILE["many-starred patterns"]())
    result = cli(*files, "--fail-on", "critical", "--json")
    assert "analysis_incomplete" in [finding["kind"] for finding in result.json["findings"]]
    assert result.status == 3


def test_long_lists_are_cut_but_show_both_sides(cli, pair):
    old = b"User-agent: *\n" + b"".join(b"Disallow: /p%d/\n" % n for n in range(200))
    result = cli(*pair(old, b"User-agent: *\nDisallow: /\n"))
    assert result.stdout.endswith("+   2  Disallow: /\n  … and 141 more edits; --json lists all.\n")


def test_a_terminal_gets_the_files_text_as_text(cli, pair):
    printed = cli(*pair(OPEN, OPEN + f"Disallow: {NASTY}\nSitemap: {NASTY}".encode())).stdout
    assert "now listed" in printed  # a finding quotes it, and not only the edits
    assert "/[red]x[/red]\\x1b[2J\\u202e" in printed
    assert not {"\x1b", "\u202e"} & set(printed)


def test_markdown_keeps_the_files_text_in_code(cli, pair):
    new = OPEN + f"Disallow: {NASTY} www.example.net _a_ GH-1\nUser-agent: <b>\nDisallow: /".encode()
    new += f"\nSitemap: {NASTY} www.example.net _a_ GH-1".encode()
    for arguments in (pair(OPEN, new), ("lint", "new.txt")):
        html = MarkdownIt().render(cli(*arguments, "--format", "markdown").stdout)
        assert "@someone" in html
        outside = re.sub(r"(?s)<code.*?</code>", "", html)
        assert set(re.findall(r"<(\w+)", outside)) <= {"h3", "p", "ul", "li", "strong", "pre"}
        assert not re.search(r"@|example\.net|GH-1|`", outside)


def test_annotations_point_into_the_new_file(cli, pair, tmp_path, monkeypatch):
    files = pair(OPEN, BLOCKED)
    first = cli(*files, "--format", "github").stdout.splitlines()[0]
    assert first.startswith("::error file=new.txt,line=2,title=robots.txt%3A site_blocked::Googlebot")
    monkeypatch.setenv("GITHUB_WORKSPACE", str(tmp_path.parent))
    assert f"file={tmp_path.name}/new.txt," in cli(*files, "--format", "github").stdout


def test_a_file_cannot_write_a_workflow_command(cli, pair):
    files = pair(OPEN, OPEN + b"Disallow: /a%0A::error::\xc2\x85x\nSitemap: /a%0A::error::\x0b\x85x\n")
    *annotations, last = cli(*files, "--format", "github").stdout.splitlines()
    assert len(annotations) == len(cli(*files, "--json").json["findings"])
    assert all("/a%250A" in line and "/a%0A" not in line for line in annotations)
    assert last.startswith(f"{len(annotations)} finding")


def test_two_formats_at_once_are_refused(cli, pair):
    assert cli(*pair(OPEN, OPEN), "--json", "--format", "github").status == 2


def test_two_files_need_no_database_and_no_heavy_library(pair, tmp_path):
    script = (
        "import sys; from watcher.cli.main import run; status = run(sys.argv[1:]);"
        "print(status, *{'sqlalchemy', 'httpx', 'rich'} & set(sys.modules))"
    )
    done = subprocess.run(
        [sys.executable, "-c", script, *pair(OPEN, BLOCKED)], capture_output=True, text=True
    )
    assert done.stdout.splitlines()[-1] == "0"
    assert not (tmp_path / "home").exists()
