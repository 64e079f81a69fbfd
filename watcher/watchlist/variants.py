"""A site's variants: with and without `www`, over http and https. Each has a robots.txt of its own."""

from collections.abc import Container
from dataclasses import dataclass
from enum import StrEnum
from typing import Any
from urllib.parse import urlsplit

from watcher.diff.context import SiteContext
from watcher.fetch.resolver import is_address
from watcher.model.comparison import Finding
from watcher.model.fetched import Fetched, Outcome
from watcher.model.policy import Policy
from watcher.origins import origin_of

_PATH = "/robots.txt"


class VariantAnswer(StrEnum):
    OWN_FILE = "own_file"  # the only kind that is watched
    REDIRECT = "redirect"  # to a file that is watched
    NO_FILE = "no_file"
    FAILED = "failed"


@dataclass(frozen=True, slots=True)
class Variant:
    origin: str
    answer: VariantAnswer
    detail: str  # where a redirect leads, or why there is no file
    compared_with: str | None = None
    findings: tuple[Finding, ...] = ()  # as if the rules of `compared_with` had turned into its own

    def to_dict(self) -> dict[str, Any]:
        return {
            "site": self.origin,
            "answer": self.answer.value,
            "detail": self.detail or None,
            "compared_with": self.compared_with,
            "findings": [finding.to_dict() for finding in self.findings],
        }


def variants_of(origin: str) -> list[str]:
    """The other origins, https first. A port speaks one scheme, and an address has no `www`."""
    parts = urlsplit(origin)
    host, hosts = parts.hostname or "", [parts.netloc]
    if "." in host.removeprefix("www.") and not is_address(host) and len(host) < 250:
        hosts.append(parts.netloc[4:] if host.startswith("www.") else f"www.{parts.netloc}")
    schemes = [parts.scheme] if parts.port else ["https", "http"]
    return [other for scheme in schemes for each in hosts if (other := f"{scheme}://{each}") != origin]


def judge_variants(answers: dict[str, Fetched], watched: Container[str], policy: Policy) -> list[Variant]:
    """`answers` are by origin, with the site itself first."""
    site, *others = answers
    own = [each for each in others if answers[each].outcome == Outcome.OK and not answers[each].redirects]
    # A variant that leads to where nothing watched leads is watched too, or its rules would go unseen.
    covered = {answers[each].url for each in (site, *own)} | {site + _PATH}
    reference = next((each for each in (site, *own) if not answers[each].outcome.failed), None)
    variants = []
    for origin in others:
        fetched = answers[origin]
        target = origin_of(fetched.url) or ""
        seen = fetched.url in covered or (target in watched and fetched.url == target + _PATH)
        if fetched.outcome.failed:
            variants.append(Variant(origin, VariantAnswer.FAILED, fetched.detail))
        elif fetched.redirects and seen and fetched.url != origin + _PATH:
            variants.append(Variant(origin, VariantAnswer.REDIRECT, fetched.url))
        else:
            answer = VariantAnswer.OWN_FILE if fetched.outcome == Outcome.OK else VariantAnswer.NO_FILE
            if answer == VariantAnswer.OWN_FILE:
                covered.add(fetched.url)
            other = reference if reference != origin else None
            findings = _differences(answers[other], fetched, policy) if other else ()
            variants.append(Variant(origin, answer, fetched.detail, other, findings))
    return variants


def _differences(reference: Fetched, variant: Fetched, policy: Policy) -> tuple[Finding, ...]:
    from watcher.diff.compare import compare  # most commands about sites do without

    findings = compare(reference.body, variant.body, SiteContext(policy=policy), with_edits=False).findings
    # Each naming its own scheme and host in its sitemap's address is no disagreement.
    return tuple(finding for finding in findings if finding.kind != "sitemap_changed")
