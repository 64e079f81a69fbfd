"""Time zones, `send_at` and quiet hours, also across changes of daylight saving."""

from datetime import datetime, time, timedelta
from zoneinfo import ZoneInfo

import pytest

from tests.support.sites import BLOCKED, GOOD
from watcher.alerts.local_time import latest_due, next_digest, quiet_until
from watcher.archive.refs import parse_period
from watcher.errors import InputError
from watcher.settings.load import load
from watcher.settings.values import Hours

BERLIN = ZoneInfo("Europe/Berlin")  # in 2027, the clocks change on 28 March and 31 October
NIGHTS = '[watch]\ntimezone = "Europe/Berlin"\nquiet_hours = "22:00-07:00"\nsend_at = "08:30"\n'


def at(text):
    return datetime.fromisoformat(f"2027-{text}Z")


def hours(send_at="08:30", *quiet):
    return Hours(BERLIN, time.fromisoformat(send_at), tuple(map(time.fromisoformat, quiet)))


@pytest.mark.parametrize(
    ("period", "send_at", "now", "due"),
    [
        ("daily", "08:30", "03-27T07:29", "03-27T07:30"),
        ("daily", "08:30", "03-27T07:30", "03-28T06:30"),
        ("daily", "08:30", "10-30T06:30", "10-31T07:30"),
        ("daily", "02:30", "03-27T12:00", "03-28T01:30"),  # which the clocks skip
        ("daily", "02:30", "10-31T00:30", "11-01T01:30"),  # which they repeat
        ("weekly", "00:30", "03-22T12:00", "03-28T22:30"),  # Monday only in Berlin
    ],
)
def test_a_digest_keeps_its_local_time(period, send_at, now, due):
    assert next_digest(period, hours(send_at), at(now)) == at(due)


@pytest.mark.parametrize(
    ("quiet", "now", "until"),
    [
        (("22:00", "07:00"), "03-27T20:59", None),
        (("22:00", "07:00"), "03-27T21:00", "03-28T05:00"),
        (("22:00", "07:00"), "03-28T05:00", None),
        (("22:00", "07:00"), "10-31T05:30", "10-31T06:00"),
        (("12:00", "14:00"), "07-01T11:59", "07-01T12:00"),
        (("18:00", "00:00"), "07-01T21:59", "07-01T22:00"),
    ],
)
def test_quiet_hours_end_by_the_local_clock(quiet, now, until):
    assert quiet_until(hours("08:00", *quiet), at(now)) == (until and at(until))


@pytest.mark.parametrize(
    ("period", "now", "day"),
    [
        ("weekly", "03-29T06:29", "03-22"),
        ("weekly", "03-29T06:30", "03-29"),
        ("monthly", "11-01T07:29", "10-01"),
        ("monthly", "11-01T07:30", "11-01"),
    ],
)
def test_a_summary_falls_due_at_the_local_time(period, now, day):
    assert f"{latest_due(period, hours(), at(now)):%m-%d}" == day


def test_a_typed_day_is_as_long_as_the_local_one():
    for text, length in (("2027-03-28", 23), ("2027-10-31", 25), ("2027-10-31T02", 1), ("2027-03", 743)):
        first, last = parse_period(text, at("12-01T00:00"), BERLIN)
        assert last - first + timedelta(microseconds=1) == timedelta(hours=length)
    assert parse_period("2027-07-01T09:30Z", at("12-01T00:00"), BERLIN)[0] == at("07-01T09:30")


@pytest.mark.parametrize(
    ("line", "read"),
    [
        ('send_at = "8:30"', "08:30"),
        ("send_at = 08:30:00", "08:30"),
        ('send_at = "5 pm"', "17:00"),
        ('quiet_hours = "22:00 – 7:00"', ("22:00", "07:00")),
        ('quiet_hours = ["18:00", "24:00"]', ("18:00", "00:00")),
        ('quiet_hours = "none"', ()),
        ('timezone = "america/new york"', "America/New_York"),
    ],
)
def test_times_are_read_as_people_write_them(tmp_path, line, read):
    (tmp_path / "w.toml").write_text(f"[watch]\n{line}", "utf-8")
    assert getattr(load(tmp_path / "w.toml").watch, line.split()[0]) == read


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ('send_at = "25:00"', "watch.send_at: is not a time of day"),
        ("send_at = 8", "is not a time of day"),
        ('quiet_hours = "22:00"', "is not two times of day"),
        ('quiet_hours = "07:00-07:00"', "ends when it begins"),
        ('timezone = "Berlin"', "did you mean Europe/Berlin?"),
    ],
)
def test_a_mistake_is_named(tmp_path, line, said):
    (tmp_path / "w.toml").write_text(f"[watch]\n{line}")
    with pytest.raises(InputError, match=said):
        load(tmp_path / "w.toml")


@pytest.fixture
def night(world, site, clock):
    """A warning is raised at 23:00 in Berlin, on the night in which the clocks go forward."""
    clock.now = at("03-27T21:45")
    world.configure(NIGHTS)
    site.serve(GOOD)
    world.add(site, "--every", "12h")
    site.serve(status=404)
    world.check()


def tones(world):
    return [subject.partition(" ")[0] for subject in world.mail.subjects]


@pytest.mark.database
class TestQuietHours:
    def test_a_warning_waits_for_the_morning_and_the_monitor_is_well(self, world, night, clock):
        assert (tones(world), world.told) == ([], [("raised", "file_missing")])
        clock.now = at("03-28T04:59")
        world.run("check")
        assert tones(world) == [] and "mail: held by quiet hours" in world.run("alerts").stdout
        assert [(each["held"], each["waiting"]) for each in world.json("status")["channels"]] == [
            (1, 0),
            (0, 0),
        ]
        world.check(2, minutes=1)
        assert tones(world) == ["[WARNING]"]

    def test_what_came_and_went_is_one_message(self, world, night, site):
        site.serve(GOOD)
        world.check()
        world.check(minutes=8 * 60)
        (mail,) = world.mail.messages
        assert "since resolved" in mail.text

    def test_a_critical_alert_passes_alone(self, world, night, make_site):
        other = make_site()
        world.add(other)
        other.serve(BLOCKED)
        world.check()
        assert tones(world) == ["[CRITICAL]"] and "more alert" not in world.mail.subjects[0]
        world.check(minutes=8 * 60)
        assert tones(world) == ["[CRITICAL]", "[WARNING]"]

    def test_what_a_critical_alert_replaces_does_not_come_after_it(self, world, night, site):
        site.serve(BLOCKED)
        world.check()
        world.check(minutes=8 * 60)
        assert tones(world) == ["[CRITICAL]"]

    def test_a_retry_waits_too(self, world, site, clock):
        clock.now = at("03-27T20:30")
        world.configure(NIGHTS)
        world.add(site)
        world.mail.stop()
        site.serve(status=404)
        world.check()
        world.mail.start()
        world.check(minutes=20)
        assert tones(world) == []
        world.check(minutes=8 * 60)
        assert tones(world)[0] == "[WARNING]"

    def test_changed_settings_free_what_is_held(self, world, night):
        world.configure()
        world.check()
        assert tones(world) == ["[WARNING]"]

    def test_a_clock_that_is_set_back_frees_what_is_held(self, world, night, clock):
        clock.now = at("01-10T12:00")
        world.run("check")
        assert tones(world) == ["[WARNING]"]

    def test_a_shell_without_settings_follows_them(self, world, night, clock, monkeypatch):
        monkeypatch.delenv("WATCHER_CONFIG")
        world.check()
        assert [each["held"] for each in world.json("channels")] == [1, 0]


def test_a_digest_goes_out_at_the_channels_own_time(world, site, clock):
    clock.now = at("03-13T15:00")  # New York's clocks go forward the next night
    channel = (
        '[channels.ny]\ntype = "email"\nto = "ny@example.com"\nmin_severity = "critical"\ndigest = "daily"\n'
    )
    world.configure(f'{NIGHTS}{channel}timezone = "America/New_York"', channels=False)
    world.add(site)
    site.serve(status=404)
    world.check()
    assert world.json("alerts")[0]["deliveries"][0]["next_attempt_at"] == "2027-03-14T12:30:00Z"
    clock.now = at("03-14T12:30")
    world.run("check")
    assert tones(world) == ["[DIGEST]"] and "2027-03-13 10:15:00 EST" in world.mail.messages[0].text


def test_commands_read_and_write_local_times_and_json_stays_in_utc(world, night, site):
    assert "2027-03-27 23:00:00 CET" in world.run("alerts").stdout
    assert world.json("alerts")[0]["timestamp"] == "2027-03-27T22:00:00Z"
    shown = world.run("history", site.origin).stdout
    assert "FROM (Europe/Berlin)" in shown and "2027-03-27 22:45:00" in shown
    assert world.run("show", f"{site.origin}@2027-03-27T22:50").stdout_bytes == GOOD
    since = ("2027-03-27T23:00", "2027-03-27T23:01", "1h")
    assert [len(world.json("alerts", "--since", each)) for each in since] == [1, 0, 1]
    assert "is not a date or an age" in world.run("alerts", "--since", "soon", status=2).stderr


def test_a_diff_further_back_than_the_history_starts_at_its_first_version(world, night, site):
    for ref in ("30d", "2020-01-01"):
        result = world.run("diff", site.origin, ref)
        assert "from version 1 " in result.stdout and "starts at its first version" in result.stderr
    assert "its history begins at" in world.run("diff", site.origin, "30d", "20d", status=2).stderr


@pytest.mark.database
def test_what_has_waited_out_one_quiet_period_goes_out_though_cron_runs_only_at_night(world, make_site):
    def night(day):
        world.clock.now = at(f"06-{day:02}T01:00")
        world.run("check", "--due")
        return [each.split()[0] for each in world.mail.subjects]

    boss = '[channels.boss]\ntype = "email"\nto = ["b@example.com"]\nsummary = "weekly"\n'
    world.configure(NIGHTS + boss, channels=False)
    first, second = make_site(GOOD), make_site(GOOD)
    world.clock.now = at("06-02T01:00")
    world.run("add", first.origin, second.origin)
    first.serve(GOOD + b"Disallow: /blog/\n")
    assert night(3) == []
    first.serve(GOOD)
    second.serve(GOOD + b"Disallow: /news/\n")
    assert night(4) == ["[WARNING]"]  # with its end, and without the other site's
    assert (
        "since resolved" in world.mail.messages[0].text and second.origin not in world.mail.messages[0].text
    )
    assert night(5) == ["[WARNING]", "[WARNING]"]
    assert night(8) == ["[WARNING]", "[WARNING]"]
    assert night(9) == ["[WARNING]", "[WARNING]", "[SUMMARY]"]
