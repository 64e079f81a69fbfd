"""Which proxy, if any, the environment names for an address."""

from base64 import b64encode
from collections.abc import Mapping
from dataclasses import dataclass, field
from ipaddress import ip_address, ip_network
from urllib.parse import unquote_to_bytes, urlsplit

from watcher.fetch.failures import OwnFaultError
from watcher.fetch.urls import DEFAULT_PORTS, is_host


@dataclass(frozen=True, slots=True)
class Proxy:
    variable: str  # messages name this, since the address may hold a password
    host: str
    port: int
    tls: bool
    headers: tuple[tuple[bytes, bytes], ...] = field(repr=False)

    def fault(self, detail: str) -> OwnFaultError:
        return OwnFaultError(f"the proxy in {self.variable} failed: {detail}")


class Proxies:
    def __init__(self, environment: Mapping[str, str]) -> None:
        def setting(name: str) -> str:
            return environment.get(name.lower(), environment.get(name, "")).strip()

        self._chosen: dict[str, tuple[str, str]] = {}
        for scheme in DEFAULT_PORTS:
            for variable in ("ALL_PROXY", f"{scheme.upper()}_PROXY"):
                if setting(variable):
                    self._chosen[scheme] = (variable, setting(variable))
        self._exempt = setting("NO_PROXY").lower().replace(",", " ").split()

    def choose(self, scheme: str, host: str, port: int) -> Proxy | None:
        if scheme not in self._chosen or any(_covers(entry, host, port) for entry in self._exempt):
            return None
        return _parse(*self._chosen[scheme])


def _covers(entry: str, host: str, port: int) -> bool:
    if "/" in entry:
        try:
            return ip_address(host) in ip_network(entry, strict=False)
        except ValueError:
            return False
    if entry.count(":") == 1 or "]:" in entry:
        entry, _, only_port = entry.rpartition(":")
        if only_port != str(port):
            return False
    return entry == "*" or f".{host.removesuffix('.')}".endswith("." + entry.strip("*.[]"))


def _parse(variable: str, address: str) -> Proxy:
    try:
        parts = urlsplit(address if "://" in address else "http://" + address)
        port = parts.port or DEFAULT_PORTS.get(parts.scheme, 0)
        if parts.scheme not in DEFAULT_PORTS or not parts.hostname or not is_host(parts.hostname):
            raise ValueError
    except ValueError:
        raise OwnFaultError(f"{variable} names no HTTP proxy; write it like http://proxy:3128") from None
    headers: tuple[tuple[bytes, bytes], ...] = ()
    if parts.username is not None:
        credentials = unquote_to_bytes(f"{parts.username}:{parts.password or ''}")
        headers = ((b"Proxy-Authorization", b"Basic " + b64encode(credentials)),)
    return Proxy(variable, parts.hostname, port, parts.scheme == "https", headers)
