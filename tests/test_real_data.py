import networkx as nx
import numpy as np
import pytest

import rueless
from benchmarks.datasets import POOLS, features, history, pool, published
from benchmarks.regimes import simple_rules

TARGETS = {"tour": 1.06, "steiner": 1.05, "set-cover": 1.07, "facility": 1.02, "knapsack": 0.99, "max-cut": 0.97}


@pytest.mark.parametrize("name", TARGETS)
def test_published_instances_are_solved_well_and_certified_truly(data, command, name):
    shares = []
    for file, _, value in (each for each in published(data) if each[1] == name):
        found = command("decide", "solve", file, "--problem", name)
        shares.append(found["objective"] / value)
        least, most = sorted([1, found["ratio"] or TARGETS[name]])
        assert least - 1e-6 <= shares[-1] <= most + 1e-6, file.name
    assert abs(np.mean(shares) - 1) <= abs(TARGETS[name] - 1)


def test_published_tours_have_their_published_length(data, command):
    tours = [(file, file.with_suffix(".opt.tour"), value) for file, _, value in published(data)]
    tours = [each for each in tours if each[1].exists()]
    assert len(tours) == len(list(data.glob("instances/tsplib/*.tour"))) > 0
    for file, tour, value in tours:
        assert (
            command("decide", "solve", file, "--problem", "tour", "--effort", 0, "--tour", tour)["tour_length"] == value
        )


@pytest.mark.slow
def test_a_path_through_rome_is_as_long_as_networkxs(data, command):
    (file,) = data.glob("instances/dimacs/*.gr")
    arcs = [line.split()[1:] for line in file.read_text().splitlines() if line.startswith("a ")]
    graph = nx.MultiDiGraph([(tail, head, {"weight": int(length)}) for tail, head, length in arcs])
    found = command("decide", "solve", file, "--problem", "path", "--from", 1, "--to", 3000)
    assert found["objective"] == nx.shortest_path_length(graph, "1", "3000", weight="weight")


@pytest.mark.parametrize(
    ("name", "most", "best"),
    [
        ("seattle12", 0.83, None),
        # The rules are deterministic, so on the long histories only the best of `simple_rules` is replayed.
        pytest.param("electricity", 0.935, "last", marks=pytest.mark.slow),
        pytest.param("seattle30", 0.95, "last", marks=pytest.mark.slow),
        pytest.param("taxi_trips", 1.01, "seasonal", marks=pytest.mark.slow),
        pytest.param("energy_values", 1.01, rueless.policies.Ewma(memory=0.95), marks=pytest.mark.slow),
    ],
)
def test_auto_beats_or_keeps_up_with_the_best_rule(data, name, most, best):
    oracle, costs = history(data, name)
    rivals = simple_rules(costs.period) if best is None else [best]
    replay = rueless.replay_decisions(oracle, costs, policies=["auto", *rivals])
    auto, *rules = replay.policies.values()
    sign = 1 if oracle.sense == "min" else -1
    assert max((auto.expected / rule.expected) ** sign for rule in rules) <= most
    assert auto.solver_calls <= (1.3 if name.startswith("seattle") else 2.1) * replay.rounds
    assert auto.ratio_regret <= auto.bound


@pytest.mark.parametrize(
    ("name", "least"), [("prices_de", 0.908), pytest.param("energy_values", 0.971, marks=pytest.mark.slow)]
)
def test_real_features_come_near_foresight_and_are_not_taken_for_leaks(data, name, least):
    replay = rueless.replay_decisions(*history(data, name), policies=["auto"], features=features(data, name))
    assert replay.policies["auto"].expected / replay.foresight >= least
    assert not [note for note in replay.notes if "feature" in note]


@pytest.mark.slow
def test_jester_is_predicted_better_than_by_offsets(data, command):
    policies = command("decide", "replay", data / "costs/jester_ratings.csv", "--problem", "matrix")["policies"]
    assert policies["auto"]["mean_absolute_error"] <= min(3.67, policies["offsets"]["mean_absolute_error"])


def test_a_long_directed_history_with_gaps(data):
    costs = rueless.read_costs(data / "costs/seattle12_long.csv", directed=True)
    assert costs.costs.shape == (688, 132)
    assert costs.missing > 0


def test_ordering_pays_on_yacht(data, command):
    assert command("order", "replay", data / "pools/yacht.csv", "--target", "y")["gain"] > 3


@pytest.mark.parametrize("name", [name for name in POOLS if POOLS[name].reference])
def test_loss_is_near_the_reference(data, name):
    replay = rueless.replay_order(*pool(data, name), policies=["auto"])
    assert replay.policies["auto"].loss / replay.baseline < 1.15 * POOLS[name].reference
    assert 0.85 < replay.policies["auto"].coverage < 0.95


def test_ordering_does_not_harm_a_line_on_a_grid(data):
    assert rueless.replay_order(*pool(data, "energy"), model="linear").gain > 1


def test_digits_are_told_apart(data, command):
    flags = ["--target", "digit", "--model", "classes", "--policy", "auto"]
    assert command("order", "replay", data / "pools/digits.csv", *flags)["policies"]["auto"]["loss"] * 1796 < 48


@pytest.mark.slow
def test_auto_under_used_feedback_beats_the_fixed_round_trip(data):
    replay = rueless.replay_decisions(*history(data, "seattle30"), policies=["auto"], feedback="used")
    assert replay.policies["auto"].expected <= replay.hindsight


@pytest.mark.parametrize("cap", [None, 1])
@pytest.mark.slow
def test_auto_told_five_rounds_late(data, cap):
    # That is the best of `simple_rules` here.
    policies = ["auto", rueless.policies.Ewma(memory=0.95)]
    replay = rueless.replay_decisions(*history(data, "seattle30"), policies=policies, delay=5, max_calls=cap)
    auto, *rules = replay.policies.values()
    assert auto.expected <= 1.03 * min(rule.expected for rule in rules)
    assert auto.ratio_regret <= auto.bound


def test_a_few_gaps_still_allow_advice(data):
    replay = rueless.replay_decisions(*history(data, "seattle12"))
    assert replay.missing > 0
    assert replay.advice != "cannot_tell"
