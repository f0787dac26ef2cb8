from datetime import timedelta

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import rueless
from rueless.order.features.encoding import features_of

TRIPS = {"bus": np.array([630, 690], "m8[s]").astype("m8[ns]"), "train": np.array([1_200, 1_200], "m8[s]")}


def test_durations_in_different_units_are_all_seconds(tmp_path):
    pq.write_table(pa.table({"round": [1, 2], **TRIPS}), tmp_path / "trips.parquet")
    history = rueless.read_costs(tmp_path / "trips.parquet")
    assert history.costs.tolist() == [[630, 1_200], [690, 1_200]]
    assert history.notes == ("Durations are counted in seconds.",)


@pytest.mark.parametrize(
    ("cell", "seconds"),
    [
        ("0 days 00:10:30", 630),
        ("-1 days +23:59:59.5", -0.5),
        ('"1 day, 2:00:00"', 93_600),
        ("2 days", 172_800),
        ("30:00:00", 108_000),
        ("PT10M30.25S", 630.25),
        ("P1DT1H", 90_000),
    ],
)
def test_durations_written_as_text(write, cell, seconds):
    history = rueless.read_costs(write(f"round,item,cost\n1,bus,{cell}\n1,train,0:20:00\n"))
    assert history.costs.tolist() == [[seconds, 1_200]]
    assert "Durations are counted in seconds." in history.notes


def test_a_word_among_durations_is_refused(write):
    with pytest.raises(rueless.InputError, match=r"line 3.*'late'"):
        rueless.read_costs(write("round,bus,train\n1,0:10:00,0:20:00\n2,late,0:20:00\n"))


def test_a_time_of_day_beside_plain_costs_is_no_item(write):
    assert rueless.read_costs(write("round,left,bus,train\n1,,5,6\n2,08:30:00,7,8\n")).items == ("bus", "train")


def test_durations_told_in_python_are_seconds():
    decider = rueless.Decider(rueless.problems.Choose(["bus", "train"]).oracle())
    for costs in ([each[0] for each in TRIPS.values()], pd.DataFrame(TRIPS).iloc[0]) * 2:
        decider.tell(decider.ask(), costs)
    assert decider.summary().hindsight == 4 * 630
    for label in (np.timedelta64(90 * 10**9, "ns"), timedelta(seconds=90)):
        orderer = rueless.Orderer([[1.0], [2.0]])
        orderer.tell(orderer.ask(), label)
        assert orderer.ask().prediction == 90
    assert rueless.Orderer([[1.0], [2.0]], labels=np.array([90 * 10**9, "NaT"], "m8[ns]")).ask().prediction == 90


def counting_down(name):
    return pd.DataFrame({"a": [9, 3, 8, 1], "b": [2, 7, 4, 6]}, index=pd.RangeIndex(4, 0, -1, name=name))


@pytest.mark.parametrize("form", [lambda frame: frame, pa.table])
def test_rounds_in_a_range_index_are_sorted(form):
    history = rueless.read_costs(form(counting_down("round")))
    assert history.rounds == ("1", "2", "3", "4")
    assert history.costs[:, 0].tolist() == [1, 8, 3, 9]


def test_a_range_index_under_another_name_is_no_item_and_may_not_count_down_unexplained():
    frame = counting_down("step")
    with pytest.raises(rueless.InputError, match="--column round=step"):
        rueless.read_costs(frame)
    assert rueless.read_costs(frame, columns={"round": "step"}).costs[0].tolist() == [1, 6]
    assert rueless.read_costs(frame, columns={"round": "none"}).costs[0].tolist() == [9, 2]
    assert rueless.read_costs(frame[::-1]).items == ("a", "b")


def test_rounds_beyond_the_digits_of_a_float_stay_apart():
    frame = pl.DataFrame({"round": [2**60 + 1, 2**60], "item": ["a", "a"], "cost": [5, 7]})
    assert rueless.read_costs(frame).costs.tolist() == [[7], [5]]


@pytest.mark.parametrize("form", [pd.DataFrame, pl.DataFrame, pa.table, dict])
def test_dates_tiny_durations_and_large_integers_as_features(form):
    days = pd.Series(pd.to_datetime(["1970-01-02", None, "1970-01-04"])).dt.date
    table = {
        "day": days if form is pd.DataFrame else [days[0], None, days[2]],
        "lag": np.array([250, 500, 750], "m8[ns]"),
        "serial": [2**60 + 1, 2**61, 2**62],
    }
    assert features_of(form(table)).matrix.T.tolist() == [
        [86_400, 172_800, 259_200],
        [2.5e-7, 5e-7, 7.5e-7],
        [2.0**60, 2.0**61, 2.0**62],
    ]


NOTE, ROWS = "x" * 32_000, 10_000


def as_codes():
    return pa.DictionaryArray.from_arrays(np.zeros(ROWS, np.int32), [NOTE])


@pytest.mark.parametrize(
    "table",
    [
        lambda: pa.table({"note": as_codes()}),
        lambda: pd.DataFrame({"note": pd.Categorical.from_codes([0] * ROWS, [NOTE])}),
        lambda: pd.DataFrame({"note": pd.Series([NOTE] * ROWS, dtype=object)}),
        lambda: pl.DataFrame({"note": [NOTE]}).select(pl.col("note").gather([0] * ROWS)),
        lambda: pl.from_arrow(pa.table({"note": as_codes()})),
    ],
)
@pytest.mark.parametrize("job", [rueless.plan, rueless.read_costs])
def test_a_frame_that_repeats_a_long_text_is_refused(table, job):
    with pytest.raises(rueless.InputError, match="limit of 100,000,000"):
        job(table())


@pytest.mark.parametrize("table", [{"note": [NOTE] * ROWS}, [[1, NOTE]] * ROWS])
def test_a_list_that_repeats_a_long_text_is_refused(table):
    with pytest.raises(rueless.InputError, match="limit of 100,000,000"):
        rueless.plan(table)


@pytest.mark.parametrize(
    ("nested", "options"),
    [
        (False, {}),
        (True, {}),
        (False, {"use_dictionary": False, "compression": "zstd"}),
        (False, {"use_dictionary": False, "column_encoding": {"note": "DELTA_BYTE_ARRAY"}}),
    ],
)
def test_every_packing_of_repeated_text_in_parquet_is_counted(tmp_path, monkeypatch, nested, options):
    def planned(length):
        notes = [f"{kind}" * length for kind in [1] * 500 + [2] * 500]
        table = pa.table({"size": np.arange(1_000) % 7, "note": [[each] for each in notes] if nested else notes})
        pq.write_table(table, tmp_path / "pool" / "notes.parquet", **options)
        return rueless.plan_files(tmp_path / "pool", tmp_path / "plan.parquet", model="linear", drop="note", workers=1)

    (tmp_path / "pool").mkdir()
    monkeypatch.setattr("rueless.core.text_size.MAX_LONG_TEXT", 1_000_000)
    assert planned(1_000).rows == 1_000
    with pytest.raises(rueless.InputError, match="limit of 1,000,000"):
        planned(3_000)
    with pytest.raises(rueless.InputError, match="limit of 1,000,000"):
        rueless.read_costs(tmp_path / "pool" / "notes.parquet")
