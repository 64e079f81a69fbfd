import json

import pytest

from watcher.archive.transfer.files import BadRecord
from watcher.archive.transfer.records import Record, to_site


def site_probing_as(name):
    return to_site(Record(json.dumps({"site": "example.com", "probe_as": [name]})))


def test_an_export_cannot_choose_the_user_agent_that_is_sent():
    assert site_probing_as("googlebot").probe_as == ("Googlebot",)
    with pytest.raises(BadRecord, match="not a known crawler"):
        site_probing_as("Bötli")
