"""What the server's reply itself was, which a browser hides: its redirects, status, type and size."""

from watcher.model.fetched import Cause, Fetched, Outcome
from watcher.text import legible, plural, shorten, status_words


def describe(reply: Fetched, size: int) -> str | None:
    """None where there was no reply, or one that only said that nothing had changed."""
    status, hops = reply.http_status, reply.redirects
    if reply.outcome == Outcome.NOT_MODIFIED or not (status or hops):
        return None
    asked, last = (shorten(legible(url), 200) for url in (hops[0] if hops else reply.url, reply.url))
    if reply.cause == Cause.REDIRECTS:
        return f"{asked} redirects again and again, and never arrives at a file."
    steps = f", in {len(hops)} steps," * (len(hops) > 1)
    start = f"{asked} redirects{steps} to {last}, which" if hops else asked
    return f"{start} answers {status_words(status)}{_content(reply, size)}." if status else f"{start} fails."


def _content(reply: Fetched, size: int) -> str:
    if reply.ignored_text:
        told = reply.outcome == Outcome.MISSING  # by its finding
        return ", with the text of a robots.txt" + ". A browser shows that, but crawlers go by the status" * (
            not told
        )
    if reply.cause == Cause.CHALLENGE:
        return ", with a page that asks visitors to prove that they are human"
    if reply.outcome != Outcome.OK:
        return ""
    if not size:
        return ", with an empty body"
    media_type = shorten(dict(reply.headers).get("content-type", "").partition(";")[0].strip(), 60)
    amount = "more than " * reply.truncated + plural(size, "byte")
    return f", with {amount} of {media_type or 'no stated type'}"
