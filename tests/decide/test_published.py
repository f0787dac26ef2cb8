import numpy as np
import pytest

import rueless
from benchmarks.paper import CASES, chased, theorem, trapped
from rueless import research
from rueless.policies import Barycentric, MirrorFixed
from rueless.reproduce.settings import worst_solver

# Four routes through two forks, which span three of the four dimensions.
ROUTES = np.array([[1.0, 0, 1, 0], [1, 0, 0, 1], [0, 1, 1, 0], [0, 1, 0, 1]])


def oracle(solutions=ROUTES, **promises):
    promises = {"ratio": 1, "radius": 2**0.5, **promises}
    return rueless.Oracle(worst_solver(solutions, 1, "min"), dim=solutions.shape[1], **promises)


@pytest.mark.parametrize(
    "name",
    [pytest.param(name, marks=[pytest.mark.slow] if name not in ("mirror-fixed", "garber") else []) for name in CASES],
)
def test_each_algorithm_keeps_to_its_theorem(name):
    found = theorem(name, 1.0 if CASES[name].domain == "any" else 1.2)
    assert 0 < found["regret"] <= found["its limit"] < 0.55 * found["worst fixed play"]
    assert found["calls a round"] <= found["their limit"]


@pytest.mark.parametrize("policy", [pytest.param("mirror", marks=pytest.mark.slow), "auto"])
@pytest.mark.parametrize("ratio", [pytest.param(1, marks=pytest.mark.slow), 1.5])
def test_without_horizon_or_scale_regret_stays_near_corollary_3_2(policy, ratio):
    share, calls = chased(policy, ratio)
    assert share <= 2
    assert calls <= 4


@pytest.mark.slow
def test_the_perturbed_leader_falls_into_the_set_cover_trap_and_auto_does_not():
    assert trapped("perturbed", 3_168) > 1.5 > trapped("auto", 3_168)


def test_the_published_step_worked_by_hand():
    targets = []

    class Unmoved(research.Projection):
        def project(self, target, task):
            targets.append((*target, task.tolerance))
            return research.Projected(target, np.array([task.solve(np.ones(4))]), np.ones(1), np.zeros(4))

    decider = rueless.Decider(
        oracle(ratio=1.5, radius=2), policy=MirrorFixed(projection=Unmoved(), loss_bound=10), horizon=100
    )
    for costs in ([5, 0, 0, 0], [0, 1000, 0, 0], [0, 0, 0, 0]):
        decider.tell(decider.ask(), costs)
    # η = αR/(L√T) = 0.03 and ε = αR/T = 0.03. The second round is past L, and is cut to it.
    assert np.array(targets) == pytest.approx(
        np.array([[0, 0, 0, 0, 0.03], [-0.15, 0, 0, 0, 0.03], [-0.15, -0.3, 0, 0, 0.03]])
    )


def test_a_cone_and_a_geometry_of_the_users_own():
    class Wedge(research.Cone):
        is_acute = True

        def project(self, vector):
            return np.maximum(vector, 0)

        def interior(self, dim):
            return np.ones(dim)

    class Doubled(research.Euclidean):
        onto_halfspace = research.MirrorMap.onto_halfspace

        def value(self, point):
            return point @ point

        def gradient(self, point):
            return 2 * point

        def with_gradient(self, gradient):
            return gradient / 2

        def rise(self, radius, dim):
            return radius**2

    policy = MirrorFixed(geometry=Doubled(), projection=research.Ellipsoid())
    replay = rueless.replay_decisions(oracle(domain=Wedge()), [[3, 1, 1, 3]] * 60, policies=[policy])
    result = replay.policies["mirror-fixed"]
    assert result.by_round[-1] < 2.2
    assert result.ratio_regret <= result.bound


@pytest.mark.parametrize("policy", ["auto", "mirror", "mirror-fixed"])
def test_an_improper_oracle_is_held_to_its_comparison_set(policy):
    """It plays the axes, and is compared with the ball of radius 1/2 about (1, 1, 1), which holds none of them."""
    axes = rueless.Oracle(lambda weights: 2 * np.eye(3)[weights.argmin()], dim=3, radius=2.3, improper=True)
    decider, total = rueless.Decider(axes, policy=policy, horizon=200), np.zeros(3)
    for _ in range(200):
        decision = decider.ask()
        costs = np.eye(3)[decision.mixture.mean.argmax()]
        decider.tell(decision, costs)
        total += costs
    summary, best_in_ball = decider.summary(), total.sum() - 0.5 * np.linalg.norm(total)
    assert summary.ratio_regret is None
    assert summary.expected - best_in_ball <= summary.bound < 2 * 200 - best_in_ball


# Over six seeds the regrets reach 18, 36, 185 and 58.
@pytest.mark.parametrize(("policy", "most_regret"), [("auto", 25), ("mirror", 45), ("last", 220), ("perturbed", 70)])
def test_a_curved_domain_is_kept_to(policy, most_regret):
    random, seen = np.random.default_rng(0), []

    def least_axis(weights):
        seen.append(weights)
        axis = np.linalg.eigh(weights.reshape(2, 2))[1][:, 0]
        return np.outer(axis, axis).ravel()

    costs = [np.outer(shock, shock).ravel() for shock in random.normal(size=(200, 2)) @ [[2, 1], [0, 0.3]]]
    matrices = rueless.Oracle(least_axis, dim=4, ratio=1, radius=1, domain=research.Semidefinite())
    result = rueless.replay_decisions(matrices, costs, policies=[policy]).policies[policy]
    assert research.Semidefinite().contains(np.array(seen)).all()
    if policy in ("auto", "mirror"):
        # Over six seeds the bound is 110 to 191. The worst fixed play has a regret of over 800.
        assert result.regret <= result.bound < 250
    else:
        assert result.bound is None
    assert result.regret < most_regret
    with pytest.raises(rueless.InputError, match="outside the solver's domain"):
        rueless.Decider(matrices, policy=policy).observe([1, 2, 2, 1])


@pytest.mark.parametrize("spanner", [None, ROUTES[:3]])
@pytest.mark.slow
def test_barycentric_works_in_the_span_and_calls_the_solver_only_after_exploring(spanner):
    policy = Barycentric(spanner=spanner, projection=research.Ellipsoid())
    decider = rueless.Decider(oracle(), policy=policy, feedback="total", horizon=1000)
    calls = []
    for _ in range(1000):
        decision = decider.ask()
        decider.tell(decision, decision.vector @ [1, 0.1, 1, 0.1])
        calls.append(decider.summary().solver_calls)
    # γ = d/T^(1/3) = 0.3, and the rest goes to the best route, which is not in the given spanner.
    assert 0.15 < np.mean(np.diff(calls) > 0) < 0.35
    assert decision.mixture.probabilities[decision.mixture.vectors.tolist().index([0, 1, 0, 1])] > 0.6


def test_a_generated_spanner_takes_in_a_direction_that_it_missed():
    known = [ROUTES[:2]]
    shy = rueless.Oracle(lambda w: worst_solver(known[0], 1, "min")(w), dim=4, ratio=1, radius=2**0.5)
    decider = rueless.Decider(shy, policy="barycentric", feedback="total", horizon=200)
    known[0] = ROUTES
    for _ in range(200):
        decision = decider.ask()
        decider.tell(decision, decision.vector @ [1, 0.1, 1, 0.1])
    assert np.linalg.matrix_rank(decision.mixture.vectors) == 3


@pytest.mark.parametrize("policy", ["barycentric", "kkl", "garber"])
def test_solutions_of_very_different_sizes(policy):
    lopsided = oracle(np.diag([1e4, 1e-4]), radius=1e4)
    replay = rueless.replay_decisions(lopsided, np.ones((50, 2)), policies=[policy], feedback="total")
    assert replay.policies[policy].expected < 50 * 1e4


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:.*broken its promise")
def test_a_solver_that_breaks_its_promise_ends_the_search():
    wrong = rueless.Oracle(lambda weights: np.eye(3)[weights.argmax()], dim=3, ratio=1, radius=1)
    with pytest.raises(rueless.SolverError, match="contradict"):
        rueless.replay_decisions(wrong, np.random.default_rng(0).random((400, 3)), policies=["continuous-weights"])


@pytest.mark.parametrize(
    ("policy", "problem", "options", "message"),
    [
        ("mirror-fixed", oracle(domain="any"), {}, "PNIP.*'mirror'"),
        (MirrorFixed(geometry=research.Entropy()), oracle(domain=research.Lorentz()), {}, "PNIP.*'mirror'"),
        ("mirror-fixed", oracle(ratio=None), {}, "ratio.*'mirror'"),
        ("garber", oracle(radius=None), {}, "radius.*'mirror'"),
        ("kkl", oracle(), {"horizon": None}, "horizon.*'mirror'"),
        ("kkl", oracle(), {"max_calls": 5}, "max_calls.*'mirror'"),
        ("mirror-fixed", oracle(np.eye(31)), {}, "at most 30 dimensions.*'mirror'"),
        ("continuous-weights", oracle(np.eye(17)), {}, "at most 16 dimensions.*'mirror'"),
        ("barycentric", oracle(), {"feedback": "total", "horizon": 27}, "at least 27.*'auto'"),
        ("barycentric", oracle(np.eye(400)), {"feedback": "total"}, "horizon.*'auto'"),
        ("barycentric", oracle(domain="any"), {"feedback": "total"}, "nonnegative.*'auto'"),
        ("barycentric", oracle(), {}, "full feedback.*'auto'"),
        ("last", oracle(), {"feedback": "total"}, "total feedback.*'auto'"),
        (Barycentric(spanner=ROUTES), oracle(), {"feedback": "total"}, "independent"),
        (Barycentric(spanner=ROUTES[:2]), oracle(), {"feedback": "total"}, "outside the span"),
    ],
)
def test_a_policy_that_cannot_serve_says_so_at_once(policy, problem, options, message):
    with pytest.raises(rueless.InputError, match=message):
        rueless.Decider(problem, policy=policy, **{"horizon": 1000, **options})
