"""A round is learnt once, by whichever ways it comes."""

import sqlite3
from contextlib import closing, nullcontext
from tempfile import TemporaryDirectory

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import rueless

CHOICE = rueless.problems.Choose(["bus", "train"])
FLAGS = ["--problem", "choose", "--policy", "average"]


@pytest.mark.parametrize(
    ("labels", "key"),
    [
        (["2026-03-02", "2026-03-03"], "2026-03-03"),
        (["2 March 2026", "3 March 2026"], "2026-03-03T00:00"),
        (["2026-03-02 08:00", "2026-03-02 09:00"], "2026-03-02 09:00"),
        (["1", "2"], "2"),
    ],
)
def test_a_round_that_is_added_and_then_told_is_learnt_once(tmp_path, write, command, labels, key):
    # The train is the cheaper on average, but the bus would be if the second round counted twice.
    history = write(f"round,bus,train\n{labels[0]},9,1\n{labels[1]},1,7\n")
    command("decide", "start", path := tmp_path / "run", "--history", history, *FLAGS)
    command("ask", path, "--key", key)
    told = command("tell", path, "--key", key, "--costs", write("bus,train\n1,7\n", "today.csv"))
    assert "does not learn it twice" in told["notes"][0]
    assert command("ask", path)["proposals"][0]["solution"] == ["train"]
    status = command("status", path)
    assert (status["observed"], status["told"], status["realized"]) == (2, 1, 7)
    command("report", path, "--out", tmp_path / "run.html")


def test_a_number_that_starts_again_with_other_costs_is_another_round(tmp_path, write):
    history = write("round,bus,train\n1,9,1\n2,1,7\n")
    with rueless.start_run(tmp_path / "run", CHOICE, policy="average", history=history) as run:
        run.tell(run.ask(key=2), [1, 8])
        assert run.ask().solution == ["bus"]


def test_such_an_ask_does_not_shift_the_cycle_and_the_bound_holds(tmp_path, write):
    costs = np.tile([[1, 5], [5, 1]], (5, 1))
    history = write("date,bus,train\n" + "".join(f"2026-03-1{day},{a},{b}\n" for day, (a, b) in enumerate(costs)))
    for policy in ("seasonal", "auto"):
        with rueless.start_run(path := tmp_path / policy, CHOICE, policy=policy, period=2, history=history) as run:
            with pytest.warns(rueless.RuelessWarning, match="differ"):
                run.tell(run.ask(key="2026-03-19"), [5, 2])
            for each in costs:
                run.tell(proposal := run.ask(), each)
                assert policy == "auto" or proposal.vector @ each == 1
            figures = run.status().figures
        with closing(sqlite3.connect(path)) as db, db:
            db.execute("DELETE FROM snapshots")
        with rueless.open_run(path) as run:
            assert {**run.status().figures, "solver_seconds": 0} == {**figures, "solver_seconds": 0}
    assert figures["ratio_regret"] <= figures["bound"]


def test_a_round_that_is_told_and_then_added_under_another_spelling_is_learnt_once(tmp_path, write):
    with rueless.start_run(tmp_path / "run", CHOICE) as run:
        run.tell(run.ask(key="2026-03-02 08:00"), [1, 2])
        assert run.add(write("time,bus,train\n2026-03-02T08:00:00,1,2\n2026-03-02T09:00:00,3,4\n")) == 1


@pytest.mark.parametrize("rows", ["4,2\n1,3\n", "4,\n1,3\n2,\n"])
def test_a_table_without_rounds_that_comes_again_is_refused_until_it_has_them(tmp_path, write, command, rows):
    command("decide", "start", path := tmp_path / "run", "--history", write("bus,train\n7,8\n5,9\n"), *FLAGS)
    table, count = write("bus,train\n" + rows, "more.csv"), rows.count("\n")
    assert command("add", path, table, "--column", "round=none")["added"] == count
    assert "has no round column" in command("add", path, table, "--column", "round=none", status=2)["message"]
    numbered = "".join(f"{10 + place},{row}\n" for place, row in enumerate(rows.splitlines()))
    assert command("add", path, write("round,bus,train\n" + numbered, "new.csv"))["added"] == count
    assert command("status", path)["observed"] == 2 + 2 * count


def test_a_growing_table_is_refused_and_nothing_of_it_is_learnt(tmp_path):
    costs = np.random.default_rng(0).random((9, 2))
    with rueless.start_run(tmp_path / "run", CHOICE, history=costs[:5]) as run:
        run.tell(run.ask(), costs[5])
        with pytest.raises(rueless.InputError, match="begins with 6 rounds"):
            run.add(costs)
        assert run.add(costs[6:]) == 3
        assert run.status().figures["observed"] == 8


def test_costs_that_stay_the_same_are_new_rounds(tmp_path, write):
    with rueless.start_run(tmp_path / "run", CHOICE) as run:
        assert [run.add([costs]) for costs in ([1, 2], [1, 2], [2, 1], [1, 2])] == [1, 1, 1, 1]
        assert [run.add(write("bus,train\n3,4\n3,4\n")) for _ in range(2)] == [2, 2]


@given(st.lists(st.integers(0, 2), min_size=1, max_size=5), st.lists(st.integers(0, 2), min_size=1, max_size=8))
def test_a_table_without_rounds_is_learnt_whole_or_not_at_all(table, history):
    overlaps = [history[start : start + len(table)] for start in range(len(history))]
    is_in_doubt = any(each == table[: len(each)] and len(set(each)) > 1 for each in overlaps)
    rounds = [[[cost, 1] for cost in costs] for costs in (history, table)]
    with (
        TemporaryDirectory() as folder,
        rueless.start_run(f"{folder}/run", CHOICE, policy="last", history=rounds[0]) as run,
    ):
        with pytest.raises(rueless.InputError, match="no round column") if is_in_doubt else nullcontext():
            run.add(rounds[1])
        assert run.status().figures["observed"] == len(history) + (0 if is_in_doubt else len(table))
