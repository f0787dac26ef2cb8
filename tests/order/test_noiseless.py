from itertools import permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import rueless
from benchmarks.regimes import spanning_cost
from rueless.order.spanning.span import spanned
from rueless.reproduce.settings import sphere

seeds = st.integers(0, 10**6)


def replayed(points, labels, policy="given"):
    return rueless.replay_order(points, labels, model="noiseless", policies=[policy]).policies[policy]


@given(seeds)
def test_predicts_with_the_shortest_consistent_weights(seed):
    random = np.random.default_rng(seed)
    points = random.integers(-1, 2, size=(10, 5)).astype(float)
    labels = points @ random.normal(size=5)
    expected = [points[step] @ np.linalg.pinv(points[:step], rtol=1e-10) @ labels[:step] for step in range(10)]
    assert replayed(points, labels).predictions == pytest.approx(expected, abs=1e-9)


@given(seeds)
def test_greedy_takes_the_row_nearest_the_span(seed):
    points = np.random.default_rng(seed).normal(size=(12, 4))
    order = rueless.plan(points, model="noiseless", policy="greedy").tolist()
    for step in range(4):
        assert order[step] == min(order[step:], key=lambda row: spanning_cost(points, [*order[:step], row]))


@given(seeds)
def test_a_wide_beam_finds_the_best_order(seed):
    points = sphere(np.random.default_rng(seed), 7, 3)
    order = rueless.plan(points, model="noiseless", policy=rueless.policies.Beam(width=64))
    best = min(spanning_cost(points, list(opening)) for opening in permutations(range(7), 3))
    assert spanning_cost(points, order) == pytest.approx(best)


def test_mean_loss_over_unit_targets_is_the_spanning_cost_over_d():
    points = sphere(np.random.default_rng(0), 50, 6)
    # The loss is a quadratic form in the target, so its mean on the sphere is its mean on a basis.
    runs = [replayed(points, points @ target, "auto") for target in np.eye(6)]
    assert 50 * np.mean([run.loss for run in runs]) == pytest.approx(spanning_cost(points, runs[0].order) / 6)


@pytest.mark.parametrize(("policy", "low", "high"), [("random", 0.9, 1.1), ("partition", 2.3, 2.9), ("auto", 3.7, 5.5)])
def test_gains_on_the_sphere(policy, low, high):
    pools = [sphere(np.random.default_rng(seed), 1000, 10) for seed in range(10)]
    costs = [spanning_cost(pool, rueless.plan(pool, model="noiseless", policy=policy)) for pool in pools]
    assert low < 5.5 / np.mean(costs) < high


def test_80_000_zero_rows_do_no_harm():
    points = np.vstack([np.zeros((80_000, 2)), [[1, 0], [0, 1], [1, 1]] * 5])
    run = replayed(points, points @ [2, 3], "auto")
    assert np.isfinite(run.predictions).all()
    assert run.predictions[-3:] == pytest.approx([2, 3, 5])


def test_labels_that_contradict_the_model_name_a_better_one():
    orderer = rueless.Orderer([[1.0], [2.0]], model="noiseless")
    orderer.tell(orderer.ask(), 1)
    with pytest.warns(rueless.RuelessWarning, match="'kernel'"):
        orderer.tell(orderer.ask(), 5)


def awkward(kind, random):
    points = random.normal(size=(3_000, 12))
    return {
        "sphere": points / np.linalg.norm(points, axis=1, keepdims=True),
        "low rank": points[:, :3] @ random.normal(size=(3, 12)),
        "one-hot": np.eye(12)[random.integers(12, size=3_000)],
        "mostly zero": points * (np.arange(3_000) % 200 == 0)[:, None],
        "wild scales": points * 1e40 * 10.0 ** np.arange(12),
        "one huge row": np.vstack([points[1:], np.full(12, 1e37)]),
        "powers": np.asfortranarray(random.random((3_000, 1)) ** np.arange(12)),
    }[kind]


@pytest.mark.parametrize(
    "kind", ["sphere", "low rank", "one-hot", "mostly zero", "wild scales", "one huge row", "powers"]
)
def test_shortlists_find_an_opening_as_cheap_as_greedys(kind, monkeypatch):
    monkeypatch.setattr("rueless.order.planners.auto._BUDGET", 0)
    monkeypatch.setattr("rueless.order.planners.auto.LISTED", 0)
    monkeypatch.setattr("rueless.order.spanning.shortlists.SpanDistances.nearest.__defaults__", (300,))
    points = awkward(kind, np.random.default_rng(0))
    order, greedy = (rueless.plan(points, model="noiseless", policy=policy) for policy in ("auto", "greedy"))
    assert np.array_equal(np.sort(order), np.arange(3_000))
    assert spanned(points[order])[1].sum() <= 1.1 * spanned(points[greedy])[1].sum()
