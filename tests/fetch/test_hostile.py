import asyncio
import gzip
import random
from unittest.mock import Mock

import pytest

from tests.support.hostile import bomb, drips, endless, hangs, head, redirect, reply, resets, sends
from tests.support.packing import PACKERS
from tests.support.sites import OPEN
from watcher.fetch.exchange import Exchange
from watcher.model.fetched import MAX_BODY_BYTES, Cause, Outcome

GZIP = b"Content-Encoding: gzip"
BROTLI, ZSTD = b"Content-Encoding: br", b"Content-Encoding: zstd"
CHUNKED = head(200, b"Transfer-Encoding: chunked")
PACKED = gzip.compress(OPEN)
BROKEN = {
    "silence": (sends(b""), "without a reply"),
    "silence after an interim reply": (sends(head(103)), "without a reply"),
    "cut headers": (sends(b"HTTP/1.1 200 OK\r\nX: "), "cut off"),
    "not http": (sends(b"SSH-2.0-x\r\n\r\n"), "not HTTP"),
    "bad header": (sends(head(200, b"no colon")), "malformed header"),
    "NUL in a header": (sends(head(200, b"X: a\0b")), "malformed header"),
    "two lengths, one of them none": (reply(200, b"Content-Length: 0"), "Content-Length"),
    "unknown coding": (sends(head(200, b"Transfer-Encoding: gzip") + PACKED), "Transfer-Encoding"),
    "two lengths": (reply(200, b"Content-Length: 1"), "Content-Length"),
    "vast length": (sends(head(200, b"Content-Length: " + b"9" * 5000)), "malformed"),
    "huge header": (endless(b"HTTP/1.1 200 OK\r\nX: ", b"a" * 9999), "too large"),
    "endless interim replies": (endless(b"", head(103, b"Link: " + b"a" * 999)), "too large"),
    "reset": (resets(), "reset"),
    "reset in the body": (resets(head() + OPEN), "reset"),
    "cut body": (sends(head(200, b"Content-Length: 999") + OPEN), "cut off"),
    "cut chunks": (sends(CHUNKED + b"2\r\nab\r\n"), "cut off"),
    "bad chunk": (sends(CHUNKED + b"zz\r\n"), "malformed chunk"),
    "tiny chunks": (endless(CHUNKED, b"1\r\na\r\n" * 999), "tiny chunks"),
    "cut gzip": (reply(200, GZIP, body=PACKED[:-3]), "cut off"),
    "gzip never begun": (sends(head(200, GZIP)), "cut off"),
    "damaged gzip": (reply(200, GZIP, body=PACKED[:-8] + bytes(8)), "damaged"),
    "empty gzip for ever": (endless(head(200, GZIP) + PACKED[:10], b"\0\0\0\xff\xff" * 9999), "on and on"),
    "gzip twice": (reply(200, GZIP, GZIP, body=gzip.compress(PACKED)), "more than once"),
    "compress": (reply(200, b"Content-Encoding: compress"), "not asked for"),
    "damaged brotli": (reply(200, BROTLI), "damaged"),
    "cut brotli": (reply(200, BROTLI, body=PACKERS["br"](OPEN)[:-3]), "cut off"),
    "damaged zstd": (reply(200, ZSTD), "damaged"),
    "cut zstd": (reply(200, ZSTD, body=PACKERS["zstd"](OPEN)[:-3]), "cut off"),
    "empty zstd for ever": (endless(head(200, ZSTD), PACKERS["zstd"](b"") * 999), "too many parts"),
    "zstd with a vast window": (reply(200, ZSTD, body=b"\x28\xb5\x2f\xfd\0\x88\1\0\0"), "too much memory"),
    "redirect to nowhere": (reply(301), "without saying where"),
}


@pytest.mark.parametrize("name", BROKEN)
def test_a_broken_reply_is_never_a_file(fetch, serve, name):
    behave, words = BROKEN[name]
    fetched = fetch(serve(behave))
    assert (fetched.outcome, fetched.cause, fetched.body) == (Outcome.UNREACHABLE, Cause.PROTOCOL, b"")
    assert words in fetched.detail


@pytest.mark.parametrize(
    "location",
    ["ftp://a.test/", "http://[", "http://a.test:99999/", "http://a..test/", "http://me:hunter2@/", "//a b/"],
)
def test_a_malformed_redirect_is_a_failed_fetch(fetch, serve, location):
    fetched = fetch(serve(redirect(location)))
    assert (fetched.outcome, fetched.cause) == (Outcome.UNREACHABLE, Cause.PROTOCOL)
    assert "hunter2" not in repr(fetched)


def test_a_redirect_loop_means_no_file(fetch, serve):
    fetched = fetch(serve(redirect("/robots.txt")))
    assert (fetched.outcome, fetched.detail) == (Outcome.MISSING, "a redirect loop")


@pytest.mark.parametrize("make", [bomb, lambda: endless(head(), b"#" * 65536)], ids=["bomb", "endless"])
def test_a_body_is_kept_up_to_the_limit(fetch, serve, make):
    fetched = fetch(serve(make()))
    assert (fetched.outcome, fetched.truncated, len(fetched.body)) == (Outcome.OK, True, MAX_BODY_BYTES)


@pytest.mark.parametrize("behave", [hangs, drips(b"HTTP/1.1 200 OK\r\nX: "), drips(head())])
def test_one_time_out_covers_the_whole_fetch(fetch, serve, behave):
    fetched = fetch(serve(behave), timeout=0.2)
    assert (fetched.outcome, fetched.cause, fetched.body) == (Outcome.UNREACHABLE, Cause.TIMEOUT, b"")


def test_an_error_status_stands_though_its_page_is_cut_off(fetch, serve):
    assert fetch(serve(sends(head(403, b"Content-Length: 9")))).outcome is Outcome.ACCESS_REFUSED


def test_mangled_replies_raise_nothing_and_invent_no_file(using, serve):
    chance = random.Random(1)
    whole = head(200, GZIP, b"Content-Length: %d" % len(PACKED), b'ETag: "a"') + PACKED
    server = serve(None)

    async def work(fetcher):
        bodies = set()
        for _ in range(200):
            at = chance.choice([chance.randrange(20), chance.randrange(50, len(whole))])
            server.behave = sends(whole[:at] + chance.randbytes(chance.randrange(3)) + whole[at + 1 :])
            fetched = await fetcher.robots(server.origin, trusted_address=True)
            if ("content-encoding", "gzip") in fetched.headers:
                bodies.add(fetched.body)
        return bodies

    assert using(work) - {b""} == {OPEN}


@pytest.mark.parametrize("value", [b"a\r\nCookie: b", b"a\nCookie: b", b"a\r"])
def test_no_value_can_add_a_line_to_a_request(value):
    with pytest.raises(ValueError, match="line break"):
        asyncio.run(Exchange(Mock()).request(b"GET", b"/", [(b"Host", value)]))
