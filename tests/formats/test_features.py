"""Tables of features, and series that are cut into slots."""

import numpy as np
import pandas as pd
import pytest

import rueless
from rueless.replay.known import known_before

COSTS = "date,a--b,b--c\n2026-01-05,1,2\n2026-01-06,2,1\n2026-01-07,1,3\n"
ORACLE = rueless.problems.Choose(["b--c", "a--b"]).oracle()


@pytest.fixture
def features(write):
    def read(*texts, costs=COSTS):
        paths = [write(text, f"features{number}.csv") for number, text in enumerate(texts)]
        history = rueless.read_costs(write(costs))
        return [each.features for each in known_before(history, ORACLE, paths)[0].by_round()]

    return read


def test_tables_by_round_and_by_item_are_matched_by_date_and_name(features):
    by_round = "day,date,rain,sky\nWed,7 Jan 2026,4,Sun\nMon,5 Jan 2026,NA,sun\n"
    by_edge = "date;source;target;load\n2026-01-06;B;a;1.5\n2026-01-06;b;c;2\n2026-01-05;a;b;3\n2026-01-05;a;a;9\n"
    expected = [
        {"day": "Mon", "rain": np.nan, "sky": "Sun", "load": [np.nan, 3]},
        {"day": np.nan, "rain": np.nan, "sky": np.nan, "load": [2, 1.5]},
        {"day": "Wed", "rain": 4, "sky": "Sun", "load": [np.nan, np.nan]},
    ]
    np.testing.assert_equal(features(by_round, by_edge), expected)


def test_times_without_a_zone_are_local_and_a_repeated_hour_keeps_its_order(features):
    costs = "time,a--b,b--c\n" + "".join(f"2025-10-26T0{each}:00,1,2\n" for each in ("1:00+02", "2:00+02", "2:00+01"))
    local = "time,rain\n2025-10-26 01:00,1\n2025-10-26 02:00,2\n2025-10-26 02:00,3\n"
    in_utc = "time,rain\n2025-10-26T01:00Z,3\n2025-10-26T00:00Z,2\n2025-10-25T23:00Z,1\n"
    assert features(local, costs=costs) == features(in_utc, costs=costs) == [{"rain": 1}, {"rain": 2}, {"rain": 3}]


@pytest.mark.parametrize(
    ("texts", "message"),
    [
        (["date,item,load\n2026-01-05,a--x,1\n"], "line 2, column 'item': the costs have no item 'a--x'"),
        (["date,rain\n2026-01-05,1\n2026-01-05 09:00,1\n"], "line 3, column 'date': the costs have no round"),
        (["round,rain\n1,1\n2,1\n3,1\n"], "no round '1'"),
        (["date,rain\n2026-01-05,1\n2026-01-05,2\n"], "line 3: this row has the same round as line 2"),
        (["date,item,load\n2026-01-05,a--b,1\n2026-01-05,b--a,1\n"], "same round and item as line 2"),
        (["date,rain\n2026-01-05,1\n2026-01-06,heavy\n2026-01-07,2\n"], "line 3, column 'rain': 'heavy' is not a"),
        (["date,rain\n2026-01-05,none at all\n2026-01-06,heavy\n2026-01-07,2\n"], "is not a number"),
        (["rain,wind\n1,1\n2,1\n"], "it has 2 rounds, and the costs have 3"),
        (["item,load\na--b,1\n"], "needs a round column"),
        (["date,item\n2026-01-05,a--b\n"], "no column holds a feature"),
        (["date,rain\n2026-01-05,1\n"] * 2, "has the feature 'rain' too"),
    ],
)
def test_a_bad_table_of_features_is_refused_with_its_place(features, texts, message):
    with pytest.raises(rueless.InputError, match=message):
        features(*texts)


def test_arrays_follow_the_columns_of_the_costs(write):
    history, load = rueless.read_costs(write(COSTS)), np.arange(6).reshape(3, 2)
    for each in (load, load.tolist(), pd.DataFrame(load[:, ::-1], columns=["b--c", "a--b"])):
        first = next(known_before(history, ORACLE, {"load": each, "sky": ["sun", None, "rain"]})[0].by_round())
        np.testing.assert_equal(first.features, {"load": [1, 0], "sky": "sun"})
    with pytest.raises(rueless.InputError, match=r"shape \(2,\)"):
        known_before(history, ORACLE, {"load": [1, 2]})


def series(start, hours, *, has_zone):
    times = pd.date_range(start, periods=hours, freq="h", tz="Europe/Berlin")
    return pd.DataFrame({"time": times if has_zone else times.tz_localize(None), "price": np.arange(float(hours))})


@pytest.mark.parametrize("has_zone", [True, False])
def test_days_of_23_and_25_hours_are_cut_into_24_slots(has_zone):
    spring = rueless.read_costs(series("2025-03-28 22:00", 2 + 24 + 23 + 24, has_zone=has_zone), slots="day")
    assert spring.rounds == ("2025-03-29", "2025-03-30", "2025-03-31")
    assert spring.items == tuple(f"{hour:02}:00" for hour in range(24))
    assert spring.costs[1, :5].tolist() == [26, 27, np.inf, 28, 29]
    autumn = rueless.read_costs(series("2025-10-25", 24 + 25 + 24, has_zone=has_zone), slots="day")
    assert autumn.costs[1:, :4].tolist() == [[24, 25, 26.5, 28], [49, 50, 51, 52]]
    notes = " ".join(spring.notes + autumn.notes)
    assert all(each in notes for each in ("'2025-03-30', a day of 23", "'2025-10-26', a day of 25", "'2025-03-28'"))


def test_features_are_cut_into_the_same_slots():
    prices = series("2025-10-24 23:00", 1 + 24 + 25, has_zone=True)
    history = rueless.read_costs(prices, slots="day")
    oracle = rueless.problems.Battery(history.items, capacity=1, power=1).oracle()
    _, second = known_before(history, oracle, prices.rename(columns={"price": "wind"}))[0].by_round()
    assert (second.time, second.features["wind"][:4].tolist()) == ("2025-10-26", [25, 26, 27, 29])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda prices: prices.assign(load=1), "--column cost=NAME"),
        (lambda prices: prices.assign(item="a"), "has items"),
        (lambda prices: prices.assign(time=range(len(prices))), "column of dates"),
        (lambda prices: prices[::24], "only one time in each day"),
        (lambda prices: prices.replace({pd.Timestamp("2025-01-02 05:00"): pd.Timestamp("2025-01-02 05:01")}), "05:01"),
        (lambda prices: pd.concat([prices, prices[30:31]]), "is also on"),
    ],
)
def test_a_series_that_cannot_be_cut_is_refused(change, message):
    with pytest.raises(rueless.InputError, match=message):
        rueless.read_costs(change(series("2025-01-01", 24 * 7, has_zone=False)), slots="day")
