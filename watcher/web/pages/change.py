"""A change: what it means, then the two versions side by side."""

from collections.abc import Mapping, Sequence

from fastapi import APIRouter, Request, Response

from watcher.app.history import Change
from watcher.archive.periods import SiteState
from watcher.errors import InputError
from watcher.model.comparison import Finding, rating
from watcher.origins import short_name
from watcher.robots.lines import SIZE_LIMIT
from watcher.web import failures, links, listing
from watcher.web.context import Application, Context, Here, Origin
from watcher.web.mistakes import Mistake, ShownOn
from watcher.web.rendering import redirect, render
from watcher.web.roles import for_viewers
from watcher.wording import titles

MAX_FINDINGS = 50

router = APIRouter(prefix="/sites/{site}")


@router.get("/changes/{ref}")
@for_viewers
def change(request: Request, context: Here, app: Application, origin: Origin, ref: str) -> Response:
    return _compared(request, context, app.history.change(origin, None, ref), {})


@router.get("/compare")
@for_viewers
def compare(
    request: Request, context: Here, app: Application, origin: Origin, old: str = "", new: str = "latest"
) -> Response:
    typed = {"old": old, "new": new}
    try:
        found = app.history.change(origin, old.strip() or None, new)
    except InputError as error:
        status, message = failures.status_of(error), failures.message_of(error)
        return ShownOn(
            links.with_tag(links.site_path(origin, "history"), context.tag),
            Mistake(request.scope["path"], typed, message, status),
            failures.explained(request, status, message),
        )
    if found.old and (found.old.first_seen, found.old.number) > (found.new.first_seen, found.new.number):
        # Read backwards, it would tell of a change that never happened.
        return redirect(
            context,
            links.with_query(links.site_path(origin, "compare"), old=new.strip() or "latest", new=old),
            "swapped",
        )
    return _compared(request, context, found, typed)


def _compared(request: Request, context: Context, found: Change, typed: Mapping[str, str]) -> Response:
    site, following = found.site, found.following
    if found.old is None:
        return redirect(context, links.site_path(site.origin, "versions", found.new.number))
    findings = found.comparison.findings[:MAX_FINDINGS]
    old_marks, new_marks = _marks(findings, "old_line"), _marks(findings, "new_line")

    old, new = listing.lines_of(found.old.body), listing.lines_of(found.new.body)
    if old == new:  # otherwise, new line ends would mark every line and bury the edits
        old, new = (listing.lines_of(each.body, ends=True) for each in (found.old, found.new))
    tell = titles.state if following else titles.news  # "now" is only for the present version
    return render(
        request,
        "change.html",
        site=site,
        change=found,
        headline=tell(short_name(site.origin), findings) if findings else _no_change(found),
        findings=findings,
        caveats=found.caveats,
        rows=listing.side_by_side(old, new, old_marks, new_marks),
        old_marks=old_marks,
        new_marks=new_marks,
        unseen=listing.unseen_differences(found.old.body, found.new.body),
        asked=typed,
        repair=found.repair,
        following=following,
        past_limit=max(len(found.old.body), len(found.new.body)) > SIZE_LIMIT,
    )


def _no_change(found: Change) -> str:
    if not found.between:
        return "Nothing changes for any crawler"
    same = "The same file" if found.old and found.old.body == found.new.body else "The same rules"
    blocked = any(each.state == SiteState.BLOCKED for each in found.between)
    return f"{same}, with a {'block' if blocked else 'problem'} between"


def _marks(findings: Sequence[Finding], side: str) -> dict[int, str]:
    """For each deciding line, the worst finding that it decides. Findings come worst first."""
    return {line: rating(each) for each in reversed(findings) if (line := getattr(each, side))}
