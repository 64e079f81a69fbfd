import pytest

from tests.support.sites import OPEN

FAULTY = b"User-agent: *\nDisallow: admin\n"


def test_a_remark_has_its_line_effect_and_fix(cli):
    result = cli("lint", "-", stdin=FAULTY)
    assert result.status == 0
    assert result.stdout.splitlines() == [
        'WARNING  line 2: "Disallow: admin" blocks nothing: a path must begin with / or *.  [missing_slash]',
        '    Fix: Write "Disallow: /admin".',
        "",
        "stdin: 1 remark (1 warning).",
    ]


def test_a_sound_file(cli):
    assert cli("lint", "-", stdin=OPEN).stdout == "stdin: no remarks.\n"
    assert cli("lint", "-", "--json", stdin=OPEN).json == {"severity": "none", "remarks": []}


def test_json(cli):
    document = cli("lint", "-", "--json", stdin=FAULTY).json
    assert document["severity"] == "warning"
    assert list(document["remarks"][0]) == ["kind", "severity", "line", "message", "fix", "more_lines"]


@pytest.mark.parametrize(("level", "status"), [("info", 1), ("warning", 1), ("critical", 0)])
def test_the_gate(cli, level, status):
    assert cli("lint", "-", "--fail-on", level, stdin=FAULTY).status == status


def test_a_file_too_intricate_does_not_pass_the_gate(cli):
    body = b"User-agent: *\n" + b"".join(b"Disallow: /*a*b*c*%d*d\n" % n for n in range(5000))
    assert cli("lint", "-", "--fail-on", "warning", stdin=body).status == 3


def test_annotations(cli, tmp_path, monkeypatch):
    monkeypatch.setenv("GITHUB_WORKSPACE", str(tmp_path))
    (tmp_path / "a,b.txt").write_bytes(FAULTY)
    printed = cli("lint", tmp_path / "a,b.txt", "--format", "github").stdout
    assert printed.startswith("::warning file=a%2Cb.txt,line=2,title=robots.txt%3A missing_slash::Line 2: ")


def test_a_live_site_lends_its_address_to_the_fix(cli, site):
    site.serve(b"Sitemap: /s.xml")
    assert f"Sitemap: {site.origin}/s.xml" in cli("lint", site.origin).stdout


def test_control_characters_and_markup_stay_text(cli):
    assert "[red]\\x1b[2J" in cli("lint", "-", stdin=b"User-agent: *\nDisallow: [red]\x1b[2J").stdout
