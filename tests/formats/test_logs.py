"""Logs of purchases and of trips."""

import numpy as np
import pandas as pd
import pytest

import rueless
from rueless.formats.histories.aligned import amounts_played, costs_hinted
from rueless.formats.tables.reader import read_table
from rueless.formats.tables.table import ReadOptions

PURCHASES = pd.DataFrame(
    {
        "date": ["2026-01-05", "2026-01-06", "2026-01-06", "2026-01-07", "2026-01-08"],
        "item": ["south", "north", "north", "south", "north"],
        "quantity": [10, 100, 50, 10, 0],
        "cost": [200, 1000, 800, 210, 5],
    }
)
TOTALS = {"amount": "quantity", "total": "cost"}


@pytest.mark.parametrize(
    "name", ["quantity", "Qty", "amount", "Units Bought", "order_qty", "OrderQty", "Volume (L)", "kWh"]
)
@pytest.mark.parametrize("options", [{}, {"every": "week"}])
def test_a_cost_beside_a_quantity_is_refused_until_it_is_explained(name, options):
    with pytest.raises(rueless.InputError, match=r"--column cost=cost\..*--column '?amount=.* --column total=cost"):
        rueless.read_costs(PURCHASES.rename(columns={"quantity": name}), **options)


def test_naming_only_the_amount_or_a_total_without_one_explains_nothing():
    with pytest.raises(rueless.InputError, match="for one unit or for the whole row"):
        rueless.read_costs(PURCHASES, columns={"amount": "quantity"})
    with pytest.raises(rueless.InputError, match="--column amount=NAME"):
        rueless.read_costs(PURCHASES.drop(columns="quantity"), columns={"total": "cost"})


@pytest.mark.parametrize(
    "more", [{"invoice": 7}, {"quantity": 1}, {"units": "kg"}, {"cost per kg": 3}, {"country": 49}]
)
def test_other_columns_beside_a_cost_raise_no_doubt(more):
    table = PURCHASES[:2].drop(columns="quantity").assign(**more)
    assert rueless.read_costs(table).costs[0, 0] == 200


@pytest.mark.parametrize("columns", [TOTALS, {"total": "cost"}])
def test_totals_give_the_mean_price_by_amount(columns):
    history = rueless.read_costs(PURCHASES, columns=columns)
    np.testing.assert_array_equal(history.costs, [[20, np.nan], [np.nan, 1800 / 150], [21, np.nan], [np.nan, np.nan]])
    assert history.is_mostly_empty
    assert rueless.read_costs(PURCHASES, columns=columns, every="week").costs.tolist() == [[20.5, 12]]


@pytest.mark.parametrize("name", ["unit_price", "price per unit", "unit cost", "UnitPrice", "Price/kg (EUR)"])
def test_a_unit_price_needs_no_flag(name):
    table = PURCHASES.rename(columns={"cost": name})
    assert rueless.read_costs(table).costs[1, 1] == pytest.approx((100 * 1000 + 50 * 800) / 150)
    for other in (table.drop(columns="quantity"), table.assign(quantity="10 kg"), table.assign(total=1)):
        assert rueless.read_costs(other[:2]).costs[1, 1] == 1000


@pytest.mark.parametrize("name", ["price", "price unit", "cost per order"])
def test_a_price_that_may_be_for_the_row_is_refused(name):
    with pytest.raises(rueless.InputError, match="for one unit or for the whole row"):
        rueless.read_costs(PURCHASES.rename(columns={"cost": name}))


def test_a_cost_that_is_named_is_for_one_unit():
    assert rueless.read_costs(PURCHASES[:2], columns={"cost": "cost"}).costs[1, 1] == 1000
    weighted = rueless.read_costs(PURCHASES, columns={"cost": "cost", "amount": "quantity"})
    assert weighted.costs[[1, 3], 1] == pytest.approx([(100 * 1000 + 50 * 800) / 150, 5])


def test_the_same_flags_read_the_purchases_as_what_was_played_and_leave_hints_alone():
    history, reading = rueless.read_costs(PURCHASES, columns=TOTALS), ReadOptions(columns=[*TOTALS.items()])
    played, _ = amounts_played(read_table(PURCHASES, reading), history)
    assert played.whole().tolist() == [[10, 0], [0, 150], [10, 0], [0, 0]]
    hints, _ = costs_hinted(read_table(PURCHASES[:1].drop(columns="quantity"), reading), history)
    assert hints.row(0)[0] == 200


@pytest.mark.parametrize(
    ("costs", "is_mostly_empty"),
    [
        ([[1, None]], False),
        ([[1, None], [None, 2], [1, None], [1, 2]], True),
        ([[1, None], [1, None], [1, None], [1, 2], [1, 2], [1, 2]], False),
        ([[1, np.inf]] * 3 + [[1, 2]], False),
    ],
)
def test_a_history_is_mostly_empty_if_most_rounds_lack_half_their_costs(costs, is_mostly_empty):
    frame = pd.DataFrame(costs, columns=["a", "b"], dtype=float)
    assert rueless.read_costs(frame, columns={"round": "none"}).is_mostly_empty == is_mostly_empty


TRIPS = pd.DataFrame(
    {"time": [46100.33, 46100.5, 46101.3, 46101.4], "route": ["bus", "train"] * 2, "minutes": [44, 27, 40, 30]}
)


@pytest.mark.parametrize(
    ("trips", "columns"),
    [
        (TRIPS, None),
        (TRIPS.assign(time=(TRIPS["time"] - 25_569) * 86_400), None),
        (TRIPS.rename(columns={"time": "left"}), {"round": "left"}),
        (TRIPS.assign(date=["2026-03-19"] * 2 + ["2026-03-20"] * 2, time="08:30:00"), None),
        (TRIPS.assign(date=["2026-03-19"] * 2 + ["2026-03-20"] * 2, time="08:30"), None),
        (
            TRIPS.assign(date=["2026-03-19"] * 2 + ["2026-03-20"] * 2, time=TRIPS["minutes"]).drop(columns="minutes"),
            None,
        ),
    ],
)
@pytest.mark.parametrize("index", [False, True])
def test_a_log_whose_times_are_numbers_has_its_routes_as_items(tmp_path, trips, columns, index):
    trips.to_csv(path := tmp_path / "log.csv", index=index)
    history = rueless.read_costs(path, every="day", columns=columns)
    assert (history.rounds, history.items) == (("2026-03-19", "2026-03-20"), ("bus", "train"))
    assert history.costs.tolist() == [[44, 27], [40, 30]]


def test_a_log_with_names_and_several_columns_of_numbers_asks_which_to_read():
    with pytest.raises(rueless.InputError, match="--column item=NAME"):
        rueless.read_costs(TRIPS.assign(km=5), every="day")
    assert rueless.read_costs(TRIPS.assign(km=5), every="day", columns={"round": "time"}).items == ("minutes", "km")
    remarks = TRIPS.assign(km=5, route=["", "late", "", ""])
    assert rueless.read_costs(remarks, every="day").items == ("minutes", "km")
