from functools import partial

import pytest

from tests.archive.past import Past, at


@pytest.fixture
def past(database, clock):
    """Begins a site's history. The present is 2025-01-01."""
    clock.now = at("2025-01-01")
    return partial(Past, database)
