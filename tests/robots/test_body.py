import gzip

import pytest

from watcher.robots.body import body_kind

TEXT = "User-agent: *\nDisallow: /café\n"


@pytest.mark.parametrize(
    ("body", "kind"),
    [
        (b"", "text"),
        (TEXT.encode("utf-8-sig"), "text"),
        (TEXT.encode("cp1252"), "text"),
        (TEXT.encode() + b"\0" * 900, "text"),
        (TEXT.encode() + b"\x1a", "text"),
        (b"# not <html> at all\n" + TEXT.encode(), "text"),
        (b"<br />\n<b>Warning</b>: deprecated\n" + TEXT.encode(), "text"),
        (TEXT.encode() + b"<html><body>appended</body></html>", "text"),
        (b"\xef\xbb\xbf\r\n <!DOCTYPE HTML>\n<title>x</title>", "html"),
        (b"<html><pre>\n" + TEXT.encode(), "html"),
        (b"<?xml version='1.0'?><Error/>", "html"),
        (b"<h1>Not found</h1>", "html"),
        (b"{\\rtf1\\ansi User-agent: *}", "rtf"),
        (TEXT.encode("utf-16"), "utf-16"),
        (TEXT.encode("utf-16-le"), "utf-16"),
        (TEXT.encode("utf-16-be"), "utf-16"),
        (gzip.compress(TEXT.encode(), mtime=0), "binary"),
        (bytes(range(256)), "binary"),
        (b"\0" * 100, "binary"),
    ],
)
def test_body_kind(body, kind):
    assert body_kind(body) == kind
