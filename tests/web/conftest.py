from contextlib import ExitStack

import pytest

from tests.support.sites import BLOCKED
from tests.web.support import dashboard
from watcher.settings.load import load


@pytest.fixture
def serve(world, database, clock):
    """Starts a dashboard on the world's database, with `more` in its settings."""
    with ExitStack() as stack:

        def start(more="", **options):
            world.configure(more, **options)
            return stack.enter_context(dashboard(database, load(world.settings_path), clock))

        yield start


@pytest.fixture
def client(serve):
    return serve()


@pytest.fixture
def blocked(world, site):
    """A site whose version 2 blocks everything, with alert 1 open."""
    world.add(site, "--tag", "shop")
    site.serve(BLOCKED)
    world.check()
    return site
