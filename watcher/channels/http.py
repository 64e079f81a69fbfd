"""One HTTP request to an address of the operator's own, and what its reply means for a delivery."""

import json
import math
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC
from email.utils import parsedate_to_datetime
from typing import Any

import httpx

from watcher.channels.wire import Wire, tls_context
from watcher.model.events import Attempt
from watcher.settings.values import AGENT_NAME
from watcher.times import utc_now
from watcher.version import __version__

LONGEST_WAIT = 3600.0
_HEADERS = {"user-agent": f"{AGENT_NAME}/{__version__}", "accept-encoding": "identity"}
_STEPS = {
    401: "check the credentials in the URL, or the secret",
    403: "check the credentials in the URL, or the secret",
    404: "check the URL",
    410: "this address is gone for good, so replace the URL",
    429: "too many requests",
}


@dataclass(frozen=True, slots=True)
class Reply:
    status: int
    headers: Mapping[str, str]
    body: bytes  # the start of it, and only of a refusal

    def attempt(self, *, permanent: tuple[int, ...] = (), reason: str = "") -> Attempt:
        if 200 <= self.status < 300:
            return Attempt()
        step = "redirects are not followed, so give the final URL" if 300 <= self.status < 400 else None
        cause = f"HTTP {self.status} {httpx.codes.get_reason_phrase(self.status)}".strip()
        error = "; ".join(
            filter(None, [cause + f" ({reason})" * bool(reason), step or _STEPS.get(self.status)])
        )
        return Attempt(error, self.status in permanent, wait(self.headers.get("retry-after")))


def encode(payload: object) -> bytes:
    return json.dumps(payload, separators=(",", ":")).encode()


def request(
    wire: Wire, url: str, body: bytes | None = None, headers: Mapping[str, str] | None = None
) -> Reply:
    """POSTs JSON, or GETs when there is no body. Redirects are never followed."""

    def trace(step: str, info: Mapping[str, Any]) -> None:
        if step.endswith(".connect_tcp.complete"):
            wire.hold(info["return_value"].get_extra_info("socket"))

    method, kind = ("GET", {}) if body is None else ("POST", {"content-type": "application/json"})
    sent = {**_HEADERS, **kind, **(headers or {})}
    with (
        httpx.Client(verify=tls_context(), timeout=wire.timeout) as client,
        client.stream(method, url, content=body, headers=sent, extensions={"trace": trace}) as response,
    ):
        start = b""
        if not response.is_success:
            with suppress(httpx.HTTPError):
                start = next(response.iter_raw(4096), b"")
        return Reply(response.status_code, response.headers, start)


def wait(value: object) -> float | None:
    """The seconds that a `Retry-After` or the like asks for, capped."""
    try:
        seconds = float(str(value))
    except ValueError:
        try:
            moment = parsedate_to_datetime(str(value))
        except (ValueError, OverflowError):
            return None
        seconds = (moment.replace(tzinfo=moment.tzinfo or UTC) - utc_now()).total_seconds()
    return None if math.isnan(seconds) or seconds <= 0 else min(seconds, LONGEST_WAIT)
