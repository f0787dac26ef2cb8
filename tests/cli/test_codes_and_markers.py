"""Codes with leading zeros, and the markers of a missing cell, from a file through to a live run's export."""

import shutil
from pathlib import Path

import openpyxl
import pandas as pd
import pytest

import rueless
from rueless.order.features.encoding import features_of

CLASSES = "--target", "label", "--model", "classes"


def pool_of(labels):
    return "x,label\n" + "".join(f"{row % 3 + row / 100},{label}\n" for row, label in enumerate(labels))


def exported(command, run):
    command("export", run, "--out", run.with_suffix(".export.csv"))
    table = pd.read_csv(run.with_suffix(".export.csv"), dtype=str, keep_default_na=False)
    # These tests are about the labels, so the guesses are blanked.
    return table.assign(label=table.label.where(table.source != "guess", "")) if "label" in table else table


@pytest.mark.parametrize(("labels", "baseline"), [(["01", "001", "1"], 2 / 3), (["1", "1.0", "01"], 1 / 3)])
def test_leading_zeros_tell_classes_apart_and_a_point_does_not(command, write, labels, baseline):
    found = command("order", "replay", write(pool_of(labels * 4)), *CLASSES, "--policy", "given")
    assert found["baseline"] == pytest.approx(baseline)


def test_codes_are_categories_and_padded_months_are_numbers():
    features = features_of({"code": ["01", "001", "1", "1.0", "01"], "month": ["01", "02", "12", None, "02"]})
    assert features.matrix.tolist() == [[1, 0, 0, 1], [0, 1, 0, 2], [0, 0, 1, 12], [0, 0, 1, 2], [1, 0, 0, 2]]
    assert any("leading zeros: 'month'" in note for note in features.notes)


@pytest.mark.parametrize(
    ("first", "later"), [(["01", "02", "01"], ["1"]), ([1, 2, 1], ["01"]), (["01", "1", "01"], ["001"])]
)
def test_a_code_that_is_added_later_is_not_merged(tmp_path, first, later):
    orderer = rueless.Orderer({"code": first})
    orderer.add({"code": later})
    assert "Text used as categories: 'code'." in orderer.notes
    with rueless.start_run(tmp_path / "codes.run", {"code": first}) as run:
        run.add({"code": later})
        assert {each.row: each.values["code"] for each in run.ask_batch(4)} == dict(enumerate(map(str, first + later)))


def test_items_and_nodes_keep_their_zeros(write):
    history = rueless.read_costs(write("round,item,cost\n1,01,5\n1,001,6\n1,1,7\n2,1.0,8\n2,01,9\n2,001,4\n"))
    assert (history.items, history.costs.tolist()) == (("01", "001", "1"), [[5, 6, 7], [9, 4, 8]])
    edges = rueless.read_costs(write("round,source,target,cost\n1,01,1,5\n1,1.0,001,6\n")).items
    assert edges == ("01--1", "1--001")
    decider = rueless.Decider(rueless.problems.Path(edges, source="01", target=1.0).oracle())
    assert decider.ask().vector.tolist() == [1, 0]


def test_a_live_run_keeps_codes_as_classes_and_as_keys(command, write, tmp_path):
    run, table = tmp_path / "codes.run", write("lot,x,label\n01,1,\n001,2,\n1,3,\n2,5,01\n3,7,\n")
    command("order", "start", run, table, *CLASSES, "--key-column", "lot")
    command("tell", run, "--key", "01", "--value", "001")
    command("tell", run, "--from", write("key,answer\n001,1\n1.0,1.0\n", "answers.csv"))
    assert "already" in command("tell", run, "--key", "01", "--value", "1", status=2)["message"]
    assert exported(command, run)["label"].tolist() == ["001", "1", "1", "01", ""]
    command("ask", run, "--out", tmp_path / "sheet.xlsx")
    sheet = openpyxl.load_workbook(tmp_path / "sheet.xlsx").active
    assert sheet.column_dimensions[sheet.cell(1, sheet.max_column).column_letter].number_format == "@"


def test_a_run_of_the_first_release_keeps_its_merged_classes(command, write, tmp_path):
    """It was told 01, 1, 2 and 1 in turn, on a pool with the months 01 and 02 and the kinds a, b and NA."""
    run = Path(shutil.copy(Path(__file__).parents[1] / "runs" / "frozen" / "1-codes.run", tmp_path))
    assert set(exported(command, run)["label"]) == {"01", "2", ""}
    assert command("tell", run, "--key", "r0", "--value", "001")["repeated"] == 1
    command("add", run, write("name,month,kind,label\nr9,01,NA,\n"))
    values = [each["values"] for each in command("ask", run, "--count", 9)["proposals"]]
    assert {"name": "r9", "month": 1, "kind": "NA"} in values


def test_a_run_of_the_first_release_keeps_the_unit_of_its_durations(command, tmp_path):
    run = Path(shutil.copy(Path(__file__).parents[1] / "runs" / "frozen" / "1-codes.run", tmp_path))
    rows = pd.DataFrame({"name": ["r9"], "month": pd.to_timedelta([7], "ms").as_unit("ms"), "kind": ["a"]})
    rows.to_parquet(tmp_path / "more.parquet")
    assert "file's unit, ms" in command("add", run, tmp_path / "more.parquet")["notes"][0]
    assert exported(command, run)["month"].iloc[-1] == "7"


def test_the_note_on_dropped_rows_names_the_marker_and_the_flag(command, write):
    table = write(pool_of(["NA", "mild", "severe", "?", ""] * 3))
    replay = "order", "replay", table, *CLASSES, "--policy", "given"
    (note,) = [note for note in command(*replay)["notes"] if "--missing" in note]
    assert all(words in note for words in ("Left out 9 rows", "'NA'", "'?'"))
    assert command(*replay, "--missing", "?")["rows"] == 9
    assert command(*replay, "--missing", "")["rows"] == 12
    assert command(*replay, "--missing", "?", "--missing", "Mild")["rows"] == 6
    sweep = command(*replay, "--missing", "?", "--seeds", 2, "--workers", 1)
    assert [each["rows"] for each in sweep["replays"]] == [9, 9]


@pytest.mark.parametrize("form", ["csv", "parquet", "excel"])
def test_a_number_can_mark_a_missing_cost(tmp_path, form):
    path = tmp_path / f"costs.{form.replace('excel', 'xlsx')}"
    frame = pd.DataFrame({"round": [1, 1, 2, 2], "item": ["NA", "b"] * 2, "cost": [1.5, 2, -999, None]})
    getattr(frame, f"to_{form}")(path, index=False)
    history = rueless.read_costs(path, missing=["-999"])
    assert (history.items, history.missing) == (("NA", "b"), 2)
    assert any("'-999" in note and "--missing" in note for note in history.notes)


@pytest.mark.parametrize("marker", ["NA", "NaN"])
def test_the_usual_markers_are_replaced_and_not_added_to(write, marker):
    path = write(f"round,a,b\n1,1,2\n2,-,3\n3,4,{marker}\n4,5,6\n")
    with pytest.raises(rueless.InputError, match=f"'{marker}' is not a number"):
        rueless.read_costs(path, missing="-")
    assert rueless.read_costs(path, missing=["-", marker]).missing == 2


def test_a_live_run_remembers_its_markers(command, write, tmp_path):
    run, table = tmp_path / "regions.run", write("name,zone,label\na,NA,NA\nb,EU,-\nc,NA,\nd,-,\ne,EU,\n")
    assert command("order", "start", run, table, *CLASSES, "--key-column", "name", "--missing", "-")["in_hand"] == 1
    assert command("ask", run)["proposals"][0]["prediction"] == "NA"
    command("tell", run, "--key", "b", "--value", "NA")
    assert "means missing" in command("tell", run, "--key", "c", "--value", "-", status=2)["message"]
    assert command("tell", run, "--from", write("key,answer\nc,NA\nd,-\n", "answers.csv"))["stored"] == 1
    command("add", run, write("name,zone,label\nf,NA,NA\ng,EU,-\n", "more.csv"))
    with rueless.open_run(run) as opened:
        opened.tell(None, "null", key="e")
        opened.add({"zone": ["NA"]}, labels=["NA"], keys=["h"])
        assert opened.ask().prediction == "NA"
    assert exported(command, run)["label"].tolist() == ["NA", "NA", "NA", "", "null", "NA", "", "NA"]


def test_a_run_with_the_usual_markers_takes_na_only_when_told_to(command, write, tmp_path):
    run = tmp_path / "usual.run"
    command("order", "start", run, write("name,x,label\na,1,\nb,2,\nc,4,\n"), *CLASSES, "--key-column", "name")
    assert "--missing" in command("tell", run, "--key", "a", "--value", "NA", status=2)["message"]
    with rueless.open_run(run) as opened, pytest.raises(rueless.InputError, match="means missing"):
        opened.tell(None, "NA", key="a")
    command("tell", run, "--key", "a", "--value", "NA", "--missing", "")
    assert command("ask", run)["proposals"][0]["prediction"] == "NA"


def test_a_deciding_run_remembers_its_markers(command, write, tmp_path):
    run = tmp_path / "costs.run"
    command("decide", "start", run, "--problem", "choose", "--history", write("round,a,b\n1,3,4\n"), "--missing", "-1")
    command("add", run, write("round,a,b\n2,-1.0,5\n", "more.csv"))
    assert exported(command, run)["a"].tolist() == ["3", "3"]


def test_a_plan_by_partition_honours_the_markers(command, tmp_path):
    (tmp_path / "pool").mkdir()
    pd.DataFrame({"x": [1.0, 2, 4, 8], "label": ["?", "NA", "b", None]}).to_parquet(tmp_path / "pool" / "a.parquet")
    plan = "order", "plan", tmp_path / "pool", *CLASSES, "--out", tmp_path / "plan.csv", "--workers", 1
    usual, told = (" ".join(command(*plan, *flags)["notes"]) for flags in ([], ["--missing", "?"]))
    assert "The 1 row with a label" in usual
    assert "'NA' are taken as missing" in usual
    assert "The 2 rows with a label" in told
