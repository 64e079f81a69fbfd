import pytest

from watcher.model.comparison import Finding, Severity
from watcher.model.kinds import KINDS
from watcher.wording import titles


@pytest.mark.parametrize("kind", KINDS)
def test_every_kind_has_titles_that_begin_with_the_site(kind):
    findings = [Finding(kind, Severity.WARNING, "", ("Googlebot",), ("/a",))]
    for title in (titles.news, titles.state, titles.recovery):
        assert title("example.com", findings).startswith(
            "watcher" if kind in ("monitor_offline", "channel_broken") else "example.com "
        )


def test_a_cause_leads_its_consequences_unless_they_are_graver():
    cause = Finding("file_missing", Severity.WARNING, "")
    assert titles.lead([Finding("paths_unblocked", Severity.WARNING, ""), cause]) is cause
    graver = Finding("site_unblocked", Severity.CRITICAL, "")
    assert titles.lead([cause, graver]) is graver
