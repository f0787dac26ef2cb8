"""Models from PuLP and Pyomo."""

import itertools

import numpy as np
import pulp
import pyomo.environ as pyomo
import pytest

import rueless
from rueless.problems import Milp

SITES, SIZES = ["north mill", "Åre", "a-b"], [2, 3, 4]
ALLOWED = np.array([each for each in itertools.product(range(3), repeat=3) if 5 <= np.dot(each, SIZES) <= 9])


def in_pulp(sense):
    model = pulp.LpProblem("buy", pulp.LpMinimize if sense == "min" else pulp.LpMaximize)
    buy = [model.add_variable(f"buy {site}", 0, 2, cat="Integer") for site in SITES]
    model += pulp.lpDot(buy, [1, 2, 3]) + 7
    model += pulp.lpDot(buy, SIZES) >= 5, "enough"
    model += pulp.lpDot(buy, SIZES) <= 9, "room"
    return model, buy


def in_pyomo(sense):
    model = pyomo.ConcreteModel()
    model.buy = pyomo.Var(SITES, domain=pyomo.Integers, bounds=(0, 2))
    buy = [model.buy[site] for site in SITES]
    model.cost = pyomo.Objective(expr=buy[0] + 2 * buy[1] + 3 * buy[2] + 7, sense=f"{sense}imize")
    model.room = pyomo.Constraint(expr=(5, sum(size * each for size, each in zip(SIZES, buy, strict=True)), 9))
    return model, buy


@pytest.mark.parametrize("make", [in_pulp, in_pyomo])
@pytest.mark.parametrize("sense", ["min", "max"])
def test_a_model_keeps_its_names_and_sense_and_is_solved_as_by_brute_force(make, sense, tmp_path):
    model, buy = make(sense)
    names, best = [each.name for each in buy], min if sense == "min" else max
    assert sorted(Milp(model).items) == sorted(names)
    problem = Milp(model, items=buy)
    assert (list(problem.items), problem.sense) == (names, sense)
    assert problem.solve().vector @ [1, 2, 3] == best(ALLOWED @ [1, 2, 3])
    for weights in np.random.default_rng(0).uniform(1, 9, (5, 3)):
        assert problem.solve(weights).vector @ weights == pytest.approx(best(ALLOWED @ weights))
    with rueless.start_run(tmp_path / "buy.run", problem) as run:
        run.tell(run.ask(), weights)
    with rueless.open_run(tmp_path / "buy.run") as run:
        assert run.ask().forecast == pytest.approx(dict(zip(names, weights, strict=True)))


def test_a_model_that_is_not_linear_is_refused():
    model, buy = in_pyomo("min")
    for term in (buy[0] * buy[1], pyomo.exp(buy[0])):
        model.curve = pyomo.Constraint(expr=term <= 3)
        with pytest.raises(rueless.InputError, match="linear"):
            Milp(model)
        del model.curve
