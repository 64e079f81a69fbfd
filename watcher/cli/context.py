"""The settings and the database of one invocation, opened when a command first asks for them."""

from __future__ import annotations

import os
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import typer

from watcher.errors import NotFoundError
from watcher.times import Clock, utc_now

if TYPE_CHECKING:
    from watcher.settings.values import Settings
    from watcher.store.database import Database


@dataclass
class Invocation:
    clock: Clock = utc_now
    db: str | None = None
    config: Path | None = None
    settings: Settings | None = None
    database: Database | None = None


def invocation(ctx: typer.Context) -> Invocation:
    return ctx.ensure_object(Invocation)


def clock(ctx: typer.Context) -> Clock:
    return invocation(ctx).clock


def settings(ctx: typer.Context) -> Settings:
    from watcher.settings.load import load

    state = invocation(ctx)
    if state.settings is None:
        state.settings = load(state.config)
    return state.settings


def database(ctx: typer.Context) -> Database:
    from watcher.store.database import Database

    state = invocation(ctx)
    if state.database is None:
        state.database = Database.open(_target(ctx))
        ctx.find_root().call_on_close(state.database.close)
    return state.database


def existing_database(ctx: typer.Context) -> Database:
    """For commands whose success on a new, empty database would mislead."""
    from watcher.store.database import locate

    place = locate(_target(ctx))
    if isinstance(place, Path) and not (place.exists() and place.stat().st_size):
        raise NotFoundError(f"there is no database at {place}; check --db and WATCHER_DB")
    return database(ctx)


def _target(ctx: typer.Context) -> str | None:
    return invocation(ctx).db or os.environ.get("WATCHER_DB") or None


def whereabouts(ctx: typer.Context) -> list[str]:
    """Which database and settings are in use: a daemon and a shell that differ here confuse everyone."""
    from watcher.settings.load import default_path

    return [
        f"Database: {database(ctx).label}",
        f"Settings: {settings(ctx).path or f'defaults (no file at {default_path()})'}",
    ]
