"""A solution that the user gives is allowed just if brute force lists it, and is read in each of its forms."""

import highspy
import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given

import rueless
from rueless import problems
from tests.problems.test_ratios import CASES, path, random_weights, seeds, tour, tour_with_fixed_edges

EDGES = ["a--b", "b--c", "c--d", "a--d", "a--c"]


def followed(problem, current, **round):
    """While no cost is known, the user's own rule is always followed."""
    return rueless.Decider(problem.oracle()).ask(current=current, **round)


@pytest.mark.parametrize("case", CASES)
@given(seeds)
def test_just_the_solutions_are_allowed(case, seed):
    problem, solutions = case(random := np.random.default_rng(seed), 0)
    solutions = np.array(list(solutions), dtype=float)
    for vector in solutions[random.integers(len(solutions), size=3)]:
        problem.answer_for(vector)
        changed = vector.copy()
        for item in random.integers(vector.size, size=random.integers(1, 3)):
            changed[item] = 0.0 if changed[item] else solutions.max() or 1.0
        if np.isclose(solutions, changed).all(axis=1).any():
            continue
        # These also allow what is merely wasteful, which the lists leave out.
        if not isinstance(problem, problems.Steiner | problems.Facility | problems.SparsestCut | problems.Battery):
            with pytest.raises(rueless.InputError):
                problem.answer_for(changed)


@pytest.mark.parametrize("case", CASES)
@given(seeds)
def test_a_problems_own_answer_is_read_as_its_vector(case, seed):
    problem, _ = case(random := np.random.default_rng(seed), 0)
    found = problem.solve(random_weights(random, len(problem.items)))
    assert followed(problem, found.vector).vector.tolist() == found.vector.tolist()
    # Between parallel edges, stops say too little, so as many whole numbers as there are items can only be a vector.
    is_route = case in (path, tour, tour_with_fixed_edges)
    assume(not (is_route and problem.graph.has_parallels and len(found.answer) == problem.dim))
    try:
        vector = followed(problem, found.answer).vector
    except rueless.InputError as error:
        vector, refusal = None, str(error)
    if vector is None:
        assert "Several edges lead" in refusal or "could be a vector or a list of names" in refusal
    else:
        assert vector == pytest.approx(found.vector)


@pytest.mark.parametrize(
    "current",
    [
        ["a", "b", "c"],
        ("A", " b", "c"),
        ["a--b", "c--b"],
        {"b--c", "a--b"},
        [("b", "a"), ("b", "c")],
        {"a--b": 1, "b--c": 1.0, "a--c": 0},
        pd.Series({"b--c": 1, "a--b": 1}),
        pd.Series(["b--c", "a--b"]),
        pd.Series([1, 1, 0, 0, 0]),
        np.array(["a", "b", "c"]),
        [1, 1, 0, 0, 0],
        np.array([True, True, False, False, False]),
        rueless.Solution([1, 1, 0, 0, 0]),
    ],
)
def test_every_form_of_a_route_is_the_same(current):
    decision = followed(problems.Path(EDGES, source="a", target="c"), current)
    assert (decision.source, decision.solution) == ("current", ["a", "b", "c"])
    assert decision.vector.tolist() == [1, 1, 0, 0, 0]


def test_a_circuit_keeps_the_users_direction_and_need_not_be_closed():
    assert followed(problems.Tour(EDGES), [*"adcb"]).solution == [*"adcb"]
    assert followed(problems.Tour(EDGES), [*"abcda"]).solution == [*"abcd"]
    trip = followed(problems.RoundTrip(EDGES), [*"abcdc"])
    assert (trip.solution, trip.vector.tolist()) == ([*"abcdca"], [1, 1, 2, 0, 1])


def test_whole_numbers_are_stops_where_they_make_no_solution_as_a_vector():
    tour = followed(problems.Tour([(0, 1), (1, 2), (0, 2)]), [0, 2, 1])
    assert (tour.solution, tour.vector.tolist()) == ([0, 2, 1], [1, 1, 1])
    with pytest.raises(rueless.InputError, match="could be a vector or a list of names"):
        followed(problems.Knapsack([1, 1], capacity=2), [0, 1])


def test_a_short_vector_is_not_taken_for_positions():
    oracle = rueless.Oracle(lambda weights: np.eye(3)[weights.argmin()], dim=3)
    with pytest.raises(rueless.InputError, match="2 numbers, and there are 3 items"):
        rueless.Decider(oracle).ask(current=[1, 0])


BATTERY = problems.Battery([*"xyz"], capacity=1.5, power=1, efficiency=0.9)
SITES = problems.Facility(["A", "B"], ["A--x", "B--x", "B--y"])


@pytest.mark.parametrize(
    ("problem", "current", "round", "cause"),
    [
        (problems.Choose([*"abc"]), ["d"], {}, "no item 'd'"),
        (problems.Choose([*"abc"]), {"a": 1, "A": 1}, {}, "named twice"),
        (problems.Choose([*"abc"]), {"a": "one"}, {}, "must be a number"),
        (problems.Choose([*"abc"]), {"a": np.nan}, {}, "finite"),
        (problems.Choose([*"abc"]), ["a"], {"closed": ["a"]}, "closed in this round"),
        (problems.Choose([*"abc"]), ["a"], {"request": {"k": 2}}, "chooses 2"),
        (problems.Path(EDGES), [*"abd"], {"request": {"from": "a", "to": "d"}}, "No edge leads from 'b' to 'd'"),
        (problems.Path(EDGES), [*"abc"], {"request": {"from": "a", "to": "d"}}, "one way from 'a' to 'd'"),
        (problems.Tour(EDGES), [*"abcd"], {"request": {"stops": [*"abc"]}}, "no part in what this round asks for"),
        (problems.RoundTrip(EDGES), [*"abc"], {}, "does not visit 'd'"),
        (problems.RoundTrip(EDGES), ["a--b", "b--c"], {}, "one walk"),
        (problems.Steiner(EDGES, terminals=[*"ad"]), ["a--b"], {}, "does not join"),
        (problems.SparsestCut(EDGES), ["a--b", "b--c"], {}, "1 over the pairs"),
        (SITES, ["A--x", "B", "B--y"], {}, "does not open"),
        (SITES, {"B": ["x"]}, {}, "must serve 'y'"),
        (BATTERY, {"x": 1, "y": -1}, {}, "more than the power"),
        (BATTERY, {"x": -0.9, "y": 1}, {}, "more than the battery holds"),
        (BATTERY, {"x": 1, "y": 1, "z": -0.9}, {}, "past the capacity"),
        (BATTERY, {"x": 1}, {}, "must leave 0"),
    ],
)
def test_what_a_round_does_not_allow_is_refused_with_its_cause(problem, current, round, cause):
    with pytest.raises(rueless.InputError, match=cause):
        followed(problem, current, **round)


def test_a_model_finds_the_variables_that_have_no_cost():
    model = highspy.Highs()
    model.silent()
    bought, is_open = model.addVariable(0, 10, name="bought"), model.addBinary(name="open")
    model.addConstr(bought >= 2)
    model.addConstr(bought <= 8 * is_open)
    problem = problems.Milp(model, items=["bought"])
    assert followed(problem, {"bought": 2 - 1e-9}).solution == {"bought": 2 - 1e-9, "open": 1}
    assert followed(problem, {"bought": 3, "open": 1}).vector.tolist() == [3]
    for amount, cause in ((9, "constraints"), (11, "does not allow 'bought' to be 11")):
        with pytest.raises(rueless.InputError, match=cause):
            followed(problem, {"bought": amount})
