"""What came of asking a site for its robots.txt."""

from collections.abc import Sized
from enum import StrEnum
from functools import cached_property
from typing import NamedTuple

MAX_BODY_BYTES = 10 * 1024 * 1024
PROMISED_REDIRECTS = 5  # RFC 9309 and Google both say "at least five"


class Outcome(StrEnum):
    OK = "ok"
    NOT_MODIFIED = "not_modified"
    MISSING = "missing"  # no file, so no rules apply
    ACCESS_REFUSED = "access_refused"
    ADDRESS_REFUSED = "address_refused"
    UNREACHABLE = "unreachable"

    @cached_property
    def failed(self) -> bool:
        """A failed fetch never replaces the last rules."""
        return self not in (Outcome.OK, Outcome.NOT_MODIFIED, Outcome.MISSING)

    @cached_property
    def archived(self) -> "Outcome":
        """To the history, a 304 is the same file again."""
        return Outcome.OK if self == Outcome.NOT_MODIFIED else self


class Cause(StrEnum):
    """Why an outcome is not a file."""

    STATUS = "status"
    CHALLENGE = "challenge"
    REDIRECTS = "redirects"
    GUARD = "guard"
    DNS = "dns"
    CONNECT = "connect"
    TIMEOUT = "timeout"
    TLS_EXPIRED = "tls_expired"
    TLS_NAME = "tls_name"
    TLS = "tls"
    LOCAL = "local"  # our own fault, such as a broken proxy or too many open files
    PROTOCOL = "protocol"  # a malformed, reset, cut-off or undecodable reply


def too_many_redirects(redirects: Sized | None) -> bool:
    """Crawlers may give up before they reach the file."""
    return len(redirects or ()) > PROMISED_REDIRECTS


def is_firewall(cause: Cause | None, http_status: int | None) -> bool:
    """How a site turns away a bot that it does not know. A 401 is a password, which stops everyone."""
    return cause == Cause.CHALLENGE or http_status in (403, 406, 429)


def may_be_ours_alone(cause: Cause | None, http_status: int | None, detail: str) -> bool:
    """Crawlers may be spared such a failure.

    They trust other authorities, may know a missing intermediate certificate, forgive other faults in a
    reply, have rate limits of their own, and do not go through our proxy.
    """
    return cause in (Cause.TLS, Cause.PROTOCOL, Cause.LOCAL) or http_status == 429 or "the proxy in" in detail


class Validators(NamedTuple):
    etag: str | None = None
    last_modified: str | None = None
    url: str | None = None  # the address that issued them; they mean nothing at another


class Fetched(NamedTuple):
    outcome: Outcome
    url: str  # the last address asked
    http_status: int | None = None
    body: bytes = b""  # only with Outcome.OK
    truncated: bool = False  # the body went on past MAX_BODY_BYTES
    redirects: tuple[str, ...] = ()  # the addresses that redirected, in order
    headers: tuple[tuple[str, str], ...] = ()  # lower-case names, no cookies
    validators: Validators | None = None
    cause: Cause | None = None
    detail: str = ""  # the cause in plain words: "HTTP 503 Service Unavailable"
    retry_after: float | None = None  # seconds, as the server asked
    address: str | None = None  # the server address last connected to, or tried
    answered: bool = False  # some server sent us something, so our own network works
    ignored_text: bool = False  # a robots.txt came with the error status, so a browser shows it
    may_be_cut: bool = False  # only a hang-up ended the body, and nothing in it marks its end
