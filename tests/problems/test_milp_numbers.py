"""Models whose numbers are far apart, against brute force in fractions."""

import warnings
from collections import Counter
from functools import partial

import numpy as np
import pytest

import rueless
from rueless.problems import Milp
from rueless.problems.linear import exact
from tests.problems.linear_models import (
    INF,
    Model,
    as_highs,
    brute_force,
    fixed_charges,
    is_feasible,
    odd_units,
    round_numbers,
    spread,
)

GENERATORS = {
    "all from 1e-9 to 1e9": partial(spread, digits=9),
    "all from 1e-3 to 1e3": partial(spread, digits=3),
    "only the costs wide": partial(spread, digits=1, cost_digits=9),
    "odd units": odd_units,
    "round numbers": round_numbers,
    "big M": fixed_charges,
}


@pytest.fixture
def without_fractions(monkeypatch):
    """Every model goes the way of one too large for exact arithmetic."""
    monkeypatch.setattr(exact, "MOST_ENTRIES", 0)


def verdict(model, sign):
    """With a sign of -1, the same model is put as one of payoffs."""
    best, highs = brute_force(model), as_highs(model._replace(costs=[sign * cost for cost in model.costs]))
    try:
        with warnings.catch_warnings(action="ignore", category=rueless.RuelessWarning):
            found = Milp(highs, domain="any", sense="min" if sign > 0 else "max", time_limit=2).solve()
    except rueless.RuelessError as error:
        claim = next((word for word in ("infeasible", "unbounded") if word in str(error)), None)
        return "refused" if claim is None else "right" if claim == best else "wrong"
    if (isinstance(best, str) and found.ratio) or not is_feasible(model, found.vector):
        return "wrong"
    if found.ratio is None:
        return "unproven"
    terms = np.array(model.costs) * found.vector
    rounding = 1e-8 * abs(terms.sum()) + 1e-12 * np.abs(terms).sum()
    if not float(best) - rounding <= terms.sum() <= found.ratio * float(best) + rounding:
        return "wrong"
    return "right" if found.ratio == 1 else "unproven"


def verdicts(name, count):
    random = np.random.default_rng(0)
    return Counter(verdict(GENERATORS[name](random), (-1) ** each) for each in range(count))


@pytest.mark.parametrize("name", GENERATORS)
def test_a_small_model_is_answered_rightly(name):
    found = verdicts(name, 60)
    assert not found["wrong"]
    assert found["right"] >= 58


@pytest.mark.parametrize("name", GENERATORS)
def test_highs_alone_is_right_or_makes_no_claim(name, without_fractions):
    found = verdicts(name, 25)
    assert not found["wrong"]
    assert found["right"] >= 10


def test_brute_force_knows_models_solved_by_hand():
    semi = Model([1, 900_000], [2, 1], [(10, 1e6), (0, 1)], [[1, 400_000]], [(400_000, INF)])
    assert brute_force(semi) == 400_000
    assert brute_force(semi._replace(limits=[(3, INF)])) == 10
    assert brute_force(semi._replace(limits=[(3, 9)])) == "infeasible"
    assert brute_force(semi._replace(costs=[-1, 0], bounds=[(10, INF), (0, 1)])) == "unbounded"


@pytest.mark.parametrize("bounds", [(10, 1e6), (10, INF), (3e5, 1e9), (-1e6, -10), (-INF, -10)])
def test_highs_keeps_a_semi_continuous_bound_of_any_size(bounds, without_fractions):
    sign = np.sign(bounds[0])
    model = Model([sign, 900_000], [2, 1], [bounds, (0, 1)], [[sign, 400_000]], [(400_000, INF)])
    found = Milp(as_highs(model), domain="any").solve()
    assert (found.answer, found.ratio) == ({"c0": sign * 400_000}, 1)


@pytest.mark.parametrize("big_m", [1e4, 1e6, 1e9])
def test_a_textbook_model_is_proven_whatever_weights_a_learner_passes(big_m, without_fractions):
    random = np.random.default_rng(0)
    rows = [[1, 0, -big_m, 0], [0, 1, 0, -big_m], [1, 1.5, 0, 0]]
    model = Model([0] * 4, [0, 0, 1, 1], [(0, INF)] * 2 + [(0, 1)] * 2, rows, [(-INF, 0), (-INF, 0), (70, 70)])
    problem = Milp(as_highs(model))
    for sizes in random.choice([0, 1e-9, 1, 1, 1, 1e9], (25, 4)):
        found = problem.solve(weights := sizes * random.uniform(1, 2, 4))
        best = float(brute_force(model._replace(costs=weights.tolist())))
        assert (weights @ found.vector, found.ratio) == (pytest.approx(best, rel=1e-8, abs=0), 1)


def test_an_answer_that_cannot_be_proven_has_no_ratio_and_a_warning(without_fractions):
    model = Model([1, 5, 2], [1] * 3, [(0, 1)] * 3, [[1e9, 1e-6, 0], [1, 1, 1]], [(-INF, 2e9), (1, INF)])
    with pytest.warns(rueless.RuelessWarning, match="could not be proven best"):
        assert Milp(as_highs(model)).solve().ratio is None
    with pytest.raises(rueless.InputError, match="nor that it has none"):
        Milp(as_highs(model._replace(limits=[(-INF, 2e9), (4, INF)]))).solve()


def test_decimals_add_up_as_written_and_rounding_is_not_called_infeasible():
    model = Model([1e9, 1], [1, 1], [(1, 1), (1, 1)], [[1e-10, 2e-10]], [(3e-10, 3e-10)])
    assert Milp(as_highs(model)).solve().ratio == 1
    with pytest.raises(rueless.InputError, match="last digits"):
        Milp(as_highs(model._replace(rows=[[1e-10 / 3, 2e-10 / 3]], limits=[(1e-10 + 1e-25,) * 2]))).solve()


def test_a_budget_of_billions_is_not_exceeded_by_one(without_fractions):
    model = Model([-3, -2], [1, 1], [(0, 1)] * 2, [[2_000_000_001, 1e9]], [(-INF, 3e9)])
    found = Milp(as_highs(model)).solve()
    assert (found.answer, found.ratio) == ({"c0": 1}, 1)
