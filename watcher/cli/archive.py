"""`watcher archive`: history out and in, and the care of it."""

from pathlib import Path
from typing import Annotated

import typer

from watcher.cli import context
from watcher.cli.output import Json, print_json
from watcher.origins import parse_site

app = typer.Typer()
archive = typer.Typer(no_args_is_help=True, help="Move history out and in, verify it, and back it up.")
app.add_typer(archive, name="archive")


@archive.command("import")
def import_(
    ctx: typer.Context,
    paths: list[Path],
    site: Annotated[str | None, typer.Option()] = None,
    as_json: Json = False,
) -> None:
    """Import history from folders of dated files.

    Example: watcher archive import histories
    """
    from watcher.archive.transfer import folders, importing, rating

    importer = importing.Importer(context.database(ctx), context.clock(ctx))
    for path in paths:
        importer.add_all(folders.read(path, parse_site(site) if site else None, lambda *_: None))
    rating.rate_pending(context.database(ctx), context.settings(ctx).policy, lambda *_: None)
    print_json(importer.tally.to_dict())
