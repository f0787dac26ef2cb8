"""Items that are times of day: their order, and the gaps and repeats of a series that is cut into them."""

import numpy as np
import pandas as pd
import pytest

import rueless
from rueless.core.edge_names import item_key
from rueless.core.slots import in_order_of_time
from rueless.formats.histories.reader import costs_from
from rueless.formats.tables.reader import read_table
from rueless.formats.tables.table import ReadOptions

HOURS = [f"{hour:02}:00" for hour in range(24)]
SPELLINGS = [
    HOURS,
    [f"{hour}:00:00" for hour in range(24)],
    [f"{(hour - 1) % 12 + 1}:00 {'AP'[hour // 12]}M" for hour in range(24)],
    [f"{(hour - 1) % 12 + 1}{'ap'[hour // 12]}.m." for hour in range(24)],
    [f"{hour:02}:00 - {(hour + 1) % 24:02}:00" for hour in range(24)],
    [*HOURS[1:], "24:00"],
    [f"{hour} Uhr" for hour in range(24)],
    [f"h{hour}" for hour in range(24)],
    [str(hour) for hour in range(1, 25)],
    [f"Period {number}" for number in range(1, 49)],
    [f"{day} {hour}" for day in ("Mon", "Tuesday", "Fri", "Sun") for hour in ("9:00 AM", "1:00 PM")],
    ["10-11am", "11-12pm", "12-1pm", "1-2pm"],
]


def series(first, days, zone="Europe/Berlin", step="h"):
    """Local times with their offsets, and prices that all differ."""
    end = pd.Timestamp(first) + pd.Timedelta(days=days)
    times = pd.date_range(first, end, freq=step, tz=zone, inclusive="left")
    return pd.DataFrame({"time": times, "price": np.arange(float(len(times)))})


def naive(frame):
    return frame.assign(time=frame["time"].dt.tz_localize(None))


def cut(frame, **options):
    return rueless.read_costs(frame, slots="day", **options)


@pytest.mark.parametrize("names", SPELLINGS, ids=lambda names: names[2])
def test_slots_are_in_clock_order_however_rows_and_columns_come(names):
    wide = pd.DataFrame(np.tile(np.arange(float(len(names))), (3, 1)), columns=names)
    wide.insert(0, "date", ["2026-05-04", "2026-05-11", "2026-05-18"])
    long = wide.melt("date", var_name="item", value_name="cost").sort_values(["date", "cost"])
    tables = [long[len(names) // 2 :], long[::-1], wide[["date", *sorted(names)]], wide[["date", *names[::-1]]]]
    for table in tables:
        history = rueless.read_costs(table)
        assert history.items == tuple(names)
        assert history.costs[-1].tolist() == list(range(len(names)))
    assert in_order_of_time(names[::-1]) == names


def test_a_whole_day_starts_at_midnight_but_a_listed_night_and_other_names_keep_their_order():
    assert in_order_of_time(HOURS[13:] + HOURS[:13]) == HOURS
    for kept in (HOURS[22:] + HOURS[:6], ["night", "noon", "evening"]):
        assert in_order_of_time(kept) == kept
    assert rueless.read_costs(pd.DataFrame({"date": ["2026-05-04"], "3": 1.0, "1": 2.0})).items == ("3", "1")


def test_times_out_of_order_around_another_name_are_refused():
    with pytest.raises(rueless.InputError, match="'Baseload' is none"):
        in_order_of_time(["Baseload", *HOURS[::-1]])


@pytest.mark.parametrize("change", [list, reversed], ids=["oldest first", "newest first"])
def test_a_battery_buys_before_it_sells_whatever_the_order_of_the_rows(command, tmp_path, change):
    prices = {"1:00 AM": 30, "2:00 AM": 10, "10:00 AM": 20, "1:00 PM": 50}
    rows = [f"2026-05-{day:02},{slot},{price}" for day in range(1, 5) for slot, price in prices.items()]
    (path := tmp_path / "prices.csv").write_text("\n".join(["date,item,cost", *change(rows[2:])]))
    command(
        "decide",
        "start",
        run := tmp_path / "run",
        "--history",
        path,
        *["--problem", "battery", "--capacity", "1", "--power", "1"],
    )
    with rueless.open_run(run) as opened:
        assert opened.ask().solution == {"2:00 AM": 1, "1:00 PM": -1}


def test_an_outage_across_the_clock_change_stays_missing_but_for_the_hour_that_did_not_exist():
    frame = series("2026-03-27", 4)
    frame = frame[~frame["time"].between("2026-03-29 01:00+01:00", "2026-03-29 21:00+02:00")]
    for history in (cut(frame), cut(naive(frame), zone="Europe/Berlin")):
        assert np.flatnonzero(np.isinf(history.costs[2])).tolist() == [2]
        assert np.flatnonzero(np.isnan(history.costs[2])).tolist() == [1, *range(3, 22)]


@pytest.mark.parametrize(("hourly_days", "is_hourly_first"), [(1, True), (9, True), (5, False)])
def test_an_hourly_price_holds_for_its_four_quarters(hourly_days, is_hourly_first):
    quarters = series("2025-09-25", 10, step="15min")
    is_hourly = (quarters.index if is_hourly_first else quarters.index[::-1]) < 96 * hourly_days
    quarters.loc[is_hourly, "price"] = quarters["price"][is_hourly] // 4 * 4
    history = cut(quarters[~is_hourly | (quarters.index % 4 == 0)])
    assert history.costs.ravel().tolist() == quarters["price"].tolist()


def test_a_feed_that_leaves_out_repeated_prices_is_read_whole():
    frame = series("2026-06-01", 6)
    for repeated in ([3], [10, 11, 12, 13, 14, 15], [24], [60, 61]):
        for row in repeated:
            frame.loc[row, "price"] = frame.loc[row - 1, "price"]
    frame.loc[29::24, "price"] = frame["price"][28::24].to_numpy()
    history = cut(frame[frame["price"].diff() != 0])
    assert history.costs.ravel().tolist() == frame["price"].tolist()


def test_a_blank_price_a_long_gap_and_a_closed_market_are_not_filled():
    frame = series("2026-06-01", 4)
    frame.loc[30, "price"] = np.nan
    assert np.flatnonzero(np.isnan(cut(frame.drop(range(50, 55))).costs)).tolist() == [30, 50, 51, 52, 53, 54]
    assert cut(frame[frame["time"].dt.hour.isin([9, 10, 11, 13, 14])]).items == (*HOURS[9:12], *HOURS[13:15])


@pytest.mark.parametrize("hours", [[0, 1, 2, *range(5, 24)], [0, 6, 7, 8, 17, 22]])
def test_a_time_that_no_day_lists_is_no_item(hours):
    frame = series("2026-06-01", 14)
    frame = frame[frame["time"].dt.hour.isin(hours)]
    history = cut(frame)
    assert history.items == tuple(HOURS[hour] for hour in hours)
    assert history.costs.ravel().tolist() == frame["price"].tolist()
    assert rueless.read_costs(frame[: 7 * len(hours)], slots="week").costs.shape == (1, 7 * len(hours))


def test_a_daily_break_does_not_make_a_price_hold_over_an_outage():
    frame = series("2026-06-01", 14).drop(range(58, 64))
    assert cut(frame[~frame["time"].dt.hour.isin([3, 4])]).missing == 6


def test_a_lone_day_has_the_slots_that_it_leaves_out():
    assert cut(series("2026-06-01", 1).drop([3, 4])).costs[0, 2:6].tolist() == [2, 2, 2, 5]
    assert cut(series("2026-03-29", 1)).costs[0, 1:4].tolist() == [1, np.inf, 2]


def for_hourly_run(frame):
    return costs_from(read_table(frame, ReadOptions(slots="day", slot_names=HOURS)), directed=False)


def test_an_hour_of_an_hourly_run_has_the_mean_of_its_quarters():
    quarters = series("2026-06-03", 1, step="15min")
    day = for_hourly_run(quarters)
    assert (list(day.items), day.costs[0].tolist()) == (HOURS, [4 * hour + 1.5 for hour in range(24)])
    assert for_hourly_run(quarters.drop([1, 2])).costs[0, 0] == (0 + 0 + 0 + 3) / 4
    assert np.isnan(for_hourly_run(quarters[:-1]).costs[0]).tolist() == [False] * 23 + [True]
    assert for_hourly_run(series("2026-03-29", 1, step="15min")).costs[0, 1:4].tolist() == [5.5, np.inf, 9.5]
    assert "00:30" in for_hourly_run(quarters[2::4]).items


def test_the_slots_after_the_last_price_stay_missing_until_the_last_one_has_a_row():
    frame = series("2026-06-03", 1)
    day = for_hourly_run(frame[:22])
    assert (day.missing, "ends at 21:00" in day.notes[0], "add a row for 23:00" in day.notes[0]) == (2, True, True)
    assert for_hourly_run(frame.drop(22).replace({"price": {23: 21}})).costs[0, 21:].tolist() == [21] * 3


@pytest.mark.parametrize("names", SPELLINGS[1:3], ids=lambda names: names[2])
def test_a_sheet_may_come_back_with_its_times_respelt(command, tmp_path, names):
    series("2026-06-01", 3).to_csv(prices := tmp_path / "prices.csv", index=False)
    run, sheet = tmp_path / "run", tmp_path / "sheet.csv"
    command("decide", "start", run, "--history", prices, "--slots", "day", "--problem", "choose")
    command("ask", run, "--key", "2026-06-04", "--out", sheet)
    filled = pd.read_csv(sheet).assign(item=names, answer=range(24))
    filled.assign(key="2026-06-09").to_csv(sheet, index=False)
    assert "is from this run" in str(command("tell", run, "--from", sheet, status=2))
    filled[::-1].to_csv(sheet, index=False)
    command("tell", run, "--from", sheet)
    command("export", run, "--out", export := tmp_path / "export.csv")
    assert pd.read_csv(export)[HOURS].iloc[-1].tolist() == list(range(24))


def test_times_with_seconds_are_a_header_above_numbers_but_not_above_durations(tmp_path):
    (path := tmp_path / "row.csv").write_text("00:00:00,01:00:00\n5,6\n")
    assert rueless.read_costs(path).costs.tolist() == [[5, 6]]
    path.write_text("00:10:00,01:00:00\n00:12:00,01:05:00\n")
    with pytest.raises(rueless.InputError, match="no header"):
        rueless.read_costs(path)


def test_two_spellings_of_a_time_in_one_table_are_one_item():
    items = ["08:00", "20:00", "8:00:00", "8 PM"]
    table = pd.DataFrame({"round": [1, 1, 2, 2], "item": items, "cost": [1, 2, 3, 4]})
    assert rueless.read_costs(table).costs.tolist() == [[1, 2], [3, 4]]
    others = ["24:00", "00:00", "8.00", "8:00", "8h", "8:00-9:00", "8:00-10:00"]
    assert len(set(map(item_key, others))) == len(others)


def test_one_hourly_day_fills_the_slots_of_a_quarter_hourly_history():
    names = cut(series("2026-06-01", 2, step="15min")).items
    day = costs_from(read_table(series("2026-06-03", 1), ReadOptions(slots="day", slot_names=names)), directed=False)
    assert (day.items, day.costs[0].tolist()) == (names, np.repeat(np.arange(24), 4).tolist())


@pytest.mark.parametrize("slots", ["day", None])
def test_a_doubled_hour_is_refused_where_no_clock_goes_back(slots):
    frame = naive(series("2026-06-05", 4))
    with pytest.raises(rueless.InputError, match="is also on"):
        rueless.read_costs(pd.concat([frame[:51], frame[50:]]), slots=slots)
    with pytest.raises(rueless.InputError, match="is also on"):
        rueless.read_costs(naive(series("2026-10-24", 3)), slots=slots, zone="America/New_York")


@pytest.mark.parametrize("step", ["h", "15min"])
@pytest.mark.parametrize(
    ("zone", "first"),
    [("Europe/Berlin", "2026-10-24"), ("America/Santiago", "2026-04-03"), ("US/Eastern", "2026-10-31")],
)
def test_the_hour_that_comes_twice_is_read_in_either_direction(zone, first, step):
    frame = series(first, 3, zone, step)
    for local in (naive(frame), naive(frame)[::-1]):
        assert rueless.read_costs(local).costs[:, 0].tolist() == frame["price"].tolist()
        assert (cut(local).costs == cut(frame).costs).all()


def test_a_long_table_of_clock_times_may_repeat_the_autumn_hour_and_no_other():
    def long(frame):
        return pd.DataFrame(
            {"date": frame["time"].dt.date, "item": frame["time"].dt.strftime("%H:%M"), "cost": frame["price"]}
        )

    assert rueless.read_costs(long(series("2026-10-24", 3))).costs[1, 1:4].tolist() == [25, 26.5, 28]
    june = long(series("2026-06-06", 3))
    with pytest.raises(rueless.InputError, match="Keep one of the rows"):
        rueless.read_costs(pd.concat([june, june[26:27].assign(cost=0)]))


@pytest.mark.parametrize("form", ["{}T{}:00+02:00", "{} {}", "{},{}"])
@pytest.mark.parametrize("day", ["2026-06-{}", "{}.06.2026"])
def test_24_o_clock_is_the_next_days_midnight(tmp_path, form, day):
    if "T" in form and day.startswith("{"):
        form = "{} {}:00"
    times = [form.format(day.format(number), clock) for number in (13, 14, 15) for clock in [*HOURS[1:], "24:00"]]
    header = "date,time,price" if "," in form else "time,price"
    (path := tmp_path / "prices.csv").write_text(
        "\n".join([header, *(f"{time},{at}" for at, time in enumerate(times))])
    )
    history = cut(path)
    assert (history.rounds, history.costs[0, :2].tolist()) == (("2026-06-14", "2026-06-15"), [23, 24])
