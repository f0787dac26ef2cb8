"""How the commands' time and memory grow."""

import json
import tempfile
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet as pq

from benchmarks.commands import measured


def write_history(path, rounds, items, is_long=False):
    random = np.random.default_rng(0)
    costs = (random.uniform(0.2, 1, (items, 1)) * random.uniform(0.5, 1.5, (items, rounds))).round(3)
    names = [f"i{item}" for item in range(items)]
    if is_long:
        table = pa.table({"round": np.arange(rounds).repeat(items), "item": names * rounds, "cost": costs.T.ravel()})
    else:
        table = pa.table([np.arange(rounds), *costs], names=["round", *names])
    (pq.write_table if path.suffix == ".parquet" else pyarrow.csv.write_csv)(table, path)


def write_pool(path, rows, model):
    random = np.random.default_rng(0)
    points = random.normal(size=(10, rows))
    labels = points[:3].argmax(axis=0) if model == "classes" else points.sum(axis=0)
    labels = np.maximum(labels, 0) if model == "relu" else labels
    labels = labels + 0.1 * random.normal(size=rows) if model in ("kernel", "linear") else labels
    pq.write_table(pa.table([*points, labels], names=[*"abcdefghij", "y"]), path)


def grown(name, sizes, file, write, command):
    """``write`` gives the writer and its arguments for a size."""
    row = {"replay": name}
    with tempfile.TemporaryDirectory() as folder:
        for prefix, size in zip(("", "then "), sizes, strict=True):
            writer, *arguments = write(size)
            writer(path := Path(folder) / file, *arguments)
            printed, seconds, megabytes = measured(*command[:2], path, *command[2:], "--json")
            assert "error" not in json.loads(printed), printed
            row |= {f"{prefix}size": f"{size:,}", f"{prefix}seconds": seconds, f"{prefix}MB": megabytes}
    return row


def deciding(*policies):
    return ["decide", "replay", "--problem", "choose", "--k", "3", *(f"--policy={each}" for each in policies)]


def growth():
    """Wall time and peak memory of a command, and of the same at ten times the size. Pools have 10 columns."""
    for name, sizes, write in [
        ("Rounds of 50 items", (2_000, 20_000), lambda size: (write_history, size, 50)),
        ("Items, over 100 rounds", (2_000, 20_000), lambda size: (write_history, 100, size)),
    ]:
        yield grown(name, sizes, "costs.csv", write, deciding())
    for model, rows in {
        "kernel": 5_000,
        "classes": 5_000,
        "linear": 50_000,
        "noiseless": 100_000,
        "relu": 2_000,
    }.items():
        command = ["order", "replay", "--target", "y", "--model", model, "--policy", "auto"]
        yield grown(
            f"Rows, {model}", (rows, 10 * rows), "pool.parquet", lambda size, of=model: (write_pool, size, of), command
        )


def long_histories():
    """The same for histories that are streamed from disk, with the policy last."""
    for name, file, items, is_long in [
        ("Wide CSV, 50 items", "costs.csv", 50, False),
        ("Long CSV, 10 items", "costs.csv", 10, True),
        ("Wide Parquet, 100 items", "costs.parquet", 100, False),
    ]:
        shape = items, is_long
        yield grown(name, (30_000, 300_000), file, lambda size, of=shape: (write_history, size, *of), deciding("last"))


BENCHMARKS = [growth, long_histories]
