"""The first schema."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

ID = sa.BigInteger().with_variant(sa.Integer, "sqlite")


def upgrade() -> None:
    op.create_table(
        "bodies",
        sa.Column("id", ID, nullable=False),
        sa.Column("sha256", sa.LargeBinary(), nullable=False),
        sa.Column("size", sa.Integer(), nullable=False),
        sa.Column("deflated", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_bodies"),
        sa.UniqueConstraint("sha256", name="uq_bodies_sha256"),
    )
    op.create_table(
        "channels",
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("lease_owner", sa.Text(), nullable=True),
        sa.Column("hold_until", sa.BigInteger(), nullable=True),
        sa.Column("last_sent_at", sa.BigInteger(), nullable=True),
        sa.Column("failing_since", sa.BigInteger(), nullable=True),
        sa.Column("failed_at", sa.BigInteger(), nullable=True),
        sa.Column("error", sa.Text(), nullable=True),
        sa.PrimaryKeyConstraint("name", name="pk_channels"),
    )
    op.create_table(
        "counters",
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("count", ID, nullable=False),
        sa.PrimaryKeyConstraint("name", name="pk_counters"),
    )
    op.create_table(
        "moments",
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("at", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("name", name="pk_moments"),
    )
    op.create_table(
        "processes",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("daemon", sa.Boolean(), nullable=False),
        sa.Column("host", sa.Text(), nullable=False),
        sa.Column("pid", sa.Integer(), nullable=False),
        sa.Column("started_at", sa.BigInteger(), nullable=False),
        sa.Column("seen_at", sa.BigInteger(), nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_processes"),
    )
    op.create_table(
        "sites",
        sa.Column("id", ID, nullable=False),
        sa.Column("origin", sa.Text(), nullable=False),
        sa.Column("state", sa.Text(), nullable=False),
        sa.Column("every_seconds", sa.Integer(), nullable=True),
        sa.Column("expect", sa.Text(), nullable=False),
        sa.Column("key_urls", sa.Text(), nullable=True),
        sa.Column("notify", sa.Text(), nullable=True),
        sa.Column("deep", sa.Boolean(), nullable=False),
        sa.Column("probe_as", sa.Text(), nullable=True),
        sa.Column("typed", sa.Boolean(), nullable=False),
        sa.Column("lane", sa.SmallInteger(), nullable=False),
        sa.Column("next_check_at", sa.BigInteger(), nullable=True),
        sa.Column("lease_owner", sa.Text(), nullable=True),
        sa.Column("revision", ID, nullable=False),
        sa.Column("last_checked_at", sa.BigInteger(), nullable=True),
        sa.Column("last_well_at", sa.BigInteger(), nullable=True),
        sa.Column("fetched_in_full_at", sa.BigInteger(), nullable=True),
        sa.Column("etag", sa.Text(), nullable=True),
        sa.Column("last_modified", sa.Text(), nullable=True),
        sa.Column("validated_url", sa.Text(), nullable=True),
        sa.Column("address", sa.Text(), nullable=True),
        sa.Column("version_id", ID, nullable=True),
        sa.Column("span_id", ID, nullable=True),
        sa.Column("needs_baseline", sa.Boolean(), nullable=False),
        sa.Column("judged_by", sa.Text(), nullable=True),
        sa.Column("memory", sa.Text(), nullable=True),
        sa.Column("doubted_since", sa.BigInteger(), nullable=True),
        sa.Column("condition", sa.Text(), nullable=True),
        sa.Column("severity", sa.SmallInteger(), server_default="0", nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_sites"),
        sa.UniqueConstraint("origin", name="uq_sites_origin"),
        sqlite_autoincrement=True,
    )
    op.create_index(
        "ix_sites_deep", "sites", ["id"], sqlite_where=sa.text("deep"), postgresql_where=sa.text("deep")
    )
    op.create_index(
        "ix_sites_default_pace",
        "sites",
        ["next_check_at"],
        sqlite_where=sa.text("every_seconds IS NULL AND lease_owner IS NULL AND lane < 1"),
        postgresql_where=sa.text("every_seconds IS NULL AND lease_owner IS NULL AND lane < 1"),
    )
    op.create_index(
        "ix_sites_doubted",
        "sites",
        ["doubted_since"],
        sqlite_where=sa.text("doubted_since IS NOT NULL"),
        postgresql_where=sa.text("doubted_since IS NOT NULL"),
    )
    op.create_index("ix_sites_lane_next_check_at", "sites", ["lane", "next_check_at"])
    op.create_index(
        "ix_sites_problems",
        "sites",
        ["severity", "origin"],
        sqlite_where=sa.text("condition IS NOT NULL"),
        postgresql_where=sa.text("condition IS NOT NULL"),
    )
    op.create_index("ix_sites_state_origin", "sites", ["state", "origin"])
    op.create_table(
        "alerts",
        sa.Column("id", ID, nullable=False),
        sa.Column("site_id", ID, nullable=True),
        sa.Column("severity", sa.SmallInteger(), nullable=False),
        sa.Column("title", sa.Text(), nullable=False),
        sa.Column("since", sa.BigInteger(), nullable=False),
        sa.Column("problems", sa.Text(), nullable=True),
        sa.Column("acknowledged_at", sa.BigInteger(), nullable=True),
        sa.Column("remind_at", sa.BigInteger(), nullable=True),
        sa.ForeignKeyConstraint(["site_id"], ["sites.id"], name="fk_alerts_site_id", ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id", name="pk_alerts"),
        sqlite_autoincrement=True,
    )
    op.create_index(
        "ix_alerts_open",
        "alerts",
        ["site_id"],
        sqlite_where=sa.text("problems IS NOT NULL"),
        postgresql_where=sa.text("problems IS NOT NULL"),
    )
    op.create_index(
        "ix_alerts_reminders",
        "alerts",
        ["remind_at"],
        sqlite_where=sa.text("remind_at IS NOT NULL"),
        postgresql_where=sa.text("remind_at IS NOT NULL"),
    )
    op.create_index("ix_alerts_site_id", "alerts", ["site_id"])
    op.create_table(
        "deep_checks",
        sa.Column("site_id", ID, nullable=False),
        sa.Column("part", sa.Text(), nullable=False),
        sa.Column("next_at", sa.BigInteger(), nullable=False),
        sa.Column("lease_owner", sa.Text(), nullable=True),
        sa.Column("listed_by", ID, nullable=True),
        sa.Column("expect", sa.Text(), nullable=False),
        sa.Column("probe_as", sa.Text(), nullable=True),
        sa.Column("key_urls", sa.Text(), nullable=True),
        sa.Column("memory", sa.Text(), nullable=True),
        sa.Column("kept", sa.LargeBinary(), nullable=True),
        sa.ForeignKeyConstraint(["site_id"], ["sites.id"], name="fk_deep_checks_site_id", ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("site_id", "part", name="pk_deep_checks"),
    )
    op.create_index("ix_deep_checks_part_next_at", "deep_checks", ["part", "next_at"])
    op.create_table(
        "mutes",
        sa.Column("id", ID, nullable=False),
        sa.Column("site_id", ID, nullable=True),
        sa.Column("tag", sa.Text(), nullable=True),
        sa.Column("until", sa.BigInteger(), nullable=False),
        sa.ForeignKeyConstraint(["site_id"], ["sites.id"], name="fk_mutes_site_id", ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id", name="pk_mutes"),
    )
    op.create_index("ix_mutes_site_id", "mutes", ["site_id"])
    op.create_table(
        "site_tags",
        sa.Column("site_id", ID, nullable=False),
        sa.Column("tag", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["site_id"], ["sites.id"], name="fk_site_tags_site_id", ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("site_id", "tag", name="pk_site_tags"),
        sqlite_with_rowid=False,
    )
    op.create_index("ix_site_tags_tag_site_id", "site_tags", ["tag", "site_id"])
    op.create_table(
        "versions",
        sa.Column("id", ID, nullable=False),
        sa.Column("site_id", ID, nullable=False),
        sa.Column("number", sa.Integer(), nullable=False),
        sa.Column("first_seen", sa.BigInteger(), nullable=False),
        sa.Column("outcome", sa.Text(), nullable=False),
        sa.Column("body_id", ID, nullable=True),
        sa.Column("http_status", sa.SmallInteger(), nullable=True),
        sa.Column("url", sa.Text(), nullable=True),
        sa.Column("redirects", sa.Text(), nullable=True),
        sa.Column("headers", sa.Text(), nullable=True),
        sa.Column("truncated", sa.Boolean(), nullable=False),
        sa.Column("severity", sa.SmallInteger(), nullable=False),
        sa.Column("summary", sa.Text(), nullable=True),
        sa.Column("source", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["body_id"], ["bodies.id"], name="fk_versions_body_id"),
        sa.ForeignKeyConstraint(["site_id"], ["sites.id"], name="fk_versions_site_id", ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id", name="pk_versions"),
        sa.UniqueConstraint("site_id", "number", name="uq_versions_site_id_number"),
    )
    op.create_index("ix_versions_body_id", "versions", ["body_id"])
    op.create_index(
        "ix_versions_changes",
        "versions",
        ["first_seen"],
        sqlite_where=sa.text("summary IS NOT NULL"),
        postgresql_where=sa.text("summary IS NOT NULL"),
    )
    op.create_index("ix_versions_site_id_first_seen", "versions", ["site_id", "first_seen"])
    op.create_table(
        "events",
        sa.Column("id", ID, nullable=False),
        sa.Column("uuid", sa.Text(), nullable=False),
        sa.Column("alert_id", ID, nullable=False),
        sa.Column("type", sa.Text(), nullable=False),
        sa.Column("at", sa.BigInteger(), nullable=False),
        sa.Column("routing", sa.Text(), nullable=False),
        sa.Column("data", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["alert_id"], ["alerts.id"], name="fk_events_alert_id", ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id", name="pk_events"),
    )
    op.create_index("ix_events_alert_id", "events", ["alert_id"])
    op.create_index("ix_events_routing", "events", ["routing"])
    op.create_table(
        "spans",
        sa.Column("id", ID, nullable=False),
        sa.Column("site_id", ID, nullable=False),
        sa.Column("version_id", ID, nullable=True),
        sa.Column("outcome", sa.Text(), nullable=False),
        sa.Column("http_status", sa.SmallInteger(), nullable=True),
        sa.Column("detail", sa.Text(), nullable=True),
        sa.Column("source", sa.Text(), nullable=True),
        sa.Column("first_seen", sa.BigInteger(), nullable=False),
        sa.Column("last_seen", sa.BigInteger(), nullable=False),
        sa.Column("checks", sa.Integer(), nullable=False),
        sa.Column("grace_seconds", ID, nullable=False),
        sa.ForeignKeyConstraint(["site_id"], ["sites.id"], name="fk_spans_site_id", ondelete="CASCADE"),
        sa.ForeignKeyConstraint(
            ["version_id"], ["versions.id"], name="fk_spans_version_id", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name="pk_spans"),
    )
    op.create_index("ix_spans_site_id_first_seen", "spans", ["site_id", "first_seen"])
    op.create_index("ix_spans_version_id", "spans", ["version_id"])
    op.create_table(
        "deliveries",
        sa.Column("id", ID, nullable=False),
        sa.Column("event_id", ID, nullable=False),
        sa.Column("channel", sa.Text(), nullable=False),
        sa.Column("site_id", ID, nullable=True),
        sa.Column("event_at", sa.BigInteger(), nullable=False),
        sa.Column("severity", sa.SmallInteger(), nullable=False),
        sa.Column("only_sites", sa.Text(), nullable=True),
        sa.Column("digest", sa.Boolean(), nullable=False),
        sa.Column("state", sa.Text(), nullable=False),
        sa.Column("queued_at", sa.BigInteger(), nullable=False),
        sa.Column("next_attempt_at", sa.BigInteger(), nullable=False),
        sa.Column("message_id", sa.Text(), nullable=True),
        sa.Column("attempts", sa.Integer(), nullable=False),
        sa.Column("accepted", sa.Text(), nullable=True),
        sa.Column("error", sa.Text(), nullable=True),
        sa.Column("sent_at", sa.BigInteger(), nullable=True),
        sa.ForeignKeyConstraint(
            ["event_id"], ["events.id"], name="fk_deliveries_event_id", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name="pk_deliveries"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_deliveries_event_id", "deliveries", ["event_id"])
    op.create_index("ix_deliveries_state_channel_site_id", "deliveries", ["state", "channel", "site_id"])
    op.create_index("ix_deliveries_state_next_attempt_at", "deliveries", ["state", "next_attempt_at"])
