"""The stories of the stored runs beside this file, and what a user could see of each when it was stored.

To add those of a commit, put its source first on the path, and run
``python -m tests.released.recording FOLDER NAME ...``.
"""

import gzip
import json
import sys
import tempfile
from itertools import combinations
from pathlib import Path

import numpy as np
import pandas as pd

import rueless

LINKS = [f"{a}--{b}" for a, b in combinations("abcde", 2)]


def costs(rounds, items=10):
    """They drift, have a cycle of 4, and go wild in rounds 40 to 42."""
    draws = np.random.default_rng(0)
    drift = np.cumsum(draws.normal(size=(rounds, items)), axis=0) / 8
    table = np.exp(drift + draws.random((4, items))[np.arange(rounds) % 4] + draws.normal(size=(rounds, items)) / 5)
    table[40:43] *= 500
    return table


def revealed(feedback, row, vector):
    return {"full": row, "used": np.where(vector != 0, row, np.nan), "total": row @ vector}[feedback]


def deciding_run(path, *, is_corrected=False, **options):
    table, feedback = costs(130), options.get("feedback", "full")
    history = pd.DataFrame(table[:10], columns=LINKS).assign(date=pd.date_range("2025-12-22", periods=10))
    with rueless.start_run(path, rueless.problems.RoundTrip(LINKS), history=history, period=4, **options) as run:
        for round, row in enumerate(table[10:]):
            proposal = run.ask(key=np.datetime64("2026-01-01") + round, hint=1.1 * row if round % 7 == 0 else None)
            if round in (5, 50):
                run.skip(proposal)
            elif round not in (60, 119):
                slip = 3 if is_corrected and round == 8 else 1
                run.tell(proposal, revealed(feedback, slip * row, proposal.vector))
            if is_corrected and round == 80:
                run.tell("ask-9", table[18], correct=True)


def ordering_run(path, model):
    draws = np.random.default_rng(0)
    pool = pd.DataFrame({"size": draws.random(90).round(3), "colour": draws.choice(["red", "blue", "grey"], 90)})
    words = ["late", "parcel", "refund", "broken", "thanks", "invoice", "twice", "please", "café", "wrong"]
    pool["remark"] = [" ".join(draws.choice(words, 7)) for _ in range(90)]
    labels = (10 * pool["size"] + 3 * (pool["colour"] == "red") + draws.normal(size=90) / 3).round(2)
    labels = labels.map(lambda label: "high" if label > 6 else "low") if model == "classes" else labels
    keys, in_hand = [f"q{row}" for row in range(90)], [*labels[:6], *[None] * 64]
    with rueless.start_run(path, pool[:70], model=model, labels=in_hand, keys=keys[:70]) as run:
        for step in range(50):
            proposal = run.ask()
            if step in (4, 30):
                run.skip(proposal)
            elif step not in (20, 49):
                run.tell(proposal, labels[proposal.row - (step == 7)])
            if step == 7:
                slipped = proposal
            if step == 25:
                run.add(pool[70:], keys=keys[70:])
                run.tell(slipped, labels[slipped.row], correct=True)


def varied_run(path):
    """Features, requests, closed items, a switching cost, a correction, and an item that is added on the way."""
    table, names = costs(24, 5), [*"abcde"]
    with rueless.start_run(path, rueless.problems.Choose(names[:4]), switch_cost=0.2, forecaster="quick") as run:
        for round, row in enumerate(table):
            if round == 12:
                run.add_items(["e"])
            proposal = run.ask(
                time=f"2026-02-{round + 1:02}T08:00",
                features={"rain": round % 3, "shift": "early" if round % 2 else "late"},
                request={"k": 2} if round % 4 == 0 else None,
                closed=["b"] if round % 5 == 0 else None,
            )
            if round != 20:
                run.tell(proposal, dict(zip(names[: 4 + (round >= 12)], row, strict=False)))
        run.tell("ask-15", 2 * table[14], correct=True)


def problem_run(path, problem):
    """The problem is stored as sparse or as a model, and has to be made again for the next ask."""
    with rueless.start_run(path, problem, forecaster="quick") as run:
        for row in costs(5, 3):
            run.tell(run.ask(), row)
        run.ask()


def small_model(folder):
    text = "Minimize\n obj: x + y + z\nSubject To\n cover: x + y + z >= 2\nBinary\n x y z\nEnd\n"
    (file := folder / "model.lp").write_text(text)
    return rueless.read_instance(file, problem="milp")


def guessed_run(path):
    """Another model's guesses, weights and a budget."""
    draws = np.random.default_rng(0)
    points = draws.normal(size=(60, 2)).round(2)
    labels = np.where(points[:, 0] > 0, "high", "low")
    guesses = np.where(draws.random(60) < 0.8, labels, "low")
    given = {"guesses": guesses, "guess_confidence": np.full(60, 0.8), "weights": 1 + np.arange(60) % 2}
    with rueless.start_run(path, points, model="classes", budget=30, **given) as run:
        for proposal in run.ask_batch(6):
            run.tell(proposal, labels[proposal.row])
        for proposal in run.ask_batch(6)[1:]:
            run.tell(proposal, labels[proposal.row])


RUNS = {
    "deciding": deciding_run,
    "deciding-corrected": lambda path: deciding_run(path, is_corrected=True),
    "deciding-capped": lambda path: deciding_run(path, max_calls=1),
    "deciding-used": lambda path: deciding_run(path, feedback="used"),
    "deciding-varied": varied_run,
    "deciding-cover": lambda path: problem_run(
        path, rueless.problems.SetCover({"x": [1, 2], "y": [2, 3], "z": [1, 3]})
    ),
    "deciding-model": lambda path: problem_run(path, small_model(path.parent)),
    "ordering-guessed": guessed_run,
    "ordering": lambda path: ordering_run(path, "auto"),
    "ordering-classes": lambda path: ordering_run(path, "classes"),
}


def contents(path):
    """All that a run holds, as its users can see it."""
    with rueless.open_run(path) as run:
        status = run.status()
        run.export(exported := path.with_suffix(".csv"))
        pending = [[each.id, each.key, each.solution, each.values] for each in run.pending()]
    figures = {name: value for name, value in status.figures.items() if name != "solver_seconds"}
    counts = {"told": status.told, "skipped": status.skipped, "pending": pending}
    return {**counts, "figures": figures, "export": exported.read_text("utf-8")}


def record(folder, names):
    folder.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        for name in names:
            RUNS[name](path := Path(scratch) / f"{name}.run")
            (folder / f"{name}.run.gz").write_bytes(gzip.compress(path.read_bytes(), mtime=0))
            (folder / f"{name}.json.gz").write_bytes(gzip.compress(json.dumps(contents(path)).encode(), mtime=0))


if __name__ == "__main__":
    record(Path(sys.argv[1]), sys.argv[2:])
