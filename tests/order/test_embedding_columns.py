"""A column of equally long lists of numbers is one embedding."""

import json

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import rueless
from rueless.order.features.encoding import features_of

LABELS = np.array(["near", "far"] * 30)
VECTORS = (np.random.default_rng(0).normal(size=(60, 24)) + 2 * (LABELS == "far")[:, None]).astype(np.float32)
IN_HAND = [*LABELS[:20], *[None] * 40]
FORMS = {
    "dict of lists": lambda rows: {"v": rows.tolist()},
    "dict of an array": lambda rows: {"v": rows},
    "pandas arrays": lambda rows: pd.DataFrame({"v": list(rows)}),
    "pandas rows of one": lambda rows: pd.DataFrame({"v": rows[:, None].tolist()}),
    "pandas lists": lambda rows: pd.DataFrame({"v": rows.tolist()}),
    "pandas with Arrow": lambda rows: pa.table({"v": list(rows)}).to_pandas(types_mapper=pd.ArrowDtype),
    "pandas series": lambda rows: pd.Series(list(rows)),
    "polars lists": lambda rows: pl.DataFrame({"v": rows.tolist()}),
    "polars array": lambda rows: pl.DataFrame({"v": rows}),
    "arrow": lambda rows: pa.table({"v": list(rows)}),
    "text": lambda rows: pd.DataFrame({"v": [json.dumps(each) for each in rows.tolist()]}),
}


def save(frame, path):
    frame.to_parquet(path) if path.suffix == ".parquet" else frame.to_csv(path, index=False)
    return path


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_every_form_is_learnt_added_to_and_reopened(tmp_path, form):
    assert (features_of(form(VECTORS)).matrix == VECTORS).all()
    options = {"model": "classes", "labels": IN_HAND[:50]}
    orderer = rueless.Orderer(form(VECTORS[:50]), **options)
    assert orderer.add(form(VECTORS[50:])) == range(50, 60)
    with rueless.start_run(tmp_path / "run", form(VECTORS[:50]), **options) as run:
        run.add(form(VECTORS[50:]))
    with rueless.open_run(tmp_path / "run") as run:
        for learner in (orderer, run):
            assert learner.predict().values.tolist() == LABELS.tolist()


@pytest.mark.parametrize("model", ["auto", "linear", "noiseless"])
def test_an_amount_is_learnt_from_an_embedding(model):
    amounts = VECTORS.astype(float).sum(axis=1)
    found = rueless.Orderer({"v": VECTORS}, model=model, labels=[*amounts[:50], *[None] * 10]).predict()
    assert np.std(found.values[50:] - amounts[50:]) < 0.2 * amounts.std()


def test_an_embedding_keeps_its_shape_when_it_is_scaled():
    vectors = VECTORS * np.arange(1.0, 25)
    points, groups = features_of({"v": vectors}).standardised
    centred = vectors - vectors.mean(axis=0)
    assert points @ points.T == pytest.approx(centred @ centred.T / (centred**2).sum(axis=1).mean())
    assert set(groups) == {0}


@pytest.mark.parametrize("ending", ["parquet", "csv"])
def test_the_commands_read_it_show_it_briefly_and_export_it_whole(tmp_path, command, ending):
    frame = pd.DataFrame({"v": list(VECTORS) if ending == "parquet" else VECTORS.tolist(), "y": IN_HAND})
    whole, first, more = (
        save(rows, tmp_path / f"{name}.{ending}")
        for name, rows in {"whole": frame, "first": frame[:50], "more": frame[50:].reset_index(drop=True)}.items()
    )
    run, out, sheet = tmp_path / "run", tmp_path / "out.parquet", tmp_path / "sheet.csv"
    flags = "--target", "y", "--model", "classes"
    command("order", "predict", whole, *flags, "--out", out)
    assert pd.read_parquet(out).y.tolist() == LABELS.tolist()
    assert (np.stack(pd.read_parquet(out).v) == VECTORS).all()
    command("order", "plan", whole, *flags, "--out", out)
    assert "embedding" in str(command("order", "replay", whole, *flags, "--policy", "given")["notes"])
    command("order", "start", run, first, *flags)
    command("add", run, more)
    command("ask", run, "--count", 3, "--out", sheet)
    asked = pd.read_csv(sheet)
    assert asked.v.str.endswith(", and 21 more]").all()
    asked.assign(label=LABELS[asked.id.str[4:].astype(int)]).to_csv(sheet, index=False)
    command("tell", run, "--from", sheet)
    command("export", run, "--out", out := tmp_path / "export.parquet")
    assert (np.stack(pd.read_parquet(out).v) == VECTORS).all()
    assert pd.read_parquet(out).value.tolist() == LABELS.tolist()


@pytest.mark.parametrize("model", ["auto", "noiseless"])
def test_a_folder_is_planned(tmp_path, command, model):
    (tmp_path / "pool").mkdir()
    pd.DataFrame({"v": list(VECTORS), "x": VECTORS[:, 0] ** 2}).to_parquet(tmp_path / "pool" / "part.parquet")
    command("order", "plan", tmp_path / "pool", "--model", model, "--out", tmp_path / "out.parquet")
    assert sorted(map(tuple, pd.read_parquet(tmp_path / "out.parquet").v)) == sorted(map(tuple, VECTORS))


@pytest.mark.parametrize(
    ("cell", "cause"),
    [([1.0], "this list has 1 number, and others in the column have 2"), ([0.5, np.inf], "inf is out")],
)
def test_a_ragged_or_infinite_one_is_refused(tmp_path, command, cell, cause):
    pool = {"v": [[0.5, 1.0], cell, [2.0, 3.0], [1.0, 1.0]]}
    for X in (pool, pd.DataFrame(pool), pl.DataFrame(pool), pa.table(pool)):
        with pytest.raises(rueless.InputError, match=f"row 1, column 'v': {cause}"):
            rueless.Orderer(X)
    for name in ("pool.parquet", "pool.csv"):
        table = save(pd.DataFrame(pool), tmp_path / name)
        assert cause in str(command("order", "start", tmp_path / "run", table, status=2))


@pytest.mark.parametrize(("more", "held"), [([[1.0, 2.0]], "lists of 2 numbers"), ([1.0], "single values")])
def test_added_rows_of_another_length_are_refused(tmp_path, more, held):
    with rueless.start_run(tmp_path / "run", {"v": VECTORS}) as run:
        with pytest.raises(rueless.InputError, match=f"holds lists of 24 numbers, but in the new rows it has {held}"):
            run.add({"v": more})
        assert run.add({"v": [None]}) == 1


def test_a_missing_vector_takes_the_medians():
    for make in (dict, pd.DataFrame, pl.DataFrame, pa.table):
        features = features_of(make({"v": [None, [1.0, 9.0], [2.0, 5.0], [6.0, 4.0]]}))
        assert features.matrix[0].tolist() == [2, 5]
        assert "1 missing cell filled" in features.notes[-1]


def test_short_lists_of_codes_in_text_stay_categories():
    assert features_of({"v": ["[1, 2]", "[3]", "[1, 2]", "[3]"]}).is_category == (True,)
    assert features_of({"v": ["[1]", "[3]", "[1]", "[3]"]}).is_category == (True,)
