"""Why a fetch failed, in plain words."""

import errno
import os
import socket
import ssl
from http import HTTPStatus

from watcher.errors import WatcherError
from watcher.model.fetched import Cause

_SHORTAGES = {
    errno.EMFILE: "this process has too many open files; raise `ulimit -n` or lower `concurrency`",
    errno.ENFILE: "this machine has too many open files; lower `concurrency`",
    errno.ENOBUFS: "this machine is out of network buffers; lower `concurrency`",
    errno.ENOMEM: "this machine is out of memory; lower `concurrency`",
}
# By OpenSSL's X509_V_ERR codes.
_CERTIFICATE_FAULTS = {
    9: (Cause.TLS, "is not valid yet, or this machine's clock is wrong"),
    10: (Cause.TLS_EXPIRED, "has expired"),
    18: (Cause.TLS, "is self-signed"),
    19: (Cause.TLS, "comes from an authority that is not trusted"),
    20: (Cause.TLS, "comes from an authority that is not trusted, or lacks its intermediate certificate"),
    62: (Cause.TLS_NAME, "was issued for another name"),
    64: (Cause.TLS_NAME, "was issued for another name"),
}
# By a phrase of h11's. Its own messages quote the reply, which may hold a cookie or a password.
_REPLY_FAULTS = {
    "without sending a response": "the server closed the connection without a reply",
    "without sending complete": "the reply was cut off before its end",
    "peer unexpectedly closed": "the reply was cut off before its end",
    "buffer too long": "the reply's headers are too large",
    "status line": "the reply is not HTTP",
    "request line": "the reply is not HTTP",
    "header line": "the reply has a malformed header",
    "Content-Length": "the reply has a malformed Content-Length",
    "Transfer-Encoding": "the reply has an unknown Transfer-Encoding",
    "chunk": "the reply has a malformed chunk",
}


class FetchError(WatcherError):
    """No usable reply came. `detail` is safe to show and to store."""

    def __init__(self, cause: Cause, detail: str) -> None:
        super().__init__(detail)
        self.cause = cause
        self.detail = detail


class OwnFaultError(FetchError):
    """This machine or its proxy failed, which says nothing about the site."""

    def __init__(self, detail: str) -> None:
        super().__init__(Cause.LOCAL, f"the site could not be asked: {detail}")


def status_words(status: int) -> str:
    """With the standard phrase, never the server's own."""
    try:
        return f"HTTP {status} {HTTPStatus(status).phrase}"
    except ValueError:
        return f"HTTP {status}"


def shortage(error: OSError) -> OwnFaultError | None:
    wording = _SHORTAGES.get(error.errno or 0)
    return OwnFaultError(wording) if wording else None


def refused_address(host: str, address: str) -> FetchError:
    subject = f"{address} is" if host == address else f"{host} resolves to {address}, which is"
    return FetchError(
        Cause.GUARD, f"{subject} not a public address; set allow_private = true under [watch] to permit it"
    )


def lookup_failure(error: OSError, host: str) -> FetchError:
    if not isinstance(error, socket.gaierror):
        reason = _reason(error)
    elif error.errno == socket.EAI_AGAIN:
        reason = "the name server failed or did not answer"
    elif error.errno == socket.EAI_NONAME:
        reason = "no such name"
    else:
        reason = "it has no address"
    return shortage(error) or FetchError(Cause.DNS, f"the DNS lookup of {host} failed: {reason}")


def connect_failure(error: OSError, address: str, port: int) -> FetchError:
    server = f"{address} port {port}"
    if isinstance(error, ConnectionRefusedError):
        return FetchError(Cause.CONNECT, f"connection refused by {server}")
    if isinstance(error, TimeoutError):
        return FetchError(Cause.TIMEOUT, f"timed out while connecting to {server}")
    if isinstance(error, ConnectionResetError):
        return transfer_failure(error)
    return shortage(error) or FetchError(Cause.CONNECT, f"cannot connect to {server}: {_reason(error)}")


def transfer_failure(error: OSError) -> FetchError:
    if isinstance(error, ConnectionError):
        return FetchError(Cause.PROTOCOL, "the server reset the connection")
    return shortage(error) or FetchError(Cause.PROTOCOL, f"the connection broke: {_reason(error)}")


def tls_failure(error: ssl.SSLError, host: str) -> FetchError:
    if isinstance(error, ssl.SSLCertVerificationError):
        other = (Cause.TLS, f"is not valid: {error.verify_message}")
        cause, fault = _CERTIFICATE_FAULTS.get(error.verify_code, other)
        return FetchError(cause, f"the TLS certificate of {host} {fault}")
    if isinstance(error, ssl.SSLEOFError | ssl.SSLZeroReturnError | ssl.SSLSyscallError):
        reason = "the server closed the connection"
    elif error.reason in ("WRONG_VERSION_NUMBER", "RECORD_LAYER_FAILURE"):
        reason = "the server does not speak TLS on this port; try http://"
    else:
        reason = (error.reason or "unknown error").lower().replace("_", " ")
    return FetchError(Cause.TLS, f"the TLS connection to {host} failed: {reason}")


def malformed_reply(error: Exception) -> FetchError:
    said = str(error)[:80]
    known = (wording for phrase, wording in _REPLY_FAULTS.items() if phrase in said)
    return FetchError(Cause.PROTOCOL, next(known, "the reply is malformed"))


def _reason(error: OSError) -> str:
    return os.strerror(error.errno).lower() if error.errno else "unknown error"
