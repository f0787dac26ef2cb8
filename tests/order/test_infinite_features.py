"""An infinite feature is refused, however it comes."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse

import rueless

COLUMNS = {
    "numbers": [1.0, 2.0, np.inf, 4.0],
    "durations": ["01:05:00", "01:10:00", "inf", "02:00:00"],
    "timedeltas": [pd.Timedelta(hours=1), pd.Timedelta(hours=2), np.inf, pd.Timedelta(hours=3)],
    "dates": ["2026-01-01", "2026-01-02", "-Infinity", "2026-01-05"],
    "mostly signs": ["1", "", "∞", "∞"],
}


@pytest.mark.parametrize("cells", COLUMNS.values(), ids=COLUMNS)
def test_it_is_refused_with_its_cell(tmp_path, command, cells):
    frame, good = pd.DataFrame({"x": cells, "z": [1, 5, 2, 3]}), {"x": [1, 2], "z": [3, 4]}
    for X in (frame, frame.to_dict("list")):
        for use in (rueless.Orderer, rueless.plan, rueless.Orderer(good).add):
            with pytest.raises(rueless.InputError, match="row 2, column 'x'"):
                use(X)
    frame.to_csv(table := tmp_path / "pool.csv", index=False)
    assert "line 4, column 'x'" in str(command("order", "start", tmp_path / "run", table, status=2))
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize("form", [np.array, sparse.csr_array, pl.DataFrame])
def test_it_is_refused_in_an_array(tmp_path, form):
    X = form(np.array([[1.0, 2.0], [3.0, 1.0], [-np.inf, 4.0]]))
    for use in (
        rueless.plan,
        lambda X: rueless.replay_order(X, [1, 2, 3]),
        lambda X: rueless.start_run(tmp_path / "r", X),
    ):
        with pytest.raises(rueless.InputError, match="inf is out of range"):
            use(X)


def test_it_may_be_one_word_among_others():
    assert rueless.Orderer({"x": ["inf", "sup", "mid", "sup", "mid"]}).notes == ("Text used as categories: 'x'.",)
