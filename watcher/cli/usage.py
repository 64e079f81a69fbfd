"""Help as the manual writes it."""

from typing import Any

import typer
from typer.core import TyperCommand

_LONGEST_SUMMARY = 200


class _Command(TyperCommand):
    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        # Typer puts a required argument in braces, which elsewhere mean a choice.
        return [piece.strip("{}") for piece in super().collect_usage_pieces(ctx)]

    def get_short_help_str(self, limit: int = 45) -> str:
        """The whole first sentence, to be wrapped and not cut."""
        return super().get_short_help_str(_LONGEST_SUMMARY)


def tidy(app: typer.Typer) -> None:
    for command in app.registered_commands:
        command.cls = _Command
    for group in app.registered_groups:
        if group.typer_instance:
            tidy(group.typer_instance)
