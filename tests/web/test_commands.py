"""`web`, `daemon --web` and `demo --web`, as real processes."""

import os
import re
import signal
import socket
import subprocess
import sys

import httpx
import pytest

from tests.support.sites import BLOCKED
from tests.support.world import eventually
from tests.web.support import CLIENT, TOKEN, text

ANY_PORT = "127.0.0.1:0"


def get(url, **options):
    return httpx.get(url, **CLIENT, **options)


def is_closed(url):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", httpx.URL(url).port)) != 0


def announced(daemon):
    """The address and process of each dashboard that the daemon has started."""
    return re.findall(r"dashboard is at (\S+) \(process (\d+)\)", daemon.log)


@pytest.fixture
def start():
    started = []

    def run(*arguments, **environment):
        command = [sys.executable, "-m", "watcher", *arguments, "--listen", ANY_PORT]
        started.append(
            subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=os.environ | environment)
        )
        line = next(line for line in started[-1].stdout if "dashboard is at" in line)
        return started[-1], re.search(r"http://\S+", line)[0]

    yield run
    for process in started:
        process.kill()
        process.communicate()


@pytest.mark.parametrize("command", [("web", "--listen"), ("daemon", "--web"), ("demo", "--web", "--listen")])
def test_a_port_in_use_is_one_line(world, site, command):
    result = world.run(*command, f"127.0.0.1:{site.port}", status=3)
    assert (
        result.stderr
        == f"Error: 127.0.0.1:{site.port} is in use; stop what listens there, or choose another port\n"
    )
    assert "token" in world.run(*command, "192.0.2.7:8080", status=2).stderr


def test_web_reloads_its_settings_and_stops_cleanly(world, start):
    process, url = start("web")
    assert "Watch your first site" in text(get(url))
    world.configure(f'[web]\ntoken = "{TOKEN}"\n')
    process.send_signal(signal.SIGHUP)
    eventually(lambda: get(url).status_code == 401)
    process.terminate()
    assert process.wait(60) == 0


def test_the_daemon_serves_and_checks_and_neither_stops_the_other(world, site):
    world.add(site, "--every", "1s")
    daemon = world.daemon("--web", ANY_PORT, start_new_session=True)
    ((url, first),) = announced(daemon)
    assert "No daemon is running" not in text(get(url))

    os.kill(int(first), signal.SIGSTOP)
    try:
        site.serve(BLOCKED)
        eventually(lambda: world.told == [("raised", "site_blocked")])
    finally:
        os.kill(int(first), signal.SIGKILL)
    daemon.wait_for("starts again")
    assert "1 site needs attention" in text(get(url))

    world.configure(f'[web]\ntoken = "{TOKEN}"\n')
    daemon.process.send_signal(signal.SIGHUP)
    eventually(lambda: get(url).status_code == 401)

    os.killpg(daemon.process.pid, signal.SIGINT)  # as Ctrl-C does
    assert daemon.process.wait(60) == 0
    assert is_closed(url) and "Traceback" not in daemon.log and len(announced(daemon)) == 2


def test_a_killed_daemon_leaves_no_dashboard_behind(world):
    daemon = world.daemon("--web", ANY_PORT)
    ((url, _),) = announced(daemon)
    assert get(f"{url}/healthz").status_code == 200
    daemon.stop(signal.SIGKILL)
    eventually(lambda: is_closed(url))


def test_the_demo_is_lively_contacts_nobody_and_leaves_nothing(start, site, tmp_path):
    folder = tmp_path / "temporary"
    folder.mkdir()
    # A request for any site would reach this proxy.
    process, url = start("demo", "--web", TMPDIR=str(folder), https_proxy=site.origin, http_proxy=site.origin)
    with httpx.Client(base_url=url, **CLIENT) as client:
        listed = client.get("/api/v1/sites").json()["items"]
        assert {each["status"] for each in listed} == {
            "ok",
            "site_blocked",
            "key_url_blocked",
            "access_refused",
            "paths_blocked",
            "sitemap_removed",
        }
        outcomes = set()
        for each in listed:
            name = each["site"].removeprefix("https://")
            assert re.fullmatch(r".+\.example(\.com|\.org|\.net)?", name)
            outcomes |= {
                span["outcome"] for span in client.get(f"/api/v1/sites/{name}/history").json()["items"]
            }
            assert client.post(f"/api/v1/sites/{name}/check").json()["changed"] is False
            assert client.get(f"/sites/{name}").status_code == 200
        assert outcomes == {"ok", "missing", "unreachable", "access_refused", "unobserved"}
        for number in {each["id"] for each in client.get("/api/v1/alerts").json()["items"]}:
            assert "What happened" in text(client.get(f"/alerts/{number}"))
        assert "made up" in text(client.post("/add", data={"site": site.origin}, follow_redirects=True))
    process.send_signal(signal.SIGINT)
    assert process.wait(60) == 0
    assert site.requests == [] and list(folder.iterdir()) == [] and not (tmp_path / "home").exists()


def test_the_tour_tells_its_story_and_contacts_nobody(cli, site, monkeypatch):
    monkeypatch.setenv("https_proxy", site.origin)
    result = cli("demo")
    steps = re.split(r"(?m)^\d\. ", result.stdout)[1:]
    told = [re.findall(r"receives alert\.\w+: \[(\w+)]", each) for each in steps]
    assert told == [["CRITICAL"], ["RESOLVED"], [], [], ["CRITICAL"], ["WARNING"], ["RESOLVED"], ["CRITICAL"]]
    assert (result.status, result.stderr, site.requests) == (0, "", [])
