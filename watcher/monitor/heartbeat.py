"""Telling an outside service that all is well, so that it can raise the alarm when we fall silent."""

import logging

from sqlalchemy import Connection

from watcher.channels.sender import Sender
from watcher.monitor.desk import Desk
from watcher.monitor.health import Health, health
from watcher.store import processes

log = logging.getLogger("watcher")


async def ping(desk: Desk, sender: Sender) -> None:
    if not (heartbeat := desk.settings.heartbeat):
        return
    began = desk.clock()
    # In a write, so that a database that takes none, as on a full disk, silences the heartbeat too.
    state = await desk.write(lambda connection: _health_if_writable(connection, desk))
    if not state.advancing:
        log.warning("the heartbeat is held back: %s", " ".join(state.troubles))
    elif error := (await sender.ping(heartbeat.url)).error:
        log.warning("the heartbeat did not get through: %s", error)
    else:
        await desk.write(lambda connection: processes.advance(connection, processes.NETWORK_SEEN, began))


def _health_if_writable(connection: Connection, desk: Desk) -> Health:
    processes.advance(connection, processes.LAST_HEARTBEAT, desk.clock())
    return health(connection, desk.settings, desk.clock())
