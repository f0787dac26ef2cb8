import numpy as np
import pandas as pd
import pytest

import rueless
from rueless.problems import Choose, RoundTrip
from rueless.replay.verdicts import deciding_verdict

ORACLE = Choose(["bus", "train"]).oracle()
COSTS = pd.DataFrame({"train": [1, 5, 1, 5], "bus": [3, 2, 3, 2]})


def test_totals_worked_by_hand():
    replay = rueless.replay_decisions(ORACLE, COSTS, current=COSTS.assign(train=1, bus=0))
    assert list(replay.policies) == ["auto", "last", "average", "ewma", "current"]
    assert replay.policies["last"].by_round.tolist() == [3, 5, 3, 5]
    assert (replay.hindsight, replay.policies["current"].realized, replay.policies["current"].regret) == (10, 12, 2)


def test_no_policy_sees_a_round_before_it_decides():
    costs = np.random.default_rng(0).random((400, 2))
    replay = rueless.replay_decisions(ORACLE, costs, period=3)
    assert all(result.expected > 1.3 * costs.min(axis=1).sum() for result in replay.policies.values())


def test_edges_match_in_either_direction(write):
    path = write("round,C--b,a -- c,b--a\n1,1,3,1\n")
    assert rueless.replay_decisions(RoundTrip(["a--b", "b--c", "a--c"]).oracle(), path).hindsight == 4


def test_a_negative_cost_names_its_line_and_item(write):
    with pytest.raises(rueless.InputError, match=r"line 3.*'a--b' is -1"):
        rueless.replay_decisions(RoundTrip(["a--b"]).oracle(), write("round,a--b\n1,1\n2,-1\n"))


@pytest.mark.parametrize(
    ("played", "outcome"),
    [
        ("round,bus,train\n2,,1\n1,1,0\n", 3 + 5),
        ("round,item\n1,Train\n2,bus\n", 1 + 2),
        ("round,item,amount\n1,bus,2\n2,bus,0.5\n3,bus,1\n", 6 + 1),
    ],
)
def test_what_was_played_is_matched_by_round_and_name(write, played, outcome):
    costs = write("round,bus,train\n1,3,1\n2,2,5\n")
    replay = rueless.replay_decisions(ORACLE, costs, current=write(played, "played.csv"))
    assert replay.policies["current"].realized == outcome


@pytest.mark.parametrize(("played", "message"), [("round,bus\n1,1\n", "no round '2'"), ("round,tram\n1,1\n", "'tram'")])
def test_what_was_played_must_fit_the_costs(write, played, message):
    with pytest.raises(rueless.InputError, match=message):
        rueless.replay_decisions(ORACLE, write("round,bus,train\n1,3,1\n2,2,5\n"), current=write(played, "p.csv"))


@pytest.mark.parametrize(
    ("factor", "sign", "advice", "start"),
    [
        (0.8, 1, "adopt", "Adopt rueless. Over 100 rounds, rueless would have cost 20.0% less than choosing by the"),
        (1.25, 1, "prefer_rule", "Prefer choosing by the latest costs"),
        (1.25, -1, "adopt", "Adopt rueless. Over 100 rounds, rueless would have earned 25.0% more"),
        (1.001, 1, "no_gain", "Expect no gain"),
    ],
)
def test_the_conclusion_follows_the_totals(factor, sign, advice, start):
    verdict = deciding_verdict({"auto": np.full(100, factor), "last": np.ones(100)}, sign)
    assert (verdict.advice, verdict.conclusion[: len(start)]) == (advice, start)


@pytest.mark.parametrize(
    ("gain", "noise", "advice"),
    [(0.0, 0.06, "cannot_tell"), (0.026, 0.027, "cannot_tell"), (0.0, 0.009, "no_gain"), (-0.04, 0.045, "no_gain")],
)
def test_no_gain_is_said_only_where_the_interval_rules_one_out(gain, noise, advice):
    # Four blocks of three rounds, so the interval reaches t(3) × noise / √3 to either side.
    wobble = noise * 3**0.5 / 3.182 * np.repeat([1, -1, 1, -1], 3)
    verdict = deciding_verdict({"auto": 1 - gain + wobble, "last": np.ones(12)}, 1)
    assert (verdict.advice, verdict.saving.interval) == (advice, pytest.approx((gain - noise, gain + noise), abs=1e-4))


def test_a_table_of_closures_with_only_its_header_closes_nothing(write, command):
    costs, closed = write("round,a,b\n1,3,1\n2,3,1\n3,1,2\n"), write("round,item\n", "closed.csv")
    found = command("decide", "replay", costs, "--problem", "choose", "--policy", "last", "--closed", closed)
    replay = rueless.replay_decisions(rueless.problems.Choose([*"ab"]).oracle(), costs, policies="last", closed=closed)
    assert found["policies"]["last"]["expected"] == replay.policies["last"].expected == 3 + 1 + 2


def test_one_lucky_round_is_no_gain():
    verdict = deciding_verdict({"auto": np.ones(100), "last": np.r_[50, np.ones(99)]}, 1)
    assert (verdict.advice, "rule out luck" in verdict.conclusion) == ("cannot_tell", True)


@pytest.mark.parametrize(
    ("current", "last", "advice"),
    [(2, 1, "adopt"), (0.5, 1, "keep_current"), (1, 1, "no_gain"), (2, 0.8, "prefer_rule"), (0.5, 0.8, "keep_current")],
)
def test_the_advice_weighs_what_was_played_and_the_best_rule(current, last, advice):
    by_round = {"auto": np.ones(100), "last": np.full(100, last), "current": np.full(100, current)}
    assert deciding_verdict(by_round, 1).advice == advice


def test_a_delay_keeps_rounds_from_the_policy():
    costs = [[2, 1], [2, 1], [2, 1], [2, 1]]
    assert rueless.replay_decisions(ORACLE, costs, delay=2).policies["last"].by_round.tolist() == [2, 2, 2, 1]


@pytest.mark.parametrize("feedback", ["used", "total"])
def test_partial_feedback_hides_what_was_not_played(feedback):
    costs = np.random.default_rng(0).uniform(1, 2, (50, 2))

    def played(costs):
        return rueless.replay_decisions(ORACLE, costs, feedback=feedback).policies["auto"].by_round

    first = played(costs)
    assert played(np.where(costs == first[:, None], costs, 0)).tolist() == first.tolist()


def test_hints_are_matched_by_round_and_name(write):
    costs, hints = write("round,bus,train\n1,3,1\n2,2,5\n"), write("round,Train,bus\n1,1,9\n7,1,1\n", "hints.csv")
    replay = rueless.replay_decisions(ORACLE, costs, policies=["forecast", "last"], hints=hints)
    assert [result.by_round[0] for result in replay.policies.values()] == [1, 3, 1]
    assert "no hint for 1 round" in replay.notes[-1]


def test_plays_of_another_size_than_the_solvers_are_pointed_out():
    assert "Check that both answer one problem" in rueless.replay_decisions(ORACLE, COSTS, current=COSTS).notes[-1]
