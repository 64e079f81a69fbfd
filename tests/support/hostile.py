"""Loopback servers that send exactly the bytes a test wants, however wrong."""

import gzip
import select
import socket
import struct
import threading
from contextlib import suppress

from tests.support.sites import OPEN


class RawServer:
    """Reads a request's head, then calls `behave(connection, head)` and hangs up."""

    def __init__(self, behave, host="127.0.0.1", tls=None, port=0):
        self.behave = behave
        self.requests = []
        self._tls = tls
        self._listener = socket.create_server((host, port), backlog=512)
        self.host, self.port = host, self._listener.getsockname()[1]
        self.origin = f"{'https' if tls else 'http'}://{host}:{self.port}"
        threading.Thread(target=self._accept, daemon=True).start()

    def stop(self):
        with suppress(OSError):
            self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()

    def _accept(self):
        with suppress(OSError):
            while True:
                threading.Thread(target=self._serve, args=self._listener.accept()[:1], daemon=True).start()

    def _serve(self, connection):
        with suppress(OSError), connection:
            if self._tls:
                connection = self._tls.wrap_socket(connection, server_side=True)
            with connection:
                head = b""
                while b"\r\n\r\n" not in head and not head.startswith(b"\x16"):  # or a TLS greeting
                    if not (data := connection.recv(65536)):
                        return
                    head += data
                self.requests.append(head)
                self.behave(connection, head)


def head(status=200, *headers):
    return b"\r\n".join([b"HTTP/1.1 %d Whatever" % status, *headers, b"", b""])


def reply(status=200, *headers, body=OPEN):
    return sends(head(status, b"Content-Length: %d" % len(body), *headers) + body)


def redirect(location, status=302):
    return reply(status, b"Location: " + (location.encode() if isinstance(location, str) else location))


def sends(data):
    return lambda connection, _: connection.sendall(data)


def endless(start, piece):
    def behave(connection, _):
        connection.sendall(start)
        while True:
            connection.sendall(piece)

    return behave


def drips(start, pause=0.02):
    def behave(connection, _):
        connection.sendall(start)
        while not select.select([connection], [], [], pause)[0]:
            connection.sendall(b"a")

    return behave


def hangs(connection, _):
    connection.recv(1)


def resets(after=b""):
    def behave(connection, _):
        connection.sendall(after)
        connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))

    return behave


def bomb():
    """Gzip that inflates for as long as anyone reads."""
    return endless(head(200, b"Content-Encoding: gzip"), gzip.compress(b"#" * 20_000_000))


def tunnels_to(server):
    """A proxy that grants any CONNECT, and always to this one server."""

    def behave(connection, _):
        with socket.create_connection((server.host, server.port)) as far:
            connection.sendall(head(200))
            while True:
                for end in select.select([connection, far], [], [])[0]:
                    if not (data := end.recv(65536)):
                        return
                    (far if end is connection else connection).sendall(data)

    return behave
