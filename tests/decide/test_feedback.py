"""Partial feedback, hints, caps and wild costs."""

import numpy as np
import pandas as pd
import pytest

import rueless
from benchmarks.feedback import SPELLS, after_spell, hints_for, small_steiner
from benchmarks.regimes import complete_steiner, jammed
from rueless.decide.forecasting import kalman_totals
from rueless.decide.learner import Feedback
from rueless.decide.solving.mixture import Point
from rueless.problems import Choose
from rueless.replay.player import revealed

NAMES = ["bus", "train", "bike"]


def modes(feedback, **options):
    return rueless.Decider(Choose(NAMES).oracle(), feedback=feedback, **options)


def auto(costs, k=2, **options):
    oracle = Choose(range(costs.shape[1]), k=k).oracle()
    return rueless.replay_decisions(oracle, costs, policies=["auto"], **options).policies["auto"]


@pytest.mark.parametrize(
    "told",
    [
        [4, np.nan, np.nan],
        [4, None, None],
        {"bus": 4},
        pd.Series({"bus": 4}),
        pd.Series([4, None, None], NAMES, "Int64"),
        np.ma.array([4, 0, 0], mask=[0, 1, 1]),
    ],
)
def test_used_feedback_takes_just_the_played_items(told):
    decider = modes("used")
    decider.tell(decider.ask(), told)
    assert decider.summary().realized == 4


@pytest.mark.parametrize(
    ("feedback", "told", "message"),
    [
        ("used", {"train": 4}, "'bus' was played"),
        ("used", {"bus": 4, "tram": 1}, "'tram'"),
        ("used", [4, np.inf, 1], "'train' is inf"),
        ("total", [1, 2, 3], "one number"),
        ("total", "7", "one number"),
        ("total", np.nan, "finite"),
    ],
)
def test_bad_partial_feedback_is_refused(feedback, told, message):
    decider = modes(feedback)
    with pytest.raises(rueless.InputError, match=message):
        decider.tell(decider.ask(), told)


def test_rules_update_only_what_they_saw_and_try_the_rest():
    decider, costs, played = modes("used", policy="last"), {"bus": 4, "train": 2, "bike": 3}, []
    for _ in range(6):
        decision = decider.ask()
        played += decision.solution
        decider.tell(decision, {played[-1]: costs[played[-1]]})
        costs["train"] += 0.4
    assert played == ["bus", "train", "bike", "train", "bike", "bike"]


@pytest.mark.parametrize("feedback", ["used", "total"])
def test_history_gives_a_head_start(feedback):
    decider = modes(feedback)
    for _ in range(30):
        decider.observe({"bus": 9, "train": 8, "bike": 1})
        decider.observe({"bike": 1.2})
    assert [decider.ask().solution for _ in range(5)] == [["bike"]] * 5


@pytest.mark.parametrize("feedback", ["used", "total"])
@pytest.mark.parametrize("shift", [0, -0.6, -5])
@pytest.mark.parametrize("delay", [0, 5])
@pytest.mark.slow
def test_auto_learns_within_hundreds_of_rounds(feedback, shift, delay):
    costs = np.linspace(1, 0.2, 10) + np.random.default_rng(0).uniform(-0.2, 0.2, (400, 10))
    late = auto(costs + shift, feedback=feedback, delay=delay).by_round[-100:].mean() - 2 * shift
    assert late < 0.58  # The best pair costs 0.49, and a random one 1.2.


@pytest.mark.slow
def test_a_steiner_tree_is_learnt_from_totals():
    assert np.mean([small_steiner(seed, rounds=1000)[500:] for seed in range(3)]) < 1.12


def test_totals_are_weighed_as_in_bayesian_regression(monkeypatch):
    monkeypatch.setattr(kalman_totals, "_FADING", 0)
    random, belief = np.random.default_rng(0), kalman_totals.TotalKalman.start(4)
    plays, totals, seen = random.integers(1, 3, size=(9, 4)).astype(float), random.random(9), random.random(4)
    for round, (play, total) in enumerate(zip(plays, totals, strict=True)):
        belief = belief.update(Feedback(round, None, Point(4, np.arange(4), play, None, 1), total=total), None)
    belief = belief.update(Feedback(9, seen), None).with_history()
    rows, prior = np.vstack([plays, np.eye(4)]), np.eye(4) + 25
    level = totals[0] / plays[0].sum()
    noise = 0.3 * np.diag((rows**2).sum(axis=1))
    expected = level + prior @ rows.T @ np.linalg.solve(
        rows @ prior @ rows.T + noise, np.append(totals, seen) - level * rows.sum(axis=1)
    )
    assert belief.means[0, :4] + belief.means[0, 4] == pytest.approx(expected)


def test_totals_are_learnt_from_without_covariances_too(monkeypatch):
    monkeypatch.setattr(kalman_totals, "MOST_JOINT_ITEMS", 0)
    costs = np.linspace(1, 0.2, 10) + np.random.default_rng(0).uniform(-0.2, 0.2, (400, 10))
    assert auto(costs, feedback="total").by_round[-100:].mean() < 0.7
    test_history_gives_a_head_start("total")


@pytest.mark.parametrize("feedback", ["full", "used", "total"])
@pytest.mark.slow
def test_a_good_hint_helps_and_a_bad_one_costs_little(feedback):
    random = np.random.default_rng(0)
    costs = random.uniform(0.2, 1, 12) * random.uniform(0.2, 1.8, (400, 12))
    good, *bad = (auto(costs, feedback=feedback, hints=hints).expected for _, hints in hints_for(costs, random))
    plain = auto(costs, feedback=feedback).expected
    assert good < 0.85 * plain
    assert max(bad) < (1.03 if feedback == "full" else 1.15) * plain


def test_a_hint_may_name_some_items_and_decides_the_first_round():
    assert modes("full").ask(hint={"bus": 5, "bike": 1}).mixture.mean[2] > 0.9
    with pytest.raises(rueless.InputError, match=r"takes no hint.*'auto'"):
        modes("full", policy="mirror").ask(hint=[1, 2, 3])
    with pytest.raises(rueless.InputError, match="hint is shaped like"):
        modes("full").ask(hint=[1, 2])


@pytest.mark.slow
def test_one_call_a_round_still_escapes_a_jam():
    oracle = complete_steiner()
    capped = jammed(oracle, "auto", rounds=300, max_calls=1)
    assert capped.solver_calls <= 300
    assert capped.expected < 0.4 * jammed(oracle, "last", rounds=300).expected


@pytest.mark.parametrize("spell", SPELLS)
@pytest.mark.parametrize("start", [0, 60])
@pytest.mark.parametrize(
    ("policy", "feedback"),
    [("auto", "full"), ("mirror", "full"), ("garber", "full"), ("auto", "used"), ("auto", "total")],
)
@pytest.mark.slow
def test_a_wild_spell_does_not_cripple_a_learner(policy, feedback, spell, start):
    assert after_spell(policy, feedback, spell, start) < 1.2


@pytest.mark.slow
def test_spikes_that_keep_coming_are_learnt_from():
    costs = np.tile([1.0, 2.0], (1500, 1))
    costs[19::20, 0] = 1000
    assert auto(costs, k=1).by_round[-500:].mean() < 2.2


@pytest.mark.parametrize("policy", ["auto", "mirror"])
def test_items_priced_out_for_good_do_not_blunt_the_learner(policy):
    costs = np.array([1e9, 1e9, 1e9, 2, 1, 3]) * np.random.default_rng(0).uniform(0.5, 1.5, (300, 6))
    replay = rueless.replay_decisions(Choose(range(6)).oracle(), costs, policies=[policy])
    assert replay.policies[policy].by_round[-100:].mean() < 1.15


@pytest.mark.parametrize("feedback", ["used", "total"])
@pytest.mark.parametrize(("costs", "tries"), [([10, 12, 1e6], 1), ([1e6, 12, 10], 2)])
def test_a_closed_item_is_not_tried_again_and_again(feedback, costs, tries):
    assert auto(np.tile(costs, (800, 1)), k=1, feedback=feedback).expected < tries * 1e6 + 800 * 10.5


@pytest.mark.parametrize("feedback", ["used", "total"])
def test_observing_closes_an_item_and_opens_it(feedback):
    decider = modes(feedback)

    def played(bike):
        decider.observe({"bus": 10, "train": 12, "bike": bike})
        for _ in range(100):
            decision = decider.ask()
            decider.tell(decision, revealed(feedback, np.array([10, 12, bike]), decision.vector))
            yield decision.solution[0]

    assert "bike" not in list(played(1e6))
    assert list(played(1)).count("bike") > 80


@pytest.mark.parametrize(("policy", "feedback"), [("auto", "used"), ("auto", "total"), ("last", "used")])
def test_a_solver_that_may_play_nothing_still_gets_to_learn(policy, feedback):
    oracle = rueless.Oracle(lambda weights: weights < 0, dim=3, domain="any")
    replay = rueless.replay_decisions(oracle, [[5, -1, -2]] * 300, policies=[policy], feedback=feedback)
    assert replay.policies[policy].expected < -700


@pytest.mark.parametrize("feedback", ["used", "total"])
def test_an_offset_that_all_items_share_does_not_hide_their_differences(feedback):
    costs = np.random.default_rng(0).normal(1000 + np.arange(5)[::-1], 0.3, (300, 5))
    assert auto(costs, k=1, feedback=feedback).regret < 100  # Random play has 600.


@pytest.mark.parametrize("feedback", ["full", "used", "total"])
def test_a_hint_with_a_constant_bias_still_helps(feedback):
    costs = np.random.default_rng(0).exponential(10, (300, 5))
    assert auto(costs, k=1, feedback=feedback, hints=costs + 100).expected < 0.4 * 3000


@pytest.mark.parametrize("feedback", ["full", "used", "total"])
@pytest.mark.parametrize("scales", [[1e-200], [1e-320], [1e-200, 1e90, 1]])
def test_tiny_costs_and_huge_jumps_raise_no_numerical_warning(feedback, scales):
    decider = rueless.Decider(rueless.problems.Choose([*"abc"]).oracle(), feedback=feedback, period=3)
    for round, noise in enumerate(np.random.default_rng(0).random((30, 3))):
        costs = (noise + np.arange(3)) * scales[round // 5 % len(scales)]
        decision = decider.ask(hint=1.1 * costs if round % 2 else None)
        told = {"full": costs, "used": np.where(decision.vector, costs, np.nan), "total": costs @ decision.vector}
        decider.tell(decision, told[feedback])
    assert decider.summary().realized > 0
