import gzip
import random
import zlib
from datetime import UTC, datetime

import pytest

from tests.support.challenges import CHALLENGES, IMPERVA_SCRIPT
from tests.support.hostile import head, redirect, reply, sends
from tests.support.packing import PACKERS
from tests.support.sites import OPEN
from watcher import network
from watcher.fetch import headers
from watcher.fetch.inflate import Inflater, decompressor_for
from watcher.model.fetched import MAX_BODY_BYTES, Cause, Outcome, Validators

DATE = "Fri, 01 Jan 2027 00:00:00 GMT"
CHALLENGE = b"<!DOCTYPE html><title>Just a moment...</title>"


@pytest.mark.parametrize(
    ("outcome", "statuses"),
    [
        (Outcome.OK, [200, 203, 204]),
        (Outcome.MISSING, [400, 404, 410, 451]),
        (Outcome.ACCESS_REFUSED, [401, 403]),
        (Outcome.UNREACHABLE, [206, 300, 304, 429, 500, 503, 999]),
    ],
)
def test_statuses_are_read_as_google_reads_them(fetch, serve, outcome, statuses):
    for status in statuses:
        fetched = fetch(serve(reply(status)))
        assert (fetched.outcome, fetched.http_status) == (outcome, status)
        assert fetched.body == (OPEN if status in (200, 203) else b"")
        assert (fetched.answered, fetched.address) == (True, "127.0.0.1")


def test_an_empty_file_is_a_file(fetch, serve):
    fetched = fetch(serve(reply(body=b"")))
    assert (fetched.outcome, fetched.body) == (Outcome.OK, b"")


@pytest.mark.parametrize(
    "behave", [reply(200, body=CHALLENGE), reply(503, body=CHALLENGE), reply(403, b"CF-Mitigated: challenge")]
)
def test_a_challenge_is_a_refusal(fetch, serve, behave):
    fetched = fetch(serve(behave))
    assert (fetched.outcome, fetched.cause, fetched.body) == (Outcome.ACCESS_REFUSED, Cause.CHALLENGE, b"")


def test_each_vendors_challenge_is_known(fetch, serve):
    for vendor, (status, body) in CHALLENGES.items():
        fetched = fetch(serve(reply(status, body=body)))
        assert (fetched.outcome, fetched.cause) == (Outcome.ACCESS_REFUSED, Cause.CHALLENGE), vendor
        assert fetched.http_status == status


@pytest.mark.parametrize(
    "body",
    [
        b"Disallow: /.well-known/sgcaptcha/",
        b"<p>/cdn-cgi/challenge-platform/",
        b"<html><head>" + IMPERVA_SCRIPT + b'</head><body><div id="app"></div></body></html>',
        b"<html><body></body></html>",
    ],
)
def test_mentioning_a_challenge_is_none(fetch, serve, body):
    assert fetch(serve(reply(body=body))).body == body


def test_redirects_are_followed_without_cookies(fetch, site):
    paths = ["/robots.txt", "/1", "/2", "/3", "/4", "/5"]
    for path, onward, status in zip(paths, paths[1:], [301, 302, 303, 307, 308], strict=False):
        site.serve(status=status, headers={"Location": onward, "Set-Cookie": "a=b"}, path=path)
    site.serve(OPEN, headers={"Set-Cookie": "a=b"}, path="/5")
    fetched = fetch(site, user_agent="probe/1")
    assert (fetched.body, fetched.url) == (OPEN, site.origin + "/5")
    assert fetched.redirects == tuple(site.origin + path for path in paths[:-1])
    assert {(sent["Cookie"], sent["User-Agent"]) for _, sent in site.requests} == {(None, "probe/1")}
    assert "a=b" not in repr(fetched)


def test_credentials_in_a_redirect_are_neither_sent_nor_kept(fetch, serve):
    target = serve(reply(200, b"Content-Location: http://me:hunter2@a.test/"))
    fetched = fetch(serve(redirect(f"http://me:hunter2@127.0.0.1:{target.port}/".encode() + b"\xe9 x#y")))
    assert fetched.url == target.origin + "/%E9%20x"
    assert "hunter2" not in repr(fetched)
    assert b"authorization" not in target.requests[0].lower()


def test_the_etag_goes_back_verbatim_alone_and_only_to_its_issuer(fetch, serve):
    server = serve(reply(200, b"ETag: W/un\xe9quoted", b"Last-Modified: " + DATE.encode()))
    validators = fetch(server).validators
    server.behave = reply(304)
    again = fetch(server, validators=validators)
    assert (again.outcome, again.validators) == (Outcome.NOT_MODIFIED, validators)
    assert b"If-None-Match: W/un\xe9quoted\r\n" in server.requests[1]
    assert b"If-Modified-Since" not in server.requests[1]

    front = serve(redirect(server.origin + "/robots.txt"))
    assert fetch(front, validators=validators).outcome is Outcome.NOT_MODIFIED
    assert b"If-" not in front.requests[0]
    assert fetch(serve(reply(304)), validators=validators).outcome is Outcome.UNREACHABLE


def test_a_date_serves_where_there_is_no_etag():
    assert headers.condition_header(Validators(None, DATE, "u"), "u") == (b"If-Modified-Since", DATE.encode())
    assert headers.condition_header(Validators("a\r\nb: c", None, "u"), "u") is None


@pytest.mark.parametrize(
    ("value", "date", "seconds"),
    [
        ("120", None, 120),
        ("9" * 5000, None, network.MAX_RETRY_AFTER),
        ("Fri, 01 Jan 2027 00:10:00 GMT", None, 300),
        ("Fri, 01 Jan 2027 00:10:00 GMT", DATE, 600),
        (DATE, None, 0),
        ("-1", None, None),
        ("soon", None, None),
    ],
    ids=range(7),
)
def test_retry_after(value, date, seconds):
    assert network.retry_after(value, date, datetime(2027, 1, 1, 0, 5, tzinfo=UTC)) == seconds


def test_a_failure_says_why_and_for_how_long(fetch, serve):
    fetched = fetch(serve(reply(503, b"Retry-After: 90")))
    assert (fetched.detail, fetched.retry_after) == ("HTTP 503 Service Unavailable", 90)


def test_stored_headers_are_bounded_and_keep_what_matters(fetch, serve):
    padding = [b"X-%d: \x1b" % n + b"a" * 2000 for n in range(30)]
    stored = fetch(serve(reply(200, *padding, b"Content-Type: text/plain"))).headers
    assert ("content-type", "text/plain") in stored
    assert sum(len(name + value) for name, value in stored) <= headers.MAX_STORED_TOTAL
    assert not any("\x1b" in value for _, value in stored)


PACKINGS = [
    gzip.compress(OPEN),
    gzip.compress(OPEN[:9]) + gzip.compress(OPEN[9:]) + b"\r\n",
    zlib.compress(OPEN),
    zlib.compress(OPEN, wbits=-15),
]


@pytest.mark.parametrize("packed", PACKINGS, ids=range(4))
def test_compressed_bodies_are_decoded_however_they_arrive(fetch, serve, packed):
    assert fetch(serve(reply(200, b"Content-Encoding: gzip", body=packed))).body == OPEN
    inflater = Inflater()
    assert b"".join(piece for byte in packed for piece in inflater.feed(bytes([byte]))) == OPEN
    inflater.finish()


@pytest.mark.parametrize("name", ["br", "zstd"])
def test_brotli_and_zstandard_are_decoded_up_to_the_cap(fetch, serve, name):
    header, pack = f"Content-Encoding: {name}".encode(), PACKERS[name]
    assert fetch(serve(reply(200, header, body=pack(OPEN)))).body == OPEN
    fetched = fetch(serve(reply(200, header, body=pack(b"#" * (MAX_BODY_BYTES + 1)))))
    assert (len(fetched.body), fetched.truncated) == (MAX_BODY_BYTES, True)


@pytest.mark.parametrize("name", PACKERS)
@pytest.mark.parametrize("step", [1, 1000, 10**9])
def test_decoding_goes_in_small_pieces_however_the_data_is_split(name, step):
    body = OPEN * 30_000 + random.Random(0).randbytes(20_000) + b"#" * 500_000
    packed, decompressor = PACKERS[name](body), decompressor_for([name])
    pieces = [
        piece for at in range(0, len(packed), step) for piece in decompressor.feed(packed[at : at + step])
    ]
    decompressor.finish()
    assert b"".join(pieces) == body and max(map(len, pieces)) <= 128 * 1024


def test_zstandard_may_come_in_several_frames(fetch, serve):
    packed = PACKERS["zstd"](OPEN[:9]) + PACKERS["zstd"](OPEN[9:])
    assert fetch(serve(reply(200, b"Content-Encoding: zstd", body=packed))).body == OPEN


def test_an_encoding_that_names_no_compression_is_passed_over(fetch, serve):
    assert fetch(serve(reply(200, b"Content-Encoding: UTF-8"))).body == OPEN


def test_a_mistyped_header_is_no_outage(fetch, serve):
    body = b"User-agent : *\n\nno name: x\n"
    fetched = fetch(serve(reply(200, b"X-Robots-Tag : none", b"X Frame: a", b": b", body=body)))
    assert fetched.body == body
    assert fetched.headers == (("content-length", str(len(body))), ("x-robots-tag", "none"))


CHUNKS = b"%x\r\n%s\r\n0\r\n\r\n" % (len(OPEN), OPEN)


@pytest.mark.parametrize(
    "sent",
    [
        head(200, b"Transfer-Encoding: chunked", b"Transfer-Encoding: chunked") + CHUNKS,
        head(200, b"Transfer-Encoding: identity, Chunked") + CHUNKS,
        head(200, b"Transfer-Encoding: identity") + OPEN,
        b"HTTP/1.1  200  OK\r\n\r\n" + OPEN,
        b"HTTP/2 200\r\n\r\n" + OPEN,
        head(200, b"Content-Length: 0", b"Transfer-Encoding: chunked") + CHUNKS,
        head(200, b"X: a", b" b", b"no name: c") + OPEN,
        b"HTTP/1.1 100\n\nHTTP/1.1 200\n\n" + OPEN,
        head(103, b"Link : </a.css>") + head(200, b"Server : old") + OPEN,
    ],
)
def test_a_reply_that_curl_reads_is_no_outage(fetch, serve, sent):
    assert fetch(serve(sends(sent))).body == OPEN
