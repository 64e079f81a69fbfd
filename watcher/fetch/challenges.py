"""Telling a bot challenge from the page that was asked for."""

from collections.abc import Iterable

SNIFF_BYTES = 64 * 1024

_HEADERS = frozenset(
    {
        ("cf-mitigated", "challenge"),
        ("sg-captcha", "challenge"),
        ("x-amzn-waf-action", "captcha"),
        ("x-amzn-waf-action", "challenge"),
        ("x-vercel-mitigated", "challenge"),
    }
)
# Only what the challenge pages alone hold: the same vendors put other scripts into ordinary pages.
_MARKS = (
    b"window._cf_chl_opt",  # Cloudflare
    b"cf-browser-verification",
    b"<title>just a moment...</title>",
    b"<title>attention required! | cloudflare</title>",
    b"incapsula incident id",  # Imperva
    b"<title>pardon our interruption</title>",
    b"window.gokuprops",  # AWS WAF
    b"captcha-delivery.com/c.js",  # DataDome
    b"captcha-delivery.com/i.js",
    b"sucuri_cloudproxy_js",
    b"/.well-known/sgcaptcha/",  # SiteGround
    b'id="anubis_challenge"',
    b"<title>ddos-guard</title>",
    b"<title>request rejected</title>",  # F5
    b"<title>vercel security checkpoint</title>",
)


def is_challenge(headers: Iterable[tuple[str, str]], body: bytes = b"") -> bool:
    if any((name, value.lower()) in _HEADERS for name, value in headers):
        return True
    start = body[:SNIFF_BYTES].lstrip(b"\xef\xbb\xbf \t\r\n")
    if not start.startswith(b"<"):
        return False  # a robots.txt may well mention these
    start = start.lower()
    return any(mark in start for mark in _MARKS)
