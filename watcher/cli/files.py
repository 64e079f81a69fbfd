"""Commands on files."""

import typer

app = typer.Typer()
