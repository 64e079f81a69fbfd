"""One HTTP request to an address of the operator's own, and what its response means for a delivery."""

import json
from base64 import b64encode
from collections.abc import AsyncIterator, Mapping
from contextlib import aclosing, asynccontextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass
from datetime import timedelta
from functools import lru_cache

import httpx

from watcher.channels.connection import tls_context
from watcher.fetch.failures import FetchError
from watcher.fetch.limits import FetchProgress
from watcher.fetch.resolver import system_resolver
from watcher.fetch.transport import KeepAliveTransport
from watcher.model.events import Attempt
from watcher.network import retry_after
from watcher.settings.values import AGENT_NAME, Watch
from watcher.text import status_words
from watcher.times import roughly, utc_now
from watcher.version import __version__

LONGEST_WAIT = 3600.0
_HEADERS = {"user-agent": f"{AGENT_NAME}/{__version__}", "accept": "*/*", "accept-encoding": "identity"}
_ANYWHERE = Watch(allow_private=True)  # the operator chose the address
_TRANSPORT = ContextVar[KeepAliveTransport]("transport")
_START_BYTES = 4096
_BAD_CONTENT = (400, 413, 422)
_FORBIDDEN = 403  # for wrong credentials, but also a firewall's answer to a text that it dislikes
_ADVICE = {
    401: "check the credentials in the URL, or the secret",
    403: "check the credentials in the URL, or the secret",
    404: "check the URL",
    410: "this address is gone for good, so replace the URL",
}


@dataclass(frozen=True, slots=True)
class ServiceResponse:
    status: int
    headers: Mapping[str, str]
    body: bytes  # the start of it, and only of a refusal or a GET

    def attempt(
        self, *, permanent: tuple[int, ...] = (), suspect: tuple[int, ...] = (), reason: str = ""
    ) -> Attempt:
        """`suspect` are statuses that this service also gives for one message that it cannot handle."""
        if 200 <= self.status < 300:
            return Attempt()
        error = status_words(self.status) + (f" ({reason})" if reason else "")
        if 300 <= self.status < 400:
            error += "; redirects are not followed, so give the final URL"
        elif self.status in _ADVICE:
            error += f"; {_ADVICE[self.status]}"
        seconds = wait(self.headers.get("retry-after"), self.headers.get("date"))
        if seconds:
            error += f"; it asked for a pause of {roughly(timedelta(seconds=seconds))}"
        rejected = self.status in (*_BAD_CONTENT, _FORBIDDEN, *suspect)
        return Attempt(error, self.status in (*permanent, *_BAD_CONTENT), seconds, rejected=rejected)


def encode(payload: object) -> bytes:
    return json.dumps(payload, separators=(",", ":"), check_circular=False).encode()


@asynccontextmanager
async def keep_alive() -> AsyncIterator[None]:
    """The requests that this task makes meanwhile share a connection, where the server lets them."""
    async with KeepAliveTransport(_ANYWHERE, 1, system_resolver, tls_context) as transport:
        token = _TRANSPORT.set(transport)
        try:
            yield
        finally:
            _TRANSPORT.reset(token)


async def request(
    url: str, body: bytes | None = None, headers: Mapping[str, str] | None = None
) -> ServiceResponse:
    """POSTs JSON, or GETs when there is no body. It follows no redirect, and the caller limits its time."""
    if not (transport := _TRANSPORT.get(None)):
        async with keep_alive():
            return await request(url, body, headers)
    to, own = _address(url)
    method, kind = ("GET", {}) if body is None else ("POST", {"content-type": "application/json"})
    limits = {"progress": FetchProgress(url, LONGEST_WAIT, None), "max_bytes": _START_BYTES}
    sent = httpx.Request(
        method, to, content=body, headers={**own, **kind, **(headers or {})}, extensions=limits
    )
    response, start = await transport.handle_async_request(sent), b""
    async with aclosing(response):
        if body is None or not response.is_success:
            with suppress(FetchError):
                start = await anext(response.aiter_raw(_START_BYTES), b"")
    return ServiceResponse(response.status_code, response.headers, start)


@lru_cache(maxsize=64)
def _address(url: str) -> tuple[httpx.URL, Mapping[str, str]]:
    """With the headers that every request to it has."""
    to = httpx.URL(url)
    credentials = b64encode(f"{to.username}:{to.password}".encode()).decode()
    return to, _HEADERS | ({"authorization": f"Basic {credentials}"} if to.userinfo else {})


def wait(value: str | None, date: str | None = None) -> float | None:
    """The seconds that a `Retry-After` or the like asks for, capped."""
    return min(retry_after(value, date, utc_now()) or 0, LONGEST_WAIT) or None
