import json
import subprocess
import sys

import pytest

HISTORY = "round,a--b,b--c,a--c\n1,1,1,3\n2,1,1,3\n3,1,1,3\n"
SOLVERS = """
import os

def cheapest(weights):
    print("thinking")
    os.write(1, b"still thinking")
    return weights == weights.min()

def broken(weights):
    raise KeyError("no licence")
"""


@pytest.mark.parametrize(
    ("problem", "hindsight"),
    [
        (["round-trip"], 12),
        (["steiner", "--terminals", "a, C"], 6),
        (["choose", "--k", 2], 6),
        (["choose", "--sense", "max"], 9),
    ],
)
def test_replay(command, write, problem, hindsight):
    printed = command("decide", "replay", write(HISTORY), "--problem", *problem)
    assert (printed["rounds"], printed["items"], printed["hindsight"]) == (3, 3, hindsight)
    assert list(printed["policies"]) == ["auto", "last", "average", "ewma"]
    assert printed["policies"]["auto"].keys() >= {"realized", "expected", "solver_calls", "seconds", "solver_seconds"}


def test_chosen_policies_beside_what_was_played(command, write):
    flags = ["--policy", "mirror", "--policy", "seasonal", "--period", 2]
    played = write("round,c--a\n1,1\n2,1\n3,1\n", "played.csv")
    printed = command("decide", "replay", write(HISTORY), "--problem", "choose", "--current", played, *flags)
    assert {name: each["realized"] for name, each in printed["policies"].items()} == {
        "mirror": 3,
        "seasonal": 3,
        "current": 9,
    }


def test_partial_late_capped_and_hinted(command, write):
    path = write(HISTORY)
    flags = ["--feedback", "total", "--delay", 1, "--max-calls", 1, "--hints", path]
    printed = command("decide", "replay", path, "--problem", "round-trip", *flags)
    assert list(printed["policies"]) == ["auto", "hints"]
    assert (printed["hindsight"], printed["policies"]["auto"]["bound"]) == (12, None)


def test_a_published_policy_gets_the_historys_length_as_its_horizon(command, write):
    printed = command("decide", "replay", write(HISTORY), "--problem", "round-trip", "--policy", "mirror-fixed")
    assert printed["policies"]["mirror-fixed"]["ratio_regret"] <= printed["policies"]["mirror-fixed"]["bound"]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ([], "--problem"),
        (["--problem", "roundtrip"], "Did you mean 'round-trip'"),
        (["--problem", "steiner"], "--terminals"),
        (["--problem", "steiner", "--terminals", "a,z"], "no node 'z'"),
        (["--problem", "round-trip", "--k", 2], "--k does not apply"),
        (["--problem", "round-trip", "--sense", "max"], "no --sense max"),
        (["--problem", "choose", "--k", 9], "from 1 to 3"),
        (["--problem", "choose", "--current", "absent.csv"], "absent.csv: cannot read"),
        (["--problem", "choose", "--bogus"], "--bogus"),
        (["--solver", "absent_module:solve"], "no module 'absent_module'"),
    ],
)
def test_bad_flags_exit_2(command, write, flags, message):
    error = command("decide", "replay", write(HISTORY), *flags, status=2)
    assert error["code"] == "bad_input"
    assert message in error["message"]


def shell(folder, *arguments):
    line = [sys.executable, "-m", "rueless", "decide", "replay", "table.csv", *arguments]
    return subprocess.run(line, cwd=folder, capture_output=True, text=True, check=False)


def test_what_a_solver_prints_stays_out_of_the_json(write, tmp_path):
    write(HISTORY), write(SOLVERS, "mine.py")
    done = shell(tmp_path, "--solver", "mine:cheapest", "--json")
    assert json.loads(done.stdout)["hindsight"] == 6
    assert "still thinking" in done.stderr


def test_a_failing_solver_exits_1_without_a_traceback(write, tmp_path):
    write(HISTORY), write(SOLVERS, "mine.py")
    done = shell(tmp_path, "--solver", "mine.py:broken")
    assert (done.returncode, done.stdout) == (1, "")
    assert done.stderr == "rueless: The solver broken raised KeyError: 'no licence'.\n"
