"""Public data for the extra checks. It is not part of the project, so they skip without it."""

import os
import tarfile
from pathlib import Path

import pytest


def data_file(name):
    folder = os.environ.get("WATCHER_TEST_DATA")
    if not folder:
        pytest.skip("WATCHER_TEST_DATA does not name the folder of public data")
    return Path(folder, name)


def archived_files(name):
    """{member name: bytes} of a tar file in the data folder, sorted by name."""
    with tarfile.open(data_file(name)) as archive:
        return dict(
            sorted((each.name, archive.extractfile(each).read()) for each in archive if each.isfile())
        )
