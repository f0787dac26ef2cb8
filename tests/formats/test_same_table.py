"""One table in every form that it can be given in, against values that are worked out by plain arithmetic."""

import os
from datetime import date, datetime, timedelta

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import rueless
from rueless.formats.pools import ColumnRoles, read_pool
from rueless.formats.tables.reader import read_table
from rueless.formats.tables.table import ReadOptions
from rueless.order.features.encoding import features_of
from rueless.order.labels import ClassNames

EXAMPLES = int(os.environ.get("RUELESS_EXAMPLES", "15"))
EPOCH = datetime(1970, 1, 1)

# A workbook keeps times to the millisecond.
days = st.dates(date(1950, 1, 1), date(2100, 1, 1))
moments = st.integers(0, 4 * 10**12).map(lambda count: EPOCH + timedelta(milliseconds=count))
durations = st.integers(-(10**6), 10**10).map(lambda count: timedelta(milliseconds=count))
tiny_durations = st.integers(0, 999).map(lambda count: timedelta(microseconds=count))
large = st.integers(2**53, 2**63 - 1)
units = st.sampled_from(["ms", "us", "ns"])
CODES = ["01", "001", "1", "0", "00", "10", "010"]


def sheet_cell(value):
    """What a sheet's numbers cannot hold goes in as text."""
    is_too_fine = isinstance(value, timedelta) and value.microseconds % 1_000
    return str(value) if is_too_fine or (isinstance(value, int) and value >= 2**53) else value


def frames_and_files(table, folder):
    nullable = {pa.int64(): pd.Int64Dtype()}.get
    frames = {
        "pandas": table.to_pandas(types_mapper=nullable),
        "pandas on Arrow": table.to_pandas(types_mapper=pd.ArrowDtype),
        "polars": pl.from_arrow(table),
        "Arrow": table,
    }
    files = {ending: folder / f"table.{ending}" for ending in ("parquet", "csv", "xlsx")}
    pq.write_table(table, files["parquet"])
    frames["pandas"].to_csv(files["csv"], index=False)
    book = openpyxl.Workbook()
    book.active.append(table.column_names)
    for row in frames["polars"].iter_rows():
        book.active.append(list(map(sheet_cell, row)))
    book.save(files["xlsx"])
    return frames, files


def number(value):
    if isinstance(value, date):
        value = datetime.fromisoformat(value.isoformat()) - EPOCH
    return np.nan if value is None else value.total_seconds() if isinstance(value, timedelta) else float(value)


def column(data, values, rows):
    """The first cell is never missing."""
    return [data.draw(values), *data.draw(st.lists(st.none() | values, min_size=rows - 1, max_size=rows - 1))]


def close(expected):
    """Seconds may differ from Python's own in the last bit."""
    return pytest.approx(np.array(expected), rel=1e-15, abs=0, nan_ok=True)


@settings(max_examples=EXAMPLES)
@given(st.data())
def test_every_form_of_a_history_gives_the_same_costs(tmp_path_factory, data):
    rounds = data.draw(
        st.lists(data.draw(st.sampled_from([days, moments, large])), min_size=2, max_size=5, unique=True)
    )
    rounds = sorted(rounds, reverse=len(rounds) != 2 and data.draw(st.booleans()))
    kinds = {"01": durations, "001": tiny_durations, "1": data.draw(st.sampled_from([durations, large]))}
    costs = {item: column(data, kind, len(rounds)) for item, kind in kinds.items()}
    if rounds[0] > rounds[1]:
        costs = {item: values[::-1] for item, values in costs.items()}
    types = {"01": pa.duration(data.draw(units)), "001": pa.duration(data.draw(st.sampled_from(["us", "ns"])))}
    if kinds["1"] is durations and data.draw(st.booleans()):
        table = pa.table(
            {
                "round": rounds * 3,
                "item": [item for item in costs for _ in rounds],
                "cost": pa.array([cost for values in costs.values() for cost in values], types["001"]),
            }
        )
    else:
        table = pa.table({"round": rounds, **{item: pa.array(each, types.get(item)) for item, each in costs.items()}})
    expected = [[number(costs[item][row]) for item in costs] for row in np.argsort(rounds)]
    frames, files = frames_and_files(table, tmp_path_factory.mktemp("history"))
    for form, source in {**frames, **files}.items():
        history = rueless.read_costs(source)
        assert history.items == tuple(costs), form
        assert history.costs == close(expected), form
        np.testing.assert_array_equal(history.costs, rueless.read_costs(table).costs, form)


@settings(max_examples=EXAMPLES)
@given(st.data())
def test_every_form_of_a_pool_gives_the_same_features(tmp_path_factory, data):
    rows = data.draw(st.integers(4, 8))
    kinds = {"day": days, "at": moments, "wait": durations, "lag": tiny_durations, "serial": large}
    values = {name: column(data, kind, rows) for name, kind in kinds.items()}
    codes = ["01", "1", "1", *column(data, st.sampled_from(CODES), rows - 3)]
    labels = data.draw(st.lists(st.sampled_from(CODES), min_size=rows, max_size=rows))
    types = {"at": pa.timestamp(data.draw(units)), "wait": pa.duration(data.draw(units))}
    table = pa.table({**{name: pa.array(each, types.get(name)) for name, each in values.items()}, "code": codes})
    numbers = np.array([list(map(number, each)) for each in values.values()]).T
    numbers = np.where(np.isnan(numbers), np.nanmedian(numbers, axis=0), numbers)
    expected = np.hstack([numbers, [[code == level for level in dict.fromkeys(codes)] for code in codes]])
    frames, files = frames_and_files(table.append_column("label", [labels]), tmp_path_factory.mktemp("pool"))
    found = {
        form: features_of(frame.drop(columns="label") if "pandas" in form else frame.select(table.column_names))
        for form, frame in frames.items()
    }
    found["dict"] = features_of(table.to_pydict())
    for form, path in files.items():
        pool = read_pool(read_table(path, ReadOptions()), ColumnRoles("label"), ClassNames())
        assert pool.labels.tolist() == labels, form
        found[form] = pool.features
    for form, features in found.items():
        # The median of two durations of opposite signs may lose digits.
        assert features.matrix == pytest.approx(expected, rel=1e-15, abs=1e-12), form
        np.testing.assert_array_equal(features.matrix, found["Arrow"].matrix, form)
