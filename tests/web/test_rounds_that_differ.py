"""Requests, closed items, fees, new items and raw logs, from files and in live runs."""

import httpx
import numpy as np
import pandas as pd
import pytest

import rueless

EDGES = ["a--b", "b--c", "a--c"]
COSTS = "date,a--b,b--c,a--c\n2026-01-05,1,2,9\n2026-01-06,1,2,9\n2026-01-07,1,2,9\n"
LOG = (
    "pickup,start,end,minutes\n2026-01-06 09:00,a,b,4\n2026-01-05 08:00,a,b,1\n2026-01-05 23:59,b,A,3\n"
    "2026-01-05 10:00,,b,7\n2026-01-05 11:00,b,b,7\n2026-01-06 00:00,b,c,5\n"
)


def test_a_replay_follows_each_rounds_request_and_closures(write, command):
    requests = write("Date,From,To\n7 Jan 2026,A,c\n5 Jan 2026,a,b\n6 Jan 2026,c,a\n", "requests.csv")
    closed = write("date,source,target\n2026-01-07,c,b\n", "closed.csv")
    flags = "--problem", "path", "--requests", requests, "--switch-cost", 10
    by_table = command("decide", "replay", write(COSTS), *flags, "--closed", closed)
    by_cell = command("decide", "replay", write(COSTS.replace("07,1,2", "07,1,Closed"), "cells.csv"), *flags)
    for replay in (by_table, by_cell):
        last = replay["policies"]["last"]
        assert (replay["foresight"], replay["hindsight"], replay["missing"]) == (1 + 3 + 9, 13, 0)
        assert (last["realized"], last["switches"], last["fees"]) == (13 + 20, 2, 20)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("k,stops\n2,a; b\n,c\n3.0,\n", [{"k": 2, "stops": ["a", "b"]}, {"stops": ["c"]}, {"k": 3}]),
        ('x\n"{""a"": [1, null]}"\n[2]\n3\n', [{"x": {"a": [1, None]}}, {"x": [2]}, {"x": 3}]),
        (
            "code,limits\n01,0;5\n1,2;\n2,1.5;2\n",
            [{"code": "01", "limits": [0, 5]}, {"code": "1", "limits": [2, None]}, {"code": "2", "limits": [1.5, 2]}],
        ),
    ],
)
def test_a_table_of_requests_reaches_your_function_as_json(write, text, expected):
    seen = []
    oracle = rueless.Oracle(lambda weights, request: seen.append(request) or [1, 0, 0], items=EDGES, takes_request=True)
    rueless.replay_decisions(oracle, write(COSTS), requests=write(text, "requests.csv"), policies=["last"])
    assert seen[-3:] == expected


@pytest.mark.parametrize(
    ("flag", "text", "cause"),
    [
        (
            "--requests",
            "date,from,to\n2026-01-05,a,b\n2026-01-05,a,c\n",
            "line 3: this row has the same round as line 2",
        ),
        (
            "--requests",
            "date,from,to\n2026-01-06,a,z\n",
            "Round '2026-01-06': This round cannot be decided. The graph has no node 'z'",
        ),
        ("--requests", "date,from,via\n2026-01-06,a,b\n", "no request key 'via'"),
        ("--requests", "date,from\n2026-02-01,a\n", "no round '2026-02-01'"),
        ("--closed", "date,item\n2026-01-05,a--z\n", "no item 'a--z'"),
        ("--closed", "date,item,closed\n2026-01-05,a--b,1\n2026-01-06,a--b,0\n", "may say otherwise"),
        ("--closed", "date,item\n2026-01-05,a--b\n2026-01-05,a--c\n", "cannot be reached"),
        ("--switch-cost", "item,fee\na--b,1\nb--c,2\n", "no fee for 'a--c'"),
    ],
)
def test_a_bad_table_is_refused_with_its_cause(write, command, flag, text, cause):
    flags = "--problem", "path", "--from", "a", "--to", "c", flag, write(text, "other.csv")
    assert cause in command("decide", "replay", write(COSTS), *flags, status=2)["message"]


def test_an_item_can_be_closed_until_it_first_appears():
    costs = np.array([[5, 7, np.nan]] * 20 + [[5, 7, 1]] * 20)
    replay = rueless.replay_decisions(rueless.problems.Choose(list("abc")).oracle(), costs, closed="until-seen")
    assert (replay.missing, replay.hindsight) == (0, 120)
    assert replay.policies["average"].realized == 21 * 5 + 19


def test_a_raw_log_is_gathered_into_rounds(write):
    history = rueless.read_costs(write(LOG), every="day")
    assert (history.items, history.rounds) == (("a--b", "b--c"), ("2026-01-05", "2026-01-06"))
    np.testing.assert_equal(history.costs, [[2, np.nan], [4, 5]])
    assert {"Left out 1 row with a blank name.", "Left out 1 row from a node to itself."} <= set(history.notes)
    wide = rueless.read_costs(
        write("time,x,y\n2026-01-05 08:05,1,\n2026-01-05 08:14,2,\n2026-01-05 08:15,4,5\n"), every="15min"
    )
    np.testing.assert_equal(wide.costs, [[1.5, np.nan], [4, 5]])
    with pytest.raises(rueless.InputError, match="a part of a day"):
        rueless.read_costs(write(LOG), every="7min")


@pytest.mark.parametrize("feedback", [(), ("--feedback", "full")])
def test_an_edge_that_a_log_never_observed_is_not_free(write, command, tmp_path, feedback):
    run, log = tmp_path / "run", write(LOG + "2026-01-06 01:00,a,c,\n")
    command("decide", "start", run, "--problem", "path", "--history", log, "--every", "day", *feedback)
    (proposal,) = command("ask", run, "--from", "a", "--to", "c")["proposals"]
    # The edge is forecast from the others, so it lies between the least cost seen, 2, and the dearest edge. The
    # greatest cost seen, 5, is no limit: under full feedback the forecasts carry on the rise from the first day.
    assert 2 <= proposal["forecast"]["a--c"] <= proposal["forecast"]["b--c"]


@pytest.mark.parametrize("feedback", ["full", "used", "total"])
def test_a_reopened_run_decides_as_a_decider_does(tmp_path, feedback):
    problem, path, random = rueless.problems.Choose(list("abcd")), tmp_path / "run", np.random.default_rng(0)
    options, names = {"feedback": feedback, "switch_cost": 0.3}, list("abcd")
    decider = rueless.Decider(problem.oracle(), **options)
    rueless.start_run(path, problem, **options).close()
    for round in range(24):
        asked = {"request": {"k": 1 + round % 2}, "closed": ["a"] * (round % 3 == 0)}
        with rueless.open_run(path) as run:
            decision, proposal = decider.ask(**asked), run.ask(**asked)
            assert proposal.vector.tolist() == decision.vector.tolist()
            costs = {name: random.random() for name in names if name not in asked["closed"]}
            if round in (7, 15):
                names.append(f"new {round}")
                decider.add_items(names[-1:])
                assert (run.add_items(names[-1:]), run.add_items(names[-1:])) == (1, 0)
            told = sum(map(costs.get, proposal.items)) if feedback == "total" else costs
            decider.tell(decision, told)
            run.tell(proposal, told)
    with rueless.open_run(path) as run:
        summary = {name: each for name, each in vars(decider.summary()).items() if name != "solver_seconds"}
        assert {name: run.status().figures[name] for name in summary} == pytest.approx(summary)
        run.export(tmp_path / "rounds.csv")
        run.tell("ask-2", 9.0 if feedback == "total" else dict.fromkeys("abcd", 9.0), correct=True)
        assert len(run.ask(request={"k": 6}).items) == 6
    rounds = pd.read_csv(tmp_path / "rounds.csv")
    assert (rounds.total.sum(), rounds.fee.sum()) == pytest.approx((summary["realized"], summary["fees"]))
    assert rounds["new 7"][:8].isna().all()


def test_the_commands_and_http_take_requests_closures_and_new_items(write, command, serve, tmp_path):
    run, asked = tmp_path / "run", ("--key", "monday", "--from", "a", "--to", "c", "--closed", "c--b")
    command("decide", "start", run, "--problem", "path", "--history", write(COSTS), "--switch-cost", 1)
    (proposal,) = command("ask", run, *asked)["proposals"]
    assert (proposal["solution"], proposal["closed"]) == (["a", "c"], ["b--c"])
    assert command("ask", run, *asked)["proposals"] == [proposal]
    assert "was asked with the request" in command("ask", run, *asked[:-2], status=2)["message"]
    assert "no node 'z'" in command("ask", run, "--request", '{"from": "a", "to": "z"}', status=2)["message"]
    command("tell", run, "ask-1", "--costs", write("a--b,b--c,a--c\n1,closed,9\n", "today.csv"))
    with httpx.Client(base_url=serve(run), timeout=120, trust_env=False) as client:
        assert command("add", run, "--items", "c--d")["added"] == 1
        assert client.post("/api/v1/items", json={"items": ["c--d", "d--e"]}).json() == {"added": 1}
        body = {"request": {"from": "a", "to": "e"}, "closed": ["a--c"]}
        (proposal,) = client.post("/api/v1/ask", json=body).json()["proposals"]
        assert (proposal["id"], proposal["solution"]) == ("ask-2", list("abcde"))
        client.post(
            "/api/v1/tell", json={"id": "ask-2", "costs": dict.fromkeys(proposal["items"], 2)}
        ).raise_for_status()
    assert command("add", run, write(COSTS.replace("01-0", "02-0"), "more.csv"))["added"] == 3
    assert command("status", run)["realized"] == 9 + 8 + 4
    command("report", run, "--out", tmp_path / "run.html")
    assert "switches" in (tmp_path / "run.html").read_text()


def test_your_function_gets_the_request_from_the_command_line(write, command, tmp_path):
    solver = write("def solve(weights, request):\n    return [request['n'], 0]\n", "asked_solver.py")
    run, flags = tmp_path / "run", ("--solver", f"{solver}:solve")
    command("decide", "start", run, "--items", "x,y", *flags)
    assert command("ask", run, "--request", '{"n": 4}', *flags)["proposals"][0]["items"] == {"x": 4}


@pytest.mark.parametrize("problem", ["battery", "milp"])
def test_a_battery_runs_day_after_day_from_the_charge_in_its_request(write, command, tmp_path, problem):
    model = "min\n obj: h1 + h2\nst\n one: c1 - c0 - h1 = 0\n two: c2 - c1 - h2 = 0\n"
    model += "bounds\n -1 <= h1 <= 1\n -1 <= h2 <= 1\n c0 = 0\n c1 <= 2\n c2 <= 2\ngeneral\n h1\nend\n"
    flags = (
        ("--capacity", 2, "--power", 1, "--end", 0)
        if problem == "battery"
        else ("--instance", write(model, "battery.lp"))
    )
    history = write("date,h1,h2\n2026-01-01,10,30\n2026-01-02,10,30\n")
    command("decide", "start", run := tmp_path / "run", "--problem", problem, *flags, "--history", history)
    for day, (charge, plan) in enumerate([(0, {"h1": 1, "h2": -1}), (2, {"h1": -1, "h2": -1}), (1, {"h2": -1})], 3):
        request = (
            f'{{"start": {charge}}}'
            if problem == "battery"
            else f'{{"bounds": {{"c0": [{charge}, {charge}]}}, "rows": {{"one": 0}}}}'
        )
        assert command("ask", run, "--key", f"2026-01-0{day}", "--request", request)["proposals"][0]["items"] == plan
        command("tell", run, "--key", f"2026-01-0{day}", "--costs", write("h1,h2\n10,30\n", "today.csv"))
    assert command("status", run)["realized"] == -20 - 40 - 30
