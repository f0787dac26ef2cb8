"""What was really played is what is charged and learnt."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import rueless
from rueless.problems import Choose
from rueless.replay.player import revealed

ITEMS = [*"abcde"]


def two_of_five(random):
    return np.isin(range(5), random.choice(5, 2, replace=False)).astype(float)


def bill(costs, plays, fees, sign):
    return (costs * plays).sum(), sign * (np.diff(plays, axis=0).clip(0) @ fees).sum()


@pytest.mark.parametrize("feedback", ["full", "used", "total"])
@given(st.integers(0, 10**6), st.sampled_from(["min", "max"]), st.booleans())
def test_the_totals_are_the_true_bill_in_any_order_of_tells(feedback, seed, sense, has_rule):
    random, sign = np.random.default_rng(seed), 1 if sense == "min" else -1
    costs, fees = random.uniform(5, 9, (25, 5)), random.uniform(0, 2, 5)
    decider = rueless.Decider(
        Choose(ITEMS, k=2, sense=sense).oracle(), feedback=feedback, switch_cost=fees, forecaster="quick", seed=seed
    )
    decisions, plays, untold = [], [], []
    for round in range(25):
        decisions.append(decider.ask(current=two_of_five(random) if has_rule else None))
        plays.append(two_of_five(random) if random.random() < 0.2 else decisions[-1].vector)
        untold.append(round)
        while untold and (round == 24 or random.random() < 0.5):
            told = untold.pop(random.integers(len(untold)))
            decider.tell(decisions[told], revealed(feedback, costs[told], plays[told]), played=plays[told])
    summary, decided = decider.summary(), np.array([each.vector for each in decisions])
    paid, in_fees = bill(costs, np.array(plays), fees, sign)
    assert (summary.realized, summary.fees) == pytest.approx((paid + in_fees, sign * in_fees))
    assert summary.switches == np.diff(plays, axis=0).any(axis=1).sum()
    assert summary.overrides == (decided != plays).any(axis=1).sum()
    worse = sign * (paid + in_fees - sum(bill(costs, decided, fees, sign)))
    assert summary.override_cost == (pytest.approx(worse, abs=1e-9) if feedback == "full" else None)


@pytest.mark.parametrize("feedback", ["used", "total"])
def test_the_learner_learns_the_cost_of_what_was_played(feedback):
    decider, costs = rueless.Decider(Choose(["bus", "taxi"]).oracle(), feedback=feedback), np.array([10.0, 4.0])
    for played in np.eye(2)[[0, 1] * 10]:
        decider.tell(decider.ask(), revealed(feedback, costs, played), played=played)
    assert decider.ask().forecast == pytest.approx(costs, rel=0.05)


def test_an_override_leaves_the_regret_and_its_bound_to_the_decisions():
    costs, summaries = np.random.default_rng(0).uniform(1, 2, (30, 5)), []
    for played in (None, ["e"]):
        decider = rueless.Decider(Choose(ITEMS).oracle())
        for each in costs:
            decider.tell(decider.ask(), each, played=played)
        summaries.append(decider.summary())
    plain, overridden = summaries
    assert (overridden.expected, overridden.bound) == (plain.expected, plain.bound)
    assert overridden.realized == pytest.approx(costs[:, 4].sum())


def test_the_next_decision_weighs_the_fee_from_what_was_played():
    decider, costs = rueless.Decider(Choose(["a", "b"]).oracle(), switch_cost=100, policy="last"), [5.0, 5.1]
    decider.tell(decider.ask(), costs, played=["b"])
    assert decider.ask().solution == ["b"]


def test_what_was_played_against_the_rules_is_charged_but_never_proposed():
    decider = rueless.Decider(Choose(ITEMS, k=2).oracle(), switch_cost=100)
    for _ in range(5):
        decider.tell(decision := decider.ask(), [1, 2, 3, 4, 5], played=["a"])
        assert decision.vector.sum() == 2
    assert (decider.summary().realized, decider.summary().bound is None) == (5, False)


def test_a_closed_item_that_was_played_needs_its_cost():
    decider = rueless.Decider(Choose(["a", "b"]).oracle())
    decision = decider.ask(closed=["b"])
    with pytest.raises(rueless.InputError, match="'b' was played, but its cost is missing"):
        decider.tell(decision, {"a": 1}, played=["b"])
    with pytest.raises(rueless.InputError, match="no item 'c'"):
        decider.tell(decision, {"a": 1}, played=["c"])
    decider.add_items(["c"])
    decider.tell(decision, {"a": 1, "c": 7}, played=["c"])
    assert decider.summary().realized == 7


def test_a_decision_cannot_be_changed_unseen():
    decider = rueless.Decider(Choose(["a", "b"]).oracle())
    decision = decider.ask()
    with pytest.raises(ValueError, match="read-only"):
        decision.vector[0] = 0
    decision.solution[0] = "b"
    decider.tell(decision, [1, 2], played=decision.solution)
    assert (decider.summary().overrides, decider.summary().realized) == (1, 2)


def test_the_answer_of_an_own_solver_is_no_override():
    oracle = rueless.Oracle(lambda weights: rueless.Solution([1, 0], answer={"van": 7}), dim=2)
    decider = rueless.Decider(oracle)
    decider.tell(decision := decider.ask(), [1, 2], played=decision.solution)
    assert decider.summary().overrides == 0


def test_past_totals_teach_each_items_cost():
    random, costs = np.random.default_rng(0), np.array([9.0, 3, 8, 4, 7])
    decider = rueless.Decider(Choose(ITEMS, k=2).oracle(), feedback="total")
    for _ in range(40):
        decider.observe(costs @ (played := two_of_five(random)), played=played)
    assert (decider.ask().solution, decider.summary().rounds) == (["b", "d"], 0)
    for other, played in ((decider, None), (rueless.Decider(Choose(ITEMS).oracle(), feedback="used"), ["a"])):
        with pytest.raises(rueless.InputError, match="needs what was played"):
            other.observe(3.0, played=played)
