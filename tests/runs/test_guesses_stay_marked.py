"""What rueless wrote may come back as a table. Its guesses are then no labels, and its columns no features."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import rueless

RANDOM = np.random.default_rng(0)
CODES = RANDOM.integers(3, size=90)
POOL = pd.DataFrame({"k": [f"k{row}" for row in range(90)], "x": CODES + RANDOM.normal(size=90)})
TRUTHS = {"classes": np.array(["red", "green", "blue"])[CODES], "auto": (10 * POOL.x + CODES).round(1).to_numpy()}


@pytest.fixture
def written(tmp_path, command):
    """A table with 30 labels and 60 guesses, from 'order predict' or from an export."""

    def written(by, ending="csv", model="classes", **more):
        POOL.assign(**more, y=[*TRUTHS[model][:30], *[None] * 60]).to_csv(tmp_path / "pool.csv", index=False)
        out, flags = tmp_path / f"out.{ending}", ("--target", "y", "--key-column", "k", "--model", model)
        if by == "predict":
            command("order", "predict", tmp_path / "pool.csv", *flags, "--out", out)
        else:
            command("order", "start", tmp_path / "first.run", tmp_path / "pool.csv", *flags)
            command("export", tmp_path / "first.run", "--out", out)
        return out

    return written


@pytest.fixture
def started(tmp_path, command):
    """The labels in hand of a run that starts from the table, and the columns that its labeller sees."""

    def started(table, target="y", model="classes"):
        flags = "--target", target, "--key-column", "k", "--model", model
        in_hand = command("order", "start", tmp_path / "run", table, *flags)["in_hand"]
        return in_hand, list(command("ask", tmp_path / "run")["proposals"][0]["values"])

    return started


@pytest.mark.parametrize(
    ("by", "target", "ending", "model"),
    [
        ("predict", "y", "csv", "classes"),
        ("predict", "y", "xlsx", "auto"),
        ("predict", "value", "parquet", "classes"),
        ("export", "y", "parquet", "auto"),
        ("export", "value", "xlsx", "classes"),
        ("export", "value", "csv", "auto"),
    ],
)
def test_a_run_starts_from_the_labels_alone(written, started, by, target, ending, model):
    assert started(written(by, ending, model), target, model) == (30, ["k", "x"])


@pytest.mark.parametrize("by", ["predict", "export"])
def test_the_users_columns_with_our_names_stay_theirs(written, started, by):
    theirs = {"source": "web", "status": "open", "confidence": POOL.x / 2, "value": POOL.x**2}
    assert started(written(by, **theirs)) == (30, ["k", "x", *theirs])


EDITS = {
    "a corrected guess": (lambda frame: frame.assign(y=[*frame.y[:89], 1000.0]), 31),
    "a checked guess": (lambda frame: frame.assign(source=[*frame.source[:89], "label"]), 31),
    "a corrected guess and label": (lambda frame: frame.assign(y=[1.5, *frame.y[1:89], 1000.0]), 31),
    "a stray word": (lambda frame: frame[["k", "x", "y"]].assign(source=[*frame.source[:89], "hm"]), 30),
    "rounded guesses": (lambda frame: frame.assign(y=frame.y.round(1)), 30),
    "other units": (lambda frame: frame.assign(y=frame.y * 100), 30),
    "no values, as an earlier release wrote it": (lambda frame: frame.drop(columns="value"), 30),
    "only the marks": (lambda frame: frame[["k", "x", "y", "source"]], 30),
    "moved columns": (lambda frame: frame[frame.columns[::-1]].rename(columns={"source": "Source"}), 30),
}


@pytest.mark.parametrize("edit", EDITS)
def test_a_guess_becomes_a_label_only_by_the_users_hand(written, started, edit):
    change, labels = EDITS[edit]
    change(pd.read_csv(out := written("predict", model="auto"))).to_csv(out, index=False)
    in_hand, shown = started(out, model="auto")
    assert (in_hand, sorted(shown)) == (labels, ["k", "x"])


def test_the_other_commands_take_no_guess_for_a_label(tmp_path, written, command):
    out, flags = written("predict"), ("--target", "y", "--key-column", "k", "--model", "classes")
    replay = command("order", "replay", out, *flags, "--policy", "auto")
    assert (replay["rows"], any("taken as missing" in note for note in replay["notes"])) == (30, False)
    plan = command("order", "plan", out, *flags, "--out", tmp_path / "plan.csv")
    assert "The 30 rows with a label in hand come first." in plan["notes"]
    assert (pd.read_csv(tmp_path / "plan.csv").source == "guess").sum() == 60
    command("order", "predict", out, *flags, "--out", tmp_path / "again.csv")
    assert (tmp_path / "again.csv").read_text() == out.read_text()

    command("order", "start", run := tmp_path / "run", tmp_path / "pool.csv", *flags)
    assert command("tell", run, "--from", out)["stored"] == 0
    pd.read_csv(out).assign(k=lambda frame: "new " + frame.k).to_csv(out, index=False)
    assert (command("add", run, out)["added"], command("status", run)["in_hand"]) == (90, 60)


def test_an_exports_predictions_cannot_be_the_target(tmp_path, written, command):
    refusal = command("order", "start", tmp_path / "run", written("export"), "--target", "prediction", status=2)
    assert "rueless wrote the column 'prediction'" in refusal["message"]


def test_filling_a_second_column_keeps_its_labels_and_the_first_ones_marks(tmp_path, written, started, command):
    out = written("predict", z=[None] * 10 + [*np.where(POOL.x[10:] > 1, "far", "near")])
    assert command("order", "predict", out, "--target", "z", "--out", both := tmp_path / "both.csv")["guessed"] == 10
    assert started(both)[0] == 30


def test_a_column_that_was_worked_out_from_guesses_is_no_label(written, started):
    frame = pd.read_csv(out := written("predict"))
    frame.assign(short=frame.y.str[:2]).to_csv(out, index=False)
    assert started(out, target="short")[0] == 30


def test_a_run_for_a_new_column_keeps_the_marks_of_a_filled_one(tmp_path, written, started, command):
    command("order", "start", tmp_path / "new.run", written("predict"), "--target", "size", "--key-column", "k")
    command("tell", tmp_path / "new.run", "--key", "k70", "--value", 3)
    command("export", tmp_path / "new.run", "--out", tmp_path / "both.csv")
    assert started(tmp_path / "both.csv")[0] == 30


@pytest.mark.parametrize("by", ["predict", "export"])
def test_python_takes_no_guess_for_a_label(tmp_path, written, by):
    frame = pd.read_csv(written(by)).drop(columns="k")
    X, labels = frame.drop(columns="y"), frame.value
    clean = rueless.Orderer(POOL[["x"]], model="classes", labels=[*labels[:30], *[None] * 60]).predict()
    for given in (X, X.to_dict("list"), pa.Table.from_pandas(X)):
        found = rueless.Orderer(given, model="classes", labels=labels).predict()
        assert (found.told.sum(), found.confidence) == (30, pytest.approx(clean.confidence))
    with rueless.start_run(tmp_path / "run", X, model="classes", labels=labels) as run:
        run.add(X.assign(x=X.x + 1), labels=labels)
        assert (run.status().figures["in_hand"], list(run.ask().values)) == (60, ["x"])
    with pytest.raises(rueless.InputError, match="is a guess"):
        rueless.replay_order(X, labels, model="classes")


def test_a_label_that_was_set_aside_is_marked(tmp_path, command):
    POOL.assign(y=[*TRUTHS["auto"][:59], 45300, *[None] * 30]).to_csv(table := tmp_path / "pool.csv", index=False)
    command("order", "start", tmp_path / "run", table, "--target", "y")
    command("export", tmp_path / "run", "--out", tmp_path / "export.csv")
    command("order", "predict", table, "--target", "y", "--out", tmp_path / "filled.csv")
    for name in ("export.csv", "filled.csv"):
        frame = pd.read_csv(tmp_path / name)
        assert (frame.source.tolist(), frame.y[59]) == (["label"] * 59 + ["set aside"] + ["guess"] * 30, 45300)


@pytest.mark.parametrize("model", ["classes", "auto"])
def test_an_exports_guess_becomes_a_label_by_its_source(tmp_path, written, started, command, model):
    frame = pd.read_csv(out := written("export", model=model))
    frame.loc[85:, "source"], frame.loc[0, "y"] = "label", None
    frame.to_csv(out, index=False)
    assert started(out, model=model) == (34, ["k", "x"])
    assert command("tell", tmp_path / "first.run", "--from", out)["stored"] == 5
    found = rueless.Orderer(frame.drop(columns=["k", "y"]), labels=frame.y, model=model).predict()
    assert (found.told.sum(), found.values[85:].tolist()) == (34, frame.value[85:].tolist())
    command("order", "predict", out, "--target", "y", "--model", model, "--out", again := tmp_path / "again.csv")
    assert pd.read_csv(again).y[85:].tolist() == pytest.approx(frame.value[85:].tolist())


def test_merging_two_classes_checks_no_guess(written, started):
    frame = pd.read_csv(out := written("predict"))
    frame.assign(y=frame.y.replace("blue", "red")).to_csv(out, index=False)
    assert started(out)[0] == 30


def test_a_class_is_never_taken_as_rounded(written, started):
    frame = pd.read_csv(out := written("predict")).replace({"red": "1", "green": "1.2", "blue": "3"})
    frame.loc[frame.index[frame.y == "1"][-1], "y"] = "1.2"
    frame.to_csv(out, index=False)
    assert started(out)[0] == 31


def test_the_users_order_and_prediction_make_no_export(written, started):
    assert started(written("predict", order=CODES, prediction="red")) == (30, ["k", "x", "order", "prediction"])


@pytest.mark.parametrize("ending", ["csv", "xlsx", "parquet"])
@pytest.mark.parametrize(
    ("labels", "flags"),
    [(["nan", "eng", "nan"], ("--model", "classes", "--missing", "?")), (["0:10:00", "0:20:30", "1:00:00"], ())],
)
def test_filled_durations_and_a_class_named_nan_are_read_back(tmp_path, command, ending, labels, flags):
    POOL.assign(y=[*np.array(labels)[CODES[:30]], *[None] * 60]).to_csv(table := tmp_path / "pool.csv", index=False)
    command("order", "predict", table, "--target", "y", *flags, "--out", out := tmp_path / f"out.{ending}")
    assert command("order", "start", tmp_path / "run", out, "--target", "y", *flags)["in_hand"] == 30
