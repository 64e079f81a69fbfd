"""The browser: `web`."""

from __future__ import annotations

import logging
import signal
import socket
import threading
from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated

import typer

from watcher import log_format
from watcher.cli import context
from watcher.cli.arguments import option
from watcher.cli.output import caution, say
from watcher.errors import WatcherError
from watcher.settings.load import load

if TYPE_CHECKING:
    from watcher.web.context import Context

DEFAULT_LISTEN = "127.0.0.1:8080"

app = typer.Typer()


@app.command()
def web(
    ctx: typer.Context,
    listen: Annotated[
        str, option("HOST:PORT", "Anything but loopback needs a user or a [web] token.")
    ] = DEFAULT_LISTEN,
) -> None:
    """Serve the dashboard, the API, the feed and the metrics.

    It checks sites only when asked to. `watcher daemon --web HOST:PORT` also keeps their schedule.

    Example: watcher web --listen 127.0.0.1:8080
    """
    from watcher.web import address
    from watcher.web.context import Context

    settings, path = context.settings(ctx).require("web"), context.invocation(ctx).config
    wanted, has_users = address.parse_listen(listen), context.app(ctx).sign_ins.has_users
    listener, bound = address.bind(wanted, settings.web, has_users())
    ctx.call_on_close(listener.close)
    served = Context(context.app(ctx), settings, bound)
    for line in context.whereabouts(ctx):
        _tell(line)
    caution(*address.cautions(settings.web, has_users()))
    context.start_log()
    log = logging.getLogger("watcher")

    def reload() -> None:
        try:
            new = load(path).require("watch", "web")
            address.require_token(bound, new.web, has_users())
        except WatcherError as error:
            log.error("the old settings are kept, because the new ones are wrong: %s", error)
        else:
            served.settings = new
            log.info("the settings were reloaded")

    serve(served, listener, reload)


def _tell(line: str) -> None:
    """A collector of JSON lines reads stdout too."""
    if log_format.in_use() is log_format.LogFormat.JSON:
        logging.getLogger("watcher").info("%s", line)
    else:
        say(line)


def serve(
    served: Context,
    listener: socket.socket,
    reload: Callable[[], None] | None = None,
    started: Callable[[], object] = lambda: None,
) -> None:
    """Until SIGINT or SIGTERM. SIGHUP reloads, or else stops too."""
    from watcher.web.app import serving

    stop = threading.Event()
    signal.signal(signal.SIGINT, lambda *_: stop.set())
    signal.signal(signal.SIGTERM, lambda *_: stop.set())
    if hasattr(signal, "SIGHUP"):
        signal.signal(signal.SIGHUP, lambda *_: (reload or stop.set)())
    with serving(served, listener) as thread:
        _tell(f"The dashboard is at {served.address.url} (Ctrl-C stops it)")
        started()
        while not stop.is_set():
            thread.join(0.1)
            if not thread.is_alive():
                raise WatcherError("the dashboard stopped by itself; see the error above")
