"""What a pool may look like when its run begins."""

import pandas as pd
import pytest

import rueless

FRAME = pd.DataFrame({"x": [1.0, 2.0, 4.0]})


@pytest.mark.parametrize("index", [["a", "b", "c"], [7, 3, 5], pd.date_range("2026-01-01", periods=3)])
def test_a_frames_index_gives_the_rows_their_keys(tmp_path, index):
    frame = FRAME.set_axis(index)
    with rueless.start_run(tmp_path / "run", frame) as run:
        assert run.ask().key == str(rueless.Orderer(frame).ask().row_key)
        run.tell(None, 9.0, key=frame.index[2])
        assert run.predict().told.tolist() == [False, False, True]
        assert run.add(frame) == 0


def test_added_rows_go_by_their_index_or_else_by_their_positions(tmp_path):
    with rueless.start_run(tmp_path / "run", FRAME.set_axis([*"abc"])) as run:
        run.add(FRAME.set_axis([*"def"]))
        assert [run.add(FRAME + 1), run.add(FRAME + 1)] == [3, 0]
        assert sorted(each.key for each in run.ask_batch(9)) == [*"678abcdef"]


@pytest.mark.parametrize("index", [[0, 1, 2], [0, 1, 0]])
def test_an_index_that_names_no_rows_gives_no_keys(tmp_path, index):
    with rueless.start_run(tmp_path / "run", FRAME.set_axis(index)) as run:
        assert (run.add(FRAME + 1), run.ask().key) == (3, None)


def test_a_table_without_keys_that_is_added_twice_counts_once(tmp_path, command, write):
    command("order", "start", run := tmp_path / "run", write("x,y\n1,2\n2,\n"), "--target", "y")
    more, one = write("x,y\n3,\n4,5\n", "more.csv"), write("x,y\n3,\n", "one.csv")
    assert [command("add", run, each)["added"] for each in (more, more, one, one)] == [2, 0, 1, 1]


def test_a_target_may_be_a_column_that_does_not_exist_yet(tmp_path, command, write):
    table, run = write("size,colour\n1,red\n2,blue\n3,red\n"), tmp_path / "run"
    for slip in ("color", "Colours", "szie"):
        assert "no such column" in command("order", "start", run, table, "--target", slip, status=2)["message"]
    assert command("order", "start", run, table, "--target", "price")["in_hand"] == 0
    command("add", run, write("size,colour,price\n4,red,8\n", "more.csv"))
    command("export", run, "--out", tmp_path / "out.csv")
    assert pd.read_csv(tmp_path / "out.csv").price.fillna(0).tolist() == [0, 0, 0, 8]


@pytest.mark.parametrize(
    ("ending", "read"), [("csv", pd.read_csv), ("xlsx", pd.read_excel), ("parquet", pd.read_parquet)]
)
def test_an_export_spells_out_a_lone_surrogate(tmp_path, ending, read):
    with rueless.start_run(tmp_path / "run", {"x\udc00": [1, 2]}, model="classes", labels=["a\ud800", None]) as run:
        run.export(out := tmp_path / f"out.{ending}")
    assert read(out)[["x\\udc00", "value"]].to_numpy().tolist() == [[1, "a\\ud800"], [2, "a\\ud800"]]
