"""Alerts, mutes, and the monitor's own health."""

from typing import Annotated

from fastapi import APIRouter, Query, Response
from pydantic import BaseModel, Field

from watcher.errors import NotFoundError
from watcher.monitor import responding
from watcher.monitor.health import health
from watcher.store import events
from watcher.times import iso
from watcher.watchlist.fields import parse_tags
from watcher.web import actions, links, lookups
from watcher.web.api import shapes
from watcher.web.api.answers import Tags, Window, answer
from watcher.web.api.shapes import Paged, gives
from watcher.web.context import Context, Here

router = APIRouter(prefix="/api/v1", tags=["alerts"])


class MuteWish(BaseModel):
    """Of one site or one tag."""

    model_config = actions.STRICT

    site: str = ""
    tag: str = ""
    duration: str = Field(description="Such as `2h` or `1d`.")


@router.get("/alerts", responses=gives(Paged[shapes.Event]))
def list_alerts(
    context: Here,
    window: Window,
    only_open: Annotated[bool, Query(alias="open", description="Each by its latest news.")] = False,
    tag: Tags = None,
    site: str = "",
) -> Response:
    """Like `watcher alerts`, but newest first."""
    tags = lookups.known_tags(context, tag or ())
    return _events(context, window, events.Filter(only_open, lookups.site_id(context, site), tags=tags))


@router.get("/alerts/{alert_id}", responses=gives(Paged[shapes.Event]))
def get_alert(context: Here, window: Window, alert_id: int) -> Response:
    """The events of one alert, newest first."""
    return _events(context, window, lookups.alert(context, alert_id)[0])


@router.post("/alerts/{alert_id}/ack", responses=gives(shapes.Acknowledged))
def acknowledge_alert(context: Here, alert_id: int) -> Response:
    """Like `watcher ack`: reminders stop, and the recovery is still sent."""
    (title,) = responding.acknowledge(context.database, [alert_id], context.clock())
    return answer({"id": alert_id, "title": title})


@router.post("/mutes", responses=gives(shapes.Mute))
def add_mute(context: Here, wish: MuteWish) -> Response:
    """Like `watcher mute`. The status lists the mutes."""
    until = actions.mute(context, wish.site, wish.tag, wish.duration)
    site = links.parse_key(wish.site) if wish.site.strip() else None
    return answer({"site": site, "tag": next(iter(parse_tags([wish.tag])), None), "until": iso(until)})


@router.delete("/mutes", status_code=204)
def end_mute(context: Here, site: str = "", tag: str = "") -> None:
    """Like `watcher unmute`, for one site or one tag. What is still open is sent."""
    if not actions.unmute(context, site, tag):
        raise NotFoundError("there is no such mute; the status lists the mutes")


@router.get("/status", responses=gives(shapes.Status))
def get_status(context: Here) -> Response:
    """Like `watcher status`. It answers 200 also when the monitor is unwell: read `well`."""
    with context.database.reading() as connection:
        return answer(health(connection, context.settings, context.clock()).to_dict())


def _events(context: Context, window: Window, which: events.Filter) -> Response:
    with context.database.reading() as connection:
        logged = events.logged(connection, which, last=window.limit, offset=window.offset)
        return window.page((each.to_dict() for each in reversed(logged)), events.count(connection, which))
