"""Where the dashboard listens, and under which names it answers."""

import errno
import ipaddress
import os
import re
import socket
from collections.abc import Mapping
from contextlib import suppress
from typing import NamedTuple
from urllib.parse import urlsplit

from watcher.errors import InputError, WatcherError
from watcher.origins import host_of, origin_of
from watcher.settings.values import Web
from watcher.text import shorten

DEFAULT_HOST = "127.0.0.1"
LOCK_IT = (
    "add a user, or set `token` under [web] in the settings. "
    "If the proxy has a sign-in of its own, set `proxy_signs_in = true` there"
)

_LISTEN = re.compile(r"(?:(?:\[(?P<v6>[0-9a-fA-F:.]+)\]|(?P<host>[A-Za-z0-9_.-]*)):)?(?P<port>[0-9]{1,5})")
_HOST_HEADER = re.compile(r"(?:\[(?P<v6>[0-9a-f:.]+)\]|(?P<host>[a-z0-9_.-]+))(?::[0-9]{1,5})?")
_SHORT_TOKEN = 16
# How their names begin.
_PROXY_HEADERS = (
    *("forwarded", "via", "x-forwarded-", "x-original-", "x-real-ip", "x-client-ip"),
    *("true-client-ip", "cf-connecting-ip", "x-envoy-", "tailscale-"),
)


class Address(NamedTuple):
    host: str
    port: int

    def __str__(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"

    @property
    def loopback(self) -> bool:
        address = _literal(self.host)
        return address.is_loopback if address else self.host == "localhost"

    @property
    def is_any(self) -> bool:
        address = _literal(self.host)
        return bool(address and address.is_unspecified)

    @property
    def url(self) -> str:
        """Fit to be opened on this machine."""
        return f"http://{Address('localhost', self.port) if self.is_any else self}"


def parse_listen(text: str) -> Address:
    """A port alone is on loopback, and port 0 is any free one."""
    match = _LISTEN.fullmatch(text.strip().removeprefix("http://").removesuffix("/"))
    if not match or int(match["port"]) > 65_535:
        raise InputError(f"{shorten(text, 60)!r} is no address to listen on; write it like 127.0.0.1:8080")
    return Address((match["v6"] or match["host"] or DEFAULT_HOST).lower(), int(match["port"]))


def may_be_open(address: Address, web: Web) -> bool:
    """Whether only this machine, or a proxy with a sign-in of its own, is meant to reach us."""
    return address.loopback and (web.proxy_signs_in or not _is_public(web))


def _is_public(web: Web) -> bool:
    return bool(web.base_url and not Address(urlsplit(web.base_url).hostname or "", 0).loopback)


def require_token(address: Address, web: Web, has_users: bool = False) -> None:
    if web.token or has_users or may_be_open(address, web):
        return
    if address.loopback:
        raise InputError(
            f"whoever can reach {web.base_url} would be an admin, so it needs a token; {LOCK_IT}"
        )
    raise InputError(
        f"other machines could reach {address}, so it needs a token; "
        f"add a user, set `token` under [web] in the settings, or listen on {DEFAULT_HOST}:{address.port}"
    )


def is_forwarded(headers: Mapping[str, str], http_version: str) -> bool:
    """Whether a request to loopback shows any sign of having begun on another machine."""
    asked = Address(_host_in(headers.get("host", "")), 0)
    return (
        any(name.startswith(_PROXY_HEADERS) for name in headers)
        or not (asked.loopback or asked.is_any)
        or http_version == "1.0"  # the only sign that a bare `proxy_pass` of nginx gives
    )


def has_short_token(web: Web) -> bool:
    return bool(web.token and len(web.token) < _SHORT_TOKEN)


def cautions(web: Web, has_users: bool) -> list[str]:
    if has_short_token(web):
        return [f"The [web] token is short enough to guess. Use {_SHORT_TOKEN} random characters or more."]
    if web.proxy_signs_in and not (web.token or has_users):
        return ["`proxy_signs_in` is set, so whoever the proxy lets through is an admin."]
    return []


def bind(address: Address, web: Web, has_users: bool = False) -> tuple[socket.socket, Address]:
    """A listening socket, and its address with the port that it really got."""
    require_token(address, web, has_users)
    family = socket.AF_INET6 if ":" in address.host else socket.AF_INET
    host = DEFAULT_HOST if address.host == "localhost" else address.host
    try:
        listener = socket.create_server((host, address.port), family=family, backlog=1024)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise WatcherError(
                f"{address} is in use; stop what listens there, or choose another port"
            ) from None
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else "no such host"
        raise WatcherError(f"cannot listen on {address} ({cause}); choose another address") from None
    return listener, address._replace(port=listener.getsockname()[1])


def answers_to(host_header: str, address: Address, web: Web) -> bool:
    """A stranger can point a name of theirs at us (DNS rebinding), but cannot own a bare address."""
    host = _host_in(host_header)
    if _literal(host) or host in ("localhost", address.host):
        return True
    if not address.loopback and host == socket.gethostname().lower():
        return True
    return host == host_of(origin_of(web.base_url or "") or "") != ""


def _host_in(header: str) -> str:
    """Empty if it cannot be read."""
    match = _HOST_HEADER.fullmatch(header.lower())
    return (match["v6"] or match["host"]).removesuffix(".") if match else ""


def _literal(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    with suppress(ValueError):
        return ipaddress.ip_address(host)
    return None
