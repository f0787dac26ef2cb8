"""A live run is judged as a replay of its rounds is."""

from contextlib import closing

import numpy as np
import pandas as pd
import pytest
from fastapi import APIRouter

import rueless
from rueless.runs.opening import open_live
from rueless.web.deciding import Deciding

ITEMS = [*"abcd"]
ORACLE = rueless.problems.Choose(ITEMS).oracle()
DAYS = pd.date_range("2026-01-05", periods=90, name="date")
RANDOM = np.random.default_rng(0)
WEEKLY = pd.DataFrame(RANDOM.uniform(5, 15, (7, 4))[DAYS.day_of_week] + RANDOM.random((90, 4)), DAYS, ITEMS)
UNFORESEEABLE = pd.DataFrame(RANDOM.uniform(5, 15, (90, 4)), DAYS, ITEMS)


def reviewed(path):
    with closing(open_live(path)) as run:
        return run.review().replay


def played(path, costs, hints=None, delay=0, **options):
    with rueless.start_run(path, ORACLE, forecaster="quick", **options) as run:
        asked = []
        for day, row in costs.iterrows():
            asked.append((run.ask(key=day.date(), hint=None if hints is None else hints.loc[day]), row))
            if len(asked) > delay:
                run.tell(*asked.pop(0), fill_gaps=True)
        for proposal, row in reversed(asked):
            run.tell(proposal, row, fill_gaps=True)
    return reviewed(path)


def assert_agree(live, replay):
    assert list(live.policies) == list(replay.policies)
    for name, result in replay.policies.items():
        np.testing.assert_allclose(live.policies[name].by_round, result.by_round)
    assert (live.advice, live.missing) == (replay.advice, replay.missing)
    assert live.saving_interval == pytest.approx(replay.saving_interval)


@pytest.mark.parametrize("options", [{}, {"delay": 3}, {"switch_cost": 1.5, "max_calls": 1}], ids=str)
@pytest.mark.parametrize("costs", [WEEKLY[:40], WEEKLY[RANDOM.random(90) < 0.6]], ids=["daily", "with days missing"])
def test_dated_rounds_are_compared_with_the_seasonal_rule(tmp_path, costs, options):
    live = played(tmp_path / "run", costs, **options)
    assert_agree(live, rueless.replay_decisions(ORACLE, costs, forecaster="quick", **options))
    assert "seasonal" in live.policies
    assert live.advice != "adopt"


def test_a_run_has_one_report_whether_it_began_in_python_or_by_command(tmp_path, command):
    WEEKLY[:60].to_csv(history := tmp_path / "history.csv")
    command("decide", "start", tmp_path / "command", "--problem", "choose", "--history", history)
    rueless.start_run(tmp_path / "python", ORACLE, history=rueless.read_costs(history)).close()
    rueless.start_run(tmp_path / "period", ORACLE, history=history, period=7).close()
    conclusions = set()
    for path in (tmp_path / name for name in ("command", "python", "period")):
        with rueless.open_run(path) as run:
            for day, row in WEEKLY[60:].iterrows():
                run.tell(run.ask(key=day.date()), row)
        conclusions.add(command("report", path, "--out", tmp_path / "report.html")["conclusion"])
    (conclusion,) = conclusions
    assert conclusion.startswith("Expect no gain")
    assert "same point of the cycle" in conclusion


@pytest.mark.parametrize("options", [{}, {"switch_cost": 1}], ids=str)
def test_the_worth_of_hints_is_not_taken_for_our_own(tmp_path, options):
    hints = UNFORESEEABLE + np.random.default_rng(1).normal(0, 0.3, (90, 4))
    hints.iloc[20], hints.iloc[30, 0] = np.nan, np.nan
    replay = rueless.replay_decisions(ORACLE, UNFORESEEABLE, hints=hints, forecaster="quick", **options)
    assert_agree(played(tmp_path / "run", UNFORESEEABLE, hints, **options), replay)
    assert (replay.advice != "adopt", "choosing by your hints" in replay.conclusion) == (True, True)


@pytest.mark.parametrize("feedback", ["full", "used", "total"])
@pytest.mark.parametrize(("sense", "best"), [("min", np.argmin), ("max", np.argmax)])
def test_hints_are_solved_on_whatever_policies_are_named(feedback, sense, best):
    costs, hints = UNFORESEEABLE.to_numpy()[:20], WEEKLY.to_numpy()[:20]
    oracle = rueless.problems.Choose(ITEMS, sense=sense).oracle()
    replay = rueless.replay_decisions(oracle, costs, hints=hints, policies=["forecast"], feedback=feedback)
    np.testing.assert_array_equal(replay.policies["hints"].by_round, costs[range(20), best(hints, axis=1)])


def test_totals_that_rest_on_filled_costs_get_no_verdict_until_they_are_corrected(tmp_path):
    path, costs = tmp_path / "run", UNFORESEEABLE[:40]
    told = costs.copy()
    with rueless.start_run(path, ORACLE, forecaster="quick") as run:
        for round, (day, row) in enumerate(costs.iterrows()):
            proposal = run.ask(key=day.date())
            told.loc[day] = row.where(row.index.isin(proposal.solution) | (round == 0))
            run.tell(proposal, told.loc[day].dropna(), fill_gaps=True)
        live = reviewed(path)
        assert_agree(live, rueless.replay_decisions(ORACLE, told, forecaster="quick"))
        assert (live.advice, live.saving, "had to be filled in" in live.conclusion) == ("cannot_tell", None, True)
        for day, row in costs.iterrows():
            run.tell(None, row, key=day.date(), correct=True)
    assert reviewed(path).saving is not None


def test_the_page_gives_the_reports_verdict(tmp_path):
    conclusion = played(path := tmp_path / "run", WEEKLY[:20]).conclusion
    with closing(open_live(path)) as run:
        page = Deciding(run, APIRouter())
        while not (found := page.comparison())["is_done"]:
            pass
    assert found["verdict"].endswith(conclusion)


def test_a_few_filled_costs_leave_the_verdict(tmp_path):
    costs = WEEKLY[:40].copy()
    costs.iloc[[9, 17], [0, 2]] = np.nan
    live = played(tmp_path / "run", costs)
    assert_agree(live, rueless.replay_decisions(ORACLE, costs, forecaster="quick"))
    assert live.saving is not None
