"""Runs the application on a socket that is already listening."""

import logging
import socket
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager

import uvicorn

from watcher.errors import WatcherError
from watcher.web.app import create_app
from watcher.web.context import Context

_PARTING_SECONDS = 3  # for requests that are being answered


@contextmanager
def serving(context: Context, listener: socket.socket) -> Iterator[threading.Thread]:
    """In a thread, which leaves the signals to the caller."""
    config = uvicorn.Config(
        create_app(context),
        lifespan="off",
        ws="none",
        log_config=None,
        access_log=False,
        server_header=False,
        proxy_headers=False,
        timeout_graceful_shutdown=_PARTING_SECONDS,
    )
    logging.getLogger("uvicorn.error").setLevel(logging.ERROR)  # it warns of every malformed request
    server = uvicorn.Server(config)
    thread = threading.Thread(target=server.run, args=([listener],), name="watcher-web", daemon=True)
    with closing(listener):
        thread.start()
        try:
            while not server.started:
                thread.join(0.01)
                if not thread.is_alive():
                    raise WatcherError("the dashboard could not start; see the error above")
            yield thread
        finally:
            server.should_exit = True
            thread.join(_PARTING_SECONDS + 1)
