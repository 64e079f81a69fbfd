"""One check of one site, up to what is stored: the fetch, and the analysis if it needs one."""

import logging
from collections.abc import Awaitable, Callable, Iterator
from datetime import datetime, timedelta
from functools import partial
from typing import NamedTuple

from sqlalchemy import Connection

from watcher.alerts import pacing
from watcher.diff.versions import moved
from watcher.judge.analysis import Analysis
from watcher.judge.live import AnalysisInput
from watcher.model.checks import LeasedSite
from watcher.model.comparison import Expect
from watcher.model.fetched import Fetched, Outcome, Validators, too_many_redirects
from watcher.model.history import Version
from watcher.model.kinds import FETCH_KINDS
from watcher.model.sites import State
from watcher.monitor.analysis_pool import AnalysisPool
from watcher.monitor.review import Occasion, analysis_inputs, policy_for
from watcher.monitor.runtime import Runtime
from watcher.monitor.together import Together
from watcher.store import bodies, damage

log = logging.getLogger("watcher")

_TICK = timedelta(microseconds=1)
_READ_BYTES = 1024 * 1024  # for several sites at once


class Check(NamedTuple):
    site: LeasedSite
    fetched: Fetched
    began: datetime
    at: datetime
    analysis: Analysis | None = None  # None when there was nothing to analyse
    judged_by: str | None = None
    size: int = 0  # of the body, once that has been let go

    @property
    def stamp(self) -> datetime:
        """Its time in the history, which keeps its order when a clock is set back."""
        last = self.site.span_last_seen
        return last + _TICK if last and self.at <= last else self.at

    @property
    def version(self) -> Version | None:
        """The new one, if any."""
        version = self.analysis.version if self.analysis else None
        return version if version and version.number != self.site.version else None

    @property
    def unchanged(self) -> bool:
        """The same file again, with no recent failure or switch: there is nothing to decide."""
        site = self.site
        failing = self.fetched.outcome.failed or site.condition in FETCH_KINDS
        return not (self.analysis or site.memory or failing)


class Checker:
    def __init__(self, runtime: Runtime, pool: AnalysisPool) -> None:
        self._runtime, self._pool = runtime, pool
        self._read = Together(self._read_some)

    async def check(self, site: LeasedSite, fetch: Callable[..., Awaitable[Fetched]]) -> Check:
        began = self._runtime.clock()
        ask = partial(fetch, site.origin, trusted_address=site.trusted_address)
        fetched = await ask(validators=_validators(site, began))
        if fetched.may_be_cut and _differs(site, fetched):  # the change may be a broken connection
            again = await ask()
            if len(again.body) > len(fetched.body):
                fetched = again
        check = await self._analysed(Check(site, fetched, began, self._runtime.clock()))
        # Many checks wait for one commit, and a new version has the body itself.
        return (
            check._replace(fetched=fetched._replace(body=b""), size=len(fetched.body))
            if fetched.body
            else check
        )

    async def _analysed(self, check: Check) -> Check:
        site, fetched, runtime = check.site, check.fetched, self._runtime
        _, judged_by = policy_for(site, runtime.settings)
        failed, stale = fetched.outcome.failed, judged_by != site.judged_by
        # The last rules stand through an outage, so an edit or the end of an approval bears on them at once.
        # On a site that should be closed, a login may have taken their place since.
        rules_stand = site.version and not site.is_new and site.expect != Expect.CLOSED
        if failed and not (stale and rules_stand):
            return check
        changed = not failed and _differs(site, fetched)
        if not (changed or stale or site.is_new or (site.memory and "flapping" in site.memory)):
            return check
        # It waits for its pages once. Whatever comes meanwhile is told at once.
        may_wait = not (failed or site.waits_from) and site.state == State.WATCHING
        new = Version.of(fetched, 0, check.stamp) if changed else None
        load = partial(self._load, Occasion(site, check.at, new, may_wait), fetched)
        analysis = await self._pool.load_and_analyse(
            lambda: runtime.errors.persist("reading the archive", load)
        )
        if not (analysis.verdict or analysis.version or analysis.waits):
            judged_by = ""  # it could not be judged, so the next check fetches it in full
        return check._replace(analysis=analysis, judged_by=judged_by)

    async def _load(self, occasion: Occasion, fetched: Fetched) -> AnalysisInput:
        site, given = occasion.site, await self._read(occasion)
        if not given.damaged:
            return given
        body = fetched.body if fetched.outcome == Outcome.OK else None
        await self._runtime.write(
            lambda connection: damage.mend_or_mark(connection, site.id, given.damaged, body)
        )
        given = await self._read(occasion)
        for number in given.damaged:
            log.error("%s: version %d is damaged; run `watcher archive verify`", site.origin, number)
        return given

    async def _read_some(self, occasions: list[Occasion]) -> list[AnalysisInput]:
        # A site whose lease ran out may be checked twice at once.
        first = occasions if len({each.site.id for each in occasions}) == len(occasions) else occasions[:1]

        def read(connection: Connection) -> Iterator[AnalysisInput]:
            room = _READ_BYTES
            for each in analysis_inputs(connection, self._runtime.settings, first):
                yield each
                if (room := room - each.size) < 0:
                    return

        return await self._runtime.read(lambda connection: list(read(connection)))


def _validators(site: LeasedSite, now: datetime) -> Validators | None:
    full_at = site.fetched_in_full_at
    at_rest = site.version and site.judged_by and not (site.condition or site.memory or site.is_new)
    if at_rest and site.validated_url and full_at and timedelta() <= now - full_at < pacing.FULL_FETCH_EVERY:
        return Validators(site.etag, site.last_modified, site.validated_url)
    return None


def _differs(site: LeasedSite, fetched: Fetched) -> bool:
    if fetched.outcome == Outcome.NOT_MODIFIED:
        return False
    if fetched.outcome != site.version_outcome or fetched.ignored_text != site.version_ignored_text:
        return True
    return fetched.outcome == Outcome.OK and (
        bodies.digest(fetched.body) != site.sha256
        or moved(site.version_url, fetched.url)
        or too_many_redirects(fetched.redirects) != too_many_redirects(site.version_redirects)
    )
