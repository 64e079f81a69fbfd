"""A site, the table of its options, and the scope in which a caller sees sites."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from datetime import datetime
from enum import StrEnum
from typing import Any, Self

from watcher.errors import InputError
from watcher.model import options
from watcher.model.comparison import Expect, Severity
from watcher.model.options import Kind, Option, ParseContext, option
from watcher.model.pages import Reach
from watcher.model.policy import Stance


class State(StrEnum):
    WATCHING = "watching"
    PAUSED = "paused"
    REMOVED = "removed"  # only its history is kept


@dataclass(frozen=True, slots=True)
class Site:
    """Each `option` is one row that drives the command, the form, the API, CSV, the export and the column."""

    id: int
    origin: str
    state: State = State.WATCHING

    every_seconds: int | None = option(
        "every",
        Kind.DURATION,
        None,
        "--every",
        "How often to check: 90s, 15m, 6h, 1d or default.",
        metavar="DURATION",
        parse=lambda text, _: options.parse_every(text),
        label="Check every",
        headings="interval frequency checkevery checkinterval",
        fills=True,
    )
    tags: tuple[str, ...] = option(
        "tags",
        Kind.WORDS,
        (),
        "--tag",
        "Tags, for filters and for routing alerts.",
        metavar="TAG",
        parse=lambda values, _: options.parse_tags(values),
        label="Tags",
        example="client-a, shop",
        headings="label",
        fills=True,
    )
    key_urls: tuple[str, ...] = option(
        "key_urls",
        Kind.PATHS,
        (),
        "--key-url",
        "Pages, or patterns such as /blog/*, that must stay crawlable. Blocking one is critical.",
        metavar="URL",
        parse=lambda values, context: options.parse_key_urls(values, context.origin),
        label="Key URLs",
        example="/pricing",
        headings="keypage keypath",
    )
    expect: Expect = option(
        "expect",
        Kind.CHOICE,
        Expect.OPEN,
        "--expect",
        "What the site should be: open (the default), closed for a staging site, or any for someone else's.",
        metavar="open|closed|any",
        parse=lambda text, _: options.parse_expect(text),
        label="The site should be",
        choices=(
            ("open", "Open to search engines"),
            ("closed", "Closed, like a staging site"),
            ("any", "Either: it is someone else's"),
        ),
        headings="expected expectation",
        fills=True,
    )
    # `email` is no heading for it: a client's address must not get alerts unasked.
    notify: tuple[str, ...] = option(
        "notify",
        Kind.WORDS,
        (),
        "--notify",
        "Channels or email addresses that also get this site's alerts.",
        metavar="CHANNEL|EMAIL",
        parse=lambda values, _: options.parse_notify(values),
        label="Also notify",
        example="seo-team, owner@client.example",
    )
    deep: bool | None = option(
        "deep",
        Kind.SWITCH,
        None,
        "--deep/--no-deep",
        "Whether its pages and sitemaps are checked. Unless you choose, the settings decide.",
        parse=lambda value, _: None if value == "default" else value,
        label="Check pages and sitemaps",
        choices=(("", "As the settings say"), ("true", "Always"), ("false", "Never")),
        headings="deepcheck pagecheck",
    )
    probe_as: tuple[str, ...] = option(
        "probe_as",
        Kind.WORDS,
        (),
        "--probe-as",
        "Crawlers to also ask as. This turns the page checks on.",
        metavar="CRAWLER",
        parse=options.parse_probe_as,
        label="Also ask as",
        example="Googlebot",
    )
    strict: bool = option(
        "strict",
        Kind.FLAG,
        False,
        "--strict/--no-strict",
        "Treat no change as routine: every change of meaning stays open until it is approved.",
        label="Strict: every change of meaning needs approval",
    )
    routine: tuple[str, ...] = option(
        "routine",
        Kind.PATHS,
        (),
        "--routine",
        "Paths, such as /events/*, for which changes to the rules are routine.",
        metavar="PATTERN",
        parse=lambda values, context: options.parse_routine(values, context.origin),
        label="Routine paths",
        example="/events/*",
        headings="routinepath routinepattern",
    )

    ai: Stance = option(
        "ai",
        Kind.CHOICE,
        Stance.DEFAULT,
        "--ai",
        "Your stance on AI crawlers: allow, no-training or block. none has no stance, and default "
        "follows the settings.",
        metavar="STANCE",
        parse=lambda text, _: options.parse_stance(text),
        label="Stance on AI",
        choices=(
            ("default", "As the settings say"),
            ("allow", "Allow all AI crawlers"),
            ("no-training", "Block AI training, and stay in AI search"),
            ("block", "Block all AI crawlers"),
            ("none", "No stance"),
        ),
        headings="stance aistance",
        fills=True,
    )
    rules: tuple[str, ...] = option(
        "rules",
        Kind.LINES,
        (),
        "--rules",
        "Gate rules that the live file must meet. A broken one is critical.",
        metavar="FILE",
        parse=options.parse_rules,
        label="Rules",
        example="allow search /blog/*",
    )
    # Each recipient with the site's tags when it was named, as far as the user who named it saw them.
    notify_owners: tuple[tuple[str, tuple[str, ...]], ...] = ()
    trusted_address: bool = False  # the operator gave this very address, so the guard lets it pass
    condition: str | None = None  # the kind of the worst open condition
    severity: Severity = Severity.NONE  # and its severity
    needs_baseline: bool = True
    waits_from: int | None = None  # while its judgement waits for a page check, the version judged last
    reach: Reach | None = None  # as of its last judgement
    judged_by: str | None = None  # the policy of that judgement, while it holds
    doubted_since: datetime | None = None  # it cannot be reached, and our own network may be why
    last_checked_at: datetime | None = None
    next_check_at: datetime | None = None

    @property
    def never_watched(self) -> bool:
        """So whatever history it has was imported."""
        return self.state == State.REMOVED and not self.last_checked_at

    def owners_of(self, recipient: str) -> tuple[str, ...]:
        """The tags for which it was named."""
        return next((tags for name, tags in self.notify_owners if name == recipient), self.tags)

    def with_owners(self, scope: "Scope") -> Self:
        """A recipient without an owner gets the tags that this scope sees. The others keep theirs."""
        if not (self.notify or self.notify_owners):
            return self
        known, own = dict(self.notify_owners), tuple(filter(scope.has_tag, self.tags))
        owners = ((name, known.get(name, own)) for name in self.notify)
        return replace(self, notify_owners=tuple((name, tags) for name, tags in owners if tags))

    @property
    def status(self) -> str:
        if self.state != State.WATCHING:
            return self.state.value
        # One that has moved here has a baseline, but no verdict yet.
        is_judged = not self.needs_baseline and (self.reach or self.judged_by)
        return self.condition or ("ok" if is_judged else "pending")


def has_page_checks(deep: bool | None, expect: str, by_default: bool) -> bool:
    """Someone else's site gets them only if they were chosen for it."""
    return by_default and expect != Expect.ANY if deep is None else deep


OPTIONS: dict[str, Option] = {row.name: row for each in fields(Site) if (row := each.metadata.get("option"))}


@dataclass(frozen=True, slots=True)
class SiteOptions:
    """A request to watch a site. An option that is not given keeps its value, or has its default if new."""

    origin: str
    given: Mapping[str, Any] = field(default_factory=dict)  # checked values, by the option's name
    owners: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # of new recipients, from an export

    @classmethod
    def parse(cls, typed: Mapping[str, Any], context: ParseContext) -> Self:
        """From what a user typed, where None is not given."""
        given = {
            name: OPTIONS[name].parse(value, context) for name, value in typed.items() if value is not None
        }
        if given.get("probe_as"):
            if given.get("deep") is False:
                raise InputError("probing as a crawler is part of the page checks", hint="probe_without_deep")
            given["deep"] = True
        return cls(context.origin, given)


@dataclass(frozen=True, slots=True)
class Scope:
    """The sites that a caller may see: those with any of these tags, or without tags, all."""

    tags: tuple[str, ...] | None = None
    recipients: frozenset[str] = frozenset()  # the caller's own address and channels

    @property
    def is_everything(self) -> bool:
        return self.tags is None

    def has_tag(self, tag: str) -> bool:
        return self.tags is None or tag in self.tags

    def has_site(self, site: Site) -> bool:
        return self.tags is None or any(tag in self.tags for tag in site.tags)

    def narrowed(self, site: Site) -> Site:
        """Without the tags and recipients that do not exist for this caller."""
        if self.tags is None:
            return site
        notify = tuple(name for name in site.notify if self.has_recipient(name, site))
        return replace(
            site,
            tags=tuple(filter(self.has_tag, site.tags)),
            notify=notify,
            notify_owners=tuple(each for each in site.notify_owners if all(map(self.has_tag, each[1]))),
        )

    def shares(self, site: Site) -> bool:
        """Whether the site also has a tag outside this scope."""
        return self.tags is not None and not all(map(self.has_tag, site.tags))

    def has_recipient(self, name: str, site: Site) -> bool:
        """Whether the caller may know that this channel or address hears of that site."""
        if self.tags is None or name in self.recipients:
            return True
        return name in site.notify and all(map(self.has_tag, site.owners_of(name)))


EVERYTHING = Scope()
