"""A local server that behaves as the Wayback Machine is documented and written to."""

import base64
import hashlib
import json
from dataclasses import dataclass
from datetime import datetime
from email.utils import format_datetime
from urllib.parse import parse_qsl, urlsplit

from tests.archive.transfer.support import ROBOTS
from tests.support.sites import Page


@dataclass
class Kept:
    at: datetime
    body: bytes = b""
    url: str = ROBOTS
    status: int = 200
    to: str | None = None
    revisit: bool = False
    lost: bool = False  # in the index, but not to be had

    @property
    def stamp(self):
        return f"{self.at:%Y%m%d%H%M%S}"


class Machine:
    """Takes the place of a Site's pages. `trouble` gives a page to serve instead, if any."""

    def __init__(self, site):
        self.kept, self.asked, self.page_rows, self.url = [], [], 1000, site.origin
        self.trouble = lambda path: None
        site.pages = self

    @property
    def replays(self):
        return [path for path in self.asked if path.startswith("/web/")]

    def get(self, path, _default):
        self.asked.append(path)
        return self.trouble(path) or (self._index(path) if path.startswith("/cdx/") else self._replay(path))

    def _index(self, path):
        """Unless `urlkey` is asked for, the resume key starts with `-`, and the next page skips captures."""
        query = dict(parse_qsl(urlsplit(path).query))
        urlkey, start = query.get("resumeKey", "com,example) 0").split()
        start = int(start) + (urlkey == "-")
        rows = [
            {
                "urlkey": "com,example)/robots.txt",
                "timestamp": each.stamp,
                "original": each.url,
                "statuscode": "-" if each.revisit else str(each.status),
                "digest": base64.b32encode(hashlib.sha1(each.body).digest()).decode(),
            }
            for each in sorted(self.kept, key=lambda each: each.at)
            if query.get("from", "0") <= each.stamp <= query.get("to", "9")
        ]
        names, end = query["fl"].split(","), start + self.page_rows
        table = [names, *([row[name] for name in names] for row in rows[start:end])]
        resume_key = f"com%2Cexample%29+{end}" if "urlkey" in names else f"-+{end}"
        table += [[], [resume_key]] if end < len(rows) else []
        return Page(json.dumps(table).encode() if rows else b"")

    def _replay(self, path):
        """As `handleReplay` in AccessPoint.java of internetarchive/wayback."""
        stamp, _, url = path.removeprefix("/web/").partition("id_/")
        asked = datetime.strptime(stamp + "Z", "%Y%m%d%H%M%S%z")
        there = [each for each in self.kept if key(each.url) == key(url) and not each.lost]
        there.sort(key=lambda each: (abs(each.at - asked), each.url != url))
        kept = next((each for each in there if not each.to or key(each.to) != key(url)), None)
        if there and there[0].stamp != stamp:
            kept = there[0]  # only then is it read, and perhaps passed over as a self-redirect
        if kept is None:
            return Page(b"Self-Redirect: No Closest Match Found", 404)
        if kept.stamp != stamp:
            return Page(b"", 302, {"Location": f"/web/{kept.stamp}id_/{kept.url}"})
        headers = {"Memento-Datetime": format_datetime(kept.at, usegmt=True)}
        headers["Link"] = f'<{kept.url}>; rel="original"'
        if kept.to:
            headers["Location"] = f"{self.url}/web/{stamp}id_/{kept.to}"
        return Page(kept.body, kept.status, headers)


def key(url):
    return url.lower().partition("://")[2].removeprefix("www.").replace(":443/", "/")
