"""Histories that are kept on disk."""

import gc
import pickle
import tempfile
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import rueless
from benchmarks.limits import PAST, refusal
from rueless.formats.histories.gaps import filled

ITEMS = ["a", "b", "c"]


def wide(rounds, seed=0):
    random = np.random.default_rng(seed)
    costs = np.where(random.random((rounds, 3)) < 0.1, np.nan, random.integers(1, 99, (rounds, 3)))
    costs[0] = 5
    return pd.DataFrame(costs, columns=ITEMS).assign(round=range(rounds))


def save(frame, path, is_long):
    frame = frame.melt("round", var_name="item", value_name="cost") if is_long else frame
    frame = frame.sample(frac=1, random_state=0)
    frame.to_csv(path, index=False) if path.suffix == ".csv" else frame.to_parquet(path, row_group_size=17)
    return path


@pytest.mark.usefixtures("on_disk")
@pytest.mark.parametrize("is_long", [False, True])
@pytest.mark.parametrize("suffix", [".csv", ".parquet"])
def test_a_shuffled_history_on_disk_replays_as_its_array(tmp_path, suffix, is_long):
    frames = {"costs": wide(50), "hints": wide(50, 1), "current": wide(50, 2).fillna(0)}
    files = {name: save(frame, tmp_path / f"{name}{suffix}", False) for name, frame in frames.items()}
    files["costs"] = save(frames["costs"], files["costs"], is_long)
    oracle = rueless.problems.Choose(ITEMS[::-1]).oracle()
    streamed = rueless.replay_decisions(oracle, **files)
    whole = rueless.replay_decisions(oracle, **{name: frame[ITEMS[::-1]].to_numpy() for name, frame in frames.items()})
    assert streamed.missing == frames["costs"].isna().to_numpy().sum()
    for name, each in whole.policies.items():
        assert streamed.policies[name].by_round == pytest.approx(each.by_round)


@given(st.lists(st.lists(st.sampled_from([np.nan, 1, 2, 7]), min_size=3, max_size=3), max_size=8), st.integers(1, 4))
def test_gaps_are_filled_across_blocks_as_pandas_would(rows, height):
    frame = pd.DataFrame([[np.nan, 3, np.nan], *rows])
    expected = frame.ffill().T.fillna(frame.median(axis=1).ffill()).T
    blocks = np.split(frame.to_numpy(), range(height, len(frame), height))
    assert np.array_equal(np.concatenate(list(filled(blocks))), expected)


@pytest.mark.usefixtures("on_disk")
def test_the_file_goes_with_the_history_and_a_pickle_outlives_it(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(scratch := tmp_path / "scratch"))
    with pytest.raises(rueless.StorageError, match="TMPDIR"):
        rueless.read_costs(file := save(wide(50), tmp_path / "costs.csv", False))
    scratch.mkdir()
    history = rueless.read_costs(file)
    assert list(scratch.iterdir())
    stored = pickle.dumps(history)
    del history
    gc.collect()
    assert not list(scratch.iterdir())
    assert np.array_equal(pickle.loads(stored).costs, wide(50)[ITEMS], equal_nan=True)


@pytest.mark.usefixtures("on_disk")
def test_a_change_of_unit_between_pieces_is_seen(write):
    rows = [f"{round},a,{'$' if round < 2 else '€'}5\n" for round in range(4)]
    with pytest.raises(rueless.InputError, match=r"line 4, .*differ in unit"):
        rueless.read_costs(write("round,item,cost\n" + "".join(rows)))


@pytest.mark.parametrize("is_long", [False, True])
def test_memory_does_not_follow_the_cells(tmp_path, monkeypatch, is_long):
    for name, value in {"spill.IN_MEMORY_BYTES": 0, "blocks.IN_MEMORY_BYTES": 0, "blocks.BLOCK_CELLS": 6_000}.items():
        monkeypatch.setattr(f"rueless.formats.{name}", value)
    peaks = []
    for rounds in (3, 512, 1_280):
        frame = pd.DataFrame(np.ones((rounds, 60))).add_prefix("x").assign(round=range(rounds))
        frame = frame.melt("round", var_name="item", value_name="cost") if is_long else frame
        frame.to_csv(tmp_path / "costs.csv", index=False)
        tracemalloc.start()
        assert rueless.read_costs(tmp_path / "costs.csv").missing == 0
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] - peaks[1] < 768 * 60 * 8


QUICK = ("File size", "Cells, long history", "Features, relu", "Long text, Parquet", "A line")


@pytest.mark.parametrize(
    "name", [name if name in QUICK else pytest.param(name, marks=pytest.mark.slow) for name in PAST]
)
def test_input_past_a_limit_is_refused_within_a_gigabyte(name, tmp_path):
    assert refusal(name, tmp_path)
