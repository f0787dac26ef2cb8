"""A battery sells no energy that it never had."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import rueless
from rueless.problems import Battery

SLOTS = ["h1", "h2", "h3", "h4"]
# At one price throughout, the only profit is from selling what was never bought.
FLAT = np.full((12, 4), 10.0)


def battery(**charges):
    return Battery(SLOTS, capacity=4, power=2, **charges)


def test_the_end_defaults_to_the_start(write, command):
    assert battery(start=4).solve([50, 10, 10, 10]).vector.sum() == 0
    assert battery(start=4, end=0).solve([50, 10, 10, 10]).vector.sum() == -4
    assert rueless.Decider(battery().oracle()).ask(request={"start": 3}).vector.sum() == 0
    prices = write("h1,h2,h3,h4\n" + "10,10,10,10\n" * 5)
    found = command("decide", "replay", prices, "--problem", "battery", "--capacity", 4, "--power", 2, "--start", 4)
    assert (found["foresight"], found["policies"]["auto"]["expected"]) == (0, 0)


@pytest.mark.parametrize(
    ("charges", "requests", "sold"),
    [
        ({"start": 4, "end": 0}, None, 4),
        ({"start": 4, "end": 1}, None, 3),
        ({"end": 0}, [{"start": 4}] * 12, 4),
        ({}, [{"start": 4, "end": 0}] * 12, 4),
        ({}, [{"start": 0}, {"start": 4, "end": 0}] * 6, 0),
        ({"start": 4}, [None, {"end": 0}] * 6, 4),
        ({}, [{"end": 3}, {"start": 3, "end": 0}] * 6, 0),
        # A car is charged each night, and driven empty each day.
        ({"end": 2}, None, -24),
    ],
)
def test_a_replay_starts_no_round_with_more_than_the_last_one_left(charges, requests, sold):
    replay = rueless.replay_decisions(battery(**charges).oracle(), FLAT, requests=requests, forecaster="quick")
    totals = [replay.foresight, *(each.expected for each in replay.policies.values())]
    assert totals == pytest.approx([-10 * sold] * 5)


def test_the_next_decision_starts_from_what_is_left():
    replay = rueless.replay_decisions(battery(start=4, end=0).oracle(), FLAT, policies=["last"])
    assert (replay.next["request"], replay.next["items"]) == ({"start": 0}, {})
    assert "In 11 rounds the start is only the charge" in replay.notes[0]


def test_a_decider_and_a_live_run_go_on_from_what_was_left(tmp_path):
    oracle = battery(start=4, end=0).oracle()
    decider = rueless.Decider(oracle)
    assert [decider.ask().vector.sum() for _ in range(3)] == [-4, 0, 0]
    rueless.start_run(tmp_path / "run", oracle).close()
    for day, request, sold in [(1, None, 4), (2, None, 0), (3, {"start": 1}, 1), (4, {"end": 2}, -2), (5, None, 2)]:
        with rueless.open_run(tmp_path / "run") as run:
            proposal = run.ask(key=f"2026-01-0{day}", request=request)
            assert proposal.vector.sum() == -sold
            assert run.ask(key=f"2026-01-0{day}", request=request).id == proposal.id
            run.tell(proposal, FLAT[0])


@pytest.fixture
def spring(tmp_path):
    """Twelve days of hourly prices, of which the last has 23 hours."""
    times = pd.date_range("2026-03-18", "2026-03-29 23:00", freq="h", tz="Europe/Berlin", name="time")
    noise = np.random.default_rng(0).random(times.size)
    pd.Series(30 + 10 * np.cos(times.hour / 2) + noise, times, name="price").to_csv(path := tmp_path / "spring.csv")
    return "decide", "replay", path, "--slots", "day", "--forecaster", "quick"


def test_the_bound_and_the_regret_survive_the_day_of_23_hours(spring, command):
    found = command(*spring, "--problem", "battery", "--capacity", 2, "--power", 1)
    auto = found["policies"]["auto"]
    assert (found["missing"], found["next"]["closed"]) == (0, None)
    assert auto["ratio_regret"] <= auto["bound"]


@pytest.mark.parametrize("arguments", ["weights", "weights, request"])
def test_a_solver_that_would_sell_in_the_skipped_hour_is_still_replayed(spring, command, write, arguments):
    body = "1.0 * (weights == weights.min()) * (weights.argmin() == range(24)) - (weights.argmax() == range(24))"
    solver = write(f"import numpy\nrange = numpy.arange\ndef solve({arguments}):\n    return {body}\n", "sells.py")
    solver = solver.rename(Path(solver.parent, f"sells{len(arguments)}.py"))
    found = command(*spring, "--solver", f"{solver}:solve", "--domain", "any", "--ratio", 1)
    assert (found["missing"], found["rounds"], found["policies"]["auto"]["bound"] > 0) == (1, 12, True)
    assert any("counts as a missing cost" in note for note in found["notes"])


def test_a_published_policy_is_still_replayed_over_the_skipped_hour(spring, command):
    assert command(*spring, "--problem", "choose", "--policy", "kkl")["missing"] == 1
