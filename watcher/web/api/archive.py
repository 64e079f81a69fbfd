"""What sites served, and what it meant."""

from typing import Annotated

from fastapi import APIRouter, Query, Response
from fastapi.responses import PlainTextResponse

from watcher.archive import reading, report
from watcher.archive.refs import parse_period
from watcher.lint.linter import lint
from watcher.model.fetched import Outcome
from watcher.store import overview, sites
from watcher.times import iso
from watcher.web import downloads, lookups, verdicts
from watcher.web.api import shapes
from watcher.web.api.answers import Tags, Window, answer, with_caveats
from watcher.web.api.shapes import Paged, gives
from watcher.web.context import Here
from watcher.web.lookups import Archived

Ref = Annotated[str, Query(description="A version number, a date or time, an age such as `7d`, or `latest`.")]
Agents = Annotated[
    list[str] | None, Query(max_length=verdicts.MAX_CRAWLERS, description="A crawler's name. Repeatable.")
]

router = APIRouter(prefix="/api/v1", tags=["archive"])


@router.get("/sites/{site}/history", responses=gives(Paged[shapes.Span]))
def get_history(context: Here, site: Archived, window: Window) -> Response:
    """Like `watcher history`: versions, outages and gaps, oldest first."""
    return window.cut([span.to_dict() for span in reading.timeline(context.database, site.origin)])


@router.get("/sites/{site}/file", response_class=PlainTextResponse)
def get_file(context: Here, site: Archived, at: Ref = "latest") -> Response:
    """Like `watcher show`: the stored bytes, exactly."""
    asked = (context.database, site.origin, at, context.clock())
    return with_caveats(downloads.stored_body(site, reading.version_at(*asked)), [reading.caveat(*asked)])


@router.get("/sites/{site}/diff", responses=gives(shapes.Report))
def get_diff(context: Here, site: Archived, old: Ref = "", new: Ref = "latest") -> Response:
    """Like `watcher diff`. Without `old`, from the version just before the new one."""
    database, now = context.database, context.clock()
    change = reading.change(database, site.origin, old or None, new, context.settings.policy, now)
    caveats = (reading.caveat(database, site.origin, ref, now) for ref in (old, new))
    return answer(change.report.to_dict(), caveats=caveats)


@router.get("/sites/{site}/test", responses=gives(Paged[shapes.Verdict]))
def test_url(
    context: Here, site: Archived, window: Window, url: str, agent: Agents = None, at: Ref = "latest"
) -> Response:
    """Like `watcher test SITE@REF URL`. Without `agent`, for the critical crawlers."""
    tested = verdicts.try_url(context, site, url, agent or (), at)
    return window.cut(tested.to_dicts(), [tested.caveat])


@router.get("/sites/{site}/lint", responses=gives(Paged[shapes.Remark]))
def get_remarks(context: Here, site: Archived, window: Window, at: Ref = "latest") -> Response:
    """Like `watcher lint SITE@REF`: worst first."""
    asked = (context.database, site.origin, at, context.clock())
    version, policy = reading.version_at(*asked), context.settings.policy
    remarks = lint(version.body, policy=policy, site=site.origin) if version.outcome == Outcome.OK else ()
    return window.cut([remark.to_dict() for remark in remarks], [reading.caveat(*asked)])


@router.get("/changes", responses=gives(Paged[shapes.Change]))
def list_changes(context: Here, window: Window, tag: Tags = None, site: str = "") -> Response:
    """The versions that changed something for a crawler, newest first."""
    tags, site_id = lookups.known_tags(context, tag or ()), lookups.site_id(context, site)
    with context.database.reading() as connection:
        found = overview.changes(connection, tags, site_id, limit=window.limit, offset=window.offset)
        return window.page(
            (each.to_dict() for each in found), overview.count_changes(connection, tags, site_id)
        )


@router.get("/report", responses=gives(Paged[shapes.Row]))
def get_report(
    context: Here,
    window: Window,
    tag: Tags = None,
    agent: Agents = None,
    purpose: Annotated[list[str] | None, Query(description="Such as `ai` or `search`. Repeatable.")] = None,
    at: Annotated[str, Query(description="A date, a time or an age. By default, now.")] = "",
) -> Response:
    """Like the `rows` of `watcher report`: each site's answer to each crawler at one moment."""
    now, which = context.clock(), sites.Filter(lookups.known_tags(context, tag or ()))
    moment = min(parse_period(at, now)[1], now) if at else now
    crawlers = report.choose_crawlers(context.settings.policy, agent or (), purpose or ())
    with context.database.reading() as connection:
        listed = list(sites.listed(connection, which, limit=window.limit, offset=window.offset))
        total = sites.count(connection, which)
    rows = (
        {
            "site": row.site.origin,
            "at": iso(row.at),
            "version": row.version,
            "cells": {each.name: cell.to_dict() for each, cell in zip(crawlers, row.cells, strict=True)},
        }
        for row in report.matrix(context.database, listed, crawlers, [moment]).rows()
    )
    return window.page(rows, total)
