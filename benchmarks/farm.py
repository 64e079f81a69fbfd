"""Any number of sites, and a webhook receiver, in a process of their own. Linux only.

Site N has an address of its own in 127.0.0.0/8, and the port says how it behaves. Every socket is tied to
the loopback device, so no other machine can reach it.
"""

import asyncio
import gzip
import json
import multiprocessing
import os
import random
import re
import socket
import ssl
import tarfile
import time
import zlib
from collections import Counter, defaultdict, deque
from contextlib import contextmanager
from functools import cache
from ipaddress import IPv4Address
from pathlib import Path

import trustme
import uvloop

from benchmarks import content

LATENCY = 0.2
_FIRST = int(IPv4Address("127.1.0.0"))
_PER_CERTIFICATE = 8
_NAMED = re.compile(rb"(?i)\r\nhost: [a-z]+-(\d+)\.test")
_HOST = re.compile(rb"(?i)\r\nhost: ([^\r]*)")
_ETAG = re.compile(rb"(?i)\r\nif-none-match: ([^\r]*)")
_LENGTH = re.compile(rb"(?i)\r\ncontent-length: (\d+)")
_HEAD = (
    b"HTTP/1.1 %s\r\nDate: Thu, 01 Jan 2026 00:00:00 GMT\r\nServer: farm\r\nContent-Type: text/plain\r\n"
    b"Cache-Control: max-age=3600\r\nConnection: close\r\n%s\r\n"
)
_CHANGE = b"User-agent: Googlebot\nDisallow: /\n\nSitemap: https://example.com/changed.xml\n"


def address(number):
    return str(IPv4Address(_FIRST + number))


def bodies():
    """Real files if they are at hand, or else generated ones of like sizes."""
    if folder := os.environ.get("WATCHER_TEST_DATA"):
        with tarfile.open(Path(folder, "data", "files.tar.xz")) as archive:
            return [archive.extractfile(each).read() for each in archive if each.isfile()]
    chance = random.Random(0)
    sizes = (min(int(chance.lognormvariate(6.5, 1.6)), 400_000) for _ in range(1000))
    return [
        b"User-agent: *\n" + b"".join(b"Disallow: /folder-%d/\n" % n for n in range(size // 22))
        for size in sizes
    ]


class Farm:
    """The farm's process, seen from the benchmark. `ask` calls a method of `_Sites` there."""

    def __init__(self, pipe, authority_file):
        self._pipe = pipe
        self.authority_file = authority_file
        self.ports = pipe.recv()
        self.hook_url = f"http://127.0.0.1:{self.ports['hook']}/"

    def origin(self, number, kind="http"):
        if kind in ("crowded", "unknown", "unanswered"):  # names, which only `benchmarks.named` resolves
            return f"http://{kind}-{number}.test:{self.ports['http']}"
        return f"{'https' if kind == 'https' else 'http'}://{address(number)}:{self.ports[kind]}"

    def ask(self, method, *arguments):
        self._pipe.send((method, arguments))
        return self._pipe.recv()


@contextmanager
def running(folder, latency=LATENCY):
    context = multiprocessing.get_context("spawn")
    ours, theirs = context.Pipe()
    authority_file = folder / "authority.pem"
    process = context.Process(target=_serve, args=(theirs, authority_file, latency), daemon=True)
    process.start()
    theirs.close()
    try:
        yield Farm(ours, authority_file)
    finally:
        process.kill()
        process.join()


class _Sites:
    """Times are those of `time.monotonic`, which all processes share."""

    def __init__(self, latency):
        self.latency = latency
        self._bodies = bodies()
        self._own = {}  # the body of each site that was given another; None for an outage
        self._requests = defaultdict(list)
        self._alerts = defaultdict(list)
        self._planned = deque()
        self._struck = {}
        self._packed = None
        self._furnished = False
        self._traffic = defaultdict(Counter)

    def requests(self):
        """When each site was asked for its robots.txt, since the last call."""
        seen, self._requests = self._requests, defaultdict(list)
        return seen

    def asked(self):
        return len(self._requests)

    def alerted(self):
        return sum(map(bool, self._alerts.values()))

    def total(self):
        return sum(map(len, self._requests.values()))

    def serve(self, number, body):
        self._own[number] = body

    def serve_packed(self, body):
        """Every site serves this, gzipped, below a line of its own. None ends that."""
        self._packed = body and gzip.compress(body)

    def furnish(self):
        """From now on every site is a whole one over HTTP, with sitemaps and pages."""
        self._furnished = True

    def traffic(self):
        """For each whole site, the requests and the bytes of its replies by kind, since the last call."""
        seen, self._traffic = self._traffic, defaultdict(Counter)
        return seen

    def strike(self, event):
        """The next site that is asked again has a "change", or an "outage"."""
        self._planned.append(event)

    def delays(self, event):
        """For each site that was struck, the seconds from its reply to its alert, or None if none came."""
        return [
            next((at - served for at in self._alerts[number] if at > served), None)
            for number, (each, served) in self._struck.items()
            if each == event
        ]

    def struck(self):
        return set(self._struck)

    def reply(self, number, head):
        if self._furnished:
            return self._reply_of_whole_site(number, head)
        if self._planned and number in self._requests and number not in self._own:
            event = self._planned.popleft()
            self._own[number] = _CHANGE + self._body(number) if event == "change" else None
            self._struck[number] = (event, time.monotonic())
        self._requests[number].append(time.monotonic())
        if self._packed:
            body = gzip.compress(b"# site %d\n" % number) + self._packed
            return _HEAD % (b"200 OK", b"Content-Encoding: gzip\r\nContent-Length: %d\r\n" % len(body)) + body
        if (body := self._body(number)) is None:
            return _HEAD % (b"503 Service Unavailable", b"Content-Length: 0\r\n")
        etag = b'"%x-%x"' % (number, zlib.crc32(body))
        if (sent := _ETAG.search(head)) and sent[1] == etag:
            return _HEAD % (b"304 Not Modified", b"ETag: %s\r\n" % etag)
        return _HEAD % (b"200 OK", b"ETag: %s\r\nContent-Length: %d\r\n" % (etag, len(body))) + body

    def _reply_of_whole_site(self, number, head):
        origin, path = f"http://{_HOST.search(head)[1].decode()}", head.split(b" ", 2)[1].decode()
        kind, media_type, make = content.serve(number, origin, path)
        if kind == content.ROBOTS:
            self._requests[number].append(time.monotonic())
        etag = b'"%x-%x"' % (number, len(path))
        fields = b"" if kind == content.PAGES else b"ETag: %s\r\n" % etag
        if fields and (sent := _ETAG.search(head)) and sent[1] == etag:
            reply = _HEAD % (b"304 Not Modified", fields)
        else:
            body = make().encode()
            reply = _HEAD % (b"200 OK", fields + b"Content-Length: %d\r\n" % len(body))
            reply = reply.replace(b"text/plain", media_type.encode()) + body
        self._traffic[number].update({(kind, "requests"): 1, (kind, "bytes"): len(reply)})
        return reply

    def hear(self, event):
        host = event["data"]["site"].split("/")[2].partition(":")[0] if event["data"].get("site") else ""
        if host:
            named = re.search(r"-(\d+)\.test", host)
            self._alerts[int(named[1]) if named else int(IPv4Address(host)) - _FIRST].append(time.monotonic())

    def _body(self, number):
        if number in self._own:
            return self._own[number]
        return self._bodies[number % len(self._bodies)] + b"\n# site %d\n" % number


class _Visit(asyncio.Protocol):
    def __init__(self, sites, kind, number):
        self._sites, self._kind, self._number = sites, kind, number
        self._received = b""

    def connection_made(self, transport):
        self._transport = transport

    def data_received(self, data):
        self._received += data
        head, complete, body = self._received.partition(b"\r\n\r\n")
        if not complete:
            return
        if self._kind == "drip":
            self._drip(_HEAD % (b"200 OK", b"Content-Length: 100000\r\n"))
        elif self._kind != "hook":
            asyncio.get_running_loop().call_later(self._sites.latency, self._answer, head)
        elif len(body) >= int(_LENGTH.search(head)[1]):
            self._sites.hear(json.loads(body))
            self._received = b""  # like any receiver of today, it leaves the connection open
            self._transport.write((_HEAD % (b"204 No Content", b"")).replace(b"Connection: close\r\n", b""))

    def _answer(self, head):
        if not self._transport.is_closing():
            named = _NAMED.search(head)
            self._send(self._sites.reply(int(named[1]) if named else self._number, head))

    def _send(self, reply):
        self._transport.write(reply)
        self._transport.close()

    def _drip(self, data):
        if not self._transport.is_closing():
            self._transport.write(data)
            asyncio.get_running_loop().call_later(1, self._drip, b"#")


def _loopback_socket():
    sock = socket.socket()
    sock.setsockopt(socket.SOL_SOCKET, socket.SO_BINDTODEVICE, b"lo")
    sock.bind(("", 0))  # every address of that device
    sock.setblocking(False)
    return sock


def _certifier(authority_file):
    """As on the web: ECDSA, an intermediate authority, and a few names to a certificate."""
    root = trustme.CA()
    root.cert_pem.write_to_path(authority_file)
    intermediate = root.create_child_ca()

    @cache
    def context(block):
        numbers = range(block * _PER_CERTIFICATE, (block + 1) * _PER_CERTIFICATE)
        made = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        intermediate.issue_cert(*map(address, numbers)).configure_cert(made)
        return made

    return lambda number: context(number // _PER_CERTIFICATE)


async def _accept(listener, kind, sites, certify):
    loop, opening = asyncio.get_running_loop(), set()

    async def open_(sock):
        number = int(IPv4Address(sock.getsockname()[0])) - _FIRST
        context = certify(number) if kind == "https" else None
        try:
            await loop.connect_accepted_socket(lambda: _Visit(sites, kind, number), sock, ssl=context)
        except OSError:  # the client has left
            sock.close()

    listener.listen(4096)
    while True:
        sock, _ = await loop.sock_accept(listener)
        task = loop.create_task(open_(sock))
        opening.add(task)
        task.add_done_callback(opening.discard)


def _serve(pipe, authority_file, latency):
    import resource

    hard = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (hard, hard))
    sites, certify = _Sites(latency), _certifier(authority_file)
    answering = ("http", "https", "drip", "hook")
    sockets = {kind: _loopback_socket() for kind in (*answering, "refused", "silent")}
    ports = {kind: sock.getsockname()[1] for kind, sock in sockets.items()}
    # Once its queue is full, the kernel leaves further attempts to connect unanswered.
    sockets["silent"].listen(0)

    def obey():
        try:
            method, arguments = pipe.recv()
        except EOFError:
            os._exit(0)
        pipe.send(getattr(sites, method)(*arguments))

    async def main():
        asyncio.get_running_loop().add_reader(pipe.fileno(), obey)
        os.set_blocking(pipe.fileno(), True)  # which uvloop has just undone; answers may be long
        asyncio.get_running_loop().call_soon(pipe.send, ports)
        await asyncio.gather(*(_accept(sockets[kind], kind, sites, certify) for kind in answering))

    with socket.create_connection(("127.0.0.1", ports["silent"])):
        uvloop.run(main())
