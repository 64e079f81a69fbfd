"""What sites served, and what each change meant."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta, tzinfo
from itertools import groupby, pairwise

from sqlalchemy import Connection

from watcher.app.base import WHOLE, Items, Part, Window
from watcher.app.files import BlockedTime, UrlVerdict, choose_crawlers, report_crawlers, try_urls
from watcher.archive.blame import Blame, blame
from watcher.archive.periods import Incident, SitePeriods
from watcher.archive.refs import parse_period, parse_ref
from watcher.archive.search import Match, Query, search
from watcher.archive.site_periods import ALWAYS, approvals_of, periods_of
from watcher.archive.timeline import holds_at, with_approvals, with_gaps
from watcher.archive.transitions import AccessHistory, access_histories
from watcher.diff.context import context_of
from watcher.diff.versions import compare_versions
from watcher.errors import InputError, NotFoundError
from watcher.judge.checked_pages import CheckedPages
from watcher.judge.pages import Part as DeepPart
from watcher.judge.pages import dead_sitemaps
from watcher.judge.paths import Paths
from watcher.lint.linter import lint
from watcher.lint.remark import Remark
from watcher.model.activity import Activity
from watcher.model.comparison import Comparison, Expect, Severity, all_routine
from watcher.model.fetched import Outcome
from watcher.model.history import Approval, ChangeSummary, Span, Version, VersionMark
from watcher.model.progress import Progress, no_progress
from watcher.model.sites import Site, State
from watcher.origins import parse_site, short_name
from watcher.robots.access import resolve
from watcher.robots.crawlers import catalogue
from watcher.robots.parser import parse
from watcher.robots.pasted import parse_url
from watcher.robots.rules import Rule
from watcher.store import activity, alerts, deep, history, overview, past, sites
from watcher.text import listing, plural
from watcher.times import readable

MAX_URL_LENGTH = 8000
MAX_CRAWLERS = 100
MAX_VERSIONS_TESTED = 1000

_MOST_BETWEEN = 5
_YEARS = range(1994, 2100)  # as a REF, each is a version number
_DEEP_APPLIES = timedelta(days=30)


@dataclass(frozen=True, slots=True)
class Timeline:
    site: Site
    spans: tuple[Span, ...]  # oldest first, without the gaps
    versions: int  # how many the site has
    awaited: Approval | None  # of a file that is yet to be released

    def with_gaps(self, now: datetime | None = None) -> list[Span]:
        """With `now`, a silence that still lasts is a gap too."""
        return list(with_gaps(self.spans, now))


@dataclass(frozen=True, slots=True)
class ArchivedVersion:
    site: Site
    version: Version
    caveat: str | None  # why the version for a moment may not be what the site served then


@dataclass(frozen=True, slots=True)
class Change:
    site: Site
    old: Version | None  # None when `new` is the first
    new: Version
    comparison: Comparison
    caveats: tuple[str, ...]
    following: int | None  # the number of the version after `new`
    between: tuple[Incident, ...] = ()  # that began after `old`, and were over by `new`
    repair: bool = False
    approvals: tuple[Approval, ...] = ()  # of `new`


@dataclass(frozen=True, slots=True)
class Place:
    """A version between its neighbours in time."""

    before: VersionMark | None
    own: VersionMark
    after: VersionMark | None


class History(Part):
    def timeline(self, name: str, last: int | None = None) -> Timeline:
        now = self._app.clock()
        with self._database.reading() as connection:
            site = self._app.one_site(connection, name)
            spans = history.spans_of(connection, site.id, last=last)
            given = approvals_of(connection, site, self._app.scope)
            count = history.extent(connection, site.id)[0]
        awaited = next((each for each in given if (each.awaited_until or now) > now), None)
        return Timeline(site, tuple(with_approvals(spans, given)), count, awaited)

    def activity(self, name: str, window: Window = WHOLE) -> Items[Activity]:
        """Who did what to the site, newest first."""
        with self._database.reading() as connection:
            id_ = self._app.one_site(connection, name).id
            done = tuple(activity.of_site(connection, self._app.scope, sites.by_id(connection, [id_])[id_]))
        return Items(done[window.offset_in(len(done)) :][: window.limit], len(done))

    def periods(self, name: str, since: datetime | None = None) -> SitePeriods:
        """The site's history, or at least that `since` then, as periods of one state and as incidents."""
        with self._database.reading() as connection:
            app, site = self._app, self._app.one_site(connection, name)
            policy, now = app.settings.policy, app.clock()
            crawlers = tuple(report_crawlers(policy))
            return periods_of(connection, [site], policy, now, app.scope, since or ALWAYS, crawlers)[site.id]

    def ends(self, names: Sequence[str]) -> dict[str, datetime]:
        """By origin, the last capture of each of these sites that was imported and never watched."""
        with self._database.reading() as connection:
            named = self._app.resolve(connection, names, removed=True).named
            found = past.history_ends(connection, named)
        return {site.origin: found[site.id] for site in named if site.id in found}

    def access(self, name: str, agents: Sequence[str] = ()) -> AccessHistory:
        """What each crawler could crawl under each version. Without `agents`, for all that are known."""
        crawlers = report_crawlers(self._app.settings.policy, agents)
        if agents and len(crawlers) > MAX_CRAWLERS:
            raise InputError(f"at most {MAX_CRAWLERS} crawlers are followed at once; name fewer")
        with self._database.reading() as connection:
            return access_histories(connection, [self._app.one_site(connection, name)], crawlers)[0]

    def deciding_rules(
        self, name: str, numbers: Sequence[int], agents: Sequence[str]
    ) -> dict[tuple[int, str], Rule | None]:
        """By version and crawler, the rule that gives it its access."""
        crawlers = report_crawlers(self._app.settings.policy, agents)
        with self._database.reading() as connection:
            found = history.numbered(connection, self._app.one_site(connection, name).id, numbers)
        files = ((number, parse(version.body)) for number, version in found.items())
        return {
            (number, each.name): resolve(robots, each).access_rule
            for number, robots in files
            for each in crawlers
        }

    def place(self, name: str, number: int) -> Place:
        with self._database.reading() as connection:
            site = self._app.one_site(connection, name)
            marks = past.version_marks(connection, [site.id]).get(site.id, [])
        for before, own, after in zip([None, *marks], marks, [*marks[1:], None], strict=False):
            if own.number == number:
                return Place(before, own, after)
        raise NotFoundError(f"{short_name(site.origin)} has no version {number}", hint="version", name=name)

    def version(self, name: str, ref: str = "latest") -> ArchivedVersion:
        """For a moment, the last version known by then."""
        with self._database.reading() as connection:
            site = self._app.one_site(connection, name)
            return find_version(connection, site, ref, self._app.clock(), self._app.zone)

    def change(self, name: str, old_ref: str | None = None, new_ref: str = "latest") -> Change:
        """Without `old_ref`, from the version just before the new one.

        A moment before the history begins stands for the first version, with a caveat.
        """
        now, zone = self._app.clock(), self._app.zone
        with self._database.reading() as connection:
            site = self._app.one_site(connection, name)
            after = find_version(connection, site, new_ref, now, zone)
            before = find_version(connection, site, old_ref, now, zone, or_first=True) if old_ref else None
            new = after.version
            old = before.version if before else history.before(connection, site.id, new)
            following = overview.number_after(connection, site.id, new.number, new.first_seen)
            given = approvals_of(connection, site, self._app.scope)
            previous = history.before(connection, site.id, new) if before else old
        caveats = dict.fromkeys(each.caveat for each in (before, after) if each and each.caveat)
        comparison = self._compare(site, old, new) if old else Comparison()
        if old and previous and old.number == previous.number and new.routine:
            # The monitor knew more then, such as that it brought a good version back.
            findings = all_routine(comparison.findings, "it left no new problem")
            comparison = replace(comparison, findings=findings)
        approvals = tuple(each for each in given if each.version == new.number)
        change = Change(site, old, new, comparison, tuple(caveats), following, approvals=approvals)
        if not old or (previous and old.number == previous.number and new.severity == Severity.NONE):
            return change
        past = self.periods(name, min(old.first_seen, new.first_seen))
        between = tuple(
            each
            for each in past.incidents
            if each.version
            and old.first_seen < each.start < new.first_seen
            and each.end
            and each.end <= new.first_seen
        )
        told = (
            f"In between, from version {each.version} on: {each.title}." for each in between[:_MOST_BETWEEN]
        )
        is_repair = new.number in past.repairs and bool(comparison.findings)
        return replace(change, caveats=(*caveats, *told), between=between, repair=is_repair)

    def compare(
        self,
        name: str,
        old: Version,
        new: Version,
        key_urls: Sequence[str] = (),
        expect: Expect | None = None,
        *,
        strict: bool | None = None,
        routine: Sequence[str] = (),
    ) -> tuple[Site, Comparison]:
        """Any two files, as a change on this site. Also gives the site with the options that were applied."""
        with self._database.reading() as connection:
            try:
                site = self._app.one_site(connection, name)
            except NotFoundError:
                site = Site(0, parse_site(name))
        site = replace(
            site,
            key_urls=(*site.key_urls, *key_urls),
            expect=expect or site.expect,
            strict=site.strict if strict is None else strict,
            routine=(*site.routine, *routine),
        )
        return site, self._compare(site, old, new)

    def latest_versions(self, tags: Sequence[str]) -> Iterator[tuple[Site, Version | None]]:
        """Of each site with one of the tags, in order of name."""
        with self._database.reading() as connection:
            for site in self._app.chosen(connection, (), tags):
                yield site, history.latest(connection, site.id)

    def lint(self, name: str, ref: str = "latest") -> tuple[ArchivedVersion, tuple[Remark, ...]]:
        found = self.version(name, ref)
        if found.version.outcome != Outcome.OK:
            return found, ()
        return found, tuple(
            lint(found.version.body, policy=self._app.settings.policy, site=found.site.origin)
        )

    def try_url(
        self, name: str, url: str, agents: Sequence[str] = (), ref: str = "latest"
    ) -> tuple[ArchivedVersion, tuple[UrlVerdict, ...]]:
        """The verdicts are those at the end of a date, and each says when it was otherwise within it."""
        if not url.strip() or len(url.strip()) > MAX_URL_LENGTH:
            raise InputError(f"give a URL of up to {MAX_URL_LENGTH:,} characters, such as /pricing")
        agents = [name for name in agents if name.strip()]  # a form sends its empty fields too
        crawlers, now = choose_crawlers(catalogue(self._app.settings.policy), agents), self._app.clock()
        if max(len(agents), len(crawlers)) > MAX_CRAWLERS:
            raise InputError(f"at most {MAX_CRAWLERS} crawlers are tested at once; name fewer")
        found = self.version(name, ref)
        site, urls = found.site, [parse_url(url, found.site.origin)]

        def judged(version: Version) -> tuple[UrlVerdict, ...]:
            return try_urls(parse(version.body), urls, crawlers, site.origin)

        zone = self._app.zone
        asked = parse_ref(ref, now, zone)
        if isinstance(asked, int):
            return found, judged(found.version)
        start, end = parse_period(ref, now, zone) if asked else (now, now)
        caveats = ["That time lies in the future, so this is the latest file." if start > now else None]
        start, end = min(start, now), min(end, now)
        with self._database.reading() as connection:
            caveats.append(
                _caveat(connection, site, end, zone) or _outage_caveat(connection, site, start, end, zone)
            )
            served = [(each, judged(version)) for each, version in _served(connection, found, start, end)]
        verdicts = tuple(
            replace(last, blocked_times=_blocked_times([(each, by[index]) for each, by in served]))
            for index, last in enumerate(served[0][1])
        )
        let_in = {each.crawler.name for _, by in served for each in by if each.verdict.allowed}
        changing = [each.crawler.name for each in verdicts if each.blocked_times]
        for names, how in (
            ([each for each in changing if each in let_in], "for part of it"),
            ([each for each in changing if each not in let_in], "by one rule after another"),
        ):
            if names:
                caveats.append(f"The file changed within that time, and kept {listing(names)} out {how}.")
        if len(served) == MAX_VERSIONS_TESTED:
            caveats.append(f"Only the last {MAX_VERSIONS_TESTED:,} versions of that time are tested.")
        return replace(found, caveat=" ".join(filter(None, caveats)) or None), verdicts

    def blame(self, name: str, ref: str = "latest") -> tuple[ArchivedVersion, Blame]:
        found = self.version(name, ref)
        return found, blame(self._database, found.site, found.version)

    def search(
        self,
        text: str,
        names: Sequence[str] = (),
        tags: Sequence[str] = (),
        *,
        exact: bool = False,
        agents: Sequence[str] = (),
        by_name: bool = False,
        progress: Progress = no_progress,
    ) -> tuple[tuple[Match, ...], int]:
        """The matches, and how many sites were searched: those named or tagged, else all."""
        if by_name and not agents:
            raise InputError("rules by name are asked for, but no crawler is named", hint="agent")
        crawlers = report_crawlers(self._app.settings.policy, agents) if agents else ()
        query = Query(text, exact=exact, crawlers=crawlers, by_name=by_name)
        with self._database.reading() as connection:
            if names or tags:
                chosen = self._app.chosen(connection, names, tags, removed=True)
            else:
                chosen = list(sites.listed(connection, self._app.resolve(connection, removed=True)))
        return tuple(search(self._database, chosen, query, progress)), len(chosen)

    def changes(
        self,
        site: str | None = None,
        tags: Sequence[str] = (),
        window: Window = WHOLE,
        *,
        since: str | None = None,
    ) -> Items[ChangeSummary]:
        """The versions that changed something for a crawler, newest first."""
        start = None if since is None else parse_period(since, self._app.clock(), self._app.zone)[0]
        with self._database.reading() as connection:
            which = self._app.resolve(connection, [site] if site else [], tags, removed=True)
            total = overview.count_changes(connection, which, start)
            found = overview.changes(
                connection, which, start, limit=window.limit, offset=window.offset_in(total)
            )
        return Items(tuple(found), total, which.tags)

    def _compare(self, site: Site, old: Version, new: Version) -> Comparison:
        with self._database.reading() as connection:
            # Today's sitemap and scripts say nothing about a change of long ago.
            recent = self._app.clock() - new.first_seen <= _DEEP_APPLIES
            kept = deep.kept(connection, site.id) if recent else {}
            dead = dead_sitemaps(alerts.conditions_of(connection, [site.id])[site.id] if recent else ())
        context = replace(context_of(site, self._app.settings.policy), dead_sitemaps=dead)
        checked, paths = (
            CheckedPages.unpack(kept.get(DeepPart.PAGES)),
            Paths.unpack(kept.get(DeepPart.SITEMAPS)),
        )
        return compare_versions(old, new, checked.known_to(context, paths))


def find_version(
    connection: Connection, site: Site, text: str, now: datetime, zone: tzinfo, *, or_first: bool = False
) -> ArchivedVersion:
    ref = parse_ref(text, now, zone)
    if isinstance(ref, int):
        found = history.numbered(connection, site.id, [ref]).get(ref)
    else:
        found = history.latest(connection, site.id, ref)
    if found:
        return ArchivedVersion(
            site, found, _caveat(connection, site, min(ref, now), zone) if isinstance(ref, datetime) else None
        )
    name = short_name(site.origin)
    count, earliest = history.extent(connection, site.id)
    if earliest is None:
        raise NotFoundError(
            f"no version of {name} is stored yet",
            hint="add" if site.state == State.REMOVED else "check",
            name=name,
        )
    if isinstance(ref, datetime):
        asked, begins = readable(ref, zone), readable(earliest, zone)
        if or_first and (first := history.latest(connection, site.id, earliest)):
            why = f"The history of {name} begins only at {begins}, after {asked}."
            return ArchivedVersion(site, first, f"{why} This starts at its first version.")
        raise NotFoundError(f"what {name} served at {asked} is unknown; its history begins at {begins}")
    cause = f"{name} has no version {ref}, only {plural(count, 'version')}"
    if ref in _YEARS:
        raise NotFoundError(f"{cause}; for the end of that year, write {ref}-12")
    raise NotFoundError(cause, hint="version", name=name)


def _served(
    connection: Connection, last: ArchivedVersion, start: datetime, end: datetime
) -> Iterator[tuple[Span, Version]]:
    """Newest first, each version with the part of that time in which its rules stood."""
    version: Version | None = last.version
    for _ in range(MAX_VERSIONS_TESTED):
        if version is None:
            return
        yield Span(max(start, version.first_seen), end, version.outcome, version=version.number), version
        end = version.first_seen
        version = history.before(connection, last.site.id, version) if end > start else None


def _blocked_times(newest_first: Sequence[tuple[Span, UrlVerdict]]) -> tuple[BlockedTime, ...]:
    """Nothing, unless the verdict or the rule behind it changed."""

    def blocking_rule(served: tuple[Span, UrlVerdict]) -> str | None:
        verdict = served[1].verdict
        return None if verdict.allowed or not verdict.rule else verdict.rule.pattern

    runs = [list(run) for _, run in groupby(reversed(newest_first), blocking_rule)]
    return tuple(
        BlockedTime(first.first_seen, run[-1][0].last_seen, first.version or 0, found.verdict.rule)
        for run in runs
        for first, found in run[:1]
        if len(runs) > 1 and not found.verdict.allowed
    )


def _outage_caveat(
    connection: Connection, site: Site, start: datetime, end: datetime, zone: tzinfo
) -> str | None:
    spans = history.spans_of(connection, site.id, until=end, last=MAX_VERSIONS_TESTED) if start < end else []
    for span, after in pairwise(spans):
        if span.version is None and after.first_seen > start:
            began, ended = readable(span.first_seen, zone), readable(after.first_seen, zone)
            return (
                f"From {began} to {ended} the fetch was failing "
                f"({span.detail or span.outcome}), so crawlers may not have got this file."
            )
    return None


def _caveat(connection: Connection, site: Site, moment: datetime, zone: tzinfo) -> str | None:
    name, last = short_name(site.origin), history.spans_of(connection, site.id, until=moment, last=1)
    at = readable(moment, zone)
    if last and not holds_at(last[0], moment):
        since = readable(last[0].last_seen, zone)
        why = f"What {name} served at {at} is unknown: nobody had looked since {since}."
    elif last and last[0].version is None:
        why = f"At {at} the fetch of {name} was failing ({last[0].detail or last[0].outcome})."
    else:
        return None
    return f"{why} This is the last version known by then."
