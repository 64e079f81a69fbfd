"""Holds sites to the daemon's own default interval.

A site's next check may have been planned under a longer one: before the settings were changed, or by a
shell that lacks them.
"""

from datetime import timedelta
from functools import partial

from sqlalchemy import Connection

from watcher.lifecycle import pacing
from watcher.monitor.desk import Desk
from watcher.store import schedule

_AT_ONCE = 2000


async def keep(desk: Desk) -> None:
    def planned_late(connection: Connection) -> list[tuple[int, str]]:
        latest = desk.clock() + timedelta(seconds=desk.settings.watch.every)
        return schedule.planned_after(connection, latest, _AT_ONCE)

    while late := await desk.read(planned_late):
        every, now = desk.settings.watch.every, desk.clock()
        moments = {id_: pacing.next_place(origin, every, now) for id_, origin in late}
        await desk.write(partial(schedule.bring_forward, moments=moments), shared=True)
