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


def test_added_rows_go_by_their_index_or_else_get_new_keys(tmp_path):
    with rueless.start_run(tmp_path / "run", FRAME.set_axis([*"abc"])) as run:
        run.add(FRAME.set_axis([*"def"]))
        assert [run.add(FRAME + 1), run.add(FRAME + 1)] == [3, 0]
        assert sorted(each.key for each in run.ask_batch(9)) == ["a", "added-6", "added-7", "added-8", *"bcdef"]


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
    table = pd.read_csv(tmp_path / "out.csv")
    assert (table.price.tolist(), table.source.tolist()) == ([8] * 4, ["guess", "guess", "guess", "label"])


@pytest.mark.parametrize(
    ("ending", "read"), [("csv", pd.read_csv), ("xlsx", pd.read_excel), ("parquet", pd.read_parquet)]
)
def test_an_export_spells_out_a_lone_surrogate(tmp_path, ending, read):
    with rueless.start_run(tmp_path / "run", {"x\udc00": [1, 2]}, model="classes", labels=["a\ud800", None]) as run:
        run.export(out := tmp_path / f"out.{ending}")
    assert read(out)[["x\\udc00", "value"]].to_numpy().tolist() == [[1, "a\\ud800"], [2, "a\\ud800"]]


@pytest.mark.parametrize("index", [[1, 2, 3], [0, 4, 5]])
@pytest.mark.parametrize("added", [[0, 1, 2], [1, 2, 3], [2, 4, 9]])
def test_an_index_left_over_from_counting_keeps_no_added_row_out(tmp_path, index, added):
    with rueless.start_run(tmp_path / "run", pd.DataFrame({"c": [*"uuv"]}, index=index)) as run:
        more = pd.DataFrame({"c": [*"vvu"]}, index=added)
        assert [run.add(more), run.add(more)] == [3, 0]
        assert len({each.key for each in run.ask_batch(9)}) == 6


def test_a_table_that_has_grown_adds_only_its_new_rows(tmp_path):
    frame = FRAME.set_axis([70, 50, 90])
    with rueless.start_run(tmp_path / "run", frame[:2]) as run:
        assert run.add(frame) == 1


def test_the_key_of_an_ask_comes_before_the_index(tmp_path):
    with rueless.start_run(tmp_path / "run", FRAME.set_axis([2, 0, 1]), policy="given") as run:
        assert [(each.key, each.row) for each in (run.ask(key="0"), run.ask(key="1"))] == [("0", 0), ("1", 1)]
        run.tell(None, 5.0, key="1")
        assert run.predict().told.tolist() == [False, True, False]


def test_adding_says_what_is_new_about_the_free_text(tmp_path, command, write):
    texts = "".join(f"my card was declined {row} times,\n" for row in range(5))
    command("order", "start", run := tmp_path / "run", write(f"text,y\n{texts}"), "--target", "y")
    notes = " ".join(command("add", run, write(f"text,y\n{'so long ' * 300},\n", "more.csv"))["notes"])
    assert ("Cut 1 long text" in notes, "free text" in notes) == (True, False)
