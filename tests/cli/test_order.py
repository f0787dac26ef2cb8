import numpy as np
import openpyxl
import pandas as pd
import pytest

import rueless
from rueless.cli.main import main

POOL = "code,size,kind,note,y\n" + "".join(
    f"0{row:02},{row * 7 % 11},{'ab'[row % 2]},=SUM({row}),{row * 7 % 11 + row % 2}\n" for row in range(12)
)
ROLES = ["--target", "y", "--key-column", "code"]
READERS = {
    "csv": lambda path: pd.read_csv(path, dtype={"code": str}),
    "tsv": lambda path: pd.read_csv(path, dtype={"code": str}, sep="\t"),
    "parquet": pd.read_parquet,
    "xlsx": lambda path: pd.read_excel(path, dtype={"code": str}),
}


def test_replay_gives_the_numbers_of_the_library(command, write):
    frame = pd.read_csv(write(POOL))
    printed = command("order", "replay", write(POOL), *ROLES)
    assert (printed["rows"], list(printed["policies"])) == (12, ["auto", "random", "given", "centroid"])
    assert printed["gain"] == pytest.approx(rueless.replay_order(frame[["size", "kind"]], frame.y).gain)


@pytest.mark.parametrize("ending", READERS)
def test_plan_keeps_every_row_and_column(command, write, tmp_path, ending):
    original, out = READERS["csv"](write(POOL)), tmp_path / f"plan.{ending}"
    order = command("order", "plan", write(POOL), *ROLES, "--out", out)["order"]
    written = READERS[ending](out)
    assert order == rueless.plan(original[["size", "kind"]]).tolist()
    assert written.pop("order").tolist() == list(range(1, 13))
    if ending in ("csv", "tsv"):
        original["note"] = "'" + original["note"]
    assert written.to_dict("records") == original.iloc[order].to_dict("records")


def test_a_planned_workbook_holds_no_formula(command, write, tmp_path):
    command("order", "plan", write(POOL), *ROLES, "--out", tmp_path / "plan.xlsx")
    assert {cell.data_type for cell in openpyxl.load_workbook(tmp_path / "plan.xlsx").active["E"]} == {"s"}


def test_plan_never_overwrites_its_table(command, write):
    path = write(POOL)
    assert "table being read" in command("order", "plan", path, "--out", path, status=2)["message"]
    assert path.read_text() == POOL


def test_rows_without_a_label_are_left_out_and_counted(command, write):
    printed = command("order", "replay", write(POOL + "x,1,a,,?\n"), *ROLES)
    assert printed["rows"] == 12
    assert "1 row with a missing 'y'" in printed["notes"][0]


@pytest.mark.parametrize(
    ("text", "flags", "message"),
    [
        (POOL, [], "--target"),
        (POOL, ["--target", "sise"], "Did you mean 'size'"),
        (POOL, ["--target", "kind"], "'classes'"),
        (POOL, ["--target", "y", "--key-column", "kind"], "also on line 2"),
        (POOL + "099,big,a,,1\n", ROLES, "line 14, column 'size': 'big' is not a number"),
    ],
)
def test_bad_pools_exit_2(command, write, text, flags, message):
    assert message in command("order", "replay", write(text), *flags, status=2)["message"]


def test_a_mixed_column_can_be_declared_categories(command, write):
    printed = command("order", "replay", write(POOL + "099,big,a,,1\n"), *ROLES, "--column", "text=size")
    assert printed["rows"] == 13


@pytest.mark.slow
def test_the_demo_shows_both_jobs_and_concludes_each(capsys):
    assert main(["demo"]) == 0
    page = capsys.readouterr().out
    assert all(f"\n{start}" in page for start in ("Adopt rueless.", "You need not label", "Work through such a pool"))


def test_classes_and_weights_come_from_their_columns(command, write):
    rows = "".join(f"{x},{x % 3},{' Red' if x == 3 else 'red' if x < 9 else 'blue'}\n" for x in range(20))
    flags = ["--target", "y", "--model", "classes", "--weight-column", "w", "--policy", "given"]
    found = command("order", "replay", write("x,w,y\n" + rows), *flags)
    labels = ["red"] * 9 + ["blue"] * 11
    options = {"model": "classes", "policies": ["given"], "weights": np.arange(20) % 3}
    expected = rueless.replay_order(np.arange(20)[:, None], labels, **options).policies["given"].loss
    assert found["policies"]["given"]["loss"] == pytest.approx(expected)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--model", "relu"], "line 4, column 'y': the label is negative"),
        (["--weight-column", "w"], "line 3, column 'w': the weight is missing"),
    ],
)
def test_a_bad_label_or_weight_is_named_by_its_line(command, write, flags, message):
    table = write("x,w,y\n1,1,1\n2,,2.5\n4,1,-3\n")
    assert message in command("order", "replay", table, "--target", "y", *flags, status=2)["message"]


def test_a_plan_starts_from_the_labels_in_hand(command, write, tmp_path):
    table = write("x,y\n0,\n1,\n2,\n3,\n4,\n5,8\n")
    found = command("order", "plan", table, "--target", "y", "--policy", "greedy", "--out", tmp_path / "plan.csv")
    assert found["order"] == [5, 4, 3, 2, 1, 0]
    assert 1 < found["estimate"]["expected"] <= found["estimate"]["bound"]
