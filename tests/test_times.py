from datetime import UTC, datetime, timedelta, timezone

from watcher.times import iso, readable


def test_times_are_written_in_utc_to_the_second_with_a_year_of_four_digits():
    assert iso(datetime(999, 1, 2, 3, 4, 5, 678, tzinfo=UTC)) == "0999-01-02T03:04:05Z"
    assert readable(datetime(26, 1, 2, 3, tzinfo=timezone(timedelta(hours=1)))) == "0026-01-02 02:00:00 UTC"
