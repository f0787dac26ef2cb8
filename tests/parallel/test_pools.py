"""Planning by partition keeps every row, and gains what a plan in memory does."""

from datetime import datetime

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import rueless
from benchmarks.clusters import gains_on_sphere, planned_beyond_memory, write_sphere
from benchmarks.regimes import spanning_cost
from rueless.order.features.encoding import features_of
from rueless.order.geometry import PoolProgress


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "pool").mkdir()
    return tmp_path / "pool"


@pytest.fixture
def small_partitions(monkeypatch):
    monkeypatch.setattr("rueless.parallel.pools.PARTITION_CELLS", 1_200)


def saved(frame, folder, files=3):
    for number, rows in enumerate(np.array_split(range(len(frame)), files)):
        frame.iloc[rows].to_parquet(folder / f"{number}.parquet", index=False, row_group_size=70)
    return folder


def planned(folder, **options):
    done = rueless.plan_files(folder, out := folder.parent / "plan.parquet", workers=1, **options)
    assert sorted(each.name for each in folder.parent.iterdir()) == ["plan.parquet", "pool"]
    frame = pd.read_parquet(out)
    assert frame.pop("order").tolist() == list(range(1, done.rows + 1))
    return frame, done


def pool(rows, columns=3):
    points = np.random.default_rng(0).normal(size=(rows, columns))
    return pd.DataFrame(points[points[:, 0].argsort()]).add_prefix("x").assign(id=range(rows))


@pytest.mark.slow
def test_a_pool_larger_than_the_workers_memory(tmp_path):
    # Three times a worker's limit is the least whole multiple that the two workers cannot hold between them. Eight
    # times takes five times as long, and shows no more: the peak is 300 MB, against 302 MB here.
    found = planned_beyond_memory(tmp_path, times=3)
    assert 1_000 * found["pool GB"] >= 3 * found["a worker's limit, MB"] > 3 * found["its peak"]
    assert found["gain"] >= 0.95 * found["in memory"]


def test_a_cluster_finds_the_opening_across_partitions(cluster, folder, command):
    points, out = write_sphere(folder, 100_000, 3), folder.parent / "plan.parquet"
    found = command("order", "plan", folder, "--out", out, "--model", "noiseless", "--scheduler", cluster.address)
    assert (found["rows"], found["partitions"]) == (100_000, 3)
    gain, in_memory = gains_on_sphere(points, out)
    assert gain >= 0.95 * in_memory > 1.95
    assert np.array_equal(np.sort(pd.read_parquet(out, columns=["x7"])["x7"]), np.sort(points[:, 7]))


@pytest.mark.usefixtures("small_partitions")
def test_the_plan_does_not_depend_on_the_workers(cluster, folder):
    rueless.plan_files(saved(pool(900), folder), out := folder.parent / "plan.parquet", scheduler=cluster.address)
    assert pd.read_parquet(out)["id"].tolist() == planned(folder)[0]["id"].tolist()


@pytest.mark.usefixtures("small_partitions")
def test_files_sorted_by_a_feature_gain_as_in_memory(folder):
    frame = pool(1_500)
    found, done = planned(saved(frame, folder))
    assert done.partitions == 5
    assert "only counts the rows" in done.notes[0]
    pd.testing.assert_frame_equal(found.sort_values("id", ignore_index=True), frame)
    features = features_of(frame.drop(columns="id"))
    geometry = rueless.models.Kernel().geometry(features, PoolProgress.of(np.ones(1_500, bool), np.ones(1_500)))
    orders = found["id"].to_numpy(), rueless.plan(features), np.random.default_rng(0).permutation(1_500)
    ours, in_memory, random = (geometry.variances_along(order)[1:].sum() for order in orders)
    assert ours < min(1.02 * in_memory, 0.95 * random)


@pytest.mark.parametrize("model", ["auto", "linear", "noiseless"])
def test_one_partition_is_the_plan_in_memory(folder, model):
    frame = pool(200).assign(kind=pd.Categorical(["a", "b"] * 100))
    found, _ = planned(saved(frame, folder), model=model, seed=2)
    assert found["id"].tolist() == rueless.plan(frame.drop(columns="id"), model=model, seed=2).tolist()


@pytest.mark.usefixtures("small_partitions")
@pytest.mark.parametrize("model", ["auto", "noiseless"])
def test_rows_in_hand_come_first_and_heavy_rows_late(folder, model):
    frame = pool(900, 5).assign(y=np.nan, weight=np.resize([1, 1e6], 900))
    frame.loc[[5, 800], "y"] = 1.0
    found, _ = planned(saved(frame, folder), model=model, target="y", weight_column="weight")
    assert sorted(found["id"][:2]) == [5, 800]
    assert found["weight"][2:5].tolist() == [1, 1, 1]
    if model == "noiseless":
        points = frame.filter(like="x").to_numpy()
        best = rueless.plan(points, model=model, known=frame["y"].notna().to_numpy(), weights=frame["weight"])
        assert spanning_cost(points, found["id"].to_numpy()) < 1.05 * spanning_cost(points, best)


def test_files_as_tools_write_them(folder):
    frame = pool(60).assign(year=np.repeat([2025, 2026], 30))
    frame.to_parquet(folder, partition_cols=["year"], index=False)
    (folder / "_SUCCESS").touch()
    (file,) = folder.glob("year=2025/*")
    pd.read_parquet(file).astype({"id": float}).iloc[:, ::-1].to_parquet(file)
    found = planned(folder, drop="id")[0].sort_values("id", ignore_index=True)
    pd.testing.assert_frame_equal(found[frame.columns], frame.astype({"id": float}))
    rueless.plan_files(folder, out := folder.parent / "plan.csv", drop="id")
    assert pd.read_csv(out)["order"].tolist() == list(range(1, 61))


@pytest.mark.usefixtures("small_partitions")
@pytest.mark.parametrize(
    ("harm", "words"),
    [
        (lambda file: pool(300).drop(columns="x1").to_parquet(file), "it lacks 'x1'"),
        (lambda file: pool(300).astype({"x1": str}).to_parquet(file), "type does not fit"),
        (lambda file: file.write_bytes(file.read_bytes()[:-9]), "no readable Parquet"),
        (lambda file: file.with_suffix(".csv").touch(), "must be all Parquet"),
        (lambda file: pool(300).assign(x1=[1] * 299 + [np.inf]).to_parquet(file), "row 300, column 'x1': inf"),
        (lambda file: pool(300).assign(x1=[1] * 299 + [None]).to_parquet(file), "row 300, column 'x1': under"),
    ],
)
def test_a_bad_file_is_named_and_nothing_is_left(folder, command, harm, words):
    harm(saved(pool(900), folder) / "1.parquet")
    line = ["order", "plan", folder, "--out", folder.parent / "plan.parquet", "--model", "noiseless", "--workers", 1]
    message = command(*line, status=2)["message"]
    assert message.startswith(str(folder / "1."))
    assert words in message
    assert list(folder.parent.iterdir()) == [folder]


def test_a_saved_index_is_no_feature(folder):
    frame = pool(60).drop(columns="id").sample(frac=1, random_state=0)
    frame.to_parquet(folder / "0.parquet")
    assert planned(folder)[0]["x0"].tolist() == frame["x0"].iloc[rueless.plan(frame)].tolist()


@pytest.mark.parametrize("flags", [[], ["--workers", 1]])
@pytest.mark.parametrize("is_tall", [False, True])
def test_ids_and_values_stay_with_their_rows(folder, command, monkeypatch, flags, is_tall):
    if is_tall:
        monkeypatch.setattr("rueless.formats.tables.arrow._MOST_CELLS_AT_ONCE", 0)
        monkeypatch.setattr("rueless.formats.tables.arrow._FEWEST_ROWS_BY_COLUMN", 0)
    frame = pd.DataFrame(
        {"x": [10.0, 0, 4, 5], "big": pd.array([2**60 + 1, None, 1, 2]), "until": datetime(9999, 12, 31)},
        pd.RangeIndex(101, 109, 2, name="sample"),
    )
    table = pa.Table.from_pandas(frame).append_column("text", [pa.array([" x "] * 4, pa.string_view())])
    table = table.append_column("kinds", [pa.array([["a"]] * 4, pa.list_(pa.dictionary(pa.int32(), pa.string())))])
    pq.write_table(table, file := folder / "pool.parquet", row_group_size=3, use_deprecated_int96_timestamps=True)
    line = ["order", "plan", file, *(f"--drop={name}" for name in ("big", "until", "text", "kinds")), *flags, "--out"]
    command(*line, out := folder.parent / "plan.parquet")
    found = pd.read_parquet(out).set_index("sample")
    assert found.index.tolist() == [107, 105, 103, 101]
    pd.testing.assert_frame_equal(found.loc[frame.index, frame.columns], frame)
    command(*line, out := folder.parent / "plan.csv")
    assert pd.read_csv(out)["text"][0] == " x "


def test_every_parquet_file_counts_however_it_is_named_or_typed(folder, tmp_path_factory):
    frame = pool(50).assign(id=2**60 + 3 * np.arange(50), note=["a", "b"] * 25)
    (folder / "more").symlink_to(tmp_path_factory.mktemp("more"))
    frame[:10].to_parquet(folder / "a.parquet.gzip")
    frame[10:30].sample(frac=1, random_state=0).to_parquet(folder / "more/b.parq")
    frame[30:].assign(note=np.nan).to_parquet(folder / "c", index=False)
    pd.DataFrame({name: [] for name in frame}).to_parquet(folder / "empty.parquet")
    (folder / "README").write_text("Notes")
    found, done = planned(folder, drop="id")
    assert sorted(found["id"]) == frame["id"].tolist()
    assert found["note"].isna().sum() == 20
    assert "'README'" in done.notes[0]
