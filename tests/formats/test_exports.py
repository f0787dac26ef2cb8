"""A run's export as a history, and dates whose order of day and month is known from elsewhere."""

import numpy as np
import pandas as pd
import pytest

import rueless
from rueless.formats.tables.reader import read_table
from rueless.formats.tables.table import ReadOptions


@pytest.mark.parametrize("ending", ["csv", "xlsx", "parquet"])
@pytest.mark.parametrize("items", [["bus", "taxi"], ["key", "fee"], ["=a", "filled"]])
def test_an_export_gives_back_the_costs_that_were_told(tmp_path, command, ending, items):
    oracle = rueless.problems.Choose(items).oracle()
    with rueless.start_run(path := tmp_path / "run", oracle, switch_cost=1.0) as run:
        run.tell(run.ask(key="2026-01-05"), dict(zip(items, [3, 4], strict=True)))
        run.tell(run.ask(key="2026-01-06"), {items[0]: 5}, fill_gaps=True)
        run.tell(run.ask(key="2026-01-07", closed=[items[0]]), {items[1]: 6})
        run.ask(key="2026-01-08")
    command("export", path, "--out", out := tmp_path / f"export.{ending}")
    history = rueless.read_costs(out)
    assert [item.removeprefix("'") for item in history.items] == items
    assert [label[:10] for label in history.rounds] == ["2026-01-05", "2026-01-06", "2026-01-07"]
    np.testing.assert_array_equal(history.costs, [[3, 4], [5, np.nan], [np.inf, 6]])


@pytest.mark.parametrize(
    ("cell", "known", "day", "found"),
    [
        ("04/01/2027", True, "2027-01-04", True),
        ("04/01/2027", False, "2027-04-01", False),
        ("01/13/2027", True, "2027-01-13", False),
        ("13/01/2027", None, "2027-01-13", True),
        ("2027-01-04", False, "2027-01-04", None),
    ],
)
def test_a_known_order_of_day_and_month_settles_only_what_is_in_doubt(cell, known, day, found):
    dates = read_table(pd.DataFrame({"date": [cell]}), ReadOptions(is_day_first=known)).dates(0)
    assert (dates.local[0], dates.is_day_first) == (pd.Timestamp(day).timestamp(), found)
