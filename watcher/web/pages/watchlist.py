"""The forms that change the watchlist."""

from collections.abc import Callable, Mapping
from typing import Annotated, Any
from urllib.parse import unquote

from fastapi import APIRouter, Form, Request, Response

from watcher.app.application import App
from watcher.errors import NotFoundError
from watcher.model.sites import State
from watcher.origins import short_name
from watcher.web import downloads, links, site_form, stale_forms
from watcher.web.context import Application, Context, Here, Origin, check_one, given_tags
from watcher.web.failures import explained
from watcher.web.mistakes import Mistake, ShownOn
from watcher.web.pages.upload import UploadForm
from watcher.web.parameters import OptionFields
from watcher.web.rendering import redirect, render
from watcher.web.roles import for_editors, for_viewers

Text = Annotated[str, Form()]

router = APIRouter()


@router.get("/add")
@for_editors
def add_page(request: Request, context: Here) -> Response:
    every, upload = context.settings.watch.every, UploadForm(tags=context.tag)
    return render(request, "add.html", default_every=every, upload=upload)


@router.post("/add")
@for_editors
def add(request: Request, context: Here, app: Application, fields: OptionFields, site: Text = "") -> Response:
    """What would change a known site is only put into its settings form, to be saved there."""
    options = site_form.options_in({name: text for name, text in fields.items() if text})
    try:
        known, wanted = app.sites.proposed(site, options)
    except NotFoundError:
        with context.checking():
            (added,), _ = app.sites.add([site], options)
        return redirect(context, links.site_path(added.status.site.origin), "added")
    page, stopped = links.site_path(known.origin), known.state == State.REMOVED
    if not (differences := list(site_form.differences(known, wanted))):
        return (
            watch_again(request, context, app, known.origin, {})
            if stopped
            else redirect(context, page, "known")
        )
    message = " ".join(
        [
            "Nothing was changed yet. If you save the form below:",
            *differences,
            *["It stays paused."] * (known.state == State.PAUSED),
        ]
    )
    heading = (
        f"{short_name(known.origin)} {'is known from before' if stopped else 'is on the watchlist already'}."
    )
    mistake = Mistake(
        unquote(f"{page}/{'watch' if stopped else 'settings'}"),
        site_form.fields_of(known) | site_form.values_of(wanted),
        message,
        409,
        heading,
    )
    return ShownOn(links.with_tag(page, context.tag), mistake, explained(request, 409, message))


@router.get("/export.csv")
@for_viewers
def export(app: Application, tag: str = "") -> Response:
    # Read whole: a stream would keep its transaction open for as long as the reader takes.
    return downloads.csv_file("watchlist.csv", list(app.watchlists.export_list(given_tags(tag))))


@router.post("/sites/{site}/settings")
@for_editors
def save(
    request: Request, context: Here, app: Application, origin: Origin, fields: OptionFields, opened: Text = ""
) -> Response:
    stale = _save(request, context, app, origin, fields, opened, app.sites.edit)
    return stale or redirect(context, links.site_path(origin), "saved")


def _save(
    request: Request,
    context: Context,
    app: App,
    origin: str,
    fields: Mapping[str, str],
    opened: str,
    store: Callable[[str, Mapping[str, Any]], object],
) -> Response | None:
    """Stores what was changed on the settings form, or gives the form again if that is stale."""
    with context.checking():  # it may wait, so the site is read after it
        current = site_form.values_of(app.sites.status(origin).site)
        edits = stale_forms.edits_in(fields, opened, current)
        if edits.contested:
            return stale_forms.shown_again(request, links.site_path(origin), edits, current, site_form.LABELS)
        store(origin, site_form.options_in(edits.changed))
    return None


@router.post("/sites/{site}/check")
@for_editors
def check(context: Here, app: Application, origin: Origin) -> Response:
    checked = check_one(context, app, origin)
    done = "failed" if checked.outcome.failed else "changed" if checked.new_version else "checked"
    return redirect(context, links.site_path(origin), done)


@router.post("/sites/{site}/pause")
@for_editors
def pause(context: Here, app: Application, origin: Origin) -> Response:
    app.sites.pause([origin])
    return redirect(context, links.site_path(origin), "paused")


@router.post("/sites/{site}/resume")
@for_editors
def resume(context: Here, app: Application, origin: Origin) -> Response:
    app.sites.resume([origin])
    return redirect(context, links.site_path(origin), "resumed")


@router.post("/sites/{site}/watch")
@for_editors
def watch_again(
    request: Request, context: Here, app: Application, origin: Origin, fields: OptionFields, opened: Text = ""
) -> Response:
    stale = _save(request, context, app, origin, fields, opened, app.sites.watch_again)
    return stale or redirect(context, links.site_path(origin), "watched_again")


@router.get("/sites/{site}/remove")
@for_editors
def remove_page(request: Request, context: Here, app: Application, origin: Origin) -> Response:
    status = app.sites.status(origin)
    if status.site.state == State.REMOVED:
        return redirect(context, links.site_path(origin))
    return render(request, "remove.html", site=status.site, open_alerts=len(status.conditions))


@router.post("/sites/{site}/remove")
@for_editors
def remove(context: Here, app: Application, origin: Origin) -> Response:
    app.sites.remove([origin])
    if not app.scope.is_everything:  # a shared site has left the scope, and is still watched
        return redirect(context, "/", "left")
    return redirect(context, links.site_path(origin), "removed")
