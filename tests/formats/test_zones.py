"""Time zones: which fit a history, and what follows for its rounds and slots."""

from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import pytest

import rueless
from rueless.core.slots import skipped_slots
from rueless.core.zones import Zone
from rueless.formats.histories.reader import costs_from
from rueless.formats.tables.reader import read_table
from rueless.formats.tables.table import ReadOptions

HOURS = [f"{hour:02}:00" for hour in range(24)]


def local(text):
    return datetime.fromisoformat(text).replace(tzinfo=UTC).timestamp()


def hourly(first, last, zone="Europe/Berlin", written="offset", step="h"):
    """Whole local days, in which each price is the local hour plus a hundredth of the day of the month."""
    times = pd.date_range(first, pd.Timestamp(last) + timedelta(days=1), freq=step, tz=zone, inclusive="left")
    shown = {"offset": times, "utc": times.tz_convert("UTC"), "naive": times.tz_localize(None)}[written]
    return pd.DataFrame({"time": [each.isoformat() for each in shown], "price": times.hour + times.day / 100})


@pytest.mark.parametrize("name", ["Europe/Berlin", "America/Santiago", "Australia/Lord_Howe", "Africa/Casablanca"])
def test_a_zone_agrees_with_zoneinfo_on_every_half_hour_of_a_year(name):
    instants = local("2026-01-01") + 1800.0 * np.arange(365 * 48)
    moments = [datetime.fromtimestamp(each, ZoneInfo(name)) for each in instants]
    shown = np.array([each.replace(tzinfo=UTC).timestamp() for each in moments])
    zone, clock = Zone.named(name), instants[48:-48]
    assert (zone.local_times(instants, 0 * instants) == shown).all()
    assert (zone.skips(clock) == ~np.isin(clock, shown)).all()
    assert set(clock[zone.repeats(clock)]) == {time for time, each in zip(shown, moments, strict=True) if each.fold}


def test_a_berlin_winter_knows_the_hour_that_spring_may_skip_but_not_the_summers_clock():
    zone = rueless.read_costs(hourly("2026-01-05", "2026-01-20"), slots="day").origin.zone
    assert "Europe/Berlin" in zone.names
    assert len(zone.names) < 6
    assert skipped_slots(zone, local("2026-03-29"), HOURS).tolist() == [2]
    assert skipped_slots(zone, local("2026-03-28"), HOURS).tolist() == []
    assert zone.local_time(datetime.fromisoformat("2026-01-25T23:00Z")).isoformat() == "2026-01-26T00:00:00+01:00"
    assert zone.local_time(datetime.fromisoformat("2026-07-01T00:00+02:00")).hour == 0
    with pytest.raises(rueless.InputError, match="--zone"):
        zone.local_time(datetime.fromisoformat("2026-07-01T22:00Z"))


@pytest.mark.parametrize(
    ("items", "start", "skipped"),
    [
        (["1:00 AM", "2:00 AM", "2:00 PM"], "2026-03-29", ["2:00 AM"]),
        (["01:45", "02:00", "02:45", "03:00"], "2026-03-29T00:00", ["02:00", "02:45"]),
        (["Mon 02:00", "Sun 02:00", "Sun 03:00"], "2026-03-23", ["Sun 02:00"]),
        ([f"h{hour:02}" for hour in range(24)], "2026-03-29", ["h02"]),
        ([f"Hour {hour}" for hour in range(1, 25)], "2026-03-29", ["Hour 3"]),
        ([*HOURS[1:], "24:00"], "2026-03-29", ["03:00"]),
        (["01:00-02:00", "02:00-03:00"], "2026-03-29", ["02:00-03:00"]),
        ([str(number) for number in range(24)], "2026-03-29", []),
        (["bus", "02:00"], "2026-03-29", []),
    ],
)
def test_the_skipped_slots_are_found_however_they_are_named(items, start, skipped):
    assert [items[each] for each in skipped_slots(Zone.named("europe/berlin"), local(start), items)] == skipped


@pytest.mark.parametrize("slots", ["day", "week"])
@pytest.mark.parametrize(("first", "last"), [("2026-03-23", "2026-04-05"), ("2026-10-19", "2026-11-01")])
def test_a_series_is_the_same_in_utc_with_a_zone_with_offsets_and_in_local_time(slots, first, last):
    clean = rueless.read_costs(hourly(first, last), slots=slots)
    assert clean.origin.zone == Zone(("Europe/Berlin",))
    assert (clean.missing, np.isinf(clean.costs).sum()) == (0, "-03-" in first)
    for written, zone in (("utc", "Europe/Berlin"), ("naive", None), ("naive", "Europe/Berlin")):
        for frame in (series := hourly(first, last, written=written), series[::-1]):
            history = rueless.read_costs(frame, slots=slots, zone=zone)
            assert (history.rounds, history.items) == (clean.rounds, clean.items)
            assert (history.costs == clean.costs).all()
            assert "Europe/Berlin" in history.origin.zone.names


def test_honest_utc_is_read_as_it_stands():
    history = rueless.read_costs(hourly("2026-03-28", "2026-03-30", "UTC"), slots="day")
    assert (history.origin.zone.names, np.isfinite(history.costs).all()) == (("UTC",), True)
    for clock in ("00:00", "23:00"):
        days = pd.date_range(f"2026-10-15 {clock}", periods=20, tz="UTC")
        dates = rueless.read_costs(pd.DataFrame({"date": days, "a": 1.0, "b": 2.0})).origin.dates
        assert (dates.local == dates.seconds).all()


@pytest.mark.parametrize("zone", ["Europe/London", "Europe/Berlin", "America/New_York", "Pacific/Auckland"])
def test_local_midnights_written_in_utc_keep_their_days(zone):
    days = pd.date_range("2026-09-20", "2026-11-10", tz=zone)
    history = rueless.read_costs(pd.DataFrame({"date": days.tz_convert("UTC"), "a": 1.0, "b": 2.0}))
    assert history.origin.dates.local.tolist() == [local(str(day.date())) for day in days]


def test_daily_rounds_that_move_across_midnight_in_utc_ask_for_the_zone():
    days = pd.date_range("2026-09-20 10:30", periods=30, tz="Australia/Sydney")
    frame = pd.DataFrame({"date": days.tz_convert("UTC"), "a": 1.0, "b": 2.0})
    with pytest.raises(rueless.InputError, match="--zone"):
        rueless.read_costs(frame)
    assert set(rueless.read_costs(frame, zone="Australia/Sydney").origin.dates.local % 86_400) == {10.5 * 3600}


def test_a_log_in_utc_is_gathered_into_the_zones_days():
    log = pd.DataFrame({"time": ["2026-07-01T21:30Z", "2026-07-01T22:30Z"], "route": "bus", "minutes": [30, 40]})
    assert rueless.read_costs(log, every="day").costs.tolist() == [[35]]
    assert rueless.read_costs(log, every="day", zone="Europe/Berlin").rounds == ("2026-07-01", "2026-07-02")


@pytest.mark.parametrize("is_long", [False, True])
def test_a_table_of_clock_times_closes_the_blank_hour_that_did_not_exist(is_long):
    frame = pd.DataFrame(np.arange(72.0).reshape(3, 24), columns=HOURS)
    frame.insert(0, "date", ["2026-03-28", "2026-03-29", "2026-03-30"])
    frame.loc[[1, 2], "02:00"] = np.nan
    history = rueless.read_costs(frame.melt("date", var_name="item", value_name="cost") if is_long else frame)
    assert str(history.costs[:, 2].tolist()) == "[2.0, inf, nan]"
    assert "Europe/Berlin" in history.origin.zone.names


def test_an_unknown_zone_and_offsets_of_no_zone_are_refused():
    with pytest.raises(rueless.InputError, match="Did you mean 'Europe/Berlin'"):
        rueless.read_costs(hourly("2026-07-01", "2026-07-02"), slots="day", zone="Europe/Berlim")
    mixed = pd.concat([hourly("2026-07-01", "2026-07-02"), hourly("2026-07-03", "2026-07-04", written="utc")])
    with pytest.raises(rueless.InputError, match="--zone"):
        rueless.read_costs(mixed, slots="day")
    assert rueless.read_costs(mixed, slots="day", zone="Europe/Berlin").costs[:, 5].tolist() == [5.01, 5.02, 5.03, 5.04]


@pytest.mark.parametrize("is_long", [False, True])
def test_a_typed_column_names_its_zone(is_long):
    frame = pd.DataFrame({"time": pd.date_range("2026-01-05", periods=4, tz="Europe/Paris"), "a": 1.0, "b": 2.0})
    history = rueless.read_costs(frame.melt("time", var_name="item", value_name="cost") if is_long else frame)
    assert history.origin.zone.names == ("Europe/Paris",)


def later(history, frame, **options):
    """A file that is read on an earlier history's clock."""
    return costs_from(read_table(frame, ReadOptions(zone=history.origin.zone, **options)), directed=False)


def test_a_price_is_kept_in_an_hour_that_only_another_fitting_zone_skips():
    winter = rueless.read_costs(hourly("2026-01-05", "2026-01-08"), slots="day")
    spring = later(winter, hourly("2026-03-01", "2026-03-31"), slots="day")
    assert np.argwhere(np.isinf(spring.costs)).tolist() == [[28, 2]]


def test_summer_days_in_london_keep_their_dates_after_a_winter_that_looked_like_utc():
    days = [each.isoformat() for each in pd.date_range("2026-03-20", periods=20, tz="Europe/London")]
    frame = pd.DataFrame({"date": days, "a": 1.0, "b": 2.0})
    assert later(rueless.read_costs(frame[:8]), frame[8:]).origin.dates.local[-1] == local("2026-04-08")


@pytest.mark.parametrize("days", [["0001-01-01", "2026-01-05"], ["2026-01-05", "9999-12-31"]])
def test_the_first_and_the_last_year_have_a_zone(days):
    frame = pd.DataFrame({"date": [f"{day}T12:00+01:00" for day in days], "a": 1.0, "b": 2.0})
    assert rueless.read_costs(frame).origin.zone.names
