"""Alerts, mutes, and the monitor's own health."""

from typing import Annotated

from fastapi import APIRouter, Query, Response
from pydantic import BaseModel, Field

from watcher.app.alerts import Acknowledgement
from watcher.app.status import Health
from watcher.errors import NotFoundError
from watcher.model.alerts import EventRecord, Mute
from watcher.web.api.answers import NOTE, STRICT, OnlySite, Paging, Tags, answer, gives, gives_page
from watcher.web.context import Application, Here, given_site, given_tags, site_or_tag
from watcher.web.roles import for_admins, for_editors, for_viewers

router = APIRouter(prefix="/api/v1", tags=["alerts"])


class MuteRequest(BaseModel):
    """Of one site or one tag."""

    model_config = STRICT

    site: str = Field("", description="The site to mute.")
    tag: str = Field("", description="The tag whose sites to mute.")
    duration: str = Field(description="Such as `2h` or `1d`.")


class AckRequest(BaseModel):
    model_config = STRICT

    note: str | None = Field(None, description=NOTE)


@router.get("/alerts", responses=gives_page(EventRecord))
@for_viewers
def list_alerts(
    app: Application,
    paging: Paging,
    only_open: Annotated[
        bool, Query(alias="open", description="Only open alerts, each by its latest news.")
    ] = False,
    tag: Tags = None,
    site: OnlySite = "",
    since: Annotated[str, Query(description="Only events from this date, time or age on.")] = "",
) -> Response:
    """Like `watcher alerts`, but newest first."""
    found = app.alerts.events(
        given_site(site),
        given_tags(*tag or ()),
        only_open=only_open,
        since=since or None,
        window=paging.window,
    )
    return paging.page(found.items, found.total)


@router.get("/alerts/{alert_id}", responses=gives_page(EventRecord))
@for_viewers
def get_alert(app: Application, paging: Paging, alert_id: int) -> Response:
    """The events of one alert, newest first."""
    found = app.alerts.detail(alert_id, paging.window).events
    return paging.page(found.items, found.total)


@router.post("/alerts/{alert_id}/ack", responses=gives(Acknowledgement))
@for_editors
def acknowledge_alert(app: Application, alert_id: int, body: AckRequest | None = None) -> Response:
    """Like `watcher ack`: only a critical alert still reminds, and the recovery is still sent."""
    return answer(app.alerts.acknowledge([alert_id], body.note if body else None)[0])


@router.get("/mutes", responses=gives_page(Mute))
@for_viewers
def list_mutes(app: Application, paging: Paging) -> Response:
    """The mutes that still last."""
    return paging.cut(app.alerts.mutes())


@router.post("/mutes", responses=gives(Mute))
@for_editors
def add_mute(app: Application, body: MuteRequest) -> Response:
    """Like `watcher mute`."""
    return answer(app.alerts.mute(*site_or_tag(body.site, body.tag), body.duration)[0])


@router.delete("/mutes", status_code=204)
@for_editors
def end_mute(
    context: Here,
    app: Application,
    site: Annotated[str, Query(description="The muted site.")] = "",
    tag: Annotated[str, Query(description="The muted tag.")] = "",
) -> None:
    """Like `watcher unmute`, for one site or one tag. What is still open is sent."""
    with context.checking():
        if not app.alerts.unmute(*site_or_tag(site, tag)).ended:
            raise NotFoundError("there is no such mute; GET /api/v1/mutes lists them")


@router.get("/status", responses=gives(Health))
@for_admins
def get_status(app: Application) -> Response:
    """Like `watcher status`. It answers 200 also when the monitor is unwell: read `well`."""
    return answer(app.status.health())
