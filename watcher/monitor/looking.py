"""One look at one claimed site: fetch its file and, where that is needed, work out what it means."""

import json
import logging
import zlib
from collections.abc import Awaitable, Callable
from datetime import datetime, timedelta
from functools import lru_cache
from typing import NamedTuple

from watcher.deep.kept import unpack_assets
from watcher.diff.versions import moved
from watcher.fetch.fetcher import Fetcher
from watcher.lifecycle import flapping
from watcher.lifecycle.decide import Sighting
from watcher.lifecycle.deep import Part
from watcher.lifecycle.memory import Memory
from watcher.lifecycle.pacing import FULL_FETCH_EVERY
from watcher.model.checks import Claim
from watcher.model.fetched import Fetched, Outcome, Validators
from watcher.model.history import Version
from watcher.model.policy import CRITICAL_CRAWLERS, Policy
from watcher.model.report import Expect
from watcher.monitor.desk import Desk
from watcher.monitor.examiner import Examiner
from watcher.monitor.examining import Case, unexamined
from watcher.monitor.trouble import Trouble
from watcher.settings.values import Settings
from watcher.store import bodies, deep, events, history
from watcher.store.bodies import DamagedBodyError

log = logging.getLogger("watcher")

_TICK = timedelta(microseconds=1)


class Look(NamedTuple):
    claim: Claim
    fetched: Fetched
    began: datetime
    at: datetime
    version: Version | None = None  # to be archived
    sighting: Sighting | None = None  # None when the file was not examined
    judged_by: str | None = None

    @property
    def routine(self) -> bool:
        """The same file again, on a site at rest: there is nothing to decide."""
        claim = self.claim
        return not (self.sighting or claim.memory or claim.condition or self.fetched.outcome.failed)


async def look(claim: Claim, desk: Desk, fetcher: Fetcher, examiner: Examiner, trouble: Trouble) -> Look:
    return await examined(await fetch(claim, desk, fetcher.robots), desk, examiner, trouble)


async def fetch(claim: Claim, desk: Desk, robots: Callable[..., Awaitable[Fetched]]) -> Look:
    began = desk.clock()
    fetched = await robots(claim.origin, typed=claim.typed, validators=_validators(claim, began))
    at = desk.clock()
    if claim.span_last_seen and at <= claim.span_last_seen:
        at = claim.span_last_seen + _TICK  # history keeps its order when a clock is set back
    return Look(claim, fetched, began, at)


async def examined(seen: Look, desk: Desk, examiner: Examiner, trouble: Trouble) -> Look:
    claim, fetched = seen.claim, seen.fetched
    if fetched.outcome.failed:
        return seen

    policy, judged_by = _policy(claim, desk.settings)
    changed, stale = _differs(claim, fetched), judged_by != claim.judged_by
    if not (changed or stale or claim.needs_baseline or (claim.memory and "flapping" in claim.memory)):
        return seen
    new = _version(fetched, seen.at) if changed else None
    try:
        case = await trouble.persist("reading the archive", lambda: _case(claim, new, policy, desk))
        version, sighting = await examiner.examine(case)
    except DamagedBodyError as error:
        log.error("%s: %s", claim.origin, error)
        version, sighting = unexamined(new)
    return seen._replace(version=version, sighting=sighting, judged_by=judged_by)


def _validators(claim: Claim, now: datetime) -> Validators | None:
    full_at = claim.fetched_in_full_at
    at_rest = claim.version and not (claim.condition or claim.memory or claim.needs_baseline)
    if at_rest and claim.validated_url and full_at and timedelta() <= now - full_at < FULL_FETCH_EVERY:
        return Validators(claim.etag, claim.last_modified, claim.validated_url)
    return None


def _differs(claim: Claim, fetched: Fetched) -> bool:
    if fetched.outcome == Outcome.NOT_MODIFIED:
        return False
    if fetched.outcome != claim.version_outcome:
        return True
    return fetched.outcome == Outcome.OK and (
        bodies.digest(fetched.body) != claim.sha256 or moved(claim.version_url, fetched.url)
    )


def _version(fetched: Fetched, at: datetime) -> Version:
    return Version(
        0,
        at,
        fetched.outcome,
        fetched.body,
        fetched.http_status,
        fetched.url,
        fetched.redirects,
        fetched.headers,
        fetched.truncated,
    )


async def _case(claim: Claim, fetched: Version | None, policy: Policy, desk: Desk) -> Case:
    memory = Memory.from_dict(claim.memory)
    earlier = flapping.earlier_meanings(memory)
    recent = {*earlier, *(switch.new for switch in memory.switches)}
    well = None
    if fetched and claim.condition == "site_blocked":
        well = await desk.read(lambda connection: events.version_before_block(connection, claim.id))
    known: dict[int, Version] = {}
    if (present := claim.version) is not None:
        numbers = {present, well or present, *recent}
        known = await desk.read(lambda connection: history.numbered(connection, claim.id, numbers))
    kept = await desk.read(lambda connection: deep.kept(connection, claim.id)) if claim.deep else {}
    return Case(
        claim.origin,
        tuple(claim.key_urls or ()),
        Expect(claim.expect),
        policy,
        known.get(claim.version or 0),
        fetched,
        claim.needs_baseline,
        {number: known[number] for number in recent if number in known},
        [number for number in earlier if number in known],
        unpack_assets(kept.get(Part.PAGES)),
        kept.get(Part.SITEMAPS, b""),
        known.get(well or 0),
    )


def _policy(claim: Claim, settings: Settings) -> tuple[Policy, str]:
    """A shell without the settings file goes by the critical crawlers of the last judgement."""
    if settings.path is None and claim.judged_by:
        named = claim.judged_by.partition(" ")[2]
        return Policy(tuple(json.loads(named))) if named else settings.policy, claim.judged_by
    return settings.policy, _fingerprint(settings.policy)


@lru_cache(maxsize=4)
def _fingerprint(policy: Policy) -> str:
    own = policy.critical_crawlers != CRITICAL_CRAWLERS
    return f"{zlib.crc32(repr(policy).encode()):x}" + (
        f" {json.dumps(policy.critical_crawlers)}" if own else ""
    )
