"""Why a fetch failed, in plain words."""

import errno
import os
import socket
import ssl

from watcher.errors import WatcherError
from watcher.model.fetched import Cause
from watcher.network import CERTIFICATE_EXPIRED, CERTIFICATE_MISNAMED, NOT_TLS, tls_words

NOT_ASKED = "the site could not be asked: "
_SHORTAGES = {
    errno.EMFILE: "this process has too many open files; raise `ulimit -n` or lower `concurrency`",
    errno.ENFILE: "this machine has too many open files; lower `concurrency`",
    errno.ENOBUFS: "this machine is out of network buffers; lower `concurrency`",
    errno.ENOMEM: "this machine is out of memory; lower `concurrency`",
}
_CERTIFICATE_CAUSES = {CERTIFICATE_EXPIRED: Cause.TLS_EXPIRED} | dict.fromkeys(
    CERTIFICATE_MISNAMED, Cause.TLS_NAME
)
# By a phrase of h11's. Its own messages quote the response, which may hold a cookie or a password.
CUT_OFF = "the reply was cut off before its end"
_BODY_FAULTS = {
    "without sending complete": CUT_OFF,
    "peer unexpectedly closed": CUT_OFF,
    "Content-Length": "the reply has a malformed Content-Length",
    "Transfer-Encoding": "the reply has an unknown Transfer-Encoding",
    "chunk": "the reply has a malformed chunk",
}


class FetchError(WatcherError):
    """No usable response came. `detail` is safe to show and to store."""

    def __init__(self, cause: Cause, detail: str) -> None:
        super().__init__(detail)
        self.cause = cause
        self.detail = detail


class OwnFaultError(FetchError):
    """This machine or its proxy failed, which says nothing about the site."""

    def __init__(self, detail: str) -> None:
        super().__init__(Cause.LOCAL, NOT_ASKED + detail)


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
        return FetchError(_CERTIFICATE_CAUSES.get(error.verify_code, Cause.TLS), tls_words(error, host))
    return FetchError(
        Cause.TLS, tls_words(error, host) + ("; try http://" if error.reason in NOT_TLS else "")
    )


def malformed_body(error: Exception) -> FetchError:
    said = str(error)[:80]
    known = (wording for phrase, wording in _BODY_FAULTS.items() if phrase in said)
    return FetchError(Cause.PROTOCOL, next(known, "the reply is malformed"))


def _reason(error: OSError) -> str:
    return os.strerror(error.errno).lower() if error.errno else "unknown error"
