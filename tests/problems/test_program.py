"""The user's own program."""

import os
import shlex
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest

import rueless
from rueless.problems import Program

EXAMPLE = Path(__file__).parents[2] / "examples/solver.js"
HISTORY = "round,bus,train,bike\n1,3,1,2\n2,3,1,2\n3,3,1,2\n"
# It starts a child of its own, and misbehaves when the first weight is 9.
SCRIPT = """
import json, os, pathlib, subprocess, sys, time
child = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(60)"])
pathlib.Path(__file__).with_suffix(".pids").write_text(f"{os.getpid()} {child.pid}")
input()
for line in sys.stdin:
    weights = json.loads(line)["weights"]
    if weights[0] == 9:
        print("out of licences", file=sys.stderr, flush=True)
        FAULT
    else:
        print(json.dumps({"vector": [weight == min(weights) for weight in weights]}), flush=True)
"""


def script(write, fault):
    return write(SCRIPT.replace("FAULT", fault), "my solver.py")


def eventually(condition):
    deadline = time.monotonic() + 20
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.02)
    return condition()


def is_running(pid):
    """An orphan stays listed until it is reaped."""
    status = Path(f"/proc/{pid}/status")
    try:
        os.kill(pid, 0)
        return not status.exists() or "zombie" not in status.read_text()
    except ProcessLookupError:
        return False


def assert_nothing_is_left(path):
    pids = [int(pid) for pid in path.with_suffix(".pids").read_text().split()]
    assert len(pids) == 2
    assert eventually(lambda: not any(map(is_running, pids)))


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ("sys.exit(3)", "exited with status 3"),
        ("os.kill(os.getpid(), 9)", "ended by signal 9"),
        ("time.sleep(60)", "no answer in 2 s"),
        ("print('Solving...', flush=True)", r"wrote 'Solving\.\.\.'"),
        ("print('{\"vector\": [1]}', flush=True)", "must hold 2 finite numbers"),
        ("print('{\"vector\": [NaN, 1]}', flush=True)", "must hold 2 finite numbers"),
    ],
)
def test_a_fault_is_explained_leaves_no_process_and_the_next_call_works(write, fault, message):
    path = script(write, fault)
    with Program([sys.executable, path], items=["a", "b"], time_limit=2) as program:
        with pytest.raises(rueless.SolverError, match=f"{message}.*Its last words: out of licences"):
            program.solve([9, 1])
        assert_nothing_is_left(path)
        assert list(program.solve([2, 1]).vector) == [0, 1]
    assert_nothing_is_left(path)


def test_a_reported_error_keeps_the_process(write):
    path = script(write, 'print(\'{"error": "too dear"}\', flush=True)')
    with Program([sys.executable, path], items=["a", "b"]) as program:
        with pytest.raises(rueless.SolverError, match="reported an error: too dear"):
            program.solve([9, 1])
        pids = path.with_suffix(".pids").read_text()
        assert list(program.solve([1, 2]).vector) == [1, 0]
        assert path.with_suffix(".pids").read_text() == pids


def test_no_shell_is_used(command, write, tmp_path):
    line = f"absent-program; touch {tmp_path / 'made'}"
    error = command("decide", "replay", write(HISTORY), "--solver-command", line, status=1)
    assert "'absent-program;' cannot be started" in error["message"]
    assert not (tmp_path / "made").exists()


def test_ending_the_command_ends_the_program(write):
    path, history = script(write, "time.sleep(60)"), write("round,a,b\n1,9,1\n2,9,1\n")
    line = ["-m", "rueless", "decide", "replay", history, "--solver-command", shlex.join([sys.executable, str(path)])]
    with subprocess.Popen([sys.executable, *line], stderr=subprocess.DEVNULL) as run:
        assert eventually(lambda: path.with_suffix(".pids").exists() and path.with_suffix(".pids").read_text())
        run.terminate()
    assert_nothing_is_left(path)


@pytest.mark.skipif(not shutil.which("node"), reason="needs Node.js")
def test_the_javascript_example_does_what_the_built_in_problem_does(command, write):
    solver = ["--solver-command", shlex.join(["node", str(EXAMPLE), "2"]), "--ratio", 1]
    theirs = command("decide", "replay", write(HISTORY), *solver)
    ours = command("decide", "replay", write(HISTORY), "--problem", "choose", "--k", 2)
    assert theirs["hindsight"] == ours["hindsight"] == 9
    found = command("decide", "solve", write("item,cost\nbus,3\ntrain,1\nbike,2\n"), *solver, "--sense", "max")
    assert (found["objective"], found["solution"]) == (5, ["bus", "bike"])
