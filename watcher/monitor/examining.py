"""The costly, pure part of a check: what a fetched file means. It may run in another process."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import timedelta

from watcher.deep.figure import with_figures
from watcher.diff.expectation import problems
from watcher.diff.versions import compare_versions
from watcher.lifecycle.decide import Sighting
from watcher.lint.linter import introduced
from watcher.model.fetched import Outcome
from watcher.model.history import Version
from watcher.model.policy import Policy
from watcher.model.report import Expect, Finding, Problem, Severity, worst
from watcher.origins import origin_of
from watcher.robots.body import BodyKind, body_kind
from watcher.robots.parser import content_key, parse
from watcher.text import shorten

log = logging.getLogger("watcher")

_CHURN_KEPT_EVERY = timedelta(days=1)
_MOST_REMARKS = 3
_LOSSES = ("site_blocked", "paths_blocked", "assets_blocked", "sitemap_blocked")


@dataclass(frozen=True, slots=True)
class Case:
    site: str
    key_urls: tuple[str, ...]
    expect: Expect
    policy: Policy
    stored: Version | None  # the version served until now
    fetched: Version | None  # None when it is the stored one again
    baseline: bool = False  # the first look, which is no change for anyone to hear of
    recent: Mapping[int, Version] = field(default_factory=dict)  # meanings of the last few checks
    could_return_to: Sequence[int] = ()
    # As the last deep check found them.
    assets: Sequence[str] = ()
    sitemap_paths: bytes = b""  # packed
    before_block: Version | None = None  # while the site is blocked

    @property
    def size(self) -> int:
        versions = filter(None, (self.stored, self.fetched, self.before_block, *self.recent.values()))
        return len(self.sitemap_paths) + sum(len(each.body) for each in versions)


def examine(case: Case) -> tuple[Version | None, Sighting]:
    """The version to archive, if any, and its meaning."""
    try:
        return _examine(case)
    except Exception:
        log.exception("%s could not be analysed", case.site)
        return unexamined(case.fetched)


def unexamined(fetched: Version | None) -> tuple[Version | None, Sighting]:
    """A fault in the analysis must cost neither the version nor the alert."""
    if fetched is None:
        return None, Sighting()
    finding = Finding(
        "analysis_incomplete",
        Severity.WARNING,
        "The file could not be analysed. Read it, and look for blocks.",
    )
    return _rated(fetched, [finding]), Sighting((finding,), switched=True)


def _examine(case: Case) -> tuple[Version | None, Sighting]:
    old, new = case.stored, case.fetched
    if old and new and _is_churn(old, new):
        new = None
    present = new or old
    assert present
    sighting = Sighting(
        problems=_problems(case, present),
        earlier_problems={number: _problems(case, version) for number, version in case.recent.items()},
    )
    if not (old and new):
        return new, sighting
    findings = _weighed(case, old, new, _findings(case, old, new))
    new = _rated(new, findings)
    if case.baseline or not (findings or _form(old) != _form(new)):
        return new, sighting
    returns_to = next(
        (each for each in case.could_return_to if _means_same(case, case.recent[each], new)), None
    )
    notes = _notes(case, old, new) if findings else ()
    still_blocked = any(each.finding.kind == "site_blocked" for each in sighting.problems or ())
    residue = _residue(case, case.before_block, new) if case.before_block and not still_blocked else ()
    return new, replace(
        sighting,
        findings=findings,
        switched=True,
        notes=notes,
        returns_to=returns_to,
        residue=residue,
        file_is_back=_is_file(new) and not _is_file(old) and old.number > 1,
    )


def _is_file(version: Version) -> bool:
    return version.outcome == Outcome.OK and body_kind(version.body) == BodyKind.TEXT


def _residue(case: Case, before: Version, new: Version) -> tuple[Finding, ...]:
    """Against `Disallow: /` any file looks like a cure, even one that leaves half the site shut."""
    return tuple(
        replace(
            finding,
            message=f"Compared with version {before.number}, from before the block: {finding.message}",
        )
        for finding in _findings(case, before, new)
        if finding.kind in _LOSSES and finding.severity == Severity.WARNING
    )


def _is_churn(old: Version, new: Version) -> bool:
    """A web page in place of the file often differs at every fetch."""
    return (
        new.first_seen - old.first_seen < _CHURN_KEPT_EVERY
        and _form(old) == _form(new)
        and body_kind(new.body) == BodyKind.HTML
        and content_key(parse(old.body)) == content_key(parse(new.body))
    )


def _form(version: Version) -> tuple[Outcome, BodyKind, str | None]:
    served_from = origin_of(version.url) if version.url and version.outcome == Outcome.OK else None
    return version.outcome, body_kind(version.body), served_from


def _means_same(case: Case, earlier: Version, new: Version) -> bool:
    return _form(earlier) == _form(new) and (earlier.body == new.body or not _findings(case, earlier, new))


def _findings(case: Case, old: Version, new: Version) -> tuple[Finding, ...]:
    return compare_versions(
        old,
        new,
        site=case.site,
        key_urls=case.key_urls,
        expect=case.expect,
        policy=case.policy,
        assets=case.assets,
        with_edits=False,
    ).findings


def _weighed(case: Case, old: Version, new: Version, findings: tuple[Finding, ...]) -> tuple[Finding, ...]:
    try:
        return with_figures(findings, old.body, new.body, case.sitemap_paths, case.policy)
    except Exception:  # the figure is never worth an alert
        log.exception("%s: the blocked sitemap URLs could not be counted", case.site)
        return findings


def _problems(case: Case, version: Version) -> tuple[Problem, ...]:
    return problems(version.body, key_urls=case.key_urls, expect=case.expect, policy=case.policy)


def _rated(version: Version, findings: Sequence[Finding]) -> Version:
    return replace(
        version, severity=worst(findings), summary=shorten(findings[0].message, 240) if findings else None
    )


def _notes(case: Case, old: Version, new: Version) -> tuple[str, ...]:
    if old.outcome == Outcome.MISSING:
        return ("The site had no robots.txt before this.",)
    if body_kind(new.body) != BodyKind.TEXT:
        return ()  # a finding says so already
    serious = [remark for remark in introduced(old.body, new.body, policy=case.policy) if remark.serious]
    return tuple(
        f"The change brought in a mistake on line {remark.line}: {remark.message} {remark.fix}"
        for remark in serious[:_MOST_REMARKS]
    )
