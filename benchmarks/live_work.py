"""The work that `live_speed` times. It uses only what every release offers, so that an earlier one can run it too."""

import json
import re
import subprocess
import sys
import threading
import warnings
from contextlib import contextmanager
from pathlib import Path
from statistics import median
from time import perf_counter

import httpx
import numpy as np
import pandas as pd

import rueless
from benchmarks.commands import measured
from benchmarks.timing import peak_megabytes, seconds

TRIP = rueless.problems.RoundTrip([(a, b) for a in range(10) for b in range(a)])


def _pool(rows, columns=8):
    points = np.random.default_rng(0).normal(size=(rows, columns))
    return points, np.sin(points).sum(axis=1)


def _play(path, rounds, problem=TRIP):
    draws = np.random.default_rng(0)
    with rueless.start_run(path, problem) as run:
        for _ in range(rounds):
            run.tell(run.ask(), 1 + draws.random(45))


def _label(path, table, labels, count, **options):
    with rueless.start_run(path, table, **options) as run:
        for proposal in run.ask_batch(count):
            run.tell(proposal, labels[proposal.row])


def _commands(path, outcome, turns=7):
    """Medians of each command's time over that of importing numpy and scipy.linalg just before it."""
    found = []
    for key in map("k{}".format, range(turns + 1)):
        floor = seconds(subprocess.run, [sys.executable, "-c", "import numpy, scipy.linalg"], check=True)
        lines = ["ask", path, "--key", key], ["tell", path, "--key", key, *outcome], ["status", path]
        start = [sys.executable, "-m", "rueless"]
        found.append(
            [seconds(subprocess.run, [*start, *each], check=True, capture_output=True) / floor for each in lines]
        )
    return dict(zip(("ask", "tell", "status"), np.median(found[1:], axis=0).tolist(), strict=True))


def shell_choosing(folder, data):
    return shell_round_trip(folder, data, rueless.problems.Choose([f"item {each}" for each in range(45)], k=5))


def shell_round_trip(folder, data, problem=TRIP):
    _play(path := folder / "run", 300, problem)
    costs = pd.DataFrame({"item": problem.oracle().items, "cost": np.linspace(1, 2, 45)})
    costs.to_csv(folder / "costs.csv", index=False)
    return _commands(path, ["--costs", folder / "costs.csv"])


def shell_amounts(folder, data):
    _label(path := folder / "run", *_pool(3000), 300)
    return _commands(path, ["--value", "1"])


def shell_classes(folder, data):
    points, labels = _pool(3000)
    _label(path := folder / "run", points, (labels > 0).astype(int).tolist(), 300, model="classes")
    return _commands(path, ["--value", "1"])


def shell_texts(folder, data):
    tickets, asks = pd.read_csv(data / "pools/banking77.csv"), []
    for size in (3000, 100_000):
        first, second = (tickets.sample(size, replace=True, random_state=seed) for seed in (0, 1))
        texts = [f"{one} {other.split()[-1]}" for one, other in zip(first.text, second.text, strict=True)]
        labels = first.iloc[:, -1].tolist()
        with rueless.start_run(path := folder / f"run{size}", {"text": texts}, model="classes") as run:
            for _ in range(100):
                run.tell(proposal := run.ask(), labels[proposal.row])
        asks.append(median(measured("ask", path)[1] for _ in range(3)))
    return {"seconds on 100,000": asks[1], "over 3,000": asks[1] / asks[0]}


def file_size(folder, data):
    _play(path := folder / "run", 10_000)
    return {"MB": path.stat().st_size / 1e6}


def many_labels(folder, data):
    points, labels = _pool(3000)

    def label(count):
        orderer = rueless.Orderer(points, max_error=0.01, tolerance=0.05)
        for _ in range(count):
            orderer.tell(pick := orderer.ask(), labels[pick.row])

    label(100)
    few, many = median(seconds(label, 100) for _ in range(3)), seconds(label, 1000)
    return {"seconds for 1,000": many, "over 100": many / few, "MB": peak_megabytes()}


def arriving_row(folder, data):
    points, labels = _pool(1000)
    with rueless.start_run(folder / "run", points[:860], labels=[*labels[:800], *[None] * 60]) as run:

        def step():
            run.tell(proposal := run.ask(), labels[proposal.row])

        within = median(seconds(step) for _ in range(60))
        arriving = [seconds(lambda row=row: (run.add(points[row : row + 1]), step())) for row in range(860, 960)]
    return {"median over within": median(arriving) / within, "mean over within": np.mean(arriving) / within}


@contextmanager
def _served(path):
    line = [sys.executable, "-m", "rueless", "serve", path, "--port", "0"]
    with subprocess.Popen(line, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as server:
        try:
            url = re.search(r"http://\S+", server.stderr.readline())[0]
            with httpx.Client(base_url=f"{url}api/v1", timeout=600, trust_env=False) as client:
                yield client
        finally:
            server.terminate()


def first_row(folder, data):
    """From starting the server to the page's first row, which is a new one each time."""
    points = _pool(100_000, 4)[0]
    _label(path := folder / "run", points, points[:, :3].argmax(axis=1).tolist(), 10_000, model="classes")

    def visit():
        with _served(path) as client:
            client.get("page/state").raise_for_status()
            row = client.post("page/next", json={"tab": "a"}).json()["row"]
            return perf_counter(), client.post("tell", json={"id": row["id"], "value": 1}).raise_for_status()

    return {"seconds": median([-perf_counter() + visit()[0] for _ in range(4)][1:])}


def beside_downloads(folder, data):
    _play(path := folder / "run", 300)
    draws, found = np.random.default_rng(1), {}
    with _served(path) as client:

        def step():
            asked = client.post("ask", json={}).json()["proposals"][0]
            costs = dict(zip(TRIP.oracle().items, (1 + draws.random(45)).tolist(), strict=True))
            client.post("tell", json={"id": asked["id"], "costs": costs}).raise_for_status()

        client.get("page/head")
        idle = median(seconds(step) for _ in range(30))
        for name in ("report", "export"):
            (making := threading.Thread(target=client.get, args=[name])).start()
            making.join(0.02)
            times = [seconds(step)]
            while making.is_alive():
                times.append(seconds(step))
            found |= {f"{name}, median": median(times) / idle, f"{name}, first": times[0] / idle}
    return found


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    print(json.dumps(globals()[sys.argv[1]](Path(sys.argv[2]), Path(sys.argv[3]))))
