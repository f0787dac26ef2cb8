"""Forecasts and alerts in a live run: in Python, on the command line and over HTTP."""

import json
import sys
import time

import numpy as np
import pandas as pd
import pytest

import rueless
from rueless.cli.main import main
from rueless.problems import Choose
from rueless.runs.deciding import alerts

ITEMS = ["bus", "taxi", "train"]
COSTS = np.random.default_rng(0).normal([10, 12, 10.5], 1, (40, 3))


@pytest.fixture
def path(tmp_path):
    with rueless.start_run(tmp_path / "a.run", Choose(ITEMS), forecaster="quick") as run:
        for round, told in enumerate(COSTS):
            run.tell(run.ask(key=f"day {round}"), told)
    return tmp_path / "a.run"


def test_every_way_gives_the_deciders_outlook_and_range(path, command, api, exported):
    decider = rueless.Decider(Choose(ITEMS).oracle(), forecaster="quick")
    for told in COSTS:
        decider.tell(decider.ask(), told)
    wanted = json.loads(json.dumps(decider.predict().as_json(5))) | {"notes": []}
    with rueless.open_run(path) as run:
        assert run.predict().low.tolist() == list(wanted["low"].values())
    assert (
        command("predict", path, "--scenarios", 5) == wanted == api(path).post("predict", json={"scenarios": 5}).json()
    )
    assert command("status", path)["pending"] == []
    decision = decider.ask()
    for _ in range(2):
        (proposal,) = command("ask", path, "--key", "next")["proposals"]
        assert (proposal["interval"], proposal["runner_up"]) == (list(decision.interval), vars(decision.runner_up))
    rounds = exported(path)
    assert rounds[["forecast", "low", "high"]].iloc[-1].tolist() == pytest.approx(
        [decision.forecast @ decision.vector, *decision.interval]
    )
    assert rounds["low"][:20].isna().all()


def test_predict_writes_a_table_and_replaces_only_its_own(path, command, tmp_path):
    found = command("predict", path, "--out", out := tmp_path / "next.csv")
    assert pd.read_csv(out, index_col="item")["high"].to_dict() == pytest.approx(found["high"])
    found = command("predict", path, "--scenarios", 7, "--out", out)
    assert pd.read_csv(out)[ITEMS].to_numpy() == pytest.approx(np.array(found["scenarios"]))
    out.write_text("item,cost\nbus,3\n")
    assert "no earlier forecast" in command("predict", path, "--out", out, status=2)["message"]
    assert out.read_text() == "item,cost\nbus,3\n"


def test_an_ordering_run_has_no_round_to_forecast(tmp_path, command):
    rueless.start_run(tmp_path / "pool.run", [[1.0], [2.0]]).close()
    assert "deciding run" in command("predict", tmp_path / "pool.run", status=2)["message"]


def test_a_tell_says_the_alert_that_it_raises_and_a_correction_clears_it(path, command, write, api):
    said = []
    for round in range(4):
        command("ask", path, "--key", f"stuck {round}")
        stuck = write(",".join(ITEMS) + "\n" + ",".join(map(repr, COSTS[-1].tolist())))
        said += command("tell", path, "--key", f"stuck {round}", "--costs", stuck).get("notes", [])
    assert [note.partition(":")[0] for note in said] == ["Alert stuck_costs"]
    assert [each["code"] for each in api(path).get("status").json()["alerts"]] == ["stuck_costs"]
    assert (main(["status", str(path)]), main(["status", str(path), "--check"])) == (0, 3)
    with rueless.open_run(path) as run:
        run.tell(None, [9, 9, 9], key="stuck 3", correct=True)
    assert main(["status", str(path), "--check"]) == 0


def test_the_clock_shows_an_ask_without_costs_and_a_job_that_has_stopped(path, monkeypatch):
    def messages(days):
        now = time.time()
        with monkeypatch.context() as patch:
            patch.setattr(alerts.time, "time", lambda: now + days * 86_400)
            return [each["message"] for each in run.status().alerts if each["code"] == "overdue"]

    with rueless.open_run(path) as run:
        assert (messages(3), "No round has been asked" in messages(6)[0]) == ([], True)
        proposal = run.ask()
        assert (messages(3), messages(6)[0].startswith(proposal.id)) == ([], True)


def test_many_runs_give_one_table_in_which_a_bad_file_hides_no_alert(path, tmp_path, capsys):
    with rueless.open_run(path) as run:
        for told in COSTS[:3]:
            run.tell(run.ask(), 1000 * told)
    rueless.start_run(tmp_path / "pool.run", [[1.0], [2.0]]).close()
    files = [str(tmp_path / name) for name in ("lost.run", "pool.run", "a.run")]
    assert main(["status", *files, "--check"]) == 3
    assert [line.split()[-1] for line in capsys.readouterr().out.splitlines() if line.startswith("  /")] == [
        "unreadable",
        "0",
        "changed_units",
    ]
    assert (main(["status", *files[:2], "--check"]), main(["status", *files[1:]])) == (2, 0)


PROGRAM = """
import json, sys
for line in sys.stdin:
    if "weights" in (call := json.loads(line)):
        print(json.dumps({"vector": [1, 0], "answer": call["forecast"]}), flush=True)
"""
FUNCTION = (
    "import rueless\ndef solve(weights, forecast):\n    return rueless.Solution([1, 0], answer=forecast.tolist())\n"
)


@pytest.mark.parametrize("is_program", [False, True])
def test_the_users_solver_gets_the_forecast_on_the_command_line(is_program, write, command, tmp_path):
    solver = ["--solver", f"{write(FUNCTION, 'shift.py')}:solve"]
    if is_program:
        solver = ["--solver-command", f"{sys.executable} {write(PROGRAM, 'program.py')}"]
    history, run = write("a,b\n30,45\n30,45\n"), tmp_path / "own.run"
    command("decide", "start", run, "--history", history, *solver, *["--takes-forecast"] * is_program)
    assert command("ask", run, *solver)["proposals"][0]["solution"] == pytest.approx([30, 45])
