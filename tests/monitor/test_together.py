import asyncio

import pytest

from watcher.monitor.together import Together


def ask(items, most=None):
    """What each caller got, and the batches. The work doubles, and fails on None."""
    batches = []

    async def double(some):
        batches.append(some)
        await asyncio.sleep(0)
        return [2 * each for each in some[:most]]

    async def run():
        return await asyncio.gather(*map(Together(double), items), return_exceptions=True)

    return asyncio.run(run()), batches


@pytest.mark.parametrize(("most", "batches"), [(None, [[1, 2, 3]]), (2, [[1, 2, 3], [3]])])
def test_callers_share_the_work_and_get_their_own_results(most, batches):
    assert ask([1, 2, 3], most) == ([2, 4, 6], batches)


def test_a_fault_reaches_only_the_caller_who_brought_it():
    (first, failed, last), _ = ask([1, None, 3])
    assert (first, type(failed), last) == (2, TypeError, 6)
