"""Nobody becomes an admin by coming through a reverse proxy."""

import signal
import socket

import pytest

from tests.web.support import TOKEN, bearer, text
from tests.web.test_commands import ANY_PORT, announced, get, start  # noqa: F401

# ruff: noqa: F811

pytestmark = pytest.mark.database

PUBLIC = '[web]\nbase_url = "https://robots.example.com"\n'
FORWARDED = [
    {"X-Forwarded-For": "203.0.113.9"},
    {"X-Forwarded-Proto": "https"},
    {"Forwarded": "for=203.0.113.9"},
    {"X-Real-IP": "203.0.113.9"},
    {"Via": "1.1 Caddy"},
    {"Host": "203.0.113.1"},
]


@pytest.mark.parametrize("command", [("web", "--listen"), ("daemon", "--web")])
def test_a_public_address_without_a_sign_in_does_not_start(world, command):
    world.configure(PUBLIC)
    said = world.run(*command, ANY_PORT, status=2).stderr
    assert "https://robots.example.com would be an admin" in said and "proxy_signs_in" in said


def test_a_user_is_enough_of_a_sign_in(world, start):
    world.configure(PUBLIC)
    world.run("users", "add", "dana", "--role", "admin")
    assert get(start("web")[1]).status_code == 401


def test_a_forwarded_request_is_refused_where_nobody_signs_in(client, world):
    for headers in FORWARDED:
        assert "came through a proxy" in text(client.get("/", headers=headers), 403)
        made = client.post("/api/v1/users", json={"name": "eve", "role": "admin"}, headers=headers)
        assert made.status_code == 403
        assert client.get("/healthz", headers=headers).status_code == 200
    assert world.json("users") == [] and client.get("/").status_code == 200


def test_so_is_the_request_of_an_nginx_that_adds_no_header(client):
    with socket.create_connection(("127.0.0.1", client.base_url.port)) as connection:
        connection.sendall(b"GET / HTTP/1.0\r\nHost: 127.0.0.1:8080\r\nConnection: close\r\n\r\n")
        assert b" 403 " in connection.recv(100)


def test_a_proxy_is_welcome_with_its_own_sign_in_or_with_ours(serve):
    trusting = serve(f"{PUBLIC}proxy_signs_in = true\n")
    locked = serve(f'{PUBLIC}proxy_signs_in = true\ntoken = "{TOKEN}"\n')
    for headers in FORWARDED:
        assert trusting.get("/users", headers=headers).status_code == 200
        assert locked.get("/users", headers=headers).status_code == 401
        assert locked.get("/users", headers=headers | bearer(TOKEN)).status_code == 200


def test_a_reload_cannot_open_the_dashboard_behind_a_proxy(world):
    world.configure(f'{PUBLIC}token = "{TOKEN}"\n')
    daemon = world.daemon("--web", ANY_PORT)
    ((url, _),) = announced(daemon)
    world.configure(PUBLIC)
    daemon.process.send_signal(signal.SIGHUP)
    daemon.wait_for("would be an admin")
    assert get(url).status_code == 401
    assert daemon.stop() == 0
