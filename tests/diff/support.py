import re

from tests.robots.oracle import SITE, google_allows
from watcher.diff.compare import compare
from watcher.diff.context import SiteContext
from watcher.judge import expectation
from watcher.robots.access import resolve
from watcher.robots.crawlers import Crawler, catalogue
from watcher.robots.parsed_file import ParsedFile
from watcher.robots.parser import parse

LOSSES = ("site_blocked", "paths_blocked")
GAINS = ("site_unblocked", "paths_unblocked")
STAR = "User-agent: *\n"


def report(old, new, with_edits=True, **options):
    return compare(old.encode(), new.encode(), SiteContext(**options), with_edits=with_edits)


def of_kind(result, *kinds):
    return [finding for finding in result.findings if finding.kind in kinds]


def named(result, *kinds):
    return {name for finding in of_kind(result, *kinds) for name in finding.crawlers}


def summary(result):
    """The worst severity of each kind."""
    return {finding.kind: finding.severity.value for finding in reversed(result.findings)}


class Oracle:
    """Google's parser, given the agent name that a crawler's fallback chain resolves to."""

    def __init__(self, body):
        self.body, self.robots, self.verdicts = body, parse(body), {}

    def allows(self, name, path):
        via = resolve(self.robots, catalogue().get(name) or Crawler(name)).via
        if (via, path) not in self.verdicts:
            self.verdicts[via, path] = via is None or google_allows(*self._spelled(via), SITE + path)
        return self.verdicts[via, path]

    def _spelled(self, via):
        """Google cuts a name such as AI2Bot short, so its lines get one that it reads whole."""
        whole = [a.line for g in self.robots.groups for a in g.agents if a.name == via != a.token]
        if not whole:
            return self.body, via
        lines = self.body.splitlines()
        for number in whole:
            lines[number - 1] = b"User-agent: whole-name"
        return b"\n".join(lines), "whole-name"


def confirm_examples(old, new, result):
    """Returns how many verdicts Google's parser confirmed."""
    before, after = Oracle(old), Oracle(new)
    count = 0
    for finding in result.findings:
        lost = finding.kind.endswith("_blocked")
        if lost or finding.kind in (*GAINS, "group_shadowed"):
            assert finding.examples, finding
            for name in finding.crawlers:
                for path in finding.examples:
                    assert (before.allows(name, path), after.allows(name, path)) == (lost, not lost), finding
                    assert path.split() == [path], finding
                    count += 1
    return count


def covers(pattern, url):
    """Whether a key URL or a gate rule means this URL."""
    return re.fullmatch(".*".join(map(re.escape, pattern.split("*"))), url) is not None


def problems(body, **context):
    return expectation.problems(ParsedFile(body), SiteContext(**context))
