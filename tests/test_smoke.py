"""Uses each dependency once. CI also runs this on the lowest versions that are allowed."""

import re

import httpx
import openpyxl
import pytest

from tests.support.packing import PACKERS
from tests.support.receivers import Hook
from tests.support.sites import BLOCKED, OPEN
from tests.support.world import eventually
from tests.web.support import CLIENT, confirm, text
from watcher.origins import domain_of


def test_a_change_is_found_shown_sent_and_archived(world, site, tmp_path):
    site.serve(PACKERS["br"](OPEN), headers={"Content-Encoding": "br"})
    with Hook(signed=False) as phone:
        world.configure(f'[channels.phone]\ntype = "apprise"\nurl = "json://127.0.0.1:{phone.port}/"')
        world.add(site)
        site.serve(PACKERS["zstd"](BLOCKED), headers={"Content-Encoding": "zstd"})
        world.check()
    assert world.told == [("raised", "site_blocked")]
    assert len(world.mail.messages) == len(phone.requests) == 1
    assert "Disallow: /admin/" in world.run("diff", site.origin).stdout
    world.run("archive", "export", tmp_path / "all.warc.gz")
    assert world.json("--db", tmp_path / "new.db", "archive", "import", tmp_path / "all.warc.gz")[
        "sites_added"
    ]


def test_files_and_pages_are_read(world, site, tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["bücher.example"])
    book.save(tmp_path / "sites.xlsx")
    (tmp_path / "sites.csv").write_bytes("site,tags\nmüller.example,café\n".encode("cp1252"))
    for name in ("sites.xlsx", "sites.csv"):
        assert len(world.json("import", tmp_path / name, "--no-fetch")["sites"]["added"]) == 1
    site.serve(b'<html><meta name="robots" content="noindex">', path="/")
    assert "page_noindex" in world.cli("inspect", site.origin, "--json").stdout
    assert domain_of("www.example.co.uk") == "example.co.uk"


@pytest.mark.parametrize("command", ["", "add", "compare", "archive import"])
def test_help_and_usage_errors(cli, command):
    assert "Usage" in cli(*command.split(), "--help").stdout
    assert cli(*command.split(), "--no-such-option").status == 2


def test_the_daemon_checks_and_serves_its_dashboard(world, site):
    world.add(site, "--every", "1s")
    daemon = world.daemon("--web", "127.0.0.1:0")
    (url,) = re.findall(r"dashboard is at (\S+)", daemon.log)
    site.serve(BLOCKED)
    eventually(lambda: world.told == [("raised", "site_blocked")])
    with httpx.Client(base_url=url, headers={"Origin": url.rstrip("/")}, **CLIENT) as client:
        assert "1 site needs attention" in text(client.get("/"))
        assert client.get("/openapi.json").json()["paths"]
        upload = client.post("/import", files={"file": ("sites.csv", f"site,tags\n{site.origin},shop\n")})
        assert confirm(client, upload).status_code == 200
    assert world.json("list")[0]["tags"] == ["shop"]
    assert daemon.stop() == 0 and "Traceback" not in daemon.log
