"""Live runs: what durability costs, and whether it holds."""

import random
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np

import rueless
from benchmarks.commands import CHECKOUT
from benchmarks.damage import POOLS, told_by_id
from rueless.problems import Choose

# Tells as fast as it can, and says each one aloud once it is acknowledged. A new worker is forked for each line read.
_WORKERS = """
import os, sys, rueless
from rueless.runs.deciding import run as deciding
from rueless.runs.ordering import run as ordering
from benchmarks.damage import asked, told_by_id as told
with rueless.open_run(sys.argv[1]) as run:
    run.ask(**asked(job := sys.argv[2], 0))
for _ in sys.stdin:
    if worker := os.fork():
        os.waitpid(worker, 0)
        print("dead", flush=True)
        continue
    os.write(1, f"{os.getpid()}\\n".encode())
    run, turn = rueless.open_run(sys.argv[1]), os.getpid()
    while True:
        proposal = (run.pending() or [run.ask(**asked(job, turn := turn + 1))])[0]
        run.tell(proposal, **told(job, proposal.id))
        os.write(1, f"{proposal.id}\\n".encode())
"""


def killed(path, job, kills):
    """The ids whose tells were acknowledged, by workers that were each killed at a random moment."""
    acknowledged, moments = [], random.Random(0)
    line = [sys.executable, "-W", "ignore", "-c", _WORKERS, path, job]
    with subprocess.Popen(line, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, cwd=CHECKOUT) as parent:
        for _ in range(kills):
            print(file=parent.stdin, flush=True)
            worker = int(parent.stdout.readline())
            # Most workers are given time to get going.
            acknowledged += [parent.stdout.readline().strip()] if moments.random() < 0.8 else []
            time.sleep(moments.uniform(0, 0.02))
            subprocess.run(["sh", "-c", f"kill -9 {worker}"], check=True)
            acknowledged += iter(lambda: parent.stdout.readline().strip(), "dead")
    return acknowledged


def killable(path, job, rows=6000):
    if job in POOLS:
        return rueless.start_run(path, np.random.default_rng(0).normal(size=(rows, 2)), **POOLS[job])
    return rueless.start_run(path, Choose([*"abc"]), feedback="total")


def kills():
    """200 workers for each job, each ended by SIGKILL."""
    for job in ("trial", *POOLS):
        with tempfile.TemporaryDirectory() as folder:
            killable(path := Path(folder) / "run", job).close()
            acknowledged = killed(path, job, 200)
            with rueless.open_run(path) as run:
                told = run.status().told
                lost = sum(run.tell(each, **told_by_id(job, each)) for each in acknowledged)
        yield {
            "job": job,
            "acknowledged": len(acknowledged),
            "twice": len(acknowledged) - len(set(acknowledged)),
            "lost": lost,
            "stored": told,
        }


def _milliseconds(step, times):
    started = time.perf_counter()
    for _ in range(times):
        step()
    return (time.perf_counter() - started) / times * 1e3


def durability():
    """Milliseconds for an ask and a tell, as the mean of 300: in memory, in a run, and in Optuna on SQLite."""
    import optuna

    def trial(study):
        asked = study.ask()
        study.tell(asked, asked.suggest_float("x", 0, 1))

    def cycle(learner, value):
        learner.tell(learner.ask(), value())

    optuna.logging.disable_default_handler()
    draws = np.random.default_rng(0)
    points, problem = draws.normal(size=(400, 10)), Choose(range(50), k=5)
    jobs = {
        "decide": (problem, rueless.Decider(problem.oracle()), partial(draws.random, 50)),
        "order": (points, rueless.Orderer(points), draws.random),
    }
    with tempfile.TemporaryDirectory(dir=".") as folder:
        study = optuna.create_study(storage=f"sqlite:///{folder}/optuna.db", sampler=optuna.samplers.RandomSampler())
        theirs = _milliseconds(partial(trial, study), 300)
        for job, (subject, learner, value) in jobs.items():
            with rueless.start_run(f"{folder}/{job}", subject) as run:
                steps = [partial(cycle, each, value) for each in (learner, run)]
                alone, durable = np.mean([[_milliseconds(step, 10) for step in steps] for _ in range(31)][1:], axis=0)
            yield {
                "job": job,
                "learner": alone,
                "run": durable,
                "added": durable - alone,
                "Optuna": theirs,
                "share": (durable - alone) / theirs,
            }


BENCHMARKS = [kills, durability]
