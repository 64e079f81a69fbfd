import asyncio
import gzip
import itertools
import socket
import time

import pytest

from tests.impact.samples import index, urlset
from watcher.deep.sitemaps import Bounds, Fault, walk
from watcher.fetch import loop
from watcher.fetch.fetcher import Fetcher
from watcher.model.fetched import Cause
from watcher.settings.values import Watch

A, B, C = (f"https://example.com/{name}" for name in "abc")


def walked(site, seconds=60, **options):
    found = []

    async def go():
        async with Fetcher(Watch()) as fetcher:
            options.setdefault("trusted_site", site.origin)
            deadline = time.monotonic() + seconds
            return await walk(fetcher, f"{site.origin}/map", found.append, deadline=deadline, **options)

    return loop.run(go()), found


def serve_index(site, path="/map", **children):
    site.serve(index(f"{site.origin}/{name}" for name in children), path=path)
    for name, body in children.items():
        if body is not None:
            site.serve(body, path=f"/{name}")


def faults(result):
    return [(each.url.rpartition("/")[2], each.fault) for each in result.unread]


def test_an_index_leads_to_xml_gzip_and_text(site):
    serve_index(site, one=urlset([A]), two=gzip.compress(urlset([B])), three=C.encode())
    result, found = walked(site)
    assert found == [A, B, C]
    assert (result.urls, result.sitemaps, result.complete) == (3, 4, True)


def test_a_gzip_file_may_be_compressed_again_in_transit(site):
    site.serve(gzip.compress(gzip.compress(urlset([A]))), headers={"Content-Encoding": "gzip"}, path="/map")
    assert walked(site)[1] == [A]


def test_each_broken_child_is_named_and_the_others_are_read(site):
    serve_index(
        site,
        gone=None,
        page=b"<!DOCTYPE html><p>Hello",
        half=urlset([A, B])[:-20],
        zipped=gzip.compress(urlset([B]))[:-30],
        good=urlset([C]),
    )
    result, found = walked(site)
    assert found == [A, C]
    assert faults(result) == [
        ("gone", Fault.STATUS),
        ("page", Fault.NOT_A_SITEMAP),
        ("half", Fault.MALFORMED),
        ("zipped", Fault.FETCH),
    ]
    assert (result.unread[0].status, result.unread[0].depth, result.failures) == (404, 1, result.unread)


def test_an_index_that_lists_itself_is_read_once(site):
    serve_index(site, map=None, one=urlset([A]))
    result, found = walked(site)
    assert (found, result.complete, len(site.requests)) == ([A], True, 2)


def test_nesting_is_bounded(site):
    serve_index(site, one=None, near=urlset([A]))
    serve_index(site, "/one", far=urlset([B]))
    result, found = walked(site, bounds=Bounds(depth=1))
    assert (found, faults(result)) == ([A], [("far", Fault.BOUND)])


@pytest.mark.parametrize("bounds", [Bounds(sitemaps=2), Bounds(urls=1)])
def test_counts_are_bounded(site, bounds):
    serve_index(site, one=urlset([A]), two=urlset([B]), three=urlset([C]))
    result, found = walked(site, bounds=bounds)
    assert (found, faults(result), result.failures) == ([A], [("two", Fault.BOUND)], ())


def test_exactly_as_much_as_the_bounds_allow_is_complete(site):
    body = urlset([A, B])
    site.serve(body, path="/map")
    assert walked(site, bounds=Bounds(sitemaps=1, urls=2, bytes_each=len(body)))[0].complete


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
def test_size_is_bounded_after_unzipping(site, pack):
    site.serve(pack(urlset([A] * 3000)), path="/map")
    result, found = walked(site, bounds=Bounds(bytes_each=2**16))
    assert Fault.BOUND in {each.fault for each in result.unread}
    assert 1000 < len(found) < 2000


def test_the_deadline_ends_a_slow_walk_and_keeps_what_was_read(site):
    site.serve(urlset([A]), path="/one")
    with socket.create_server(("127.0.0.1", 0)) as silent:
        slow = f"http://127.0.0.1:{silent.getsockname()[1]}/slow"
        site.serve(index([f"{site.origin}/one", slow, f"{site.origin}/late"]), path="/map")
        result, found = walked(site, seconds=2)
    assert (found, faults(result)) == ([A], [("slow", Fault.BOUND)])
    assert "1 more to go" in result.unread[0].detail


def test_a_child_on_another_private_address_is_refused(site, make_site):
    other = make_site(host="127.0.0.2")
    site.serve(index([f"{other.origin}/map"]), path="/map")
    result, _ = walked(site)
    assert ([each.cause for each in result.unread], other.requests) == ([Cause.GUARD], [])


def test_the_veto_covers_children_and_redirects(site):
    serve_index(site, secret=urlset([A]), moved=None, good=urlset([B]))
    site.serve(status=301, headers={"Location": "/secret"}, path="/moved")
    result, found = walked(site, may_fetch=lambda url: "secret" not in url)
    assert (found, faults(result)) == ([B], [("secret", Fault.VETOED), ("moved", Fault.VETOED)])
    assert "/secret" not in [path for path, _ in site.requests]


def test_other_tasks_run_while_a_big_sitemap_is_parsed(site):
    site.serve(gzip.compress(urlset([A] * 20_000)), path="/map")
    found, sizes = [], [0]

    async def go():
        async with Fetcher(Watch()) as fetcher:
            url, deadline = f"{site.origin}/map", time.monotonic() + 60
            task = asyncio.create_task(
                walk(fetcher, url, found.append, trusted_site=site.origin, deadline=deadline)
            )
            while not task.done():
                await asyncio.sleep(0)
                if len(found) > sizes[-1]:
                    sizes.append(len(found))

    loop.run(go())
    assert sizes[-1] == 20_000
    assert max(after - before for before, after in itertools.pairwise(sizes)) < 1000
