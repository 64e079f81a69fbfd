"""A real HTTP server on loopback whose pages a test can change."""

from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.support.serving import Serving

OPEN = b"User-agent: *\nDisallow: /admin/\nSitemap: https://example.com/sitemap.xml\n"
BLOCKED = b"User-agent: *\nDisallow: /\nSitemap: https://example.com/sitemap.xml\n"
NO_SITEMAP = b"User-agent: *\nDisallow: /admin/\n"
GOOD = OPEN + b"Disallow: /cart/\nDisallow: /search\n"


@dataclass
class Page:
    body: bytes = b""
    status: int = 200
    headers: dict = field(default_factory=dict)


class Site:
    """`pages` maps a path to a Page, or to a function from the request's headers to one."""

    def __init__(self, body=OPEN, host="127.0.0.1"):
        self.pages = {}
        self.requests = []  # (path, headers)
        self.host, self.port, self._server = host, 0, None
        self.serve(body)
        self.start()

    @property
    def origin(self):
        return f"http://{self.host}:{self.port}"

    def serve(self, body=b"", status=200, headers=None, path="/robots.txt"):
        self.pages[path] = Page(body, status, headers or {})

    def start(self):
        self._server = ThreadingHTTPServer((self.host, self.port), _Handler)
        self._server.site = self
        self.port = self._server.server_address[1]
        self._serving = Serving(self._server)

    def stop(self):
        if self._server:
            self._serving.stop()
            self._server = None


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        site = self.server.site
        page = site.pages.get(self.path, Page(b"not found", 404))
        site.requests.append((self.path, self.headers))
        if callable(page):
            page = page(self.headers)
        unchanged = "ETag" in page.headers and self.headers["If-None-Match"] == page.headers["ETag"]
        body = b"" if unchanged else page.body
        self.send_response(304 if unchanged else page.status)
        for name, value in {
            "Content-Type": "text/plain",
            "Content-Length": len(body),
            **page.headers,
        }.items():
            if value is not None:
                self.send_header(name, str(value))
        with suppress(ConnectionError):  # the client has given up
            self.end_headers()
            self.wfile.write(body)

    def log_message(self, *args):
        pass
