import pytest

import rueless
from benchmarks.datasets import POOLS, history, pool_loss
from benchmarks.regimes import simple_rules


@pytest.mark.parametrize("name", ["seattle30", "electricity"])
def test_auto_keeps_up_with_the_best_rule(data, name):
    oracle, costs = history(data, name)
    replay = rueless.replay_decisions(oracle, costs, policies=["auto", *simple_rules(costs.period)])
    auto, *rules = replay.policies.values()
    assert auto.expected <= 1.02 * min(rule.expected for rule in rules)
    assert auto.solver_calls <= 3 * replay.rounds
    assert auto.ratio_regret <= auto.bound


def test_a_long_directed_history_with_gaps(data):
    costs = rueless.read_costs(data / "costs/seattle12_long.csv", directed=True)
    assert costs.costs.shape == (688, 132)
    assert costs.missing > 0


def test_ordering_pays_on_yacht(data, command):
    assert command("order", "replay", data / "pools/yacht.csv", "--target", "y")["gain"] > 3


@pytest.mark.parametrize("name", POOLS)
def test_loss_is_near_the_reference(data, name):
    assert pool_loss(data, name, ["auto"])["auto"] < 1.15 * POOLS[name].reference


def test_auto_under_used_feedback_beats_the_fixed_round_trip(data):
    replay = rueless.replay_decisions(*history(data, "seattle30"), policies=["auto"], feedback="used")
    assert replay.policies["auto"].expected <= replay.hindsight


@pytest.mark.parametrize("cap", [None, 1])
def test_auto_told_five_rounds_late(data, cap):
    policies = ["auto", *simple_rules()]
    replay = rueless.replay_decisions(*history(data, "seattle30"), policies=policies, delay=5, max_calls=cap)
    auto, *rules = replay.policies.values()
    assert auto.expected <= 1.03 * min(rule.expected for rule in rules)
    assert auto.ratio_regret <= auto.bound
