"""Real servers on loopback for alerts to arrive at. Both start when made, and restart on the same port."""

import asyncio
import base64
import email
import email.policy
import json
import os
import socket
import ssl
import threading
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer

from aiosmtpd.smtp import SMTP, AuthResult
from standardwebhooks import Webhook, WebhookVerificationError

from tests.support.serving import Serving

HOST = "127.0.0.1"


class Receiver:
    port = 0
    authority = None

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.stop()

    def trust(self, folder):
        """Writes the certificate authority to a file, and returns its path for SSL_CERT_FILE."""
        path = folder / f"authority-{self.port}.pem"
        self.authority.cert_pem.write_to_path(path)
        return str(path)

    def _certify(self, name):
        import trustme

        self.authority = trustme.CA()
        context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
        self.authority.issue_cert(name).configure_cert(context)
        return context


class Mailbox(Receiver):
    """An SMTP server.

    `messages` holds each mail parsed, with its envelope's `recipients` and its `text` and `html` beside the
    headers. `refuse[address] = 550` (or a whole reply) refuses a recipient; `data_reply` answers the mail.
    `rejects` is a text for which its content filter answers 554.
    """

    def __init__(self, security="none", username=None, password=None, certified_name=HOST):
        self.security, self.username, self.password = security, username, password
        self.messages = []
        self.refuse = {}
        self.data_reply = "250 OK"
        self.rejects = None
        self.auth_reply = None  # refuses every sign-in
        self._tls = None if security == "none" else self._certify(certified_name)
        self._thread = None
        self.start()

    @property
    def subjects(self):
        return [str(message["Subject"]) for message in self.messages]

    @property
    def smtp(self):
        """The settings that reach this server."""
        from watcher.settings.values import Smtp

        return Smtp(HOST, "watcher@example.com", self.port, self.security, self.username, self.password)

    def start(self):
        if not self._thread:
            listener = socket.create_server((HOST, self.port))
            self.port = listener.getsockname()[1]
            ready = threading.Event()
            self._thread = threading.Thread(
                target=asyncio.run, args=[self._serve(listener, ready)], daemon=True
            )
            self._thread.start()
            assert ready.wait(30)
        return self

    def stop(self):
        if self._thread:
            self._loop.call_soon_threadsafe(self._stopping.set)
            self._thread.join()
            self._thread = None

    async def _serve(self, listener, ready):
        self._loop, self._stopping, self._sessions = asyncio.get_running_loop(), asyncio.Event(), []
        tls = self._tls if self.security == "tls" else None
        server = await self._loop.create_server(self._session, sock=listener, ssl=tls)
        ready.set()
        await self._stopping.wait()
        server.close()
        for session in self._sessions:
            if session.transport:
                session.transport.abort()

    def _session(self):
        starttls = self.security == "starttls"
        self._sessions.append(
            SMTP(
                self,
                hostname="mailbox.test",
                tls_context=self._tls if starttls else None,
                require_starttls=starttls,
                authenticator=self._authenticate,
                auth_require_tls=starttls,  # aiosmtpd does not count implicit TLS
            )
        )
        return self._sessions[-1]

    def _authenticate(self, server, session, envelope, mechanism, given):
        if self.auth_reply:
            return AuthResult(success=False, handled=False, message=self.auth_reply)
        right = (given.login.decode(), given.password.decode()) == (self.username, self.password)
        return AuthResult(success=right, handled=False)

    async def handle_RCPT(self, server, session, envelope, address, options):
        if self.username and not session.authenticated:
            return "530 5.7.0 Authentication required"
        if refusal := self.refuse.get(address):
            return refusal if isinstance(refusal, str) else f"{refusal} Refused"
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, server, session, envelope):
        if self.data_reply.startswith("250"):
            message = email.message_from_bytes(envelope.content, policy=email.policy.default)
            message.recipients = list(envelope.rcpt_tos)
            message.text = message.get_body(["plain"]).get_content().replace("\r\n", "\n")
            message.html = message.get_body(["html"]).get_content()
            if self.rejects and self.rejects in f"{message['Subject']} {message.text} {message.html}":
                return "554 5.7.1 Message rejected as spam"
            self.messages.append(message)
        return self.data_reply


@dataclass
class Request:
    method: str
    path: str
    headers: dict  # with names in lower case
    body: bytes
    verified: bool
    status: int  # what it was answered

    @property
    def json(self):
        return json.loads(self.body)


class _Server(ThreadingTCPServer):
    allow_reuse_address = daemon_threads = True
    request_queue_size = 128


class Hook(Receiver):
    """An HTTP receiver.

    `requests` holds what it accepted and `attempts` everything that arrived. It answers `status`, `headers`
    and `body`, but 401 to a POST that is not rightly signed with `secret`. For chat, use `signed=False`.
    A body with the bytes `rejects` gets the status `rejection`. With `keep_alive`, it takes that many
    requests on a connection, and then hangs up unannounced. `connections` counts the requests on each.
    """

    def __init__(self, signed=True, tls=False, keep_alive=0):
        self.keep_alive, self.connections = keep_alive, Counter()
        self.secret = "whsec_" + base64.b64encode(os.urandom(32)).decode() if signed else None
        self.status, self.headers, self.body = 200, {}, b"ok"
        self.requests, self.attempts = [], []
        self.rejects, self.rejection = None, 400
        self._tls = self._certify(HOST) if tls else None
        self._server = None
        self.start()

    @property
    def url(self):
        return f"{'https' if self._tls else 'http'}://{HOST}:{self.port}/hook/T0KEN"

    @property
    def events(self):
        return [request.json for request in self.requests if request.method == "POST"]

    def channel(self, name="hook", type="webhook", **more):
        """The settings that reach this server."""
        from watcher.settings.values import Channel

        return Channel(name, type, url=self.url, secret=self.secret, **more)

    def start(self):
        if not self._server:
            methods = {"do_GET": self._handler(), "do_POST": self._handler(), "log_message": lambda *_: None}
            methods["protocol_version"] = "HTTP/1.1" if self.keep_alive else "HTTP/1.0"
            methods["wbufsize"] = -1 if self.keep_alive else 0  # head and body leave together
            self._server = _Server((HOST, self.port), type("Handler", (BaseHTTPRequestHandler,), methods))
            self.port = self._server.server_address[1]
            if self._tls:
                self._server.socket = self._tls.wrap_socket(self._server.socket, server_side=True)
            self._serving = Serving(self._server)
        return self

    def stop(self):
        if self._server:
            self._serving.stop()
            self._server = None

    def _handler(self):
        def handle(exchange):
            size = int(exchange.headers.get("content-length", 0))
            body = exchange.rfile.read(size)
            if len(body) < size:  # the sender was killed
                return
            headers = {name.lower(): value for name, value in exchange.headers.items()}
            verified = self._verifies(body, headers)
            status = 401 if self.secret and exchange.command == "POST" and not verified else self.status
            if self.rejects and self.rejects in body:
                status = self.rejection
            request = Request(exchange.command, exchange.path, headers, body, verified, status)
            self.attempts.append(request)
            self.connections[exchange] += 1
            exchange.close_connection = self.connections[exchange] >= self.keep_alive
            if 200 <= status < 300:
                self.requests.append(request)
            with suppress(OSError):
                exchange.send_response(status)
                for name, value in {"content-length": len(self.body), **self.headers}.items():
                    exchange.send_header(name, str(value))
                exchange.end_headers()
                exchange.wfile.write(self.body)

        return handle

    def _verifies(self, body, headers):
        try:
            return bool(self.secret and Webhook(self.secret).verify(body, headers))
        except WebhookVerificationError:
            return False
