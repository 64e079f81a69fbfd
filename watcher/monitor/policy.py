"""Which settings count for a process: its own, which then become the monitor's policy, or that policy."""

import socket
from datetime import datetime
from pathlib import Path

from sqlalchemy import Connection

from watcher.alerts.routing import unusable_names
from watcher.monitor.registration import live_daemons
from watcher.settings.monitor_policy import MonitorPolicy, Role, following, policy_document
from watcher.settings.values import Settings
from watcher.store import policy, processes
from watcher.text import visible


def in_force(connection: Connection, own: Settings, now: datetime) -> Settings:
    """What a command would go by. Nothing is written."""
    stored = policy.stored(connection)
    if stored is None or _replaces(connection, own, stored, Role.COMMAND, None, now):
        return own
    return following(own, stored)


def settle(
    connection: Connection, own: Settings, role: Role, process_id: str, now: datetime, *, adopt: bool
) -> Settings:
    """What a process goes by while it checks and sends. With `adopt`, that is its own in any case."""
    stored, settings = policy.stored(connection), own
    if stored and not (adopt or _replaces(connection, own, stored, role, process_id, now)):
        settings = following(own, stored)
    elif own.path or stored:
        same = stored if stored and stored.path == _name(own) else None
        rank, used_at = (same.role, same.used_at) if same else (role, now)
        document = policy_document(own, same.document if same else None)
        used_at = now if role > Role.COMMAND else used_at
        policy.put(
            connection, MonitorPolicy(document, _name(own), socket.gethostname(), max(role, rank), used_at)
        )
    if role > Role.COMMAND:
        processes.note_unusable_channels(connection, unusable_names(settings), now)
    return settings


def _replaces(
    connection: Connection,
    own: Settings,
    stored: MonitorPolicy,
    role: Role,
    process_id: str | None,
    now: datetime,
) -> bool:
    if own.path is None or any(each.id != process_id for each in live_daemons(connection, now)):
        return False
    if role == Role.DAEMON:
        return True
    if stored.path == _name(own):
        # A dashboard that was started before an edit must not undo it.
        return _modified(own.path) == own.modified
    moved = stored.host == socket.gethostname() and _is_gone(Path(stored.path))
    return moved or stored.gives_way(own, role, now)


def _name(settings: Settings) -> str:
    return visible(str(settings.path.absolute())) if settings.path else "the defaults"


def _modified(path: Path) -> int | None:
    try:
        return path.stat().st_mtime_ns
    except OSError:
        return None


def _is_gone(path: Path) -> bool:
    """Another user's file may merely be hidden from this one."""
    try:
        path.stat()
    except OSError as error:
        return isinstance(error, FileNotFoundError)
    return False
