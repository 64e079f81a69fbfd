"""The schema. A change here needs a revision in migrations/; a test compares the two."""

from typing import Any

from sqlalchemy import (
    Boolean,
    Column,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    SmallInteger,
    Table,
    Text,
    UniqueConstraint,
    false,
    text,
)

from watcher.model.options import Kind, Option
from watcher.model.sites import OPTIONS
from watcher.store.columns import Document, Id, Moment, Rank, Signature

REVISION = "0014"

# A query must spell these as their indexes do.
UNKNOWN = (
    "(needs_baseline OR doubted_since IS NOT NULL OR (reach IS NULL AND judged_by IS NULL)) "
    "AND condition IS NULL AND state = 'watching'"
)
STOPPED = "state = 'removed' AND (last_checked_at IS NOT NULL OR span_id IS NULL)"
FOLLOWS_DEFAULT = "every_seconds IS NULL AND lease_owner IS NULL AND lane < 1"

metadata = MetaData(
    naming_convention={
        "pk": "pk_%(table_name)s",
        "fk": "fk_%(table_name)s_%(column_0_name)s",
        "uq": "uq_%(table_name)s_%(column_0_N_name)s",
        "ix": "ix_%(table_name)s_%(column_0_N_name)s",
    }
)


def _belongs_to(table: str) -> ForeignKey:
    return ForeignKey(f"{table}.id", ondelete="CASCADE")


def _partial(name: str, *columns: str, where: str) -> Index:
    """It is so on PostgreSQL too. To say that here would load that dialect for every command."""
    return Index(name, *columns, sqlite_where=text(where))


def _option_column(option: Option) -> Column[Any]:
    if option.kind is Kind.FLAG:
        # A flag that came after the first schema needs a value for the rows that were there.
        return Column(
            option.attribute, Boolean, nullable=False, default=option.default, server_default=false()
        )
    if option.kind is Kind.SWITCH:
        return Column(option.attribute, Boolean)
    if option.kind is Kind.CHOICE:
        # A choice that came after the first schema needs a value for the rows that were there.
        return Column(
            option.attribute,
            Text,
            nullable=False,
            server_default=None if option.name == "expect" else option.default,
        )
    return Column(option.attribute, Document if option.kind.is_list else Integer)


sites = Table(
    "sites",
    metadata,
    Column("id", Id, primary_key=True),
    Column("origin", Text, nullable=False, unique=True),
    # What the user said.
    Column("state", Text, nullable=False),
    *(_option_column(each) for each in OPTIONS.values() if each.name != "tags"),
    Column("notify_owners", Document),  # by recipient, the tags for which it was named
    Column("typed", Boolean, key="trusted_address", nullable=False, default=False),
    # The schedule. A lease moves next_check_at to its end; NULL is never due.
    Column("lane", SmallInteger, nullable=False, default=0),
    Column("next_check_at", Moment),
    Column("lease_owner", Text),
    Column("revision", Id, nullable=False, default=0),  # a check commits only on the revision it leased
    # What the last check left.
    Column("last_checked_at", Moment),
    Column("last_well_at", Moment),
    Column("fetched_in_full_at", Moment),
    Column("etag", Text),
    Column("last_modified", Text),
    Column("validated_url", Text),
    Column("address", Text),
    Column("version_id", Id),
    Column("span_id", Id),
    Column("needs_baseline", Boolean, nullable=False, default=True),
    Column("judged_by", Text),  # the policy under which the present version was judged
    Column("good", Document),  # NULL until it is first judged
    Column("judge_again_at", Moment),  # when an approval ends
    Column("fix", Document),  # for the problems that the file had when it was last judged
    Column("reach", Document),
    Column("waits_from", Integer),  # while its judgement waits for a page check, the version judged last
    Column("memory", Document),
    Column("doubted_since", Moment),  # it cannot be reached, and our own network may be why
    # The worst open condition, copied here so that lists need no join.
    Column("condition", Text),
    Column("severity", Rank, nullable=False, server_default="0"),
    Index(None, "lane", "next_check_at"),
    Index(None, "state", "origin"),
    _partial("ix_sites_default_pace", "next_check_at", where=FOLLOWS_DEFAULT),
    _partial("ix_sites_doubted", "doubted_since", where="doubted_since IS NOT NULL"),
    _partial("ix_sites_judge_again", "judge_again_at", where="judge_again_at IS NOT NULL"),
    _partial("ix_sites_notifying", "state", where="notify IS NOT NULL"),
    _partial("ix_sites_stopped", "state", "origin", where=STOPPED),
    _partial("ix_sites_unknown", "state", where=UNKNOWN),
    _partial("ix_sites_problems", "severity", "origin", where="condition IS NOT NULL"),
    sqlite_autoincrement=True,
)

site_tags = Table(
    "site_tags",
    metadata,
    Column("site_id", Id, _belongs_to("sites"), primary_key=True),
    Column("tag", Text, primary_key=True),
    Index(None, "tag", "site_id"),
    sqlite_with_rowid=False,
)

deep_checks = Table(
    "deep_checks",
    metadata,
    Column("site_id", Id, _belongs_to("sites"), primary_key=True),
    Column("part", Text, primary_key=True),
    Column("next_at", Moment, nullable=False),  # the end of the lease while there is one
    Column("lease_owner", Text),
    Column("memory", Document),
    Column("kept", LargeBinary),  # paths, compressed; last, so that scans need not read past it
    Index(None, "part", "next_at"),
    _partial("ix_deep_checks_leased", "lease_owner", where="lease_owner IS NOT NULL"),
)

bodies = Table(
    "bodies",
    metadata,
    Column("id", Id, primary_key=True),
    Column("sha256", LargeBinary, nullable=False, unique=True),
    Column("size", Integer, nullable=False),
    Column("deflated", LargeBinary, nullable=False),  # zlib; with a base, Zstandard with that as its prefix
    Column("base_id", Id),
    Column("depth", SmallInteger),  # at least the number of bases below it; NULL until it is converted
    Column("damaged", Boolean),  # it was found so. Mending its base mends it too, so this is only a lead
    _partial("ix_bodies_damaged", "id", where="damaged"),
)

versions = Table(
    "versions",
    metadata,
    Column("id", Id, primary_key=True),
    Column("site_id", Id, _belongs_to("sites"), nullable=False),
    Column("number", Integer, nullable=False),
    Column("first_seen", Moment, nullable=False),
    Column("outcome", Text, nullable=False),
    Column("body_id", Id, ForeignKey("bodies.id"), index=True),
    Column("http_status", SmallInteger),
    Column("url", Text),
    Column("redirects", Document),
    Column("headers", Document),
    Column("truncated", Boolean, nullable=False),
    Column("severity", Rank, nullable=False),
    Column("summary", Text),
    Column("source", Text, nullable=False),
    Column("ignored_text", Boolean, nullable=False, server_default=false()),
    # Only for a repeat.
    Column("base_id", Id),
    Column("sha256", LargeBinary),
    Column("difference", LargeBinary),
    UniqueConstraint("site_id", "number"),
    Index(None, "site_id", "first_seen"),
    _partial("ix_versions_changes", "first_seen", where="summary IS NOT NULL"),
)

spans = Table(
    "spans",
    metadata,
    Column("id", Id, primary_key=True),
    Column("site_id", Id, _belongs_to("sites"), nullable=False),
    Column("version_id", Id, _belongs_to("versions"), index=True),  # NULL for an outage
    Column("outcome", Text, nullable=False),
    Column("http_status", SmallInteger),
    Column("detail", Text),  # an outage's cause
    Column("source", Text),  # who saw the version, if that was not us
    Column("first_seen", Moment, nullable=False),
    Column("last_seen", Moment, nullable=False),
    Column("checks", Integer, nullable=False),
    Column("grace_seconds", Id, nullable=False),
    Index(None, "site_id", "first_seen"),
)

approvals = Table(
    "approvals",
    metadata,
    Column("id", Id, primary_key=True),
    Column("site_id", Id, _belongs_to("sites"), nullable=False, index=True),
    Column("at", Moment, nullable=False),
    Column("note", Text),
    Column("version", Integer),  # its number; NULL while the approved file is awaited
    Column("body", LargeBinary),  # of that file
    Column("author", Signature),
    Column("lasts_seconds", Id),
    Column("until", Moment),
    Column("partial", Boolean, nullable=False, server_default=false()),
)

alerts = Table(
    "alerts",
    metadata,
    Column("id", Id, primary_key=True),
    Column("site_id", Id, _belongs_to("sites"), index=True),  # NULL when it is about the monitor
    Column("severity", Rank, nullable=False),
    Column("title", Text, nullable=False),
    Column("since", Moment, nullable=False),
    Column("open", Boolean, nullable=False, server_default=false()),
    Column("version", Integer),  # that raised it
    Column("ended_at", Moment),
    Column("ending", Text),
    Column("replaced_by", Id),
    Column("acknowledged_at", Moment),
    Column("note", Text),  # given with the acknowledgement
    Column("note_author", Signature),
    Column("remind_at", Moment),
    _partial("ix_alerts_open", "site_id", where="open"),
    _partial("ix_alerts_reminders", "remind_at", where="remind_at IS NOT NULL"),
    sqlite_autoincrement=True,
)

# Many problems share one finding, which is written once.
findings = Table(
    "findings",
    metadata,
    Column("id", Id, primary_key=True),
    Column("alert_id", Id, _belongs_to("alerts"), nullable=False, index=True),
    Column("data", Document, nullable=False),
)

problems = Table(
    "problems",
    metadata,
    Column("id", Id, primary_key=True),
    Column("alert_id", Id, _belongs_to("alerts"), nullable=False, index=True),
    Column("kind", Text, nullable=False),
    Column("about", Document, nullable=False),  # the crawler and the subject
    Column("finding_id", Id, nullable=False),  # as it was last seen
    Column("since", Moment, nullable=False),
    Column("version", Integer),
    Column("from_start", Boolean, nullable=False),
    Column("ended_at", Moment),
    Column("ending", Text),
    Column("ended_by", Integer),
)

events = Table(
    "events",
    metadata,
    Column("id", Id, primary_key=True),
    Column("uuid", Text, nullable=False),
    Column("alert_id", Id, _belongs_to("alerts"), nullable=False, index=True),
    Column("type", Text, nullable=False),
    Column("at", Moment, nullable=False),
    Column("routing", Text, nullable=False, index=True),
    Column("data", Document, nullable=False),
)

deliveries = Table(
    "deliveries",
    metadata,
    Column("id", Id, primary_key=True),
    Column("event_id", Id, _belongs_to("events"), index=True),  # NULL for a summary
    Column("channel", Text, nullable=False),
    Column("site_id", Id),
    Column("event_at", Moment, nullable=False),
    Column("severity", Rank, nullable=False),
    Column("only_sites", Document),  # of an event about many sites, those that this channel may see
    Column("digest", Boolean, nullable=False),
    Column("state", Text, nullable=False),
    Column("queued_at", Moment, nullable=False),
    Column("next_attempt_at", Moment, nullable=False),
    Column("message_id", Text),
    Column("attempts", Integer, nullable=False, default=0),
    Column("accepted", Document),
    Column("error", Text),
    Column("sent_at", Moment),
    Column("held", Boolean, nullable=False, server_default=false()),  # by quiet hours, since its last attempt
    Column("summary", Document),  # until it is sent
    Column("folded_into", Id),  # the delivery that covers this one
    _partial("ix_deliveries_folded", "folded_into", where="folded_into IS NOT NULL"),
    Index(None, "state", "next_attempt_at"),
    Index(None, "state", "channel", "site_id"),
    sqlite_autoincrement=True,
)

channels = Table(
    "channels",
    metadata,
    Column("name", Text, primary_key=True),
    Column("lease_owner", Text),  # one process at a time serves a channel, which keeps its order
    Column("hold_until", Moment),  # as its receiver asked
    Column("last_sent_at", Moment),
    Column("failing_since", Moment),
    Column("failed_at", Moment),
    Column("error", Text),
    Column("down", Boolean, nullable=False, server_default=false()),  # it refused, or failed a test
    Column("summaries", Document),  # the latest periods that it has been given a summary of
)

mutes = Table(
    "mutes",
    metadata,
    Column("id", Id, primary_key=True),
    Column("site_id", Id, _belongs_to("sites"), index=True),
    Column("tag", Text),
    Column("until", Moment, nullable=False),
    Column("since", Moment),
)

users = Table(
    "users",
    metadata,
    Column("id", Id, primary_key=True),
    Column("name", Text, nullable=False, unique=True),
    Column("role", Text, nullable=False),
    Column("tags", Document),
    Column("email", Text, unique=True),
    Column("timezone", Text),
    Column("token_hash", LargeBinary, unique=True),  # NULL once they are removed
    Column("added_at", Moment, nullable=False),
    Column("last_sign_in_at", Moment),
)

sign_ins = Table(
    "sign_ins",
    metadata,
    Column("secret_hash", LargeBinary, primary_key=True),
    Column("user_id", Id, _belongs_to("users")),  # NULL for the [web] token
    Column("expires_at", Moment, nullable=False),
)

sign_in_links = Table(
    "sign_in_links",
    metadata,
    Column("secret_hash", LargeBinary, primary_key=True),
    Column("user_id", Id, _belongs_to("users"), nullable=False),
    Column("page", Text, nullable=False),
    Column("expires_at", Moment, nullable=False),
    Column("used", Boolean, nullable=False),
)

activity = Table(
    "activity",
    metadata,
    Column("id", Id, primary_key=True),
    Column("at", Moment, nullable=False),
    Column("action", Text, nullable=False),
    Column("by", Text, nullable=False),  # a name, which outlives its user
    Column("by_tags", Document),
    Column("site_id", Id, _belongs_to("sites"), index=True),
    Column("tag", Text, index=True),
    Column("alert_id", Id),
    Column("version", Integer),
    Column("until", Moment),
    Column("note", Text),
    Column("changes", Document),
)

monitor_policy = Table(
    "monitor_policy",
    metadata,
    Column("id", Integer, primary_key=True, autoincrement=False),
    Column("document", Document, nullable=False),
    Column("path", Text, nullable=False),
    Column("host", Text, nullable=False),
    Column("role", SmallInteger, nullable=False),
    Column("used_at", Moment, nullable=False),
)

processes = Table(
    "processes",
    metadata,
    Column("id", Text, primary_key=True),
    Column("daemon", Boolean, nullable=False),
    Column("host", Text, nullable=False),
    Column("pid", Integer, nullable=False),
    Column("started_at", Moment, nullable=False),
    Column("seen_at", Moment, nullable=False),
)

moments = Table(
    "moments",
    metadata,
    Column("name", Text, primary_key=True),
    Column("at", Moment, nullable=False),
)

counters = Table(
    "counters",
    metadata,
    Column("name", Text, primary_key=True),
    Column("count", Id, nullable=False),
)
