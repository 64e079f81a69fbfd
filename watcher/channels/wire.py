"""Runs one blocking attempt in a thread that can neither outstay its time nor hold up the process's exit."""

import asyncio
import contextlib
import logging
import os
import socket
import ssl
import threading
from collections.abc import Callable
from concurrent.futures import Future
from functools import lru_cache

from watcher.model.events import Attempt

_TALKATIVE = ("httpx", "httpcore", "apprise", "urllib3", "requests_oauthlib", "oauthlib")
_TRUST = threading.Lock()


class Wire:
    """The connection of one attempt. Cutting it ends the attempt, however slowly the other side drips."""

    def __init__(self, timeout: float) -> None:
        self.timeout = timeout
        self.pause = 0.0  # seconds that the service asked for before the next request
        self._lock = threading.Lock()
        self._sockets: list[socket.socket] = []
        self._is_cut = False

    def hold(self, connection: socket.socket) -> None:
        with self._lock:
            if self._is_cut:  # the attempt was reported as failed, so it must not go on to send
                connection.close()
                raise TimeoutError
            self._sockets.append(connection.dup())  # TLS takes over the original

    def cut(self) -> None:
        with self._lock:
            self._is_cut = True
            while self._sockets:
                with self._sockets.pop() as connection, contextlib.suppress(OSError):
                    connection.shutdown(socket.SHUT_RDWR)


async def run(work: Callable[[Wire], Attempt], wire: Wire) -> Attempt:
    """Not the loop's executor: its threads are joined at exit, and a name look-up cannot be interrupted."""
    future: Future[Attempt] = Future()

    def attempt() -> None:
        if future.set_running_or_notify_cancel():
            try:
                future.set_result(work(wire))
            except Exception as error:
                future.set_result(Attempt(explain(error, wire.timeout)))

    for name in _TALKATIVE:  # they log URLs, and a channel's URL is its password
        logging.getLogger(name).setLevel(logging.CRITICAL + 1)
    try:
        threading.Thread(target=attempt, name="watcher-send", daemon=True).start()
        return await asyncio.wait_for(asyncio.wrap_future(future), wire.timeout)
    except (TimeoutError, RuntimeError) as error:
        return Attempt(explain(error, wire.timeout))
    finally:
        wire.cut()


def explain(error: BaseException, timeout: float) -> str:
    """In our own words: a library's may quote the URL."""
    cause: BaseException | None = error
    for _ in range(10):
        if cause is None:
            break
        if known := _known(cause, timeout):
            return known
        cause = cause.__cause__ or cause.__context__
    return f"the attempt failed ({type(error).__name__}); check the channel's settings and any proxy"


def _known(error: BaseException, timeout: float) -> str | None:
    match error:
        case TimeoutError():
            return f"no answer within {timeout:g}s; check the address, the port and any firewall"
        case ssl.SSLCertVerificationError():
            # 62 and 64 are OpenSSL's mismatches, whose text quotes the host.
            reason = "it is for another name" if error.verify_code in (62, 64) else error.verify_message
            return f"the TLS certificate was refused ({reason}); for a private authority, set SSL_CERT_FILE"
        case ssl.SSLWantReadError() | ssl.SSLWantWriteError():
            return None
        case ssl.SSLError():
            return f"TLS failed ({error.reason or 'no reason given'}); check that this port speaks TLS"
        case socket.gaierror():
            return "the host name could not be looked up; check its spelling and the network"
        case ConnectionRefusedError():
            return "the connection was refused; check the address and port, and that the service is running"
        case TrustError():
            return "the certificates in SSL_CERT_FILE cannot be read; correct or unset it"
        case ImportError() if "socks" in str(error).lower():
            return "a SOCKS proxy is set; run `pip install socksio` where watcher is installed"
        case OSError(errno=int(number)):
            return f"the connection failed ({os.strerror(number)}); check the network"
    return None


class TrustError(Exception):
    """The certificate authorities that the environment names cannot be loaded."""


def tls_context() -> ssl.SSLContext:
    """Verifies certificates and names. Shared, since building one is slow."""
    with _TRUST:
        return _context(os.environ.get("SSL_CERT_FILE") or None, os.environ.get("SSL_CERT_DIR") or None)


@lru_cache(maxsize=1)
def _context(file: str | None, folder: str | None) -> ssl.SSLContext:
    import certifi

    try:
        context = ssl.create_default_context(cafile=file, capath=folder)
    except OSError:
        raise TrustError from None
    if not (file or folder):
        context.load_verify_locations(certifi.where())  # some builds of Python find no system store
    return context
