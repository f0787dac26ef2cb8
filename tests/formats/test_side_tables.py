"""Features, hints, requests and closures as people save them, lined up with the costs."""

import numpy as np
import pandas as pd
import pytest

import rueless
from rueless.formats.histories.aligned import costs_hinted
from rueless.formats.histories.requests import closures_in, requests_in
from rueless.formats.tables.reader import read_list, read_table
from rueless.formats.tables.table import ReadOptions
from rueless.replay.known import known_before

DAYS = [f"2026-01-{day:02}" for day in range(3, 10)]
COSTS = pd.DataFrame({"date": DAYS[2:5], "a": [1.0, 2, 1], "b": [2.0, 1, 2]})


@pytest.fixture
def saved(tmp_path):
    def save(frame, index=False):
        frame.to_csv(path := tmp_path / "side.csv", index=index)
        return read_table(path, ReadOptions())

    return save


def features(history, table):
    known, notes = known_before(history, rueless.problems.Choose(history.items).oracle(), table)
    return [each.features for each in known.by_round()], " ".join(notes)


@pytest.mark.parametrize("more", [{}, {"Unnamed: 0": [4, 9, 2]}, {"index": [4, 9, 2]}, {"level_0": 1, "index": 2}])
def test_the_index_that_pandas_saves_is_no_feature_no_request_and_no_item(saved, more):
    history = rueless.read_costs(COSTS)
    frame = pd.DataFrame({**more, "date": DAYS[2:5], "k": [1, 2, 1]}, index=[0, 5, 7])
    assert features(history, saved(frame, index=True))[0] == [{"k": 1}, {"k": 2}, {"k": 1}]
    assert requests_in(saved(frame, index=True), history, {"k": "k"}) == [{"k": 1}, {"k": 2}, {"k": 1}]
    assert rueless.read_costs(saved(frame, index=True).source).items == ("k",)
    closed = saved(frame.drop(columns="k").assign(item="b"), index=True)
    assert np.array(closures_in(closed, history)).tolist() == [[0, 1, 2], [1, 1, 1]]


@pytest.mark.parametrize("name", ["Remarks", "notes", "Driver's comment", "Notes (internal)", "Comment 2"])
def test_remarks_are_no_part_of_a_request(saved, name):
    table = saved(pd.DataFrame({"date": DAYS[2:5], "k": [1, 2, None], name: ["", "rush; call Ann", "quiet"]}))
    assert requests_in(table, rueless.read_costs(COSTS), {"k": "k"}) == [{"k": 1}, {"k": 2}, None]


def test_a_column_called_index_after_the_date_is_a_feature_unless_it_counts_the_rows(saved):
    history, frame = rueless.read_costs(COSTS), pd.DataFrame({"date": DAYS[2:5], "k": 1})
    assert features(history, saved(frame.assign(index=[101, 99, 104])))[0][0] == {"k": 1, "index": 101}
    found, notes = features(history, saved(frame.assign(index=range(3))))
    assert (found[0], "Left out as row numbers: 'index'" in notes) == ({"k": 1}, True)


def test_a_list_with_only_its_header_lists_nothing(tmp_path):
    (path := tmp_path / "closed.csv").write_text("date,item\n")
    (empty := pd.DataFrame({"date": [], "item": []})).to_excel(book := tmp_path / "closed.xlsx", index=False)
    empty.to_parquet(parquet := tmp_path / "closed.parquet")
    assert [read_list(each, ReadOptions()) for each in (path, empty, book, parquet)] == [None] * 4
    with pytest.raises(rueless.InputError, match="no rows below it"):
        rueless.read_costs(path)


def test_rows_of_coming_and_earlier_days_are_passed_over(saved):
    history, frame = rueless.read_costs(COSTS), pd.DataFrame({"date": DAYS, "k": range(7)})
    found, notes = features(history, saved(frame))
    assert (found, "Passed over 4 rounds" in notes) == ([{"k": 2}, {"k": 3}, {"k": 4}], True)
    assert requests_in(saved(frame), history, {"k": "k"}) == found
    assert costs_hinted(saved(frame.rename(columns={"k": "a"})), history)[0].column(0).tolist() == [2, 3, 4]
    assert closures_in(saved(pd.DataFrame({"date": DAYS[5:], "item": "a"})), history)[0].size == 0
    with pytest.raises(rueless.InputError, match="the costs have no round"):
        features(history, saved(frame[5:]))


def test_numbered_rounds_may_go_on_but_not_be_shifted(saved):
    history = rueless.read_costs(COSTS.drop(columns="date").assign(round=[0, 1, 2]))
    assert len(features(history, saved(pd.DataFrame({"round": range(5), "k": 1})))[0]) == 3
    with pytest.raises(rueless.InputError, match="the costs have no round '3'"):
        features(history, saved(pd.DataFrame({"round": [1, 2, 3], "k": 1})))


def test_side_tables_in_utc_follow_the_costs_zone():
    times = pd.date_range("2026-07-01", periods=24 * 200, freq="h", tz="Europe/Berlin")
    local = pd.DataFrame({"time": [each.isoformat() for each in times], "price": np.arange(len(times))})
    history, utc = rueless.read_costs(local[:48], slots="day"), local.assign(time=times.tz_convert("UTC"))
    assert len(history.origin.zone.names) > 1
    assert [each["price"].tolist() for each in features(history, utc)[0]] == history.costs.tolist()
    assert (costs_hinted(read_table(utc, ReadOptions(slots="day")), history)[0].whole() == history.costs).all()
    closed = read_table(utc[["time"]][[at in (1, 26) for at in utc.index]], ReadOptions())
    assert np.array(closures_in(closed, history)).tolist() == [[0, 1], [1, 2]]


def test_side_tables_in_utc_beside_costs_of_an_unknown_zone_ask_for_it():
    times = pd.date_range("2026-07-01", periods=48, freq="h")
    costs = pd.DataFrame({"time": times, "price": np.arange(48.0)})
    utc = costs.assign(time=times.tz_localize("UTC"))
    with pytest.raises(rueless.InputError, match="--zone"):
        features(rueless.read_costs(costs, slots="day"), utc)
    assert features(rueless.read_costs(costs, slots="day", zone="UTC"), utc)[0][1]["price"][0] == 24
