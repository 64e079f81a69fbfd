import subprocess
import sys
from pathlib import Path


def test_the_collector_skips_its_last_walk_whether_or_not_it_has_made_a_first():
    code = """
import atexit, gc
from watcher.__main__ import collect_less

def at_the_very_end():
    gc.collect()
    print(gc.get_freeze_count() > 0)

atexit.register(at_the_very_end)
collect_less()
kept = [[] for _ in range(%d)]
print(gc.get_threshold()[0])
"""
    said = (
        subprocess.check_output(
            [sys.executable, "-c", code % count], cwd=Path(__file__).parents[2], text=True
        )
        for count in (0, 300_000)
    )
    assert [each.split() for each in said] == [["200000", "True"], ["50000", "True"]]
