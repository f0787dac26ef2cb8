"""The stories of the runs in this folder. They were stored by running this file with commit d85beb0 on the path."""

import gzip
import json
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

import rueless

FOLDER = Path(__file__).parent
RANDOM = np.random.default_rng(0)
LABELS = RANDOM.integers(3, size=500)
POINTS = (3.2 * np.eye(3)[LABELS] + RANDOM.normal(size=(500, 3))).round(1)


def finish(run):
    while proposals := run.ask_batch(5):
        for each in proposals:
            run.tell(each, int(LABELS[each.row]))


def promise_of(run):
    return {"assurance": vars(run.assurance), "values": run.predict().values.tolist()}


def promised(run):
    finish(run)
    return promise_of(run)


def in_mid_audit(run):
    while not (proposal := run.ask()).is_audit:
        run.tell(proposal, int(LABELS[proposal.row]))
    return {"open": [proposal.id, proposal.prediction], "values": run.predict().values.tolist()}


def with_rows_added(run):
    """That release forgot the promise here, and went on over the whole pool."""
    first = promised(run)
    run.add(POINTS[300:])
    for each in run.ask_batch(8):
        run.tell(each, int(LABELS[each.row]))
    return first


def promised_twice(run):
    finish(run)
    run.add(POINTS[300:])
    return promised(run)


# Each run's story, and how many of its first 300 rows came with a label.
RUNS = {
    "in-hand": (promised, 150),
    "at-once": (promised, 280),
    "mid-audit": (in_mid_audit, 100),
    "added": (with_rows_added, 0),
    "twice": (promised_twice, 0),
}

if __name__ == "__main__":
    found = {}
    for name, (story, in_hand) in RUNS.items():
        labels = [*LABELS[:in_hand].tolist(), *[None] * (300 - in_hand)]
        with TemporaryDirectory() as folder:
            path = Path(folder) / "run"
            with rueless.start_run(path, POINTS[:300], model="classes", max_error=0.08, labels=labels) as run:
                found[name] = story(run)
            (FOLDER / f"{name}.run.gz").write_bytes(gzip.compress(path.read_bytes(), mtime=0))
    (FOLDER / "recorded.json.gz").write_bytes(gzip.compress(json.dumps(found).encode(), mtime=0))
