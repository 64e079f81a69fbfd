from dataclasses import replace

import pytest

from tests.channels.samples import blocked, message, resolved, saying, warning
from watcher import compare
from watcher.channels import plain
from watcher.channels.fitting import SizeLimits, cut
from watcher.channels.layout import lay_out
from watcher.model.comparison import Finding, Severity
from watcher.model.events import EventType
from watcher.model.fix import Fix, LineEdit
from watcher.model.kinds import KINDS
from watcher.wording import advice

STORY = "example.com now blocks Googlebot and Bingbot"


def headlines(*events):
    return [entry.headline for entry in lay_out(message(*events)).entries]


@pytest.mark.parametrize(
    ("sent", "subject"),
    [
        (message(blocked()), f"[CRITICAL] {STORY}"),
        (message(blocked(type=EventType.REMINDER)), f"[CRITICAL] Reminder: {STORY}"),
        (message(blocked(type=EventType.UPDATED)), f"[CRITICAL] Update: {STORY}"),
        (message(blocked(type=EventType.TEST, title="It works")), "[TEST] It works"),
        (message(resolved()), "[RESOLVED] example.com is open to Googlebot and Bingbot again"),
        (message(warning("https://b.example"), blocked()), f"[CRITICAL] {STORY}, and 1 more alert"),
        (message(blocked(), blocked("https://b.example")), f"[CRITICAL] {STORY} (same on 1 more site)"),
        (
            message(blocked(type=EventType.REMINDER), resolved("https://b.example", alert_id=3)),
            "[RESOLVED] b.example is open to Googlebot and Bingbot again, and 1 critical reminder",
        ),
        (message(warning(), digest=True), "[DIGEST] robots.txt: 1 alert on example.com (1 warning)"),
    ],
)
def test_the_subject_tells_the_story(sent, subject):
    assert lay_out(sent).subject == subject


def test_the_body_of_one_alert():
    event = blocked(
        consequence="it can drop out of search",
        reply="It answers HTTP 200 OK.",
        fix=Fix(2, (LineEdit("remove", 2, "Disallow: /"), LineEdit("add", 2, "Allow: /"))),
        notes=("Line 7 is ignored.",),
        duration_seconds=90,
        url="https://w.example/alerts/17",
    )
    assert plain.text(lay_out(message(event))).splitlines() == [
        f"[CRITICAL] {STORY}, so it can drop out of search",
        "",
        "Open in the dashboard: https://w.example/alerts/17",
        "",
        "WHAT IT MEANS",
        "Google, Bing and other search engines cannot read the site. In search results, pages lose "
        "their description, and in time their place and the visitors that it brings. Nothing looks wrong in "
        "a browser.",
        "",
        "WHAT HAPPENED",
        "A site's robots.txt is the file that tells search engines and other automatic visitors, called "
        "crawlers, which pages they may read.",
        "",
        "Googlebot, Bingbot and unnamed crawlers can no longer crawl the site: line 2, Disallow: /",
        "",
        "It answers HTTP 200 OK.",
        "",
        "HOW TO FIX IT",
        KINDS["site_blocked"].advice,
        "",
        "For whoever looks after https://example.com/robots.txt, here is the edit, "
        "by its present line numbers:",
        "    Remove line 2:    Disallow: /",
        "    Add in its place: Allow: /",
        "",
        "To save the corrected file: watcher fix example.com --output robots.txt",
        "",
        "Line 7 is ignored.",
        "",
        "EVIDENCE",
        "    Example:        https://example.com/",
        "    Before:         line 3, Allow: /",
        "    After:          line 2, Disallow: /",
        "    Search:         Googlebot, Bingbot",
        "    Other crawlers: any that the file does not name",
        "",
        "Time:           2027-01-05 09:30:00 UTC",
        "Last seen well: 2027-01-05 09:15:00 UTC",
        "Lasting for:    1m 30s",
        "Alert:          17",
        "Look further:   watcher diff example.com 1 2",
    ]


def test_the_same_change_folds_whatever_its_line_and_scheme():
    events = blocked(), blocked("https://c.example", line=40), blocked("http://b.example:8080")
    (entry,) = lay_out(message(*events)).entries
    assert entry.also == "c.example, http://b.example:8080"


def test_a_site_whose_name_is_part_of_a_word_folds_too():
    assert len(headlines(blocked("https://bot"), blocked("https://o"), blocked())) == 1


def test_recoveries_fold_whatever_their_duration():
    spans = {"a.example": "5m 3s", "b.example": "2h"}
    events = [
        resolved(f"https://{name}", title=f"{name} is back after {span}", gist=" is back")
        for name, span in spans.items()
    ]
    assert headlines(*events) == ["[RESOLVED] a.example is back after 5m 3s (same on 1 more site)"]


@pytest.mark.parametrize(
    "other",
    [warning("https://b.example", "/cart/"), warning("https://b.example", notes=("A mistake",)), warning()],
    ids=["another rule", "another note", "the same site again"],
)
def test_what_differs_is_not_folded(other):
    assert len(headlines(warning(), other)) == 2


def test_what_is_over_says_so_and_comes_after_what_is_not():
    assert headlines(blocked(), resolved(), warning(alert_id=18)) == [
        "[WARNING] example.com now blocks some pages for Googlebot",
        f"[CRITICAL] {STORY} (since resolved)",
        "[RESOLVED] example.com is open to Googlebot and Bingbot again",
    ]


def test_a_block_after_a_recovery_is_not_called_resolved():
    assert headlines(resolved(), blocked(alert_id=18))[0] == f"[CRITICAL] {STORY}"


def test_an_outage_that_ends_in_a_block_is_no_recovery():
    outage = blocked(title="example.com is unreachable", alert_id=16)
    assert headlines(outage, blocked(resolves=(16,))) == [
        f"[CRITICAL] {STORY}",
        "[CRITICAL] example.com is unreachable (since replaced by another alert)",
    ]


def test_an_alert_about_the_monitor_lists_its_sites():
    sites = {"sites": ["https://a.example", "https://b.example"]}
    finding = Finding("monitor_offline", Severity.CRITICAL, "No site answers", details=sites)
    event = replace(blocked(findings=(finding,)), site=None)
    assert "Sites: a.example and b.example" in plain.text(lay_out(message(event)))


def test_whatever_is_cut_is_counted():
    folded = [blocked(f"https://s{number}.example") for number in range(10)]
    unique = [warning(f"https://w{number}.example", f"/{number}") for number in range(7)]
    text = plain.text(
        cut(lay_out(message(*unique, *folded, saying("x", findings=5))), SizeLimits(2, 3, 2, 2))
    )
    assert "The same on: s1.example, s2.example and 7 more" in text
    assert "And 3 more points." in text
    assert text.count("[WARNING]") == 3
    assert text.endswith("And 4 more alerts. See them with: watcher alerts\n")


@pytest.mark.parametrize(("old_version", "labels"), [(1, ["Before", "After"]), (None, ["Rule"])])
def test_a_first_fetch_has_no_before(old_version, labels):
    (finding,) = warning().findings
    finding = replace(finding, details={**finding.details, "old_rule": None})  # as a comparison gives it
    (point,) = (
        lay_out(message(warning(old_version=old_version, findings=(finding,)))).entries[0].parts[-1].points
    )
    assert [label for label, _ in point.table] == ["Example", *labels]


def test_findings_with_one_proof_give_it_once():
    assert plain.text(lay_out(message(saying("x", findings=3)))).count("Example:") == 1


def test_one_real_change_on_two_sites_folds():
    def event(name, head):
        old = f"User-agent: *\nDisallow: /admin/\nSitemap: https://{name}/map.xml\n"
        report = compare(old.encode(), head + b"User-agent: *\nDisallow: /\n", site=f"https://{name}")
        return blocked(f"https://{name}", findings=report.findings)

    assert len(headlines(event("a.example", b""), event("shop.b.example", b"# moved down\n"))) == 1


def test_each_of_many_findings_is_read_only_twice_for_its_cause(monkeypatch):
    """An alert is worded in the transaction that stores it, so all other sites wait for that."""
    read, lines = [], advice._lines
    monkeypatch.setattr(advice, "_lines", lambda finding: read.append(finding) or lines(finding))
    blocks = [Finding("paths_blocked", Severity.WARNING, "Blocked", new_line=n) for n in range(1, 301)]
    effect = Finding("sitemap_blocked", Severity.INFO, "Blocked too", new_line=200)
    causes = advice.by_cause([*blocks, effect])
    assert [each.findings for each in causes if each.findings[1:]] == [[blocks[199], effect]]
    assert len(causes) == 300 and len(read) <= 2 * 301
