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
