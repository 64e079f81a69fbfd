"""Telling which revision of the schema a database has, and bringing it up to date."""

from pathlib import Path

from sqlalchemy import Connection, inspect

from watcher.errors import WatcherError
from watcher.store.tables import REVISION

VERSION_TABLE = "alembic_version"


def is_current(connection: Connection, label: str) -> bool:
    tables = inspect(connection).get_table_names()
    stored = None
    if VERSION_TABLE in tables:
        stored = connection.exec_driver_sql(f"SELECT version_num FROM {VERSION_TABLE}").scalar()
    if stored is not None and "spans" in tables:
        # Revisions are numbered, so one that we do not know comes from the future.
        if not (len(stored) == len(REVISION) and stored.isdigit() and stored <= REVISION):
            raise WatcherError(
                f"the database {label} comes from a newer release (schema {stored!r}, "
                f"this one knows {REVISION!r}); upgrade watcher"
            )
        return bool(stored == REVISION)
    if tables:
        raise WatcherError(
            f"the database {label} holds another program's tables; choose an empty one with --db"
        )
    return False


def upgrade(connection: Connection) -> None:
    """Runs in the caller's transaction, so a migration happens wholly, and once."""
    from alembic import command  # slow to import, and rarely needed
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(migrations_folder()).replace("%", "%%"))
    command.upgrade(config, "head")


def migrations_folder() -> Path:
    """Inside the package once installed; beside it in a checkout."""
    package = Path(__file__).parent.parent
    return package / "migrations" if (package / "migrations").is_dir() else package.parent / "migrations"
