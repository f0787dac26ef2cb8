"""What a release offered and computed, as plain data. The tests beside this file compare today's code with it.

To record a release, put its source first on the path and run ``python -m tests.released.recording FOLDER``.
"""

import argparse
import contextlib
import dataclasses
import gzip
import inspect
import io
import json
import sys
import tempfile
import warnings
from itertools import combinations
from pathlib import Path
from unittest import mock

import numpy as np
import pandas as pd

import rueless
from rueless.cli.main import main

MODULES = [rueless, *(value for name in rueless.__all__ if inspect.ismodule(value := getattr(rueless, name)))]
RULES = ("last", "average", "ewma", "seasonal")
DECIDING = [
    *((policy, feedback) for policy in ("auto", "forecast", "kkl", "garber") for feedback in ("full", "used", "total")),
    *((policy, feedback) for policy in RULES for feedback in ("full", "used")),
    *((policy, "full") for policy in ("mirror", "mirror-fixed", "continuous-weights", "perturbed")),
    *(("barycentric", feedback) for feedback in ("used", "total")),
]
ORDERING = [
    (model, policy)
    for model in ("auto", "kernel", "linear", "noiseless", "relu", "classes")
    for policy in ("auto", "greedy", "beam", "optimal", "partition", "random", "given", "centroid", "uncertain")
]
LINKS = [f"{a}--{b}" for a, b in combinations("abcde", 2)]
# From rounds to solver_calls.
_SUMMARY_FIGURES = 9


def names():
    """Each public function, class, method and attribute, with its arguments: name, kind and default."""
    found = {}
    for module in MODULES:
        for name in module.__all__:
            value, path = getattr(module, name), f"{module.__name__}.{name}"
            is_made_by_users = not (inspect.isclass(value) and inspect.isabstract(value))
            found[path] = _arguments(value) if is_made_by_users else None
            if inspect.isclass(value):
                fields = [each.name for each in dataclasses.fields(value)] if dataclasses.is_dataclass(value) else []
                for member in sorted({*fields, *dir(value)}):
                    if not member.startswith("_") and not hasattr(Exception, member) and not hasattr(tuple, member):
                        found[f"{path}.{member}"] = _arguments(getattr(value, member, None))
    return found


def _arguments(value):
    if inspect.isclass(value) and not issubclass(value, tuple):
        value = value.__init__
    if not (inspect.isfunction(value) or inspect.ismethod(value) or inspect.isclass(value)):
        return None
    return [
        [each.name, each.kind.name, None if each.default is each.empty else repr(each.default).split(" at 0x")[0]]
        for each in inspect.signature(value).parameters.values()
        if not each.name.startswith("_") and each.name != "self"
    ]


def flags():
    """Each command's flags and positional arguments, with their choices."""

    def walk(parser, command):
        for action in parser._actions:
            if isinstance(action, argparse._SubParsersAction):
                for name, subparser in action.choices.items():
                    yield from walk(subparser, f"{command} {name}")
            else:
                for flag in action.option_strings or [action.metavar]:
                    yield f"{command} {flag}", sorted(action.choices or [])

    with mock.patch.object(argparse.ArgumentParser, "parse_known_args", autospec=True, side_effect=SystemExit) as parse:
        with contextlib.suppress(SystemExit):
            main([])
        return dict(walk(parse.call_args.args[0], "rueless"))


def _paths(value, path=""):
    """The dotted path of every key in some JSON."""
    if isinstance(value, list):
        return {each for element in value for each in _paths(element, path)}
    if not isinstance(value, dict):
        return set()
    return {each for key, element in value.items() for each in (f"{path}{key}", *_paths(element, f"{path}{key}."))}


def _command(line):
    with contextlib.redirect_stdout(printed := io.StringIO()):
        main([*line.split(), "--json"])
    return json.loads(printed.getvalue())


def json_keys():
    """The keys that each command prints. It writes its files in the current folder."""
    pd.DataFrame(costs(12)[:, :3], columns=["a--b", "b--c", "a--c"]).to_csv("costs.csv", index=False)
    Path("today.csv").write_text("a--b,b--c,a--c\n1,2,3\n")
    Path("edges.csv").write_text("source,target,cost\na,b,1\nb,c,2\na,c,4\n")
    pool = pd.DataFrame({"x": np.arange(12.0) % 5, "y": np.arange(12.0) % 5 + 1})
    pool.to_csv("pool.csv", index=False)
    pool.assign(y=None).to_csv("blank.csv", index=False)
    lines = [
        "decide solve edges.csv --problem spanning-tree",
        "decide replay costs.csv --problem choose",
        "decide replay costs.csv --problem choose --seeds 2 --workers 1",
        "decide replay costs.csv --problem matrix",
        "order replay pool.csv --target y --model linear",
        "order plan blank.csv --target y --model linear --out plan.csv",
        "decide start d.run --problem choose --history costs.csv",
        "order start o.run blank.csv --target y --model linear",
        *("ask d.run --key k", "tell d.run --key k --costs today.csv", "ask d.run", "skip d.run ask-2"),
        *("ask o.run --key k", "tell o.run --key k --value 1", "add o.run blank.csv", "add d.run today.csv"),
        *("status d.run", "status o.run", "export d.run --out d.csv", "report d.run --out d.html", "status no.run"),
    ]
    # The items that a decision uses are no part of the format.
    return {line: sorted(path for path in _paths(_command(line)) if "items." not in path) for line in lines}


def routes():
    """Each route's method and path, and the fields of each body and reply."""
    import subprocess

    import httpx

    rueless.start_run("served.run", [[1.0], [2.0]]).close()
    line = [sys.executable, "-m", "rueless", "serve", "served.run", "--port", "0"]
    with subprocess.Popen(line, stderr=subprocess.PIPE, text=True) as server:
        try:
            address = next(word for word in server.stderr.readline().split() if word.startswith("http://"))
            described = httpx.get(f"{address}openapi.json", trust_env=False, timeout=120).json()
        finally:
            server.terminate()
    ours = ("Ask", "Tell", "Skip", "Proposal", "Proposals", "Told", "Status")
    return {path: sorted(methods) for path, methods in described["paths"].items()} | {
        name: sorted(described["components"]["schemas"][name]["properties"]) for name in ours
    }


def costs(rounds, items=10):
    """They drift, have a cycle of 4, and go wild in rounds 40 to 42."""
    draws = np.random.default_rng(0)
    drift = np.cumsum(draws.normal(size=(rounds, items)), axis=0) / 8
    table = np.exp(drift + draws.random((4, items))[np.arange(rounds) % 4] + draws.normal(size=(rounds, items)) / 5)
    table[40:43] *= 500
    return table


def decisions(policy, feedback, **later_options):
    """Each round's mean and drawn solution, then the summary. There is a history, and tells come one round late."""
    is_published = policy in ("kkl", "garber", "mirror-fixed", "continuous-weights", "barycentric")
    table, found = costs(12 if is_published else 70, 3 if is_published else 6), []
    settings = [("min", None), ("max", None), ("min", 1)][: 1 if is_published else 3]
    for sense, max_calls in settings:
        oracle = rueless.problems.Choose(range(table.shape[1]), k=2, sense=sense, domain="nonnegative").oracle()
        options = {"feedback": feedback, "period": 4, "horizon": 300, "max_calls": max_calls, "seed": 3}
        decider, untold = rueless.Decider(oracle, policy=policy, **options, **later_options), []
        for row in table[:3]:
            decider.observe(row)
        for round, row in enumerate(table[3:]):
            is_hinted = policy in ("auto", "forecast") and round % 3 > 0
            decision = decider.ask(hint=1.2 * row + 0.1 * (round % 5) if is_hinted else None)
            untold.append((decision, revealed(feedback, row, decision.vector)))
            if round:
                decider.tell(*untold.pop(0))
            found += [decision.mixture.mean @ row, decision.vector @ row]
        found += list(vars(decider.summary()).values())[:_SUMMARY_FIGURES]
    return _rounded(found)


def revealed(feedback, row, vector):
    return {"full": row, "used": np.where(vector != 0, row, np.nan), "total": row @ vector}[feedback]


def picks(model, policy):
    """Each row in the order asked, with its prediction and spread; or None if the two do not go together."""
    points = np.random.default_rng(0).normal(size=(14 if policy == "optimal" else 30, 3))
    line = points @ [1, -2, 0.5]
    labels = {"classes": (line > 0).astype(int), "relu": np.maximum(line, 0), "noiseless": line}.get(model)
    labels = line + np.sin(3 * points[:, 0]) if labels is None else labels
    try:
        orderer = rueless.Orderer(points[:-4], model=model, policy=policy, seed=3)
    except rueless.InputError:
        return None
    found = []
    while orderer.remaining:
        for pick in orderer.ask_batch(2):
            orderer.tell(pick, labels[pick.row])
            found += [pick.row, pick.prediction, pick.std, pick.confidence]
        if len(found) == 24:
            orderer.add(points[-4:])
    return _rounded(found)


def _rounded(values):
    return [None if value is None or np.isnan(value) else float(f"{value:.7g}") for value in values]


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


RUNS = {
    "deciding": deciding_run,
    "deciding-corrected": lambda path: deciding_run(path, is_corrected=True),
    "deciding-capped": lambda path: deciding_run(path, max_calls=1),
    "deciding-used": lambda path: deciding_run(path, feedback="used"),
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


def record(folder):
    def save(name, data):
        (folder / name).write_bytes(gzip.compress(data, mtime=0))

    folder.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        surface = {"names": names(), "flags": flags(), "json_keys": json_keys(), "routes": routes()}
        lines = ",\n".join(
            f'"{part}": {{\n'
            + ",\n".join(f"{json.dumps(key)}: {json.dumps(each)}" for key, each in found.items())
            + "\n}"
            for part, found in surface.items()
        )
        (folder / "surface.json").write_text(f"{{\n{lines}\n}}\n")
        seeded = {f"decide {' '.join(case)}": decisions(*case) for case in DECIDING}
        seeded |= {f"order {' '.join(case)}": picks(*case) for case in ORDERING}
        save("seeded.json.gz", json.dumps(seeded).encode())
        for name, make in RUNS.items():
            make(path := Path(f"{name}.run"))
            save(f"{name}.run.gz", path.read_bytes())
            save(f"{name}.json.gz", json.dumps(contents(path)).encode())


if __name__ == "__main__":
    warnings.simplefilter("error")
    record(Path(sys.argv[1]).resolve())
