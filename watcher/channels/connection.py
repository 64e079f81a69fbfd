"""What every channel's connection needs: the authorities to trust, and the words for a failure."""

import os
import socket
import ssl
from functools import lru_cache

from watcher.fetch.failures import NOT_ASKED, FetchError
from watcher.model.fetched import Cause
from watcher.network import private_authorities, tls_words, trusting

_MAX_CAUSES = 10


class TrustError(Exception):
    """The certificate authorities that the environment names cannot be loaded."""


def tls_context() -> ssl.SSLContext:
    """Verifies certificates and names. Shared, since building one is slow."""
    return _context(*private_authorities())


@lru_cache(maxsize=1)
def _context(file: str | None, folder: str | None) -> ssl.SSLContext:
    try:
        return trusting(file, folder)
    except OSError:
        raise TrustError from None


def explain(error: BaseException) -> str:
    """In our own words: a library's may quote the URL."""
    cause: BaseException | None = error
    for _ in range(_MAX_CAUSES):
        if cause is None:
            break
        if known := _known(cause):
            return known
        # A group holds one error for each address of the host.
        cause = (
            cause.exceptions[0] if isinstance(cause, ExceptionGroup) else cause.__cause__ or cause.__context__
        )
    if isinstance(error, FetchError) and error.cause in (Cause.PROTOCOL, Cause.LOCAL):  # these name no host
        return f"{error.detail.removeprefix(NOT_ASKED)}; check the channel's settings and any proxy"
    return f"the attempt failed ({type(error).__name__}); check the channel's settings and any proxy"


def _known(error: BaseException) -> str | None:
    match error:
        case ssl.SSLCertVerificationError():
            return f"{tls_words(error, 'the server')}; for a private authority, set SSL_CERT_FILE"
        case ssl.SSLWantReadError() | ssl.SSLWantWriteError():
            return None
        case ssl.SSLError():
            return f"{tls_words(error, 'the server')}; check the address and port"
        case socket.gaierror():
            return "the host name could not be looked up; check its spelling and the network"
        case ConnectionRefusedError():
            return "the connection was refused; check the address and port, and that the service is running"
        case TrustError():
            return "the certificates in SSL_CERT_FILE cannot be read; correct or unset it"
        case OSError(errno=int(number)):
            return f"the connection failed ({os.strerror(number)}); check the network"
    return None
