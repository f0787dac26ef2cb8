"""Sweeps give the numbers of replays run one by one, wherever their jobs run."""

import os
import pickle
import socket
import sys
import threading
import warnings

import highspy
import numpy as np
import pytest

import rueless
from benchmarks.clusters import loopback_cluster
from rueless.problems import Choose, Milp, Program
from rueless.replay.tabular import replay_json

RANDOM = np.random.default_rng(0)
ORACLE = Choose(list("abcde"), k=2).oracle()
HISTORIES = {month: (ORACLE, RANDOM.exponential(size=(40, 5))) for month in ("may", "june")}
POINTS = RANDOM.normal(size=(60, 3))
TIMES = ("seconds", "solver_seconds")


def numbers(replay):
    found = replay if isinstance(replay, dict) else replay_json(replay)
    policies = {name: {k: v for k, v in each.items() if k not in TIMES} for name, each in found["policies"].items()}
    return {key: value for key, value in found.items() if key not in ("file", "seed")} | {"policies": policies}


def assert_as_one_by_one(swept, replay, cases, **options):
    for (name, seed), result in swept.items():
        assert numbers(result) == numbers(replay(*cases[name], seed=seed, **options))


def csv(costs):
    return "round,a,b,c,d,e\n" + "".join(f"{at},{','.join(map(str, row))}\n" for at, row in enumerate(costs))


def test_a_cluster_survives_the_death_of_a_worker_and_then_says_that_it_has_none(tmp_path, monkeypatch):
    """The solver kills the first worker that gets 30 calls into a job."""
    marker, calls = tmp_path / "killed", []

    def fatal(weights):
        calls.append(1)
        if len(calls) == 30 and "distributed.cli.dask_worker" in sys.modules:
            try:
                marker.mkdir()
            except FileExistsError:
                pass
            else:
                os.kill(os.getpid(), 9)
        return np.isin(range(5), weights.argsort()[:2])

    cases = {name: (rueless.Oracle(fatal, dim=5, ratio=1), costs) for name, (_, costs) in HISTORIES.items()}
    options = {"policies": ["perturbed", "last", "average"]}
    with loopback_cluster("2GB") as cluster:
        swept = rueless.sweep(rueless.replay_decisions, cases, seeds=range(3), scheduler=cluster.address, **options)
        assert [worker.poll() for worker in cluster.workers].count(-9) == 1
        for worker in cluster.workers:
            worker.kill()
        monkeypatch.setattr("rueless.parallel.cluster._WORKER_SECONDS", 1)
        with pytest.raises(rueless.RuelessError, match="no running worker"):
            rueless.sweep(rueless.replay_decisions, cases, scheduler=cluster.address, **options)
    assert list(swept) == [(name, seed) for name in cases for seed in range(3)]
    assert len({result.policies["perturbed"].realized for result in swept.values()}) == 6
    assert_as_one_by_one(swept, rueless.replay_decisions, cases, **options)


def test_both_jobs_sweep_on_a_cluster(cluster):
    options = {"policies": ["auto", "last"], "delay": 1, "hints": HISTORIES["may"][1]}
    swept = rueless.sweep(rueless.replay_decisions, HISTORIES, seeds=[3, 4], scheduler=cluster.address, **options)
    assert_as_one_by_one(swept, rueless.replay_decisions, HISTORIES, **options)
    pools, options = {"bent": (POINTS, POINTS[:, 0] ** 2)}, {"model": "noiseless", "policies": ["greedy", "random"]}
    swept = rueless.sweep(rueless.replay_order, pools, seeds=[3, 4], scheduler=cluster.address, **options)
    assert "contradict" in swept["bent", 3].notes[0]
    assert_as_one_by_one(swept, rueless.replay_order, pools, **options)


def test_the_command_sends_its_own_solver_and_a_history_on_disk(cluster, command, write, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [*sys.path])
    monkeypatch.setattr("rueless.formats.spill.IN_MEMORY_BYTES", 0)
    write(
        "import threading\nlock = threading.Lock()\ndef solve(w):\n    with lock:\n        return w == w.min()",
        "swept.py",
    )
    for name, (_, costs) in HISTORIES.items():
        cells = (
            f"{at},{item},{cost}\n" for at, row in enumerate(costs) for item, cost in zip("abcde", row, strict=True)
        )
        write("round,item,cost\n" + "".join(cells), f"{name}.csv")
    flags = ["--solver", "swept:solve", "--policy", "perturbed", "--policy", "last"]
    found = command("decide", "replay", "may.csv", "june.csv", *flags, "--seeds", 2, "--scheduler", cluster.address)
    assert [(each["file"], each["seed"]) for each in found["replays"]][1:3] == [("may.csv", 1), ("june.csv", 0)]
    for each in found["replays"]:
        assert numbers(each) == numbers(command("decide", "replay", each["file"], *flags, "--seed", each["seed"]))
    alone = command("decide", "replay", "may.csv", *flags, "--scheduler", cluster.address)
    assert numbers(alone) == numbers(found["replays"][0])
    write("def solve(w):\n    return w == w.max()", "swept.py")
    edited = command("decide", "replay", "may.csv", *flags, "--scheduler", cluster.address)
    assert edited["policies"]["last"]["expected"] != alone["policies"]["last"]["expected"]


def test_a_workers_errors_and_warnings_come_back(cluster):
    def solver(weights):
        warnings.warn("Slow today.", rueless.RuelessWarning, stacklevel=1)
        return [1, 0] if weights[0] < 5 or weights[1] else 1 / 0

    def swept(solve, costs):
        cases = {"may": (rueless.Oracle(solve, dim=2), costs)}
        return rueless.sweep(rueless.replay_decisions, cases, policies=["last"], scheduler=cluster.address)

    with pytest.warns(rueless.RuelessWarning) as caught:
        swept(solver, [[1, 1], [1, 1]])
    # One is from the call that finds the best fixed solution here, and one each from foresight and the next decision.
    assert len(caught) == 4
    with pytest.warns(rueless.RuelessWarning), pytest.raises(rueless.SolverError, match=r"^may: .*ZeroDivisionError"):
        swept(solver, [[9, 0], [1, 1]])
    lock = threading.Lock()
    with pytest.raises(rueless.InputError, match="cannot be sent"):
        swept(lambda weights: [1, lock.locked()], [[1, 1]])


def test_several_files_run_on_local_processes(command, write):
    files = [write(csv(costs), f"{name}.csv") for name, (_, costs) in HISTORIES.items()]
    line = ["decide", "replay", *files, "--problem", "choose", "--policy", "last"]
    local, serial = command(*line)["replays"], command(*line, "--workers", 1)["replays"]
    assert list(map(numbers, local)) == list(map(numbers, serial))
    assert numbers(local[0]) != numbers(local[1])


def test_without_dask_a_sweep_runs_in_turn_unless_workers_are_asked_for(command, write, monkeypatch):
    monkeypatch.setattr("rueless.parallel.cluster.find_spec", lambda _: None)
    line = ["order", "replay", write(csv(POINTS @ np.ones((3, 5)))), "--target", "e", "--model", "linear", "--seeds", 2]
    assert len(command(*line)["replays"]) == 2
    assert "rueless[dask]" in command(*line, "--workers", 2, status=2)["message"]


def test_a_scheduler_that_does_not_answer_is_named(command, write, monkeypatch):
    monkeypatch.setattr("rueless.parallel.cluster._CONNECT_SECONDS", 0.3)
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{silent.getsockname()[1]}"
        line = ["decide", "replay", write(csv(POINTS[:, [0] * 5])), "--problem", "choose", "--scheduler", address]
        error = command(*line, status=1)
    assert (error["code"], address in error["message"]) == ("cluster_failed", True)


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        ("--seeds 0", "1 to 1,000 seeds"),
        ("--seed 1 --seed 2 --seeds 2", "at most one --seed"),
        ("--seeds 2 --report page.html", "one replay"),
        ("--workers 0", "workers"),
        ("--workers 2 --scheduler tcp://127.0.0.1:1", "not both"),
        ("--scheduler threads", "is an address"),
    ],
)
def test_flags_that_contradict_are_refused(command, flags, words):
    assert words in command("decide", "replay", "x.csv", "--problem", "choose", *flags.split(), status=2)["message"]


def test_solvers_that_hold_a_model_or_a_process_can_be_copied():
    model = highspy.Highs()
    model.silent()
    chosen = [model.addBinary(name=name) for name in "abc"]
    model.addConstr(sum(chosen) >= 2)
    program = (
        "import json,sys\nfor l in sys.stdin:\n if 'weights' in l: print(json.dumps({'vector':[1,1,0]}),flush=True)"
    )
    with Program([sys.executable, "-c", program], items=iter("abc")) as running:
        for problem in (Milp(model), running):
            before = problem.solve([1, 2, 3]).vector
            assert list(pickle.loads(pickle.dumps(problem)).solve([1, 2, 3]).vector) == list(before) == [1, 1, 0]
