"""`watcher`, with the farm's names as all the DNS there is. No real name server is ever asked."""

import socket
import time
from functools import partialmethod

from watcher.__main__ import main
from watcher.fetch.fetcher import Fetcher

CROWDED_ADDRESS = "127.0.0.2"
_LOOKUP_SECONDS = 10  # the C library's two tries of five seconds


def resolve(host):
    if host.startswith("crowded-"):
        return [CROWDED_ADDRESS]
    if host.startswith("unanswered-"):
        time.sleep(_LOOKUP_SECONDS)
        raise socket.gaierror(socket.EAI_AGAIN, "no answer")
    raise socket.gaierror(socket.EAI_NONAME, "no such name")


if __name__ == "__main__":
    Fetcher.__init__ = partialmethod(Fetcher.__init__, resolver=resolve)
    main()
