"""A real Dask cluster on loopback, and a pool that is larger than its memory."""

import json
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import NamedTuple
from unittest.mock import patch

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from distributed import Client

import rueless
from benchmarks.regimes import spanning_cost
from benchmarks.timing import peak_megabytes, seconds
from rueless.reproduce.settings import sphere


class Cluster(NamedTuple):
    address: str
    workers: list[subprocess.Popen]
    client: Client


@contextmanager
def loopback_cluster(memory_limit):
    """Started as a user would. No nanny brings a killed worker back."""
    with ExitStack() as stack:
        file = Path(stack.enter_context(tempfile.TemporaryDirectory())) / "scheduler.json"

        def start(*arguments):
            line = [sys.executable, "-m", "dask", *arguments, "--scheduler-file", file, "--host", "127.0.0.1"]
            line += ["--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
            process = stack.enter_context(subprocess.Popen(line, cwd=file.parent, stderr=subprocess.DEVNULL))
            stack.callback(process.kill)
            return process

        start("scheduler", "--port", "0")
        workers = [start("worker", "--no-nanny", "--nthreads", "1", "--memory-limit", str(memory_limit)) for _ in "12"]
        deadline = time.monotonic() + 60
        while not (file.exists() and file.read_text().endswith("}")) and time.monotonic() < deadline:
            time.sleep(0.1)
        address = json.loads(file.read_text())["address"]
        client = stack.enter_context(Client(address, set_as_default=False))
        client.wait_for_workers(2, timeout=60)
        yield Cluster(address, workers, client)


def write_sphere(folder, rows, files):
    """Points on the sphere in 64 dimensions, as Parquet. Returns them."""
    points = np.empty((rows, 64))
    for number, part in enumerate(np.array_split(points, files)):
        part[:] = sphere(np.random.default_rng(number), *part.shape)
        table = pa.table(list(part.T.copy()), names=[f"x{column}" for column in range(64)])
        pq.write_table(table, folder / f"part-{number:03}.parquet", use_dictionary=False, compression="none")
    return points


def gains_on_sphere(points, planned):
    """That of the written plan, and that of a plan in memory, for which the limit on cells is lifted."""
    top = next(pq.ParquetFile(planned).iter_batches(64, [0])).drop_columns("order").to_tensor().to_numpy()
    with patch("rueless.order.features.columns.MAX_CELLS", points.size):
        order = rueless.plan(points, model="noiseless")
    return 32.5 / spanning_cost(top, np.arange(64)), 32.5 / spanning_cost(points, order[:64])


def planned_beyond_memory(folder, times=8, limit=350_000_000):
    """A pool of so many times a worker's limit, planned on two of them."""
    (pool := folder / "pool").mkdir()
    points = write_sphere(pool, -(-times * limit // 512), 3 * times)
    with loopback_cluster(limit) as cluster:
        taken = seconds(rueless.plan_files, pool, folder / "plan.parquet", model="noiseless", scheduler=cluster.address)
        peak = max(peak_megabytes(worker.pid) for worker in cluster.workers)
    gain, in_memory = gains_on_sphere(points, folder / "plan.parquet")
    return {
        "rows": pq.read_metadata(folder / "plan.parquet").num_rows,
        "pool GB": sum(file.stat().st_size for file in pool.iterdir()) / 1e9,
        "a worker's limit, MB": limit // 10**6,
        "its peak": peak,
        "seconds": taken,
        "gain": gain,
        "in memory": in_memory,
    }


def beyond_memory():
    """plan_files under noiseless on two workers, beside plan on the same points on the sphere in 64 dimensions."""
    with tempfile.TemporaryDirectory() as folder:
        yield planned_beyond_memory(Path(folder))


BENCHMARKS = [beyond_memory]
