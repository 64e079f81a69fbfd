"""Versions that repeat an earlier one with another timestamp, and indexes for what the overview counts."""

import sqlalchemy as sa
from alembic import op

revision = "0014"
down_revision = "0013"


def upgrade() -> None:
    op.add_column("versions", sa.Column("base_id", sa.BigInteger().with_variant(sa.Integer(), "sqlite")))
    op.add_column("versions", sa.Column("sha256", sa.LargeBinary()))
    op.add_column("versions", sa.Column("difference", sa.LargeBinary()))
    where = sa.text(
        "(needs_baseline OR doubted_since IS NOT NULL OR (reach IS NULL AND judged_by IS NULL)) "
        "AND condition IS NULL AND state = 'watching'"
    )
    op.drop_index("ix_sites_unknown", "sites")
    op.create_index("ix_sites_unknown", "sites", ["state"], sqlite_where=where, postgresql_where=where)
    where = sa.text("notify IS NOT NULL")
    op.create_index("ix_sites_notifying", "sites", ["state"], sqlite_where=where, postgresql_where=where)
