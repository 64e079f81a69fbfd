"""What a user should know, or nothing will be checked and nobody told."""

from collections.abc import Iterable

import typer

from watcher.cli import context
from watcher.cli.output import caution
from watcher.settings.values import Settings

_POLITE_SECONDS = 60


def after_watching(ctx: typer.Context, intervals: Iterable[int | None]) -> None:
    settings = context.settings(ctx)
    if not context.app(ctx).status.channels():
        caution(no_channel(settings))
    if any((seconds or settings.watch.every) < _POLITE_SECONDS for seconds in intervals):
        caution("Caution: checking more often than once a minute is fit only for sites of your own.")
    if not context.app(ctx).status.daemon_runs():
        caution("No daemon is running. `watcher daemon --install` keeps one running.")


def no_channel(settings: Settings) -> str | None:
    if settings.channels:
        return None
    by_hand = f", or add one to {settings.path}" if settings.path else ""
    fate = "go only to the addresses that a site names" if settings.smtp else "are stored but not sent"
    return f"No channel is set up, so alerts {fate}. To change that, run `watcher init`{by_hand}."
