"""`watcher check`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated

import typer

from watcher.cli import context
from watcher.cli.choosing import SiteNames, chosen_sites, known_tags
from watcher.cli.output import FailOn, Json, Tags, print_json, reaches
from watcher.cli.progress import progress_bar
from watcher.model.report import Severity, worst

if TYPE_CHECKING:
    from watcher.monitor.one_pass import Pass, Selection

app = typer.Typer()


@app.command()
def check(
    ctx: typer.Context,
    names: SiteNames = None,
    due: Annotated[bool, typer.Option("--due", help="Only sites whose turn has come.")] = False,
    tags: Tags = None,
    fail_on: FailOn = None,
    as_json: Json = False,
) -> None:
    """Check sites once, and send every waiting alert. From cron, this is all that is needed.

    --fail-on counts new findings and open conditions.

    Example: watcher check --due
    """
    from watcher.cli.render import passes
    from watcher.monitor.aftermath import aftermath
    from watcher.monitor.one_pass import Selection
    from watcher.store.sites import Filter
    from watcher.watchlist import sites

    settings, database = context.settings(ctx), context.database(ctx)
    named = [site.id for site in chosen_sites(ctx, names, tags)] if names else None
    selection = Selection(named, () if names else known_tags(ctx, tags), due)
    result = check_sites(ctx, selection)

    # Also of sites that were not due: a gate must not pass because their turn had not come.
    troubled = named or [site.id for site in sites.listed(database, Filter(selection.tags, problems=True))]
    left = aftermath(database, settings, troubled, context.clock(ctx)())
    severities = [
        *(worst(each.findings) for each in result.checked.values() if each.findings),
        *(condition.severity for condition in left.conditions),
    ]
    severity = max(severities, default=Severity.NONE)
    if as_json:
        print_json(passes.document(result, left, severity))
    else:
        passes.print_pass(result, left, settings)
    if reaches(severity, fail_on):
        raise typer.Exit(1)


def check_sites(ctx: typer.Context, selection: Selection) -> Pass:
    from watcher.monitor.one_pass import run_pass

    with progress_bar("Checking") as progress:
        return run_pass(context.database(ctx), context.settings(ctx), context.clock(ctx), selection, progress)
