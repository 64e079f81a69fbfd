"""Captures as other people's archives hold them."""

import io
from datetime import UTC, datetime, timedelta

from warcio.statusandheaders import StatusAndHeaders
from warcio.warcwriter import WARCWriter

from tests.support.sites import BLOCKED, NO_SITEMAP, OPEN

A, B, C = OPEN, BLOCKED, NO_SITEMAP
ROBOTS = "https://example.com/robots.txt"


def day(number, **more):
    return datetime(2024, 1, 1, tzinfo=UTC) + timedelta(days=number - 1, **more)


def reply(at, body=b"", status=200, url=ROBOTS, headers=None, kind="response", fields=None):
    """One packed WARC record. Records joined end to end are a file."""
    out = io.BytesIO()
    writer = WARCWriter(out, warc_version="1.1")
    record = writer.create_warc_record(
        url,
        kind,
        io.BytesIO(body),
        len(body),
        warc_headers_dict={"WARC-Date": at.isoformat().replace("+00:00", "Z"), **(fields or {})},
        http_headers=StatusAndHeaders(f"{status} X", list((headers or {}).items()), protocol="HTTP/1.1"),
    )
    writer.write_record(record)
    return out.getvalue()


def import_warc(world, *records, options=()):
    path = world.folder / "captures.warc.gz"
    path.write_bytes(b"".join(records))
    return world.json("archive", "import", path, *options)


def history(world, site="example.com", *options):
    return world.json("history", site, *options)


def story(world, site="example.com", *options):
    """The body of each span, or its outcome where there is no file."""
    return [
        world.run("show", f"{site}@{each['version']}", *options).stdout_bytes
        if each["outcome"] == "ok"
        else each["outcome"]
        for each in history(world, site, *options)
    ]


def write_folder(folder, files):
    for name, body in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(body)
    return folder
