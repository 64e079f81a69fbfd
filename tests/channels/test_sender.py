import asyncio
import socket
import subprocess
import sys
import threading
import time
from contextlib import suppress
from importlib import import_module
from pathlib import Path

import pytest

from tests.channels.samples import message, send
from tests.support.receivers import Hook
from watcher.channels.sender import Sender
from watcher.fetch import loop
from watcher.model.events import Attempt
from watcher.settings.values import Channel, Settings, Smtp

KINDS = ["webhook", "slack", "discord", "apprise"]


@pytest.fixture
def hook():
    with Hook(signed=False) as receiver:
        yield receiver


@pytest.fixture
def drip():
    """A server that never finishes its first line; gives its port, and an event set when we hang up."""
    hung_up = threading.Event()

    def serve():
        with suppress(OSError), listener.accept()[0] as connection:
            connection.sendall(b"HTTP/1.1 ")
            while not hung_up.wait(0.02):
                connection.sendall(b"2")
        hung_up.set()

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=serve, daemon=True).start()
        yield listener.getsockname()[1], hung_up
        hung_up.set()


def at(kind, port):
    scheme = "json" if kind == "apprise" else "http"
    return Channel("c", kind, ("a@example.com",), f"{scheme}://me:S3CRET@127.0.0.1:{port}/S3CRET")


@pytest.mark.parametrize("kind", KINDS)
def test_no_url_reaches_an_error_or_a_log(hook, kind, caplog, capfd):
    caplog.set_level("DEBUG")
    hook.status, hook.body = 500, b"cannot POST /S3CRET"
    errors = [send(at(kind, hook.port)).error]
    hook.stop()
    errors += [send(at(kind, hook.port)).error, send(at(kind, "S3CRET")).error]
    assert all(errors) and len(hook.attempts) == 1
    assert "S3CRET" not in "".join([*errors, caplog.text, *capfd.readouterr()])


@pytest.mark.parametrize("kind", ["webhook", "email"])
def test_a_slow_drip_is_cut_off(drip, kind):
    import watcher.channels.email
    import watcher.channels.webhook  # noqa: F401 (or a busy machine spends the time on importing)

    port, hung_up = drip
    attempt = send(at(kind, port), smtp=Smtp("127.0.0.1", "w@example.com", port, "none"), timeout=2)
    assert "no answer within 2s" in attempt.error and not attempt.permanent
    assert hung_up.wait(20)


@pytest.mark.parametrize("kind", ["webhook", "email"])
def test_a_stalled_tls_handshake_is_hung_up_on(kind):
    async def stalled(listener):
        port = listener.getsockname()[1]
        channel = Channel("c", kind, ("a@example.com",), f"https://127.0.0.1:{port}/")
        sender = Sender(Settings(smtp=Smtp("127.0.0.1", "w@example.com", port, "tls")), timeout=2)
        assert "no answer within 2s" in (await sender.send(channel, message())).error
        with listener.accept()[0] as connection:
            connection.settimeout(10)
            assert (await asyncio.to_thread(connection.makefile("rb").read)).startswith(b"\x16")

    import_module(f"watcher.channels.{kind}")
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.settimeout(10)
        loop.run(stalled(listener))


def test_hanging_name_lookups_delay_no_other_channel(hook, monkeypatch):
    release, real = threading.Event(), socket.getaddrinfo
    hanging = []

    def getaddrinfo(host, *more, **named):
        if "dead" not in str(host):
            return real("127.0.0.1", *more, **named)
        hanging.append(host)
        release.wait(60)
        raise socket.gaierror(socket.EAI_AGAIN, "no answer")

    async def both():
        sender = Sender(Settings())
        dead = [Channel("c", "webhook", url=f"http://dead{n}.invalid/") for n in range(40)]
        stuck = asyncio.gather(*(sender.send(each, message()) for each in dead))
        while len(hanging) < len(dead) and not stuck.done():  # noqa: ASYNC110
            await asyncio.sleep(0.01)
        healthy = Channel("c", "webhook", url=f"http://localhost:{hook.port}/")
        assert await sender.send(healthy, message()) == Attempt() and not stuck.done()
        release.set()
        assert all("could not be looked up" in attempt.error for attempt in await stuck)

    monkeypatch.setattr(socket, "getaddrinfo", getaddrinfo)
    loop.run(both())


def test_an_abandoned_attempt_does_not_hold_up_the_exit(drip):
    # Apprise's connection cannot be cut, so its thread is still reading when the program ends.
    code = f"""
import apprise
from tests.channels.samples import send
from watcher.settings.values import Channel
apprise.Apprise().add("json://127.0.0.1")
print(send(Channel("c", "apprise", url="json://127.0.0.1:{drip[0]}"), timeout=2).error)
"""
    root = Path(__file__).parents[2]
    assert "no answer" in subprocess.check_output(
        [sys.executable, "-c", code], cwd=root, text=True, timeout=60
    )


def test_a_stuck_channel_delays_no_other(drip, hook):
    async def both():
        sender = Sender(Settings())
        stuck = asyncio.create_task(sender.send(at("webhook", drip[0]), message()))
        attempts = await asyncio.gather(*(sender.send(hook.channel(), message()) for _ in range(40)))
        assert attempts == [Attempt()] * 40 and not stuck.done()

    asyncio.run(both())
    assert len({request.headers["webhook-id"] for request in hook.requests}) == 40


@pytest.mark.parametrize(
    ("kind", "status", "headers"),
    [
        ("webhook", 429, {"retry-after": 60}),
        ("discord", 200, {"x-ratelimit-remaining": 0, "x-ratelimit-reset-after": 60}),
    ],
)
def test_nothing_is_sent_while_the_service_has_asked_for_quiet(hook, clock, kind, status, headers):
    async def timeline():
        sender = Sender(Settings(), clock)
        hook.status, hook.headers = status, headers
        await sender.send(hook.channel(type=kind), message())
        hook.status, hook.headers = 200, {}
        clock.advance(seconds=20)
        early = await sender.send(hook.channel("another name", kind), message())
        assert early.error and (early.retry_after, len(hook.attempts)) == (40, 1)
        clock.advance(seconds=40)
        assert await sender.send(hook.channel(type=kind), message()) == Attempt()

    asyncio.run(timeline())


def test_slack_gets_one_message_a_second(hook):
    async def two():
        sender = Sender(Settings())
        await sender.send(hook.channel(type="slack"), message())
        start = time.monotonic()
        assert await sender.send(hook.channel(type="slack"), message()) == Attempt()
        return time.monotonic() - start

    assert asyncio.run(two()) > 0.5


def test_the_heartbeat(hook):
    sender = Sender(Settings())
    assert asyncio.run(sender.ping(hook.url)) == Attempt()
    assert [request.method for request in hook.requests] == ["GET"]
    hook.status = 404
    assert asyncio.run(sender.ping(hook.url)).error == "HTTP 404 Not Found; check the URL"


@pytest.mark.parametrize(
    ("body", "said"), [(b"OK (not found)", "knows no check"), (b"OK (rate limited)", "too many")]
)
def test_a_heartbeat_that_healthchecks_ignores_has_failed_despite_its_200(hook, body, said):
    hook.body = b"OK"
    assert asyncio.run(Sender(Settings()).ping(hook.url)) == Attempt()
    hook.body = body
    assert said in asyncio.run(Sender(Settings()).ping(hook.url)).error


def test_email_without_a_mail_server():
    assert "add an [smtp] section" in send(at("email", 0)).error


def test_nothing_heavy_is_imported_before_it_is_needed():
    heavy = "{'httpx', 'jinja2', 'apprise', 'aiosmtplib'}"
    code = f"import sys, watcher.channels.sender; print({heavy} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
