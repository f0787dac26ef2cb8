"""A sheet that comes back is read as it was meant, or refused with nothing stored and nothing written over."""

import shutil

import numpy as np
import openpyxl
import pandas as pd
import pytest

import rueless


def pool(seed=0, classes=("01", "02", "03")):
    """Most cells are equal from row to row, so that few columns can give a wrong row away."""
    random = np.random.default_rng(seed)
    codes = np.arange(60) % 3
    return pd.DataFrame(
        {
            "ticket": [f"T-1-{row}" for row in range(60)],
            **{f"flag{each}": 0 for each in range(10)},
            "x": (5 * codes + random.normal(size=60)).round(2),
            "y": [classes[code] if row < 30 else None for row, code in enumerate(codes)],
        }
    )


@pytest.fixture
def asked(tmp_path, command):
    """Start a run and ask for a sheet. Gives the run and the sheet's cells."""

    def asked(frame, *flags, name="one", model="classes", ask=()):
        frame.to_csv(table := tmp_path / f"{name}.csv", index=False)
        command("order", "start", run := tmp_path / f"{name}.run", table, "--target", "y", "--model", model, *flags)
        command("ask", run, "--count", 6, "--out", sheet := tmp_path / f"{name}-sheet.csv", *ask)
        return run, pd.read_csv(sheet, dtype=str, keep_default_na=False)

    return asked


@pytest.fixture
def tell(tmp_path, command):
    def tell(run, sheet, status=0):
        sheet.to_csv(tmp_path / "back.csv", index=False)
        found = command("tell", run, "--from", tmp_path / "back.csv", status=status)
        with rueless.open_run(run) as opened:
            assert not status or opened.status().told == 0
        return found

    return tell


KEYED = {"a key column": (("--key-column", "ticket"), ()), "an ask's key": ((), ("--key", "monday"))}


@pytest.mark.parametrize("keyed", KEYED)
def test_another_runs_sheet_is_refused_though_its_ids_and_keys_fit(asked, tell, keyed):
    flags, ask = KEYED[keyed]
    run, ours = asked(pool(), *flags, "--policy", "given", ask=ask)
    _, theirs = asked(pool(seed=1), *flags, "--policy", "given", name="two", ask=ask)
    assert ours[["id", "key"]].equals(theirs[["id", "key"]])
    back = theirs.drop(columns=["prediction", "confidence"]).assign(answer="01")
    assert "from this run" in tell(run, back, status=2)["message"]


@pytest.mark.parametrize("keyed", KEYED)
@pytest.mark.parametrize("order", [[5, 4, 3, 2, 1, 0], [1, 0, 2, 3, 4, 5]])
def test_cells_that_were_sorted_without_their_ids_are_refused(asked, tell, keyed, order):
    flags, ask = KEYED[keyed]
    run, sheet = asked(pool(), *flags, ask=ask)
    moved = sheet.assign(answer="01").iloc[order].reset_index(drop=True).assign(id=sheet.id, key=sheet.key)
    assert "sorted together" in tell(run, moved.drop(columns=["prediction", "confidence"]), status=2)["message"]


def test_a_sheet_may_be_sorted_whole_and_have_a_cell_mended(asked, tell):
    run, sheet = asked(pool(), "--key-column", "ticket")
    sheet.loc[0, "x"] = "99"
    assert tell(run, sheet.assign(answer="01")[::-1])["stored"] == 6


def test_a_deciding_sheet_for_another_decision_is_refused(tmp_path, command, write):
    for name, costs in (("one", "1,2"), ("two", "2,1")):
        history = write(f"round,a,b\n1,{costs}\n2,{costs}\n", f"{name}.csv")
        command("decide", "start", tmp_path / name, "--problem", "choose", "--history", history, "--policy", "last")
        command("ask", tmp_path / name, "--key", "monday", "--out", tmp_path / f"{name}-sheet.csv")
    pd.read_csv(tmp_path / "two-sheet.csv").assign(answer=3).to_csv(back := tmp_path / "back.csv", index=False)
    assert "from this run" in command("tell", tmp_path / "one", "--from", back, status=2)["message"]
    assert command("tell", tmp_path / "two", "--from", back)["stored"] == 1


@pytest.mark.parametrize("header", ["Accept Guess", "accept-guess", "ACCEPT_GUESS", "AcceptGuess?"])
def test_marks_are_read_however_their_header_is_spelt(asked, tell, header):
    run, sheet = asked(pool())
    assert tell(run, sheet.assign(accept_guess="x").rename(columns={"accept_guess": header}))["stored"] == 6


@pytest.mark.parametrize("typed", ["07", "purple"])
def test_a_label_typed_over_a_guess_is_refused(asked, tell, typed):
    run, sheet = asked(pool())
    sheet.loc[2, "prediction"] = typed
    assert "under 'answer'" in tell(run, sheet, status=2)["message"]
    sheet.loc[2, "answer"] = typed
    assert tell(run, sheet)["stored"] == 1


EDITS = {
    "over a guess": lambda sheet: sheet.assign(prediction="1234"),
    "over a guess that it rounds": lambda sheet: sheet.assign(prediction=sheet.prediction.astype(float).round(1)),
    "in a new column": lambda sheet: sheet.assign(mine="5"),
    "in a feature": lambda sheet: sheet.assign(x=["99", *sheet.x[1:]]),
}


def test_only_a_sheet_without_edits_is_written_over(tmp_path, asked, command):
    run, sheet = asked(pool(classes=(1.25, 6.5, 11.75)), model="auto")
    shutil.copy(tmp_path / "one-sheet.csv", out := tmp_path / "out.csv")
    command("ask", run, "--out", out)
    for edit in EDITS.values():
        edit(sheet).to_csv(out, index=False)
        before = out.read_bytes()
        assert "not been told" in command("ask", run, "--out", out, status=2)["message"]
        assert out.read_bytes() == before


@pytest.mark.parametrize(
    ("classes", "saved", "meant"),
    [
        (("01", "02", "03"), "2", "02"),
        (("01", "02", "03"), "4", "04"),
        (("1.10", "2.10", "x"), "1.1", "1.10"),
        (("2", "02", "3"), "2", "2"),
        (("1", "2", "3"), "02", "02"),
    ],
)
def test_a_class_gets_back_the_spelling_that_a_spreadsheet_took(asked, tell, classes, saved, meant):
    run, sheet = asked(pool(classes=classes))
    tell(run, sheet.assign(answer=saved))
    with rueless.open_run(run) as opened:
        assert opened.predict().values[int(sheet.id[0].removeprefix("row-"))] == meant


@pytest.mark.parametrize("more", [{}, {"run": 7}])
def test_the_sheet_of_another_run_on_the_same_table_is_refused(asked, tell, more):
    (run, ours), (_, theirs) = asked(pool().assign(**more)), asked(pool().assign(**more), name="two")
    assert list(ours)[-2:] == ["this_run" if more else "run", "answer"]
    assert "not from this run" in tell(run, theirs.assign(answer="01")[::-1], status=2)["message"]
    assert tell(run, theirs.drop(columns=theirs.columns[-2]).assign(answer="01"))["stored"] == 6


def test_the_sheet_of_a_deciding_run_with_the_same_decision_is_refused(tmp_path, command, write):
    for name in ("one", "two"):
        command("decide", "start", tmp_path / name, "--problem", "choose", "--history", write("a,b\n1,2\n1,2\n"))
    command("ask", tmp_path / "one")
    command("ask", tmp_path / "two", "--out", sheet := tmp_path / "sheet.csv")
    pd.read_csv(sheet).assign(answer=3).to_csv(sheet, index=False)
    assert "not from this run" in command("tell", tmp_path / "one", "--from", sheet, status=2)["message"]


def test_a_sheet_without_a_stamp_must_not_show_another_pool(asked, tell):
    run, sheet = asked(pool())
    assert "none of this pool's" in tell(run, sheet[["id"]].assign(film="Up", answer="01"), status=2)["message"]
    assert tell(run, sheet[["id"]].assign(answer="01", by="Ann"))["stored"] == 6


def test_one_column_that_was_sorted_with_the_answers_is_refused(asked, tell):
    run, sheet = asked(pool())
    sheet.loc[:1, "x"] = sheet.x[[1, 0]].tolist()
    assert "sorted together" in tell(run, sheet.assign(answer="01"), status=2)["message"]


def test_the_only_cell_of_the_only_row_may_be_mended(asked, tell):
    run, sheet = asked(pool()[["x", "y"]])
    assert tell(run, sheet[:1].assign(x="99", answer="01"))["stored"] == 1


def test_a_confidence_may_come_back_unrounded_as_the_first_release_wrote_it(asked, tell):
    run, sheet = asked(pool())
    with rueless.open_run(run) as opened:
        exact = {each.id: each.confidence for each in opened.pending()}
    assert tell(run, sheet.drop(columns="run").assign(confidence=sheet.id.map(exact), answer="01"))["stored"] == 6


def test_a_round_number_among_long_predictions_was_typed(asked, tell):
    run, sheet = asked(pool(classes=(1.25, 6.5, 11.75)), model="auto")
    rounded = sheet.prediction.astype(float).round().astype(int)
    typed = sheet.assign(prediction=[rounded[0], *sheet.prediction[1:]])
    assert "under 'answer'" in tell(run, typed, status=2)["message"]
    assert tell(run, sheet.assign(prediction=rounded))["blank"] == 6


@pytest.mark.parametrize("target", ["id", "key", "run", "confidence"])
def test_the_target_may_have_the_name_of_a_sheets_column(tmp_path, command, tell, target):
    pool().drop(columns="y").to_csv(table := tmp_path / "pool.csv", index=False)
    flags = "--target", target, "--model", "classes", "--key-column", "ticket"
    command("order", "start", run := tmp_path / "run", table, *flags)
    for batch in range(2):
        command("ask", run, "--count", 2, "--out", sheet := tmp_path / f"sheet{batch}.csv")
        assert tell(run, pd.read_csv(sheet).assign(answer=["a", "b"]))["stored"] == 2


@pytest.mark.parametrize("addition", ["tab", "comment"])
def test_a_workbook_with_the_users_notes_is_not_written_over(tmp_path, asked, command, addition):
    run, _ = asked(pool())
    for _ in range(2):
        command("ask", run, "--out", out := tmp_path / "out.xlsx")
    book = openpyxl.load_workbook(out)
    if addition == "tab":
        book.create_sheet("notes")["A1"] = "ask Ann"
    else:
        book.active["A2"].comment = openpyxl.comments.Comment("ask Ann", "me")
    book.save(out)
    assert "another name" in command("ask", run, "--out", out, status=2)["message"]
