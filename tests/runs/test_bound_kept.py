"""A run's bound, after a correction or under a changed learner, against the optimum found by brute force."""

import gzip
from itertools import combinations, product
from pathlib import Path

import networkx as nx
import numpy as np
import pytest

import rueless
from rueless.decide.forecasting import blend
from rueless.decide.policies import mirror
from rueless.runs.store import spares

EDGES = list(combinations("abcde", 2))
RELEASED = Path(__file__).parents[1] / "released" / "c6e5887"


def is_round_trip(amounts):
    walk = nx.MultiGraph([edge for edge, amount in zip(EDGES, amounts, strict=True) for _ in range(amount)])
    return len(walk) == 5 and nx.is_eulerian(walk)


@pytest.fixture(scope="module")
def trips():
    """Every closed walk through five places that takes no link more than twice."""
    amounts = np.array(list(product(range(3), repeat=len(EDGES))))
    touches = np.array([[node in edge for node in "abcde"] for edge in EDGES])
    return np.array([each for each in amounts[~(amounts @ touches % 2).any(axis=1)] if is_round_trip(each)])


def assert_true_bound(run, trips):
    """The regret is worked out from the journal's own record of what was played and told."""
    live, expected, totals = run._live, 0.0, np.zeros(len(EDGES))
    with live._transaction(writes=False):
        for entry in live._journal.since(1):
            if entry.kind == "ask" and (told := live._rounds.told(entry.subject)) is not None:
                expected, totals = expected + told.costs @ entry.record.ask.mean, totals + told.costs
    figures = run.status().figures
    assert figures["expected"] == pytest.approx(expected)
    assert expected - figures["ratio"] * (trips @ totals).min() <= figures["bound"]
    return figures["bound"]


def upgrade(monkeypatch, change):
    monkeypatch.setattr(spares, "_build", lambda: "a later release")
    if change == "forecast":
        monkeypatch.setattr(blend, "_FIT_MEMORY", 0.5)
    elif change == "mirror":
        learn = mirror._Descent.learn

        def learning_otherwise(self, feedback):
            return learn(self, rueless.core.evolve.evolve(feedback, losses=feedback.losses[::-1].copy()))

        monkeypatch.setattr(mirror._Descent, "learn", learning_otherwise)


def play(run, rounds, seed):
    """The links just played turn dear, so that the regret is real."""
    draws = np.random.default_rng(seed)
    for _ in range(rounds):
        proposal = run.ask()
        run.tell(proposal, draws.random(len(EDGES)) + 5 * (proposal.vector > 0))


@pytest.mark.parametrize("policy", ["auto", "mirror"])
@pytest.mark.parametrize("change", ["forecast", "mirror"])
@pytest.mark.parametrize("seed", range(3))
def test_a_changed_learner_keeps_a_true_bound(tmp_path, monkeypatch, trips, policy, change, seed):
    with rueless.start_run(path := tmp_path / "run", rueless.problems.RoundTrip(EDGES), policy=policy) as run:
        play(run, 40, seed)
        waiting, before = run.ask(), assert_true_bound(run, trips)
    upgrade(monkeypatch, change)
    with rueless.open_run(path) as run:
        after = assert_true_bound(run, trips)
        assert (after == pytest.approx(before)) == ((policy, change) == ("mirror", "forecast"))
        play(run, 1, seed)
        run.tell(waiting, np.arange(10.0))
        play(run, 20, seed)
        bound = assert_true_bound(run, trips)
    monkeypatch.setattr(spares, "_build", lambda: "the same learner, without its snapshots")
    with rueless.open_run(path) as run:
        assert assert_true_bound(run, trips) == pytest.approx(bound)


@pytest.mark.parametrize("policy", ["auto", "mirror"])
@pytest.mark.parametrize("mended", [1, 17, 30])
@pytest.mark.parametrize("scale", [0.01, 100])
def test_a_correction_keeps_a_true_bound(tmp_path, trips, policy, mended, scale):
    with rueless.start_run(tmp_path / "run", rueless.problems.RoundTrip(EDGES), policy=policy) as run:
        play(run, 30, mended)
        run.tell(f"ask-{mended}", scale * np.arange(1.0, 11), correct=True)
        assert_true_bound(run, trips)
        play(run, 10, 0)
        assert_true_bound(run, trips)
        run.tell("ask-35", scale * np.arange(1.0, 11), correct=True)
        play(run, 3, 1)
        assert_true_bound(run, trips)


@pytest.mark.parametrize("name", ["deciding", "deciding-capped", "deciding-corrected"])
@pytest.mark.parametrize("change", [None, "forecast", "mirror"])
def test_the_first_releases_runs_keep_a_true_bound(tmp_path, monkeypatch, trips, name, change):
    (path := tmp_path / "run").write_bytes(gzip.decompress((RELEASED / f"{name}.run.gz").read_bytes()))
    upgrade(monkeypatch, change)
    with rueless.open_run(path) as run:
        assert_true_bound(run, trips)
        play(run, 5, 0)
        assert_true_bound(run, trips)
