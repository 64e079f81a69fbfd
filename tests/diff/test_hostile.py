"""Files made to be slow. Their time and memory are measured by benchmarks/compare.py."""

import json
from functools import cache

import deepdiff
import pytest

from benchmarks.compare import HOSTILE
from tests.diff.support import GAINS, LOSSES, STAR, named, of_kind, problems, report, summary
from watcher.diff import cohorts, effects
from watcher.diff.compare import compare


@cache
def hostile(name):
    return HOSTILE[name]()


def scale_bounds(monkeypatch, divisor):
    for name in ("SITE_STEPS", "SHAPE_STEPS", "OVERLAY_STEPS", "DETAIL_STEPS"):
        monkeypatch.setattr(cohorts, name, getattr(cohorts, name) // divisor)
    monkeypatch.setattr(effects, "DETAIL_STEPS", cohorts.DETAIL_STEPS)


@pytest.mark.parametrize("divisor", [21, 10**9], ids=["bounds to scale", "no steps at all"])
@pytest.mark.parametrize("name", HOSTILE)
def test_a_block_of_the_whole_site_is_found_whatever_else_the_file_holds(name, divisor, monkeypatch):
    scale_bounds(monkeypatch, divisor)
    # An odd stride keeps agents and rules alternating.
    old, new = (b"".join(body.splitlines(keepends=True)[::21]) for body in hostile(name))
    new = b"User-agent: Bingbot\nDisallow: /\n" + new
    result = compare(old, new)
    assert (result.findings[0].kind, result.findings[0].crawlers[0]) == ("site_blocked", "Bingbot")
    assert ("site_blocked", "Bingbot", "") in [problem.key for problem in problems(new)]
    assert max(len(finding.message) for finding in result.findings) < 1000
    assert len(json.dumps(result.to_dict())) < 100 * len(old + new)


def agents(count, rule=""):
    return "".join(f"User-agent: b{n}\n{rule.format(n)}" for n in range(count))


@pytest.mark.parametrize(
    "new",
    [
        "".join(f"User-agent: a{n} {'x' * 16_000}\n" for n in range(15))
        + "".join(f"Disallow: /{n}\n" for n in range(1000)),
        agents(1000, "Disallow: /{}\n") + agents(1000) + f"Disallow: /{'a' * 16_000}\n",
        agents(1000, "Allow: /{}\n") + agents(1000) + f"Disallow: {' ' * 16_000}/\n",
        agents(1000, "Allow: /{}\n") + agents(1000) + f"Disallow: /\nAllow: /{'a' * 16_000}\n",
    ],
    ids=["long agents", "a long rule", "a padded rule", "a long opening"],
)
def test_long_lines_that_thousands_share_do_not_multiply_in_the_report(new, monkeypatch):
    scale_bounds(monkeypatch, 10)
    result = report("", new)
    assert named(result, *LOSSES)
    assert len(json.dumps(result.to_dict())) < 4_000_000  # each took over 16 MB, unbounded


def test_what_was_decided_is_reported_beside_what_was_not():
    old, new = hostile("many-starred patterns")
    result = compare(old, new.replace(b"\n", b"\nDisallow: /shop\n", 1))
    assert summary(result)["analysis_incomplete"] == "warning"
    assert "Googlebot" in named(result, "analysis_incomplete")
    assert "/shop" in of_kind(result, "paths_blocked")[0].examples


def test_large_ordinary_files_are_decided_in_full():
    rules = "".join(f"Disallow: /section/{n}/\nAllow: /section/{n}/open\n" for n in range(9000))
    bots = "".join(f"User-agent: bot{n}\nDisallow: /\n" for n in range(200))
    result = report(bots + STAR + rules, STAR + rules.replace("section/1", "part/1"))
    assert not of_kind(result, "analysis_incomplete")
    assert "Googlebot" in named(result, *LOSSES) & named(result, *GAINS)
    assert of_kind(result, "paths_blocked")[0].details["count"] == 1111


def test_thousands_of_wildcards_are_decided_in_full():
    rules = "".join(f"Disallow: /*/product-{n}/\n" for n in range(5000))
    result = report(STAR, STAR + rules)
    assert summary(result) == {"paths_blocked": "warning"}
    assert result.findings[0].details["count"] == 5000


def test_an_allow_among_thousands_is_still_tried_against_a_new_rule():
    rules = STAR + "Disallow: /shop\n" + "".join(f"Allow: /*item{n}.html\n" for n in range(1000))
    assert summary(report(rules, rules + "Disallow: /shop/sale\n")) == {}
    assert summary(report(rules, rules + "Disallow: /shop/summer-sale\n")) == {"paths_blocked": "warning"}


@pytest.mark.parametrize("bound", ["MOST_COHORTS", "MOST_HELD"])
def test_crawlers_for_which_there_is_no_room_are_undecided_and_the_critical_ones_never(bound, monkeypatch):
    old, new = (agents(30, f"Disallow: /{tag}{{}}\n") + STAR + f"Disallow: /{tag}/\n" for tag in "pq")
    assert not of_kind(report(old, new), "analysis_incomplete")
    monkeypatch.setattr(cohorts, bound, 1)
    result = report(old, new)
    assert summary(result)["analysis_incomplete"] == "warning"
    assert named(result, "analysis_incomplete") == {f"b{n}" for n in range(30)}
    assert "Googlebot" in named(result, "paths_blocked")


def test_thousands_of_groups_that_stay_as_they_are_take_no_room():
    groups = agents(cohorts.MOST_COHORTS + 1, "Disallow: /{}\n")
    result = report(groups, groups + "User-agent: last\nDisallow: /\n")
    assert (summary(result), named(result, "site_blocked")) == ({"site_blocked": "info"}, {"last"})


def test_only_lines_about_one_subject_are_searched_for_pairs(monkeypatch):
    sizes, real = [], deepdiff.DeepDiff
    monkeypatch.setattr(deepdiff, "DeepDiff", lambda a, b, **more: sizes.append(len(a)) or real(a, b, **more))
    old, new = (STAR + "".join(f"Disallow: /{tag}{n}\n" for n in range(500)) for tag in "pq")
    edits = report(old + "Allow: /shop\n", new + "Disallow: /shop\n").edits
    assert (sizes, len(edits)) == ([1], 1002)
    assert [(each.op, each.value) for each in edits[-2:]] == [("removed", "/shop"), ("added", "/shop")]
