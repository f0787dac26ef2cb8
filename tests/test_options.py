"""One field of a job's record of options reaches Python, the flags, the stored run and the commands to go live."""

import inspect
import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import rueless

FIELD = """    patience: int = option(3, "How many rounds to wait.", check=partial(whole_number, least=0), parse=int)
    is_wary: bool = option(True, "Whether to be wary.")
"""
USE = """
import json, contextlib, io, sys, rueless
from rueless.cli.main import main
from rueless.runs.store.journal import Journal

def printed(line):
    with contextlib.redirect_stdout(text := io.StringIO()), contextlib.redirect_stderr(text):
        with contextlib.suppress(SystemExit):
            main(line.split())
    return text.getvalue()

def stored(path):
    options = Journal(rueless.runs.opening.Path(path)).entry(1).record.options
    return [options.patience, options.is_wary]

oracle = rueless.problems.Choose(["a", "b"]).oracle()
job, make, subject, replay, start = {
    "decide": ("decide", rueless.Decider, oracle, "t.csv --problem choose", "--problem choose --items a,b"),
    "order": ("order", rueless.Orderer, [[1.0], [2.0]], "t.csv --target b --model linear", "t.csv"),
}[sys.argv[1]]
rueless.start_run("python.run", subject, patience=7).close()
printed(f"{job} start shell.run {start} --patience 8 --no-is-wary")
print(json.dumps({
    "engine": make(subject, patience=6)._engine.options.patience,
    "stored": [stored(path) for path in ("python.run", "shell.run", "old.run")],
    "help": printed(f"{job} start --help"),
    "refusal": printed(f"{job} replay {replay} --patience -1"),
    "replay": printed(f"{job} replay {replay} --patience 9 --no-is-wary"),
}))
"""


@pytest.mark.parametrize("job", ["decide", "order"])
def test_a_new_option_is_one_field(tmp_path, job):
    package = shutil.copytree(Path(rueless.__file__).parent, tmp_path / "rueless")
    last_field = "    seed: int = option("
    (file := package / job / "options.py").write_text(file.read_text().replace(last_field, FIELD + last_field))
    (tmp_path / "t.csv").write_text("a,b\n3,1\n1,2\n2,4\n")
    rueless.start_run(tmp_path / "old.run", rueless.problems.Choose([*"ab"]) if job == "decide" else [[1.0]]).close()
    done = subprocess.run([sys.executable, "-c", USE, job], cwd=tmp_path, capture_output=True, text=True, check=True)
    found = json.loads(done.stdout)
    assert found["engine"] == 6
    assert found["stored"] == [[7, True], [8, False], [3, True]]
    assert "How many rounds to wait." in " ".join(found["help"].split())
    assert "patience must be at least 0" in found["refusal"]
    (start,) = (line for line in found["replay"].splitlines() if f"rueless {job} start" in line)
    assert ("--patience 9" in start, "--no-is-wary" in start) == (True, True)
    # This copy of rueless lacks the field, as an earlier release would.
    with pytest.raises(rueless.InputError, match="newer rueless"):
        rueless.open_run(tmp_path / "python.run")


def test_a_slip_in_an_options_name_is_refused_with_the_right_one():
    with pytest.raises(rueless.InputError, match="Did you mean 'max_error'"):
        rueless.Orderer([[1.0], [2.0]], max_eror=0.1)
    with pytest.raises(rueless.InputError, match="no option 'policy'"):
        rueless.replay_order([[1.0], [2.0]], [1, 2], policy="random")


def test_help_and_signatures_show_the_options():
    assert inspect.signature(rueless.Decider).parameters["feedback"].default == "full"
    assert "horizon" not in inspect.signature(rueless.replay_decisions).parameters
    assert "budget: Stop after so many asks" in rueless.Orderer.__doc__


def test_an_option_that_is_given_twice_is_refused(tmp_path, command):
    line = ["decide", "start", tmp_path / "run", "--problem", "choose", "--items", "a,b", "--policy", "last"]
    assert "--policy once" in command(*line, "--policy", "ewma", status=2)["message"]
