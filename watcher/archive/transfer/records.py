"""Sites, approvals, versions and spans as JSON objects, and back. docs/reference/formats.md defines them."""

import base64
import json
from dataclasses import replace
from datetime import UTC, datetime
from enum import StrEnum
from functools import lru_cache
from typing import Any, TypeVar

from watcher.archive.transfer.captures import MOST_GRACE, Capture
from watcher.archive.transfer.files import BadRecord
from watcher.errors import InputError
from watcher.model.comparison import Severity
from watcher.model.fetched import MAX_BODY_BYTES, Outcome
from watcher.model.history import OWN_SOURCE, Accepted, Approval, GoodVersions, Span, Version
from watcher.model.notes import UNKNOWN_CLIENT, Author
from watcher.model.options import Kind, Option, ParseContext, parse_note
from watcher.model.problems import ProblemKey
from watcher.model.sites import EVERYTHING, OPTIONS, Site, State
from watcher.origins import parse_site
from watcher.store.bodies import digest
from watcher.text import shorten, visible
from watcher.watchlist.sites import crawler_name

T = TypeVar("T")
E = TypeVar("E", bound=StrEnum)

_MOST_COUNT = 2_000_000_000  # below the databases' limit, so that counting on from it is safe
_MOST_TEXT = 32_768
_origin = lru_cache(maxsize=1)(parse_site)  # a site has many records in a row
_MOST_ITEMS = 500
_MOST_PROBLEMS = 100_000  # each key URL has one for each critical crawler
_MOST_VERSION = 999_999_999
_REQUIRED: Any = object()


def timestamp(moment: datetime) -> str:
    return moment.astimezone(UTC).isoformat().replace("+00:00", "Z")


def compact(record: dict[str, Any]) -> str:
    """One line of ASCII, which no change of encoding can harm."""
    return json.dumps(record, separators=(",", ":"))


def of_site(site: Site, good: GoodVersions | None) -> dict[str, Any]:
    accepted = good.accepted if good else ()
    return {
        "type": "site",
        "site": site.origin,
        "state": site.state.value,
        **{each.attribute: getattr(site, each.attribute) for each in OPTIONS.values()},
        "deep": bool(site.deep),
        "deep_chosen": site.deep is not None,
        "notify_owners": dict(site.notify_owners),
        "typed": site.trusted_address,
        "needs_baseline": site.needs_baseline,
        "last_checked_at": site.last_checked_at and timestamp(site.last_checked_at),
        "first_good_version": good and good.first,
        "last_good_version": good and good.last,
        "approved_problems": [str(each.key) for each in accepted],
        "approval_ends": {str(each.key): timestamp(each.until) for each in accepted if each.until},
        "approval_limits": {str(each.key): each.limit for each in accepted if each.limit},
        "approved_losses": [str(each.key) for each in accepted if each.is_loss],
    }


def of_approval(origin: str, approval: Approval) -> dict[str, Any]:
    return {
        "type": "approval",
        "site": origin,
        "version": approval.version,
        "approved_at": timestamp(approval.at),
        "note": approval.note,
        "author": approval.author._asdict(),
        "lasts_seconds": approval.lasts_seconds,
        "until": approval.until and timestamp(approval.until),
        "partial": approval.partial,
        **({} if approval.body is None else of_body(approval.body)),
    }


def of_version(origin: str, version: Version) -> dict[str, Any]:
    """All but the body."""
    return {
        "type": "version",
        "site": origin,
        "version": version.number,
        "first_seen": timestamp(version.first_seen),
        "outcome": version.outcome.value,
        "http_status": version.http_status,
        "url": version.url,
        "redirects": version.redirects,
        "headers": version.headers,
        "truncated": version.truncated,
        "severity": version.severity.value,
        "routine": version.routine,
        "ignored_text": version.ignored_text,
        "summary": version.summary,
        "source": version.source,
        "sha256": digest(version.body).hex() if version.outcome == Outcome.OK else None,
    }


def of_body(body: bytes) -> dict[str, str]:
    """As text where that is exact, and does not swell beyond what base64 may take."""
    try:
        text = body.decode()
        if len(json.dumps(text)) <= MAX_BODY_BYTES * 4 // 3:
            return {"body": text}
    except UnicodeDecodeError:
        pass
    return {"body_base64": base64.b64encode(body).decode()}


def of_span(origin: str, span: Span) -> dict[str, Any]:
    return {
        "type": "span",
        "site": origin,
        "version": span.version,
        "first_seen": timestamp(span.first_seen),
        "last_seen": timestamp(span.last_seen),
        "outcome": str(span.outcome),
        "http_status": span.http_status,
        "checks": span.checks,
        "grace_seconds": span.grace_seconds,
        "detail": span.detail,
        "source": span.source,
    }


class Record:
    """A JSON object from a stranger. Each field is checked as it is read."""

    def __init__(self, text: str) -> None:
        try:
            self._fields = json.loads(text)
        except (ValueError, RecursionError):
            raise BadRecord("is not valid JSON; it may be cut off") from None
        if not isinstance(self._fields, dict):
            raise BadRecord("is not a JSON object")

    def get(self, name: str, kind: type[T], default: Any = _REQUIRED) -> T:
        value = self._fields.get(name)
        if isinstance(value, float) and value.is_integer():  # as some tools write whole numbers
            value = int(value)
        if value is None and default is _REQUIRED:
            raise BadRecord(f"has no `{name}`")
        if value is not None and type(value) is not kind:
            raise _invalid(name)
        found: T = default if value is None else value
        return found

    def number(self, name: str, least: int, most: int, default: Any = _REQUIRED) -> int:
        value = self.get(name, int, default)
        if value is not None and not least <= value <= most:
            raise _invalid(name)
        return value

    def text(self, name: str, default: Any = _REQUIRED) -> str:
        value = self.get(name, str, default)
        return value and _text(name, value)

    def texts(self, name: str, most: int = _MOST_ITEMS) -> tuple[str, ...]:
        return tuple(_text(name, value) for value in self._items(name, most))

    def pairs(self, name: str) -> tuple[tuple[str, str], ...]:
        pairs = self._items(name)
        if any(not isinstance(pair, list) or len(pair) != 2 for pair in pairs):
            raise _invalid(name)
        return tuple((_text(name, key), _text(name, value)) for key, value in pairs)

    def choice(self, name: str, kind: type[E], default: Any = _REQUIRED) -> E:
        try:
            return kind(self.get(name, str, default))
        except ValueError:
            raise _invalid(name) from None

    def moment(self, name: str) -> datetime:
        if moment := parse_moment(self.get(name, str)):
            return moment
        raise _invalid(name)

    def any_moment(self, name: str) -> datetime | None:
        return self.moment(name) if self.get(name, str, None) else None

    def origin(self) -> str:
        try:
            return _origin(self.get("site", str))
        except InputError:
            raise _invalid("site") from None

    def _items(self, name: str, most: int = _MOST_ITEMS) -> list[Any]:
        if len(items := self.get(name, list, [])) > most:
            raise BadRecord(f"has more than the limit of {most:,} values in `{name}`")
        return items


def parse_moment(text: str) -> datetime | None:
    try:
        moment = datetime.fromisoformat(text.strip())
        return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    except (ValueError, OverflowError):
        return None


def to_site(record: Record) -> Site:
    context = ParseContext(record.origin(), crawler_name)
    try:
        options = {each.attribute: _to_option(record, each, context) for each in OPTIONS.values()}
    except InputError as error:
        raise BadRecord(f"is not valid ({error})") from None
    owners = record.get("notify_owners", dict, {})
    return Site(
        0,
        context.origin,
        record.choice("state", State, State.REMOVED),
        **options,
        notify_owners=tuple((name, _tags("notify_owners", tags)) for name, tags in owners.items()),
        trusted_address=record.get("typed", bool, False),
        needs_baseline=record.get("needs_baseline", bool, True),
        last_checked_at=record.any_moment("last_checked_at"),
    ).with_owners(EVERYTHING)


def to_good_versions(record: Record) -> GoodVersions | None:
    first, last = (
        record.number(f"{each}_good_version", 1, _MOST_VERSION, None) for each in ("first", "last")
    )
    if not (first and last):
        return None
    ends, losses = record.get("approval_ends", dict, {}), set(record.texts("approved_losses", _MOST_PROBLEMS))
    limits = {key: each for key, each in record.get("approval_limits", dict, {}).items() if type(each) is int}
    accepted = tuple(
        Accepted(
            ProblemKey(*key.split(":", 2)), parse_moment(str(ends.get(key))), key in losses, limits.get(key)
        )
        for key in record.texts("approved_problems", _MOST_PROBLEMS)
    )
    # A version that closes the site is never one to go back to.
    closed = any(each.key == ("site_blocked", "*", "") and not each.until for each in accepted)
    return GoodVersions(first, first if closed else last, accepted)


def to_approval(record: Record, site: Site) -> Approval:
    version, body = record.number("version", 1, _MOST_VERSION, None), to_body(record)
    if len(body) > MAX_BODY_BYTES:
        raise _invalid("body")
    at = record.moment("approved_at")
    try:
        note = parse_note(record.text("note", None))
    except InputError:
        raise _invalid("note") from None
    return Approval(
        at,
        note,
        version,
        None if version else body,
        _author(record, site),
        record.number("lasts_seconds", 1, _MOST_COUNT, None),
        record.any_moment("until"),
        record.get("partial", bool, False),
    )


def _author(record: Record, site: Site) -> Author:
    """An export without authors does not say which of several clients wrote a note."""
    if (given := record.get("author", dict, None)) is None:
        return UNKNOWN_CLIENT if site.tags[1:] else Author(None, site.tags or None)
    name, tags = given.get("name"), given.get("tags")
    return Author(
        None if name is None else _text("author", name), None if tags is None else _tags("author", tags)
    )


def _tags(name: str, values: Any) -> tuple[str, ...]:
    if not isinstance(values, list) or len(values) > _MOST_ITEMS:
        raise _invalid(name)
    return tuple(_text(name, each) for each in values)


def to_body(record: Record) -> bytes:
    try:
        if encoded := record.get("body_base64", str, None):
            return base64.b64decode(encoded, validate=True)
        return record.get("body", str, "").encode()
    except ValueError:
        raise _invalid("body") from None


class Assembler:
    """Pairs each span with the version that was read last."""

    def __init__(self) -> None:
        self._origin: str | None = None
        self._version: Version | None = None
        self._previous: Version | None = None  # the one that it was rated against
        self._awaits_span = False

    def version(self, record: Record, body: bytes) -> None:
        self.finish()
        origin, outcome = record.origin(), record.choice("outcome", Outcome)
        if outcome not in (Outcome.OK, Outcome.MISSING):
            raise _invalid("outcome")
        if len(body) > MAX_BODY_BYTES:
            raise BadRecord(f"has a body beyond the limit of {MAX_BODY_BYTES >> 20} MiB")
        if outcome == Outcome.OK and digest(body).hex() != record.text("sha256").lower():
            raise BadRecord("has a body that does not match its SHA-256")
        is_rated = origin == self._origin and record.get("severity", str, None) is not None
        self._previous = self._version if is_rated else None
        self._origin, self._awaits_span = origin, True
        self._version = Version(
            record.number("version", 1, _MOST_VERSION),
            record.moment("first_seen"),
            outcome,
            body if outcome == Outcome.OK else b"",
            record.number("http_status", 0, 999, None),
            record.text("url", None),
            record.texts("redirects"),
            record.pairs("headers"),
            record.get("truncated", bool, False),
            Severity.INFO
            if record.get("routine", bool, False)
            else record.choice("severity", Severity, Severity.NONE),
            record.text("summary", None),
            _source(record),
            record.get("ignored_text", bool, False),
        )

    def span(self, record: Record) -> Capture:
        origin, outcome = record.origin(), record.choice("outcome", Outcome)
        span = Span(
            record.moment("first_seen"),
            record.moment("last_seen"),
            outcome,
            record.number("checks", 1, _MOST_COUNT),
            record.number("grace_seconds", 0, MOST_GRACE),
            http_status=record.number("http_status", 0, 999, None),
        )
        if span.last_seen < span.first_seen:
            raise BadRecord("ends before it begins")
        if outcome.failed:
            return Capture(origin, replace(span, detail=record.text("detail", None)), None)
        version, number = self._version, record.get("version", int)
        if not version or (origin, number, outcome) != (self._origin, version.number, version.outcome):
            raise BadRecord(f"is a span of version {number}, which is not the version before it")
        self._awaits_span = False
        return Capture(origin, replace(span, source=_source(record)), version, self._previous)

    def finish(self) -> None:
        if self._awaits_span:
            raise BadRecord("follows a version that has no span")


def _source(record: Record) -> str:
    return shorten(record.text("source", "") or OWN_SOURCE, 100)


def _text(name: str, value: Any) -> str:
    if not isinstance(value, str) or len(value) > _MOST_TEXT:
        raise _invalid(name)
    return visible(value)


def _invalid(name: str) -> BadRecord:
    return BadRecord(f"has no valid `{name}`")


def _to_option(record: Record, option: Option, context: ParseContext) -> Any:
    if option.kind.is_list:
        return option.parse(record.texts(option.attribute), context)
    if option.kind is Kind.DURATION:
        return record.number(option.attribute, 1, _MOST_COUNT, None)
    if option.kind is Kind.CHOICE:
        return record.choice(option.attribute, option.typed_as, option.default)
    if option.kind is Kind.SWITCH:  # a bare `false` is only the default of the release that wrote it
        on = record.get(option.attribute, bool, False)
        return on if on or record.get(f"{option.attribute}_chosen", bool, False) else None
    return record.get(option.attribute, bool, option.default)
