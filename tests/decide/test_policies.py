"""What sets each policy apart."""

import numpy as np
import pandas as pd
import pytest

import rueless
from benchmarks.regimes import complete_steiner, jammed, simple_rules, steady_costs
from rueless.decide.forecasting.running_means import RunningMeans

COSTS = pd.DataFrame(np.random.default_rng(0).random((20, 3)))


@pytest.mark.parametrize(
    ("policy", "estimates"),
    [
        ("last", COSTS.shift()),
        ("average", COSTS.expanding().mean().shift()),
        ("ewma", COSTS.ewm(alpha=0.2).mean().shift()),
        (rueless.policies.Ewma(memory=0.5), COSTS.ewm(alpha=0.5).mean().shift()),
        (
            "seasonal",
            COSTS.groupby(COSTS.index % 4).transform(lambda c: c.expanding().mean().shift()).fillna(COSTS.shift()),
        ),
    ],
)
def test_rules_solve_on_the_estimates_that_pandas_makes(policy, estimates):
    seen = []
    decider = rueless.Decider(rueless.Oracle(lambda w: seen.append(w) or [1, 0, 0], dim=3), policy=policy, period=4)
    for costs in COSTS.to_numpy():
        decider.tell(decider.ask(), costs)
    assert np.array(seen[1:]) == pytest.approx(estimates.to_numpy()[1:])


def test_means_do_not_depend_on_the_order_of_arrival():
    in_order = shuffled = RunningMeans.empty([0, 0.7, 1], 3)
    for round, late in enumerate(np.random.default_rng(0).permutation(20).tolist()):
        in_order = in_order.plus(round, COSTS.to_numpy()[round])
        shuffled = shuffled.plus(late, COSTS.to_numpy()[late])
    assert shuffled.values == pytest.approx(in_order.values)


@pytest.mark.slow
def test_auto_keeps_up_with_the_best_rule_on_steady_costs():
    oracle = complete_steiner(nodes=12, every=3)
    results = rueless.replay_decisions(
        oracle, steady_costs(oracle.dim, 500), policies=["auto", *simple_rules()]
    ).policies
    auto = results.pop("auto")
    assert auto.expected <= 1.03 * min(result.expected for result in results.values())
    assert auto.solver_calls <= 3 * 500


def test_auto_escapes_a_jam_that_the_rules_cannot():
    oracle = complete_steiner()
    best_rule = min(jammed(oracle, rule, rounds=300).expected for rule in ("last", "ewma", "average"))
    assert jammed(oracle, "auto", rounds=300).expected < 0.4 * best_rule


def test_forecast_uses_the_period():
    random = np.random.default_rng(0)
    costs = np.tile(random.random((6, 8)), (50, 1)) + 0.1 * random.random((300, 8))
    oracle = rueless.problems.Choose(range(8)).oracle()
    results = rueless.replay_decisions(oracle, costs, policies=["forecast", "seasonal", "ewma"], period=6).policies
    assert results["forecast"].expected < 1.1 * results["seasonal"].expected < 0.8 * results["ewma"].expected


def test_a_distrusted_mirror_rests_without_changing_the_cost_and_wakes_when_it_is_needed(monkeypatch):
    oracle, random = rueless.problems.Choose(range(6)).oracle(), np.random.default_rng(0)
    drifting = np.exp(random.normal(0, 0.3, (150, 6)).cumsum(axis=0).clip(-1, 1))

    def played():
        decider = rueless.Decider(oracle)
        for costs in drifting:
            decider.tell(decider.ask(), costs)
        calm = decider.summary()
        for _ in range(300):
            decision = decider.ask()
            decider.tell(decision, 3 * np.eye(6)[decision.mixture.mean.argmax()])
        return calm, decider.summary()

    calm, chased = played()
    monkeypatch.setattr("rueless.decide.policies.hedge._RESTING", 0)
    calm_awake, chased_awake = played()
    assert calm.solver_calls < 0.8 * calm_awake.solver_calls
    assert calm.expected == pytest.approx(calm_awake.expected, rel=1e-3)
    assert chased.expected < 1.05 * chased_awake.expected
    assert chased.ratio_regret <= chased.bound


def test_many_items_are_forecast_as_few_are(monkeypatch):
    oracle, costs = rueless.problems.Choose(range(9), k=3).oracle(), np.random.default_rng(0).exponential(size=(40, 9))
    few = rueless.replay_decisions(oracle, costs, policies=["forecast"], period=4).policies["forecast"]
    monkeypatch.setattr("rueless.decide.policies.forecast._MOST_DENSE", 0)
    monkeypatch.setattr("rueless.core.arrays._CACHE_CELLS", 40)
    many = rueless.replay_decisions(oracle, costs, policies=["forecast"], period=4).policies["forecast"]
    assert many.by_round == pytest.approx(few.by_round)
