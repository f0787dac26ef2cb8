"""A solver that stops allowing one of its earlier answers."""

import warnings

import numpy as np
import pytest

import rueless

COSTS = np.array([1.0, 2.0, 3.0])


class Forbidding:
    """Exact, but never picks the item ``forbidden``."""

    def __init__(self, sense="min"):
        self.forbidden, self.sign = None, 1 if sense == "min" else -1

    def __call__(self, weights):
        losses = self.sign * weights
        if self.forbidden is not None:
            losses[self.forbidden] = np.inf
        return np.eye(3)[losses.argmin()]


@pytest.mark.parametrize("policy", ["auto", "forecast", "mirror"])
@pytest.mark.parametrize(
    ("costs", "promises"),
    [
        (COSTS, {"ratio": 1}),
        (1e-9 * COSTS, {"ratio": 1.5}),
        (COSTS - 5, {"ratio": 1, "domain": "any"}),
        (COSTS[::-1], {"ratio": 0.9, "sense": "max"}),
    ],
)
@pytest.mark.parametrize("max_calls", [None, 1])
def test_a_forbidden_answer_is_never_played_again(policy, costs, promises, max_calls):
    solve = Forbidding(promises.get("sense", "min"))
    decider = rueless.Decider(rueless.Oracle(solve, dim=3, radius=1, **promises), policy=policy, max_calls=max_calls)
    for _ in range(20):
        decider.tell(decider.ask(), costs)
    assert (decider.summary().bound is None) == (policy == "forecast")
    solve.forbidden = 0
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        for _ in range(20):
            decision = decider.ask()
            assert decision.mixture.mean[0] == decision.vector[0] == 0
            decider.tell(decision, costs)
    assert decision.vector.tolist() == [0, 1, 0]
    assert ["broken its promise" in str(each.message) for each in caught] == [True]
    assert decider.summary().bound is None


def test_an_exact_answer_is_played_even_if_an_old_one_beats_it_within_the_tolerance():
    solve = Forbidding()
    decider = rueless.Decider(rueless.Oracle(solve, dim=3, ratio=1), policy="forecast")
    for round in range(10):
        solve.forbidden = 0 if round >= 5 else None
        decider.tell(decision := decider.ask(), [1, 1.0001, 3])
        assert decision.vector[0] == (round < 5)


@pytest.mark.parametrize(("ratio", "error"), [(1, 1e-4), (1.5, 0.5), (None, 5)])
def test_a_solver_within_its_ratio_is_not_accused(ratio, error):
    draws = np.random.default_rng(0)
    oracle = rueless.Oracle(lambda w: np.eye(6)[(w * draws.uniform(1, 1 + error, 6)).argmin()], dim=6, ratio=ratio)
    decider = rueless.Decider(oracle)
    for _ in range(300):
        decider.tell(decider.ask(), 1 + error * draws.random(6))
    assert (decider.summary().bound is None) == (ratio is None)


def test_a_live_run_warns_once_and_remembers(tmp_path):
    solve = Forbidding()
    with rueless.start_run(path := tmp_path / "run", rueless.Oracle(solve, dim=3, ratio=1)) as run:
        for _ in range(6):
            run.tell(run.ask(), COSTS)
        solve.forbidden = 0
        with pytest.warns(rueless.RuelessWarning, match="broken its promise"):
            run.tell(run.ask(), COSTS)
        run.tell("ask-1", [3, 2, 1], correct=True)
    with rueless.open_run(path, solver=solve) as run:
        assert run.ask().vector[0] == 0
        assert (run.status().figures["bound"], "broken its promise" in run.status().notes[0]) == (None, True)


def test_a_correction_does_not_pass_for_a_broken_promise(tmp_path):
    with rueless.start_run(tmp_path / "run", rueless.problems.Choose([*"abcd"])) as run:
        for costs in np.random.default_rng(0).random((30, 4)):
            run.tell(run.ask(), costs)
        run.tell("ask-2", [50, 0, 20, 9], correct=True)
        run.ask()
        assert not any("promise" in note for note in run.status().notes)


def test_a_replay_notes_it():
    solve = Forbidding()

    def forbid_from_round_21(done, total):
        solve.forbidden = 0 if done >= 20 else None

    oracle = rueless.Oracle(solve, dim=3, ratio=1)
    with pytest.warns(rueless.RuelessWarning):
        replay = rueless.replay_decisions(oracle, [COSTS] * 40, policies=["auto"], progress=forbid_from_round_21)
    assert (replay.policies["auto"].expected, replay.policies["auto"].bound) == (pytest.approx(60), None)
    assert "broken its promise" in replay.notes[-1]
