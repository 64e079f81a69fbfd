"""A first look: `demo`."""

import os
import sys
from typing import Annotated

import typer

from watcher.cli import context
from watcher.cli.arguments import option
from watcher.cli.dashboard import DEFAULT_LISTEN, serve
from watcher.cli.output import rated_badge, say
from watcher.cli.render.formats import print_findings
from watcher.errors import InputError, WatcherError
from watcher.model.events import EventType

app = typer.Typer()


@app.command()
def demo(
    ctx: typer.Context,
    web: Annotated[bool, option("--web", "Show the dashboard on a made-up history.")] = False,
    listen: Annotated[
        str | None, option("HOST:PORT", f"With --web. By default {DEFAULT_LISTEN}, or any free port.")
    ] = None,
) -> None:
    """Take an offline tour. It needs no network or settings, and leaves nothing behind.

    Example: watcher demo --web
    """
    if listen is not None and not web:
        raise InputError("--listen is for the dashboard; add --web")
    if web:
        _show_dashboard(ctx, listen)
    else:
        _tour(ctx)


def _show_dashboard(ctx: typer.Context, listen: str | None) -> None:
    from watcher.demo.history import SETTINGS, demo_app
    from watcher.web import address
    from watcher.web.context import Context

    wanted = address.parse_listen(DEFAULT_LISTEN if listen is None else listen)
    if not wanted.loopback:
        raise InputError(f"the demo has no token, so it listens only on loopback; try {DEFAULT_LISTEN}")
    try:
        listener, bound = address.bind(wanted, SETTINGS.web)
    except WatcherError:
        if listen is not None:
            raise
        listener, bound = address.bind(wanted._replace(port=0), SETTINGS.web)
    say("Making up three months of history. No site is contacted, and nothing is kept.")
    with listener, demo_app(context.clock(ctx)) as made_up:
        served = Context(made_up, SETTINGS, bound, demo=True)
        serve(served, listener, started=lambda: _open_browser(bound.url))


def _open_browser(url: str) -> None:
    """Only on a desktop: elsewhere Python would start a text browser in our own terminal."""
    import webbrowser

    desktop = sys.platform in ("darwin", "win32") or os.getenv("DISPLAY") or os.getenv("WAYLAND_DISPLAY")
    if desktop and sys.stdout.isatty():
        webbrowser.open(url)


def _tour(ctx: typer.Context) -> None:
    from watcher.demo.tour import tour_steps

    say("A made-up site, a temporary database and a webhook. Between two checks, 6 hours pass.")
    for number, step in enumerate(tour_steps(context.clock(ctx)), 1):
        say()
        say((f"{number}. {step.story}", "bright_white"))
        for line in step.robots.splitlines():
            say((f"   | {line}", "bright_black"))
        if (checked := step.checked) and checked.new_version:
            meaning = "" if checked.baseline or checked.findings else " It changes nothing for any crawler."
            say(
                f"   Archived as version {checked.version}.{meaning}"
                + ("" if step.received else " No alert.")
            )
        for event in step.received:
            mark = ("RESOLVED", "green") if event.type == EventType.RESOLVED else rated_badge(event)
            say(f"   The webhook receives {event.type}: [", mark, f"] {event.title}")
            if event.type == EventType.RAISED:
                say()
                print_findings(event.findings[:1], site=event.site)
        say(f"   Verdict: {step.verdict}.")
    say()
    say("See the dashboard: watcher demo --web")
    say("Now watch a site of your own: watcher add example.com")
