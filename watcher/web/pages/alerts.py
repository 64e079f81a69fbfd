"""Alerts with their deliveries; acknowledging, approving and muting."""

from typing import Annotated, Literal

from fastapi import APIRouter, Form, Request, Response

from watcher.times import parse_duration
from watcher.web.context import Application, Here, given_site, given_tags, offered_tags, site_or_tag
from watcher.web.pages.change import MAX_FINDINGS
from watcher.web.paging import PageNumber, Pagination, window_of
from watcher.web.rendering import redirect, render
from watcher.web.roles import for_editors, for_viewers
from watcher.wording.advice import advice_for
from watcher.wording.readers import how_to_approve

PAGE_SIZE = 50

Text = Annotated[str, Form()]

router = APIRouter()


@router.get("/alerts")
@for_viewers
def alerts_page(
    request: Request,
    app: Application,
    show: Literal["open", "all"] = "open",
    tag: str = "",
    site: str = "",
    page: PageNumber = 1,
) -> Response:
    found = app.alerts.events(
        given_site(site), given_tags(tag), only_open=show == "open", window=window_of(page, PAGE_SIZE)
    )
    return render(
        request,
        "alerts.html",
        logged=found.items,
        page=Pagination(page, PAGE_SIZE, found.total),
        show=show,
        site=site,
        tags=found.tags,
        offered_tags=offered_tags(app, found.tags),
        mutes=app.alerts.mutes(given_site(site), found.tags),
    )


@router.get("/alerts/{alert_id}")
@for_viewers
def alert_page(request: Request, app: Application, alert_id: int, page: PageNumber = 1) -> Response:
    found = app.alerts.detail(alert_id, window_of(page, PAGE_SIZE))
    findings = found.news.event.findings
    status = app.sites.status(found.site.origin) if found.site else None
    done = app.history.activity(found.site.origin).items if found.site else ()
    return render(
        request,
        "alert.html",
        alert=found.news,
        raised=found.raised,
        resolved=found.resolved,
        course=found.course,
        shared=found.news.shared,
        unheard=status and status.audience.is_nobody,
        live=status and status.version,
        others=[each for each in status.conditions if each.id != alert_id] if status else [],
        acknowledged=status.acknowledged if status else (),
        findings=findings[:MAX_FINDINGS],
        # Here a button does that.
        notes=[each for each in found.news.event.notes if each != how_to_approve(found.news.event)],
        advice=advice_for(findings, found.news.event.expect),
        site=found.site,
        mutes=found.mutes,
        approvable=found.approvable,
        fix=found.fix,
        activity=[each for each in done if each.answers(found.course)][:PAGE_SIZE],
        logged=found.events.items,
        page=Pagination(page, PAGE_SIZE, found.events.total),
    )


@router.post("/alerts/{alert_id}/ack")
@for_editors
def acknowledge(context: Here, app: Application, alert_id: int, back: Text = "", note: Text = "") -> Response:
    if app.alerts.detail(alert_id).course.ending:
        return redirect(context, f"/alerts/{alert_id}", "over")
    app.alerts.acknowledge([alert_id], note)
    return redirect(context, back or f"/alerts/{alert_id}", "acknowledged")


@router.post("/alerts/{alert_id}/approve")
@for_editors
def approve(context: Here, app: Application, alert_id: int, note: Text = "", duration: Text = "") -> Response:
    found, page = app.alerts.detail(alert_id), f"/alerts/{alert_id}"
    if not (found.site and found.course.open):
        return redirect(context, page, "over")
    with context.checking():
        result, *_ = app.alerts.approve(
            [(found.site.origin, "latest")], note=note, alert_id=alert_id, duration=duration or None
        )
    return redirect(context, page, "approved_in_part" if result.still_open else "approved")


@router.post("/mute")
@for_editors
def mute(
    context: Here, app: Application, duration: Text, site: Text = "", tag: Text = "", back: Text = "/alerts"
) -> Response:
    (made,) = app.alerts.mute(*site_or_tag(site, tag), duration, keep_longer=True)
    longer = (made.until - app.clock()).total_seconds() > parse_duration(duration)
    return redirect(context, back, "muted_longer" if longer else "muted")


@router.post("/unmute")
@for_editors
def unmute(
    context: Here, app: Application, site: Text = "", tag: Text = "", back: Text = "/alerts"
) -> Response:
    with context.checking():
        ended = app.alerts.unmute(*site_or_tag(site, tag)).ended
    still = app.alerts.mutes(given_site(site), given_tags(tag))
    return redirect(context, back, "not_muted" if not ended else "still_muted" if still else "unmuted")
