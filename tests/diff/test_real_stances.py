"""The fix for each stance, on real files and by Google's parser."""

import re
from datetime import UTC, datetime

import pytest

from tests.robots.oracle import google_allows
from tests.support.data import archived_files
from watcher.diff.context import SiteContext
from watcher.diff.stance import covered
from watcher.judge.good_versions import standing
from watcher.judge.live import AnalysisInput, problems_and_fix
from watcher.model.fetched import Outcome
from watcher.model.history import Accepted, GoodVersions, Version
from watcher.model.policy import Stance
from watcher.robots.crawlers import catalogue
from watcher.robots.parser import parse
from watcher.robots.shapes import shapes

NOW, SITE = datetime(2027, 1, 1, tzinfo=UTC), "https://example.com"
AI = covered(catalogue())
# Google's parser cuts a name at a digit, and knows no fallback.
ASKED = [each for each in AI if re.fullmatch(r"[A-Za-z_-]+", each.name) and not each.fallback]
OTHERS = [
    "Googlebot",
    "Bingbot",
    "Applebot",
    "YandexBot",
    "AhrefsBot",
    "Twitterbot",
    "anthropic-ai",
    "Nobody",
]


@pytest.mark.parametrize("stance", [Stance.ALLOW, Stance.NO_TRAINING, Stance.BLOCK])
def test_the_fix_of_every_real_file_meets_the_stance_and_leaves_other_crawlers_alone(stance):
    count = 0
    for name, body in archived_files("data/files.tar.xz").items():
        live, context = Version(1, NOW, Outcome.OK, body), SiteContext(SITE, stance=stance)
        # Its other problems are approved, so that the fix is for the stance alone.
        others = (
            each
            for each in standing(live, context)
            if each.key.kind not in ("stance_broken", "not_a_robots_file")
        )
        good = GoodVersions(
            1, 1, tuple(Accepted(each.key, datetime.max.replace(tzinfo=UTC)) for each in others)
        )
        _, fixed = problems_and_fix(
            AnalysisInput(context, live, None, NOW, good, {1: live}), live, 60, keep_ai_blocks=False
        )
        new = fixed.body if fixed else body
        is_closed = not any(google_allows(new, each, f"{SITE}/page/one") for each in ("Googlebot", "Bingbot"))
        for crawler in ASKED if len(new) < 50_000 else ASKED[:3]:
            allowed = google_allows(new, crawler.name, f"{SITE}/page/one")
            assert allowed == stance.lets_in(crawler.purpose) or (is_closed and not allowed), (
                name,
                crawler.name,
            )
        rules = [rule for group in parse(body).groups for rule in group.rules[:2] if rule.reachable][:6]
        for path in {"/", "/page/one", *(shapes(rule.pattern)[-1].replace("*", "x") for rule in rules)}:
            for other in OTHERS if fixed else ():
                assert google_allows(body, other, SITE + path) == google_allows(new, other, SITE + path), (
                    name,
                    other,
                    path,
                )
        count += 1
    assert count == 1079
