"""Versions that repeat an earlier one with another timestamp."""

import sqlalchemy as sa
from alembic import op

revision = "0014"
down_revision = "0013"


def upgrade() -> None:
    op.add_column("versions", sa.Column("base_id", sa.BigInteger().with_variant(sa.Integer(), "sqlite")))
    op.add_column("versions", sa.Column("sha256", sa.LargeBinary()))
    op.add_column("versions", sa.Column("difference", sa.LargeBinary()))
