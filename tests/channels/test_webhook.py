import asyncio
import ssl
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from email.utils import format_datetime

import certifi
import pytest

from tests.channels.samples import blocked, message, saying, send
from tests.support.receivers import Hook
from tests.support.tls import Authority
from watcher.channels.connection import tls_context
from watcher.channels.sender import Sender
from watcher.fetch import loop, transport
from watcher.fetch.streams import new_tls_context
from watcher.model.events import Attempt
from watcher.settings.values import Settings


@pytest.fixture
def hook():
    with Hook() as receiver:
        yield receiver


def test_an_event_arrives_signed_under_its_own_id(hook, clock):
    event = blocked()
    clock.advance(days=3)  # the signature's time must be the real one all the same
    assert send(hook.channel(), message(event), clock=clock) == Attempt()
    (request,) = hook.requests
    assert request.verified
    assert request.headers["webhook-id"] == event.uuid
    assert request.headers["content-type"] == "application/json"
    assert request.json == {"type": "alert.raised", "timestamp": "2027-01-05T09:30:00Z", "data": event.data()}


def in_a_row(channel, count, after_each=None):
    async def run():
        sender, attempts = Sender(Settings()), []
        async with sender.in_a_row(channel):
            for _ in range(count):
                attempts.append(await sender.send(channel, message()))
                if after_each:
                    await after_each()
        return attempts

    return loop.run(run())


@pytest.fixture
def unhurried(monkeypatch):
    monkeypatch.setattr(transport, "_KEPT_SECONDS", 60)


@pytest.mark.parametrize("tls", [False, True])
@pytest.mark.parametrize(("keep_alive", "connections"), [(9, [5]), (2, [2, 2, 1]), (0, [1] * 5)])
def test_events_in_a_row_share_connections_and_each_arrives_once(
    tmp_path, monkeypatch, unhurried, tls, keep_alive, connections
):
    with Hook(tls=tls, keep_alive=keep_alive) as hook:
        if tls:
            monkeypatch.setenv("SSL_CERT_FILE", hook.trust(tmp_path))
        assert in_a_row(hook.channel(), 5) == [Attempt()] * 5
    assert list(hook.connections.values()) == connections


@pytest.mark.parametrize(
    ("status", "headers"),
    [(503, {}), (200, {"connection": "close"}), (200, {"content-length": 1}), (200, {"content-length": 9})],
)
def test_a_connection_is_kept_only_after_a_whole_success(unhurried, status, headers):
    with Hook(keep_alive=9) as hook:
        hook.status, hook.headers = status, headers
        assert [each.error is None for each in in_a_row(hook.channel(), 2)] == [status == 200] * 2
    assert list(hook.connections.values()) == [1, 1]


def test_an_idle_connection_is_let_go(monkeypatch):
    monkeypatch.setattr(transport, "_KEPT_SECONDS", 0.2)

    async def wait_and_look():
        await asyncio.sleep(1)
        assert all(each.rfile.closed for each in hook.connections)

    with Hook(keep_alive=9) as hook:
        assert in_a_row(hook.channel(), 2, wait_and_look) == [Attempt()] * 2
    assert list(hook.connections.values()) == [1, 1]


def test_a_kept_connection_to_a_proxy_still_names_the_receiver(hook, monkeypatch, unhurried):
    with Hook(signed=False, keep_alive=9) as proxy:
        monkeypatch.setenv("HTTP_PROXY", f"http://127.0.0.1:{proxy.port}")
        in_a_row(hook.channel(), 2)
    assert ([each.path for each in proxy.requests], len(proxy.connections)) == ([hook.url] * 2, 1)


def test_any_text_survives(hook):
    assert send(hook.channel(), message(saying("é\0\udcff"))) == Attempt()
    assert hook.events[0]["data"]["title"] == "é\0\udcff"


def test_a_wrong_secret_is_refused_by_the_receiver(hook):
    assert "HTTP 401" in send(replace(hook.channel(), secret="whsec_d3Jvbmc=")).error
    assert hook.requests == []


def test_without_a_secret_there_is_an_id_but_no_signature():
    with Hook(signed=False) as hook:
        send(hook.channel())
    assert {name for name in hook.requests[0].headers if "webhook" in name} == {
        "webhook-id",
        "webhook-timestamp",
    }


@pytest.mark.parametrize("status", [200, 202, 204, 301, 307, 400, 403, 404, 410, 429, 500, 503])
def test_only_2xx_succeeds_and_only_a_gone_address_or_bad_content_is_permanent(hook, status):
    hook.status, hook.headers = status, {"location": hook.url}
    attempt = send(hook.channel())
    assert (attempt.error is None, attempt.permanent) == (status < 300, status in (400, 410))
    assert len(hook.attempts) == 1


@pytest.mark.parametrize(
    ("header", "seconds"), [("120", 120), ("9" * 400, 3600), ("-5", None), ("nan", None), ("soon", None)]
)
def test_retry_after(hook, header, seconds):
    hook.status, hook.headers = 503, {"retry-after": header}
    assert send(hook.channel()).retry_after == seconds


def test_retry_after_as_a_date(hook):
    later = format_datetime(datetime.now(UTC) + timedelta(minutes=30), usegmt=True)
    hook.status, hook.headers = 429, {"retry-after": later}
    assert 1700 < send(hook.channel()).retry_after <= 1800


def test_certificates_are_verified(tmp_path, monkeypatch):
    with Hook(tls=True) as hook:
        assert "authority that is not trusted" in send(hook.channel()).error
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "missing.pem"))
        assert "SSL_CERT_FILE cannot be read" in send(hook.channel()).error
        monkeypatch.setenv("SSL_CERT_FILE", hook.trust(tmp_path))
        assert send(hook.channel()) == Attempt()


@pytest.mark.parametrize("exempt", ["127.0.0.1", "127.0.0.0/8", "fd00::/8, [::1], 127.0.0.1"])
def test_a_proxy_is_used_unless_the_host_is_exempt(hook, monkeypatch, exempt):
    with Hook(signed=False) as proxy:
        monkeypatch.setenv("HTTP_PROXY", f"http://127.0.0.1:{proxy.port}")
        send(hook.channel())
        assert ([request.path for request in proxy.requests], hook.requests) == ([hook.url], [])
        monkeypatch.setenv("NO_PROXY", exempt)
        send(hook.channel())
        assert (len(proxy.requests), len(hook.requests)) == (1, 1)


def test_a_private_authority_is_trusted_beside_the_public_ones(tmp_path, monkeypatch):
    def authorities(context):
        return set(context.get_ca_certs(binary_form=True))

    private = Authority(tmp_path).file
    monkeypatch.setenv("SSL_CERT_FILE", str(private))
    for file in (certifi.where(), private):
        needed = authorities(ssl.create_default_context(cafile=file))
        assert needed and needed <= authorities(tls_context()) & authorities(new_tls_context())
